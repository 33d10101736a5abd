//! Wildcards, retained values, large values and topics with writers.

use namecast_tests::{Daemon, Process, eventually};

use crate::cli::shell::{Shell, assert_has, column, config, noise, publisher, relay, save};

/// Runs a `pub` with this input, to its end.
#[track_caller]
fn publish(daemon: &Daemon, arguments: &str, lines: &[&str]) {
    let mut publisher = daemon.spawn(&format!("pub {arguments}"));
    lines.iter().for_each(|line| publisher.write_line(line));
    let finished = publisher.wait();
    assert!(finished.status.success(), "{finished:?}");
}

fn subscriber(daemon: &Daemon, arguments: &str) -> Process {
    let mut subscriber = daemon.spawn(&format!("sub {arguments} --json"));
    subscriber.wait_for_json(|event| event["event"] == "synced");
    subscriber
}

#[test]
fn one_command_publishes_to_many_topics_and_a_pattern_picks_some() {
    let (_relay, address) = relay(&[]);
    let [near, far] = [(); 2].map(|()| Daemon::start(&["--leaf", "--peer", &address]));
    let mut dashboard = subscriber(&near, "--match site/*/temp");
    let mut sensors = far.spawn("pub --many");
    for line in ["\u{feff}site/a/temp 20 C\r", "", "site/a/wind 3", "site/ü/temp\t23"] {
        sensors.write_line(line);
    }
    let mut heard = [(); 2].map(|()| dashboard.wait_for_json(|event| event["event"] == "update"));
    heard.sort_by_key(|update| update["topic"].to_string());
    assert_eq!(column(&heard, "topic"), ["site/a/temp", "site/ü/temp"]);
    assert_eq!(column(&near.rows("sub --match site/** --once"), "value"), ["20 C", "3", "23"]);
    assert_eq!(column(&near.rows("topics site/a/*"), "topic"), ["site/a/temp", "site/a/wind"]);

    sensors.write_line("novalue");
    assert_has(&sensors.wait().stderr, "line 5: write a topic, a space and a value");
    dashboard.wait_for_json(|event| event["event"] == "left" && event["topic"] == "site/a/temp");
}

#[test]
fn a_name_stays_literal_without_the_flag_and_a_bad_pattern_is_explained() {
    let daemon = Daemon::start(&[]);
    let _members = [publisher(&daemon, "a/+", "plus"), publisher(&daemon, "a/b", "b")];
    let finished = daemon.run("sub a/+ --once");
    assert_has(&finished.stderr, "--match 'a/*'");
    assert!(finished.stdout.ends_with("v1: plus\n") && finished.stdout.lines().count() == 1);
    assert_has(&daemon.fails(2, "sub --match a/#"), "no wildcard");
    assert_has(&daemon.fails(2, "topics a/b*"), "no wildcard");
}

#[test]
fn a_retained_value_outlives_its_sensor_and_a_restart_of_the_relay() {
    let (mut relay, address) = relay(&["--keep", "site"]);
    let [sensor, reader] = [(); 2].map(|()| Daemon::start(&["--leaf", "--peer", &address]));
    publish(&sensor, "site/a/temp --retain", &["19", "20"]);
    publish(&sensor, "--many --retain", &["site/b/temp 5", "site/a/temp 21"]);
    drop(sensor);
    relay.restart();
    let rows = relay.rows("sub --match site/*/temp --once");
    assert_eq!(column(&rows, "value"), ["21", "5"]);
    assert_eq!(rows[0]["retained"], true);
    assert_eq!(relay.row("topics site/a/temp")["members"], 0);

    let mut listener = reader.spawn("sub site/a/temp --json");
    listener.wait_for_json(|event| event["value"] == "21");
    publish(&relay, "site/a/temp --retain", &["22"]);
    listener.wait_for_json(|event| event["value"] == "22");
    assert_eq!(reader.row("sub site/a/temp --once")["value"], "22");

    relay.ok("collection rm site/a/temp/.retained value");
    assert_eq!(column(&relay.rows("sub --match site/** --once"), "topic"), ["site/b/temp"]);
    assert_eq!(column(&relay.rows("topics"), "topic"), ["site/b/temp"]);
}

#[test]
fn retaining_fails_where_no_relay_keeps_the_topic() {
    let daemon = Daemon::start(&["--keep", "other"]);
    let file = save(&daemon, "value", "1");
    assert_has(&daemon.fails(1, &format!("pub site/a --retain --file {file}")), "--keep");
}

#[test]
fn a_large_value_arrives_live_retained_and_sealed() {
    let daemon = Daemon::start(&["--keep", "camera"]);
    let photo = noise(3_000_000);
    let file = save(&daemon, "photo", &photo);
    daemon.ok(&format!("pub camera --retain --file {file}"));
    assert!(daemon.bytes("sub camera --once --raw") == photo);

    daemon.ok("collection create team --private");
    let line = "x".repeat(100_000);
    for flags in ["live", "sealed --private team"] {
        let mut publisher = daemon.spawn(&format!("pub {flags}"));
        publisher.write_line(&line);
        assert!(daemon.ok(&format!("sub {flags} --count 1 --raw")) == line);
        assert_eq!(daemon.rows("topics *").len(), if flags == "live" { 2 } else { 1 });
        publisher.wait();
    }
}

#[test]
fn strangers_cannot_publish_into_a_topic_that_has_writers() {
    let daemon = Daemon::start(&["--keep", "site"]);
    daemon.ok("collection create fleet --owned");
    let [sensor, _stranger] =
        ["sensor", "stranger"].map(|name| daemon.ok(&format!("key new {name}")));
    daemon.ok(&format!("collection grant fleet {sensor}"));
    publish(&daemon, "site/a --writers fleet --key sensor --retain", &["true"]);
    publish(&daemon, "site/a --key stranger --retain", &["false"]);
    let _live = publisher(&daemon, "site/b", "false");
    assert_has(&daemon.fails(1, "pub site/a --writers fleet --key stranger"), "grant");
    for subject in ["site/a", "--match site/*"] {
        assert_eq!(daemon.row(&format!("sub {subject} --writers fleet --once"))["value"], "true");
    }

    let mut dashboard = subscriber(&daemon, "--match site/* --writers fleet");
    let mut member = daemon.spawn("pub site/c --key sensor");
    member.write_line("1");
    dashboard.wait_for_json(|event| event["value"] == "1");
    daemon.ok(&format!("collection revoke fleet {sensor}"));
    dashboard.wait_for_json(|event| event["event"] == "left" && event["topic"] == "site/c");

    daemon.ok("collection put open a b");
    assert_has(&daemon.fails(1, "sub site/a --writers open"), "no owned collection");
}

#[test]
fn a_command_that_its_relay_refuses_fails_and_says_why() {
    let (_file, flag) = config("allow = []");
    let (_relay, address) = relay(&[&flag]);
    let home = tempfile::tempdir().unwrap();
    for command in ["pub a", "sub a --once", "topics", "call a --timeout 2"] {
        assert_has(&home.path().fails(1, &format!("{command} --peer {address}")), "closed to");
    }
    let leaf = Daemon::start(&["--leaf", "--peer", &address]);
    eventually("a warning", || leaf.run("topics").stderr.contains("closed to").then_some(()));
}

#[test]
fn a_newcomer_s_mistakes_get_a_hint() {
    let mut daemon = Daemon::start(&["--keep", "site/#", "--keep", "a"]);
    daemon.process.wait_for_log("needs no wildcard");
    assert_has(&daemon.fails(2, "pub a 21"), "standard input");
    assert_has(&daemon.run("collection append frm log x").stderr, "no collection is called frm");
    assert_eq!(daemon.run("collection append frm log y").stderr, "");
    assert_has(&daemon.fails(1, "collection trim zork log --keep 1"), "no collection called zork");

    let mut old_mac = daemon.spawn("pub --many");
    old_mac.write_line("a 1\rb 2");
    assert_has(&old_mac.wait().stderr, "line 1: it holds a CR");

    publish(&daemon, "a --retain", &["\u{feff}5\r"]);
    assert_eq!(daemon.ok("sub a --once --raw"), "5");
    let (key, invite) = (daemon.ok("key new bob"), daemon.ok("collection invite frm"));
    assert_has(&daemon.fails(1, &format!("call a --from \u{feff}{key}\r")), "nobody serves");
    assert_eq!(daemon.row(&format!("collection join \u{feff}{invite}\r"))["name"], "frm");
}
