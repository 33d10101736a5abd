//! The addresses that are offered for a direct link, and how often one may be tried.
//!
//! Anyone can offer any address. So each try is paid for, and only the address at which the node
//! then proves its key gets its token back.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use namecast_forwarder::{Instant, RateLimit};
use tracing::debug;

/// The most of each kind: observed, local IPv4 and local IPv6.
const PER_KIND: usize = 2;
pub(super) const MAX_CANDIDATES: usize = 3 * PER_KIND;

/// No node's socket has a lower port, and most services do.
const MIN_PORT: u16 = 1024;

/// The tries that may go unanswered: at one address, at one host, and in all.
const PER_ADDRESS: RateLimit = RateLimit::new(Duration::from_secs(30), 2);
const PER_HOST: RateLimit = RateLimit::new(Duration::from_secs(30), 10);
const IN_ALL: RateLimit = RateLimit::new(Duration::from_secs(1), 64);

/// Where this node may be reached.
#[derive(Debug, Default)]
pub(super) struct OwnAddresses {
    /// Its socket's, on each interface.
    pub(super) local: Vec<SocketAddr>,
    /// What its routers last saw.
    pub(super) observed: Vec<SocketAddr>,
}

impl OwnAddresses {
    pub(super) fn is_empty(&self) -> bool {
        self.local.is_empty() && self.observed.is_empty()
    }

    pub(super) fn candidates(&self) -> Vec<SocketAddr> {
        let local = |v4| self.local.iter().filter(move |it| it.is_ipv4() == v4).take(PER_KIND);
        let mut all: Vec<_> = local(true).chain(local(false)).copied().collect();
        let outer = self.observed.iter().filter(|it| !all.contains(it)).take(PER_KIND);
        all.splice(..0, outer.copied().collect::<Vec<_>>());
        all
    }

    /// Whether another node could be at `address`.
    fn is_plausible(&self, address: SocketAddr) -> bool {
        let mut own = self.local.iter().chain(&self.observed);
        let ip = address.ip();
        let is_special = match ip {
            IpAddr::V4(ip) => ip.is_broadcast() || ip.is_link_local() || ip.octets()[0] == 0,
            IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.to_ipv4_mapped().is_some(),
        };
        !(is_special || ip.is_unspecified() || ip.is_multicast())
            && address.port() >= MIN_PORT
            && own.clone().all(|own| *own != address)
            && (!ip.is_loopback() || own.all(|own| own.ip().is_loopback()))
    }
}

#[derive(Debug)]
pub(super) struct Budget {
    addresses: BTreeMap<SocketAddr, RateLimit>,
    hosts: BTreeMap<IpAddr, RateLimit>,
    in_all: RateLimit,
}

impl Default for Budget {
    fn default() -> Self {
        Self { addresses: BTreeMap::new(), hosts: BTreeMap::new(), in_all: IN_ALL }
    }
}

impl Budget {
    /// Those of the `offered` addresses that may be tried now, which are paid for.
    pub(super) fn spend(
        &mut self,
        now: Instant,
        own: &OwnAddresses,
        offered: &[SocketAddr],
    ) -> Vec<SocketAddr> {
        let mut chosen = Vec::new();
        for &address in offered.iter().take(MAX_CANDIDATES) {
            if chosen.contains(&address) || !own.is_plausible(address) {
                debug!("not trying {address}: no other node can be there");
            } else if self.try_take(now, address) {
                chosen.push(address);
            } else {
                debug!("not trying {address}: too many tries have gone unanswered");
            }
        }
        chosen
    }

    /// The node was at `address`.
    pub(super) fn refund(&mut self, address: SocketAddr) {
        let limits = [self.addresses.get_mut(&address), self.hosts.get_mut(&address.ip())];
        limits.into_iter().flatten().for_each(RateLimit::refund);
        self.in_all.refund();
    }

    /// Forgets the limits that have recovered. The overall limit bounds how many others there are.
    pub(super) fn prune(&mut self, now: Instant) {
        self.addresses.retain(|_, limit| !limit.is_full(now));
        self.hosts.retain(|_, limit| !limit.is_full(now));
    }

    fn try_take(&mut self, now: Instant, address: SocketAddr) -> bool {
        let mut limits = [
            self.addresses.get(&address).copied().unwrap_or(PER_ADDRESS),
            self.hosts.get(&address.ip()).copied().unwrap_or(PER_HOST),
            self.in_all,
        ];
        let allowed = limits.iter_mut().all(|limit| limit.try_take(now));
        if allowed {
            self.addresses.insert(address, limits[0]);
            self.hosts.insert(address.ip(), limits[1]);
            self.in_all = limits[2];
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(addresses: &[&str]) -> Vec<SocketAddr> {
        addresses.iter().map(|text| text.parse().unwrap()).collect()
    }

    #[test]
    fn only_addresses_that_a_node_could_have_are_tried() {
        let own = OwnAddresses { local: parse(&["10.0.0.2:4000"]), observed: Vec::new() };
        for (address, tried) in [
            ("192.0.2.1:4000", true),
            ("10.0.0.3:4000", true),
            ("[2001:db8::1]:4000", true),
            ("10.0.0.2:4000", false),
            ("192.0.2.1:53", false),
            ("127.0.0.1:4000", false),
            ("[::1]:4000", false),
            ("[::ffff:127.0.0.1]:4000", false),
            ("0.0.0.0:4000", false),
            ("255.255.255.255:4000", false),
            ("224.0.0.251:5353", false),
            ("169.254.0.1:4000", false),
            ("[fe80::1]:4000", false),
        ] {
            let chosen = Budget::default().spend(Instant::ZERO, &own, &parse(&[address; 2]));
            assert_eq!(chosen.len(), usize::from(tried), "{address}");
        }
    }

    #[test]
    fn an_address_that_answers_costs_nothing() {
        let (mut budget, own) = (Budget::default(), OwnAddresses::default());
        let offered = parse(&["192.0.2.1:4000", "192.0.2.2:4000"]);
        let tries = [(); 100].map(|()| {
            let chosen = budget.spend(Instant::ZERO, &own, &offered);
            budget.refund(offered[0]);
            chosen.len()
        });
        assert_eq!(tries[..2], [2, 2]);
        assert_eq!(tries[2..], [1; 98]);
    }
}
