//! Running daemons and reading what they cost.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::time::{Duration, Instant};

use namecast_tests::{Daemon, Shell, Version, free_port};

/// A daemon that listens, and its address.
pub(super) fn source() -> (Daemon, String) {
    listening(Version::Current)
}

pub(super) fn listening(version: Version) -> (Daemon, String) {
    let address = format!("127.0.0.1:{}", free_port());
    (Daemon::start_version(version, &["--listen", &address]), address)
}

pub(super) fn run(daemon: &Daemon, arguments: &[&str]) -> String {
    let output = daemon.command().args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Adds values of `bytes` bytes to the collection `bulk`, and says how long that took.
pub(super) fn import(daemon: &Daemon, numbers: Range<usize>, bytes: usize) -> Duration {
    let file = daemon.home().join("entries.jsonl");
    let line = |n| format!("{{\"path\":\"item/{n}\",\"value\":\"{n:0bytes$}\"}}\n");
    std::fs::write(&file, numbers.map(line).collect::<String>()).unwrap();
    let started = Instant::now();
    run(daemon, &["collection", "import", "bulk", file.to_str().unwrap()]);
    started.elapsed()
}

/// Stores an object of random bytes, and returns its name.
pub(super) fn put_object(daemon: &Daemon, mib: usize) -> String {
    let path = daemon.home().join("object");
    let (mut file, mut chunk) = (BufWriter::new(File::create(&path).unwrap()), vec![0; 1 << 20]);
    let mut rng = fastrand::Rng::with_seed(daemon.process.id().into());
    for _ in 0..mib {
        rng.fill(&mut chunk);
        file.write_all(&chunk).unwrap();
    }
    drop(file);
    let name = run(daemon, &["put", path.to_str().unwrap()]);
    std::fs::remove_file(path).unwrap();
    name.trim().to_owned()
}

pub(super) fn root(daemon: &Daemon) -> serde_json::Value {
    daemon.row("collection root bulk")["root"].take()
}

/// The CPU time of a process, or of `self`, counting threads that have ended.
pub(super) fn cpu_time(process: impl std::fmt::Display) -> Duration {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    let ticks: u64 = fields.skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum();
    Duration::from_millis(ticks * 10)
}

pub(super) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
