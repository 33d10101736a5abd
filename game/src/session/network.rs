//! A node on a thread of its own, for callers that are not async.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use namecast::{Address, Name, Node, NodeBuilder, PeerState, Transport, lan_addresses};
use tokio::runtime::{self, Runtime};

use super::error::SessionError;

/// How a game gets to other players. By default it does not, and opens no socket.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reach {
    /// Where it listens.
    pub listen: Vec<Address>,
    /// Whom it dials.
    pub peers: Vec<Address>,
    /// Whether it finds, and is found by, players on the local network.
    pub lan: bool,
    /// The address under which others reach its listener from outside.
    pub public: Option<Address>,
    /// The prefix under which every name lives, if not the default one.
    pub root: Option<Name>,
}

/// How the dialling of a game's peers is going.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// It is connected, or has nobody to dial.
    Up,
    /// No peer has answered or failed yet.
    Dialling,
    /// It has no link, and is still trying. The text has a line for each peer that failed.
    Down(String),
}

/// A running node. Dropping it tells its peers that it is gone.
#[derive(Debug)]
pub struct Network {
    pub(super) node: Node,
    pub(super) runtime: Runtime,
    reach: Reach,
}

impl Network {
    /// Returns once the node listens, without waiting for any peer.
    pub fn start(reach: Reach) -> Result<Self, SessionError> {
        Self::start_with(reach, Node::builder())
    }

    /// Like [`start`](Self::start), for a `node` with further options, such as a folder to serve.
    pub fn start_with(reach: Reach, node: NodeBuilder) -> Result<Self, SessionError> {
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("netcode")
            .enable_all()
            .build()
            .map_err(SessionError::Thread)?;
        let mut node = node.lan(reach.lan);
        node = reach.listen.iter().fold(node, |node, address| node.listen(address));
        node = reach.peers.iter().fold(node, |node, address| node.peer(address));
        if let Some(root) = reach.root.clone() {
            node = node.root(root);
        }
        Ok(Self { node: runtime.block_on(node.start())?, runtime, reach })
    }

    /// What it was started with.
    pub fn reach(&self) -> &Reach {
        &self.reach
    }

    /// Its node.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// Whether it has got through to anyone.
    pub fn link(&self) -> Link {
        let peers = self.node.peers();
        let failures = peers.iter().filter_map(|peer| match &peer.state {
            PeerState::Failed { reason } => Some(format!("{}: {reason}", peer.address)),
            _ => None,
        });
        let failures: Vec<String> = failures.collect();
        if peers.is_empty() || !self.links().is_empty() {
            Link::Up
        } else if failures.is_empty() {
            Link::Dialling
        } else {
            Link::Down(failures.join("\n"))
        }
    }

    /// How many other nodes have dialled this one, and would lose their link if it stopped.
    pub fn dependants(&self) -> usize {
        self.links().iter().filter(|(dialled, _)| !dialled).count()
    }

    /// The longest round trip of its links, if it has any.
    pub fn round_trip(&self) -> Option<Duration> {
        self.links().into_iter().filter_map(|(_, round_trip)| round_trip).max()
    }

    /// What a newcomer may dial to get to this node's game, best first.
    pub(super) fn addresses(&self) -> Vec<Address> {
        if let Some(public) = &self.reach.public {
            return vec![public.clone()];
        }
        let listeners = self.node.listeners().into_iter().flat_map(spelled_out);
        listeners.chain(self.reach.peers.iter().cloned()).filter(Address::is_quic).collect()
    }

    /// For each live link, whether this node dialled it, and its round trip.
    fn links(&self) -> Vec<(bool, Option<Duration>)> {
        let faces = self.node.inspect(|node| node.forwarder.faces());
        let links = faces.iter().filter(|face| face.up && face.transport != Transport::App);
        links.map(|face| (face.dialled, face.rtt)).collect()
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.runtime.block_on(self.node.shutdown());
    }
}

/// A listener on every interface is reached by any of this machine's addresses.
fn spelled_out(listener: Address) -> Vec<Address> {
    let host = listener.host().and_then(|host| host.parse::<IpAddr>().ok());
    match (host, listener.port()) {
        (Some(host), Some(port)) if host.is_unspecified() && listener.is_quic() => {
            let ips = lan_addresses().into_iter().filter(|ip| ip.is_ipv4() || host.is_ipv6());
            ips.map(|ip| Address::quic(SocketAddr::new(ip, port))).collect()
        }
        _ => vec![listener],
    }
}
