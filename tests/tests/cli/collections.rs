//! `collection`, `put` and `get`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use namecast_tests::{Daemon, eventually};
use serde_json::Value;

use crate::cli::shell::{Shell, assert_has, column, noise, pair, relay};

fn converge(name: &str, entries: u64, daemons: [&Daemon; 2]) {
    eventually("one root hash", || {
        let [one, other] = daemons.map(|daemon| daemon.row(&format!("collection root {name}")));
        (one["root"] == other["root"] && one["entries"] == entries).then_some(())
    });
}

#[test]
fn entries_are_written_read_watched_and_removed_across_daemons() {
    let (ann, bob) = pair();
    bob.ok("collection join notes");
    let mut watcher = bob.spawn("collection watch notes --json");
    ann.ok("collection put notes today milk --wait 60");
    let entry = watcher.wait_for_json(|_| true);
    assert_eq!(entry["author"], *ann.ok("key show"));
    assert_eq!([&entry["path"], &entry["value"]], ["today", "milk"]);

    bob.ok("collection put notes today bread");
    converge("notes", 2, [&ann, &bob]);
    assert_eq!(ann.ok("collection get notes today"), "bread");

    bob.ok("collection rm notes today");
    assert_eq!(watcher.wait_for_json(|change| change["event"] == "removed")["path"], "today");
    assert_has(&bob.fails(1, "collection get notes today"), "has nothing at today");
}

#[test]
fn a_first_read_sees_what_others_hold_and_a_first_write_beats_it() {
    let (ann, bob) = pair();
    for (name, value) in [("todo", "old"), ("todo", "older"), ("plan", "old")] {
        ann.ok(&format!("collection put {name} k {value}"));
    }
    bob.ok("collection put todo k new --wait 60");
    assert_eq!(ann.ok("collection get todo k"), "new");
    bob.ok("collection join plan");
    assert_eq!(bob.ok("collection get plan k"), "old");
    assert_has(&bob.fails(1, "collection ls typo"), "nobody who does has answered");
}

#[test]
fn replicas_and_logs_outlive_a_crash_until_they_are_left() {
    let mut daemon = Daemon::start(&[]);
    for line in ["one", "two", "-3"] {
        daemon.ok(&format!("collection append notes chat {line}"));
    }
    daemon.restart();
    assert_eq!(column(&daemon.rows("collection ls notes"), "value"), ["one", "two", "-3"]);
    assert_eq!(column(&daemon.rows("collection ls"), "name"), ["notes"]);

    for command in ["get", "rm"] {
        assert_has(&daemon.fails(1, &format!("collection {command} notes chat")), "is a log");
    }

    daemon.ok("collection leave notes");
    assert_has(&daemon.fails(1, "collection leave notes"), "keeps no collection");
    daemon.restart();
    assert_eq!(daemon.ok("collection ls --json"), "");
}

#[test]
fn an_import_is_all_or_nothing() {
    let daemon = Daemon::start(&[]);
    let file = daemon.home().join("notes.jsonl");
    let import = format!("collection import notes {}", file.display());
    let good = "\u{feff}{\"path\":\"a\",\"value\":\"1\"}\r\n\r\n{\"path\":\"b\",\"value\":\"\\u001b\"}\r\n";

    fs::write(&file, format!("{good}{{\"path\":\"c\"")).unwrap();
    assert_has(&daemon.fails(1, &import), "line 4");
    let too_long = format!("{good}{{\"path\":\"{}\",\"value\":\"\"}}", "c".repeat(9000));
    fs::write(&file, too_long).unwrap();
    assert_has(&daemon.fails(1, &import), "line 4");
    assert_eq!(daemon.ok("collection ls --json"), "");

    fs::write(&file, good).unwrap();
    assert_eq!(daemon.row(&import)["imported"], 2);
    assert_eq!(column(&daemon.rows("collection ls notes"), "value"), ["1", "\x1b"]);
    assert_has(&daemon.ok("collection ls notes"), r"\u{1b}");
}

#[test]
fn an_owner_invites_grants_and_revokes() {
    let (owner, _) = relay(&[]);
    let [reader, writer] = [(); 2].map(|()| Daemon::start(&[]));
    assert_eq!(owner.row("collection create team --owned")["owner"], *owner.ok("key show"));

    writer.ok(&format!("collection join {}", owner.ok("collection invite team")));
    writer.ok("collection put team from writer --wait 60");
    reader.ok(&format!("collection join {}", owner.ok("collection invite team --read-only")));
    assert_has(&reader.fails(1, "collection put team from reader"), "grant");

    owner.ok(&format!("collection grant team {}", reader.ok("key show")));
    let put = || reader.run("collection put team from reader").status.success().then_some(());
    eventually("the grant", put);
    converge("team", 2, [&owner, &reader]);
    owner.ok(&format!("collection revoke team {}", writer.ok("key show")));
    converge("team", 1, [&owner, &reader]);
    assert_eq!(column(&reader.rows("collection ls team"), "value"), ["reader"]);
}

#[test]
fn a_relay_keeps_a_collection_after_its_author_is_gone() {
    let (_relay, address) = relay(&["--keep", "team"]);
    let leaf = || Daemon::start(&["--leaf", "--peer", &address]);
    leaf().ok("collection put team/notes today milk --wait 60");
    let reader = leaf();
    assert_eq!(reader.row("collection watch team/notes --count 1")["value"], "milk");
    assert_has(&reader.fails(1, "collection put other a b --wait 0.3"), "no other replica");
}

#[test]
fn diff_names_the_entries_that_differ() {
    let [here, there] = [(); 2].map(|()| Daemon::start(&[]));
    here.ok("collection put notes a 1");
    let saved = here.home().join("saved.jsonl");
    fs::write(&saved, here.ok("collection ls notes --json")).unwrap();
    assert_eq!(here.ok(&format!("collection diff notes {}", saved.display())), "");

    there.ok("collection put notes b 2");
    let diff = here.run(&format!("collection diff notes {} --json", there.home().display()));
    assert_eq!(diff.status.code(), Some(1));
    let rows: Vec<Value> = diff.stdout.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(column(&rows, "path"), ["a", "b"]);
    assert_eq!([&rows[0]["here"]["value"], &rows[1]["there"]["value"]], ["1", "2"]);
    assert!(rows[0]["there"].is_null() && rows[1]["here"].is_null());
}

#[test]
fn a_file_crosses_to_another_daemon_as_an_object_and_as_a_value() {
    let (ann, bob) = pair();
    let content = noise(300_000);
    let (original, copy) = (ann.home().join("original"), bob.home().join("copy"));
    fs::write(&original, &content).unwrap();

    let name = ann.ok(&format!("put {}", original.display()));
    bob.ok(&format!("get {name} -o {}", copy.display()));
    assert!(fs::read(&copy).unwrap() == content);

    bob.ok("collection join album");
    ann.ok(&format!("collection put album cover --file {} --wait 60", original.display()));
    assert!(bob.bytes("collection get album cover") == content);
    assert_has(&ann.fails(1, "put /no/such/file"), "cannot read /no/such/file");
}

#[test]
fn get_keeps_the_mode_of_the_file_that_it_replaces_and_a_link_to_it() {
    let daemon = Daemon::start(&[]);
    let [original, secret, link] = ["original", "secret", "link"].map(|it| daemon.home().join(it));
    fs::write(&original, "new").unwrap();
    let name = daemon.ok(&format!("put {}", original.display()));
    symlink(&secret, &link).unwrap();
    for (mode, output) in [(0o600, &secret), (0o750, &link), (0o400, &secret)] {
        fs::write(&secret, "old").unwrap();
        fs::set_permissions(&secret, fs::Permissions::from_mode(mode)).unwrap();
        daemon.ok(&format!("get {name} -o {}", output.display()));
        assert_eq!(fs::read_to_string(&secret).unwrap(), "new");
        assert_eq!(secret.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    assert!(link.is_symlink());
}
