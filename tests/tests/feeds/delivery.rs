//! What subscribers get, how soon, and at what cost.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use namecast_names::Packet;

use crate::feeds::chain::{Chain, ONE_WAY, SUBSCRIBERS, ms};

#[test]
fn each_version_crosses_each_link_once_and_arrives_after_one_one_way_delay() {
    let mut chain = Chain::new(1, 0.0);
    chain.sim.capture(true);
    chain.follow_all();
    chain.publish(600);
    chain.sim.run_for(ms(1000));
    (0..SUBSCRIBERS).for_each(|subscriber| chain.assert_prompt(subscriber, subscriber as u64));

    let (versions, interests): (Vec<_>, Vec<_>) =
        chain.traffic().into_iter().partition(|(_, packet)| matches!(packet, Packet::Data(_)));
    let crossings: BTreeSet<_> =
        versions.iter().map(|(frame, it)| (frame.link, it.name())).collect();
    assert_eq!(crossings.len(), versions.len());
    assert!(versions.len() > 500 * SUBSCRIBERS);
    println!("{} versions and {} Interests crossed links", versions.len(), interests.len());
    assert!(interests.len() * 10 <= interests.len() + versions.len());
}

#[test]
fn a_newcomer_to_a_quiet_feed_gets_its_value_in_one_round_trip() {
    let mut chain = Chain::new(1, 0.0);
    chain.publish(5);
    // The first has to ask the writer. The second need only ask its own router.
    for (subscriber, round_trip) in [(0, ONE_WAY * 2), (1, ms(40))] {
        chain.sim.run_for(ms(30_000));
        let asked = chain.sim.now();
        chain.follow(subscriber, 0);
        chain.sim.run_for(ms(1000));
        assert_eq!(chain.log(subscriber), [(5, asked + round_trip)]);
    }
}

#[test]
fn under_loss_the_final_version_is_repaired_and_renewals_then_slow_down() {
    const VERSIONS: usize = 60;
    let (mut waits, mut closest_renewals) = (Vec::new(), Duration::MAX);
    for seed in 0..100 {
        let mut chain = Chain::new(seed, 0.1);
        chain.follow_all();
        chain.publish(VERSIONS);
        let end = chain.sim.now();
        chain.sim.run_for(ms(10_000));
        for subscriber in 0..SUBSCRIBERS {
            let log = chain.log(subscriber);
            assert!(log.is_sorted_by(|a, b| a.0 < b.0), "seed {seed}");
            let last = log.last().filter(|(version, _)| *version == VERSIONS as u64);
            waits.push(last.unwrap_or_else(|| panic!("seed {seed}: {log:?}")).1 - end);
        }

        chain.sim.capture(true);
        chain.sim.run_for(ms(15_000));
        let mut last_renewal = BTreeMap::new();
        for (frame, _) in chain.traffic() {
            if let Some(before) = last_renewal.insert(frame.link, frame.sent) {
                closest_renewals = closest_renewals.min(frame.sent - before);
            }
        }
        assert_eq!(last_renewal.len(), SUBSCRIBERS + chain.trunk.len());
    }
    waits.sort();
    let (p99, slowest) = (waits[waits.len() * 99 / 100], waits[waits.len() - 1]);
    println!("p99 {p99:?}, slowest {slowest:?}; renewals at least {closest_renewals:?} apart");
    assert!(p99 <= ms(3000) && closest_renewals >= ms(2000));
}
