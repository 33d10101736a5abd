//! A world on a simulated network, and players that do as the script says.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::sim::{AppId, Link, NodeId, Simulator};
use petri::netcode::{Colour, Input, Phase, Player, PlayerId, Profile, Scene, Spawn};
use petri::rules::{Extent, Point, Region, World};

pub(crate) type Actor = AppId<Player>;

pub(crate) struct Stage {
    pub(crate) sim: Simulator,
    pub(crate) world: World,
    pub(crate) relay: NodeId,
}

/// The middle of [`saucer`].
pub(crate) const MIDDLE: Point = Point::new(500.0, 500.0);

/// One region, so small and well fed that everyone sees everyone and finds pellets at once.
pub(crate) fn saucer() -> World {
    let mut world = World { region_size: 1000, extent: Extent::Bounded(1), ..World::default() };
    world.rules.pellet_area = 5000.0;
    world
}

/// A saucer in which nobody grows large enough to eat anybody.
pub(crate) fn peaceful() -> World {
    let mut world = saucer();
    world.rules.eat_ratio = 10.0;
    world
}

pub(crate) fn link(milliseconds: u64) -> Link {
    Link::new(Duration::from_millis(milliseconds))
}

impl Stage {
    pub(crate) fn new(world: World, seed: u64) -> Self {
        let mut sim = Simulator::new(seed);
        Self { relay: sim.add_router(), sim, world }
    }

    pub(crate) fn leaf_of(&mut self, router: NodeId) -> NodeId {
        let leaf = self.sim.add_leaf();
        self.sim.link(leaf, router, link(20));
        leaf
    }

    pub(crate) fn player(&self, name: &str) -> Player {
        Player::new(self.world.clone(), Profile::new(name, Colour(0))).unwrap().with_journal()
    }

    /// Brings a player to life near `place`, on a new leaf of the relay.
    pub(crate) fn enter(&mut self, name: &str, place: Point) -> Actor {
        let node = self.leaf_of(self.relay);
        self.enter_on(node, self.player(name), place)
    }

    pub(crate) fn enter_on(&mut self, node: NodeId, player: Player, place: Point) -> Actor {
        let actor = self.sim.spawn(node, player);
        self.input(actor, Input::Spawn(Spawn::Near(place)));
        self.within(5.0, "a life begins", |stage| stage.sim.app(actor).phase() == Phase::Alive);
        actor
    }

    pub(crate) fn input(&mut self, actor: Actor, input: Input) {
        self.sim.with_app(actor, |player, _| player.input(input));
    }

    pub(crate) fn steer_to(&mut self, actor: Actor, place: Point) {
        self.input(actor, Input::Steer(place - self.place(actor)));
    }

    /// Steers for `place`, and stops there.
    pub(crate) fn walk(&mut self, actor: Actor, place: Point) {
        self.within(30.0, "the walk ends", |stage| {
            stage.steer_to(actor, place);
            stage.place(actor).distance(place) < 1.0
        });
    }

    /// Goes for the nearest pellet until `count` more have been granted.
    pub(crate) fn graze(&mut self, actor: Actor, count: u64) {
        let goal = self.sim.app(actor).counters().pellets_eaten + count;
        self.within(20.0, "pellets are granted", |stage| {
            let here = stage.place(actor);
            let pellets = stage.scene(actor).pellets.into_iter().map(|pellet| pellet.position);
            let nearest = pellets.min_by(|a, b| a.distance(here).total_cmp(&b.distance(here)));
            stage.steer_to(actor, nearest.expect("there are pellets in view"));
            stage.sim.app(actor).counters().pellets_eaten >= goal
        });
        self.input(actor, Input::Steer(Point::ZERO));
    }

    pub(crate) fn pass(&mut self, seconds: f64) {
        self.sim.run_for(Duration::from_secs_f64(seconds));
    }

    /// Plays tick by tick until `done`.
    #[track_caller]
    pub(crate) fn within(
        &mut self,
        seconds: f64,
        what: &str,
        mut done: impl FnMut(&mut Self) -> bool,
    ) {
        let deadline = self.sim.now() + Duration::from_secs_f64(seconds);
        while !done(self) {
            assert!(self.sim.now() < deadline, "not within {seconds} s: {what}");
            self.sim.run_for(self.world.rules.tick());
        }
    }

    pub(crate) fn id(&self, actor: Actor) -> PlayerId {
        self.sim.app(actor).id().unwrap()
    }

    pub(crate) fn place(&self, actor: Actor) -> Point {
        self.sim.app(actor).body().centre().expect("the player is alive")
    }

    pub(crate) fn scene(&mut self, actor: Actor) -> Scene {
        self.sim.with_app(actor, |player, cx| player.scene(cx.now()))
    }

    /// Whose cells `actor` draws, its own included.
    pub(crate) fn seen_by(&mut self, actor: Actor) -> BTreeSet<PlayerId> {
        self.scene(actor).cells.iter().map(|cell| cell.owner).collect()
    }

    /// Whether each of `actors` draws all of them and nobody else.
    pub(crate) fn together(&mut self, actors: &[Actor]) -> bool {
        let all = actors.iter().map(|&actor| self.id(actor)).collect();
        actors.iter().all(|&actor| self.seen_by(actor) == all)
    }

    /// Who keeps `region` and in which epoch, as far as `actor` knows.
    pub(crate) fn keeper(&mut self, actor: Actor, region: Region) -> Option<(PlayerId, u32)> {
        let regions = self.sim.with_app(actor, |player, cx| player.regions(cx));
        let (keeper, _, epoch) = regions.into_iter().find(|it| it.region == region)?.keeper?;
        Some((keeper, epoch))
    }

    /// The keeper of the saucer, if all of `actors` name the same one of them.
    pub(crate) fn agreed_keeper(&mut self, actors: &[Actor]) -> Option<(PlayerId, u32)> {
        let region = self.world.region_at(MIDDLE);
        let keeper = self.keeper(actors[0], region)?;
        let among = actors.iter().any(|&actor| self.id(actor) == keeper.0);
        (among && actors.iter().all(|&it| self.keeper(it, region) == Some(keeper)))
            .then_some(keeper)
    }
}
