//! What a link does to the frames that cross it.

use std::time::Duration;

use namecast_forwarder::Instant;

/// The largest frame, as in a QUIC datagram on the Internet. Larger packets are fragmented.
pub(super) const MTU: usize = 1200;

/// A frame that would wait longer than this for its turn on a slow link is dropped.
const MAX_QUEUEING: Duration = Duration::from_millis(250);

/// How a link behaves, the same in each direction. The default is instant and perfect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Link {
    pub(super) delay: Duration,
    jitter: Duration,
    loss: f64,
    duplication: f64,
    bits_per_second: Option<f64>,
    pub(super) plain: bool,
}

impl Link {
    /// A perfect link that takes `delay` one way.
    pub fn new(delay: Duration) -> Self {
        Self::default().delay(delay)
    }

    /// Sets how long a frame takes one way.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Adds up to `jitter` to each frame's delay, which may reorder frames.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// Loses this share of frames, from 0 to 1, besides any that it lost already.
    pub fn loss(self, loss: f64) -> Self {
        Self { loss: self.loss + (1.0 - self.loss) * loss, ..self }
    }

    /// Delivers this share of frames twice.
    pub fn duplication(self, duplication: f64) -> Self {
        Self { duplication, ..self }
    }

    /// Limits its rate. Frames queue for up to 250 ms, and are dropped beyond that.
    pub fn bandwidth(self, bits_per_second: f64) -> Self {
        Self { bits_per_second: Some(bits_per_second), ..self }
    }

    /// Makes it a plain NDN face within one machine, as to a local NFD, and not a native one.
    pub fn plain(self) -> Self {
        Self { plain: true, ..self }
    }

    /// When a frame of `len` bytes arrives, and when its copy does. `busy_until` is the moment
    /// at which this direction has sent all earlier frames.
    pub(super) fn carry(
        &self,
        now: Instant,
        len: usize,
        busy_until: &mut Instant,
        rng: &mut fastrand::Rng,
    ) -> [Option<Instant>; 2] {
        if *busy_until - now > MAX_QUEUEING {
            return [None; 2];
        }
        let seconds = self.bits_per_second.map_or(0.0, |rate| len as f64 * 8.0 / rate);
        *busy_until = now.max(*busy_until) + Duration::from_micros((seconds * 1e6) as u64);
        if rng.f64() < self.loss {
            return [None; 2];
        }
        [true, rng.f64() < self.duplication].map(|arrives| {
            let jitter = Duration::from_micros(rng.u64(..=self.jitter.as_micros() as u64));
            arrives.then(|| *busy_until + self.delay + jitter)
        })
    }
}
