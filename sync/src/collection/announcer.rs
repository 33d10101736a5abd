//! When a replica advertises on one channel, and which entries ride along.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use namecast_forwarder::Instant;

use super::crowd::Crowd;
use super::record::{Carried, Lease};
use super::trickle::{SHORTEST, Trickle};
use crate::payload;
use crate::trie::{Hash, Trie};

/// The most bytes of entries in one advert, so that it fits one datagram.
const MAX_RIDING: usize = 900;

/// The most entries that wait for a ride. A larger burst is quicker to fetch.
const MAX_RIDERS: usize = 32;

/// News goes out at once, until a burst has used up `BURST`; then one advert in each `SPACING`.
const SPACING: Duration = Duration::from_millis(10);
const BURST: Duration = Duration::from_millis(80);

/// How long a newcomer lets older members answer first. Otherwise two that join together would
/// each take the other's empty replica for the whole collection.
const MODESTY: Duration = Duration::from_millis(600);

/// About the longest that a broken path goes unnoticed and unmended.
const MENDING: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(super) struct Announcer {
    pub(super) crowd: Crowd,
    trickle: Trickle,
    /// When to advertise a change, which nothing suppresses.
    news: Option<Instant>,
    /// When to answer a replica that differs, unless another member does first.
    answer: Option<Instant>,
    /// When the news sent so far would have left, had it been evenly spaced.
    paced_until: Instant,
    riders: VecDeque<Hash>,
    departure: Option<Departure>,
    /// Nobody has answered here yet.
    lonely: bool,
    /// No answer goes out before this.
    modest_until: Instant,
}

/// The latest riders.
#[derive(Debug)]
struct Departure {
    riders: Vec<Hash>,
    /// When they may ride again.
    repeatable: Range<Instant>,
}

impl Announcer {
    pub(super) fn new(now: Instant, rng: &mut Rng) -> Self {
        Self {
            crowd: Crowd::default(),
            trickle: Trickle::new(now, SHORTEST, rng),
            news: Some(now),
            answer: None,
            paced_until: now,
            riders: VecDeque::new(),
            departure: None,
            lonely: true,
            modest_until: now + MODESTY,
        }
    }

    /// Advertises as soon as the pace allows, and again within `repeat` in case that is lost.
    pub(super) fn announce(&mut self, now: Instant, repeat: Duration, rng: &mut Rng) {
        self.hurry(now);
        self.trickle.reset(now, repeat, rng);
    }

    /// Advertises as soon as the pace allows.
    pub(super) fn hurry(&mut self, now: Instant) {
        self.news.get_or_insert(now + (self.paced_until - now).saturating_sub(BURST));
    }

    /// A path is new, so what may have gone down the old one rides again. A crowd fetches it.
    pub(super) fn retell(&mut self, now: Instant) {
        if self.lonely || !self.riders.is_empty() || self.crowd.is_large() {
            return;
        }
        if let Some(departure) = self.departure.as_mut().filter(|it| it.repeatable.contains(&now)) {
            departure.repeatable.start = now + SHORTEST;
            self.riders.extend(&departure.riders);
            self.hurry(now);
        }
    }

    /// Says hello until someone answers.
    pub(super) fn greet(&mut self, now: Instant, rng: &mut Rng) {
        self.retell(now);
        self.lonely = true;
        self.announce(now, SHORTEST, rng);
    }

    pub(super) fn is_lonely(&self) -> bool {
        self.lonely
    }

    pub(super) fn caught_up(&mut self) {
        (self.lonely, self.modest_until) = (false, Instant::ZERO);
    }

    /// A newcomer that is still fetching has no answer worth giving.
    pub(super) fn still_fetching(&mut self) {
        self.answer.take_if(|_| self.lonely);
    }

    /// Lets an entry ride in the next advert, if there is room.
    pub(super) fn carry(&mut self, id: Hash) {
        if self.riders.len() < MAX_RIDERS {
            self.riders.push_back(id);
        }
    }

    /// Another member has shown its root. In a crowd that will do as the answer to anyone.
    pub(super) fn give_way(&mut self) {
        self.answer.take_if(|_| self.crowd.is_large());
    }

    /// A member has advertised this replica's own root. If in a `hello`, it still needs an answer,
    /// but that answer will do for any newcomer.
    pub(super) fn agree(&mut self, hello: bool) {
        if !hello {
            self.crowd.agree();
            self.answer = None;
        }
        if !hello || self.crowd.is_large() {
            self.trickle.suppress();
        }
    }

    /// A member has advertised another root.
    pub(super) fn disagree(&mut self, now: Instant, rng: &mut Rng) {
        self.trickle.reset(now, self.crowd.interval(), rng);
    }

    pub(super) fn answer(&mut self, now: Instant, rng: &mut Rng) {
        let earliest = self.modest_until.max(now + SPACING);
        self.answer.get_or_insert_with(|| earliest + self.crowd.turn(rng));
    }

    pub(super) fn deadline(&self) -> Instant {
        let timers = [self.news, self.answer, self.crowd.deadline()];
        timers.into_iter().flatten().fold(self.trickle.deadline(), Instant::min)
    }

    /// If an advert is due, whether it is a hello, and the entries that ride in it. An answer is
    /// never a hello, or two newcomers would greet each other for ever.
    pub(super) fn poll(
        &mut self,
        now: Instant,
        trie: &Trie<Lease>,
        rng: &mut Rng,
    ) -> Option<(bool, Vec<Carried>)> {
        let periodic = self.trickle.poll(now, rng);
        let is_due = |at: Option<Instant>| at.is_some_and(|at| at <= now);
        if !(periodic || is_due(self.news) || is_due(self.answer)) {
            return None;
        }
        let hello = self.lonely && !is_due(self.answer);
        (self.news, self.crowd.spoken_over) = (None, false);
        self.answer = self.answer.filter(|_| hello);
        self.paced_until = self.paced_until.max(now) + SPACING;
        Some((hello, self.board(now, trie)))
    }

    fn board(&mut self, now: Instant, trie: &Trie<Lease>) -> Vec<Carried> {
        let (mut riders, mut ids, mut room) = (Vec::new(), Vec::new(), MAX_RIDING);
        let mut complete = self.riders.len() < MAX_RIDERS;
        while let Some(id) = self.riders.pop_front() {
            let Some(rider) = trie.get(&id).map(|lease| lease.carried(now)) else { continue };
            let len = payload::encode(&rider).len();
            if len > MAX_RIDING {
                complete = false;
            } else if len <= room {
                room -= len;
                riders.push(rider);
                ids.push(id);
            } else {
                self.riders.push_front(id);
                break;
            }
        }
        if !complete {
            // An advert without riders makes its hearers fetch everything at once.
            self.riders.clear();
            return Vec::new();
        }
        if !self.riders.is_empty() {
            self.hurry(now);
        }
        if !ids.is_empty() && self.departure.as_ref().is_none_or(|last| last.riders != ids) {
            self.departure = Some(Departure { riders: ids, repeatable: now..now + MENDING });
        }
        riders
    }
}
