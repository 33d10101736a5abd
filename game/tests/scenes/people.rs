//! Names, chat, private worlds, and players that come back.

use petri::netcode::{Input, Notice, Player};
use petri::rules::{Extent, Point, World};

use crate::stage::{Actor, MIDDLE, Stage, link, peaceful};

fn heard(stage: &mut Stage, actor: Actor) -> Vec<String> {
    let notices = stage.sim.with_app(actor, |player, _| player.take_notices());
    let lines = notices.into_iter().map(|notice| match notice {
        Notice::Chat { from, text } => format!("{}: {text}", from.name()),
        other => panic!("nobody cheats here: {other:?}"),
    });
    lines.collect()
}

fn board(stage: &Stage, actor: Actor) -> Vec<String> {
    let standings = stage.sim.app(actor).leaderboard();
    let mut names: Vec<_> = standings.iter().map(|it| it.profile.name().to_owned()).collect();
    names.sort();
    names
}

#[test]
fn any_nickname_is_cut_at_a_character_and_nobody_is_disconnected() {
    let mut stage = Stage::new(peaceful(), 1);
    let names = ["x".repeat(10_000), format!("e{}", "🦠".repeat(2500)), "a\0\x1b[2J\nb".to_owned()];
    let all = names.map(|name| stage.enter(&name, MIDDLE));
    stage.pass(10.0);
    assert!(stage.together(&all));
    for actor in all {
        assert_eq!(
            board(&stage, actor),
            ["a[2Jb".into(), format!("e{}", "🦠".repeat(7)), "x".repeat(32)]
        );
    }
}

#[test]
fn chat_is_heard_once_by_those_nearby_despite_loss_and_not_from_afar() {
    let mut stage = Stage::new(World { extent: Extent::Bounded(8), ..World::default() }, 2);
    let (speaker, far) = (stage.enter("Ada", MIDDLE), stage.enter("Far", Point::new(15e3, 15e3)));
    let node = stage.sim.add_leaf();
    stage.sim.link(node, stage.relay, link(40).loss(0.1));
    let near = stage.enter_on(node, stage.player("Near"), MIDDLE);
    stage.within(5.0, "they meet", |stage| stage.together(&[speaker, near]));
    for line in ["one", "two", "two"] {
        stage.input(speaker, Input::Say(line.to_owned()));
        stage.pass(3.0);
    }
    assert_eq!(heard(&mut stage, near), ["Ada: one", "Ada: two", "Ada: two"]);
    assert_eq!(heard(&mut stage, far), [""; 0]);
}

#[test]
fn a_private_world_ignores_those_without_its_gate() {
    let mut stage = Stage::new(peaceful(), 3);
    let (gate, forged) = (stage.sim.new_key(), stage.sim.new_key());
    stage.world.gate = Some(gate.public());
    let cast = [
        ("Forger", Some(forged)),
        ("Stranger", None),
        ("Ada", Some(gate.clone())),
        ("Bob", Some(gate)),
    ];
    let [_, _, invited @ ..] = cast.map(|(name, gate)| {
        let (node, player) = (stage.leaf_of(stage.relay), stage.player(name));
        stage.enter_on(node, gate.into_iter().fold(player, Player::with_gate), MIDDLE)
    });
    stage.pass(10.0);
    assert!(stage.together(&invited));
    assert!(stage.agreed_keeper(&invited).is_some());
    assert_eq!(board(&stage, invited[0]), ["Ada", "Bob"]);
}

#[test]
fn a_player_whose_link_drops_ten_times_is_one_player_on_the_board() {
    let mut stage = Stage::new(peaceful(), 4);
    let both = ["Ada", "Bob"].map(|name| stage.enter(name, MIDDLE));
    for outage in 1..=10 {
        stage.sim.partition(&[both[1].node()]);
        stage.pass(outage.into());
        stage.sim.heal();
        stage.within(10.0, &format!("back after {outage} s"), |stage| stage.together(&both));
        assert_eq!(board(&stage, both[0]), ["Ada", "Bob"]);
    }
}

/// Each run of the program plays under a new key.
#[test]
fn a_player_that_restarts_ten_times_is_one_player_on_the_board() {
    for says_goodbye in [true, false] {
        let mut stage = Stage::new(World { extent: Extent::Bounded(8), ..peaceful() }, 5);
        let onlookers = [MIDDLE, Point::new(7000.0, 7000.0)].map(|place| stage.enter("Ada", place));
        let mut bob = stage.enter("Bob", MIDDLE);
        for _ in 0..10 {
            stage.pass(4.0);
            if says_goodbye {
                stage.sim.with_app(bob, Player::leave);
                stage.pass(0.02);
            }
            stage.sim.crash(bob.node());
            bob = stage.enter("Bob", MIDDLE);
        }
        stage.pass(5.0);
        for actor in [onlookers[0], onlookers[1], bob] {
            assert_eq!(board(&stage, actor), ["Ada", "Ada", "Bob"], "goodbye: {says_goodbye}");
        }
    }
}

#[test]
fn a_friend_who_crashes_far_from_anyone_leaves_the_board_within_five_seconds() {
    let mut stage = Stage::new(World { extent: Extent::Bounded(8), ..peaceful() }, 6);
    let (ada, bob) = (stage.enter("Ada", MIDDLE), stage.enter("Bob", Point::new(7000.0, 7000.0)));
    stage.pass(10.0);
    for _ in 0..50 {
        stage.pass(0.1);
        assert_eq!(board(&stage, ada), ["Ada", "Bob"]);
    }
    stage.sim.crash(bob.node());
    stage.within(5.0, "Bob is gone", |stage| board(stage, ada) == ["Ada"]);
}
