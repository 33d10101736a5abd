//! How many pieces to ask for at once, and how long to wait for one.

use std::time::Duration;

use namecast_forwarder::{Backoff, Instant};

const FIRST_SIZE: f64 = 8.0;
const MIN_SIZE: f64 = 2.0;
/// 4 MiB in flight: a gigabit a second across 30 ms.
const MAX_SIZE: f64 = 512.0;

/// The window stops growing once queues add this much delay, which live feeds on the same path
/// would feel.
const QUEUE_DELAY: Duration = Duration::from_millis(20);

const FIRST_TIMEOUT: Duration = Duration::from_millis(500);
const MIN_TIMEOUT: Duration = Duration::from_millis(200);
const MAX_TIMEOUT: Duration = Duration::from_secs(4);
const MAX_DOUBLINGS: u32 = 4;

/// A congestion window for one path: slow start, then additive increase and multiplicative
/// decrease, with the timer of RFC 6298.
#[derive(Debug)]
pub(super) struct Window {
    size: f64,
    /// Losses of pieces asked for before this belong to an earlier congestion event.
    shrunk_at: Option<Instant>,
    delay: Option<RttEstimate>,
    timeouts: u32,
}

#[derive(Clone, Copy, Debug)]
struct RttEstimate {
    least: Duration,
    smoothed: Duration,
    variation: Duration,
}

impl Window {
    pub(super) fn new() -> Self {
        Self { size: FIRST_SIZE, shrunk_at: None, delay: None, timeouts: 0 }
    }

    pub(super) fn size(&self) -> usize {
        self.size as usize
    }

    /// Whether anything has been lost, which ends slow start.
    pub(super) fn has_shrunk(&self) -> bool {
        self.shrunk_at.is_some()
    }

    /// How long an answer may take while nothing else arrives.
    pub(super) fn timeout(&self) -> Duration {
        let expected = self.delay.map_or(FIRST_TIMEOUT, |it| it.smoothed + it.variation * 4);
        Backoff::new(expected.max(MIN_TIMEOUT), MAX_TIMEOUT).delay(self.timeouts.min(MAX_DOUBLINGS))
    }

    /// How long an answer may take when later ones have overtaken it.
    pub(super) fn loss_delay(&self) -> Duration {
        self.delay.map_or(FIRST_TIMEOUT, |it| it.smoothed * 5 / 4)
    }

    /// Notes an answer to a piece that was asked for once.
    pub(super) fn on_answer(&mut self, rtt: Duration) {
        let first = RttEstimate { least: rtt, smoothed: rtt, variation: rtt / 2 };
        let delay = self.delay.get_or_insert(first);
        delay.least = delay.least.min(rtt);
        delay.variation = (delay.variation * 3 + delay.smoothed.abs_diff(rtt)) / 4;
        delay.smoothed = (delay.smoothed * 7 + rtt) / 8;
        self.timeouts = 0;
        if rtt <= delay.least + QUEUE_DELAY.max(delay.least / 2) {
            let step = if self.has_shrunk() { 1.0 / self.size } else { 1.0 };
            self.size = (self.size + step).min(MAX_SIZE);
        }
    }

    pub(super) fn on_loss(&mut self, now: Instant, asked_at: Instant) {
        if self.shrunk_at.is_none_or(|shrunk_at| asked_at >= shrunk_at) {
            self.size = (self.size * 0.7).max(MIN_SIZE);
            self.shrunk_at = Some(now);
        }
    }

    pub(super) fn on_timeout(&mut self, now: Instant) {
        self.on_loss(now, now);
        self.timeouts += 1;
    }
}
