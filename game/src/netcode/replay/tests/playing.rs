//! A replay shows what the recorder saw, however it gets to a moment.

use super::*;
use crate::netcode::player::{News, Notice};
use crate::netcode::replay::{Line, Playback};
use crate::netcode::transfers::Morsel;
use crate::netcode::view::{Phase, Scene, SeenCell};
use crate::netcode::wire::{Claim, Item};
use crate::rules::{Mass, Mode, Region, Schedule};

const TICK: Duration = Duration::from_millis(40);

fn at(playback: &mut Playback, time: Duration) -> &Playback {
    while !playback.go_to(time) {}
    playback
}

/// Gives a player `mass` more, as a grant that nobody made. No packet proves that.
fn feed(player: &mut Player, now: Instant, mass: f64) {
    let (item, rules) = (Item::Blob(Region { x: -1, y: -1 }, 0), player.world().rules);
    player.engine.avatar.claim(now, Claim { item, eater: 0, contact: None });
    player.engine.avatar.receive(now, &rules, item, Mass::new(mass));
}

/// Ada and some bots for `seconds`, with what she saw about twice a second.
fn lively(world: WorldDefinition, seconds: u32) -> (Replay, Vec<(Duration, Scene)>) {
    let mut game = TestGame::new(world, Some(Kind::Walker), 3);
    let bots = ["Bo", "Cy", "Di"].map(|name| game.add(name, Some(Kind::Walker)));
    let mut seen = Vec::new();
    for step in 0..2 * seconds {
        game.run(0.507);
        match step {
            10 => game.with(bots[0], |player, now| feed(player, now, 150.0)),
            12 | 13 | 30 => game.input(bots[0], Input::Eject),
            16 => game.input(bots[0], Input::Split),
            _ => {}
        }
        seen.push((game.elapsed(), game.with(game.ada, |player, now| player.scene(now))));
    }
    game.run(0.1);
    let replay = open(&game.finish()).unwrap();
    assert_eq!(replay.verify().rejected, 0);
    (replay, seen)
}

/// Four small regions with food everywhere, which keeps the players in each other's view.
fn small_world(mode: Mode) -> WorldDefinition {
    let mut world = World { extent: Extent::Bounded(2), region_size: 1000, ..World::default() };
    (world.rules.pellet_area, world.rules.regrow_seconds) = (15_000.0, 15.0);
    world.rules.virus_area = 1e6;
    WorldDefinition::new(world, mode)
}

fn short_rounds() -> WorldDefinition {
    small_world(Mode::Rounds(Schedule::new(12, 800)))
}

fn find(scene: &Scene, cell: &SeenCell) -> Option<SeenCell> {
    scene.cells.iter().find(|it| (it.owner, it.id) == (cell.owner, cell.id)).cloned()
}

/// How many of `these` are further than `tolerance` from all of `those`.
fn missing(these: &[Morsel], those: &[Morsel], scene: &Scene, tolerance: f64) -> usize {
    let is_near =
        |one: &Morsel| those.iter().any(|it| it.position.distance(one.position) <= tolerance);
    these.iter().filter(|it| scene.view.touches(it.position, 0.0) && !is_near(it)).count()
}

#[test]
fn a_replay_shows_what_the_recorder_saw() {
    for world in [small_world(Mode::Classic), short_rounds()] {
        let (replay, seen) = lively(world, 26);
        let (ada, mut playback) = (replay.recorder(), Playback::of(replay.clone()));
        let (mut others, mut exact, mut blobs, mut pellets, mut wrong) = (0, 0, 0, 0, 0);
        for (time, live) in &seen {
            let played = at(&mut playback, *time).scene(ada);
            for cell in live.cells.iter().filter(|it| live.view.touches(it.position, 0.0)) {
                // Its own cells are drawn from its snapshots, so a new one shows a tick late.
                let later = || at(&mut Playback::of(replay.clone()), *time + TICK).scene(ada);
                let same = find(&played, cell).or_else(|| find(&later(), cell).filter(|it| it.own));
                let same = same.unwrap_or_else(|| panic!("{cell:?} is missing at {time:?}"));
                let gap = same.position.distance(cell.position);
                assert!(gap < 25.0 && (same.own, &same.profile) == (cell.own, &cell.profile));
                others += usize::from(!cell.own);
                exact += usize::from(!cell.own && gap < 0.01 && same.mass == cell.mass);
            }
            assert!(played.walls.min.distance(live.walls.min) < 5.0, "{time:?}");
            if (live.phase, played.phase) == (Phase::Alive, Phase::Alive) {
                assert!(played.view.centre().distance(live.view.centre()) < 25.0, "{time:?}");
                assert_eq!(missing(&live.viruses, &played.viruses, live, 0.0), 0);
                assert_eq!(missing(&live.blobs, &played.blobs, live, 0.01), 0, "{time:?}");
                (blobs, pellets) = (blobs + live.blobs.len(), pellets + live.pellets.len());
                wrong += missing(&live.pellets, &played.pellets, live, 0.0);
                wrong += missing(&played.pellets, &live.pellets, live, 0.0);
            }
        }
        assert!(others > 30 && exact * 100 >= others * 95, "{exact} of {others} cells");
        assert!(blobs > 0 && wrong * 100 < pellets, "{wrong} of {pellets} pellets");
    }
}

#[test]
fn seeking_to_a_time_gives_the_scene_that_playing_to_it_does() {
    let (replay, _) = lively(small_world(Mode::FreeForAll), 36);
    let ada = replay.recorder();
    let picture = |playback: &Playback| {
        let (scene, lines) = (playback.scene(ada), playback.lines().collect::<Vec<_>>());
        format!("{scene:.3?} {:.3?} {lines:?}", playback.leaderboard(ada))
    };
    let (mut playing, mut pictures) = (Playback::of(replay.clone()), Vec::new());
    for frame in 0..1100 {
        let time = Duration::from_millis(33 * frame);
        at(&mut playing, time);
        pictures.extend((frame % 70 == 0).then(|| (time, picture(&playing))));
    }
    fastrand::Rng::with_seed(1).shuffle(&mut pictures);
    let mut seeking = Playback::of(replay);
    for (time, played) in pictures {
        assert!(picture(at(&mut seeking, time)) == played, "at {time:?}");
    }
}

#[test]
fn chat_a_kill_and_spectating_are_replayed_and_either_player_can_be_followed() {
    let mut game = TestGame::new(tiny_world(), None, 1);
    let (ada, bo) = (game.ada, game.add("Bo", None));
    game.run(6.0);
    let (ada_id, bo_id, both_alive) = (game.id(ada), game.id(bo), game.elapsed());
    let places = [game.place(ada), game.place(bo)];
    game.input(bo, Input::Say("lunch".into()));
    game.with(bo, |player, now| feed(player, now, 90.0));
    while game.with(ada, |player, _| player.phase()) == Phase::Alive {
        let way = game.place(ada) - game.place(bo);
        game.input(bo, Input::Steer(way));
        game.run(0.1);
        assert!(game.elapsed() < Duration::from_secs(12));
    }
    game.run(0.2);
    let eaten = game.elapsed();
    game.with(ada, |player, _| player.watch(bo_id));
    game.input(bo, Input::Steer(Point::new(-300.0, -300.0)));
    game.run(12.0);
    let last_place = game.place(bo);
    let replay = open(&game.finish()).unwrap();
    let mut playback = Playback::of(replay.clone());

    for (id, place) in [ada_id, bo_id].into_iter().zip(places) {
        let scene = at(&mut playback, both_alive).scene(id);
        assert!(scene.phase == Phase::Alive && scene.view.centre().distance(place) < 2.0);
    }
    let lines: Vec<_> = at(&mut playback, eaten).lines().map(|it| it.1.clone()).collect();
    let (eater, prey) = (playback.profile(bo_id), playback.profile(ada_id));
    assert_eq!([eater.name(), prey.name()], ["Bo", "Ada"]);
    let chat = Notice::Chat { from: eater.clone(), text: "lunch".into() };
    let kill = News::Kill { eater, prey, eater_id: Some(bo_id), prey_id: ada_id };
    assert_eq!(lines, [Line::Chat(chat), Line::Kill(kill)]);
    assert_eq!(playback.scene(ada_id).phase, Phase::Dead);
    assert_eq!(
        playback.leaderboard(ada_id).iter().map(|it| it.player).collect::<Vec<_>>(),
        [bo_id]
    );

    let mut playback = Playback::of(replay.clone());
    let scene = at(&mut playback, replay.duration()).scene(ada_id);
    assert!(scene.phase == Phase::Spectating && scene.view.centre().distance(last_place) < 25.0);
}

#[test]
fn a_round_is_replayed_with_its_winner() {
    let mut game = TestGame::new(short_rounds(), Some(Kind::Hunter), 1);
    game.run(17.5);
    let live = game.with(game.ada, |player, _| player.round().unwrap());
    let replay = open(&game.finish()).unwrap();
    let played = at(&mut Playback::of(replay.clone()), replay.duration()).round().unwrap();
    assert!(live.winner.is_some() && live.left.abs_diff(played.left) < Duration::from_millis(100));
    assert_eq!((played.number, played.is_over, played.winner), (1, true, live.winner));
}

#[test]
fn a_player_that_was_only_sighted_is_drawn_from_the_keepers_states() {
    let mut game = TestGame::new(tiny_world(), None, 1);
    game.with(game.ada, |player, _| player.set_background(true));
    let bo = game.add("Bo", None);
    game.run(5.0);
    let (key, bo_id, place) = (game.key.clone(), game.id(bo), game.place(bo));
    let (header, mut entries) = contents(&game.finish());
    entries.retain(|(_, entry)| {
        let Entry::Packet(packet) = entry else { return true };
        let update = namecast::Update::verify(packet.clone(), &Default::default()).unwrap();
        update.author() == key.public() || update.feed.path().get(2).is_some()
    });
    let replay = open(&compose(&key, &header, entries)).unwrap();
    let scene = at(&mut Playback::of(replay.clone()), replay.duration()).scene(bo_id);
    let cell = scene.cells.iter().find(|cell| cell.own).unwrap();
    assert!(cell.profile.name() == "Bo" && cell.position.distance(place) < 2.0);
}
