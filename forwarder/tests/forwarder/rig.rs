//! A few forwarders, wires between them, and faces whose far end the test plays.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{
    Config, Counters, FaceId, FaceSpec, Forwarder, Instant, NextHop, Origin, Output, Transport,
};
use namecast_names::{
    Brief, Data, FeedName, Interest, Keypair, LinkPacket, NackReason, Name, Packet, Verified,
    Verifier,
};

/// A face of one of the rig's forwarders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Port {
    pub(crate) node: usize,
    pub(crate) face: FaceId,
}

/// The delay of every wire.
pub(crate) const DELAY: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(crate) struct Rig {
    pub(crate) now: Instant,
    pub(crate) nodes: Vec<Forwarder>,
    /// Ports whose frames are lost on their wire.
    pub(crate) muted: Vec<Port>,
    /// Every output that is not a frame, with its node.
    pub(crate) events: Vec<(usize, Output)>,
    sent: BTreeMap<Port, Vec<Bytes>>,
    wires: BTreeMap<Port, Port>,
    in_flight: VecDeque<(Instant, Port, Bytes)>,
}

impl Rig {
    /// One forwarder, with `N` plain local faces.
    pub(crate) fn with_clients<const N: usize>(config: Config) -> (Self, [Port; N]) {
        let mut rig = Self::default();
        let node = rig.add_node(config);
        let ports = [(); N].map(|()| rig.add_face(node, spec(Transport::Unix)));
        (rig, ports)
    }

    pub(crate) fn add_node(&mut self, config: Config) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Forwarder::new(config, key(node), Verifier::default(), node as u64));
        node
    }

    pub(crate) fn add_face(&mut self, node: usize, spec: FaceSpec) -> Port {
        Port { node, face: self.nodes[node].add_face(self.now, spec).unwrap() }
    }

    /// A native face whose far end the test plays.
    pub(crate) fn add_native(&mut self, node: usize) -> Port {
        self.add_face(node, FaceSpec { peer: Some(key(99).public()), ..spec(Transport::Quic) })
    }

    /// Wires `dialler` to `listener`, and returns their ends in that order.
    pub(crate) fn link(&mut self, dialler: usize, listener: usize, by: Transport) -> (Port, Port) {
        let peer = |node| (by == Transport::Quic).then(|| key(node).public());
        let near =
            self.add_face(dialler, FaceSpec { dialled: true, peer: peer(listener), ..spec(by) });
        let far = self.add_face(listener, FaceSpec { peer: peer(dialler), ..spec(by) });
        self.wire(near, far);
        (near, far)
    }

    /// Joins two faces, and gives them time for a hello.
    pub(crate) fn wire(&mut self, near: Port, far: Port) {
        self.wires.extend([(near, far), (far, near)]);
        self.run(DELAY * 4);
    }

    /// Calls the forwarder of `port`, and lets all that is then due happen.
    pub(crate) fn call(&mut self, port: Port, call: impl FnOnce(&mut Forwarder, Instant, FaceId)) {
        call(&mut self.nodes[port.node], self.now, port.face);
        self.run(Duration::ZERO);
    }

    /// Makes `ports` the next hops of `prefix`, best first.
    pub(crate) fn route(&mut self, prefix: &str, ports: &[Port]) {
        let hops: Vec<_> =
            (0..).zip(ports).map(|(cost, it)| NextHop { face: it.face, cost }).collect();
        self.call(ports[0], |node, now, _| {
            node.set_routes(now, &name(prefix), Origin::Routing, &hops)
        });
    }

    pub(crate) fn close(&mut self, port: Port) {
        self.call(port, Forwarder::remove_face);
    }

    pub(crate) fn inject(&mut self, port: Port, frame: Bytes) {
        self.call(port, |node, now, face| node.receive(now, face, frame));
    }

    pub(crate) fn ask(&mut self, port: Port, interest: &Interest) {
        self.inject(port, interest.wire().clone());
    }

    pub(crate) fn answer(&mut self, port: Port, data: &Data) {
        self.inject(port, data.wire().clone());
    }

    pub(crate) fn nack(&mut self, port: Port, interest: &Interest, reason: NackReason) {
        let bare = LinkPacket::bare(interest.wire().clone());
        self.inject(port, LinkPacket { nack: Some(reason), ..bare }.encode());
    }

    pub(crate) fn run(&mut self, span: Duration) {
        let end = self.now + span;
        loop {
            self.collect();
            let arrival = self.in_flight.front().map(|&(at, ..)| at);
            let next = self.nodes.iter().filter_map(Forwarder::next_deadline).chain(arrival).min();
            let Some(next) = next.filter(|&next| next <= end) else { break };
            self.now = self.now.max(next);
            match self.in_flight.pop_front_if(|(at, ..)| *at <= self.now) {
                Some((_, to, frame)) => self.nodes[to.node].receive(self.now, to.face, frame),
                None => self.nodes.iter_mut().for_each(|node| node.handle_timeout(self.now)),
            }
        }
        self.now = end;
    }

    /// Takes the frames that were sent on `port`.
    pub(crate) fn frames(&mut self, port: Port) -> Vec<Bytes> {
        self.sent.remove(&port).unwrap_or_default()
    }

    /// Takes the packets that were sent on `port`, without the link's own frames.
    pub(crate) fn packets(&mut self, port: Port) -> Vec<Packet> {
        let frames = self.frames(port).into_iter().map(|frame| LinkPacket::decode(frame).unwrap());
        let packets = frames.filter(|frame| frame.control.is_none());
        packets.map(|frame| Packet::decode(frame.fragment, frame.nack).unwrap()).collect()
    }

    /// Takes what was sent on `port`, each as its kind and name.
    pub(crate) fn heard(&mut self, port: Port) -> Vec<String> {
        let describe = |packet: Packet| match &packet {
            Packet::Interest(_) => format!("Interest {}", packet.name()),
            Packet::Data(_) => format!("Data {}", packet.name()),
            Packet::Nack(_, reason) => format!("{reason:?} {}", packet.name()),
        };
        self.packets(port).into_iter().map(describe).collect()
    }

    /// Takes the one packet that was sent on `port`, which is an Interest.
    pub(crate) fn interest(&mut self, port: Port) -> Interest {
        match &self.packets(port)[..] {
            [Packet::Interest(interest)] => interest.clone(),
            other => panic!("expected one Interest, not {other:?}"),
        }
    }

    /// Takes the one packet that was sent on `port`, which is Data.
    pub(crate) fn data(&mut self, port: Port) -> Data {
        match &self.packets(port)[..] {
            [Packet::Data(data)] => data.clone(),
            other => panic!("expected one Data, not {other:?}"),
        }
    }

    /// Takes the events of `node` that `pick` wants.
    pub(crate) fn take<T>(&mut self, node: usize, pick: impl Fn(&Output) -> Option<T>) -> Vec<T> {
        let picked = self.events.extract_if(.., |(at, event)| *at == node && pick(event).is_some());
        picked.filter_map(|(_, event)| pick(&event)).collect()
    }

    pub(crate) fn counters(&self, node: usize) -> Counters {
        self.nodes[node].status().counters
    }

    fn collect(&mut self) {
        for (node, forwarder) in self.nodes.iter_mut().enumerate() {
            while let Some(output) = forwarder.poll() {
                let Output::Frame { face, frame } = output else {
                    self.events.push((node, output));
                    continue;
                };
                let port = Port { node, face };
                if let Some(&to) = self.wires.get(&port).filter(|_| !self.muted.contains(&port)) {
                    self.in_flight.push_back((self.now + DELAY, to, frame.clone()));
                }
                self.sent.entry(port).or_default().push(frame);
            }
        }
    }
}

/// An accepted face. Only a Unix one is local.
pub(crate) fn spec(transport: Transport) -> FaceSpec {
    let local = transport == Transport::Unix;
    let mtu = if local { 9000 } else { 1200 };
    FaceSpec { transport, local, dialled: false, peer: None, mtu, uri: "test://".to_owned() }
}

pub(crate) fn key(index: usize) -> Keypair {
    Keypair::from_secret([index as u8; 32])
}

pub(crate) fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub(crate) fn name(uri: &str) -> Name {
    uri.parse().unwrap()
}

pub(crate) fn interest(uri: &str, nonce: u32) -> Interest {
    Interest::builder(&name(uri)).build(nonce).unwrap()
}

/// Data that is stale at once.
pub(crate) fn data(uri: &str) -> Data {
    Data::builder(&name(uri)).seal().unwrap()
}

/// The feed that the tests use. Its author is `key(7)`.
pub(crate) fn feed() -> FeedName {
    FeedName::new(&name("/nc"), &key(7).public(), &name("/f"), 1)
}

/// A version of [`feed`], fresh for a second.
pub(crate) fn version(number: u64) -> Verified {
    Verified::sign(Data::builder(&feed().version(number)).freshness(ms(1000)), &key(7)).unwrap()
}

/// A version with the usual headers, which crosses native links in brief.
pub(crate) fn usual_version(number: u64) -> Verified {
    let name = feed().version(number);
    Verified::sign(Data::builder(&name).freshness(Brief::FRESHNESS).content(b"hi"), &key(7))
        .unwrap()
}

/// The request for a version of [`feed`] above `floor`.
pub(crate) fn request(floor: u64) -> Interest {
    let name = feed().after(floor);
    Interest::builder(&name).can_be_prefix(true).must_be_fresh(true).build(floor as u32).unwrap()
}

/// That request, with credit.
pub(crate) fn credit_request(floor: u64, credit: u64) -> Bytes {
    LinkPacket { credit: Some(credit), ..LinkPacket::bare(request(floor).wire().clone()) }.encode()
}

pub(crate) const NOTHING: [&str; 0] = [];
