//! Region lookups under churn, for each order of regions on the routers' ring.
//!
//! `cargo bench -p namecast-petri --bench locality`
//!
//! Sixty-four regions each have a keeper, a leaf of one of 40 routers, which writes an entry in
//! its region's collection. With replicas, each keeper also follows the eight regions around it,
//! as players do. One newcomer after another joins nine regions, and a lookup fails if the
//! region's entry has not come within five seconds. Every ten seconds a share of the routers is
//! replaced by new ones, and a share of the keepers crashes, to be replaced ten seconds later.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::sim::{Link, NodeId, Simulator};
use namecast::{App, Context, Definition, Event, SliceHash};
use petri::rules::{Extent, Placement, Region, World};

const ROUTERS: usize = 40;
const CYCLE: Duration = Duration::from_secs(10);
const CYCLES: u32 = 6;
const SEEDS: u64 = 3;
const PATIENCE: Duration = Duration::from_secs(5);
const RETENTION: Duration = Duration::from_secs(20);

fn main() {
    println!(
        "| Order | Churn | Replicas | Lookups | Hops a lookup | Routers a newcomer | Tree changes a lookup | Failed |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for placement in [Placement::Hilbert, Placement::RowMajor, Placement::Hashed] {
        for (churn, replicas) in
            [0.0, 0.02, 0.05].into_iter().flat_map(|it| [(it, true), (it, false)])
        {
            let mut tally = Tally::default();
            for seed in 0..SEEDS {
                let world = World {
                    extent: Extent::Bounded(8),
                    placement,
                    ..World::named(&seed.to_string())
                };
                Experiment::new(world, replicas, seed).run(churn, &mut tally);
            }
            let each = |count: usize| count as f64 / tally.lookups as f64;
            println!(
                "| {placement:?} | {:.0}% | {} | {} | {:.2} | {:.1} | {:.2} | {:.2}% |",
                100.0 * churn,
                if replicas { "yes" } else { "no" },
                tally.lookups,
                each(tally.hops),
                tally.routers as f64 / tally.newcomers as f64,
                each(tally.changes),
                100.0 * each(tally.failed),
            );
        }
    }
}

#[derive(Default)]
struct Tally {
    newcomers: usize,
    lookups: usize,
    failed: usize,
    /// The routers that a lookup added to its region's tree, before it met the tree or its root.
    hops: usize,
    /// The distinct routers among those, for all of a newcomer's lookups.
    routers: usize,
    /// Every time that a router joined or left any tree.
    changes: usize,
}

struct Experiment {
    sim: Simulator,
    rng: fastrand::Rng,
    world: World,
    replicas: bool,
    routers: Vec<NodeId>,
    /// The backbone's links, by the routers' places in `routers`.
    backbone: Vec<(usize, usize)>,
    /// Each region's keeper, with its router's place.
    keepers: Vec<(Region, NodeId, usize)>,
}

/// Which router is on which region's tree.
type Trees = BTreeSet<(usize, SliceHash)>;

impl Experiment {
    fn new(world: World, replicas: bool, seed: u64) -> Self {
        let (mut sim, mut rng) = (Simulator::new(seed), fastrand::Rng::with_seed(seed));
        let routers: Vec<_> = (0..ROUTERS).map(|_| sim.add_router()).collect();
        // A ring with a chord from every other router.
        let ring = (0..ROUTERS).map(|at| (at, (at + 1) % ROUTERS));
        let chords =
            (0..ROUTERS).step_by(2).map(|at| (at, (at + rng.usize(2..ROUTERS / 2)) % ROUTERS));
        let backbone: Vec<_> = ring.chain(chords).collect();
        for &(a, b) in &backbone {
            sim.link(routers[a], routers[b], link());
        }
        let mut experiment =
            Self { sim, rng, world, replicas, routers, backbone, keepers: Vec::new() };
        for region in experiment.world.regions_in(experiment.world.bounds()) {
            let keeper = experiment.keeper(region);
            experiment.keepers.push(keeper);
        }
        experiment.sim.run_for(CYCLE);
        experiment
    }

    fn run(&mut self, churn: f64, tally: &mut Tally) {
        let mut trees = self.trees();
        for _ in 0..CYCLES {
            self.churn(churn);
            let end = self.sim.now() + CYCLE;
            while self.sim.now() < end {
                trees = self.look_up(&trees, tally);
            }
        }
    }

    fn churn(&mut self, share: f64) {
        for index in 0..self.keepers.len() {
            let (region, node, _) = self.keepers[index];
            if !self.sim.is_up(node) {
                self.keepers[index] = self.keeper(region);
            } else if self.rng.f64() < share {
                self.sim.crash(node);
            }
        }
        for place in 0..ROUTERS {
            if self.rng.f64() < share {
                self.replace_router(place);
            }
        }
    }

    /// The new router has a new key, and so another place on the ring.
    fn replace_router(&mut self, place: usize) {
        self.sim.crash(self.routers[place]);
        self.routers[place] = self.sim.add_router();
        for &(a, b) in self.backbone.iter().filter(|&&(a, b)| a == place || b == place) {
            self.sim.link(self.routers[a], self.routers[b], link());
        }
        for &(_, keeper, _) in self.keepers.iter().filter(|it| it.2 == place) {
            self.sim.link(keeper, self.routers[place], link());
        }
    }

    /// Lets one newcomer come and go, and returns the trees as it left them.
    fn look_up(&mut self, earlier: &Trees, tally: &mut Tally) -> Trees {
        let region = self.keepers[self.rng.usize(..self.keepers.len())].0;
        let follows = self.around(region);
        let slices: BTreeSet<_> = follows.iter().map(Definition::slice).collect();
        let (before, (node, _)) = (self.trees(), self.leaf());
        let newcomer =
            self.sim.spawn(node, Visitor { follows, keeps: None, found: BTreeSet::new() });
        // Looking at the trees sooner would miss joins that are still on their way.
        self.sim.run_for(Duration::from_millis(300));
        let after = self.trees();
        let found = |sim: &Simulator| sim.app(newcomer).found.len();
        let patience = PATIENCE - Duration::from_millis(300);
        _ = self.sim.run_until(patience, |sim| found(sim) == slices.len());

        let grown = || after.difference(&before).filter(|(_, slice)| slices.contains(slice));
        tally.newcomers += 1;
        tally.lookups += slices.len();
        tally.failed += slices.len() - found(&self.sim);
        tally.hops += grown().count();
        tally.routers += grown().map(|(router, _)| router).collect::<BTreeSet<_>>().len();
        tally.changes += earlier.symmetric_difference(&before).count();
        tally.changes += before.symmetric_difference(&after).count();
        self.sim.crash(node);
        after
    }

    fn keeper(&mut self, region: Region) -> (Region, NodeId, usize) {
        let own = self.definition(region);
        let (keeps, follows) =
            (Some(own.slice()), if self.replicas { self.around(region) } else { vec![own] });
        let (node, place) = self.leaf();
        self.sim.spawn(node, Visitor { follows, keeps, found: BTreeSet::new() });
        (region, node, place)
    }

    fn leaf(&mut self) -> (NodeId, usize) {
        let (leaf, place) = (self.sim.add_leaf(), self.rng.usize(..ROUTERS));
        self.sim.link(leaf, self.routers[place], link());
        (leaf, place)
    }

    fn around(&self, region: Region) -> Vec<Definition> {
        let nine = self.world.regions_in(self.world.rect(region).grown(1.0));
        nine.map(|region| self.definition(region)).collect()
    }

    fn definition(&self, region: Region) -> Definition {
        let definition = Definition::new(&format!("region/{region}")).with_retention(RETENTION);
        definition.with_position(self.world.ring_position(region))
    }

    fn trees(&self) -> Trees {
        let of_router = |(place, &router)| {
            let trees = self.sim.overview(router).collections.into_iter();
            trees.map(move |tree| (place, tree.definition.slice()))
        };
        self.routers.iter().enumerate().flat_map(of_router).collect()
    }
}

fn link() -> Link {
    Link::new(Duration::from_millis(10))
}

/// Follows some regions, and notes in which it has found an entry.
struct Visitor {
    follows: Vec<Definition>,
    keeps: Option<SliceHash>,
    found: BTreeSet<SliceHash>,
}

impl App for Visitor {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => {
                for definition in self.follows.drain(..) {
                    cx.join(definition);
                }
                if let Some(slice) = self.keeps {
                    cx.put(slice, "keeper", "here").expect("the collection has room");
                }
            }
            Event::Changed { slice, change } if change.entry.is_some() => {
                _ = self.found.insert(slice)
            }
            _ => {}
        }
    }
}
