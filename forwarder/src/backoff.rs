//! How long to wait before trying again.

use std::time::Duration;

/// Exponential back-off: a delay that doubles with each retry, up to a limit.
///
/// ```
/// use std::time::Duration;
///
/// let backoff = namecast_forwarder::Backoff::new(Duration::from_secs(1), Duration::from_secs(5));
/// assert_eq!([0, 1, 2, 3, u32::MAX].map(|it| backoff.delay(it).as_secs()), [1, 2, 4, 5, 5]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    pub(crate) first: Duration,
    pub(crate) max: Duration,
}

impl Backoff {
    /// Delays that start at `first`, and never exceed `max`.
    pub const fn new(first: Duration, max: Duration) -> Self {
        Self { first, max }
    }

    /// The delay once there have been this many `retries`.
    pub fn delay(self, retries: u32) -> Duration {
        self.first.saturating_mul(2u32.saturating_pow(retries)).min(self.max)
    }
}
