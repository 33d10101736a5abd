//! Why a link failed.

use std::io;
use std::sync::Arc;

use namecast_names::{MAX_PACKET, PublicKey};

/// Why a link could not be made, or ended. It holds no text that the peer chose.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// The host's name gave no address.
    #[error("cannot find that host: check its spelling and your connection ({0})")]
    Resolve(Arc<io::Error>),
    /// Nothing came back in time.
    #[error("no answer: check that a node listens there and that no firewall blocks the port")]
    NoAnswer,
    /// The peer's system says that nothing listens there.
    #[error("nothing listens there: start the peer, or check the address")]
    NotListening,
    /// The peer holds another key than the pinned one.
    #[error("the node there holds the key {0}, not the pinned one")]
    WrongKey(PublicKey),
    /// The peer has this node's key: it is this node, or runs from a copy of its home.
    #[error(
        "the node there has this node's key: either that is this node's own address, or one home \
         is a copy of the other; stop the copy, delete its keys/node.secret and start it again"
    )]
    Ourselves,
    /// The peer does not speak our protocol.
    #[error("the peer is not a Namecast node, or is one of an incompatible version")]
    Incompatible,
    /// The peer would not have this node.
    #[error("the peer turned this node away: it is full, or closed to keys that it does not list")]
    Refused,
    /// This node would not have the peer.
    #[error("this node turned the peer away: it is full, or does not list the peer's key")]
    Unwanted,
    /// The peer hung up.
    #[error("the peer closed the link")]
    Closed,
    /// A byte stream stopped making sense, and has no way to find the next frame.
    #[error("the peer sent something other than NDN packets of at most {MAX_PACKET} bytes")]
    Garbage,
    /// Any other failure of a socket.
    #[error(transparent)]
    Io(Arc<io::Error>),
    /// The peer is a Namecast node, and takes no routes over this TCP or UDP link.
    #[error(
        "that is a Namecast node, which cannot sync over this kind of link: have it listen on \
         quic://HOST:PORT, and dial that"
    )]
    NeedsQuic,
    /// A web server answered, with this HTTP status, and opened no WebSocket.
    #[error("the server opened no WebSocket (HTTP status {0}): check the path, and any proxy")]
    Http(u16),
    /// The server's TLS certificate is not to be trusted.
    #[error(
        "the server's certificate has expired, is for another name, or is from an authority that \
         this system does not trust; SSL_CERT_FILE can name a file of others to trust"
    )]
    Certificate,
    /// The TLS handshake failed for another reason.
    #[error("the server does not speak TLS 1.3: for one without TLS, use ws://")]
    Tls,
    /// A browser could not open a WebSocket, and does not say why.
    #[error("cannot open a WebSocket: check that the relay runs, and allows this page's origin")]
    NoWebSocket,
    /// A browser was given an address of another transport.
    #[error("JavaScript can dial only ws:// and wss:// addresses")]
    NeedsWebSocket,
}

impl From<io::Error> for LinkError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::ConnectionRefused | io::ErrorKind::NotFound => Self::NotListening,
            io::ErrorKind::ConnectionReset | io::ErrorKind::BrokenPipe => Self::Closed,
            _ => Self::Io(Arc::new(error)),
        }
    }
}
