//! Watching a collection, quickly and slowly.

mod cursors;

use std::collections::BTreeMap;

use futures_util::StreamExt;
use namecast::collection::{Cause, Write};
use namecast::{Node, Watch, WatchOptions};

use crate::storage::support::*;

async fn next(watch: &mut Watch) -> (String, Cause, Option<String>) {
    let change = soon(watch.next()).await.unwrap();
    let value = change.entry.map(|it| String::from_utf8_lossy(it.value().unwrap()).into_owned());
    (change.path, change.cause, value)
}

#[tokio::test]
async fn a_watch_replays_and_then_reports_each_change() {
    let node = start(Node::builder()).await;
    let notes = node.collection("notes").await.unwrap();
    notes.put("a", "1").await.unwrap();
    let mut watch = notes.watch();
    notes.put("a", "2").await.unwrap();
    notes.remove("a").await.unwrap();

    assert_eq!(next(&mut watch).await, ("a".into(), Cause::Written, Some("1".into())));
    assert_eq!(next(&mut watch).await, ("a".into(), Cause::Written, Some("2".into())));
    assert_eq!(next(&mut watch).await, ("a".into(), Cause::Removed, None));
    notes.forget().await.unwrap();
    assert_eq!(soon(watch.next()).await, None);
}

#[tokio::test]
async fn a_reader_far_behind_gets_fewer_changes_and_the_same_state() {
    let node = start(Node::builder()).await;
    let notes = node.collection("notes").await.unwrap();
    let mut watch = notes.watch();
    for round in 0..40 {
        let values = (0..100).map(|n| Write::put(n.to_string(), round.to_string()));
        let line = Write::append("log", round.to_string());
        notes.write(values.chain([line]).collect()).await.unwrap();
    }
    notes.write((50..100).map(|n| Write::remove(n.to_string())).collect()).await.unwrap();
    notes.put("the end", "").await.unwrap();

    let (mut values, mut lines, mut heard) = (BTreeMap::new(), Vec::new(), 0);
    loop {
        match next(&mut watch).await {
            (path, ..) if path == "the end" => break,
            (path, _, Some(line)) if path == "log" => lines.push(line),
            (path, _, Some(value)) => drop(values.insert(path, value)),
            (path, _, None) => drop(values.remove(&path)),
        }
        heard += 1;
    }
    assert_eq!(values, (0..50).map(|n| (n.to_string(), "39".to_owned())).collect());
    assert_eq!(lines, (0..40).map(|round| round.to_string()).collect::<Vec<_>>());
    assert!(heard < 2000, "{heard} of 4,090 changes were kept for a reader that was away");
}

#[tokio::test]
async fn watches_are_streams_that_end_with_their_node() {
    let node = start(Node::builder()).await;
    let notes = node.collection("notes").await.unwrap();
    let paths = tokio::spawn(notes.watch().map(|change| change.path).collect::<Vec<_>>());
    let events = tokio::spawn(notes.changes(WatchOptions::default()).await.unwrap().count());
    notes.put_all([("a", ""), ("b", "")]).await.unwrap();
    notes.synced().await;
    node.shutdown().await;
    assert_eq!(soon(paths).await.unwrap(), ["a", "b"]);
    assert_eq!(soon(events).await.unwrap(), 3);
}
