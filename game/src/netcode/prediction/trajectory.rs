//! Where a player's snapshots say that it was, and predict that it will be.

use std::collections::VecDeque;

use crate::netcode::wire::{Claim, Namespace, RoundClock, Snapshot};
use crate::rules::{Body, Cell, CellId, Point, RoundTime};

/// How many seconds a trajectory remembers, and so how late a claim may come.
const HISTORY_SECONDS: f64 = 1.2;
/// How many seconds of silence are predicted.
const MAX_PREDICTED_SECONDS: f64 = 3.0;
/// Units by which another player's view of a contact may differ from the eater's.
const CONTACT_TOLERANCE: f64 = 30.0;
/// Seconds by which the round clocks of an eater and its prey may differ at their contact.
const CLOCK_TOLERANCE: f64 = 3.0;

/// A player's cells at each recent tick.
///
/// A player keeps one of itself too, from its own snapshots. That tells it when the others'
/// prediction has drifted, and what an eater saw.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trajectory {
    frames: VecDeque<Body>,
    /// The tick of the first frame.
    first: u64,
    /// The newest snapshot's tick, cursor and birth.
    snapshot_tick: u64,
    cursor: Point,
    born: u64,
    round_clock: Option<RoundClock>,
}

impl Trajectory {
    /// Replaces the prediction from the snapshot's tick on.
    pub(crate) fn correct(&mut self, world: &Namespace, snapshot: &Snapshot) {
        self.predict(world, snapshot.tick.saturating_sub(1));
        match snapshot.tick.checked_sub(self.first) {
            Some(kept) if kept <= self.frames.len() as u64 => self.frames.truncate(kept as usize),
            _ => (self.first, self.frames) = (snapshot.tick, VecDeque::new()),
        }
        self.frames.push_back(snapshot.body());
        (self.snapshot_tick, self.cursor, self.born) =
            (snapshot.tick, snapshot.cursor.point(), snapshot.born);
        self.round_clock = snapshot.round_clock;
    }

    /// Extends the trajectory to `tick`.
    pub(crate) fn predict(&mut self, world: &Namespace, tick: u64) {
        let last = tick.min(self.snapshot_tick + world.rules.ticks(MAX_PREDICTED_SECONDS));
        while let Some(newest) = self.frames.back()
            && self.first + self.frames.len() as u64 <= last
        {
            let mut next = newest.clone();
            let walls = world.walls(self.round_clock, self.first + self.frames.len() as u64);
            next.glide(&world.rules, walls, self.cursor);
            self.frames.push_back(next);
        }
        while self.frames.len() as u64 > world.rules.ticks(HISTORY_SECONDS) + 3 {
            self.frames.pop_front();
            self.first += 1;
        }
    }

    /// The cells at `tick`, or at the nearest tick that is known.
    pub(crate) fn at(&self, tick: u64) -> Option<&Body> {
        let index = tick.saturating_sub(self.first).min(self.frames.len().checked_sub(1)? as u64);
        self.frames.get(index as usize)
    }

    /// The known tick nearest to `tick`.
    pub(crate) fn nearest(&self, tick: f64) -> f64 {
        tick.min((self.first + self.frames.len() as u64) as f64 - 1.0).max(self.first as f64)
    }

    /// Each cell between two ticks, with its step between them.
    pub(crate) fn between(&self, tick: f64) -> impl Iterator<Item = (Cell, Point)> {
        let (before, after) = (self.at(tick as u64), self.at(tick as u64 + 1));
        after
            .into_iter()
            .flat_map(move |after| interpolate(before.unwrap_or(after), after, tick.fract()))
    }

    /// Whether the player could neither eat nor be eaten at `tick`: it was new, or its round over.
    pub(crate) fn is_shielded(&self, world: &Namespace, tick: u64) -> bool {
        tick < self.born + world.rules.ticks(world.rules.shield_seconds)
            || self.round(world, tick).is_some_and(RoundTime::is_over)
    }

    /// What the player's round clock showed at `tick`.
    pub(crate) fn round(&self, world: &Namespace, tick: u64) -> Option<RoundTime> {
        world.round(self.round_clock, tick)
    }

    /// Whether the player, at `tick`, was at the same point of the same round as `other`.
    pub(crate) fn is_in_step(
        &self,
        world: &Namespace,
        tick: u64,
        other: Option<RoundTime>,
    ) -> bool {
        match (self.round(world, tick), other) {
            (Some(own), Some(other)) => {
                own.total.abs_diff(other.total) <= world.rules.ticks(CLOCK_TOLERANCE)
            }
            (own, other) => own == other,
        }
    }

    /// Whether this player's `claim` on the cell `prey` agrees with its own trajectory, and with
    /// `theirs`, which is the prey's.
    pub(crate) fn confirms(
        &self,
        world: &Namespace,
        claim: &Claim,
        theirs: &Self,
        prey: CellId,
    ) -> bool {
        let check = || {
            let contact = claim.contact?;
            let (eater, eater_was) = self.step_of(claim.eater, contact.eater_tick)?;
            let (prey, prey_was) = theirs.step_of(prey, contact.prey_tick)?;
            // The eater may not have heard of the prey's last few pellets.
            let reach = world.rules.reach(eater.mass, prey.mass.scaled(0.97))?;
            let exposed = !self.is_shielded(world, contact.eater_tick)
                && !theirs.is_shielded(world, contact.prey_tick)
                && self.is_in_step(
                    world,
                    contact.eater_tick,
                    theirs.round(world, contact.prey_tick),
                );
            let gap = closest_approach((eater_was, eater.position), (prey_was, prey.position));
            Some(exposed && gap <= reach + CONTACT_TOLERANCE)
        };
        check().unwrap_or(false)
    }

    /// A cell at a remembered tick, and where it was a tick before.
    fn step_of(&self, id: CellId, tick: u64) -> Option<(Cell, Point)> {
        let cell = *self.frames.get(tick.checked_sub(self.first)?.try_into().ok()?)?.cell(id)?;
        Some((cell, origin(self.at(tick.saturating_sub(1))?, &cell)))
    }
}

/// The cells of `after`, a `share` of the way there from `before`, each with its whole step.
pub(crate) fn interpolate(
    before: &Body,
    after: &Body,
    share: f64,
) -> impl Iterator<Item = (Cell, Point)> {
    after.cells.iter().map(move |cell| {
        let was = origin(before, cell);
        (Cell { position: was.lerp(cell.position, share), ..*cell }, cell.position - was)
    })
}

/// Where `cell` was a tick ago. A new one came out of its parent, one step of its flight back.
fn origin(before: &Body, cell: &Cell) -> Point {
    before.cell(cell.id).map_or(cell.position - cell.flight * 0.125, |it| it.position)
}

/// The least distance between two points that each go from one place to another in the same time.
pub(crate) fn closest_approach(one: (Point, Point), other: (Point, Point)) -> f64 {
    Point::ZERO.nearest_on(one.0 - other.0, one.1 - other.1).length()
}
