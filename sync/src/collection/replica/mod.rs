//! One node's copy of one collection.

mod admit;
#[cfg(test)]
mod hostile;
mod members;
#[cfg(test)]
mod privacy;
mod read;
mod rekey;
mod restore;
mod secrets;
mod sync;
mod write;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use fastrand::Rng;
use namecast_forwarder::Instant;
use namecast_names::{Keypair, Name, PublicKey, Verifier};
use tracing::debug;

use self::rekey::RekeyTimer;
use super::action::{Action, Channel};
use super::advertiser::Advertiser;
use super::definition::Definition;
use super::entry::RunId;
use super::fetch::Snapshots;
use super::hash::RootHash;
use super::quota::Limits;
use super::receipts::Receipts;
use super::set::Set;
use super::walks::Walks;
use crate::trie::Hash;

/// How long a replica waits for an answer before it takes itself to be alone. Two hellos fit.
const ALONE_AFTER: Duration = Duration::from_secs(1);

/// The actions for which an empty queue keeps room.
const IDLE_QUEUE: usize = 64;

/// One node's copy of one collection, as a state machine without IO.
///
/// Give it a channel with [`add_channel`](Self::add_channel), then packets and writes as they
/// come. After each call, [`poll`](Self::poll) until it has nothing more, and call
/// [`handle_timeout`](Self::handle_timeout) at its [`next_deadline`](Self::next_deadline).
#[derive(Debug)]
pub struct Replica {
    set: Set,
    base: Name,
    holder: PublicKey,
    verifier: Verifier,
    rng: Rng,
    run: RunId,
    /// The keys whose entries this replica renews, and writes again if they are wrongly replaced.
    authors: BTreeMap<PublicKey, Keypair>,
    /// When to renew each of their entries, by id. An id that has left the set is skipped.
    renewals: BTreeSet<(Instant, Hash)>,
    rekey: RekeyTimer,
    channels: BTreeMap<Channel, Advertiser>,
    snapshots: Snapshots,
    walks: Walks,
    receipts: Receipts,
    /// Recent answers: the other's root, ours, and the time.
    answered: VecDeque<(RootHash, RootHash, Instant)>,
    sync_state: SyncState,
    /// The bytes in use when an entry was refused for the quota. Less means room again.
    full_at: Option<i128>,
    /// While it is empty it only asks, and answers nobody.
    is_passive: bool,
    /// It has left out an entry from a later version.
    needs_newer: bool,
    /// It has already warned of an advert with a critical part from a later version.
    warned_of_newer: bool,
}

/// How far a replica is in catching up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SyncState {
    Waiting { until: Instant },
    Alone,
    CaughtUp,
}

impl Replica {
    /// An empty replica on the node with the key `holder`, whose packets are named under `base`.
    ///
    /// `seed` must differ each time that an author's replica starts.
    pub fn new(
        now: Instant,
        definition: Definition,
        base: Name,
        holder: PublicKey,
        verifier: Verifier,
        limits: Limits,
        seed: u64,
    ) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            set: Set::new(definition, limits),
            walks: Walks::new(base.clone()),
            base,
            holder,
            verifier,
            run: rng.u32(..).to_be_bytes(),
            rng,
            authors: BTreeMap::new(),
            renewals: BTreeSet::new(),
            rekey: RekeyTimer::default(),
            channels: BTreeMap::new(),
            snapshots: Snapshots::default(),
            receipts: Receipts::default(),
            answered: VecDeque::new(),
            sync_state: SyncState::Waiting { until: now + ALONE_AFTER },
            is_passive: false,
            full_at: None,
            needs_newer: false,
            warned_of_newer: false,
        }
    }

    /// Starts to advertise on `channel`, or starts again.
    pub fn add_channel(&mut self, now: Instant, channel: Channel) {
        self.open_channel(now, channel, false);
    }

    /// If it `listens`, it gives the members a moment to advertise before it says hello to them all.
    pub(crate) fn open_channel(&mut self, now: Instant, channel: Channel, listens: bool) {
        self.channels.insert(channel, Advertiser::new(now, listens, &mut self.rng));
        self.advance(now);
    }

    /// Stops advertising on `channel`, and fetching through it.
    pub fn remove_channel(&mut self, channel: Channel) {
        self.channels.remove(&channel);
        self.walks.retain(|other| other != channel);
    }

    /// Says that adverts may reach other members than before, so that it asks them at once.
    pub fn reconnected(&mut self, now: Instant) {
        self.disconnected();
        if self.sync_state != SyncState::Alone {
            self.sync_state = SyncState::Waiting { until: now + ALONE_AFTER };
        }
        for advertiser in self.channels.values_mut() {
            advertiser.start_hellos(now, &mut self.rng);
        }
        self.advance(now);
    }

    /// Says that others may now write without this replica hearing of it.
    pub fn disconnected(&mut self) {
        self.set.provisional.on_disconnected();
    }

    /// A replica that is kept only in case the collection exists must not pass for proof of that.
    pub(crate) fn set_passive(&mut self, is_passive: bool) {
        self.is_passive = is_passive;
    }

    /// When to call [`handle_timeout`](Self::handle_timeout).
    pub fn next_deadline(&self) -> Option<Instant> {
        let alone = match self.sync_state {
            SyncState::Waiting { until } => Some(until),
            SyncState::Alone | SyncState::CaughtUp => None,
        };
        let renewal = self.renewals.first().map(|(at, _)| *at);
        let timers =
            [alone, renewal, self.rekey.due, self.set.next_expiry(), self.walks.deadline()];
        timers.into_iter().flatten().chain(self.channels.values().map(Advertiser::deadline)).min()
    }

    /// Does whatever is due.
    pub fn handle_timeout(&mut self, now: Instant) {
        self.renew(now);
        self.set.expire(now);
        self.snapshots.prune(now);
        self.advance(now);
        if matches!(self.sync_state, SyncState::Waiting { until } if until <= now) {
            if self.walks.is_fetching() {
                self.sync_state = SyncState::Waiting { until: now + ALONE_AFTER };
            } else {
                debug!("no other replica of {:?} has answered", self.definition().name());
                self.sync_state = SyncState::Alone;
                self.set.actions.push_back(Action::Synced { answered: false });
            }
        }
        self.rekey_if_due(now);
        self.set.unload();
    }

    /// The next thing for the node to do.
    pub fn poll(&mut self) -> Option<Action> {
        // A restore or an import queues an action for each entry.
        if self.set.actions.is_empty() {
            self.set.actions.shrink_to(IDLE_QUEUE);
        }
        self.set.actions.pop_front()
    }
}
