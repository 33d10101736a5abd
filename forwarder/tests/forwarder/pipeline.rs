//! Plain Interests, Data and Nacks.

use namecast_forwarder::{Config, FaceSpec, NextHop, Origin, Output, Strategy, Transport};
use namecast_names::tlv::Writer;
use namecast_names::{Component, Data, Interest, NackReason, Packet};

use crate::rig::{NOTHING, Port, Rig, data, interest, key, ms, name, spec};

/// A forwarder whose first face serves `/a`.
fn serving<const N: usize>() -> (Rig, [Port; N]) {
    let (mut rig, ports) = Rig::with_clients(Config::default());
    rig.route("/a", &ports[..1]);
    (rig, ports)
}

#[test]
fn stale_data_is_a_miss_for_must_be_fresh_only() {
    let (mut rig, [producer, consumer]) = serving();
    let fresh = |nonce| Interest::builder(&name("/a")).must_be_fresh(true).build(nonce).unwrap();
    rig.ask(consumer, &fresh(1));
    rig.answer(producer, &Data::builder(&name("/a")).freshness(ms(500)).seal().unwrap());
    rig.run(ms(499));
    rig.ask(consumer, &fresh(2));
    rig.run(ms(501));
    rig.ask(consumer, &interest("/a", 3));
    assert_eq!((rig.heard(producer).len(), rig.heard(consumer).len()), (1, 3));
    rig.ask(consumer, &fresh(4));
    assert_eq!(rig.heard(producer), ["Interest /a"]);
    assert_eq!(rig.heard(consumer), NOTHING);
}

#[test]
fn ten_consumers_300_ms_apart_reach_the_producer_once() {
    let (mut rig, [producer, consumers @ ..]) = serving::<11>();
    for (nonce, consumer) in (0..).zip(consumers) {
        rig.ask(consumer, &interest("/a", nonce));
        rig.run(ms(300));
    }
    assert_eq!(rig.heard(producer), ["Interest /a"]);
    rig.answer(producer, &data("/a"));
    assert!(consumers.iter().all(|&consumer| rig.heard(consumer) == ["Data /a"]));
}

#[test]
fn a_retry_is_forwarded_unless_it_is_hasty() {
    let (mut rig, [producer, consumer]) = serving();
    rig.ask(consumer, &interest("/a", 1));
    rig.ask(consumer, &interest("/a", 2));
    assert_eq!(rig.interest(producer).nonce(), Some(1));
    rig.run(ms(100));
    rig.ask(consumer, &interest("/a", 3));
    assert_eq!(rig.interest(producer).nonce(), Some(3));
}

#[test]
fn a_retry_and_a_nack_each_try_the_next_hop() {
    let (mut rig, [first, second, third, consumer]) = Rig::with_clients(Config::default());
    rig.route("/a", &[first, second, third]);
    rig.ask(consumer, &interest("/a", 1));
    let asked = rig.interest(first);
    rig.nack(first, &asked, NackReason::NoRoute);
    assert_eq!(rig.interest(second), asked);
    rig.run(ms(100));
    rig.ask(consumer, &interest("/a", 2));
    let retried = rig.interest(third);
    rig.nack(second, &asked, NackReason::Congestion);
    assert_eq!(rig.heard(consumer), NOTHING);
    rig.nack(third, &retried, NackReason::NoRoute);
    assert_eq!(rig.heard(consumer), ["Congestion /a"]);
    assert_eq!(rig.nodes[0].status().pit, 0);
}

#[test]
fn a_consumer_merged_with_a_looping_interest_still_gets_the_data() {
    let (mut rig, [upstream, looper, other]) = serving();
    rig.ask(looper, &interest("/a", 1));
    rig.ask(other, &interest("/a", 2));
    let looped = rig.interest(upstream);
    rig.nack(upstream, &looped, NackReason::Duplicate);
    assert_eq!(rig.heard(looper), ["Duplicate /a"]);
    assert_eq!(rig.interest(upstream).nonce(), Some(2));
    rig.answer(upstream, &data("/a"));
    assert_eq!(rig.heard(other), ["Data /a"]);
}

#[test]
fn a_nonce_is_a_duplicate_while_it_waits_and_after_it_expires() {
    let (mut rig, [upstream, first, second]) = serving();
    rig.ask(first, &interest("/a", 1));
    rig.ask(second, &interest("/a", 1));
    rig.run(ms(5000));
    rig.ask(second, &interest("/a", 1));
    assert_eq!(rig.heard(second), ["Duplicate /a"; 2]);
    assert_eq!(rig.heard(upstream), ["Interest /a"]);
}

#[test]
fn data_arrives_though_one_of_two_upstreams_nacks() {
    let (mut rig, [refuser, producer, consumer]) = Rig::with_clients(Config::default());
    rig.route("/a", &[refuser, producer]);
    rig.nodes[0].set_strategy(&name("/a"), Strategy::Multicast);
    rig.ask(consumer, &interest("/a/b", 1));
    let asked = rig.interest(refuser);
    assert_eq!(rig.interest(producer), asked);
    rig.nack(refuser, &asked, NackReason::NoRoute);
    rig.answer(producer, &data("/a/b"));
    assert_eq!(rig.heard(consumer), ["Data /a/b"]);
}

#[test]
fn long_and_nested_interests_are_all_answered_and_leave_nothing() {
    let (mut rig, [producer, consumer]) = serving();
    for uri in ["/a", "/a/b"] {
        rig.ask(consumer, &Interest::builder(&name(uri)).lifetime(ms(10_000)).build(1).unwrap());
    }
    rig.answer(producer, &data("/a"));
    rig.run(ms(6000));
    rig.answer(producer, &data("/a/b"));
    assert_eq!(rig.heard(consumer), ["Data /a", "Data /a/b"]);
    assert_eq!((rig.nodes[0].status().pit, rig.nodes[0].next_deadline()), (0, None));
}

#[test]
fn each_downstream_has_its_own_lifetime() {
    let (mut rig, [producer, brief, patient]) = serving();
    rig.ask(brief, &Interest::builder(&name("/a")).lifetime(ms(1000)).build(1).unwrap());
    rig.ask(patient, &interest("/a", 2));
    assert_eq!(rig.interest(producer).lifetime(), ms(1000));
    rig.run(ms(1500));
    assert_eq!(rig.interest(producer).lifetime(), ms(3000));
    rig.answer(producer, &data("/a"));
    assert_eq!((rig.heard(brief).len(), rig.heard(patient).len()), (0, 1));
}

#[test]
fn an_interest_does_not_come_back_to_a_face_that_serves_its_prefix() {
    let (mut rig, [both, gateway]) = serving();
    rig.ask(both, &interest("/a/b", 1));
    assert_eq!(rig.heard(both), ["NoRoute /a/b"]);
    rig.route("/", &[gateway]);
    rig.ask(both, &interest("/a/b", 2));
    assert_eq!(rig.heard(both), NOTHING);
    assert_eq!(rig.heard(gateway), ["Interest /a/b"]);
}

#[test]
fn data_is_taken_only_from_a_face_that_was_asked() {
    let (mut rig, [_, consumer, stranger]) = serving();
    rig.ask(consumer, &interest("/a", 1));
    rig.answer(stranger, &data("/a"));
    assert_eq!(rig.heard(consumer), NOTHING);
    assert_eq!((rig.nodes[0].status().cs, rig.counters(0).unsolicited), (0, 1));
}

#[test]
fn an_implicit_digest_picks_one_packet() {
    let (mut rig, [producer, consumer]) = serving();
    let wanted = Data::builder(&name("/a")).content(b"right").seal().unwrap();
    let full = name("/a").child(Component::digest(&wanted.digest()));
    rig.ask(consumer, &Interest::builder(&full).build(1).unwrap());
    rig.answer(producer, &data("/a"));
    rig.answer(producer, &wanted);
    assert_eq!(rig.data(consumer), wanted);
    rig.ask(consumer, &Interest::builder(&full).build(2).unwrap());
    assert_eq!(rig.data(consumer), wanted);
}

#[test]
fn scopes_and_hop_limits_hold() {
    let (mut rig, [local, local_producer]) = Rig::with_clients(Config::default());
    let [remote, remote_producer] = [(); 2].map(|()| rig.add_face(0, spec(Transport::Tcp)));
    rig.route("/", &[local_producer, remote_producer]);
    rig.nodes[0].set_strategy(&name("/"), Strategy::Multicast);
    // The name, its sender, its hop limit, and whether it reaches the local and remote producers.
    let cases = [
        ("/localhost/1", local, 9, [true, false]),
        ("/localhost/2", remote, 9, [false, false]),
        ("/localhop/1", local, 9, [true, true]),
        ("/localhop/2", remote, 9, [true, false]),
        ("/a/1", remote, 2, [true, true]),
        ("/a/2", remote, 1, [true, false]),
        ("/a/3", remote, 0, [false, false]),
    ];
    for (uri, from, hops, reached) in cases {
        rig.ask(from, &Interest::builder(&name(uri)).hop_limit(hops).build(1).unwrap());
        for (producer, reached) in [local_producer, remote_producer].into_iter().zip(reached) {
            if reached {
                assert_eq!(rig.interest(producer).hop_limit(), Some(hops - 1), "{uri}");
            }
            assert_eq!(rig.heard(producer), NOTHING, "{uri}");
        }
    }
}

#[test]
fn under_multicast_an_interest_with_nowhere_to_go_waits_for_a_route() {
    for has_uplink in [false, true] {
        let (mut rig, [first, second, uplink]) = Rig::with_clients(Config::default());
        rig.nodes[0].set_strategy(&name("/group"), Strategy::Multicast);
        rig.route("/group", &[first, uplink][..1 + usize::from(has_uplink)]);
        rig.ask(first, &interest("/group/state", 1));
        if has_uplink {
            let asked = rig.interest(uplink);
            rig.nack(uplink, &asked, NackReason::NoRoute);
        }
        rig.run(ms(1000));
        assert_eq!(rig.heard(first), NOTHING);
        assert_eq!(rig.heard(uplink), NOTHING);

        rig.route("/group", &[first, second]);
        assert_eq!(rig.heard(second), ["Interest /group/state"]);
        rig.answer(second, &data("/group/state"));
        assert_eq!(rig.heard(first), ["Data /group/state"]);

        rig.ask(first, &interest("/group/unanswered", 2));
        rig.run(ms(4000));
        assert_eq!((rig.nodes[0].status().pit, rig.counters(0).merged), (0, 0));
    }
}

#[test]
fn data_marked_no_cache_is_delivered_and_not_kept_whole_or_in_pieces() {
    let wanted = data("/a");
    let (head, tail) = wanted.wire().split_at(10);
    // The piece's index if it is one, its bytes, and its CachePolicy.
    let frame = |index: Option<u64>, bytes: &[u8], policy: Option<u64>| {
        let fill = |frame: &mut Writer| {
            if let Some(index) = index {
                frame.element(81, &index.to_be_bytes()).number(82, index).number(83, 2);
            }
            if let Some(policy) = policy {
                frame.nested(820, |it| _ = it.number(821, policy));
            }
            frame.element(80, bytes);
        };
        Writer::default().nested(100, fill).finish()
    };
    let cases = [
        (vec![frame(None, wanted.wire(), None)], 1),
        (vec![frame(None, wanted.wire(), Some(2))], 1),
        (vec![frame(None, wanted.wire(), Some(1))], 0),
        (vec![frame(Some(0), head, Some(1)), frame(Some(1), tail, None)], 0),
        (vec![frame(Some(1), tail, None), frame(Some(0), head, Some(1))], 0),
    ];
    for (frames, cached) in cases {
        let (mut rig, [producer, consumer]) = serving();
        rig.ask(consumer, &interest("/a", 1));
        frames.into_iter().for_each(|frame| rig.inject(producer, frame));
        assert_eq!(rig.data(consumer), wanted);
        assert_eq!(rig.nodes[0].status().cs, cached);
    }
}

#[test]
fn a_forwarding_hint_goes_before_the_name() {
    let (mut rig, [by_name, by_hint, consumer]) = serving();
    rig.route("/site", &[by_hint]);
    let hint = [name("/unknown"), name("/site")];
    rig.ask(consumer, &Interest::builder(&name("/a/1")).forwarding_hint(&hint).build(1).unwrap());
    rig.ask(
        consumer,
        &Interest::builder(&name("/a/2")).forwarding_hint(&hint[..1]).build(1).unwrap(),
    );
    assert_eq!(rig.heard(by_hint), ["Interest /a/1"]);
    assert_eq!(rig.heard(by_name), ["Interest /a/2"]);
}

#[test]
fn an_interest_without_a_nonce_is_given_one() {
    let (mut rig, [producer, consumer]) = serving();
    rig.inject(consumer, b"\x05\x05\x07\x03\x08\x01a"[..].into());
    assert!(rig.interest(producer).nonce().is_some());
}

#[test]
fn a_pending_interest_moves_with_its_route() {
    let (mut rig, [old, new, last, consumer]) = serving();
    rig.ask(consumer, &interest("/a", 1));
    rig.run(ms(1000));
    rig.route("/a", &[new, last]);
    assert_eq!(rig.interest(new).lifetime(), ms(3000));
    rig.close(new);
    rig.run(ms(1));
    assert_eq!(rig.heard(last), ["Interest /a"]);
    rig.answer(last, &data("/a"));
    assert_eq!(rig.heard(consumer), ["Data /a"]);
    assert_eq!(rig.heard(old), ["Interest /a"]);
}

#[test]
fn an_advert_is_multicast_once_and_leaves_no_state() {
    let (mut rig, [sender, member, registered, gateway]) = Rig::with_clients(Config::default());
    rig.route("/", &[gateway]);
    rig.route("/nc/32=sync/s", &[sender, member]);
    let hop = [NextHop { face: registered.face, cost: 0 }];
    rig.nodes[0].set_routes(rig.now, &name("/nc/32=sync"), Origin::Registered, &hop);
    for (from, nonce) in [(sender, 1), (member, 1), (sender, 2)] {
        rig.ask(from, &interest("/nc/32=sync/s/root", nonce));
    }
    let heard = [sender, member, registered, gateway].map(|port| rig.heard(port).len());
    assert_eq!((heard, rig.nodes[0].status().pit), ([0, 2, 2, 0], 0));
}

#[test]
fn of_many_adverts_that_differ_only_in_their_senders_a_few_pass() {
    let (mut rig, [sender, member]) = Rig::with_clients(Config::default());
    rig.route("/nc/32=sync/s", &[member]);
    let passed = |rig: &mut Rig, root: &str, nonces: std::ops::Range<u8>| {
        for nonce in nonces {
            let name = name(&format!("/nc/32=sync/s/{root}")).child(&key(nonce.into()).public());
            rig.ask(sender, &Interest::builder(&name).build(nonce.into()).unwrap());
        }
        rig.heard(member).len()
    };
    assert_eq!([passed(&mut rig, "a", 0..50), passed(&mut rig, "b", 0..2)], [4, 2]);
    rig.run(ms(200));
    assert_eq!(passed(&mut rig, "a", 50..100), 4);
}

#[test]
fn a_leaf_carries_nothing_between_its_routers() {
    let (mut rig, [client]) = Rig::with_clients(Config { transit: false, ..Config::default() });
    let routers =
        [(); 2].map(|()| rig.add_face(0, FaceSpec { dialled: true, ..spec(Transport::Tcp) }));
    rig.route("/", &routers);
    rig.ask(routers[1], &interest("/a", 1));
    rig.ask(client, &interest("/b", 1));
    assert_eq!(rig.heard(routers[0]), ["Interest /b"]);
    assert_eq!(rig.heard(routers[1]), ["NoRoute /a"]);
}

#[test]
fn a_direct_interest_needs_no_route() {
    let (mut rig, [neighbour]) = Rig::with_clients(Config::default());
    let app = rig.add_face(0, FaceSpec::app());
    let ask = interest("/localhop/x", 1);
    rig.call(app, |node, now, face| node.send_direct(now, face, neighbour.face, ask.clone()));
    assert_eq!(rig.interest(neighbour), ask);
    rig.answer(neighbour, &data("/localhop/x"));
    let packet = Packet::Data(data("/localhop/x"));
    assert_eq!(rig.events, [(0, Output::Deliver { face: app.face, from: neighbour.face, packet })]);
}

#[test]
fn a_face_that_is_not_admitted_gets_nothing() {
    let (mut rig, [producer, stranger]) = serving();
    rig.ask(stranger, &interest("/a/1", 1));
    rig.call(stranger, |node, now, face| node.set_admitted(now, face, false));
    rig.answer(producer, &data("/a/1"));
    rig.ask(stranger, &interest("/a/2", 1));
    assert_eq!(rig.heard(producer), ["Interest /a/1"]);
    assert_eq!((rig.heard(stranger).len(), rig.counters(0).unadmitted), (0, 1));
}

#[test]
fn inspection_shows_routes_waiting_interests_and_passing_packets() {
    let (mut rig, [producer, consumer]) = serving();
    rig.nodes[0].set_tap(true);
    rig.ask(consumer, &interest("/a/1", 1));
    rig.ask(consumer, &interest("/a/2", 1));
    rig.answer(producer, &data("/a/2"));
    let explain = |uri| rig.nodes[0].explain(rig.now, &name(uri));
    assert_eq!(explain("/a/1").routes[0].face, producer.face);
    assert_eq!(explain("/a/1").pending.unwrap().upstream, [producer.face]);
    assert!(!explain("/a/2").cached.unwrap().fresh);
    assert!(explain("/b").routes.is_empty());
    let faces: Vec<_> = rig.nodes[0].drain_tap().packets.iter().map(|it| it.face).collect();
    let (p, c) = (producer.face, consumer.face);
    assert_eq!(faces, [c, p, c, p, p, c]);
}
