//! A running node, for callers that are not async.

#[cfg_attr(target_family = "wasm", path = "browser.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod platform;
#[cfg(not(target_family = "wasm"))]
mod port_mapping;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use namecast::{Address, DirectStatus, LinkError, Name, Node, PeerState, Transport};

#[cfg(not(target_family = "wasm"))]
pub use self::platform::NetworkOptions;
use self::platform::Runtime;
#[cfg(not(target_family = "wasm"))]
pub use self::port_mapping::{Forwarding, ForwardingError};
use super::page::Page;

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
    was_up: AtomicBool,
    /// Where a browser gets to its game, if one can.
    pub(super) page: Option<Page>,
    #[cfg(not(target_family = "wasm"))]
    mapping: Option<port_mapping::PortMapping>,
}

impl Network {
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
            // The advice for a first attempt, to check the address and the firewall, would mislead.
            PeerState::Failed {
                reason: LinkError::NoAnswer | LinkError::NotListening | LinkError::Closed,
            } if self.was_up.load(Ordering::Relaxed) => {
                Some(format!("{}: it has quit, or can no longer be reached", peer.address))
            }
            PeerState::Failed { reason } => Some(format!("{}: {reason}", peer.address)),
            _ => None,
        });
        let failures: Vec<String> = failures.collect();
        if peers.is_empty() || !self.round_trips().is_empty() {
            self.was_up.store(true, Ordering::Relaxed);
            Link::Up
        } else if failures.is_empty() {
            Link::Dialling
        } else {
            Link::Down(failures.join("\n"))
        }
    }

    /// How many other nodes have dialled this one, and would lose their link if it stopped.
    pub fn dependants(&self) -> usize {
        let direct = self.direct().faces;
        let faces = self.node.inspect(|node| node.forwarder.faces());
        let callers = faces.iter().filter(|face| face.up && !face.dialled);
        callers
            .filter(|face| face.transport != Transport::App && !direct.contains(&face.id))
            .count()
    }

    /// Its direct links to other players.
    pub fn direct(&self) -> DirectStatus {
        self.node.inspect(|node| node.overview().direct)
    }

    /// The longest round trip of its links, if it has any.
    pub fn round_trip(&self) -> Option<Duration> {
        self.round_trips().into_iter().flatten().max()
    }

    /// The round trip of each live link, once it has been measured.
    fn round_trips(&self) -> Vec<Option<Duration>> {
        let faces = self.node.inspect(|node| node.forwarder.faces());
        let links = faces.iter().filter(|face| face.up && face.transport != Transport::App);
        links.map(|face| face.rtt).collect()
    }
}
