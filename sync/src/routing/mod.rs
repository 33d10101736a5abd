//! Automatic routing: link state between routers, default routes for leaves, and a multicast tree
//! for each collection's adverts.
//!
//! Inputs change what is known and mark what that affects. [`Routing::settle`] then brings the
//! forwarder's routes and the neighbours up to date, once for a whole burst of changes.

mod access;
mod announcement;
mod direct;
mod directory;
mod features;
mod graph;
mod keepers;
mod link_state;
mod links;
mod mesh;
mod neighbours;
mod notices;
mod prefixes;
mod refusal;
mod settle;
mod trees;
mod watches;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use namecast_forwarder::{FaceId, Forwarder, Instant, Timers};
use namecast_names::{Component, Keypair, Name, Packet, PublicKey, Verifier};
use tracing::debug;

pub(crate) use self::access::Credential;
use self::access::Relation;
pub use self::access::{Access, Role};
pub(crate) use self::announcement::{Announcement, can_be_root, is_routable};
use self::directory::Directory;
pub(crate) use self::directory::{Coverage, DirectoryNotice};
pub(crate) use self::keepers::KeepPrefixes;
use self::link_state::LinkState;
use self::mesh::Mesh;
use self::neighbours::{Neighbour, Neighbours};
use self::notices::Notice;
use self::prefixes::Prefixes;
pub use self::refusal::Refusal;
use self::trees::{Branch, Trees};
use crate::collection::lookup::{MAX_DEFINITIONS, Query};
use crate::collection::{Channel, Definition, SliceHash, advert_prefix, slice_of};

/// The most invites that a node keeps to show, beside one pass for each of its applications.
const MAX_PASSES: usize = 8192;

/// What routing reports to the rest of the node.
#[derive(Debug)]
pub(crate) enum RoutingEvent {
    /// This face's far end was not admitted in time, or has stopped acknowledging notices.
    Close(FaceId),
    /// The local replica of a collection has a new path to the other members.
    Grafted(SliceHash),
    /// A neighbour has joined a collection through this node, or a router offers it for keeping.
    Offered(Definition),
    /// Another running node has this node's key.
    KeyConflict,
    /// The node has gained its first usable link, or lost its last.
    Connected(bool),
    /// News for the application on this face, which watches a pattern.
    Directory(FaceId, DirectoryNotice),
}

/// A node's key and root prefix, and its signature checker.
#[derive(Clone, Debug)]
pub(crate) struct NodeIdentity {
    pub(crate) node: Keypair,
    pub(crate) root: Name,
    pub(crate) verifier: Verifier,
}

impl NodeIdentity {
    /// The prefix of all adverts.
    pub(crate) fn adverts(&self) -> Name {
        self.root.child(Component::keyword("sync"))
    }

    pub(crate) fn adverts_of(&self, slice: SliceHash) -> Name {
        advert_prefix(&self.root, slice)
    }
}

/// One node's routing.
#[derive(Debug)]
pub(crate) struct Routing {
    me: NodeIdentity,
    role: Role,
    access: Access,
    /// The application face that the routers' collection uses.
    face: FaceId,
    neighbours: Neighbours,
    /// Dialled faces to forwarders that know nothing of Namecast.
    plain_uplinks: BTreeSet<FaceId>,
    /// The faces, plain ones too, that take what has no other route.
    uplinks: BTreeSet<FaceId>,
    /// The quickest face to each neighbouring router.
    peers: BTreeMap<PublicKey, FaceId>,
    links_changed: bool,
    connected: bool,
    /// The faces that have yet to be admitted, and when each is closed for that.
    unadmitted: BTreeSet<FaceId>,
    admissions: Timers<FaceId>,
    passes: BTreeSet<Credential>,
    prefixes: Prefixes,
    trees: Trees,
    directory: Directory,
    /// Leaves have none.
    link_state: Option<LinkState>,
    /// The application face that arranges direct links, if this node makes any.
    signalling_face: Option<FaceId>,
    direct_faces: BTreeSet<FaceId>,
    /// The routing among direct links, while no router can be reached.
    mesh: Option<Mesh>,
    rng: fastrand::Rng,
    events: VecDeque<RoutingEvent>,
}

impl Routing {
    pub(crate) fn new(
        now: Instant,
        me: NodeIdentity,
        (role, access): (Role, Access),
        face: FaceId,
        seed: u64,
    ) -> Self {
        let is_router = role == Role::Router;
        Self {
            link_state: is_router.then(|| LinkState::new(now, "routing", me.clone(), seed)),
            me,
            role,
            access,
            face,
            neighbours: Neighbours::default(),
            plain_uplinks: BTreeSet::new(),
            uplinks: BTreeSet::new(),
            peers: BTreeMap::new(),
            links_changed: false,
            connected: false,
            unadmitted: BTreeSet::new(),
            admissions: Timers::default(),
            passes: BTreeSet::new(),
            prefixes: Prefixes::default(),
            trees: Trees::default(),
            directory: Directory::default(),
            signalling_face: None,
            direct_faces: BTreeSet::new(),
            mesh: None,
            rng: fastrand::Rng::with_seed(!seed),
            events: VecDeque::new(),
        }
    }

    /// The prefix that the forwarder must route to this routing's face.
    pub(crate) fn own_prefix() -> Name {
        LinkState::base()
    }

    /// Announces a prefix from this node. Claims are counted, and each needs a [`Self::remove_prefix`].
    pub(crate) fn add_prefix(&mut self, announcement: Announcement) {
        self.prefixes.add_prefix(announcement);
    }

    pub(crate) fn remove_prefix(&mut self, prefix: &Name) {
        self.prefixes.remove_prefix(prefix);
    }

    pub(crate) fn join(&mut self, definition: &Definition) {
        self.trees.join(definition, Branch::Local);
    }

    pub(crate) fn leave(&mut self, slice: SliceHash) {
        self.trees.leave(slice, Branch::Local);
    }

    /// Says whether the local replica of a collection holds anything.
    pub(crate) fn set_has_entries(&mut self, slice: SliceHash, has_entries: bool) {
        self.trees.set_has_entries(slice, has_entries);
    }

    /// Asks the other routers to offer this one the collections under `prefixes`.
    pub(crate) fn keep(&mut self, now: Instant, prefixes: KeepPrefixes) {
        if let Some(link_state) = &mut self.link_state {
            link_state.keep(now, prefixes);
        }
    }

    /// Whether a collection is in use here, or at a router that offers it to this one.
    pub(crate) fn is_in_use(&self, slice: SliceHash) -> bool {
        self.trees.in_use(slice, &self.neighbours).is_some()
            || self.link_state.as_ref().is_some_and(|state| state.is_offered(slice))
    }

    /// Shows `pass` to each closed node that this one dials.
    pub(crate) fn add_credential(&mut self, pass: Credential) {
        if self.passes.len() >= MAX_PASSES {
            return debug!("dropped a pass: this node holds {MAX_PASSES} already");
        }
        if !self.passes.insert(pass.clone()) {
            return;
        }
        let asking = self.neighbours.iter().filter(|(_, neighbour)| neighbour.wants_passes);
        for face in asking.map(|(face, _)| face).collect::<Vec<_>>() {
            self.neighbours.send(face, Notice::Pass(pass.clone()));
        }
    }

    pub(crate) fn remove_credential(&mut self, pass: &Credential) {
        self.passes.remove(pass);
    }

    /// Takes a packet of the routers' collection, or of the mesh's. Interests count only from a
    /// neighbour that shares that collection.
    pub(crate) fn on_packet(
        &mut self,
        now: Instant,
        from: FaceId,
        packet: Packet,
        fw: &mut Forwarder,
    ) {
        let (sender, slice) =
            (self.neighbours.get(from), slice_of(&LinkState::base(), packet.name()));
        let (LinkState { replica, .. }, from_peer) = match (&mut self.mesh, &mut self.link_state) {
            (Some(mesh), _) if slice == Some(mesh.slice()) => {
                (&mut mesh.link_state, sender.is_some_and(|it| it.meshed))
            }
            (_, Some(state)) => (state, sender.and_then(Neighbour::in_use) == Some(Relation::Peer)),
            _ => return,
        };
        match packet {
            // The routers' collection is named after the root.
            Packet::Interest(_) if from_peer && slice.is_some_and(|it| it != replica.slice()) => {
                self.on_root(from, None);
            }
            Packet::Interest(interest) if from_peer => match replica.on_fetch(now, &interest) {
                Some(data) => fw.submit(now, self.face, Packet::Data(data)),
                None => replica.on_advert(now, channel(from), &interest),
            },
            Packet::Interest(_) => debug!("dropped a routing Interest: face {from} is not a peer"),
            Packet::Data(data) => replica.on_data(now, &data),
            Packet::Nack(interest, _) => replica.on_failure(now, interest.name()),
        }
    }

    pub(crate) fn handle_timeout(&mut self, now: Instant) {
        for face in self.admissions.take_due(now) {
            debug!("closing face {face}: it showed no valid pass in time");
            self.events.push_back(RoutingEvent::Close(face));
        }
        if let Some(link_state) = &mut self.link_state {
            link_state.handle_timeout(now);
        }
        if let Some(mesh) = &mut self.mesh {
            mesh.link_state.handle_timeout(now);
        }
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        let link_state = self.link_state.as_ref().and_then(LinkState::next_deadline);
        let links = [self.neighbours.next_deadline(), self.admissions.next_deadline()];
        let mesh = self.mesh.as_ref().and_then(Mesh::next_deadline);
        links.into_iter().chain([link_state, mesh]).flatten().min()
    }

    pub(crate) fn poll(&mut self) -> Option<RoutingEvent> {
        self.events.pop_front()
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.connected
    }

    pub(crate) fn has_uplink(&self) -> bool {
        !self.uplinks.is_empty()
    }

    /// Whether a neighbour has yet to say what it is, and so may turn out to be a router.
    pub(crate) fn awaits_role(&self) -> bool {
        self.neighbours.iter().any(|(_, it)| it.up && it.relation.is_none())
    }

    /// The collections whose adverts pass through this node.
    pub(crate) fn collections(&self) -> impl Iterator<Item = &Definition> {
        self.trees.definitions()
    }

    /// The first few of [`Self::collections`] that match `query`.
    pub(crate) fn find(&self, query: &Query) -> impl Iterator<Item = &Definition> {
        let slices = match query {
            Query::Name(name) => self.trees.named(name).take(MAX_DEFINITIONS).collect(),
            Query::Slice(slice) => vec![*slice],
        };
        slices.into_iter().filter_map(|slice| self.trees.definition(&slice))
    }

    /// The uplinks and peers that are in use.
    pub(crate) fn routing_neighbours(&self) -> impl Iterator<Item = PublicKey> {
        let routes =
            |it: &Neighbour| matches!(it.in_use(), Some(Relation::Uplink | Relation::Peer));
        self.neighbours.iter().filter(move |(_, it)| routes(it)).map(|(_, it)| it.key)
    }

    /// The other routers that this one can reach, and the round trip to each.
    pub(crate) fn routers(&self) -> impl Iterator<Item = (PublicKey, Duration)> {
        let paths = self.link_state.iter().flat_map(LinkState::paths);
        paths.map(|(&router, path)| (router, Duration::from_micros(path.cost)))
    }

    /// The closed nodes that this one has dialled, and that do not serve it.
    pub(crate) fn shut_out_by(&self) -> impl Iterator<Item = PublicKey> {
        let closed = self.neighbours.iter().filter(|(_, it)| it.wants_passes && !it.accepted_pass);
        closed.map(|(_, neighbour)| neighbour.key)
    }

    /// The features that each neighbour has declared.
    pub(crate) fn features(&self) -> impl Iterator<Item = (FaceId, Vec<String>)> {
        self.neighbours.iter().map(|(face, it)| (face, it.features.names().to_vec()))
    }

    /// How many entries the routers' collection holds, tombstones included.
    pub(crate) fn entries(&self) -> usize {
        self.link_state.as_ref().map_or(0, |link_state| link_state.replica.slots())
    }

    /// The neighbours in use, and the round trip to each once it has been measured.
    pub(crate) fn links(&self) -> impl Iterator<Item = (PublicKey, Option<Duration>)> {
        let in_use = self.neighbours.iter().filter(|(_, it)| it.in_use().is_some());
        in_use.map(|(_, neighbour)| (neighbour.key, neighbour.rtt))
    }
}

fn channel(face: FaceId) -> Channel {
    Channel(face.into())
}
