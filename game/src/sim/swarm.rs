//! The simulated network and the bots on it.

use std::time::Duration;

use namecast::sim::{AppId, Link, NodeId, Simulator};
use namecast::{Instant, Role, Settings};

use super::options::{Options, Scenario, SimError, Start};
use crate::bots::Bot;
use crate::netcode::{Notice, Player, PlayerId, Record, Spawn};
use crate::rules::{World, WorldDefinition};

/// How long the routers get to find each other before anyone plays.
const WARM_UP: Duration = Duration::from_secs(5);
/// The first players join at even steps over this time.
const JOIN_PERIOD: Duration = Duration::from_secs(1);
/// The time that the shares of churn and of stalls refer to.
const PERIOD: Duration = Duration::from_secs(10);
const STALL: Duration = Duration::from_secs(3);
/// How many players a link between routers can carry within the default budgets of a face.
const PLAYERS_PER_BUDGET: usize = 1000;

/// Routers, and a fixed number of slots that bots fill.
pub(super) struct Swarm {
    pub sim: Simulator,
    pub world: World,
    /// Who is in each slot.
    pub slots: Vec<SimPlayer>,
    pub routers: Vec<NodeId>,
    definition: WorldDefinition,
    options: Options,
    rng: fastrand::Rng,
    started: Instant,
    /// The fractions of a player that are due to be replaced, and to be frozen.
    due: (f64, f64),
}

/// One bot on a node of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct SimPlayer {
    pub app: AppId<Bot>,
    pub id: PlayerId,
    /// The true time of its tick 0, and the same moment on its own clock.
    pub began: (Instant, Instant),
}

/// What the bot in one slot did, with the true times.
pub(super) type Records = Vec<(Instant, Record)>;

impl SimPlayer {
    /// What its clock shows at the true time `now`.
    pub(super) fn clock(&self, now: Instant) -> Instant {
        self.began.1 + (now - self.began.0)
    }
}

impl Swarm {
    pub(super) fn new(Scenario { world, options }: &Scenario) -> Result<Self, SimError> {
        let (classic, mut sim) = (options.world()?, Simulator::new(options.seed));
        let definition = world.clone().unwrap_or(classic.into());
        definition.check().map_err(SimError::World)?;
        let world = definition.world().clone();
        let add = |sim: &mut Simulator| add_router(sim, options.players);
        let routers = match options.routers()? {
            Some(topology) => topology.build_with(&mut sim, add),
            None => vec![add(&mut sim)],
        };
        sim.run_for(WARM_UP);
        let (options, rng) = (options.clone(), fastrand::Rng::with_seed(options.seed));
        let (started, slots) = (sim.now(), Vec::new());
        Ok(Self { sim, world, slots, routers, definition, options, rng, started, due: (0.0, 0.0) })
    }

    /// Lets one tick pass.
    pub(super) fn step(&mut self) {
        let (players, end) = (self.options.players, self.sim.now() + self.world.rules.tick());
        while self.slots.len() < players {
            let arrival =
                self.started + JOIN_PERIOD.mul_f64(self.slots.len() as f64 / players as f64);
            if arrival >= end {
                break;
            }
            self.sim.run_for(arrival - self.sim.now());
            let bot = self.add_bot(self.slots.len());
            self.slots.push(bot);
        }
        self.sim.run_for(end - self.sim.now());
        self.due.1 += self.per_tick(self.options.stalls);
        for slot in draw(&mut self.due.1, &mut self.rng, self.slots.len()) {
            self.sim.stall(self.slots[slot].app.node(), STALL);
        }
    }

    /// The slots whose bots are to crash now.
    pub(super) fn leavers(&mut self) -> Vec<usize> {
        self.due.0 += self.per_tick(self.options.churn);
        draw(&mut self.due.0, &mut self.rng, self.slots.len())
    }

    pub(super) fn replace(&mut self, slot: usize) {
        self.sim.crash(self.slots[slot].app.node());
        self.slots[slot] = self.add_bot(slot);
    }

    pub(super) fn player(&self, slot: usize) -> &Player {
        self.sim.app(self.slots[slot].app).player()
    }

    pub(super) fn players(&self) -> impl Iterator<Item = (&SimPlayer, &Player)> {
        self.slots.iter().map(|bot| (bot, self.sim.app(bot.app).player()))
    }

    pub(super) fn take_journals(&mut self) -> Vec<Records> {
        let take = |bot: &SimPlayer| {
            let records = self.sim.with_app(bot.app, |it, _| it.player_mut().take_journal());
            records.into_iter().map(|(at, it)| (bot.began.0 + (at - bot.began.1), it)).collect()
        };
        self.slots.iter().map(take).collect()
    }

    pub(super) fn take_notices(&mut self) -> Vec<Notice> {
        let take =
            |bot: &SimPlayer| self.sim.with_app(bot.app, |it, _| it.player_mut().take_notices());
        self.slots.iter().flat_map(take).collect()
    }

    fn add_bot(&mut self, slot: usize) -> SimPlayer {
        let Self { sim, options, world, definition, rng, routers, .. } = self;
        let (node, key) = (sim.add_leaf(), sim.new_key());
        let link = Link::new(Duration::from_secs_f64(options.delay_ms / 1000.0)).loss(options.loss);
        sim.link(node, routers[rng.usize(..routers.len())], link);
        let spawn = match options.spawn {
            Start::Together => Spawn::Near(world.bounds().centre()),
            Start::Spread => Spawn::Anywhere,
        };
        let player = Player::in_world(definition.clone(), Bot::profile(slot))
            .expect("the world was checked");
        let id = PlayerId::of(&key.public());
        let app = sim.spawn_as(
            node,
            key,
            Bot::new(player.with_journal(), options.bots, spawn, rng.u64(..)),
        );
        SimPlayer { app, id, began: (sim.now(), sim.with_app(app, |_, cx| cx.now())) }
    }

    /// How many players a tick make `share` of them in each period.
    fn per_tick(&self, share: f64) -> f64 {
        share * self.slots.len() as f64 * self.world.rules.tick().div_duration_f64(PERIOD)
    }
}

/// A router whose operator has raised its limits to suit the number of `players`.
fn add_router(sim: &mut Simulator, players: usize) -> NodeId {
    let (key, mut settings) = (sim.new_key(), Settings::default());
    let factor = players.div_ceil(PLAYERS_PER_BUDGET) as u32;
    settings.role = Role::Router;
    settings.forwarder.limits.adverts_per_second *= factor;
    settings.forwarder.limits.checks_per_second *= factor;
    sim.add_node(key, settings)
}

/// Takes the whole part of `due`, as that many different slots.
fn draw(due: &mut f64, rng: &mut fastrand::Rng, slots: usize) -> Vec<usize> {
    let count = std::mem::replace(due, due.fract()) as usize;
    if count == 0 { Vec::new() } else { rng.choose_multiple(0..slots, count) }
}
