//! What a simulated disk does to the jobs that a node gives it.

use std::time::Duration;

/// How a node's disk behaves. The default is instant, and never fails.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Disk {
    delay: Duration,
    failure: f64,
}

impl Disk {
    /// A disk on which each read or change takes up to `delay`, at random. It takes effect
    /// somewhere in that time, so a crash may come before it, or after it and before the node knows.
    pub fn new(delay: Duration) -> Self {
        Self { delay, ..Self::default() }
    }

    /// Fails this share of changes, from 0 to 1, deletions too. A change that fails has no effect.
    pub fn failure(self, failure: f64) -> Self {
        Self { failure, ..self }
    }

    /// The time from a job's start to its effect, or from its effect to its result.
    pub(super) fn half_delay(&self, rng: &mut fastrand::Rng) -> Duration {
        self.delay.mul_f64(rng.f64() / 2.0)
    }

    pub(super) fn fails(&self, rng: &mut fastrand::Rng) -> bool {
        rng.f64() < self.failure
    }
}
