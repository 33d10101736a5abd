//! Routing, topics and access, on simulated networks.

mod access;
mod caching;
mod direct;
mod future;
mod healing;
mod hostile;
mod maps;
mod patterns;
mod scale;
mod topics;
mod twins;

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::sim::{AppId, Link, NodeId, Simulator};
use namecast::{App, Context, Event, Instant, PublicKey, TopicEvent, TopicId};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// Adds a leaf, 5 ms from `router`.
fn leaf_of(sim: &mut Simulator, router: NodeId) -> NodeId {
    let leaf = sim.add_leaf();
    sim.link(leaf, router, Link::new(ms(5)));
    leaf
}

/// A member of a topic that notes all it hears, and may publish at a steady rate.
struct TopicApp {
    name: String,
    period: Option<Duration>,
    topic: Option<TopicId>,
    /// Everything but the updates.
    log: Vec<TopicEvent>,
    updates: u64,
    /// When each other member's newest value came, and that value.
    newest: BTreeMap<PublicKey, (Instant, namecast::Bytes)>,
}

impl TopicApp {
    fn quiet(name: &str) -> Self {
        let (log, updates, newest) = Default::default();
        Self { name: name.to_owned(), period: None, topic: None, log, updates, newest }
    }

    /// One that publishes at 10 Hz.
    fn publishing(name: &str) -> Self {
        Self { period: Some(ms(100)), ..Self::quiet(name) }
    }

    fn left_count(&self) -> usize {
        self.log.iter().filter(|event| matches!(event, TopicEvent::Left(_))).count()
    }

    /// How many members it has had a value from, at or after `moment`.
    fn heard_since(&self, moment: Instant) -> usize {
        self.newest.values().filter(|(at, _)| *at >= moment).count()
    }
}

impl App for TopicApp {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => self.topic = Some(cx.join_topic(&self.name).unwrap()),
            Event::Timer => drop(cx.set_topic(self.topic.unwrap(), [7; 100]).unwrap()),
            Event::Topic { event: TopicEvent::Update(update), .. } => {
                self.updates += 1;
                self.newest.insert(update.author(), (cx.now(), update.value));
                return;
            }
            Event::Topic { event, .. } => return self.log.push(event),
            _ => return,
        }
        if let Some(period) = self.period {
            cx.wake_at(cx.now() + period);
        }
    }
}

/// Runs until each of `members` has had a new value from each other one.
fn all_hear_each_other(sim: &mut Simulator, members: &[AppId<TopicApp>], limit: Duration) -> bool {
    let (start, others) = (sim.now(), members.len() - 1);
    sim.run_until(limit, |sim| members.iter().all(|&id| sim.app(id).heard_since(start) >= others))
}
