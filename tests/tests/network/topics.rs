use namecast::sim::{AppId, Link, NodeId, Simulator};
use namecast::{Error, MAX_LARGE_VALUE, MAX_VALUE, TopicEvent};

use crate::network::{TopicApp, all_hear_each_other, leaf_of, ms, secs};

/// Quiet members behind one router, each with the value "hello".
fn room<const N: usize>(seed: u64) -> (Simulator, NodeId, [AppId<TopicApp>; N]) {
    let mut sim = Simulator::new(seed);
    let router = sim.add_router();
    let members = [(); N].map(|()| {
        let member = enter(&mut sim, router);
        say(&mut sim, member, b"hello").unwrap();
        member
    });
    sim.run_for(secs(3));
    (sim, router, members)
}

fn enter(sim: &mut Simulator, router: NodeId) -> AppId<TopicApp> {
    let leaf = leaf_of(sim, router);
    sim.spawn(leaf, TopicApp::quiet("a/room"))
}

fn say(sim: &mut Simulator, member: AppId<TopicApp>, value: &[u8]) -> Result<(), Error> {
    sim.with_app(member, |member, cx| cx.set_topic(member.topic.unwrap(), value).map(drop))
}

fn is_synced(member: &TopicApp) -> bool {
    member.log.iter().any(|event| matches!(event, TopicEvent::Synced { .. }))
}

#[test]
fn a_late_joiner_has_every_value_when_it_is_told_that_it_has_caught_up() {
    for seed in 0..10 {
        let (mut sim, router, _) = room::<4>(seed);
        enter(&mut sim, router);
        sim.run_for(secs(20));
        let late = enter(&mut sim, router);
        assert!(sim.run_until(ms(500), |sim| is_synced(sim.app(late))), "seed {seed}");
        let late = sim.app(late);
        assert_eq!(late.log.len(), 6, "five joins, one without a value: {:?}", late.log);
        assert_eq!(late.log.last(), Some(&TopicEvent::Synced { answered: true }));
        assert_eq!(late.newest.values().filter(|(_, value)| value == "hello").count(), 4);
    }
}

#[test]
fn the_first_member_is_told_that_nobody_answered() {
    let (sim, _, [alone]) = room(0);
    assert_eq!(sim.app(alone).log, [TopicEvent::Synced { answered: false }]);
}

#[test]
fn a_goodbye_is_heard_at_once_and_the_others_carry_on_without_the_founder() {
    let (mut sim, router, [founder, second]) = room(0);
    sim.stop(founder);
    assert!(sim.run_until(ms(50), |sim| sim.app(second).left_count() == 1));
    let third = enter(&mut sim, router);
    assert!(sim.run_until(secs(1), |sim| is_synced(sim.app(third))));
    assert_eq!(sim.app(third).newest.len(), 1);
}

#[test]
fn a_crashed_member_has_left_within_five_seconds_and_newcomers_do_not_wait_for_it() {
    let (mut sim, router, [victim, witness]) = room(0);
    sim.crash(victim.node());
    assert!(sim.run_until(secs(5), |sim| sim.app(witness).left_count() == 1));
    let late = enter(&mut sim, router);
    assert!(sim.run_until(ms(500), |sim| is_synced(sim.app(late))));
}

#[test]
fn quiet_members_stay_through_ten_minutes_of_loss_and_the_renewal_of_their_entries() {
    let mut sim = Simulator::new(0);
    let router = sim.add_router();
    let members = [(); 3].map(|()| {
        let leaf = sim.add_leaf();
        sim.link(leaf, router, Link::new(ms(20)).loss(0.02));
        sim.spawn(leaf, TopicApp::quiet("room"))
    });
    sim.run_for(secs(700));
    for member in members {
        assert_eq!(sim.app(member).log.len(), 3, "{:?}", sim.app(member).log);
    }
}

#[test]
fn a_member_that_one_witness_cannot_hear_stays_for_the_others_and_returns() {
    let (mut sim, _, [deaf, speaker, listener]) = room(0);
    sim.partition(&[deaf.node()]);
    sim.run_for(secs(6));
    assert_eq!(sim.app(deaf).left_count(), 2);
    sim.heal();
    sim.run_for(secs(5));
    assert_eq!(sim.app(listener).left_count(), 1, "only the member that was cut off");
    say(&mut sim, speaker, b"again").unwrap();
    say(&mut sim, deaf, b"again").unwrap();
    sim.run_for(ms(20));
    let again = |id| sim.app::<TopicApp>(id).newest.values().filter(|it| it.1 == "again").count();
    assert_eq!([deaf, speaker, listener].map(again), [1, 1, 2]);
}

#[test]
fn members_on_one_node_and_one_key_on_two_nodes_all_hear_each_other() {
    let mut sim = Simulator::new(0);
    let (router, key) = (sim.add_router(), sim.new_key());
    let [near, far] = [(); 2].map(|()| leaf_of(&mut sim, router));
    let twins =
        [near, far].map(|node| sim.spawn_as(node, key.clone(), TopicApp::publishing("room")));
    let neighbour = sim.spawn(near, TopicApp::publishing("room"));
    assert!(all_hear_each_other(&mut sim, &twins, secs(2)));
    sim.run_for(secs(10));
    for member in [twins[0], twins[1], neighbour] {
        assert_eq!(sim.app(member).log.len(), 3, "{:?}", sim.app(member).log);
    }
}

#[test]
fn a_value_too_large_is_refused_at_the_call_and_any_other_arrives() {
    let (mut sim, _, [speaker, listener]) = room(0);
    let error = say(&mut sim, speaker, &vec![0; MAX_LARGE_VALUE + 1]).unwrap_err();
    assert!(error.to_string().contains("32 MiB"), "{error}");
    for len in [MAX_VALUE, MAX_VALUE + 1, MAX_LARGE_VALUE, 1] {
        let value: Vec<_> = (0..=250).cycle().take(len).collect();
        say(&mut sim, speaker, &value).unwrap();
        let has_it =
            |sim: &Simulator| sim.app(listener).newest.values().all(|it| it.1.len() == len);
        assert!(sim.run_until(secs(5), has_it), "{len} bytes");
        assert!(sim.app(listener).newest.values().all(|it| it.1 == value));
    }
}

#[test]
fn large_values_that_come_faster_than_a_link_carries_them_still_arrive_and_so_does_the_last() {
    let (mut sim, router, [speaker]) = room(0);
    let slow = sim.add_leaf();
    sim.link(slow, router, Link::new(ms(10)).bandwidth(8e6));
    let listener = sim.spawn(slow, TopicApp::quiet("a/room"));
    for round in 0..50 {
        say(&mut sim, speaker, &vec![round; 500_000]).unwrap();
        sim.run_for(ms(100));
    }
    assert!((4..12).contains(&sim.app(listener).updates), "{}", sim.app(listener).updates);
    sim.run_for(secs(3));
    assert!(sim.app(listener).newest.values().all(|it| it.1[0] == 49));
    assert_eq!(sim.app(listener).left_count(), 0);
}

#[test]
fn a_late_joiner_has_a_large_value_when_it_is_told_that_it_has_caught_up() {
    let (mut sim, router, [speaker]) = room(0);
    say(&mut sim, speaker, &vec![1; 1_000_000]).unwrap();
    sim.run_for(secs(60));
    let late = enter(&mut sim, router);
    assert!(sim.run_until(secs(2), |sim| is_synced(sim.app(late))));
    assert_eq!(sim.app(late).newest.values().map(|it| it.1.len()).sum::<usize>(), 1_000_000);
}
