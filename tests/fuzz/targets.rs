//! Every decoder, behind the entry by which the network or a user reaches it.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use namecast::collection::{Action, Channel, Pass, Replica, Write};
use namecast::sim::{Link, Simulator, Topology};
use namecast::{Address, Definition, Instant, Invite, ObjectRef, Settings, payload};
use namecast_forwarder::{Config, FaceSpec, Forwarder, NextHop, Origin, Transport};
use namecast_names::{
    Brief, Component, Data, FeedName, Fragmentation, Interest, Keypair, LinkPacket, Name, Packet,
    PublicKey, Verifier,
};

use crate::game;
use crate::meter::metered;

pub(crate) struct Target {
    pub(crate) name: &'static str,
    /// Valid inputs to start from.
    pub(crate) seeds: fn() -> Vec<Bytes>,
    pub(crate) run: fn(&[u8]),
}

pub(crate) const TARGETS: &[Target] = &[
    Target { name: "packets", seeds: frames, run: packet },
    Target { name: "uris", seeds: uris, run: uri },
    Target { name: "links", seeds: streams, run: link },
    Target { name: "management", seeds: commands, run: command },
    Target { name: "routing", seeds: notices, run: notice },
    Target { name: "offers", seeds: offers, run: offer },
    Target { name: "collections", seeds: sync_payloads, run: sync_payload },
    Target { name: "invites", seeds: invites, run: invite },
    Target { name: "topologies", seeds: topologies, run: topology },
    Target { name: "game", seeds: game::seeds, run: game::payload },
    Target { name: "worlds", seeds: game::worlds, run: game::world },
];

const NOW: Instant = Instant::ZERO;

fn key(byte: u8) -> Keypair {
    Keypair::from_secret([byte; 32])
}

fn name(uri: &str) -> Name {
    uri.parse().unwrap()
}

fn feed() -> FeedName {
    FeedName::new(&name("/nc"), &key(1).public(), &name("/a"), 1)
}

fn frames() -> Vec<Bytes> {
    let (after, version, hint) = (feed().after(1), feed().version(2), [name("/h")]);
    let floor = Interest::builder(&after).can_be_prefix(true).must_be_fresh(true).build(1).unwrap();
    let rich = Interest::builder(&hint[0]).forwarding_hint(&hint).hop_limit(3).build_signed(
        2,
        &Keypair::from_secret([1; 32]),
        1,
    );
    let data = Data::builder(&version).freshness(Duration::from_secs(1)).final_segment(1);
    let data = data.sign(&key(1)).unwrap().wire().clone();
    let wrapper = Data::builder(&after.version(2)).content(&data).seal().unwrap();
    let usual = Data::builder(&version).freshness(Brief::FRESHNESS).sign(&key(1)).unwrap();
    let piece = |index, fragment| LinkPacket {
        fragmentation: Some(Fragmentation { sequence: index, index, count: 2 }),
        ..LinkPacket::bare(fragment)
    };
    let word =
        |word: &'static [u8]| LinkPacket { control: Some(word.into()), ..Default::default() };
    let frames = [
        LinkPacket { credit: Some(9), ..LinkPacket::bare(floor.wire().clone()) },
        LinkPacket {
            pit_token: Some("t".into()),
            ..LinkPacket::bare(rich.unwrap().wire().clone())
        },
        piece(0, data.slice(..40)),
        piece(1, data.slice(40..)),
        LinkPacket::bare(data),
        LinkPacket::bare(wrapper.wire().clone()),
        LinkPacket::bare(Brief::of(&usual).unwrap().encode()),
        word(b"\x06some tag"),
        word(b"\x01time"),
        word(b"\x03\0\0\0\x01\x02"),
    ];
    frames.map(LinkPacket::encode).into()
}

fn packet(input: &[u8]) {
    metered(input, || {
        let frame = LinkPacket::decode(input.to_vec().into()).ok()?;
        assert_eq!(LinkPacket::decode(frame.clone().encode()).ok()?.fragment, frame.fragment);
        if let Ok(brief) = Brief::decode(&frame.fragment) {
            let data = brief.expand(&feed())?;
            assert_eq!(Brief::of(&data)?.expand(&feed()), Some(data));
        }
        let packet = Packet::decode(frame.fragment, frame.nack).ok()?;
        assert_eq!(packet.name().to_string().parse().as_ref(), Ok(packet.name()));
        match packet {
            Packet::Data(data) => data.final_segment(),
            Packet::Interest(interest) | Packet::Nack(interest, _) => {
                let changed = interest.with_nonce(7).ok()?.with_hop_limit(1).ok()?;
                assert_eq!((changed.nonce(), changed.hop_limit()), (Some(7), Some(1)));
                assert_eq!(changed.parameters(), interest.parameters());
                assert_eq!(changed.forwarding_hint(), interest.forwarding_hint());
                Some(FeedName::parse_request(interest.name())?.floor)
            }
        }
    });
}

fn uris() -> Vec<Bytes> {
    let addresses = ["ndn://h/a%20/.../seg=1/8=b", "quic://[::1]:6367", "unix:///run/a.sock"];
    let names = [feed().after(1).to_string(), feed().after(1).uri()];
    names.into_iter().map(Bytes::from).chain(addresses.map(Bytes::from)).collect()
}

fn uri(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    metered(input, || {
        if let Ok(name) = text.parse::<Name>() {
            assert_eq!(name.to_string().parse().as_ref(), Ok(&name));
            _ = ObjectRef::from_name(&name);
            assert_eq!(name.uri().parse(), Ok(name));
        }
        _ = (text.parse::<Address>(), text.parse::<PublicKey>());
    });
}

/// A forwarder with a local plain face and two native ones, the last of which is the default route.
fn forwarder() -> (Forwarder, [namecast_forwarder::FaceId; 3]) {
    thread_local!(static KEY: Keypair = key(9));
    let mut forwarder =
        Forwarder::new(Config::default(), KEY.with(Clone::clone), Verifier::default(), 1);
    let faces = [Transport::Unix, Transport::Quic, Transport::Quic].map(|transport| {
        let local = transport == Transport::Unix;
        let peer = (!local).then_some(PublicKey::from_bytes([1; 32]));
        let spec = FaceSpec { transport, local, peer, mtu: 1200, ..FaceSpec::app() };
        forwarder.add_face(NOW, spec).unwrap()
    });
    forwarder.set_routes(
        NOW,
        &Name::EMPTY,
        Origin::Routing,
        &[NextHop { face: faces[2], cost: 1 }],
    );
    (forwarder, faces)
}

fn streams() -> Vec<Bytes> {
    let framed = |face: u8, frame: &Bytes| [&[face, frame.len() as u8][..], frame].concat();
    let frames = frames();
    let asked = |face| [framed(face, &frames[0]), framed(face, &frames[1])].concat();
    let answers: Vec<u8> = frames[2..].iter().flat_map(|frame| framed(2, frame)).collect();
    [0, 1].map(|face| [asked(face), answers.clone()].concat().into()).into()
}

/// The input is frames, each after a byte that picks a face and a pause, and one for its length.
fn link(input: &[u8]) {
    let (mut forwarder, faces) = forwarder();
    let (mut rest, mut now) = (input, NOW);
    metered(input, || {
        while let [choice, len, tail @ ..] = rest {
            let frame;
            (frame, rest) = tail.split_at(tail.len().min((*len).into()));
            now += Duration::from_millis(u64::from(choice / 3).pow(2));
            forwarder.handle_timeout(now);
            forwarder.receive(now, faces[usize::from(choice % 3)], frame.to_vec().into());
            while forwarder.poll().is_some() {}
        }
    });
}

fn commands() -> Vec<Bytes> {
    let register =
        b"\x00\x68\x13\x07\x03\x08\x01a\x6f\x01\x41\x6a\x01\x01\x6c\x01\x01\x6d\x03\x01\x00\x00";
    let strategy = b"\x02\x68\x2e\x07\x03\x08\x01a\x6b\x27\x07\x25\x08\x09localhost\x08\x03nfd\
                     \x08\x08strategy\x08\x09multicast";
    vec![register[..].into(), b"\x01\x68\x05\x07\x03\x08\x01a"[..].into(), strategy[..].into()]
}

/// The first byte picks the command, and the rest is its parameters.
fn command(input: &[u8]) {
    let Some((&choice, parameters)) = input.split_first() else { return };
    let verb = ["rib/register", "rib/unregister", "strategy-choice/set"][usize::from(choice % 3)];
    let command = name(&format!("/localhost/nfd/{verb}")).child(Component::generic(parameters));
    let hello = name("/localhop/namecast/hello");
    let interests = [Interest::builder(&command), Interest::builder(&hello).parameters(parameters)];
    let (mut forwarder, [client, ..]) = forwarder();
    metered(input, || {
        for interest in interests
            .into_iter()
            .flat_map(|it| it.build_signed(1, &Keypair::from_secret([1; 32]), 1))
        {
            forwarder.receive(NOW, client, interest.wire().clone());
        }
        forwarder.handle_timeout(NOW + Duration::from_secs(3600));
    });
}

/// What a leaf says to its router as it joins a collection and leaves again.
fn notices() -> Vec<Bytes> {
    struct Joiner;
    impl namecast::App for Joiner {
        fn handle(&mut self, cx: &mut namecast::Context<'_>, _: namecast::Event) {
            cx.join(definition());
        }
    }
    let mut sim = Simulator::new(0);
    let (leaf, router) = (sim.add_leaf(), sim.add_router());
    sim.capture(true);
    sim.link(leaf, router, Link::new(Duration::from_millis(1)));
    let joiner = sim.spawn(leaf, Joiner);
    sim.run_for(Duration::from_millis(50));
    sim.stop(joiner);
    sim.run_for(Duration::from_secs(2));
    let frames = sim.captured().into_iter().flat_map(|frame| LinkPacket::decode(frame.bytes));
    frames.filter(|it| it.control.as_deref() == Some(&[4])).map(|it| it.fragment).collect()
}

/// The input is the message that a router hears next, after its leaf's offer.
fn notice(input: &[u8]) {
    let mut sim = Simulator::new(0);
    let (leaf, router) = (sim.add_leaf(), sim.add_router());
    let link = sim.link(leaf, router, Link::default());
    sim.stall(leaf, Duration::from_secs(9));
    sim.run_for(Duration::from_millis(1));
    let message = LinkPacket::bare(input.to_vec().into());
    sim.inject(link, leaf, LinkPacket { control: Some([4][..].into()), ..message }.encode());
    metered(input, || sim.run_for(Duration::from_millis(1)));
}

fn offers() -> Vec<Bytes> {
    let to = key(1).public();
    let candidates = ["192.0.2.1:4000", "[2001:db8::1]:4000"].map(|it| it.parse().unwrap());
    let body =
        payload::encode(&(key(2).public(), 1u32, 9000u64, Vec::<SocketAddr>::from(candidates)));
    let signature = key(2).sign("namecast offer", &[to.as_bytes(), &body[..]].concat());
    vec![[signature.as_bytes(), &body].concat().into()]
}

/// The input is the parameters of an offer of a direct link.
fn offer(input: &[u8]) {
    struct Sender;
    impl namecast::App for Sender {
        fn handle(&mut self, _: &mut namecast::Context<'_>, _: namecast::Event) {}
    }
    let (mut sim, mut settings) = (Simulator::new(0), Settings::default());
    settings.direct = true;
    let (node, router) = (sim.add_node(key(1), settings), sim.add_router());
    sim.link(node, router, Link::default());
    let sender = sim.spawn(node, Sender);
    sim.run_for(Duration::from_millis(100));
    let words = ["direct", "offer"].map(Component::keyword);
    let name =
        words.into_iter().fold(name("/nc").child(&key(1).public()), |it, word| it.child(word));
    if let Ok(interest) = Interest::builder(&name).parameters(input).build(1) {
        metered(input, || sim.with_app(sender, |_, cx| cx.express(interest)));
    }
    assert!(!sim.punches(node).is_empty() || !offers().contains(&input.to_vec().into()));
}

fn definition() -> Definition {
    Definition::new("a").with_retention(Duration::from_secs(60)).with_witnesses()
}

fn replica(definition: Definition, holder: u8) -> Replica {
    let holder = PublicKey::from_bytes([holder; 32]);
    let (verifier, limits) = Default::default();
    let mut replica = Replica::new(NOW, definition, name("/nc"), holder, verifier, limits, 1);
    replica.add_channel(NOW, Channel(0));
    replica
}

fn sent(replica: &mut Replica) -> Vec<Interest> {
    let interest =
        |action| if let Action::Send { interest, .. } = action { Some(interest) } else { None };
    std::iter::from_fn(|| replica.poll()).filter_map(interest).collect()
}

/// A replica with entries of each kind, and the adverts that it sent of them.
fn writer() -> (Replica, Vec<Interest>) {
    let mut writer = replica(definition(), 1);
    writer.put(NOW, &key(1), "a", "x".into()).unwrap();
    writer.write(NOW, &key(1), vec![Write::append("b", "y")]).unwrap();
    writer.witness(NOW, &key(2), key(1).public(), "a").unwrap();
    let adverts = sent(&mut writer);
    (writer, adverts)
}

/// A replica that has heard `advert` without its cargo, and the fetch that it then sent.
fn walker(advert: &Interest) -> (Replica, Name, Interest) {
    let (bare, _) = advert.name().split_last().unwrap();
    let mut walker = replica(definition(), 2);
    sent(&mut walker);
    walker.on_advert(NOW, Channel(0), &Interest::builder(&bare).build(1).unwrap());
    let fetch = sent(&mut walker).remove(0);
    (walker, bare, fetch)
}

fn sync_payloads() -> Vec<Bytes> {
    let (mut writer, adverts) = writer();
    let (_, _, fetch) = walker(adverts.last().unwrap());
    let answer = writer.on_fetch(NOW, &fetch).unwrap().content();
    let wants = Bytes::copy_from_slice(fetch.name().last().unwrap().value());
    adverts.iter().filter_map(Interest::parameters).chain([answer, wants]).collect()
}

/// The input is tried as an advert's cargo, as a fetch's wants and as its answer.
fn sync_payload(input: &[u8]) {
    thread_local!(static WRITER: std::cell::RefCell<(Replica, Vec<Interest>)> = writer().into());
    WRITER.with_borrow_mut(|(writer, adverts)| {
        let (mut walker, advert, fetch) = walker(adverts.last().unwrap());
        let wants = fetch.name().split_last().unwrap().0.child(Component::generic(input));
        metered(input, || {
            walker.on_data(NOW, &Data::builder(fetch.name()).content(input).seal().ok()?);
            let advert = Interest::builder(&advert).parameters(input).build(1).ok()?;
            walker.on_advert(NOW, Channel(0), &advert);
            writer.on_fetch(NOW, &Interest::builder(&wants).build(1).ok()?)
        });
    });
}

fn invites() -> Vec<Bytes> {
    let mut owned = replica(definition().with_owner(key(1).public()), 1);
    let (invite, _) = owned.invite(NOW, &key(1), vec!["relay.example:6367".into()]).unwrap();
    let pass = invite.pass(key(2).public()).unwrap().to_bytes();
    vec![invite.to_string().into(), pass, payload::encode(invite.definition())]
}

fn invite(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    metered(input, || {
        if let Ok(invite) = text.parse::<Invite>() {
            assert_eq!(
                invite.to_string().parse::<Invite>().unwrap().definition(),
                invite.definition()
            );
        }
        _ = payload::decode::<Definition>(input).map(|definition| definition.slice());
        let node = PublicKey::from_bytes([2; 32]);
        Pass::from_bytes(input).is_some_and(|pass| pass.check(&Verifier::default(), node).is_some())
    });
}

fn topologies() -> Vec<Bytes> {
    vec![
        "# map\n[nodes]\na: _ x=1\n[switches]\nb:\n[links]\na:b delay=1ms jitter=2us loss=3 bw=4\n"
            .into(),
    ]
}

fn topology(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Err(error) = metered(input, || Topology::parse(&text)) {
        assert!(error.line <= text.lines().count().max(1));
    }
}
