//! A player from a later version, which adds parts to its messages.

use std::sync::Arc;

use namecast::{Bytes, FeedName, PublicKey, SliceHash, payload};
use serde::Serialize;

use super::*;
use crate::netcode::fair_play::{Offence, vote_path};
use crate::netcode::local::{Local, PlayerConfig};
use crate::netcode::wire::*;
use crate::rules::{Extent, WorldDefinition};

const PLAIN: &[u8] = b"";
const SKIPPABLE: &[u8] = b"\x80\x03new";
pub(super) const CRITICAL: &[u8] = b"\x80\x03new\x81\x01!";
const REGION: Region = Region { x: 0, y: 0 };

fn extended(message: &impl Serialize, parts: &[u8]) -> Bytes {
    [&payload::encode(message), parts].concat().into()
}

/// Publishes what the test tells it to, five times a second.
struct Newer {
    world: WorldDefinition,
    started: Option<(Local, SliceHash, FeedName)>,
    snapshot: Snapshot,
    snapshot_parts: Vec<u8>,
    state_parts: Vec<u8>,
}

impl App for Newer {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if !matches!(event, Event::Start | Event::Timer) {
            return;
        }
        let (local, _, states) = self.started.get_or_insert_with(|| {
            let world = Arc::new(Namespace::new(self.world.clone()).unwrap());
            let profile = Profile::new("Newer", Colour(0));
            let local = Local::start(
                cx,
                world.clone(),
                &PlayerConfig { profile, capacity: 1, ..PlayerConfig::default() },
            );
            let states = cx.create_feed(&world.path(FeedKind::State(REGION)));
            (local, cx.join(world.roster(REGION)), states)
        });
        self.snapshot.tick = local.ticks(cx.now()) as u64;
        cx.publish(&local.feed, extended(&self.snapshot, &self.snapshot_parts)).unwrap();
        let state = RegionState { clock: self.snapshot.tick * 40, ..RegionState::default() };
        cx.publish(states, extended(&state, &self.state_parts)).unwrap();
        cx.wake_at(cx.now() + seconds(0.2));
    }
}

/// A player of today, which keeps the only region, and a newer one of mass 100 in its view.
struct Meeting {
    game: TestGame,
    today: Handle,
    newer: AppId<Newer>,
    key: PublicKey,
}

impl Meeting {
    fn new() -> Self {
        let world = World { extent: Extent::Bounded(1), ..no_food() };
        let mut game = TestGame::new(world.clone(), 1, 20);
        let cell = PackedCell {
            id: 1,
            offset: Position(0, 0),
            mass: Mass::new(100.0),
            flight: Position(0, 0),
            may_merge: true,
        };
        let snapshot = Snapshot {
            eye: Position(1000, 900),
            cells: vec![cell],
            serial: 1,
            ..Snapshot::default()
        };
        let (snapshot_parts, state_parts) = Default::default();
        let newer =
            Newer { world: world.into(), started: None, snapshot, snapshot_parts, state_parts };
        let (node, _) = game.node();
        let newer = game.sim.spawn(node, newer);
        let [today] = game.start([(1010.0, 900.0, 10.0)]);
        let key = game.sim.with_app(newer, |_, cx| cx.key().public());
        Self { game, today, newer, key }
    }

    fn today(&self) -> &Player {
        self.game.player(self.today)
    }

    /// Changes what the newer player publishes, and lets `span` seconds pass.
    fn change(&mut self, span: f64, change: impl FnOnce(&mut Newer)) {
        self.game.sim.with_app(self.newer, |newer, _| change(newer));
        self.game.run(span);
    }

    fn write_presence(&mut self, epoch: Option<u32>, parts: &[u8]) {
        self.game.sim.with_app(self.newer, |newer, cx| {
            let (local, roster, states) = newer.started.as_ref().unwrap();
            let term = epoch.map(|epoch| Term { epoch, run: states.run() });
            let (card, nonce) = (local.card.clone(), cx.rng().u8(..));
            cx.put(*roster, "p", extended(&Presence { card, nonce, capacity: 1, term }, parts))
                .unwrap();
        });
        self.game.run(1.0);
    }

    fn write_on_board<T: Serialize>(
        &mut self,
        path: &str,
        entry: impl Fn(Card) -> T,
        parts: &[u8],
    ) {
        self.game.sim.with_app(self.newer, |newer, cx| {
            let (local, ..) = newer.started.as_ref().unwrap();
            cx.put(local.board, path, extended(&entry(local.card.clone()), parts)).unwrap();
        });
        self.game.run(1.0);
    }

    fn is_seen(&mut self) -> bool {
        self.game.sees(self.today, PlayerId::of(&self.key))
    }

    fn removals(&mut self) -> Vec<(PublicKey, String)> {
        self.game.with(self.today, |player, _| removals(player))
    }

    /// Checks that `parts` were reported if they were critical, and that nobody was accused.
    fn assert_nobody_accused(mut self, parts: &[u8]) {
        self.game.run(10.0);
        let error = self.today().needs_newer().map(|error| error.to_string());
        assert_eq!(error.as_deref(), (parts == CRITICAL).then_some("this needs a newer Namecast"));
        assert_eq!((self.removals(), self.today().counters().snapshots_rejected), (vec![], 0));
        self.game.with(self.today, |player, cx| {
            let local = player.local.as_ref().unwrap();
            let mut entries = cx.collection(local.board).unwrap().entries();
            assert!(entries.all(|it| it.author() != local.key || it.path() == "score"));
        });
    }
}

#[test]
fn a_part_in_a_snapshot_is_skipped_or_the_snapshot_counts_as_lost() {
    for parts in [SKIPPABLE, CRITICAL] {
        let mut meeting = Meeting::new();
        meeting.write_presence(None, PLAIN);
        meeting.change(2.0, |newer| newer.snapshot_parts = parts.into());
        assert_eq!(meeting.is_seen(), parts == SKIPPABLE);
        meeting.change(0.5, |newer| newer.snapshot_parts.clear());
        assert!(meeting.is_seen());
        meeting.assert_nobody_accused(parts);
    }
}

#[test]
fn a_part_in_a_state_is_skipped_or_the_region_is_taken_over() {
    for parts in [SKIPPABLE, CRITICAL] {
        let mut meeting = Meeting::new();
        meeting.change(0.5, |newer| newer.state_parts = parts.into());
        meeting.write_presence(Some(10), PLAIN);
        meeting.game.run(2.0);
        assert_eq!(
            meeting.today().engine.regions.get(REGION).unwrap().is_undisputed(),
            parts == CRITICAL
        );
        meeting.change(0.5, |newer| newer.state_parts.clear());
        meeting.write_presence(Some(20), PLAIN);
        assert_eq!(meeting.today().kept_regions().count(), 0);
        meeting.assert_nobody_accused(parts);
    }
}

#[test]
fn a_part_in_a_presence_is_skipped_or_the_player_is_not_listed() {
    for parts in [SKIPPABLE, CRITICAL] {
        let mut meeting = Meeting::new();
        meeting.write_presence(Some(10), parts);
        assert_eq!(meeting.today().players_seen().count(), usize::from(parts == SKIPPABLE));
        assert_eq!(
            meeting.today().engine.regions.get(REGION).unwrap().is_undisputed(),
            parts == CRITICAL
        );
        meeting.write_presence(Some(10), PLAIN);
        assert_eq!(meeting.today().kept_regions().count(), 0);
        meeting.assert_nobody_accused(parts);
    }
}

#[test]
fn a_part_in_a_score_is_skipped_or_the_score_is_not_shown() {
    for parts in [SKIPPABLE, CRITICAL] {
        let mut meeting = Meeting::new();
        let score =
            |card| Score { card, mass: Mass::new(100.0), at: Position(1000, 900), eaten_by: None };
        meeting.write_on_board("score", score, parts);
        assert_eq!(meeting.today().leaderboard().len(), if parts == SKIPPABLE { 2 } else { 1 });
        meeting.write_on_board("score", score, PLAIN);
        assert_eq!(meeting.today().leaderboard()[0].profile.name(), "Newer");
        meeting.assert_nobody_accused(parts);
    }
}

#[test]
fn a_part_in_an_accusation_is_skipped_or_the_vote_is_not_counted() {
    for parts in [SKIPPABLE, CRITICAL] {
        let mut meeting = Meeting::new();
        meeting.write_presence(None, PLAIN);
        let key = meeting.key;
        let cases = |meeting: &mut Meeting, parts| {
            let vote = |_| Accusation::Vote(key, Charge::FastClock);
            meeting.write_on_board(&vote_path(&key), vote, parts);
            meeting.game.with(meeting.today, |it, cx| {
                it.engine.fair_play.accused(cx.now(), &it.engine.regions).len()
            })
        };
        assert_eq!(cases(&mut meeting, parts), usize::from(parts == SKIPPABLE));
        assert_eq!(cases(&mut meeting, PLAIN), 1);
        meeting.assert_nobody_accused(parts);
    }
}

#[test]
fn a_packet_with_a_critical_part_is_no_evidence_whatever_else_it_holds() {
    for parts in [SKIPPABLE, CRITICAL] {
        let mut meeting = Meeting::new();
        let impossible = extended(&Snapshot { tick: u64::MAX, ..Snapshot::default() }, parts);
        let packet = meeting.game.sim.with_app(meeting.newer, |newer, cx| {
            cx.publish(&newer.started.as_ref().unwrap().0.feed, impossible).unwrap().packet
        });
        meeting.write_on_board("evidence/0", |_| Accusation::Evidence(packet.clone(), None), PLAIN);
        assert_eq!(meeting.removals().len(), usize::from(parts == SKIPPABLE));
    }
}

#[test]
fn a_claim_beside_a_critical_part_or_too_much_padding_eats_nothing() {
    let padding = [&b"\x80\xfd\x10\x00"[..], &[0; 0x1000]].concat();
    for parts in [SKIPPABLE, CRITICAL, &padding] {
        let mut meeting = Meeting::new();
        meeting.write_presence(None, PLAIN);
        let prey = meeting.today();
        let (item, prey_tick) = (Item::Cell(prey.id().unwrap(), 1), prey.tick());
        meeting.change(3.0, |newer| {
            let contact = Some(Contact { eater_tick: newer.snapshot.tick, prey_tick });
            newer.snapshot.claims.push(Claim { item, eater: 1, contact });
            newer.snapshot_parts = parts.into();
        });
        assert_eq!(meeting.today().phase() == Phase::Dead, parts == SKIPPABLE);
    }
}

#[test]
fn a_critical_part_hides_no_teleport() {
    let mut meeting = Meeting::new();
    meeting.write_presence(None, PLAIN);
    meeting.change(0.3, |newer| {
        (newer.snapshot.eye, newer.snapshot_parts) = (Position(1900, 900), CRITICAL.into());
    });
    assert_eq!(meeting.removals(), []);
    meeting.change(0.5, |newer| newer.snapshot_parts.clear());
    assert_eq!(meeting.removals(), [(meeting.key, Offence::Movement.to_string())]);
}

#[test]
fn a_part_in_a_world_makes_it_another_world_or_one_that_is_refused() {
    let world = |parts| WorldDefinition::from_bytes(&extended(&no_food(), parts)).unwrap();
    let player = |parts| Player::in_world(world(parts), Profile::default());
    assert_eq!(player(CRITICAL).unwrap_err().to_string(), "this needs a newer Namecast");

    let mut game = TestGame::new(no_food(), 1, 20);
    let players = [SKIPPABLE, SKIPPABLE, b"\x80\x03old", PLAIN].map(|parts| {
        let ((node, _), mut player) = (game.node(), player(parts).unwrap());
        player.input(Input::Spawn(Spawn::Near(Point::new(900.0, 900.0))));
        game.sim.spawn(node, player)
    });
    game.run(6.0);
    assert_eq!(players.map(|id| game.sim.app(id).players_seen().count()), [1, 1, 0, 0]);
}
