//! Helps quinn to notice that a path no longer carries its largest packets.
//!
//! Quinn falls back to [`BASE`] after four runs of lost packets in which every packet was larger
//! than that. [`even_part`] keeps short packets out of those runs, and [`Prober`] makes four of
//! them on a link that is too quiet to.

use std::time::{Duration, Instant};

use quinn_proto::{Connection, PathStats};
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

/// How much of a batch of `len` bytes, in packets of `size`, to send before the rest.
///
/// The kernel drops a batch whole if its packets are too large, and the last fragment of nearly
/// every large packet is short.
pub(super) fn even_part(len: usize, size: usize) -> usize {
    let (last, base) = (len % size, usize::from(BASE));
    if size > base && last <= base { len - last } else { len }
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
    /// Queues a round of probes if one is due.
    pub(super) fn check(&mut self, now: Instant, connection: &mut Connection) {
        if self.is_due(now, &connection.stats().path)
            && let Some(size) = connection.datagrams().max_size()
        {
            debug!("probing {} with frames of {size} bytes", connection.remote_address());
            for len in [size, SEPARATOR].repeat(PROBES) {
                // This fails only if the link has closed, or has just shrunk.
                let _ = connection.datagrams().send(padding(len), true);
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
