//! Generated networks, and the failure of each of their parts.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::sim::{AppId, Link, LinkId, NodeId, Simulator};
use namecast::{App, Context, Definition, Event, Instant, SliceHash};

use crate::network::{TopicApp, all_hear_each_other, leaf_of, ms, secs};

const OUTAGE: Duration = secs(3);

#[derive(Clone, Copy, Debug)]
enum Layout {
    Line,
    Ring,
    Tree,
    Mesh,
}

impl Layout {
    fn edges(self, routers: usize, rng: &mut fastrand::Rng) -> BTreeSet<[usize; 2]> {
        let earlier = |router: usize| match self {
            Self::Line | Self::Ring => [router - 1, router],
            Self::Tree | Self::Mesh => [rng.usize(..router), router],
        };
        let mut edges: BTreeSet<_> = (1..routers).map(earlier).collect();
        match self {
            Self::Ring => edges.extend([[0, routers - 1]]),
            Self::Mesh => edges.extend((1..routers).map(|router| [rng.usize(..router), router])),
            Self::Line | Self::Tree => {}
        }
        edges
    }
}

struct WriterApp;

impl WriterApp {
    fn slice() -> SliceHash {
        Definition::new("notes").slice()
    }
}

impl App for WriterApp {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if let Event::Start = event {
            cx.join(Definition::new("notes"));
        }
    }
}

/// A leaf that talks in a topic and writes to a collection.
#[derive(Clone, Copy)]
struct Site {
    router: usize,
    member: AppId<TopicApp>,
    scribe: AppId<WriterApp>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Cut([usize; 2], LinkId),
    Crash(usize),
}

struct GeneratedNetwork {
    sim: Simulator,
    routers: Vec<NodeId>,
    links: Vec<([usize; 2], LinkId)>,
    sites: Vec<Site>,
}

impl GeneratedNetwork {
    fn new(layout: Layout, size: usize, seed: u64) -> Self {
        let (mut sim, mut rng) = (Simulator::new(seed), fastrand::Rng::with_seed(seed));
        let routers: Vec<_> = (0..size).map(|_| sim.add_router()).collect();
        let links = layout.edges(size, &mut rng).into_iter().map(|ends @ [a, b]| {
            (ends, sim.link(routers[a], routers[b], Link::new(ms(rng.u64(1..=5)))))
        });
        let links = links.collect();
        let sites = [0, size / 4, size / 2, size - 1].map(|router| {
            let leaf = leaf_of(&mut sim, routers[router]);
            let member = sim.spawn(leaf, TopicApp::publishing("room"));
            Site { router, member, scribe: sim.spawn(leaf, WriterApp) }
        });
        let mut network = Self { sim, routers, links, sites: sites.into() };
        network.expect_whole(&format!("{layout:?} of {size} at the start"));
        network
    }

    /// The router at the root of a collection's tree, by the rule in the protocol's manual.
    fn rendezvous(&self, definition: &Definition) -> usize {
        let distance = |&router: &usize| {
            let key = self.sim.key(self.routers[router]);
            u64::from_be_bytes(*key.as_bytes().first_chunk().unwrap())
                .wrapping_sub(definition.position())
        };
        (0..self.routers.len()).min_by_key(distance).unwrap()
    }

    fn faults(&self) -> Vec<Fault> {
        let cuts = self.links.iter().map(|&(ends, link)| Fault::Cut(ends, link));
        cuts.chain((0..self.routers.len()).map(Fault::Crash)).collect()
    }

    /// The sites that `from` can reach in spite of `fault`, itself among them.
    fn reach(&self, from: Site, fault: Fault) -> Vec<Site> {
        let works = |&&(ends, link): &&([usize; 2], LinkId)| {
            fault != Fault::Cut(ends, link) && !ends.map(Fault::Crash).contains(&fault)
        };
        let mut reached = BTreeSet::from([from.router]);
        for _ in &self.routers {
            for (ends, _) in self.links.iter().filter(works) {
                if ends.iter().any(|end| reached.contains(end)) {
                    reached.extend(ends);
                }
            }
        }
        self.sites.iter().copied().filter(|site| reached.contains(&site.router)).collect()
    }

    /// Returns how long it took until feeds and writes got through wherever a path was left.
    fn survive(&mut self, fault: Fault, case: &str) -> Duration {
        match fault {
            Fault::Cut(_, link) => self.sim.cut(link),
            Fault::Crash(router) => self.sim.crash(self.routers[router]),
        }
        let (start, path) = (self.sim.now(), format!("{fault:?}"));
        for site in &self.sites {
            self.sim.with_app(site.scribe, |_, cx| cx.put(WriterApp::slice(), &path, "x")).unwrap();
        }
        let reach: Vec<_> = self.sites.iter().map(|&site| self.reach(site, fault).len()).collect();
        // What was on its way at the fault has arrived by then, and proves nothing.
        let since = start + ms(700);
        while (0..reach.len()).any(|site| self.heard(self.sites[site], since, &path) < reach[site])
        {
            self.sim.run_for(ms(50));
            assert!(self.sim.now() - start < OUTAGE, "{case}: still out after {fault:?}");
        }
        let outage = self.sim.now() - start;

        match fault {
            Fault::Cut(_, link) => self.sim.mend(link),
            Fault::Crash(router) => self.sim.restart(self.routers[router]),
        }
        self.expect_whole(&format!("{case} after {fault:?} was repaired"));
        outage
    }

    /// From how many sites, itself among them, `site` has both a recent value and a write.
    fn heard(&mut self, site: Site, since: Instant, path: &str) -> usize {
        let writes = self.sim.with_app(site.scribe, |_, cx| {
            cx.collection(WriterApp::slice())
                .unwrap()
                .entries()
                .filter(|it| it.path() == path)
                .count()
        });
        writes.min(1 + self.sim.app(site.member).heard_since(since))
    }

    /// All routers know each other, all feeds flow, and the replicas are equal.
    fn expect_whole(&mut self, case: &str) {
        let Self { sim, routers, sites, .. } = self;
        let notes = |sim: &Simulator, site: &Site| {
            let held = sim.overview(site.member.node()).collections;
            held.into_iter()
                .find(|it| it.definition.slice() == WriterApp::slice())
                .map(|it| it.root)
        };
        let is_whole = |sim: &Simulator| {
            routers.iter().all(|&it| sim.overview(it).routers.len() == routers.len() - 1)
                && sites.iter().all(|site| notes(sim, site) == notes(sim, &sites[0]))
        };
        let deadline = sim.now() + secs(10);
        while {
            sim.run_for(ms(500));
            !is_whole(sim)
        } {
            assert!(sim.now() < deadline, "{case}: no convergence");
        }
        let members: Vec<_> = sites.iter().map(|site| site.member).collect();
        sim.run_for(secs(2));
        assert!(all_hear_each_other(sim, &members, secs(1)), "{case}: feeds do not flow");
    }

    /// With the applications gone, nothing but the routers' own upkeep may be left moving.
    fn expect_no_circulation(mut self, case: &str) {
        for site in &self.sites {
            self.sim.stop(site.member);
            self.sim.stop(site.scribe);
        }
        self.sim.run_for(secs(12));
        self.sim.capture(true);
        self.sim.run_for(secs(2));
        let root = b"\x08\x02nc";
        for frame in self.sim.captured() {
            let named = |start: usize| frame.bytes[start..].starts_with(root);
            assert!(!(0..frame.bytes.len().min(24)).any(named), "{case}: {frame:?}");
        }
        for &router in &self.routers {
            let status = self.sim.forwarder(router).status();
            assert_eq!((status.pit, status.feeds), (0, 0), "{case}");
        }
    }
}

/// Tries the crash of the rendezvous, and up to `others` more faults. Returns the longest outage.
fn heals(layout: Layout, size: usize, others: usize, seed: u64) -> Duration {
    let case = format!("{layout:?} of {size}, seed {seed}");
    let mut network = GeneratedNetwork::new(layout, size, seed);
    let mut faults = network.faults();
    fastrand::Rng::with_seed(seed).shuffle(&mut faults);
    let rendezvous = Fault::Crash(network.rendezvous(&Definition::new("notes")));
    let faults = faults.into_iter().filter(|&fault| fault != rendezvous).take(others);
    let outages = faults.chain([rendezvous]).map(|fault| network.survive(fault, &case));
    let longest = outages.max().unwrap();
    network.expect_no_circulation(&case);
    longest
}

const LAYOUTS: [Layout; 4] = [Layout::Line, Layout::Ring, Layout::Tree, Layout::Mesh];

#[test]
fn small_networks_heal_from_the_loss_of_any_link_or_router() {
    for layout in LAYOUTS {
        heals(layout, 8, usize::MAX, 1);
    }
}

#[test]
fn networks_of_a_hundred_routers_heal() {
    for layout in LAYOUTS {
        println!("{layout:?}: the longest outage was {:?}", heals(layout, 100, 2, 2));
    }
}

#[test]
#[ignore = "takes minutes"]
fn many_networks_heal_from_many_faults() {
    for layout in LAYOUTS {
        let runs = [(20, usize::MAX), (50, 20), (100, 20)].into_iter().zip(3..);
        let longest = runs.map(|((size, others), seed)| heals(layout, size, others, seed)).max();
        println!("{layout:?}: the longest outage was {longest:?}");
    }
}

#[test]
fn a_long_partition_converges_when_it_heals() {
    let mut network = GeneratedNetwork::new(Layout::Ring, 12, 1);
    let mut side = network.routers[..5].to_vec();
    side.extend(network.sites[..2].iter().map(|site| site.member.node()));
    network.sim.partition(&side);
    for round in 0..20 {
        network.sim.run_for(secs(40));
        for site in &network.sites {
            let path = round.to_string();
            network
                .sim
                .with_app(site.scribe, |_, cx| cx.put(WriterApp::slice(), &path, "x"))
                .unwrap();
        }
    }
    network.sim.heal();
    network.expect_whole("after the partition");
    let held = network.sim.overview(network.sites[0].member.node()).collections;
    assert!(held.iter().any(|collection| collection.entries == 80), "{held:?}");
}

#[test]
fn a_leaf_of_two_routers_outlives_either_and_carries_nothing_between_them() {
    for victim in 0..2 {
        let mut sim = Simulator::new(0);
        let routers = [(); 2].map(|()| sim.add_router());
        let shared = [(); 2].map(|()| {
            let leaf = leaf_of(&mut sim, routers[0]);
            sim.link(leaf, routers[1], Link::new(ms(9)));
            sim.spawn(leaf, TopicApp::publishing("room"))
        });
        let apart = routers.map(|router| sim.spawn(router, TopicApp::publishing("other room")));
        assert!(all_hear_each_other(&mut sim, &shared, secs(2)));
        assert!(!all_hear_each_other(&mut sim, &apart, secs(5)));
        sim.crash(routers[victim]);
        sim.run_for(ms(100));
        assert!(all_hear_each_other(&mut sim, &shared, OUTAGE));
    }
}

/// As on a LAN, every node is a router and a member, and its links come up one by one.
#[test]
fn members_of_a_mesh_that_is_still_forming_all_meet_soon_after_its_last_link() {
    for seed in 0..5 {
        let (mut sim, mut rng) = (Simulator::new(seed), fastrand::Rng::with_seed(seed));
        let routers = [(); 12].map(|()| sim.add_router());
        let members = routers.map(|router| {
            sim.run_for(ms(rng.u64(..100)));
            sim.spawn(router, TopicApp::publishing("room"))
        });
        let mut edges = Vec::from_iter(Layout::Mesh.edges(routers.len(), &mut rng));
        rng.shuffle(&mut edges);
        for [from, to] in edges {
            sim.link(routers[from], routers[to], Link::new(ms(rng.u64(..4))));
            sim.stall(routers[rng.usize(..routers.len())], ms(rng.u64(..200)));
            sim.run_for(ms(rng.u64(..100)));
        }
        assert!(all_hear_each_other(&mut sim, &members, OUTAGE), "seed {seed}");
    }
}
