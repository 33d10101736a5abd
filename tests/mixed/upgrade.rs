//! One home, used by both versions.

use std::fs;

use namecast_tests::Version::{Current, Released};
use namecast_tests::{Daemon, Shell};

use crate::network::*;

#[test]
#[ignore = "needs the release"]
fn a_home_of_the_release_opens_whole_after_a_stop_or_a_crash() {
    each(["TERM", "KILL"], |signal| {
        let (owner, _) = relay(Released, &[]);
        owner.ok("collection create team --owned --retention 86400");
        let mut daemon = Daemon::start_version(Released, &[]);
        daemon.ok(&format!("collection join {}", owner.ok("collection invite team")));
        daemon.ok("collection put team before 1 --wait 60");
        let large = file(&daemon, "large", &large_text());
        daemon.ok(&format!("collection put notes large --file {large}"));
        for change in ["put notes gone x", "rm notes gone", "append notes log one"] {
            daemon.ok(&format!("collection {change}"));
        }
        let object = daemon.ok(&format!("put {}", file(&daemon, "pinned", "pinned")));
        let state = |daemon: &Daemon| {
            let roots = ["team", "notes"].map(|name| {
                let row = daemon.row(&format!("collection root {name}"));
                ["slice", "root", "entries", "owner", "retention_s"].map(|field| row[field].clone())
            });
            (roots, daemon.ok("key show"), daemon.row("status")["node"].clone())
        };
        let before = state(&daemon);

        daemon.process.signal(signal);
        daemon.process.wait();
        daemon.version = Current;
        daemon.restart();
        assert_eq!(state(&daemon), before);
        assert!(daemon.ok("collection get notes large") == large_text());
        let copy = daemon.home().join("copy");
        daemon.ok(&format!("get {object} -o {}", copy.display()));
        assert_eq!(fs::read_to_string(copy).unwrap(), "pinned");
        // Only the stored invite says where the owner is.
        daemon.ok("collection put team after 2 --wait 60");
        converge("team", 2, &[&owner, &daemon]);
    });
}

#[test]
#[ignore = "needs the release"]
fn the_release_refuses_a_newer_home_and_leaves_it_alone() {
    let mut daemon = Daemon::start(&[]);
    daemon.ok("collection put notes key value");
    daemon.process.terminate();
    let store = daemon.home().join("store.redb");
    let before = fs::read(&store).unwrap();
    daemon.version = Released;
    assert!(daemon.fails(1, "daemon").contains("from a newer Namecast"));
    assert!(fs::read(store).unwrap() == before);

    daemon.version = Current;
    daemon.restart();
    assert_eq!(daemon.ok("collection get notes key"), "value");
}

#[test]
#[ignore = "needs the release"]
fn commands_work_with_a_daemon_of_the_other_version() {
    each(PAIRS, |[running, commands]| {
        let (mut daemon, _) = relay(running, &[]);
        daemon.version = commands;
        for command in ["status", "faces", "routes", "ls", "collection ls"] {
            daemon.rows(command);
        }

        let mut publisher = daemon.spawn("pub chat");
        publisher.write_line("hello");
        assert_eq!(daemon.rows("sub chat --count 1").last().unwrap()["value"], "hello");

        daemon.ok("collection create team --owned");
        daemon.ok("collection invite team");
        let line = file(&daemon, "line", r#"{"path": "imported", "value": "1"}"#);
        daemon.ok(&format!("collection import team {line}"));
        for change in ["put team key value", "append team log line", "rm team imported"] {
            daemon.ok(&format!("collection {change}"));
        }
        assert_eq!(daemon.ok("collection get team key"), "value");
        assert_eq!(daemon.rows("collection ls team").len(), 2);
        assert_eq!(daemon.rows("collection watch team --count 2").len(), 2);

        let large = file(&daemon, "large", &large_text());
        daemon.ok(&format!("collection put team large --file {large}"));
        assert!(daemon.ok("collection get team large") == large_text());
        let (object, copy) = (daemon.ok(&format!("put {large}")), daemon.home().join("copy"));
        daemon.ok(&format!("get {object} -o {}", copy.display()));
        assert!(fs::read_to_string(copy).unwrap() == large_text());
        daemon.ok(&format!("rm {object}"));
        daemon.ok("collection leave team");
    });
}
