//! Eating pellets in straight runs. Darting from one to the next would cost a snapshot for each.

use super::situation::{Situation, best, compass};
use crate::rules::Point;

/// Another heading has to pay this many times as well as the one that it is on.
const TURN_COST: f64 = 1.3;
/// It tries the headings straight at this many of the best morsels.
const AIMED: usize = 6;

/// A morsel as seen from the hunter.
struct Food {
    offset: Point,
    /// How near the hunter's centre has to pass.
    reach: f64,
    worth: f64,
}

impl Situation<'_> {
    /// The heading that sweeps up the most food and what that is worth, if any is in view. It
    /// favours its `current` one, and those along `pull`, which is at most one unit long.
    pub(super) fn graze(&self, current: Point, pull: Point) -> Option<(f64, Point)> {
        let mut food: Vec<_> = self.food().collect();
        food.sort_by(|a, b| b.worth.total_cmp(&a.worth));
        let aimed = food.iter().take(AIMED).map(|it| it.offset.direction());
        let others = aimed.chain(compass(current).skip(1)).map(|heading| (1.0, heading));
        let runs = others.chain([(TURN_COST, current)]).map(|(bonus, heading)| {
            let swept: f64 = food.iter().filter(|it| it.is_on(heading)).map(|it| it.worth).sum();
            let leaning = 1.0 + 0.2 * heading.dot(current) + 0.7 * heading.dot(pull);
            (bonus * leaning * swept, (swept, heading))
        });
        best(runs).map(|(_, run)| run).filter(|&(worth, _)| worth > 0.0)
    }

    fn food(&self) -> impl Iterator<Item = Food> {
        self.scene.pellets.iter().chain(&self.scene.blobs).filter_map(|morsel| {
            let reach = self.rules.reach(self.largest.mass, morsel.mass)?;
            let offset = morsel.position - self.here();
            Some(Food { offset, reach, worth: self.worth(morsel.mass, offset.length()) })
        })
    }
}

impl Food {
    fn is_on(&self, heading: Point) -> bool {
        let along = self.offset.dot(heading);
        along > 0.0 && self.offset.distance(heading * along) < self.reach
    }
}
