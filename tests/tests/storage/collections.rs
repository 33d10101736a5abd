//! The collection handle, with and without a home.

use std::time::{Duration, SystemTime};

use namecast::collection::{CollectionError, Limits};
use namecast::{Definition, Error, Node, Paths, StoreError};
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

#[tokio::test]
async fn an_entry_keeps_its_time_on_every_replica_even_at_the_largest_size() {
    let relay = start(router()).await;
    let (notes, path) = (relay.collection("notes").await.unwrap(), "p".repeat(255));
    let earliest = SystemTime::now() - Duration::from_millis(1);
    notes.append(&path, noise(8000)).await.unwrap();
    let time = notes.log(&path)[0].time().unwrap();
    assert!((earliest..=SystemTime::now()).contains(&time));

    let copy = start(leaf_of(&relay)).await.collection("notes").await.unwrap();
    assert_eq!(soon(copy.watch().next()).await.unwrap().time(), Some(time));
}

#[tokio::test]
async fn a_scan_takes_a_prefix_or_a_range() {
    let node = start(Node::builder()).await;
    let owned = Definition::new("notes").with_owner(node.author().public());
    for definition in [owned.clone(), owned.with_privacy()] {
        let notes = node.collection(definition).await.unwrap();
        notes.put_all(["a", "b/1", "b/2", "c"].map(|path| (path, ""))).await.unwrap();
        for (paths, expected) in [
            (Paths::from("b/"), "b/1 b/2"),
            (("a".."b/2").into(), "a b/1"),
            (("b/2"..).into(), "b/2 c"),
            ((.."b").into(), "a"),
            (("c".."a").into(), ""),
            (Paths::from("b/").starting_at("b/2"), "b/2"),
        ] {
            let found = notes.scan(paths).map(|it| it.unwrap().entry.path().to_owned());
            assert_eq!(found.collect::<Vec<_>>().join(" "), expected);
        }
    }
}

#[tokio::test]
async fn typed_values_are_json() {
    let notes = start(Node::builder()).await.collection("notes").await.unwrap();
    notes.put_json("point", &(1, "two")).await.unwrap();
    assert_eq!(text(&notes, "point").await.unwrap(), r#"[1,"two"]"#);
    assert_eq!(notes.get_json("point").await.unwrap(), Some((1, "two".to_owned())));
    assert_eq!(notes.get_json::<u8>("absent").await.unwrap(), None);
    assert!(matches!(notes.get_json::<u8>("point").await, Err(Error::Json(_))));

    let large = vec![7; 10_000];
    notes.append_json("log", &large).await.unwrap();
    assert_eq!(notes.value_json::<Vec<u8>>(&notes.log("log")[0]).await.unwrap(), large);
}

#[tokio::test]
async fn every_write_after_a_shutdown_fails_and_changes_nothing() {
    let home = tempdir().unwrap();
    for builder in [Node::builder(), Node::builder().home(home.path())] {
        let (node, key) = (start(builder).await, namecast::generate_key().public());
        let definition = Definition::new("notes").with_owner(node.author().public());
        let notes = node.collection(definition.with_privacy().with_trimming()).await.unwrap();
        notes.append("log", "one").await.unwrap();
        node.shutdown().await;
        let root = notes.root();
        for outcome in [
            notes.put("a", "1").await.map(drop),
            notes.append("log", noise(20_000)).await.map(drop),
            notes.remove("a").await.map(drop),
            notes.trim("log", 0).await.map(drop),
            notes.grant(key).await.map(drop),
            notes.grant_read_only(key).await.map(drop),
            notes.revoke_keeping_entries(key).await.map(drop),
            notes.invite(Vec::new()).await.map(drop),
            notes.hold_object(&b"bytes"[..]).await.map(drop),
            notes.clone().forget().await,
        ] {
            assert!(matches!(outcome, Err(Error::Stopped)), "{outcome:?}");
        }
        assert_eq!(notes.root(), root);
    }
}

#[tokio::test]
async fn a_trim_deletes_the_objects_of_its_lines_on_every_replica() {
    let homes = [(); 2].map(|()| tempdir().unwrap());
    let relay = start(router().home(homes[0].path()).keep("/")).await;
    let writer = start(leaf_of(&relay).home(homes[1].path())).await;
    let logs = writer.collection(Definition::new("logs").with_trimming()).await.unwrap();
    for len in 20_000..20_003 {
        soon(logs.append("log", noise(len)).await.unwrap().replicated()).await.unwrap();
    }
    let objects =
        || homes.each_ref().map(|home| files(home.path().join("objects"), "object").len());
    until(|| objects() == [3, 3]).await;
    assert_eq!(logs.trim("log", 1).await.unwrap(), 2);
    until(|| objects() == [1, 1]).await;
}
