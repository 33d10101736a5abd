//! When a snapshot goes out: on news, on the heartbeat, or when the others' prediction is off.

use std::time::Duration;

use namecast::{Context, Instant};

use crate::netcode::local::Local;
use crate::netcode::prediction::Trajectory;
use crate::netcode::wire::{Namespace, Origin, Snapshot};
use crate::rules::{Body, Cell, Mode};

/// A snapshot goes out once the others' prediction of a cell is this many units off.
const MAX_DRIFT: f64 = 9.0;
/// The same in a world with a mode, whose cells are soon several times as wide.
const MAX_DRIFT_WITH_MODE: f64 = 15.0;
/// Or once its mass is off by this share, while anyone has it in view.
const MAX_MASS_DRIFT: f64 = 0.02;

#[derive(Debug, Default)]
pub(crate) struct Publisher {
    /// What the others predict from the snapshots so far.
    pub predicted: Trajectory,
    /// There is news that should not wait for drift or the heartbeat.
    pub has_news: bool,
    /// No other player seems to have this one in view.
    pub is_unseen: bool,
    last_sent: Option<Instant>,
}

impl Publisher {
    /// Whether a snapshot of `body`, which is at `tick`, should go out now.
    pub(super) fn is_due(
        &mut self,
        now: Instant,
        world: &Namespace,
        (tick, body): (u64, &Body),
        heartbeat: Duration,
    ) -> bool {
        self.predicted.predict(world, tick);
        let predicted = self.predicted.at(tick).map_or(&[][..], |body| &body.cells);
        let max_drift = if world.mode == Mode::Classic { MAX_DRIFT } else { MAX_DRIFT_WITH_MODE };
        let agrees = |(is, seems): (&Cell, &Cell)| {
            is.id == seems.id
                && is.position.distance(seems.position) <= max_drift
                && (self.is_unseen
                    || (is.mass.units() / seems.mass.units() - 1.0).abs() <= MAX_MASS_DRIFT)
        };
        let predictable =
            predicted.len() == body.cells.len() && body.cells.iter().zip(predicted).all(agrees);
        self.has_news || !predictable || self.last_sent.is_none_or(|sent| now - sent >= heartbeat)
    }

    /// Returns the version that `snapshot` got.
    pub(super) fn publish(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        snapshot: &Snapshot,
    ) -> Option<u64> {
        self.predicted.correct(&local.world, snapshot);
        (self.has_news, self.last_sent) = (false, Some(cx.now()));
        let update = cx.publish(&local.feed, local.world.seal(Origin::Feed(&local.feed), snapshot));
        let update =
            update.inspect_err(|error| tracing::warn!(%error, "a snapshot was not published"));
        Some(update.ok().inspect(|update| local.tap.update(cx.now(), update))?.version)
    }
}
