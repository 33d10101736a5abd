use std::time::Duration;

use namecast::Role::{self, Leaf, Router};
use namecast::sim::{AppId, Link, Simulator};
use namecast::{Definition, Settings};

use super::{Star, Storer, direct, direct_links};
use crate::network::{TopicApp, all_hear_each_other, ms, secs};

fn replicas(star: &mut Star) -> Vec<AppId<Storer>> {
    let join = |node| {
        let replica = star.sim.spawn(node, Storer::default());
        star.sim.with_app(replica, |_, cx| cx.join(Definition::new("notes")));
        replica
    };
    star.nodes.iter().copied().map(join).collect()
}

/// Has two replicas write an entry too large to ride an advert, and waits until all have both.
fn all_converge(sim: &mut Simulator, replicas: &[AppId<Storer>], path: &str, seconds: u64) -> bool {
    let slice = Definition::new("notes").slice();
    let held = |sim: &Simulator, replica: &AppId<Storer>| {
        let all = sim.overview(replica.node()).collections;
        all.iter().find(|it| it.definition.slice() == slice).unwrap().entries
    };
    let expected = held(sim, &replicas[0]) + 2;
    for &replica in &replicas[..2] {
        sim.with_app(replica, |_, cx| cx.put(slice, path, [7; 2000]).unwrap());
    }
    sim.run_until(secs(seconds), |sim| replicas.iter().all(|it| held(sim, it) == expected))
}

fn topic_outlives_the_relay(seed: u64, roles: &[Role], outage: Duration) {
    let mut star = Star::of(seed, roles);
    let members = star.members(TopicApp::publishing);
    star.sim.run_for(secs(5));
    star.sim.crash(star.relay);
    for pause in [secs(3), outage] {
        star.sim.run_for(pause);
        assert!(all_hear_each_other(&mut star.sim, &members, ms(500)), "{roles:?}");
    }
    for &node in &star.nodes {
        assert_eq!(star.sim.overview(node).direct.mesh, Some(roles.len() - 1));
        assert!(direct_links(&star.sim, node) <= 8);
    }

    star.sim.restart(star.relay);
    star.sim.run_for(secs(8));
    assert!(all_hear_each_other(&mut star.sim, &members, ms(500)));
    assert!(star.nodes.iter().all(|&node| star.sim.overview(node).direct.mesh.is_none()));
    assert!(members.iter().all(|&member| star.sim.app(member).left_count() == 0));
}

#[test]
fn a_topic_outlives_the_relay_and_returns_to_it() {
    topic_outlives_the_relay(0, &[Leaf, Router].repeat(3), secs(3));
}

#[test]
#[ignore = "takes a while"]
fn a_topic_outlives_the_relay_among_more_nodes_than_links() {
    for (seed, roles) in [(0, [Leaf; 2]), (1, [Leaf, Router])] {
        topic_outlives_the_relay(seed, &roles.repeat(7), secs(12));
    }
}

fn replicas_sync_without_the_relay(seed: u64, roles: &[Role], settling: Duration) {
    let mut star = Star::of(seed, roles);
    let replicas = replicas(&mut star);
    star.sim.run_for(settling);
    star.sim.crash(star.relay);
    assert!(all_converge(&mut star.sim, &replicas, "during", 5), "{roles:?}");
    assert!(all_converge(&mut star.sim, &replicas, "after", 3), "{roles:?}");
}

#[test]
fn replicas_that_never_wrote_anything_still_sync_once_the_relay_is_gone() {
    replicas_sync_without_the_relay(0, &[Leaf; 2], secs(3));
    replicas_sync_without_the_relay(1, &[Router; 3], secs(3));
}

#[test]
#[ignore = "takes a while"]
fn more_replicas_than_links_still_sync_once_the_relay_is_gone() {
    (2..4).for_each(|seed| replicas_sync_without_the_relay(seed, &[Leaf; 20], secs(10)));
}

#[test]
#[ignore = "takes a while"]
fn nodes_that_came_one_by_one_stay_connected_though_the_early_ones_are_full() {
    let mut star = Star::new(0, 0);
    let arrive = |_| {
        let node = star.add(direct(Leaf));
        let member = star.sim.spawn(node, TopicApp::quiet("room"));
        star.sim.run_for(secs(2));
        member
    };
    let members: Vec<_> = (0..20).map(arrive).collect();
    star.sim.crash(star.relay);
    star.sim.run_for(secs(6));
    assert!(members.iter().all(|&member| star.sim.app(member).left_count() == 0));

    // A new topic forms with no router at all, and survives the loss of a member.
    let mut members: Vec<_> =
        star.nodes.iter().map(|&it| star.sim.spawn(it, TopicApp::publishing("new"))).collect();
    assert!(all_hear_each_other(&mut star.sim, &members, secs(5)));
    star.sim.crash(members.remove(0).node());
    star.sim.run_for(secs(3));
    assert!(all_hear_each_other(&mut star.sim, &members, secs(1)));
}

#[test]
fn two_that_cannot_punch_meet_through_a_third_and_one_with_no_link_waits_for_the_relay() {
    let mut star = Star::new(0, 3);
    star.sim.cut(star.paths[0]);
    let mut members = star.members(TopicApp::publishing);
    let walled = star.add_walled(direct(Leaf));
    let alone = star.sim.spawn(walled, TopicApp::publishing("room"));
    star.sim.run_for(secs(3));
    star.sim.crash(star.relay);
    star.sim.run_for(secs(10));
    assert!(all_hear_each_other(&mut star.sim, &members, ms(500)));
    assert_eq!(star.sim.app(alone).left_count(), 3);
    assert_eq!(star.sim.with_app(alone, |_, cx| cx.links().count()), 0);

    star.sim.restart(star.relay);
    members.push(alone);
    assert!(all_hear_each_other(&mut star.sim, &members, secs(3)));
}

#[test]
fn a_follower_finds_the_one_of_its_relays_that_the_writer_still_reaches() {
    let mut star = Star::new(0, 0);
    let spare = star.sim.add_router();
    let [writer, reader] = [(); 2].map(|()| star.add_walled(Settings::default()));
    let links = [star.uplinks[0], star.sim.link(writer, spare, Link::new(ms(50)))];
    star.sim.link(reader, spare, Link::new(ms(50)));
    let feed = star.write(writer, ms(100));
    let follower = star.follow(reader, &feed);
    star.sim.run_for(secs(2));
    for working in [1, 0, 1] {
        links.iter().for_each(|&link| star.sim.cut(link));
        star.sim.run_for(secs(3));
        let idle = star.relayed_in(secs(5));
        assert!(idle < 5000, "{idle} bytes of asking in vain");
        star.sim.mend(links[working]);
        let before = star.sim.app(follower).versions.len();
        assert!(star.sim.run_until(secs(5), |sim| sim.app(follower).versions.len() > before + 5));
    }
}

#[test]
fn any_one_of_several_relays_will_do() {
    let mut star = Star::new(0, 0);
    let spare = star.sim.add_router();
    for _ in 0..3 {
        let node = star.add(Settings::default());
        star.sim.link(node, spare, Link::new(ms(50)));
    }
    let members = star.members(TopicApp::publishing);
    for relay in [star.relay, spare] {
        star.sim.run_for(secs(3));
        star.sim.crash(relay);
        star.sim.run_for(secs(2));
        assert!(all_hear_each_other(&mut star.sim, &members, secs(1)));
        star.sim.restart(relay);
    }
    assert!(members.iter().all(|&member| star.sim.app(member).left_count() == 0));
}
