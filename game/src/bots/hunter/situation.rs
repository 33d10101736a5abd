//! What a hunter makes of one scene: who is a team-mate, a threat or prey.

use super::skill::Skill;
use crate::netcode::{Morsel, Scene, SeenCell};
use crate::rules::{Mass, Mode, Point, Rules};

pub(super) struct Situation<'a> {
    pub scene: &'a Scene,
    pub rules: &'a Rules,
    pub skill: Skill,
    /// Its cells, lightest first.
    pub own: Vec<&'a SeenCell>,
    /// The heaviest of them.
    pub largest: &'a SeenCell,
    /// Its team-mates' cells.
    pub mates: Vec<&'a SeenCell>,
    /// All other cells.
    pub rivals: Vec<&'a SeenCell>,
    /// The rivals that it has noticed could eat at least half of its lightest cell.
    pub threats: Vec<&'a SeenCell>,
    /// The viruses that it has noticed.
    pub viruses: &'a [Morsel],
}

impl<'a> Situation<'a> {
    pub(super) fn new(
        scene: &'a Scene,
        rules: &'a Rules,
        mode: Mode,
        skill: Skill,
    ) -> Option<Self> {
        let (own, others): (Vec<_>, Vec<_>) = scene.cells.iter().partition(|cell| cell.own);
        let (least, largest) = (own.first()?.mass.scaled(0.5), *own.last()?);
        let team = largest.owner.team(mode);
        let (mates, rivals): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|cell| team.is_some() && cell.owner.team(mode) == team);
        let threats = rivals.iter().copied().filter(|it| rules.reach(it.mass, least).is_some());
        let (threats, viruses) = (threats.collect(), &scene.viruses[..]);
        Some(Self { scene, rules, skill, own, largest, mates, rivals, threats, viruses })
    }

    /// Makes it blind to all that could hurt it.
    pub(super) fn overlook_dangers(&mut self) {
        (self.threats, self.viruses) = (Vec::new(), &[]);
    }

    /// Where its largest cell is.
    pub(super) fn here(&self) -> Point {
        self.largest.position
    }

    /// The units that a cell of `mass` covers in a second.
    pub(super) fn speed(&self, mass: Mass) -> f64 {
        self.rules.speed_of(mass) * f64::from(self.rules.tick_rate)
    }

    /// What a meal of `mass` is worth to its largest cell, if that has `distance` to go for it.
    pub(super) fn worth(&self, mass: Mass, distance: f64) -> f64 {
        let way = (distance - self.largest.mass.radius()).max(0.0);
        mass.units() / (0.5 + way / self.speed(self.largest.mass))
    }

    pub(super) fn can_eat(&self, eater: Mass, prey: Mass) -> bool {
        self.rules.reach(eater, prey).is_some()
    }

    pub(super) fn half_could_eat(&self, splitter: Mass, prey: Mass) -> bool {
        splitter >= self.rules.split_mass && self.can_eat(splitter.scaled(0.5), prey)
    }

    pub(super) fn predicted(&self, cell: &SeenCell, seconds: f64) -> Point {
        self.scene.walls.clamp(cell.position + cell.velocity * seconds)
    }

    /// How much the walls hem in `place`: 0 in the open, 1 at a wall, and 1.4 in a corner.
    pub(super) fn cornered(&self, place: Point) -> f64 {
        let walls = self.scene.walls;
        let margin = (walls.size().x / 4.0).min(400.0);
        walls.grown(-margin).distance(place) / margin
    }

    /// The space between the edges of its largest cell and `other`.
    pub(super) fn gap_to(&self, other: &SeenCell) -> f64 {
        self.here().distance(other.position) - self.largest.mass.radius() - other.mass.radius()
    }
}

/// The option with the highest score, and that score.
pub(super) fn best<T>(options: impl Iterator<Item = (f64, T)>) -> Option<(f64, T)> {
    options.max_by(|a, b| a.0.total_cmp(&b.0))
}

/// Sixteen headings at even steps, starting with `first`.
pub(super) fn compass(first: Point) -> impl Iterator<Item = Point> {
    (0..16).map(move |step| turned(first, std::f64::consts::TAU * f64::from(step) / 16.0))
}

pub(super) fn turned(heading: Point, radians: f64) -> Point {
    Point::angled(heading.y.atan2(heading.x) + radians)
}
