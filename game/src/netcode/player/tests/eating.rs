//! Who gets what, when the network makes it a close call.

use super::*;
use crate::rules::{Extent, Rect};

fn claims_a_cell(records: &[Record]) -> bool {
    records.iter().any(|it| matches!(it, Record::Claimed { item: Item::Cell(..) }))
}

#[test]
fn of_two_eaters_that_reach_one_prey_together_one_gets_it() {
    for seed in 0..10 {
        let mut theatre = Theatre::new(barren(), seed, 60);
        let [left, right, prey] =
            theatre.cast([(600.0, 900.0, 100.0), (1400.0, 900.0, 100.0), (1000.0, 900.0, 10.0)]);
        theatre.steer(left, 500.0, 0.0);
        theatre.steer(right, -500.0, 0.0);
        theatre.run(3.0);
        assert!(claims_a_cell(&theatre.records(left)) && claims_a_cell(&theatre.records(right)));
        let masses = [left, right].map(|eater| theatre.mass(eater));
        assert!(masses == [110.0, 100.0] || masses == [100.0, 110.0], "{masses:?}");
        assert_eq!(theatre.player(prey).phase(), Phase::Dead);
    }
}

#[test]
fn a_prey_that_crosses_a_corner_as_it_is_eaten_is_granted_once() {
    let mut theatre = Theatre::new(barren(), 1, 60);
    let [eater, prey] = theatre.cast([(2500.0, 2500.0, 30.0), (1900.0, 1900.0, 10.0)]);
    theatre.steer(prey, 500.0, 500.0);
    theatre.run(4.0);
    assert_eq!((theatre.mass(eater), theatre.mass(prey)), (40.0, 0.0));
    assert_eq!(theatre.world.region_at(theatre.player(prey).avatar.eye), Region { x: 1, y: 1 });
    assert_eq!(theatre.player(prey).life().eaten_by.as_ref().map(Profile::name), Some("Actor"));
}

#[test]
fn of_two_that_each_believe_they_ate_the_other_the_lower_id_wins() {
    for seed in 0..10 {
        let mut theatre = Theatre::new(barren(), seed, 100);
        let mut pair = theatre.cast([(1000.0, 900.0, 10.0), (1010.0, 900.0, 10.0)]);
        pair.into_iter().for_each(|role| theatre.fatten(role, 90.0));
        theatre.run(2.0);
        assert!(pair.into_iter().all(|role| claims_a_cell(&theatre.records(role))));
        pair.sort_by_key(|&role| theatre.id(role));
        assert_eq!(pair.map(|role| theatre.mass(role)), [200.0, 0.0]);
    }
}

#[test]
fn a_pellet_is_had_once_when_its_keeper_dies_in_the_middle_of_the_grant() {
    for grant_gets_out in [false, true] {
        let rules = Rules { pellet_area: 2500.0 * 2500.0, ..barren().rules };
        let world = World { rules, extent: Extent::Bounded(1), ..barren() };
        let pellet = world.pellets(Region { x: 0, y: 0 }).get(0).unwrap();
        let inward = (world.bounds().centre() - pellet).direction();
        let mut theatre = Theatre::new(world, 3, 40);
        let [far, near] = [900.0, 300.0].map(|distance| pellet + inward * distance);
        let [keeper] = theatre.cast([(far.x, far.y, 10.0)]);
        let [eater] = theatre.cast([(near.x, near.y, 10.0)]);
        assert_eq!(theatre.player(keeper).kept_regions().count(), 1);

        theatre
            .direct(eater, move |player, _| player.input(Input::Steer(pellet - player.avatar.eye)));
        let claimed =
            |sim: &Simulator| sim.app(eater.0).player.avatar.claims.standing().count() == 1;
        assert!(theatre.sim.run_until(seconds(2.0), claimed));
        theatre.run(0.06);
        if !grant_gets_out {
            theatre.sim.cut(keeper.1);
        }
        theatre.run(0.05);
        assert!(theatre.records(keeper).iter().any(|it| matches!(it, Record::Granted { .. })));
        theatre.sim.cut(keeper.1);
        theatre.run(0.1);
        assert_eq!(theatre.mass(eater), if grant_gets_out { 11.0 } else { 10.0 });
        theatre.sim.crash(keeper.0.node());
        theatre.run(8.0);
        assert_eq!((theatre.mass(eater), theatre.player(eater).kept_regions().count()), (11.0, 1));
    }
}

#[test]
fn a_player_that_outgrows_nine_regions_sees_across_more() {
    let world = World { region_size: 1000, extent: Extent::Bounded(12), ..barren() };
    let mut theatre = Theatre::new(world, 1, 20);
    let [giant, far] = theatre.cast([(5500.0, 5500.0, 10.0), (8600.0, 5500.0, 10.0)]);
    let far = theatre.id(far);
    assert!(!theatre.sees(giant, far));
    theatre.fatten(giant, 19_990.0);
    theatre.run(3.0);
    assert!(theatre.sees(giant, far));
    assert!(theatre.player(giant).sites.contains_key(&Region { x: 8, y: 5 }));
}

#[test]
fn a_death_whose_packet_is_lost_leaves_no_ghost() {
    let mut theatre = Theatre::new(barren(), 1, 20);
    let [onlooker, eater, prey] =
        theatre.cast([(500.0, 900.0, 10.0), (1000.0, 900.0, 10.0), (1010.0, 900.0, 10.0)]);
    let ghost = theatre.id(prey);
    assert!(theatre.sees(onlooker, ghost));
    theatre.sim.cut(onlooker.1);
    theatre.fatten(eater, 90.0);
    theatre.run(0.3);
    assert!(theatre.mass(prey) == 0.0 && theatre.sees(onlooker, ghost));
    theatre.sim.mend(onlooker.1);
    theatre.run(0.7);
    assert!(!theatre.sees(onlooker, ghost));
}

#[test]
fn a_split_cell_eats_a_prey_that_it_crosses_between_two_ticks() {
    let mut theatre = Theatre::new(barren(), 1, 20);
    let [eater, prey] = theatre.cast([(1000.0, 900.0, 40.0), (1150.0, 900.0, 10.0)]);
    theatre.run(1.0);
    let reach = Rules::default().reach(Mass::new(20.0), Mass::new(10.0)).unwrap();
    theatre.direct(eater, move |player, _| {
        let mut half = player.body().cells.iter().skip(1);
        assert!(half.all(|cell| cell.position.distance(Point::new(1150.0, 900.0)) > reach));
    });
    theatre.steer(eater, 5000.0, 0.0);
    theatre.input(eater, Input::Split);
    theatre.run(0.5);
    assert_eq!(
        (theatre.player(eater).body().cells[1].mass, theatre.mass(prey)),
        (Mass::new(30.0), 0.0)
    );
}

#[test]
fn a_blob_feeds_a_friend_in_the_next_region() {
    let mut theatre = Theatre::new(barren(), 1, 40);
    let [giver, friend] = theatre.cast([(2000.0, 900.0, 100.0), (2880.0, 900.0, 50.0)]);
    theatre.input(giver, Input::Eject);
    theatre.run(3.0);
    assert_eq!((theatre.mass(giver), theatre.mass(friend)), (81.5, 64.4));
}

#[test]
fn seven_blobs_make_a_virus_shoot_one_that_bursts_a_larger_cell() {
    let rules = Rules { virus_area: 7500.0 * 7500.0, ..barren().rules };
    let middle = Rect::of_circle(Point::new(3750.0, 3750.0), 2000.0);
    let worlds = (0..).map(|seed| World {
        seed,
        rules,
        region_size: 7500,
        extent: Extent::Bounded(1),
        ..barren()
    });
    let mut placed =
        worlds.map(|world| (world.viruses(Region { x: 0, y: 0 }).get(0).unwrap(), world));
    let (virus, world) = placed.find(|&(at, _)| middle.touches(at, 0.0)).unwrap();
    let mut theatre = Theatre::new(world, 1, 20);
    let [feeder, victim] =
        theatre.cast([(virus.x - 500.0, virus.y, 200.0), (virus.x + 780.0, virus.y, 400.0)]);
    for _ in 0..7 {
        assert_eq!(theatre.mass(victim), 400.0);
        theatre.input(feeder, Input::Eject);
        theatre.run(1.5);
    }
    assert_eq!((theatre.mass(victim), theatre.player(victim).body().cells.len()), (500.0, 16));
}

#[test]
fn a_new_player_cannot_be_eaten_until_its_shield_drops() {
    let world = World { region_size: 200, extent: Extent::Bounded(1), ..barren() };
    let mut theatre = Theatre::new(world, 1, 20);
    theatre.cast([(100.0, 100.0, 2000.0)]);
    let newcomer = theatre.enter(100.0, 100.0);
    assert!(
        theatre
            .sim
            .run_until(seconds(8.0), |sim| sim.app(newcomer.0).player.phase() == Phase::Alive)
    );
    theatre.run(1.9);
    assert_eq!(theatre.mass(newcomer), 10.0);
    theatre.run(0.6);
    assert_eq!(theatre.mass(newcomer), 0.0);
}

#[test]
fn a_newcomer_appears_near_the_others_and_out_of_their_reach() {
    for seed in 0..10 {
        let mut theatre = Theatre::new(World { extent: Extent::Bounded(40), ..barren() }, seed, 20);
        let [giant] = theatre.cast([(70_000.0, 9000.0, 3000.0)]);
        let ((node, link), mut actor) = (theatre.node(), theatre.actor(Point::ZERO));
        actor.player.stage = crate::netcode::stage::Stage::Asked(Spawn::NearOthers);
        let newcomer = Role(theatre.sim.spawn(node, actor), link);
        theatre.run(8.0);
        let [giant, newcomer] = [giant, newcomer].map(|role| theatre.player(role).body().cells[0]);
        let gap = giant.position.distance(newcomer.position) - giant.mass.radius();
        assert!((150.0..1100.0).contains(&gap), "{gap}");
    }
}
