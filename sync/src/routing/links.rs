//! What happens on the links: they come and go, and neighbours speak.

use std::time::Duration;

use namecast_forwarder::{FaceId, FaceSpec, Forwarder, Instant, Transport};
use namecast_names::PublicKey;

use super::access::{Offer, Relation};
use super::announcement::Announcement;
use super::dialogue::Notice;
use super::features::Features;
use super::neighbours::Neighbour;
use super::trees::Branch;
use super::{News, Routing, channel};
use crate::collection::Definition;

/// How long a stranger may stay connected to a closed node without showing a pass.
const ADMISSION: Duration = Duration::from_secs(10);

/// The most prefixes taken from one leaf.
const MAX_PREFIXES: usize = 8192;

/// The most collections joined through one neighbour.
const MAX_JOINS: usize = 16_384;

/// A smaller change of a round trip is noise, and not worth telling every router.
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
            fw.set_admitted(now, face, false);
            self.admissions.set(face, Some(now + ADMISSION));
        }
    }

    pub(crate) fn on_face_removed(&mut self, now: Instant, face: FaceId) {
        self.admissions.set(face, None);
        self.links_changed |= self.plain_uplinks.remove(&face);
        self.update(now, face, |neighbour| neighbour.up = false);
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
            return self.news.extend([News::KeyConflict, News::Close(face)]);
        }
        if self.plain_uplinks.remove(&face) {
            self.links_changed = true;
            fw.unregister_upstream(now, face, &self.me.adverts());
            for announcement in self.prefixes.all_passed_on() {
                fw.unregister_upstream(now, face, announcement.prefix());
            }
        }
        let dialled = fw.face(face).is_some_and(|face| face.dialled);
        let admitted = !self.admissions.is_set(&face);
        let offer = self.access.offer(self.role, &key, admitted);
        self.neighbours.insert(face, Neighbour::new(key, dialled, offer, admitted));
        self.neighbours.tell(face, Notice::Withdraw(Features::own()));
        self.neighbours.tell(face, Notice::Offer(offer));
        if !admitted {
            self.neighbours.tell(face, Notice::Closed);
        }
    }

    /// Leaves routing to the network behind a dialled face, as any NDN producer would.
    pub(crate) fn on_plain(&mut self, now: Instant, face: FaceId, fw: &mut Forwarder) {
        self.links_changed |= self.plain_uplinks.insert(face);
        fw.set_strategy_upstream(now, face, &self.me.adverts());
        fw.register_upstream(now, face, &self.me.adverts());
        for announcement in self.prefixes.all_passed_on() {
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
        for notice in self.neighbours.hear(now, face, message) {
            self.on_notice(now, face, notice, fw);
        }
    }

    fn on_notice(&mut self, now: Instant, face: FaceId, notice: Notice, fw: &mut Forwarder) {
        let Some(neighbour) = self.neighbours.get_mut(face) else { return };
        match notice {
            Notice::Offer(offer) if neighbour.relation.is_none() => self.on_offer(now, face, offer),
            // An invite is a secret, so only a node that the user chose to dial may see one.
            Notice::Closed if neighbour.dialled && !neighbour.wants_passes => {
                neighbour.wants_passes = true;
                for pass in &self.passes {
                    self.neighbours.tell(face, Notice::Pass(pass.clone()));
                }
            }
            Notice::Pass(pass)
                if !neighbour.admitted
                    && pass.opens(&self.access, &neighbour.key, &self.me.verifier) =>
            {
                fw.set_admitted(now, face, true);
                self.admissions.set(face, None);
                self.update(now, face, |neighbour| neighbour.admitted = true);
                self.neighbours.tell(face, Notice::Admitted);
            }
            Notice::Admitted => neighbour.took_pass = true,
            Notice::Announce(announcement) => self.on_announce(face, announcement),
            Notice::Withdraw(name) if let Some(features) = Features::parse(&name) => {
                neighbour.features = features;
            }
            Notice::Withdraw(prefix) if neighbour.prefixes.remove(&prefix) => {
                self.prefixes.withdraw(face, &prefix);
            }
            Notice::Join(definition) => self.on_join(face, definition),
            Notice::Leave(slice) if neighbour.joins.remove(&slice) => {
                self.trees.leave(slice, Branch::Child(face));
            }
            Notice::Grafted(slice) => self.trees.on_grafted(slice, face),
            _ => {}
        }
    }

    fn on_offer(&mut self, now: Instant, face: FaceId, offer: Offer) {
        let Some(&Neighbour { key, dialled, own_offer, .. }) = self.neighbours.get(face) else {
            return;
        };
        let relation = Relation::between(own_offer, offer, dialled);
        if relation == Relation::Uplink {
            if !self.access.may_route(&key) {
                return tracing::warn!("{key} is not listed as a router, so its link is unused");
            }
            for announcement in self.prefixes.all_passed_on() {
                let announcement = announcement.clone().hand_over(&self.me.node, key);
                self.neighbours.tell(face, Notice::Announce(announcement));
            }
        }
        self.update(now, face, |neighbour| neighbour.relation = Some(relation));
    }

    fn on_announce(&mut self, face: FaceId, announcement: Announcement) {
        let Some(leaf) = self.neighbours.get_mut(face) else { return };
        let (prefix, way) = (announcement.prefix().clone(), [leaf.key, self.me.node.public()]);
        if leaf.relation == Some(Relation::Downlink)
            && leaf.prefixes.len() < MAX_PREFIXES
            && announcement.leads_along(&way, &self.me.root, &self.me.verifier)
            && self.prefixes.accept(face, announcement)
        {
            leaf.prefixes.insert(prefix);
        } else {
            tracing::debug!("refused to route {prefix} to {}", leaf.key);
        }
    }

    fn on_join(&mut self, face: FaceId, definition: Definition) {
        let Some(child) = self.neighbours.get_mut(face) else { return };
        if matches!(child.relation, Some(Relation::Downlink | Relation::Peer))
            && child.joins.len() < MAX_JOINS
            && definition.check_limits().is_ok()
            && self.trees.join(&definition, Branch::Child(face))
        {
            child.joins.insert(definition.slice());
            self.news.extend(child.admitted.then_some(News::Offered(definition)));
        } else {
            tracing::debug!("refused a join from {}", child.key);
        }
    }

    /// Changes a neighbour, and marks all that depends on whether it is in use.
    fn update(&mut self, now: Instant, face: FaceId, change: impl FnOnce(&mut Neighbour)) {
        let Some(neighbour) = self.neighbours.get_mut(face) else { return };
        let before = neighbour.in_use();
        change(neighbour);
        let after = neighbour.in_use();
        if before == after {
            return;
        }
        self.links_changed = true;
        self.prefixes.disturb(neighbour.prefixes.iter().cloned());
        for &slice in &neighbour.joins {
            self.trees.disturb(slice, face);
            let definition = self.trees.definition(&slice).filter(|_| after.is_some());
            self.news.extend(definition.cloned().map(News::Offered));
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
