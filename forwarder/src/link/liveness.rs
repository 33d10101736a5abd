//! Whether a native face works, and how far away its other end is.

use std::time::Duration;

use crate::time::Instant;

/// A link this quiet is probed.
const IDLE: Duration = Duration::from_millis(600);

/// The time between probes that get no answer.
const RETRY: Duration = Duration::from_millis(100);

/// After this many unanswered probes the link is down. Counting them, and not the time, means
/// that a process that was itself stalled does not blame its neighbours.
const MAX_UNANSWERED: u32 = 9;

/// After this many, which take 30 s, the far end is taken to be gone for good.
const MAX_UNANSWERED_WHILE_DOWN: u32 = MAX_UNANSWERED + 48;

/// A busy link is probed this often, to keep its round trip current.
const REMEASURE: Duration = Duration::from_secs(5);

/// Stands in for the round trip until it is measured.
const ASSUMED_RTT: Duration = Duration::from_millis(250);

/// An answer to a probe that claims to have taken longer is not believed.
const MAX_RTT: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(super) struct Liveness {
    last_frame: Instant,
    probed: Instant,
    /// When the link last came up.
    up_since: Instant,
    unanswered: u32,
    rtt: Option<Duration>,
    reported: Option<Duration>,
}

impl Liveness {
    /// For a link that has just been sent its first probe.
    pub(super) fn new(now: Instant) -> Self {
        Self {
            last_frame: now,
            probed: now,
            up_since: now,
            unanswered: 0,
            rtt: None,
            reported: None,
        }
    }

    /// What a probe carries, and its answer echoes.
    pub(super) fn stamp(now: Instant) -> u32 {
        now.as_micros() as u32
    }

    pub(super) fn is_up(&self) -> bool {
        self.unanswered <= MAX_UNANSWERED
    }

    pub(super) fn is_lost(&self) -> bool {
        self.unanswered > MAX_UNANSWERED_WHILE_DOWN
    }

    pub(super) fn measured(&self) -> Option<Duration> {
        self.rtt
    }

    /// The retransmission time-out: how long a frame and its answer may take.
    pub(super) fn rto(&self) -> Duration {
        self.rtt.unwrap_or(ASSUMED_RTT) * 3 / 2 + Duration::from_millis(20)
    }

    pub(super) fn next_probe(&self) -> Instant {
        match self.unanswered {
            0 if self.rtt.is_none() => self.probed + ASSUMED_RTT,
            0 => (self.last_frame + IDLE).min(self.probed + REMEASURE),
            1 => self.probed + self.rto().max(RETRY),
            2..=MAX_UNANSWERED => self.probed + RETRY,
            _ => self.probed + IDLE,
        }
    }

    /// Notes a probe, and says whether the link has just gone down.
    pub(super) fn probe(&mut self, now: Instant) -> bool {
        self.probed = now;
        self.unanswered = self.unanswered.saturating_add(1);
        self.unanswered == MAX_UNANSWERED + 1
    }

    /// Notes a frame, and says whether the link was down.
    pub(super) fn on_frame(&mut self, now: Instant) -> bool {
        let revived = !self.is_up();
        if revived {
            self.up_since = now;
        }
        (self.last_frame, self.unanswered) = (now, 0);
        revived
    }

    /// Notes the answer to a probe, and returns the round trip if it is worth reporting.
    pub(super) fn measure(&mut self, now: Instant, stamp: u32) -> Option<Duration> {
        let sample = Duration::from_micros(Self::stamp(now).wrapping_sub(stamp).into());
        // A peer that was frozen answers all its old probes at once, which says nothing of the path.
        let spans_outage = self.rtt.is_some() && sample > now - self.up_since;
        if sample > MAX_RTT || spans_outage {
            return None;
        }
        // One stall must not make a short link look long.
        let smooth = |rtt: Duration| (rtt * 3 + sample.min(rtt * 2 + Duration::from_millis(5))) / 4;
        let rtt = *self.rtt.insert(self.rtt.map_or(sample, smooth));
        let noise = |old: Duration| (old / 5).max(Duration::from_millis(2));
        let news = self.reported.is_none_or(|old| rtt.abs_diff(old) > noise(old));
        news.then(|| *self.reported.insert(rtt))
    }
}
