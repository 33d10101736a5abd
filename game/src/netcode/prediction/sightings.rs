//! The coarse view of a region: its keeper's sightings, smoothed between two states.

use std::time::Duration;

use namecast::Instant;

use super::clock::{Moment, RemoteClock};
use crate::netcode::wire::{LONE_HEARTBEAT, PlayerId, RegionState, Sighting, Tag};
use crate::rules::{Mass, Point, World};

/// Sightings are drawn this many seconds behind the newest that could have come, so that in a
/// crowd there is nearly always a later one to head for.
const RENDER_DELAY: f64 = 0.085;
/// Two sightings fewer seconds apart than this give a velocity that is mostly rounding error.
const MIN_VELOCITY_INTERVAL: f64 = 0.02;
/// Sightings fewer seconds apart than this are a better guide than one snapshot of unknown age.
const FREQUENT_INTERVAL: f64 = 0.15;
/// Sightings older than this are not drawn.
const STALE_AFTER: Duration = Duration::from_millis(900);
/// Sightings older than this say nothing of where anyone is.
const EXPIRES_AFTER: Duration = LONE_HEARTBEAT.saturating_mul(2);

/// The last sightings from one keeper.
#[derive(Debug)]
pub(crate) struct Sightings {
    keeper: PlayerId,
    clock: RemoteClock,
    heard: Instant,
    /// The keeper's clock at the newest state, and how long before that its sightings were true.
    stamp: f64,
    lag: f64,
    cells: Vec<SightedCell>,
    pub are_frequent: bool,
}

/// A cell that a keeper saw.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SightedCell {
    pub player: Tag,
    pub cell: u8,
    pub position: Point,
    /// Units a second; `None` until it has been seen twice.
    pub velocity: Option<Point>,
    /// `None` for a player that is about to appear.
    pub mass: Option<Mass>,
}

impl SightedCell {
    /// Its centre and radius.
    pub(crate) fn circle(&self) -> (Point, f64) {
        (self.position, self.mass.map_or(0.0, Mass::radius))
    }
}

impl Sightings {
    /// The sightings of `state`, for a region around `centre`, given those that came before.
    pub(crate) fn next(
        earlier: Option<Self>,
        now: Instant,
        (keeper, centre): (PlayerId, Point),
        state: &RegionState,
    ) -> Self {
        let stamp = state.clock as f64 / 1000.0;
        let continues = |it: &Self| it.keeper == keeper && it.stamp < stamp;
        let elapsed = earlier.as_ref().filter(|it| continues(it)).map(|it| stamp - it.stamp);
        let mut before = earlier.iter().flat_map(|it| &it.cells).peekable();
        let sighted = |sighting: &Sighting| {
            let (name, position) = ((sighting.player, sighting.cell), centre + sighting.offset());
            while before.next_if(|it| (it.player, it.cell) < name).is_some() {}
            let was = before.next_if(|it| (it.player, it.cell) == name && it.mass.is_some());
            let velocity = was.and_then(|was| match elapsed {
                Some(elapsed) if elapsed >= MIN_VELOCITY_INTERVAL => {
                    Some((position - was.position) * (1.0 / elapsed))
                }
                _ => was.velocity,
            });
            SightedCell { player: name.0, cell: name.1, position, velocity, mass: sighting.mass() }
        };
        let cells = state.sightings.iter().map(sighted).collect();
        let mut clock =
            earlier.filter(continues).map_or_else(|| RemoteClock::new(now, stamp), |it| it.clock);
        clock.observe(now, stamp);
        let (lag, are_frequent) =
            (f64::from(state.lag) / 1000.0, elapsed.is_some_and(|it| it < FREQUENT_INTERVAL));
        Self { keeper, clock, heard: now, stamp, lag, cells, are_frequent }
    }

    /// The cells as last sighted, however long ago.
    pub(crate) fn last(&self) -> &[SightedCell] {
        &self.cells
    }

    /// The cells where they are to be drawn at `now`, unless the sightings are stale.
    pub(crate) fn at(&self, now: Instant) -> impl Iterator<Item = SightedCell> {
        self.extrapolate(now).take_while(move |_| !self.is_stale(now))
    }

    /// The cells as far on as a snapshot could show them at `now`, unless the sightings are stale.
    pub(crate) fn ahead(&self, now: Instant) -> impl Iterator<Item = SightedCell> {
        self.extrapolate(now + Duration::from_secs_f64(RENDER_DELAY + self.lag))
            .take_while(move |_| !self.is_stale(now))
    }

    /// Where the cells would be by `now` if they went straight on.
    pub(crate) fn extrapolate(&self, now: Instant) -> impl Iterator<Item = SightedCell> {
        let since = self.since(now);
        let fresh = if now - self.heard < EXPIRES_AFTER { &self.cells[..] } else { &[] };
        fresh.iter().map(move |&cell| SightedCell {
            position: cell.position + cell.velocity.unwrap_or_default() * since,
            ..cell
        })
    }

    /// Whether they are too old to be drawn.
    pub(crate) fn is_stale(&self, now: Instant) -> bool {
        now - self.heard >= STALE_AFTER
    }

    /// The moment that `at` shows.
    pub(crate) fn moment(&self, now: Instant, world: &World) -> Moment {
        let seconds = self.stamp - self.lag + self.since(now);
        Moment { clock: self.keeper, tick: seconds / world.rules.tick().as_secs_f64() }
    }

    fn since(&self, now: Instant) -> f64 {
        (self.clock.read(now) - RENDER_DELAY - self.stamp)
            .clamp(-RENDER_DELAY, LONE_HEARTBEAT.as_secs_f64())
    }
}
