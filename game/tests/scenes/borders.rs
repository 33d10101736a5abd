//! The edges of regions, and the far ends of the world.

use petri::netcode::Input;
use petri::rules::{Extent, Point, World};

use crate::stage::{Stage, saucer};

#[test]
fn wobbling_on_a_line_changes_no_region_and_no_keeper() {
    let mut stage = Stage::new(World { extent: Extent::Bounded(8), ..World::default() }, 1);
    let wobbler = stage.enter("Wobbler", Point::new(5000.0, 6250.0));
    // The lines cover a whole region, so some are borders for the cell and some for its view.
    for x in (5000..7500).step_by(125).map(f64::from) {
        let mut swing = || {
            [-70.0, 70.0].map(|aside| {
                stage.walk(wobbler, Point::new(x + aside, 6250.0));
                stage.pass(0.2);
                let regions = stage.sim.with_app(wobbler, |player, cx| player.regions(cx));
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
        let world = World { region_size: 2500, extent: Extent::Endless, ..saucer() };
        let mut stage = Stage::new(world, 2);
        let eater = stage.enter("Eater", corner);
        stage.graze(eater, 20);
        stage.walk(eater, corner + Point::new(500.0, 0.0));
        let prey = stage.enter("Prey", corner);
        stage.walk(prey, corner);
        stage.pass(2.0);

        let cells = stage.scene(eater).cells;
        let drawn = cells.iter().find(|cell| !cell.own).expect("the prey is drawn");
        assert!(drawn.position.distance(stage.place(prey)) <= 10.0, "at {corner:?}");
        stage.within(10.0, "the prey is eaten", |stage| {
            stage.steer_to(eater, corner);
            stage.sim.app(eater).counters().cells_eaten == 1
        });
        stage.input(eater, Input::Steer(Point::ZERO));
        assert!(stage.sim.app(prey).body().cells.is_empty());
        assert_eq!(stage.sim.app(prey).counters().snapshots_rejected, 0);
    }
}
