//! A limit on how often something may happen.

use std::time::Duration;

use crate::time::Instant;

const SECOND: Duration = Duration::from_secs(1);

/// A token bucket: a steady rate, and a burst.
///
/// ```
/// use std::time::Duration;
/// use namecast_forwarder::{Instant, RateLimit};
///
/// let (start, second) = (Instant::ZERO, Duration::from_secs(1));
/// let mut limit = RateLimit::new(second, 2);
/// assert_eq!([start; 3].map(|now| limit.try_take(now)), [true, true, false]);
/// assert_eq!([start + second; 2].map(|now| limit.try_take(now)), [true, false]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RateLimit {
    interval: Duration,
    /// How long the bucket takes to fill.
    depth: Duration,
    /// When the whole burst will be available again.
    full_at: Instant,
}

impl RateLimit {
    /// Starts with `burst` tokens, and gains one in each `interval`.
    pub const fn new(interval: Duration, burst: u32) -> Self {
        Self { interval, depth: interval.saturating_mul(burst), full_at: Instant::ZERO }
    }

    /// Its burst is one second's worth.
    pub(crate) fn per_second(rate: u32) -> Self {
        Self { interval: SECOND / rate.max(1), depth: SECOND, full_at: Instant::ZERO }
    }

    /// Takes one token, if there is one left.
    pub fn try_take(&mut self, now: Instant) -> bool {
        let allowed = self.full_at < now + self.depth;
        if allowed {
            self.charge(now, 1);
        }
        allowed
    }

    /// Gives back a token that was taken.
    pub fn refund(&mut self) {
        self.full_at = Instant::ZERO + (self.full_at - (Instant::ZERO + self.interval));
    }

    /// Whether it has its whole burst, and so is as good as new.
    pub fn is_full(&self, now: Instant) -> bool {
        self.full_at <= now
    }

    /// Takes `count` tokens, even if there are not that many.
    pub(crate) fn charge(&mut self, now: Instant, count: u32) {
        self.full_at = self.full_at.max(now) + self.interval * count;
    }
}
