//! What is particular to a WebSocket's face: its hello, its pin and its patience.

use namecast_forwarder::{Config, FaceSpec, Output, Transport, UplinkState};
use namecast_names::PublicKey;

use crate::rig::{DELAY, NOTHING, Port, Rig, interest, key, ms, spec};

/// A dialler and a listener that knows `floors` or not, with a face each and no wire yet.
fn ends(pin: Option<PublicKey>, floors: bool) -> (Rig, Port, Port) {
    let mut rig = Rig::default();
    let dialler = rig.add_node(Config::default());
    let listener = rig.add_node(Config { floors, ..Config::default() });
    let uri = pin.map_or("ws://relay:80/a@b".into(), |key| format!("wss://{key}@relay:443"));
    let near = rig.add_face(dialler, FaceSpec::websocket(uri, true));
    let far = rig.add_face(listener, FaceSpec::websocket("ws://127.0.0.1:9".into(), false));
    (rig, near, far)
}

fn pair(pin: Option<PublicKey>, floors: bool) -> (Rig, Port, Port) {
    let (mut rig, near, far) = ends(pin, floors);
    rig.wire(near, far);
    (rig, near, far)
}

fn state(rig: &Rig, port: Port) -> UplinkState {
    rig.nodes[port.node].uplink_state(rig.now, port.face).unwrap()
}

fn ups(rig: &mut Rig, port: Port) -> Vec<Option<PublicKey>> {
    rig.take(port.node, |it| if let Output::LinkUp { peer, .. } = it { Some(*peer) } else { None })
}

fn is_closed(rig: &Rig, Port { node, face }: Port) -> bool {
    rig.events.contains(&(node, Output::Close { face }))
}

#[test]
fn a_hello_makes_it_native_but_never_local() {
    for pin in [None, Some(key(1).public())] {
        let (mut rig, near, far) = pair(pin, true);
        assert_eq!(state(&rig, near), UplinkState::Proved(key(1).public()));
        assert_eq!(ups(&mut rig, far), [Some(key(0).public())]);
        rig.ask(far, &interest("/localhost/nfd/rib/register", 1));
        assert_eq!(rig.counters(far.node).out_of_scope, 1);
    }
}

#[test]
fn a_slow_answer_does_not_make_it_plain_but_a_nack_does() {
    let (mut rig, near, far) = ends(None, true);
    rig.run(ms(9000));
    assert_eq!(state(&rig, near), UplinkState::Unheard);
    let hello = rig.interest(near);
    rig.ask(far, &hello);
    let answer = rig.data(far);
    rig.answer(near, &answer);
    assert_eq!(ups(&mut rig, near), [Some(key(1).public())]);

    let (mut rig, near, _) = pair(None, false);
    assert_eq!((ups(&mut rig, near), state(&rig, near)), (vec![None], UplinkState::Up));
}

#[test]
fn a_far_end_without_the_pinned_key_gets_no_proof_and_no_service() {
    let pin = Some(key(5).public());
    let silent = |(mut rig, near, far): (Rig, _, _)| {
        rig.run(ms(10_000));
        (rig, near, far)
    };
    for ((mut rig, near, far), why) in [
        (pair(pin, true), UplinkState::WrongKey(key(1).public())),
        (pair(pin, false), UplinkState::NoKey),
        (silent(ends(pin, true)), UplinkState::NoKey),
    ] {
        assert_eq!(state(&rig, near), why);
        assert_eq!(rig.frames(near).len(), 1, "only the hello");
        let producer = rig.add_face(near.node, spec(Transport::Unix));
        rig.route("/a", &[producer]);
        rig.ask(near, &interest("/a", 1));
        assert_eq!(rig.heard(producer), NOTHING);
        rig.run(ms(2000));
        assert!(is_closed(&rig, near));
        assert_eq!((ups(&mut rig, near), ups(&mut rig, far)), (vec![], vec![]));
    }
}

#[test]
fn a_page_that_was_frozen_keeps_its_link_and_its_round_trip() {
    let (mut rig, page, relay) = pair(None, true);
    rig.run(ms(100));
    rig.frames(relay);
    rig.muted = vec![page, relay];
    rig.run(ms(8000));
    rig.muted.clear();
    for probe in rig.frames(relay) {
        rig.inject(page, probe);
    }
    rig.run(DELAY * 4);
    let face = rig.nodes[relay.node].face(relay.face).unwrap();
    assert_eq!((face.up, face.rtt), (true, Some(DELAY * 2)));
}

#[test]
fn half_a_minute_of_silence_closes_it() {
    let (mut rig, near, far) = pair(None, true);
    rig.muted = vec![far];
    rig.run(ms(29_000));
    assert_eq!((state(&rig, near), is_closed(&rig, near)), (UplinkState::Silent, false));
    rig.run(ms(2000));
    assert!(is_closed(&rig, near));
}
