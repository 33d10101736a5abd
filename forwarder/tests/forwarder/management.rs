//! NFD's commands, taken and sent.

use namecast_forwarder::{Config, FaceSpec, Output, Strategy, Transport};
use namecast_names::tlv::{Element, Reader, Writer};
use namecast_names::{Component, Interest, Name};

use crate::rig::{DELAY, NOTHING, Port, Rig, interest, key, ms, name, spec};

/// The name of a command about `prefix`, with further numeric `fields`.
pub(crate) fn command(verb: &str, prefix: &str, fields: &[(u64, u64)]) -> Name {
    command_with(verb, prefix, |parameters| {
        for &(kind, number) in fields {
            parameters.number(kind, number);
        }
    })
}

fn command_with(verb: &str, prefix: &str, fill: impl FnOnce(&mut Writer)) -> Name {
    let parameters =
        Writer::default().nested(104, |it| fill(it.raw(&name(prefix).encode()))).finish();
    name(&format!("/localhost/nfd/{verb}")).child(Component::generic(&parameters))
}

/// Sends a command, and returns its reply's status and the types of its parameters.
pub(crate) fn run(rig: &mut Rig, port: Port, command: &Name) -> (u64, Vec<u64>) {
    let signed = Interest::builder(command).build_signed(1, &key(1), 1).unwrap();
    rig.ask(port, &signed);
    let reply = rig.data(port);
    assert_eq!(reply.name(), signed.name());
    let content = reply.content();
    let fields: Vec<_> =
        Reader::new(Element::whole(&content, 101).unwrap().value).flatten().collect();
    let parameters = fields.get(2).map_or(&[][..], |it| it.value);
    (fields[0].number().unwrap(), Reader::new(parameters).flatten().map(|it| it.kind).collect())
}

#[test]
fn replies_hold_exactly_the_fields_that_ndn_cxx_wants() {
    let (mut rig, [client]) = Rig::with_clients(Config::default());
    let mut reply = |verb, fields| run(&mut rig, client, &command(verb, "/a", fields));
    assert_eq!(reply("rib/register", &[]), (200, vec![7, 105, 111, 106, 108]));
    assert_eq!(reply("rib/register", &[(109, 5)]), (200, vec![7, 105, 111, 106, 108, 109]));
    assert_eq!(reply("rib/unregister", &[]), (200, vec![7, 105, 111]));
    assert_eq!(reply("rib/register", &[(105, 999)]), (410, vec![]));
    assert_eq!(reply("faces/create", &[]), (501, vec![]));
    assert_eq!(run(&mut rig, client, &name("/localhost/nfd/rib/register/junk")), (400, vec![]));
}

#[test]
fn the_older_form_with_four_more_components_registers_too() {
    let (mut rig, [producer, consumer]) = Rig::with_clients(Config::default());
    let old = command("rib/register", "/a", &[]).join(&name("/time/nonce/info/value"));
    rig.ask(producer, &Interest::builder(&old).build(1).unwrap());
    assert_eq!(*rig.data(producer).name(), old);
    rig.ask(consumer, &interest("/a", 1));
    assert_eq!(rig.heard(producer), ["Interest /a"]);
}

#[test]
fn a_hundred_registrations_in_one_millisecond_succeed_and_die_with_their_face() {
    let (mut rig, [client]) = Rig::with_clients(Config::default());
    for index in 0..100 {
        assert_eq!(
            run(&mut rig, client, &command("rib/register", &format!("/{index}"), &[])).0,
            200
        );
    }
    assert_eq!(rig.nodes[0].routes().len(), 100);
    rig.close(client);
    assert_eq!((rig.nodes[0].routes().len(), rig.events.len()), (0, 200));
}

#[test]
fn a_prefix_is_reported_with_its_first_client_and_its_last() {
    let (mut rig, [brief, lasting]) = Rig::with_clients(Config::default());
    run(&mut rig, brief, &command("rib/register", "/a", &[(109, 1000)]));
    run(&mut rig, lasting, &command("rib/register", "/a", &[]));
    run(&mut rig, lasting, &command("rib/unregister", "/a", &[]));
    assert_eq!(std::mem::take(&mut rig.events), [(0, Output::Registered { prefix: name("/a") })]);
    rig.run(ms(1000));
    assert_eq!(rig.events, [(0, Output::Unregistered { prefix: name("/a") })]);
}

#[test]
fn only_local_faces_manage() {
    let (mut rig, []) = Rig::with_clients(Config::default());
    let remote = rig.add_face(0, spec(Transport::Tcp));
    let loopback = rig.add_face(0, FaceSpec { local: true, ..spec(Transport::Tcp) });
    let register = command("rib/register", "/a", &[]);
    rig.ask(remote, &Interest::builder(&register).build_signed(1, &key(1), 1).unwrap());
    assert_eq!(rig.heard(remote), NOTHING);
    let by_hop = name("/localhop").join(&register.strip_prefix(&name("/localhost")).unwrap());
    assert_eq!(run(&mut rig, remote, &by_hop).0, 403);
    assert_eq!(rig.nodes[0].routes(), []);
    assert_eq!(run(&mut rig, loopback, &register).0, 200);
}

#[test]
fn a_strategy_is_set_and_unset() {
    let (mut rig, [client]) = Rig::with_clients(Config::default());
    rig.route("/a/b", &[client]);
    let set = |word: &str| {
        let strategy = name("/localhost/nfd/strategy").join(&name(word)).encode();
        command_with("strategy-choice/set", "/a", |it| _ = it.element(107, &strategy))
    };
    assert_eq!(run(&mut rig, client, &set("/asf")).0, 404);
    assert_eq!(run(&mut rig, client, &set("/multicast/v=5")), (200, vec![7, 107]));
    assert_eq!(rig.nodes[0].routes()[0].strategy, Strategy::Multicast);
    assert_eq!(run(&mut rig, client, &command("strategy-choice/unset", "/a", &[])), (200, vec![7]));
    assert_eq!(rig.nodes[0].routes()[0].strategy, Strategy::BestRoute);
}

#[test]
fn commands_to_another_forwarder_are_tried_until_it_agrees() {
    let mut rig = Rig::default();
    let [ours, theirs] =
        [true, false].map(|floors| rig.add_node(Config { floors, ..Config::default() }));
    let (near, _) = rig.link(ours, theirs, Transport::Unix);
    rig.muted = vec![near];
    rig.call(near, |node, now, face| {
        node.register_upstream(now, face, &name("/a"));
        node.register_upstream(now, face, &name("/overtaken"));
        node.unregister_upstream(now, face, &name("/overtaken"));
        node.set_strategy_upstream(now, face, &name("/a"));
    });
    rig.muted.clear();
    rig.run(ms(1000) + DELAY * 2);
    let routes: Vec<_> =
        rig.nodes[theirs].routes().into_iter().map(|it| (it.prefix, it.strategy)).collect();
    assert_eq!(routes, [(name("/a"), Strategy::Multicast)]);
    assert_eq!(rig.nodes[ours].next_deadline(), None);
}

/// NFD answers 403 to a command whose time is missing, or no later than its signer's last.
#[test]
fn commands_made_at_one_moment_carry_rising_times() {
    let (mut rig, [nfd]) = Rig::with_clients(Config::default());
    rig.run(ms(100));
    for (prefix, time) in [("/a", 100), ("/b", 101)] {
        rig.call(nfd, |node, now, face| node.register_upstream(now, face, &name(prefix)));
        let command = rig.interest(nfd);
        let before_signature = &command.wire()[..command.wire().len() - 66];
        assert!(before_signature.ends_with(&[40, 1, time]), "{command:?}");
    }
}
