//! A world on a simulated network, and players that do as the script says.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::sim::{AppId, Link, NodeId, Simulator};
use petri::netcode::{Colour, Input, Phase, Player, PlayerId, Profile, Scene, Spawn};
use petri::rules::{Extent, Point, Region, World};

pub(super) type Handle = AppId<Player>;

pub(super) struct TestGame {
    pub(super) sim: Simulator,
    pub(super) world: World,
    pub(super) relay: NodeId,
}

/// The middle of [`tiny_world`].
pub(super) const MIDDLE: Point = Point::new(500.0, 500.0);

/// One region, so small and well fed that everyone sees everyone and finds pellets at once.
pub(super) fn tiny_world() -> World {
    let mut world = World { region_size: 1000, extent: Extent::Bounded(1), ..World::default() };
    world.rules.pellet_area = 5000.0;
    world
}

/// A tiny world in which nobody grows large enough to eat anybody.
pub(super) fn peaceful() -> World {
    let mut world = tiny_world();
    world.rules.eat_ratio = 10.0;
    world
}

pub(super) fn link(milliseconds: u64) -> Link {
    Link::new(Duration::from_millis(milliseconds))
}

impl TestGame {
    pub(super) fn new(world: World, seed: u64) -> Self {
        let mut sim = Simulator::new(seed);
        Self { relay: sim.add_router(), sim, world }
    }

    pub(super) fn leaf_of(&mut self, router: NodeId) -> NodeId {
        let leaf = self.sim.add_leaf();
        self.sim.link(leaf, router, link(20));
        leaf
    }

    pub(super) fn player(&self, name: &str) -> Player {
        Player::new(self.world.clone(), Profile::new(name, Colour(0))).unwrap().with_journal()
    }

    /// Brings a player to life near `place`, on a new leaf of the relay.
    pub(super) fn enter(&mut self, name: &str, place: Point) -> Handle {
        let node = self.leaf_of(self.relay);
        self.enter_on(node, self.player(name), place)
    }

    pub(super) fn enter_on(&mut self, node: NodeId, player: Player, place: Point) -> Handle {
        let handle = self.sim.spawn(node, player);
        self.input(handle, Input::Spawn(Spawn::Near(place)));
        self.within(5.0, "a life begins", |game| game.sim.app(handle).phase() == Phase::Alive);
        handle
    }

    pub(super) fn input(&mut self, handle: Handle, input: Input) {
        self.sim.with_app(handle, |player, _| player.input(input));
    }

    pub(super) fn steer_to(&mut self, handle: Handle, place: Point) {
        self.input(handle, Input::Steer(place - self.place(handle)));
    }

    /// Steers for `place`, and stops there.
    pub(super) fn walk(&mut self, handle: Handle, place: Point) {
        self.within(30.0, "the walk ends", |game| {
            game.steer_to(handle, place);
            game.place(handle).distance(place) < 1.0
        });
    }

    /// Goes for the nearest pellet until `count` more have been granted.
    pub(super) fn eat_pellets(&mut self, handle: Handle, count: u64) {
        let goal = self.sim.app(handle).counters().pellets_eaten + count;
        self.within(20.0, "pellets are granted", |game| {
            let here = game.place(handle);
            let pellets = game.scene(handle).pellets.into_iter().map(|pellet| pellet.position);
            let nearest = pellets.min_by(|a, b| a.distance(here).total_cmp(&b.distance(here)));
            game.steer_to(handle, nearest.expect("there are pellets in view"));
            game.sim.app(handle).counters().pellets_eaten >= goal
        });
        self.input(handle, Input::Steer(Point::ZERO));
    }

    pub(super) fn run(&mut self, seconds: f64) {
        self.sim.run_for(Duration::from_secs_f64(seconds));
    }

    /// Plays tick by tick until `done`.
    #[track_caller]
    pub(super) fn within(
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

    pub(super) fn id(&self, handle: Handle) -> PlayerId {
        self.sim.app(handle).id().unwrap()
    }

    pub(super) fn place(&self, handle: Handle) -> Point {
        self.sim.app(handle).body().centre().expect("the player is alive")
    }

    pub(super) fn scene(&mut self, handle: Handle) -> Scene {
        self.sim.with_app(handle, |player, cx| player.scene(cx.now()))
    }

    /// Whose cells `handle` draws, its own included.
    pub(super) fn seen_by(&mut self, handle: Handle) -> BTreeSet<PlayerId> {
        self.scene(handle).cells.iter().map(|cell| cell.owner).collect()
    }

    /// Whether each of `handles` draws all of them and nobody else.
    pub(super) fn together(&mut self, handles: &[Handle]) -> bool {
        let all = handles.iter().map(|&handle| self.id(handle)).collect();
        handles.iter().all(|&handle| self.seen_by(handle) == all)
    }

    /// Who keeps `region` and in which epoch, as far as `handle` knows.
    pub(super) fn keeper(&mut self, handle: Handle, region: Region) -> Option<(PlayerId, u32)> {
        let regions = self.sim.with_app(handle, |player, cx| player.regions(cx));
        let (keeper, _, epoch) = regions.into_iter().find(|it| it.region == region)?.keeper?;
        Some((keeper, epoch))
    }

    /// The keeper of the tiny world, if all of `handles` name the same one of them.
    pub(super) fn agreed_keeper(&mut self, handles: &[Handle]) -> Option<(PlayerId, u32)> {
        let region = self.world.region_at(MIDDLE);
        let keeper = self.keeper(handles[0], region)?;
        let among = handles.iter().any(|&handle| self.id(handle) == keeper.0);
        (among && handles.iter().all(|&it| self.keeper(it, region) == Some(keeper)))
            .then_some(keeper)
    }
}
