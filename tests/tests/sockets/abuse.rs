//! A real daemon keeps serving, in bounded memory, whatever its other clients do.

use std::io::Write;
use std::net::{TcpStream, UdpSocket};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::socket::{Host, Outlet, Sockets};
use namecast_forwarder::{FaceId, FaceSpec};
use namecast_names::tlv::Writer;
use namecast_names::{Data, Fragmentation, Interest, LinkPacket, Name, Packet};
use namecast_tests::{Daemon, PlainClient, eventually, free_port};

const MEMORY_LIMIT_KIB: u64 = 256 << 10;

/// A daemon, and two well-behaved clients that were there before the trouble.
struct Scene {
    daemon: Daemon,
    producer: PlainClient,
    consumer: PlainClient,
    exchanges: u64,
}

impl Scene {
    fn new(arguments: &[&str]) -> Self {
        let daemon = Daemon::start(arguments);
        let [mut producer, consumer] = [(); 2].map(|()| PlainClient::connect(&daemon.socket()));
        producer.register(&Name::from_iter(["good"]));
        Self { daemon, producer, consumer, exchanges: 0 }
    }

    fn client(&self) -> PlainClient {
        PlainClient::connect(&self.daemon.socket())
    }

    /// Passes a new Interest and its Data between the two, and returns the Data.
    fn exchange(&mut self) -> Data {
        self.exchanges += 1;
        let name = Name::from_iter(["good"]).version(self.exchanges);
        self.consumer.send(interest(&name, 0).wire());
        assert_eq!(self.producer.receive().name(), &name);
        let data = Data::builder(&name).content(&[7; 8000]).seal().unwrap();
        self.producer.send(data.wire());
        assert_eq!(self.consumer.receive(), Packet::Data(data.clone()));
        data
    }

    fn counter(&self, name: &str) -> u64 {
        let output = self.daemon.command().args(["status", "--json"]).output().unwrap();
        let status: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let value = status["counters"].get(name).unwrap_or(&status[name]);
        value.as_u64().unwrap_or_else(|| panic!("no {name} in {status}"))
    }

    fn assert_well(&mut self) {
        self.exchange();
        let peak = self.daemon.process.peak_resident_kib();
        println!("the daemon's memory peaked at {} MiB", peak >> 10);
        assert!(peak < MEMORY_LIMIT_KIB, "{peak} KiB");
    }
}

fn interest(name: &Name, nonce: u32) -> Interest {
    Interest::builder(name).lifetime(Duration::from_secs(3600)).build(nonce).unwrap()
}

/// Garbage, truncated and oversized frames, damaged packets, and fragments that never add up.
fn bad_frames() -> Vec<Bytes> {
    let mut rng = fastrand::Rng::with_seed(1);
    let good = interest(&Name::from_iter(["some", "name"]), 1).wire().clone();
    let mut frames: Vec<_> = (1..good.len()).map(|len| good.slice(..len)).collect();
    frames.extend(
        [8801, 9000, 60_000].map(|len| Writer::default().element(6, &vec![0; len]).finish()),
    );
    frames.push([[5, 255].as_slice(), &[255; 8]].concat().into());
    for sequence in 0..40 {
        let noise: Vec<_> = (0..rng.usize(..1000)).map(|_| rng.u8(..)).collect();
        let mut damaged = good.to_vec();
        damaged[rng.usize(..good.len())] = rng.u8(..);
        let count = [2, 400, u64::MAX][rng.usize(..3)];
        let piece = LinkPacket {
            fragmentation: Some(Fragmentation { sequence: sequence * 1000, index: 0, count }),
            ..LinkPacket::bare(noise.clone().into())
        };
        frames.extend([5, 6, 100].map(|kind| Writer::default().element(kind, &noise).finish()));
        frames.extend([noise.into(), damaged.into(), piece.encode()]);
    }
    frames
}

/// Hands over the outlet of the first link that it is given.
struct Dialler(tokio::sync::mpsc::UnboundedSender<Box<dyn Outlet>>);

impl Host for Dialler {
    fn attach(&self, _: FaceSpec, outlet: Box<dyn Outlet>) -> Option<FaceId> {
        self.0.send(outlet).ok()?;
        serde_json::from_str("1").ok()
    }

    fn receive(&self, _: FaceId, _: &mut dyn Iterator<Item = Bytes>) {}

    fn resize(&self, _: FaceId, _: usize) {}

    fn detach(&self, _: FaceId) {}
}

#[test]
fn bad_frames_on_every_transport_are_counted_and_harm_nobody() {
    let [tcp, udp, quic] = [(); 3].map(|()| format!("127.0.0.1:{}", free_port()));
    let listen = [
        format!("--listen=tcp://{tcp}"),
        format!("--listen=udp://{udp}"),
        format!("--listen={quic}"),
    ];
    let mut scene = Scene::new(&listen.each_ref().map(String::as_str));
    let socket = scene.daemon.socket();
    let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();

    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (outlets, mut outlet) = tokio::sync::mpsc::unbounded_channel();
    let sockets = Sockets::new(&namecast::generate_key(), Arc::new(Dialler(outlets)));
    runtime.spawn(sockets.dial(quic.parse().unwrap(), drop));
    let mut outlet = outlet.blocking_recv().unwrap();

    // The daemon may hang up on a stream in mid-frame, so those writes may fail.
    let transports: [&mut dyn FnMut(&Bytes); 4] = [
        &mut |frame| drop(UnixStream::connect(&socket).unwrap().write_all(frame)),
        &mut |frame| drop(TcpStream::connect(&tcp).unwrap().write_all(frame)),
        &mut |frame| [&udp, &quic].into_iter().for_each(|to| drop(datagrams.send_to(frame, to))),
        &mut |frame| outlet.send(frame.clone()),
    ];
    for send in transports {
        let before = scene.counter("malformed");
        for frames in bad_frames().chunks(32) {
            frames.iter().for_each(&mut *send);
            scene.exchange();
        }
        eventually("them to be counted", || {
            (scene.counter("malformed") > before + 40).then_some(())
        });
    }
    scene.assert_well();
}

#[test]
fn clients_that_never_read_harm_nobody() {
    let mut scene = Scene::new(&[]);
    let cached = scene.exchange();
    // Each asks the cache for 24 MB.
    let greed: Vec<_> =
        (0..3000).flat_map(|n| interest(cached.name(), n).wire().to_vec()).collect();
    let mut clients: Vec<_> = (0..40).map(|_| scene.client()).collect();
    for client in &mut clients {
        client.send(&greed);
        scene.exchange();
    }
    eventually("all their answers", || (scene.counter("cs_hits") >= 40 * 3000).then_some(()));
    scene.assert_well();
}

#[test]
fn a_million_unanswered_interests_harm_nobody() {
    let mut scene = Scene::new(&[]);
    let void = Name::from_iter(["void"]);
    let mut silent = scene.client();
    silent.register(&void);
    let mut flooders = [(); 4].map(|()| scene.client());
    for batch in 0..100 {
        let numbers = batch * 10_000..(batch + 1) * 10_000;
        let flood = numbers.map(|n| interest(&void.version(n.into()), n).wire().clone());
        flooders[batch as usize % 4].send(&flood.collect::<Vec<_>>().concat());
        scene.exchange();
    }
    eventually("all to be read", || (scene.counter("interests_in") > 1_000_000).then_some(()));
    assert!(scene.counter("pit") > 100_000 && scene.counter("over_limit") > 700_000);
    scene.assert_well();
}
