//! The simulated network and the bots on it.

use std::time::Duration;

use namecast::Instant;
use namecast::sim::{AppId, Link, NodeId, Simulator};

use super::options::{Options, SimError, Start};
use crate::bots::Bot;
use crate::netcode::{Notice, Player, PlayerId, Record, Spawn};
use crate::rules::World;

/// How long the routers get to find each other before anyone plays.
const WARM_UP: Duration = Duration::from_secs(5);
/// The first players join at even steps over this time.
const DOORS_OPEN: Duration = Duration::from_secs(1);
/// The time that the shares of churn and of stalls refer to.
const PERIOD: Duration = Duration::from_secs(10);
const STALL: Duration = Duration::from_secs(3);

/// Routers, and a fixed number of places that bots fill.
pub(super) struct Arena {
    pub sim: Simulator,
    pub world: World,
    /// Who is in each place.
    pub guests: Vec<Guest>,
    pub routers: Vec<NodeId>,
    options: Options,
    rng: fastrand::Rng,
    opened: Instant,
    /// The fractions of a player that are due to be replaced, and to be frozen.
    due: (f64, f64),
}

/// One bot on a node of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Guest {
    pub app: AppId<Bot>,
    pub id: PlayerId,
    /// The true time of its tick 0, and the same moment on its own clock.
    pub began: (Instant, Instant),
}

/// What the guest in one place did, with the true times.
pub(super) type Journal = Vec<(Instant, Record)>;

impl Guest {
    /// What its clock shows at the true time `now`.
    pub(super) fn clock(&self, now: Instant) -> Instant {
        self.began.1 + (now - self.began.0)
    }
}

impl Arena {
    pub(super) fn new(options: &Options) -> Result<Self, SimError> {
        let (world, mut sim) = (options.world()?, Simulator::new(options.seed));
        let routers = match options.routers()? {
            Some(topology) => topology.build(&mut sim),
            None => vec![sim.add_router()],
        };
        sim.run_for(WARM_UP);
        let (options, rng) = (options.clone(), fastrand::Rng::with_seed(options.seed));
        let (opened, guests) = (sim.now(), Vec::new());
        Ok(Self { sim, world, guests, routers, options, rng, opened, due: (0.0, 0.0) })
    }

    /// Lets one tick pass.
    pub(super) fn step(&mut self) {
        let (players, end) = (self.options.players, self.sim.now() + self.world.rules.tick());
        while self.guests.len() < players {
            let arrival =
                self.opened + DOORS_OPEN.mul_f64(self.guests.len() as f64 / players as f64);
            if arrival >= end {
                break;
            }
            self.sim.run_for(arrival - self.sim.now());
            let guest = self.admit(self.guests.len());
            self.guests.push(guest);
        }
        self.sim.run_for(end - self.sim.now());
        self.due.1 += self.per_tick(self.options.stalls);
        for place in draw(&mut self.due.1, &mut self.rng, self.guests.len()) {
            self.sim.stall(self.guests[place].app.node(), STALL);
        }
    }

    /// The places whose guests are to crash now.
    pub(super) fn leavers(&mut self) -> Vec<usize> {
        self.due.0 += self.per_tick(self.options.churn);
        draw(&mut self.due.0, &mut self.rng, self.guests.len())
    }

    pub(super) fn replace(&mut self, place: usize) {
        self.sim.crash(self.guests[place].app.node());
        self.guests[place] = self.admit(place);
    }

    pub(super) fn player(&self, place: usize) -> &Player {
        self.sim.app(self.guests[place].app).player()
    }

    pub(super) fn players(&self) -> impl Iterator<Item = (&Guest, &Player)> {
        self.guests.iter().map(|guest| (guest, self.sim.app(guest.app).player()))
    }

    pub(super) fn take_journals(&mut self) -> Vec<Journal> {
        let take = |guest: &Guest| {
            let records = self.sim.with_app(guest.app, |bot, _| bot.player_mut().take_journal());
            records.into_iter().map(|(at, it)| (guest.began.0 + (at - guest.began.1), it)).collect()
        };
        self.guests.iter().map(take).collect()
    }

    pub(super) fn take_notices(&mut self) -> Vec<Notice> {
        let take =
            |guest: &Guest| self.sim.with_app(guest.app, |bot, _| bot.player_mut().take_notices());
        self.guests.iter().flat_map(take).collect()
    }

    fn admit(&mut self, place: usize) -> Guest {
        let Self { sim, options, world, rng, routers, .. } = self;
        let (node, key) = (sim.add_leaf(), sim.new_key());
        let link = Link::new(Duration::from_secs_f64(options.delay_ms / 1000.0)).loss(options.loss);
        sim.link(node, routers[rng.usize(..routers.len())], link);
        let spawn = match options.spawn {
            Start::Together => Spawn::Near(world.bounds().centre()),
            Start::Spread => Spawn::Anywhere,
        };
        let player =
            Player::new(world.clone(), Bot::profile(place)).expect("the world was checked");
        let id = PlayerId::of(&key.public());
        let app = sim.spawn_as(
            node,
            key,
            Bot::new(player.with_journal(), options.bots, spawn, rng.u64(..)),
        );
        Guest { app, id, began: (sim.now(), sim.with_app(app, |_, cx| cx.now())) }
    }

    /// How many players a tick make `share` of them in each period.
    fn per_tick(&self, share: f64) -> f64 {
        share * self.guests.len() as f64 * self.world.rules.tick().div_duration_f64(PERIOD)
    }
}

/// Takes the whole part of `due`, as that many different places.
fn draw(due: &mut f64, rng: &mut fastrand::Rng, places: usize) -> Vec<usize> {
    let count = std::mem::replace(due, due.fract()) as usize;
    if count == 0 { Vec::new() } else { rng.choose_multiple(0..places, count) }
}
