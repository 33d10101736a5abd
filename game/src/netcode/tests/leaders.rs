//! What is known of players that are far away.

use super::*;
use crate::rules::Extent;

/// Six players, none of which is near another.
fn far_apart(mode: Mode, seed: u64) -> (TestGame, [Handle; 6]) {
    let mut game =
        TestGame::in_mode(mode, World { extent: Extent::Bounded(24), ..no_food() }, seed);
    let all = game.start([1, 2, 3, 4, 5, 6].map(|it| (9000.0 * f64::from(it), 9000.0, 90.0)));
    game.run(12.0);
    (game, all)
}

impl TestGame {
    fn listed_mass(&self, viewer: Handle, player: PlayerId) -> Option<f64> {
        let leaders = self.player(viewer).leaderboard();
        leaders.iter().find(|it| it.player == player).map(|it| it.mass.units())
    }
}

#[test]
fn a_distant_score_settles_within_ten_seconds() {
    let (mut game, [viewer, .., grower]) = far_apart(Mode::Classic, 1);
    for _ in 0..8 {
        game.add_mass(grower, 5.0);
        game.run(10.0);
        assert_eq!(game.listed_mass(viewer, game.id(grower)), Some(game.mass(grower)));
    }
}

#[test]
fn a_distant_player_that_crashes_leaves_every_board_within_ten_seconds() {
    let (mut game, all) = far_apart(Mode::Classic, 2);
    for crashed in 0..5 {
        let (id, others) = (game.id(all[crashed]), &all[crashed + 1..]);
        game.run(1.0 + crashed as f64);
        assert!(others.iter().all(|&it| game.listed_mass(it, id).is_some()));
        game.sim.crash(all[crashed].0.node());
        game.run(10.0);
        let lengths = others.iter().map(|&it| game.player(it).leaderboard().len());
        assert_eq!(lengths.collect::<Vec<_>>(), vec![others.len(); others.len()]);
    }
}

#[test]
fn all_players_of_a_crashed_node_leave_the_board_of_one_that_is_not_on_it() {
    let mut game = TestGame::new(World { extent: Extent::Bounded(24), ..no_food() }, 3, 20);
    let (host, link) = game.node();
    let bots = [(); 8].map(|()| Handle(game.sim.spawn(host, game.scripted(Spawn::Anywhere)), link));
    game.run(4.0);
    bots.iter().for_each(|&bot| game.add_mass(bot, 50.0));
    let guest = game.enter(100.0, 100.0);
    game.run(12.0);
    assert_eq!(game.player(guest).leaderboard().len(), 9);
    game.sim.crash(host);
    game.run(10.0);
    assert_eq!(game.player(guest).leaderboard().len(), 1);
}

#[test]
fn a_kill_is_news_once_to_those_nearby_and_in_a_world_with_a_mode_to_those_far_away() {
    for (mode, heard_far_away) in [(Mode::Classic, 0), (Mode::FreeForAll, 1)] {
        let (mut game, [prey, .., distant]) = far_apart(mode, 4);
        let [eater, witness] = game.start([(9500.0, 9000.0, 400.0), (9000.0, 9600.0, 20.0)]);
        game.chase(eater, prey, 5.0);
        game.run(15.0);
        let (prey_id, eater_id) = (game.id(prey), Some(game.id(eater)));
        for handle in [eater, prey, witness] {
            let [eater, prey] = [eater, prey].map(|it| game.player(it).profile().clone());
            assert_eq!(game.news(handle), [News::Kill { eater, prey, eater_id, prey_id }]);
        }
        assert_eq!(game.news(distant).len(), heard_far_away);
        assert_eq!(game.listed_mass(distant, prey_id), None);
    }
}
