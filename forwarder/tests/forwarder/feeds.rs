//! Floors, credit and wrappers.

use namecast_forwarder::{Config, FaceSpec, Output, Pace, Transport};
use namecast_names::{Brief, Data, Interest, NackReason, Packet};

use crate::rig::{
    DELAY, NOTHING, Port, Rig, credit_request, feed, key, ms, name, request, usual_version, version,
};

fn follow(rig: &mut Rig, node: usize, floor: u64, pace: Pace) -> Port {
    let app = rig.add_face(node, FaceSpec::app());
    rig.call(app, |node, now, face| node.follow(now, face, &feed(), floor, pace));
    app
}

fn publish(rig: &mut Rig, node: usize, number: u64) {
    rig.nodes[node].publish(rig.now, version(number));
    rig.run(ms(0));
}

fn versions(rig: &mut Rig, app: Port) -> Vec<u64> {
    rig.take(app.node, |event| match event {
        Output::Version { face, version, .. } if *face == app.face => Some(*version),
        _ => None,
    })
}

fn followed(rig: &mut Rig, node: usize) -> Vec<bool> {
    rig.take(
        node,
        |it| if let Output::Followed { followed, .. } = it { Some(*followed) } else { None },
    )
}

/// Forwarders in a line, with routes toward the first. Returns each link's ends, downstream first.
fn line<const LINKS: usize>(config: &Config) -> (Rig, [(Port, Port); LINKS]) {
    let mut rig = Rig::default();
    rig.add_node(config.clone());
    let links = std::array::from_fn(|upstream| {
        let node = rig.add_node(config.clone());
        let ends = rig.link(node, upstream, Transport::Quic);
        rig.route("/nc", &[ends.0]);
        ends
    });
    (rig, links)
}

fn forged(number: u64) -> Data {
    Data::builder(&feed().version(number)).sign(&key(8)).unwrap()
}

fn wrapped(request: &Interest, number: u64, data: &Data) -> Data {
    Data::builder(&request.name().version(number)).content(data.wire()).seal().unwrap()
}

#[test]
fn with_versions_1_to_9_cached_floor_3_gets_version_9() {
    let (mut rig, [producer, consumer]) = Rig::with_clients(Config::default());
    rig.route("/nc", &[producer]);
    for number in [4, 9, 1, 2, 3, 5, 6, 7, 8] {
        rig.ask(consumer, &Interest::builder(&feed().version(number)).build(1).unwrap());
        rig.answer(producer, &version(number));
    }
    assert_eq!(rig.heard(consumer).len(), 9);
    rig.ask(consumer, &request(3));
    assert_eq!(rig.data(consumer), wrapped(&request(3), 9, &version(9)));
}

#[test]
fn a_forged_version_is_neither_passed_on_nor_cached() {
    let (mut rig, [producer, consumer]) = Rig::with_clients(Config::default());
    rig.route("/nc", &[producer]);
    rig.ask(consumer, &Interest::builder(&feed().version(5)).build(1).unwrap());
    rig.answer(producer, &forged(5));
    assert_eq!((rig.heard(consumer).len(), rig.nodes[0].status().cs), (0, 0));
    rig.answer(producer, &version(5));
    assert_eq!(rig.data(consumer), *version(5));
}

#[test]
fn a_subscriber_that_starts_before_its_publisher_and_its_route_hears_the_first_version() {
    let mut rig = Rig::default();
    let [writer, relay, reader] = [(); 3].map(|()| rig.add_node(Config::default()));
    let (to_relay, _) = rig.link(reader, relay, Transport::Quic);
    let (_, to_writer) = rig.link(writer, relay, Transport::Quic);
    rig.route("/", &[to_relay]);
    let app = follow(&mut rig, reader, 0, Pace::Full);
    rig.run(ms(10));
    publish(&mut rig, writer, 1);
    rig.route("/nc", &[to_writer]);
    rig.run(DELAY * 3 + ms(1));
    assert_eq!(versions(&mut rig, app), [1]);
}

#[test]
fn credit_bounds_what_is_sent_and_a_renewal_gets_the_newest() {
    let (mut rig, []) = Rig::with_clients(Config::default());
    let subscriber = rig.add_native(0);
    rig.inject(subscriber, credit_request(1, 2));
    (1..=5).for_each(|number| publish(&mut rig, 0, number));
    rig.inject(subscriber, credit_request(3, 2));
    let sent = [2, 3, 5].map(|number| Packet::Data(version(number).into_data()));
    assert_eq!(rig.packets(subscriber), sent);
}

#[test]
fn a_feed_that_nobody_follows_sends_nothing_even_if_the_withdrawal_is_lost() {
    let (mut rig, [(_, from_writer), (from_reader, _)]) = line(&Config::default());
    rig.nodes[0].open_feed(rig.now, &feed());
    let app = follow(&mut rig, 2, 0, Pace::Full);
    rig.run(ms(100));
    rig.muted = vec![from_reader];
    rig.call(app, |node, now, face| node.unfollow(now, face, &feed()));
    rig.muted.clear();
    for number in 1..=10 {
        rig.run(ms(100));
        rig.nodes[0].publish(rig.now, usual_version(number));
    }
    assert_eq!(rig.frames(from_writer).iter().flat_map(Brief::decode).count(), 1);
    assert_eq!(followed(&mut rig, 0), [true, false]);
    assert_eq!([1, 2].map(|node| rig.nodes[node].status().feeds), [0, 0]);
}

#[test]
fn a_version_sent_in_brief_arrives_as_it_was_signed_and_a_changed_one_does_not() {
    let (mut rig, [(from_reader, from_writer)]) = line(&Config::default());
    let app = follow(&mut rig, 1, 0, Pace::Full);
    rig.nodes[0].publish(rig.now, usual_version(1));
    rig.run(ms(100));
    let mut forgery = rig.frames(from_writer).iter().flat_map(Brief::decode).next().unwrap();
    forgery.version = 2;
    rig.inject(from_reader, forgery.encode());
    let arrived = rig.take(app.node, |event| match event {
        Output::Version { data, .. } => Some(data.wire().clone()),
        _ => None,
    });
    assert_eq!(arrived, [usual_version(1).wire().clone()]);
    assert_eq!(rig.counters(1).forged, 1);
}

#[test]
fn a_vanished_subscriber_is_forgotten_when_its_interest_runs_out() {
    let (mut rig, [(from_reader, _)]) = line(&Config::default());
    publish(&mut rig, 0, 1);
    follow(&mut rig, 1, 0, Pace::Full);
    rig.run(ms(60_000));
    assert_eq!(followed(&mut rig, 0), [true]);
    rig.muted = vec![from_reader];
    rig.run(ms(24_000));
    assert_eq!(followed(&mut rig, 0), [false]);
}

#[test]
fn a_lost_last_version_is_repaired_soon() {
    let (mut rig, [(_, from_writer)]) = line(&Config::default());
    let app = follow(&mut rig, 1, 0, Pace::Full);
    for number in 1..=100 {
        rig.run(ms(33));
        rig.muted.extend((number == 100).then_some(from_writer));
        publish(&mut rig, 0, number);
    }
    rig.muted.clear();
    rig.run(ms(200));
    assert_eq!(versions(&mut rig, app), Vec::from_iter(1..=100));
}

#[test]
fn a_steady_heartbeat_draws_no_repairs() {
    let (mut rig, [(from_reader, _)]) = line(&Config::default());
    follow(&mut rig, 1, 0, Pace::Full);
    for number in 1..=80 {
        rig.run(ms(1000));
        publish(&mut rig, 0, number);
    }
    assert!(rig.packets(from_reader).len() <= 12);
}

#[test]
fn a_coarse_follower_gets_the_newest_at_its_own_pace_and_can_speed_up() {
    let (mut rig, [_, (_, to_reader)]) = line(&Config::default());
    let app = follow(&mut rig, 2, 0, Pace::Every(ms(482)));
    rig.run(ms(100));
    for number in 1..=100 {
        publish(&mut rig, 0, number);
        rig.run(ms(30));
    }
    assert_eq!(versions(&mut rig, app), [1, 17, 34, 51, 67, 84]);
    assert_eq!(rig.packets(to_reader).len(), 6);
    rig.call(app, |node, now, face| node.follow(now, face, &feed(), 0, Pace::Full));
    for number in 101..=103 {
        rig.run(ms(30));
        publish(&mut rig, 0, number);
    }
    rig.run(ms(30));
    assert_eq!(versions(&mut rig, app), [100, 101, 102, 103]);
}

#[test]
fn the_highest_possible_floor_deafens_nobody() {
    let (mut rig, _) = line::<2>(&Config::default());
    publish(&mut rig, 0, 1);
    let liar = rig.add_native(1);
    rig.inject(liar, credit_request(u64::MAX, u64::MAX));
    rig.run(ms(100));
    let app = follow(&mut rig, 2, 0, Pace::Full);
    rig.run(DELAY * 4);
    assert_eq!(versions(&mut rig, app), [1]);
    assert_eq!(rig.heard(liar), NOTHING);
}

#[test]
fn a_standing_interest_moves_to_the_next_hop_when_its_link_falls_silent() {
    let (mut rig, [(first, from_writer)]) = line(&Config::default());
    let (second, _) = rig.link(1, 0, Transport::Quic);
    rig.route("/nc", &[first, second]);
    let app = follow(&mut rig, 1, 0, Pace::Full);
    rig.run(ms(100));
    rig.muted = vec![first, from_writer];
    publish(&mut rig, 0, 1);
    rig.run(ms(1600));
    assert_eq!(versions(&mut rig, app), [1]);
}

#[test]
fn two_forwarders_do_not_keep_each_others_interests_alive() {
    let (mut rig, [(_, back)]) = line(&Config::default());
    rig.route("/nc", &[back]);
    for app in [0, 1].map(|node| follow(&mut rig, node, 0, Pace::Full)) {
        rig.run(ms(100));
        rig.call(app, |node, now, face| node.unfollow(now, face, &feed()));
    }
    rig.run(ms(100));
    assert_eq!([0, 1].map(|node| rig.nodes[node].status().feeds), [0, 0]);
}

#[test]
fn a_plain_client_follows_by_floor_and_may_peek() {
    let (mut rig, [client]) = Rig::with_clients(Config::default());
    for number in 1..=3 {
        rig.ask(client, &request(number - 1));
        publish(&mut rig, 0, number);
        assert_eq!(rig.data(client), wrapped(&request(number - 1), number, &version(number)));
        rig.run(ms(500));
    }
    rig.ask(client, &Interest::builder(feed().name()).can_be_prefix(true).build(1).unwrap());
    assert_eq!(rig.data(client), *version(3));
    rig.run(ms(2000));
    assert_eq!(followed(&mut rig, 0), [true, false]);
}

#[test]
fn a_plain_upstream_is_asked_after_each_answer_after_a_nack_and_every_second() {
    let (mut rig, [upstream]) = Rig::with_clients(Config::default());
    rig.route("/nc", &[upstream]);
    let app = follow(&mut rig, 0, 0, Pace::Full);
    let first = rig.interest(upstream);
    rig.nack(upstream, &first, NackReason::NoRoute);
    rig.run(ms(10));
    assert_eq!(rig.interest(upstream).name(), first.name());
    rig.run(ms(1000));
    let third = rig.interest(upstream);
    rig.answer(upstream, &wrapped(&third, 4, &version(4)));
    assert_eq!(*rig.interest(upstream).name(), feed().after(4));
    assert_eq!(versions(&mut rig, app), [4]);
}

#[test]
fn a_bad_wrapper_is_got_round_with_a_name_that_no_cache_has() {
    let junk = Data::builder(&name("/junk")).seal().unwrap();
    for bad in [forged(u64::MAX), junk] {
        let (mut rig, [upstream]) = Rig::with_clients(Config::default());
        rig.route("/nc", &[upstream]);
        let app = follow(&mut rig, 0, 0, Pace::Full);
        let first = rig.interest(upstream);
        rig.answer(upstream, &wrapped(&first, u64::MAX, &bad));
        rig.run(ms(10));
        let salted = rig.interest(upstream);
        assert_eq!(salted.name().split_last().unwrap().0, *first.name());
        rig.answer(upstream, &wrapped(&salted, 1, &version(1)));
        assert_eq!(versions(&mut rig, app), [1]);
    }
}

#[test]
fn feeds_cross_a_forwarder_that_knows_no_floors() {
    let mut rig = Rig::default();
    let middle = rig.add_node(Config { floors: false, ..Config::default() });
    let [writer, readers @ ..] = [(); 4].map(|()| {
        let node = rig.add_node(Config::default());
        let (near, _) = rig.link(node, middle, Transport::Unix);
        rig.route("/", &[near]);
        near
    });
    rig.nodes[writer.node].open_feed(rig.now, &feed());
    let apps = readers.map(|reader| follow(&mut rig, reader.node, 0, Pace::Full));
    rig.run(ms(100));
    rig.call(writer, |node, now, face| node.register_upstream(now, face, &name("/nc")));
    rig.run(ms(200));
    rig.frames(writer);
    for number in 1..=20 {
        publish(&mut rig, writer.node, number);
        rig.run(ms(100));
    }
    assert!(apps.into_iter().all(|app| versions(&mut rig, app) == Vec::from_iter(1..=20)));
    assert_eq!(rig.packets(writer).len(), 20);
}

#[test]
fn without_aggregation_or_credit_the_same_versions_cost_more_packets() {
    // The versions from the writer, and the Interests to it.
    let cases = [(true, true, (20, 1)), (false, true, (60, 3)), (true, false, (20, 21))];
    for (aggregation, credit, packets) in cases {
        let config = Config { aggregation, credit, ..Config::default() };
        let (mut rig, [(to_writer, from_writer), _]) = line(&config);
        rig.nodes[0].open_feed(rig.now, &feed());
        let apps = [(); 3].map(|()| follow(&mut rig, 2, 0, Pace::Full));
        for number in 1..=20 {
            rig.run(ms(50));
            publish(&mut rig, 0, number);
        }
        rig.run(ms(50));
        assert!(apps.into_iter().all(|app| versions(&mut rig, app) == Vec::from_iter(1..=20)));
        assert_eq!((rig.packets(from_writer).len(), rig.packets(to_writer).len()), packets);
    }
}
