//! Tests that need cells of a set mass, or players that break the rules. Both have to reach inside
//! a [`Player`], so they live here and are in no shipped binary.

mod cheats;
mod eating;
mod future;
mod layers;
mod leaders;
mod messages;
mod rounds;
mod sealed;
mod shields;
mod teams;

use std::time::Duration;

use namecast::sim::{AppId, Link, LinkId, NodeId, Simulator};
use namecast::{App, Context, Event, PublicKey};

use super::Player;
use crate::netcode::wire::{Claim, Item};
use crate::netcode::{Colour, Input, News, Notice, Phase, PlayerId, Profile, Record, Spawn};
use crate::rules::{Mass, Mode, Point, Region, Rules, World, WorldDefinition};

/// What a player does after each tick, beside the rules.
type Script = Box<dyn FnMut(&mut Player, &mut Context<'_>) + Send>;

struct Scripted {
    player: Player,
    script: Option<Script>,
}

impl App for Scripted {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let ticked = matches!(event, Event::Timer);
        self.player.handle(cx, event);
        if let Some(script) = self.script.as_mut().filter(|_| ticked) {
            script(&mut self.player, cx);
        }
    }
}

/// A scripted player and its link.
#[derive(Clone, Copy)]
struct Handle(AppId<Scripted>, LinkId);

/// Players around one router.
struct TestGame {
    sim: Simulator,
    router: NodeId,
    world: World,
    mode: Mode,
    link: Link,
}

/// A world in which only the players change anyone's mass.
fn no_food() -> World {
    let rules = Rules { pellet_area: 1e12, virus_area: 1e12, decay: 0.0, ..Rules::default() };
    World { rules, ..World::default() }
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

/// Gives a player's first cell `mass` more, as a grant that nobody made.
fn add_mass(player: &mut Player, cx: &mut Context<'_>, mass: f64) {
    let (now, item) = (cx.now(), Item::Blob(Region { x: -1, y: -1 }, cx.rng().u32(..)));
    let rules = player.world().rules;
    player.engine.avatar.claim(now, Claim { item, eater: 0, contact: None });
    player.engine.avatar.receive(now, &rules, item, Mass::new(mass));
}

fn removals(player: &mut Player) -> Vec<(PublicKey, String)> {
    let removal = |notice| match notice {
        Notice::Removed { key, reason, .. } => Some((key, reason)),
        Notice::Chat { .. } => None,
    };
    player.take_notices().into_iter().filter_map(removal).collect()
}

impl TestGame {
    fn new(world: World, seed: u64, delay_ms: u64) -> Self {
        let mut sim = Simulator::new(seed);
        let link = Link::new(Duration::from_millis(delay_ms));
        Self { router: sim.add_router(), sim, world, mode: Mode::Classic, link }
    }

    fn in_mode(mode: Mode, world: World, seed: u64) -> Self {
        Self { mode, ..Self::new(world, seed, 20) }
    }

    fn node(&mut self) -> (NodeId, LinkId) {
        let node = self.sim.add_leaf();
        (node, self.sim.link(node, self.router, self.link))
    }

    fn scripted(&self, spawn: Spawn) -> Scripted {
        let world = WorldDefinition::new(self.world.clone(), self.mode);
        let player = Player::in_world(world, Profile::new("Scripted", Colour(0))).unwrap();
        let mut player = player.with_journal();
        player.input(Input::Spawn(spawn));
        Scripted { player, script: None }
    }

    fn enter(&mut self, x: f64, y: f64) -> Handle {
        let ((node, link), scripted) = (self.node(), self.scripted(Spawn::Near(Point::new(x, y))));
        Handle(self.sim.spawn(node, scripted), link)
    }

    /// Starts players of the given places and masses, and waits for their shields to drop.
    fn start<const N: usize>(&mut self, players: [(f64, f64, f64); N]) -> [Handle; N] {
        let handles = players.map(|(x, y, _)| self.enter(x, y));
        self.run(6.0);
        for (handle, (.., mass)) in handles.into_iter().zip(players) {
            assert_eq!(self.player(handle).phase(), Phase::Alive);
            self.add_mass(handle, mass - 10.0);
        }
        handles
    }

    /// Has a waiting cell make the smallest of moves.
    fn wake(&mut self, handle: Handle) {
        self.steer(handle, 1.0, 0.0);
        self.run(0.05);
        self.steer(handle, 0.0, 0.0);
    }

    fn place(&self, handle: Handle) -> Point {
        self.player(handle).body().centre().expect("the player is alive")
    }

    /// Steers `hunter` onto `prey` for `span` seconds, or until that is eaten.
    fn chase(&mut self, hunter: Handle, prey: Handle, span: f64) {
        for _ in 0..self.world.rules.ticks(span) {
            let Some(place) = self.player(prey).body().centre() else { break };
            self.input(hunter, Input::Steer(place - self.place(hunter)));
            self.sim.run_for(self.world.rules.tick());
        }
        self.steer(hunter, 0.0, 0.0);
    }

    /// Why `judge` has removed players since it was last asked.
    fn reasons(&mut self, judge: Handle) -> Vec<String> {
        self.with(judge, |player, _| removals(player)).into_iter().map(|it| it.1).collect()
    }

    fn news(&mut self, handle: Handle) -> Vec<News> {
        self.with(handle, |player, _| player.take_news())
    }

    fn run(&mut self, span: f64) {
        self.sim.run_for(seconds(span));
    }

    fn player(&self, handle: Handle) -> &Player {
        &self.sim.app(handle.0).player
    }

    fn id(&self, handle: Handle) -> PlayerId {
        self.player(handle).id().unwrap()
    }

    fn mass(&self, handle: Handle) -> f64 {
        self.player(handle).mass().units()
    }

    fn with<R>(
        &mut self,
        handle: Handle,
        act: impl FnOnce(&mut Player, &mut Context<'_>) -> R,
    ) -> R {
        self.sim.with_app(handle.0, |scripted, cx| act(&mut scripted.player, cx))
    }

    fn input(&mut self, handle: Handle, input: Input) {
        self.with(handle, |player, _| player.input(input));
    }

    fn steer(&mut self, handle: Handle, x: f64, y: f64) {
        self.input(handle, Input::Steer(Point::new(x, y)));
    }

    fn add_mass(&mut self, handle: Handle, mass: f64) {
        self.with(handle, |player, cx| add_mass(player, cx, mass));
    }

    fn script(
        &mut self,
        handle: Handle,
        script: impl FnMut(&mut Player, &mut Context<'_>) + Send + 'static,
    ) {
        self.sim.with_app(handle.0, |scripted, _| scripted.script = Some(Box::new(script)));
    }

    fn records(&mut self, handle: Handle) -> Vec<Record> {
        self.with(handle, |player, _| player.take_journal()).into_iter().map(|it| it.1).collect()
    }

    fn sees(&mut self, viewer: Handle, other: PlayerId) -> bool {
        self.with(viewer, |player, cx| {
            player.scene(cx.now()).cells.iter().any(|it| it.owner == other)
        })
    }
}
