//! A new daemon copies a large collection, goes on forwarding meanwhile, and later catches up.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use namecast::{Data, Interest, Name};
use namecast_tests::{Daemon, PlainClient};

use super::daemons::{cpu_time, import, median, root, run, source};
use super::path::{Conditions, Path};

pub(super) const ENTRIES: usize = 100_000;
const DIFFERENCES: usize = 100;
const ROUNDS: usize = 3;
/// Time for the link and its routes, which a restart costs whatever it has missed.
const SETTLE: Duration = Duration::from_secs(1);

pub(super) fn measure() {
    let (source, address) = source();
    println!("import of {ENTRIES} entries of 100 bytes: {:.1?}", import(&source, 0..ENTRIES, 100));
    let ratios = (0..ROUNDS).map(|_| copy(&source, &address)).collect();
    println!("copy: {:.2} of one core's strict checks (target 1.5)", median(ratios));
    catch_up(&source, &address);
}

/// Returns its rate over that of one core's strict signature checks.
fn copy(source: &Daemon, address: &str) -> f64 {
    let (wanted, verified) = (root(source), strict_checks_per_second());
    let (mut copy, done) = (Daemon::start(&["--peer", address]), AtomicBool::new(false));
    let socket = copy.socket();
    let (took, mut trips) = thread::scope(|scope| {
        let trips = scope.spawn(|| round_trips(&socket, &done));
        let started = Instant::now();
        run(&copy, &["collection", "join", "bulk"]);
        wait_for(&copy, &wanted);
        done.store(true, Ordering::Relaxed);
        (started.elapsed(), trips.join().unwrap())
    });
    trips.sort();
    let rate = ENTRIES as f64 / took.as_secs_f64();
    println!(
        "  {rate:.0} entries/s beside {verified:.0} checks/s; {:.1?} of CPU, peak {} MiB; \
         round trips through it meanwhile: median {:.1?}, worst {:.1?}",
        cpu_time(copy.process.id()),
        copy.process.peak_resident_kib() >> 10,
        trips[trips.len() / 2],
        trips[trips.len() - 1],
    );
    // The next copy would wait a second for the answer of a router that was killed.
    copy.process.terminate();
    rate / verified
}

/// A copy misses some entries while it is stopped. All that it then sends and receives counts.
fn catch_up(source: &Daemon, address: &str) {
    let path = Path::to(address, Conditions::default());
    let mut copy = Daemon::start(&["--peer", &path.address]);
    run(&copy, &["collection", "join", "bulk"]);
    wait_for(&copy, &root(source));
    for differences in [0, DIFFERENCES] {
        copy.process.terminate();
        if differences > 0 {
            import(source, ENTRIES..ENTRIES + differences, 5);
        }
        let before = path.bytes();
        copy.restart();
        wait_for(&copy, &root(source));
        thread::sleep(SETTLE);
        let kb = (path.bytes() - before) as f64 / 1e3;
        println!("a restart with {differences} differences: {kb:.1} kB of UDP");
    }
}

fn wait_for(copy: &Daemon, wanted: &serde_json::Value) {
    while root(copy) != *wanted {
        thread::sleep(Duration::from_millis(100));
    }
}

/// As the release makes them, and by CPU time, so that a busy machine cannot ease the target.
fn strict_checks_per_second() -> f64 {
    const COUNT: usize = 20_000;
    let key = SigningKey::from_bytes(&[1; 32]);
    let (public, signature) = (key.verifying_key().to_bytes(), key.sign(&[0; 200]));
    let before = cpu_time("self");
    for _ in 0..COUNT {
        let key = VerifyingKey::from_bytes(std::hint::black_box(&public)).unwrap();
        key.verify_strict(&[0; 200], &signature).unwrap();
    }
    COUNT as f64 / (cpu_time("self") - before).as_secs_f64()
}

/// Times an Interest and its Data between two clients of a daemon, every 10 ms.
fn round_trips(socket: &std::path::Path, done: &AtomicBool) -> Vec<Duration> {
    let (mut producer, mut consumer) = (PlainClient::connect(socket), PlainClient::connect(socket));
    let prefix: Name = "/echo".parse().unwrap();
    producer.register(&prefix);
    let trip = |n: u32| {
        thread::sleep(Duration::from_millis(10));
        let (name, started) = (prefix.segment(n.into()), Instant::now());
        consumer.send(Interest::builder(&name).build(n).unwrap().wire());
        let asked = producer.receive();
        producer.send(Data::builder(asked.name()).seal().unwrap().wire());
        consumer.receive();
        started.elapsed()
    };
    (0..).take_while(|_| !done.load(Ordering::Relaxed)).map(trip).collect()
}
