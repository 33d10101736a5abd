//! Games that are recorded in virtual time.

mod damage;
mod hour;
mod playing;
mod proof;

use std::io::Cursor;
use std::ops::Range;
use std::time::Duration;

use namecast::sim::{AppId, Link, NodeId, Simulator};
use namecast::{App, Context, Event, Instant, Keypair, payload};

use super::format::{Entry, Frame, Header, PREAMBLE};
use super::recorder::BlockWriter;
use super::{Recorder, Replay, ReplayError};
use crate::bots::{Bot, Kind};
use crate::netcode::player::{Input, Player, Spawn};
use crate::netcode::wire::{Colour, PlayerId, Profile};
use crate::rules::{Extent, Point, World, WorldDefinition};

/// A bot, or a player that does only as it is told.
pub(crate) enum Actor {
    Bot(Box<Bot>),
    Person(Box<Player>),
}

/// Players around one router, of whom the first, Ada, is recorded.
pub(crate) struct TestGame {
    pub sim: Simulator,
    pub ada: AppId<Actor>,
    key: Keypair,
    gate: Keypair,
    world: WorldDefinition,
    router: NodeId,
    began: Instant,
    recorder: Recorder,
    bytes: Vec<u8>,
}

impl Actor {
    fn player(&mut self) -> &mut Player {
        match self {
            Self::Bot(bot) => bot.player_mut(),
            Self::Person(player) => player,
        }
    }

    fn new(mut player: Player, kind: Option<Kind>, seed: u64) -> Self {
        let spawn = Spawn::Near(player.world().commons().centre());
        match kind {
            Some(kind) => Self::Bot(Bot::new(player, kind, spawn, seed).into()),
            None => {
                player.input(Input::Spawn(spawn));
                Self::Person(player.into())
            }
        }
    }
}

impl App for Actor {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match self {
            Self::Bot(bot) => bot.handle(cx, event),
            Self::Person(player) => player.handle(cx, event),
        }
    }
}

/// So small that everyone sees everyone.
pub(crate) fn tiny_world() -> WorldDefinition {
    World { region_size: 900, extent: Extent::Bounded(1), ..World::default() }.into()
}

pub(crate) fn open(bytes: &[u8]) -> Result<Replay, ReplayError> {
    Replay::open(Cursor::new(bytes.to_vec()))
}

fn gate() -> Keypair {
    Keypair::from_secret(blake3::hash(b"gate").into())
}

/// Where each frame of a sound recording is. The first is the header.
pub(crate) fn frames(bytes: &[u8]) -> Vec<Range<usize>> {
    let frame = |start: usize| Some(start..start + Frame::size(&bytes[start..])?);
    std::iter::successors(frame(PREAMBLE.len()), |last| frame(last.end)).collect()
}

/// The header and the entries of a sound recording.
fn contents(bytes: &[u8]) -> (Header, Vec<(Instant, Entry)>) {
    let header = Frame::parse(&bytes[frames(bytes).remove(0)]).unwrap();
    let (replay, mut entries) = (open(bytes).unwrap(), Vec::new());
    for &place in &replay.index().blocks {
        entries
            .extend(replay.block(place).unwrap().timed_entries().map(|(at, it)| (at, it.clone())));
    }
    (payload::decode(header.body).unwrap(), entries)
}

/// What a recorder with `key` could write, true or not.
fn compose(key: &Keypair, header: &Header, entries: Vec<(Instant, Entry)>) -> Vec<u8> {
    let mut writer = BlockWriter::new(key.clone(), header);
    for (time, entry) in entries {
        writer.advance(time);
        writer.push(entry);
    }
    [PREAMBLE, &writer.finish()].concat()
}

impl TestGame {
    /// Ada is a bot of `kind`, or else a person.
    pub(crate) fn new(world: WorldDefinition, kind: Option<Kind>, seed: u64) -> Self {
        let mut sim = Simulator::new(seed);
        let (router, key, gate) = (sim.add_router(), sim.new_key(), gate());
        // A recording need not start when its node's clock does.
        sim.run_for(Duration::from_millis(1234));
        let mut player = player(&world, "Ada");
        let recorder = Recorder::of(&mut player, world.clone()).unwrap();
        let node = leaf(&mut sim, router);
        let ada = sim.spawn_as(node, key.clone(), Actor::new(player, kind, seed));
        let began = sim.with_app(ada, |_, cx| cx.now());
        Self { sim, ada, key, gate, world, router, began, recorder, bytes: PREAMBLE.to_vec() }
    }

    pub(crate) fn add(&mut self, name: &str, kind: Option<Kind>) -> AppId<Actor> {
        let (node, key) = (leaf(&mut self.sim, self.router), self.sim.new_key());
        let actor = Actor::new(player(&self.world, name), kind, PlayerId::of(&key.public()).bits());
        self.sim.spawn_as(node, key, actor)
    }

    pub(crate) fn run(&mut self, seconds: f64) {
        self.sim.run_for(Duration::from_secs_f64(seconds));
        self.bytes.extend(self.recorder.take_bytes().unwrap());
    }

    pub(crate) fn with<R>(
        &mut self,
        actor: AppId<Actor>,
        act: impl FnOnce(&mut Player, Instant) -> R,
    ) -> R {
        self.sim.with_app(actor, |actor, cx| act(actor.player(), cx.now()))
    }

    pub(crate) fn input(&mut self, actor: AppId<Actor>, input: Input) {
        self.with(actor, |player, _| player.input(input));
    }

    fn id(&mut self, actor: AppId<Actor>) -> PlayerId {
        self.with(actor, |player, _| player.id().unwrap())
    }

    fn place(&mut self, actor: AppId<Actor>) -> Point {
        self.with(actor, |player, _| player.engine.avatar.eye)
    }

    /// How far into the recording the game is.
    fn elapsed(&mut self) -> Duration {
        self.with(self.ada, |_, now| now) - self.began
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        [self.bytes, self.recorder.finish().unwrap()].concat()
    }
}

fn player(world: &WorldDefinition, name: &str) -> Player {
    let profile = Profile::new(name, Colour(blake3::hash(name.as_bytes()).as_bytes()[0]));
    let player = Player::in_world(world.clone(), profile).unwrap();
    if world.world().gate.is_some() { player.with_gate(gate()) } else { player }
}

fn leaf(sim: &mut Simulator, router: NodeId) -> NodeId {
    let (node, link) = (sim.add_leaf(), Link::new(Duration::from_millis(20)));
    sim.link(node, router, link.jitter(Duration::from_millis(10)).loss(0.01));
    node
}
