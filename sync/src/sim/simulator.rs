//! Building a simulated network, running it and looking at it.

use std::fmt::{self, Debug, Formatter};
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{Forwarder, Instant};
use namecast_names::{Keypair, PublicKey};

use super::disk::Disk;
use super::link::Link;
use super::scheduler::Scheduler;
pub use super::scheduler::{Frame, LinkId, NodeId};
use crate::core::{App, ClientId, Context, Core, Overview, Settings};
use crate::routing::Role;
use crate::storage::MemoryStorage;

/// A network of nodes, links and applications, with a clock that jumps from event to event.
///
/// # Panics
///
/// Its methods panic when given the id of a node that is down or of an application that has gone
/// with one, since that is a mistake in the experiment.
pub struct Simulator {
    pub(super) scheduler: Scheduler,
}

/// Names an application of type `A` in a [`Simulator`].
pub struct AppId<A> {
    node: NodeId,
    life: u32,
    client: ClientId,
    kind: PhantomData<fn() -> A>,
}

impl<A> AppId<A> {
    /// The node that it runs on.
    pub fn node(self) -> NodeId {
        self.node
    }
}

impl<A> Clone for AppId<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for AppId<A> {}

impl<A> Debug for AppId<A> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AppId").field(&self.node).field(&self.client).finish()
    }
}

impl Simulator {
    /// An empty network. Every key, loss and random choice in it follows from `seed`.
    pub fn new(seed: u64) -> Self {
        Self { scheduler: Scheduler::new(seed) }
    }

    /// Adds a node that routes for others.
    pub fn add_router(&mut self) -> NodeId {
        let key = self.new_key();
        self.add_node(key, Settings { role: Role::Router, ..Settings::default() })
    }

    /// Adds a node that carries only its own traffic.
    pub fn add_leaf(&mut self) -> NodeId {
        let key = self.new_key();
        self.add_node(key, Settings::default())
    }

    /// Adds a node with the given key and settings.
    pub fn add_node(&mut self, key: Keypair, settings: Settings) -> NodeId {
        self.scheduler.add_node(key, settings)
    }

    /// Gives a node a disk, on which its store outlasts crashes, or changes how its disk behaves.
    /// The first call for a node must come before any of its applications uses the store.
    pub fn set_disk(&mut self, node: NodeId, disk: Disk) {
        let host = self.scheduler.host_mut(node);
        if host.disk.replace(disk).is_none() {
            host.storage = MemoryStorage::durable();
        }
    }

    /// Joins two nodes; `dialler` is the one that was given the other's address. The connection
    /// is made at once, and made again whenever it has been closed.
    pub fn link(&mut self, dialler: NodeId, listener: NodeId, link: Link) -> LinkId {
        self.scheduler.add_link([dialler, listener], link)
    }

    /// Gives two nodes a path that they can use once both have punched through to it, which they do
    /// only with [`Settings::direct`]. Without one, their NATs let nothing through.
    pub fn path(&mut self, one: NodeId, other: NodeId, link: Link) -> LinkId {
        self.scheduler.add_wire([one, other], link, true)
    }

    /// Each address that a node has dialled for a direct link, oldest first.
    pub fn punches(&self, node: NodeId) -> &[SocketAddr] {
        &self.scheduler.host(node).punches
    }

    /// A key drawn from the seed, and so no secret.
    pub fn new_key(&mut self) -> Keypair {
        Keypair::from_secret(std::array::from_fn(|_| self.scheduler.rng.u8(..)))
    }

    /// Starts an application that writes under a new key.
    pub fn spawn<A: App>(&mut self, node: NodeId, app: A) -> AppId<A> {
        let key = self.new_key();
        self.spawn_as(node, key, app)
    }

    /// Starts an application that writes under `key`.
    pub fn spawn_as<A: App>(&mut self, node: NodeId, key: Keypair, app: A) -> AppId<A> {
        let added = self.scheduler.call(node, |core, now| core.add_app(now, key, Box::new(app)));
        let client = added.expect("the node is down").expect("the node has no room");
        AppId { node, life: self.scheduler.host(node).life, client, kind: PhantomData }
    }

    /// Stops an application in good order: it says goodbye to its topics.
    pub fn stop<A: App>(&mut self, id: AppId<A>) {
        self.app(id);
        self.scheduler.call(id.node, |core, now| core.remove_app(now, id.client));
    }

    /// Looks at an application.
    pub fn app<A: App>(&self, id: AppId<A>) -> &A {
        let alive = self.scheduler.host(id.node).life == id.life;
        self.core(id.node).app(id.client).filter(|_| alive).expect("the application has gone")
    }

    /// Makes an application act now.
    pub fn with_app<A: App, R>(
        &mut self,
        id: AppId<A>,
        call: impl FnOnce(&mut A, &mut Context<'_>) -> R,
    ) -> R {
        self.app(id);
        let result = self.scheduler.call(id.node, |core, now| core.with_app(now, id.client, call));
        result.flatten().expect("the application was just seen")
    }

    /// The true time, from zero.
    pub fn now(&self) -> Instant {
        self.scheduler.now
    }

    /// Lets `span` pass.
    pub fn run_for(&mut self, span: Duration) {
        let end = self.now() + span;
        while self.scheduler.step(end) {}
    }

    /// Does the one next thing that is due within `limit`: a frame's arrival, a timer, or half of a
    /// disk's job. If nothing is, `limit` passes. Returns whether anything was.
    pub fn step(&mut self, limit: Duration) -> bool {
        self.scheduler.step(self.now() + limit)
    }

    /// Runs until `done`, which is asked each millisecond in which something happened, or until
    /// `limit` has passed. Returns whether it is done.
    #[must_use]
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) -> bool {
        let end = self.now() + limit;
        while !done(self) {
            if !self.scheduler.step(end) {
                return done(self);
            }
            self.run_for(Duration::from_millis(1).min(end - self.now()));
        }
        true
    }

    /// A node's key.
    pub fn key(&self, node: NodeId) -> PublicKey {
        self.scheduler.host(node).key.public()
    }

    /// A node's forwarder, with its counters and tables.
    pub fn forwarder(&self, node: NodeId) -> &Forwarder {
        self.core(node).forwarder()
    }

    /// A node's routing and collections.
    pub fn overview(&self, node: NodeId) -> Overview {
        self.core(node).overview()
    }

    /// The bytes that a node has sent plus those that reached it, as counted on its links.
    pub fn bytes(&self, node: NodeId) -> u64 {
        self.scheduler.host(node).bytes
    }

    /// Starts or stops keeping every frame that is sent, for [`Self::captured`].
    pub fn capture(&mut self, on: bool) {
        self.scheduler.capture = on.then(|| self.captured());
    }

    /// Takes the frames that have been kept since the last call.
    pub fn captured(&mut self) -> Vec<Frame> {
        self.scheduler.capture.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Puts `frame` on a link as if its end `from` had sent it, to play a peer that misbehaves.
    pub fn inject(&mut self, link: LinkId, from: NodeId, frame: Bytes) {
        self.scheduler.transmit(link, from, frame);
    }

    /// A hash of every frame so far, with its link, direction and time.
    pub fn trace(&self) -> String {
        self.scheduler.trace.finalize().to_string()
    }

    fn core(&self, node: NodeId) -> &Core {
        self.scheduler.host(node).core.as_deref().expect("the node is down")
    }
}
