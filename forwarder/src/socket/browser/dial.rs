//! Dialling from a browser.

use std::sync::Arc;

use namecast_names::Keypair;

use super::address::Address;
use super::host::Host;
use super::queue::QueuedBytes;
use super::redial::{PeerState, redial, watch};
use super::websocket::WebSocket;

/// One node's way onto the network.
#[derive(Clone)]
pub struct Sockets {
    host: Arc<dyn Host>,
    backlog: QueuedBytes,
}

impl Sockets {
    /// Sockets that give their links to `host`, whose hello proves the node's key.
    pub fn new(_node: &Keypair, host: Arc<dyn Host>) -> Self {
        Self { host, backlog: QueuedBytes::default() }
    }

    /// Keeps a link to `address` up for ever, and tells `report` how that goes. Dropping the
    /// future closes the link.
    pub async fn dial(self, address: Address, report: impl Fn(PeerState)) {
        let Self { host, backlog } = &self;
        let attempt = || async {
            match WebSocket::open(&address).await {
                Ok(socket) => watch(&**host, socket.attach(host, backlog), &report).await,
                Err(error) => error,
            }
        };
        redial(attempt, &report).await;
    }
}
