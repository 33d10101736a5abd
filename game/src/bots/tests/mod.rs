//! Whole games in virtual time. The ignored tests print the tables of `docs/petri-bots.md`.

mod beginner;
mod tournament;

use self::tournament::{Game, Results, Role};
use super::Strength;
use crate::session::definition_called;

fn play(roles: &[Role], games: u64, seconds: u32) -> Results {
    let mut results = Results::default();
    for seed in 1..=games {
        Game::new(&definition_called("agar"), roles, seed, false).play(seconds, &mut results);
    }
    results
}

fn print(results: &Results) {
    for (role, tally) in &results.tallies {
        let (mass, ratio, life) = (tally.mean_mass(), tally.kills_per_death(), tally.mean_life());
        let (kills, deaths) = (tally.kills, tally.deaths);
        println!(
            "{role:?}: mass {mass:.0}, {kills} kills / {deaths} deaths = {ratio:.2}, life {life:.0} s"
        );
    }
    let Results { leaders, peak_mass, first_kills, .. } = results;
    println!(
        "{leaders} leaders, peak mass {peak_mass:.0}, beginner's first kills {first_kills:.0?}"
    );
}

fn four_of_each() -> Vec<Role> {
    Strength::ALL.repeat(4).into_iter().map(Role::Hunter).collect()
}

fn beginner_in_the_mix() -> Vec<Role> {
    (0..13).map(Strength::mixed).map(Role::Hunter).chain([Role::Beginner]).collect()
}

#[test]
#[ignore = "a measurement"]
fn measure_the_strengths() {
    print(&play(&four_of_each(), 6, 600));
}

#[test]
#[ignore = "a measurement"]
fn measure_a_beginner() {
    print(&play(&beginner_in_the_mix(), 6, 600));
}

#[test]
#[ignore = "a measurement"]
fn measure_the_traffic() {
    for name in ["dish", "agar"] {
        let roles = [Role::Hunter(Strength::Normal); 14];
        let mut game = Game::new(&definition_called(name), &roles, 1, true);
        game.run_for(std::time::Duration::from_secs(120));
        println!("{name}: {:.2} kB/s", game.mean_bytes() / 120e3);
    }
}
