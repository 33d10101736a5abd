//! Direct links: moving traffic to them, their bounds, and life without a relay.

mod bounds;
mod moving;
mod outliving;

use std::time::Duration;

use namecast::sim::{AppId, Link, LinkId, NodeId, Simulator};
use namecast::{App, Context, Event, FeedName, Instant, Name, Pace, Role, Settings};

use crate::network::{TopicApp, ms};

/// Nodes that make direct links, 30 ms from one relay.
struct Star {
    sim: Simulator,
    relay: NodeId,
    nodes: Vec<NodeId>,
    uplinks: Vec<LinkId>,
    paths: Vec<LinkId>,
}

impl Star {
    /// Every two of `count` leaves can punch through to each other.
    fn new(seed: u64, count: usize) -> Self {
        Self::of(seed, &vec![Role::Leaf; count])
    }

    fn of(seed: u64, roles: &[Role]) -> Self {
        let mut sim = Simulator::new(seed);
        let relay = sim.add_router();
        let (nodes, uplinks, paths) = Default::default();
        let mut star = Self { sim, relay, nodes, uplinks, paths };
        roles.iter().for_each(|&role| _ = star.add(direct(role)));
        star
    }

    /// Adds a node that is 10 ms from each of the others.
    fn add(&mut self, settings: Settings) -> NodeId {
        let node = self.add_walled(settings);
        let paths = self.nodes.iter().map(|&other| self.sim.path(node, other, Link::new(ms(10))));
        self.paths.extend(paths);
        self.nodes.push(node);
        node
    }

    /// Adds a node that no punch gets through to.
    fn add_walled(&mut self, settings: Settings) -> NodeId {
        let key = self.sim.new_key();
        let node = self.sim.add_node(key, settings);
        self.uplinks.push(self.sim.link(node, self.relay, Link::new(ms(30))));
        node
    }

    fn members(&mut self, app: fn(&str) -> TopicApp) -> Vec<AppId<TopicApp>> {
        self.nodes.iter().map(|&node| self.sim.spawn(node, app("room"))).collect()
    }

    /// Starts a feed with a version every `period`.
    fn write(&mut self, node: NodeId, period: Duration) -> FeedName {
        let writer = self.sim.spawn(node, Writer { feed: None, period });
        self.sim.app(writer).feed.clone().unwrap()
    }

    fn follow(&mut self, node: NodeId, feed: &FeedName) -> AppId<Follower> {
        let follower = self.sim.spawn(node, Follower::default());
        self.sim.with_app(follower, |_, cx| cx.follow(feed, 0, Pace::Full));
        follower
    }

    /// The bytes that cross the relay's links in the next `span`.
    fn relayed_in(&mut self, span: Duration) -> u64 {
        let before = self.sim.bytes(self.relay);
        self.sim.run_for(span);
        self.sim.bytes(self.relay) - before
    }
}

fn direct(role: Role) -> Settings {
    let mut settings = Settings::default();
    (settings.role, settings.direct) = (role, true);
    settings
}

fn direct_links(sim: &Simulator, node: NodeId) -> usize {
    sim.overview(node).direct.faces.len()
}

struct Writer {
    feed: Option<FeedName>,
    period: Duration,
}

impl App for Writer {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if matches!(event, Event::Start | Event::Timer) {
            let feed = self.feed.get_or_insert_with(|| cx.create_feed(&Name::from_iter(["feed"])));
            cx.publish(feed, [7; 200]).unwrap();
            cx.wake_at(cx.now() + self.period);
        }
    }
}

#[derive(Default)]
struct Follower {
    versions: Vec<(Instant, u64)>,
}

impl App for Follower {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if let Event::Update(update) = event {
            self.versions.push((cx.now(), update.version));
        }
    }
}

impl Follower {
    /// Whether it has had versions, and each one after its first exactly once.
    fn is_unbroken(&self) -> bool {
        self.versions.len() > 1 && self.versions.is_sorted_by(|a, b| b.1 == a.1 + 1)
    }

    fn longest_gap(&self, now: Instant) -> Duration {
        let times: Vec<_> = self.versions.iter().map(|&(at, _)| at).chain([now]).collect();
        times.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap()
    }
}

/// Keeps the results of what it asks of the store.
#[derive(Default)]
struct Storer(Vec<namecast::Outcome>);

impl App for Storer {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        if let Event::Completed { result, .. } = event {
            self.0.push(result.unwrap());
        }
    }
}
