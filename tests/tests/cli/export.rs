//! `collection export`, `ls --merged`, and what `import` makes of their output.

use namecast_tests::Daemon;
use serde_json::json;

use crate::cli::shell::{Shell, assert_has, column, noise, object_files, pair, save};

/// A daemon whose collection `x` has two values that were overwritten and one that was removed.
/// Each author wins once, so that no order of keys hides a fault.
fn contested() -> Daemon {
    let (ann, bob) = pair();
    for daemon in [&ann, &bob] {
        daemon.ok("collection join x");
    }
    for (daemon, write) in
        [(&ann, "k old"), (&bob, "k new"), (&bob, "j old"), (&ann, "j new"), (&bob, "gone old")]
    {
        daemon.ok(&format!("collection put x {write} --wait 60"));
    }
    ann.ok("collection rm x gone");
    ann
}

#[test]
fn ls_marks_what_wins_and_only_that_is_imported() {
    let daemon = contested();
    let rows = daemon.rows("collection ls x");
    assert_eq!(column(&rows, "path"), ["gone", "j", "j", "k", "k"]);
    assert!(rows.iter().all(|row| row["wins"] == (row["value"] == "new")), "{rows:?}");
    let table = daemon.ok("collection ls x");
    assert_has(&table, "gone  hidden  old");
    assert_has(&table, "k     wins    new");

    for (copy, command) in [("a", "ls x --json"), ("b", "ls x --merged --json"), ("c", "export x")]
    {
        let file = save(&daemon, "saved", daemon.ok(&format!("collection {command}")));
        assert_eq!(daemon.row(&format!("collection import {copy} {file}"))["imported"], 2);
        for listing in [format!("ls {copy}"), "ls x --merged".to_owned()] {
            let rows = daemon.rows(&format!("collection {listing}"));
            assert_eq!(column(&rows, "path"), ["j", "k"]);
            assert_eq!(column(&rows, "value"), ["new", "new"]);
        }
    }
}

#[test]
fn a_listing_without_marks_is_compared_but_not_imported() {
    let daemon = Daemon::start(&[]);
    daemon.ok("collection put x k v");
    let mut row = daemon.row("collection ls x");
    row.as_object_mut().unwrap().remove("wins").unwrap();
    let file = save(&daemon, "saved", format!("\u{feff}{row}\r\n"));
    daemon.ok(&format!("collection diff x {file}"));
    assert_has(&daemon.fails(1, &format!("collection import y {file}")), "collection export");
}

#[test]
fn an_export_carries_binary_and_large_values_and_logs() {
    let daemon = Daemon::start(&[]);
    let sizes = [0, 8000, 8001, 4 << 20, (4 << 20) + 1];
    for size in sizes {
        let file = save(&daemon, "value", noise(size));
        daemon.ok(&format!("collection put x {size} --file {file}"));
    }
    let long = save(&daemon, "long", noise(5 << 20));
    for line in ["hi", "hi", &format!("--file {long}"), "bye"] {
        daemon.ok(&format!("collection append x 0 {line}"));
    }
    let listing = save(&daemon, "listing", daemon.ok("collection ls x --json"));
    assert_has(&daemon.fails(1, &format!("collection import y {listing}")), "collection export");

    let export = daemon.bytes("collection export x");
    let import = format!("collection import y {}", save(&daemon, "export", &export));
    assert_eq!(daemon.row(&import), json!({ "imported": 9, "known_lines": 0 }));
    assert_eq!(daemon.row(&import), json!({ "imported": 5, "known_lines": 4 }));
    let contents = |name: &str| {
        let rows = daemon.rows(&format!("collection ls {name}")).into_iter();
        let fields = ["event", "path", "value", "value_base64", "object"];
        rows.map(|row| fields.map(|field| row[field].clone())).collect::<Vec<_>>()
    };
    assert_eq!(contents("y"), contents("x"));

    daemon.ok("collection leave x");
    for size in sizes {
        assert!(daemon.bytes(&format!("collection get y {size}")) == noise(size), "{size} bytes");
    }
    daemon.ok("collection leave y");
    namecast_tests::eventually("no objects", || (object_files(&daemon) == 0).then_some(()));
}

#[test]
fn an_import_adds_the_lines_that_a_log_lacks_and_the_last_value_of_a_path() {
    let daemon = Daemon::start(&[]);
    for line in ["a", "other", "b"] {
        daemon.ok(&format!("collection append x log {line}"));
    }
    let lines =
        ["a", "b", "c", "a"].map(|it| json!({ "event": "append", "path": "log", "value": it }));
    let values = ["1", "2"].map(|it| json!({ "path": "k", "value": it }));
    let file: String = lines.iter().chain(&values).map(|line| format!("{line}\n")).collect();
    let import = format!("collection import x {}", save(&daemon, "file", file));
    assert_eq!(daemon.row(&import), json!({ "imported": 3, "known_lines": 2 }));
    assert_eq!(
        column(&daemon.rows("collection ls x"), "value"),
        ["2", "a", "other", "b", "c", "a"]
    );
}

#[test]
fn an_unknown_event_is_imported_as_a_value_and_reported() {
    let daemon = Daemon::start(&[]);
    let file = save(&daemon, "file", r#"{"event": "apend", "path": "k", "value": "v"}"#);
    assert_has(&daemon.run(&format!("collection import x {file}")).stderr, r#""apend" for "put""#);
    assert_eq!(daemon.ok("collection get x k"), "v");
}
