//! Whole nodes on disks that are slow, fail and crash, against a plain model of what they
//! acknowledged.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use namecast::collection::{Entry, Write};
use namecast::sim::{AppId, Disk, Link, NodeId, Simulator};
use namecast::{App, Context, Definition, Event, Keypair, OperationId, Outcome, PublicKey};

const NODES: usize = 3;
const PATHS: u32 = 3;
const DISK_DELAY: Duration = Duration::from_millis(30);
const LONG: Duration = Duration::from_secs(300);

/// Writes are numbered. Every fourth is a line, and every third is large enough to be an object.
type Number = u32;

fn definition() -> Definition {
    Definition::new("model")
}

fn path(number: Number) -> String {
    if number.is_multiple_of(4) { "log".to_owned() } else { (number / 4 % PATHS).to_string() }
}

fn value(number: Number) -> Bytes {
    let len = if number.is_multiple_of(3) { 9000 + number as usize } else { 4 };
    number.to_be_bytes().into_iter().cycle().take(len).collect()
}

fn number_of(entry: &Entry) -> Number {
    match entry.object() {
        Some(object) => object.len as Number - 9000,
        None => Number::from_be_bytes(entry.value().unwrap()[..].try_into().unwrap()),
    }
}

/// One run of one node's application, which notes all that it is told.
#[derive(Default)]
struct Author {
    is_joined: bool,
    pending: BTreeMap<OperationId, Number>,
    acknowledged: Vec<Number>,
    failed: Vec<Number>,
    seen: Vec<Entry>,
    fetched: Vec<Bytes>,
}

impl Author {
    fn write(&mut self, cx: &mut Context<'_>, number: Number) {
        let write = if path(number) == "log" { Write::append } else { Write::put };
        let operation = cx.commit(definition().slice(), vec![write(path(number), value(number))]);
        self.pending.insert(operation, number);
    }
}

impl App for Author {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Start => _ = cx.join_stored(definition()),
            Event::Changed { change, .. } => self.seen.extend(change.entry),
            Event::Completed { operation, result, .. } => {
                match (self.pending.remove(&operation), result) {
                    (Some(number), Ok(_)) => self.acknowledged.push(number),
                    (Some(number), Err(_)) => self.failed.push(number),
                    (None, Ok(Outcome::Fetched(bytes))) => self.fetched.push(bytes),
                    (None, Ok(_)) => self.is_joined = true,
                    (None, Err(_)) if !self.is_joined => _ = cx.join_stored(definition()),
                    (None, Err(error)) => panic!("an object is lost: {error}"),
                }
            }
            _ => {}
        }
    }
}

struct Site {
    node: NodeId,
    key: Keypair,
    app: AppId<Author>,
}

struct Run {
    sim: Simulator,
    hosts: Vec<Site>,
    rng: fastrand::Rng,
    /// Who was asked to make each write. A write's number is its place here.
    authors: Vec<PublicKey>,
    acknowledged: BTreeSet<Number>,
    failed: BTreeSet<Number>,
    /// The write that anyone has ever seen under each author and sequence.
    sequences: BTreeMap<(PublicKey, u64), Number>,
}

#[test]
fn a_crash_between_any_two_steps_of_a_write_loses_nothing() {
    for steps in 0.. {
        let mut run = Run::new(1, 0.0);
        run.wait_until_joined();
        (0..5).for_each(|_| run.write(0));
        let start = run.sim.now();
        (0..steps).for_each(|_| _ = run.sim.step(LONG));
        // By then the others have stored it all, objects included.
        let is_over = run.sim.now() - start > Duration::from_millis(500);
        assert!(!is_over || run.has_spread());
        run.crash(0);
        run.wait_until_joined();
        (0..2).for_each(|_| run.write(0));
        run.check(&format!("after {steps} steps"));
        if is_over {
            return;
        }
    }
}

#[test]
fn runs_with_crashes_and_failing_disks_lose_nothing() {
    converge(0..10);
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_runs_with_crashes_and_failing_disks_lose_nothing() {
    converge(0..1000);
}

fn converge(seeds: Range<u64>) {
    let (mut acknowledged, mut failed, mut unknown) = (0, 0, 0);
    for seed in seeds {
        let mut run = Run::new(seed, 0.1);
        // Each step may be followed by a crash, at odds that vary with the seed.
        let odds = 20 << (seed % 4);
        for _ in 0..1500 {
            let host = run.rng.usize(..NODES);
            if run.rng.u32(..odds) == 0 {
                run.crash(host);
            } else if run.rng.u8(..15) == 0 {
                run.write(host);
            }
            run.sim.step(LONG);
        }
        run.check(&format!("seed {seed}"));
        (acknowledged, failed) = (acknowledged + run.acknowledged.len(), failed + run.failed.len());
        unknown += run.authors.len() - run.acknowledged.len() - run.failed.len();
    }
    assert!(acknowledged > 0 && failed > 0 && unknown > 0, "{acknowledged}, {failed}, {unknown}");
}

impl Run {
    fn new(seed: u64, faults: f64) -> Self {
        let mut sim = Simulator::new(seed);
        let relay = sim.add_router();
        let hosts = [(); NODES].map(|()| {
            let (node, key) = (sim.add_leaf(), sim.new_key());
            sim.set_disk(node, Disk::new(DISK_DELAY).failure(faults));
            sim.link(node, relay, Link::new(Duration::from_millis(5)).loss(faults));
            Site { node, app: sim.spawn_as(node, key.clone(), Author::default()), key }
        });
        let (authors, acknowledged, failed, sequences) = Default::default();
        let rng = fastrand::Rng::with_seed(seed);
        Self { sim, hosts: hosts.into(), rng, authors, acknowledged, failed, sequences }
    }

    fn write(&mut self, host: usize) {
        let (Site { key, app, .. }, number) = (&self.hosts[host], self.authors.len() as Number);
        if self.sim.app(*app).is_joined {
            self.authors.push(key.public());
            self.sim.with_app(*app, |author, cx| author.write(cx, number));
        }
    }

    fn crash(&mut self, host: usize) {
        self.take_notes(host);
        let Site { node, key, app } = &mut self.hosts[host];
        self.sim.restart(*node);
        *app = self.sim.spawn_as(*node, key.clone(), Author::default());
    }

    fn take_notes(&mut self, host: usize) {
        let author = self.sim.app(self.hosts[host].app);
        self.acknowledged.extend(&author.acknowledged);
        self.failed.extend(&author.failed);
        for entry in &author.seen {
            let (place, number) = ((entry.author(), entry.sequence()), number_of(entry));
            assert_eq!(
                *self.sequences.entry(place).or_insert(number),
                number,
                "{place:?} is reused"
            );
        }
    }

    fn wait_until(&mut self, what: &str, holds: impl Fn(&Simulator, &Site) -> bool) {
        let all = |sim: &Simulator| self.hosts.iter().all(|host| holds(sim, host));
        assert!(self.sim.run_until(LONG, all), "{what}");
    }

    fn wait_until_joined(&mut self) {
        self.wait_until("joining", |sim, host| sim.app(host.app).is_joined);
    }

    fn has_spread(&self) -> bool {
        let last = self.authors.len() as Number - 1;
        let has_last =
            |host: &Site| self.sim.app(host.app).seen.iter().any(|it| number_of(it) == last);
        self.hosts.iter().all(has_last)
    }

    fn check(&mut self, when: &str) {
        self.hosts.iter().for_each(|host| self.sim.set_disk(host.node, Disk::new(DISK_DELAY)));
        self.wait_until(when, |sim, it| {
            sim.app(it.app).is_joined && sim.app(it.app).pending.is_empty()
        });
        let root = |sim: &Simulator, node| sim.overview(node).collections[0].root;
        let first = self.hosts[0].node;
        self.wait_until(when, |sim, host| root(sim, host.node) == root(sim, first));
        // Time for the longest wait between two tries at copying an object.
        self.sim.run_for(Duration::from_secs(45));

        // Each node must have it all on its own disk.
        (0..NODES).for_each(|host| self.crash(host));
        self.hosts.iter().for_each(|host| self.sim.partition(&[host.node]));
        self.wait_until_joined();
        (0..NODES).for_each(|host| self.check_host(host, when));
        self.sequences
            .values()
            .for_each(|it| assert!(!self.failed.contains(it), "{when}: {it} failed"));
    }

    fn check_host(&mut self, host: usize, when: &str) {
        let app = self.hosts[host].app;
        let entries = self.sim.app(app).seen.clone();
        for &number in &self.acknowledged {
            let (author, path) = (self.authors[number as usize], path(number));
            let rivals = entries.iter().filter(|it| it.author() == author && it.path() == path);
            let stands = |found| found == number || (found > number && path != "log");
            assert!(rivals.map(number_of).any(stands), "{when}: host {host} has lost {number}");
        }
        let mut wanted = BTreeSet::new();
        for (entry, object) in entries.iter().filter_map(|it| Some((it, it.object()?))) {
            wanted.insert(value(number_of(entry)));
            self.sim.with_app(app, |_, cx| cx.get_object(&object));
        }
        assert!(
            self.sim.run_until(LONG, |sim| sim.app(app).fetched.len() == wanted.len()),
            "{when}"
        );
        assert!(BTreeSet::from_iter(self.sim.app(app).fetched.clone()) == wanted, "{when}");
    }
}
