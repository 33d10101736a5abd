//! Reading another player's clock from the times at which its packets arrive.

use std::time::Duration;

use namecast::Instant;

/// The estimate rests on the quickest packet of the last one or two such spans, so it follows a
/// slow clock or a longer route.
const SPAN: Duration = Duration::from_secs(3);

/// A remote clock as it looks from here: late by the quickest trip from there.
#[derive(Clone, Debug)]
pub(super) struct RemoteClock {
    /// Remote seconds minus local ones: the best of the span before, and of this one.
    leads: [f64; 2],
    span_began: Instant,
}

impl RemoteClock {
    pub(super) fn new(now: Instant, remote_seconds: f64) -> Self {
        Self { leads: [remote_seconds - seconds(now); 2], span_began: now }
    }

    /// Notes that a packet stamped `remote_seconds` has just come.
    pub(super) fn observe(&mut self, now: Instant, remote_seconds: f64) {
        let lead = remote_seconds - seconds(now);
        if now - self.span_began > SPAN {
            *self = Self { leads: [self.leads[1], lead], span_began: now };
        }
        self.leads[1] = self.leads[1].max(lead);
    }

    /// How far the remote clock is ahead of ours, in seconds.
    pub(super) fn lead(&self) -> f64 {
        self.leads[0].max(self.leads[1])
    }

    /// The stamp of the newest packet that could have come by `now`.
    pub(super) fn read(&self, now: Instant) -> f64 {
        seconds(now) + self.lead()
    }
}

fn seconds(now: Instant) -> f64 {
    (now - Instant::ZERO).as_secs_f64()
}
