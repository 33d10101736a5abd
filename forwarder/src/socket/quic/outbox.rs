//! What waits for a QUIC link's congestion window, and what is shed when that falls behind.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::socket::queue::QueuedBytes;
use crate::socket::send_queue::SendQueue;

/// Frames keep their order until one has waited this long, or this many bytes wait.
const LATE: Duration = Duration::from_millis(200);
const MAX_IN_ORDER: usize = 4 << 20;

/// A link that is behind keeps no more than it has sent in this long, or else [`MIN_KEPT`].
const HORIZON: Duration = Duration::from_secs(1);
const MIN_KEPT: usize = 64 << 10;

pub(super) struct Outbox {
    /// Frames that have been late, which go first and by priority.
    late: SendQueue,
    /// The others, each with when it came.
    in_order: VecDeque<(Instant, Bytes)>,
    in_order_bytes: usize,
    /// While some are late: the start of this horizon, and the bytes sent in it.
    horizon: Option<(Instant, usize)>,
    dropped: u64,
}

impl Outbox {
    pub(super) fn new(backlog: QueuedBytes) -> Self {
        let (in_order, in_order_bytes, horizon, dropped) = Default::default();
        Self { late: SendQueue::new(backlog), in_order, in_order_bytes, horizon, dropped }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.in_order.is_empty() && self.late.is_empty()
    }

    pub(super) fn bytes(&self) -> usize {
        self.in_order_bytes + self.late.bytes()
    }

    pub(super) fn push(&mut self, now: Instant, frame: Bytes) {
        self.in_order_bytes += frame.len();
        self.in_order.push_back((now, frame));
        if self.in_order_bytes > MAX_IN_ORDER {
            self.make_late();
        }
    }

    pub(super) fn pop(&mut self) -> Option<Bytes> {
        if let Some(frame) = self.late.pop() {
            self.horizon.iter_mut().for_each(|(_, sent)| *sent += frame.len());
            return Some(frame);
        }
        let (_, frame) = self.in_order.pop_front()?;
        self.in_order_bytes -= frame.len();
        Some(frame)
    }

    /// Drops what the link is too slow for. Returns how many frames have gone since the last call.
    pub(super) fn shed(&mut self, now: Instant) -> u64 {
        let is_late = self.in_order.front().is_some_and(|(came, _)| now - *came > LATE);
        if is_late || !self.late.is_empty() {
            self.make_late();
            let &mut (start, sent) = self.horizon.get_or_insert((now, 0));
            if now - start >= HORIZON {
                self.dropped += self.late.trim(sent.max(MIN_KEPT));
                self.horizon = Some((now, 0));
            }
        } else {
            self.horizon = None;
        }
        mem::take(&mut self.dropped)
    }

    fn make_late(&mut self) {
        self.in_order_bytes = 0;
        for (_, frame) in mem::take(&mut self.in_order) {
            self.dropped += self.late.push(frame);
        }
    }
}

#[cfg(test)]
mod tests {
    use namecast_names::LinkPacket;

    use super::*;
    use crate::link::Control;

    /// Offers `offered` frames of 1,000 bytes in each 10 ms, to a link that takes ten. Returns the
    /// longest that a probe and that another frame waited, and the most bytes that did.
    fn load(outbox: &mut Outbox, now: &mut Instant, ticks: u32, offered: u32) -> [usize; 3] {
        let probe = LinkPacket { control: Some(Control::Ping(1).encode()), ..Default::default() };
        let (probe, mut probed, mut worst) = (probe.encode(), None, [0; 3]);
        for tick in 0..ticks {
            *now += Duration::from_millis(10);
            (0..offered).for_each(|_| outbox.push(*now, tick.to_be_bytes().repeat(250).into()));
            if probed.is_none() {
                outbox.push(*now, probe.clone());
                probed = Some(tick);
            }
            outbox.shed(*now);
            for frame in std::iter::from_fn(|| outbox.pop()).take(10) {
                let (kind, came) = match frame == probe {
                    true => (0, probed.take().unwrap_or(tick)),
                    false => (1, u32::from_be_bytes(frame.as_chunks().0[0])),
                };
                worst[kind] = worst[kind].max(tick.saturating_sub(came) as usize * 10);
            }
            worst[2] = worst[2].max(outbox.bytes());
        }
        worst
    }

    #[test]
    fn an_overloaded_link_sends_probes_first_holds_no_more_and_recovers() {
        let (mut outbox, mut now) = (Outbox::new(QueuedBytes::default()), Instant::now());
        assert_eq!(load(&mut outbox, &mut now, 500, 8), [0, 0, 0]);
        let [probe_ms, other_ms, bytes] = load(&mut outbox, &mut now, 6000, 30);
        assert!(probe_ms <= 200 && other_ms <= 2000, "{probe_ms}, {other_ms}");
        assert!(bytes < 4_000_000, "{bytes}");
        load(&mut outbox, &mut now, 500, 5);
        assert_eq!(load(&mut outbox, &mut now, 500, 8), [0, 0, 0]);
    }
}
