//! Seeded games in virtual time, and what each kind of player made of them.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::sim::{AppId, Simulator};
use namecast::{App, Context, Event, Instant};

use super::beginner::Beginner;
use crate::bots::{Bot, Strength};
use crate::netcode::{Phase, Player, PlayerId, Spawn};
use crate::rules::{Mass, WorldDefinition};

/// Less than the time from a death to the next life, so that no death is missed.
const STEP: Duration = Duration::from_millis(200);
/// A lighter leader's fall is no event.
const GIANT: Mass = Mass::new(500.0);
/// A giant is toppled if it is down to half its peak within this time of having led.
const FALL: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Beginner,
    Hunter(Strength),
}

enum Contestant {
    Beginner(Beginner, Box<Player>),
    Hunter(Box<Bot>),
}

impl Contestant {
    fn player(&self) -> &Player {
        match self {
            Self::Beginner(_, player) => player,
            Self::Hunter(bot) => bot.player(),
        }
    }
}

impl App for Contestant {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match self {
            Self::Beginner(beginner, player) => {
                if matches!(event, Event::Timer) {
                    beginner.play(cx.now(), player);
                }
                player.handle(cx, event);
            }
            Self::Hunter(bot) => bot.handle(cx, event),
        }
    }
}

/// The totals of all players in one role.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub seconds_alive: f64,
    mass_seconds: f64,
    /// Lives ended, and not merely cells eaten.
    pub kills: u32,
    pub deaths: u32,
}

impl Tally {
    pub(super) fn mean_mass(&self) -> f64 {
        self.mass_seconds / self.seconds_alive
    }

    pub(super) fn kills_per_death(&self) -> f64 {
        f64::from(self.kills) / f64::from(self.deaths.max(1))
    }

    pub(super) fn mean_life(&self) -> f64 {
        self.seconds_alive / f64::from(self.deaths.max(1))
    }
}

#[derive(Debug, Default)]
pub(super) struct Results {
    pub tallies: BTreeMap<Role, Tally>,
    /// How often a leading giant was toppled.
    pub toppled: u32,
    pub peak_mass: Mass,
    /// When the beginner of each game first killed, in seconds.
    pub first_kills: Vec<f64>,
}

pub(super) struct Game {
    sim: Simulator,
    /// Each player, and whether it was alive at the last step.
    players: Vec<(Role, AppId<Contestant>, bool)>,
}

impl Game {
    /// All players share a node, as in a game against bots.
    pub(super) fn new(world: &WorldDefinition, roles: &[Role], seed: u64) -> Self {
        let (mut sim, mut players) = (Simulator::new(seed), Vec::new());
        let node = sim.add_leaf();
        for (number, &role) in roles.iter().enumerate() {
            let player = Player::in_world(world.clone(), Bot::profile(number)).unwrap();
            let seed = seed << 16 | number as u64;
            let contestant = match role {
                Role::Beginner => Contestant::Beginner(Beginner::default(), player.into()),
                Role::Hunter(it) => {
                    Contestant::Hunter(Bot::hunter(player, it, Spawn::Anywhere, seed).into())
                }
            };
            players.push((role, sim.spawn(node, contestant), false));
            sim.run_for(Duration::from_millis(13));
        }
        Self { sim, players }
    }

    /// Plays for `seconds`, and adds what happened to `results`.
    pub(super) fn play(&mut self, seconds: u32, results: &mut Results) {
        let (mut leaders, mut first_kill) = (BTreeMap::new(), f64::INFINITY);
        for step in 0..Duration::from_secs(seconds.into()).div_duration_f64(STEP) as u32 {
            self.sim.run_for(STEP);
            if self.count(results).contains(&Role::Beginner) {
                first_kill = first_kill.min((STEP * step).as_secs_f64());
            }
            self.watch_leaders(&mut leaders, results);
        }
        results.first_kills.push(first_kill);
    }

    /// `leaders` has each giant that has led lately, with the last time that it did and its peak.
    fn watch_leaders(&self, leaders: &mut BTreeMap<usize, (Instant, Mass)>, results: &mut Results) {
        let masses: Vec<_> = self.each().map(|(_, player)| player.mass()).collect();
        let (now, top) = (self.sim.now(), (0..masses.len()).max_by_key(|&it| masses[it]).unwrap());
        results.peak_mass = results.peak_mass.max(masses[top]);
        if masses[top] >= GIANT {
            let peak = leaders.get(&top).map_or(masses[top], |it| it.1.max(masses[top]));
            leaders.insert(top, (now, peak));
        }
        leaders.retain(|&index, &mut (led, peak)| {
            let is_toppled = index != top && masses[index] < peak.scaled(0.5);
            results.toppled += u32::from(is_toppled);
            !is_toppled && now - led < FALL
        });
    }

    /// Tallies one step. Returns the roles of those who killed in it.
    fn count(&mut self, results: &mut Results) -> Vec<Role> {
        let roles: BTreeMap<Option<PlayerId>, _> =
            self.each().map(|(role, it)| (it.id(), role)).collect();
        let mut killers = Vec::new();
        for (role, app, was_alive) in &mut self.players {
            let (player, tally) =
                (self.sim.app(*app).player(), results.tallies.entry(*role).or_default());
            let is_alive = player.phase() == Phase::Alive;
            if is_alive {
                tally.seconds_alive += STEP.as_secs_f64();
                tally.mass_seconds += STEP.as_secs_f64() * player.mass().units();
            } else if *was_alive && player.killer().is_some() {
                tally.deaths += 1;
                killers.push(roles[&player.killer()]);
            }
            *was_alive = is_alive;
        }
        killers.iter().for_each(|&role| results.tallies.entry(role).or_default().kills += 1);
        killers
    }

    pub(super) fn each(&self) -> impl Iterator<Item = (Role, &Player)> {
        self.players.iter().map(|&(role, app, _)| (role, self.sim.app(app).player()))
    }
}
