//! A replica's side of the protocol: hearing adverts, fetching, answering and advertising.

use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::{Data, Interest, Name};
use tracing::warn;

use super::{Progress, Replica};
use crate::collection::action::{Action, Channel};
use crate::collection::advert::{Advert, Cargo};
use crate::collection::entry::Entry;
use crate::collection::fetch;
use crate::collection::prefix::served_prefix;
use crate::collection::trickle::SHORTEST;
use crate::collection::walk::Failure;
use crate::collection::walks::Ended;
use crate::payload;
use crate::trie::{Hash, Summary};

/// Replicas that cannot agree, as when one is full, answer each other only this often.
const ANSWER_AGAIN: Duration = Duration::from_secs(2);
const MAX_ANSWERED: usize = 32;

/// The most entries that are read from one advert: more than fit in an honest one.
const MAX_RIDERS: usize = 16;

/// Why an advertised root is compared with ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Occasion {
    /// It has just come, with riders.
    Riders,
    /// It has just come, without any.
    Bare,
    /// It has been walked, or has waited its turn.
    Later,
}

impl Replica {
    /// Takes an advert that was heard on `channel`.
    pub fn on_advert(&mut self, now: Instant, channel: Channel, interest: &Interest) {
        let advert = Advert::parse(&self.base, interest);
        let advert =
            advert.filter(|heard| heard.slice == self.slice() && heard.holder != self.holder);
        let (Some(advert), Some(announcer)) = (advert, self.channels.get_mut(&channel)) else {
            return;
        };
        let (cargo, understood) = Cargo::of(&self.base, interest);
        if let Err(error) = understood
            && !std::mem::replace(&mut self.heard_newer, true)
        {
            warn!("skipping part of an advert of {:?}: {error}", self.set.definition.name());
        }
        // Only under a retention does an entry show that its author is still there.
        let present = self.set.definition.retention().map_or(0, |_| self.set.usage.authors());
        if advert.hello && announcer.crowd.peers().any(|known| known == advert.holder) {
            announcer.retell(now);
        }
        announcer.crowd.heard(advert.holder, present);
        if advert.hello {
            announcer.answer(now, &mut self.rng);
        } else {
            announcer.crowd.spoken_over = true;
        }
        self.walks.note_walked(now, self.root(), self.set.epoch());

        let occasion = if cargo.riders.is_empty() { Occasion::Bare } else { Occasion::Riders };
        let slice = self.slice();
        let riders = cargo.riders.into_iter().take(MAX_RIDERS).map(|rider| rider.open(slice));
        if let Ok(any_new) = self.admit_all(now, channel, riders) {
            if any_new && let Some(announcer) = self.channels.get_mut(&channel) {
                announcer.crowd.heard_news(now);
                if !advert.hello && !self.receipts.has_due(&self.set) {
                    announcer.give_way();
                }
            }
            self.receipts.on_asks(&cargo.asks);
            self.on_receipts(now, &cargo.receipts);
            self.compare(now, channel, advert, occasion);
        }
        self.advance(now);
    }

    /// Answers a fetch from a trie that this replica has advertised.
    pub fn on_fetch(&mut self, now: Instant, interest: &Interest) -> Option<Data> {
        let prefix = served_prefix(&self.base, self.holder, self.slice());
        let (root, wants) = fetch::parse(&prefix, interest.name())?;
        if root == self.set.trie().hash() {
            self.snapshots.keep(now, self.set.trie());
        }
        fetch::answer(now, interest.name(), self.snapshots.get(now, &root), &wants)
    }

    /// Takes the answer to a fetch.
    pub fn on_data(&mut self, now: Instant, data: &Data) {
        let Some(walk) = self.walks.awaiting(data.name()) else { return };
        let (channel, advert) = (walk.channel, walk.advert);
        let outcome = payload::decode(&data.content())
            .map_err(|_| Failure::Lied)
            .and_then(|answer| walk.on_answer(now, data.name(), answer, self.set.trie()))
            .and_then(|entries| self.admit_all(now, channel, entries));

        match outcome {
            Ok(useful) => {
                if useful {
                    self.walks.note_useful(now, advert);
                }
                if let Some(announcer) = self.channels.get_mut(&channel) {
                    announcer.crowd.fetched(now);
                }
            }
            Err(failure) => self.walks.abandon(now, advert, failure),
        }
        self.advance(now);
    }

    /// Takes a Nack of a fetch. Time-outs and retries are the replica's own business.
    pub fn on_failure(&mut self, now: Instant, name: &Name) {
        if let Some(walk) = self.walks.awaiting(name) {
            walk.on_nack(name);
            self.advance(now);
        }
    }

    /// Sends whatever is due.
    pub(super) fn advance(&mut self, now: Instant) {
        if self.is_full() {
            self.walks.retain(|_| false);
        }
        let doubts =
            self.channels.iter_mut().filter_map(|(&on, it)| Some((on, it.crowd.poll(now)?)));
        for (channel, advert) in doubts.collect::<Vec<_>>() {
            self.compare(now, channel, advert, Occasion::Later);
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
        self.advertise(now);
    }

    /// Lets a new entry ride on every channel but the one that it came from.
    pub(super) fn spread(
        &mut self,
        now: Instant,
        id: Hash,
        from: Option<Channel>,
        repeat: Duration,
    ) {
        for (_, announcer) in self.channels.iter_mut().filter(|(to, _)| Some(**to) != from) {
            announcer.carry(id);
            announcer.announce(now, repeat, &mut self.rng);
        }
    }

    /// Returns whether any entry was new.
    fn admit_all(
        &mut self,
        now: Instant,
        from: Channel,
        entries: impl IntoIterator<Item = (Entry, Option<Duration>)>,
    ) -> Result<bool, Failure> {
        let mut any = false;
        for (entry, life) in entries {
            let id = entry.id();
            if self.admit(now, entry, life)? {
                self.spread(now, id, Some(from), SHORTEST);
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
            self.channels.values_mut().for_each(|announcer| announcer.hurry(now));
        }
    }

    /// Acts on the difference between an advertised root and ours.
    fn compare(&mut self, now: Instant, channel: Channel, advert: Advert, occasion: Occasion) {
        let (ours, full) = (self.root(), self.is_full());
        let Some(announcer) = self.channels.get_mut(&channel) else { return };
        let is_empty = *advert.root.as_bytes() == Summary::Leaf(Vec::new()).hash();
        if advert.root == ours {
            announcer.agree(advert.hello);
        } else if is_empty || full || self.walks.has_walked(now, advert.root, &self.set) {
            let recent = |&(theirs, with, at): &(_, _, Instant)| {
                (theirs, with) == (advert.root, ours) && now - at < ANSWER_AGAIN
            };
            if !self.answered.iter().any(recent) {
                // A newcomer repeats its hello until it is answered.
                let is_new = !self.answered.iter().any(|&(a, b, _)| (a, b) == (advert.root, ours));
                if is_new && !advert.hello {
                    announcer.disagree(now, &mut self.rng);
                }
                if occasion != Occasion::Riders && !announcer.crowd.is_busy(now) {
                    announcer.answer(now, &mut self.rng);
                }
                self.answered.push_front((advert.root, ours, now));
                self.answered.truncate(MAX_ANSWERED);
            }
        } else if occasion == Occasion::Riders && !announcer.is_lonely() {
            // The rest of the difference is most likely in other adverts, still on their way.
            return if announcer.crowd.is_large() {
                announcer.crowd.doubt(now, advert, true)
            } else {
                announcer.disagree(now, &mut self.rng)
            };
        } else if occasion != Occasion::Later
            && (announcer.crowd.is_resting(now) || self.walks.is_walking(advert.root))
        {
            return announcer.crowd.doubt(now, advert, occasion == Occasion::Riders);
        } else {
            return self.walks.start(now, channel, advert, &self.set);
        }
        // Another newcomer's hello says nothing of what older members hold.
        if !advert.hello {
            announcer.caught_up();
            self.set.provisional.compared();
            if std::mem::replace(&mut self.progress, Progress::CaughtUp) != Progress::CaughtUp {
                self.set.actions.push_back(Action::Synced { answered: true });
            }
        }
    }

    fn on_walk_ended(&mut self, now: Instant, Ended { channel, advert, complete }: Ended) {
        if complete {
            // If grants arrived after the entries that need them, this walks again.
            self.compare(now, channel, advert, Occasion::Later);
        } else if let Some(announcer) = self.channels.get_mut(&channel) {
            // Any member that differs answers our next advert, and so offers another way.
            announcer.disagree(now, &mut self.rng);
        }
        if let Some((channel, advert)) = self.walks.take_queued(advert.holder) {
            self.compare(now, channel, advert, Occasion::Bare);
        }
    }

    fn advertise(&mut self, now: Instant) {
        let (owes, fetching) = (self.receipts.has_due(&self.set), self.walks.is_fetching());
        let mut due = Vec::new();
        for (&channel, announcer) in &mut self.channels {
            if owes {
                announcer.answer(now, &mut self.rng);
            }
            if fetching {
                announcer.still_fetching();
            }
            let advert = announcer.poll(now, self.set.trie(), &mut self.rng);
            due.extend(advert.map(|advert| (channel, advert)));
        }
        if due.is_empty() {
            return;
        }
        self.snapshots.keep(now, self.set.trie());
        self.walks.note_walked(now, self.root(), self.set.epoch());
        let (asks, receipts) = (self.receipts.asks(&self.set), self.receipts.take_due(&self.set));
        for (channel, (hello, riders)) in due {
            let advert =
                Advert { slice: self.slice(), root: self.root(), holder: self.holder, hello };
            let cargo = Cargo { riders, asks: asks.clone(), receipts: receipts.clone() };
            let interest = advert.interest(&self.base, &cargo, self.rng.u32(..));
            self.send(channel, interest);
        }
    }

    fn send(&mut self, channel: Channel, interest: Option<Interest>) {
        self.set.actions.extend(interest.map(|interest| Action::Send { channel, interest }));
    }
}
