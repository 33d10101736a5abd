//! Worlds of timed rounds.

use super::*;
use crate::netcode::Round;
use crate::netcode::fair_play::Offence;
use crate::netcode::wire::{Ballot, RoundClock};
use crate::rules::{Extent, Rect, Schedule};

/// A dish of 5,000 units that shrinks to 1,000 in a round of 40 s.
fn rounds(seed: u64) -> TestGame {
    let world = World { extent: Extent::Bounded(2), ..no_food() };
    TestGame::in_mode(Mode::Rounds(Schedule::new(40, 1000)), world, seed)
}

/// Players in three corners, none of which can eat another. The last is the heaviest.
fn three_corners(game: &mut TestGame) -> [Handle; 3] {
    game.start([(100.0, 100.0, 100.0), (4900.0, 100.0, 105.0), (4900.0, 4900.0, 110.0)])
}

impl TestGame {
    fn round(&self, handle: Handle) -> Round {
        self.player(handle).round().expect("the player has a clock")
    }

    /// Plays until `handle` is `span` seconds into the pause after its round.
    fn finish_round(&mut self, handle: Handle, span: f64) {
        let is_over =
            |sim: &Simulator| sim.app(handle.0).player.round().is_some_and(|it| it.is_over);
        assert!(self.sim.run_until(seconds(50.0), is_over));
        self.run(span);
    }

    fn winner(&self, handle: Handle) -> Option<(PlayerId, f64)> {
        self.round(handle).winner.map(|winner| (winner.player, winner.mass.units()))
    }

    fn skew(&self, one: Handle, other: Handle) -> f64 {
        let [one, other] = [one, other].map(|it| ticks_played(self.player(it)));
        one.abs_diff(other) as f64 / 25.0
    }
}

/// The ticks since the first round began, by the clock of `player`.
fn ticks_played(player: &Player) -> u64 {
    player.engine.avatar.round(&player.local.as_ref().unwrap().world).unwrap().total
}

/// Moves a player's round clock on by `ticks`.
fn shift_clock(player: &mut Player, ticks: i64) {
    let (total, tick) = (ticks_played(player), player.tick());
    player.engine.avatar.round_clock =
        Some(RoundClock::showing(total.wrapping_add_signed(ticks), tick));
}

#[test]
fn the_walls_close_in_all_name_one_winner_and_all_start_again() {
    let mut game = rounds(1);
    game.link = game.link.loss(0.05);
    let all @ [first, _, last] = three_corners(&mut game);
    game.finish_round(first, 4.0);
    let dish = Rect::of_circle(Point::new(2500.0, 2500.0), 500.0);
    for handle in all {
        assert_eq!(game.round(handle).last_walls, dish);
        assert!(dish.touches(game.place(handle), 0.01));
        assert_eq!(game.winner(handle), Some((game.id(last), 110.0)));
    }
    game.run(10.0);
    for handle in all {
        let round = game.round(handle);
        assert_eq!((round.number, round.is_over, round.winner), (2, false, None));
        assert_eq!((game.mass(handle), game.reasons(handle)), (10.0, vec![]));
    }
}

#[test]
fn nobody_is_eaten_after_the_end() {
    let mut game = rounds(2);
    let [giant, prey] = game.start([(100.0, 100.0, 400.0), (4900.0, 4900.0, 20.0)]);
    game.finish_round(giant, 0.0);
    game.chase(giant, prey, 8.0);
    assert!(game.place(giant).distance(game.place(prey)) < 1.0);
    assert!(game.reasons(giant).is_empty() && game.reasons(prey).is_empty());
}

#[test]
fn the_dead_look_on_from_inside_the_walls_and_start_the_next_round_clear_of_them() {
    let mut game = rounds(8);
    let [giant, prey] = game.start([(1200.0, 100.0, 400.0), (100.0, 100.0, 20.0)]);
    game.chase(giant, prey, 10.0);
    game.finish_round(giant, 1.0);
    let scene = game.with(prey, |player, cx| player.scene(cx.now()));
    assert!(scene.phase == Phase::Dead && scene.walls.touches(scene.view.centre(), 1.0));
    game.run(12.0);
    assert!(game.world.bounds().grown(-299.0).touches(game.place(prey), 0.0));
}

#[test]
fn a_latecomer_takes_the_clock_and_the_round_outlives_those_who_began_it() {
    let mut game = rounds(3);
    let [founder] = game.start([(2000.0, 2000.0, 100.0)]);
    game.run(9.0);
    let [latecomer] = game.start([(100.0, 4900.0, 50.0)]);
    assert!(game.skew(founder, latecomer) < 0.2);
    let left = game.round(latecomer).left;
    game.sim.crash(founder.0.node());
    game.run(5.0);
    assert_eq!(game.round(latecomer).left, left - seconds(5.0));
    game.finish_round(latecomer, 3.0);
    assert_eq!(game.winner(latecomer), Some((game.id(latecomer), 50.0)));
}

#[test]
fn a_game_that_began_apart_joins_the_larger_one_with_a_new_life() {
    let mut game = rounds(4);
    let stray = game.enter(2500.0, 2500.0);
    game.sim.cut(stray.1);
    game.run(8.0);
    game.add_mass(stray, 500.0);
    let [first, ..] = three_corners(&mut game);
    assert!(game.skew(stray, first) > 4.0);
    game.run(4.0);
    game.sim.mend(stray.1);
    game.run(12.0);
    assert!(game.skew(stray, first) < 0.2);
    assert_eq!([stray, first].map(|it| game.mass(it)), [10.0, 100.0]);
    assert!(game.reasons(first).is_empty());
}

#[test]
fn a_false_ballot_changes_nothing() {
    let mut game = rounds(5);
    let [liar, honest, winner] = three_corners(&mut game);
    game.finish_round(honest, 2.0);
    game.with(liar, |player, cx| {
        let (local, mass) = (player.local.as_ref().unwrap(), Mass::new(9000.0));
        let ballot =
            Ballot { round: 0, winner: local.id, profile: local.card.profile.clone(), mass };
        local.put(cx, local.board, Ballot::PATH, &ballot);
    });
    game.run(2.0);
    for handle in [honest, winner] {
        assert_eq!(game.winner(handle), Some((game.id(winner), 110.0)));
    }
}

#[test]
fn breaking_the_rules_of_a_round_is_proved_and_wins_nothing() {
    let hurries: fn(&mut Player, &mut Context<'_>) = |player, _| shift_clock(player, 5);
    let stops_the_clock: fn(&mut Player, &mut Context<'_>) = |player, _| shift_clock(player, -1);
    let stays_outside: fn(&mut Player, &mut Context<'_>) = |player, cx| {
        player.engine.avatar.body.cells[0].position = Point::new(4900.0, 4900.0);
        player.engine.avatar.eye = Point::new(4900.0, 4900.0);
        player.engine.avatar.publish(cx, player.local.as_ref().unwrap(), None);
    };
    for cheat in [hurries, stops_the_clock, stays_outside] {
        let mut game = rounds(6);
        let [first, second, heaviest] = three_corners(&mut game);
        game.run(3.0);
        for _ in 0..10 {
            game.run(0.04);
            game.with(heaviest, cheat);
        }
        game.finish_round(first, 4.0);
        for judge in [first, second] {
            let reasons = game.reasons(judge);
            assert_eq!(reasons, [Offence::WrongRound.to_string()]);
            assert_eq!(game.winner(judge), Some((game.id(second), 105.0)));
        }
    }
}

#[test]
fn keeping_a_life_into_the_next_round_is_proved() {
    let mut game = rounds(7);
    let [first, _, cheat] = three_corners(&mut game);
    game.finish_round(cheat, 9.0);
    let body = game.player(cheat).body().clone();
    game.script(cheat, move |player, cx| {
        if player.body().cells.is_empty() {
            player.engine.avatar.body = body.clone();
            player.engine.avatar.publish(cx, player.local.as_ref().unwrap(), None);
        }
    });
    game.run(2.0);
    assert_eq!(game.reasons(first), [Offence::WrongRound.to_string()]);
}
