//! A limit on how often something may happen.

use std::time::Duration;

use crate::time::Instant;

const SECOND: Duration = Duration::from_secs(1);

/// A token bucket: a steady rate, and a burst of one second's worth.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RateLimit {
    interval: Duration,
    /// When the whole burst will be available again.
    full_at: Instant,
}

impl RateLimit {
    pub(crate) fn per_second(rate: u32) -> Self {
        Self { interval: SECOND / rate.max(1), full_at: Instant::ZERO }
    }

    /// Takes one token, if there is one left.
    pub(crate) fn try_take(&mut self, now: Instant) -> bool {
        let allowed = self.full_at < now + SECOND;
        if allowed {
            self.charge(now, 1);
        }
        allowed
    }

    /// Takes `count` tokens, even if there are not that many.
    pub(crate) fn charge(&mut self, now: Instant, count: u32) {
        self.full_at = self.full_at.max(now) + self.interval * count;
    }
}
