//! What speaks against a heading: larger cells, viruses, walls, and being in others' way.

use super::situation::Situation;
use crate::netcode::SeenCell;
use crate::rules::{Mass, Point};

/// The seconds ahead at which a heading is judged.
const LOOKAHEAD: f64 = 0.5;
/// The space that it leaves to a cell that it can neither eat nor be eaten by.
const SEPARATION: f64 = 250.0;
/// The space that it leaves to a shielded newcomer that it could otherwise eat.
const NEWCOMER_SPACE: f64 = 600.0;
/// It expects nobody to split for prey below this share of their mass.
const LEAST_PREY: f64 = 0.06;

impl Situation<'_> {
    /// The cost of going along `heading`, where heading straight for a meal is worth 1.
    pub(super) fn risk(&self, heading: Point) -> f64 {
        // The small cells left by a virus are not worth steering for.
        let risks = self.own.iter().rev().take(4).map(|cell| {
            let stride = self.speed(cell.mass) * LOOKAHEAD;
            let ahead = self.scene.walls.clamp(cell.position + heading * stride);
            let halfway = cell.position.lerp(ahead, 0.5);
            let danger = self.danger(cell.mass, ahead) + self.danger(cell.mass, halfway);
            let burst = if self.bursts(cell.mass, cell.position, ahead) { 3.0 } else { 0.0 };
            // A wall takes away half the ways out.
            (danger * (8.0 + 4.0 * self.cornered(ahead)) + burst) * cell.mass.units()
                / self.largest.mass.units()
        });
        risks.sum::<f64>() + self.crowding(heading)
    }

    /// The danger to a cell of `mass` at `place`: 1 for each eater that can reach it.
    pub(super) fn danger(&self, mass: Mass, place: Point) -> f64 {
        let dangers = self.threats.iter().filter_map(|threat| {
            let reach = self.rules.reach(threat.mass, mass)?;
            let may_split = self.skill.foresees_splits
                && self.half_could_eat(threat.mass, mass)
                && mass >= threat.mass.scaled(LEAST_PREY);
            let range = 350.0 + if may_split { self.rules.flight } else { 0.0 };
            let path = (threat.position, self.predicted(threat, LOOKAHEAD / 2.0));
            let gap = place.distance(place.nearest_on(path.0, path.1)) - reach;
            let danger = (1.0 - gap / (self.skill.caution * range)).max(0.0).powi(2);
            Some(if self.is_covered(place, threat) { 0.4 * danger } else { danger })
        });
        dangers.sum()
    }

    /// Whether `threat` would burst on a virus on its way to `place`.
    fn is_covered(&self, place: Point, threat: &SeenCell) -> bool {
        self.skill.uses_terrain
            && self.viruses.iter().any(|virus| {
                let passing = virus.position.nearest_on(threat.position, place);
                self.can_eat(threat.mass.scaled(0.5), virus.mass)
                    && passing.distance(virus.position) < virus.mass.radius()
                    && threat.position.distance(place) > threat.position.distance(virus.position)
            })
    }

    /// Whether a cell of `mass` would run into a virus that bursts it.
    pub(super) fn bursts(&self, mass: Mass, from: Point, to: Point) -> bool {
        self.own.len() < self.rules.max_cells.into()
            && self.viruses.iter().any(|virus| {
                let passing = virus.position.distance(virus.position.nearest_on(from, to));
                let nearing = passing < virus.position.distance(from);
                let reach = self.rules.reach(mass.scaled(1.05), virus.mass);
                nearing && reach.is_some_and(|reach| passing < reach + 50.0)
            })
    }

    /// The cost of nearing those whom it should leave space.
    fn crowding(&self, heading: Point) -> f64 {
        let mass = self.largest.mass;
        let rivals = self.rivals.iter().filter_map(|rival| match self.can_eat(mass, rival.mass) {
            true => rival.shielded.then_some((rival, NEWCOMER_SPACE)),
            false => (!self.can_eat(rival.mass, mass)).then_some((rival, SEPARATION)),
        });
        let mates = self.mates.iter().map(|mate| (mate, SEPARATION / 2.0));
        let costs = rivals.chain(mates).map(|(other, space)| {
            let nearness = (1.0 - self.gap_to(other) / space).clamp(0.0, 1.0);
            2.0 * nearness * (1.0 + heading.dot((other.position - self.here()).direction()))
        });
        costs.sum()
    }
}
