//! Deadlines and retries, for state machines that are told the time.

use std::time::Duration;

use namecast::{Backoff, Instant};

/// A deadline that its owner polls. One that has never been set is due.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timer(Option<Instant>);

impl Timer {
    pub(crate) fn at(deadline: Instant) -> Self {
        Self(Some(deadline))
    }

    pub(crate) fn is_set(self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn is_due(self, now: Instant) -> bool {
        self.0.is_none_or(|deadline| now >= deadline)
    }

    /// Returns whether it is due, and if so sets it to `period` from now.
    pub(crate) fn fire(&mut self, now: Instant, period: Duration) -> bool {
        let is_due = self.is_due(now);
        if is_due {
            *self = Self::at(now + period);
        }
        is_due
    }

    /// Like `fire`, but counts from the deadline, so that late polls do not stretch the period.
    pub(crate) fn fire_at_fixed_rate(&mut self, now: Instant, period: Duration) -> bool {
        let deadline = self.0.filter(|&deadline| now < deadline + period).unwrap_or(now);
        self.is_due(now) && self.fire(deadline, period)
    }
}

/// The wait before a retry, which grows with each try.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RetryTimer {
    backoff: Backoff,
    retries: u32,
    since: Instant,
}

impl RetryTimer {
    pub(crate) fn new(now: Instant, backoff: Backoff) -> Self {
        Self { backoff, retries: 0, since: now }
    }

    /// The wait after another try at `now`.
    pub(crate) fn retried(self, now: Instant) -> Self {
        Self { retries: self.retries.saturating_add(1), since: now, ..self }
    }

    /// Starts the same wait again.
    pub(crate) fn restart(&mut self, now: Instant) {
        self.since = now;
    }

    pub(crate) fn is_over(self, now: Instant) -> bool {
        now - self.since > self.backoff.delay(self.retries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Duration = Duration::from_millis(100);

    /// The times, in milliseconds, at which `poll` returns true when it is called every 40.
    fn firings(mut poll: impl FnMut(Instant) -> bool) -> Vec<u64> {
        (0..=1000).step_by(40).filter(|ms| poll(Instant::from_micros(ms * 1000))).take(4).collect()
    }

    #[test]
    fn late_polls_stretch_the_period_unless_the_rate_is_fixed() {
        let (mut plain, mut fixed) = (Timer::default(), Timer::default());
        assert_eq!(firings(|now| plain.fire(now, PERIOD)), [0, 120, 240, 360]);
        assert_eq!(firings(|now| fixed.fire_at_fixed_rate(now, PERIOD)), [0, 120, 200, 320]);
    }

    #[test]
    fn a_backoff_doubles_up_to_its_limit() {
        let mut backoff = RetryTimer::new(Instant::ZERO, Backoff::new(PERIOD, PERIOD * 3));
        let retries = firings(|now| {
            let is_over = backoff.is_over(now);
            if is_over {
                backoff = backoff.retried(now);
            }
            is_over
        });
        assert_eq!(retries, [120, 360, 680, 1000]);
    }
}
