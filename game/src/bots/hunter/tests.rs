//! What a hunter does in a scene that is made for it.

use namecast::PublicKey;

use super::*;
use crate::netcode::{Colour, Moment, Morsel, Phase, PlayerId, Profile, Scene, SeenCell};
use crate::rules::{Mass, Mode, Rules};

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

/// A cell of the player whose key is all `byte`. Multiples of 3 are in the hunter's team.
fn cell_of(byte: u8, mass: f64, x: f64, y: f64) -> SeenCell {
    SeenCell { owner: PlayerId::of(&PublicKey::from_bytes([byte; 32])), ..cell(mass, x, y) }
}

/// The moves of hunters of many temperaments, with `left` of a round to go.
fn moves_in(scene: &Scene, mode: Mode, strength: Strength, left: u64) -> Vec<Move> {
    let (rules, home) = (Rules::default(), Rect::of_circle(scene.walls.centre(), 1000.0));
    let decide = |seed| {
        let mut hunter = Hunter::new(strength, fastrand::Rng::with_seed(seed));
        let skill = hunter.skill.pressed(Duration::from_secs(left));
        let situation = Situation::new(scene, &rules, mode, skill).unwrap();
        // The first decision still leans to the heading that it was born with.
        hunter.decide(Instant::ZERO, &situation, home);
        hunter.decide(Instant::ZERO + Duration::from_secs(2), &situation, home)
    };
    (0..20).map(decide).collect()
}

fn moves(scene: &Scene) -> impl Iterator<Item = Move> {
    moves_in(scene, Mode::FreeForAll, Strength::Hard, 180).into_iter()
}

fn team_moves(scene: &Scene) -> impl Iterator<Item = Move> {
    moves_in(scene, Mode::Teams(3), Strength::Hard, 180).into_iter()
}

impl Move {
    fn splits(&self) -> bool {
        self.action == Some(Input::Split)
    }

    fn ejects(&self) -> bool {
        self.action == Some(Input::Eject)
    }

    fn goes(&self, x: f64, y: f64) -> bool {
        self.cursor.direction().dot(Point::new(x, y).direction()) > 0.95
    }
}

/// A ring of pellets, so that every way pays alike.
fn pellets_all_round() -> Vec<Morsel> {
    let places = (0..64).map(|step| Point::angled(TAU * f64::from(step) / 64.0) * 300.0);
    places.map(|it| morsel(1.0, it.x, it.y)).collect()
}

#[test]
fn it_goes_for_food_unless_a_larger_cell_guards_it() {
    let mut scene = dish(20.0);
    scene.pellets.push(morsel(1.0, 200.0, 0.0));
    assert!(moves(&scene).all(|it| it.goes(1.0, 0.0)));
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
    assert!(moves(&scene).all(|it| it.splits() && it.cursor.y > 100.0));
    scene.cells.push(cell(180.0, 800.0, 200.0));
    assert!(moves(&scene).all(|it| !it.splits()));
}

#[test]
fn it_goes_round_a_virus_only_when_large_enough_to_burst() {
    for (mass, straight) in [(50.0, true), (400.0, false)] {
        let mut scene = dish(mass);
        scene.pellets.push(morsel(1.0, 800.0, 0.0));
        scene.viruses.push(morsel(100.0, 280.0, 0.0));
        assert!(moves(&scene).all(|it| it.goes(1.0, 0.0) == straight));
    }
}

#[test]
fn an_easy_hunter_splits_into_a_larger_cell_where_a_normal_one_would_not() {
    let mut scene = dish(100.0);
    scene.cells.extend([cell_of(1, 30.0, 500.0, 0.0), cell_of(2, 90.0, 800.0, 0.0)]);
    let splits =
        |strength| moves_in(&scene, Mode::FreeForAll, strength, 0).iter().any(Move::splits);
    assert!(splits(Strength::Easy) && !splits(Strength::Normal));
}

#[test]
fn it_holds_its_heading_past_a_pellet_that_pays_little_better() {
    let (mut scene, rules) = (dish(20.0), Rules::default());
    scene.pellets.extend([morsel(1.0, 300.0, 20.0), morsel(1.0, 200.0, -150.0)]);
    let situation = Situation::new(&scene, &rules, Mode::Classic, Skill::of(Strength::Hard));
    let east = Point::new(1.0, 0.0);
    assert_eq!(situation.unwrap().graze(east, Point::ZERO).unwrap().1, east);
}

#[test]
fn it_leaves_prey_to_a_rival_that_is_nearer_unless_it_comes_from_the_other_side() {
    for (rival, chases) in [(600.0, false), (1100.0, true)] {
        let mut scene = dish(60.0);
        scene.pellets.push(morsel(1.0, -300.0, 0.0));
        scene.cells.extend([cell_of(1, 40.0, 900.0, 0.0), cell_of(2, 60.0, rival, 0.0)]);
        assert!(moves(&scene).all(|it| it.goes(1.0, 0.0) == chases));
    }
}

#[test]
fn it_moves_off_from_a_shielded_newcomer() {
    let mut scene = dish(60.0);
    scene.pellets = pellets_all_round();
    scene.cells.push(SeenCell { shielded: true, ..cell(10.0, 200.0, 0.0) });
    assert!(moves(&scene).all(|it| !it.splits() && it.cursor.x < 0.0));
}

#[test]
fn it_neither_hunts_nor_flees_a_team_mate() {
    for (mass, pellet) in [(40.0, -900.0), (900.0, 900.0)] {
        for (owner, is_mate) in [(3, true), (4, false)] {
            let mut scene = dish(200.0);
            scene.pellets.push(morsel(1.0, pellet, 0.0));
            scene.cells.push(cell_of(owner, mass, 600.0, 0.0));
            assert!(team_moves(&scene).all(|it| it.goes(pellet, 0.0) == is_mate));
        }
    }
}

#[test]
fn it_drifts_toward_a_distant_team_mate() {
    let mut scene = dish(50.0);
    scene.pellets = pellets_all_round();
    scene.cells.push(cell_of(3, 50.0, 900.0, 0.0));
    assert!(team_moves(&scene).all(|it| it.cursor.x > 0.0));
}

#[test]
fn it_feeds_a_team_mate_that_is_starting_or_is_just_short_of_a_kill() {
    let mut scene = dish(300.0);
    scene.cells.push(cell_of(3, 25.0, 0.0, 500.0));
    assert!(team_moves(&scene).all(|it| it.ejects() && it.goes(0.0, 1.0)));

    let mut scene = dish(150.0);
    scene.cells.push(cell_of(3, 200.0, 0.0, 500.0));
    assert!(team_moves(&scene).all(|it| !it.ejects()));
    scene.cells.push(cell_of(4, 180.0, 500.0, 700.0));
    assert!(team_moves(&scene).all(|it| it.ejects() && it.goes(0.0, 1.0)));
}

#[test]
fn only_a_hard_hunter_shoots_a_virus_at_a_larger_rival() {
    let mut scene = dish(400.0);
    scene.viruses.push(morsel(100.0, 500.0, 0.0));
    scene.cells.push(cell(700.0, 1100.0, 50.0));
    assert!(moves(&scene).all(|it| it.ejects() && it.goes(1.0, 0.0)));
    assert!(!moves_in(&scene, Mode::FreeForAll, Strength::Normal, 180).iter().any(Move::ejects));
}

#[test]
fn a_hard_hunter_gets_behind_a_virus_that_is_near_a_giant() {
    let mut scene = dish(200.0);
    scene.viruses.push(morsel(100.0, 500.0, 600.0));
    scene.cells.push(cell(4000.0, 1500.0, 600.0));
    assert!(moves(&scene).all(|it| !it.ejects() && it.goes(0.0, 1.0)));
}

#[test]
fn it_grazes_away_from_a_wall_that_will_close_in() {
    let mut scene = dish(50.0);
    (scene.pellets, scene.walls.min.x) = (pellets_all_round(), -400.0);
    assert!(moves(&scene).all(|it| it.cursor.x > 0.0));
}

#[test]
fn near_the_end_of_a_round_it_splits_for_smaller_prey() {
    let mut scene = dish(400.0);
    scene.cells.push(cell(20.0, 500.0, 0.0));
    for (left, splits) in [(120, false), (5, true)] {
        let moves = moves_in(&scene, Mode::FreeForAll, Strength::Hard, left);
        assert!(moves.iter().all(|it| it.splits() == splits));
    }
}

/// The share of a chase in which two of three hunters overlap. They start side by side, behind prey
/// that circles just faster than they can follow.
fn share_stacked(see_each_other: bool) -> f64 {
    const TICKS: u32 = 500;
    let (rules, mut scene) = (Rules::default(), dish(60.0));
    let mut cells = [1, 2, 3].map(|it| cell_of(it, 60.0, -500.0, 160.0 * (f64::from(it) - 2.0)));
    let mut hunters = [1, 2, 3].map(|it| Hunter::new(Strength::Hard, fastrand::Rng::with_seed(it)));
    let stacked = (0..TICKS).filter(|&tick| {
        let angle = f64::from(tick) / 100.0;
        let position = Point::new(angle.sin(), 1.0 - angle.cos()) * 1400.0;
        let prey =
            SeenCell { position, velocity: Point::angled(angle) * 350.0, ..cell(40.0, 0.0, 0.0) };
        for (index, hunter) in hunters.iter_mut().enumerate() {
            let seen = cells
                .iter()
                .map(|it| SeenCell { own: it.owner == cells[index].owner, ..it.clone() });
            scene.cells =
                seen.filter(|it| it.own || see_each_other).chain([prey.clone()]).collect();
            let situation = Situation::new(&scene, &rules, Mode::Classic, hunter.skill).unwrap();
            let now = Instant::ZERO + rules.tick() * tick;
            if hunter.next_decision.fire(now, hunter.skill.reaction) {
                let heading = hunter.decide(now, &situation, scene.walls).cursor.direction();
                cells[index].velocity = heading * situation.speed(cells[index].mass);
            }
        }
        cells.iter_mut().for_each(|it| it.position += it.velocity * rules.tick().as_secs_f64());
        let overlap =
            |a: &SeenCell, b: &SeenCell| a.position.distance(b.position) < 2.0 * a.mass.radius();
        (0..3).any(|index| overlap(&cells[index], &cells[(index + 1) % 3]))
    });
    stacked.count() as f64 / f64::from(TICKS)
}

#[test]
fn three_hunters_after_one_prey_do_not_stack() {
    let (blind, seeing) = (share_stacked(false), share_stacked(true));
    assert!(blind > 0.2 && seeing < 0.02, "{seeing}, and {blind} when blind to each other");
}
