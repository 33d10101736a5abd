//! Forgeries, replays and absurd floors, put on the chain's own links.

use namecast::{Bytes, Data, Interest, Keypair};
use namecast_names::{LinkPacket, Packet};

use crate::feeds::chain::{Chain, ONE_WAY, SUBSCRIBERS, ms};

/// Sends `frames` downstream on every link, and checks that no subscriber notices.
fn assert_harmless(chain: &mut Chain, frames: &[Bytes]) {
    let edge = chain.subscribers.iter().map(|&(_, link)| (link, chain.last_router));
    for (link, from) in Vec::from_iter(edge.chain(chain.trunk.iter().copied())) {
        frames.iter().for_each(|frame| chain.sim.inject(link, from, frame.clone()));
    }
    chain.publish(60);
    chain.sim.run_for(ms(100));
    (0..SUBSCRIBERS).for_each(|subscriber| chain.assert_prompt(subscriber, subscriber as u64));
}

/// A chain whose subscribers hold ten versions, and the packets that brought them.
fn running() -> (Chain, Vec<Bytes>) {
    let mut chain = Chain::new(1, 0.0);
    chain.follow_all();
    chain.sim.capture(true);
    chain.publish(10);
    chain.sim.run_for(ONE_WAY);
    let (first_link, traffic) = (chain.trunk[0].0, chain.traffic());
    let sent = traffic
        .iter()
        .filter(|(frame, it)| frame.link == first_link && matches!(it, Packet::Data(_)));
    (chain, sent.map(|(_, packet)| packet.wire().clone()).collect())
}

#[test]
fn forged_versions_reach_nobody_and_raise_no_floor() {
    let (mut chain, genuine) = running();
    let highest = chain.feed.version(u64::MAX);
    let wrong_key = Data::builder(&highest).sign(&Keypair::from_secret([1; 32])).unwrap();
    let unsigned = Data::builder(&highest).seal().unwrap();
    // Version 1, renumbered to 255 under its old signature.
    let mut altered = genuine[0].to_vec();
    altered[3 + chain.feed.version(1).as_bytes().len()] = 255;
    assert_harmless(
        &mut chain,
        &[wrong_key.wire().clone(), unsigned.wire().clone(), altered.into()],
    );
    for node in [chain.last_router, chain.subscribers[0].0.node()] {
        assert_eq!(chain.sim.forwarder(node).status().counters.forged, 3);
    }
}

#[test]
fn replayed_versions_are_ignored() {
    let (mut chain, genuine) = running();
    assert_eq!(genuine.len(), 10);
    assert_harmless(&mut chain, &genuine);
}

#[test]
fn the_highest_possible_floor_delays_nobody_else() {
    let mut chain = Chain::new(1, 0.0);
    let name = chain.feed.after(u64::MAX);
    let request = Interest::builder(&name).can_be_prefix(true).lifetime(ms(u64::MAX)).build(1);
    let bare = LinkPacket::bare(request.unwrap().wire().clone());
    let (liar, link) = chain.subscribers[SUBSCRIBERS - 1];
    chain.sim.inject(link, liar.node(), LinkPacket { credit: Some(u64::MAX), ..bare }.encode());
    chain.sim.run_for(ms(1000));
    assert_eq!(chain.sim.forwarder(chain.last_router).feeds(chain.feed.name()).len(), 1);

    chain.follow(0, 0);
    chain.sim.run_for(ms(100));
    chain.publish(30);
    chain.sim.run_for(ms(100));
    chain.assert_prompt(0, 0);

    chain.sim.stop(chain.subscribers[0].0);
    chain.sim.run_for(ms(60_000));
    assert_eq!(chain.sim.forwarder(chain.last_router).feeds(chain.feed.name()), []);
}
