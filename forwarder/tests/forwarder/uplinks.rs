//! Plain links that a node dials: keeping its routes there, and knowing when it has none.

use std::time::{Duration, UNIX_EPOCH};

use namecast_forwarder::{Config, FaceSpec, Transport, UplinkState};
use namecast_names::tlv::{Element, Reader, Writer};
use namecast_names::{Data, Interest, NackReason, Name};

use crate::rig::{DELAY, NOTHING, Port, Rig, ms, name, spec};

const SIGNATURE_TIME: u64 = 40;
const SIGNATURE_INFO: u64 = 44;
const EXPIRATION: u64 = 109;

/// A forwarder that has asked a remote NFD, which the test plays, to register `/a`.
fn registering(transport: Transport) -> (Rig, Port) {
    let (mut rig, []) = Rig::with_clients(Config::default());
    let nfd = rig.add_face(0, FaceSpec { dialled: true, ..spec(transport) });
    rig.call(nfd, |node, now, face| node.register_upstream(now, face, &name("/a")));
    (rig, nfd)
}

/// Answers the one command that was sent.
fn reply(rig: &mut Rig, nfd: Port, status: u64) -> Interest {
    let command = rig.interest(nfd);
    let content = Writer::default().nested(101, |reply| _ = reply.number(102, status)).finish();
    rig.answer(nfd, &Data::builder(command.name()).content(&content).seal().unwrap());
    command
}

fn verb(command: &Interest) -> Name {
    command.name().prefix(4)
}

fn lease_ms(command: &Interest) -> Option<u64> {
    let parameters = Element::whole(command.name().get(4).unwrap().value(), 104).unwrap();
    Reader::new(parameters.value).flatten().find(|it| it.kind == EXPIRATION)?.number().ok()
}

fn state(rig: &Rig, port: Port) -> UplinkState {
    rig.nodes[port.node].uplink_state(rig.now, port.face).unwrap()
}

#[test]
fn a_registration_over_udp_is_renewed_within_its_lease_until_it_is_withdrawn() {
    let (mut rig, nfd) = registering(Transport::Udp);
    for _ in 0..3 {
        let command = reply(&mut rig, nfd, 200);
        assert_eq!(verb(&command), name("/localhop/nfd/rib/register"));
        assert_eq!(lease_ms(&command), Some(60_000));
        rig.run(ms(14_999));
        assert_eq!(rig.heard(nfd), NOTHING);
        rig.run(ms(1));
    }
    // A lost renewal is sent again as promptly as a first try.
    rig.frames(nfd);
    rig.run(ms(1000));
    reply(&mut rig, nfd, 200);

    rig.call(nfd, |node, now, face| node.unregister_upstream(now, face, &name("/a")));
    let command = reply(&mut rig, nfd, 200);
    assert_eq!((verb(&command), lease_ms(&command)), (name("/localhop/nfd/rib/unregister"), None));
    assert_eq!(rig.nodes[0].next_deadline(), None);
}

#[test]
fn a_registration_over_a_stream_is_made_once_and_has_no_lease() {
    let (mut rig, nfd) = registering(Transport::Tcp);
    assert_eq!(lease_ms(&reply(&mut rig, nfd, 200)), None);
    assert_eq!(rig.nodes[0].next_deadline(), None);
}

#[test]
fn a_withdrawal_that_gets_no_answer_is_given_up() {
    let (mut rig, nfd) = registering(Transport::Udp);
    rig.call(nfd, |node, now, face| node.unregister_upstream(now, face, &name("/a")));
    rig.run(Duration::from_secs(60));
    assert_eq!(rig.nodes[0].next_deadline(), None);
}

#[test]
fn a_remote_forwarder_is_never_asked_for_a_strategy() {
    let (mut rig, nfd) = registering(Transport::Tcp);
    reply(&mut rig, nfd, 200);
    rig.call(nfd, |node, now, face| node.set_strategy_upstream(now, face, &name("/a")));
    rig.run(Duration::from_secs(100));
    assert_eq!(rig.heard(nfd), NOTHING);
}

#[test]
fn a_udp_link_is_up_only_while_something_answers() {
    let (mut rig, nfd) = registering(Transport::Udp);
    assert_eq!(state(&rig, nfd), UplinkState::Unheard);
    let command = rig.interest(nfd);
    rig.run(ms(3000));
    assert_eq!(state(&rig, nfd), UplinkState::Silent);

    // An NFD that refuses us may still have routes that its operator added.
    rig.nack(nfd, &command, NackReason::NoRoute);
    assert_eq!((state(&rig, nfd), rig.counters(0).unsolicited), (UplinkState::Up, 0));
    rig.frames(nfd);
    rig.run(ms(4000));
    reply(&mut rig, nfd, 403);
    assert_eq!(state(&rig, nfd), UplinkState::Up);
    rig.run(ms(8000 + 3000));
    assert_eq!(state(&rig, nfd), UplinkState::Silent);
}

#[test]
fn a_remote_node_is_recognised_on_tcp_and_udp() {
    for transport in [Transport::Tcp, Transport::Udp] {
        let mut rig = Rig::default();
        let [ours, theirs] = [(); 2].map(|()| rig.add_node(Config::default()));
        let (near, _) = rig.link(ours, theirs, transport);
        rig.call(near, |node, now, face| node.register_upstream(now, face, &name("/a")));
        for span in [DELAY * 2, Duration::from_secs(100)] {
            rig.run(span);
            assert_eq!(state(&rig, near), UplinkState::NeedsQuic);
        }
    }
}

#[test]
fn a_command_is_signed_with_the_time_that_the_driver_supplies() {
    fn signed_at(config: Config, wall_clock: Option<fn() -> Duration>) -> Duration {
        let (mut rig, []) = Rig::with_clients(config);
        wall_clock.into_iter().for_each(|clock| rig.nodes[0].set_wall_clock(clock));
        let nfd = rig.add_face(0, FaceSpec { dialled: true, ..spec(Transport::Tcp) });
        rig.call(nfd, |node, now, face| node.register_upstream(now, face, &name("/a")));
        let command = rig.interest(nfd);
        let inside = |value, kind| Reader::new(value).flatten().find(|it| it.kind == kind).unwrap();
        let info = inside(Element::first(command.wire()).unwrap().value, SIGNATURE_INFO);
        Duration::from_millis(inside(info.value, SIGNATURE_TIME).number().unwrap())
    }

    assert_eq!(signed_at(Config::default(), None), ms(1));
    assert_eq!(signed_at(Config::default(), Some(|| ms(123_456))), ms(123_456));
    if cfg!(feature = "socket") {
        let before = UNIX_EPOCH.elapsed().unwrap() - ms(1);
        let signed = signed_at(Config { wall_clock: true, ..Config::default() }, None);
        assert!((before..=UNIX_EPOCH.elapsed().unwrap()).contains(&signed), "{signed:?}");
    }
}
