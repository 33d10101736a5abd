//! Collections that other nodes keep, and finding them.

use namecast::{Definition, Node, generate_key};
use tempfile::tempdir;
use tokio::task::JoinSet;

use crate::storage::support::*;

async fn router_behind(next: &Node) -> Node {
    start(leaf_of(next).listen("127.0.0.1:0")).await
}

fn holds(node: &Node, name: &str) -> bool {
    let collections = node.inspect(|it| it.overview().collections);
    collections.iter().any(|it| it.definition.name() == name && it.root.is_some())
}

#[tokio::test]
async fn a_relay_keeps_every_collection_whichever_router_is_its_rendezvous() {
    let home = tempdir().unwrap();
    let relay = start(router().home(home.path()).keep("/team")).await;
    let near = router_behind(&relay).await;
    let far = router_behind(&near).await;
    let leaf = start(leaf_of(&far)).await;
    // A collection at a router's own position has that router as its rendezvous.
    let position = |router: &Node| u64::from_be_bytes(router.key().as_bytes().as_chunks().0[0]);
    let mut writes = JoinSet::new();
    for (number, writer) in [&near, &far, &leaf].into_iter().enumerate() {
        for rendezvous in [&relay, &near, &far] {
            let name = Definition::new(&format!("team/{number}"));
            let notes = writer.collection(name.with_position(position(rendezvous))).await.unwrap();
            writes.spawn(async move { notes.put("k", "v").await?.replicated().await });
        }
    }
    assert!(soon(writes.join_all()).await.iter().all(Result::is_ok));
    relay.shutdown().await;
    assert_eq!(alone_in(&home).await.stored_collections().len(), 9);
}

#[tokio::test]
async fn a_mistyped_name_is_never_stored_and_goes_with_its_reader() {
    let homes = [(); 2].map(|()| tempdir().unwrap());
    let first = start(router().home(homes[0].path()).keep("team")).await;
    let second = start(leaf_of(&first).listen("127.0.0.1:0").home(homes[1].path()).keep("/")).await;
    let reader = start(leaf_of(&first)).await;
    let typo = reader.collection("team/tpyo").await.unwrap();
    until(|| holds(&first, "team/tpyo") && holds(&second, "team/tpyo")).await;
    assert_eq!(first.stored_collections(), []);
    let crashed = tempdir().unwrap();
    std::fs::copy(homes[0].path().join("store.redb"), crashed.path().join("store.redb")).unwrap();
    assert_eq!(alone_in(&crashed).await.stored_collections(), []);

    drop(typo);
    until(|| !holds(&first, "team/tpyo") && !holds(&second, "team/tpyo")).await;
    let meant = reader.collection("team/tpyo").await.unwrap();
    soon(meant.put("k", "v").await.unwrap().replicated()).await.unwrap();
    until(|| [&first, &second].iter().all(|relay| relay.stored_collections().len() == 1)).await;
}

#[tokio::test]
async fn a_collection_is_found_by_name_or_hash_from_anywhere() {
    let relay = start(router()).await;
    let near = router_behind(&relay).await;
    let (far, leaf) = (router_behind(&near).await, start(leaf_of(&relay)).await);
    // It is its own rendezvous, so no other node has heard of it.
    let position = u64::from_be_bytes(far.key().as_bytes().as_chunks().0[0]);
    let owned = Definition::new("cfg").with_owner(far.author().public()).with_position(position);
    let (_held, _topic) = (far.collection(owned.clone()).await, near.join("cfg").await);
    until(|| relay.inspect(|it| it.overview().routers.len() == 2)).await;
    soon(leaf.connected()).await;
    let finds = async |node: &Node, name: &str, expected: &[Definition]| {
        // A lookup does not wait for routes that are still spreading.
        soon(async { while node.find_collections(name).await != expected {} }).await;
    };
    for node in [&leaf, &relay, &far] {
        finds(node, "cfg", std::slice::from_ref(&owned)).await;
        finds(node, &owned.slice().to_string(), std::slice::from_ref(&owned)).await;
        assert_eq!(node.find_collections("cf").await, []);
    }
    let _open = leaf.collection("cfg").await.unwrap();
    finds(&far, "cfg", &["cfg".into(), owned]).await;
}

#[tokio::test]
async fn a_read_only_invite_does_not_replace_the_grant_or_the_addresses_of_an_earlier_one() {
    let (key, home) = (generate_key(), tempdir().unwrap());
    let owner = start(router().author(key.clone()).allow([key.public()])).await;
    let club = owner.collection(Definition::new("club").with_owner(key.public())).await.unwrap();
    let granting = club.invite(vec![owner.listeners()[0].to_string()]).await.unwrap();
    for invite in [granting, namecast::Invite::new(club.definition().clone(), Vec::new())] {
        let guest = alone_in(&home).await;
        guest.accept(&invite).await.unwrap();
        guest.shutdown().await;
    }
    let copy = alone_in(&home).await.collection(club.definition().clone()).await.unwrap();
    soon(copy.put("k", "v").await.unwrap().replicated()).await.unwrap();
}

#[tokio::test]
async fn a_node_without_a_home_copies_only_what_fits_its_memory() {
    let writer = start(router()).await;
    let files = writer.collection("files").await.unwrap();
    let reader = start(leaf_of(&writer)).await;
    let copy = reader.collection("files").await.unwrap();
    let large = vec![7; (64 << 20) + 1];
    files.put("large", &large).await.unwrap();
    until(|| copy.len() == 1).await;
    soon(files.put("small", noise(20_000)).await.unwrap().replicated()).await.unwrap();
    let asked = reader.inspect(|it| it.forwarder.status().counters.data_in);
    assert!(asked < 50, "{asked} packets were fetched");
    assert!(copy.get("large").await.unwrap().unwrap() == large);
}

#[tokio::test]
async fn every_awaited_write_is_confirmed_or_fails() {
    let (key, home) = (generate_key(), tempdir().unwrap());
    let owner = start(router().author(key.clone())).await;
    let writer = alone_in(&home).await;
    let notes = writer.collection("notes").await.unwrap();
    soon(notes.put_all([("", ""); 0]).await.unwrap().replicated()).await.unwrap();

    let club = Definition::new("club").with_owner(key.public());
    let original = owner.collection(club.clone()).await.unwrap();
    let copy = writer.accept(&original.invite(Vec::new()).await.unwrap()).await.unwrap();
    let receipt = copy.put("k", "v").await.unwrap();
    original.revoke(writer.author().public()).await.unwrap();
    let connect = async { writer.add_peer(owner.listeners().remove(0)) };
    let (outcome, ()) = soon(async { tokio::join!(receipt.replicated(), connect) }).await;
    assert!(outcome.unwrap_err().to_string().contains("may not write"));
}
