//! Who connected, who was refused and why, as both ends show it.

use namecast_tests::{Daemon, eventually};
use serde_json::Value;

use super::{key_of, mentions, wait_for_row};
use crate::cli::shell::{Shell, assert_has, config, relay};

/// Waits until `daemon` shows its face to `peer` as refused for `reason`, and its status agrees.
#[track_caller]
fn assert_refused(daemon: &Daemon, peer: &str, reason: &str) {
    let is_it = |row: &Value, field| row["peer"] == peer && mentions(&row[field], reason);
    assert_eq!(wait_for_row(daemon, "faces", |face| is_it(face, "refusal"))["up"], false);
    let status = wait_for_row(daemon, "status", |status| is_it(&status["refused"][0], "reason"));
    assert_eq!(status["refused"].as_array().unwrap().len(), 1);
    for command in ["faces", "status"] {
        eventually(command, || daemon.ok(command).contains(reason).then_some(()));
    }
}

fn wait_until_down(daemon: &Daemon, reason: &str) {
    assert_eq!(wait_for_row(daemon, "peer ls", |it| mentions(&it["error"], reason))["up"], false);
}

#[test]
fn a_caller_is_named_in_status_and_in_the_log() {
    let (mut relay, address) = relay(&["-v"]);
    let leaf = Daemon::start(&["--leaf", "--peer", &address]);
    let key = key_of(&leaf);
    relay.process.wait_for_log(&format!("{key} has connected"));
    let status = wait_for_row(&relay, "status", |status| status["callers"] == 1);
    assert_eq!(status["newest_callers"][0]["peer"], *key);
    assert_eq!(status["refused"], serde_json::json!([]));
    assert_has(&relay.ok("status"), &format!("{key} at quic://127.0.0.1:"));
}

#[test]
fn a_stranger_to_a_closed_relay_is_not_up_at_either_end_and_is_remembered() {
    let (_file, flag) = config("allow = []");
    let (mut relay, address) = relay(&[&flag, "-v"]);
    let mut stranger = Daemon::start(&["--leaf", "--peer", &address]);
    let key = key_of(&stranger);
    assert_refused(&relay, &key, "this node is closed");
    assert_refused(&stranger, &key_of(&relay), "it is closed to this node");
    wait_until_down(&stranger, "it is closed to this node");
    assert_eq!(relay.row("status")["callers"], 0);

    stranger.process.terminate();
    assert_has(&relay.process.wait_for_log("was refused: this node is closed"), &key);
    assert_eq!(relay.row("status")["refused"][0]["peer"], *key);
}

#[test]
fn a_node_with_another_root_is_not_up_at_either_end() {
    for role in [&["--leaf"][..], &[]] {
        let (relay, address) = relay(&[]);
        let other = Daemon::start(&[role, &["--root", "/lab", "--peer", &address]].concat());
        assert_refused(&relay, &key_of(&other), "it has the root /lab");
        assert_refused(&other, &key_of(&relay), "it has the root /nc");
        wait_until_down(&other, "the same --root");
    }
}

#[test]
fn a_peer_on_a_unix_socket_is_down_if_its_root_differs() {
    let relay = Daemon::start(&["--root", "/lab"]);
    let [same, other] =
        ["/lab", "/nc"].map(|root| Daemon::start(&["--root", root, "--peer", &relay.address()]));
    wait_until_down(&other, "it has the root /lab");
    wait_for_row(&same, "routes", |route| mentions(&route["prefix"], &key_of(&relay)));
    assert_eq!(same.row("peer ls")["up"], true);
}

#[test]
fn a_relay_that_is_not_a_listed_router_is_down() {
    let (_relay, address) = relay(&[]);
    let (_file, flag) = config("routers = []");
    let leaf = Daemon::start(&[&flag, "--leaf", "--peer", &address]);
    wait_until_down(&leaf, "not among this node's `routers`");
}

#[test]
fn a_caller_that_finds_no_free_face_is_listed_once() {
    let (_file, flag) = config("[limits]\nfaces = 0");
    let (mut relay, address) = relay(&[&flag, "-v"]);
    let leaf = Daemon::start(&["--leaf", "--peer", &address]);
    for _ in 0..2 {
        relay.process.wait_for_log("was refused: all of this node's faces");
    }
    let refused = relay.row("status")["refused"].take();
    let [only] = &refused.as_array().unwrap()[..] else { panic!("{refused}") };
    assert_eq!(only["peer"], *key_of(&leaf));
}
