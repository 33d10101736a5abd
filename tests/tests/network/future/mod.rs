//! A peer from the future sends an unknown part of each kind in each place, and then ordinary
//! traffic, which must still arrive.

mod peer;

use data_encoding::BASE32_DNSSEC;
use namecast::collection::{Entry, InviteError, ParseInviteError};
use namecast::sim::{AppId, Link, NodeId, Simulator};
use namecast::{App, Context, Definition, Event, Invite, Node, payload};
use namecast_names::LinkPacket;
use namecast_tests::warnings_of;

use self::peer::{
    CRITICAL, FuturePeer, SKIPPABLE, definition, extended, join, none_with, root_hash,
};
use crate::network::{leaf_of, ms, secs};

const TOO_NEW: &str = "this needs a newer Namecast";
const NOTHING: [&[u8]; 2] = [&[]; 2];

/// Joins a collection, and does nothing else.
struct ReaderApp(Definition);

impl App for ReaderApp {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if let Event::Start = event {
            cx.join(self.0.clone());
        }
    }
}

/// A relay, with a reader and the future peer as its leaves.
struct MixedNetwork {
    sim: Simulator,
    relay: NodeId,
    reader: AppId<ReaderApp>,
    peer: FuturePeer,
}

impl MixedNetwork {
    fn new(definition: &Definition) -> Self {
        let mut sim = Simulator::new(1);
        let relay = sim.add_router();
        let leaf = leaf_of(&mut sim, relay);
        let reader = sim.spawn(leaf, ReaderApp(definition.clone()));
        let mut peer = FuturePeer::new(&mut sim, relay);
        peer.send_notices(&mut sim, &[join(definition)]);
        Self { sim, relay, reader, peer }
    }

    /// The paths that `reader` holds, and whether it says that it needs a newer Namecast.
    fn seen_by(&mut self, reader: AppId<ReaderApp>) -> (Vec<String>, bool) {
        self.sim.with_app(reader, |reader, cx| {
            let replica = cx.collection(reader.0.slice()).unwrap();
            (replica.entries().map(Entry::path).map(str::to_owned).collect(), replica.needs_newer())
        })
    }

    fn joined_at_relay(&self) -> Vec<String> {
        let collections = self.sim.overview(self.relay).collections;
        let mut names: Vec<_> = collections.iter().map(|it| it.definition.name().into()).collect();
        names.sort();
        names
    }
}

#[track_caller]
fn assert_errors(count: usize, work: impl FnOnce()) {
    let log = warnings_of(work);
    assert_eq!((log.lines().count(), log.matches(TOO_NEW).count()), (count, count), "{log}");
}

#[test]
fn an_unknown_control_word_or_link_header_is_skipped() {
    assert_errors(0, || {
        let MixedNetwork { mut sim, mut peer, .. } = MixedNetwork::new(&"a".into());
        let word = LinkPacket { control: Some(vec![99, 1, 2].into()), ..Default::default() };
        peer.send(&mut sim, word.encode());
        // The header 948, and then a ping.
        peer.send(&mut sim, b"\x64\x0e\xfd\x03\xb4\x01x\xfd\x03\xb8\x05\x01ping"[..].into());
        sim.run_for(ms(10));
        assert!(sim.captured().iter().any(|frame| frame.bytes.ends_with(b"\x02ping")));
        peer.send_notices(&mut sim, &[]);
    });
}

#[test]
fn skippable_notices_and_parts_of_notices_are_skipped() {
    assert_errors(0, || {
        let mut scene = MixedNetwork::new(&"a".into());
        let with_more = extended(&join(&"b".into()), SKIPPABLE);
        scene.peer.send_notices(
            &mut scene.sim,
            &[extended(&[], SKIPPABLE), with_more, join(&"c".into())],
        );
        assert_eq!(scene.joined_at_relay(), ["a", "b", "c"]);
    });
}

#[test]
fn critical_notices_give_one_error_and_jam_nothing() {
    assert_errors(1, || {
        let mut scene = MixedNetwork::new(&"a".into());
        let with_more = extended(&join(&"refused".into()), CRITICAL);
        scene
            .peer
            .send_notices(&mut scene.sim, &[extended(&[], CRITICAL), with_more, join(&"b".into())]);
        // Against the rules, this one does not even say how long it is.
        scene.peer.send_notices(&mut scene.sim, &[join(&"c".into()), vec![77, 1, 2, 3]]);
        scene.peer.send_notices(&mut scene.sim, &[join(&"d".into())]);
        assert_eq!(scene.joined_at_relay(), ["a", "b", "c", "d"]);
    });
}

#[test]
fn unknown_features_are_listed_and_only_plain_names_count() {
    let MixedNetwork { mut sim, relay, mut peer, .. } = MixedNetwork::new(&"a".into());
    let name = namecast::Name::from_iter(["localhop", "namecast", "features", "warp", "\x1b[2J"]);
    peer.send_notices(&mut sim, &[payload::encode(&(4u8, name)).into()]);
    let features: Vec<_> = sim.overview(relay).features.into_values().collect();
    assert_eq!(features, [&["extensions", "symbols", "topics"][..], &["warp"]]);
}

#[test]
fn an_advert_counts_whatever_else_it_carries() {
    for (errors, part) in [(0, SKIPPABLE), (1, CRITICAL)] {
        assert_errors(errors, || {
            let definition = Definition::new("a");
            let (mut scene, slice) = (MixedNetwork::new(&definition), definition.slice());
            let held = ["1", "2", "3"].map(|path| scene.peer.entry(slice, path, &[]));
            scene.peer.advertise(&mut scene.sim, slice, &held[..1], &held[..1], [part, &[]]);
            scene.peer.advertise(&mut scene.sim, slice, &held[..2], &held[1..2], [&[], part]);
            scene.peer.advertise(&mut scene.sim, slice, &held, &[], [part, part]);
            assert_eq!(
                scene.seen_by(scene.reader),
                (vec!["1".into(), "2".into(), "3".into()], false)
            );
        });
    }
}

#[test]
fn skippable_parts_of_definitions_and_entries_are_passed_on_as_they_came() {
    assert_errors(0, || {
        let definition = definition("a", SKIPPABLE);
        let (mut scene, slice) = (MixedNetwork::new(&definition), definition.slice());
        let held = ["1", "2"].map(|path| scene.peer.entry(slice, path, SKIPPABLE));
        scene.peer.advertise(&mut scene.sim, slice, &held[..1], &held[..1], NOTHING);
        scene.peer.advertise(&mut scene.sim, slice, &held, &[], NOTHING);

        // The peer is silent now, so a newcomer two routers away has it all from the reader.
        let far = scene.sim.add_router();
        scene.sim.link(far, scene.relay, Link::new(ms(5)));
        let newcomer = scene.sim.spawn(far, ReaderApp(definition.clone()));
        scene.sim.run_for(secs(5));
        assert_eq!(scene.seen_by(newcomer), (vec!["1".into(), "2".into()], false));
        let root = scene.sim.with_app(newcomer, |_, cx| cx.collection(slice).unwrap().root());
        assert_eq!(*root.as_bytes(), root_hash(&held));
    });
}

#[test]
fn an_entry_that_cannot_be_held_gives_one_error_and_nobody_is_banned() {
    // The release could not read the second, in a collection that it may be a member of.
    for (definition, part) in [(definition("a", SKIPPABLE), CRITICAL), ("a".into(), SKIPPABLE)] {
        assert_errors(1, || {
            let (mut scene, slice) = (MixedNetwork::new(&definition), definition.slice());
            let parts = [("1", part), ("2", &[]), ("3", part), ("4", &[]), ("5", &[])];
            let held = parts.map(|(path, part)| scene.peer.entry(slice, path, part));
            scene.peer.advertise(&mut scene.sim, slice, &held[..2], &held[..2], NOTHING);
            scene.peer.advertise(&mut scene.sim, slice, &held[..4], &[], NOTHING);
            scene.peer.fetch_unknown(&mut scene.sim, scene.reader.node(), slice);
            scene.peer.advertise(&mut scene.sim, slice, &held, &[], NOTHING);
            assert_eq!(
                scene.seen_by(scene.reader),
                (vec!["2".into(), "4".into(), "5".into()], true)
            );
        });
    }
}

#[test]
fn a_definition_with_a_critical_part_is_routed_but_not_joined() {
    assert_errors(1, || {
        let definition = definition("a", CRITICAL);
        let (mut scene, slice) = (MixedNetwork::new(&definition), definition.slice());
        assert_eq!(scene.joined_at_relay(), ["a"]);
        let held = [scene.peer.entry(slice, "1", &[])];
        scene.peer.advertise(&mut scene.sim, slice, &held, &held, NOTHING);
        assert_eq!(scene.seen_by(scene.reader), (vec![], false));
        let refusal = scene.sim.with_app(scene.reader, |_, cx| cx.put(slice, "k", "v"));
        assert_eq!(refusal.unwrap_err().to_string(), TOO_NEW);
    });
}

#[test]
fn nothing_new_goes_to_a_neighbour_that_has_declared_nothing() {
    assert_errors(1, || {
        let mut sim = Simulator::new(1);
        let (relay, leaf) = (sim.add_router(), sim.add_leaf());
        let link = sim.link(leaf, relay, Link::new(ms(5)));
        // The relay's first batch as the release sends it, ahead of the real one: only a role.
        sim.cut(link);
        sim.restart(relay);
        sim.mend(link);
        sim.inject(
            link,
            relay,
            b"\x64\x0d\xfd\x03\xb8\x01\x04\x50\x06\0\x01\x01\x01\0\x01"[..].into(),
        );
        for name in ["new", "newer"] {
            sim.spawn(leaf, ReaderApp(definition(name, SKIPPABLE)));
        }
        sim.spawn(leaf, ReaderApp("plain".into()));
        sim.run_for(secs(3));
        let joined = sim.overview(relay).collections;
        assert_eq!(Vec::from_iter(joined.iter().map(|it| it.definition.name())), ["plain"]);
    });
}

#[test]
fn an_oversized_definition_is_refused_and_jams_no_link() {
    let (mut scene, longest) = (MixedNetwork::new(&"a".into()), "x".repeat(255));
    let names = [format!("{longest}x"), "y".repeat(7900), longest.clone()];
    for name in names {
        scene.peer.send_notices(&mut scene.sim, &[join(&Definition::new(&name))]);
    }
    for name in ["z".repeat(9000), "b".into()] {
        scene.sim.spawn(scene.reader.node(), ReaderApp(Definition::new(&name)));
        scene.sim.run_for(ms(100));
    }
    assert_eq!(scene.joined_at_relay(), ["a", "b", &longest]);
}

fn invite(version: u8, definition: &Definition, extensions: &[u8]) -> String {
    let fields = payload::encode(&(0u8, version, definition, ["h:1"].as_slice()));
    let body = [&fields[..], &none_with(extensions)].concat();
    let bytes = [&body[..], &blake3::hash(&body).as_bytes()[..4]].concat();
    format!("namecast:{}", BASE32_DNSSEC.encode(&bytes))
}

#[test]
fn an_invite_keeps_its_skippable_parts() {
    for text in [invite(2, &"a".into(), SKIPPABLE), invite(2, &definition("a", SKIPPABLE), &[])] {
        let invite = Invite::parse(&text).unwrap();
        assert_eq!(invite.to_string(), text);
        let json = serde_json::to_string(&invite).unwrap();
        assert_eq!(serde_json::from_str::<Invite>(&json).unwrap(), invite);
    }
}

#[test]
fn an_invite_that_is_too_new_says_so() {
    let (plain, critical) = (Definition::new("a"), definition("a", CRITICAL));
    for text in [invite(3, &plain, &[]), invite(2, &plain, CRITICAL), invite(2, &critical, &[])] {
        assert_eq!(Invite::parse(&text).unwrap_err().to_string(), TOO_NEW);
        let cut_short = Invite::parse(&text[..text.len() - 8]);
        assert_eq!(cut_short, Err(ParseInviteError::Invalid(InviteError::Damaged)));
    }
}

#[test]
fn an_invite_without_extensions_has_the_json_of_the_release() {
    let invite = Invite::new(Definition::new("a").with_position(7), Vec::new());
    let json = r#"{"definition":{"name":"a","owner":null,"retention_ms":null,"witnesses":false,"position":7},"addresses":[],"ticket":null}"#;
    assert_eq!(serde_json::to_string(&invite).unwrap(), json);
    assert_eq!(serde_json::from_str::<Invite>(json).unwrap(), invite);
}

#[tokio::test]
async fn an_address_of_an_unknown_scheme_is_skipped_when_another_will_do() {
    let host = Node::builder().listen("127.0.0.1:0").start().await.unwrap();
    let notes = host.collection("notes").await.unwrap();
    notes.put("k", "v").await.unwrap();
    let to = |addresses| Invite::new(notes.definition().clone(), addresses);

    let (guest, unknown) = (Node::builder().start().await.unwrap(), "warp://127.0.0.1".to_owned());
    let refusal = guest.accept(&to(vec![unknown.clone()])).await.unwrap_err();
    assert_eq!(refusal.to_string(), format!("cannot dial {unknown:?}: {TOO_NEW}"));
    let copy = guest.accept(&to(vec![unknown, host.listeners()[0].to_string()])).await.unwrap();
    assert_eq!(copy.watch().next().await.unwrap().path, "k");
}
