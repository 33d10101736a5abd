//! Two processes meet, one eats the other, and one is killed.
#![cfg(unix)]

use std::time::{Duration, Instant};

use namecast_tests::{Daemon, Process, free_port};

use crate::play::{headless, report};

/// One bot in the smallest world, so that any cell that it eats is the other process's.
fn bot(kind: &str, link: &str, address: &str) -> Process {
    headless(&["--world", "drop", "--bot-kind", kind, link, address])
}

fn loopback() -> String {
    format!("127.0.0.1:{}", free_port())
}

fn hunt_then_kill(mut hunter: Process, mut walker: Process) {
    walker.wait_for_log("remote players: 1");
    hunter.wait_for_log("remote players: 1");
    hunter.wait_for_log("cells eaten");
    // The walker has spawned again.
    hunter.wait_for_log("remote players: 1");

    walker.kill();
    let killed = Instant::now();
    hunter.wait_for_log("remote players: 0");
    let lingered = killed.elapsed();
    println!("gone after {lingered:.1?}");
    assert!(lingered < Duration::from_secs(5));

    let report = report(&hunter.terminate());
    assert_eq!(report["remote_players_seen"], 1);
    assert_eq!(report["snapshots_rejected"], 0);
    for field in ["snapshots_verified", "cells_eaten", "bytes_sent", "bytes_received"] {
        assert!(report[field].as_u64().unwrap() > 0, "{field}");
    }
}

#[test]
fn a_host_eats_its_guest_and_forgets_it_once_killed() {
    let host = loopback();
    hunt_then_kill(bot("hunter", "--listen", &host), bot("walker", "--peer", &host));
}

#[test]
fn a_guest_eats_its_host_and_forgets_it_once_killed() {
    let host = loopback();
    hunt_then_kill(bot("hunter", "--peer", &host), bot("walker", "--listen", &host));
}

#[test]
fn two_leaves_of_a_daemon_do_the_same() {
    let relay = loopback();
    let _daemon = Daemon::start(&["--listen", &relay]);
    hunt_then_kill(bot("hunter", "--peer", &relay), bot("walker", "--peer", &relay));
}

#[test]
fn a_guest_in_the_wrong_world_is_told_the_right_one() {
    let host = loopback();
    let _host = bot("walker", "--listen", &host);
    headless(&["--peer", &host, "--world", "agar"]).wait_for_log(r#"add --world "drop""#);
}

#[test]
fn a_guest_that_names_no_world_enters_its_hosts() {
    let address = loopback();
    let mut host = headless(&["--world", "teams", "--listen", &address]);
    host.wait_for_log("--invite");
    let mut guest = headless(&["--peer", &address]);
    guest.wait_for_log("remote players: 1");
    host.wait_for_log("remote players: 1");
}

#[test]
fn a_private_world_is_found_by_its_invite_and_not_by_its_name() {
    let address = loopback();
    let mut host = headless(&["--world", "drop", "--private", "--listen", &address]);
    let announcement = host.wait_for_log("--invite");
    let mut stranger = bot("walker", "--peer", &address);
    stranger.wait_for_log("connected to");
    let mut friend = headless(&["--invite", announcement.split_whitespace().last().unwrap()]);
    friend.wait_for_log("remote players: 1");
    host.wait_for_log("remote players: 1");
    assert_eq!(report(&stranger.terminate())["remote_players_seen"], 0);
    assert_eq!(report(&host.terminate())["remote_players_seen"], 1);
}
