//! The Trickle timer of RFC 6206, with a redundancy constant of one.

use std::time::Duration;

use fastrand::Rng;
use namecast_forwarder::Instant;

pub(super) const MIN_INTERVAL: Duration = Duration::from_millis(400);

/// Two adverts are at most one and a half of these apart, which bounds how long a healed split
/// goes unnoticed.
pub(super) const MAX_INTERVAL: Duration = Duration::from_secs(24);

/// The RFC doubles each interval. Quadrupling halves the adverts that follow each change.
const GROWTH: u32 = 4;

#[derive(Debug)]
pub(super) struct Trickle {
    interval: Duration,
    ends: Instant,
    /// When to advertise in this interval, unless that is done or suppressed.
    fires: Option<Instant>,
    /// Another member has confirmed this replica's root, so the next interval is skipped.
    confirmed: bool,
}

impl Trickle {
    pub(super) fn new(now: Instant, interval: Duration, rng: &mut Rng) -> Self {
        let fires = Some(now + between(interval / 2, interval, rng));
        Self { interval, ends: now + interval, fires, confirmed: false }
    }

    /// Starts again at `interval`, unless an advert is due as soon anyway.
    pub(super) fn reset(&mut self, now: Instant, interval: Duration, rng: &mut Rng) {
        self.confirmed = false;
        if self.interval > interval || (self.interval == interval && self.fires.is_none()) {
            *self = Self::new(now, interval, rng);
        }
    }

    /// Another member has advertised the same root, so this interval's advert is redundant.
    pub(super) fn suppress(&mut self) {
        (self.fires, self.confirmed) = (None, true);
    }

    /// Skips this interval's advert alone.
    pub(super) fn suppress_once(&mut self) {
        self.fires = None;
    }

    pub(super) fn deadline(&self) -> Instant {
        self.fires.unwrap_or(self.ends)
    }

    /// Whether to advertise now. The next interval is no shorter than `least`.
    pub(super) fn poll(&mut self, now: Instant, least: Duration, rng: &mut Rng) -> bool {
        let due = self.fires.take_if(|at| *at <= now).is_some();
        if self.ends <= now {
            let growth = if self.confirmed { GROWTH * GROWTH } else { GROWTH };
            *self = Self::new(now, (self.interval * growth).clamp(least, MAX_INTERVAL), rng);
        }
        due
    }
}

pub(super) fn between(least: Duration, most: Duration, rng: &mut Rng) -> Duration {
    least + (most - least).mul_f64(rng.f64())
}
