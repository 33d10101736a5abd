//! What has been received from one followed player.

use std::time::Duration;

use namecast::{Bytes, Instant, Update};

use crate::netcode::prediction::{RemoteClock, Trajectory};
use crate::netcode::wire::{Namespace, Snapshot};
use crate::rules::{Cell, CellId, Point, RoundTime};

/// Players are drawn this many ticks behind the newest snapshot that could have come: one to
/// have two ticks to draw between, and a little for jitter.
const RENDER_DELAY_TICKS: f64 = 1.2;
/// A correction is smoothed out with this time constant, in seconds.
const SMOOTHING: f64 = 0.08;
/// A player that has been silent for longer is not drawn.
const HIDE_AFTER: Duration = Duration::from_millis(1450);
/// A player that has missed three heartbeats is gone.
const TIMEOUT: Duration = Duration::from_millis(1900);

/// A player's newest snapshot, and the prediction from it.
#[derive(Debug)]
pub(crate) struct Track {
    pub snapshot: Snapshot,
    /// The version and packet of `snapshot`, and when it came.
    pub version: u64,
    pub packet: Bytes,
    pub heard: Instant,
    /// When it last had cells, or was about to.
    pub played: Instant,
    pub trajectory: Trajectory,
    pub clock: RemoteClock,
    is_timed: bool,
    /// How far from its trajectory each cell was drawn when the newest snapshot came.
    corrections: Vec<(CellId, Point)>,
}

impl Track {
    pub(crate) fn new(
        now: Instant,
        world: &Namespace,
        update: &Update,
        snapshot: Snapshot,
    ) -> Self {
        let mut trajectory = Trajectory::default();
        trajectory.correct(world, &snapshot);
        let mut track = Self {
            clock: RemoteClock::new(now, seconds(world, &snapshot)),
            snapshot,
            version: update.version,
            packet: update.packet.clone(),
            heard: now,
            played: now,
            trajectory,
            is_timed: false,
            corrections: Vec::new(),
        };
        track.predict(now, world);
        track
    }

    /// Takes in the next snapshot, without making any cell jump on the screen.
    pub(crate) fn update(
        &mut self,
        now: Instant,
        world: &Namespace,
        update: &Update,
        snapshot: Snapshot,
    ) {
        let drawn = self.drawn(now, world).filter(|_| self.is_timed);
        let drawn: Vec<_> = drawn.map(|(cell, _)| cell).collect();
        self.clock.observe(now, seconds(world, &snapshot));
        self.trajectory.correct(world, &snapshot);
        self.predict(now, world);
        let error = |(cell, _): (Cell, Point)| {
            let was = drawn.iter().find(|it| it.id == cell.id)?;
            Some((cell.id, (was.position - cell.position).at_most(cell.mass.radius() * 4.0)))
        };
        self.corrections =
            self.trajectory.between(self.shown(now, world)).filter_map(error).collect();
        if snapshot.spawning || !snapshot.cells.is_empty() {
            self.played = now;
        }
        (self.version, self.packet) = (update.version, update.packet.clone());
        (self.snapshot, self.heard, self.is_timed) = (snapshot, now, true);
    }

    pub(crate) fn is_live(&self, now: Instant) -> bool {
        now - self.heard <= TIMEOUT
    }

    pub(crate) fn is_shown(&self, now: Instant) -> bool {
        now - self.heard <= HIDE_AFTER
    }

    /// Whether its clock is known. A first snapshot comes from a cache, and may be a heartbeat old.
    pub(crate) fn is_timed(&self) -> bool {
        self.is_timed
    }

    /// The newest of its ticks that could have been heard of by `now`.
    pub(crate) fn newest(&self, now: Instant, world: &Namespace) -> f64 {
        self.clock.read(now) / world.rules.tick().as_secs_f64()
    }

    /// What its round clock shows at `now`, late by the trip from there.
    pub(crate) fn round(&self, now: Instant, world: &Namespace) -> Option<RoundTime> {
        self.trajectory.round(world, self.newest(now, world) as u64)
    }

    /// The tick that is drawn at `now`.
    pub(crate) fn shown(&self, now: Instant, world: &Namespace) -> f64 {
        self.trajectory.nearest(self.newest(now, world) - RENDER_DELAY_TICKS)
    }

    /// Its cells as they are drawn at `now`, each with its step in a tick.
    pub(crate) fn drawn(
        &self,
        now: Instant,
        world: &Namespace,
    ) -> impl Iterator<Item = (Cell, Point)> {
        let left = (-(now - self.heard).as_secs_f64() / SMOOTHING).exp();
        self.trajectory.between(self.shown(now, world)).map(move |(mut cell, step)| {
            let correction = self.corrections.iter().find(|it| it.0 == cell.id);
            cell.position += correction.map_or(Point::ZERO, |it| it.1 * left);
            (cell, step)
        })
    }

    /// Its cells, or else the point where it is about to appear, with their radii.
    pub(crate) fn circles(
        &self,
        now: Instant,
        world: &Namespace,
    ) -> impl Iterator<Item = (Point, f64)> {
        let cells =
            self.trajectory.at(self.newest(now, world) as u64).map_or(&[][..], |it| &it.cells);
        let eye = cells.is_empty().then(|| (self.snapshot.eye.point(), 0.0));
        cells.iter().map(|cell| (cell.position, cell.mass.radius())).chain(eye)
    }

    pub(crate) fn predict(&mut self, now: Instant, world: &Namespace) {
        self.trajectory.predict(world, self.newest(now, world) as u64 + 1);
    }
}

/// The time of `snapshot` on its writer's clock.
fn seconds(world: &Namespace, snapshot: &Snapshot) -> f64 {
    snapshot.tick as f64 * world.rules.tick().as_secs_f64()
}
