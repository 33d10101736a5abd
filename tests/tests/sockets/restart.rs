//! The daemon is killed and started again under running clients.

use namecast::{Data, Name, Node, TopicEvent};
use namecast_tests::{Daemon, PATIENCE, free_port};

/// The clients link again, announce their prefixes again and resume their subscriptions.
async fn clients_carry_on(mut daemon: Daemon, address: &str) {
    let writer = Node::builder().peer(address).start().await.unwrap();
    let reader = Node::builder().peer(address).start().await.unwrap();
    let feed = writer.feed(&Name::from_iter(["score"])).unwrap();
    let mut updates = reader.follow(feed.name(), 0).unwrap();
    let member = writer.join("room").await.unwrap();
    let mut room = reader.join("room").await.unwrap();
    let prefix = Name::from_iter(["service"]);
    let mut server = writer.serve(&prefix).unwrap();
    tokio::spawn(async move {
        while let Some(interest) = server.next().await {
            server.reply(Data::builder(interest.name()).seal().unwrap());
        }
    });

    for word in ["before", "after"] {
        feed.publish(word).unwrap();
        member.set(word).unwrap();
        assert_eq!(updates.next().await.unwrap().value, word);
        while !matches!(room.next().await.unwrap(), TopicEvent::Update(new) if new.value == word) {}
        while reader.fetch(&prefix.child(word)).await.is_err() {}
        daemon.restart();
    }
}

#[tokio::test]
async fn over_the_unix_socket() {
    let daemon = Daemon::start(&[]);
    let address = daemon.address();
    tokio::time::timeout(PATIENCE, clients_carry_on(daemon, &address)).await.unwrap();
}

#[tokio::test]
async fn over_quic() {
    let address = format!("127.0.0.1:{}", free_port());
    let daemon = Daemon::start(&["--listen", &address]);
    tokio::time::timeout(PATIENCE, clients_carry_on(daemon, &address)).await.unwrap();
}

#[tokio::test]
async fn over_a_websocket() {
    let address = format!("ws://127.0.0.1:{}", free_port());
    let daemon = Daemon::start(&["--listen", &address]);
    tokio::time::timeout(PATIENCE, clients_carry_on(daemon, &address)).await.unwrap();
}
