//! A publisher and its subscribers through a relay: ours over QUIC, signed and encrypted, beside
//! NATS and Zenoh over plain TCP. Linux only.
//!
//! `NATS=/path/to/nats-server ZENOH_PYTHON=/path/to/python cargo bench -p namecast-tests --bench fanout`
//!
//! `ZENOH_PYTHON` is an interpreter that has `eclipse-zenoh`, which runs the router. Fifty
//! subscribers share this process's one thread with their publisher. A single subscriber has it to
//! itself, and its publisher is another process.

mod brokers;
mod relay;
mod system;
mod workload;

use std::env::{args, current_exe};
use std::num::NonZeroUsize;
use std::process::Command;

use namecast::Verifier;
use namecast_tests::Process;

use crate::system::System;
use crate::workload::{Sample, Stopwatch};

const ROUNDS: usize = 5;
const CROWD: usize = 50;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if let [_, mode, system, port] = &Vec::from_iter(args())[..]
        && mode == "publish"
    {
        return publish(system, port.parse().expect("a port")).await;
    }
    let shared = Verifier::remembering(NonZeroUsize::new(1024).expect("not zero"));
    let brokers = [("NATS", System::Nats), ("Zenoh", System::Zenoh)];
    let ours = [
        ("Namecast, to arrival (subscribers share one signature check)", System::Namecast(shared)),
        ("Namecast, after each subscriber's own check", System::Namecast(Verifier::default())),
    ];
    compare(&format!("{CROWD} subscribers"), &[&ours[..], &brokers].concat(), crowd).await;
    compare("One to one", &[&ours[1..], &brokers].concat(), pair).await;
}

/// The systems take turns, which spreads the machine's moods evenly.
async fn compare(
    title: &str,
    systems: &[(&str, System)],
    measure: impl AsyncFn(&System) -> Option<Sample>,
) {
    let mut samples: Vec<_> = systems.iter().map(|_| Vec::new()).collect();
    for _ in 0..ROUNDS {
        for ((_, system), samples) in systems.iter().zip(&mut samples) {
            samples.extend(measure(system).await);
        }
    }
    println!("| {title} | Relay CPU a delivery (us) | Median (ms) | p99 (ms) | Delivered |");
    println!("|---|---|---|---|---|");
    for ((name, _), samples) in systems.iter().zip(samples) {
        if samples.is_empty() {
            println!("| {name} | absent: its path was not given | | | |");
            continue;
        }
        let median = |field: fn(&Sample) -> f64| {
            let mut values: Vec<_> = samples.iter().map(field).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        println!(
            "| {name} | {:.1} | {:.3} | {:.3} | {:.1}% |",
            median(|sample| sample.cpu_each.as_secs_f64() * 1e6),
            median(|sample| sample.median.as_secs_f64() * 1e3),
            median(|sample| sample.p99.as_secs_f64() * 1e3),
            median(|sample| sample.delivered * 100.0),
        );
    }
}

async fn crowd(system: &System) -> Option<Sample> {
    let (relay, stopwatch) = (system.start()?, Stopwatch::new(CROWD));
    let mut publisher = system.publisher(relay.port).await;
    let mut subscribers = Vec::new();
    for _ in 0..CROWD {
        subscribers.push(system.subscribe(relay.port, &publisher.topic(), &stopwatch).await);
    }
    tokio::select! {
        sample = stopwatch.measure(relay.process()) => Some(sample),
        never = workload::publish(&mut publisher) => never,
    }
}

async fn pair(system: &System) -> Option<Sample> {
    let (relay, stopwatch) = (system.start()?, Stopwatch::new(1));
    let mut command = Command::new(current_exe().expect("this program has a path"));
    let mut publisher =
        Process::spawn(command.args(["publish", system.name(), &relay.port.to_string()]));
    let topic = publisher.wait_for(|_| true);
    let _subscriber = system.subscribe(relay.port, &topic, &stopwatch).await;
    Some(stopwatch.measure(relay.process()).await)
}

/// Prints the topic, and then publishes until it is killed.
async fn publish(name: &str, port: u16) {
    let systems = [System::Namecast(Verifier::default()), System::Nats, System::Zenoh];
    let system = systems.iter().find(|system| system.name() == name).expect("a system's name");
    let mut publisher = system.publisher(port).await;
    println!("{}", publisher.topic());
    workload::publish(&mut publisher).await
}
