//! The leaderboard. Only those who would be on it write, so its cost does not grow with the
//! number of players.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use namecast::{Context, Instant, PublicKey};

use super::identity::PlayerId;
use super::seat::{self, Seat};
use super::wire::{Score, Spot};
use crate::rules::{Mass, Point};

/// The places on the board.
pub(super) const PLACES: usize = 10;
/// The path of a score in the world's collection.
pub(super) const PATH: &str = "score";
/// With this many listed, a player that has not grown yet stays off the board.
const GUIDES: usize = 4;
/// The most scores held. Past it, the lowest goes.
const MAX_SCORES: usize = 256;
/// A score is rewritten when it is off by this factor, and a newcomer must beat the last by it.
const STEP: f64 = 1.25;
/// The least time between two writes.
const REST: Duration = Duration::from_secs(12);
/// The mean time between looks at the board. Chance spreads them, or all would enter at once.
const REVIEW: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Board {
    scores: BTreeMap<PlayerId, (PublicKey, Score)>,
    /// The mass in this player's entry, if it has one.
    written: Option<Mass>,
    next_review: Instant,
    next_write: Instant,
    pub synced: bool,
}

impl Board {
    /// Replaces or removes the score of the player with `key`.
    pub(super) fn set(
        &mut self,
        cx: &Context<'_>,
        seat: &Seat,
        key: PublicKey,
        score: Option<Score>,
    ) {
        let (id, rules) = (PlayerId::of(&key), &seat.world.rules);
        self.scores.remove(&id);
        let Some(score) = score else { return };
        let possible = score.mass <= rules.max_mass.scaled(rules.max_cells.into());
        if possible && key != seat.key && seat.world.admits(cx, &key, &score.card) {
            self.scores.insert(id, (key, score));
        }
        if self.scores.len() > MAX_SCORES
            && let Some(lowest) = self.ranking().last().map(|(key, _)| PlayerId::of(key))
        {
            self.scores.remove(&lowest);
        }
    }

    pub(super) fn get(&self, id: PlayerId) -> Option<&(PublicKey, Score)> {
        self.scores.get(&id)
    }

    pub(super) fn remove(&mut self, id: PlayerId) {
        self.scores.remove(&id);
    }

    /// The others' scores, highest first.
    pub(super) fn ranking(&self) -> Vec<&(PublicKey, Score)> {
        let mut scores: Vec<_> = self.scores.values().collect();
        scores.sort_by_key(|(_, score)| Reverse(score.mass));
        scores
    }

    /// The other players of a game so small that all are listed, with room to spare.
    pub(super) fn friends(&self) -> Vec<(PublicKey, Score)> {
        let is_small = self.written.is_some() && self.scores.len() + 1 < GUIDES;
        self.scores.values().filter(|_| is_small).cloned().collect()
    }

    /// Says that a player has vanished, so that its score goes for everyone.
    pub(super) fn witness(&mut self, cx: &mut Context<'_>, seat: &Seat, id: PlayerId) {
        if let Some((key, _)) = self.scores.remove(&id)
            && let Err(error) = cx.witness(seat.board, key, PATH)
        {
            tracing::debug!(%error, "a vanished player's score is left to expire");
        }
    }

    /// Now and then writes, corrects or removes this player's score. Returns whether it looked.
    pub(super) fn review(
        &mut self,
        cx: &mut Context<'_>,
        seat: &Seat,
        mass: Mass,
        at: Point,
    ) -> bool {
        let now = cx.now();
        if now < self.next_review || !self.synced {
            return false;
        }
        let is_first = self.next_review == Instant::ZERO;
        self.next_review = now + REVIEW.mul_f64(2.0 * cx.rng().f64());
        let above = |mass: Mass| self.scores.values().filter(|(_, it)| it.mass >= mass).count();
        match self.written {
            Some(_) if mass == Mass::ZERO || above(mass.scaled(STEP)) >= PLACES => {
                self.withdraw(cx, seat)
            }
            _ if is_first || now < self.next_write || mass == Mass::ZERO => {}
            Some(written) if mass.max(written) < mass.min(written).scaled(STEP) => {}
            None if above(mass.scaled(1.0 / STEP)) >= PLACES => {}
            // Small fry are listed only so that newcomers can find someone.
            None if mass < seat.world.rules.start_mass.scaled(STEP)
                && self.scores.len() >= GUIDES => {}
            _ => {
                seat::put(
                    cx,
                    seat.board,
                    PATH,
                    &Score { card: seat.card.clone(), mass, at: Spot::of(at) },
                );
                (self.written, self.next_write) = (Some(mass), now + REST);
            }
        }
        true
    }

    pub(super) fn withdraw(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        if self.written.take().is_some() {
            seat::remove(cx, seat.board, PATH);
        }
    }
}
