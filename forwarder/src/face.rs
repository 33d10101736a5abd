//! What a driver tells a forwarder about a face.

use std::fmt::{self, Display, Formatter};

use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};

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
    /// A TCP connection.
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
}

/// What the answers to a forwarder's commands show of the far end of a plain face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UplinkState {
    /// It is reached by UDP, and nothing has come from it yet.
    Unheard,
    /// Nothing is known to be wrong.
    Up,
    /// It has sent nothing in the 3 s since a command.
    Silent,
    /// It is a Namecast node, which takes routes from other machines only over QUIC.
    NeedsQuic,
}

/// The forwarder already has this many faces, which is its limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("all {0} faces are in use; close one, or raise the limit on faces")]
pub struct TooManyFaces(pub usize);
