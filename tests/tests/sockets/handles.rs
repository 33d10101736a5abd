//! The async handles, between two nodes of this process over QUIC.

use std::time::Duration;

use namecast::{Data, Error, Interest, NackReason, Name, Node, TopicEvent};
use namecast_tests::PATIENCE;

/// A router, and a leaf that dials it.
async fn pair() -> (Node, Node) {
    let router = Node::builder().listen("127.0.0.1:0").start().await.unwrap();
    let address = router.listeners().remove(0).pinned(router.key());
    (router, Node::builder().peer(address).start().await.unwrap())
}

pub(super) async fn in_time<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.expect("it happens in time")
}

pub(super) async fn until(condition: impl Fn() -> bool) {
    while !condition() {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[tokio::test]
async fn a_member_is_seen_to_join_speak_and_leave() {
    let (router, leaf) = pair().await;
    let mut room = router.join("room").await.unwrap();
    let member = leaf.join("room").await.unwrap();
    member.set("goodbye").unwrap();
    let mut next = async || loop {
        match in_time(room.next()).await.unwrap() {
            TopicEvent::Synced { .. } => {}
            event => return event,
        }
    };
    let TopicEvent::Joined(feed) = next().await else { panic!("joining comes first") };
    assert_eq!(feed.author(), leaf.author().public());
    assert!(matches!(next().await, TopicEvent::Update(update) if update.value == "goodbye"));
    drop(member);
    assert_eq!(next().await, TopicEvent::Left(feed));
}

#[tokio::test]
async fn dropping_a_subscription_unsubscribes_at_the_writer() {
    let (router, leaf) = pair().await;
    let feed = router.feed(&Name::from_iter(["score"])).unwrap();
    assert!(matches!(feed.publish([0; 8001]), Err(Error::ValueTooLarge { len: 8001 })));
    assert_eq!(feed.publish([1; 8000]).unwrap(), 1);
    let followers = || router.inspect(|it| it.forwarder.feeds(feed.name().name())[0].followers);
    let mut updates = leaf.follow(feed.name(), 0).unwrap();
    assert_eq!(in_time(updates.next()).await.unwrap().value[..], [1; 8000]);
    assert_eq!(followers(), 1);
    drop(updates);
    in_time(until(|| followers() == 0)).await;
    assert!(leaf.traffic().received > 8000 && router.traffic().sent > 8000);
}

#[tokio::test]
async fn a_slow_reader_skips_to_the_newest_versions_and_ends_with_its_node() {
    let node = Node::builder().start().await.unwrap();
    let feed = node.feed(&Name::from_iter(["score"])).unwrap();
    let mut updates = node.follow(feed.name(), 0).unwrap();
    for _ in 0..1000 {
        feed.publish("x").unwrap();
    }
    node.shutdown().await;
    let mut versions = Vec::new();
    while let Some(update) = in_time(updates.next()).await {
        versions.push(update.version);
    }
    assert_eq!(versions, Vec::from_iter(745..=1000));
}

#[tokio::test]
async fn a_request_ends_in_data_a_nack_or_a_timeout() {
    let (router, leaf) = pair().await;
    let prefix = Name::from_iter(["service"]);
    let mut server = router.serve(&prefix).unwrap();
    let data = Data::builder(&prefix.child("answered")).content(b"yes").seal().unwrap();
    let answer = async {
        // The first Interest goes unanswered, so the fetch has to ask again.
        for _ in 0..2 {
            assert_eq!(server.next().await.unwrap().name(), data.name());
        }
        server.reply(data.clone());
    };
    let (fetched, ()) = in_time(async { tokio::join!(leaf.fetch(data.name()), answer) }).await;
    assert_eq!(fetched.unwrap(), data);

    let by_prefix = Interest::builder(&prefix).can_be_prefix(true).build(1).unwrap();
    assert_eq!(leaf.express(by_prefix).await.unwrap(), data);
    let ask = |name: &Name, lifetime| {
        leaf.express(Interest::builder(name).lifetime(lifetime).build(2).unwrap())
    };
    let ignored = ask(&prefix.child("ignored"), Duration::from_millis(20)).await;
    assert!(matches!(ignored, Err(Error::Timeout(_))), "{ignored:?}");
    drop(server);
    let unrouted = ask(&prefix.child("unrouted"), PATIENCE).await;
    assert!(
        matches!(unrouted, Err(Error::Nack { reason: NackReason::NoRoute, .. })),
        "{unrouted:?}"
    );
}

#[tokio::test]
async fn every_tap_sees_a_packet() {
    let node = Node::builder().start().await.unwrap();
    let taps = [node.tap(), node.tap()];
    let name = Name::from_iter(["nowhere"]);
    node.express(Interest::builder(&name).build(1).unwrap()).await.unwrap_err();
    for mut tap in taps {
        let capture = in_time(tap.next()).await.unwrap();
        assert!(capture.packets.iter().any(|tapped| tapped.packet.name() == &name));
    }
}

#[tokio::test]
async fn a_port_is_held_until_the_last_handle_is_dropped() {
    let node = Node::builder().listen("tcp://127.0.0.1:0").start().await.unwrap();
    let address = node.listeners().remove(0);
    let room = node.join("room").await.unwrap();
    drop(node);
    tokio::task::yield_now().await;
    let second = Node::builder().listen(&address).start().await;
    assert!(matches!(second, Err(Error::Listen { .. })), "{second:?}");
    drop(room);
    let is_free = || std::net::TcpListener::bind(("127.0.0.1", address.port().unwrap())).is_ok();
    in_time(until(is_free)).await;
}

#[tokio::test]
async fn a_home_keeps_the_keys_of_the_author_and_the_node() {
    let home = tempfile::tempdir().unwrap();
    let builder = Node::builder().home(home.path());
    let first = builder.clone().start().await.unwrap();
    first.shutdown().await;
    let second = builder.start().await.unwrap();
    assert_eq!(first.author().public(), second.author().public());
    assert_eq!(first.key(), second.key());
}
