//! The random walker of the region-size experiment.

use std::time::Duration;

use namecast::Instant;

use crate::netcode::{Input, Player};
use crate::rules::{Point, Rect, Rules};
use crate::timer::Timer;

const PERIOD: Duration = Duration::from_millis(150);
const NUDGE: f64 = 100.0;
const MIRROR_ONE_IN: u32 = 20;

pub(super) struct Walker {
    rng: fastrand::Rng,
    cursor: Point,
    next_nudge: Timer,
}

impl Walker {
    pub(super) fn new(rng: fastrand::Rng) -> Self {
        Self { rng, cursor: Point::ZERO, next_nudge: Timer::default() }
    }

    pub(super) fn play(&mut self, now: Instant, player: &mut Player) {
        if let Some(cursor) = self.steer(now) {
            player.input(Input::Steer(cursor));
        }
    }

    fn steer(&mut self, now: Instant) -> Option<Point> {
        if !self.next_nudge.fire_at_fixed_rate(now, PERIOD) {
            return None;
        }
        let nudged = Rect::of_circle(self.cursor, NUDGE).random_point(&mut self.rng);
        let mirror = if self.rng.u32(..MIRROR_ONE_IN) == 0 { -1.0 } else { 1.0 };
        self.cursor = Rect::around(Point::ZERO, Rules::BASE_VIEW).clamp(nudged * mirror);
        Some(self.cursor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_walks_as_in_the_published_experiment() {
        let mut walker = Walker::new(fastrand::Rng::with_seed(1));
        let ticks = (0..15_000).map(|tick| Instant::ZERO + Duration::from_millis(40) * tick);
        let cursors: Vec<Point> = ticks.filter_map(|now| walker.steer(now)).collect();
        assert_eq!(cursors.len(), 4000, "a nudge every 150 ms for ten minutes");
        assert!(cursors.iter().all(|it| it.x.abs() <= 960.0 && it.y.abs() <= 540.0));

        let nudge = |step: Point| step.x.abs() <= 100.0 && step.y.abs() <= 100.0;
        let jumps: Vec<_> = cursors.windows(2).filter(|it| !nudge(it[1] - it[0])).collect();
        assert!(jumps.iter().all(|it| nudge(it[1] + it[0])), "every jump is a mirroring");
        assert!((160..240).contains(&jumps.len()), "{} is not one in twenty", jumps.len());
    }
}
