//! Collections in the simulator, with forwarders, routing and every link header.

use std::ops::Range;
use std::time::Duration;

use namecast::collection::{Write, advert_prefix};
use namecast::sim::{AppId, Link, LinkId, NodeId, Simulator};
use namecast::{
    App, Component, Context, Definition, Event, Instant, Interest, PublicKey, Role, Settings,
    SliceHash,
};

const SECOND: Duration = Duration::from_secs(1);
const DELAY: Duration = Duration::from_millis(10);

/// Joins the collection, and notes when it last changed.
#[derive(Default)]
struct ReplicaApp {
    changed_at: Instant,
}

/// Members that are leaves of a line of routers, in turn.
struct RouterLine {
    sim: Simulator,
    routers: Vec<NodeId>,
    members: Vec<AppId<ReplicaApp>>,
    /// Each member's link.
    links: Vec<LinkId>,
}

fn definition() -> Definition {
    Definition::new("notes")
}

fn slice() -> SliceHash {
    definition().slice()
}

impl App for ReplicaApp {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => drop(cx.join(definition())),
            Event::Changed { .. } => self.changed_at = cx.now(),
            _ => {}
        }
    }
}

impl RouterLine {
    fn new(seed: u64, routers: usize, members: usize, caching: bool) -> Self {
        let mut sim = Simulator::new(seed);
        let mut settings = Settings::default();
        settings.role = Role::Router;
        settings.forwarder.caching = caching;
        let mut add_router = |_| {
            let key = sim.new_key();
            sim.add_node(key, settings.clone())
        };
        let routers: Vec<_> = (0..routers).map(&mut add_router).collect();
        for pair in routers.windows(2) {
            sim.link(pair[0], pair[1], Link::new(DELAY));
        }
        let mut network = Self { sim, routers, members: Vec::new(), links: Vec::new() };
        (0..members).for_each(|_| network.join());
        network.sim.run_for(3 * SECOND);
        network
    }

    fn join(&mut self) {
        let (leaf, router) = (self.sim.add_leaf(), self.members.len() % self.routers.len());
        self.links.push(self.sim.link(leaf, self.routers[router], Link::new(DELAY)));
        self.members.push(self.sim.spawn(leaf, ReplicaApp::default()));
    }

    fn lose(&mut self, loss: f64) {
        self.links.iter().for_each(|&link| self.sim.relink(link, Link::new(DELAY).loss(loss)));
    }

    fn put(&mut self, member: usize, paths: Range<usize>, len: usize) {
        let writes = paths.map(|path| Write::put(path.to_string(), vec![7; len])).collect();
        self.sim.with_app(self.members[member], |_, cx| cx.write(slice(), writes)).unwrap();
    }

    /// Parts the first router and its members from the rest.
    fn split(&mut self) {
        let leaves = self.members.iter().step_by(self.routers.len()).map(|member| member.node());
        self.sim.partition(&leaves.chain([self.routers[0]]).collect::<Vec<_>>());
    }

    /// How long it takes until all members have `entries` entries under one root.
    #[track_caller]
    fn converge(&mut self, entries: usize, limit: Duration) -> Duration {
        let start = self.sim.now();
        let state = |sim: &Simulator, member: &AppId<ReplicaApp>| {
            let held = &sim.overview(member.node()).collections[0];
            (held.root, held.entries)
        };
        let agreed = self.sim.run_until(limit, |sim| {
            let (root, _) = state(sim, &self.members[0]);
            self.members.iter().all(|member| state(sim, member) == (root, entries))
        });
        assert!(agreed, "{:?}", Vec::from_iter(self.members.iter().map(|m| state(&self.sim, m))));
        self.sim.now() - start
    }
}

/// Returns how long the rejoined members took to agree, and the trace.
fn write_split_and_rejoin(seed: u64) -> (Duration, String) {
    let mut network = RouterLine::new(seed, 2, 20, true);
    network.lose(0.2);
    (0..20).for_each(|member| network.put(member, 0..1, 10));
    network.sim.run_for(SECOND / 4);
    network.split();
    (0..20).for_each(|member| network.put(member, 0..2, 20));
    network.sim.run_for(4 * SECOND);
    network.sim.heal();
    (network.converge(40, 120 * SECOND), network.sim.trace())
}

#[test]
fn twenty_members_that_write_under_loss_split_and_rejoin_reach_one_root() {
    let (mut times, traces): (Vec<_>, Vec<_>) = (0..100).map(write_split_and_rejoin).unzip();
    times.sort();
    println!("one root after the rejoin: median {:?}, longest {:?}", times[50], times[99]);
    assert_eq!(write_split_and_rejoin(0).1, traces[0]);
    assert_ne!(traces[0], traces[1]);
}

#[test]
fn a_new_entry_reaches_a_member_in_one_one_way_delay() {
    let mut network = RouterLine::new(1, 3, 3, true);
    network.put(0, 0..500, 10);
    network.converge(500, 5 * SECOND);
    network.sim.run_for(SECOND);
    network.put(0, 500..501, 100);
    network.converge(501, SECOND);
    let changed_at = |member: usize| network.sim.app(network.members[member]).changed_at;
    assert_eq!(changed_at(2) - changed_at(0), 4 * DELAY);
}

#[test]
fn an_idle_member_of_fifty_spends_under_20_bytes_a_second() {
    const SPAN: u32 = 600;
    let mut network = RouterLine::new(2, 2, 50, true);
    (0..50).for_each(|member| network.put(member, 0..1, 10));
    network.sim.run_for(60 * SECOND);
    network.sim.capture(true);
    network.sim.run_for(SPAN * SECOND);
    let (mut frames, slice) = (network.sim.captured(), slice());
    frames.retain(|frame| frame.bytes.windows(32).any(|bytes| bytes == slice.as_bytes()));
    let on_link = |&link| frames.iter().filter(|f| f.link == link).map(|f| f.bytes.len()).sum();
    let most: usize = network.links.iter().map(on_link).max().unwrap();
    let rate = most as f64 / f64::from(SPAN);
    println!("the busiest idle member: {rate:.1} bytes a second");
    assert!((1.0..20.0).contains(&rate), "{rate}");
}

#[test]
fn a_split_of_fifty_converges_soon_after_its_link_returns() {
    let mut network = RouterLine::new(3, 2, 50, true);
    network.split();
    (0..50).for_each(|member| network.put(member, 0..1, 10));
    network.sim.run_for(120 * SECOND);
    network.sim.heal();
    network.converge(50, 5 * SECOND);
}

#[test]
fn a_newcomer_gets_everything_with_caches_off_and_the_author_gone() {
    let mut network = RouterLine::new(4, 2, 2, false);
    network.put(0, 0..1000, 100);
    network.converge(1000, 10 * SECOND);
    let author = network.members.remove(0);
    network.sim.crash(author.node());
    network.join();
    network.converge(1000, 5 * SECOND);
}

#[test]
fn many_entries_and_large_ones_cross_lossy_links() {
    let mut network = RouterLine::new(5, 1, 2, true);
    network.lose(0.1);
    network.put(0, 0..2000, 100);
    network.put(0, 2000..2010, 8000);
    println!("copied in {:?}", network.converge(2010, 120 * SECOND));
}

#[test]
fn a_flood_of_adverts_with_random_roots_delays_a_fetch_by_under_2_s() {
    let mut network = RouterLine::new(6, 1, 3, true);
    let (writer, flooder) = (network.sim.key(network.members[0].node()), network.members[2]);
    let mut written = Instant::ZERO;
    for millisecond in 0..3000 {
        network.sim.with_app(flooder, |_, cx| {
            let [root, stranger] = [(); 2].map(|()| std::array::from_fn(|_| cx.rng().u8(..)));
            let holder = [writer, cx.node(), PublicKey::from_bytes(stranger)][millisecond % 3];
            let name = advert_prefix(cx.root(), slice()).child(Component::generic(&root));
            let (name, nonce) = (name.child(&holder), cx.rng().u32(..));
            cx.express(Interest::builder(&name).lifetime(DELAY).build(nonce).unwrap());
        });
        if millisecond == 1000 {
            // Too large to piggyback on an advert.
            network.put(0, 0..100, 1000);
            written = network.sim.now();
        }
        network.sim.run_for(SECOND / 1000);
    }
    let reader = network.members[1];
    assert!(network.sim.bytes(reader.node()) > 400_000, "the flood did not arrive");
    assert_eq!(network.sim.overview(reader.node()).collections[0].entries, 100);
    println!("fetched through the flood in {:?}", network.sim.app(reader).changed_at - written);
    network.sim.run_for(10 * SECOND);
    network.put(0, 100..101, 1000);
    network.converge(101, SECOND);
}
