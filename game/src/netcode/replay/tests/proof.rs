//! What a recording proves, even against its recorder.

use namecast::{Bytes, Data, Update, Verifier};

use super::*;
use crate::netcode::replay::Verdict;
use crate::netcode::wire::{Message, Snapshot};
use crate::rules::Mass;
use crate::session::definition_called;

fn verdict(bytes: &[u8]) -> Verdict {
    open(bytes).unwrap().verify()
}

fn reason(verdict: &Verdict) -> &str {
    &verdict.first_fault.as_ref().unwrap().reason
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|it| it == part)
}

#[test]
fn an_honest_game_verifies_in_every_mode() {
    for name in ["dish", "ocean", "agar", "teams", "rounds"] {
        let mut game = TestGame::new(definition_called(name), Some(Kind::Hunter), 1);
        game.add("Bo", Some(Kind::Walker));
        game.run(6.0);
        let heard = game.with(game.ada, |player, _| player.counters().snapshots_verified);
        let key = game.key.public().to_string();
        let verdict = verdict(&game.finish());
        assert_eq!((verdict.rejected, verdict.cut_off, verdict.players), (0, false, 2), "{name}");
        assert!(heard > 0 && verdict.verified > heard && (5.9..6.1).contains(&verdict.seconds));
        assert_eq!([verdict.world, verdict.recorder, verdict.recorder_key], [name, "Ada", &key]);
    }
}

#[test]
fn a_private_game_verifies_and_its_file_holds_no_key_that_can_play() {
    let sealed = WorldDefinition::sealed(tiny_world().world().clone(), gate().public());
    for world in [sealed.clone(), sealed.world().clone().into()] {
        let mut game = TestGame::new(world, None, 1);
        game.add("Bo", None);
        game.run(4.0);
        let (secrets, bytes) = ([game.gate.secret(), game.key.secret()], game.finish());
        assert_eq!((verdict(&bytes).rejected, verdict(&bytes).players), (0, 2));
        assert!(!secrets.iter().any(|secret| holds(&bytes, secret)));
    }
}

#[test]
fn a_cheat_that_the_recorder_saw_is_named() {
    let teleport = |player: &mut Player| player.engine.avatar.body.cells[0].position.x += 2000.0;
    let swell = |player: &mut Player| player.engine.avatar.body.cells[0].mass += Mass::new(50.0);
    let cheats: [(fn(&mut Player), _); 2] =
        [(teleport, "moving faster than the rules allow"), (swell, "having more mass than it ate")];
    for (cheat, offence) in cheats {
        for name in ["Ada", "Bo"] {
            let mut game = TestGame::new(World::default().into(), None, 1);
            let (ada, bo) = (game.ada, game.add("Bo", None));
            game.run(5.0);
            game.with(if name == "Ada" { ada } else { bo }, |player, _| cheat(player));
            game.run(0.5);
            let verdict = verdict(&game.finish());
            assert!(verdict.illegal >= 1 && verdict.illegal == verdict.rejected);
            assert!(reason(&verdict).starts_with(name) && reason(&verdict).ends_with(offence));
            assert!((5.0..5.5).contains(&verdict.first_fault.unwrap().seconds));
        }
    }
}

/// The verdict on a game in which the recorder has added what `make` makes of its last snapshot.
fn with_added(make: impl FnOnce(&Keypair, Update) -> Bytes) -> Verdict {
    let mut game = TestGame::new(tiny_world(), None, 1);
    game.run(3.0);
    let key = game.key.clone();
    let (header, mut entries) = contents(&game.finish());
    let mut updates = entries.iter().filter_map(|(_, entry)| match entry {
        Entry::Packet(packet) => Update::verify(packet.clone(), &Verifier::default()),
        _ => None,
    });
    let last = updates.rfind(|it| it.feed.path().get(2).is_none()).unwrap();
    entries.push((Instant::ZERO, Entry::Packet(make(&key, last))));
    verdict(&compose(&key, &header, entries))
}

fn signed(key: &Keypair, update: &Update, version: u64, value: &[u8]) -> Bytes {
    Data::builder(&update.feed.version(version)).content(value).sign(key).unwrap().wire().clone()
}

#[test]
fn a_recorder_cannot_change_a_packet_though_it_signs_the_file() {
    let verdict = with_added(|_, update| {
        let mut packet = update.packet.to_vec();
        let value = packet.windows(update.value.len()).position(|it| it == update.value).unwrap();
        packet[value] ^= 1;
        packet.into()
    });
    assert_eq!((verdict.rejected, verdict.forged), (1, 1));
    assert_eq!(reason(&verdict), "a packet's signature is false");
}

#[test]
fn a_recorder_cannot_move_a_game_to_a_world_with_other_rules() {
    let mut game = TestGame::new(tiny_world(), None, 1);
    game.run(2.0);
    let key = game.key.clone();
    let (mut header, entries) = contents(&game.finish());
    let mut world = tiny_world().world().clone();
    world.rules.speed *= 2.0;
    header.world = WorldDefinition::from(world).to_bytes().into();
    let verdict = verdict(&compose(&key, &header, entries));
    assert_eq!((verdict.verified, reason(&verdict)), (0, "a packet is not of this world"));
}

#[test]
fn a_version_may_come_twice_but_not_with_two_values() {
    assert_eq!(with_added(|_, update| update.packet).rejected, 0);
    let verdict = with_added(|key, update| {
        let other = Snapshot { spawning: true, ..Snapshot::decode(&update.value).unwrap() };
        signed(key, &update, update.version, &other.encode())
    });
    assert!(reason(&verdict).ends_with("telling different players different things"));
}

#[test]
fn a_packet_from_a_later_version_is_neither_verified_nor_rejected() {
    let verdict = with_added(|key, update| {
        signed(key, &update, update.version + 1, &[&update.value[..], b"\x81\x00"].concat())
    });
    assert_eq!((verdict.unreadable, verdict.rejected), (1, 0));
}
