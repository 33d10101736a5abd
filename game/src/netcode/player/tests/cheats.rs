//! Each way of cheating among twenty honest players, and each way of accusing falsely.

use namecast::{FeedName, PublicKey, payload};

use super::*;
use crate::bots::{Bot, Kind};
use crate::netcode::Notice;
use crate::netcode::charter::{Carries, Charter};
use crate::netcode::court::vote_path;
use crate::netcode::evidence::Offence;
use crate::netcode::seat::put;
use crate::netcode::trail::Trail;
use crate::netcode::wire::{
    Accusation, Charge, HEARTBEAT, PackedCell, Snapshot, Spot, Term, Verdict,
};
use crate::rules::Extent;

/// Honest bots, and a suspect in their midst.
struct Trial {
    theatre: Theatre,
    honest: Vec<AppId<Bot>>,
    suspect: Role,
}

/// Four regions. Nobody is heavy enough to eat anyone by chance, so the suspect stays alive.
fn courtroom() -> World {
    let rules = Rules { eat_ratio: 10.0, ..Rules::default() };
    World { extent: Extent::Bounded(2), rules, ..World::default() }
}

impl Trial {
    fn new(honest: usize, seed: u64) -> Self {
        let mut theatre = Theatre::new(courtroom(), seed, 40);
        theatre.link = theatre.link.loss(0.01);
        let suspect = theatre.enter(2300.0, 2300.0);
        let mut trial = Self { theatre, honest: Vec::new(), suspect };
        trial.admit(honest);
        trial
    }

    fn admit(&mut self, honest: usize) {
        for number in 0..honest {
            let (node, _) = self.theatre.node();
            let player = Player::new(courtroom(), Bot::profile(number)).unwrap();
            let bot = Bot::new(player, Kind::Walker, Spawn::Anywhere, node.index() as u64);
            self.honest.push(self.theatre.sim.spawn(node, bot));
        }
        self.theatre.run(6.0);
    }

    fn key(&self) -> PublicKey {
        self.theatre.player(self.suspect).seat.as_ref().unwrap().key
    }

    /// Whom each honest player has removed, and what it was told of the reason.
    fn removals(&mut self) -> Vec<Vec<(PublicKey, String)>> {
        let removals = |&bot: &AppId<Bot>| {
            let notices = self.theatre.sim.with_app(bot, |bot, _| bot.player_mut().take_notices());
            let removal = |notice| match notice {
                Notice::Removed { key, reason, .. } => Some((key, reason)),
                Notice::Chat { .. } => None,
            };
            notices.into_iter().filter_map(removal).collect()
        };
        self.honest.iter().map(removals).collect()
    }

    /// Checks that within `limit` seconds all have removed the suspect, and nobody else.
    fn convicts(mut self, offence: Offence, limit: f64) {
        let (key, id, began) = (self.key(), self.theatre.id(self.suspect), self.theatre.sim.now());
        let has_convicted =
            |sim: &Simulator, bot| sim.app::<Bot>(bot).player().court.is_convicted(&key);
        let all = |sim: &Simulator| self.honest.iter().all(|&bot| has_convicted(sim, bot));
        let done = self.theatre.sim.run_until(seconds(limit), all);
        println!("{offence:?}: {:?}", self.theatre.sim.now() - began);
        assert_eq!(self.removals(), vec![vec![(key, offence.to_string())]; self.honest.len()]);
        assert!(done);
        self.theatre.run(1.0);
        for &bot in &self.honest {
            assert!(self.theatre.sim.app(bot).player().minimap().iter().all(|it| it.player != id));
        }
    }

    fn acquits(mut self) {
        self.theatre.run(20.0);
        assert!(self.removals().iter().all(Vec::is_empty));
    }

    /// Adds players around the suspect, on `nodes` nodes, that all vote against it.
    fn frame(&mut self, accusers: usize, nodes: usize) {
        let nodes: Vec<_> = (0..nodes).map(|_| self.theatre.node()).collect();
        let enter = |&(node, link): &(NodeId, LinkId)| {
            let actor = self.theatre.actor(Point::new(2300.0, 2000.0));
            Role(self.theatre.sim.spawn(node, actor), link)
        };
        let accusers: Vec<_> = nodes.iter().cycle().take(accusers).map(enter).collect();
        self.theatre.run(4.0);
        let key = self.key();
        for accuser in accusers {
            self.theatre.act(accuser, |player, cx| {
                let vote = Accusation::Vote(key, Charge::InventedMass);
                put(cx, player.seat.as_ref().unwrap().board, &vote_path(&key), &vote);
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
    let mut trial = Trial::new(20, 1);
    trial.theatre.direct(trial.suspect, |player, _| {
        circle(player);
        let step = player.avatar.body.cells[0].position - player.avatar.before.cells[0].position;
        player.avatar.body.cells[0].position += step * 0.2;
    });
    trial.convicts(Offence::Movement, 5.0);
}

#[test]
fn one_teleport_is_proved() {
    let mut trial = Trial::new(20, 2);
    trial.theatre.act(trial.suspect, |player, _| player.avatar.body.cells[0].position.x += 500.0);
    trial.convicts(Offence::Movement, 5.0);
}

#[test]
fn mass_beyond_the_running_total_is_proved() {
    let mut trial = Trial::new(20, 3);
    trial
        .theatre
        .act(trial.suspect, |player, _| player.avatar.body.cells[0].mass += Mass::new(5.0));
    trial.convicts(Offence::Mass, 5.0);
}

#[test]
fn enormous_and_non_finite_numbers_are_proved() {
    let cell = PackedCell {
        id: 1,
        offset: Spot(i64::MAX, i64::MIN),
        mass: Mass::new(f64::INFINITY),
        flight: Spot(0, 0),
        may_merge: true,
    };
    let enormous = Snapshot { tick: u64::MAX, cells: vec![cell], ..Snapshot::default() };
    for value in [payload::encode(&enormous), payload::encode(&[f64::NAN; 8])] {
        let mut trial = Trial::new(20, 4);
        trial.theatre.direct(trial.suspect, move |player, cx| {
            cx.publish(&player.seat.as_ref().unwrap().feed, &value).unwrap();
        });
        trial.convicts(Offence::Nonsense, 5.0);
    }
}

#[test]
fn a_keeper_that_grants_a_fat_pellet_is_proved() {
    let mut trial = Trial::new(0, 5);
    trial.admit(20);
    trial.theatre.act(trial.suspect, |player, cx| {
        let (to, region) = (player.id().unwrap(), player.kept_regions().next().unwrap());
        let verdict = Verdict { to, item: Item::Pellet(region, 0), mass: Some(Mass::new(50.0)) };
        let site = player.sites.get_mut(&region).unwrap();
        site.contents.verdicts.give(cx.now(), verdict);
        site.keeper.as_mut().unwrap().has_news = true;
        player.publish_regions(cx, &player.seat.clone().unwrap());
    });
    trial.convicts(Offence::FalseState, 5.0);
}

/// Publishes a second, harmless-looking story under another player's feed.
struct Twin {
    feed: FeedName,
    story: Snapshot,
    parts: &'static [u8],
    versions_behind: u64,
}

impl App for Twin {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if matches!(event, Event::Start) {
            *cx.rng() = fastrand::Rng::with_seed(0);
            assert_eq!(cx.create_feed(&self.feed.path()), self.feed);
        } else if !matches!(event, Event::Timer) {
            return;
        }
        for _ in 0..=std::mem::take(&mut self.versions_behind) {
            cx.publish(&self.feed, [&payload::encode(&self.story), self.parts].concat()).unwrap();
        }
        self.story.tick += 15;
        cx.wake_at(cx.now() + HEARTBEAT);
    }
}

/// Makes the run id of the feed that its player creates first a known one.
struct Predictable(Actor);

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
    tell_two_stories(b"");
}

#[test]
fn a_critical_part_hides_no_second_snapshot_under_one_version() {
    tell_two_stories(super::future::CRITICAL);
}

/// The second story ends in `parts`.
fn tell_two_stories(parts: &'static [u8]) {
    let mut trial = Trial::new(10, 6);
    let theatre = &mut trial.theatre;
    let (key, (node, _), actor) =
        (theatre.sim.new_key(), theatre.node(), theatre.actor(Point::new(2600.0, 2600.0)));
    let cheat = theatre.sim.spawn_as(node, key.clone(), Predictable(actor));
    let far_router = theatre.sim.add_router();
    theatre.sim.link(far_router, theatre.router, Link::new(seconds(0.005)));
    theatre.router = far_router;
    theatre.run(4.0);
    let twin = theatre.sim.with_app(cheat, |Predictable(Actor { player, .. }), _| {
        let (body, eye) = (player.body().clone(), Spot::of(player.avatar.eye));
        let cells = vec![PackedCell::new(&body.cells[0], eye)];
        let story = Snapshot {
            tick: player.tick(),
            eye,
            cells,
            serial: body.serial,
            ..Snapshot::default()
        };
        let signed =
            player.take_journal().into_iter().filter(|it| matches!(it.1, Record::Signed(_)));
        Twin {
            feed: player.seat.as_ref().unwrap().feed.clone(),
            story,
            parts,
            versions_behind: signed.count() as u64,
        }
    });
    let (node, _) = theatre.node();
    theatre.sim.spawn_as(node, key.clone(), twin);
    // The newcomers get the twin's story from their first tick, which is about a second in.
    trial.admit(10);
    let expected = vec![(key.public(), Offence::TwoFaced.to_string())];
    assert_eq!(trial.removals(), vec![expected; 20]);
}

#[test]
fn a_clock_a_quarter_fast_is_voted_out() {
    let mut trial = Trial::new(20, 7);
    trial.theatre.direct(trial.suspect, |player, _| circle(player));
    trial.theatre.sim.skew(trial.suspect.0.node(), Duration::ZERO, 1.25);
    trial.convicts(Offence::Voted(Charge::FastClock), 15.0);
}

#[test]
fn mass_that_no_grant_explains_is_voted_out() {
    let mut trial = Trial::new(20, 8);
    trial.theatre.direct(trial.suspect, |player, cx| fatten(player, cx, 0.25));
    trial.convicts(Offence::Voted(Charge::InventedMass), 15.0);
}

#[test]
fn ignoring_claims_is_voted_out() {
    let mut trial = Trial::new(19, 9);
    let [bully] = trial.theatre.cast([(2300.0, 2310.0, 10.0)]);
    trial.theatre.direct(trial.suspect, |player, _| player.avatar.published = Trail::default());
    trial.theatre.run(0.1);
    // Heavy enough to eat the suspect, and too light for a virus.
    trial.theatre.fatten(bully, 115.0);
    trial.convicts(Offence::Voted(Charge::IgnoredClaims), 15.0);
}

#[test]
fn a_minority_of_false_accusers_convicts_nobody() {
    let mut trial = Trial::new(11, 10);
    trial.frame(9, 9);
    trial.acquits();
}

#[test]
fn a_majority_does_outvote_a_panel() {
    let mut trial = Trial::new(2, 11);
    trial.frame(5, 5);
    trial.convicts(Offence::Voted(Charge::InventedMass), 5.0);
}

#[test]
fn one_machines_bots_convict_nobody_in_a_game_of_two_or_four() {
    for people in [2, 4] {
        let mut trial = Trial::new(people - 1, 12);
        trial.frame(12, 1);
        trial.acquits();
    }
}

#[test]
fn honest_snapshots_are_no_evidence_however_they_are_shown() {
    let mut trial = Trial::new(5, 13);
    let ([accuser], suspect) =
        (trial.theatre.cast([(2300.0, 2000.0, 10.0)]), trial.theatre.id(trial.suspect));
    trial.theatre.direct(trial.suspect, |player, _| circle(player));
    trial.theatre.run(1.0);
    trial.theatre.act(accuser, |player, cx| {
        let peer = player.peers.get(suspect).unwrap();
        let (version, last) = peer.track.as_ref().unwrap().packet.clone();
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
            let board = player.seat.as_ref().unwrap().board;
            put(cx, board, &format!("evidence/{index}"), &Accusation::Evidence(first, second));
        }
    });
    trial.acquits();
}

#[test]
fn a_snapshot_of_a_faster_world_is_no_evidence_in_this_one() {
    let faster = World { rules: Rules { speed: 200.0, ..Rules::default() }, ..World::default() };
    let [ours, theirs] =
        [World::default(), faster].map(|world| Charter::new(world.into()).unwrap());
    let feed = theirs.feed(
        &"/nc".parse().unwrap(),
        &PublicKey::from_bytes([1; 32]),
        Carries::Snapshots,
        1,
    );
    assert_eq!(
        (theirs.carried_by(&feed), ours.carried_by(&feed)),
        (Some(Carries::Snapshots), None)
    );
}

#[test]
fn the_highest_possible_epoch_does_not_wedge_a_region() {
    let mut theatre = Theatre::new(barren(), 14, 20);
    let [honest, squatter] = theatre.cast([(900.0, 900.0, 10.0), (1200.0, 900.0, 10.0)]);
    theatre.act(squatter, |player, cx| {
        let (card, term) =
            (player.seat.as_ref().unwrap().card.clone(), Some(Term { epoch: u32::MAX, run: 0 }));
        let presence = crate::netcode::wire::Presence { card, knock: 0, capacity: u8::MAX, term };
        put(cx, player.sites[&Region { x: 0, y: 0 }].slice, "p", &presence);
    });
    theatre.run(0.2);
    theatre.sim.crash(squatter.0.node());
    theatre.run(4.0);
    assert!(theatre.player(honest).sites[&Region { x: 0, y: 0 }].is_undisputed());
}
