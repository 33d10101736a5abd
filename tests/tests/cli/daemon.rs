//! Starting, configuring and stopping the daemon.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use namecast::Interest;
use namecast_tests::{Daemon, PlainClient, eventually};
use tempfile::tempdir;

use crate::cli::shell::{Shell, assert_has, config, publisher, relay, text};

#[test]
fn status_counts_and_the_node_keeps_its_key_after_a_crash() {
    let mut daemon = Daemon::start(&[]);
    let status = daemon.row("status");
    assert_eq!([&status["pit"], &status["cs"], &status["counters"]["forged"]], [0, 0, 0]);
    assert!(status["faces"].is_u64(), "{status}");
    assert_eq!(status["listen"], serde_json::json!([daemon.address()]));
    assert_has(&daemon.ok("status"), &text(&status["node"]));

    daemon.process.kill();
    assert_has(&daemon.fails(1, "status"), "no daemon is running");
    daemon.restart();
    assert_eq!(daemon.row("status")["node"], status["node"]);
}

#[test]
fn drops_and_refusals_are_logged_only_when_asked_for() {
    let log = |flags: &[&str]| {
        let mut daemon = Daemon::start(flags);
        let mut client = PlainClient::connect(&daemon.socket());
        client.send(b"\x05\x00");
        client.send(Interest::builder(&"/nowhere".parse().unwrap()).build(1).unwrap().wire());
        client.receive();
        daemon.process.terminate().stderr
    };
    assert_eq!(log(&[]), "");
    let verbose = log(&["-v"]);
    for line in ["opened face", "dropped a malformed frame", "Nacked /nowhere"] {
        assert_has(&verbose, line);
    }
}

#[test]
fn only_the_owner_may_open_the_control_socket() {
    let daemon = Daemon::start(&[]);
    let mode = fs::metadata(daemon.home().join("control.sock")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn sigterm_stops_it_cleanly_under_a_running_command() {
    let mut daemon = Daemon::start(&[]);
    daemon.ok("collection put notes a 1");
    let mut watcher = daemon.spawn("collection watch notes");
    watcher.wait_for_line("1");

    let finished = daemon.process.terminate();
    assert!(finished.status.success() && finished.stderr.is_empty(), "{finished:?}");
    assert!(!daemon.socket().exists() && !daemon.home().join("control.sock").exists());
    assert_has(&watcher.wait().stderr, "the daemon stopped");
}

#[test]
fn sighup_without_a_config_file_is_reported_and_survived() {
    let mut daemon = Daemon::start(&[]);
    daemon.process.signal("HUP");
    daemon.process.wait_for_log("ignored SIGHUP");
    daemon.ok("status");
}

#[test]
#[cfg(target_os = "linux")]
fn a_home_s_path_may_be_longer_than_a_socket_s() {
    let folder = tempdir().unwrap();
    let home = folder.path().join("long".repeat(40));
    assert_has(&home.fails(1, "status"), "no daemon is running");
    let mut daemon = home.spawn("daemon");
    let ready = daemon.wait_for_line("ready");
    home.ok("collection put notes a 1");

    let (_, address) = ready.split_once("listen=").unwrap();
    let mut publisher = folder.path().spawn(&format!("pub chat --peer {address}"));
    publisher.write_line("hello");
    assert_has(&home.ok("sub chat --count 1"), "hello");
    assert!(home.join("namecast.sock").exists());
    assert!(daemon.terminate().status.success());
    assert!(!home.join("namecast.sock").exists() && !home.join("control.sock").exists());
}

#[test]
fn a_second_daemon_is_refused_and_the_first_serves_on() {
    let daemon = Daemon::start(&[]);
    assert_has(&daemon.fails(1, "daemon"), &daemon.home().display().to_string());
    daemon.ok("status");
    assert!(daemon.socket().exists());
}

#[test]
fn the_config_file_is_read_as_editors_save_it() {
    let (_file, flag) = config("\u{feff}# mine\r\nroot = \"/lab\"\r\nleaf = true\r\n");
    let status = Daemon::start(&[&flag]).row("status");
    assert_eq!(status["root"], "/lab");
    assert_eq!(status["leaf"], true);
}

#[test]
fn a_bad_config_file_is_refused_by_line_and_key() {
    let home = tempdir().unwrap();
    for (text, cause) in [
        ("lan = false\nlistne = []", "unknown field `listne`"),
        ("[limits]\npendng = 5", "unknown field `pendng`"),
        ("\nallow = [\"nobody\"]", "52"),
    ] {
        let (_file, flag) = config(text);
        let error = home.path().fails(1, &format!("daemon {flag}"));
        assert_has(&error, cause);
        assert_has(&error, "line 2");
    }
}

#[test]
fn a_pinned_peer_must_hold_its_key() {
    let (relay, address) = relay(&[]);
    let (node, other) = (text(&relay.row("status")["node"]), relay.ok("key show"));
    let right = Daemon::start(&["--peer", &format!("{node}@{address}")]);
    let wrong = Daemon::start(&["--peer", &format!("{other}@{address}")]);

    eventually("the link", || {
        right.run(&format!("ping {node} -c 1")).status.success().then_some(())
    });
    let peer = |daemon: &Daemon| daemon.row("status")["peers"][0].take();
    let error = eventually("a refusal", || peer(&wrong)["error"].as_str().map(str::to_owned));
    assert_has(&error, "key");
    assert_eq!([&peer(&right)["up"], &peer(&wrong)["up"]], [true, false]);
}

#[test]
fn a_closed_relay_serves_listed_keys_and_guests_of_listed_owners() {
    let address = format!("127.0.0.1:{}", namecast_tests::free_port());
    let [member, stranger] = [(); 2].map(|()| Daemon::start(&["--leaf", "--peer", &address]));
    let status = member.row("status");
    let (_file, flag) =
        config(&format!("listen = [\"{address}\"]\nrouters = []\nallow = [{}]", status["author"]));
    let relay = Daemon::start(&[&flag]);
    let ping = format!("ping {} -c 1 --timeout 0.5", text(&relay.row("status")["node"]));

    eventually("the member's link", || member.run(&ping).status.success().then_some(()));
    stranger.fails(1, &ping);
    eventually("the reason", || stranger.ok("status").contains("it is closed to").then_some(()));
    eventually("the member's admission", || member.ok("status").contains("is up").then_some(()));
    let _local = publisher(&relay, "chat", "its own commands still work");

    member.ok("collection create club --owned");
    member.ok("collection put club motto hello");
    let invite = member.ok("collection invite club");
    let guest = Daemon::start(&["--leaf"]);
    guest.ok(&format!("collection join {invite}"));
    assert_has(&guest.ok("collection watch club --count 1"), "hello");
}
