//! What nodes say of themselves by mDNS, and our record of it.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use mdns_sd::{IfKind, Receiver, ResolvedService, ServiceDaemon, ServiceEvent};
use mdns_sd::{ServiceInfo, TxtProperty};
use namecast_forwarder::socket::Address;
use namecast_names::{Name, PublicKey};

use crate::error::Error;

const SERVICE: &str = "_namecast._udp.local.";
/// The most nodes that are remembered, and the most addresses of each.
const MAX_NODES: usize = 4096;
const MAX_ADDRESSES: usize = 8;
/// One TXT string holds 255 bytes, so an offer is cut into pieces.
const PIECE: usize = 225;
const PIECES: [&str; 4] = ["offer0", "offer1", "offer2", "offer3"];
/// The most bytes in an offer. With that many, an announcement still fits one Ethernet frame.
pub(super) const MAX_OFFER: usize = PIECE * PIECES.len();

/// A running mDNS responder and browser. Dropping it withdraws what it announced.
pub(super) struct Mdns {
    daemon: ServiceDaemon,
    pub(super) events: Receiver<ServiceEvent>,
}

impl Mdns {
    pub(super) fn start() -> Result<Self, Error> {
        let daemon = ServiceDaemon::new().map_err(failure)?;
        daemon.disable_interface(IfKind::IPv6).map_err(failure)?;
        let events = daemon.browse(SERVICE).map_err(failure)?;
        Ok(Self { daemon, events })
    }

    /// Says that `node` listens on `port`. Saying it again replaces the offer.
    pub(super) fn announce(
        &self,
        node: PublicKey,
        port: u16,
        root: &Name,
        offer: &str,
    ) -> Result<(), Error> {
        let pieces = PIECES.into_iter().zip(offer.as_bytes().chunks(PIECE));
        let mut text = vec![TxtProperty::from(&("root", fingerprint(root)))];
        text.extend(pieces.map(TxtProperty::from));
        let host = format!("{node:.16}.local.");
        let service = ServiceInfo::new(SERVICE, &node.to_string(), &host, (), port, text);
        let mut service = service.map_err(failure)?.enable_addr_auto();
        // Probing for a clash of names takes a second, and keys do not clash.
        service.set_requires_probe(false);
        self.daemon.register(service).map_err(failure)
    }

    /// Asks whether `node` is still there. If it does not answer, it is reported gone.
    pub(super) fn doubt(&self, node: PublicKey) {
        // This fails only while the responder is busy, and we are asked again.
        let _ = self.daemon.verify(format!("{node}.{SERVICE}"), mdns_sd::VERIFY_TIMEOUT_DEFAULT);
    }
}

impl Drop for Mdns {
    fn drop(&mut self) {
        let _ = self.daemon.shutdown();
    }
}

fn failure(error: mdns_sd::Error) -> Error {
    Error::Lan(error.to_string())
}

/// Stands for a root, which may be longer than a TXT string.
fn fingerprint(root: &Name) -> String {
    blake3::hash(root.as_bytes()).to_hex()[..16].to_owned()
}

/// The nodes that have announced themselves. Nothing here is proven until a link is made.
#[derive(Debug, Default)]
pub(super) struct Directory(pub(super) BTreeMap<PublicKey, Announcement>);

#[derive(Debug)]
pub(super) struct Announcement {
    /// Each is pinned to the node's key. There is at least one.
    pub(super) addresses: Vec<Address>,
    pub(super) offer: String,
    root: String,
}

impl Directory {
    pub(super) fn apply(&mut self, event: ServiceEvent) {
        let node_in = |name: &str| name.split('.').next()?.parse::<PublicKey>().ok();
        match event {
            ServiceEvent::ServiceResolved(service) => {
                if let Some(node) = node_in(service.get_fullname())
                    && (self.0.len() < MAX_NODES || self.0.contains_key(&node))
                    && let Some(announcement) = Announcement::read(node, &service)
                {
                    self.0.insert(node, announcement);
                }
            }
            ServiceEvent::ServiceRemoved(_, name) => {
                if let Some(node) = node_in(&name) {
                    self.0.remove(&node);
                }
            }
            _ => {}
        }
    }

    /// The nodes that work under `root`, in order.
    pub(super) fn under(&self, root: &Name) -> impl Iterator<Item = PublicKey> {
        let root = fingerprint(root);
        self.0.iter().filter(move |(_, said)| said.root == root).map(|(node, _)| *node)
    }
}

impl Announcement {
    fn read(node: PublicKey, service: &ResolvedService) -> Option<Self> {
        let mut ips: Vec<_> = service.get_addresses_v4().into_iter().collect();
        ips.sort_by_key(|ip| (ip.is_loopback(), *ip));
        ips.truncate(MAX_ADDRESSES);
        let address = |ip| Address::quic(SocketAddr::from((ip, service.get_port()))).pinned(node);
        let pieces = PIECES.iter().map_while(|piece| service.get_property_val(piece).flatten());
        let announcement = Self {
            addresses: ips.into_iter().map(address).collect(),
            offer: String::from_utf8(pieces.flatten().copied().collect()).ok()?,
            root: service.get_property_val_str("root")?.into(),
        };
        (!announcement.addresses.is_empty()).then_some(announcement)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(instance: &str, ips: &str, text: &[(&str, &str)]) -> ServiceEvent {
        let service = ServiceInfo::new(SERVICE, instance, "host.local.", ips, 7, text).unwrap();
        ServiceEvent::ServiceResolved(Box::new(service.as_resolved_service()))
    }

    #[test]
    fn only_whole_announcements_are_kept_until_they_are_withdrawn() {
        let (node, root) = (PublicKey::from_bytes([1; 32]), "/nc".parse().unwrap());
        let (name, print) = (node.to_string(), fingerprint(&root));
        let text = [("root", print.as_str()), ("offer0", "a wor"), ("offer1", "ld")];
        let mut directory = Directory::default();
        directory.apply(resolved("a printer", "10.0.0.2", &text));
        directory.apply(resolved(&name, "fd00::2", &text));
        directory.apply(resolved(&name, "10.0.0.2", &text[1..]));
        assert!(directory.0.is_empty());

        directory.apply(resolved(&name, "127.0.0.1,192.168.0.2", &text));
        assert_eq!(directory.0[&node].offer, "a world");
        assert_eq!(
            directory.0[&node].addresses[0].to_string(),
            format!("quic://{node}@192.168.0.2:7")
        );
        assert!(directory.under(&root).eq([node]));
        assert_eq!(directory.under(&"/other".parse().unwrap()).count(), 0);

        directory.apply(ServiceEvent::ServiceRemoved(SERVICE.into(), format!("{name}.{SERVICE}")));
        assert!(directory.0.is_empty());
    }
}
