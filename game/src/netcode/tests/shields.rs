//! The start of a life: its shield, its place, its colour and its first pellets.

use super::*;
use crate::netcode::fair_play::Offence;

/// A giant, and a newcomer that has not moved.
fn giant_and_newcomer() -> (TestGame, Handle, Handle) {
    let mut game = TestGame::in_mode(Mode::FreeForAll, no_food(), 1);
    let ([giant], newcomer) = (game.start([(1000.0, 1000.0, 400.0)]), game.enter(2400.0, 1000.0));
    game.run(3.0);
    assert!(game.player(newcomer).is_waiting());
    (game, giant, newcomer)
}

#[test]
fn a_newcomer_is_safe_until_it_first_moves_and_for_its_shield_time_after() {
    let (mut game, giant, newcomer) = giant_and_newcomer();
    game.chase(giant, newcomer, 30.0);
    assert!(game.place(giant).distance(game.place(newcomer)) < 1.0);
    game.wake(newcomer);
    game.run(game.world.rules.shield_seconds - 0.2);
    assert_eq!(game.player(newcomer).phase(), Phase::Alive);
    game.run(1.0);
    assert_eq!(game.player(newcomer).phase(), Phase::Dead);
    assert_eq!(game.player(newcomer).killer(), Some(game.id(giant)));
    assert!(game.reasons(giant).is_empty() && game.reasons(newcomer).is_empty());
}

#[test]
fn a_waiting_cell_eats_nothing() {
    let rules = Rules { pellet_area: 500.0, ..no_food().rules };
    let mut game = TestGame::in_mode(Mode::FreeForAll, World { rules, ..no_food() }, 2);
    let newcomer = game.enter(1000.0, 1000.0);
    game.run(10.0);
    assert_eq!(game.mass(newcomer), 10.0);
    game.wake(newcomer);
    game.run(2.0);
    assert!(game.mass(newcomer) > 10.0);
}

#[test]
#[cfg(feature = "native")]
fn in_the_default_world_a_beginner_who_goes_straight_on_doubles_within_twenty_seconds() {
    let default = crate::session::definition_called(crate::session::DEFAULT_WORLD);
    for turn in 0..12 {
        let mut game = TestGame::in_mode(default.mode(), default.world().clone(), turn);
        let beginner = game.enter(3500.0, 3500.0);
        game.run(3.0);
        assert!(game.with(beginner, |player, cx| player.scene(cx.now()).pellets.len()) > 100);
        // Out and back, since there are walls.
        for angle in [0.0, 2.8, 3.3] {
            game.input(beginner, Input::Steer(Point::angled(turn as f64 + angle) * 300.0));
            game.run(20.0 / 3.0);
        }
        assert!(game.mass(beginner) >= 20.0, "{}", game.mass(beginner));
    }
}

#[test]
fn a_cell_that_grows_behind_an_endless_shield_is_removed() {
    let (mut game, giant, newcomer) = giant_and_newcomer();
    game.chase(giant, newcomer, 3.0);
    game.add_mass(newcomer, 5.0);
    game.with(newcomer, |player, _| player.engine.avatar.is_waiting = true);
    game.run(3.0);
    assert_eq!(game.reasons(giant), [Offence::Mass.to_string()]);
}

#[test]
fn a_grant_to_the_life_before_gets_no_waiting_cell_removed() {
    let (mut game, giant, newcomer) = giant_and_newcomer();
    game.chase(giant, newcomer, 3.0);
    game.add_mass(newcomer, 5.0);
    game.run(1.5);
    assert!(game.sees(giant, game.id(newcomer)) && game.reasons(giant).is_empty());
}

#[test]
fn a_newcomer_starts_beyond_the_reach_of_a_giants_split() {
    for seed in 0..4 {
        let mut game = TestGame::in_mode(Mode::FreeForAll, no_food(), seed);
        let [giant] = game.start([(3000.0, 3000.0, 2500.0)]);
        game.run(10.0);
        for spawn in [Spawn::NearOthers, Spawn::Anywhere, Spawn::Near(Point::new(3100.0, 3000.0))] {
            let ((node, link), scripted) = (game.node(), game.scripted(spawn));
            let newcomer = Handle(game.sim.spawn(node, scripted), link);
            game.run(7.0);
            let gap = game.place(newcomer).distance(game.place(giant)) - 500.0;
            assert!(gap > game.world.rules.flight, "{spawn:?}, seed {seed}: {gap}");
        }
    }
}

#[test]
fn a_party_starts_together_and_again_beside_a_member_that_has_moved_on() {
    let mut game = TestGame::in_mode(Mode::FreeForAll, no_food(), 3);
    let [ada, bob, eve] = ["Cells", " cells", "Others"].map(|party| {
        let ((node, link), Scripted { player, .. }) = (game.node(), game.scripted(Spawn::Anywhere));
        Handle(
            game.sim.spawn(node, Scripted { player: player.with_party(party), script: None }),
            link,
        )
    });
    game.run(5.0);
    let apart = |game: &TestGame| game.place(ada).distance(game.place(bob));
    assert!((1.0..720.0).contains(&apart(&game)), "{}", apart(&game));
    assert_eq!((game.player(ada).party(), game.player(eve).party()), (vec![game.id(bob)], vec![]));

    game.with(bob, |player, cx| player.sit_out(cx.now()));
    let (start, way) = (game.place(ada), game.world.bounds().centre() - game.place(ada));
    game.input(ada, Input::Steer(way.direction() * 500.0));
    game.run(4.0);
    game.input(bob, Input::Spawn(Spawn::Anywhere));
    assert!(game.sim.run_until(seconds(4.0), |sim| sim.app(bob.0).player.phase() == Phase::Alive));
    assert!(game.place(ada).distance(start) > 2000.0 && apart(&game) < 450.0, "{}", apart(&game));
}

#[test]
fn players_that_arrive_in_one_colour_each_take_another() {
    let mut game = TestGame::in_mode(Mode::FreeForAll, no_food(), 4);
    let mut colours = Vec::new();
    for _ in 0..4 {
        let ((node, link), Scripted { player, .. }) =
            (game.node(), game.scripted(Spawn::NearOthers));
        let scripted = Scripted { player: player.with_changing_colour(), script: None };
        let handle = Handle(game.sim.spawn(node, scripted), link);
        game.run(8.0);
        let colour = game.player(handle).profile().colour();
        assert!(colour.distance(&colours) >= 20, "{colour:?} among {colours:?}");
        colours.push(colour);
        let shown = game.player(handle).minimap();
        assert!(colours.iter().all(|&it| shown.iter().any(|other| other.profile.colour() == it)));
    }
}
