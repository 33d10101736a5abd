//! Routing over direct links: each leads to its far end's own prefixes, and to nothing else.
//!
//! The two ends show each other their announcements without signing them over, so neither can
//! attract the other's traffic anywhere.

use std::net::SocketAddr;

use namecast_forwarder::{FaceId, FaceRole, Forwarder, Instant, NextHop, Origin};
use namecast_names::{Component, Name, PublicKey};
use tracing::debug;

use super::access::Relation;
use super::announcement::Announcement;
use super::features::DIRECT;
use super::links::MAX_PREFIXES;
use super::neighbours::Neighbour;
use super::notices::{DirectNotice, Notice};
use super::prefixes::PrefixUpdate;
use super::{NodeIdentity, Routing};

/// A direct link comes after this node's own leaves, and before any path through routers.
const DIRECT_COST: u64 = 2;
/// The mesh comes after those paths. It comes before the default routes, since a relay that has
/// just returned does not have everyone yet.
const MESH_COST: u64 = 100_000_000;
const DEFAULT_COST: u64 = 2 * MESH_COST;

impl NodeIdentity {
    /// The prefix under which the node that holds `key` is asked for a direct link.
    pub(crate) fn signalling(&self, key: &PublicKey) -> Name {
        self.root.child(key).child(Component::keyword("direct"))
    }
}

impl Routing {
    /// Declares that this node makes direct links, which the application on `face` arranges.
    pub(crate) fn enable_direct_links(&mut self, face: FaceId) {
        self.signalling_face = Some(face);
    }

    /// Takes a face that was punched, before it comes up.
    pub(crate) fn on_direct_face(&mut self, face: FaceId, fw: &mut Forwarder) {
        self.direct_faces.insert(face);
        fw.set_role(face, FaceRole::Direct);
    }

    /// Moves the traffic of both ends off a direct link, so that closing it loses nothing.
    pub(crate) fn retire(&mut self, now: Instant, face: FaceId) {
        self.neighbours.send(face, Notice::from(DirectNotice::Retiring));
        self.update(now, face, |neighbour| neighbour.retiring = true);
    }

    /// Notes where a neighbour's packets come from now.
    pub(crate) fn on_address(&mut self, face: FaceId, address: SocketAddr) {
        if let Some(neighbour) = self.neighbours.get_mut(face) {
            neighbour.address = Some(address);
            self.report_address(face);
        }
    }

    /// This node's addresses, as the routers in use see them.
    pub(crate) fn observed(&self) -> impl Iterator<Item = SocketAddr> {
        self.neighbours.iter().filter_map(|(_, it)| it.in_use().and(it.observed))
    }

    /// The proof that `key` is on this node, or on a leaf of it.
    pub(crate) fn announcement_of(&self, key: &PublicKey) -> Option<&Announcement> {
        self.prefixes.propagated(&self.me.root.child(key))
    }

    /// Whether a node may be given a direct link: it is admitted, and has no link in use.
    pub(crate) fn may_link(&self, node: &PublicKey) -> bool {
        self.access.admits(node) && self.links().all(|(neighbour, _)| neighbour != *node)
    }

    /// How many direct links are in use.
    pub(crate) fn direct_links(&self) -> usize {
        self.direct_neighbours().count()
    }

    /// Whether any router is in use.
    pub(crate) fn has_router(&self) -> bool {
        self.has_uplink() || !self.peers.is_empty()
    }

    pub(super) fn on_direct_link(&mut self, now: Instant, face: FaceId) {
        for announcement in
            self.prefixes.all_propagated().filter(|it| it.prefix().author().is_some())
        {
            self.neighbours.send(face, Notice::Announce(announcement.clone()));
        }
        if self.mesh.is_some() {
            self.neighbours.send(face, Notice::from(DirectNotice::Meshing(true)));
        }
        self.update(now, face, |neighbour| neighbour.relation = Some(Relation::Direct));
    }

    pub(super) fn on_direct_announce(&mut self, face: FaceId, announcement: Announcement) {
        let Some(neighbour) = self.neighbours.get_mut(face) else { return };
        let (prefix, key) = (announcement.prefix(), neighbour.key);
        if neighbour.prefixes.len() >= MAX_PREFIXES {
            debug!("refused to route {prefix} directly to {key}: it has too many prefixes");
        } else if announcement.proved_holder(&self.me.root, &self.me.verifier) != Some(key) {
            debug!("refused to route {prefix} directly to {key}: it has not proved that prefix");
        } else {
            debug!("routing {prefix} directly to {key}");
            neighbour.prefixes.insert(prefix.clone());
            self.prefixes.mark_stale([prefix.clone()]);
        }
    }

    pub(super) fn on_direct_notice(&mut self, now: Instant, face: FaceId, notice: DirectNotice) {
        let Some(neighbour) = self.neighbours.get_mut(face) else { return };
        let is_direct = neighbour.relation == Some(Relation::Direct);
        match notice {
            // Only dialled links share the socket from which direct links are made.
            DirectNotice::Observed(address) if neighbour.dialled && !is_direct => {
                debug!("{} sees this node at {address}", neighbour.key);
                neighbour.observed = Some(address);
            }
            DirectNotice::Meshing(meshing) if is_direct => neighbour.meshing = meshing,
            DirectNotice::Retiring if is_direct => {
                self.update(now, face, |neighbour| neighbour.retiring = true);
            }
            _ => debug!("ignored {notice:?} from {}: not on this kind of link", neighbour.key),
        }
    }

    /// Tells a caller that makes direct links where its packets come from.
    pub(super) fn report_address(&mut self, face: FaceId) {
        let wants = |it: &&Neighbour| it.features.has(DIRECT) && !it.dialled;
        if let Some(address) = self.neighbours.get(face).filter(wants).and_then(|it| it.address)
            && !self.direct_faces.contains(&face)
        {
            self.neighbours.send(face, Notice::from(DirectNotice::Observed(address)));
        }
    }

    /// The routes to `prefix` over direct links. They hide the default routes, so those follow
    /// them, for when a link is silent or refuses.
    pub(super) fn direct_hops(&self, prefix: &Name) -> Vec<NextHop> {
        let holds = |(_, it): &(FaceId, &Neighbour)| it.prefixes.contains(prefix);
        let direct = self.direct_neighbours().filter(holds).map(|(face, _)| (face, DIRECT_COST));
        let mesh = self.mesh.iter().flat_map(|mesh| mesh.paths_to(prefix));
        let mut hops: Vec<_> =
            direct.chain(mesh.map(|(face, cost)| (face, MESH_COST + cost))).collect();
        if !hops.is_empty() {
            let cost = |face| self.neighbours.get(face).map_or(DEFAULT_COST, Neighbour::cost);
            hops.extend(self.uplinks.iter().map(|&face| (face, DEFAULT_COST + cost(face))));
        }
        hops.into_iter().map(|(face, cost)| NextHop { face, cost }).collect()
    }

    pub(super) fn mark_direct_routes_stale(&mut self) {
        let neighbours = self.direct_faces.iter().filter_map(|&face| self.neighbours.get(face));
        let mesh = self.mesh.iter().flat_map(|mesh| mesh.link_state.prefixes());
        self.prefixes.mark_stale(neighbours.flat_map(|it| &it.prefixes).chain(mesh).cloned());
    }

    /// Has this node answer for the keys on this machine. A leaf elsewhere answers for itself.
    pub(super) fn route_lookups(&self, now: Instant, update: &PrefixUpdate, fw: &mut Forwarder) {
        if let Some(face) = self.signalling_face
            && let Some(key) =
                update.prefix.author().filter(|it| update.prefix == self.me.root.child(it))
        {
            let is_local = |&leaf| fw.face(leaf).is_some_and(|leaf| leaf.local);
            let is_here = update.is_own || update.leaves.iter().any(is_local);
            let hop = is_here.then_some(NextHop { face, cost: 0 });
            fw.set_routes(now, &self.me.signalling(&key), Origin::App, hop.as_slice());
        }
    }

    /// The direct links in use.
    pub(super) fn direct_neighbours(&self) -> impl Iterator<Item = (FaceId, &Neighbour)> {
        let all =
            self.direct_faces.iter().filter_map(|&face| Some((face, self.neighbours.get(face)?)));
        all.filter(|(_, neighbour)| neighbour.in_use().is_some())
    }
}
