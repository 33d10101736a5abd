//! Helps quinn to notice that a path no longer carries its largest packets.
//!
//! Quinn falls back to [`BASE`] after four runs of lost packets in which every packet was larger
//! than that. [`EvenBatches`] keeps short packets out of those runs, and [`Prober`] makes four of
//! them on a link that is too quiet to.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, Connection, PathStats, UdpPoller};
use tokio::time::Instant;
use tracing::debug;

use crate::link::padding;

/// The size of packet that every QUIC path carries.
const BASE: u16 = 1200;
/// The runs of loss that convince quinn.
const PROBES: usize = 4;
/// The size of a frame that separates two probes. It is too long to share a packet with either.
const SEPARATOR: usize = 32;
/// The least time between rounds of probes, which a merely lossy link triggers too.
const PAUSE: Duration = Duration::from_secs(1);

/// A socket that sends the short last packet of a batch by itself.
///
/// The kernel drops a batch whole if its packets are too large, and the last fragment of nearly
/// every large packet is short.
#[derive(Debug)]
pub(super) struct EvenBatches(pub(super) Arc<dyn AsyncUdpSocket>);

impl AsyncUdpSocket for EvenBatches {
    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        let (contents, base) = (transmit.contents, usize::from(BASE));
        let size = transmit.segment_size.unwrap_or(contents.len());
        if size <= base || !(1..=base).contains(&(contents.len() % size)) {
            return self.0.try_send(transmit);
        }
        let (even, last) = contents.split_at(contents.len() / size * size);
        let segment_size = (even.len() > size).then_some(size);
        self.0.try_send(&Transmit { contents: even, segment_size, ..*transmit })?;
        // If this would block, quinn sends both parts again and the peer drops the duplicates.
        self.0.try_send(&Transmit { contents: last, segment_size: None, ..*transmit })
    }

    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Arc::clone(&self.0).create_io_poller()
    }

    fn poll_recv(
        &self,
        cx: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        self.0.poll_recv(cx, buffers, meta)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    fn max_transmit_segments(&self) -> usize {
        self.0.max_transmit_segments()
    }

    fn max_receive_segments(&self) -> usize {
        self.0.max_receive_segments()
    }

    fn may_fragment(&self) -> bool {
        self.0.may_fragment()
    }
}

/// Tests a path with frames of full size after a loss that their size could explain.
#[derive(Debug, Default)]
pub(super) struct Prober {
    /// The path's count at the last check.
    lost_bytes: u64,
    suspicious: bool,
    probed: Option<Instant>,
}

impl Prober {
    /// Sends a round of probes if one is due.
    pub(super) fn check(&mut self, connection: &Connection, path: &PathStats) {
        if self.is_due(Instant::now(), path)
            && let Some(size) = connection.max_datagram_size()
        {
            debug!("probing {} with frames of {size} bytes", connection.remote_address());
            for len in [size, SEPARATOR].repeat(PROBES) {
                // This fails only if the link has closed, or has just shrunk.
                let _ = connection.send_datagram(padding(len));
            }
        }
    }

    fn is_due(&mut self, now: Instant, path: &PathStats) -> bool {
        let lost = path.lost_bytes - std::mem::replace(&mut self.lost_bytes, path.lost_bytes);
        self.suspicious = path.current_mtu > BASE && (self.suspicious || lost > BASE.into());
        let due = self.suspicious && self.probed.is_none_or(|at| now - at >= PAUSE);
        if due {
            (self.suspicious, self.probed) = (false, Some(now));
        }
        due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_loss_on_a_grown_path_draws_probes_and_at_most_once_a_second() {
        let (start, mut prober, mut path) =
            (Instant::now(), Prober::default(), PathStats::default());
        // The time in milliseconds, the MTU, the bytes just lost, and whether probes are due.
        let checks = [
            (0, 1200, 9000, false),
            (250, 1452, 1000, false),
            (500, 1452, 1452, true),
            (750, 1452, 1452, false),
            (1500, 1452, 0, true),
            (9000, 1452, 0, false),
        ];
        for (time, mtu, lost, due) in checks {
            (path.current_mtu, path.lost_bytes) = (mtu, path.lost_bytes + lost);
            assert_eq!(prober.is_due(start + Duration::from_millis(time), &path), due, "{time}");
        }
    }
}
