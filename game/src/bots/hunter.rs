//! A bot that plays to win.
//!
//! It picks the meal that pays best for the way there, then takes the heading nearest to that
//! meal among those that are safe. Lighter cells are faster, so it kills by splitting, or by
//! driving its prey against a wall.

use std::f64::consts::TAU;
use std::time::Duration;

use namecast::Instant;

use super::Strength;
use crate::netcode::{Input, Player, Scene, SeenCell};
use crate::rules::{Mass, Point, Rect, Rules};
use crate::timer::Timer;

/// The time between two decisions, which is also how fast it reacts.
const DECISION_INTERVAL: Duration = Duration::from_millis(150);
/// The seconds ahead at which a heading is judged.
const LOOKAHEAD: f64 = 0.5;
/// The seconds that a thrown half takes to fly most of its way.
const SPLIT_TIME: f64 = 0.45;
/// The decisions for which it follows prey before it goes back to pellets for half as long.
const MAX_CHASE: i32 = 40;
/// How far off it holds the cursor: enough for full speed.
const CURSOR_DISTANCE: f64 = 700.0;
const HEADINGS: u32 = 16;

pub(super) struct Hunter {
    rng: fastrand::Rng,
    /// Scales the distance that it keeps from danger, so that no two play alike.
    caution: f64,
    heading: Point,
    /// Decisions spent on the current chase; negative while it rests from one.
    chase: i32,
    /// Where it goes when there is nothing to eat in view.
    waypoint: Option<Point>,
    next_decision: Timer,
}

struct Move {
    cursor: Point,
    split: bool,
}

impl Hunter {
    pub(super) fn new(strength: Strength, mut rng: fastrand::Rng) -> Self {
        let least = if strength == Strength::Easy { 0.1 } else { 0.5 };
        let (caution, heading) = (least + 0.6 * rng.f64(), Point::angled(TAU * rng.f64()));
        Self { rng, caution, heading, chase: 0, waypoint: None, next_decision: Timer::default() }
    }

    pub(super) fn play(&mut self, now: Instant, player: &mut Player) {
        if !self.next_decision.fire(now, DECISION_INTERVAL) {
            return;
        }
        let (scene, world) = (player.scene(now), player.world());
        let Some(situation) = Situation::new(&scene, &world.rules) else { return };
        let Move { cursor, split } = self.decide(&situation, world.commons());
        player.input(Input::Steer(cursor));
        if split {
            player.input(Input::Split);
        }
    }

    fn decide(&mut self, situation: &Situation<'_>, commons: Rect) -> Move {
        if let Some(target) = situation.split_target(self.caution) {
            self.chase = 0;
            return Move { cursor: target - situation.scene.view.centre(), split: true };
        }
        let goal =
            self.meal(situation).unwrap_or_else(|| self.roam(situation.largest.position, commons));
        let wanted = (goal - situation.largest.position).direction();
        let score = |heading: Point| {
            heading.dot(wanted) + 0.2 * heading.dot(self.heading)
                - situation.risk(heading, self.caution)
        };
        let turns = (0..HEADINGS).map(|turn| TAU * f64::from(turn) / f64::from(HEADINGS));
        let headings = turns.map(|turn| Point::angled(wanted.y.atan2(wanted.x) + turn));
        self.heading = best(headings.map(|it| (score(it), it))).unwrap_or(wanted);
        Move { cursor: self.heading * CURSOR_DISTANCE, split: false }
    }

    /// Where the meal is that pays best for the way there.
    fn meal(&mut self, situation: &Situation<'_>) -> Option<Point> {
        let Situation { scene, largest, .. } = situation;
        let worth = |mass: Mass, at: Point| {
            let way = at - largest.position;
            // Favouring what lies ahead stops it from dithering between equal meals.
            let ahead = 1.0 + 0.3 * way.direction().dot(self.heading);
            ahead * mass.units() / (100.0 + (way.length() - largest.mass.radius()).max(0.0))
        };
        let food = scene.pellets.iter().chain(&scene.blobs).filter(|it| situation.edible(it.mass));
        let food = food.map(|it| (worth(it.mass, it.position), (it.position, false)));
        let prey = situation.prey().filter(|_| self.chase >= 0).map(|prey| {
            let odds = if situation.half_could_eat(largest.mass, prey.mass) { 0.8 } else { 0.12 };
            let ahead = situation.predicted(prey, LOOKAHEAD);
            (odds * worth(prey.mass, ahead), (ahead, true))
        });
        let meal = best(food.chain(prey));
        self.chase = match meal {
            Some((_, true)) if self.chase >= MAX_CHASE => -MAX_CHASE / 2,
            Some((_, true)) => self.chase + 1,
            _ => self.chase - self.chase.signum(),
        };
        meal.map(|(place, _)| place)
    }

    fn roam(&mut self, from: Point, commons: Rect) -> Point {
        self.waypoint.take_if(|waypoint| waypoint.distance(from) < 300.0);
        *self.waypoint.get_or_insert_with(|| commons.random_point(&mut self.rng))
    }
}

/// What a hunter makes of one scene.
struct Situation<'a> {
    scene: &'a Scene,
    rules: &'a Rules,
    /// Its cells, lightest first.
    own: Vec<&'a SeenCell>,
    /// The heaviest of them.
    largest: &'a SeenCell,
    /// Others' cells that could eat at least half of its lightest.
    threats: Vec<&'a SeenCell>,
}

impl<'a> Situation<'a> {
    fn new(scene: &'a Scene, rules: &'a Rules) -> Option<Self> {
        let own: Vec<_> = scene.cells.iter().filter(|cell| cell.own).collect();
        let (least, largest) = (own.first()?.mass.scaled(0.5), *own.last()?);
        let threat = |cell: &&SeenCell| !cell.own && rules.reach(cell.mass, least).is_some();
        Some(Self {
            scene,
            rules,
            own,
            largest,
            threats: scene.cells.iter().filter(threat).collect(),
        })
    }

    fn edible(&self, mass: Mass) -> bool {
        self.rules.reach(self.largest.mass, mass).is_some()
    }

    fn prey(&self) -> impl Iterator<Item = &'a SeenCell> {
        self.scene.cells.iter().filter(|it| !it.own && !it.shielded && self.edible(it.mass))
    }

    fn half_could_eat(&self, splitter: Mass, prey: Mass) -> bool {
        splitter >= self.rules.split_mass && self.rules.reach(splitter.scaled(0.5), prey).is_some()
    }

    /// Nobody risks a split for so small a prey.
    fn would_split(&self, splitter: Mass, prey: Mass) -> bool {
        self.half_could_eat(splitter, prey) && prey >= splitter.scaled(0.06)
    }

    fn predicted(&self, cell: &SeenCell, seconds: f64) -> Point {
        self.scene.walls.clamp(cell.position + cell.velocity * seconds)
    }

    /// Where to aim a split that would kill, and leave both halves safe.
    fn split_target(&self, caution: f64) -> Option<Point> {
        let (from, half) = (self.largest.position, self.largest.mass.scaled(0.5));
        // Only a large cell can afford to be in four pieces.
        let most_cells = if half > self.rules.split_mass.scaled(2.0) { 2 } else { 1 };
        if self.own.len() > most_cells || self.largest.shielded {
            return None;
        }
        let range = 0.8 * self.rules.flight + half.radius();
        let prey = self.prey().filter(|prey| self.would_split(self.largest.mass, prey.mass));
        let targets = prey.map(|prey| (prey.mass.units(), self.predicted(prey, SPLIT_TIME)));
        best(targets.filter(|&(_, target)| {
            let landing = from + (target - from).direction() * self.rules.flight;
            from.distance(target) < range
                && self.danger(half, from, caution) + self.danger(half, landing, caution) < 0.05
                && !self.bursts(half, from, landing)
        }))
    }

    /// The cost of going along `heading`, where heading straight for a meal is worth 1.
    fn risk(&self, heading: Point, caution: f64) -> f64 {
        let ticks = LOOKAHEAD * f64::from(self.rules.tick_rate);
        // The small cells left by a virus are not worth steering for.
        let risks = self.own.iter().rev().take(4).map(|cell| {
            let stride = self.rules.speed_of(cell.mass) * ticks;
            let ahead = self.scene.walls.clamp(cell.position + heading * stride);
            let halfway = cell.position.lerp(ahead, 0.5);
            let danger =
                self.danger(cell.mass, ahead, caution) + self.danger(cell.mass, halfway, caution);
            // A wall takes away half the ways out.
            let cornered = self.scene.walls.grown(-400.0).distance(ahead) / 400.0;
            let burst = if self.bursts(cell.mass, cell.position, ahead) { 3.0 } else { 0.0 };
            (danger * (8.0 + 4.0 * cornered) + burst) * cell.mass.units()
                / self.largest.mass.units()
        });
        risks.sum()
    }

    /// The danger to a cell of `mass` at `place`: 1 for each eater that can reach it.
    fn danger(&self, mass: Mass, place: Point, caution: f64) -> f64 {
        let dangers = self.threats.iter().filter_map(|threat| {
            let reach = self.rules.reach(threat.mass, mass)?;
            let split_range =
                if self.would_split(threat.mass, mass) { self.rules.flight } else { 0.0 };
            let path = (threat.position, self.predicted(threat, LOOKAHEAD / 2.0));
            let gap = place.distance(place.nearest_on(path.0, path.1)) - reach;
            Some((1.0 - gap / (caution * (350.0 + split_range))).max(0.0).powi(2))
        });
        dangers.sum()
    }

    /// Whether a cell of `mass` would run into a virus that bursts it.
    fn bursts(&self, mass: Mass, from: Point, to: Point) -> bool {
        self.own.len() < self.rules.max_cells.into()
            && self.scene.viruses.iter().any(|virus| {
                let passing = virus.position.distance(virus.position.nearest_on(from, to));
                let nearing = passing < virus.position.distance(from);
                let reach = self.rules.reach(mass.scaled(1.05), virus.mass);
                nearing && reach.is_some_and(|reach| passing < reach + 50.0)
            })
    }
}

fn best<T>(options: impl Iterator<Item = (f64, T)>) -> Option<T> {
    options.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, option)| option)
}

#[cfg(test)]
mod tests {
    use namecast::PublicKey;

    use super::*;
    use crate::netcode::{Colour, Moment, Morsel, Phase, PlayerId, Profile};

    /// An empty dish with the hunter, of `mass`, at the origin.
    fn dish(mass: f64) -> Scene {
        Scene {
            phase: Phase::Alive,
            view: Rect::around(Point::ZERO, Rules::BASE_VIEW),
            walls: Rect::of_circle(Point::ZERO, 5000.0),
            cells: vec![SeenCell { own: true, ..cell(mass, 0.0, 0.0) }],
            pellets: Vec::new(),
            blobs: Vec::new(),
            viruses: Vec::new(),
        }
    }

    fn cell(mass: f64, x: f64, y: f64) -> SeenCell {
        let owner = PlayerId::of(&PublicKey::from_bytes([0; 32]));
        SeenCell {
            owner,
            id: 1,
            own: false,
            profile: Profile::default(),
            position: Point::new(x, y),
            velocity: Point::ZERO,
            mass: Mass::new(mass),
            shielded: false,
            moment: Moment { clock: owner, tick: 0.0 },
        }
    }

    fn morsel(mass: f64, x: f64, y: f64) -> Morsel {
        Morsel { position: Point::new(x, y), mass: Mass::new(mass), colour: Colour(0) }
    }

    /// The moves of hunters of many temperaments.
    fn moves(scene: &Scene) -> impl Iterator<Item = Move> {
        (0..20).map(|seed| {
            let rules = Rules::default();
            let situation = Situation::new(scene, &rules).unwrap();
            let mut hunter = Hunter::new(Strength::Normal, fastrand::Rng::with_seed(seed));
            // The first decision still leans to the heading that it was born with.
            hunter.decide(&situation, scene.walls);
            hunter.decide(&situation, scene.walls)
        })
    }

    #[test]
    fn it_goes_for_food_unless_a_larger_cell_guards_it() {
        let mut scene = dish(20.0);
        scene.pellets.push(morsel(1.0, 200.0, 0.0));
        assert!(moves(&scene).all(|it| it.cursor.direction().x > 0.99));
        scene.cells.push(cell(200.0, 400.0, 0.0));
        assert!(moves(&scene).all(|it| it.cursor.x < 0.0));
    }

    #[test]
    fn it_flees_along_a_wall_and_not_into_it() {
        let mut scene = dish(20.0);
        scene.walls.min.x = 0.0;
        scene.cells.push(cell(200.0, 400.0, -50.0));
        assert!(moves(&scene).all(|it| it.cursor.direction().y.abs() > 0.7));
    }

    #[test]
    fn it_splits_ahead_of_its_prey_unless_the_half_would_be_eaten() {
        let mut scene = dish(200.0);
        scene.cells.push(SeenCell { velocity: Point::new(0.0, 300.0), ..cell(40.0, 500.0, 0.0) });
        assert!(moves(&scene).all(|it| it.split && it.cursor.y > 100.0));
        scene.cells.push(cell(180.0, 800.0, 200.0));
        assert!(moves(&scene).all(|it| !it.split));
    }

    #[test]
    fn it_goes_round_a_virus_only_when_large_enough_to_burst() {
        for (mass, straight) in [(50.0, true), (400.0, false)] {
            let mut scene = dish(mass);
            scene.pellets.push(morsel(1.0, 800.0, 0.0));
            scene.viruses.push(morsel(100.0, 280.0, 0.0));
            assert!(moves(&scene).all(|it| (it.cursor.direction().x > 0.99) == straight));
        }
    }
}
