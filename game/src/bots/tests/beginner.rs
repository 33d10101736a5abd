//! A scripted person who is new to the game.

use std::time::Duration;

use namecast::Instant;

use crate::netcode::{Input, Phase, Player, Scene, Spawn};
use crate::rules::{Point, Rules};
use crate::timer::Timer;

const REACTION: Duration = Duration::from_millis(320);
/// The gap at which it takes fright at a larger cell, and at which it goes for a smaller one.
const NOTICED: f64 = 350.0;

/// It never splits, and knows nothing of splits, viruses or walls.
#[derive(Default)]
pub(super) struct Beginner(Timer);

impl Beginner {
    pub(super) fn play(&mut self, now: Instant, player: &mut Player) {
        if matches!(player.phase(), Phase::Idle | Phase::Dead) {
            player.input(Input::Spawn(Spawn::NearOthers));
        } else if self.0.fire(now, REACTION)
            && let Some(way) = way(&player.scene(now), &player.world().rules)
        {
            player.input(Input::Steer(way.direction() * 400.0));
        }
    }
}

/// Away from the nearest larger cell, or else to the nearest smaller one, or else to a pellet.
fn way(scene: &Scene, rules: &Rules) -> Option<Point> {
    let own = scene.cells.iter().rfind(|cell| cell.own)?;
    let nearest = |places: Vec<Point>| {
        let ways = places.into_iter().map(|place| place - own.position);
        ways.min_by(|a, b| a.length().total_cmp(&b.length()))
    };
    let near = scene.cells.iter().filter(|it| {
        let gap = it.position.distance(own.position) - it.mass.radius() - own.mass.radius();
        !it.own && !it.shielded && gap < NOTICED
    });
    let larger = near.clone().filter(|it| rules.reach(it.mass, own.mass).is_some());
    let smaller = near.filter(|it| rules.reach(own.mass, it.mass).is_some());
    nearest(larger.map(|it| it.position).collect())
        .map(|way| way * -1.0)
        .or_else(|| nearest(smaller.map(|it| it.position).collect()))
        .or_else(|| nearest(scene.pellets.iter().map(|it| it.position).collect()))
}
