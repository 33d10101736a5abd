//! One key, or one home, in more than one place.

use std::path::Path;
use std::process::Command;

use namecast::{Collection, Node, NodeBuilder, generate_key};
use tempfile::tempdir;

use crate::storage::support::*;

async fn notes_on(builder: NodeBuilder) -> (Node, Collection) {
    let node = start(builder).await;
    let notes = node.collection("notes").await.unwrap();
    (node, notes)
}

/// Starts a node, has it catch up and set or remove `k`, and stops it.
async fn visit(builder: NodeBuilder, relay: &Collection, value: Option<&str>) {
    let (node, notes) = notes_on(builder).await;
    until(|| notes.root() == relay.root()).await;
    let receipt = match value {
        Some(value) => notes.put("k", value).await,
        None => notes.remove("k").await,
    };
    soon(receipt.unwrap().replicated()).await.unwrap();
    node.shutdown().await;
}

async fn write_offline(builder: NodeBuilder, value: &str) {
    let (node, notes) = notes_on(builder).await;
    notes.put("k", value).await.unwrap();
    node.shutdown().await;
}

/// What everyone holds at `k` once this node has merely started.
async fn after_starting(builder: NodeBuilder, relay: &Collection) -> Option<String> {
    let (_node, notes) = notes_on(builder).await;
    until(|| notes.root() == relay.root()).await;
    text(relay, "k").await
}

fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-a").arg(from.join(".")).arg(to).status().unwrap().success());
}

#[tokio::test]
async fn a_device_that_was_off_undoes_nothing() {
    let (relay, notes) = notes_on(router()).await;
    let (key, [laptop, desk]) = (generate_key(), [(); 2].map(|()| tempdir().unwrap()));
    let on = |home: &tempfile::TempDir| leaf_of(&relay).author(key.clone()).home(home.path());
    for (home, value) in [(&laptop, "v1"), (&desk, "v2"), (&desk, "v3")] {
        visit(on(home), &notes, Some(value)).await;
    }
    assert_eq!(after_starting(on(&laptop), &notes).await.unwrap(), "v3");
}

#[tokio::test]
async fn a_device_that_stopped_right_after_the_first_write_of_all_undoes_nothing() {
    let relay = start(router().keep("notes")).await;
    let (key, [laptop, desk]) = (generate_key(), [(); 2].map(|()| tempdir().unwrap()));
    let on = |home: &tempfile::TempDir| leaf_of(&relay).author(key.clone()).home(home.path());
    let (first, notes) = notes_on(on(&laptop)).await;
    until(|| !relay.inspect(|it| it.overview().collections.is_empty())).await;
    assert!(!soon(notes.synced()).await, "a relay's empty replica is no proof of a collection");
    notes.put("k", "v1").await.unwrap();
    first.shutdown().await;

    let notes = relay.collection("notes").await.unwrap();
    for value in ["v2", "v3"] {
        visit(on(&desk), &notes, Some(value)).await;
    }
    assert_eq!(after_starting(on(&laptop), &notes).await.unwrap(), "v3");
}

#[tokio::test]
async fn a_backup_revives_nothing_though_its_write_was_unseen_when_it_was_made() {
    let (relay, notes) = notes_on(router()).await;
    let [home, backup] = [(); 2].map(|()| tempdir().unwrap());
    write_offline(Node::builder().home(home.path()), "v1").await;
    copy(home.path(), backup.path());
    for value in [Some("v2"), Some("v3"), None] {
        visit(leaf_of(&relay).home(home.path()), &notes, value).await;
    }
    assert_eq!(after_starting(leaf_of(&relay).home(backup.path()), &notes).await, None);
}

#[tokio::test]
async fn a_write_made_offline_after_a_lost_disk_still_wins_after_a_restart() {
    let (relay, notes) = notes_on(router()).await;
    let (key, home) = (generate_key(), tempdir().unwrap());
    for value in ["v1", "v2", "v3"] {
        visit(leaf_of(&relay).author(key.clone()), &notes, Some(value)).await;
    }
    write_offline(Node::builder().author(key.clone()).home(home.path()), "new").await;
    let again = leaf_of(&relay).author(key).home(home.path());
    assert_eq!(after_starting(again, &notes).await.unwrap(), "new");
}

#[tokio::test]
async fn a_copy_that_dials_its_original_is_reported_by_both() {
    let [home, copied] = [(); 2].map(|()| tempdir().unwrap());
    let original = start(router().home(home.path())).await;
    copy(home.path(), copied.path());
    let twin = start(leaf_of(&original).home(copied.path())).await;
    let conflict = |node: &Node| node.inspect(|it| it.overview().key_conflict);
    until(|| conflict(&original).is_some() && conflict(&twin).is_some()).await;
    assert!(conflict(&twin).unwrap().to_string().contains("delete its keys/node.secret"));
}

#[tokio::test]
async fn a_reference_to_an_object_in_a_home_outlives_a_restart() {
    let (relay, home) = (start(router()).await, tempdir().unwrap());
    let first = alone_in(&home).await;
    let object = first.put_object(&noise(20_000)[..]).await.unwrap();
    first.shutdown().await;
    let _second = start(leaf_of(&relay).home(home.path())).await;
    let reader = start(leaf_of(&relay)).await;
    assert!(reader.get_object(&object).await.unwrap() == noise(20_000));
}
