//! [`Node`], from which every other handle comes.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use namecast_forwarder::socket::{Address, PeerState, Sockets, Traffic};
use namecast_names::{Data, Interest, Keypair, Name, PublicKey};
use tokio::sync::watch;
use tracing::{info, warn};

use super::consumer::Consumer;
use super::engine::Engine;
use super::lan::Lan;
use super::spawned::AppHandle;
use super::storage::Storage;
use super::tap::Taps;
use crate::core::App;
use crate::error::Error;

/// Time for frames in a link's queue, and then for its goodbye, to reach the socket.
const PARTING: Duration = Duration::from_millis(20);

/// One participant in a network, with a forwarder of its own, running on tokio.
///
/// Clones share it. It runs until it is [shut down](Self::shutdown), or until it and every handle
/// made from it are dropped.
#[derive(Clone)]
pub struct Node {
    pub(super) engine: Arc<Engine>,
    pub(super) shared: Arc<Shared>,
}

pub(super) struct Shared {
    pub(super) key: PublicKey,
    pub(super) author: Keypair,
    pub(super) root: Name,
    pub(super) sockets: Sockets,
    pub(super) listeners: Vec<Address>,
    pub(super) peers: watch::Sender<Vec<Peer>>,
    pub(super) lan: Option<Lan>,
    pub(super) consumer: OnceLock<AppHandle<Consumer>>,
    pub(super) storage: Arc<Storage>,
    pub(super) taps: Arc<Taps>,
}

/// An address that a node was told to dial.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Peer {
    /// The address as given.
    pub address: Address,
    /// Whether it is connected, and if not, why.
    pub state: PeerState,
}

impl Node {
    /// The key that names this node on links and in routing.
    pub fn key(&self) -> PublicKey {
        self.shared.key
    }

    /// The key that signs what is published through this node's handles.
    pub fn author(&self) -> &Keypair {
        &self.shared.author
    }

    /// The prefix under which every name lives.
    pub fn root(&self) -> &Name {
        &self.shared.root
    }

    /// Runs `app` on this node, publishing as `author`.
    pub fn spawn<A: App>(&self, author: Keypair, app: A) -> Result<AppHandle<A>, Error> {
        AppHandle::spawn(&self.engine, author, app)
    }

    /// Fetches the Data called `name`, asking again for four seconds, so that neither a lost
    /// packet nor a link that is still coming up makes it fail.
    ///
    /// The Data is not verified: for a name under a key, see [`Verifier`](crate::Verifier).
    pub async fn fetch(&self, name: &Name) -> Result<Data, Error> {
        self.consumer()?.fetch(name).await
    }

    /// Sends `interest` once, and waits for its Data, a Nack or the end of its lifetime. The Data
    /// is not verified.
    pub async fn express(&self, interest: Interest) -> Result<Data, Error> {
        self.consumer()?.express(interest).await
    }

    /// Where this node listens, with the ports that the system chose for port 0.
    pub fn listeners(&self) -> Vec<Address> {
        self.shared.listeners.clone()
    }

    /// Dials `address` from now on, and again whenever the link is down. An address that is
    /// already dialled is left as it is.
    pub fn add_peer(&self, address: Address) {
        let mut index = 0;
        let is_new = self.shared.peers.send_if_modified(|peers| {
            index = peers.len();
            let is_new = peers.iter().all(|peer| peer.address != address);
            peers.extend(
                is_new.then(|| Peer { address: address.clone(), state: PeerState::Connecting }),
            );
            is_new
        });
        if is_new {
            let peers = self.shared.peers.clone();
            let report = move |state| peers.send_modify(|peers| peers[index].enter(state));
            self.engine.run(self.shared.sockets.clone().dial(address, report));
        }
    }

    /// The addresses that this node dials, in the order given, and how each is doing.
    pub fn peers(&self) -> Vec<Peer> {
        self.shared.peers.borrow().clone()
    }

    /// Waits until this node has a link, whoever dialled it.
    pub async fn connected(&self) {
        loop {
            let linked = self.engine.driver.linked.notified();
            if self.engine.driver.has_links() {
                return;
            }
            linked.await;
        }
    }

    /// The bytes that have crossed this node's sockets.
    pub fn traffic(&self) -> Traffic {
        self.engine.driver.traffic()
    }

    /// Shows `text`, of at most 900 bytes, to every [`LanBrowser`](crate::LanBrowser) on the local
    /// network, in place of any earlier offer. Empty text withdraws it. This does nothing unless
    /// the node is a router on the [LAN](crate::NodeBuilder::lan).
    pub fn offer(&self, text: &str) -> Result<(), Error> {
        self.shared.lan.as_ref().map_or(Ok(()), |lan| lan.offer(text))
    }

    /// Closes the store and every link and listener, and tells the peers. Handles then hear nothing more.
    pub async fn shutdown(&self) {
        self.shared.storage.close().await;
        tokio::time::sleep(PARTING).await;
        self.engine.stop().await;
        tokio::time::sleep(PARTING).await;
    }

    fn consumer(&self) -> Result<&AppHandle<Consumer>, Error> {
        if let Some(consumer) = self.shared.consumer.get() {
            return Ok(consumer);
        }
        let consumer = self.spawn(self.author().clone(), Consumer::default())?;
        Ok(self.shared.consumer.get_or_init(|| consumer))
    }
}

impl std::fmt::Debug for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Node").field(&self.key()).finish()
    }
}

impl Peer {
    /// Logs a change, but not each new failure of a peer that stays down.
    fn enter(&mut self, state: PeerState) {
        match (&self.state, &state) {
            (PeerState::Failed { reason: old }, PeerState::Failed { reason })
                if std::mem::discriminant(old) == std::mem::discriminant(reason) => {}
            (_, PeerState::Failed { reason }) => warn!("{}: {reason}; still trying", self.address),
            _ => info!("connected to {}", self.address),
        }
        self.state = state;
    }
}
