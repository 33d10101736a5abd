//! Writing evidence on the board.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::{Bytes, Context, PublicKey};
use tracing::debug;

use crate::netcode::local::Local;
use crate::netcode::wire::Accusation;
use crate::timer::Timer;

/// Players wait up to this long before filing evidence, so that one of them is usually enough.
const MAX_JITTER: Duration = Duration::from_millis(600);
/// The least time between two exhibits, which a false echo could otherwise provoke at will.
const EXHIBIT_INTERVAL: Duration = Duration::from_secs(10);
/// The most pieces of evidence that one player keeps on the board.
const MAX_FILED: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Filing {
    /// Evidence that nobody has filed yet, and when to.
    waiting: BTreeMap<PublicKey, (Timer, Accusation)>,
    /// The number in the path of the next piece.
    next_slot: usize,
    next_exhibit: Timer,
}

impl Filing {
    /// Files evidence soon, unless someone else does first.
    pub(super) fn schedule(
        &mut self,
        cx: &mut Context<'_>,
        against: PublicKey,
        evidence: Accusation,
    ) {
        let when = Timer::at(cx.now() + MAX_JITTER.mul_f64(cx.rng().f64()));
        self.waiting.insert(against, (when, evidence));
    }

    pub(super) fn cancel(&mut self, against: &PublicKey) {
        self.waiting.remove(against);
    }

    pub(super) fn file_due(&mut self, cx: &mut Context<'_>, local: &Local) {
        let now = cx.now();
        for (against, (_, evidence)) in self.waiting.extract_if(.., |_, it| it.0.is_due(now)) {
            debug!(%against, "filed evidence");
            local.put(cx, local.board, &format!("evidence/{}", self.next_slot), &evidence);
            self.next_slot = (self.next_slot + 1) % MAX_FILED;
        }
    }

    /// Shows a snapshot that another follower seems to have got differently.
    pub(super) fn exhibit(&mut self, cx: &mut Context<'_>, local: &Local, packet: Bytes) {
        let is_filed = self.next_exhibit.fire(cx.now(), EXHIBIT_INTERVAL);
        debug!(is_filed, "an echo differs from the snapshot that came here");
        if is_filed {
            local.put(cx, local.board, "exhibit", &Accusation::Exhibit(packet));
        }
    }
}
