//! Who gets what, when the network makes it a close call.

use super::*;
use crate::rules::{Extent, Rect};

fn claims_a_cell(records: &[Record]) -> bool {
    records.iter().any(|it| matches!(it, Record::Claimed { item: Item::Cell(..) }))
}

#[test]
fn of_two_eaters_that_reach_one_prey_together_one_gets_it() {
    for seed in 0..10 {
        let mut game = TestGame::new(no_food(), seed, 60);
        let [left, right, prey] =
            game.start([(600.0, 900.0, 100.0), (1400.0, 900.0, 100.0), (1000.0, 900.0, 10.0)]);
        game.steer(left, 500.0, 0.0);
        game.steer(right, -500.0, 0.0);
        game.run(3.0);
        assert!(claims_a_cell(&game.records(left)) && claims_a_cell(&game.records(right)));
        let masses = [left, right].map(|eater| game.mass(eater));
        assert!(masses == [110.0, 100.0] || masses == [100.0, 110.0], "{masses:?}");
        assert_eq!(game.player(prey).phase(), Phase::Dead);
    }
}

#[test]
fn a_prey_that_crosses_a_corner_as_it_is_eaten_is_granted_once() {
    let mut game = TestGame::new(no_food(), 1, 60);
    let [eater, prey] = game.start([(2500.0, 2500.0, 30.0), (1900.0, 1900.0, 10.0)]);
    game.steer(prey, 500.0, 500.0);
    game.run(4.0);
    assert_eq!((game.mass(eater), game.mass(prey)), (40.0, 0.0));
    assert_eq!(game.world.region_at(game.player(prey).engine.avatar.eye), Region { x: 1, y: 1 });
    assert_eq!(game.player(prey).life().eaten_by.as_ref().map(Profile::name), Some("Scripted"));
}

#[test]
fn of_two_that_each_believe_they_ate_the_other_the_lower_id_wins() {
    for seed in 0..10 {
        let mut game = TestGame::new(no_food(), seed, 100);
        let mut pair = game.start([(1000.0, 900.0, 10.0), (1010.0, 900.0, 10.0)]);
        pair.into_iter().for_each(|handle| game.add_mass(handle, 90.0));
        game.run(2.0);
        assert!(pair.into_iter().all(|handle| claims_a_cell(&game.records(handle))));
        pair.sort_by_key(|&handle| game.id(handle));
        assert_eq!(pair.map(|handle| game.mass(handle)), [200.0, 0.0]);
    }
}

#[test]
fn a_pellet_is_had_once_when_its_keeper_dies_in_the_middle_of_the_grant() {
    for grant_gets_out in [false, true] {
        let rules = Rules { pellet_area: 2500.0 * 2500.0, ..no_food().rules };
        let world = World { rules, extent: Extent::Bounded(1), ..no_food() };
        let pellet = world.pellets(Region { x: 0, y: 0 }).get(0).unwrap();
        let inward = (world.bounds().centre() - pellet).direction();
        let mut game = TestGame::new(world, 3, 40);
        let [far, near] = [900.0, 300.0].map(|distance| pellet + inward * distance);
        let [keeper] = game.start([(far.x, far.y, 10.0)]);
        let [eater] = game.start([(near.x, near.y, 10.0)]);
        assert_eq!(game.player(keeper).kept_regions().count(), 1);

        game.script(eater, move |player, _| {
            player.input(Input::Steer(pellet - player.engine.avatar.eye))
        });
        let claimed =
            |sim: &Simulator| sim.app(eater.0).player.engine.avatar.claims.active().count() == 1;
        assert!(game.sim.run_until(seconds(2.0), claimed));
        game.run(0.06);
        if !grant_gets_out {
            game.sim.cut(keeper.1);
        }
        game.run(0.05);
        assert!(game.records(keeper).iter().any(|it| matches!(it, Record::Granted { .. })));
        game.sim.cut(keeper.1);
        game.run(0.1);
        assert_eq!(game.mass(eater), if grant_gets_out { 11.0 } else { 10.0 });
        game.sim.crash(keeper.0.node());
        game.run(8.0);
        assert_eq!((game.mass(eater), game.player(eater).kept_regions().count()), (11.0, 1));
    }
}

#[test]
fn a_player_that_outgrows_nine_regions_sees_across_more() {
    let world = World { region_size: 1000, extent: Extent::Bounded(12), ..no_food() };
    let mut game = TestGame::new(world, 1, 20);
    let [giant, far] = game.start([(5500.0, 5500.0, 10.0), (8600.0, 5500.0, 10.0)]);
    let far = game.id(far);
    assert!(!game.sees(giant, far));
    game.add_mass(giant, 19_990.0);
    game.run(3.0);
    assert!(game.sees(giant, far));
    assert!(game.player(giant).engine.regions.get(Region { x: 8, y: 5 }).is_some());
}

#[test]
fn a_death_whose_packet_is_lost_leaves_no_ghost() {
    let mut game = TestGame::new(no_food(), 1, 20);
    let [onlooker, eater, prey] =
        game.start([(500.0, 900.0, 10.0), (1000.0, 900.0, 10.0), (1010.0, 900.0, 10.0)]);
    let ghost = game.id(prey);
    assert!(game.sees(onlooker, ghost));
    game.sim.cut(onlooker.1);
    game.add_mass(eater, 90.0);
    game.run(0.3);
    assert!(game.mass(prey) == 0.0 && game.sees(onlooker, ghost));
    game.sim.mend(onlooker.1);
    game.run(0.7);
    assert!(!game.sees(onlooker, ghost));
}

#[test]
fn a_split_cell_eats_a_prey_that_it_crosses_between_two_ticks() {
    let mut game = TestGame::new(no_food(), 1, 20);
    let [eater, prey] = game.start([(1000.0, 900.0, 40.0), (1150.0, 900.0, 10.0)]);
    game.run(1.0);
    let reach = Rules::default().reach(Mass::new(20.0), Mass::new(10.0)).unwrap();
    game.script(eater, move |player, _| {
        let mut half = player.body().cells.iter().skip(1);
        assert!(half.all(|cell| cell.position.distance(Point::new(1150.0, 900.0)) > reach));
    });
    game.steer(eater, 5000.0, 0.0);
    game.input(eater, Input::Split);
    game.run(0.5);
    assert_eq!((game.player(eater).body().cells[1].mass, game.mass(prey)), (Mass::new(30.0), 0.0));
}

#[test]
fn a_blob_feeds_a_friend_in_the_next_region() {
    let mut game = TestGame::new(no_food(), 1, 40);
    let [giver, friend] = game.start([(2000.0, 900.0, 100.0), (2880.0, 900.0, 50.0)]);
    game.input(giver, Input::Eject);
    game.run(3.0);
    assert_eq!((game.mass(giver), game.mass(friend)), (81.5, 64.4));
}

#[test]
fn a_moving_cell_of_any_mass_does_not_eat_its_blob_as_it_ejects_it() {
    for mass in [37.0, 50.0, 89.0, 400.0] {
        let mut game = TestGame::new(no_food(), 1, 20);
        let [player] = game.start([(1000.0, 900.0, mass)]);
        game.steer(player, 5000.0, 0.0);
        game.run(0.5);
        game.input(player, Input::Eject);
        game.run(0.6);
        assert_eq!(game.mass(player), mass - 18.5);
    }
}

#[test]
fn seven_blobs_make_a_virus_shoot_one_that_bursts_a_larger_cell() {
    let rules = Rules { virus_area: 7500.0 * 7500.0, ..no_food().rules };
    let middle = Rect::of_circle(Point::new(3750.0, 3750.0), 2000.0);
    let worlds = (0..).map(|seed| World {
        seed,
        rules,
        region_size: 7500,
        extent: Extent::Bounded(1),
        ..no_food()
    });
    let mut placed =
        worlds.map(|world| (world.viruses(Region { x: 0, y: 0 }).get(0).unwrap(), world));
    let (virus, world) = placed.find(|&(at, _)| middle.touches(at, 0.0)).unwrap();
    let mut game = TestGame::new(world, 1, 20);
    let [feeder, victim] =
        game.start([(virus.x - 500.0, virus.y, 200.0), (virus.x + 780.0, virus.y, 400.0)]);
    for _ in 0..7 {
        assert_eq!(game.mass(victim), 400.0);
        game.input(feeder, Input::Eject);
        game.run(1.5);
    }
    assert_eq!((game.mass(victim), game.player(victim).body().cells.len()), (500.0, 16));
}

#[test]
fn a_new_player_cannot_be_eaten_until_its_shield_drops() {
    let world = World { region_size: 200, extent: Extent::Bounded(1), ..no_food() };
    let mut game = TestGame::new(world, 1, 20);
    game.start([(100.0, 100.0, 2000.0)]);
    let newcomer = game.enter(100.0, 100.0);
    assert!(
        game.sim.run_until(seconds(8.0), |sim| sim.app(newcomer.0).player.phase() == Phase::Alive)
    );
    game.run(1.9);
    assert_eq!(game.mass(newcomer), 10.0);
    game.run(0.6);
    assert_eq!(game.mass(newcomer), 0.0);
}

#[test]
fn a_newcomer_appears_near_the_others_and_out_of_their_reach() {
    for seed in 0..10 {
        let mut game = TestGame::new(World { extent: Extent::Bounded(40), ..no_food() }, seed, 20);
        let [giant] = game.start([(70_000.0, 9000.0, 3000.0)]);
        let ((node, link), scripted) = (game.node(), game.scripted(Spawn::NearOthers));
        let newcomer = Handle(game.sim.spawn(node, scripted), link);
        game.run(8.0);
        let [giant, newcomer] = [giant, newcomer].map(|handle| game.player(handle).body().cells[0]);
        let gap = giant.position.distance(newcomer.position) - giant.mass.radius();
        assert!((930.0..1500.0).contains(&gap), "{gap}");
    }
}
