//! Which advertised tries a replica walks.
//!
//! Anyone can advertise any root in any name. So an advert earns one small fetch at once, and
//! never waits for another; only a holder that answers gets more.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::{Name, PublicKey};
use tracing::debug;

use super::action::Channel;
use super::advert::Advert;
use super::hash::RootHash;
use super::prefix::served_prefix;
use super::set::Set;
use super::walk::{Walk, WalkError};

/// The most walks that await their first answer, and the most that have had it. One more ends
/// the one that has gone longest without bringing an entry.
const MAX_UNANSWERED: usize = 512;
const MAX_ANSWERED: usize = 16;

/// The most roots that are remembered as walked, and the most holders as banned.
const MAX_REMEMBERED: usize = 64;

/// How long a holder that sent invalid data is not asked again.
const BAN_FOR: Duration = Duration::from_secs(30);

/// The entries that a walk may bring beyond those that fit the quota. An honest peer may hold
/// many that we refuse, and they must not hide the ones that we want.
const SPARE_ENTRIES: u64 = 1 << 20;

#[derive(Debug)]
pub(super) struct Walks {
    base: Name,
    active: Vec<Walk>,
    /// The latest advert of each holder that is being walked, to be looked at afterwards.
    queued: Vec<(Channel, Advert)>,
    /// Roots that had nothing new, each with the set's access version and the time.
    walked: VecDeque<(RootHash, u64, Instant)>,
    banned: VecDeque<(PublicKey, Instant)>,
    ended: VecDeque<Ended>,
}

/// A walk is over.
#[derive(Debug)]
pub(super) struct Ended {
    pub(super) channel: Channel,
    pub(super) advert: Advert,
    pub(super) complete: bool,
}

impl Walks {
    pub(super) fn new(base: Name) -> Self {
        Self {
            base,
            active: Vec::new(),
            queued: Vec::new(),
            walked: VecDeque::new(),
            banned: VecDeque::new(),
            ended: VecDeque::new(),
        }
    }

    /// Whether the trie with this root is known to have nothing that the set would take. Under a
    /// retention that knowledge lapses, as a peer may have understated the life of our copies.
    pub(super) fn has_walked(&self, now: Instant, root: RootHash, set: &Set) -> bool {
        let lapse = set.definition.retention().map_or(Duration::MAX, |retention| retention / 4);
        let mut walked = self.walked.iter();
        let wanted = (root, set.access_version());
        walked.any(|&(known, version, at)| (known, version) == wanted && now - at < lapse)
    }

    pub(super) fn note_walked(&mut self, now: Instant, root: RootHash, access_version: u64) {
        self.walked.retain(|&(known, ..)| known != root);
        self.walked.push_front((root, access_version, now));
        self.walked.truncate(MAX_REMEMBERED);
    }

    pub(super) fn is_idle(&self) -> bool {
        self.active.is_empty() && self.queued.is_empty()
    }

    /// Whether some holder is answering.
    pub(super) fn is_fetching(&self) -> bool {
        self.active.iter().any(Walk::is_answered)
    }

    pub(super) fn unanswered(&self) -> usize {
        self.active.iter().filter(|walk| !walk.is_answered()).count()
    }

    /// Whether a walk of this root has begun, and has lost no fetch.
    pub(super) fn is_walking(&self, root: RootHash) -> bool {
        self.active.iter().any(|walk| walk.advert.root == root && walk.losses == 0)
    }

    /// Starts to walk an advertised trie, unless that is under way or its holder is banned.
    pub(super) fn start(&mut self, now: Instant, channel: Channel, advert: Advert, set: &Set) {
        let same_holder = |walk: &&Walk| walk.advert.holder == advert.holder;
        if self.banned.iter().any(|&(holder, until)| holder == advert.holder && now < until) {
            return debug!(
                "ignored an advert of {:.8} from the banned {}",
                advert.slice, advert.holder
            );
        }
        // A forged claim of symbols must not stand in the way of the holder's own advert.
        let is_same = |it: &Advert| (it.root, it.symbols) == (advert.root, advert.symbols);
        if self.active.iter().filter(same_holder).any(|walk| is_same(&walk.advert)) {
            return;
        }
        if self.active.iter().filter(same_holder).any(Walk::is_answered) {
            self.queued.retain(|(_, queued)| queued.holder != advert.holder);
            self.queued.push((channel, advert));
            return;
        }
        let prefix = served_prefix(&self.base, advert.holder, advert.slice);
        let most = set.limits.most_entries() + SPARE_ENTRIES;
        self.active.push(Walk::new(now, (channel, advert), prefix, set, most));
    }

    pub(super) fn awaiting(&mut self, name: &Name) -> Option<&mut Walk> {
        self.active.iter_mut().find(|walk| walk.awaits(name))
    }

    /// The walk that `advert` began has brought a new entry.
    pub(super) fn note_useful(&mut self, now: Instant, advert: Advert) {
        for walk in self.active.iter_mut().filter(|walk| walk.advert == advert) {
            walk.useful_at = now;
        }
    }

    /// Ends the walk that `advert` began.
    pub(super) fn abandon(&mut self, now: Instant, advert: Advert, failure: WalkError) {
        debug!("stopped fetching {:.8} from {}: {failure}", advert.slice, advert.holder);
        if failure == WalkError::Invalid {
            self.banned.push_front((advert.holder, now + BAN_FOR));
            self.banned.truncate(MAX_REMEMBERED);
        }
        self.end(now, |walk| walk.advert == advert, false);
    }

    /// Forgets the walks on channels that `keep` refuses.
    pub(super) fn retain(&mut self, keep: impl Fn(Channel) -> bool) {
        self.active.retain(|walk| keep(walk.channel));
        self.queued.retain(|&(channel, _)| keep(channel));
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.active.iter().filter_map(Walk::deadline).min()
    }

    /// The fetches to send now.
    pub(super) fn poll(&mut self, now: Instant, set: &Set) -> Vec<(Channel, Name)> {
        self.trim(now, false, MAX_UNANSWERED);
        self.trim(now, true, MAX_ANSWERED);
        // Walks of similar tries would each fetch the same entries. The more reliable go first.
        self.active.sort_by_key(|walk| walk.losses);
        let shared = self.active.iter().filter(|walk| walk.is_answered()).count() > 1;
        let sharing = self.active.iter().filter(|walk| shared && walk.is_answered());
        let mut claimed: BTreeSet<_> = sharing.flat_map(Walk::claims).collect();
        let (mut fetches, mut failed) = (Vec::new(), Vec::new());
        for walk in &mut self.active {
            match walk.poll(now, set.trie(), &claimed) {
                Ok(names) if names.is_empty() => {}
                Ok(names) => {
                    claimed.extend(walk.claims().filter(|_| shared));
                    fetches.extend(names.into_iter().map(|name| (walk.channel, name)));
                }
                Err(failure) => failed.push((walk.advert, failure)),
            }
        }
        for (advert, failure) in failed {
            self.abandon(now, advert, failure);
        }
        let ours = set.trie().hash();
        self.end(now, |walk| walk.is_done() || *walk.advert.root.as_bytes() == ours, true);
        fetches
    }

    pub(super) fn next_ended(&mut self) -> Option<Ended> {
        self.ended.pop_front()
    }

    /// What `holder` advertised while it was being walked.
    pub(super) fn take_queued(&mut self, holder: PublicKey) -> Option<(Channel, Advert)> {
        let place = self.queued.iter().position(|(_, advert)| advert.holder == holder)?;
        Some(self.queued.remove(place))
    }

    fn trim(&mut self, now: Instant, answered: bool, most: usize) {
        let alike = || self.active.iter().filter(|walk| walk.is_answered() == answered);
        if alike().count() > most
            && let Some(stalest) = alike().min_by_key(|walk| walk.useful_at).map(|w| w.advert)
        {
            debug!("stopped fetching {:.8} from {}: too many walks", stalest.slice, stalest.holder);
            self.end(now, |walk| walk.advert == stalest, false);
        }
    }

    fn end(&mut self, now: Instant, which: impl Fn(&Walk) -> bool, complete: bool) {
        let over: Vec<Walk> = self.active.extract_if(.., |walk| which(walk)).collect();
        for Walk { channel, advert, access_version, .. } in over {
            if complete {
                self.note_walked(now, advert.root, access_version);
            }
            self.ended.push_back(Ended { channel, advert, complete });
        }
    }
}
