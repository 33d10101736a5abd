//! The bytes of each message, and what becomes of damaged ones.

use namecast::{Bytes, Instant, PublicKey, payload};

use crate::netcode::fair_play::{check_step, read_snapshot, read_state};
use crate::netcode::prediction::{Sightings, Trajectory};
use crate::netcode::regions::Contents;
use crate::netcode::transfers::Claims;
use crate::netcode::wire::*;
use crate::rules::{Mass, Mode, Point, Region, Schedule, World, WorldDefinition};

const REGION: Region = Region { x: 1, y: 0 };

fn id(byte: u8) -> PlayerId {
    PlayerId::of(&PublicKey::from_bytes([byte; 32]))
}

fn snapshot() -> Snapshot {
    let cell = PackedCell {
        id: 1,
        offset: Position(0, 0),
        mass: Mass::new(12.0),
        flight: Position(0, 0),
        may_merge: true,
    };
    Snapshot {
        tick: 300,
        eye: Position(2600, 100),
        cursor: Position(-50, 7),
        cells: vec![cell],
        serial: 1,
        born: 25,
        gained: Mass::new(2.0),
        claims: vec![Claim { item: Item::Pellet(REGION, 8), eater: 1, contact: None }],
        ..Snapshot::default()
    }
}

#[test]
fn a_grant_that_is_still_repeated_pays_once_though_its_pellet_seems_back() {
    let (mut claims, claim) = (Claims::default(), snapshot().claims[0]);
    for (second, paid) in [(0, true), (1, false), (7, false), (30, true)] {
        let now = Instant::from_micros(second * 1_000_000);
        claims.expire(now);
        claims.make(now, claim);
        assert_eq!(claims.accept_grant(claim.item).is_some(), paid, "after {second} s");
    }
}

fn busy_snapshot() -> Snapshot {
    let contact = Some(Contact { eater_tick: 300, prey_tick: 299 });
    let (from, to) = (Position(2600, 100), Position(3300, 100));
    Snapshot {
        claims: vec![Claim { item: Item::Cell(id(2), 1), eater: 1, contact }],
        replies: vec![Reply { to: id(3), item: Item::Cell(id(1), 4), mass: None }],
        offers: vec![Offer { item: Item::Blob(REGION, 77), from, to, colour: Colour(9) }],
        chat: Some(ChatLine { tick: 290, text: "hi".to_owned() }),
        echo: Some(Echo { player: [2; 3], version: 5, digest: [7; 4] }),
        ..snapshot()
    }
}

fn state() -> RegionState {
    RegionState {
        clock: 12_000,
        lag: 40,
        pellet_gaps: RegionState::gaps([3, 8].into_iter()),
        fed: vec![(Item::Virus(REGION, 0), 2)],
        resting: vec![Resting {
            item: Item::Blob(REGION, 77),
            at: Position(3300, 100),
            colour: Colour(9),
        }],
        replies: vec![Reply {
            to: id(1),
            item: Item::Pellet(REGION, 8),
            mass: Some(Mass::new(1.0)),
        }],
        sightings: vec![Sighting::new(
            id(1).tag(),
            1,
            Point::new(-1150.0, -1150.0),
            Some(Mass::new(12.0)),
        )],
        ..RegionState::default()
    }
}

fn card() -> Card {
    Card { run: 7, node: id(9), profile: Profile::new("Ada", Colour(9)), pass: None }
}

fn packed(mut state: RegionState) -> RegionState {
    state.packed = Some(PackedPellets::take(&mut state, REGION, Mass::new(1.0)));
    state
}

#[test]
fn a_state_reads_the_same_with_its_pellets_packed() {
    let many = RegionState { pellet_gaps: RegionState::gaps((0..400).step_by(3)), ..state() };
    assert!(packed(many.clone()).encode().len() + 70 < many.encode().len());
    for state in [state(), many, RegionState::default()] {
        assert_eq!(RegionState::decode(&packed(state.clone()).encode()).unwrap(), state);
    }
}

fn with_rounds() -> WorldDefinition {
    WorldDefinition::new(World::default(), Mode::Rounds(Schedule::new(180, 2000)))
}

fn messages() -> [Bytes; 13] {
    let (profile, mass) = (card().profile, Mass::new(12.0));
    let round_clock = Some(RoundClock::showing(500, 300));
    let term = Some(Term { epoch: 2, run: 8 });
    [
        payload::encode(&snapshot()),
        payload::encode(&busy_snapshot()),
        payload::encode(&state()),
        payload::encode(&Presence { card: card(), nonce: 5, capacity: 1, term }),
        payload::encode(&Score {
            card: card(),
            mass: Mass::new(12.0),
            at: Position(2600, 100),
            eaten_by: None,
        }),
        payload::encode(&Accusation::Vote(PublicKey::from_bytes([2; 32]), Charge::FastClock)),
        payload::encode(&World::default()),
        packed(state()).encode().into(),
        with_rounds().to_bytes().into(),
        Snapshot { round_clock, ..snapshot() }.encode().into(),
        Score {
            card: card(),
            mass: Mass::ZERO,
            at: Position(0, 0),
            eaten_by: Some(profile.clone()),
        }
        .encode()
        .into(),
        payload::encode(&Ballot { round: 0, winner: id(1), profile: profile.clone(), mass }),
        payload::encode(&TeamLine { profile, text: "hi".into() }),
    ]
}

#[test]
fn the_manual_gives_the_true_bytes_and_names() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/protocol/petri.md");
    let manual: String = std::fs::read_to_string(path).unwrap().split_whitespace().collect();
    let hex = |bytes: Bytes| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let namespace = Namespace::new(World::default().into()).unwrap();
    let names = [
        namespace.roster(REGION).name().to_owned(),
        namespace.path(FeedKind::State(REGION)).to_string(),
    ];
    // The manual gives only what the world with rounds adds to the classic one.
    let classic = hex(payload::encode(&World::default()));
    let vectors = messages()
        .map(hex)
        .map(|it| it.replace(&classic, ""))
        .into_iter()
        .chain(names)
        .chain([classic]);
    assert_eq!(vectors.filter(|it| !manual.contains(it)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_examples_keep_to_the_rules() {
    let (world, [plain, busy, region, ..]) = (World::default(), messages());
    assert_eq!(read_snapshot(&world, &plain), Ok(snapshot()));
    assert_eq!(read_snapshot(&world, &busy), Ok(busy_snapshot()));
    assert!(read_state(&world, REGION, &region).unwrap().eaten_pellets().eq([3, 8]));
}

/// Takes `bytes` as each kind of message, as far as a player would. Returns as which it passed.
fn receive(world: &Namespace, bytes: &[u8]) -> [bool; 5] {
    let now = Instant::from_micros(5_000_000);
    let mut contents = Contents::untouched(REGION);
    let snapshot = read_snapshot(world, bytes).map(|after| {
        let mut trajectory = Trajectory::default();
        for snapshot in [&self::snapshot(), &after] {
            trajectory.correct(world, snapshot);
        }
        trajectory.predict(world, after.tick + 5);
        assert!(
            trajectory
                .between(after.tick as f64)
                .all(|(cell, _)| cell.position.length().is_finite())
        );
        for claim in &after.claims {
            trajectory.confirms(world, claim, &trajectory, 1);
            contents.grant(now, world, (id(1), &after.body()), claim);
        }
        after.offers.iter().for_each(|offer| _ = contents.adopt(now, world, offer));
        // Whatever a keeper is told, the state that it then signs must not convict it.
        read_state(world, REGION, &payload::encode(&contents.state())).unwrap();
        check_step(world, &self::snapshot(), &after).and(check_step(world, &after, &after))
    });
    let state = read_state(world, REGION, bytes).map(|state| {
        contents.copy(now, &state);
        read_state(world, REGION, &payload::encode(&contents.state())).unwrap();
        let sightings = Sightings::next(None, now, (id(1), Point::ZERO), &self::state());
        let sightings = Sightings::next(Some(sightings), now, (id(1), Point::ZERO), &state);
        assert!(sightings.at(now).all(|it| it.position.length().is_finite()));
        contents.near(world, world.bounds()).count()
    });
    let presence = Presence::decode(bytes).map(|it| it.card);
    let card = presence.or(Score::decode(bytes).map(|it| it.card));
    assert!(card.iter().all(|it| it.profile.name().len() <= Profile::MAX_NAME));
    let namespace = WorldDefinition::from_bytes(bytes).ok().and_then(|it| Namespace::new(it).ok());
    let roster = namespace.map(|it| {
        let walls = it.walls(Some(RoundClock::showing(u64::MAX, 0)), 0);
        (it.roster(it.region_at(walls.min)), it.pellets(REGION).count())
    });
    let is_entry = Accusation::decode(bytes).is_ok()
        || Ballot::decode(bytes).is_ok()
        || TeamLine::decode(bytes).is_ok();
    [snapshot.is_ok(), state.is_ok(), card.is_ok(), roster.is_some(), is_entry]
}

/// Damages messages at random, and goes on from those that still pass.
fn fuzz(rounds: usize) {
    let (world, mut rng, mut passed) = (World::default(), fastrand::Rng::with_seed(1), [0; 5]);
    let worlds = [world.into(), with_rounds()].map(|it| Namespace::new(it).unwrap());
    let mut corpus: Vec<_> = messages().iter().cycle().take(700).map(|it| it.to_vec()).collect();
    for round in 0..rounds {
        let slot = round % corpus.len();
        let mut bytes = if rng.u8(..) == 0 {
            messages()[slot % messages().len()].to_vec()
        } else {
            corpus[slot].clone()
        };
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            let new = match rng.u8(..4) {
                0 => payload::encode(&(rng.u64(..) >> rng.u8(..64))),
                1 => payload::encode(&(u64::MAX >> rng.u8(..64))),
                2 => bytes[at..bytes.len().min(at + rng.usize(1..24))].repeat(2).into(),
                _ => vec![rng.u8(..)].into(),
            };
            bytes.splice(at..bytes.len().min(at + rng.usize(..4)), new);
        }
        if let Some(kind) = receive(&worlds[rng.usize(..2)], &bytes).iter().position(|&it| it) {
            passed[kind] += 1;
            corpus[slot] = bytes;
        }
    }
    println!("passed as snapshots, states, cards, worlds and other entries: {passed:?}");
    assert!(passed.iter().all(|&count| count > 100), "a kind was hardly tried");
}

#[test]
fn damaged_messages_harm_nobody() {
    fuzz(100_000);
}

#[test]
#[ignore = "takes minutes"]
fn fifty_million_damaged_messages_harm_nobody() {
    fuzz(50_000_000);
}
