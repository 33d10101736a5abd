//! A relay's memory, while players come and go.

use std::collections::VecDeque;
use std::thread::sleep;
use std::time::Duration;

use namecast_tests::{Daemon, Process, free_port};

use crate::play::{headless, report};

const PROCESSES: usize = 10;
const TURN: Duration = Duration::from_secs(10);
const TURNS: usize = 90;
/// The turns after which every table has seen its first entries expire.
const WARM_TURNS: usize = 18;
/// Few enough for the content store to fill early in the run.
const CS_PACKETS: u64 = 2048;

/// Fifty bots in ten processes. The oldest process is replaced every ten seconds, and every other
/// one goes without a goodbye.
#[test]
#[ignore = "takes 15 minutes"]
fn a_relay_stops_growing_once_its_content_store_is_full() {
    let address = format!("127.0.0.1:{}", free_port());
    let relay = Daemon::start(&["--listen", &address, "--cs-packets", &CS_PACKETS.to_string()]);
    let join = || headless(&["--world", "pond", "--bots", "5", "--peer", &address]);
    let mut players: VecDeque<Process> = (0..PROCESSES).map(|_| join()).collect();

    let mut when_full = Vec::new();
    for turn in 1..=TURNS {
        sleep(TURN);
        let mut oldest = players.pop_front().unwrap();
        if turn % 2 == 0 {
            let report = report(&oldest.terminate());
            assert!(report["remote_players_seen"].as_u64().unwrap() > 0, "{report}");
        } else {
            oldest.kill();
        }
        players.push_back(join());

        let status = report(&Process::spawn(relay.command().args(["status", "--json"])).wait());
        let (cached, resident) = (status["cs"].as_u64().unwrap(), relay.process.resident_kib());
        println!("{:4} s  {resident} KiB  {cached} cached", turn as u64 * TURN.as_secs());
        if !when_full.is_empty() || (cached >= CS_PACKETS && turn >= WARM_TURNS) {
            when_full.push(resident);
        }
    }
    assert!(when_full.len() >= TURNS / 2, "the content store filled late or never");
    let (first, peak) = (when_full[0], *when_full.iter().max().unwrap());
    let growth = 100.0 * (peak - first) as f64 / first as f64;
    println!("from {first} KiB to at most {peak} KiB: {growth:.1}%");
    assert!(growth <= 5.0);
}
