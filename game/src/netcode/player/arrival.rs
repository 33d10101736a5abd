//! Starting a life safely and near others, and spectating between lives.

use std::f64::consts::TAU;
use std::time::Duration;

use namecast::{Context, Instant};

use super::Player;
use crate::netcode::board::PLACES;
use crate::netcode::identity::PlayerId;
use crate::netcode::scene::{Phase, Spawn};
use crate::netcode::seat::Seat;
use crate::netcode::stage::Stage;
use crate::rules::{Point, Rect};

/// How long a leader has to say where it is.
const ASKING: Duration = Duration::from_millis(700);
/// The least and the most time spent looking around.
const LOOKING: (Duration, Duration) = (Duration::from_millis(800), Duration::from_millis(2000));
/// How far from a leader's edge a newcomer starts.
const COMPANY: f64 = 700.0;
/// How far from the eye a spot is looked for, and how many are tried.
const SEARCH: (f64, usize) = (250.0, 12);
/// A spot is safe if nothing that could eat the newcomer has its edge this near.
const ELBOW_ROOM: f64 = 150.0;
/// How often the eye moves on from a place with no safe spot.
const MAX_MOVES: u8 = 2;

impl Player {
    pub(super) fn ask_to_spawn(&mut self, spawn: Spawn) {
        if !matches!(self.phase(), Phase::Spawning | Phase::Alive) {
            self.stage = Stage::Asked(spawn);
        }
    }

    pub(super) fn spectate(&mut self) {
        let leaders: Vec<_> = self.leaderboard().iter().map(|standing| standing.player).collect();
        let current = leaders.iter().position(|&id| self.stage == Stage::Spectating(id));
        let next = current.and_then(|index| leaders.get(index + 1)).or(leaders.first());
        if let Some(&leader) =
            next.filter(|_| !matches!(self.phase(), Phase::Spawning | Phase::Alive))
        {
            self.stage = Stage::Spectating(leader);
        }
    }

    pub(super) fn advance_stage(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let now = cx.now();
        if let Some((key, score)) = self.stage.guide().and_then(|id| self.board.get(id)).cloned() {
            self.follow(cx, seat, key, &score.card);
        }
        match self.stage {
            Stage::Asked(Spawn::Near(point)) => self.look_at(now, point, 0),
            Stage::Asked(Spawn::NearOthers) if !self.board.synced => {}
            Stage::Asked(spawn) => {
                let mut leaders = self.board.ranking();
                leaders.truncate(if spawn == Spawn::NearOthers { PLACES } else { 0 });
                match cx.rng().choice(leaders) {
                    Some((key, _)) => {
                        self.stage = Stage::Seeking { leader: PlayerId::of(key), since: now }
                    }
                    // Friends who start together find the board empty, and meet in the middle.
                    None if spawn == Spawn::NearOthers => {
                        let middle = Rect::of_circle(self.world.commons().centre(), COMPANY / 2.0);
                        self.look_at(now, middle.random_point(cx.rng()), 0);
                    }
                    None => self.look_at(now, self.world.commons().random_point(cx.rng()), 0),
                }
            }
            Stage::Seeking { leader, since } => self.seek(cx, leader, now - since > ASKING),
            Stage::Looking { since, moves } => {
                let informed = !self.sites.values().any(|site| site.is_awaited(now));
                if now - since >= if informed { LOOKING.0 } else { LOOKING.1 } {
                    self.appear(cx, moves);
                }
            }
            Stage::Spectating(id) => self.watch(now, id),
            Stage::Idle | Stage::Alive | Stage::Dead => {}
        }
    }

    fn seek(&mut self, cx: &mut Context<'_>, leader: PlayerId, is_late: bool) {
        let heard =
            self.peers.track(leader).and_then(|it| it.circles(cx.now(), &self.world).next());
        let listed = self.board.get(leader).map(|(_, it)| (it.at.point(), it.mass.radius()));
        if heard.is_some() || is_late {
            let (centre, radius) = heard.or(listed).unwrap_or((self.avatar.eye, 0.0));
            let aside = Point::angled(cx.rng().f64() * TAU) * (radius + COMPANY);
            self.look_at(cx.now(), centre + aside, 0);
        }
    }

    fn look_at(&mut self, now: Instant, point: Point, moves: u8) {
        self.avatar.eye = self.world.bounds().clamp(point);
        (self.avatar.spawning, self.avatar.has_news) = (true, true);
        self.stage = Stage::Looking { since: now, moves };
    }

    /// Appears on the first safe spot, or looks elsewhere if there is none.
    fn appear(&mut self, cx: &mut Context<'_>, moves: u8) {
        let (now, eye, rules) = (cx.now(), self.avatar.eye, &self.world.rules);
        let mut threats = self.cells_in(now, self.view());
        threats.retain(|cell| rules.reach(cell.mass, rules.start_mass).is_some());
        let room = |spot: Point| {
            let gaps = threats.iter().map(|cell| cell.position.distance(spot) - cell.mass.radius());
            gaps.fold(ELBOW_ROOM, f64::min)
        };
        let area = Rect::of_circle(eye, SEARCH.0);
        let spots = (0..SEARCH.1).map(|_| self.world.bounds().clamp(area.random_point(cx.rng())));
        let best = spots.fold(eye, |best, spot| if room(spot) > room(best) { spot } else { best });
        if room(best) < ELBOW_ROOM && moves < MAX_MOVES {
            let away = Point::angled(cx.rng().f64() * TAU) * (COMPANY - room(best));
            return self.look_at(now, best + away, moves + 1);
        }
        self.avatar.spawn(now, best, rules.start_mass);
        self.stage = Stage::Alive;
    }

    fn watch(&mut self, now: Instant, id: PlayerId) {
        match self.peers.get(id).map(|peer| (peer.since, &peer.track)) {
            Some((since, None)) if now - since < LOOKING.1 => {}
            Some((_, Some(track))) if track.is_live(now) && !track.snapshot.cells.is_empty() => {
                self.avatar.eye = self.eye(now);
            }
            _ => {
                self.board.remove(id);
                self.stage = Stage::Dead;
                self.spectate();
            }
        }
    }
}
