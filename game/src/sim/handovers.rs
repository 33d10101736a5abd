//! How long a region goes without a keeper after a crash.

use namecast::Instant;

use super::arena::Arena;
use super::samples::Samples;
use crate::netcode::Player;
use crate::rules::Region;

#[derive(Debug, Default)]
pub(super) struct Handovers {
    /// The regions whose keeper has crashed, and when.
    orphans: Vec<(Region, Instant)>,
    /// In milliseconds, rounded up to a tick.
    pub times: Samples,
}

impl Handovers {
    /// Notes that the guest in `place` is about to crash.
    pub(super) fn crash(&mut self, arena: &Arena, place: usize) {
        let regions = arena.player(place).kept_regions();
        self.orphans.extend(regions.map(|region| (region, arena.sim.now())));
    }

    /// A new keeper publishes in the tick in which it takes over. A region that everyone has left
    /// needs none, and is not counted.
    pub(super) fn observe(&mut self, arena: &Arena) {
        self.orphans.retain(|&(region, crashed)| {
            let keeps = |player: &Player| player.kept_regions().any(|it| it == region);
            if arena.players().any(|(_, player)| keeps(player)) {
                self.times.add((arena.sim.now() - crashed).as_secs_f64() * 1000.0);
                return false;
            }
            let mut cells = arena.players().flat_map(|(_, player)| &player.body().cells);
            cells.any(|cell| arena.world.rect(region).touches(cell.position, cell.mass.radius()))
        });
    }
}
