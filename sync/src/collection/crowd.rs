//! Who shares a channel, and the restraint that many of them call for.
//!
//! Among a few members, every difference of roots is worth a walk or an answer at once. In a crowd
//! that keeps writing, roots nearly always differ by entries that are still on their way, and each
//! answer would set off a walk by everyone else.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use namecast_forwarder::Instant;
use namecast_names::PublicKey;

use super::advert::Advert;
use super::trickle::{LONGEST, SHORTEST};

/// More members than this are a crowd.
const FEW: usize = 8;

/// The most members that are remembered. Anyone can claim to be one, so this bounds how long
/// false adverts can make an answer wait.
const MAX_PEERS: usize = 64;

/// Members speak at random within this much for each of them, so that the first to do so
/// silences most of the rest.
const TURN: Duration = Duration::from_millis(15);

/// How long the others let the member that spoke last answer first: a usual way to it and back.
const COURTESY: Duration = Duration::from_millis(80);

/// How long after fetching a member of a crowd lets adverts wait.
const REST: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Crowd {
    /// Who has advertised here, the latest first.
    peers: VecDeque<PublicKey>,
    /// The authors known to be present. Suppression keeps most of them from being heard.
    authors: usize,
    /// Another member has shown its root since this one did.
    pub(super) spoken_over: bool,
    /// Until then, entries count as being on their way.
    busy_until: Instant,
    rests_until: Instant,
    doubt: Option<Doubt>,
}

/// An advert whose trie is walked later, if it still differs then.
#[derive(Clone, Copy, Debug)]
struct Doubt {
    advert: Advert,
    /// Its news rode along, so it has nothing that a third member would lack.
    had_riders: bool,
    due: Instant,
}

impl Crowd {
    pub(super) fn heard(&mut self, peer: PublicKey, authors: usize) {
        self.peers.retain(|&known| known != peer);
        self.peers.push_front(peer);
        self.peers.truncate(MAX_PEERS);
        // A link to one neighbour is no crowd, however many write.
        self.authors = if self.peers.len() > 1 { authors } else { 0 };
    }

    pub(super) fn peers(&self) -> impl Iterator<Item = PublicKey> {
        self.peers.iter().copied()
    }

    fn size(&self) -> usize {
        self.peers.len().max(self.authors)
    }

    pub(super) fn is_large(&self) -> bool {
        self.size() > FEW
    }

    /// How long to hold back an answer. Past [`MAX_PEERS`] the wait grows no longer, but early
    /// turns become rarer.
    pub(super) fn turn(&self, rng: &mut Rng) -> Duration {
        if !self.spoken_over || self.peers.len() <= 1 {
            return TURN.mul_f64(rng.f64());
        }
        let share = if self.size() > MAX_PEERS { rng.f64().sqrt() } else { rng.f64() };
        COURTESY + (TURN * self.size().min(MAX_PEERS) as u32).mul_f64(share)
    }

    /// The Trickle interval whose second half has a turn for everyone.
    pub(super) fn interval(&self) -> Duration {
        TURN.saturating_mul(2 * self.size() as u32).clamp(SHORTEST, LONGEST)
    }

    /// An advert has brought a new entry.
    pub(super) fn heard_news(&mut self, now: Instant) {
        self.busy_until = now + SHORTEST;
    }

    pub(super) fn is_busy(&self, now: Instant) -> bool {
        self.is_large() && now < self.busy_until
    }

    /// A holder has answered a fetch.
    pub(super) fn fetched(&mut self, now: Instant) {
        self.rests_until = now + REST;
    }

    pub(super) fn is_resting(&self, now: Instant) -> bool {
        self.is_large() && now < self.rests_until
    }

    /// Puts off an advert. Only the latest is kept, and one without riders goes first.
    pub(super) fn doubt(&mut self, now: Instant, advert: Advert, had_riders: bool) {
        if !had_riders || self.doubt.is_none_or(|doubt| doubt.had_riders) {
            let due = self.deadline().unwrap_or(now + SHORTEST);
            self.doubt = Some(Doubt { advert, had_riders, due });
        }
    }

    /// A member has advertised this replica's own root.
    pub(super) fn agree(&mut self) {
        self.doubt.take_if(|doubt| doubt.had_riders);
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.doubt.map(|doubt| doubt.due)
    }

    /// The advert that has waited long enough.
    pub(super) fn poll(&mut self, now: Instant) -> Option<Advert> {
        self.doubt.take_if(|doubt| doubt.due <= now).map(|doubt| doubt.advert)
    }
}
