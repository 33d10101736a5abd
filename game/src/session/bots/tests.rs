//! Processes that fill one world, in virtual time.

use std::time::Duration;

use namecast::sim::{AppId, Link, NodeId, Simulator};

use super::*;
use crate::netcode::{Input, Phase};
use crate::rules::Point;
use crate::session::{Entrant, Reach, definition_called};

struct Processes {
    sim: Simulator,
    router: NodeId,
    invite: Invite,
}

struct Process {
    census: AppId<Census>,
    bots: Vec<AppId<SeatedBot>>,
}

impl Processes {
    fn new(invite: Invite) -> Self {
        let mut sim = Simulator::new(1);
        Self { router: sim.add_router(), sim, invite }
    }

    fn in_world(name: &str) -> Self {
        Self::new(definition_called(name).into())
    }

    /// Starts a process that fills up to `target`, and counts a person in each of `teams`.
    fn start(&mut self, target: u16, teams: &[usize]) -> Process {
        let (node, seats, mode) = (self.sim.add_leaf(), Seats::default(), self.invite.world.mode());
        self.sim.link(node, self.router, Link::new(Duration::from_millis(20)));
        let mut census = Census::new(&self.invite, seats.clone());
        census.set_target(target);
        teams.iter().for_each(|&team| census.add_player(team));
        let bots = (0..usize::from(target)).map(|number| {
            let is_in_team = |key: &Keypair| {
                team_index(PlayerId::of(&key.public()), mode) == number % team_count(mode)
            };
            let key = std::iter::repeat_with(|| self.sim.new_key()).find(is_in_team).unwrap();
            let bot = Bot::hunter(self.player(), Strength::Easy, Spawn::Anywhere, number as u64);
            self.sim.spawn_as(node, key, SeatedBot::filling(bot, seats.clone()))
        });
        Process { bots: bots.collect(), census: self.sim.spawn(node, census) }
    }

    fn player(&self) -> Player {
        let player = Player::in_world(self.invite.world.clone(), Profile::default()).unwrap();
        self.invite.gate.iter().cloned().fold(player, Player::with_gate)
    }

    fn playing(&self, process: &Process) -> Vec<&Player> {
        let players = process.bots.iter().map(|&bot| self.sim.app(bot).bot.player());
        players.filter(|player| player.phase() != Phase::Idle).collect()
    }

    /// How many bots of `process` are playing after `seconds`.
    fn after(&mut self, seconds: u64, process: &Process) -> usize {
        self.sim.run_for(Duration::from_secs(seconds));
        self.playing(process).len()
    }
}

#[test]
fn bots_make_room_for_people_and_come_back_after_a_goodbye_or_a_crash() {
    let mut world = Processes::in_world("agar");
    let host = world.start(5, &[0]);
    assert_eq!(world.after(3, &host), 4);
    let [polite, crashing] = [(); 2].map(|()| world.start(0, &[0]).census);
    assert_eq!(world.after(15, &host), 2);
    world.sim.with_app(polite, Census::leave);
    assert_eq!(world.after(1, &host), 3);
    world.sim.crash(crashing.node());
    assert_eq!(world.after(21, &host), 4);
}

#[test]
fn of_processes_that_start_together_one_fills_and_another_takes_over_from_it() {
    let mut world = Processes::in_world("agar");
    let mut both = [(); 2].map(|()| world.start(5, &[0]));
    world.sim.run_for(Duration::from_secs(16));
    both.sort_by_key(|process| world.playing(process).len());
    let [idle, filler] = both;
    for _ in 0..30 {
        assert_eq!((world.after(1, &filler), world.playing(&idle).len()), (3, 0));
    }
    world.sim.crash(filler.census.node());
    assert_eq!(world.after(21, &idle), 4);
}

#[test]
fn newcomers_leave_the_filling_to_whoever_does_it_unless_they_want_more() {
    let mut world = Processes::in_world("agar");
    let host = world.start(3, &[]);
    assert_eq!(world.after(5, &host), 3);
    for _ in 0..4 {
        let guest = world.start(3, &[]);
        assert_eq!((world.after(3, &guest), world.playing(&host).len()), (0, 3));
    }
    let guest = world.start(4, &[]);
    assert_eq!((world.after(15, &guest), world.playing(&host).len()), (4, 0));
}

#[test]
fn bots_leave_the_team_that_people_have_made_the_largest() {
    let mut world = Processes::in_world("teams");
    let host = world.start(6, &[]);
    assert_eq!(world.after(3, &host), 6);
    world.start(0, &[1, 1]);
    assert_eq!(world.after(15, &host), 4);
    let team = |it: &&Player| team_index(it.id().unwrap(), it.mode());
    assert_eq!(world.playing(&host).iter().map(team).collect::<Vec<_>>(), [0, 2, 0, 2]);
}

#[test]
fn a_bot_in_sight_stays_while_one_out_of_sight_leaves() {
    let mut world = Processes::in_world("pond");
    let host = world.start(2, &[]);
    assert_eq!(world.after(4, &host), 2);
    // Out of sight, the lightest would be the one to go.
    let lightest = world.playing(&host).into_iter().min_by_key(|it| it.mass()).unwrap();
    let (id, place) = (lightest.id(), lightest.body().centre().unwrap());
    let (node, player) = (host.census.node(), world.player());
    let person = world.sim.spawn(node, player);
    world.sim.with_app(person, |it, _| it.input(Input::Spawn(Spawn::Near(place))));
    for step in 0..60 {
        let bot = world.playing(&host).into_iter().find(|it| it.id() == id).expect("it stays");
        let way = bot.body().centre().zip(world.sim.app(person).body().centre());
        let way = way.map_or(Point::ZERO, |(to, from)| to - from);
        world.sim.with_app(person, |it, _| it.input(Input::Steer(way)));
        if step == 25 {
            world.sim.with_app(host.census, |census, _| census.add_player(0));
        }
        world.sim.run_for(Duration::from_millis(200));
    }
    assert_eq!(world.playing(&host).len(), 1);
}

#[test]
fn a_crowd_keeps_the_census_no_larger_than_the_target_and_strangers_are_not_counted() {
    let mut world = Processes::new(Invite::private_like(definition_called("agar")));
    let guests: Vec<_> = (0..8).map(|_| world.start(0, &[0]).census).collect();
    let listed =
        |world: &Processes| guests.iter().filter(|&&it| world.sim.app(it).is_listed()).count();
    world.sim.run_for(Duration::from_secs(3));
    assert_eq!(listed(&world), 0, "nobody fills yet");
    let host = world.start(3, &[]);
    assert_eq!((world.after(16, &host), listed(&world)), (0, 3));

    world.invite.gate = Some(world.sim.new_key());
    let stranger = world.start(3, &[]);
    assert_eq!(world.after(3, &stranger), 3);
}

#[test]
fn a_sessions_bots_differ_in_colour_and_leave_the_teams_level_with_its_person() {
    let session = |name| {
        Session::new(Network::start(Reach::default()).unwrap(), definition_called(name).into())
    };
    let (mut agar, mut colours) = (session("agar"), Vec::new());
    agar.add_hunters(10, None).unwrap();
    agar.each_bot(|bot, _| colours.push(bot.profile().colour()));
    assert!((1..10).all(|index| colours[index].distance(&colours[..index]) >= 8), "{colours:?}");

    let (mut teams, mut sizes) = (session("teams"), [0; 3]);
    teams.add_hunters(8, None).unwrap();
    let person = teams.add_entrant(&Entrant::default()).unwrap();
    let mut count = |it: &mut Player, cx: &mut Context<'_>| {
        sizes[team_index(PlayerId::of(&cx.key().public()), it.mode())] += 1;
    };
    teams.each_bot(&mut count);
    person.with(count);
    assert_eq!(sizes, [3, 3, 3]);
}
