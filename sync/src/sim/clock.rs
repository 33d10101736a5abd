//! A node's own clock, against the simulator's true time.

use std::time::Duration;

use namecast_forwarder::Instant;

/// It read `reading` at the true time `anchor`, and has run at `rate` since.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    anchor: Instant,
    reading: Instant,
    rate: f64,
}

impl Clock {
    pub(super) const TRUE: Self = Self { anchor: Instant::ZERO, reading: Instant::ZERO, rate: 1.0 };

    /// This clock, set `ahead` at the true time `now`, and running at `rate` from then on.
    pub(super) fn skewed(self, now: Instant, ahead: Duration, rate: f64) -> Self {
        Self { anchor: now, reading: self.read(now) + ahead, rate }
    }

    pub(super) fn read(self, now: Instant) -> Instant {
        self.reading + scale(now - self.anchor, |micros| micros * self.rate)
    }

    /// The first true time at which it reads at least `reading`.
    pub(super) fn reaches(self, reading: Instant) -> Instant {
        let moment =
            self.anchor + scale(reading - self.reading, |micros| (micros / self.rate).ceil());
        // Rounding may leave it one tick short.
        moment + Duration::from_micros((self.read(moment) < reading).into())
    }
}

fn scale(span: Duration, scale: impl FnOnce(f64) -> f64) -> Duration {
    Duration::from_micros(scale(span.as_micros() as f64) as u64)
}
