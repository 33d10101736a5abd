//! Looking at what the LAN has on offer, without joining it.

use std::net::IpAddr;

use namecast_forwarder::socket::Address;
use namecast_names::PublicKey;

use super::mdns::Mdns;
use crate::error::Error;

/// Watches the local network for [offers](crate::Node::offer). It needs no async runtime, and
/// announces nothing.
pub struct LanBrowser {
    mdns: Mdns,
}

/// What a node on the local network says that it has. Anyone there can say anything.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Offer {
    /// The node's key.
    pub node: PublicKey,
    /// Where it listens, best first, each pinned to that key.
    pub addresses: Vec<Address>,
    /// The text that it gave.
    pub text: String,
}

impl LanBrowser {
    /// Starts asking. The first answers take a fraction of a second.
    pub fn start() -> Result<Self, Error> {
        Ok(Self { mdns: Mdns::start()? })
    }

    /// What is on offer now, in order of node key. It does not block, so a window may call it for
    /// every frame.
    pub fn offers(&self) -> Vec<Offer> {
        let directory = self.mdns.directory();
        let offering = directory.nodes.iter().filter(|(_, said)| !said.offer.is_empty());
        offering
            .map(|(&node, said)| Offer {
                node,
                addresses: said.addresses.clone(),
                text: said.offer.clone(),
            })
            .collect()
    }
}

/// The addresses at which other machines might reach this one, IPv4 first. Sends nothing.
pub fn lan_addresses() -> Vec<IpAddr> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let outward = interfaces.filter(|one| !one.is_loopback() && !one.is_link_local());
    let mut addresses: Vec<_> = outward.map(|interface| interface.ip()).collect();
    addresses.sort_by_key(IpAddr::is_ipv6);
    addresses
}
