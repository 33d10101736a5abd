//! Fragments, tokens, liveness and the hello.

use bytes::Bytes;
use namecast_forwarder::{Config, FaceSpec, MAX_MESSAGE, Output, Transport};
use namecast_names::{Data, Fragmentation, Interest, LinkPacket, MAX_PACKET, PublicKey};

use crate::rig::{DELAY, Port, Rig, data, interest, key, ms, name, spec};

/// Two forwarders on one wire; the second knows `floors` or not.
fn pair(transport: Transport, floors: bool) -> (Rig, Port, Port) {
    let mut rig = Rig::default();
    let dialler = rig.add_node(Config::default());
    let listener = rig.add_node(Config { floors, ..Config::default() });
    let (near, far) = rig.link(dialler, listener, transport);
    (rig, near, far)
}

fn ups(rig: &mut Rig, node: usize) -> Vec<Option<PublicKey>> {
    rig.take(node, |it| if let Output::LinkUp { peer, .. } = it { Some(*peer) } else { None })
}

fn downs(rig: &mut Rig, node: usize) -> usize {
    rig.take(node, |event| matches!(event, Output::LinkDown { .. }).then_some(())).len()
}

#[test]
fn eight_kilobytes_cross_a_small_mtu_in_any_order() {
    let (mut sender, [producer]) = Rig::with_clients(Config::default());
    let (mut receiver, [consumer]) = Rig::with_clients(Config::default());
    let [out, into] = [&mut sender, &mut receiver].map(|rig| rig.add_face(0, spec(Transport::Udp)));
    sender.route("/a", &[producer]);
    receiver.route("/a", &[into]);
    receiver.ask(consumer, &interest("/a", 1));
    sender.ask(out, &receiver.interest(into));
    let large = Data::builder(&name("/a")).content(&[7; 8000]).seal().unwrap();
    sender.answer(producer, &large);

    let frames = sender.frames(out);
    assert!(frames.len() == 7 && frames.iter().all(|frame| frame.len() <= 1200));
    for frame in frames.into_iter().rev() {
        receiver.inject(into, frame);
    }
    assert_eq!(receiver.data(consumer), large);
}

#[test]
fn impossible_and_abandoned_pieces_are_dropped_and_counted() {
    let (mut rig, [face]) = Rig::with_clients(Config::default());
    let piece = |sequence, index, count, len| {
        let fragmentation = Some(Fragmentation { sequence, index, count });
        LinkPacket { fragmentation, ..LinkPacket::bare(vec![0; len].into()) }.encode()
    };
    let too_many = [piece(0, 0, u64::MAX, 1)];
    let too_large = [piece(10, 0, 3, 5000), piece(11, 1, 3, 5000)];
    let at_odds = [piece(20, 0, 2, 1), piece(22, 2, 3, 1)];
    for frame in too_many.into_iter().chain(too_large).chain(at_odds) {
        rig.inject(face, frame);
    }
    assert_eq!(rig.counters(0).malformed, 3);
    for packet in 0..3000 {
        rig.inject(face, piece(packet * 2, 0, 2, 1));
    }
    assert_eq!(rig.counters(0).incomplete, 3000 - 2048);
}

#[test]
fn a_pit_token_is_echoed_on_data_cache_hits_and_nacks() {
    let (mut rig, [producer, consumer]) = Rig::with_clients(Config::default());
    rig.route("/a", &[producer]);
    let tokens = ["miss", "hit", "nack"].map(|token| Some(Bytes::from(token)));
    for (uri, pit_token) in ["/a", "/a", "/b"].into_iter().zip(tokens.clone()) {
        let bare = LinkPacket::bare(interest(uri, 1).wire().clone());
        rig.inject(consumer, LinkPacket { pit_token, ..bare }.encode());
        rig.answer(producer, &data("/a"));
    }
    let echoed =
        rig.frames(consumer).into_iter().map(|it| LinkPacket::decode(it).unwrap().pit_token);
    assert!(echoed.eq(tokens));
}

#[test]
fn a_stock_face_is_never_sent_a_frame_over_8800_bytes_nor_a_stream_a_fragment() {
    let largest = Data::builder(&name("/a")).content(&[0; 8748]).seal().unwrap();
    let unroutable = |len| Interest::builder(&name("/b")).parameters(&vec![0; len]).build(1).ok();
    let unroutable = (0..MAX_PACKET).rev().find_map(unroutable).unwrap();
    for (transport, is_stream) in
        [(Transport::Unix, true), (Transport::Tcp, true), (Transport::Udp, false)]
    {
        let (mut rig, [producer]) = Rig::with_clients(Config::default());
        let stock = rig.add_face(0, FaceSpec { mtu: 9000, ..spec(transport) });
        rig.route("/a", &[producer]);
        let bare = LinkPacket::bare(interest("/a", 1).wire().clone());
        rig.inject(stock, LinkPacket { pit_token: Some("token".into()), ..bare }.encode());
        rig.answer(producer, &largest);
        rig.ask(stock, &unroutable);
        let frames = rig.frames(stock);
        assert!(frames.iter().all(|frame| frame.len() <= MAX_PACKET));
        if is_stream {
            assert!(frames == [largest.wire().clone()]);
            assert_eq!(rig.counters(0).over_limit, 1);
        } else {
            assert_eq!(frames.len(), 4);
        }
    }
}

#[test]
fn a_hello_makes_a_unix_face_native_at_both_ends() {
    let (mut rig, ..) = pair(Transport::Unix, true);
    assert_eq!(ups(&mut rig, 0), [Some(key(1).public())]);
    assert_eq!(ups(&mut rig, 1), [Some(key(0).public())]);
}

#[test]
fn a_nack_of_the_hello_or_a_plain_transport_leaves_the_face_plain() {
    for (transport, floors) in [(Transport::Unix, false), (Transport::Tcp, true)] {
        let (mut rig, near, _) = pair(transport, floors);
        rig.frames(near);
        rig.run(ms(10_000));
        assert_eq!((ups(&mut rig, 0), ups(&mut rig, 1)), (vec![None], vec![]));
        assert!(rig.frames(near).is_empty());
    }
}

/// A dialler's hello and a listener's answer, neither yet delivered any further.
fn half_a_hello() -> (Rig, Port, Port, Data) {
    let (mut rig, [listener]) = Rig::with_clients(Config::default());
    let node = rig.add_node(Config::default());
    let dialler = rig.add_face(node, FaceSpec { dialled: true, ..spec(Transport::Unix) });
    rig.run(ms(1000));
    let hello = rig.interest(dialler);
    rig.ask(listener, &hello);
    let answer = rig.data(listener);
    (rig, dialler, listener, answer)
}

#[test]
fn silence_leaves_a_face_plain_until_the_answer_comes() {
    let (mut rig, dialler, _, answer) = half_a_hello();
    rig.answer(dialler, &answer);
    assert_eq!(ups(&mut rig, dialler.node), [None, Some(key(0).public())]);
}

#[test]
fn neither_end_of_a_hello_can_claim_a_key_that_it_lacks() {
    let (mut rig, dialler, listener, answer) = half_a_hello();
    rig.events.clear();
    let content = [key(5).public().as_bytes(), &answer.content()[32..]].concat();
    rig.answer(dialler, &Data::builder(answer.name()).content(&content).seal().unwrap());
    let control = Some([&[5], &answer.content()[64..]].concat().into());
    rig.inject(listener, LinkPacket { control, ..LinkPacket::default() }.encode());
    let closed = |Port { node, face }| (node, Output::Close { face });
    assert_eq!(rig.events, [closed(dialler), closed(listener)]);
}

#[test]
fn a_silent_link_goes_down_in_a_second_and_a_half_and_revives() {
    let (mut rig, near, far) = pair(Transport::Quic, true);
    assert_eq!(rig.nodes[0].face(near.face).unwrap().rtt, Some(DELAY * 2));
    rig.muted = vec![far];
    rig.run(ms(1400));
    assert_eq!(downs(&mut rig, 0), 0);
    rig.run(ms(200));
    assert_eq!((downs(&mut rig, 0), ups(&mut rig, 0).len()), (1, 1));
    rig.muted.clear();
    rig.run(ms(700));
    assert_eq!(ups(&mut rig, 0).len(), 1);
}

#[test]
fn a_stalled_forwarder_does_not_blame_its_neighbour() {
    let (mut rig, ..) = pair(Transport::Quic, true);
    rig.now += ms(10_000);
    rig.run(ms(2000));
    assert_eq!((downs(&mut rig, 0), downs(&mut rig, 1)), (0, 0));
}

#[test]
fn an_idle_link_costs_under_eighty_bytes_a_second() {
    let (mut rig, ..) = pair(Transport::Quic, true);
    rig.run(ms(100_000));
    let traffic = rig.nodes[0].status().traffic;
    assert!(traffic.bytes_in + traffic.bytes_out < 8000, "{traffic:?}");
    assert_eq!(downs(&mut rig, 0), 0);
}

#[test]
fn messages_cross_a_native_link_up_to_their_limit() {
    let (mut rig, near, _) = pair(Transport::Quic, true);
    for len in [0, 1, MAX_MESSAGE, MAX_MESSAGE + 1] {
        rig.call(near, |node, now, face| node.send_message(now, face, vec![1; len].into()));
    }
    rig.run(DELAY);
    let length = |it: &Output| match it {
        Output::Message { message, .. } => Some(message.len()),
        _ => None,
    };
    assert_eq!(rig.take(1, length), [0, 1, MAX_MESSAGE]);
}
