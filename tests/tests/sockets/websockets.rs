//! Links over WebSockets, from nodes and from a stock client.

use std::net::TcpStream;

use namecast::{Address, Data, Interest, LinkError, Name, Node, PeerState, generate_key};
use namecast_tests::{Daemon, PATIENCE, Shell, eventually, free_port};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::watch;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use super::handles::{in_time, until};

const ANY_PORT: &str = "ws://127.0.0.1:0";

async fn leaf(address: impl ToString) -> Node {
    Node::builder().peer(address).start().await.unwrap()
}

async fn fails_with(node: &Node, wanted: impl Fn(&LinkError) -> bool) {
    let fails = || matches!(&node.peers()[0].state, PeerState::Failed { reason } if wanted(reason));
    in_time(until(fails)).await;
}

/// Publishes on one node, and waits until the other has it.
async fn is_heard(writer: &Node, reader: &Node) {
    let feed = writer.feed(&Name::from_iter(["score"])).unwrap();
    feed.publish([7; 8000]).unwrap();
    let mut updates = reader.follow(feed.name(), 0).unwrap();
    assert_eq!(in_time(updates.next()).await.unwrap().value, [7; 8000][..]);
}

#[tokio::test]
async fn a_dialler_learns_whose_key_it_has_met() {
    let key = generate_key();
    let relay = Node::builder().node_key(key.clone()).listen(ANY_PORT).start().await.unwrap();
    let address: Address = format!("{}/any/path?x", relay.listeners()[0]).parse().unwrap();

    let pinned = leaf(address.clone().pinned(relay.key())).await;
    is_heard(&pinned, &relay).await;
    let proved = |state| matches!(state, PeerState::Connected { key } if key == Some(relay.key()));
    in_time(until(|| proved(pinned.peers().remove(0).state))).await;

    let misled = leaf(address.clone().pinned(generate_key().public())).await;
    fails_with(&misled, |it| matches!(it, LinkError::WrongKey(key) if *key == relay.key())).await;
    let twin = Node::builder().node_key(key).peer(address).start().await.unwrap();
    fails_with(&twin, |it| matches!(it, LinkError::Ourselves)).await;
}

#[tokio::test]
async fn a_dialler_learns_that_a_server_opens_no_websocket() {
    let server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let place = server.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = server.accept().await {
            let _ = stream.read(&mut [0; 4096]).await;
            let _ = stream.write_all(b"HTTP/1.1 502 Bad Gateway\r\n\r\n").await;
        }
    });
    fails_with(&leaf(format!("ws://{place}")).await, |it| matches!(it, LinkError::Http(502))).await;
    fails_with(&leaf(format!("wss://{place}")).await, |it| matches!(it, LinkError::Tls)).await;
}

#[tokio::test]
async fn a_closed_relay_admits_a_caller_by_its_key_or_its_author_and_no_stranger() {
    let (node_key, author) = (generate_key(), generate_key());
    let relay = Node::builder().listen(ANY_PORT).allow([node_key.public(), author.public()]);
    let relay = relay.start().await.unwrap();
    let caller = || Node::builder().peer(&relay.listeners()[0]);
    let stranger = caller().start().await.unwrap();
    let listed = caller().node_key(node_key).start().await.unwrap();
    let acting = caller().author(author).start().await.unwrap();
    is_heard(&listed, &acting).await;

    in_time(until(|| stranger.inspect(|it| it.overview().shut_out_by.contains(&relay.key()))))
        .await;
    let feed = listed.feed(&Name::from_iter(["secret"])).unwrap();
    let _updates = stranger.follow(feed.name(), 0).unwrap();
    in_time(until(|| relay.inspect(|it| it.forwarder.status().counters.unadmitted) > 0)).await;
    assert!(relay.inspect(|it| it.forwarder.feeds(feed.name().name()).is_empty()));
}

#[tokio::test]
async fn an_object_crosses_whole() {
    let relay = Node::builder().listen(ANY_PORT).start().await.unwrap();
    let (writer, reader) = (leaf(&relay.listeners()[0]).await, leaf(&relay.listeners()[0]).await);
    is_heard(&writer, &reader).await;
    let bytes: Vec<u8> = (0..1_000_000_u32).flat_map(u32::to_be_bytes).collect();
    let object = writer.put_object(&bytes[..]).await.unwrap();
    assert!(in_time(reader.get_object(&object)).await.unwrap() == bytes);
}

/// An address that leads to `relay`, and reads from it only while the switch is on.
async fn stalling_path(relay: &Address) -> (String, watch::Sender<bool>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("ws://{}", listener.local_addr().unwrap());
    let ((switch, mut flows), port) = (watch::channel(true), relay.port().unwrap());
    tokio::spawn(async move {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(32 << 10).unwrap();
        let (mut from_leaf, mut to_leaf) = listener.accept().await.unwrap().0.into_split();
        let relay = socket.connect(([127, 0, 0, 1], port).into()).await.unwrap();
        let (mut from_relay, mut to_relay) = relay.into_split();
        tokio::spawn(async move { tokio::io::copy(&mut from_leaf, &mut to_relay).await });
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = from_relay.read(&mut buffer).await
            && flows.wait_for(|&flows| flows).await.is_ok()
            && to_leaf.write_all(&buffer[..count]).await.is_ok()
        {}
    });
    (address, switch)
}

#[tokio::test]
async fn a_reader_that_stalls_skips_to_the_newest_version_and_delays_nobody() {
    // Fewer than a request's credit, so it is the queue that has to drop them.
    const LAST: u64 = 200;
    let relay = Node::builder().listen(ANY_PORT).start().await.unwrap();
    let (path, flows) = stalling_path(&relay.listeners()[0]).await;
    let (slow, quick) = (leaf(path).await, leaf(&relay.listeners()[0]).await);
    let feed = relay.feed(&Name::from_iter(["score"])).unwrap();
    feed.publish("first").unwrap();
    let [mut stalled, mut steady] = [&slow, &quick].map(|it| it.follow(feed.name(), 0).unwrap());
    for updates in [&mut stalled, &mut steady] {
        assert_eq!(in_time(updates.next()).await.unwrap().version, 1);
    }

    flows.send_replace(false);
    for version in 2..=LAST {
        feed.publish([0; 8000]).unwrap();
        assert_eq!(in_time(steady.next()).await.unwrap().version, version);
    }
    // This takes routing notices both ways, of which the relay's are held up.
    let topic = slow.join("room").await.unwrap();
    topic.set("late").unwrap();
    flows.send_replace(true);

    let mut stale = 0;
    while in_time(stalled.next()).await.unwrap().version < LAST {
        stale += 1;
    }
    assert!(stale < 30, "{stale} old versions came first");
    assert!(relay.traffic().dropped >= LAST - 2 - stale);
    let mut room = quick.join("room").await.unwrap();
    while !matches!(in_time(room.next()).await.unwrap(), namecast::TopicEvent::Update(_)) {}
}

fn stock_client(port: u16) -> WebSocket<TcpStream> {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    tungstenite::client(format!("ws://127.0.0.1:{port}"), stream).unwrap().0
}

fn ask(client: &mut WebSocket<TcpStream>, name: &str) {
    let interest = Interest::builder(&name.parse().unwrap()).build(fastrand::u32(..)).unwrap();
    client.send(Message::Binary(interest.wire().clone())).unwrap();
}

#[test]
fn a_stock_client_on_loopback_is_plain_and_remote_and_survives_its_own_garbage() {
    let port = free_port();
    let daemon = Daemon::start(&["--listen", &format!("ws://127.0.0.1:{port}")]);
    let mut client = stock_client(port);
    for garbage in [&b""[..], b"\x05\x7f", &[0xff; 8864]] {
        client.send(Message::binary(garbage)).unwrap();
    }
    client.send(Message::Ping("there?".into())).unwrap();
    assert_eq!(client.read().unwrap(), Message::Pong("there?".into()));

    ask(&mut client, "/localhost/nfd/rib/register");
    ask(&mut client, "/localhop/nfd/rib/register/x");
    let answer = Data::decode(client.read().unwrap().into_data()).unwrap();
    assert_eq!(answer.name().to_string(), "/localhop/nfd/rib/register/x");
    assert!(answer.content().ends_with(b"only programs on this machine may manage it"));
    let counters = &daemon.row("status")["counters"];
    assert_eq!((&counters["malformed"], &counters["out_of_scope"]), (&3.into(), &1.into()));
}

#[test]
fn a_text_or_oversized_message_closes_only_its_own_link() {
    let port = free_port();
    let daemon = Daemon::start(&["--listen", &format!("ws://127.0.0.1:{port}")]);
    let mut bystander = stock_client(port);
    for message in [Message::text("hello"), Message::binary(vec![0; 8865])] {
        let mut client = stock_client(port);
        client.send(message).unwrap();
        let Message::Close(Some(close)) = client.read().unwrap() else { panic!("it is closed") };
        assert_eq!(close.code, CloseCode::Unsupported);
    }
    let is_websocket = |face: &&serde_json::Value| face["uri"].as_str().unwrap().starts_with("ws:");
    let open = || daemon.rows("faces").iter().filter(is_websocket).count();
    eventually("the faces to go", || (open() == 1).then_some(()));
    ask(&mut bystander, "/nowhere");
    assert!(bystander.read().unwrap().is_binary());
}

#[test]
fn an_invite_has_websocket_addresses_only_if_it_has_no_others() {
    let addresses = |daemon: &Daemon| {
        daemon.ok("collection create team --owned");
        daemon.row("collection invite team")["addresses"].clone()
    };
    let both = Daemon::start(&["--listen", ANY_PORT, "--listen", "127.0.0.1:0"]);
    let [quic]: [String; 1] = serde_json::from_value(addresses(&both)).unwrap();
    assert!(quic.starts_with("quic://"), "{quic}");

    let (owner, guest) = (Daemon::start(&["--listen", ANY_PORT]), Daemon::start(&[]));
    let [address]: [Address; 1] = serde_json::from_value(addresses(&owner)).unwrap();
    assert!(address.is_websocket() && address.key().is_some(), "{address}");
    guest.ok(&format!("collection join {}", owner.ok("collection invite team")));
    guest.ok("collection put team from guest --wait 60");
}
