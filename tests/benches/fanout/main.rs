//! One publisher and 50 subscribers through a relay: ours over QUIC, signed and encrypted, beside
//! NATS and Zenoh over plain TCP. Linux only.
//!
//! `NATS=/path/to/nats-server ZENOH_PYTHON=/path/to/python cargo bench -p namecast-tests --bench fanout`
//!
//! `ZENOH_PYTHON` is an interpreter that has `eclipse-zenoh`, which runs the router. Every
//! system's 51 clients run on this process's one thread.

mod brokers;
mod relay;
mod workload;

use std::env::var_os;
use std::num::NonZeroUsize;

use namecast::Verifier;

use crate::workload::Sample;

const ROUNDS: usize = 3;

const SYSTEMS: [&str; 4] = [
    "Namecast, to arrival (subscribers share one signature check)",
    "Namecast, after each subscriber's own check",
    "NATS",
    "Zenoh",
];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let (nats, zenoh) = (var_os("NATS"), var_os("ZENOH_PYTHON"));
    let mut samples = SYSTEMS.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        let shared = Verifier::remembering(NonZeroUsize::new(1024).expect("not zero"));
        samples[0].push(relay::measure(shared).await);
        samples[1].push(relay::measure(Verifier::default()).await);
        if let Some(server) = &nats {
            samples[2].push(brokers::nats(server).await);
        }
        if let Some(python) = &zenoh {
            samples[3].push(brokers::zenoh(python).await);
        }
    }

    println!(
        "| Median of {ROUNDS} | Relay CPU per delivery (us) | Median latency (ms) | p99 (ms) | Delivered |"
    );
    println!("|---|---|---|---|---|");
    for (system, samples) in SYSTEMS.iter().zip(samples) {
        if samples.is_empty() {
            println!("| {system} | absent: its path was not given | | | |");
            continue;
        }
        let median = |field: fn(&Sample) -> f64| {
            let mut values: Vec<_> = samples.iter().map(field).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        println!(
            "| {system} | {:.1} | {:.2} | {:.2} | {:.1}% |",
            median(|sample| sample.cpu_each.as_secs_f64() * 1e6),
            median(|sample| sample.median.as_secs_f64() * 1e3),
            median(|sample| sample.p99.as_secs_f64() * 1e3),
            median(|sample| sample.delivered * 100.0),
        );
    }
}
