//! When giving mass away pays: to feed a team-mate, or to shoot a virus at a larger rival.

use super::situation::{Situation, best};
use crate::netcode::SeenCell;
use crate::rules::Point;

/// The most blobs that it gives a team-mate to win one fight.
const MAX_BLOBS: f64 = 4.0;
/// It feeds any team-mate that is this many times lighter than itself, until that can split.
const MUCH_LIGHTER: f64 = 8.0;
/// The share of a rival that it hopes to eat after bursting it.
const SPOILS: f64 = 0.08;

impl Situation<'_> {
    /// Where to eject a blob, if anywhere.
    pub(super) fn eject_target(&self) -> Option<Point> {
        // Every cell ejects at once, so only a single one can aim.
        let is_free = self.own.len() == 1 && self.danger(self.largest.mass, self.here()) < 0.25;
        is_free.then(|| self.mate_to_feed().or_else(|| self.virus_to_shoot()))?
    }

    fn mate_to_feed(&self) -> Option<Point> {
        let able = self.mates.iter().filter(|mate| {
            self.can_spare(1.0)
                && self.can_eat(mate.mass, self.rules.blob_mass)
                && self.is_in_range(mate.position)
        });
        let mut deserving = able.filter(|mate| self.is_starting(mate) || self.is_short(mate));
        deserving.next().map(|mate| self.predicted(mate, 0.3 * self.skill.lead))
    }

    fn is_starting(&self, mate: &SeenCell) -> bool {
        mate.mass < self.rules.split_mass
            && mate.mass.scaled(MUCH_LIGHTER) < self.largest.mass
            && self.mates.iter().filter(|it| it.owner == mate.owner).count() == 1
    }

    /// Whether `mate` is a few blobs short of eating a rival beside it, which this one cannot.
    fn is_short(&self, mate: &SeenCell) -> bool {
        let fed = mate.mass + self.rules.blob_mass.scaled(MAX_BLOBS);
        // Mass flows to the heavier of two, or they would pass it back and forth.
        mate.mass > self.largest.mass
            && self.rivals.iter().any(|rival| {
                !rival.shielded
                    && rival.position.distance(mate.position) < self.rules.flight
                    && !self.can_eat(mate.mass, rival.mass)
                    && self.can_eat(fed, rival.mass)
            })
    }

    /// A virus that lies in line with a heavier rival, which it would burst.
    fn virus_to_shoot(&self) -> Option<Point> {
        let mut lined_up = self.shots().filter(|&(virus, rival)| {
            let end = virus + (virus - self.here()).direction() * self.rules.flight;
            let at = self.predicted(rival, 0.5);
            self.is_in_range(virus) && at.distance(at.nearest_on(virus, end)) < rival.mass.radius()
        });
        lined_up.next().map(|(virus, _)| virus)
    }

    /// What the best shot is worth, and the place behind its virus to take it from.
    pub(super) fn line_up_shot(&self) -> Option<(f64, Point)> {
        best(self.shots().map(|(virus, rival)| {
            let behind = self.largest.mass.radius() + self.rules.flight / 2.0;
            let place = virus + (virus - self.predicted(rival, 1.0)).direction() * behind;
            (self.worth(rival.mass.scaled(SPOILS), self.here().distance(place)), place)
        }))
    }

    /// Each virus that it could afford to shoot, with each much heavier rival in range of that.
    fn shots(&self) -> impl Iterator<Item = (Point, &SeenCell)> {
        let can_shoot = self.skill.uses_terrain
            && self.own.len() == 1
            && self.can_spare(self.rules.virus_feeds.into());
        let giants = self
            .threats
            .iter()
            .filter(move |it| can_shoot && self.can_eat(it.mass, self.largest.mass));
        giants.flat_map(move |&giant| {
            let viruses = self.viruses.iter().filter(move |virus| {
                let gap = virus.position.distance(giant.position) - giant.mass.radius();
                gap < self.rules.flight && self.can_eat(giant.mass, virus.mass)
            });
            viruses.map(move |virus| (virus.position, giant))
        })
    }

    fn can_spare(&self, blobs: f64) -> bool {
        let cost = self.rules.eject_cost.scaled(blobs);
        self.largest.mass >= self.rules.split_mass + cost
    }

    /// Whether a blob would get to `place`. It starts at the cell's edge.
    fn is_in_range(&self, place: Point) -> bool {
        let way = self.here().distance(place) - self.largest.mass.radius();
        (0.0..0.9 * self.rules.flight).contains(&way)
    }
}
