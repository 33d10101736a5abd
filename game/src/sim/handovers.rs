//! How long a region goes without a keeper after a crash.

use namecast::Instant;

use super::samples::Samples;
use super::swarm::Swarm;
use crate::netcode::Player;
use crate::rules::Region;

#[derive(Debug, Default)]
pub(super) struct Handovers {
    /// The regions whose keeper has crashed, and when.
    unkept: Vec<(Region, Instant)>,
    /// In milliseconds, rounded up to a tick.
    pub times: Samples,
}

impl Handovers {
    /// Notes that the bot in `slot` is about to crash.
    pub(super) fn crash(&mut self, swarm: &Swarm, slot: usize) {
        let regions = swarm.player(slot).kept_regions();
        self.unkept.extend(regions.map(|region| (region, swarm.sim.now())));
    }

    /// A new keeper publishes in the tick in which it takes over. A region that everyone has left
    /// needs none, and is not counted.
    pub(super) fn observe(&mut self, swarm: &Swarm) {
        self.unkept.retain(|&(region, crashed)| {
            let keeps = |player: &Player| player.kept_regions().any(|it| it == region);
            if swarm.players().any(|(_, player)| keeps(player)) {
                self.times.add((swarm.sim.now() - crashed).as_secs_f64() * 1000.0);
                return false;
            }
            let mut cells = swarm.players().flat_map(|(_, player)| &player.body().cells);
            cells.any(|cell| swarm.world.rect(region).touches(cell.position, cell.mass.radius()))
        });
    }
}
