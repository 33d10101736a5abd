//! What a driver tells a forwarder about a face.

use std::fmt::{self, Display, Formatter};

use namecast_names::{MAX_PACKET, PublicKey};
use serde::{Deserialize, Serialize};

/// The largest frame on a stream or a WebSocket: the largest packet, with room for link headers.
pub(crate) const MAX_FRAME: usize = MAX_PACKET + 64;

/// Names a face of one forwarder. An id is never used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FaceId(pub(crate) u64);

impl From<FaceId> for u64 {
    fn from(face: FaceId) -> Self {
        face.0
    }
}

impl Display for FaceId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What carries a face's packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    /// Function calls, within this process.
    App,
    /// A Unix stream socket.
    Unix,
    /// A TCP connection, or a WebSocket on one.
    Tcp,
    /// UDP datagrams.
    Udp,
    /// QUIC datagrams.
    Quic,
}

/// A face to be added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaceSpec {
    /// What carries its packets.
    pub transport: Transport,
    /// Whether its far end is on this machine, and so may use `/localhost` and manage routes.
    pub local: bool,
    /// Whether this end opened it.
    pub dialled: bool,
    /// The far node's key, if the transport has proved it. The face is then native at once.
    pub peer: Option<PublicKey>,
    /// The largest frame that it carries. Larger packets are fragmented. A plain face is sent at
    /// most 8,800 bytes, whatever this says.
    pub mtu: usize,
    /// The far end, for people to read.
    pub uri: String,
}

impl FaceSpec {
    /// A face to an application in this process.
    pub fn app() -> Self {
        Self {
            transport: Transport::App,
            local: true,
            dialled: false,
            peer: None,
            mtu: usize::MAX,
            uri: "app://".to_owned(),
        }
    }

    /// A face on a WebSocket, which carries one frame in each binary message. It is never local,
    /// and turns native after a hello.
    ///
    /// `uri` starts with `ws://` or `wss://`. A dialler gives the whole address, with any `KEY@`:
    /// the face then carries nothing unless its far end proves that key.
    pub fn websocket(uri: String, dialled: bool) -> Self {
        Self { transport: Transport::Tcp, local: false, dialled, peer: None, mtu: MAX_FRAME, uri }
    }

    pub(crate) fn is_websocket(&self) -> bool {
        self.transport == Transport::Tcp
            && (self.uri.starts_with("ws://") || self.uri.starts_with("wss://"))
    }

    /// The key that the far end of a WebSocket must prove.
    pub(crate) fn pin(&self) -> Option<PublicKey> {
        let (_, rest) = self.is_websocket().then(|| self.uri.split_once("://"))??;
        rest.split_once('@')?.0.parse().ok()
    }
}

/// What lies beyond a face, which decides whose Interests may cross a direct link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaceRole {
    /// An application, client or leaf of this node. A face that was not dialled starts so.
    Downstream,
    /// The rest of the network. A dialled face starts so.
    Routed,
    /// A direct link, which exchanges Interests only with `Downstream` faces.
    Direct,
    /// A direct link that also exchanges them with others of this role.
    Mesh,
}

impl FaceRole {
    pub(crate) fn is_direct(self) -> bool {
        matches!(self, Self::Direct | Self::Mesh)
    }
}

/// What the answers to a forwarder's hello and commands show of the far end of a dialled face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UplinkState {
    /// It is reached by UDP or a WebSocket, and has not answered yet.
    Unheard,
    /// Nothing is known to be wrong.
    Up,
    /// It has sent nothing in the 3 s since a command, or its WebSocket leaves probes unanswered.
    Silent,
    /// It is a Namecast node, which takes routes from other machines only over QUIC.
    NeedsQuic,
    /// It has proved this key over a WebSocket, and is up.
    Proved(PublicKey),
    /// It has proved this key, and not the pinned one. The face is about to be closed.
    WrongKey(PublicKey),
    /// It has proved this node's own key over a WebSocket. The face is about to be closed.
    OwnKey,
    /// It has proved no key, though one is pinned. The face is about to be closed.
    NoKey,
}

/// The forwarder already has this many faces, which is its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("all {0} faces are in use; close one, or raise the limit on faces")]
pub struct TooManyFaces(pub usize);
