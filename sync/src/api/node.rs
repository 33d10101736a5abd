//! [`Node`], from which every other handle comes.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::FaceInfo;
use namecast_forwarder::socket::{Address, PeerState, Traffic};
use namecast_names::{Data, FeedName, Interest, Keypair, Name, PublicKey};
use tokio::io::AsyncRead;

use super::consumer::Consumer;
use super::peers::Peers;
use super::store::StoreHandle;
use super::tap::Taps;
use super::{
    AppHandle, Collection, Feed, HeldObject, Inspection, NodeBuilder, Peer, Server, Service,
    Subscription, Tap, Topic, TopicInfo, lookup, service, topic,
};
use crate::collection::{Definition, Invite};
use crate::core::App;
use crate::core::service::{CallOptions, Response};
use crate::driver::Runtime;
use crate::driver::platform::sleep;
use crate::error::Error;
use crate::object::ObjectRef;
use crate::routing::Refusal;
use crate::topic::Pattern;

/// Time for frames in a link's queue, and then for its closing frame, to reach the socket.
const FLUSH_TIME: Duration = Duration::from_millis(20);

/// One participant in a network, with a forwarder of its own, running on tokio or in a
/// browser. There it dials only WebSockets, and cannot listen or use files.
///
/// Clones share it. It runs until it is [shut down](Self::shutdown), or until it and every handle
/// made from it are dropped.
#[derive(Clone)]
pub struct Node {
    pub(super) runtime: Arc<Runtime>,
    pub(super) shared: Arc<Shared>,
}

pub(super) struct Shared {
    pub(super) key: PublicKey,
    pub(super) author: Keypair,
    pub(super) root: Name,
    #[cfg(not(target_family = "wasm"))]
    pub(super) listening: super::listening::Listening,
    pub(super) peers: Peers,
    pub(super) consumer: OnceLock<AppHandle<Consumer>>,
    pub(super) store: StoreHandle,
    pub(super) taps: Arc<Taps>,
}

impl Node {
    /// Begins to describe a node.
    pub fn builder() -> NodeBuilder {
        NodeBuilder::default()
    }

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

    /// Joins the topic called `name` as a member, under this node's author.
    pub async fn join(&self, name: &str) -> Result<Topic, Error> {
        Topic::open(self, |cx| cx.join_topic(name))
    }

    /// Listens to the topic called `name`, unseen by its members and with no value to set. A
    /// listener also hears a [retained](Self::retain) value.
    pub async fn listen_to(&self, name: &str) -> Result<Topic, Error> {
        Topic::open(self, |cx| cx.listen_topic(name))
    }

    /// [Listens](Self::listen_to) to every topic that matches `pattern`, now or later.
    pub async fn subscribe(&self, pattern: &Pattern) -> Result<Topic, Error> {
        Topic::open(self, |cx| cx.subscribe(pattern))
    }

    /// The topics that match `pattern` and have a member or a retained value, by name.
    pub async fn topics(&self, pattern: &Pattern) -> Result<Vec<TopicInfo>, Error> {
        topic::list(self, pattern).await
    }

    /// Leaves `value` with the relays that [keep](NodeBuilder::keep) a prefix of `topic`, for its
    /// listeners, present and future. It fails if none has stored it after 10 s.
    pub async fn retain(&self, topic: &str, value: impl AsRef<[u8]>) -> Result<(), Error> {
        topic::retain(self, topic, value.as_ref()).await
    }

    /// Takes anyone's requests for `name`, and signs the replies as this node's author.
    pub fn service(&self, name: &str) -> Result<Service, Error> {
        Service::open(self, name, None)
    }

    /// As [`service`](Self::service), but refuses any request that none of `callers` signed.
    pub fn service_for(
        &self,
        name: &str,
        callers: impl IntoIterator<Item = PublicKey>,
    ) -> Result<Service, Error> {
        Service::open(self, name, Some(callers.into_iter().collect()))
    }

    /// Sends `value` to the nearest [server](Self::service) of `name`, and waits up to 10 s for its
    /// reply. The request runs at most once, and may still run if this is cancelled.
    pub async fn call(&self, name: &str, value: impl AsRef<[u8]>) -> Result<Response, Error> {
        self.call_with(name, value, &CallOptions::default()).await
    }

    /// As [`call`](Self::call), with another timeout or only some servers.
    pub async fn call_with(
        &self,
        name: &str,
        value: impl AsRef<[u8]>,
        options: &CallOptions,
    ) -> Result<Response, Error> {
        service::call(self, (name, value.as_ref()), options).await
    }

    /// Opens a new feed at `path` under this node's author.
    pub fn feed(&self, path: &Name) -> Result<Feed, Error> {
        Feed::open(self, path)
    }

    /// Follows the versions of `feed` above `floor`, beginning with its newest.
    pub fn follow(&self, feed: &FeedName, floor: u64) -> Result<Subscription, Error> {
        Subscription::open(self, feed, floor)
    }

    /// Joins a collection. A bare name means one that anyone may write to, and that keeps
    /// everything.
    ///
    /// This does not wait for the network. Await [`Collection::synced`] before changing what
    /// others may have written: a write is sure to beat only those that its replica holds.
    pub async fn collection(&self, definition: impl Into<Definition>) -> Result<Collection, Error> {
        Collection::join(self, definition.into()).await
    }

    /// Joins the collection of an invite, dials its addresses, and takes up its grant if it has
    /// one. A node with a home does so again each time it starts.
    pub async fn accept(&self, invite: &Invite) -> Result<Collection, Error> {
        Collection::accept(self, invite).await
    }

    /// The collections that this node has joined through handles, or keeps in its store.
    pub fn stored_collections(&self) -> Vec<Definition> {
        self.shared.store.memberships().into_iter().map(|it| it.definition).collect()
    }

    /// The definitions of the collections called `name`, or whose slice hash it spells, that are
    /// joined on this node, on a router that it can reach or on a leaf of one. Topics do not count.
    ///
    /// Anyone can make a collection of any name, so check the owner of one that you rely on.
    pub async fn find_collections(&self, name: &str) -> Vec<Definition> {
        lookup::find_collections(self, name).await
    }

    /// Stores all that `reader` gives as an object, and serves it until it is
    /// [removed](Self::remove_object). With a home it is durable on return.
    pub async fn put_object(&self, reader: impl AsyncRead + Unpin) -> Result<ObjectRef, Error> {
        let held = self.hold_object(reader).await?;
        self.shared.store.set_pinned(held.reference().id(), true).await?;
        Ok(held.reference())
    }

    /// Stores all that `reader` gives as an object, for an entry to refer to with
    /// [`Value::Object`](crate::collection::Value::Object). Keep the result until that is written.
    pub async fn hold_object(&self, reader: impl AsyncRead + Unpin) -> Result<HeldObject, Error> {
        self.shared.store.add_object(reader, None).await
    }

    /// Undoes [`put_object`](Self::put_object). The object stays while an entry refers to it.
    pub async fn remove_object(&self, object: &ObjectRef) -> Result<(), Error> {
        self.shared.store.set_pinned(object.id(), false).await
    }

    /// Fetches an object into memory. For one of any size, use [`save_object`](Self::save_object).
    ///
    /// Both open the object of an entry that this node can read in a private collection.
    pub async fn get_object(&self, object: &ObjectRef) -> Result<Bytes, Error> {
        let store = &self.shared.store;
        store.download(object, 0, store.object_key(object))?.collect().await
    }

    /// Fetches an object into the file at `path`, telling `progress` how many bytes it has.
    ///
    /// The file appears only once it is whole. Until then the bytes go to one beside it whose name
    /// ends in `.part`, from which the same call resumes after a failure, a cancellation or a
    /// crash. A file that is replaced keeps its permissions, and a symbolic link to it stays one.
    /// A pipe or device is written directly.
    #[cfg(not(target_family = "wasm"))]
    pub async fn save_object(
        &self,
        object: &ObjectRef,
        path: impl AsRef<std::path::Path>,
        progress: impl FnMut(u64),
    ) -> Result<(), Error> {
        super::save::to_file(&self.shared.store, object, path.as_ref(), progress).await
    }

    /// Asks the network for the Interests under `prefix`, which lies either under this node's
    /// author or outside the root.
    pub fn serve(&self, prefix: &Name) -> Result<Server, Error> {
        Server::open(self, prefix)
    }

    /// Runs `app` on this node, publishing as `author`.
    pub fn spawn<A: App>(&self, author: Keypair, app: A) -> Result<AppHandle<A>, Error> {
        AppHandle::spawn(&self.runtime, author, app)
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
    #[cfg(not(target_family = "wasm"))]
    pub fn listeners(&self) -> Vec<Address> {
        self.shared.listening.addresses.clone()
    }

    pub(super) fn dial_invite(&self, invite: &Invite) -> Result<(), Error> {
        #[cfg(target_family = "wasm")]
        let useful = Address::is_websocket;
        #[cfg(not(target_family = "wasm"))]
        let useful = |address: &Address| !self.shared.listening.addresses.contains(address);
        self.shared.peers.add_invite(&self.runtime, invite, useful)
    }

    /// Dials `address` from now on, and again whenever the link is down. An address that is
    /// already dialled is left as it is.
    pub fn add_peer(&self, address: Address) {
        self.shared.peers.add(&self.runtime, address);
    }

    /// Closes the link to `address`, and stops dialling it. Says whether it was dialled.
    pub fn remove_peer(&self, address: &Address) -> bool {
        self.shared.peers.remove(address)
    }

    /// The addresses that this node dials, in the order given, and how each is doing.
    pub fn peers(&self) -> Vec<Peer> {
        self.shared.peers.list()
    }

    /// Why the link to a connected `peer` is of no use, if it is not. A closed node counts as
    /// refusing until it has admitted this one.
    pub fn refusal(&self, peer: &Peer) -> Option<Refusal> {
        let PeerState::Connected { key } = peer.state else { return None };
        let leads_there = |face: &FaceInfo| match key {
            Some(_) => face.dialled && face.peer == key,
            None => face.dialled && face.uri == peer.address.to_string(),
        };
        self.runtime.driver.with_core(|core, _| {
            let face = core.forwarder().faces().into_iter().find(leads_there)?;
            core.network().refusal(&face)
        })
    }

    /// Waits until this node has a link, whoever dialled it, even a [refused](Self::refusal) one.
    pub async fn connected(&self) {
        loop {
            let linked = self.runtime.driver.linked.notified();
            if self.runtime.driver.has_links() {
                return;
            }
            linked.await;
        }
    }

    /// The bytes that have crossed this node's sockets.
    pub fn traffic(&self) -> Traffic {
        self.runtime.driver.traffic()
    }

    /// How long the node has held its one lock. Only the rest of its work can use several cores.
    pub fn time_locked(&self) -> std::time::Duration {
        self.runtime.driver.time_locked()
    }

    /// Shows `look` the node's tables. The node forwards nothing until it returns.
    pub fn inspect<R>(&self, look: impl FnOnce(Inspection<'_>) -> R) -> R {
        self.runtime.driver.with_core(|core, now| look(Inspection::new(core, now)))
    }

    /// Starts copying the packets that pass.
    pub fn tap(&self) -> Tap {
        Tap::open(&self.runtime, &self.shared.taps)
    }

    /// Shows `text`, of at most 900 bytes, to every [`LanBrowser`](crate::LanBrowser) on the local
    /// network, in place of any earlier offer. Empty text withdraws it. This does nothing unless
    /// the node is a router on the [LAN](crate::NodeBuilder::lan).
    #[cfg(not(target_family = "wasm"))]
    pub fn offer(&self, text: &str) -> Result<(), Error> {
        self.shared.listening.lan.as_ref().map_or(Ok(()), |lan| lan.offer(text))
    }

    /// Closes the store and every link and listener, and tells the peers. Handles then hear nothing more.
    pub async fn shutdown(&self) {
        self.shared.store.close().await;
        sleep(FLUSH_TIME).await;
        self.runtime.stop().await;
        sleep(FLUSH_TIME).await;
    }

    /// Whether it looks for links, so that having none is a passing state.
    pub(super) fn awaits_links(&self) -> bool {
        #[cfg(not(target_family = "wasm"))]
        if self.shared.listening.lan.is_some() {
            return true;
        }
        !self.peers().is_empty()
    }

    pub(super) fn consumer(&self) -> Result<&AppHandle<Consumer>, Error> {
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
