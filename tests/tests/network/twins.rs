//! Two running nodes with one key, as when a home is copied.

use namecast::sim::{Link, NodeId, Simulator};
use namecast::{Role, Settings};

use crate::network::{TopicApp, all_hear_each_other, ms, secs};

fn twins(sim: &mut Simulator, role: Role) -> [NodeId; 2] {
    let (key, mut settings) = (sim.new_key(), Settings::default());
    settings.role = role;
    [(); 2].map(|()| sim.add_node(key.clone(), settings.clone()))
}

fn complains(sim: &Simulator, node: NodeId) -> bool {
    sim.overview(node).key_conflict.is_some()
}

#[test]
fn both_say_so_whether_they_meet_directly_in_a_collection_or_as_routers() {
    for (role, direct, topics) in [
        (Role::Leaf, true, ["one", "other"]),
        (Role::Leaf, false, ["one", "one"]),
        (Role::Router, false, ["one", "other"]),
    ] {
        let mut sim = Simulator::new(1);
        let (relay, [original, copy]) = (sim.add_router(), twins(&mut sim, role));
        sim.link(original, relay, Link::new(ms(5)));
        sim.spawn(original, TopicApp::quiet(topics[0]));
        sim.run_for(secs(60));
        assert!(!complains(&sim, original));

        sim.link(copy, if direct { original } else { relay }, Link::new(ms(5)));
        sim.spawn(copy, TopicApp::quiet(topics[1]));
        sim.run_for(secs(6));
        let complaints = [original, copy, relay].map(|node| complains(&sim, node));
        assert_eq!(complaints, [true, true, false], "{role:?}, {direct}");

        let before = sim.bytes(relay);
        sim.run_for(secs(60));
        assert!(sim.bytes(relay) - before < 500_000, "they flood the relay");
        sim.crash(copy);
        sim.run_for(secs(400));
        assert!(!complains(&sim, original));
    }
}

#[test]
fn a_node_that_restarts_or_has_several_paths_is_not_its_own_twin() {
    let mut sim = Simulator::new(2);
    let (routers, leaf) = ([(); 3].map(|()| sim.add_router()), sim.add_leaf());
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        sim.link(routers[from], routers[to], Link::new(ms(5)));
        sim.link(leaf, routers[to], Link::new(ms(1 + 20 * to as u64)));
    }
    let nodes = [routers[0], routers[1], routers[2], leaf];
    for restarted in nodes {
        sim.restart(restarted);
        let members = nodes.map(|node| sim.spawn(node, TopicApp::publishing("room")));
        assert!(all_hear_each_other(&mut sim, &members, secs(10)));
        assert!(!nodes.iter().any(|&node| complains(&sim, node)));
        members.into_iter().for_each(|member| sim.stop(member));
        sim.run_for(secs(1));
    }
}
