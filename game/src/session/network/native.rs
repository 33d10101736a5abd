//! A node on a thread of its own.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use namecast::{Address, Node, lan_addresses};
use tokio::runtime;
pub(super) use tokio::runtime::Runtime;

use super::port_mapping::{Forwarding, PortMapping};
use super::{Network, Reach};
use crate::session::error::SessionError;
use crate::session::page::Page;

/// What a [`Network`] does beyond its [`Reach`]. By default, none of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NetworkOptions {
    /// The folder of the page that it serves on its `ws://` listeners.
    pub web: Option<PathBuf>,
    /// The origins of other pages that may connect.
    pub origins: Vec<String>,
    /// Whether it links directly to other players, who then see its address.
    pub direct: bool,
    /// Whether it asks the router to forward its QUIC port. Wait until [`Network::forwarding`] has
    /// the answer before making a session, whose invite then holds the public address.
    pub map_port: bool,
}

impl Network {
    /// Returns once the node listens, without waiting for any peer.
    pub fn start(reach: Reach) -> Result<Self, SessionError> {
        Self::with_options(reach, &NetworkOptions::default())
    }

    /// The same, with more than the defaults.
    pub fn with_options(reach: Reach, options: &NetworkOptions) -> Result<Self, SessionError> {
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("netcode")
            .enable_all()
            .build()
            .map_err(SessionError::Thread)?;
        let mut node = Node::builder().lan(reach.lan).direct(options.direct);
        node = reach.listen.iter().fold(node, |node, address| node.listen(address));
        node = reach.peers.iter().fold(node, |node, address| node.peer(address));
        if let Some(root) = reach.root.clone() {
            node = node.root(root);
        }
        node = options.origins.iter().fold(node, |node, origin| node.allow_origin(origin));
        node = options.web.iter().fold(node, |node, folder| node.web(folder));
        let node = runtime.block_on(node.start())?;
        let own = options.web.as_ref().and_then(|_| web_listener(&node, &reach));
        let page = own.iter().chain(&reach.peers).find_map(Page::at);
        let mapping = options.map_port.then(|| PortMapping::request(forwardable(&node)));
        let mapping = mapping.transpose().map_err(SessionError::Thread)?;
        Ok(Self { node, runtime, reach, was_up: false.into(), page, mapping })
    }

    /// Whether the router forwards its port, if it was asked to.
    pub fn forwarding(&self) -> Option<Forwarding> {
        self.mapping.as_ref().map(PortMapping::state)
    }

    /// Whether it has a page of its own for browsers.
    #[cfg(feature = "window")]
    pub(crate) fn serves_page(&self) -> bool {
        self.page.as_ref().is_some_and(|page| !self.reach.peers.contains(page.relay()))
    }

    /// What a newcomer may dial to get to this node's game, best first.
    pub(in crate::session) fn addresses(&self) -> Vec<Address> {
        if let Some(public) = &self.reach.public {
            return vec![public.clone()];
        }
        let outer = match self.forwarding() {
            Some(Forwarding::Open(address)) => Some(Address::quic(address)),
            _ => None,
        };
        // The inner addresses stay, since many routers do not forward what comes from inside.
        let inner = self.node.listeners().into_iter().flat_map(spelled_out);
        let listeners = outer.into_iter().chain(inner);
        let (quic, others): (Vec<_>, Vec<_>) =
            listeners.chain(self.reach.peers.iter().cloned()).partition(Address::is_quic);
        // Earlier versions refuse an invite that holds a WebSocket.
        if quic.is_empty() {
            others.into_iter().filter(Address::is_websocket).collect()
        } else {
            quic
        }
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.runtime.block_on(self.node.shutdown());
    }
}

/// The first QUIC listener that an IPv4 router could forward to.
fn forwardable(node: &Node) -> Option<SocketAddr> {
    node.listeners().iter().filter(|it| it.is_quic()).find_map(|listener| {
        let ip: IpAddr = listener.host()?.parse().ok()?;
        let will_do = ip.is_unspecified() || ip.is_ipv4() && !ip.is_loopback();
        will_do.then_some((ip, listener.port()?).into())
    })
}

/// Where others reach the first WebSocket listener.
fn web_listener(node: &Node, reach: &Reach) -> Option<Address> {
    let listener = node.listeners().into_iter().find(Address::is_websocket)?;
    match reach.public.as_ref().and_then(Address::host) {
        Some(host) if host.contains(':') => {
            format!("ws://[{host}]:{}", listener.port()?).parse().ok()
        }
        Some(host) => format!("ws://{host}:{}", listener.port()?).parse().ok(),
        None => spelled_out(listener).into_iter().next(),
    }
}

/// A listener on every interface is reached by any of this machine's addresses.
fn spelled_out(listener: Address) -> Vec<Address> {
    let host = listener.host().and_then(|host| host.parse::<IpAddr>().ok());
    let Some(host) = host.filter(IpAddr::is_unspecified) else { return vec![listener] };
    let ips = lan_addresses().into_iter().filter(|ip| ip.is_ipv4() || host.is_ipv6());
    ips.map(|ip| listener.clone().with_ip(ip)).collect()
}
