//! An object goes from one daemon through another to `namecast get`, in turns with the release.

use std::fs;
use std::time::{Duration, Instant};

use namecast_tests::{Daemon, Version};

use super::daemons::{cpu_time, listening, median, put_object, run};
use super::path::{Conditions, Path};

const ROUNDS: usize = 3;

pub(super) fn measure() {
    compare("1 GiB on loopback", 1024, None);
}

pub(super) fn measure_lossy() {
    let conditions = Conditions { delay: Duration::from_millis(25), loss: 0.01 };
    compare("8 MiB at a round trip of 50 ms, losing 1% each way", 8, Some(conditions));
}

fn compare(title: &str, mib: usize, conditions: Option<Conditions>) {
    let released = std::env::var_os("NAMECAST_RELEASED").map(|_| Version::Released);
    let start = |version| {
        let (source, address) = listening(version);
        let address = conditions.map_or(address.clone(), |it| Path::to(&address, it).address);
        (put_object(&source, mib), source, address, Vec::new())
    };
    let mut sources: Vec<_> = [Version::Current].into_iter().chain(released).map(start).collect();
    for _ in 0..ROUNDS {
        for (name, source, address, rates) in &mut sources {
            rates.push(fetch(source, address, name, mib));
        }
    }
    for (_, source, _, rates) in sources {
        println!("{title}, {:?}: {:.2} MB/s", source.version, median(rates));
    }
}

/// Returns megabytes a second.
fn fetch(source: &Daemon, address: &str, name: &str, mib: usize) -> f64 {
    let near = Daemon::start_version(source.version, &["--peer", address]);
    let path = near.home().join("object");
    let (before, started) = (cpu_time(source.process.id()), Instant::now());
    run(&near, &["get", name, "-o", path.to_str().unwrap()]);
    let rate = (mib << 20) as f64 / 1e6 / started.elapsed().as_secs_f64();
    assert_eq!(fs::metadata(path).unwrap().len(), (mib << 20) as u64);
    println!(
        "  {:?}: {rate:.2} MB/s; the daemons' CPU {:.1?} and {:.1?}, peak {} and {} MiB",
        source.version,
        cpu_time(source.process.id()) - before,
        cpu_time(near.process.id()),
        source.process.peak_resident_kib() >> 10,
        near.process.peak_resident_kib() >> 10,
    );
    rate
}
