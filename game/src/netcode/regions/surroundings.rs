//! What a keeper knows of the players around, from which it makes its sightings.

use std::time::Duration;

use namecast::Instant;

use super::area::{BUFFER, NEAR};
use crate::netcode::avatar::Avatar;
use crate::netcode::local::Local;
use crate::netcode::peers::Peers;
use crate::netcode::prediction::Sightings;
use crate::netcode::wire::Sighting;
use crate::rules::{Point, Rect};

/// Cells this far outside a region are sighted too, so that none is missed as it crosses.
const OVERLAP: f64 = 100.0;

pub(super) struct Surroundings<'a> {
    pub now: Instant,
    pub local: &'a Local,
    pub avatar: &'a Avatar,
    pub peers: &'a Peers,
}

impl Surroundings<'_> {
    /// Whether another player is in or near the region at `rect`, and so relies on its keeper.
    pub(super) fn has_company(&self, rect: Rect) -> bool {
        let tracks = self.peers.live(self.now);
        let mut circles = tracks.flat_map(|(.., track)| track.circles(self.now, &self.local.world));
        circles.any(|(centre, radius)| rect.touches(centre, radius + NEAR + BUFFER))
    }

    /// The cells in the region at `rect`, as they were `lag` ago.
    pub(super) fn sightings(
        &self,
        rect: Rect,
        inherited: Option<&Sightings>,
        lag: Duration,
    ) -> Vec<Sighting> {
        let &Self { now, local, avatar, peers } = self;
        let own_tick = local.ticks(now) - lag.div_duration_f64(local.world.rules.tick());
        let own = (
            local.id,
            &avatar.publisher.predicted,
            own_tick,
            avatar.spawning.then_some(avatar.eye),
        );
        let others = peers.shown(now).map(|(id, _, track)| {
            let eye = track.snapshot.spawning.then(|| track.snapshot.eye.point());
            (id, &track.trajectory, track.newest(now, &local.world), eye)
        });
        let mut sightings = Vec::new();
        let mut sight = |player, cell, at: Point, mass| {
            if rect.touches(at, OVERLAP) {
                sightings.push(Sighting::new(player, cell, at - rect.centre(), mass));
            }
        };
        // A new keeper passes on the last one's sightings of those that it has yet to hear.
        for it in inherited.into_iter().flat_map(|sightings| sightings.ahead(now)) {
            let is_unheard = peers.tagged(it.player).is_none_or(|peer| peer.track.is_none());
            if is_unheard && it.player != local.id.tag() {
                sight(it.player, it.cell.into(), it.position, it.mass);
            }
        }
        for (id, trajectory, tick, eye) in others.chain([own]) {
            for (cell, _) in trajectory.between(trajectory.nearest(tick)) {
                sight(id.tag(), cell.id, cell.position, Some(cell.mass));
            }
            eye.into_iter().for_each(|eye| sight(id.tag(), 0, eye, None));
        }
        sightings
    }
}
