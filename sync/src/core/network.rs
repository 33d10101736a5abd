//! A node's forwarder, routing and direct links, kept in step with each other.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use namecast_forwarder::{
    FaceId, FaceInfo, FaceSpec, Forwarder, Instant, NextHop, Origin, Output, TooManyFaces,
};
use namecast_names::{Data, Interest, Keypair, Name, Packet};
use tracing::info;

use super::Settings;
use super::conflict::Conflicts;
use super::overview::{Refusals, RefusedLink};
use crate::collection::fetch_prefix;
use crate::collection::lookup::{Found, MAX_ROUTERS, Query};
use crate::direct::{Direct, DirectAction, DirectStatus};
use crate::routing::{
    Access, Announcement, Credential, NodeIdentity, Refusal, Role, Routing, RoutingEvent,
    is_routable,
};

/// The most applications on a node. A topic takes two, and so does a download.
const MAX_APPS: usize = 65_536;

pub(crate) struct Network {
    pub(super) me: NodeIdentity,
    pub(crate) forwarder: Forwarder,
    routing: Routing,
    direct: Option<Box<Direct>>,
    /// Whether routing has had an input since it last settled.
    unsettled: bool,
    /// Carries the routers' collection.
    routing_face: FaceId,
    /// Carries all other collections.
    pub(super) replica_face: FaceId,
    /// The application faces that take each prefix.
    app_routes: BTreeMap<Name, Vec<NextHop>>,
    pub(super) conflicts: Conflicts,
    pub(super) refusals: Refusals,
}

impl Network {
    pub(super) fn new(
        now: Instant,
        me: NodeIdentity,
        settings: Settings,
        rng: &mut fastrand::Rng,
    ) -> Self {
        let Settings { forwarder: mut config, role, access, direct, .. } = settings;
        config.transit = role == Role::Router;
        let mut forwarder =
            Forwarder::new(config, me.node.clone(), me.verifier.clone(), rng.u64(..));
        forwarder.set_app_limit(MAX_APPS);
        let [routing_face, replica_face] = [(); 2]
            .map(|()| forwarder.add_face(now, FaceSpec::app()).expect("a new forwarder has room"));
        let mut network = Self {
            routing: Routing::new(now, me.clone(), (role, access), routing_face, rng.u64(..)),
            me: me.clone(),
            forwarder,
            direct: None,
            unsettled: false,
            routing_face,
            replica_face,
            app_routes: BTreeMap::new(),
            conflicts: Conflicts::default(),
            refusals: Refusals::default(),
        };
        network.add_route(now, &Routing::own_prefix(), routing_face);
        network.add_route(now, &fetch_prefix(&me.root, me.node.public()), replica_face);
        network.add_key(&me.node);
        if direct {
            let face =
                network.forwarder.add_face(now, FaceSpec::app()).expect("a new forwarder has room");
            network.forwarder.report_usage();
            network.routing.enable_direct_links(face);
            network.direct = Some(Box::new(Direct::new(now, me, face, rng.u64(..))));
        }
        network
    }

    pub(crate) fn routing(&self) -> &Routing {
        &self.routing
    }

    pub(super) fn routing_mut(&mut self) -> &mut Routing {
        self.unsettled = true;
        &mut self.routing
    }

    pub(super) fn add_face(
        &mut self,
        now: Instant,
        spec: FaceSpec,
    ) -> Result<FaceId, TooManyFaces> {
        let added = self.forwarder.add_face(now, spec.clone());
        match added {
            Ok(face) => self.routing.on_face(now, face, &spec, &mut self.forwarder),
            Err(_) => {
                self.on_refused(now, RefusedLink::new(spec.peer, spec.uri, Refusal::TooManyFaces))
            }
        }
        added
    }

    /// Why an open link is of no use. A node that dials again after a refusal does not count as
    /// served before the two have spoken.
    pub(crate) fn refusal(&self, face: &FaceInfo) -> Option<Refusal> {
        let peer = face.peer.filter(|_| self.routing.is_greeting(face.id));
        self.routing.refusal(face.id).or_else(|| self.refusals.last_of(peer?).cloned())
    }

    #[cfg_attr(target_family = "wasm", expect(dead_code))]
    pub(crate) fn set_access(&mut self, access: Access) {
        self.routing.set_access(access, &self.forwarder);
    }

    fn on_refused(&mut self, now: Instant, link: RefusedLink) {
        let peer = link.peer.map_or("a plain face".to_owned(), |key| key.to_string());
        info!("the link with {peer} at {} was refused: {}", link.uri, link.reason);
        self.refusals.record(now, link);
    }

    pub(super) fn add_direct_face(
        &mut self,
        now: Instant,
        spec: FaceSpec,
        address: SocketAddr,
    ) -> Option<FaceId> {
        let node = spec.peer?;
        let direct = self.direct.as_mut().filter(|direct| direct.awaits(node))?;
        let face = self.forwarder.add_face(now, spec).ok()?;
        self.routing.on_direct_face(face, &mut self.forwarder);
        direct.on_link(now, (node, address), face, &mut self.routing);
        Some(face)
    }

    /// Notes where the packets of a QUIC face come from now.
    pub(crate) fn on_address(&mut self, face: FaceId, address: SocketAddr) {
        self.routing_mut().on_address(face, address);
    }

    /// Notes the addresses of the socket from which direct links are made.
    #[cfg(all(feature = "node", not(target_family = "wasm")))]
    pub(crate) fn set_local_addresses(&mut self, addresses: Vec<SocketAddr>) {
        if let Some(direct) = &mut self.direct {
            direct.set_local_addresses(addresses);
        }
    }

    pub(super) fn direct_status(&self) -> DirectStatus {
        self.direct.as_ref().map(|direct| direct.status(&self.routing)).unwrap_or_default()
    }

    /// Whether the packets for this application face go to [`Self::on_forwarded`].
    pub(super) fn has_face(&self, face: FaceId) -> bool {
        face == self.routing_face || self.direct.as_ref().is_some_and(|it| it.face == face)
    }

    pub(super) fn remove_face(&mut self, now: Instant, face: FaceId) {
        if let Some(direct) = &mut self.direct {
            direct.on_face_removed(now, face);
        }
        if let Some(reason) = self.routing.refusal(face)
            && let Some(FaceInfo { peer, uri, .. }) = self.forwarder.face(face)
        {
            self.on_refused(now, RefusedLink::new(peer, uri, reason));
        }
        self.forwarder.remove_face(now, face);
        self.routing_mut().on_face_removed(now, face);
    }

    pub(super) fn handle_timeout(&mut self, now: Instant) {
        if self.forwarder.next_deadline().is_some_and(|due| due <= now) {
            self.forwarder.handle_timeout(now);
        }
        if self.routing.next_deadline().is_some_and(|due| due <= now) {
            self.routing_mut().handle_timeout(now);
        }
        if let Some(direct) = self.direct.as_mut().filter(|it| it.next_deadline() <= now) {
            direct.tick(now, &self.routing, &self.forwarder);
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        let direct = self.direct.as_ref().map(|direct| direct.next_deadline());
        [self.forwarder.next_deadline(), self.routing.next_deadline(), direct]
            .into_iter()
            .flatten()
            .min()
    }

    /// Brings the routes, and then the direct links, up to date. Returns whether that was needed.
    pub(super) fn settle(&mut self, now: Instant) -> bool {
        let unsettled = std::mem::take(&mut self.unsettled);
        if unsettled {
            self.routing.settle(now, &mut self.forwarder);
        }
        let Self { direct, routing, forwarder, .. } = self;
        unsettled || direct.as_mut().is_some_and(|it| it.advance(now, routing, forwarder))
    }

    pub(super) fn poll_direct(&mut self) -> Option<DirectAction> {
        self.direct.as_mut()?.poll()
    }

    pub(super) fn poll_routing(&mut self) -> Option<RoutingEvent> {
        self.routing.poll()
    }

    /// Passes on to routing what the forwarder says of links and registrations.
    pub(super) fn on_forwarded(&mut self, now: Instant, output: Output) {
        self.unsettled = true;
        let Self { routing, forwarder: fw, me, direct, .. } = self;
        // A stock client has no key to sign with, so its prefix under one stays on this node.
        let is_routed = |prefix: &Name| is_routable(prefix, &me.root) && prefix.author().is_none();
        match output {
            Output::Deliver { face, packet, .. }
                if let Some(direct) = direct.as_mut().filter(|it| it.face == face) =>
            {
                direct.on_packet(now, packet, routing, fw);
            }
            Output::Deliver { from, packet, .. } => routing.on_packet(now, from, packet, fw),
            Output::LinkUp { face, peer: Some(key) } => routing.on_native(now, face, key, fw),
            Output::LinkUp { face, peer: None } => routing.on_plain(now, face, fw),
            Output::LinkDown { face } => routing.on_link_down(now, face),
            Output::Delay { face, rtt } => routing.on_delay(face, rtt),
            Output::Message { face, message } => routing.on_message(now, face, &message, fw),
            Output::Registered { prefix } if is_routed(&prefix) => {
                routing.add_prefix(Announcement::new(prefix));
            }
            Output::Unregistered { prefix } if is_routed(&prefix) => routing.remove_prefix(&prefix),
            _ => {}
        }
    }

    /// The transport has met another node with this one's key.
    pub(crate) fn on_own_key(&mut self, now: Instant) {
        self.conflicts.notice(now);
    }

    /// Sends a replica's packet.
    pub(super) fn send(&mut self, now: Instant, packet: Packet) {
        self.forwarder.submit(now, self.replica_face, packet);
    }

    /// Attracts everything under `key` to this node.
    pub(super) fn add_key(&mut self, key: &Keypair) {
        let pass = Credential::from_author(key, &self.me.node.public());
        self.announce(self.me.root.child(&key.public()), key);
        self.routing_mut().add_credential(pass);
    }

    pub(super) fn remove_key(&mut self, key: &Keypair) {
        let prefix = self.me.root.child(&key.public());
        let pass = Credential::from_author(key, &self.me.node.public());
        self.routing_mut().remove_prefix(&prefix);
        self.routing_mut().remove_credential(&pass);
    }

    /// Attracts `prefix` to this node, on the word of `key` if the prefix lies under one.
    pub(super) fn announce(&mut self, prefix: Name, key: &Keypair) {
        let announcement = Announcement::new(prefix).delegate(key, self.me.node.public());
        self.routing_mut().add_prefix(announcement);
    }

    /// Routes `prefix` to an application face.
    pub(super) fn add_route(&mut self, now: Instant, prefix: &Name, face: FaceId) {
        let hops = self.app_routes.entry(prefix.clone()).or_default();
        hops.push(NextHop { face, cost: 0 });
        self.forwarder.set_routes(now, prefix, Origin::App, hops);
    }

    pub(super) fn remove_route(&mut self, now: Instant, prefix: &Name, face: FaceId) {
        let Some(hops) = self.app_routes.get_mut(prefix) else { return };
        hops.retain(|hop| hop.face != face);
        self.forwarder.set_routes(now, prefix, Origin::App, hops);
        if hops.is_empty() {
            self.app_routes.remove(prefix);
        }
    }

    /// The collections that this node knows to match `query`, and the routers that may know more.
    pub(crate) fn find(&self, query: &Query) -> Found {
        let mut routers: Vec<_> = self.routing.routers().collect();
        routers.sort_by_key(|&(_, round_trip)| round_trip);
        Found {
            definitions: self.routing.find(query).cloned().collect(),
            routers: routers.into_iter().map(|(router, _)| router).take(MAX_ROUTERS).collect(),
        }
    }

    pub(super) fn answer_lookup(&self, interest: &Interest) -> Option<Data> {
        let query = Query::parse(&self.me.root, self.me.node.public(), interest.name())?;
        self.find(&query).seal(interest.name())
    }
}
