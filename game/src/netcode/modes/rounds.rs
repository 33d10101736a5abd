//! The clock of a world of rounds, which its players keep among themselves, and the end of a round.

use std::time::Duration;

use namecast::{Context, Instant};
use tracing::debug;

use super::ballots::{Ballots, Winner};
use crate::netcode::local::Local;
use crate::netcode::view::{Leaderboard, View};
use crate::netcode::wire::{Ballot, PlayerId, RoundClock};
use crate::rules::{Mass, Rect, Schedule};
use crate::timer::Timer;

/// A player takes the others' clock once its own is this many seconds off. Everyone reads the others
/// as late by the trip from there, so correcting any less would slow all clocks for ever.
const MAX_SKEW: f64 = 1.0;
/// How long a newcomer waits to hear the clock of a listed player, before it starts its own.
const LISTEN_TIMEOUT: Duration = Duration::from_secs(3);
/// The seconds after a round until its last grants are in, and until its ballots are.
const VOTE_AFTER: f64 = 1.2;
const COUNT_AFTER: f64 = 2.5;

/// How the round is going, in a world of rounds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Round {
    /// Which it is, counted from 1.
    pub number: u64,
    /// Whether it has ended. Until the next one, nothing can be eaten.
    pub is_over: bool,
    /// The time until it ends, or else until the next one starts.
    pub left: Duration,
    /// Where the walls stop closing in.
    pub last_walls: Rect,
    /// Who won it, from shortly after its end.
    pub winner: Option<Winner>,
}

#[derive(Debug, Default)]
pub(crate) struct Rounds {
    pub ballots: Ballots,
    /// The last round that this player has voted on.
    voted: Option<u64>,
    listening: Option<Timer>,
}

impl Rounds {
    /// The clock that the player should change to, if it has none or is out of step.
    pub(crate) fn better_clock(
        &mut self,
        now: Instant,
        view: &View<'_>,
        leaderboard: &Leaderboard,
    ) -> Option<RoundClock> {
        let &View { world, avatar, peers, .. } = view;
        let own = avatar.round(world).map(|round| round.total);
        let timed = peers.live(now).filter(|(.., track)| track.is_timed());
        let theirs = timed.filter_map(|(.., track)| Some(track.round(now, world)?.total));
        let mut totals: Vec<_> = theirs.chain(own).collect();
        totals.sort_unstable();
        // No minority moves the median. Between two equal groups the older game wins.
        let total = match totals.get(totals.len() / 2) {
            Some(&median) => median,
            None => self.is_first(now, leaderboard).then_some(0)?,
        };
        let is_off = own.is_none_or(|own| own.abs_diff(total) > world.rules.ticks(MAX_SKEW));
        is_off.then(|| RoundClock::showing(total, avatar.tick))
    }

    /// Whether there seems to be nobody to take a clock from.
    fn is_first(&mut self, now: Instant, leaderboard: &Leaderboard) -> bool {
        leaderboard.synced
            && (leaderboard.ranking().is_empty()
                || self.listening.get_or_insert(Timer::at(now + LISTEN_TIMEOUT)).is_due(now))
    }

    /// Writes whom the player saw win, if its round has just ended and it could see the dish.
    pub(crate) fn vote(&mut self, cx: &mut Context<'_>, local: &Local, view: &View<'_>) {
        let &View { world, avatar, peers, .. } = view;
        let Some(round) = avatar.round(world).filter(|round| -round.left >= VOTE_AFTER) else {
            return;
        };
        let is_late = -round.left >= COUNT_AFTER || !view.rect().overlaps(round.walls);
        if self.voted.replace(round.index) == Some(round.index) || is_late {
            return;
        }
        let now = cx.now();
        let in_step = peers.live(now).filter(|(.., track)| {
            track.trajectory.is_in_step(world, track.newest(now, world) as u64, Some(round))
        });
        let others =
            in_step.map(|(id, peer, track)| (track.snapshot.body().mass(), id, &peer.profile));
        let all = others.chain([(avatar.body.mass(), local.id, &local.card.profile)]);
        let heaviest = all.filter(|it| it.0 > Mass::ZERO).max_by_key(|&(mass, id, _)| (mass, id));
        if let Some((mass, winner, profile)) = heaviest {
            debug!(round = round.index, ?winner, "voted on a round's winner");
            let ballot = Ballot { round: round.index, winner, profile: profile.clone(), mass };
            local.put(cx, local.board, Ballot::PATH, &ballot);
            self.ballots.count(local.id, ballot);
        }
    }

    /// Takes in another player's ballot, or its removal.
    pub(crate) fn on_ballot(&mut self, voter: PlayerId, ballot: Option<Ballot>) {
        match ballot {
            Some(ballot) => self.ballots.count(voter, ballot),
            None => self.ballots.retract(voter),
        }
    }

    pub(crate) fn status(&self, view: &View<'_>) -> Option<Round> {
        let (round, schedule) = view.avatar.round(view.world).zip(view.world.mode.schedule())?;
        let left = round.left + if round.is_over() { Schedule::PAUSE } else { 0.0 };
        Some(Round {
            number: round.index + 1,
            is_over: round.is_over(),
            left: Duration::from_secs_f64(left),
            last_walls: schedule.last_walls(view.world),
            winner: (-round.left >= COUNT_AFTER)
                .then(|| self.ballots.winner(round.index))
                .flatten(),
        })
    }
}
