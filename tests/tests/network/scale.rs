//! What a leaf pays for the size of the network, and what named data saves.

use namecast::sim::{Link, Simulator};
use namecast::{Role, Settings};

use crate::network::{TopicApp, all_hear_each_other, leaf_of, ms, secs};

/// The bytes a second of one leaf among `leaves`, which talk in topics of ten across four routers.
fn leaf_traffic(leaves: usize) -> f64 {
    let mut sim = Simulator::new(1);
    let routers = [(); 4].map(|()| sim.add_router());
    for pair in routers.windows(2) {
        sim.link(pair[0], pair[1], Link::new(ms(10)));
    }
    let members: Vec<_> = (0..leaves)
        .map(|number| {
            let leaf = leaf_of(&mut sim, routers[number % routers.len()]);
            sim.spawn(leaf, TopicApp::publishing(&format!("room/{}", number / 10)))
        })
        .collect();
    sim.run_for(secs(3));
    for room in members.chunks(10) {
        assert!(room.iter().all(|&member| sim.app(member).newest.len() == 9));
    }
    let before = sim.bytes(members[0].node());
    sim.run_for(secs(3));
    (sim.bytes(members[0].node()) - before) as f64 / 3.0
}

#[test]
fn a_leaf_has_the_same_traffic_among_ten_leaves_as_among_a_thousand() {
    let (few, many) = (leaf_traffic(10), leaf_traffic(1000));
    println!("a leaf's bytes a second: {few:.0} among 10, {many:.0} among 1,000");
    assert!((many / few - 1.0).abs() < 0.1, "{few} against {many}");
}

/// Bytes a second on the links between routers and on all links, and the updates that a member
/// gets each second from each other one. Twelve members talk at 10 Hz behind the two ends of a
/// line of three routers, and a visitor looks in every two seconds.
fn cost_with(switch_off: fn(&mut Settings)) -> [f64; 3] {
    let mut sim = Simulator::new(1);
    let mut add = |role| {
        let mut settings = Settings::default();
        settings.role = role;
        switch_off(&mut settings);
        let key = sim.new_key();
        sim.add_node(key, settings)
    };
    let routers = [(); 3].map(|()| add(Role::Router));
    let leaves = [(); 13].map(|()| add(Role::Leaf));
    let trunks = [0, 2].map(|end| sim.link(routers[end], routers[1], Link::new(ms(30))));
    for (number, leaf) in leaves.into_iter().enumerate() {
        sim.link(leaf, routers[number % 2 * 2], Link::new(ms(5)));
    }
    let members: Vec<_> =
        leaves[..12].iter().map(|&it| sim.spawn(it, TopicApp::publishing("r"))).collect();
    assert!(all_hear_each_other(&mut sim, &members, secs(10)));
    sim.run_for(secs(2));

    let updates = |sim: &Simulator| members.iter().map(|&id| sim.app(id).updates).sum::<u64>();
    let before = updates(&sim);
    sim.capture(true);
    for _ in 0..10 {
        let visitor = sim.spawn(leaves[12], TopicApp::quiet("r"));
        sim.run_for(ms(500));
        sim.stop(visitor);
        sim.run_for(ms(1500));
    }
    let frames = sim.captured();
    let bytes = |trunk_only: bool| {
        let counted = frames.iter().filter(|frame| !trunk_only || trunks.contains(&frame.link));
        counted.map(|frame| frame.bytes.len()).sum::<usize>() as f64 / 20.0
    };
    [bytes(true), bytes(false), (updates(&sim) - before) as f64 / 20.0 / (12.0 * 11.0)]
}

#[test]
fn aggregation_and_credit_save_traffic() {
    let all_on = cost_with(|_| {});
    let unmerged = cost_with(|settings| settings.forwarder.aggregation = false);
    // Only for the manual's table: a cache saves nothing while every feed is this busy.
    let uncached = cost_with(|settings| settings.forwarder.caching = false);
    let no_credit = cost_with(|settings| settings.forwarder.credit = false);
    println!("switched off: trunk B/s, all B/s, updates/s");
    println!("nothing: {all_on:.1?}\naggregation: {unmerged:.1?}");
    println!("caching: {uncached:.1?}\ncredit: {no_credit:.1?}");
    assert!(unmerged[0] > 3.0 * all_on[0]);
    assert!(no_credit[1] / no_credit[2] > 1.2 * all_on[1] / all_on[2]);
}
