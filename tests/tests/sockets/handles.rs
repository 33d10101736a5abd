//! The async handles, between two nodes of this process over QUIC.

use std::time::Duration;

use futures_util::StreamExt;
use namecast::{CallError, Data, Error, Interest, NackReason, Name, Node, TopicEvent};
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
async fn a_slow_reader_is_told_how_many_versions_it_skipped() {
    let node = Node::builder().start().await.unwrap();
    let (member, feed) = (node.join("room").await.unwrap(), node.feed(&Name::EMPTY).unwrap());
    let (room, mut updates) =
        (node.listen_to("room").await.unwrap(), node.follow(feed.name(), 0).unwrap());
    feed.publish("first").unwrap();
    assert_eq!(in_time(updates.next()).await.unwrap().skipped, 0);
    for count in 1..=3000 {
        member.set_json(&count).unwrap();
        feed.publish("x").unwrap();
    }
    assert_eq!(in_time(updates.next()).await.unwrap().skipped, 3000 - 256);
    node.shutdown().await;
    let heard =
        room.filter_map(async |it| if let TopicEvent::Update(it) = it { Some(it) } else { None });
    let heard: Vec<_> = in_time(heard.collect()).await;
    assert!(heard.len() <= 1024);
    assert_eq!(heard.iter().map(|it| it.skipped + 1).sum::<u64>(), 3000);
    assert_eq!(heard.last().unwrap().json::<u32>().unwrap(), 3000);
    assert!(matches!(heard[0].json::<String>(), Err(Error::Json(_))));
}

#[tokio::test]
async fn a_split_topic_stays_until_both_halves_are_dropped() {
    let (router, leaf) = pair().await;
    let (sender, receiver) = leaf.join("room").await.unwrap().split();
    let mut room = router.listen_to("room").await.unwrap();
    drop(receiver);
    let other = sender.clone();
    tokio::spawn(async move { other.set("from a task") }).await.unwrap().unwrap();
    while !matches!(in_time(room.next()).await.unwrap(), TopicEvent::Update(_)) {}
    drop(sender);
    while !matches!(in_time(room.next()).await.unwrap(), TopicEvent::Left(_)) {}
}

#[tokio::test]
async fn a_shutdown_ends_every_wait_and_fails_every_write() {
    let node = Node::builder().start().await.unwrap();
    let (sender, receiver) = node.join("room").await.unwrap().split();
    let (feed, mut service) = (node.feed(&Name::EMPTY).unwrap(), node.service("a").unwrap());
    let (reader, caller) = (tokio::spawn(receiver.count()), node.clone());
    let call = tokio::spawn(async move { caller.call("a", "").await.map(drop) });
    let request = in_time(service.next()).await.unwrap();
    node.shutdown().await;
    in_time(reader).await.unwrap();
    assert!(in_time(service.next()).await.is_none());
    let results = [
        in_time(call).await.unwrap(),
        sender.set("x"),
        feed.publish("x").map(drop),
        request.reply("x"),
        node.retain("room", "x").await,
        node.join("room").await.map(drop),
        node.put_object(&b"x"[..]).await.map(drop),
    ];
    assert!(results.iter().all(|it| matches!(it, Err(Error::Stopped))), "{results:?}");
}

#[tokio::test]
async fn a_dropped_request_fails_and_a_dropped_service_still_delivers_its_last_reply() {
    let (router, leaf) = pair().await;
    let mut service = router.service("a").unwrap();
    tokio::spawn(async move {
        drop(service.next().await);
        let last = service.next().await.unwrap();
        drop(service);
        last.reply(vec![7; 1_000_000]).unwrap();
    });
    assert!(matches!(leaf.call("a", "").await, Err(Error::Call(CallError::Failed(_)))));
    assert_eq!(leaf.call("a", "").await.unwrap().value.len(), 1_000_000);
    assert!(matches!(leaf.call("a", "").await, Err(Error::Call(CallError::NoServer))));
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
