//! Turning what routing knows into the forwarder's routes, and into notices.

use std::collections::{BTreeMap, BTreeSet};

use namecast_forwarder::{FaceId, Forwarder, Instant, NextHop, Origin};
use namecast_names::Name;

use super::access::Relation;
use super::link_state::LinkStateChange;
use super::neighbours::Neighbour;
use super::notices::Notice;
use super::prefixes::PrefixUpdate;
use super::{Routing, RoutingEvent, channel};
use crate::collection::Action;

/// A plain forwarder has no measured delay, and is used when no native uplink will do.
const PLAIN_COST: u64 = 10_000_000;

impl Routing {
    /// Acts on everything that has changed since the last call.
    pub(crate) fn settle(&mut self, now: Instant, fw: &mut Forwarder) {
        if std::mem::take(&mut self.links_changed) {
            self.settle_uplinks(now, fw);
            self.settle_peers(now);
        }
        self.settle_link_state(now, fw);
        self.settle_mesh(now, fw);
        while let Some(update) = self.prefixes.refresh(|face| self.neighbours.is_in_use(face)) {
            self.settle_prefix(now, update, fw);
        }
        self.settle_trees(now, fw);
        self.settle_directory();
        // The steps above may have written link-state entries, which have to be advertised.
        self.drain_replicas(now, fw);
        for (face, message) in self.neighbours.poll_transmit(now) {
            match message {
                Some(message) => fw.send_message(now, face, message),
                None => self.events.push_back(RoutingEvent::Close(face)),
            }
        }
    }

    fn in_use_as(&self, relation: Relation) -> impl Iterator<Item = (FaceId, &Neighbour)> {
        self.neighbours.iter().filter(move |(_, it)| it.in_use() == Some(relation))
    }

    fn settle_uplinks(&mut self, now: Instant, fw: &mut Forwarder) {
        let native = self.in_use_as(Relation::Uplink).map(|(face, it)| (face, it.cost()));
        let plain = self.plain_uplinks.iter().map(|&face| (face, PLAIN_COST));
        let hops: Vec<_> = native.chain(plain).map(|(face, cost)| NextHop { face, cost }).collect();
        fw.set_routes(now, &Name::EMPTY, Origin::Routing, &hops);

        let uplinks: BTreeSet<_> = hops.iter().map(|hop| hop.face).collect();
        let connected = !uplinks.is_empty() || self.links().next().is_some();
        if std::mem::replace(&mut self.connected, connected) != connected {
            tracing::debug!("this node is {}", if connected { "connected" } else { "cut off" });
            self.events.push_back(RoutingEvent::Connected(connected));
        }
        if uplinks != self.uplinks {
            self.uplinks = uplinks;
            self.mark_direct_routes_stale();
            self.trees.mark_all_stale();
        }
    }

    fn settle_peers(&mut self, now: Instant) {
        let mut quickest = BTreeMap::new();
        for (face, peer) in self.in_use_as(Relation::Peer).filter(|(_, it)| it.rtt.is_some()) {
            let link = (peer.cost(), face);
            quickest.entry(peer.key).and_modify(|best| *best = link.min(*best)).or_insert(link);
        }
        let Some(link_state) = &mut self.link_state else { return };
        let rtt = |cost: u64| cost.try_into().unwrap_or(u32::MAX);
        link_state.set_links(now, quickest.iter().map(|(&key, link)| (key, rtt(link.0))).collect());

        let peers = quickest.into_iter().map(|(key, (_, face))| (key, face)).collect();
        if peers != self.peers {
            self.peers = peers;
            self.prefixes.mark_stale(link_state.prefixes().cloned());
            self.trees.mark_all_stale();
        }
    }

    fn settle_link_state(&mut self, now: Instant, fw: &mut Forwarder) {
        self.drain_replicas(now, fw);
        if let Some(moved) = self.link_state.as_mut().and_then(|state| state.update_paths(now)) {
            self.prefixes.mark_stale(moved);
            self.trees.mark_all_stale();
        }
    }

    pub(super) fn drain_replicas(&mut self, now: Instant, fw: &mut Forwarder) {
        let mesh = self.mesh.as_mut().map(|mesh| &mut mesh.link_state);
        for link_state in self.link_state.iter_mut().chain(mesh) {
            while let Some(action) = link_state.replica.poll() {
                match action {
                    Action::Send { channel: wanted, interest } => {
                        let mut faces = self.neighbours.iter().map(|(face, _)| face);
                        if let Some(face) = faces.find(|&face| channel(face) == wanted) {
                            fw.send_direct(now, self.face, face, interest);
                        }
                    }
                    Action::Changed(change) => {
                        match link_state.on_changed(now, change.author, &change.path) {
                            Some(LinkStateChange::Origins(prefixes)) => {
                                self.prefixes.mark_stale(prefixes)
                            }
                            Some(LinkStateChange::Keepers) => self.trees.mark_all_stale(),
                            Some(LinkStateChange::Offered(it)) => {
                                self.events.push_back(RoutingEvent::Offered(it))
                            }
                            Some(LinkStateChange::KeyConflict) => {
                                self.events.push_back(RoutingEvent::KeyConflict)
                            }
                            None => {}
                        }
                    }
                    Action::Full => {
                        tracing::warn!("the routing table is full, so routes are missing")
                    }
                    _ => {}
                }
            }
        }
    }

    fn settle_prefix(&mut self, now: Instant, update: PrefixUpdate, fw: &mut Forwarder) {
        self.route_lookups(now, &update, fw);
        let PrefixUpdate { prefix, is_own, leaves, announcement_changed } = update;
        let near = leaves.into_iter().map(|face| NextHop { face, cost: 1 });
        let far = self.link_state.iter().flat_map(|state| state.paths_to(&prefix));
        let far = far.filter_map(|path| {
            Some(NextHop { face: *self.peers.get(&path.via)?, cost: 1 + path.cost })
        });
        let mut hops: Vec<_> = near.chain(far).chain(self.direct_hops(&prefix)).collect();
        hops.sort_by_key(|hop| (hop.face, hop.cost));
        // Keeps each face's lowest cost.
        hops.dedup_by_key(|hop| hop.face);
        fw.set_routes(now, &prefix, Origin::Routing, &hops);
        self.directory.set_routed(&self.me.root, &prefix, is_own || !hops.is_empty());
        if announcement_changed {
            self.propagate(now, &prefix, fw);
        }
    }

    fn propagate(&mut self, now: Instant, prefix: &Name, fw: &mut Forwarder) {
        let announcement = self.prefixes.propagated(prefix);
        if let Some(link_state) = &mut self.link_state {
            link_state.set_prefix(now, prefix, announcement);
        }
        if let Some(mesh) = &mut self.mesh {
            mesh.link_state.set_prefix(now, prefix, announcement);
        }
        for &face in self.direct_faces.iter().filter(|_| prefix.author().is_some()) {
            let own = announcement.cloned().map(Notice::Announce);
            self.neighbours.send(face, own.unwrap_or_else(|| Notice::Withdraw(prefix.clone())));
        }
        for &face in &self.plain_uplinks {
            match announcement {
                Some(_) => fw.register_upstream(now, face, prefix),
                None => fw.unregister_upstream(now, face, prefix),
            }
        }
        // An uplink that is down gets the notice too, once it is back.
        let uplinks =
            self.neighbours.iter().filter(|(_, it)| it.relation == Some(Relation::Uplink));
        for (face, key) in uplinks.map(|(face, it)| (face, it.key)).collect::<Vec<_>>() {
            let handed = announcement.map(|it| it.clone().delegate(&self.me.node, key));
            let notice = handed.map_or_else(|| Notice::Withdraw(prefix.clone()), Notice::Announce);
            self.neighbours.send(face, notice);
        }
    }

    fn settle_trees(&mut self, now: Instant, fw: &mut Forwarder) {
        let toward = |position| {
            let via = self.link_state.as_ref().and_then(|state| state.toward(position));
            let routers = self.uplinks.iter().chain(via.and_then(|via| self.peers.get(&via)));
            routers.copied().chain(self.mesh.as_ref().and_then(|it| it.toward(position))).collect()
        };
        let mut refreshed = Vec::new();
        while let Some((slice, update)) = self.trees.refresh(&mut self.neighbours, toward) {
            refreshed.push(slice);
            let hops: Vec<_> = update.faces.iter().map(|&face| NextHop { face, cost: 1 }).collect();
            fw.set_routes(now, &self.me.adverts_of(slice), Origin::Routing, &hops);
            self.events.extend(
                (update.grafted && !hops.is_empty()).then_some(RoutingEvent::Grafted(slice)),
            );
        }
        let Some(link_state) = &mut self.link_state else { return };
        for slice in refreshed {
            link_state.set_in_use(now, slice, self.trees.in_use(slice, &self.neighbours));
        }
    }
}
