//! The stages of a life: starting safely and near others, playing, and spectating afterwards.

use std::f64::consts::TAU;
use std::time::Duration;

use fastrand::Rng;
use namecast::Instant;

use super::input::Spawn;
use crate::netcode::view::{Leaderboard, PLACES, Phase, Standing, View};
use crate::netcode::wire::PlayerId;
use crate::rules::{Point, Rect};

/// How long a leader's snapshot is waited for, before the position in its score is used.
const LOCATE_TIMEOUT: Duration = Duration::from_millis(700);
/// The least and the most time spent loading the surroundings.
const MIN_LOADING: Duration = Duration::from_millis(800);
const MAX_LOADING: Duration = Duration::from_millis(2000);
/// How far from a leader's edge a newcomer starts.
const LEADER_DISTANCE: f64 = 700.0;
/// How far from the eye a safe spot is looked for, and how many are tried.
const SEARCH_RADIUS: f64 = 250.0;
const SEARCH_TRIES: usize = 12;
/// A spot is safe if nothing that could eat the newcomer has its edge this near.
const SAFE_DISTANCE: f64 = 150.0;
/// How often the eye moves on from a place with no safe spot.
const MAX_MOVES: u8 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Lifecycle {
    #[default]
    Idle,
    /// It has been asked to start a life.
    Requested(Spawn),
    /// It waits to hear where a leader is now, to start nearby.
    Locating {
        leader: PlayerId,
        since: Instant,
    },
    /// It waits to learn its surroundings, and for the players there to learn of it.
    Loading {
        since: Instant,
        moves: u8,
    },
    Alive,
    Dead,
    Spectating(PlayerId),
}

/// What a player should do next about its life.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Locate(PlayerId),
    /// Load the surroundings of a point, having moved on this often.
    Load(Point, u8),
    Spawn(Point),
    /// Move the eye along with the spectated player.
    MoveEye(Point),
    /// The spectated player is gone.
    Lose(PlayerId),
}

impl Lifecycle {
    pub(super) fn phase(self) -> Phase {
        match self {
            Self::Idle => Phase::Idle,
            Self::Requested(_) | Self::Locating { .. } | Self::Loading { .. } => Phase::Spawning,
            Self::Alive => Phase::Alive,
            Self::Dead => Phase::Dead,
            Self::Spectating(_) => Phase::Spectating,
        }
    }

    pub(super) fn spectated(self) -> Option<PlayerId> {
        if let Self::Spectating(id) = self { Some(id) } else { None }
    }

    /// The player that is followed wherever it is.
    pub(super) fn target(self) -> Option<PlayerId> {
        if let Self::Locating { leader, .. } = self { Some(leader) } else { self.spectated() }
    }

    pub(super) fn enter(&mut self, stage: Self) {
        tracing::debug!(?stage, "entered a stage");
        *self = stage;
    }

    pub(super) fn request_spawn(&mut self, spawn: Spawn) {
        if self.is_between_lives() {
            self.enter(Self::Requested(spawn));
        }
    }

    /// Spectates the first of `leaders`, or the one after the one that it is spectating.
    pub(super) fn spectate(&mut self, leaders: &[Standing]) {
        let current = leaders.iter().position(|it| Some(it.player) == self.spectated());
        let next = current.and_then(|index| leaders.get(index + 1)).or(leaders.first());
        if let Some(leader) = next.filter(|_| self.is_between_lives()) {
            self.enter(Self::Spectating(leader.player));
        }
    }

    fn is_between_lives(self) -> bool {
        !matches!(self.phase(), Phase::Spawning | Phase::Alive)
    }

    pub(super) fn next_step(
        self,
        now: Instant,
        rng: &mut Rng,
        view: &View<'_>,
        leaderboard: &Leaderboard,
    ) -> Option<Step> {
        match self {
            Self::Requested(Spawn::Near(point)) => Some(Step::Load(point, 0)),
            Self::Requested(Spawn::Anywhere) => {
                Some(Step::Load(view.world.commons().random_point(rng), 0))
            }
            Self::Requested(Spawn::NearOthers) => {
                leaderboard.synced.then(|| find_others(rng, view, leaderboard))
            }
            Self::Locating { leader, since } => {
                let heard =
                    view.peers.track(leader).and_then(|it| it.circles(now, view.world).next());
                let listed =
                    leaderboard.get(leader).map(|(_, it)| (it.at.point(), it.mass.radius()));
                (heard.is_some() || now - since > LOCATE_TIMEOUT).then(|| {
                    let (centre, radius) = heard.or(listed).unwrap_or((view.avatar.eye, 0.0));
                    Step::Load(centre + any_direction(rng) * (radius + LEADER_DISTANCE), 0)
                })
            }
            Self::Loading { since, moves } => {
                let is_loading = view.regions.iter().any(|region| region.is_loading(now));
                let here = view.regions.get(view.world.region_at(view.avatar.eye));
                let is_known = here.zip(view.local).is_some_and(|(it, me)| it.has_sighted(me.id));
                let wait = if is_loading || !is_known { MAX_LOADING } else { MIN_LOADING };
                (now - since >= wait).then(|| find_safe_spot(now, rng, view, moves))
            }
            Self::Spectating(id) => match view.peers.get(id).map(|it| (it.since, &it.track)) {
                Some((since, None)) if now - since < MAX_LOADING => None,
                Some((_, Some(track)))
                    if track.is_live(now) && !track.snapshot.cells.is_empty() =>
                {
                    Some(Step::MoveEye(view.eye(now)))
                }
                _ => Some(Step::Lose(id)),
            },
            Self::Idle | Self::Alive | Self::Dead => None,
        }
    }
}

fn find_others(rng: &mut Rng, view: &View<'_>, leaderboard: &Leaderboard) -> Step {
    match rng.choice(leaderboard.ranking().into_iter().take(PLACES)) {
        Some((key, _)) => Step::Locate(PlayerId::of(key)),
        // Friends who start together find the leaderboard empty, and meet in the middle.
        None => {
            let middle = Rect::of_circle(view.world.commons().centre(), LEADER_DISTANCE / 2.0);
            Step::Load(middle.random_point(rng), 0)
        }
    }
}

/// Spawns on the first safe spot, or moves on if there is none.
fn find_safe_spot(now: Instant, rng: &mut Rng, view: &View<'_>, moves: u8) -> Step {
    let (eye, rules) = (view.avatar.eye, &view.world.rules);
    let mut threats = view.cells_in(now, view.rect());
    threats.retain(|cell| rules.reach(cell.mass, rules.start_mass).is_some());
    let room = |spot: Point| {
        let gaps = threats.iter().map(|cell| cell.position.distance(spot) - cell.mass.radius());
        gaps.fold(SAFE_DISTANCE, f64::min)
    };
    let area = Rect::of_circle(eye, SEARCH_RADIUS);
    let spots = (0..SEARCH_TRIES).map(|_| view.world.bounds().clamp(area.random_point(rng)));
    let best = spots.fold(eye, |best, spot| if room(spot) > room(best) { spot } else { best });
    if room(best) < SAFE_DISTANCE && moves < MAX_MOVES {
        return Step::Load(best + any_direction(rng) * (LEADER_DISTANCE - room(best)), moves + 1);
    }
    Step::Spawn(best)
}

fn any_direction(rng: &mut Rng) -> Point {
    Point::angled(rng.f64() * TAU)
}
