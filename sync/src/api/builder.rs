//! Describing a node, and starting it.

use std::path::PathBuf;
use std::sync::Arc;

use namecast_forwarder::socket::Sockets;
use namecast_forwarder::{Instant, Limits};
use namecast_names::{Keypair, Name, PublicKey, Verifier};
use tracing::warn;

use super::backend::{Backend, Keys};
#[cfg(not(target_family = "wasm"))]
use super::listening::{LanOptions, Listening};
use super::node::{Node, Shared};
use super::peers::{Peers, parse};
use super::store::StoreHandle;
use crate::collection::{self, Invite};
use crate::core::{Core, Settings};
use crate::driver::Runtime;
#[cfg(not(target_family = "wasm"))]
use crate::driver::direct::start_punching;
use crate::error::Error;
use crate::key::generate_key;
#[cfg(not(target_family = "wasm"))]
use crate::routing::Role;
use crate::routing::{KeepPrefixes, can_be_root};

/// How a [`Node`] is to run. By default it opens no socket, and keeps everything in memory.
#[derive(Clone, Debug, Default)]
#[must_use]
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a browser cannot listen"))]
pub struct NodeBuilder {
    peers: Vec<String>,
    listen: Vec<String>,
    #[cfg(not(target_family = "wasm"))]
    web: super::web::WebOptions,
    #[cfg(not(target_family = "wasm"))]
    workers: Option<tokio::runtime::Handle>,
    lan: bool,
    leaf: bool,
    home: Option<PathBuf>,
    #[cfg(target_family = "wasm")]
    database: Option<String>,
    keep: Vec<String>,
    keys: Keys,
    verifier: Verifier,
    settings: Settings,
}

impl NodeBuilder {
    /// Adds an [`Address`](crate::Address) to dial, and to dial again whenever its link is down.
    pub fn peer(mut self, address: impl ToString) -> Self {
        self.peers.push(address.to_string());
        self
    }

    /// Adds an [`Address`](crate::Address) to listen on, which makes the node a router.
    #[cfg(not(target_family = "wasm"))]
    pub fn listen(mut self, address: impl ToString) -> Self {
        self.listen.push(address.to_string());
        self
    }

    /// Serves the files in `folder` to browsers, on each `ws://` address that it listens on.
    #[cfg(not(target_family = "wasm"))]
    pub fn web(mut self, folder: impl Into<PathBuf>) -> Self {
        self.web.folder = Some(folder.into());
        self
    }

    /// Lets pages from `origin`, such as `https://example.org`, open a WebSocket to this node; `*`
    /// stands for any. By default only the pages that the node itself serves may.
    #[cfg(not(target_family = "wasm"))]
    pub fn allow_origin(mut self, origin: impl ToString) -> Self {
        self.web.origins.push(origin.to_string());
        self
    }

    /// Moves QUIC links to `runtime` while several are busy. A relay is fastest on a runtime of one
    /// thread, with one of many here.
    #[cfg(not(target_family = "wasm"))]
    pub fn workers(self, runtime: tokio::runtime::Handle) -> Self {
        Self { workers: Some(runtime), ..self }
    }

    /// Links to other nodes on the local network, found by mDNS. This makes the node a router
    /// that listens on every interface: on a free port, unless it is given one.
    #[cfg(not(target_family = "wasm"))]
    pub fn lan(mut self, lan: bool) -> Self {
        self.lan = lan;
        self
    }

    /// Carries no other node's traffic, even while listening.
    #[cfg(not(target_family = "wasm"))]
    pub fn leaf(mut self, leaf: bool) -> Self {
        self.leaf = leaf;
        self
    }

    /// Links directly, through NATs, to the nodes that it exchanges traffic with and that have this
    /// set too, and carries on over those links if its relays go. They will see its IP addresses.
    #[cfg(not(target_family = "wasm"))]
    pub fn direct(mut self, direct: bool) -> Self {
        self.settings.direct = direct;
        self
    }

    /// Sets the prefix under which every name lives, `/nc` by default.
    pub fn root(mut self, root: Name) -> Self {
        self.settings.forwarder.root = root;
        self
    }

    /// Keeps the author's key, the node's key and the store in this folder, which is created if need be.
    #[cfg(not(target_family = "wasm"))]
    pub fn home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.home = Some(folder.into());
        self
    }

    /// Keeps the author's key, the node's key and the store in the browser's IndexedDB, under
    /// `name`. Several tabs may use one name at once: they are one author, on a node each.
    #[cfg(target_family = "wasm")]
    pub fn database(mut self, name: &str) -> Self {
        self.database = Some(name.to_owned());
        self
    }

    /// Keeps a replica of each collection under the name `prefix` that anyone joins, up to 16,384
    /// collections. One that stays empty goes with its last member. Whole steps count: `board` covers `board/shapes`, but not `boardgame`.
    pub fn keep(mut self, prefix: &str) -> Self {
        self.keep.push(prefix.to_owned());
        self
    }

    /// Sets how much each collection may hold on this node.
    pub fn quotas(mut self, quotas: collection::Limits) -> Self {
        self.settings.collections = quotas;
        self
    }

    /// Signs with this key, and not with the home's or a new one.
    pub fn author(mut self, key: Keypair) -> Self {
        self.keys.author = Some(key);
        self
    }

    /// Names the node by this key, which others can then pin. By default it is the home's,
    /// or new in each run.
    pub fn node_key(mut self, key: Keypair) -> Self {
        self.keys.node = Some(key);
        self
    }

    /// Checks signatures with `verifier`. Nodes in one process that share a
    /// [remembering](Verifier::remembering) one check each packet once between them.
    pub fn verifier(mut self, verifier: Verifier) -> Self {
        self.verifier = verifier;
        self
    }

    /// Sets every bound on the forwarder's tables.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.forwarder.limits = limits;
        self
    }

    /// Sets how many packets the content store holds.
    pub fn cs_packets(mut self, packets: usize) -> Self {
        self.settings.forwarder.limits.cs_packets = packets;
        self
    }

    /// Takes only the nodes with these keys as routers.
    pub fn routers(mut self, keys: impl IntoIterator<Item = PublicKey>) -> Self {
        self.settings.access.routers.get_or_insert_default().extend(keys);
        self
    }

    /// Closes the node to all but its [routers](Self::routers) and these keys. A key admits the
    /// node that it names, any node on which it is an author, and the bearers of its invites.
    pub fn allow(mut self, keys: impl IntoIterator<Item = PublicKey>) -> Self {
        self.settings.access.admitted.get_or_insert_default().extend(keys);
        self
    }

    /// Starts the node on the current tokio runtime, or on JavaScript's event loop.
    ///
    /// It returns once the node listens, and does not wait for any peer.
    pub async fn start(mut self) -> Result<Node, Error> {
        let peers = parse(&self.peers)?;
        let root = self.settings.forwarder.root.clone();
        if !can_be_root(&root) {
            return Err(Error::Root(root));
        }
        #[cfg(not(target_family = "wasm"))]
        let listen = parse(&self.listen)?;
        #[cfg(not(target_family = "wasm"))]
        let web = self.web.check(&listen)?;
        #[cfg(not(target_family = "wasm"))]
        if !self.leaf && (self.lan || !listen.is_empty()) {
            self.settings.role = Role::Router;
        }
        #[cfg(not(target_family = "wasm"))]
        let backend = match self.home {
            Some(folder) => Backend::home(folder, &mut self.keys).await?,
            None => Backend::default(),
        };
        #[cfg(target_family = "wasm")]
        let backend = match self.database {
            Some(name) => Backend::database(&name, &mut self.keys).await?,
            None => Backend::default(),
        };
        let author = self.keys.author.unwrap_or_else(generate_key);
        let node_key = self.keys.node.unwrap_or_else(generate_key);
        let key = node_key.public();
        self.settings.forwarder.wall_clock = true;
        #[cfg(not(target_family = "wasm"))]
        let Settings { role, direct, .. } = self.settings;

        let seed = getrandom::u64().expect("the system has a source of randomness");
        let core = Core::new(Instant::ZERO, self.settings, node_key.clone(), self.verifier, seed);
        let runtime = Arc::new(Runtime::start(core, backend.storage()));
        let store =
            StoreHandle::open(&runtime, backend, author.clone(), KeepPrefixes(self.keep)).await?;
        let sockets = Sockets::new(&node_key, runtime.driver.clone());
        #[cfg(not(target_family = "wasm"))]
        self.workers.into_iter().for_each(|workers| sockets.set_workers(workers));
        #[cfg(not(target_family = "wasm"))]
        let sockets = if direct { start_punching(&runtime, sockets) } else { sockets };

        let shared = Shared {
            #[cfg(not(target_family = "wasm"))]
            listening: {
                let lan = self.lan.then(|| LanOptions { key, root: root.clone(), role });
                Listening::start(&runtime, &sockets.clone().with_web(web), listen, lan).await?
            },
            key,
            author,
            root,
            store,
            peers: Peers::new(sockets),
            consumer: Default::default(),
            taps: Arc::default(),
        };
        let node = Node { runtime, shared: Arc::new(shared) };
        peers.into_iter().for_each(|peer| node.add_peer(peer));
        let invites = node.shared.store.memberships().into_iter().filter_map(|it| it.invite);
        for invite in invites.filter_map(|text| Invite::parse(&text).ok()) {
            if let Err(error) = node.dial_invite(&invite) {
                warn!("not dialling for {:?}: {error}", invite.definition().name());
            }
        }
        Ok(node)
    }
}
