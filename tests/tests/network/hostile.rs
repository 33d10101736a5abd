//! A topic under attack from a peer that sends whatever it likes.

use std::time::Duration;

use bytes::Bytes;
use namecast::collection::advert_prefix;
use namecast::sim::{AppId, Link, LinkId, NodeId, Simulator};
use namecast::{
    App, Component, Context, Data, Definition, Event, FeedName, Interest, Name, PublicKey,
};
use namecast_names::{Brief, LinkPacket};

use crate::network::{TopicApp, all_hear_each_other, leaf_of, ms, secs};

const TOLERATED: Duration = secs(2);

fn definition() -> Definition {
    Definition::new("room").with_retention(secs(600)).with_witnesses()
}

/// A publisher behind one router; a listener and the attacker behind another.
struct AttackedTopic {
    sim: Simulator,
    routers: [NodeId; 2],
    trunk: LinkId,
    publisher: AppId<TopicApp>,
    listener: AppId<TopicApp>,
    attacker: NodeId,
    attackers_link: LinkId,
    feed: FeedName,
    rng: fastrand::Rng,
}

impl AttackedTopic {
    fn new() -> Self {
        let mut sim = Simulator::new(1);
        let routers = [(); 2].map(|()| sim.add_router());
        let trunk = sim.link(routers[0], routers[1], Link::new(ms(20)));
        let [publisher, listener] = routers.map(|router| {
            let leaf = leaf_of(&mut sim, router);
            sim.spawn(leaf, TopicApp::publishing("room"))
        });
        let attacker = sim.add_leaf();
        let attackers_link = sim.link(attacker, routers[1], Link::new(ms(1)));
        assert!(all_hear_each_other(&mut sim, &[publisher, listener], secs(3)));
        let feed =
            sim.with_app(publisher, |it, cx| cx.set_topic(it.topic.unwrap(), "x")).unwrap().feed;
        let rng = fastrand::Rng::with_seed(1);
        Self { sim, routers, trunk, publisher, listener, attacker, attackers_link, feed, rng }
    }

    fn send(&mut self, frame: Bytes) {
        self.sim.inject(self.attackers_link, self.attacker, frame);
    }

    /// Sends from upstream, where a router that the feed passes through could.
    fn send_on_path(&mut self, frame: Bytes) {
        self.sim.inject(self.trunk, self.routers[0], frame);
    }

    /// Attacks every 10 ms for 8 s. The listener must keep hearing, and a newcomer start to.
    fn run_attack(mut self, mut strike: impl FnMut(&mut Self)) {
        let publisher = self.feed.author();
        let mut hearing = vec![(self.listener, self.sim.now())];
        for round in 0..800 {
            strike(&mut self);
            self.sim.run_for(ms(10));
            if round == 300 {
                let leaf = leaf_of(&mut self.sim, self.routers[1]);
                hearing.push((self.sim.spawn(leaf, TopicApp::quiet("room")), self.sim.now()));
            }
            for &(member, since) in &hearing {
                let heard = self.sim.app(member).newest.get(&publisher).map_or(since, |it| it.0);
                assert!(self.sim.now() - heard <= TOLERATED, "{member:?} is deaf in round {round}");
            }
        }
        self.sim.crash(self.attacker);
        for (member, _) in hearing {
            assert_eq!(self.sim.app(member).left_count(), 0);
            assert!(self.sim.app(member).newest.values().all(|(_, value)| value != "forged"));
            self.sim.stop(member);
        }
        self.sim.stop(self.publisher);
        self.sim.run_for(secs(70));
        for router in self.routers {
            let status = self.sim.forwarder(router).status();
            assert_eq!((status.pit, status.feeds), (0, 0), "something is stuck");
        }
    }
}

#[test]
fn forged_data_with_the_highest_version_blocks_nobody() {
    let mut scene = AttackedTopic::new();
    let (name, thief) = (scene.feed.version(u64::MAX), scene.sim.new_key());
    let forged = Data::builder(&name).content(b"forged").freshness(secs(60)).sign(&thief).unwrap();
    scene.run_attack(|scene| {
        scene.send(forged.wire().clone());
        scene.send_on_path(forged.wire().clone());
    });
}

#[test]
fn an_interest_with_the_highest_floor_blocks_nobody() {
    AttackedTopic::new().run_attack(|scene| {
        let name = scene.feed.after(u64::MAX);
        let interest = Interest::builder(&name).can_be_prefix(true).must_be_fresh(true);
        let interest = interest.lifetime(Duration::MAX).build(scene.rng.u32(..)).unwrap();
        let packet = LinkPacket::bare(interest.wire().clone());
        scene.send(LinkPacket { credit: Some(u64::MAX), ..packet }.encode());
    });
}

#[test]
fn replayed_packets_block_nobody() {
    let mut scene = AttackedTopic::new();
    scene.sim.capture(true);
    let leaf = leaf_of(&mut scene.sim, scene.routers[0]);
    let visitor = scene.sim.spawn(leaf, TopicApp::quiet("room"));
    scene.sim.run_for(secs(5));
    let old = scene.sim.captured().into_iter().map(|frame| frame.bytes);
    // Link control never leaves the encrypted link that it is for.
    let is_packet = |frame: &Bytes| LinkPacket::decode(frame.clone()).unwrap().control.is_none();
    let old: Vec<_> = old.filter(is_packet).collect();
    scene.sim.capture(false);
    scene.sim.stop(visitor);
    scene.sim.run_for(secs(1));
    scene.sim.with_app(scene.listener, |listener, _| listener.log.clear());
    scene.run_attack(|scene| {
        let frame = scene.rng.choice(&old).unwrap().clone();
        scene.send(frame.clone());
        if Data::decode(frame.clone()).is_ok() || Brief::decode(&frame).is_ok() {
            scene.send_on_path(frame);
        }
    });
}

#[test]
fn false_tombstones_remove_no_live_member() {
    /// Says that each member has vanished, as often as it comes back.
    struct FalseWitness;

    impl App for FalseWitness {
        fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
            match event {
                Event::Start => _ = cx.join(definition()),
                Event::Changed { slice, change } if change.entry.is_some() => {
                    _ = cx.witness(slice, change.author, &change.path);
                }
                _ => {}
            }
        }
    }

    let mut scene = AttackedTopic::new();
    scene.sim.spawn(scene.attacker, FalseWitness);
    scene.run_attack(|_| {});
}

#[test]
fn a_flood_of_adverts_with_random_roots_keeps_nobody_out() {
    let prefix = advert_prefix(&Name::from_iter(["nc"]), definition().slice());
    AttackedTopic::new().run_attack(|scene| {
        for number in 0..10 {
            let [root, holder] = [(); 2].map(|()| std::array::from_fn(|_| scene.rng.u8(..)));
            let own = scene.sim.key(scene.attacker);
            let holder = if number == 0 { own } else { PublicKey::from_bytes(holder) };
            let name = prefix.child(Component::generic(&root)).child(&holder);
            let advert = Interest::builder(&name).build(scene.rng.u32(..)).unwrap();
            scene.send(advert.wire().clone());
        }
    });
}
