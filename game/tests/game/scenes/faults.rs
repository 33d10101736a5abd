//! Networks that split, hosts that die, and clocks that disagree.

use std::time::Duration;

use petri::netcode::{Input, Item, Phase, Record};
use petri::rules::Point;

use super::harness::{Handle, MIDDLE, TestGame, link, peaceful, tiny_world};

/// The pellets that `handle` draws near the middle, which everyone in a tiny world can see.
fn pellets(game: &mut TestGame, handle: Handle) -> Vec<Point> {
    let all = game.scene(handle).pellets.into_iter().map(|pellet| pellet.position);
    all.filter(|place| place.distance(MIDDLE) < 300.0).collect()
}

#[test]
fn a_split_network_plays_on_both_sides_and_rejoins_under_one_keeper() {
    for seed in 0..3 {
        let mut game = TestGame::new(peaceful(), seed);
        let (west, east) = (game.relay, game.sim.add_router());
        let bridge = game.sim.link(west, east, link(15));
        let all = [west, west, east, east].map(|router| {
            let node = game.leaf_of(router);
            game.enter_on(node, game.player("Player"), MIDDLE)
        });
        game.within(5.0, "all meet", |it| it.together(&all) && it.agreed_keeper(&all).is_some());

        game.sim.cut(bridge);
        game.within(5.0, "each side is on its own", |game| {
            all.chunks(2).all(|side| game.together(side) && game.agreed_keeper(side).is_some())
        });
        for handle in all {
            game.eat_pellets(handle, 3);
            game.walk(handle, MIDDLE);
        }
        game.run(seed as f64 * 20.0);

        game.sim.mend(bridge);
        game.within(10.0, "all meet again, and see the same pellets", |game| {
            let same = all.iter().all(|&handle| pellets(game, handle) == pellets(game, all[0]));
            same && game.together(&all) && game.agreed_keeper(&all).is_some()
        });
        all.into_iter().for_each(|handle| game.eat_pellets(handle, 2));
    }
}

#[test]
fn a_player_in_the_background_hands_over_and_may_freeze_without_blame() {
    for seed in 0..3 {
        let mut game = TestGame::new(peaceful(), seed);
        let all = ["Hidden", "Ada", "Bob"].map(|name| game.enter(name, MIDDLE));
        let (hidden, others) = (all[0], &all[1..]);
        game.within(5.0, "all meet", |it| it.together(&all) && it.agreed_keeper(&all).is_some());
        assert_eq!(game.agreed_keeper(&all).unwrap().0, game.id(hidden));

        game.sim.with_app(hidden, |player, _| player.set_background(true));
        game.within(0.7, "another keeps the region", |it| it.agreed_keeper(others).is_some());
        game.eat_pellets(hidden, 2);
        game.input(hidden, Input::Steer(Point::new(50.0, 0.0)));
        game.sim.stall(hidden.node(), Duration::from_secs(40));
        game.eat_pellets(others[0], 3);
        game.run(45.0);

        game.sim.with_app(hidden, |player, _| player.set_background(false));
        all.into_iter().for_each(|handle| game.walk(handle, MIDDLE));
        game.within(5.0, "all meet again", |it| it.together(&all));
        for &other in others {
            assert_eq!(game.sim.app(other).counters().snapshots_rejected, 0);
            game.sim.with_app(other, |player, cx| player.leave(cx));
        }
        game.within(3.0, "it keeps regions again", |it| it.agreed_keeper(&[hidden]).is_some());
    }
}

#[test]
fn a_cell_claimed_across_a_split_is_granted_once_at_most() {
    let mut game = TestGame::new(tiny_world(), 4);
    let eaters = [150.0, 850.0].map(|x| {
        let eater = game.enter("Eater", Point::new(x, 150.0));
        game.eat_pellets(eater, 15);
        game.walk(eater, Point::new(x, 500.0));
        eater
    });
    let prey = game.enter("Prey", MIDDLE);
    game.walk(prey, MIDDLE);
    game.run(3.0);

    // The first eater's claim is stuck behind the cut until the second has had its meal.
    game.steer_to(eaters[0], MIDDLE);
    game.run(0.3);
    game.sim.partition(&[eaters[0].node()]);
    game.walk(eaters[0], MIDDLE);
    game.input(eaters[0], Input::Steer(Point::ZERO));
    game.walk(eaters[1], MIDDLE);
    game.within(2.0, "the prey dies", |game| game.sim.app(prey).phase() == Phase::Dead);
    game.walk(eaters[1], Point::new(850.0, 500.0));
    game.sim.heal();
    game.run(10.0);

    let prey = game.id(prey);
    let is_prey = |item| matches!(item, Item::Cell(owner, _) if owner == prey);
    let outcomes = eaters.map(|eater| {
        let journal = game.sim.with_app(eater, |player, _| player.take_journal());
        let claimed =
            journal.iter().any(|it| matches!(it.1, Record::Claimed { item } if is_prey(item)));
        let received = |record| matches!(record, Record::Received { item, .. } if is_prey(item));
        (claimed, journal.iter().filter(|it| received(it.1)).count())
    });
    assert_eq!(outcomes, [(true, 0), (true, 1)]);
}

#[test]
fn when_the_host_of_four_lan_players_is_killed_the_rest_play_on_within_five_seconds() {
    for seed in 0..6 {
        // On a LAN every player is a router, with links to the others.
        let mut game = TestGame::new(peaceful(), seed);
        let mut all: Vec<Handle> = Vec::new();
        for _ in 0..4 {
            let node = game.sim.add_router();
            for earlier in &all {
                game.sim.link(node, earlier.node(), link(1));
            }
            all.push(game.enter_on(node, game.player("Player"), MIDDLE));
        }
        let host = game.id(all[0]);
        game.within(5.0, "the host keeps the region", |game| {
            game.together(&all) && game.agreed_keeper(&all).is_some_and(|it| it.0 == host)
        });

        game.sim.crash(all.remove(0).node());
        let killed = game.sim.now();
        game.within(5.0, "the rest agree", |it| {
            it.together(&all) && it.agreed_keeper(&all).is_some()
        });
        all.iter().for_each(|&handle| game.eat_pellets(handle, 1));
        assert!(game.sim.now() - killed <= Duration::from_secs(5), "seed {seed}");
    }
}

#[test]
fn a_player_that_gets_no_input_for_a_minute_plays_on_and_keeps_its_region() {
    let mut game = TestGame::new(peaceful(), 5);
    let both = ["Away", "Present"].map(|name| game.enter(name, MIDDLE));
    game.run(2.0);
    let keeper = game.agreed_keeper(&both).unwrap();
    assert_eq!(keeper.0, game.id(both[0]));
    for _ in 0..6 {
        game.eat_pellets(both[1], 1);
        game.walk(both[1], MIDDLE);
        game.run(10.0);
        assert!(game.together(&both));
        assert_eq!(game.agreed_keeper(&both), Some(keeper));
    }
}

#[test]
fn clocks_twenty_seconds_or_a_million_ticks_apart_have_no_effect() {
    let million_ticks = tiny_world().rules.tick() * 1_000_100;
    for ahead in [Duration::from_secs(20), million_ticks] {
        let mut game = TestGame::new(tiny_world(), 6);
        let elder = game.enter("Elder", MIDDLE);
        game.sim.skew(elder.node(), ahead, 1.0);
        game.run(10.0);
        assert!(game.sim.app(elder).tick() > game.world.rules.ticks(ahead.as_secs_f64()));

        game.walk(elder, Point::new(500.0, 300.0));
        let newcomer = game.enter("Newcomer", MIDDLE);
        game.within(2.0, "they meet", |game| game.together(&[elder, newcomer]));
        game.walk(newcomer, Point::new(200.0, 700.0));
        game.eat_pellets(newcomer, 20);
        game.within(15.0, "the elder is eaten", |game| {
            let cells = game.scene(newcomer).cells;
            if let Some(prey) = cells.iter().find(|cell| !cell.own) {
                game.steer_to(newcomer, prey.position);
            }
            game.sim.app(newcomer).counters().cells_eaten == 1
        });
        for handle in [elder, newcomer] {
            assert_eq!(game.sim.app(handle).counters().snapshots_rejected, 0);
        }
    }
}
