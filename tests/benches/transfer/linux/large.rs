//! What a daemon costs that keeps a very large collection.

use std::thread::sleep;
use std::time::{Duration, Instant};

use namecast_tests::{Daemon, Shell};

use super::daemons::{import, root};

const VALUE: usize = 200;

/// An import is one transaction, and is in memory until that is over.
const BATCH: usize = 100_000;

pub(super) fn measure(entries: usize) {
    let config = tempfile::NamedTempFile::new().unwrap();
    let quota = entries * 1000;
    std::fs::write(&config, format!("[quotas]\nquota = {quota}\nauthor_quota = {quota}")).unwrap();
    let mut daemon = Daemon::start(&["--config", config.path().to_str().unwrap()]);
    let batches = (0..entries).step_by(BATCH);
    let took: Duration = batches.map(|first| import(&daemon, first..first + BATCH, VALUE)).sum();
    println!("{entries} entries of {VALUE} bytes: imported in {took:.0?}, {}", memory(&daemon));

    let wanted = root(&daemon);
    for _ in 0..3 {
        daemon.process.terminate();
        let started = Instant::now();
        daemon.restart();
        let last = daemon.bytes(&format!("collection get bulk item/{}", entries - 1));
        let took = started.elapsed();
        assert_eq!((last.len(), &root(&daemon)), (VALUE, &wanted));
        println!("  from a start to the first value: {took:.2?}, {}", memory(&daemon));
    }
}

/// Once it has given back what it has freed.
fn memory(daemon: &Daemon) -> String {
    sleep(Duration::from_secs(12));
    let (now, peak) = (daemon.process.resident_kib(), daemon.process.peak_resident_kib());
    format!("{} MiB resident, peak {}", now >> 10, peak >> 10)
}
