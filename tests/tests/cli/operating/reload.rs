//! SIGHUP, and `peer`.

use std::fs;

use namecast_tests::{Daemon, eventually, free_port};
use serde_json::json;
use tempfile::{NamedTempFile, tempdir};

use super::{key_of, mentions, wait_for_row};
use crate::cli::shell::{Shell, assert_has, column, config, relay};

/// Saves new settings, and waits until the daemon logs `answer` to them.
#[track_caller]
fn reload(daemon: &mut Daemon, file: &NamedTempFile, settings: &str, answer: &str) {
    fs::write(file, settings).unwrap();
    daemon.process.signal("HUP");
    daemon.process.wait_for_log(answer);
}

fn wait_for_callers(relay: &Daemon, count: usize) {
    wait_for_row(relay, "status", |status| status["callers"] == count);
}

fn wait_for_ping(from: &Daemon, to: &Daemon) {
    let ping = format!("ping {} -c 1 --timeout 0.5", key_of(to));
    eventually("an answer", || from.run(&ping).status.success().then_some(()));
}

#[test]
fn peers_come_and_go_with_no_restart() {
    let ((relay, address), leaf) = (relay(&[]), Daemon::start(&["--leaf"]));
    for _ in 0..2 {
        leaf.ok(&format!("peer add {address}"));
    }
    wait_for_ping(&leaf, &relay);
    let expected = json!({ "address": format!("quic://{address}"), "up": true, "error": null });
    assert_eq!(leaf.row("peer ls"), expected);

    leaf.ok(&format!("peer rm quic://{address}"));
    wait_for_callers(&relay, 0);
    assert!(leaf.rows("peer ls").is_empty());
    assert_has(&leaf.fails(1, &format!("peer rm {address}")), "does not dial");
    leaf.fails(2, "peer add gopher://127.0.0.1");
}

#[test]
fn a_reload_changes_only_the_file_s_peers() {
    let [old, new, flagged, added] = [(); 4].map(|()| format!("quic://127.0.0.1:{}", free_port()));
    let (file, flag) = config(&format!("peer = ['{old}', '{flagged}']"));
    let mut daemon = Daemon::start(&[&flag, "--peer", &flagged]);
    daemon.ok(&format!("peer add {added}"));
    reload(&mut daemon, &file, &format!("\u{feff}peer = ['{new}']\r\n"), "and changed peer");
    assert_eq!(column(&daemon.rows("peer ls"), "address"), [flagged, added, new]);
}

#[test]
fn a_reload_shuts_out_and_admits_and_leaves_other_links_alone() {
    let (file, flag) = config("");
    let (mut relay, address) = relay(&[&flag]);
    let [friend, other] = [(); 2].map(|()| Daemon::start(&["--leaf", "--peer", &address]));
    let [friend_key, other_key] = [&friend, &other].map(key_of);
    [&friend, &other].into_iter().for_each(|leaf| wait_for_ping(leaf, &relay));
    let face =
        |relay: &Daemon| wait_for_row(relay, "faces", |it| it["peer"] == *friend_key)["id"].take();
    let before = face(&relay);

    let closed = format!("routers = []\nallow = ['{friend_key}']");
    reload(&mut relay, &file, &closed, "and changed allow, routers");
    wait_for_row(&other, "peer ls", |peer| mentions(&peer["error"], "it is closed"));
    other.fails(1, &format!("ping {friend_key} -c 1 --timeout 0.5"));

    let author = other.ok("key show");
    let both = format!("routers = []\nallow = ['{friend_key}', '{author}']");
    reload(&mut relay, &file, &both, "and changed allow");
    wait_for_ping(&other, &friend);
    wait_for_callers(&relay, 2);
    assert_eq!(face(&relay), before);

    reload(&mut relay, &file, &closed, "and changed allow");
    wait_for_row(&relay, "faces", |it| it["peer"] == *other_key && it["refusal"].is_string());
}

#[test]
fn a_reload_makes_a_router_of_a_leaf() {
    let (file, flag) = config("routers = []");
    let (mut relay, address) = relay(&[&flag, "-v"]);
    let other = Daemon::start(&["--peer", &address]);
    relay.process.wait_for_log("in use as Downlink");
    reload(&mut relay, &file, &format!("routers = ['{}']", key_of(&other)), "changed routers");
    relay.process.wait_for_log("in use as Peer");
}

#[test]
fn a_reload_starts_keeping_what_is_already_in_use_and_stops_for_what_is_new() {
    let (file, flag) = config("");
    // The other router offers `notes` for its own keeper before this one wants it.
    let (first, address) = relay(&["--keep", "notes"]);
    let (writer, mut relay) =
        (Daemon::start(&["--peer", &address]), Daemon::start(&[&flag, "--peer", &address]));
    writer.ok("collection put notes/a x 1 --wait");
    let has = |daemon: &Daemon, name: &str| {
        daemon.rows("collection ls").iter().any(|it| it["name"] == name && it["entries"] == 1)
    };
    assert!(has(&first, "notes/a") && !has(&relay, "notes/a"));

    reload(&mut relay, &file, "keep = ['notes']", "and changed keep");
    eventually("the copy", || has(&relay, "notes/a").then_some(()));

    reload(&mut relay, &file, "keep = ['other']", "and changed keep");
    writer.ok("collection put notes/b x 1 --wait");
    writer.ok("collection put other x 1 --wait");
    assert!(has(&relay, "notes/a") && has(&relay, "other") && !has(&relay, "notes/b"));
}

#[test]
fn a_bad_file_changes_nothing_and_status_says_so_until_it_is_mended() {
    let peer = format!("peer = ['127.0.0.1:{}']", free_port());
    let (file, flag) = config(&peer);
    let mut daemon = Daemon::start(&[&flag]);
    let warnings = |daemon: &Daemon| daemon.row("status")["warnings"].to_string();
    reload(&mut daemon, &file, "peer = []\nalow = []", "kept the old settings");
    assert_has(&warnings(&daemon), "unknown field `alow`");
    assert_eq!(daemon.rows("peer ls").len(), 1);

    let fixed = format!("{peer}\nleaf = true\n[limits]\nfaces = 9");
    for _ in 0..2 {
        reload(&mut daemon, &file, &fixed, "restart the daemon to change leaf, [limits]");
    }
    assert_has(&warnings(&daemon), "restart the daemon");
    reload(&mut daemon, &file, &peer, "and changed nothing");
    assert_eq!(warnings(&daemon), "[]");
}

#[test]
fn settings_that_came_through_a_pipe_are_not_taken_for_an_empty_file() {
    let home = tempdir().unwrap();
    let mut daemon = home.path().spawn("daemon --config -");
    daemon.write_line("allow = []");
    daemon.close_stdin();
    daemon.wait_for_line("ready");
    daemon.signal("HUP");
    daemon.wait_for_log("kept the old settings: - is not a file");
}
