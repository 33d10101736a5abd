//! Cells and pellets that have just been eaten, on their way into the eater.

use std::collections::BTreeMap;

use super::pellets::PelletTexture;
use super::{CellKey, Disc, Frame};
use crate::netcode::Morsel;
use crate::rules::Point;
use crate::views::shapes::skins::Skin;

/// The seconds that prey takes to vanish.
const SWALLOW_TIME: f64 = 0.28;
/// The news of a meal comes late, so its eater may have moved on by this many units.
const SLACK: f64 = 30.0;
/// The most meals in one frame. When more than that goes at once, the view has jumped.
const MAX_MEALS: usize = 64;

#[derive(Default)]
pub(super) struct Swallowing {
    /// The pellets of the last frame.
    pellets: Vec<Morsel>,
    meals: Vec<Meal>,
}

struct Meal {
    prey: Disc,
    /// A pellet has none.
    skin: Option<Skin>,
    eater: CellKey,
    /// Where the eater is now.
    goal: Point,
    /// From 0 to 1.
    progress: f64,
}

impl Swallowing {
    /// Takes in a frame's `cells` and `pellets`, and the cells that have `gone` since the last.
    pub(super) fn advance(
        &mut self,
        cells: &BTreeMap<CellKey, Disc>,
        gone: BTreeMap<CellKey, Disc>,
        pellets: &[Morsel],
        seconds: f64,
    ) {
        self.meals.retain_mut(|meal| {
            meal.progress += seconds / SWALLOW_TIME;
            let eater = cells.get(&meal.eater).inspect(|eater| meal.goal = eater.centre);
            eater.is_some() && meal.progress < 1.0
        });
        let present = Places::of(pellets);
        let eaten = self.pellets.iter().filter(|pellet| !present.may_hold(pellet.position));
        let gone = gone.into_iter().map(|((owner, _), disc)| (disc, Some(Skin::of(owner))));
        for (prey, skin) in gone.chain(eaten.map(|it| (Disc::of(it), None))).take(MAX_MEALS) {
            let gap = |cell: &Disc| cell.centre.distance(prey.centre) - cell.radius;
            let covering = cells.iter().filter(|(_, cell)| gap(cell) < prey.radius + SLACK);
            let eater = covering.min_by(|(_, one), (_, other)| gap(one).total_cmp(&gap(other)));
            let meal = |(&eater, cell): (_, &Disc)| Meal {
                prey,
                skin,
                eater,
                goal: cell.centre,
                progress: 0.0,
            };
            self.meals.extend(eater.map(meal));
        }
        pellets.clone_into(&mut self.pellets);
    }

    /// Paints each meal over its eater, which would otherwise hide it.
    pub(super) fn paint(&self, frame: &Frame<'_>, texture: &PelletTexture) {
        let mut pellets = Vec::new();
        for meal in &self.meals {
            let disc = meal.disc();
            let colour = frame.look.paint(disc.colour).gamma_multiply(meal.opacity());
            let (centre, radius) =
                (frame.camera.place(disc.centre), frame.camera.length(disc.radius));
            match meal.skin {
                Some(skin) => frame.outline(disc, 0.0).wearing(skin).paint(frame.painter, colour),
                None => pellets.push((centre, radius, colour)),
            }
        }
        texture.paint(frame.painter, pellets.into_iter());
    }
}

impl Meal {
    fn disc(&self) -> Disc {
        let centre = self.prey.centre.lerp(self.goal, 1.0 - (1.0 - self.progress).powi(2));
        Disc { centre, radius: self.prey.radius * (1.0 - 0.7 * self.progress), ..self.prey }
    }

    fn opacity(&self) -> f32 {
        0.85 * (1.0 - self.progress.powi(2)) as f32
    }
}

/// A Bloom filter of where pellets lie. An exact set of thousands would cost a tenth of a frame, and
/// a false hit only means that one pellet vanishes without sinking in.
struct Places([u64; 2048]);

impl Places {
    fn of(pellets: &[Morsel]) -> Self {
        let mut words = [0; _];
        for (word, bit) in pellets.iter().map(|pellet| Self::slot(pellet.position)) {
            words[word] |= bit;
        }
        Self(words)
    }

    fn may_hold(&self, place: Point) -> bool {
        let (word, bit) = Self::slot(place);
        self.0[word] & bit != 0
    }

    fn slot(place: Point) -> (usize, u64) {
        let bits = place.x.to_bits() ^ place.y.to_bits().rotate_left(32);
        let hash = bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 47;
        ((hash / 64) as usize, 1 << (hash % 64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::netcode::Colour;
    use crate::rules::Mass;
    use crate::views::play::fixtures::player;

    fn cells(owner: u8, x: f64, radius: f64) -> BTreeMap<CellKey, Disc> {
        [((player(owner), 0), Disc { centre: Point::new(x, 0.0), radius, colour: Colour(0) })]
            .into()
    }

    fn pellet(x: f64) -> Morsel {
        Morsel { position: Point::new(x, 0.0), mass: Mass::new(1.0), colour: Colour(0) }
    }

    #[test]
    fn what_vanishes_under_a_cell_follows_it_in_and_nothing_else_does() {
        let mut swallowing = Swallowing::default();
        let pellets = [-90.0, 95.0, 900.0].map(pellet);
        swallowing.advance(&cells(1, 0.0, 100.0), BTreeMap::new(), &pellets, 0.0);
        let gone = cells(2, 80.0, 40.0).into_iter().chain(cells(3, 700.0, 40.0)).collect();
        swallowing.advance(&cells(1, 0.0, 100.0), gone, &pellets[..1], 0.0);
        let places = |it: &Swallowing| Vec::from_iter(it.meals.iter().map(|it| it.disc().centre.x));
        assert_eq!(places(&swallowing), [80.0, 95.0]);

        let moved = cells(1, -40.0, 100.0);
        swallowing.advance(&moved, BTreeMap::new(), &pellets[..1], SWALLOW_TIME / 2.0);
        assert_eq!(places(&swallowing), [-10.0, -6.25]);
        swallowing.advance(&moved, BTreeMap::new(), &pellets[..1], SWALLOW_TIME / 2.0);
        assert!(swallowing.meals.is_empty());
    }
}
