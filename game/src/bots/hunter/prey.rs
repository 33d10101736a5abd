//! Whom to chase, and when to split. Lighter cells are faster, so a kill takes a split, a wall or
//! a mistake.

use super::situation::{Situation, best};
use crate::netcode::SeenCell;
use crate::rules::Point;

/// The seconds that a thrown half takes to fly most of its way.
const SPLIT_TIME: f64 = 0.45;
/// Others are drawn this many seconds late.
const DRAW_DELAY: f64 = 0.1;
/// Two hunters whose ways to one prey differ by less than this are level.
const LEVEL: f64 = 60.0;

impl<'a> Situation<'a> {
    fn prey(&self) -> impl Iterator<Item = &'a SeenCell> {
        let is_prey = |it: &&SeenCell| !it.shielded && self.can_eat(self.largest.mass, it.mass);
        self.rivals.iter().copied().filter(is_prey)
    }

    /// What the best chase is worth, and where to head for it.
    pub(super) fn chase(&self) -> Option<(f64, Point)> {
        let free = self.prey().filter(|prey| !self.largest.shielded && !self.is_taken(prey));
        best(free.map(|prey| {
            let distance = self.here().distance(prey.position);
            let seconds = (distance / self.speed(self.largest.mass)).min(1.0);
            let worth = self.skill.greed * self.odds(prey) * self.worth(prey.mass, distance);
            (worth, self.predicted(prey, self.skill.lead * seconds))
        }))
    }

    /// Whether someone better placed is after `prey` from the same side. From another, the two
    /// would have it between them.
    fn is_taken(&self, prey: &SeenCell) -> bool {
        let own_way = prey.position - self.here();
        let is_rival = |it: &&&SeenCell| it.owner != prey.owner && self.can_eat(it.mass, prey.mass);
        self.rivals.iter().chain(&self.mates).filter(is_rival).any(|other| {
            let way = prey.position - self.predicted(other, DRAW_DELAY);
            let ahead = own_way.length() - way.length();
            // Of two that are level, exactly one has to give way.
            let is_better =
                if ahead.abs() < LEVEL { other.owner < self.largest.owner } else { ahead > 0.0 };
            is_better && way.dot(own_way) > 0.0 && way.dot(other.velocity) >= 0.0
        })
    }

    /// A guess at the chance of catching `prey`.
    fn odds(&self, prey: &SeenCell) -> f64 {
        let fleeing = prey.velocity.dot((prey.position - self.here()).direction());
        let cornered = if self.skill.uses_terrain { self.cornered(prey.position) } else { 0.0 };
        if self.would_split_for(prey) {
            0.8
        } else if fleeing < 0.9 * self.speed(self.largest.mass) {
            0.3 + 0.4 * cornered
        } else {
            0.1 + 0.4 * cornered
        }
    }

    fn would_split_for(&self, prey: &SeenCell) -> bool {
        let mass = self.largest.mass;
        // Only a large cell can afford to split again.
        let most_cells =
            if mass > self.rules.split_mass.scaled(4.0) { self.skill.most_cells } else { 1 };
        self.own.len() <= most_cells
            && self.half_could_eat(mass, prey.mass)
            && prey.mass >= mass.scaled(self.skill.least_prey)
    }

    /// Where to aim a split that would kill, and leave both halves safe.
    pub(super) fn split_target(&self) -> Option<Point> {
        let (from, half) = (self.here(), self.largest.mass.scaled(0.5));
        let range = 0.8 * self.rules.flight + half.radius();
        let prey = self.prey().filter(|prey| !self.largest.shielded && self.would_split_for(prey));
        let aim = |prey| self.predicted(prey, self.skill.lead * SPLIT_TIME);
        let targets = prey.map(|prey| (prey.mass.units(), aim(prey))).filter(|&(_, target)| {
            let landing = from + (target - from).direction() * self.rules.flight;
            let is_safe = || {
                self.danger(half, from) + self.danger(half, landing) < 0.05
                    && !self.bursts(half, from, landing)
            };
            from.distance(target) < range && (!self.skill.foresees_splits || is_safe())
        });
        best(targets).map(|(_, target)| target)
    }
}
