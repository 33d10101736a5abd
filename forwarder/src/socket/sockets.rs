//! What all of one node's links share.

use std::sync::Arc;

use namecast_names::Keypair;

use super::host::Host;
use super::queue::Backlog;
use super::quic::Quic;
use super::tls::Identity;

/// One node's way onto the network: it listens and dials in the node's name.
#[derive(Clone)]
pub struct Sockets {
    pub(super) host: Arc<dyn Host>,
    pub(super) quic: Arc<Quic>,
    pub(super) backlog: Backlog,
}

impl Sockets {
    /// Sockets that prove `node` to QUIC peers and give their links to `host`. None is open yet.
    pub fn new(node: &Keypair, host: Arc<dyn Host>) -> Self {
        let quic = Arc::new(Quic::new(node.public(), Identity::new(node)));
        Self { host, quic, backlog: Backlog::default() }
    }
}
