//! What nodes say of themselves by mDNS, and our record of it.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use mdns_sd::{ResolvedService, ServiceEvent, TxtProperty};
use namecast_forwarder::socket::Address;
use namecast_names::{Name, PublicKey};

pub(super) const SERVICE: &str = "_namecast._udp.local.";
/// The most nodes that are remembered, and the most addresses of each.
const MAX_NODES: usize = 4096;
const MAX_ADDRESSES: usize = 8;
/// One TXT string holds 255 bytes, so an offer is cut into pieces.
const PIECE: usize = 225;
const PIECES: [&str; 4] = ["offer0", "offer1", "offer2", "offer3"];
/// The most bytes in an offer. With that many, an announcement still fits one Ethernet frame.
pub(super) const MAX_OFFER: usize = PIECE * PIECES.len();
/// By its third query, a second after it began, a browse has reported every node that is there.
const QUERIES_TO_HEAR_ALL: u32 = 3;

/// The TXT record of a node that works under `root`.
pub(super) fn text(root: &Name, offer: &str) -> Vec<TxtProperty> {
    let pieces = PIECES.into_iter().zip(offer.as_bytes().chunks(PIECE));
    let mut text = vec![TxtProperty::from(&("root", fingerprint(root)))];
    text.extend(pieces.map(TxtProperty::from));
    text
}

/// Stands for a root, which may be longer than a TXT string.
fn fingerprint(root: &Name) -> String {
    blake3::hash(root.as_bytes()).to_hex()[..16].to_owned()
}

/// The nodes that have announced themselves. Nothing here is proven until a link is made.
#[derive(Debug, Default)]
pub(super) struct Directory {
    pub(super) nodes: BTreeMap<PublicKey, Announcement>,
    /// The queries that the current browse has made.
    queries: u32,
}

#[derive(Debug)]
pub(super) struct Announcement {
    /// Each is pinned to the node's key. There is at least one.
    pub(super) addresses: Vec<Address>,
    pub(super) offer: String,
    root: String,
    /// Whether the current browse has reported it.
    current: bool,
}

impl Directory {
    pub(super) fn apply(&mut self, event: ServiceEvent) {
        let node_in = |name: &str| name.split('.').next()?.parse::<PublicKey>().ok();
        match event {
            ServiceEvent::ServiceResolved(service) => {
                if let Some(node) = node_in(service.get_fullname())
                    && (self.nodes.len() < MAX_NODES || self.nodes.contains_key(&node))
                    && let Some(announcement) = Announcement::read(node, &service)
                {
                    self.nodes.insert(node, announcement);
                }
            }
            ServiceEvent::ServiceRemoved(_, name) => {
                if let Some(node) = node_in(&name) {
                    self.nodes.remove(&node);
                }
            }
            ServiceEvent::SearchStarted(_) => {
                self.queries = self.queries.saturating_add(1);
                if self.queries == QUERIES_TO_HEAR_ALL {
                    self.nodes.retain(|_, said| said.current);
                }
            }
            _ => {}
        }
    }

    /// Notes that a browse has ended, and may have missed departures. Each node stays until the
    /// next browse has had time to report it, so that no good link is dropped meanwhile.
    pub(super) fn doubt_all(&mut self) {
        self.queries = 0;
        self.nodes.values_mut().for_each(|said| said.current = false);
    }

    /// The nodes that work under `root`, in order.
    pub(super) fn under(&self, root: &Name) -> impl Iterator<Item = PublicKey> {
        let root = fingerprint(root);
        self.nodes.iter().filter(move |(_, said)| said.root == root).map(|(node, _)| *node)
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
            current: true,
        };
        (!announcement.addresses.is_empty()).then_some(announcement)
    }
}

#[cfg(test)]
mod tests {
    use mdns_sd::ServiceInfo;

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
        assert!(directory.nodes.is_empty());

        directory.apply(resolved(&name, "127.0.0.1,192.168.0.2", &text));
        assert_eq!(directory.nodes[&node].offer, "a world");
        assert_eq!(
            directory.nodes[&node].addresses[0].to_string(),
            format!("quic://{node}@192.168.0.2:7")
        );
        assert!(directory.under(&root).eq([node]));
        assert_eq!(directory.under(&"/other".parse().unwrap()).count(), 0);

        directory.apply(ServiceEvent::ServiceRemoved(SERVICE.into(), format!("{name}.{SERVICE}")));
        assert!(directory.nodes.is_empty());
    }

    #[test]
    fn a_new_browse_forgets_only_the_nodes_that_it_does_not_find() {
        let [stayed, left] = [1, 2].map(|byte| PublicKey::from_bytes([byte; 32]));
        let found = |node: PublicKey| resolved(&node.to_string(), "10.0.0.2", &[("root", "any")]);
        let query = || ServiceEvent::SearchStarted(SERVICE.into());
        let mut directory = Directory::default();
        for event in [query(), found(stayed), found(left), query(), query()] {
            directory.apply(event);
        }
        directory.doubt_all();
        for event in [query(), found(stayed), query()] {
            directory.apply(event);
            assert_eq!(directory.nodes.len(), 2);
        }
        directory.apply(query());
        assert!(directory.nodes.keys().eq([&stayed]));
    }
}
