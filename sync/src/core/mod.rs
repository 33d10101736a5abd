//! A whole node as one state machine: its forwarder, routing, replicas, store and applications.
//!
//! A driver hands it frames, the results of storage jobs and the time. After each call the driver
//! drains [`Core::poll`], which is where the work is done, and then waits for
//! [`Core::next_deadline`].

mod checks;
mod clients;
mod conflict;
mod context;
mod event;
mod job;
mod large;
mod network;
mod overview;
mod replicas;
pub(crate) mod service;
mod store;
mod topic;

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bytes::Bytes;
use namecast_forwarder::{
    Config, FaceId, FaceSpec, Forwarder, Instant, Output as Forwarded, TooManyFaces,
};
use namecast_names::{FeedName, Keypair, PublicKey, Verifier};

pub(crate) use self::clients::ClientId;
use self::clients::Clients;
pub use self::conflict::KeyConflict;
pub use self::context::{App, Context};
pub use self::event::{Event, Failure, OperationId, Outcome, TopicId};
use self::event::{Internal, InternalEvent};
pub(crate) use self::job::{Completion, Job};
pub(crate) use self::network::Network;
pub use self::overview::{CollectionInfo, Overview, RefusedLink};
use self::replicas::Replicas;
pub(crate) use self::store::{
    Committed, Holders, Objects, Replay, Reply, SealingUpload, Store, Transfer,
};
pub(crate) use self::topic::{Audience, Role as TopicRole, Search};
use crate::collection::Limits;
use crate::direct::DirectAction;
use crate::error::Error;
use crate::feed::Update;
use crate::routing::{Access, NodeIdentity, Role, RoutingEvent};

/// How a node behaves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Its forwarder's root, limits and switches.
    pub forwarder: Config,
    /// Whether it routes for others.
    pub role: Role,
    /// Whom it trusts.
    pub access: Access,
    /// The limits of each replica.
    pub collections: Limits,
    /// Whether it makes direct links, and so shows other nodes its address.
    pub direct: bool,
}

/// What a node asks of its driver.
pub(crate) enum Output {
    Frame {
        face: FaceId,
        frame: Bytes,
    },
    /// Close the connection, and then remove its face.
    Close {
        face: FaceId,
    },
    /// Dial `node` at all these addresses, and accept its call, for [`crate::direct::PUNCH_TIME`].
    /// Give the link, if one comes of it, to [`Core::add_direct_face`].
    Punch {
        node: PublicKey,
        addresses: Vec<SocketAddr>,
    },
    /// Run this on the node's storage, and give the result to [`Core::complete`].
    Job(Job),
    /// An application panicked. The node is sound, and can go on.
    Panic(Box<dyn Any + Send>),
}

pub(crate) struct Core {
    now: Instant,
    rng: fastrand::Rng,
    network: Network,
    replicas: Replicas,
    clients: Clients,
    /// Each feed that is written here, with its writer and its newest version.
    feeds: BTreeMap<FeedName, (ClientId, u64)>,
    jobs: VecDeque<Job>,
}

impl Core {
    pub(crate) fn new(
        now: Instant,
        settings: Settings,
        node: Keypair,
        verifier: Verifier,
        seed: u64,
    ) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let me = NodeIdentity { node, root: settings.forwarder.root.clone(), verifier };
        Self {
            now,
            replicas: Replicas::new(settings.collections),
            network: Network::new(now, me, settings, &mut rng),
            rng,
            clients: Clients::default(),
            feeds: BTreeMap::new(),
            jobs: VecDeque::new(),
        }
    }

    pub(crate) fn add_face(
        &mut self,
        now: Instant,
        spec: FaceSpec,
    ) -> Result<FaceId, TooManyFaces> {
        self.now = now;
        self.network.add_face(now, spec)
    }

    /// Takes a punched link to `address`, if it is still wanted.
    pub(crate) fn add_direct_face(
        &mut self,
        now: Instant,
        spec: FaceSpec,
        address: SocketAddr,
    ) -> Option<FaceId> {
        self.now = now;
        self.network.add_direct_face(now, spec, address)
    }

    pub(crate) fn remove_face(&mut self, now: Instant, face: FaceId) {
        self.now = now;
        self.network.remove_face(now, face);
    }

    pub(crate) fn receive(&mut self, now: Instant, face: FaceId, frame: Bytes) {
        self.now = now;
        self.network.forwarder.receive(now, face, frame);
    }

    /// Takes the result of an [`Output::Job`].
    pub(crate) fn complete(&mut self, now: Instant, completion: Completion) {
        self.now = now;
        self.clients.defer(completion.client, completion.call);
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        self.now = now;
        self.network.handle_timeout(now);
        self.clients.handle_timeout(now);
        self.replicas.handle_timeout(now, &mut self.network, &mut self.clients);
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        let Self { network, clients, replicas, .. } = self;
        let deadlines =
            [network.next_deadline(), clients.next_deadline(), replicas.next_deadline()];
        deadlines.into_iter().flatten().min()
    }

    /// Works until there is something for the driver, or nothing more to do.
    pub(crate) fn poll(&mut self) -> Option<Output> {
        // Lower layers go first, so that a route is in place before what needs it is sent.
        loop {
            let Self { now, network, replicas, clients, .. } = self;
            let output = if let Some(forwarded) = network.forwarder.poll() {
                self.on_forwarded(forwarded)
            } else if network.settle(*now) {
                None
            } else if let Some(event) = network.poll_routing() {
                self.on_routing_event(event)
            } else if let Some(action) = network.poll_direct() {
                Some(match action {
                    DirectAction::Punch { node, addresses } => Output::Punch { node, addresses },
                    DirectAction::Close(face) => Output::Close { face },
                })
            } else if replicas.advance(*now, network, clients) {
                None
            } else if let Some((client, event)) = clients.next_event() {
                self.guard(client, |app, cx| _ = cx.wants(&event).then(|| app.handle(cx, event)))
            } else if let Some((client, call)) = clients.next_call() {
                self.guard(client, call)
            } else if let Some(client) = clients.finished.pop() {
                self.remove_app(self.now, client);
                None
            } else {
                let check = || replicas.checks.poll(clients.store?, &network.me.verifier);
                return self.jobs.pop_front().or_else(check).map(Output::Job);
            };
            if output.is_some() {
                return output;
            }
        }
    }

    /// Adds an application that writes under `key`. It starts at the next [`Core::poll`].
    pub(crate) fn add_app(
        &mut self,
        now: Instant,
        key: Keypair,
        app: Box<dyn App>,
    ) -> Result<ClientId, Error> {
        self.now = now;
        let id = ClientId(self.network.forwarder.add_face(now, FaceSpec::app())?);
        if !self.has_key(&key) {
            self.network.add_key(&key);
        }
        self.clients.insert(id, key, app);
        if self.network.routing().is_connected() {
            self.clients.notify(id, Event::Connected);
        }
        Ok(id)
    }

    /// The application `id`, if it is still there and is an `A`.
    pub(crate) fn app<A: App>(&self, id: ClientId) -> Option<&A> {
        (self.clients.get(id)?.app.as_deref()? as &dyn Any).downcast_ref()
    }

    /// Calls the application `id`, if it is still there and is an `A`.
    pub(crate) fn with_app<A: App, R>(
        &mut self,
        now: Instant,
        id: ClientId,
        call: impl FnOnce(&mut A, &mut Context<'_>) -> R,
    ) -> Option<R> {
        self.now = now;
        self.run(id, |app, cx| Some(call((app as &mut dyn Any).downcast_mut()?, cx)))?
    }

    /// Removes an application, with its feeds, subscriptions, memberships and prefixes.
    pub(crate) fn remove_app(&mut self, now: Instant, id: ClientId) {
        self.now = now;
        self.run(id, |_, cx| cx.leave_all());
        let Some(key) = self.clients.remove(id) else { return };
        self.network.forwarder.remove_face(now, id.0);
        if !self.has_key(&key) {
            self.network.remove_key(&key);
        }
    }

    /// The application that runs the node's [`Store`]. Unless a driver has started one under an
    /// author's key, it starts at its first use, so that a node that needs none pays nothing.
    pub(crate) fn store(&mut self, now: Instant) -> Result<ClientId, Error> {
        if let Some(store) = self.clients.store {
            return Ok(store);
        }
        let store = self.add_app(now, self.network.me.node.clone(), Box::<Store>::default())?;
        Ok(*self.clients.store.insert(store))
    }

    pub(crate) fn overview(&self) -> Overview {
        Overview::new(self.now, &self.network, &self.replicas)
    }

    pub(crate) fn forwarder(&self) -> &Forwarder {
        &self.network.forwarder
    }

    pub(crate) fn network(&mut self) -> &mut Network {
        &mut self.network
    }

    fn has_key(&self, key: &Keypair) -> bool {
        key.public() == self.network.me.node.public() || self.clients.has_key(key.public())
    }

    fn on_forwarded(&mut self, forwarded: Forwarded) -> Option<Output> {
        let Self { now, network, replicas, clients, .. } = self;
        match forwarded {
            Forwarded::Frame { face, frame } => return Some(Output::Frame { face, frame }),
            Forwarded::Close { face } => return Some(Output::Close { face }),
            Forwarded::Deliver { face, packet, .. } if face == network.replica_face => {
                replicas.on_packet(*now, packet, network, clients);
            }
            Forwarded::Deliver { face, packet, .. } if !network.has_face(face) => {
                clients.on_packet(ClientId(face), packet);
            }
            Forwarded::Version { face, feed, version, data } => {
                clients.notify(ClientId(face), Event::Update(Update::new(feed, version, &data)));
            }
            Forwarded::Followed { feed, followed } => {
                let &(writer, _) = self.feeds.get(&feed)?;
                clients.notify(writer, Event::Followed { feed, followed });
            }
            forwarded => network.on_forwarded(*now, forwarded),
        }
        None
    }

    fn on_routing_event(&mut self, event: RoutingEvent) -> Option<Output> {
        match event {
            RoutingEvent::Close(face) => return Some(Output::Close { face }),
            RoutingEvent::Grafted(slice) => self.replicas.on_grafted(self.now, slice),
            RoutingEvent::Offered(definition) => {
                self.clients.notify_all(&Event::Offered(definition), |client| client.watches_joins);
            }
            RoutingEvent::Directory(app, notice) => {
                self.clients.notify(ClientId(app), Internal::Directory(notice).into());
            }
            RoutingEvent::KeyConflict => _ = self.network.conflicts.notice(self.now),
            RoutingEvent::Connected(true) => self.clients.notify_all(&Event::Connected, |_| true),
            RoutingEvent::Connected(false) => {
                self.replicas.on_disconnected();
                self.clients.notify_all(&Event::Disconnected, |_| true);
            }
        }
        None
    }

    /// Runs an application at the core's own prompting, with no caller for a panic to reach.
    fn guard(
        &mut self,
        id: ClientId,
        call: impl FnOnce(&mut dyn App, &mut Context<'_>),
    ) -> Option<Output> {
        self.try_run(id, call)?.err().map(Output::Panic)
    }

    fn run<R>(
        &mut self,
        id: ClientId,
        call: impl FnOnce(&mut dyn App, &mut Context<'_>) -> R,
    ) -> Option<R> {
        self.try_run(id, call).map(|result| result.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// An application that panics stays on the node, so that it can still be removed in good order.
    fn try_run<R>(
        &mut self,
        id: ClientId,
        call: impl FnOnce(&mut dyn App, &mut Context<'_>) -> R,
    ) -> Option<std::thread::Result<R>> {
        let mut app = self.clients.get_mut(id)?.app.take()?;
        let mut cx = Context { core: self, id };
        let result = catch_unwind(AssertUnwindSafe(|| call(&mut *app, &mut cx)));
        self.clients.get_mut(id)?.app = Some(app);
        Some(result)
    }
}
