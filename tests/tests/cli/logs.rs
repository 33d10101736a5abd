//! Logs that a consumer can resume: `collection watch`, `append --lines` and `trim`.

use std::fs;
use std::os::unix::fs::symlink;

use namecast_tests::{Daemon, eventually};

use crate::cli::shell::{Shell, assert_has, column, pair, save, text};

fn append(daemon: &Daemon, name: &str, lines: impl AsRef<[u8]>) {
    daemon
        .ok(&format!("collection append {name} log --lines --file {}", save(daemon, "in", lines)));
}

fn values(daemon: &Daemon, command: &str) -> Vec<String> {
    column(&daemon.rows(command), "value")
}

fn cursor(daemon: &Daemon) -> String {
    daemon.home().join("cursor").display().to_string()
}

#[test]
fn a_consumer_gets_each_line_once_across_its_own_restarts_and_the_daemon_s() {
    let mut daemon = Daemon::start(&[]);
    let watch = format!("collection watch logs --cursor {}", cursor(&daemon));
    append(&daemon, "logs", "1\n2\n3\n");
    assert_eq!(values(&daemon, &format!("{watch} --count 2")), ["1", "2"]);
    daemon.restart();
    append(&daemon, "logs", "4\n");
    assert_eq!(values(&daemon, &format!("{watch} --once")), ["3", "4"]);
    assert_eq!(daemon.ok(&format!("{watch} --once")), "");

    let (before, mut consumer) = (fs::read(cursor(&daemon)).unwrap(), daemon.spawn(&watch));
    append(&daemon, "logs", "5\n");
    consumer.wait_for_line("log  5");
    eventually("the cursor", || (fs::read(cursor(&daemon)).unwrap() != before).then_some(()));
    consumer.kill();
    append(&daemon, "logs", "6\n");
    assert_eq!(values(&daemon, &format!("{watch} --once")), ["6"]);
}

#[test]
fn a_daemon_that_keeps_nothing_resumes_and_follows_a_stream() {
    let (ann, bob) = pair();
    ann.ok("collection append logs log old");
    eventually("the link", || bob.run("collection ls logs").status.success().then_some(()));
    let watch = format!("collection watch logs --new --cursor {}", cursor(&bob));
    let mut consumer = bob.spawn(&format!("{watch} --caught-up --count 2 --json"));
    assert_eq!(consumer.wait_for_json(|_| true)["event"], "caught_up");
    let mut producer = ann.spawn("collection append logs log --lines");
    for line in ["one", "two"] {
        producer.write_line(line);
        let row = consumer.wait_for_json(|_| true);
        assert_eq!(row["value"], line);
        assert!(text(&row["time"]).ends_with('Z'), "{row}");
    }
    assert!(consumer.wait().status.success());
    producer.write_line("three");
    assert!(producer.wait().status.success());
    assert_eq!(values(&bob, &format!("{watch} --once")), ["three"]);
    assert_has(&bob.fails(1, "collection watch typo --once"), "nobody who does has answered");
}

#[test]
fn a_prefix_chooses_the_paths_of_a_listing_and_of_a_watch() {
    let daemon = Daemon::start(&[]);
    for path in ["a", "b/1", "b/2", "c"] {
        daemon.ok(&format!("collection put notes {path} {path}"));
    }
    assert_eq!(values(&daemon, "collection ls notes --prefix b/"), ["b/1", "b/2"]);
    assert_eq!(values(&daemon, "collection watch notes --prefix b/ --once"), ["b/1", "b/2"]);
    let time = text(&daemon.row("collection ls notes --prefix c")["time"]);
    assert!(daemon.ok("collection watch notes --prefix c --once --time").starts_with(&time));
}

#[test]
fn a_file_that_is_no_cursor_for_the_collection_is_named_and_left_alone() {
    let daemon = Daemon::start(&[]);
    append(&daemon, "logs", "1\n");
    append(&daemon, "other", "1\n");
    let watch = |name: &str, file: &str| format!("collection watch {name} --once --cursor {file}");
    let file = save(&daemon, "cursor", "");
    assert_eq!(values(&daemon, &watch("logs", &file)), ["1"]);
    let good = fs::read_to_string(&file).unwrap();
    assert_has(&daemon.fails(1, &watch("other", &file)), "belongs to another collection");
    assert_eq!(fs::read_to_string(&file).unwrap(), good);

    for bad in ["my notes", &good[..good.len() - 5]] {
        assert_has(&daemon.fails(1, &watch("logs", &save(&daemon, "cursor", bad))), "not a cursor");
        assert_eq!(fs::read_to_string(&file).unwrap(), bad);
    }
    let home = daemon.home().display().to_string();
    assert_has(&daemon.fails(1, &watch("logs", &home)), "not a plain file");
    let unwritable = daemon.run(&watch("logs", &format!("{home}/absent/cursor")));
    assert_has(&unwritable.stderr, "cannot write the cursor");
    assert_eq!(unwritable.stdout, "");

    save(&daemon, "cursor", format!("\u{feff}{}", good.replace('\n', "\r\n")));
    let link = daemon.home().join("link");
    symlink(&file, &link).unwrap();
    assert_eq!(daemon.ok(&watch("logs", link.to_str().unwrap())), "");
    assert!(link.is_symlink());
}

#[test]
fn lines_are_taken_as_people_save_them_and_a_bad_one_loses_no_other() {
    let daemon = Daemon::start(&[]);
    append(&daemon, "saved", "\u{feff}one\r\n\r\nthree");
    assert_eq!(values(&daemon, "collection ls saved"), ["one", "", "three"]);
    append(&daemon, "many", (0..20_000).map(|line| format!("{line}\n")).collect::<String>());
    assert!(
        values(&daemon, "collection ls many").into_iter().eq((0..20_000).map(|n| n.to_string()))
    );

    let refusal = |lines: &[u8]| {
        let file = save(&daemon, "in", lines);
        daemon.fails(1, &format!("collection append bad log --lines --file {file}"))
    };
    assert_has(&refusal(b"\xff\xfe1\0\n\0"), "UTF-16");
    let lines = format!("one\n{}\n{}\n", "x".repeat(9000), "x".repeat((4 << 20) + 1));
    assert_has(&refusal(lines.as_bytes()), "after 2 lines: line 3 is over the limit of 4 MiB");
    assert!(daemon.rows("collection ls bad")[1]["object"].is_string());
    assert_has(&daemon.fails(2, "collection append bad log value --lines"), "cannot be used with");
    assert_has(&daemon.fails(2, "collection append bad log"), "required");
}

#[test]
fn a_trim_reaches_every_replica_and_their_consumers() {
    let (ann, bob) = pair();
    assert_eq!(ann.row("collection create logs --owned --trimmable")["trimmable"], true);
    bob.ok(&format!("collection join {}", ann.ok("collection invite logs")));
    append(&bob, "logs", "1\n");
    let resume = format!("collection watch logs --once --cursor {}", cursor(&bob));
    bob.ok(&resume);
    let mut watcher = bob.spawn("collection watch logs --json");
    bob.ok(&format!(
        "collection append logs log --lines --wait 60 --file {}",
        save(&bob, "in", "2\n3\n")
    ));
    watcher.wait_for_json(|row| row["value"] == "3");

    assert_has(&bob.fails(1, "collection trim logs log --keep 1"), "only a collection's owner");
    assert_eq!(ann.row("collection trim logs log --keep 1")["trimmed"], 2);
    assert_eq!(watcher.wait_for_json(|_| true)["event"], "trimmed");
    assert_eq!(values(&bob, "collection ls logs"), ["3"]);
    assert_eq!(column(&bob.rows(&resume), "event"), ["missed", "append"]);
}

#[test]
fn only_a_trimmable_collection_is_trimmed() {
    let daemon = Daemon::start(&[]);
    append(&daemon, "logs", "1\n");
    for (name, cause) in [("logs", "trimmable"), ("typo", "no collection called")] {
        assert_has(&daemon.fails(1, &format!("collection trim {name} log --keep 0")), cause);
    }
    assert_eq!(column(&daemon.rows("collection ls"), "name"), ["logs"]);
    daemon.fails(2, "collection create both --trimmable --retention 60");

    let secrets = daemon.row("collection create secrets --private --trimmable");
    assert!(secrets["private"] == true && secrets["trimmable"] == true);
    append(&daemon, "secrets", "1\n2\n");
    assert_eq!(daemon.ok("collection trim secrets log --keep 1"), "trimmed 1 lines");
}

#[test]
fn a_trim_shrinks_the_store_of_every_replica() {
    let (ann, bob) = pair();
    ann.ok("collection create logs --trimmable");
    bob.ok(&format!("collection join {}", ann.ok("collection invite logs")));
    append(&ann, "logs", format!("{}\n", "x".repeat(6000)).repeat(2000));
    eventually("the copy", || (bob.row("collection root logs")["entries"] == 2000).then_some(()));
    let size = |daemon: &Daemon| fs::metadata(daemon.home().join("store.redb")).unwrap().len();
    eventually("the copy on disk", || (size(&bob) > 12_000_000).then_some(()));

    ann.ok("collection trim logs log --keep 10");
    eventually("small stores", || (size(&ann).max(size(&bob)) < 4_000_000).then_some(()));
}
