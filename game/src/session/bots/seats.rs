//! Which of a process's bots play, and when one that is no longer wanted leaves.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use namecast::{App, Context, Event, Instant};
use tracing::debug;

use crate::bots::Bot;
use crate::netcode::{Phase, Player, PlayerId, Team};
use crate::rules::{Mode, Rect};

/// How long the lightest and the heaviest bot wait for another to leave, out of everyone's sight.
const WAIT_UNSEEN: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(11));
/// The same, in someone's sight.
const WAIT_SEEN: (Duration, Duration) = (Duration::from_secs(11), Duration::from_secs(14));
/// The mass at which a bot's wait is halfway between the two.
const MIDDLE_MASS: f64 = 200.0;

/// A number for each team. In a world without teams, everyone is in the first.
pub(super) type PerTeam = [u16; Mode::MAX_TEAMS as usize];

pub(super) fn team_count(mode: Mode) -> usize {
    Team::in_mode(mode).count().max(1)
}

pub(super) fn team_index(player: PlayerId, mode: Mode) -> usize {
    Team::in_mode(mode).position(|team| player.team(mode) == Some(team)).unwrap_or(0)
}

/// The places for a process's filling bots. Its census offers them, and the bots take them.
#[derive(Clone, Default)]
pub(super) struct Seats(Arc<Mutex<Counts>>);

#[derive(Default)]
struct Counts {
    offered: PerTeam,
    taken: PerTeam,
    /// All bots of the process, before whose eyes another may vanish.
    bots: BTreeSet<PlayerId>,
}

impl Seats {
    pub(super) fn offer(&self, seats: PerTeam) {
        if std::mem::replace(&mut self.lock().offered, seats) != seats {
            debug!(?seats, "changed the number of bots wanted in each team");
        }
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A bot of a session.
pub(super) struct SeatedBot {
    pub bot: Bot,
    seats: Seats,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    /// It needs no seat, and never leaves.
    Permanent,
    Waiting,
    Playing,
    /// Its team has had a bot too many since then.
    Surplus(Instant),
}

impl SeatedBot {
    pub(super) fn permanent(bot: Bot, seats: Seats) -> Self {
        Self { bot, seats, state: State::Permanent }
    }

    pub(super) fn filling(bot: Bot, seats: Seats) -> Self {
        Self { bot, seats, state: State::Waiting }
    }

    pub(super) fn is_playing(&self) -> bool {
        self.state != State::Waiting
    }

    fn review(&mut self, now: Instant) {
        let (player, counts) = (self.bot.player_mut(), &mut *self.seats.lock());
        let Some(id) = player.id() else { return };
        let team = team_index(id, player.mode());
        let (offered, taken) = (counts.offered[team], &mut counts.taken[team]);
        self.state = match self.state {
            State::Waiting if *taken < offered => {
                debug!(?id, "a bot took a free place");
                *taken += 1;
                State::Playing
            }
            State::Playing if *taken > offered => State::Surplus(now),
            State::Surplus(_) if *taken <= offered => State::Playing,
            State::Surplus(since) if should_leave(player, now - since, &counts.bots) => {
                debug!(?id, mass = player.mass().units(), "a bot made room");
                *taken -= 1;
                player.sit_out(now);
                State::Waiting
            }
            state => state,
        };
    }
}

impl App for SeatedBot {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => drop(self.seats.lock().bots.insert(PlayerId::of(&cx.key().public()))),
            Event::Timer => self.review(cx.now()),
            _ => {}
        }
        if self.is_playing() {
            self.bot.handle(cx, event);
        } else {
            self.bot.player_mut().handle(cx, event);
        }
    }
}

/// The first to go is one between lives, then the lightest that nobody sees, then the lightest.
fn should_leave(player: &Player, waited: Duration, bots: &BTreeSet<PlayerId>) -> bool {
    let weight = player.mass().units() / (player.mass().units() + MIDDLE_MASS);
    let is_over =
        |(least, most): (Duration, Duration)| waited >= least + (most - least).mul_f64(weight);
    player.phase() != Phase::Alive
        || is_over(WAIT_SEEN)
        || (is_over(WAIT_UNSEEN) && !is_seen(player, bots))
}

fn is_seen(player: &Player, bots: &BTreeSet<PlayerId>) -> bool {
    player.minimap().iter().filter(|it| !bots.contains(&it.player)).any(|other| {
        // A player in several pieces sees further than its mass tells.
        let size = player.world().rules.view(2.0 * other.mass.radius());
        let view = Rect::around(other.position, size);
        player.body().cells.iter().any(|cell| view.touches(cell.position, cell.mass.radius()))
    })
}
