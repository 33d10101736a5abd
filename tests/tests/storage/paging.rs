//! Entries that stay on disk until they are wanted.

use namecast::Collection;
use namecast::collection::Entry;
use namecast::collection::Write;
use tempfile::{TempDir, tempdir};
use tokio::task::JoinSet;

use crate::storage::support::*;

/// More than a scan reads at a time, and enough to have coded symbols.
const COUNT: usize = 700;

fn path(number: usize) -> String {
    format!("note/{number:03}")
}

/// A stopped node's home, with a value at each path, a removal and a log.
async fn filled_home() -> (TempDir, Vec<Entry>) {
    let home = tempdir().unwrap();
    let node = alone_in(&home).await;
    let notes = node.collection("notes").await.unwrap();
    notes.put_all((0..=COUNT).map(|number| (path(number), number.to_string()))).await.unwrap();
    notes.remove(&path(COUNT)).await.unwrap();
    notes.write(vec![Write::append("log", "one"), Write::append("log", "two")]).await.unwrap();
    let entries = notes.entries();
    node.shutdown().await;
    (home, entries)
}

fn scanned(notes: &Collection, prefix: &str) -> Vec<Entry> {
    notes.scan(prefix).map(|listed| listed.unwrap().entry).collect()
}

#[tokio::test]
async fn every_way_of_reading_gives_what_was_written_before_a_restart() {
    let (home, entries) = filled_home().await;
    assert_eq!(entries.len(), COUNT + 2);
    let notes = alone_in(&home).await.collection("notes").await.unwrap();
    assert_eq!(text(&notes, "note/123").await.as_deref(), Some("123"));
    assert_eq!(text(&notes, &path(COUNT)).await, None);
    assert!(notes.entries() == entries && scanned(&notes, "") == entries);
    assert!(notes.log("log").iter().map(|line| line.value().unwrap()).eq(["one", "two"]));
    let some = scanned(&notes, "note/12");
    assert!(some.iter().map(Entry::path).eq((120..130).map(path)));
}

#[tokio::test]
async fn a_scan_keeps_to_its_moment_while_its_entries_are_replaced() {
    let (home, entries) = filled_home().await;
    let notes = alone_in(&home).await.collection("notes").await.unwrap();
    let scan = notes.scan("");
    notes.put_all((0..COUNT).map(|number| (path(number), "new"))).await.unwrap();
    assert!(scan.map(|listed| listed.unwrap().entry).eq(entries));
    assert_eq!(text(&notes, "note/699").await.as_deref(), Some("new"));
}

#[tokio::test]
async fn a_restarted_node_serves_its_entries_and_takes_their_replacements() {
    let (home, entries) = filled_home().await;
    let holder = start(router().home(home.path())).await;
    let reader = start(leaf_of(&holder).author(holder.author().clone())).await;
    let copy = reader.collection("notes").await.unwrap();
    until(|| copy.entries() == entries).await;
    let replaced = copy.put_all((0..50).map(|number| (path(number), "new"))).await.unwrap();
    soon(replaced.replicated()).await.unwrap();
    holder.shutdown().await;
    let notes = alone_in(&home).await.collection("notes").await.unwrap();
    assert!(notes.root() == copy.root() && notes.entries() == copy.entries());
}

#[tokio::test]
async fn a_scan_of_a_forgotten_collection_fails_instead_of_coming_up_short() {
    let (home, _) = filled_home().await;
    let node = alone_in(&home).await;
    let notes = node.collection("notes").await.unwrap();
    let scan = notes.scan("");
    notes.forget().await.unwrap();
    let outcomes: Vec<_> = scan.collect();
    assert!(outcomes.len() == COUNT + 2 && outcomes.iter().any(Result::is_err));
}

#[cfg(unix)]
#[tokio::test]
async fn a_record_that_is_damaged_meanwhile_holds_no_others_back_and_can_be_replaced() {
    use std::os::unix::fs::FileExt;

    // Twice the store's cache, so that the first ones are read from the file again.
    const LARGE: usize = 2000;
    let value = |number| format!("<{number:04}>{}", "x".repeat(6000));
    let home = tempdir().unwrap();
    let node = alone_in(&home).await;
    let notes = node.collection("notes").await.unwrap();
    notes.put_all((0..LARGE).map(|it| (format!("{it:04}"), value(it)))).await.unwrap();
    node.shutdown().await;

    let holder = start(router().home(home.path())).await;
    let notes = holder.collection("notes").await.unwrap();
    let store = home.path().join("store.redb");
    let file = std::fs::File::options().write(true).open(&store).unwrap();
    for (at, bytes) in (0..).zip(std::fs::read(&store).unwrap().windows(6)) {
        if matches!(bytes, b"<0010>" | b"<0020>") {
            file.write_all_at(b"!", at).unwrap();
        }
    }
    assert!(notes.get("0010").await.is_err());
    let copy = start(leaf_of(&holder)).await.collection("notes").await.unwrap();
    until(|| copy.root() == notes.root()).await;
    assert_eq!(copy.entries().len(), LARGE - 2);
    notes.put("0020", "new").await.unwrap();
    assert_eq!(text(&notes, "0020").await.as_deref(), Some("new"));
}

#[tokio::test]
async fn a_relay_keeps_hundreds_of_collections_across_a_restart() {
    let home = tempdir().unwrap();
    let relay = start(router().home(home.path()).keep("/")).await;
    let (writer, mut writes) = (start(leaf_of(&relay)).await, JoinSet::new());
    for number in 0..300 {
        let notes = writer.collection(path(number).as_str()).await.unwrap();
        writes.spawn(async move { notes.put("k", number.to_string()).await?.replicated().await });
    }
    assert!(soon(writes.join_all()).await.iter().all(Result::is_ok));
    relay.shutdown().await;
    let relay = alone_in(&home).await;
    assert_eq!(relay.stored_collections().len(), 300);
    let last = relay.collection(path(299).as_str()).await.unwrap();
    assert_eq!(text(&last, "k").await.as_deref(), Some("299"));
}
