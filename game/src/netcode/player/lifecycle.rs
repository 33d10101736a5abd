//! The stages of a life: starting safely and near others, playing, and spectating afterwards.

use std::time::Duration;

use fastrand::Rng;
use namecast::Instant;

use super::input::Spawn;
use super::spawning::Surroundings;
use crate::netcode::view::{Phase, Standing};
use crate::netcode::wire::PlayerId;
use crate::rules::{Mass, Point};

/// How long a leader's snapshot is waited for, before the position in its score is used.
const LOCATE_TIMEOUT: Duration = Duration::from_millis(700);
/// The least and the most time spent loading the surroundings.
const MIN_LOADING: Duration = Duration::from_millis(800);
const MAX_LOADING: Duration = Duration::from_millis(2000);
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
    /// Move the eye along with the spectated player, or with the friend to start beside.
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
        next.into_iter().for_each(|leader| self.watch(leader.player));
    }

    pub(super) fn watch(&mut self, player: PlayerId) {
        if self.is_between_lives() {
            self.enter(Self::Spectating(player));
        }
    }

    fn is_between_lives(self) -> bool {
        !matches!(self.phase(), Phase::Spawning | Phase::Alive)
    }

    pub(super) fn next_step(self, rng: &mut Rng, around: &Surroundings<'_>) -> Option<Step> {
        let &Surroundings { now, view, leaderboard, .. } = around;
        match self {
            Self::Requested(spawn) => around.is_ready().then(|| first_step(spawn, rng, around))?,
            Self::Locating { leader, since } => {
                let heard = view.peers.track(leader).and_then(|track| {
                    Some((track.circles(now, view.world).next()?.0, track.snapshot.body().mass()))
                });
                let listed = leaderboard.get(leader).map(|(_, it)| (it.at.point(), it.mass));
                (heard.is_some() || now - since > LOCATE_TIMEOUT).then(|| {
                    let leader = heard.or(listed).unwrap_or((view.avatar.eye, Mass::ZERO));
                    Step::Load(around.beside(rng, leader), 0)
                })
            }
            Self::Loading { since, moves } => {
                let is_loading = view.regions.iter().any(|region| region.is_loading(now));
                let here = view.regions.get(view.world.region_at(view.avatar.eye));
                let is_known = here.zip(view.local).is_some_and(|(it, me)| it.has_sighted(me.id));
                let wait = if is_loading || !is_known { MAX_LOADING } else { MIN_LOADING };
                let friend = around.friend().map(|at| view.avatar.walls(view.world).clamp(at));
                if now - since < wait {
                    return friend.map(Step::MoveEye);
                }
                // A party would rather start together than apart and safe.
                Some(match around.safe_spot(rng) {
                    (_, Some(further)) if moves < MAX_MOVES && friend.is_none() => {
                        Step::Load(further, moves + 1)
                    }
                    (spot, _) => Step::Spawn(spot),
                })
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

fn first_step(spawn: Spawn, rng: &mut Rng, around: &Surroundings<'_>) -> Option<Step> {
    let place = match (spawn, around.party) {
        (Spawn::Near(point), _) => point,
        (_, Some(party)) => around.friend().unwrap_or(party.meeting_point(around.commons())),
        (Spawn::Anywhere, None) => around.anywhere(rng),
        (Spawn::NearOthers, None) if !around.leaderboard.synced => return None,
        (Spawn::NearOthers, None) => match around.any_leader(rng) {
            Some(leader) => return Some(Step::Locate(leader)),
            None => around.middle(rng),
        },
    };
    Some(Step::Load(place, 0))
}
