//! A bot that plays to win.
//!
//! It picks the meal that pays best for the way there, then takes the heading nearest to that
//! meal among those that are safe.

mod ejecting;
mod grazing;
mod prey;
mod risk;
mod situation;
mod skill;
#[cfg(test)]
mod tests;

use std::f64::consts::TAU;
use std::time::Duration;

use namecast::Instant;

use self::situation::{Situation, best, compass, turned};
use self::skill::Skill;
use super::Strength;
use crate::netcode::{Input, Player, Round};
use crate::rules::{Point, Rect};
use crate::timer::Timer;

/// How far off it holds the cursor for full speed.
const CURSOR_DISTANCE: f64 = 700.0;
/// What keeping its heading is worth, so that it turns for no less than about 15 degrees.
const INERTIA: f64 = 0.03;
/// How long it follows prey, before it goes back to pellets for half as long.
const MAX_CHASE: Duration = Duration::from_secs(6);
/// How long a lapse of attention lasts.
const LAPSE: Duration = Duration::from_millis(1500);
/// It drifts toward its nearest team-mate once that is this far off.
const TEAM_DISTANCE: f64 = 450.0;
/// It has reached a place once it is this near.
const ARRIVED: f64 = 300.0;

pub(super) struct Hunter {
    rng: fastrand::Rng,
    skill: Skill,
    heading: Point,
    /// What the pellets along its heading were worth when it last looked.
    grazing_worth: f64,
    /// How much of its patience for a chase it has used up.
    chased: Duration,
    is_distracted: bool,
    /// Where it goes when there is nothing to eat in view.
    waypoint: Option<Point>,
    /// Where it last saw a team-mate.
    team_seen: Option<Point>,
    next_decision: Timer,
    next_turn: Timer,
    next_chase: Timer,
    next_lapse: Timer,
}

struct Move {
    cursor: Point,
    /// A split or an ejection.
    action: Option<Input>,
}

impl Hunter {
    pub(super) fn new(strength: Strength, mut rng: fastrand::Rng) -> Self {
        Self {
            skill: Skill::of(strength).varied(&mut rng),
            heading: Point::angled(TAU * rng.f64()),
            rng,
            grazing_worth: 0.0,
            chased: Duration::ZERO,
            is_distracted: false,
            waypoint: None,
            team_seen: None,
            next_decision: Timer::default(),
            next_turn: Timer::default(),
            next_chase: Timer::default(),
            next_lapse: Timer::default(),
        }
    }

    pub(super) fn play(&mut self, now: Instant, player: &mut Player) {
        if !self.next_decision.fire_at_fixed_rate(now, self.skill.reaction) {
            return;
        }
        let (scene, world, round) = (player.scene(now), player.world(), player.round());
        let skill = self.skill.overconfident(player.mass());
        let skill = round.as_ref().map_or(skill, |round| skill.pressed(round.left));
        let Some(mut situation) = Situation::new(&scene, &world.rules, player.mode(), skill) else {
            return;
        };
        if self.next_lapse.fire(now, LAPSE) {
            self.is_distracted = self.rng.f64() < skill.lapses;
        }
        if self.is_distracted {
            situation.overlook_dangers();
        }
        let Move { cursor, action } = match round {
            Some(Round { is_over: true, .. }) => Move { cursor: Point::ZERO, action: None },
            Some(round) => self.decide(now, &situation, round.last_walls),
            None => self.decide(now, &situation, world.commons()),
        };
        player.input(Input::Steer(cursor));
        action.into_iter().for_each(|action| player.input(action));
    }

    /// `home` is the part of the world that it keeps to.
    fn decide(&mut self, now: Instant, situation: &Situation<'_>, home: Rect) -> Move {
        if let Some(target) = situation.split_target()
            && self.rng.f64() < situation.skill.split_chance
        {
            self.chased = Duration::ZERO;
            let way = target - situation.here();
            self.heading = self.aim(way);
            let target = situation.here() + self.heading * way.length();
            return Move {
                cursor: target - situation.scene.view.centre(),
                action: Some(Input::Split),
            };
        }
        if let Some(target) = situation.eject_target() {
            self.heading = (target - situation.here()).direction();
            // It all but stands still, so as not to run into what it feeds.
            return Move { cursor: self.heading * 2.0, action: Some(Input::Eject) };
        }
        let wanted = self.chase(now, situation).unwrap_or_else(|| self.graze(now, situation, home));
        self.steer(now, situation, wanted);
        // Several cells would only gather round a cursor that is near.
        let dawdles = situation.skill.pace < 1.0 && situation.own.len() == 1;
        let stride = situation.skill.pace * situation.rules.speed_of(situation.largest.mass);
        Move { cursor: self.heading * if dawdles { stride } else { CURSOR_DISTANCE }, action: None }
    }

    /// Takes the safe heading that is nearest to `wanted`.
    fn steer(&mut self, now: Instant, situation: &Situation<'_>, wanted: Point) {
        let headings = compass(wanted).map(|it| (0.0, it)).chain([(INERTIA, self.heading)]);
        let scored = headings.map(|(bonus, heading)| {
            let keenness = heading.dot(wanted) + 0.2 * heading.dot(self.heading);
            (bonus + keenness - situation.risk(heading), heading)
        });
        let heading = best(scored).map_or(wanted, |(_, heading)| heading);
        if heading != self.heading {
            (self.heading, self.next_turn) = (heading, Timer::at(now + situation.skill.hold));
        }
    }

    /// The way to its prey or to a shot at a rival, if that pays better than pellets.
    fn chase(&mut self, now: Instant, situation: &Situation<'_>) -> Option<Point> {
        let chase = best(situation.chase().into_iter().chain(situation.line_up_shot()));
        let chase = chase.filter(|_| self.next_chase.is_due(now));
        let Some((_, target)) = chase.filter(|&(worth, _)| worth > self.grazing_worth) else {
            self.chased = self.chased.saturating_sub(self.skill.reaction);
            return None;
        };
        self.chased += self.skill.reaction;
        if self.chased >= MAX_CHASE {
            (self.chased, self.next_chase) = (Duration::ZERO, Timer::at(now + MAX_CHASE / 2));
        }
        Some(self.aim(target - situation.here()))
    }

    /// The way to go for pellets, or to look for some.
    fn graze(&mut self, now: Instant, situation: &Situation<'_>, home: Rect) -> Point {
        if !self.next_turn.is_due(now) {
            return self.heading;
        }
        let (here, pull) = (situation.here(), self.pull(situation, home));
        let (worth, heading) = situation.graze(self.heading, pull).unwrap_or_else(|| {
            self.waypoint.take_if(|waypoint| waypoint.distance(here) < ARRIVED);
            let waypoint = self.waypoint.get_or_insert_with(|| home.random_point(&mut self.rng));
            (0.0, (*waypoint - here).direction())
        });
        self.grazing_worth = worth;
        if heading == self.heading { heading } else { self.aim(heading) }
    }

    /// Where it would rather be: with its team, and clear of walls that are closing in.
    fn pull(&mut self, situation: &Situation<'_>, home: Rect) -> Point {
        let here = situation.here();
        let nearest = best(situation.mates.iter().map(|it| (-situation.gap_to(it), it.position)));
        self.team_seen.take_if(|place| place.distance(here) < ARRIVED);
        self.team_seen = nearest.map(|(_, place)| place).or(self.team_seen);
        let is_apart = nearest.is_none_or(|(nearness, _)| -nearness > TEAM_DISTANCE);
        let team = self.team_seen.filter(|_| is_apart).map(|place| (place - here).direction());
        let inside = situation.scene.walls.grown(-2.0 * ARRIVED).touches(here, 1.0);
        let inward =
            (!inside && !home.touches(here, 1.0)).then(|| (home.centre() - here).direction());
        inward.or(team).unwrap_or_default()
    }

    /// The heading along `way`, as well as it can aim.
    fn aim(&mut self, way: Point) -> Point {
        turned(way, self.skill.aim_error * (2.0 * self.rng.f64() - 1.0))
    }
}
