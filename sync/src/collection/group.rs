//! The members that share a channel, and the suppression of adverts when there are many.
//!
//! Among a few members, every difference of roots is worth a walk or an answer at once. In a large
//! group that keeps writing, roots nearly always differ by entries that are still on their way, and
//! each answer would set off a walk by everyone else.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use namecast_forwarder::Instant;
use namecast_names::PublicKey;

use super::advert::Advert;
use super::trickle::{MAX_INTERVAL, MIN_INTERVAL};

/// A group with more members than this is large.
const MAX_SMALL_GROUP: usize = 8;

/// The most members that are remembered. Anyone can claim to be one, so this bounds how long
/// false adverts can make an answer wait.
const MAX_PEERS: usize = 64;

/// Answers are delayed at random by up to this much for each member, so that the first to answer
/// suppresses most of the rest.
const ANSWER_SLOT: Duration = Duration::from_millis(15);

/// How long the others let the member that advertised last answer first: a typical round trip.
const HEAD_START: Duration = Duration::from_millis(80);

/// For how long after a fetch a member of a large group defers further walks.
const FETCH_COOLDOWN: Duration = Duration::from_secs(1);

/// Among many authors, further walks are deferred while this many await their first answer.
const MAX_UNANSWERED: usize = 2;

#[derive(Debug, Default)]
pub(super) struct Group {
    /// Who has advertised here, the latest first.
    peers: VecDeque<PublicKey>,
    /// The authors known to be present. Suppression keeps most of them from advertising.
    authors: usize,
    /// Another member has advertised since this one did.
    pub(super) other_was_last: bool,
    /// Until then, entries count as being on their way.
    busy_until: Instant,
    cooldown_until: Instant,
    deferred: Option<DeferredAdvert>,
}

/// An advert whose trie is walked later, if it still differs then.
#[derive(Clone, Copy, Debug)]
struct DeferredAdvert {
    advert: Advert,
    /// It brought its new entries, so its sender has nothing that a third member would lack.
    had_entries: bool,
    due: Instant,
}

impl Group {
    pub(super) fn on_advert(&mut self, peer: PublicKey, authors: usize) {
        self.peers.retain(|&known| known != peer);
        self.peers.push_front(peer);
        self.peers.truncate(MAX_PEERS);
        // A link to one neighbour is a small group, however many write.
        self.authors = if self.peers.len() > 1 { authors } else { 0 };
    }

    pub(super) fn peers(&self) -> impl Iterator<Item = PublicKey> {
        self.peers.iter().copied()
    }

    fn size(&self) -> usize {
        self.peers.len().max(self.authors)
    }

    pub(super) fn is_large(&self) -> bool {
        self.size() > MAX_SMALL_GROUP
    }

    /// How long to hold back an answer. Past [`MAX_PEERS`] the wait grows no longer, but early
    /// slots become rarer.
    pub(super) fn answer_delay(&self, rng: &mut Rng) -> Duration {
        if !self.other_was_last || self.peers.len() <= 1 {
            return ANSWER_SLOT.mul_f64(rng.f64());
        }
        let share = if self.size() > MAX_PEERS { rng.f64().sqrt() } else { rng.f64() };
        HEAD_START + (ANSWER_SLOT * self.size().min(MAX_PEERS) as u32).mul_f64(share)
    }

    /// The Trickle interval whose second half has a slot for everyone.
    pub(super) fn interval(&self) -> Duration {
        ANSWER_SLOT.saturating_mul(2 * self.size() as u32).clamp(MIN_INTERVAL, MAX_INTERVAL)
    }

    /// An advert has brought a new entry.
    pub(super) fn on_new_entry(&mut self, now: Instant) {
        self.busy_until = now + MIN_INTERVAL;
    }

    pub(super) fn is_busy(&self, now: Instant) -> bool {
        self.is_large() && now < self.busy_until
    }

    /// A holder has answered a fetch.
    pub(super) fn on_fetched(&mut self, now: Instant) {
        self.cooldown_until = now + FETCH_COOLDOWN;
    }

    pub(super) fn is_cooling_down(&self, now: Instant) -> bool {
        self.is_large() && now < self.cooldown_until
    }

    /// Whether `unanswered` walks are enough for now. Where many authors are present, so many
    /// mean that the network is behind, and more would keep it so.
    pub(super) fn is_overloaded(&self, unanswered: usize) -> bool {
        self.authors > MAX_SMALL_GROUP && unanswered >= MAX_UNANSWERED
    }

    /// Defers an advert's walk. Only the latest is kept, and one without entries has priority.
    pub(super) fn defer(&mut self, now: Instant, advert: Advert, had_entries: bool) {
        if !had_entries || self.deferred.is_none_or(|deferred| deferred.had_entries) {
            let due = self.deadline().unwrap_or(now + MIN_INTERVAL);
            self.deferred = Some(DeferredAdvert { advert, had_entries, due });
        }
    }

    /// A member has advertised this replica's own root.
    pub(super) fn on_equal_root(&mut self) {
        self.deferred.take_if(|deferred| deferred.had_entries);
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.deferred.map(|deferred| deferred.due)
    }

    /// The deferred advert, once it is due.
    pub(super) fn poll(&mut self, now: Instant) -> Option<Advert> {
        self.deferred.take_if(|deferred| deferred.due <= now).map(|deferred| deferred.advert)
    }
}
