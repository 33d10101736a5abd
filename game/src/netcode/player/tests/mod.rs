//! Scenes that need cells of a set mass, or players that break the rules. Both take hands inside
//! a [`Player`], so they live here and are in no shipped binary.

mod cheats;
mod eating;
mod future;

use std::time::Duration;

use namecast::sim::{AppId, Link, LinkId, NodeId, Simulator};
use namecast::{App, Context, Event};

use super::Player;
use crate::netcode::wire::{Claim, Item};
use crate::netcode::{Colour, Input, Phase, PlayerId, Profile, Record, Spawn};
use crate::rules::{Mass, Point, Region, Rules, World};

/// What a player does after each tick, beside the rules.
type Script = Box<dyn FnMut(&mut Player, &mut Context<'_>) + Send>;

struct Actor {
    player: Player,
    script: Option<Script>,
}

impl App for Actor {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let ticked = matches!(event, Event::Timer);
        self.player.handle(cx, event);
        if let Some(script) = self.script.as_mut().filter(|_| ticked) {
            script(&mut self.player, cx);
        }
    }
}

/// An actor and its link.
#[derive(Clone, Copy)]
struct Role(AppId<Actor>, LinkId);

/// Actors around one router.
struct Theatre {
    sim: Simulator,
    router: NodeId,
    world: World,
    link: Link,
}

/// A world in which only the actors change anyone's mass.
fn barren() -> World {
    let rules = Rules { pellet_area: 1e12, virus_area: 1e12, decay: 0.0, ..Rules::default() };
    World { rules, ..World::default() }
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

/// Gives a player's first cell `mass` more, as a grant that nobody made.
fn fatten(player: &mut Player, cx: &mut Context<'_>, mass: f64) {
    let (now, item) = (cx.now(), Item::Blob(Region { x: -1, y: -1 }, cx.rng().u32(..)));
    player.avatar.claim(now, Claim { item, eater: 0, contact: None });
    player.avatar.receive(now, &player.world.rules, item, Mass::new(mass));
}

impl Theatre {
    fn new(world: World, seed: u64, delay_ms: u64) -> Self {
        let mut sim = Simulator::new(seed);
        let link = Link::new(Duration::from_millis(delay_ms));
        Self { router: sim.add_router(), sim, world, link }
    }

    fn node(&mut self) -> (NodeId, LinkId) {
        let node = self.sim.add_leaf();
        (node, self.sim.link(node, self.router, self.link))
    }

    fn actor(&self, at: Point) -> Actor {
        let player = Player::new(self.world.clone(), Profile::new("Actor", Colour(0))).unwrap();
        let mut player = player.with_journal();
        player.input(Input::Spawn(Spawn::Near(at)));
        Actor { player, script: None }
    }

    fn enter(&mut self, x: f64, y: f64) -> Role {
        let ((node, link), actor) = (self.node(), self.actor(Point::new(x, y)));
        Role(self.sim.spawn(node, actor), link)
    }

    /// Starts players of the given places and masses, and waits for their shields to drop.
    fn cast<const N: usize>(&mut self, cast: [(f64, f64, f64); N]) -> [Role; N] {
        let roles = cast.map(|(x, y, _)| self.enter(x, y));
        self.run(6.0);
        for (role, (.., mass)) in roles.into_iter().zip(cast) {
            assert_eq!(self.player(role).phase(), Phase::Alive);
            self.fatten(role, mass - 10.0);
        }
        roles
    }

    fn run(&mut self, span: f64) {
        self.sim.run_for(seconds(span));
    }

    fn player(&self, role: Role) -> &Player {
        &self.sim.app(role.0).player
    }

    fn id(&self, role: Role) -> PlayerId {
        self.player(role).id().unwrap()
    }

    fn mass(&self, role: Role) -> f64 {
        self.player(role).mass().units()
    }

    fn act<R>(&mut self, role: Role, act: impl FnOnce(&mut Player, &mut Context<'_>) -> R) -> R {
        self.sim.with_app(role.0, |actor, cx| act(&mut actor.player, cx))
    }

    fn input(&mut self, role: Role, input: Input) {
        self.act(role, |player, _| player.input(input));
    }

    fn steer(&mut self, role: Role, x: f64, y: f64) {
        self.input(role, Input::Steer(Point::new(x, y)));
    }

    fn fatten(&mut self, role: Role, mass: f64) {
        self.act(role, |player, cx| fatten(player, cx, mass));
    }

    fn direct(
        &mut self,
        role: Role,
        script: impl FnMut(&mut Player, &mut Context<'_>) + Send + 'static,
    ) {
        self.sim.with_app(role.0, |actor, _| actor.script = Some(Box::new(script)));
    }

    fn records(&mut self, role: Role) -> Vec<Record> {
        self.act(role, |player, _| player.take_journal()).into_iter().map(|it| it.1).collect()
    }

    fn sees(&mut self, viewer: Role, other: PlayerId) -> bool {
        self.act(viewer, |player, cx| {
            player.scene(cx.now()).cells.iter().any(|it| it.owner == other)
        })
    }
}
