//! Routing's inputs from the links: faces that come and go, and the notices of neighbours.

use std::time::Duration;

use namecast_forwarder::{FaceId, FaceRole, FaceSpec, Forwarder, Instant, Transport};
use namecast_names::PublicKey;
use tracing::{debug, info};

use super::access::{LinkRole, Relation};
use super::announcement::Announcement;
use super::features::Features;
use super::neighbours::Neighbour;
use super::notices::{Extension, Notice};
use super::trees::Branch;
use super::{Refusal, Routing, RoutingEvent, channel};
use crate::collection::Definition;

/// How long a stranger may stay connected to a closed node without showing a pass.
const ADMISSION_TIMEOUT: Duration = Duration::from_secs(10);

/// The most prefixes taken from one leaf or direct link.
pub(super) const MAX_PREFIXES: usize = 32_768;

/// The most collections joined through one neighbour.
const MAX_JOINS: usize = 16_384;

/// A smaller change of a round trip is noise, and not worth flooding to every router.
const RTT_NOISE: Duration = Duration::from_millis(2);

impl Routing {
    /// A closed node serves a face that it accepted only once its far end has been admitted.
    pub(crate) fn on_face(
        &mut self,
        now: Instant,
        face: FaceId,
        spec: &FaceSpec,
        fw: &mut Forwarder,
    ) {
        let trusted = spec.dialled || spec.transport == Transport::Unix;
        let listed = spec.peer.is_some_and(|key| self.access.admits(&key));
        if self.access.admitted.is_some() && !trusted && !listed {
            debug!("face {face} is not admitted, and has {ADMISSION_TIMEOUT:?} to show a pass");
            fw.set_admitted(now, face, false);
            self.unadmitted.insert(face);
            self.admissions.set(face, Some(now + ADMISSION_TIMEOUT));
        }
    }

    pub(crate) fn on_face_removed(&mut self, now: Instant, face: FaceId) {
        self.stop_admitting(face);
        self.links_changed |= self.plain_uplinks.remove(&face);
        self.update(now, face, |neighbour| neighbour.up = false);
        self.direct_faces.remove(&face);
        let Some(neighbour) = self.neighbours.remove(face) else { return };
        neighbour.prefixes.iter().for_each(|prefix| self.prefixes.withdraw(face, prefix));
        neighbour.joins.iter().for_each(|&slice| self.trees.leave(slice, Branch::Child(face)));
    }

    pub(crate) fn on_native(
        &mut self,
        now: Instant,
        face: FaceId,
        key: PublicKey,
        fw: &mut Forwarder,
    ) {
        if self.neighbours.get(face).is_some() {
            return self.update(now, face, |neighbour| neighbour.up = true);
        }
        if key == self.me.node.public() {
            debug!("closing face {face}: its far end has this node's key");
            return self.events.extend([RoutingEvent::KeyConflict, RoutingEvent::Close(face)]);
        }
        // A late answer to the hello turns a plain face native.
        if self.plain_uplinks.remove(&face) {
            self.links_changed = true;
            fw.unregister_upstream(now, face, &self.me.adverts());
            for announcement in self.prefixes.all_propagated() {
                fw.unregister_upstream(now, face, announcement.prefix());
            }
        }
        let (uri, dialled) = fw.face(face).map(|it| (it.uri, it.dialled)).unwrap_or_default();
        info!("{key} has connected, on face {face} to {uri}");
        // A WebSocket's caller proves its key only after its face is opened.
        if self.unadmitted.contains(&face) && self.access.admits(&key) {
            debug!("admitted {key} by its key");
            fw.set_admitted(now, face, true);
            self.stop_admitting(face);
        }
        let admitted = !self.unadmitted.contains(&face);
        let link_role = self.access.link_role(self.role, &key, admitted);
        self.neighbours.insert(face, Neighbour::new(key, dialled, link_role, admitted));
        // This declares our features, in a form that the first release skips.
        let features = Features::declare(&self.me.root, self.signalling_face.is_some());
        self.neighbours.send(face, Notice::Withdraw(features));
        if self.direct_faces.contains(&face) {
            return self.on_direct_link(now, face);
        }
        self.neighbours.send(face, Notice::LinkRole(link_role));
        if !admitted {
            self.neighbours.send(face, Notice::Closed);
        }
    }

    /// Leaves routing to the network behind a dialled face, as any NDN producer would.
    pub(crate) fn on_plain(&mut self, now: Instant, face: FaceId, fw: &mut Forwarder) {
        debug!("face {face} leads to a plain forwarder, and is a default route");
        self.links_changed |= self.plain_uplinks.insert(face);
        fw.set_strategy_upstream(now, face, &self.me.adverts());
        fw.register_upstream(now, face, &self.me.adverts());
        for announcement in self.prefixes.all_propagated() {
            fw.register_upstream(now, face, announcement.prefix());
        }
    }

    pub(crate) fn on_link_down(&mut self, now: Instant, face: FaceId) {
        self.update(now, face, |neighbour| neighbour.up = false);
    }

    pub(crate) fn on_delay(&mut self, face: FaceId, rtt: Duration) {
        if let Some(neighbour) = self.neighbours.get_mut(face)
            && neighbour.rtt.is_none_or(|known| known.abs_diff(rtt) > RTT_NOISE)
        {
            neighbour.rtt = Some(rtt);
            self.links_changed |= neighbour.relation != Some(Relation::Downlink);
        }
    }

    pub(crate) fn on_message(
        &mut self,
        now: Instant,
        face: FaceId,
        message: &[u8],
        fw: &mut Forwarder,
    ) {
        for notice in self.neighbours.receive(now, face, message) {
            self.on_notice(now, face, notice, fw);
        }
    }

    fn on_notice(&mut self, now: Instant, face: FaceId, notice: Notice, fw: &mut Forwarder) {
        let Some(neighbour) = self.neighbours.get_mut(face) else { return };
        let is_direct = neighbour.relation == Some(Relation::Direct);
        match notice {
            Notice::LinkRole(link_role) if neighbour.relation.is_none() => {
                self.on_link_role(now, face, link_role, fw)
            }
            // An invite is a secret, so only a node that the user chose to dial may see one.
            Notice::Closed if neighbour.dialled && !is_direct && !neighbour.wants_passes => {
                debug!("{} is closed; showing it {} passes", neighbour.key, self.passes.len());
                neighbour.wants_passes = true;
                for pass in &self.passes {
                    self.neighbours.send(face, Notice::Pass(pass.clone()));
                }
            }
            Notice::Pass(pass) if !neighbour.admitted => {
                if !pass.grants_access(&self.access, &neighbour.key, &self.me.verifier) {
                    return debug!("refused a pass from {}", neighbour.key);
                }
                debug!("admitted {} by its pass", neighbour.key);
                fw.set_admitted(now, face, true);
                self.stop_admitting(face);
                self.update(now, face, |it| (it.admitted, it.pass) = (true, Some(pass)));
                self.neighbours.send(face, Notice::Admitted);
            }
            Notice::Admitted => {
                debug!("{} has admitted this node", neighbour.key);
                neighbour.accepted_pass = true;
            }
            Notice::Announce(announcement) if is_direct => {
                self.on_direct_announce(face, announcement)
            }
            Notice::Announce(announcement) => self.on_announce(face, announcement),
            Notice::Withdraw(name) if let Some(features) = Features::parse(&name) => {
                neighbour.features = features;
                self.report_address(face);
                self.on_root(face, Some(Features::root(&name)));
            }
            Notice::Withdraw(prefix) if neighbour.prefixes.remove(&prefix) => {
                debug!("{} has withdrawn {prefix}", neighbour.key);
                self.prefixes.withdraw(face, &prefix);
            }
            Notice::Join(definition) => self.on_join(face, definition),
            Notice::Leave(slice) if neighbour.joins.remove(&slice) => {
                debug!("{} has left {slice:.8}", neighbour.key);
                self.trees.leave(slice, Branch::Child(face));
            }
            Notice::Grafted(slice) => self.trees.on_grafted(slice, face),
            Notice::Extended(Extension::Direct(notice)) => self.on_direct_notice(now, face, notice),
            Notice::Extended(Extension::Directory(notice)) => {
                self.on_directory_notice(now, face, notice)
            }
            _ => debug!("ignored a notice from {} that changes nothing", neighbour.key),
        }
    }

    fn on_link_role(
        &mut self,
        now: Instant,
        face: FaceId,
        link_role: LinkRole,
        fw: &mut Forwarder,
    ) {
        let Some(&Neighbour { key, dialled, own_role, .. }) = self.neighbours.get(face) else {
            return;
        };
        let relation = Relation::between(own_role, link_role, dialled);
        let is_leaf = relation == Relation::Downlink;
        fw.set_role(face, if is_leaf { FaceRole::Downstream } else { FaceRole::Routed });
        if relation == Relation::Uplink {
            if !self.access.may_route(&key) {
                self.update(now, face, |it| it.refusal = Some(Refusal::NotARouter));
                // Anyone can connect, so only a link that the user asked for is worth a warning.
                return if dialled {
                    tracing::warn!("{key} is not listed as a router, so its link is unused")
                } else {
                    debug!("the caller {key} is not listed as a router, so its link is unused")
                };
            }
            for announcement in self.prefixes.all_propagated() {
                let announcement = announcement.clone().delegate(&self.me.node, key);
                self.neighbours.send(face, Notice::Announce(announcement));
            }
        }
        self.update(now, face, |neighbour| neighbour.relation = Some(relation));
    }

    fn on_announce(&mut self, face: FaceId, announcement: Announcement) {
        self.infer_root(face, announcement.prefix());
        let Some(leaf) = self.neighbours.get_mut(face) else { return };
        let (prefix, holders) = (announcement.prefix().clone(), [leaf.key, self.me.node.public()]);
        let refusal = if leaf.relation != Some(Relation::Downlink) {
            "it is not a leaf of this node"
        } else if leaf.prefixes.len() >= MAX_PREFIXES {
            "it has too many prefixes"
        } else if !announcement.is_valid_along(&holders, &self.me.root, &self.me.verifier) {
            "the announcement is not valid"
        } else if !self.prefixes.accept(face, announcement) {
            "this node has too many prefixes"
        } else {
            debug!("routing {prefix} to {}", leaf.key);
            leaf.prefixes.insert(prefix);
            return;
        };
        debug!("refused to route {prefix} to {}: {refusal}", leaf.key);
    }

    fn on_join(&mut self, face: FaceId, definition: Definition) {
        let Some(child) = self.neighbours.get_mut(face) else { return };
        let refusal = if matches!(child.relation, None | Some(Relation::Uplink)) {
            "it is neither a leaf nor a peer of this node"
        } else if child.joins.len() >= MAX_JOINS {
            "it has joined too many collections"
        } else if definition.check_limits().is_err() {
            "the definition is over its limits"
        } else if !self.trees.join(&definition, Branch::Child(face)) {
            "this node carries too many collections"
        } else {
            debug!("{} has joined {:?} through this node", child.key, definition.name());
            child.joins.insert(definition.slice());
            self.events.extend(child.admitted.then_some(RoutingEvent::Offered(definition)));
            return;
        };
        debug!("refused a join from {}: {refusal}", child.key);
    }

    fn stop_admitting(&mut self, face: FaceId) {
        self.unadmitted.remove(&face);
        self.admissions.set(face, None);
    }

    /// Changes a neighbour, and marks all that depends on whether it is in use.
    pub(super) fn update(
        &mut self,
        now: Instant,
        face: FaceId,
        change: impl FnOnce(&mut Neighbour),
    ) {
        let Some(neighbour) = self.neighbours.get_mut(face) else { return };
        let before = neighbour.in_use();
        change(neighbour);
        let after = neighbour.in_use();
        if before == after {
            return;
        }
        match after {
            Some(relation) => debug!("{} on face {face} is in use as {relation:?}", neighbour.key),
            None => debug!("{} on face {face} is no longer in use", neighbour.key),
        }
        self.links_changed = true;
        self.prefixes.mark_stale(neighbour.prefixes.iter().cloned());
        for &slice in &neighbour.joins {
            self.trees.on_child_link_changed(slice, face);
            let definition = self.trees.definition(&slice).filter(|_| after.is_some());
            self.events.extend(definition.cloned().map(RoutingEvent::Offered));
        }
        if let Some(relation) = before.or(after) {
            self.on_use_changed(face, relation, after.is_some());
        }
        match (&mut self.link_state, before.or(after), after) {
            (Some(state), Some(Relation::Peer), Some(_)) => {
                state.replica.add_channel(now, channel(face))
            }
            (Some(state), Some(Relation::Peer), None) => {
                state.replica.remove_channel(channel(face))
            }
            _ => {}
        }
    }
}
