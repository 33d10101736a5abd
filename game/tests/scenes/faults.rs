//! Networks that split, hosts that die, and clocks that disagree.

use std::time::Duration;

use petri::netcode::{Input, Item, Phase, Record};
use petri::rules::Point;

use crate::stage::{Actor, MIDDLE, Stage, link, peaceful, saucer};

/// Where the pellets lie that `actor` draws near the middle, which everyone in a saucer can see.
fn pellets(stage: &mut Stage, actor: Actor) -> Vec<Point> {
    let all = stage.scene(actor).pellets.into_iter().map(|pellet| pellet.position);
    all.filter(|place| place.distance(MIDDLE) < 300.0).collect()
}

#[test]
fn a_split_network_plays_on_both_sides_and_rejoins_under_one_keeper() {
    for seed in 0..3 {
        let mut stage = Stage::new(peaceful(), seed);
        let (west, east) = (stage.relay, stage.sim.add_router());
        let bridge = stage.sim.link(west, east, link(15));
        let all = [west, west, east, east].map(|router| {
            let node = stage.leaf_of(router);
            stage.enter_on(node, stage.player("Player"), MIDDLE)
        });
        stage.within(5.0, "all meet", |it| it.together(&all) && it.agreed_keeper(&all).is_some());

        stage.sim.cut(bridge);
        stage.within(5.0, "each side is on its own", |stage| {
            all.chunks(2).all(|side| stage.together(side) && stage.agreed_keeper(side).is_some())
        });
        for actor in all {
            stage.graze(actor, 3);
            stage.walk(actor, MIDDLE);
        }
        stage.pass(seed as f64 * 20.0);

        stage.sim.mend(bridge);
        stage.within(10.0, "all meet again, and see the same pellets", |stage| {
            let same = all.iter().all(|&actor| pellets(stage, actor) == pellets(stage, all[0]));
            same && stage.together(&all) && stage.agreed_keeper(&all).is_some()
        });
        all.into_iter().for_each(|actor| stage.graze(actor, 2));
    }
}

#[test]
fn a_cell_claimed_across_a_split_is_granted_once_at_most() {
    let mut stage = Stage::new(saucer(), 4);
    let eaters = [150.0, 850.0].map(|x| {
        let eater = stage.enter("Eater", Point::new(x, 150.0));
        stage.graze(eater, 15);
        stage.walk(eater, Point::new(x, 500.0));
        eater
    });
    let prey = stage.enter("Prey", MIDDLE);
    stage.walk(prey, MIDDLE);
    stage.pass(3.0);

    // The first eater's claim is stuck behind the cut until the second has had its meal.
    stage.steer_to(eaters[0], MIDDLE);
    stage.pass(0.3);
    stage.sim.partition(&[eaters[0].node()]);
    stage.walk(eaters[0], MIDDLE);
    stage.input(eaters[0], Input::Steer(Point::ZERO));
    stage.walk(eaters[1], MIDDLE);
    stage.within(2.0, "the prey dies", |stage| stage.sim.app(prey).phase() == Phase::Dead);
    stage.walk(eaters[1], Point::new(850.0, 500.0));
    stage.sim.heal();
    stage.pass(10.0);

    let prey = stage.id(prey);
    let is_prey = |item| matches!(item, Item::Cell(owner, _) if owner == prey);
    let outcomes = eaters.map(|eater| {
        let journal = stage.sim.with_app(eater, |player, _| player.take_journal());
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
        let mut stage = Stage::new(peaceful(), seed);
        let mut all: Vec<Actor> = Vec::new();
        for _ in 0..4 {
            let node = stage.sim.add_router();
            for earlier in &all {
                stage.sim.link(node, earlier.node(), link(1));
            }
            all.push(stage.enter_on(node, stage.player("Player"), MIDDLE));
        }
        let host = stage.id(all[0]);
        stage.within(5.0, "the host keeps the region", |stage| {
            stage.together(&all) && stage.agreed_keeper(&all).is_some_and(|it| it.0 == host)
        });

        stage.sim.crash(all.remove(0).node());
        let killed = stage.sim.now();
        stage.within(5.0, "the rest agree", |it| {
            it.together(&all) && it.agreed_keeper(&all).is_some()
        });
        all.iter().for_each(|&actor| stage.graze(actor, 1));
        assert!(stage.sim.now() - killed <= Duration::from_secs(5), "seed {seed}");
    }
}

#[test]
fn a_player_that_gets_no_input_for_a_minute_plays_on_and_keeps_its_region() {
    let mut stage = Stage::new(peaceful(), 5);
    let both = ["Away", "Present"].map(|name| stage.enter(name, MIDDLE));
    stage.pass(2.0);
    let keeper = stage.agreed_keeper(&both).unwrap();
    assert_eq!(keeper.0, stage.id(both[0]));
    for _ in 0..6 {
        stage.graze(both[1], 1);
        stage.walk(both[1], MIDDLE);
        stage.pass(10.0);
        assert!(stage.together(&both));
        assert_eq!(stage.agreed_keeper(&both), Some(keeper));
    }
}

#[test]
fn clocks_twenty_seconds_or_a_million_ticks_apart_have_no_effect() {
    let million_ticks = saucer().rules.tick() * 1_000_100;
    for ahead in [Duration::from_secs(20), million_ticks] {
        let mut stage = Stage::new(saucer(), 6);
        let elder = stage.enter("Elder", MIDDLE);
        stage.sim.skew(elder.node(), ahead, 1.0);
        stage.pass(10.0);
        assert!(stage.sim.app(elder).tick() > stage.world.rules.ticks(ahead.as_secs_f64()));

        stage.walk(elder, Point::new(500.0, 300.0));
        let newcomer = stage.enter("Newcomer", MIDDLE);
        stage.within(2.0, "they meet", |stage| stage.together(&[elder, newcomer]));
        stage.walk(newcomer, Point::new(200.0, 700.0));
        stage.graze(newcomer, 20);
        stage.within(15.0, "the elder is eaten", |stage| {
            let cells = stage.scene(newcomer).cells;
            if let Some(prey) = cells.iter().find(|cell| !cell.own) {
                stage.steer_to(newcomer, prey.position);
            }
            stage.sim.app(newcomer).counters().cells_eaten == 1
        });
        for actor in [elder, newcomer] {
            assert_eq!(stage.sim.app(actor).counters().snapshots_rejected, 0);
        }
    }
}
