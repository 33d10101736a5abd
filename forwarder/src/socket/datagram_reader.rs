//! Reading a QUIC link's frames, and counting those that quinn dropped unread.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use quinn::{Connection, ConnectionError};
use tracing::debug;

/// The most bytes that wait to be read from one link. Past that, quinn drops the oldest.
pub(super) const CAPACITY: usize = 4 << 20;

/// Quinn reports how many frames arrived, but not how many still wait. Those that had arrived by an
/// [audit](Self::audit) are all read or dropped once the queue is empty, or has turned over.
pub(super) struct DatagramReader<'a> {
    connection: &'a Connection,
    read: u64,
    audit: Option<Audit>,
    dropped: Arc<AtomicU64>,
}

struct Audit {
    arrived: u64,
    bytes_read: usize,
}

impl<'a> DatagramReader<'a> {
    /// Keeps its count of dropped frames in `dropped`.
    pub(super) fn new(connection: &'a Connection, dropped: Arc<AtomicU64>) -> Self {
        Self { connection, read: 0, audit: None, dropped }
    }

    /// Waits for a frame. Cancelling it loses none.
    pub(super) async fn read(&mut self) -> Result<Bytes, ConnectionError> {
        let frame = self.connection.read_datagram().await?;
        self.read += 1;
        if let Some(audit) = &mut self.audit {
            audit.bytes_read += frame.len();
            if audit.bytes_read >= CAPACITY {
                self.finish_audit();
            }
        }
        Ok(frame)
    }

    /// A frame, if one waits.
    pub(super) fn try_read(&mut self) -> Option<Bytes> {
        let polled = pin!(self.read()).poll(&mut Context::from_waker(Waker::noop()));
        let Poll::Ready(frame) = polled else {
            self.finish_audit();
            return None;
        };
        frame.ok()
    }

    /// Starts to account for the frames that have `arrived`, unless an audit is under way.
    pub(super) fn audit(&mut self, arrived: u64) {
        self.audit.get_or_insert(Audit { arrived, bytes_read: 0 });
    }

    fn finish_audit(&mut self) {
        let Some(Audit { arrived, .. }) = self.audit.take() else { return };
        // Later frames may have been read too. The next audit makes up for them.
        let dropped = arrived.saturating_sub(self.read);
        if self.dropped.fetch_max(dropped, Relaxed) < dropped {
            let peer = self.connection.remote_address();
            debug!("{dropped} frames from {peer} have been dropped, because they came too fast");
        }
    }
}
