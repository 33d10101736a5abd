//! The collection handle, with and without a home.

use std::time::Duration;

use namecast::collection::{CollectionError, Limits};
use namecast::{Definition, Error, Node, StoreError};
use tempfile::tempdir;
use tokio::task::JoinSet;

use crate::storage::support::*;

#[tokio::test]
async fn writes_read_back_the_same_with_and_without_a_home() {
    let home = tempdir().unwrap();
    for node in [start(Node::builder()).await, alone_in(&home).await] {
        let notes = node.collection("notes").await.unwrap();
        notes.put_all([("a", "1"), ("b", "2"), ("empty", "")]).await.unwrap();
        notes.put("a", b"3").await.unwrap();
        notes.remove("b").await.unwrap();
        notes.append("log", "first").await.unwrap();
        notes.put("large", noise(8001)).await.unwrap();

        assert_eq!(text(&notes, "a").await.unwrap(), "3");
        assert_eq!(text(&notes, "b").await, None);
        assert_eq!(text(&notes, "empty").await.unwrap(), "");
        assert_eq!(notes.get("large").await.unwrap().unwrap(), noise(8001));
        assert_eq!((notes.len(), notes.log("log").len(), notes.merged().len()), (4, 1, 3));
    }
}

#[tokio::test]
async fn a_home_keeps_its_collections_until_they_are_forgotten() {
    let home = tempdir().unwrap();
    let node = alone_in(&home).await;
    let notes = node.collection("notes").await.unwrap();
    notes.put("large", noise(20_000)).await.unwrap();
    let root = notes.root();
    let second = Node::builder().home(home.path()).start().await;
    assert!(matches!(second, Err(Error::Store(StoreError::InUse(_)))));
    drop((node, notes));

    let node = alone_in(&home).await;
    assert_eq!(node.stored_collections(), [Definition::new("notes")]);
    let notes = node.collection("notes").await.unwrap();
    assert_eq!(notes.root(), root);
    assert_eq!(notes.get("large").await.unwrap().unwrap(), noise(20_000));

    notes.clone().forget().await.unwrap();
    assert!(notes.is_empty() && matches!(notes.put("a", "1").await, Err(Error::NotJoined(_))));
    until(|| files(home.path().join("objects"), "object").is_empty()).await;
    node.shutdown().await;
    assert_eq!(alone_in(&home).await.stored_collections(), []);
}

#[tokio::test]
async fn without_a_home_a_collection_goes_with_its_last_handle() {
    let node = start(Node::builder()).await;
    node.collection("notes").await.unwrap().put("a", "1").await.unwrap();
    assert_eq!(node.stored_collections(), []);
    until(|| node.inspect(|it| it.overview().collections.is_empty())).await;
}

#[tokio::test]
async fn a_refused_batch_changes_nothing() {
    let home = tempdir().unwrap();
    let limits = Limits { quota: 10_000, ..Limits::default() };
    let node = start(Node::builder().home(home.path()).quotas(limits)).await;
    let notes = node.collection("notes").await.unwrap();

    let bad_path = notes.put_all([("large", noise(9000)), ("", noise(1))]).await;
    assert!(matches!(bad_path, Err(Error::Collection(CollectionError::Path(0)))));
    let too_many = notes.put_all((0..100).map(|n| (n.to_string(), "x"))).await;
    assert!(matches!(too_many, Err(Error::Collection(CollectionError::Full(10_000)))));
    assert!(notes.is_empty());
    until(|| files(home.path().join("objects"), "object").is_empty()).await;
    node.shutdown().await;
    assert!(matches!(notes.put("late", "x").await, Err(Error::Stopped)));
    assert!(alone_in(&home).await.collection("notes").await.unwrap().is_empty());
}

#[tokio::test]
async fn concurrent_writes_share_commits_and_fail_alone() {
    let home = tempdir().unwrap();
    let node = alone_in(&home).await;
    let notes = node.collection("notes").await.unwrap();
    let mut writes = JoinSet::new();
    for n in 0..300 {
        let (notes, path) = (notes.clone(), if n == 290 { "" } else { "log" });
        writes.spawn(async move { notes.append(path, n.to_string()).await.is_ok() });
    }
    assert_eq!(writes.join_all().await.into_iter().filter(|&made| made).count(), 299);
    node.shutdown().await;
    assert_eq!(alone_in(&home).await.collection("notes").await.unwrap().log("log").len(), 299);
}

#[tokio::test]
async fn entries_expire_while_their_node_is_down() {
    let home = tempdir().unwrap();
    let brief = Definition::new("brief").with_retention(Duration::from_secs(1));
    let node = alone_in(&home).await;
    node.collection(brief.clone()).await.unwrap().put("a", "1").await.unwrap();
    node.shutdown().await;
    tokio::time::sleep(Duration::from_millis(1100)).await;
    assert!(alone_in(&home).await.collection(brief).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_replicated_write_is_on_the_keepers_disk_with_its_object() {
    let (home, copy) = (tempdir().unwrap(), tempdir().unwrap());
    let keeper = start(router().home(home.path()).keep("team")).await;
    let author = start(leaf_of(&keeper)).await;
    let unkept = author.collection("teamwork").await.unwrap().put("a", "1").await.unwrap();
    let notes = author.collection("team/notes").await.unwrap();
    let receipt = notes.put("large", noise(300_000)).await.unwrap();
    soon(receipt.replicated()).await.unwrap();
    assert_eq!(files(home.path().join("objects"), "object").len(), 1);
    // Only a copy of the file shows what a crash would leave.
    std::fs::copy(home.path().join("store.redb"), copy.path().join("store.redb")).unwrap();
    assert_eq!(alone_in(&copy).await.collection("team/notes").await.unwrap().len(), 1);

    assert_eq!(keeper.stored_collections(), [Definition::new("team/notes")]);
    assert!(tokio::time::timeout(Duration::from_millis(300), unkept.replicated()).await.is_err());
}

#[tokio::test]
async fn an_invite_admits_its_bearer_to_a_closed_node_across_restarts_until_revoked() {
    let (key, home) = (namecast::generate_key(), tempdir().unwrap());
    let owner = start(router().author(key.clone()).allow([key.public()])).await;
    let team = owner.collection(Definition::new("team").with_owner(key.public())).await.unwrap();
    let invite = team.invite(vec![owner.listeners()[0].to_string()]).await.unwrap();

    let guest = alone_in(&home).await;
    let uninvited = guest.collection(team.definition().clone()).await.unwrap().put("a", "0").await;
    assert!(matches!(uninvited, Err(Error::Collection(CollectionError::NotAWriter(_)))));
    guest.accept(&invite).await.unwrap();
    guest.shutdown().await;

    let guest = alone_in(&home).await;
    let copy = guest.collection(team.definition().clone()).await.unwrap();
    soon(copy.put("a", "1").await.unwrap().replicated()).await.unwrap();
    assert_eq!(text(&team, "a").await.unwrap(), "1");
    assert!(team.writers().contains(&guest.author().public()));

    team.revoke(guest.author().public()).await.unwrap();
    until(|| copy.is_empty()).await;
    team.grant(guest.author().public()).await.unwrap();
    until(|| copy.root() == team.root()).await;
    copy.put("a", "2").await.unwrap();
}

#[tokio::test]
async fn joining_says_whether_another_replica_answered() {
    let first = start(router()).await;
    let notes = first.collection("notes").await.unwrap();
    assert!(!soon(notes.synced()).await);
    notes.put("a", "1").await.unwrap();

    let second = start(leaf_of(&first)).await;
    let copy = second.collection("notes").await.unwrap();
    // A busy machine may take longer to connect than a replica waits for an answer.
    while !soon(copy.synced()).await {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert_eq!(copy.diff(&notes.entries()), []);
}
