//! Private collections through the async handles.

use namecast::collection::{CollectionError, Value, Write};
use namecast::{Definition, Error, Permission, TopicEvent};
use tempfile::tempdir;

use crate::storage::support::*;

#[tokio::test]
async fn members_use_a_private_collection_as_any_other_and_the_rest_are_told_that_it_is_private() {
    let (home, relay) = (tempdir().unwrap(), start(router()).await);
    let (owner, guest) =
        (start(leaf_of(&relay)).await, start(leaf_of(&relay).home(home.path())).await);
    let definition = Definition::new("team").with_owner(owner.author().public()).with_privacy();
    let team = owner.collection(definition.clone()).await.unwrap();
    let blind = team.invite_with(Permission::Blind, Vec::new()).await.unwrap();
    let kept = relay.accept(&blind).await.unwrap();
    let joined = guest.accept(&team.invite(Vec::new()).await.unwrap()).await.unwrap();
    let mut watch = team.watch();
    joined.put("greeting", "hello").await.unwrap();
    assert_eq!(soon(watch.next()).await.unwrap().entry.unwrap().value().unwrap(), "hello");

    let film = noise(300_000);
    let held = team.hold_object(&film[..]).await.unwrap();
    let write = Write::Put { path: "film".into(), value: Value::Object(held.reference()) };
    soon(team.write(vec![write]).await.unwrap().replicated()).await.unwrap();
    until(|| joined.entry("film").is_some() && kept.root() == team.root()).await;
    assert_eq!(joined.get("film").await.unwrap().unwrap(), film);
    let file = home.path().join("film");
    guest.save_object(&held.reference(), &file, |_| ()).await.unwrap();
    assert_eq!(std::fs::read(file).unwrap(), film);
    assert_ne!(relay.get_object(&held.reference()).await.unwrap()[..100], film[..100]);
    assert_eq!([&kept, &joined].map(|it| (it.len(), it.sealed_len())), [(0, 2), (2, 0)]);
    let refusal = kept.get("greeting").await;
    assert!(matches!(refusal, Err(Error::Collection(CollectionError::Private(_)))), "{refusal:?}");

    let (speaker, mut listener) =
        (joined.join_topic("room").await.unwrap(), team.listen_to("room").await.unwrap());
    speaker.set("psst").unwrap();
    while !matches!(soon(listener.next()).await, Some(TopicEvent::Update(it)) if it.value == "psst")
    {
    }

    guest.shutdown().await;
    let again = alone_in(home.path()).await.collection(definition).await.unwrap();
    assert_eq!(text(&again, "greeting").await.unwrap(), "hello");
    let revoked = team.revoke_keeping_entries(guest.author().public()).await.unwrap();
    soon(revoked.replicated()).await.unwrap();
    assert_eq!((kept.root(), team.len(), team.members().len()), (team.root(), 2, 2));
}

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_a_store_since_it_holds_invites() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    let home = tempdir().unwrap();
    let store = home.path().join("store.redb");
    // The second time, it is as an earlier version left it.
    for _ in 0..2 {
        alone_in(home.path()).await.shutdown().await;
        assert_eq!(fs::metadata(&store).unwrap().permissions().mode() & 0o777, 0o600);
        fs::set_permissions(&store, Permissions::from_mode(0o644)).unwrap();
    }
}
