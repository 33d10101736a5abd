//! Private worlds whose messages are sealed.

use super::*;
use crate::netcode::fair_play::Offence;

/// Three players with the gate, who are together, and one without.
fn private_game(is_sealed: bool) -> (TestGame, [Handle; 4]) {
    let mut game = TestGame::new(no_food(), 1, 20);
    game.sim.capture(true);
    let gate = game.sim.new_key();
    let mut world = WorldDefinition::sealed(no_food(), gate.public());
    if !is_sealed {
        world = world.world().clone().into();
    }
    let gates = [Some(gate.clone()), Some(gate.clone()), Some(gate), None];
    let handles = gates.map(|gate| {
        let name = if gate.is_some() { "MARKED name" } else { "Stranger" };
        let player = Player::in_world(world.clone(), Profile::new(name, Colour(0))).unwrap();
        let mut player = gate.into_iter().fold(player, Player::with_gate);
        player.input(Input::Spawn(Spawn::Near(Point::new(900.0, 900.0))));
        let (node, link) = game.node();
        Handle(game.sim.spawn(node, Scripted { player, script: None }), link)
    });
    game.run(6.0);
    (game, handles)
}

#[test]
fn members_chat_and_only_a_sealed_world_hides_that_from_the_relay() {
    for is_sealed in [true, false] {
        let (mut game, [speaker, hearer, _, stranger]) = private_game(is_sealed);
        game.input(speaker, Input::Say("MARKED chat".into()));
        game.run(1.0);
        let from = Profile::new("MARKED name", Colour(0));
        let heard = game.with(hearer, |player, _| player.take_notices());
        assert_eq!(heard, [Notice::Chat { from, text: "MARKED chat".into() }]);
        assert_eq!(game.sees(stranger, game.id(speaker)), !is_sealed);
        assert!(!game.sees(hearer, game.id(stranger)));

        let frames = game.sim.captured();
        for mark in [b"MARKED name", b"MARKED chat"] {
            let shows = frames.iter().any(|it| it.bytes.windows(mark.len()).any(|it| it == mark));
            assert_eq!(shows, !is_sealed);
        }
    }
}

#[test]
fn sealed_packets_still_prove_cheating() {
    let teleport: fn(&mut Player, &mut Context<'_>) =
        |player, _| player.engine.avatar.body.cells[0].position += Point::new(600.0, 0.0);
    let garbage: fn(&mut Player, &mut Context<'_>) =
        |player, cx| drop(cx.publish(&player.local.as_ref().unwrap().feed, [0; 80]));
    for (cheat, offence) in [(teleport, Offence::Movement), (garbage, Offence::InvalidSnapshot)] {
        let (mut game, [suspect, witness, absent, _]) = private_game(true);
        let key = game.player(suspect).local.as_ref().unwrap().key;
        // The player that is cut off until the cheat has left can only go by the evidence.
        game.sim.cut(absent.1);
        game.with(suspect, cheat);
        game.run(2.0);
        game.sim.cut(suspect.1);
        game.run(1.0);
        game.sim.mend(absent.1);
        game.run(10.0);
        for honest in [witness, absent] {
            assert_eq!(game.with(honest, |it, _| removals(it)), [(key, offence.to_string())]);
        }
    }
}
