//! Reading another player's clock from the times at which its packets arrive.

use std::time::Duration;

use namecast::Instant;

use crate::netcode::wire::PlayerId;

/// The estimate uses the quickest packet of the last one or two windows of this length, so it
/// follows a slow clock or a longer route. Windows are counted from the local clock's zero, so the
/// estimate owes nothing to older packets, and a replay can start anywhere.
const WINDOW: Duration = Duration::from_secs(3);

/// A time on one player's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// Whose clock.
    pub clock: PlayerId,
    /// Its tick, with the fraction.
    pub tick: f64,
}

/// A remote clock as it looks from here: late by the quickest trip from there.
#[derive(Clone, Debug)]
pub(crate) struct RemoteClock {
    /// Remote seconds minus local ones: the best of the window before, and of this one.
    leads: [f64; 2],
    window: u64,
}

impl RemoteClock {
    pub(crate) fn new(now: Instant, remote_seconds: f64) -> Self {
        Self { leads: [remote_seconds - seconds(now); 2], window: window(now) }
    }

    /// Notes that a packet stamped `remote_seconds` has just come.
    pub(crate) fn observe(&mut self, now: Instant, remote_seconds: f64) {
        let lead = remote_seconds - seconds(now);
        if window(now) > self.window {
            *self = Self { leads: [self.leads[1], lead], window: window(now) };
        }
        self.leads[1] = self.leads[1].max(lead);
    }

    /// How far the remote clock is ahead of ours, in seconds.
    pub(crate) fn lead(&self) -> f64 {
        self.leads[0].max(self.leads[1])
    }

    /// The stamp of the newest packet that could have come by `now`.
    pub(crate) fn read(&self, now: Instant) -> f64 {
        seconds(now) + self.lead()
    }
}

fn window(now: Instant) -> u64 {
    now.as_micros() / WINDOW.as_micros() as u64
}

fn seconds(now: Instant) -> f64 {
    (now - Instant::ZERO).as_secs_f64()
}
