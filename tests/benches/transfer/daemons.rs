//! Running daemons and reading what they cost.

use std::time::Duration;

use namecast_tests::{Daemon, free_port};

/// A daemon that listens, and its address.
pub(crate) fn source() -> (Daemon, String) {
    let address = format!("127.0.0.1:{}", free_port());
    (Daemon::start(&["--listen", &address]), address)
}

pub(crate) fn run(daemon: &Daemon, arguments: &[&str]) -> String {
    let output = daemon.command().args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The CPU time of a process, or of `self`, counting threads that have ended.
pub(crate) fn cpu_time(process: impl std::fmt::Display) -> Duration {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    let ticks: u64 = fields.skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum();
    Duration::from_millis(ticks * 10)
}
