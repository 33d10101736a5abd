//! Worlds of teams.

use super::*;
use crate::netcode::Team;
use crate::netcode::fair_play::Offence;
use crate::netcode::wire::Contact;

const MODE: Mode = Mode::Teams(2);

/// Players of the given teams, places along a line, and masses.
fn teams<const N: usize>(players: [(usize, f64, f64); N]) -> (TestGame, [Handle; N]) {
    let mut game = TestGame::in_mode(MODE, no_food(), 1);
    let handles = players.map(|(team, x, _)| {
        let mut keys = std::iter::repeat_with(|| game.sim.new_key());
        let key = keys
            .find(|key| PlayerId::of(&key.public()).team(MODE) == Team::in_mode(MODE).nth(team));
        let ((node, link), scripted) =
            (game.node(), game.scripted(Spawn::Near(Point::new(x, 1000.0))));
        Handle(game.sim.spawn_as(node, key.unwrap(), scripted), link)
    });
    game.run(4.0);
    for (handle, (.., mass)) in handles.into_iter().zip(players) {
        game.add_mass(handle, mass - 10.0);
    }
    game.run(3.0);
    (game, handles)
}

#[test]
fn a_team_mate_is_not_eaten_and_a_rival_is() {
    let (mut game, [giant, mate, rival]) =
        teams([(0, 1000.0, 400.0), (0, 1500.0, 20.0), (1, 2000.0, 20.0)]);
    game.chase(giant, mate, 20.0);
    assert!(game.place(giant).distance(game.place(mate)) < 1.0);
    game.chase(giant, rival, 5.0);
    game.run(1.0);
    assert_eq!([giant, mate, rival].map(|it| game.mass(it)), [420.0, 20.0, 0.0]);
    assert!([giant, mate, rival].iter().all(|&it| game.reasons(it).is_empty()));
}

#[test]
fn claiming_a_team_mates_cell_is_proof_of_cheating() {
    let (mut game, [cheat, mate, rival]) =
        teams([(0, 1000.0, 400.0), (0, 1500.0, 20.0), (1, 6500.0, 20.0)]);
    game.chase(cheat, mate, 5.0);
    let (item, prey_tick) = (Item::Cell(game.id(mate), 1), game.player(mate).tick());
    game.with(cheat, |player, cx| {
        let contact = Some(Contact { eater_tick: player.tick(), prey_tick });
        player.engine.avatar.claim(cx.now(), Claim { item, eater: 1, contact });
    });
    game.run(3.0);
    assert_eq!(game.mass(mate), 20.0);
    for judge in [mate, rival] {
        assert_eq!(game.reasons(judge), [Offence::Treachery.to_string()]);
    }
}

#[test]
fn everyone_sees_the_teams_colours_and_masses_whatever_a_player_says_of_its_colour() {
    let (mut game, all) = teams([(0, 500.0, 100.0), (0, 7000.0, 50.0), (1, 3700.0, 70.0)]);
    game.with(all[0], |player, _| {
        let card = &mut player.local.as_mut().unwrap().card;
        card.profile = card.profile.with_colour(Colour(85));
    });
    game.run(10.0);
    for handle in all {
        let [(red, most), (blue, least)] = game.player(handle).team_masses()[..] else { panic!() };
        assert_eq!([red.name(), blue.name()], ["Red", "Blue"]);
        // A keeper's sighting gives a mass to within 2.4%.
        assert!((most.units() - 150.0).abs() < 4.0 && (least.units() - 70.0).abs() < 2.0);
    }
    for standing in game.player(all[2]).leaderboard() {
        assert_eq!(standing.profile.colour(), standing.player.team(MODE).unwrap().colour());
    }
}

#[test]
fn team_chat_reaches_a_distant_team_mate_once_and_no_rival() {
    let (mut game, [speaker, mate, rival]) =
        teams([(1, 500.0, 20.0), (1, 7000.0, 20.0), (0, 900.0, 20.0)]);
    let from = game.player(speaker).profile().clone();
    for text in ["Help", "Help"] {
        game.with(speaker, |player, _| player.say_to_team(&format!("{text}\u{1b}")));
        game.run(1.0);
    }
    game.run(70.0);
    let line = News::TeamChat { from, text: "Help".into() };
    assert_eq!(game.news(mate), [line.clone(), line]);
    assert_eq!((game.news(speaker).len(), game.news(rival)), (2, vec![]));
}
