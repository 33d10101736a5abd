//! Links between two hosts that only record what they are given.

use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::Duration;

use bytes::Bytes;
use namecast_names::{Keypair, LinkPacket, MAX_PACKET, Verifier, tlv};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::quic::Quic;
use super::tls::TlsIdentity;
use super::*;
use crate::{Config, FaceId, FaceSpec, Forwarder, Instant};

enum Seen {
    Attached(FaceSpec, Box<dyn Outlet>),
    /// With the thread that gave it.
    Frame(Bytes, Thread),
    Resized(usize),
    Detached,
    OwnKey,
}

struct Recorder {
    seen: UnboundedSender<Seen>,
    /// Only a forwarder makes face ids.
    ids: Mutex<Forwarder>,
}

impl Host for Recorder {
    fn attach(&self, spec: FaceSpec, outlet: Box<dyn Outlet>) -> Option<FaceId> {
        self.seen.send(Seen::Attached(spec.clone(), outlet)).ok()?;
        self.ids.lock().unwrap().add_face(Instant::ZERO, spec).ok()
    }

    fn receive(&self, _: FaceId, frames: &mut dyn Iterator<Item = Bytes>) {
        frames.for_each(|frame| drop(self.seen.send(Seen::Frame(frame, thread::current()))));
    }

    fn resize(&self, _: FaceId, mtu: usize) {
        drop(self.seen.send(Seen::Resized(mtu)));
    }

    fn met_own_key(&self) {
        drop(self.seen.send(Seen::OwnKey));
    }

    fn detach(&self, _: FaceId) {
        drop(self.seen.send(Seen::Detached));
    }
}

struct End {
    sockets: Sockets,
    seen: UnboundedReceiver<Seen>,
}

impl End {
    fn new(number: u8) -> Self {
        let (sender, seen) = unbounded_channel();
        let ids =
            Mutex::new(Forwarder::new(Config::default(), key(number), Verifier::default(), 0));
        Self { sockets: Sockets::new(&key(number), Arc::new(Recorder { seen: sender, ids })), seen }
    }

    async fn listen(&self, address: &str) -> Address {
        let listener = self.sockets.listen(&address.parse().unwrap()).await.unwrap();
        let address = listener.address().clone();
        tokio::spawn(listener.run());
        address
    }

    fn dial(&self, address: Address) -> UnboundedReceiver<PeerState> {
        let (sender, states) = unbounded_channel();
        tokio::spawn(self.sockets.clone().dial(address, move |state| drop(sender.send(state))));
        states
    }

    async fn attached(&mut self) -> (FaceSpec, Box<dyn Outlet>) {
        let pick =
            |seen| if let Seen::Attached(s, outlet) = seen { Some((s, outlet)) } else { None };
        first(&mut self.seen, pick).await
    }

    async fn frame(&mut self) -> Bytes {
        first(&mut self.seen, |seen| if let Seen::Frame(f, _) = seen { Some(f) } else { None })
            .await
    }
}

async fn first<T, U>(events: &mut UnboundedReceiver<T>, mut pick: impl FnMut(T) -> Option<U>) -> U {
    let search = async {
        loop {
            if let Some(found) = pick(events.recv().await.unwrap()) {
                return found;
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(90), search).await.expect("it happens in time")
}

/// The first failure that is not just a slow machine.
async fn failure(states: &mut UnboundedReceiver<PeerState>) -> LinkError {
    let pick = |state| match state {
        PeerState::Failed { reason } if !matches!(reason, LinkError::NoAnswer) => Some(reason),
        _ => None,
    };
    first(states, pick).await
}

fn key(number: u8) -> Keypair {
    Keypair::from_secret([number; 32])
}

fn frame(fill: u8, len: usize) -> Bytes {
    tlv::Writer::with_capacity(len).element(6, &vec![fill; len]).finish()
}

fn send(outlet: &mut Box<dyn Outlet>, frame: Bytes) {
    outlet.send(frame);
    outlet.flush();
}

#[tokio::test]
async fn frames_cross_every_transport_both_ways() {
    let folder = tempfile::tempdir().unwrap();
    let unix = cfg!(unix).then(|| format!("unix://{}/s", folder.path().display()));
    let internet =
        ["quic://localhost:0", "tcp://127.0.0.1:0", "udp://127.0.0.1:0", "ws://localhost:0"];
    for address in internet.into_iter().chain(unix.as_deref()) {
        let (mut server, mut client) = (End::new(1), End::new(2));
        client.dial(server.listen(address).await);
        let (dialled, mut up) = client.attached().await;
        send(&mut up, frame(1, 1000));
        let (accepted, mut down) = server.attached().await;
        assert_eq!(server.frame().await, frame(1, 1000));
        send(&mut down, frame(2, 10));
        assert_eq!(client.frame().await, frame(2, 10));

        assert!(dialled.dialled && !accepted.dialled);
        assert_eq!(accepted.local, address.starts_with("tcp") || address.starts_with("unix"));
        let proven = |number| address.starts_with("quic").then(|| key(number).public());
        assert_eq!((dialled.peer, accepted.peer), (proven(1), proven(2)));
        assert!(up.traffic().sent > 1000 && down.traffic().received > 1000);
    }
}

#[tokio::test]
async fn busy_links_move_to_workers_and_back_without_ending() {
    let workers = tokio::runtime::Builder::new_multi_thread().thread_name("link worker").build();
    let (workers, mut server) = (workers.unwrap(), End::new(1));
    server.sockets.set_workers(workers.handle().clone());
    let (address, mut clients) = (server.listen("127.0.0.1:0").await, [2, 3].map(End::new));
    let mut outlets = Vec::new();
    for client in &mut clients {
        client.dial(address.clone());
        outlets.push((client.attached().await.1, server.attached().await.1));
    }
    let mut is_on_worker = async || {
        let pick = |seen| match seen {
            Seen::Frame(_, thread) => Some(thread.name() == Some("link worker")),
            Seen::Detached => panic!("a link ended"),
            _ => None,
        };
        first(&mut server.seen, pick).await
    };
    let there_and_back = async {
        for (frames, pause, expected) in [(64, 0, true), (0, 20, false)] {
            while {
                for (up, down) in &mut outlets {
                    (0..frames).for_each(|_| send(down, frame(1, 1000)));
                    send(up, frame(2, 10));
                }
                clients.iter_mut().for_each(|it| while it.seen.try_recv().is_ok() {});
                tokio::time::sleep(Duration::from_millis(pause)).await;
                [is_on_worker().await, is_on_worker().await] != [expected; 2]
            } {}
        }
    };
    tokio::time::timeout(Duration::from_secs(90), there_and_back).await.expect("they move in time");
    workers.shutdown_background();
}

#[tokio::test]
async fn a_pinned_address_accepts_only_its_key() {
    let (server, mut client) = (End::new(1), End::new(2));
    let address = server.listen("127.0.0.1:0").await;
    let reason = failure(&mut client.dial(address.clone().pinned(key(3).public()))).await;
    assert!(matches!(reason, LinkError::WrongKey(found) if found == key(1).public()));
    assert!(client.seen.is_empty());
    client.dial(address.pinned(key(1).public()));
    assert_eq!(client.attached().await.0.peer, Some(key(1).public()));
}

#[tokio::test]
async fn neither_end_can_claim_a_key_that_it_does_not_hold() {
    let (honest, mut impostor) = (End::new(1), End::new(2));
    let stolen = key(3).public();
    impostor.sockets.quic = Arc::new(Quic::new(stolen, TlsIdentity::claiming(stolen, &key(2))));
    for (caller, callee) in [(&honest, &impostor), (&impostor, &honest)] {
        let reason = failure(&mut caller.dial(callee.listen("127.0.0.1:0").await)).await;
        assert!(matches!(reason, LinkError::Incompatible), "{reason}");
    }
    assert!(honest.seen.is_empty());
}

#[tokio::test]
async fn both_hosts_learn_that_they_share_a_key() {
    let (mut original, mut copy) = (End::new(1), End::new(1));
    let reason = failure(&mut copy.dial(original.listen("127.0.0.1:0").await)).await;
    assert!(reason.to_string().contains("delete its keys/node.secret"), "{reason}");
    for end in [&mut original, &mut copy] {
        assert!(matches!(first(&mut end.seen, Some).await, Seen::OwnKey));
    }
}

#[tokio::test]
async fn a_caller_learns_why_it_has_no_link() {
    let (mut server, client) = (End::new(1), End::new(2));
    let address = server.listen("127.0.0.1:0").await;
    assert!(matches!(failure(&mut server.dial(address.clone())).await, LinkError::Ourselves));
    server.seen.close();
    assert!(matches!(failure(&mut client.dial(address)).await, LinkError::Refused));
}

#[tokio::test]
async fn loopback_quic_grows_to_carry_bursts_of_the_largest_packet_whole() {
    let (mut server, mut client) = (End::new(1), End::new(2));
    client.dial(server.listen("127.0.0.1:0").await);
    let ((_, mut up), (_, mut down)) = (client.attached().await, server.attached().await);
    send(&mut down, frame(0, 1));
    let whole = |seen| {
        // A link notices its new size when a frame arrives.
        send(&mut down, frame(0, 1));
        matches!(seen, Seen::Resized(mtu) if mtu >= MAX_PACKET).then_some(())
    };
    first(&mut client.seen, whole).await;
    // Each burst is more than one UDP send may carry, and less than a socket's buffer holds.
    for _ in 0..20 {
        (0..12).for_each(|fill| send(&mut up, frame(fill, MAX_PACKET - 4)));
        for fill in 0..12 {
            assert_eq!(server.frame().await, frame(fill, MAX_PACKET - 4));
        }
    }
}

#[tokio::test]
async fn a_quic_link_that_is_not_read_holds_its_sender_back_and_counts_what_that_sheds() {
    const FRAMES: u64 = 20_000;
    let (mut server, mut client) = (End::new(1), End::new(2));
    let endpoint = server.sockets.quic.listen("127.0.0.1:0".parse().unwrap()).unwrap();
    client.dial(Address::quic(endpoint.local_addr().unwrap()));
    let link = server.sockets.quic.accept(endpoint.accept().await.unwrap()).await.unwrap();
    let (_, mut up) = client.attached().await;
    (0..FRAMES).for_each(|_| send(&mut up, frame(1, 1000)));
    send(&mut up, frame(2, 1));
    assert!(up.traffic().sent < 100_000);

    let host = Arc::clone(&server.sockets.host);
    tokio::spawn(async move { link.carry(&host).await });
    let _link = server.attached().await;
    let mut read = 0;
    while server.frame().await != frame(2, 1) {
        read += 1;
    }
    let dropped = up.traffic().dropped;
    assert!(read > 0 && dropped > FRAMES / 2 && read + dropped <= FRAMES, "{read}, {dropped}");
}

#[tokio::test]
async fn udp_takes_the_largest_packet_with_link_headers_both_ways() {
    let packet = LinkPacket::bare(frame(1, MAX_PACKET - 4));
    let largest = LinkPacket { pit_token: Some(vec![7; 32].into()), ..packet }.encode();
    let (mut server, mut client) = (End::new(1), End::new(2));
    client.dial(server.listen("udp://127.0.0.1:0").await);
    let (_, mut up) = client.attached().await;
    send(&mut up, frame(0, 1));
    let (_, mut down) = server.attached().await;
    server.frame().await;
    send(&mut down, largest.clone());
    assert!(client.frame().await == largest);
    send(&mut up, largest.clone());
    assert!(server.frame().await == largest);
}

#[tokio::test]
async fn a_stream_is_cut_into_frames_however_it_arrives_and_closed_on_an_oversized_one() {
    let mut server = End::new(1);
    let port = server.listen("tcp://127.0.0.1:0").await.port().unwrap();
    let mut stream = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
    let _link = server.attached().await;
    let frames = [frame(1, 0), frame(2, 300), frame(3, MAX_PACKET - 4), frame(4, 252)];
    for piece in frames.concat().chunks(3) {
        stream.write_all(piece).await.unwrap();
        tokio::task::yield_now().await;
    }
    for frame in frames {
        assert_eq!(server.frame().await, frame);
    }
    stream.write_all(&frame(5, 9000)[..4]).await.unwrap();
    first(&mut server.seen, |seen| matches!(seen, Seen::Detached).then_some(())).await;
}

#[tokio::test]
async fn a_reader_that_stalls_loses_old_frames_and_then_gets_the_newest() {
    let mut server = End::new(1);
    let port = server.listen("tcp://127.0.0.1:0").await.port().unwrap();
    let mut stream = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
    let (_, mut outlet) = server.attached().await;
    let (old, newest) = (frame(1, 8000), frame(2, 8000));
    (0..5000).for_each(|_| send(&mut outlet, old.clone()));
    send(&mut outlet, newest.clone());
    let dropped = outlet.traffic().dropped;
    assert!(dropped > 0);
    let mut read = old.to_vec();
    for _ in dropped..=5000 {
        assert_eq!(read, old);
        stream.read_exact(&mut read).await.unwrap();
    }
    assert_eq!(read, newest);
}

#[cfg(unix)]
#[tokio::test]
async fn a_unix_listener_replaces_only_an_abandoned_socket_and_a_waiting_caller_finds_it() {
    let folder = tempfile::tempdir().unwrap();
    let (mut server, client) = (End::new(1), End::new(2));
    let (file, socket) = (folder.path().join("file"), folder.path().join("socket"));
    std::fs::write(&file, "precious").unwrap();
    assert!(server.sockets.listen(&Address::unix(&file)).await.is_err());
    assert_eq!(std::fs::read(file).unwrap(), b"precious");

    drop(std::os::unix::net::UnixListener::bind(&socket).unwrap());
    let address = Address::unix(socket);
    let mut states = client.dial(address.clone());
    assert!(matches!(failure(&mut states).await, LinkError::NotListening));
    server.listen(&address.to_string()).await;
    let _link = server.attached().await;
    assert!(client.sockets.listen(&address).await.is_err());
}
