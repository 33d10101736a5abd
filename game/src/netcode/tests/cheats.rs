//! Each way of cheating among twenty honest players, and each way of accusing falsely.

use namecast::{FeedName, PublicKey, payload};

use super::*;
use crate::bots::{Bot, Kind};
use crate::netcode::fair_play::{Offence, vote_path};
use crate::netcode::prediction::Trajectory;
use crate::netcode::wire::*;
use crate::rules::Extent;

/// Honest bots, and a suspect in their midst.
struct Scenario {
    game: TestGame,
    honest: Vec<AppId<Bot>>,
    suspect: Handle,
}

/// Four regions. Nobody is heavy enough to eat anyone by chance, so the suspect stays alive.
fn four_regions() -> World {
    let rules = Rules { eat_ratio: 10.0, ..Rules::default() };
    World { extent: Extent::Bounded(2), rules, ..World::default() }
}

impl Scenario {
    fn new(honest: usize, seed: u64) -> Self {
        let mut game = TestGame::new(four_regions(), seed, 40);
        game.link = game.link.loss(0.01);
        let suspect = game.enter(2300.0, 2300.0);
        let mut scenario = Self { game, honest: Vec::new(), suspect };
        scenario.add_honest(honest);
        scenario
    }

    fn add_honest(&mut self, honest: usize) {
        for number in 0..honest {
            let (node, _) = self.game.node();
            let player = Player::new(four_regions(), Bot::profile(number)).unwrap();
            let bot = Bot::new(player, Kind::Walker, Spawn::Anywhere, node.index() as u64);
            self.honest.push(self.game.sim.spawn(node, bot));
        }
        self.game.run(6.0);
    }

    fn key(&self) -> PublicKey {
        self.game.player(self.suspect).local.as_ref().unwrap().key
    }

    /// Whom each honest player has removed, and what it was told of the reason.
    fn removals(&mut self) -> Vec<Vec<(PublicKey, String)>> {
        let removals =
            |&bot: &AppId<Bot>| self.game.sim.with_app(bot, |bot, _| removals(bot.player_mut()));
        self.honest.iter().map(removals).collect()
    }

    /// Checks that within `limit` seconds all have removed the suspect, and nobody else.
    fn assert_convicts(mut self, offence: Offence, limit: f64) {
        let (key, id, began) = (self.key(), self.game.id(self.suspect), self.game.sim.now());
        let has_convicted =
            |sim: &Simulator, bot| sim.app::<Bot>(bot).player().engine.fair_play.is_convicted(&key);
        let all = |sim: &Simulator| self.honest.iter().all(|&bot| has_convicted(sim, bot));
        let done = self.game.sim.run_until(seconds(limit), all);
        println!("{offence:?}: {:?}", self.game.sim.now() - began);
        assert_eq!(self.removals(), vec![vec![(key, offence.to_string())]; self.honest.len()]);
        assert!(done);
        self.game.run(1.0);
        for &bot in &self.honest {
            assert!(self.game.sim.app(bot).player().minimap().iter().all(|it| it.player != id));
        }
    }

    fn assert_convicts_nobody(mut self) {
        self.game.run(20.0);
        assert!(self.removals().iter().all(Vec::is_empty));
    }

    /// Adds players around the suspect, on `nodes` nodes, that all vote against it.
    fn add_false_accusers(&mut self, accusers: usize, nodes: usize) {
        let nodes: Vec<_> = (0..nodes).map(|_| self.game.node()).collect();
        let enter = |&(node, link): &(NodeId, LinkId)| {
            let scripted = self.game.scripted(Spawn::Near(Point::new(2300.0, 2000.0)));
            Handle(self.game.sim.spawn(node, scripted), link)
        };
        let accusers: Vec<_> = nodes.iter().cycle().take(accusers).map(enter).collect();
        self.game.run(4.0);
        let key = self.key();
        for accuser in accusers {
            self.game.with(accuser, |player, cx| {
                let vote = Accusation::Vote(key, Charge::InventedMass);
                let local = player.local.as_ref().unwrap();
                local.put(cx, local.board, &vote_path(&key), &vote);
            });
        }
    }
}

/// Steers round in a wide circle.
fn circle(player: &mut Player) {
    player.input(Input::Steer(Point::angled(player.tick() as f64 / 40.0) * 500.0));
}

#[test]
fn a_fifth_more_speed_is_proved() {
    let mut scenario = Scenario::new(20, 1);
    scenario.game.script(scenario.suspect, |player, _| {
        circle(player);
        let step = player.engine.avatar.body.cells[0].position
            - player.engine.avatar.before.cells[0].position;
        player.engine.avatar.body.cells[0].position += step * 0.2;
    });
    scenario.assert_convicts(Offence::Movement, 5.0);
}

#[test]
fn one_teleport_is_proved() {
    let mut scenario = Scenario::new(20, 2);
    scenario
        .game
        .with(scenario.suspect, |player, _| player.engine.avatar.body.cells[0].position.x += 500.0);
    scenario.assert_convicts(Offence::Movement, 5.0);
}

#[test]
fn mass_beyond_the_running_total_is_proved() {
    let mut scenario = Scenario::new(20, 3);
    scenario.game.with(scenario.suspect, |player, _| {
        player.engine.avatar.body.cells[0].mass += Mass::new(5.0)
    });
    scenario.assert_convicts(Offence::Mass, 5.0);
}

#[test]
fn enormous_and_non_finite_numbers_are_proved() {
    let cell = PackedCell {
        id: 1,
        offset: Position(i64::MAX, i64::MIN),
        mass: Mass::new(f64::INFINITY),
        flight: Position(0, 0),
        may_merge: true,
    };
    let enormous = Snapshot { tick: u64::MAX, cells: vec![cell], ..Snapshot::default() };
    for value in [payload::encode(&enormous), payload::encode(&[f64::NAN; 8])] {
        let mut scenario = Scenario::new(20, 4);
        scenario.game.script(scenario.suspect, move |player, cx| {
            cx.publish(&player.local.as_ref().unwrap().feed, &value).unwrap();
        });
        scenario.assert_convicts(Offence::InvalidSnapshot, 5.0);
    }
}

#[test]
fn a_keeper_that_grants_a_fat_pellet_is_proved() {
    let mut scenario = Scenario::new(0, 5);
    scenario.add_honest(20);
    scenario.game.with(scenario.suspect, |player, cx| {
        let (to, region) = (player.id().unwrap(), player.kept_regions().next().unwrap());
        let reply = Reply { to, item: Item::Pellet(region, 0), mass: Some(Mass::new(50.0)) };
        let joined = player.engine.regions.get_mut(region).unwrap();
        joined.contents.replies.give(cx.now(), reply);
        let (engine, local) = (&mut player.engine, player.local.as_ref().unwrap());
        engine.regions.publish_soon(region);
        engine.regions.publish(cx, local, &engine.avatar, &engine.peers);
    });
    scenario.assert_convicts(Offence::InvalidState, 5.0);
}

/// Publishes a second, harmless-looking snapshot under another player's feed.
struct Equivocator {
    feed: FeedName,
    snapshot: Snapshot,
    parts: &'static [u8],
    versions_behind: u64,
}

impl App for Equivocator {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if matches!(event, Event::Start) {
            *cx.rng() = fastrand::Rng::with_seed(0);
            assert_eq!(cx.create_feed(&self.feed.path()), self.feed);
        } else if !matches!(event, Event::Timer) {
            return;
        }
        for _ in 0..=std::mem::take(&mut self.versions_behind) {
            cx.publish(&self.feed, [&payload::encode(&self.snapshot), self.parts].concat())
                .unwrap();
        }
        self.snapshot.tick += 15;
        cx.wake_at(cx.now() + HEARTBEAT);
    }
}

/// Makes the run id of the feed that its player creates first a known one.
struct Predictable(Scripted);

impl App for Predictable {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if matches!(event, Event::Start) {
            *cx.rng() = fastrand::Rng::with_seed(0);
        }
        self.0.handle(cx, event);
    }
}

#[test]
fn two_snapshots_under_one_version_are_proved() {
    equivocate(b"");
}

#[test]
fn a_critical_part_hides_no_second_snapshot_under_one_version() {
    equivocate(super::future::CRITICAL);
}

/// The second snapshot ends in `parts`.
fn equivocate(parts: &'static [u8]) {
    let mut scenario = Scenario::new(10, 6);
    let game = &mut scenario.game;
    let (key, (node, _), scripted) =
        (game.sim.new_key(), game.node(), game.scripted(Spawn::Near(Point::new(2600.0, 2600.0))));
    let cheat = game.sim.spawn_as(node, key.clone(), Predictable(scripted));
    let far_router = game.sim.add_router();
    game.sim.link(far_router, game.router, Link::new(seconds(0.005)));
    game.router = far_router;
    game.run(4.0);
    let equivocator = game.sim.with_app(cheat, |Predictable(Scripted { player, .. }), _| {
        let (body, eye) = (player.body().clone(), Position::of(player.engine.avatar.eye));
        let cells = vec![PackedCell::new(&body.cells[0], eye)];
        let snapshot = Snapshot {
            tick: player.tick(),
            eye,
            cells,
            serial: body.serial,
            ..Snapshot::default()
        };
        let signed =
            player.take_journal().into_iter().filter(|it| matches!(it.1, Record::Signed(_)));
        Equivocator {
            feed: player.local.as_ref().unwrap().feed.clone(),
            snapshot,
            parts,
            versions_behind: signed.count() as u64,
        }
    });
    let (node, _) = game.node();
    game.sim.spawn_as(node, key.clone(), equivocator);
    // The newcomers get the second snapshot from their first tick, which is about a second in.
    scenario.add_honest(10);
    let expected = vec![(key.public(), Offence::Equivocation.to_string())];
    assert_eq!(scenario.removals(), vec![expected; 20]);
}

#[test]
fn a_clock_a_quarter_fast_is_voted_out() {
    let mut scenario = Scenario::new(20, 7);
    scenario.game.script(scenario.suspect, |player, _| circle(player));
    scenario.game.sim.skew(scenario.suspect.0.node(), Duration::ZERO, 1.25);
    scenario.assert_convicts(Offence::Voted(Charge::FastClock), 15.0);
}

#[test]
fn mass_that_no_grant_explains_is_voted_out() {
    let mut scenario = Scenario::new(20, 8);
    scenario.game.script(scenario.suspect, |player, cx| add_mass(player, cx, 0.25));
    scenario.assert_convicts(Offence::Voted(Charge::InventedMass), 15.0);
}

#[test]
fn ignoring_claims_is_voted_out() {
    let mut scenario = Scenario::new(19, 9);
    let [bully] = scenario.game.start([(2300.0, 2310.0, 10.0)]);
    scenario.game.script(scenario.suspect, |player, _| {
        player.engine.avatar.publisher.predicted = Trajectory::default()
    });
    scenario.game.run(0.1);
    // Heavy enough to eat the suspect, and too light for a virus.
    scenario.game.add_mass(bully, 115.0);
    scenario.assert_convicts(Offence::Voted(Charge::IgnoredClaims), 15.0);
}

#[test]
fn a_minority_of_false_accusers_convicts_nobody() {
    let mut scenario = Scenario::new(11, 10);
    scenario.add_false_accusers(9, 9);
    scenario.assert_convicts_nobody();
}

#[test]
fn a_majority_does_outvote_a_committee() {
    let mut scenario = Scenario::new(2, 11);
    scenario.add_false_accusers(5, 5);
    scenario.assert_convicts(Offence::Voted(Charge::InventedMass), 5.0);
}

#[test]
fn one_machines_bots_convict_nobody_in_a_game_of_two_or_four() {
    for people in [2, 4] {
        let mut scenario = Scenario::new(people - 1, 12);
        scenario.add_false_accusers(12, 1);
        scenario.assert_convicts_nobody();
    }
}

#[test]
fn honest_snapshots_are_no_evidence_however_they_are_shown() {
    let mut scenario = Scenario::new(5, 13);
    let ([accuser], suspect) =
        (scenario.game.start([(2300.0, 2000.0, 10.0)]), scenario.game.id(scenario.suspect));
    scenario.game.script(scenario.suspect, |player, _| circle(player));
    scenario.game.run(1.0);
    scenario.game.with(accuser, |player, cx| {
        let peer = player.engine.peers.get(suspect).unwrap();
        let track = peer.track.as_ref().unwrap();
        let (version, last) = (track.version, track.packet.clone());
        let earlier = peer.packet(version - 2).unwrap().clone();
        let mut tampered = last.to_vec();
        tampered[last.len() - 90] ^= 0x40;
        let shown = [
            (last.clone(), Some(earlier.clone())),
            (last.clone(), Some(last.clone())),
            (earlier, Some(last)),
            (tampered.into(), None),
        ];
        for (index, (first, second)) in shown.into_iter().enumerate() {
            let local = player.local.as_ref().unwrap();
            local.put(
                cx,
                local.board,
                &format!("evidence/{index}"),
                &Accusation::Evidence(first, second),
            );
        }
    });
    scenario.assert_convicts_nobody();
}

#[test]
fn a_snapshot_of_a_faster_world_is_no_evidence_in_this_one() {
    let faster = World { rules: Rules { speed: 200.0, ..Rules::default() }, ..World::default() };
    let [ours, theirs] =
        [World::default(), faster].map(|world| Namespace::new(world.into()).unwrap());
    let feed = theirs.feed(
        &"/nc".parse().unwrap(),
        &PublicKey::from_bytes([1; 32]),
        FeedKind::Snapshots,
        1,
    );
    assert_eq!((theirs.kind_of(&feed), ours.kind_of(&feed)), (Some(FeedKind::Snapshots), None));
}

#[test]
fn the_highest_possible_epoch_does_not_wedge_a_region() {
    let mut game = TestGame::new(no_food(), 14, 20);
    let [honest, squatter] = game.start([(900.0, 900.0, 10.0), (1200.0, 900.0, 10.0)]);
    game.with(squatter, |player, cx| {
        let (card, term) =
            (player.local.as_ref().unwrap().card.clone(), Some(Term { epoch: u32::MAX, run: 0 }));
        let presence = Presence { card, nonce: 0, capacity: u8::MAX, term };
        let roster = player.engine.regions.get(Region { x: 0, y: 0 }).unwrap().slice;
        player.local.as_ref().unwrap().put(cx, roster, "p", &presence);
    });
    game.run(0.2);
    game.sim.crash(squatter.0.node());
    game.run(4.0);
    assert!(game.player(honest).engine.regions.get(Region { x: 0, y: 0 }).unwrap().is_undisputed());
}
