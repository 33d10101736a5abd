//! Closed nodes, listed routers, and who may attract a key's traffic.

use namecast::sim::{AppId, Link, NodeId, Simulator};
use namecast::{
    Access, App, Context, Data, Definition, Error, Event, Interest, Keypair, Name, PublicKey,
    Refusal, Role, Settings, payload,
};
use namecast_names::LinkPacket;

use crate::network::{TopicApp, all_hear_each_other, leaf_of, ms, secs};

fn router_with(sim: &mut Simulator, access: Access) -> NodeId {
    let (mut settings, key) = (Settings::default(), sim.new_key());
    (settings.role, settings.access) = (Role::Router, access);
    sim.add_node(key, settings)
}

/// A router that admits only `key`, and a member that talks on it.
fn closed_room(sim: &mut Simulator, key: PublicKey) -> (NodeId, AppId<TopicApp>) {
    let closed = router_with(sim, Access { admitted: Some([key].into()), routers: None });
    (closed, sim.spawn(closed, TopicApp::publishing("room")))
}

/// Answers every Interest that reaches it, and counts what comes.
#[derive(Default)]
struct ProducerApp {
    asked: usize,
    answers: usize,
}

impl App for ProducerApp {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Interest(interest) => {
                self.asked += 1;
                cx.reply(Data::builder(interest.name()).sign(cx.key()).unwrap());
            }
            Event::Data(_) => self.answers += 1,
            _ => {}
        }
    }
}

fn ask(sim: &mut Simulator, desk: AppId<ProducerApp>, name: &Name) {
    sim.with_app(desk, |_, cx| {
        let nonce = cx.rng().u32(..);
        cx.express(Interest::builder(name).build(nonce).unwrap());
    });
    sim.run_for(ms(500));
}

#[test]
fn an_unlisted_key_gets_no_packet_from_a_closed_node() {
    for role in [Role::Leaf, Role::Router] {
        let mut sim = Simulator::new(0);
        let (friend_key, stranger_key) = (sim.new_key(), sim.new_key());
        let (closed, host) = closed_room(&mut sim, friend_key.public());
        let [friend, stranger] = [friend_key, stranger_key].map(|key| {
            let mut settings = Settings::default();
            settings.role = role;
            let node = sim.add_node(key, settings);
            sim.link(node, closed, Link::new(ms(5)));
            sim.spawn(node, TopicApp::publishing("room"))
        });
        sim.capture(true);
        assert!(all_hear_each_other(&mut sim, &[host, friend], secs(3)));
        let feed = sim.forwarder(closed).feeds(&Name::EMPTY)[0].name.clone();
        sim.with_app(stranger, |_, cx| cx.follow(&feed, 0, namecast::Pace::Full));
        sim.run_for(secs(30));

        assert_eq!(sim.app(host).newest.len(), 1, "the stranger is not heard either");
        for frame in sim.captured().into_iter().filter(|frame| frame.to == stranger.node()) {
            let packet = LinkPacket::decode(frame.bytes).unwrap();
            assert!(packet.control.is_some(), "{role:?} got {packet:?}");
        }
    }
}

#[test]
fn a_listed_author_is_admitted_on_any_node() {
    let mut sim = Simulator::new(0);
    let author = sim.new_key();
    let (closed, host) = closed_room(&mut sim, author.public());
    let leaf = leaf_of(&mut sim, closed);
    let guest = sim.spawn_as(leaf, author, TopicApp::publishing("room"));
    assert!(all_hear_each_other(&mut sim, &[host, guest], secs(2)));
    assert!([closed, leaf].iter().all(|&node| sim.overview(node).refused.is_empty()));
}

#[test]
fn a_stranger_that_keeps_dialling_is_refused_at_every_moment_and_listed_once() {
    let mut sim = Simulator::new(0);
    let closed = router_with(&mut sim, Access { admitted: Some([].into()), routers: None });
    let stranger = leaf_of(&mut sim, closed);
    sim.run_for(secs(1));
    let looks_up = |sim: &Simulator, node| {
        let (faces, refusals) = (sim.forwarder(node).faces(), sim.overview(node).refusals);
        faces.iter().any(|face| face.peer.is_some() && !refusals.contains_key(&face.id))
    };
    assert!(!sim.run_until(secs(35), |sim| looks_up(sim, closed) || looks_up(sim, stranger)));

    for (node, other, reason) in
        [(closed, stranger, Refusal::NotAllowed), (stranger, closed, Refusal::ShutOut)]
    {
        let overview = sim.overview(node);
        let listed: Vec<_> = overview.refused.into_iter().map(|it| (it.peer, it.reason)).collect();
        assert_eq!((listed, overview.refused_total), (vec![(Some(sim.key(other)), reason)], 3));
    }
}

#[test]
fn only_the_last_32_refused_nodes_are_remembered() {
    let mut sim = Simulator::new(0);
    let closed = router_with(&mut sim, Access { admitted: Some([].into()), routers: None });
    let strangers = [(); 40].map(|()| {
        let stranger = leaf_of(&mut sim, closed);
        sim.run_for(secs(1));
        sim.crash(stranger);
        Some(sim.key(stranger))
    });
    sim.run_for(secs(60));
    let refused = sim.overview(closed).refused;
    assert!(refused.iter().map(|it| &it.peer).eq(strangers[8..].iter().rev()));
    assert!(refused[31].age - refused[0].age == secs(31) && refused.is_sorted_by_key(|it| it.age));
}

#[test]
fn only_an_invite_from_a_listed_owner_admits_its_bearer() {
    let mut sim = Simulator::new(0);
    let (listed, unlisted) = (sim.new_key(), sim.new_key());
    let (closed, host) = closed_room(&mut sim, listed.public());
    for (owner, admits) in [(unlisted, false), (listed, true)] {
        let home = sim.add_leaf();
        let owner = sim.spawn_as(home, owner, ProducerApp::default());
        let invite = sim.with_app(owner, |_, cx| {
            let slice = cx.join(Definition::new("club").with_owner(cx.key().public()));
            cx.invite(slice, Vec::new()).unwrap()
        });
        let leaf = leaf_of(&mut sim, closed);
        let guest = sim.spawn(leaf, TopicApp::publishing("room"));
        sim.with_app(guest, |_, cx| cx.present(&invite));
        assert_eq!(all_hear_each_other(&mut sim, &[host, guest], secs(3)), admits);
    }
}

#[test]
fn a_router_that_is_not_listed_is_served_as_a_leaf() {
    let mut sim = Simulator::new(0);
    let strict = router_with(&mut sim, Access { routers: Some([].into()), admitted: None });
    let other = sim.add_router();
    sim.link(strict, other, Link::new(ms(5)));
    let members = [strict, other].map(|router| {
        let leaf = leaf_of(&mut sim, router);
        sim.spawn(leaf, TopicApp::publishing("room"))
    });
    assert!(all_hear_each_other(&mut sim, &members, secs(3)));
    assert!([strict, other].iter().all(|&router| sim.overview(router).routers.is_empty()));
}

#[test]
fn a_prefix_without_a_key_is_served_across_routers_until_its_server_goes() {
    serve_across_routers(Link::new(ms(5)));
}

/// Over a plain link, a node registers its prefixes with NFD's command, as a stock client does.
#[test]
fn a_prefix_that_a_plain_client_registers_reaches_other_routers() {
    serve_across_routers(Link::new(ms(1)).plain());
}

fn serve_across_routers(access: Link) {
    let mut sim = Simulator::new(0);
    let routers = [(); 2].map(|()| sim.add_router());
    sim.link(routers[0], routers[1], Link::new(ms(5)));
    let [server, client] = routers.map(|router| {
        let leaf = sim.add_leaf();
        sim.link(leaf, router, access);
        sim.spawn(leaf, ProducerApp::default())
    });
    let prefix = Name::from_iter(["example"]);
    sim.with_app(server, |_, cx| cx.serve(&prefix)).unwrap();
    sim.run_for(secs(1));
    ask(&mut sim, client, &prefix.child("a"));
    assert_eq!(sim.app(client).answers, 1);
    sim.stop(server);
    sim.run_for(secs(1));
    assert!(sim.forwarder(routers[1]).routes().iter().all(|route| route.prefix != prefix));
}

/// The thief writes announcements straight into the routers' collection, as a router can.
#[test]
fn a_router_cannot_attract_a_key_that_it_does_not_hold() {
    let mut sim = Simulator::new(0);
    let (thief_key, victim_key) = (sim.new_key(), sim.new_key());
    let mut settings = Settings::default();
    settings.role = Role::Router;
    let thief = sim.add_node(thief_key.clone(), settings);
    let [near, far] = [(); 2].map(|()| sim.add_router());
    let link = sim.link(thief, near, Link::new(ms(1)));
    sim.link(near, far, Link::new(ms(50)));
    let prefix = Name::from_iter(["nc"]).child(&victim_key.public());
    let victim = sim.spawn_as(far, victim_key, ProducerApp::default());
    sim.with_app(victim, |_, cx| cx.serve(&prefix)).unwrap();
    let lure = sim.spawn(thief, ProducerApp::default());
    assert!(matches!(sim.with_app(lure, |_, cx| cx.serve(&prefix)), Err(Error::NotYours(_))));
    sim.run_for(secs(2));

    let (longer, own) = (prefix.child("a"), Name::from_iter(["nc"]).child(&thief_key.public()));
    let claims = [longer.clone(), prefix, Name::from_iter(["nc"]), own.child("a")];
    // Left running, the thief's own honest code would withdraw what it did not write.
    sim.stall(thief, secs(1));
    for advert in forged_adverts(&thief_key, &claims) {
        sim.inject(link, thief, advert.wire().clone());
    }
    sim.run_for(ms(200));
    let routes = sim.forwarder(near).routes();
    let to_thief = routes.iter().find(|route| route.prefix == own).unwrap().face;
    let lured = routes.iter().filter(|route| route.face == to_thief).map(|route| &route.prefix);
    assert_eq!(lured.filter(|prefix| claims.contains(prefix)).collect::<Vec<_>>(), [&claims[3]]);

    let client = sim.spawn(near, ProducerApp::default());
    ask(&mut sim, client, &longer);
    assert_eq!((sim.app(victim).asked, sim.app(client).answers), (1, 1));
}

/// Adverts of the routers' collection that carry an announcement of each of `prefixes`, signed
/// over to `router` by itself.
fn forged_adverts(router: &Keypair, prefixes: &[Name]) -> Vec<Interest> {
    use namecast::collection::{Action, Channel, Replica};

    let (now, holder) = (namecast::Instant::ZERO, router.public());
    let definition = Definition::new("routing/nc").with_retention(secs(600));
    let base = Name::from_iter(["localhop", "namecast"]);
    let (verifier, limits) = Default::default();
    let mut replica = Replica::new(now, definition, base, holder, verifier, limits, 1);
    replica.add_channel(now, Channel(0));
    for prefix in prefixes {
        let signature =
            router.sign("namecast route", &[holder.as_bytes(), prefix.as_bytes()].concat());
        let steps = vec![(holder, signature); prefix.author().is_some().into()];
        let path = &blake3::hash(prefix.as_bytes()).to_hex()[..32];
        replica.put(now, router, path, payload::encode(&(prefix, steps))).unwrap();
    }
    let sent =
        |action| if let Action::Send { interest, .. } = action { Some(interest) } else { None };
    std::iter::from_fn(|| replica.poll()).filter_map(sent).collect()
}
