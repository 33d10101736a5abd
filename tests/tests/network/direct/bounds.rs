use std::net::{IpAddr, SocketAddr};

use namecast::Role::{Leaf, Router};
use namecast::sim::{AppId, NodeId, Simulator};
use namecast::{Component, Interest, Keypair, Name, PublicKey, PunchError, Settings, payload};

use super::{Follower, Star, direct, direct_links};
use crate::network::{TopicApp, all_hear_each_other, ms, secs};

#[test]
fn without_the_setting_a_node_is_neither_shown_nor_told_any_address() {
    let mut star = Star::new(0, 2);
    let shy = star.add(Settings::default());
    star.sim.capture(true);
    star.members(TopicApp::publishing);
    star.sim.run_for(secs(10));
    assert_eq!([shy, star.nodes[0]].map(|node| direct_links(&star.sim, node)), [0, 1]);

    let open = star.sim.overview(star.nodes[0]).direct.observed[0];
    let IpAddr::V4(ip) = open.ip() else { panic!("{open}") };
    let hidden = SocketAddr::from(((ip.to_bits() + 2).to_be_bytes(), open.port()));
    let frames = star.sim.captured();
    let reaches = |address: SocketAddr, node: NodeId| {
        let bytes = payload::encode(&address);
        frames.iter().any(|it| it.to == node && it.bytes.windows(bytes.len()).any(|it| it == bytes))
    };
    assert!(reaches(open, star.nodes[1]) && !reaches(open, shy));
    assert!(star.nodes.iter().all(|&node| !reaches(hidden, node)));
}

#[test]
fn one_small_exchange_makes_no_link() {
    let mut star = Star::new(0, 2);
    let feed = star.write(star.nodes[0], secs(3600));
    let follower = star.follow(star.nodes[1], &feed);
    star.sim.run_for(secs(20));
    assert_eq!(star.sim.app(follower).versions.len(), 1);
    assert_eq!(star.sim.punches(star.nodes[1]), []);
}

#[test]
fn a_crowd_keeps_the_relays_fan_out_and_busier_nodes_take_the_links_without_a_loss() {
    let mut star = Star::new(0, 25);
    let (speaker, crowd) = (star.nodes[0], star.nodes[1..].to_vec());
    let feed = star.write(speaker, ms(40));
    let followers: Vec<_> = crowd.iter().map(|&node| star.follow(node, &feed)).collect();
    let past_limit = |sim: &Simulator| direct_links(sim, speaker) > 10;
    assert!(!star.sim.run_until(secs(10), past_limit));
    assert_eq!(direct_links(&star.sim, speaker), 8);
    let feeds = star.sim.forwarder(speaker).feeds(feed.name());
    assert_eq!(feeds[0].followers, 9, "eight direct links, and the relay for the rest");

    let left_out = |node: &NodeId| direct_links(&star.sim, *node) == 0;
    let busy = crowd.iter().copied().find(left_out).unwrap();
    assert_eq!(star.sim.overview(busy).direct.failures[&star.sim.key(speaker)], PunchError::Full);
    let flood = star.write(speaker, ms(4));
    let flooded = star.follow(busy, &flood);
    assert!(!star.sim.run_until(secs(6), past_limit));
    assert_eq!([busy, speaker].map(|node| direct_links(&star.sim, node)), [1, 8]);
    assert!(followers.iter().chain([&flooded]).all(|&it| star.sim.app(it).is_unbroken()));
}

/// Sends `to` an offer in the bytes of `docs/protocol/direct.md`.
fn offer(
    sim: &mut Simulator,
    sender: AppId<Follower>,
    (from, signer): (PublicKey, &Keypair),
    to: NodeId,
    addresses: &[SocketAddr],
) {
    let to = sim.key(to);
    sim.with_app(sender, |_, cx| {
        let nonce = cx.rng().u32(..);
        let body = payload::encode(&(from, nonce, u64::MAX, addresses));
        let signature = signer.sign("namecast offer", &[to.as_bytes(), &body[..]].concat());
        let words = ["direct", "offer"].map(Component::keyword);
        let name =
            words.into_iter().fold(Name::from_iter(["nc"]).child(&to), |it, word| it.child(word));
        let signed = [signature.as_bytes(), &body].concat();
        cx.express(Interest::builder(&name).parameters(&signed).build(nonce).unwrap());
    });
}

#[test]
fn offers_of_other_peoples_addresses_draw_few_tries() {
    type Victim = fn(u16) -> SocketAddr;
    let cases: [(Victim, usize); 3] = [
        (|_| ([192, 0, 2, 9], 4000).into(), 2 + 4),
        (|n| ([192, 0, 2, 9], 2000 + n).into(), 10 + 4),
        (|n| ([10, 0, (n >> 8) as u8, n as u8], 4000).into(), 64 + 120),
    ];
    for (victim, limit) in cases {
        let mut star = Star::new(0, 1);
        let (node, hostile) = (star.nodes[0], star.add_walled(Settings::default()));
        let sender = star.sim.spawn(hostile, Follower::default());
        star.sim.run_for(secs(1));
        for round in 0..600 {
            let key = star.sim.new_key();
            let addresses: Vec<_> = (0..20).map(|n| victim(round * 20 + n)).collect();
            offer(&mut star.sim, sender, (key.public(), &key), node, &addresses);
            star.sim.run_for(ms(200));
            assert!(round > 0 || star.sim.punches(node).len() <= 6, "few from one offer");
        }
        let tries = star.sim.punches(node).len();
        assert!((1..=limit).contains(&tries), "{tries} tries in two minutes");
    }
}

#[test]
fn an_offer_in_anothers_name_draws_no_try() {
    let mut star = Star::new(0, 2);
    let (sender, forger) = (star.sim.spawn(star.nodes[1], Follower::default()), star.sim.new_key());
    let (other, address) = (star.sim.new_key().public(), [([192, 0, 2, 9], 4000).into()]);
    for (from, tries) in [(other, 0), (forger.public(), 1)] {
        star.sim.run_for(secs(1));
        offer(&mut star.sim, sender, (from, &forger), star.nodes[0], &address);
        star.sim.run_for(secs(1));
        assert_eq!(star.sim.punches(star.nodes[0]).len(), tries);
    }
}

#[test]
fn a_direct_link_is_no_way_into_the_network_and_no_part_of_its_routing() {
    for roles in [[Leaf, Leaf], [Router, Leaf], [Router, Router]] {
        let mut star = Star::of(0, &roles);
        let (inside, outside) = (star.nodes[0], star.nodes[1]);
        let third = star.add_walled(Settings::default());
        let feeds = [inside, third].map(|node| star.write(node, ms(100)));
        let [near, far] = feeds.each_ref().map(|feed| star.follow(outside, feed));
        // The node inside has the third's versions at hand, and must not pass them on even so.
        star.follow(inside, &feeds[1]);
        star.sim.run_for(secs(3));
        star.sim.cut(star.uplinks[1]);
        star.sim.run_for(secs(20));

        let now = star.sim.now();
        assert!(star.sim.app(near).is_unbroken() && star.sim.app(near).longest_gap(now) < ms(200));
        assert!(star.sim.app(far).longest_gap(now) > secs(19), "{roles:?}");
        let key = star.sim.key(outside);
        assert!(star.sim.overview(inside).routers.iter().all(|&(router, _)| router != key));
        let routes = star.sim.forwarder(star.relay).routes();
        assert!(routes.iter().all(|route| route.prefix.author() != Some(key)), "{roles:?}");
    }
}

#[test]
fn a_closed_node_links_only_to_those_that_it_lists() {
    let mut star = Star::new(0, 2);
    let mut settings = direct(Leaf);
    settings.access.admitted = Some([star.sim.key(star.nodes[0])].into());
    star.add(settings);
    let members = star.members(TopicApp::publishing);
    star.sim.run_for(secs(5));
    assert_eq!([0, 1, 2].map(|it| direct_links(&star.sim, star.nodes[it])), [2, 1, 1]);
    assert!(all_hear_each_other(&mut star.sim, &members, secs(1)));
}
