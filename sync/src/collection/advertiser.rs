//! When a replica advertises on one channel, and which entries it piggybacks on the advert.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use namecast_forwarder::Instant;

use super::advert::Advert;
use super::group::Group;
use super::record::WireEntry;
use super::set::Set;
use super::trickle::{MIN_INTERVAL, Trickle};
use crate::payload;
use crate::trie::Hash;

/// The most bytes of entries in one advert, so that it fits one datagram.
const MAX_PIGGYBACK_BYTES: usize = 900;

/// The most entries that wait to be piggybacked. A larger burst is quicker to fetch.
const MAX_QUEUED: usize = 32;

/// A change is advertised at once, until a burst has used up `BURST`; then once in each `SPACING`.
const SPACING: Duration = Duration::from_millis(10);
const BURST: Duration = Duration::from_millis(80);

/// How long a newcomer lets older members answer first. Otherwise two that join together would
/// each take the other's empty replica for the whole collection.
const NEWCOMER_DELAY: Duration = Duration::from_millis(600);

/// How long piggybacked entries may be sent again: about the longest that routing takes to notice
/// a broken path and replace it.
const RESEND_WINDOW: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(super) struct Advertiser {
    pub(super) group: Group,
    trickle: Trickle,
    /// When to advertise a change, which nothing suppresses.
    change_at: Option<Instant>,
    /// When to answer a replica that differs, unless another member does first.
    answer_at: Option<Instant>,
    /// When the adverts sent so far would have left, had they been evenly spaced.
    paced_until: Instant,
    queued: VecDeque<Hash>,
    last_piggyback: Option<Piggyback>,
    /// Nobody has answered here yet.
    unanswered: bool,
    /// No answer goes out before this.
    no_answer_before: Instant,
}

/// The entries that were last piggybacked.
#[derive(Debug)]
struct Piggyback {
    entries: Vec<Hash>,
    /// When they may be sent again.
    repeatable: Range<Instant>,
}

impl Advertiser {
    /// One that `listens` leaves its first hello to the Trickle timer, and may hear an advert first.
    pub(super) fn new(now: Instant, listens: bool, rng: &mut Rng) -> Self {
        Self {
            group: Group::default(),
            trickle: Trickle::new(now, MIN_INTERVAL, rng),
            change_at: (!listens).then_some(now),
            answer_at: None,
            paced_until: now,
            queued: VecDeque::new(),
            last_piggyback: None,
            unanswered: true,
            no_answer_before: now + NEWCOMER_DELAY,
        }
    }

    /// Advertises as soon as the pace allows, and again within `repeat` in case that is lost.
    pub(super) fn advertise_and_repeat(&mut self, now: Instant, repeat: Duration, rng: &mut Rng) {
        self.advertise_soon(now);
        self.trickle.reset(now, repeat, rng);
    }

    /// Advertises as soon as the pace allows.
    pub(super) fn advertise_soon(&mut self, now: Instant) {
        self.change_at.get_or_insert(now + (self.paced_until - now).saturating_sub(BURST));
    }

    /// Sends the last piggybacked entries again after a change of path, since the old path may
    /// have lost them. A large group leaves that to fetches.
    pub(super) fn resend_piggyback(&mut self, now: Instant) {
        if self.unanswered || !self.queued.is_empty() || self.group.is_large() {
            return;
        }
        if let Some(last) = self.last_piggyback.as_mut().filter(|it| it.repeatable.contains(&now)) {
            last.repeatable.start = now + MIN_INTERVAL;
            self.queued.extend(&last.entries);
            self.advertise_soon(now);
        }
    }

    /// Sends hellos until someone answers.
    pub(super) fn start_hellos(&mut self, now: Instant, rng: &mut Rng) {
        self.resend_piggyback(now);
        self.unanswered = true;
        self.advertise_and_repeat(now, MIN_INTERVAL, rng);
    }

    pub(super) fn is_unanswered(&self) -> bool {
        self.unanswered
    }

    pub(super) fn caught_up(&mut self) {
        (self.unanswered, self.no_answer_before) = (false, Instant::ZERO);
    }

    /// A newcomer that is still fetching has no answer worth giving.
    pub(super) fn still_fetching(&mut self) {
        self.answer_at.take_if(|_| self.unanswered);
    }

    /// A newcomer that has found a member's trie to walk need not ask for another.
    pub(super) fn on_walk_started(&mut self, advert: Advert) {
        if self.unanswered && !advert.hello {
            self.trickle.suppress_once();
        }
    }

    /// Queues an entry for the next advert, if there is room.
    pub(super) fn piggyback(&mut self, id: Hash) {
        if self.queued.len() < MAX_QUEUED {
            self.queued.push_back(id);
        }
    }

    /// Another member has advertised. In a large group, that makes our answer redundant.
    pub(super) fn suppress_answer(&mut self) {
        self.answer_at.take_if(|_| self.group.is_large());
    }

    /// A member has advertised this replica's own root. A `hello` still needs an answer. In a large
    /// group it suppresses our own hello, since that answer serves every newcomer.
    pub(super) fn on_equal_root(&mut self, hello: bool) {
        if !hello {
            self.group.on_equal_root();
            self.answer_at = None;
        }
        if !hello || self.group.is_large() {
            self.trickle.suppress();
        }
    }

    /// A member has advertised another root.
    pub(super) fn on_different_root(&mut self, now: Instant, rng: &mut Rng) {
        self.trickle.reset(now, self.group.interval(), rng);
    }

    pub(super) fn schedule_answer(&mut self, now: Instant, rng: &mut Rng) {
        let earliest = self.no_answer_before.max(now + SPACING);
        self.answer_at.get_or_insert_with(|| earliest + self.group.answer_delay(rng));
    }

    pub(super) fn deadline(&self) -> Instant {
        let timers = [self.change_at, self.answer_at, self.group.deadline()];
        timers.into_iter().flatten().fold(self.trickle.deadline(), Instant::min)
    }

    /// If an advert is due, whether it is a hello, and the entries to piggyback. An answer is
    /// never a hello, or two newcomers would greet each other for ever.
    pub(super) fn poll(
        &mut self,
        now: Instant,
        set: &Set,
        rng: &mut Rng,
    ) -> Option<(bool, Vec<WireEntry>)> {
        let periodic = self.trickle.poll(now, self.least_interval(), rng);
        let is_due = |at: Option<Instant>| at.is_some_and(|at| at <= now);
        if !(periodic || is_due(self.change_at) || is_due(self.answer_at)) {
            return None;
        }
        let hello = self.unanswered && !is_due(self.answer_at);
        (self.change_at, self.group.other_was_last) = (None, false);
        self.answer_at = self.answer_at.filter(|_| hello);
        self.paced_until = self.paced_until.max(now) + SPACING;
        Some((hello, self.take_entries(now, set)))
    }

    /// In a large group a change is repeated once, and then waits its turn.
    fn least_interval(&self) -> Duration {
        if self.unanswered { MIN_INTERVAL } else { self.group.interval() }
    }

    /// Takes the queued entries that fit one advert.
    fn take_entries(&mut self, now: Instant, set: &Set) -> Vec<WireEntry> {
        let (mut entries, mut ids, mut room) = (Vec::new(), Vec::new(), MAX_PIGGYBACK_BYTES);
        let mut complete = self.queued.len() < MAX_QUEUED;
        while let Some(id) = self.queued.pop_front() {
            let Some(entry) = set.trie().get(&id).and_then(|row| set.wire(now, row)) else {
                continue;
            };
            let len = payload::encode(&entry).len();
            if len > MAX_PIGGYBACK_BYTES {
                complete = false;
            } else if len <= room {
                room -= len;
                entries.push(entry);
                ids.push(id);
            } else {
                self.queued.push_front(id);
                break;
            }
        }
        if !complete {
            // Receivers of an advert without entries fetch at once. With some, they would wait.
            self.queued.clear();
            return Vec::new();
        }
        if !self.queued.is_empty() {
            self.advertise_soon(now);
        }
        if !ids.is_empty() && self.last_piggyback.as_ref().is_none_or(|last| last.entries != ids) {
            self.last_piggyback =
                Some(Piggyback { entries: ids, repeatable: now..now + RESEND_WINDOW });
        }
        entries
    }
}
