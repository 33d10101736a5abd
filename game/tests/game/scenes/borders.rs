//! The edges of regions, and the far ends of the world.

use petri::netcode::Input;
use petri::rules::{Extent, Point, World};

use super::harness::{TestGame, tiny_world};

#[test]
fn wobbling_on_a_line_changes_no_region_and_no_keeper() {
    let mut game = TestGame::new(World { extent: Extent::Bounded(8), ..World::default() }, 1);
    let wobbler = game.enter("Wobbler", Point::new(5000.0, 6250.0));
    // The lines cover a whole region, so some are borders for the cell and some for its view.
    for x in (5000..7500).step_by(125).map(f64::from) {
        let mut swing = || {
            [-70.0, 70.0].map(|aside| {
                game.walk(wobbler, Point::new(x + aside, 6250.0));
                game.run(0.2);
                let regions = game.sim.with_app(wobbler, |player, cx| player.regions(cx));
                let held = regions.into_iter().map(|it| (it.region, it.present, it.keeper));
                held.collect::<Vec<_>>()
            })
        };
        let [.., [_, settled]] = [(); 3].map(|()| swing());
        for held in (0..3).flat_map(|_| swing()) {
            assert_eq!(held, settled, "at x = {x}");
        }
    }
}

#[test]
fn the_game_is_the_same_at_negative_and_at_very_large_coordinates() {
    // Each is a corner of four regions.
    for corner in [Point::ZERO, Point::new(-7500.0, -2500.0), Point::new(2e12, -2e12)] {
        let world = World { region_size: 2500, extent: Extent::Endless, ..tiny_world() };
        let mut game = TestGame::new(world, 2);
        let eater = game.enter("Eater", corner);
        game.eat_pellets(eater, 20);
        game.walk(eater, corner + Point::new(500.0, 0.0));
        let prey = game.enter("Prey", corner);
        game.walk(prey, corner);
        game.run(2.0);

        let cells = game.scene(eater).cells;
        let drawn = cells.iter().find(|cell| !cell.own).expect("the prey is drawn");
        assert!(drawn.position.distance(game.place(prey)) <= 10.0, "at {corner:?}");
        game.within(10.0, "the prey is eaten", |game| {
            game.steer_to(eater, corner);
            game.sim.app(eater).counters().cells_eaten == 1
        });
        game.input(eater, Input::Steer(Point::ZERO));
        assert!(game.sim.app(prey).body().cells.is_empty());
        assert_eq!(game.sim.app(prey).counters().snapshots_rejected, 0);
    }
}
