//! Names, chat, private worlds, and players that come back.

use petri::netcode::{Input, Notice, Player};
use petri::rules::{Extent, Point, World};

use super::harness::{Handle, MIDDLE, TestGame, link, peaceful};

fn heard(game: &mut TestGame, handle: Handle) -> Vec<String> {
    let notices = game.sim.with_app(handle, |player, _| player.take_notices());
    let lines = notices.into_iter().map(|notice| match notice {
        Notice::Chat { from, text } => format!("{}: {text}", from.name()),
        other => panic!("nobody cheats here: {other:?}"),
    });
    lines.collect()
}

fn board(game: &TestGame, handle: Handle) -> Vec<String> {
    let standings = game.sim.app(handle).leaderboard();
    let mut names: Vec<_> = standings.iter().map(|it| it.profile.name().to_owned()).collect();
    names.sort();
    names
}

#[test]
fn any_nickname_is_cut_at_a_character_and_nobody_is_disconnected() {
    let mut game = TestGame::new(peaceful(), 1);
    let names = ["x".repeat(10_000), format!("e{}", "🦠".repeat(2500)), "a\0\x1b[2J\nb".to_owned()];
    let all = names.map(|name| game.enter(&name, MIDDLE));
    game.run(10.0);
    assert!(game.together(&all));
    for handle in all {
        assert_eq!(
            board(&game, handle),
            ["a[2Jb".into(), format!("e{}", "🦠".repeat(7)), "x".repeat(32)]
        );
    }
}

#[test]
fn chat_is_heard_once_by_those_nearby_despite_loss_and_not_from_afar() {
    let mut game = TestGame::new(World { extent: Extent::Bounded(8), ..World::default() }, 2);
    let (speaker, far) = (game.enter("Ada", MIDDLE), game.enter("Far", Point::new(15e3, 15e3)));
    let node = game.sim.add_leaf();
    game.sim.link(node, game.relay, link(40).loss(0.1));
    let near = game.enter_on(node, game.player("Near"), MIDDLE);
    game.within(5.0, "they meet", |game| game.together(&[speaker, near]));
    for line in ["one", "two", "two"] {
        game.input(speaker, Input::Say(line.to_owned()));
        game.run(3.0);
    }
    assert_eq!(heard(&mut game, near), ["Ada: one", "Ada: two", "Ada: two"]);
    assert_eq!(heard(&mut game, far), [""; 0]);
}

#[test]
fn a_private_world_ignores_those_without_its_gate() {
    let mut game = TestGame::new(peaceful(), 3);
    let (gate, forged) = (game.sim.new_key(), game.sim.new_key());
    game.world.gate = Some(gate.public());
    let players = [
        ("Forger", Some(forged)),
        ("Stranger", None),
        ("Ada", Some(gate.clone())),
        ("Bob", Some(gate)),
    ];
    let [_, _, invited @ ..] = players.map(|(name, gate)| {
        let (node, player) = (game.leaf_of(game.relay), game.player(name));
        game.enter_on(node, gate.into_iter().fold(player, Player::with_gate), MIDDLE)
    });
    game.run(10.0);
    assert!(game.together(&invited));
    assert!(game.agreed_keeper(&invited).is_some());
    assert_eq!(board(&game, invited[0]), ["Ada", "Bob"]);
}

#[test]
fn a_player_whose_link_drops_ten_times_is_one_player_on_the_board() {
    let mut game = TestGame::new(peaceful(), 4);
    let both = ["Ada", "Bob"].map(|name| game.enter(name, MIDDLE));
    for outage in 1..=10 {
        game.sim.partition(&[both[1].node()]);
        game.run(outage.into());
        game.sim.heal();
        game.within(10.0, &format!("back after {outage} s"), |game| game.together(&both));
        assert_eq!(board(&game, both[0]), ["Ada", "Bob"]);
    }
}

/// Each run of the program plays under a new key.
#[test]
fn a_player_that_restarts_ten_times_is_one_player_on_the_board() {
    for says_goodbye in [true, false] {
        let mut game = TestGame::new(World { extent: Extent::Bounded(8), ..peaceful() }, 5);
        let onlookers = [MIDDLE, Point::new(7000.0, 7000.0)].map(|place| game.enter("Ada", place));
        let mut bob = game.enter("Bob", MIDDLE);
        for _ in 0..10 {
            game.run(4.0);
            if says_goodbye {
                game.sim.with_app(bob, Player::leave);
                game.run(0.02);
            }
            game.sim.crash(bob.node());
            bob = game.enter("Bob", MIDDLE);
        }
        game.run(5.0);
        for handle in [onlookers[0], onlookers[1], bob] {
            assert_eq!(board(&game, handle), ["Ada", "Ada", "Bob"], "goodbye: {says_goodbye}");
        }
    }
}

#[test]
fn a_friend_who_crashes_far_from_anyone_leaves_the_board_within_five_seconds() {
    let mut game = TestGame::new(World { extent: Extent::Bounded(8), ..peaceful() }, 6);
    let (ada, bob) = (game.enter("Ada", MIDDLE), game.enter("Bob", Point::new(7000.0, 7000.0)));
    game.run(10.0);
    for _ in 0..50 {
        game.run(0.1);
        assert_eq!(board(&game, ada), ["Ada", "Bob"]);
    }
    game.sim.crash(bob.node());
    game.within(5.0, "Bob is gone", |game| board(game, ada) == ["Ada"]);
}
