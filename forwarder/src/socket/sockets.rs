//! What all of one node's links share.

use std::sync::{Arc, Weak};

use namecast_names::Keypair;

use super::error::LinkError;
use super::host::Host;
use super::punch::SharedEndpoints;
use super::queue::QueuedBytes;
use super::quic::Quic;
use super::tls::TlsIdentity;
use super::websocket::WebConfig;

/// One node's way onto the network: it listens and dials in the node's name.
#[derive(Clone)]
pub struct Sockets {
    pub(super) host: Arc<dyn Host>,
    pub(super) quic: Arc<Quic>,
    pub(super) backlog: QueuedBytes,
    pub(super) web: WebConfig,
    /// Where QUIC dials from, for as long as there is a [`Puncher`](super::Puncher).
    pub(super) shared: Weak<SharedEndpoints>,
}

impl Sockets {
    /// Sockets that prove `node` to QUIC peers and give their links to `host`. None is open yet.
    pub fn new(node: &Keypair, host: Arc<dyn Host>) -> Self {
        let quic = Arc::new(Quic::new(node.public(), TlsIdentity::new(node)));
        Self {
            host,
            quic,
            backlog: QueuedBytes::default(),
            web: WebConfig::default(),
            shared: Weak::new(),
        }
    }

    /// Sets what the WebSocket listeners that it opens from now on offer to browsers.
    #[must_use]
    pub fn with_web(self, web: WebConfig) -> Self {
        Self { web, ..self }
    }

    /// Lets QUIC links move to `runtime` while several are busy. Only the first call counts, and it
    /// holds for all clones.
    pub fn set_workers(&self, runtime: tokio::runtime::Handle) {
        _ = self.quic.workers.runtime.set(runtime);
    }

    /// The host never gets a link whose handshake failed, so it is told of a duplicate key here.
    pub(super) fn on_quic_error(&self, error: &LinkError) {
        if let LinkError::Ourselves = error {
            self.host.met_own_key();
        }
    }
}
