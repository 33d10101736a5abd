//! What a cache saves when the same thing is asked for twice, beside plain unicast.

use std::time::Duration;

use namecast::sim::{Link, LinkId, NodeId, Simulator};
use namecast::{App, Context, Event, Outcome, Role, Settings};

use crate::network::{TopicApp, ms, secs};

const READERS: usize = 20;

/// A source, a slow link, and a site: a router with the readers' nodes behind it.
struct Site {
    sim: Simulator,
    source: NodeId,
    slow_link: LinkId,
    readers: Vec<NodeId>,
}

/// What the slow link carried, and the readers' median wait.
#[derive(Debug)]
struct Cost {
    bytes: usize,
    wait: Duration,
}

impl Site {
    /// Without `caching`, each reader's packets cross the slow link, as they would by unicast.
    fn new(caching: bool) -> Self {
        let mut sim = Simulator::new(1);
        let mut add = |role| {
            let mut settings = Settings::default();
            settings.role = role;
            (settings.forwarder.caching, settings.forwarder.aggregation) = (caching, caching);
            let key = sim.new_key();
            sim.add_node(key, settings)
        };
        let (source, router) = (add(Role::Leaf), add(Role::Router));
        let readers: Vec<_> = (0..READERS).map(|_| add(Role::Leaf)).collect();
        let slow_link = sim.link(source, router, Link::new(ms(100)).bandwidth(8e6));
        readers.iter().for_each(|&reader| _ = sim.link(reader, router, Link::new(ms(1))));
        sim.run_for(secs(3));
        Self { sim, source, slow_link, readers }
    }

    /// Has one reader after another `read`, each once the one before has all that it wants.
    fn cost(mut self, mut read: impl FnMut(&mut Simulator, NodeId) -> Duration) -> Cost {
        self.sim.capture(true);
        let mut waits: Vec<_> = self.readers.iter().map(|&it| read(&mut self.sim, it)).collect();
        waits.sort();
        let crossed = self.sim.captured().into_iter().filter(|frame| frame.link == self.slow_link);
        Cost { bytes: crossed.map(|frame| frame.bytes.len()).sum(), wait: waits[READERS / 2] }
    }
}

#[derive(Default)]
struct LastOutcome(Option<Outcome>);

impl App for LastOutcome {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        if let Event::Completed { result, .. } = event {
            self.0 = Some(result.unwrap());
        }
    }
}

fn outcome(sim: &mut Simulator, node: NodeId, begin: impl FnOnce(&mut Context<'_>)) -> Outcome {
    let app = sim.spawn(node, LastOutcome::default());
    sim.with_app(app, |_, cx| begin(cx));
    assert!(sim.run_until(secs(60), |sim| sim.app(app).0.is_some()));
    sim.app(app).0.clone().unwrap()
}

#[test]
fn an_object_crosses_a_slow_link_once_for_all_its_readers() {
    let bytes: Vec<_> = (0..1_000_000_u32).map(|place| (place % 251) as u8).collect();
    let [cached, unicast] = [true, false].map(|caching| {
        let mut site = Site::new(caching);
        let put = outcome(&mut site.sim, site.source, |cx| _ = cx.put_object(bytes.clone()));
        let Outcome::Stored(object) = put else { panic!("{put:?}") };
        site.cost(|sim, reader| {
            let start = sim.now();
            let got = outcome(sim, reader, |cx| _ = cx.get_object(&object));
            assert!(matches!(got, Outcome::Fetched(got) if got == bytes));
            sim.now() - start
        })
    });
    println!("an object, cached: {cached:?}; by unicast: {unicast:?}");
    assert!(cached.bytes * (READERS - 1) < unicast.bytes);
    assert!(cached.wait * 20 < unicast.wait);
}

#[test]
fn a_late_joiner_gets_a_quiet_topics_value_without_its_crossing_the_slow_link_again() {
    let [cached, unicast] = [true, false].map(|caching| {
        let mut site = Site::new(caching);
        let sensor = site.sim.spawn(site.source, TopicApp::quiet("plan"));
        site.sim.with_app(sensor, |app, cx| cx.set_topic(app.topic.unwrap(), [7; 4000]).unwrap());
        site.sim.run_for(secs(30));
        site.cost(|sim, reader| {
            let (start, joiner) = (sim.now(), sim.spawn(reader, TopicApp::quiet("plan")));
            assert!(sim.run_until(secs(10), |sim| sim.app(joiner).updates > 0));
            let wait = sim.now() - start;
            sim.run_for(secs(1));
            wait
        })
    });
    println!("a quiet topic, cached: {cached:?}; by unicast: {unicast:?}");
    assert!(cached.bytes + (READERS - 1) * 4000 < unicast.bytes);
    assert!(cached.wait + ms(150) < unicast.wait);
}
