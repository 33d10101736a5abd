//! Petri's payloads, signed by one player and heard by another.

use std::time::Duration;

use bytes::Bytes;
use namecast::sim::{AppId, Simulator};
use namecast::{FeedName, Name, SliceHash, payload};
use petri::netcode::{Colour, Input, Player, Profile, Spawn};
use petri::rules::{Extent, Point, World, WorldDefinition};
use petri::session::Invite;

use crate::meter::metered;

/// Where a player's payload goes.
enum Outlet {
    Feed(FeedName),
    Entry(SliceHash, String),
}

/// Two players who have met, and the first one's outlets with what each last carried.
struct Game {
    sim: Simulator,
    players: [AppId<Player>; 2],
    outlets: Vec<(Outlet, Bytes)>,
}

impl Game {
    fn new() -> Self {
        let mut sim = Simulator::new(0);
        let node = sim.add_leaf();
        let world = World { extent: Extent::Bounded(1), ..World::named("fuzz") };
        // The higher capacity makes the first player the keeper.
        let players = [2, 1].map(|capacity| {
            let player = Player::new(world.clone(), Profile::new("a", Colour(1))).unwrap();
            let id = sim.spawn(node, player.with_capacity(capacity));
            sim.with_app(id, |it, _| it.input(Input::Spawn(Spawn::Near(Point::new(0.0, 0.0)))));
            id
        });
        sim.run_for(Duration::from_secs(4));
        sim.with_app(players[0], |speaker, _| speaker.input(Input::Say("hi".into())));
        sim.run_for(Duration::from_millis(100));
        let outlets = outlets(&mut sim, players[0]);
        Self { sim, players, outlets }
    }
}

fn outlets(sim: &mut Simulator, player: AppId<Player>) -> Vec<(Outlet, Bytes)> {
    /// Keeps the newest value of each feed that it follows.
    struct Reader(Vec<(Outlet, Bytes)>);

    impl namecast::App for Reader {
        fn handle(&mut self, _: &mut namecast::Context<'_>, event: namecast::Event) {
            if let namecast::Event::Update(update) = event {
                self.0.push((Outlet::Feed(update.feed), update.value));
            }
        }
    }

    let (node, author) = (player.node(), sim.with_app(player, |_, cx| cx.key().public()));
    let reader = sim.spawn(node, Reader(Vec::new()));
    for feed in sim.forwarder(node).feeds(&Name::from_iter(["nc"]).child(&author)) {
        sim.with_app(reader, |_, cx| cx.follow(&feed.name, 0, namecast::Pace::Full));
    }
    let mut outlets = sim.with_app(reader, |reader, _| std::mem::take(&mut reader.0));
    sim.stop(reader);
    for slice in sim.overview(node).collections.iter().map(|it| it.definition.slice()) {
        sim.with_app(player, |_, cx| {
            let entries = cx.collection(slice).into_iter().flat_map(|it| it.entries());
            for entry in entries.filter(|entry| entry.author() == author) {
                let value = entry.value().cloned().unwrap_or_default();
                outlets.push((Outlet::Entry(slice, entry.path().to_owned()), value.clone()));
                outlets.push((Outlet::Entry(slice, "exhibit".to_owned()), value));
            }
        });
    }
    outlets
}

pub(crate) fn seeds() -> Vec<Bytes> {
    let outlets = Game::new().outlets;
    let feeds = outlets.iter().filter(|(outlet, _)| matches!(outlet, Outlet::Feed(_))).count();
    assert_eq!(feeds, 2, "its snapshots, and the state of the region that it keeps");
    let numbered = (0..).zip(outlets).map(|(number, (_, value))| [&[number][..], &value].concat());
    numbered.map(Bytes::from).collect()
}

/// The first byte picks the outlet. The hearer then plays on, and draws.
pub(crate) fn payload(input: &[u8]) {
    let Some((&choice, value)) = input.split_first() else { return };
    let Game { mut sim, players: [speaker, hearer], outlets } = Game::new();
    metered(input, || {
        sim.with_app(speaker, |_, cx| match &outlets[usize::from(choice) % outlets.len()].0 {
            Outlet::Feed(feed) => cx.publish(feed, value).is_ok(),
            Outlet::Entry(slice, path) => cx.put(*slice, path, value).is_ok(),
        })
    });
    sim.run_for(Duration::from_millis(400));
    sim.with_app(hearer, |player, cx| (player.scene(cx.now()), player.minimap()));
}

pub(crate) fn worlds() -> Vec<Bytes> {
    let plain = payload::encode(&World::default());
    let extended = [&plain[..], b"\x80\x03new"].concat();
    let invites =
        [Invite::private(World::default()), WorldDefinition::from_bytes(&extended).unwrap().into()];
    invites.iter().map(|it| it.to_string().into()).chain([plain, extended.into()]).collect()
}

/// A world comes in an invite or from the LAN. One that passes its check must be playable.
pub(crate) fn world(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    _ = metered(input, || text.parse::<Invite>());
    let Ok(world) = metered(input, || WorldDefinition::from_bytes(input)) else { return };
    let Ok(mut player) = Player::in_world(world, Profile::new("a", Colour(1))) else { return };
    player.input(Input::Spawn(Spawn::Anywhere));
    let mut sim = Simulator::new(0);
    let node = sim.add_leaf();
    let player = sim.spawn(node, player);
    sim.run_for(Duration::from_secs(2));
    sim.with_app(player, |player, cx| player.scene(cx.now()));
}
