//! A new daemon copies a large collection, and goes on forwarding meanwhile.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use namecast::{Data, Interest, Keypair, Name, Verifier};
use namecast_tests::{Daemon, PlainClient};

use crate::daemons::{cpu_time, run, source};

pub(crate) const ENTRIES: usize = 100_000;

pub(crate) fn measure() {
    let (source, address) = source();
    println!("import of {ENTRIES} entries of 100 bytes: {:.1?}", import(&source));
    let (wanted, verified) = (root(&source), verifications_per_second());

    let (mut copy, done) = (Daemon::start(&["--peer", &address]), AtomicBool::new(false));
    let (took, mut trips) = thread::scope(|scope| {
        let socket = copy.socket();
        let done = &done;
        let trips = scope.spawn(move || round_trips(&socket, done));
        let started = Instant::now();
        run(&copy, &["collection", "join", "bulk"]);
        while root(&copy) != wanted {
            thread::sleep(Duration::from_millis(100));
        }
        done.store(true, Ordering::Relaxed);
        (started.elapsed(), trips.join().unwrap())
    });
    let rate = ENTRIES as f64 / took.as_secs_f64();
    println!(
        "copy: {took:.1?}, {rate:.0} entries/s, {:.2} of one core's {verified:.0} verifications/s \
         (target 0.5); {:.1?} of CPU, peak {} MiB",
        rate / verified,
        cpu_time(copy.process.id()),
        copy.process.peak_resident_kib() >> 10,
    );
    trips.sort();
    let [median, p99, worst] = [50, 99, 100].map(|part| trips[(trips.len() - 1) * part / 100]);
    println!(
        "round trips through it meanwhile: median {median:.1?}, p99 {p99:.1?}, worst {worst:.1?}"
    );

    drop(source);
    copy.process.terminate();
    let started = Instant::now();
    copy.restart();
    println!("restart with that store: {:.1?}", started.elapsed());
    assert_eq!(root(&copy), wanted, "the copy is on disk");
}

/// Fills the collection `bulk`, and says how long that took.
pub(crate) fn import(daemon: &Daemon) -> Duration {
    let file = daemon.home().join("entries.jsonl");
    let line = |n| format!("{{\"path\":\"item/{n}\",\"value\":\"{n:0100}\"}}\n");
    std::fs::write(&file, (0..ENTRIES).map(line).collect::<String>()).unwrap();
    let started = Instant::now();
    run(daemon, &["collection", "import", "bulk", file.to_str().unwrap()]);
    started.elapsed()
}

fn root(daemon: &Daemon) -> serde_json::Value {
    let state = run(daemon, &["collection", "root", "bulk", "--json"]);
    serde_json::from_str::<serde_json::Value>(&state).unwrap()["root"].take()
}

/// By CPU time, so that a busy machine cannot make the target easier.
fn verifications_per_second() -> f64 {
    const COUNT: usize = 20_000;
    let (key, verifier) = (Keypair::from_secret([1; 32]), Verifier::default());
    let (public, signature) = (key.public(), key.sign("benchmark", &[0; 200]));
    let before = cpu_time("self");
    (0..COUNT).for_each(|_| verifier.check(&public, "benchmark", &[0; 200], &signature).unwrap());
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
