//! Subscriptions to every topic that matches a pattern.

use std::collections::{BTreeMap, BTreeSet};

use namecast::sim::{AppId, Link, NodeId, Simulator};
use namecast::{App, Bytes, Context, Event, TopicEvent, TopicId};

use crate::network::{leaf_of, ms, secs};

/// A member of many topics.
#[derive(Default)]
struct Sensors(BTreeMap<String, TopicId>);

#[derive(Default)]
struct Dashboard {
    members: BTreeSet<String>,
    values: BTreeMap<String, Bytes>,
    /// How many values it had when it had caught up, and whether anyone answered.
    synced: Option<(usize, bool)>,
}

impl App for Sensors {
    fn handle(&mut self, _: &mut Context<'_>, _: Event) {}
}

impl App for Dashboard {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        let Event::Topic { event, .. } = event else { return };
        match event {
            TopicEvent::Joined(member) => assert!(self.members.insert(member.topic())),
            TopicEvent::Left(member) => assert!(self.members.remove(&member.topic())),
            TopicEvent::Update(update) => _ = self.values.insert(update.topic, update.value),
            TopicEvent::Synced { answered } => {
                assert_eq!(self.synced.replace((self.values.len(), answered)), None);
            }
        }
    }
}

fn sensors(sim: &mut Simulator, router: NodeId) -> AppId<Sensors> {
    let leaf = leaf_of(sim, router);
    sim.spawn(leaf, Sensors::default())
}

fn set(sim: &mut Simulator, sensors: AppId<Sensors>, name: &str, value: &[u8]) {
    sim.with_app(sensors, |Sensors(topics), cx| {
        let topic = *topics.entry(name.to_owned()).or_insert_with(|| cx.join_topic(name).unwrap());
        cx.set_topic(topic, value).unwrap();
    });
}

fn dashboard(sim: &mut Simulator, node: NodeId, pattern: &str) -> AppId<Dashboard> {
    let id = sim.spawn(node, Dashboard::default());
    sim.with_app(id, |_, cx| cx.subscribe(&pattern.parse().unwrap())).unwrap();
    id
}

fn two_routers(seed: u64) -> (Simulator, [NodeId; 2]) {
    let mut sim = Simulator::new(seed);
    let routers = [sim.add_router(), sim.add_router()];
    sim.link(routers[0], routers[1], Link::new(ms(10)));
    sim.run_for(secs(3));
    (sim, routers)
}

#[test]
fn a_pattern_hears_the_topics_that_match_now_and_later_until_they_go() {
    let (mut sim, [here, there]) = two_routers(0);
    let (first, second) = (sensors(&mut sim, there), sensors(&mut sim, here));
    for name in ["site/a/temp", "site/a/wind", "site/a/b/temp", "other/a/temp"] {
        set(&mut sim, first, name, b"1");
    }
    sim.with_app(first, |_, cx| cx.join_topic("site/silent/temp")).unwrap();
    sim.run_for(secs(3));
    let leaf = leaf_of(&mut sim, here);
    let [one, any] =
        [(leaf, "site/*/temp"), (here, "site/**")].map(|(node, it)| dashboard(&mut sim, node, it));
    sim.run_for(ms(500));
    assert_eq!([one, any].map(|id| sim.app(id).synced), [Some((1, true)), Some((3, true))]);

    set(&mut sim, second, "site/c/temp", b"2");
    set(&mut sim, first, "site/a/temp", b"3");
    sim.run_for(ms(200));
    let expected = [("site/a/temp", "3"), ("site/c/temp", "2")];
    assert_eq!(
        sim.app(one).values,
        expected.map(|(name, value)| (name.into(), value.into())).into()
    );

    sim.stop(second);
    sim.crash(first.node());
    assert!(
        sim.run_until(secs(5), |sim| [one, any].iter().all(|&it| sim.app(it).members.is_empty()))
    );
}

#[test]
fn topics_that_do_not_match_cost_a_subscriber_nothing() {
    let bytes = [0, 200].map(|others| {
        let (mut sim, [here, there]) = two_routers(0);
        let leaf = leaf_of(&mut sim, here);
        let (sensors, listener) =
            (sensors(&mut sim, there), dashboard(&mut sim, leaf, "site/*/temp"));
        for round in 0..10 {
            set(&mut sim, sensors, "site/a/temp", &[round]);
            (0..others).for_each(|it| set(&mut sim, sensors, &format!("site/{it}/wind"), &[round]));
            sim.run_for(secs(1));
        }
        assert_eq!(sim.app(listener).values["site/a/temp"], [9][..]);
        sim.bytes(leaf)
    });
    assert!(bytes[1].abs_diff(bytes[0]) < bytes[0] / 10, "{bytes:?}");
}

#[test]
fn a_subscriber_that_was_cut_off_learns_what_came_and_went_meanwhile() {
    let (mut sim, [here, there]) = two_routers(0);
    let (old, new, leaf) =
        (sensors(&mut sim, there), sensors(&mut sim, there), leaf_of(&mut sim, here));
    let listener = dashboard(&mut sim, leaf, "**");
    set(&mut sim, old, "old", b"");
    sim.run_for(secs(2));
    assert!(sim.app(listener).members.contains("old"));
    sim.partition(&[leaf]);
    sim.stop(old);
    set(&mut sim, new, "new", b"1");
    sim.run_for(secs(20));
    sim.heal();
    sim.run_for(secs(10));
    assert_eq!(sim.app(listener).members, ["new".to_owned()].into());
    assert_eq!(sim.app(listener).values["new"], "1");
}

#[test]
fn a_node_with_no_link_is_told_that_nobody_answered() {
    let mut sim = Simulator::new(0);
    let alone = sim.add_leaf();
    let (own, listener) = (sim.spawn(alone, Sensors::default()), dashboard(&mut sim, alone, "*"));
    set(&mut sim, own, "here", b"1");
    sim.run_for(secs(2));
    assert_eq!(sim.app(listener).synced, Some((1, false)));
}

#[test]
fn one_node_publishes_five_thousand_topics_and_one_pattern_hears_them_all() {
    let mut sim = Simulator::new(0);
    let router = sim.add_router();
    let (sensors, leaf) = (sensors(&mut sim, router), leaf_of(&mut sim, router));
    let early = dashboard(&mut sim, leaf, "site/*/temp");
    (0..5000).for_each(|it| set(&mut sim, sensors, &format!("site/{it}/temp"), b"1"));
    assert!(sim.run_until(secs(20), |sim| sim.app(early).values.len() == 5000));
    let leaf = leaf_of(&mut sim, router);
    let late = dashboard(&mut sim, leaf, "site/**");
    assert!(sim.run_until(secs(10), |sim| sim.app(late).synced.is_some()));
    assert_eq!(sim.app(late).synced, Some((5000, true)));
}
