//! Seeded games in virtual time, and what each kind of player made of them.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::sim::{AppId, Link, NodeId, Simulator};
use namecast::{App, Context, Event};

use super::beginner::Beginner;
use crate::bots::{Bot, Strength};
use crate::netcode::{Phase, Player, PlayerId, Spawn};
use crate::rules::WorldDefinition;

/// Less than the time from a death to the next life, so that no death is missed.
const STEP: Duration = Duration::from_millis(200);
/// A player has led once it has been the heaviest for this long.
const REIGN: Duration = Duration::from_secs(10);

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
    /// How often a new player took the lead and held it.
    pub leaders: u32,
    pub peak_mass: f64,
    /// When the beginner of each game first killed, in seconds.
    pub first_kills: Vec<f64>,
}

pub(super) struct Game {
    sim: Simulator,
    /// Each player, and whether it was alive at the last step.
    players: Vec<(Role, AppId<Contestant>, bool)>,
}

impl Game {
    /// All players share a node, as in a game against bots, unless they are `networked`.
    pub(super) fn new(world: &WorldDefinition, roles: &[Role], seed: u64, networked: bool) -> Self {
        let (mut sim, mut players) = (Simulator::new(seed), Vec::new());
        let router = sim.add_router();
        for (number, &role) in roles.iter().enumerate() {
            let player = Player::in_world(world.clone(), Bot::profile(number)).unwrap();
            let seed = seed << 16 | number as u64;
            let contestant = match role {
                Role::Beginner => Contestant::Beginner(Beginner::default(), player.into()),
                Role::Hunter(it) => {
                    Contestant::Hunter(Bot::hunter(player, it, Spawn::Anywhere, seed).into())
                }
            };
            let node = if networked { leaf(&mut sim, router) } else { router };
            players.push((role, sim.spawn(node, contestant), false));
            sim.run_for(Duration::from_millis(13));
        }
        Self { sim, players }
    }

    /// Plays for `seconds`, and adds what happened to `results`.
    pub(super) fn play(&mut self, seconds: u32, results: &mut Results) {
        let (mut heaviest, mut leader, mut first_kill) = ((None, self.sim.now()), None, None);
        while self.sim.now().as_micros() < u64::from(seconds) * 1_000_000 {
            self.sim.run_for(STEP);
            let now = self.sim.now();
            if self.count(results).contains(&Role::Beginner) {
                first_kill.get_or_insert(now.as_micros() as f64 / 1e6);
            }
            let top = self.each().map(|(_, it)| it).max_by_key(|it| it.mass()).unwrap();
            results.peak_mass = results.peak_mass.max(top.mass().units());
            if top.id() != heaviest.0 {
                heaviest = (top.id(), now);
            } else if now - heaviest.1 >= REIGN && leader != top.id() {
                (leader, results.leaders) = (top.id(), results.leaders + 1);
            }
        }
        results.first_kills.push(first_kill.unwrap_or(f64::INFINITY));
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

    pub(super) fn run_for(&mut self, span: Duration) {
        self.sim.run_for(span);
    }

    /// What a networked player has sent and received, on average.
    pub(super) fn mean_bytes(&self) -> f64 {
        let total: u64 = self.players.iter().map(|(_, app, _)| self.sim.bytes(app.node())).sum();
        total as f64 / self.players.len() as f64
    }
}

fn leaf(sim: &mut Simulator, router: NodeId) -> NodeId {
    let leaf = sim.add_leaf();
    sim.link(leaf, router, Link::new(Duration::from_millis(10)));
    leaf
}
