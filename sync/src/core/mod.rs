//! A whole node as one state machine: its forwarder, routing, replicas and applications.
//!
//! A driver hands it frames and the time. After each call the driver drains [`Core::poll`], which
//! is where the work is done, and then waits for [`Core::next_deadline`].

mod clients;
mod collections;
mod conflict;
mod context;
mod dispatch;
mod event;
mod feeds;
mod lookup;
mod overview;
mod requests;
mod topics;

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use bytes::Bytes;
use namecast_forwarder::{Config, FaceId, FaceSpec, Forwarder, Instant, NextHop, TooManyFaces};
use namecast_names::{FeedName, Interest, Keypair, Name, Verifier};

use self::clients::Client;
pub(crate) use self::clients::ClientId;
use self::collections::Held;
use self::conflict::Conflicts;
pub use self::conflict::KeyConflict;
pub use self::context::{App, Context};
pub use self::event::{Event, Failure, TopicId};
pub use self::overview::{CollectionInfo, Overview};
use crate::collection::{Limits, SliceHash, fetch_prefix};
use crate::routing::{Access, Identity, Role, Routing};
use crate::timers::Timers;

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
}

/// What a node asks of its driver.
#[derive(Debug)]
pub(crate) enum Output {
    Frame {
        face: FaceId,
        frame: Bytes,
    },
    /// Close the connection, and then remove its face.
    Close {
        face: FaceId,
    },
    /// An application panicked over an event. The node is sound, and can go on.
    Panic(Box<dyn Any + Send>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Wake(ClientId),
    Request(ClientId, Name),
    Replica(SliceHash),
    Linger(SliceHash),
}

pub(crate) struct Core {
    now: Instant,
    me: Identity,
    rng: fastrand::Rng,
    forwarder: Forwarder,
    routing: Routing,
    /// Whether routing has had an input since it last settled.
    unsettled: bool,
    /// Carries the routers' collection.
    routing_face: FaceId,
    /// Carries all other collections.
    node_face: FaceId,
    /// The application faces that take each prefix.
    takers: BTreeMap<Name, Vec<NextHop>>,
    clients: BTreeMap<ClientId, Client>,
    /// Each feed that is written here, with its writer and its newest version.
    feeds: BTreeMap<FeedName, (ClientId, u64)>,
    collections: BTreeMap<SliceHash, Held>,
    /// The replicas that may have something to say.
    touched: BTreeSet<SliceHash>,
    /// Their adverts and fetches, which wait until the routes have settled.
    outgoing: VecDeque<Interest>,
    collection_limits: Limits,
    conflicts: Conflicts,
    timers: Timers<Timer>,
    events: VecDeque<(ClientId, Event)>,
}

impl Core {
    pub(crate) fn new(
        now: Instant,
        settings: Settings,
        node: Keypair,
        verifier: Verifier,
        seed: u64,
    ) -> Self {
        let Settings { forwarder: mut config, role, access, collections } = settings;
        config.transit = role == Role::Router;
        // The node's own two faces do not count against the limit.
        config.limits.faces = config.limits.faces.saturating_add(2);
        let mut rng = fastrand::Rng::with_seed(seed);
        let me = Identity { node, root: config.root.clone(), verifier };
        let mut forwarder =
            Forwarder::new(config, me.node.clone(), me.verifier.clone(), rng.u64(..));
        let [routing_face, node_face] =
            [(); 2].map(|()| forwarder.add_face(now, FaceSpec::app()).expect("room was made"));
        let mut core = Self {
            now,
            routing: Routing::new(now, me.clone(), (role, access), routing_face, rng.u64(..)),
            me,
            rng,
            forwarder,
            unsettled: false,
            routing_face,
            node_face,
            takers: BTreeMap::new(),
            clients: BTreeMap::new(),
            feeds: BTreeMap::new(),
            collections: BTreeMap::new(),
            touched: BTreeSet::new(),
            outgoing: VecDeque::new(),
            collection_limits: collections,
            conflicts: Conflicts::default(),
            timers: Timers::default(),
            events: VecDeque::new(),
        };
        core.take(&Routing::own_prefix(), routing_face);
        core.take(&fetch_prefix(&core.me.root, core.me.node.public()), node_face);
        core.hold_key(&core.me.node.clone());
        core
    }

    pub(crate) fn add_face(
        &mut self,
        now: Instant,
        spec: FaceSpec,
    ) -> Result<FaceId, TooManyFaces> {
        self.now = now;
        let face = self.forwarder.add_face(now, spec.clone())?;
        self.routing.on_face(now, face, &spec, &mut self.forwarder);
        Ok(face)
    }

    pub(crate) fn set_mtu(&mut self, face: FaceId, mtu: usize) {
        self.forwarder.set_mtu(face, mtu);
    }

    pub(crate) fn remove_face(&mut self, now: Instant, face: FaceId) {
        self.now = now;
        self.forwarder.remove_face(now, face);
        self.routing().on_face_removed(now, face);
    }

    pub(crate) fn receive(&mut self, now: Instant, face: FaceId, frame: Bytes) {
        self.now = now;
        self.forwarder.receive(now, face, frame);
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        self.now = now;
        if self.forwarder.next_deadline().is_some_and(|due| due <= now) {
            self.forwarder.handle_timeout(now);
        }
        if self.routing.next_deadline().is_some_and(|due| due <= now) {
            self.routing().handle_timeout(now);
        }
        for timer in self.timers.take_due(now) {
            match timer {
                Timer::Wake(client) => self.events.push_back((client, Event::Timer)),
                Timer::Request(client, name) => self.fail_request(client, name, Failure::TimedOut),
                Timer::Replica(slice) => _ = self.touch(slice).map(|it| it.handle_timeout(now)),
                Timer::Linger(slice) => self.drop_replica(slice),
            }
        }
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        let Self { forwarder, routing, timers, .. } = self;
        let deadlines =
            [forwarder.next_deadline(), routing.next_deadline(), timers.next_deadline()];
        deadlines.into_iter().flatten().min()
    }

    pub(crate) fn forwarder(&self) -> &Forwarder {
        &self.forwarder
    }

    pub(crate) fn forwarder_mut(&mut self) -> &mut Forwarder {
        &mut self.forwarder
    }

    /// The routing, to be changed.
    fn routing(&mut self) -> &mut Routing {
        self.unsettled = true;
        &mut self.routing
    }
}
