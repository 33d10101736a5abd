//! A node on a thread of its own.

use std::net::IpAddr;
use std::path::PathBuf;

use namecast::{Address, Node, lan_addresses};
use tokio::runtime;
pub(super) use tokio::runtime::Runtime;

use super::{Network, Reach};
use crate::session::error::SessionError;
use crate::session::page::Page;

/// What a host offers to browsers, on its `ws://` listeners.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Web {
    /// The folder that holds the page.
    pub folder: Option<PathBuf>,
    /// The origins of other pages that may connect.
    pub origins: Vec<String>,
}

impl Network {
    /// Returns once the node listens, without waiting for any peer.
    pub fn start(reach: Reach) -> Result<Self, SessionError> {
        Self::serving(reach, &Web::default())
    }

    /// The same, for a host of browsers.
    pub fn serving(reach: Reach, web: &Web) -> Result<Self, SessionError> {
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("netcode")
            .enable_all()
            .build()
            .map_err(SessionError::Thread)?;
        let mut node = Node::builder().lan(reach.lan);
        node = reach.listen.iter().fold(node, |node, address| node.listen(address));
        node = reach.peers.iter().fold(node, |node, address| node.peer(address));
        if let Some(root) = reach.root.clone() {
            node = node.root(root);
        }
        node = web.origins.iter().fold(node, |node, origin| node.allow_origin(origin));
        node = web.folder.iter().fold(node, |node, folder| node.web(folder));
        let node = runtime.block_on(node.start())?;
        let own = web.folder.as_ref().and_then(|_| web_listener(&node, &reach));
        let page = own.iter().chain(&reach.peers).find_map(Page::at);
        Ok(Self { node, runtime, reach, page })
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
        let listeners = self.node.listeners().into_iter().flat_map(spelled_out);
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
