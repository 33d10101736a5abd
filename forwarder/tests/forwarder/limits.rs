//! Past a limit comes a refusal and a count, and other faces carry on.

use bytes::Bytes;
use namecast_forwarder::{Config, FaceSpec, Limits, Pace, TooManyFaces};
use namecast_names::{Data, FeedName, Interest, LinkPacket};

use crate::management::{command, run};
use crate::rig::{
    Port, Rig, credit_request, data, feed, interest, key, ms, name, request, version,
};

fn limited<const N: usize>(limits: Limits) -> (Rig, [Port; N]) {
    let (mut rig, ports) = Rig::with_clients(Config { limits, ..Config::default() });
    rig.route("/", &ports[..1]);
    (rig, ports)
}

#[test]
fn faces_are_limited() {
    let (mut rig, [first, _]) = limited(Limits { faces: 2, ..Limits::default() });
    assert_eq!(rig.nodes[0].add_face(rig.now, FaceSpec::app()), Err(TooManyFaces(2)));
    rig.close(first);
    assert_ne!(rig.add_face(0, FaceSpec::app()), first);
}

#[test]
fn a_flood_of_interests_is_nacked_and_others_are_served() {
    let (mut rig, [producer, flooder, other]) =
        limited(Limits { pending_per_face: 100, ..Limits::default() });
    for index in 0..150 {
        rig.ask(flooder, &interest(&format!("/{index}"), 1));
    }
    assert_eq!(
        rig.heard(flooder),
        Vec::from_iter((100..150).map(|it| format!("Congestion /{it}")))
    );
    rig.ask(other, &interest("/a", 1));
    rig.answer(producer, &data("/a"));
    assert_eq!(rig.heard(other), ["Data /a"]);
    assert_eq!((rig.nodes[0].status().pit, rig.counters(0).over_limit), (100, 50));
    rig.close(flooder);
    assert_eq!(rig.nodes[0].status().pit, 0);
}

#[test]
fn the_content_store_is_limited_in_bytes() {
    let (mut rig, [producer, consumer]) = limited(Limits { cs_bytes: 20_000, ..Limits::default() });
    for uri in ["/1", "/2", "/3"] {
        rig.ask(consumer, &interest(uri, 1));
        rig.answer(producer, &Data::builder(&name(uri)).content(&[0; 8000]).seal().unwrap());
    }
    let cached = rig.nodes[0].cached(rig.now, &name("/")).into_iter().map(|cached| cached.name);
    assert!(cached.eq([name("/2"), name("/3")]));
}

#[test]
fn a_store_with_room_still_lets_go_of_what_has_long_been_stale() {
    let (mut rig, [producer, consumer]) = limited(Limits::default());
    for uri in ["/1", "/2", "/3"] {
        rig.run(ms(400_000));
        rig.ask(consumer, &interest(uri, 1));
        rig.answer(producer, &Data::builder(&name(uri)).seal().unwrap());
    }
    let cached = rig.nodes[0].cached(rig.now, &name("/")).into_iter().map(|cached| cached.name);
    assert!(cached.eq([name("/2"), name("/3")]));
}

#[test]
fn subscriptions_and_registrations_are_limited_for_each_face() {
    let (mut rig, [_, client]) = limited(Limits {
        subscriptions_per_face: 3,
        registrations_per_face: 3,
        ..Limits::default()
    });
    let codes = ["/1", "/2", "/3", "/4"]
        .map(|it| run(&mut rig, client, &command("rib/register", it, &[])).0);
    assert_eq!(codes, [200, 200, 200, 503]);
    for run in 0..10 {
        let name = FeedName::new(&name("/nc"), &key(7).public(), &name("/f"), run).after(0);
        rig.ask(client, &Interest::builder(&name).can_be_prefix(true).build(1).unwrap());
    }
    assert_eq!((rig.nodes[0].status().feeds, rig.heard(client).len()), (3, 7));
}

#[test]
fn forgeries_spend_only_their_own_faces_checks() {
    let (mut rig, [_]) = limited(Limits { checks_per_second: 100, ..Limits::default() });
    let [forger, honest] = [(); 2].map(|()| rig.add_native(0));
    let app = rig.add_face(0, FaceSpec::app());
    rig.route("/nc", &[forger]);
    rig.call(app, |node, now, face| node.follow(now, face, &feed(), 0, Pace::Full));
    let forged = Data::builder(&feed().version(u64::MAX)).sign(&key(8)).unwrap();
    (0..1000).for_each(|_| rig.answer(forger, &forged));
    assert_eq!((rig.counters(0).forged, rig.counters(0).over_budget), (10, 990));
    rig.route("/nc", &[honest]);
    rig.answer(honest, &version(1));
    assert_eq!(rig.nodes[0].feeds(&name("/"))[0].newest, Some(1));
}

#[test]
fn a_flood_of_adverts_is_cut_to_its_faces_budget() {
    let (mut rig, [member, flooder, other]) =
        limited(Limits { adverts_per_second: 50, ..Limits::default() });
    (0..1000).for_each(|nonce| rig.ask(flooder, &interest(&format!("/nc/32=sync/{nonce}"), nonce)));
    assert_eq!(rig.heard(member).len(), 50);
    rig.ask(other, &interest("/nc/32=sync/real", 1));
    assert_eq!(rig.heard(member), ["Interest /nc/32=sync/real"]);
}

#[test]
fn mangled_frames_and_closing_faces_leave_nothing_behind() {
    let signed =
        |name| Interest::builder(&name).build_signed(1, &key(1), 1).unwrap().wire().clone();
    let control = |word: &[u8]| {
        LinkPacket { control: Some(Bytes::copy_from_slice(word)), ..LinkPacket::default() }.encode()
    };
    let seeds = [
        signed(command("rib/register", "/nc", &[(109, 100)])),
        signed(name("/localhop/namecast/hello")),
        interest("/a", 1).wire().clone(),
        data("/a").wire().clone(),
        request(0).wire().clone(),
        version(1).wire().clone(),
        credit_request(0, 5),
        credit_request(0, 0),
        control(&[1, 0, 0, 0, 0]),
        control(&[2, 0, 0, 0, 0]),
        control(&[3, 0, 0, 0, 0, 9]),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut rig, [a, b]) = limited(Limits::default());
    let mut ports = [a, b, rig.add_native(0), rig.add_native(0)];
    for _ in 0..20_000 {
        let (mut frame, index) = (seeds[rng.usize(..seeds.len())].to_vec(), rng.usize(..4));
        for _ in 0..rng.usize(..3) {
            let at = rng.usize(..frame.len());
            frame[at] = rng.u8(..);
        }
        rig.inject(ports[index], frame.into());
        rig.run(ms(rng.u64(..20)));
        if index >= 2 && rng.u8(..) == 0 {
            rig.close(ports[index]);
            ports[index] = rig.add_native(0);
            rig.route("/", &[ports[index], a]);
        }
    }
    assert!(rig.counters(0).malformed > 1000 && rig.counters(0).verified > 0);
    ports.into_iter().for_each(|port| rig.close(port));
    rig.run(ms(1));
    let status = rig.nodes[0].status();
    assert_eq!(
        (status.pit, status.feeds, status.routes, rig.nodes[0].next_deadline()),
        (0, 0, 0, None)
    );
}
