//! A replica's side of the protocol: receiving adverts, fetching, answering and advertising.

use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::{Data, Interest, Name};
use tracing::{debug, warn};

use super::{Replica, SyncState};
use crate::collection::action::{Action, Channel};
use crate::collection::advert::{Advert, AdvertParameters};
use crate::collection::answer::Answer;
use crate::collection::entry::Entry;
use crate::collection::fetch;
use crate::collection::prefix::served_prefix;
use crate::collection::trickle::MIN_INTERVAL;
use crate::collection::walk::WalkError;
use crate::collection::walks::Ended;
use crate::trie::{Hash, Summary};

/// Replicas that cannot agree, as when one is full, answer each other only this often.
const ANSWER_SPACING: Duration = Duration::from_secs(2);
const MAX_ANSWERED: usize = 32;

/// The most entries that are read from one advert: more than fit in an honest one.
const MAX_PIGGYBACKED: usize = 16;

/// Why an advertised root is compared with ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Trigger {
    /// The advert has just come, with piggybacked entries.
    WithEntries,
    /// The advert has just come, without entries.
    WithoutEntries,
    /// Its trie has been walked, or its deferral is over.
    Deferred,
}

impl Replica {
    /// Takes an advert that was heard on `channel`.
    pub fn on_advert(&mut self, now: Instant, channel: Channel, interest: &Interest) {
        let advert = Advert::parse(&self.base, interest);
        let advert =
            advert.filter(|heard| heard.slice == self.slice() && heard.holder != self.holder);
        let (Some(advert), Some(advertiser)) = (advert, self.channels.get_mut(&channel)) else {
            return;
        };
        let (parameters, understood) = AdvertParameters::of(&self.base, interest);
        if let Err(error) = understood
            && !std::mem::replace(&mut self.warned_of_newer, true)
        {
            warn!("skipping part of an advert of {:?}: {error}", self.set.definition.name());
        }
        // Only under a retention does an entry show that its author is still there.
        let present = self.set.definition.retention().map_or(0, |_| self.set.usage.authors());
        if advert.hello && advertiser.group.peers().any(|known| known == advert.holder) {
            // A known member says hello again only when it has a new path.
            advertiser.resend_piggyback(now);
        }
        advertiser.group.on_advert(advert.holder, present);
        if advert.hello {
            advertiser.schedule_answer(now, &mut self.rng);
        } else {
            advertiser.group.other_was_last = true;
        }
        self.walks.note_walked(now, self.root(), self.set.access_version());

        let trigger = if parameters.entries.is_empty() {
            Trigger::WithoutEntries
        } else {
            Trigger::WithEntries
        };
        let slice = self.slice();
        let entries =
            parameters.entries.into_iter().take(MAX_PIGGYBACKED).map(|entry| entry.open(slice));
        let Ok(any_new) = self.admit_all(now, channel, entries, &[]) else {
            // Adverts are not signed, so the holder that it names is not banned for this.
            debug!("dropped an advert of {slice:.8} that holds an invalid entry");
            return self.advance(now);
        };
        if any_new && let Some(advertiser) = self.channels.get_mut(&channel) {
            advertiser.group.on_new_entry(now);
            if !advert.hello && !self.receipts.has_due(&self.set) {
                advertiser.suppress_answer();
            }
        }
        self.receipts.on_asks(&parameters.asks);
        self.on_receipts(now, &parameters.receipts);
        self.compare(now, channel, advert, trigger);
        self.advance(now);
    }

    /// Answers a fetch from a trie that this replica has advertised.
    pub fn on_fetch(&mut self, now: Instant, interest: &Interest) -> Option<Data> {
        let prefix = served_prefix(&self.base, self.holder, self.slice());
        let (root, wants) = fetch::parse(&prefix, interest.name())?;
        if root == self.set.trie().hash() {
            self.snapshots.keep(now, &self.set);
        }
        let snapshot = self.snapshots.get(now, &root);
        let answer = fetch::answer(now, interest.name(), &self.set, snapshot, &wants);
        self.drop_damaged(now);
        answer
    }

    /// Takes the answer to a fetch.
    pub fn on_data(&mut self, now: Instant, data: &Data) {
        if self.walks.awaiting(data.name()).is_some() {
            self.on_answer(now, Answer::decode(self.slice(), data));
        }
    }

    pub(crate) fn on_answer(&mut self, now: Instant, Answer { name, parts, genuine, .. }: Answer) {
        let Some(walk) = self.walks.awaiting(&name) else { return };
        let (channel, advert) = (walk.channel, walk.advert);
        let outcome = parts
            .and_then(|parts| walk.on_answer(now, &name, parts, &self.set))
            .and_then(|entries| self.admit_all(now, channel, entries, &genuine));

        match outcome {
            Ok(useful) => {
                if useful {
                    self.walks.note_useful(now, advert);
                }
                if let Some(advertiser) = self.channels.get_mut(&channel) {
                    advertiser.group.on_fetched(now);
                }
            }
            Err(failure) => self.walks.abandon(now, advert, failure),
        }
        self.advance(now);
    }

    /// Takes a Nack of a fetch. The replica handles time-outs and retries itself.
    pub fn on_failure(&mut self, now: Instant, name: &Name) {
        if let Some(walk) = self.walks.awaiting(name) {
            walk.on_nack(name);
            self.advance(now);
        }
    }

    /// Sends whatever is due.
    pub(super) fn advance(&mut self, now: Instant) {
        self.drop_damaged(now);
        if self.is_full() {
            self.walks.retain(|_| false);
        }
        let deferred =
            self.channels.iter_mut().filter_map(|(&on, it)| Some((on, it.group.poll(now)?)));
        for (channel, advert) in deferred.collect::<Vec<_>>() {
            self.compare(now, channel, advert, Trigger::Deferred);
        }
        loop {
            for (channel, name) in self.walks.poll(now, &self.set) {
                let fetch = Interest::builder(&name).must_be_fresh(true).build(self.rng.u32(..));
                self.send(channel, fetch.ok());
            }
            let Some(ended) = self.walks.next_ended() else { break };
            self.on_walk_ended(now, ended);
        }
        if self.walks.is_idle() {
            self.set.on_idle();
        }
        self.plan_rekey(now);
        self.advertise(now);
    }

    /// Piggybacks a new entry on every channel but the one that it came from.
    pub(super) fn propagate(
        &mut self,
        now: Instant,
        id: Hash,
        from: Option<Channel>,
        repeat: Duration,
    ) {
        for (_, advertiser) in self.channels.iter_mut().filter(|(to, _)| Some(**to) != from) {
            advertiser.piggyback(id);
            advertiser.advertise_and_repeat(now, repeat, &mut self.rng);
        }
    }

    /// Returns whether any entry was new. The `genuine` ones have had their signatures checked.
    fn admit_all(
        &mut self,
        now: Instant,
        from: Channel,
        entries: impl IntoIterator<Item = (Entry, Option<Duration>)>,
        genuine: &[Hash],
    ) -> Result<bool, WalkError> {
        let mut any = false;
        for (entry, life) in entries {
            let id = entry.id();
            if self.admit_checked(now, entry, life, genuine.contains(&id))? {
                self.propagate(now, id, Some(from), MIN_INTERVAL);
                any = true;
            }
        }
        Ok(any)
    }

    fn on_receipts(&mut self, now: Instant, receipts: &[Hash]) {
        let (stored, confirmed) = self.receipts.on_receipts(receipts, &self.set);
        stored.iter().for_each(|slot| self.set.confirm(now, slot));
        self.set.actions.extend(confirmed.into_iter().map(Action::Replicated));
        if !stored.is_empty() && !self.receipts.asks(&self.set).is_empty() {
            self.channels.values_mut().for_each(|advertiser| advertiser.advertise_soon(now));
        }
    }

    /// Acts on the difference between an advertised root and ours.
    fn compare(&mut self, now: Instant, channel: Channel, advert: Advert, trigger: Trigger) {
        let (ours, full) = (self.root(), self.is_full());
        let Some(advertiser) = self.channels.get_mut(&channel) else { return };
        let is_empty = *advert.root.as_bytes() == Summary::Leaf(Vec::new()).hash();
        if advert.root == ours {
            advertiser.on_equal_root(advert.hello);
        } else if is_empty || full || self.walks.has_walked(now, advert.root, &self.set) {
            // There is nothing to fetch, but the sender may lack entries of ours.
            let recent = |&(theirs, with, at): &(_, _, Instant)| {
                (theirs, with) == (advert.root, ours) && now - at < ANSWER_SPACING
            };
            if !self.answered.iter().any(recent) {
                // A newcomer repeats its hello until it is answered.
                let is_new = !self.answered.iter().any(|&(a, b, _)| (a, b) == (advert.root, ours));
                if is_new && !advert.hello {
                    advertiser.on_different_root(now, &mut self.rng);
                }
                if trigger != Trigger::WithEntries && !advertiser.group.is_busy(now) {
                    advertiser.schedule_answer(now, &mut self.rng);
                }
                self.answered.push_front((advert.root, ours, now));
                self.answered.truncate(MAX_ANSWERED);
            }
        } else if trigger == Trigger::WithEntries && !advertiser.is_unanswered() {
            // The rest of the difference is most likely in other adverts, still on their way.
            return if advertiser.group.is_large() {
                advertiser.group.defer(now, advert, true)
            } else {
                advertiser.on_different_root(now, &mut self.rng)
            };
        } else if trigger != Trigger::Deferred
            && (advertiser.group.is_cooling_down(now)
                || advertiser.group.is_overloaded(self.walks.unanswered())
                || self.walks.is_walking(advert.root))
        {
            return advertiser.group.defer(now, advert, trigger == Trigger::WithEntries);
        } else {
            advertiser.on_walk_started(advert);
            return self.walks.start(now, channel, advert, &self.set);
        }
        // Another newcomer's hello says nothing of what older members hold.
        if !advert.hello {
            advertiser.caught_up();
            self.set.provisional.compared();
            if std::mem::replace(&mut self.sync_state, SyncState::CaughtUp) != SyncState::CaughtUp {
                debug!("{:?} has caught up with {}", self.definition().name(), advert.holder);
                self.set.actions.push_back(Action::Synced { answered: true });
            }
        }
    }

    fn on_walk_ended(&mut self, now: Instant, Ended { channel, advert, complete }: Ended) {
        if complete {
            // If grants arrived after the entries that need them, this walks again.
            self.compare(now, channel, advert, Trigger::Deferred);
        } else if let Some(advertiser) = self.channels.get_mut(&channel) {
            // Any member that differs answers our next advert, and so offers another way.
            advertiser.on_different_root(now, &mut self.rng);
        }
        if let Some((channel, advert)) = self.walks.take_queued(advert.holder) {
            self.compare(now, channel, advert, Trigger::WithoutEntries);
        }
    }

    fn advertise(&mut self, now: Instant) {
        let (owes, fetching) = (self.receipts.has_due(&self.set), self.walks.is_fetching());
        let only_asks = self.is_passive && self.slots() == 0;
        let mut due = Vec::new();
        for (&channel, advertiser) in &mut self.channels {
            if owes {
                advertiser.schedule_answer(now, &mut self.rng);
            }
            if fetching {
                advertiser.still_fetching();
            }
            let advert = advertiser.poll(now, &self.set, &mut self.rng);
            let advert = advert.filter(|&(hello, _)| hello || !only_asks);
            due.extend(advert.map(|advert| (channel, advert)));
        }
        if due.is_empty() {
            return;
        }
        self.snapshots.keep(now, &self.set);
        self.walks.note_walked(now, self.root(), self.set.access_version());
        let (asks, receipts) = (self.receipts.asks(&self.set), self.receipts.take_due(&self.set));
        for (channel, (hello, entries)) in due {
            let (slice, root, symbols) =
                (self.slice(), self.root(), self.set.symbols().pages() > 0);
            let advert = Advert { slice, root, holder: self.holder, hello, symbols };
            let parameters =
                AdvertParameters { entries, asks: asks.clone(), receipts: receipts.clone() };
            let interest = advert.interest(&self.base, &parameters, self.rng.u32(..));
            self.send(channel, interest);
        }
    }

    fn send(&mut self, channel: Channel, interest: Option<Interest>) {
        self.set.actions.extend(interest.map(|interest| Action::Send { channel, interest }));
    }
}
