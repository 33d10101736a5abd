//! Members of a topic.

use namecast_tests::{Process, Shell, Version};
use tempfile::tempdir;

use crate::network::*;

fn is_heard(mut publisher: Process, mut subscriber: Process) {
    for line in ["first", "second", &"large".repeat(1600)] {
        publisher.write_line(line);
        subscriber.wait_for_json(|event| event["value"] == line);
    }
    assert!(publisher.wait().status.success());
    subscriber.wait_for_json(|event| event["event"] == "left");
}

#[test]
#[ignore = "needs the release"]
fn a_member_is_heard_and_seen_to_leave_across_a_relay() {
    across_each_relay(|first, last| {
        is_heard(first.spawn("pub chat"), last.spawn("sub chat --json"))
    });
}

#[test]
#[ignore = "needs the release"]
fn commands_meet_without_a_daemon_over_each_transport() {
    let cases = ["quic", "tcp"].into_iter().flat_map(|scheme| PAIRS.map(|pair| (scheme, pair)));
    each(cases, |(scheme, [speaker, listener])| {
        let (home, address) = (tempdir().unwrap(), format!("{scheme}://{}", loopback()));
        let run = |version: Version, arguments: &[&str]| {
            let mut command = version.namecast();
            Process::spawn(command.arg("--home").arg(home.path()).args(arguments).arg(&address))
        };
        let subscriber = run(listener, &["sub", "chat", "--json", "--listen"]);
        is_heard(run(speaker, &["pub", "chat", "--peer"]), subscriber);
    });
}

#[test]
#[ignore = "needs the release"]
fn a_released_leaf_on_quic_meets_a_current_one_on_a_websocket() {
    let websocket = format!("ws://{}", loopback());
    let (_relay, quic) = relay(Version::Current, &["--listen", &websocket]);
    let old = dialling(Version::Released, &quic, &["--leaf"]);
    let new = dialling(Version::Current, &websocket, &["--leaf"]);
    is_heard(old.spawn("pub there"), new.spawn("sub there --json"));
    is_heard(new.spawn("pub back"), old.spawn("sub back --json"));
}

#[test]
#[ignore = "needs the release"]
fn a_pattern_hears_a_released_publisher_behind_a_released_router() {
    let (_old, address) = relay(Version::Released, &[]);
    let sensor = dialling(Version::Released, &address, &["--leaf"]);
    let new = dialling(Version::Current, &address, &[]);
    is_heard(sensor.spawn("pub site/a"), new.spawn("sub --match site/* --json"));
    let leaf = dialling(Version::Current, &address, &["--leaf"]);
    assert!(leaf.run("sub --match site/* --once").stderr.contains("first release"));
}

#[test]
#[ignore = "needs the release"]
fn large_values_and_calls_cross_a_released_relay() {
    let (old, address) = relay(Version::Released, &[]);
    let [first, last] = [(); 2].map(|()| dialling(Version::Current, &address, &["--leaf"]));
    let (mut publisher, line) = (first.spawn("pub big"), "large".repeat(100_000));
    publisher.write_line(&line);
    assert!(last.ok("sub big --count 1 --raw") == line);
    assert!(old.ok("sub big --count 1").contains("/32=object/"));

    let _server = first.spawn("serve echo -- cat");
    namecast_tests::eventually("a reply", || {
        (last.run("call echo hi").stdout == "hi\n").then_some(())
    });
    assert!(last.fails(1, "call other").contains("nobody serves"));
}
