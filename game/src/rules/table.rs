//! The figures that all players of a world agree on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::geometry::Point;
use super::mass::Mass;

/// The rules of a world. The defaults follow the open agar servers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// Ticks a second.
    pub tick_rate: u32,
    /// The mass of a new player, below which nothing decays.
    pub start_mass: Mass,
    /// Units a tick for a cell of radius 1.
    pub speed: f64,
    /// How many times its prey's mass an eater needs.
    pub eat_ratio: f64,
    /// The least mass that can split or eject.
    pub split_mass: Mass,
    /// The most cells of one player.
    pub max_cells: u8,
    /// How far a new half, a blob or a shot virus flies.
    pub flight: f64,
    /// Seconds before the smallest cells merge again.
    pub merge_seconds: f64,
    /// What ejecting takes from a cell.
    pub eject_cost: Mass,
    /// The mass of an ejected blob.
    pub blob_mass: Mass,
    /// The mass of a virus.
    pub virus_mass: Mass,
    /// The blobs that make a virus shoot.
    pub virus_feeds: u8,
    /// Square units for each virus.
    pub virus_area: f64,
    /// The share of its mass that a cell loses each second.
    pub decay: f64,
    /// The mass at which a cell splits by itself.
    pub max_mass: Mass,
    /// The mass of a pellet.
    pub pellet_mass: Mass,
    /// Square units for each pellet.
    pub pellet_area: f64,
    /// Seconds before an eaten pellet or virus is back.
    pub regrow_seconds: f64,
    /// Seconds for which a new player can neither eat another nor be eaten.
    pub shield_seconds: f64,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            tick_rate: 25,
            start_mass: Mass::new(10.0),
            speed: 88.0,
            eat_ratio: 1.3,
            split_mass: Mass::new(36.0),
            max_cells: 16,
            flight: 780.0,
            merge_seconds: 30.0,
            eject_cost: Mass::new(18.5),
            blob_mass: Mass::new(14.4),
            virus_mass: Mass::new(100.0),
            virus_feeds: 7,
            virus_area: 3_000_000.0,
            decay: 0.001,
            max_mass: Mass::new(22_500.0),
            pellet_mass: Mass::new(1.0),
            pellet_area: 100_000.0,
            regrow_seconds: 30.0,
            shield_seconds: 2.0,
        }
    }
}

impl Rules {
    /// The share of its remaining flight that a flying thing covers each tick.
    pub const FLIGHT_SHARE: f64 = 1.0 / 9.0;

    /// What a small player sees.
    pub const BASE_VIEW: Point = Point::new(1920.0, 1080.0);

    /// The length of a tick.
    pub fn tick(&self) -> Duration {
        Duration::from_micros(1_000_000 / u64::from(self.tick_rate))
    }

    /// The whole ticks nearest to `seconds`.
    pub fn ticks(&self, seconds: f64) -> u64 {
        (seconds * f64::from(self.tick_rate)).round() as u64
    }

    /// Units a tick for a cell of `mass`.
    pub fn speed_of(&self, mass: Mass) -> f64 {
        self.speed * mass.radius().powf(-0.44)
    }

    /// How near the two centres must come for `eater` to eat `prey`, if it is heavy enough.
    pub fn reach(&self, eater: Mass, prey: Mass) -> Option<f64> {
        (eater >= prey.scaled(self.eat_ratio)).then(|| eater.radius() - prey.radius() / 3.0)
    }

    /// The ticks after a split before a cell of `mass` may merge.
    pub fn merge_ticks(&self, mass: Mass) -> u64 {
        self.ticks(self.merge_seconds + 0.02 * mass.radius())
    }

    /// The size of the view of a player whose cells' radii add up to `radii`.
    pub fn view(&self, radii: f64) -> Point {
        Self::BASE_VIEW * (radii / 64.0).max(1.0).powf(0.4)
    }

    /// Each rule, with the least and the most that the game can be played with.
    pub(super) fn ranges(&self) -> Vec<(&'static str, f64, f64, f64)> {
        let (start, split) = (self.start_mass.units(), self.split_mass.units());
        vec![
            ("tick rate", f64::from(self.tick_rate), 5.0, 120.0),
            ("start mass", start, 1.0, 10_000.0),
            ("speed", self.speed, 1.0, 500.0),
            ("eat ratio", self.eat_ratio, 1.01, 10.0),
            ("split mass", split, 2.0 * start, 100_000.0),
            ("cell limit", f64::from(self.max_cells), 1.0, 32.0),
            ("flight", self.flight, 0.0, 2000.0),
            ("merge time", self.merge_seconds, 0.0, 600.0),
            ("eject cost", self.eject_cost.units(), 1.0, split - start),
            ("blob mass", self.blob_mass.units(), 0.1, self.eject_cost.units()),
            ("virus mass", self.virus_mass.units(), 1.0, 10_000.0),
            ("virus feeds", f64::from(self.virus_feeds), 1.0, 100.0),
            ("virus area", self.virus_area, 250_000.0, 1e15),
            ("decay", self.decay, 0.0, 0.1),
            ("mass cap", self.max_mass.units(), split, 100_000.0),
            ("pellet mass", self.pellet_mass.units(), 0.1, start),
            ("pellet area", self.pellet_area, 500.0, 1e15),
            ("regrowth time", self.regrow_seconds, 15.0, 3600.0),
            ("shield time", self.shield_seconds, 0.0, 10.0),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_defaults_give_the_published_figures() {
        let rules = Rules::default();
        assert_eq!(crate::rules::WorldError::unless_within(rules.ranges()), Ok(()));
        assert_eq!(Mass::new(100.0).radius(), 100.0);
        assert!((rules.speed_of(Mass::new(100.0)) - 11.6).abs() < 0.01);
        assert_eq!(rules.merge_ticks(Mass::new(100.0)), 32 * 25);
        assert_eq!(rules.view(31.0), Point::new(1920.0, 1080.0));
        assert!((rules.view(2048.0).x - 4.0 * 1920.0).abs() < 1e-6);
    }

    #[test]
    fn an_eater_needs_three_tenths_more_mass() {
        let (rules, prey) = (Rules::default(), Mass::new(900.0));
        assert_eq!(rules.reach(Mass::new(1169.0), prey), None);
        assert!(rules.reach(Mass::new(1170.0), prey).is_some());
        assert_eq!(rules.reach(Mass::new(1600.0), prey), Some(300.0));
    }
}
