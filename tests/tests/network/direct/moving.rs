use namecast::Role::{Leaf, Router};
use namecast::sim::Link;
use namecast::{Outcome, PunchError};

use super::{Star, Storer, direct, direct_links};
use crate::network::{TopicApp, all_hear_each_other, ms, secs};

#[test]
fn a_steady_feed_moves_off_the_relay_with_no_version_lost_or_repeated() {
    // The direct path is far quicker than the relay's in one case, and slower in the other.
    for (seed, delay) in [(0, 1), (1, 100)] {
        for roles in [[Leaf, Leaf], [Leaf, Router], [Router, Leaf], [Router, Router]] {
            let mut star = Star::of(seed, &roles);
            star.sim.relink(star.paths[0], Link::new(ms(delay)));
            let feed = star.write(star.nodes[0], ms(10));
            let follower = star.follow(star.nodes[1], &feed);
            star.sim.run_for(secs(3));
            assert_eq!(direct_links(&star.sim, star.nodes[1]), 1, "{roles:?}");
            let relayed = star.relayed_in(secs(5));
            assert!(relayed < 5000, "{roles:?}: {relayed} bytes");
            let follower = star.sim.app(follower);
            assert!(
                follower.is_unbroken() && follower.versions.len() > 700,
                "{roles:?}, {delay} ms"
            );
        }
    }
}

#[test]
fn a_dead_link_is_left_within_three_seconds_and_punched_again() {
    for roles in [[Leaf, Leaf], [Router, Router]] {
        let mut star = Star::of(0, &roles);
        let feed = star.write(star.nodes[0], ms(40));
        let follower = star.follow(star.nodes[1], &feed);
        star.sim.run_for(secs(15));
        star.sim.cut(star.paths[0]);
        star.sim.run_for(secs(5));
        assert_eq!(direct_links(&star.sim, star.nodes[1]), 0);
        assert!(star.sim.app(follower).longest_gap(star.sim.now()) < secs(2));
        star.sim.mend(star.paths[0]);
        star.sim.run_for(secs(45));
        assert!(star.relayed_in(secs(5)) < 5000);
    }
}

#[test]
fn a_failed_punch_is_explained_and_rarely_repeated_while_the_relay_carries_on() {
    let mut star = Star::new(0, 1);
    let (writer, walled) = (star.nodes[0], star.add_walled(direct(Leaf)));
    let feed = star.write(writer, ms(200));
    let follower = star.follow(walled, &feed);
    star.sim.run_for(secs(300));
    assert!(star.sim.app(follower).is_unbroken());
    let (address, status) =
        (star.sim.overview(writer).direct.observed, star.sim.overview(walled).direct);
    assert_eq!(status.failures[&star.sim.key(writer)], PunchError::Blocked(address));
    assert!((2..=9).contains(&star.sim.punches(walled).len()), "{:?}", star.sim.punches(walled));
}

#[test]
fn an_object_moves_to_a_direct_link_while_it_is_fetched() {
    const SIZE: usize = 16 << 20;
    let mut star = Star::new(0, 2);
    for &link in &star.uplinks {
        star.sim.relink(link, Link::new(ms(15)).bandwidth(20e6));
    }
    let [holder, fetcher] = [0, 1].map(|it| star.sim.spawn(star.nodes[it], Storer::default()));
    star.sim.with_app(holder, |_, cx| cx.put_object(vec![7; SIZE]));
    star.sim.run_for(secs(1));
    let Outcome::Stored(object) = star.sim.app(holder).0[0].clone() else { panic!("not stored") };
    star.sim.with_app(fetcher, |_, cx| cx.get_object(&object));
    assert!(star.sim.run_until(secs(10), |sim| !sim.app(fetcher).0.is_empty()));
    // Each relayed byte is counted coming in and going out.
    let relayed = star.sim.bytes(star.relay) / 2;
    assert!(relayed < SIZE as u64 / 16, "{relayed} bytes");
}

#[test]
fn a_direct_link_to_one_holder_of_a_key_does_not_hide_another() {
    let mut star = Star::new(0, 3);
    let (key, walled) = (star.sim.new_key(), star.add_walled(Default::default()));
    let nodes = [&star.nodes[..], &[walled]].concat();
    let mut members = Vec::new();
    for node in nodes {
        members.push(star.sim.spawn_as(node, key.clone(), TopicApp::publishing("room")));
        star.sim.run_for(secs(3));
    }
    star.sim.run_for(secs(10));
    assert_eq!(direct_links(&star.sim, star.nodes[0]), 2);
    for &member in &members {
        let log = &star.sim.app(member).log;
        assert_eq!(log.len(), 4, "three joins, a sync and no departure: {log:?}");
    }
}

#[test]
fn links_form_on_a_network_that_loses_packets() {
    for seed in 0..2 {
        let mut star = Star::new(seed, 3);
        for &link in star.uplinks.iter().chain(&star.paths) {
            star.sim.relink(link, Link::new(ms(20)).jitter(ms(10)).loss(0.1));
        }
        let members = star.members(TopicApp::publishing);
        star.sim.run_for(secs(45));
        assert!(star.nodes.iter().all(|&node| direct_links(&star.sim, node) == 2), "seed {seed}");
        assert!(all_hear_each_other(&mut star.sim, &members, secs(1)));
    }
}
