//! Carrying on without routers: nodes that have lost theirs route for each other over direct links.
//!
//! They run the routers' link-state protocol in a collection of their own, which exists only for
//! that time. Nothing passes between the mesh and a router.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast_forwarder::{FaceId, FaceRole, Forwarder, Instant};
use namecast_names::{Name, PublicKey};
use tracing::debug;

use super::link_state::LinkState;
use super::neighbours::Neighbour;
use super::notices::{DirectNotice, Notice};
use super::{Routing, channel};
use crate::collection::SliceHash;

/// How long the mesh outlasts the return of a router, which the others have yet to dial.
const LINGER: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct Mesh {
    pub(super) link_state: LinkState,
    /// The direct links whose far ends take part too.
    members: BTreeMap<PublicKey, FaceId>,
    /// Set once a router is back.
    ends_at: Option<Instant>,
}

impl Mesh {
    pub(super) fn slice(&self) -> SliceHash {
        self.link_state.replica.definition().slice()
    }

    /// The first hop and the cost of the path to each node that holds `prefix`.
    pub(super) fn paths_to(&self, prefix: &Name) -> impl Iterator<Item = (FaceId, u64)> {
        let paths = self.link_state.paths_to(prefix);
        paths.filter_map(|path| Some((*self.members.get(&path.via)?, path.cost)))
    }

    /// The parent in the tree of a collection at `position`.
    pub(super) fn toward(&self, position: u64) -> Option<FaceId> {
        self.members.get(&self.link_state.toward(position)?).copied()
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.link_state.next_deadline().into_iter().chain(self.ends_at).min()
    }
}

impl Routing {
    /// How many other nodes the mesh reaches, if this node takes part in one.
    pub(crate) fn mesh_size(&self) -> Option<usize> {
        self.mesh.as_ref().map(|mesh| mesh.link_state.paths().len())
    }

    pub(super) fn settle_mesh(&mut self, now: Instant, fw: &mut Forwarder) {
        let is_stranded = self.is_stranded();
        if is_stranded && self.mesh.is_none() {
            self.start_mesh(now);
        }
        let Some(mesh) = &mut self.mesh else { return };
        mesh.ends_at = (!is_stranded).then(|| mesh.ends_at.unwrap_or(now + LINGER));
        if mesh.ends_at.is_some_and(|end| end <= now) {
            return self.end_mesh(now, fw);
        }
        let takes_part = |it: &Neighbour| it.meshing && self.access.may_route(&it.key);
        let members: Vec<_> = self.direct_neighbours().filter(|(_, it)| takes_part(it)).collect();
        let rtt = |it: &Neighbour| it.cost().try_into().unwrap_or(u32::MAX);
        let links = members.iter().map(|(_, it)| (it.key, rtt(it))).collect();
        self.set_members(now, members.iter().map(|&(face, it)| (it.key, face)).collect(), fw);
        if let Some(mesh) = &mut self.mesh {
            mesh.link_state.set_links(now, links);
        }
        self.drain_replicas(now, fw);
        if let Some(moved) = self.mesh.as_mut().and_then(|it| it.link_state.update_paths(now)) {
            self.prefixes.mark_stale(moved);
            self.trees.mark_all_stale();
        }
    }

    /// Whether a direct link leads to a node that no router does.
    fn is_stranded(&self) -> bool {
        let is_routed = |neighbour: &Neighbour| {
            let prefix = self.me.root.child(&neighbour.key);
            self.link_state.as_ref().is_some_and(|state| state.paths_to(&prefix).next().is_some())
        };
        !self.has_uplink() && self.direct_neighbours().any(|(_, it)| !is_routed(it))
    }

    fn start_mesh(&mut self, now: Instant) {
        debug!("joining the mesh of direct links");
        let mut link_state = LinkState::new(now, "mesh", self.me.clone(), self.rng.u64(..));
        for announcement in self.prefixes.all_propagated() {
            link_state.set_prefix(now, announcement.prefix(), Some(announcement));
        }
        self.mesh = Some(Mesh { link_state, members: BTreeMap::new(), ends_at: None });
        self.tell_meshing(true);
    }

    fn end_mesh(&mut self, now: Instant, fw: &mut Forwarder) {
        debug!("leaving the mesh of direct links");
        self.set_members(now, BTreeMap::new(), fw);
        self.mesh = None;
        self.tell_meshing(false);
    }

    fn tell_meshing(&mut self, meshing: bool) {
        for &face in &self.direct_faces {
            self.neighbours.send(face, Notice::from(DirectNotice::Meshing(meshing)));
        }
    }

    fn set_members(
        &mut self,
        now: Instant,
        members: BTreeMap<PublicKey, FaceId>,
        fw: &mut Forwarder,
    ) {
        let Some(mesh) = self.mesh.as_mut().filter(|mesh| mesh.members != members) else { return };
        let before = std::mem::replace(&mut mesh.members, members);
        for &face in before.values().chain(mesh.members.values()) {
            let [was, is] = [&before, &mesh.members].map(|all| all.values().any(|&it| it == face));
            match (was, is) {
                (false, true) => mesh.link_state.replica.add_channel(now, channel(face)),
                (true, false) => mesh.link_state.replica.remove_channel(channel(face)),
                _ => continue,
            }
            fw.set_role(face, if is { FaceRole::Mesh } else { FaceRole::Direct });
            if let Some(neighbour) = self.neighbours.get_mut(face) {
                neighbour.meshed = is;
                neighbour
                    .joins
                    .iter()
                    .for_each(|&slice| self.trees.on_child_link_changed(slice, face));
            }
        }
        self.mark_direct_routes_stale();
        self.trees.mark_all_stale();
    }
}
