//! Watches that resume.

use std::time::Duration;

use namecast::collection::{Cause, CollectionError, Write};
use namecast::{Changes, Collection, Cursor, Definition, Error, Node, WatchEvent, WatchOptions};
use tempfile::tempdir;

use crate::storage::support::*;

fn all() -> WatchOptions {
    WatchOptions::default()
}

/// By way of its text, as a consumer stores it.
fn after(changes: &Changes) -> WatchOptions {
    all().after(changes.cursor().to_string().parse().unwrap())
}

async fn next(changes: &mut Changes) -> String {
    match soon(changes.next()).await.unwrap().unwrap() {
        WatchEvent::Changed(change) => match (change.entry, change.cause) {
            (Some(entry), _) => {
                format!("{}={}", change.path, entry.value().unwrap().escape_ascii())
            }
            (None, Cause::Trimmed) => format!("{} trimmed", change.path),
            (None, _) => format!("{} removed", change.path),
        },
        WatchEvent::Missed { path, .. } => format!("{path} missed"),
        WatchEvent::CaughtUp { answered, .. } => if answered { "answered" } else { "alone" }.into(),
        other => panic!("{other:?}"),
    }
}

/// A watch that has caught up, and what it reported before that.
async fn read(collection: &Collection, options: WatchOptions) -> (Changes, Vec<String>) {
    let (mut changes, mut events) = (collection.changes(options).await.unwrap(), Vec::new());
    loop {
        match next(&mut changes).await {
            event if event == "answered" || event == "alone" => return (changes, events),
            event => events.push(event),
        }
    }
}

async fn append(collection: &Collection, lines: impl IntoIterator<Item = u32>) {
    let lines = lines.into_iter().map(|line| Write::append("log", line.to_string()));
    collection.write(lines.collect()).await.unwrap();
}

#[tokio::test]
async fn a_watch_resumes_after_any_event_and_across_a_restart() {
    for is_private in [false, true] {
        let home = tempdir().unwrap();
        let node = alone_in(&home).await;
        let owned = Definition::new("notes").with_owner(node.author().public());
        let definition = if is_private { owned.with_privacy() } else { owned };
        let notes = node.collection(definition.clone()).await.unwrap();
        notes.put_all([("a", "1"), ("z", "1")]).await.unwrap();
        append(&notes, 0..2).await;

        let mut options = all();
        for expected in ["a=1", "log=0", "log=1", "z=1", "alone"] {
            let mut changes = notes.changes(options).await.unwrap();
            assert_eq!(next(&mut changes).await, expected);
            options = after(&changes);
        }
        node.shutdown().await;
        let notes = alone_in(&home).await.collection(definition).await.unwrap();
        append(&notes, [2]).await;
        notes.write(vec![Write::remove("z"), Write::put("a", "2")]).await.unwrap();
        let (changes, events) = read(&notes, options).await;
        assert_eq!(events, ["z removed", "a=2", "log=2"]);
        assert_eq!(read(&notes, after(&changes)).await.1, [""; 0]);
    }
}

#[tokio::test]
async fn a_line_that_arrives_late_with_a_low_sequence_is_reported_on_any_replica() {
    let home = tempdir().unwrap();
    let sleeper = alone_in(&home).await;
    append(&sleeper.collection("notes").await.unwrap(), [1000]).await;
    sleeper.shutdown().await;

    let relay = start(router()).await;
    let notes = relay.collection("notes").await.unwrap();
    append(&notes, 0..50).await;
    let (changes, events) = read(&notes, all()).await;
    assert_eq!(events.len(), 50);

    let _sleeper = start(leaf_of(&relay).home(home.path())).await;
    until(|| notes.len() == 51).await;
    assert!(notes.log("log")[..2].iter().any(|line| line.value().unwrap() == "1000"));
    let other = start(leaf_of(&relay)).await.collection("notes").await.unwrap();
    until(|| other.len() == 51).await;
    for replica in [notes, other] {
        assert_eq!(read(&replica, after(&changes)).await.1, ["log=1000"]);
    }
}

#[tokio::test]
async fn only_new_leaves_out_what_other_replicas_hold_and_yields_to_a_cursor() {
    let relay = start(router()).await;
    let notes = relay.collection("notes").await.unwrap();
    notes.put_all([("a/old", ""), ("a/hidden", "")]).await.unwrap();
    let leaf = start(leaf_of(&relay)).await;
    leaf.connected().await;
    let copy = leaf.collection("notes").await.unwrap();
    until(|| copy.len() == 2).await;
    copy.remove("a/hidden").await.unwrap();
    let (mut changes, events) = read(&copy, all().only_new().paths("a/")).await;
    assert_eq!(events, [""; 0]);

    let start = after(&changes);
    notes.put_all([("b", "1"), ("a/new", "1")]).await.unwrap();
    while next(&mut changes).await != "a/new=1" {}
    assert_eq!(read(&copy, start.only_new().paths("a/")).await.1, ["a/new=1"]);
}

#[tokio::test]
async fn a_watch_says_again_that_it_has_caught_up_when_another_replica_turns_up() {
    let relay = start(router()).await;
    let notes = relay.collection("notes").await.unwrap();
    let mut changes = notes.changes(all()).await.unwrap();
    assert_eq!(next(&mut changes).await, "alone");
    let copy = start(leaf_of(&relay)).await.collection("notes").await.unwrap();
    copy.put("a", "1").await.unwrap();
    let mut events = [next(&mut changes).await, next(&mut changes).await];
    events.sort();
    assert_eq!(events, ["a=1", "answered"]);
}

#[tokio::test]
async fn a_removal_by_another_author_is_reported_once() {
    let relay = start(router()).await;
    let notes = relay.collection("notes").await.unwrap();
    notes.put("a", "1").await.unwrap();
    let (changes, _) = read(&notes, all()).await;
    let copy = start(leaf_of(&relay)).await.collection("notes").await.unwrap();
    until(|| copy.len() == 1).await;
    copy.remove("a").await.unwrap();
    let (changes, events) = read(&copy, after(&changes)).await;
    assert_eq!(events, ["a removed"]);
    assert_eq!(read(&copy, after(&changes)).await.1, [""; 0]);
}

#[tokio::test]
async fn a_value_is_news_when_sequences_have_started_again() {
    let (author, mut options) = (namecast::generate_key(), all());
    for value in ["1", "2"] {
        let node = start(Node::builder().author(author.clone())).await;
        let definition = Definition::new("room").with_retention(Duration::from_secs(600));
        let room = node.collection(definition).await.unwrap();
        if value == "1" {
            room.put("a", "0").await.unwrap();
        }
        room.put("a", value).await.unwrap();
        let (changes, events) = read(&room, options).await;
        assert_eq!(events, [format!("a={value}")]);
        options = after(&changes);
    }
}

#[tokio::test]
async fn a_consumer_is_told_of_lines_that_were_trimmed_before_it_read_them() {
    let home = tempdir().unwrap();
    let (node, definition) = (alone_in(&home).await, Definition::new("logs").with_trimming());
    let logs = node.collection(definition.clone()).await.unwrap();
    append(&logs, 0..3).await;
    let (mut live, _) = read(&logs, all()).await;
    let early = after(&live);
    append(&logs, 3..6).await;
    assert_eq!(logs.trim("log", 2).await.unwrap(), 4);
    for expected in ["log=3", "log=4", "log=5", "log trimmed"] {
        assert_eq!(next(&mut live).await, expected);
    }
    node.shutdown().await;

    let logs = alone_in(&home).await.collection(definition).await.unwrap();
    assert_eq!(read(&logs, all()).await.1, ["log=4", "log=5"]);
    assert_eq!(read(&logs, early.clone()).await.1, ["log missed", "log=4", "log=5"]);
    logs.trim("log", 0).await.unwrap();
    append(&logs, [6]).await;
    assert_eq!(read(&logs, early).await.1, ["log missed", "log=6"]);
    assert_eq!(read(&logs, after(&live)).await.1, ["log=6"]);
}

#[tokio::test]
async fn a_reader_far_behind_gets_every_line_and_the_last_values() {
    let node = start(Node::builder()).await;
    let notes = node.collection("notes").await.unwrap();
    notes.put("gone", "1").await.unwrap();
    let (mut changes, _) = read(&notes, all()).await;
    for round in 0..30 {
        let values = (0..100).map(|n| (format!("value/{n:02}"), round.to_string()));
        notes.put_all(values).await.unwrap();
        append(&notes, [round]).await;
    }
    notes.remove("gone").await.unwrap();
    let lines = (0..30).map(|round| format!("log={round}"));
    let values = (0..100).map(|n| format!("value/{n:02}=29"));
    for expected in ["gone removed".to_owned()].into_iter().chain(lines).chain(values) {
        assert_eq!(next(&mut changes).await, expected);
    }
}

#[tokio::test]
async fn a_cursor_does_not_grow_with_lines_and_fits_only_its_collection() {
    let node = start(Node::builder()).await;
    let notes = node.collection("notes").await.unwrap();
    append(&notes, 0..1000).await;
    let (changes, _) = read(&notes, all()).await;
    let text = changes.cursor().to_string();
    assert!(text.len() < 150, "{text}");
    assert_eq!(format!("\u{feff}{text}\r\n").parse().as_ref(), Ok(changes.cursor()));
    assert!((0..text.len()).all(|end| text[..end].parse::<Cursor>().is_err()));

    let refused = node.collection("other").await.unwrap().changes(after(&changes)).await;
    assert!(matches!(refused, Err(Error::Collection(CollectionError::ForeignCursor))));
}
