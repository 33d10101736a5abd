//! Players with direct links, who outlive their host or relay.

use std::time::Duration;

use namecast::Settings;
use namecast::sim::NodeId;
use petri::netcode::Phase;
use petri::rules::Point;

use super::harness::{Handle, MIDDLE, TestGame, link, peaceful, tiny_world};

/// Leaves of the relay, every two of which can punch through to each other.
fn homes<const N: usize>(game: &mut TestGame) -> [NodeId; N] {
    let mut settings = Settings::default();
    settings.direct = true;
    let nodes = [(); N].map(|()| {
        let key = game.sim.new_key();
        game.sim.add_node(key, settings.clone())
    });
    for (index, &node) in nodes.iter().enumerate() {
        game.sim.link(node, game.relay, link(30));
        nodes[..index].iter().for_each(|&earlier| _ = game.sim.path(node, earlier, link(20)));
    }
    nodes
}

fn all_play(game: &mut TestGame, all: &[Handle]) -> bool {
    game.together(all) && game.agreed_keeper(all).is_some()
}

#[test]
fn play_resumes_within_five_seconds_of_the_hosts_death_and_the_cut_off_return_with_it() {
    for seed in 0..4 {
        let mut game = TestGame::new(peaceful(), seed);
        let host = game.enter_on(game.relay, game.player("Host"), MIDDLE);
        let guests =
            homes::<3>(&mut game).map(|it| game.enter_on(it, game.player("Guest"), MIDDLE));
        let walled = game.enter("Walled", MIDDLE);
        game.run(3.0);
        assert_eq!(game.agreed_keeper(&[&[host], &guests[..]].concat()).unwrap().0, game.id(host));

        game.sim.crash(game.relay);
        let killed = game.sim.now();
        game.within(5.0, "the guests agree on a new keeper", |it| all_play(it, &guests));
        guests.into_iter().for_each(|guest| game.eat_pellets(guest, 1));
        assert!(game.sim.now() - killed <= Duration::from_secs(5), "seed {seed}");
        game.within(5.0, "the other is alone", |it| it.together(&[walled]));

        game.run(10.0);
        game.sim.restart(game.relay);
        guests.into_iter().for_each(|guest| game.walk(guest, MIDDLE));
        game.within(10.0, "all meet again", |it| all_play(it, &[&[walled], &guests[..]].concat()));
    }
}

#[test]
fn four_players_see_and_eat_each_other_a_minute_after_the_relays_death() {
    let mut game = TestGame::new(tiny_world(), 1);
    let mut places = [400.0, 470.0, 540.0, 610.0].map(|x| Point::new(x, 500.0)).into_iter();
    let all = homes::<4>(&mut game)
        .map(|node| game.enter_on(node, game.player("Player"), places.next().unwrap()));
    game.run(3.0);
    game.sim.crash(game.relay);
    game.run(60.0);
    assert!(all_play(&mut game, &all));

    let [eater, prey, ..] = all;
    game.walk(eater, Point::new(200.0, 150.0));
    game.eat_pellets(eater, 20);
    game.within(20.0, "the prey is eaten", |game| {
        let is_dead = game.sim.app(prey).phase() == Phase::Dead;
        if !is_dead {
            game.steer_to(eater, game.place(prey));
        }
        is_dead && game.sim.app(eater).counters().cells_eaten > 0
    });
    assert!(all.iter().all(|&it| game.sim.app(it).counters().snapshots_rejected == 0));
}

#[test]
fn a_player_that_reaches_only_the_second_relay_meets_one_that_reaches_both() {
    let mut game = TestGame::new(peaceful(), 2);
    let spare = game.sim.add_router();
    let (both, one) = (game.leaf_of(game.relay), game.leaf_of(spare));
    game.sim.link(both, spare, link(50));
    let all = [both, one].map(|node| game.enter_on(node, game.player("Player"), MIDDLE));
    game.within(5.0, "they meet", |it| all_play(it, &all));
    all.into_iter().for_each(|handle| game.eat_pellets(handle, 2));
}
