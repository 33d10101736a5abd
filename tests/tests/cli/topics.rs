//! `pub` and `sub`.

use std::io::Write;
use std::process::Stdio;

use namecast::MAX_LARGE_VALUE;
use namecast_tests::{Daemon, free_port};
use tempfile::tempdir;

use crate::cli::shell::{Shell, assert_has, publisher};

#[test]
fn a_subscriber_sees_a_member_join_speak_and_leave() {
    let daemon = Daemon::start(&["--root", "/lab"]);
    let author = daemon.ok("key new alice");
    let mut subscriber = daemon.spawn("sub chat --json");
    subscriber.wait_for_json(|event| event["event"] == "synced");

    let mut alice = daemon.spawn("pub chat --key alice");
    alice.write_line("first");
    alice.write_line("last\r");
    assert!(alice.wait().status.success());

    let joined = subscriber.wait_for_json(|event| event["event"] == "joined");
    assert_eq!(joined["author"], *author);
    let update = subscriber.wait_for_json(|event| event["value"] == "last");
    assert_eq!(update["event"], "update");
    assert_eq!(update["version"], 2);
    assert_eq!(update["feed"], joined["feed"]);
    assert_has(&update["feed"].to_string(), "\"/lab/200=");
    assert_eq!(subscriber.wait_for_json(|event| event["event"] == "left")["author"], *author);
}

#[test]
fn two_commands_meet_without_a_daemon() {
    let (home, address) = (tempdir().unwrap(), format!("127.0.0.1:{}", free_port()));
    // The publisher comes first, so it has to redial and to keep its last line until then.
    let mut publisher = home.path().spawn(&format!("pub chat --peer {address}"));
    publisher.write_line("hello");
    publisher.close_stdin();
    assert_has(&home.path().ok(&format!("sub chat --listen {address} --count 1")), "v1: hello");
    assert!(publisher.wait().status.success());
}

#[test]
fn a_feed_is_followed_above_its_floor() {
    let daemon = Daemon::start(&[]);
    let (mut publisher, feed) = publisher(&daemon, "chat", "one");
    assert_eq!(daemon.row(&format!("sub {feed} --count 1"))["value"], "one");
    let above = format!("sub {feed} --floor 1 --count 1");
    assert_has(&daemon.fails(1, &format!("{above} --timeout 0.3")), "with 0 of 1 received");
    publisher.write_line("two");
    assert_eq!(daemon.row(&above)["value"], "two");
    assert_eq!(daemon.ok(&format!("peek {feed}")), "two");
}

#[test]
fn subscriptions_resume_when_the_daemon_restarts() {
    let mut daemon = Daemon::start(&[]);
    let (mut publisher, _) = publisher(&daemon, "chat", "before");
    let mut subscriber = daemon.spawn("sub chat");
    subscriber.wait_for_line("before");
    daemon.restart();
    publisher.write_line("after");
    subscriber.wait_for_line("after");
}

#[test]
fn a_stranger_s_bytes_stay_text() {
    let daemon = Daemon::start(&[]);
    let mut command = daemon.command();
    let mut publisher = command.args(["pub", "chat"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut input = publisher.stdin.take().unwrap();
    input.write_all(b"\x1b[2J\x07\xff\n").unwrap();

    assert_has(&daemon.ok("sub chat --count 1"), r"v1: \u{1b}[2J\u{7}\xff");
    let update = daemon.rows("sub chat --count 1").pop().unwrap();
    assert_eq!(update["value_base64"], "G1sySgf/");
    assert!(update.get("value").is_none());
    drop(input);
    assert!(publisher.wait().unwrap().success());
}

#[test]
fn a_line_that_is_too_long_is_named_with_the_limit() {
    let daemon = Daemon::start(&[]);
    let mut publisher = daemon.spawn("pub chat");
    publisher.write_line(&"x".repeat(8001));
    publisher.write_line(&"x".repeat(MAX_LARGE_VALUE + 1));
    let finished = publisher.wait();
    assert_eq!(finished.status.code(), Some(1));
    assert_has(&finished.stderr, "line 2");
    assert_has(&finished.stderr, "32 MiB");
}

#[test]
fn pub_gives_up_on_a_link_that_does_not_come() {
    let (home, address) = (tempdir().unwrap(), format!("tcp://127.0.0.1:{}", free_port()));
    let mut publisher = home.path().spawn(&format!("pub chat --peer {address} --timeout 0.3"));
    assert_has(&publisher.wait_for_log("timed out"), "without a link");
    assert_eq!(publisher.wait().status.code(), Some(1));

    Daemon::start(&[]).ok("pub chat --timeout 60");
}
