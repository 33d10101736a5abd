//! Routing's part in the [directory](super::directory): who may watch, and who is told.

use std::time::Duration;

use namecast_forwarder::{FaceId, Instant};
use tracing::debug;

use super::access::Relation;
use super::directory::{Coverage, DirectoryNotice, Hops, Party};
use super::features::TOPICS;
use super::{Routing, RoutingEvent};
use crate::collection::Definition;
use crate::topic::Pattern;

/// The most patterns that one leaf may watch, and the most of them with wildcards.
const MAX_PATTERNS: usize = 8192;
const MAX_WILDCARDS: usize = 256;
/// What a leaf's rate limit is charged for each prefix that its pattern is tried on.
const COST_OF_MATCH: Duration = Duration::from_micros(10);

impl Routing {
    /// Reports to an application what matches `pattern`, or stops.
    pub(crate) fn watch(&mut self, app: FaceId, pattern: &Pattern, on: bool) {
        self.directory.watch(Party::App(app), pattern, on.then_some(0));
    }

    /// Whether this node is a router that keeps `collection` for others.
    pub(crate) fn keeps(&self, collection: &Definition) -> bool {
        self.link_state.as_ref().is_some_and(|state| state.keepers.own.cover(collection))
    }

    pub(super) fn on_directory_notice(
        &mut self,
        now: Instant,
        face: FaceId,
        notice: DirectoryNotice,
    ) {
        match notice {
            DirectoryNotice::Watch(pattern, hops) => self.on_watch(now, face, pattern, hops),
            DirectoryNotice::Listing(prefix, hops) => {
                self.directory.on_listing(&self.me.root, face, prefix, hops);
            }
            DirectoryNotice::Complete(pattern, coverage) => {
                self.directory.on_complete(face, &pattern, coverage);
            }
        }
    }

    /// A neighbour has come into use as `relation`, or gone out of it.
    pub(super) fn on_use_changed(&mut self, face: FaceId, relation: Relation, is_in_use: bool) {
        let Some(neighbour) = self.neighbours.get(face) else { return };
        if relation == Relation::Uplink {
            self.directory.set_uplink(face, is_in_use.then(|| neighbour.features.has(TOPICS)));
        }
        for (pattern, &hops) in &neighbour.watches {
            self.directory.watch(Party::Neighbour(face), pattern, is_in_use.then_some(hops));
        }
    }

    pub(super) fn settle_directory(&mut self) {
        match &self.link_state {
            Some(state) if !state.replica.is_synced() => {}
            _ if !self.plain_uplinks.is_empty() => self.directory.complete(Coverage::Partial),
            Some(_) => self.directory.complete(Coverage::Whole),
            None => self.directory.complete(Coverage::Local),
        }
        for (party, notice) in self.directory.outbox.drain(..) {
            match party {
                Party::App(face) => self.events.push_back(RoutingEvent::Directory(face, notice)),
                Party::Neighbour(face) => self.neighbours.send(face, notice.into()),
            }
        }
    }

    fn on_watch(&mut self, now: Instant, face: FaceId, pattern: Pattern, hops: Hops) {
        let Some(leaf) = self.neighbours.get_mut(face) else { return };
        if leaf.relation != Some(Relation::Downlink) || !pattern.is_within_limits() {
            return debug!("refused a pattern from {}: it is no leaf, or that is none", leaf.key);
        }
        leaf.watches.remove(&pattern);
        let wildcards = || leaf.watches.keys().filter(|it| !it.is_exact()).count();
        if leaf.watches.len() >= MAX_PATTERNS
            || (!pattern.is_exact() && wildcards() >= MAX_WILDCARDS)
        {
            debug!("refused the pattern {pattern}: {} watches too many", leaf.key);
            let refusal = DirectoryNotice::Complete(pattern, Coverage::Partial);
            return self.neighbours.send(face, refusal.into());
        }
        if leaf.in_use().is_some() {
            let tried = self.directory.watch(Party::Neighbour(face), &pattern, hops);
            leaf.charge(now, COST_OF_MATCH * tried as u32);
        }
        leaf.watches.extend(hops.map(|hops| (pattern, hops)));
    }
}
