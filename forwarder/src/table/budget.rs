//! A limit on how often something may happen.

use std::time::Duration;

use crate::time::Instant;

const SECOND: Duration = Duration::from_secs(1);

/// Allows a steady rate, and a burst of one second's worth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    price: Duration,
    /// When all that has been spent will have been earned back.
    repaid: Instant,
}

impl Budget {
    pub(crate) fn per_second(rate: u32) -> Self {
        Self { price: SECOND / rate.max(1), repaid: Instant::ZERO }
    }

    /// Spends one, if there is one left.
    pub(crate) fn spend(&mut self, now: Instant) -> bool {
        let solvent = self.repaid < now + SECOND;
        if solvent {
            self.fine(now, 1);
        }
        solvent
    }

    /// Spends `count`, even into debt.
    pub(crate) fn fine(&mut self, now: Instant, count: u32) {
        self.repaid = self.repaid.max(now) + self.price * count;
    }
}
