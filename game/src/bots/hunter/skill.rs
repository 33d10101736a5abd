//! The figures that set the strengths apart.

use std::time::Duration;

use crate::bots::Strength;
use crate::rules::Mass;

/// A hunter starts to overreach at the one mass, and does so fully at the other.
const CONFIDENT: Mass = Mass::new(800.0);
const OVERCONFIDENT: Mass = Mass::new(3000.0);

#[derive(Clone, Copy, Debug)]
pub(super) struct Skill {
    /// The time between two decisions.
    pub reaction: Duration,
    /// The least time for which it holds a heading among pellets. Each turn costs a snapshot.
    pub hold: Duration,
    /// The share of full speed at which it moves.
    pub pace: f64,
    /// The most radians by which it misses where it wants to go.
    pub aim_error: f64,
    /// The share of its prey's movement that it allows for.
    pub lead: f64,
    /// Scales the distance that it keeps from danger.
    pub caution: f64,
    /// Scales what prey is worth to it, beside pellets.
    pub greed: f64,
    /// The share of the time in which it overlooks larger cells and viruses.
    pub lapses: f64,
    /// The chance that it takes a split when it sees one, at each decision.
    pub split_chance: f64,
    /// It splits for no prey below this share of its mass.
    pub least_prey: f64,
    /// It does not split once it has more cells than this.
    pub most_cells: usize,
    /// How far being a giant goes to its head, from 0 to 1.
    pub overconfidence: f64,
    /// It thinks of others' splits, and of what could eat its own halves.
    pub foresees_splits: bool,
    /// It hides behind viruses and shoots them, and drives prey into corners.
    pub uses_terrain: bool,
}

impl Skill {
    pub(super) fn of(strength: Strength) -> Self {
        match strength {
            Strength::Easy => Self {
                reaction: Duration::from_millis(600),
                hold: Duration::from_millis(1800),
                pace: 0.6,
                aim_error: 0.35,
                lead: 0.0,
                caution: 0.6,
                greed: 0.6,
                lapses: 0.35,
                split_chance: 0.1,
                least_prey: 0.2,
                overconfidence: 1.0,
                most_cells: 1,
                foresees_splits: false,
                uses_terrain: false,
            },
            Strength::Normal => Self {
                reaction: Duration::from_millis(280),
                hold: Duration::from_millis(1500),
                pace: 0.85,
                aim_error: 0.12,
                lead: 0.6,
                caution: 0.7,
                greed: 1.0,
                lapses: 0.2,
                split_chance: 0.3,
                least_prey: 0.12,
                overconfidence: 1.0,
                most_cells: 2,
                foresees_splits: true,
                uses_terrain: false,
            },
            Strength::Hard => Self {
                reaction: Duration::from_millis(120),
                hold: Duration::from_millis(900),
                pace: 1.0,
                aim_error: 0.0,
                lead: 1.0,
                caution: 0.75,
                greed: 1.5,
                lapses: 0.04,
                split_chance: 1.0,
                least_prey: 0.08,
                overconfidence: 0.6,
                most_cells: 2,
                foresees_splits: true,
                uses_terrain: true,
            },
        }
    }

    /// The same with a temperament of its own, so that no two hunters play alike.
    pub(super) fn varied(self, rng: &mut fastrand::Rng) -> Self {
        let mut vary = |figure: f64| figure * (0.8 + 0.4 * rng.f64());
        Self { caution: vary(self.caution), greed: vary(self.greed), ..self }
    }

    /// The same at `mass`. A giant grows careless and greedy, which is the others' chance.
    pub(super) fn overconfident(self, mass: Mass) -> Self {
        let size = ((mass - CONFIDENT).units() / (OVERCONFIDENT - CONFIDENT).units()).min(1.0);
        let excess = self.overconfidence * size;
        Self {
            lapses: self.lapses + 0.4 * excess,
            least_prey: self.least_prey * (1.0 - 0.7 * excess),
            most_cells: self.most_cells + (6.0 * excess) as usize,
            ..self
        }
    }

    /// The same with `left` of a round to go. Near its end there is less and less to lose.
    pub(super) fn pressed(self, left: Duration) -> Self {
        const ENDGAME: Duration = Duration::from_secs(45);
        let urgency = 1.0 - left.div_duration_f64(ENDGAME).min(1.0);
        Self {
            caution: self.caution * (1.0 - 0.4 * urgency),
            greed: self.greed * (1.0 + 2.0 * urgency),
            split_chance: self.split_chance * (1.0 + 2.0 * urgency),
            least_prey: self.least_prey * (1.0 - 0.6 * urgency),
            ..self
        }
    }
}
