//! The two directions between sockets and whatever forwards their frames.

use std::net::SocketAddr;
use std::ops::AddAssign;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::error::LinkError;
use crate::{FaceId, FaceSpec, UplinkState};

/// Where links and their frames go: in practice, a forwarder behind a lock.
pub trait Host: Send + Sync + 'static {
    /// Takes a new link, or refuses it with `None`.
    fn attach(&self, spec: FaceSpec, outlet: Box<dyn Outlet>) -> Option<FaceId>;

    /// Takes a link that was punched through to `address`, or refuses it with `None`.
    fn attach_direct(
        &self,
        _spec: FaceSpec,
        _address: SocketAddr,
        _outlet: Box<dyn Outlet>,
    ) -> Option<FaceId> {
        None
    }

    /// Learns where the packets of a QUIC link come from: at first, and whenever that changes.
    fn locate(&self, _face: FaceId, _address: SocketAddr) {}

    /// Takes all the frames that one read brought.
    fn receive(&self, face: FaceId, frames: &mut dyn Iterator<Item = Bytes>);

    /// Learns that the path now carries frames of up to `mtu` bytes.
    fn resize(&self, face: FaceId, mtu: usize);

    /// What the host has learnt of the far end of a Unix, TCP or UDP link that it dialled.
    fn uplink_state(&self, _face: FaceId) -> UplinkState {
        UplinkState::Up
    }

    /// Learns that a QUIC peer proved this node's own key, and was refused. Both the dialler and
    /// the listener are told, at each attempt.
    fn met_own_key(&self) {}

    /// Learns that the link is gone, perhaps because the host dropped its outlet.
    fn detach(&self, face: FaceId);
}

/// The sending side of one link. Dropping it closes the link.
///
/// No call blocks. A link that cannot keep up loses its own oldest frames.
pub trait Outlet: Send {
    /// Queues one frame.
    fn send(&mut self, frame: Bytes);

    /// Starts to write what is queued, so that a batch of frames costs one system call.
    fn flush(&mut self) {}

    /// What has crossed this link so far.
    fn traffic(&self) -> Traffic;
}

/// Bytes given to and taken from sockets: QUIC's own count, but not the UDP, TCP or IP headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes sent.
    pub sent: u64,
    /// Bytes received.
    pub received: u64,
    /// Frames dropped unsent because their link was too slow, and on QUIC, packets dropped unread
    /// because this node was.
    pub dropped: u64,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.sent += other.sent;
        self.received += other.received;
        self.dropped += other.dropped;
    }
}

/// A link that the host knows of for as long as this lives, however its task ends.
pub(super) struct Attached {
    host: Arc<dyn Host>,
    pub(super) face: FaceId,
}

impl Attached {
    pub(super) fn new(
        host: &Arc<dyn Host>,
        spec: FaceSpec,
        outlet: impl Outlet + 'static,
    ) -> Result<Self, LinkError> {
        Self::of(host, host.attach(spec, Box::new(outlet)))
    }

    /// Guards the `face` that `host` gave a link, if it took the link.
    pub(super) fn of(host: &Arc<dyn Host>, face: Option<FaceId>) -> Result<Self, LinkError> {
        Ok(Self { host: Arc::clone(host), face: face.ok_or(LinkError::Unwanted)? })
    }

    /// Gives each frame an allocation of its own: as a slice, one cached packet would keep a
    /// whole read buffer alive.
    pub(super) fn receive(&self, frames: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        let mut copies = frames.into_iter().map(|frame| Bytes::copy_from_slice(frame.as_ref()));
        self.host.receive(self.face, &mut copies);
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        self.host.detach(self.face);
    }
}
