//! Whole games in virtual time. The ignored tests print the tables of `docs/petri-bots.md`.

mod beginner;
mod tournament;

use self::tournament::{Game, Results, Role};
use super::Strength::{self, Easy, Hard, Normal};
use crate::session::definition_called;

fn play(roles: &[Role], games: u64, seconds: u32) -> Results {
    let mut results = Results::default();
    for seed in 1..=games {
        Game::new(&definition_called("agar"), roles, seed).play(seconds, &mut results);
    }
    print(&results);
    results
}

fn print(results: &Results) {
    for (role, tally) in &results.tallies {
        let (mass, ratio, life) = (tally.mean_mass(), tally.kills_per_death(), tally.mean_life());
        let score = format!("{} kills / {} deaths = {ratio:.2}", tally.kills, tally.deaths);
        println!("{role:?}: mean mass {mass:.0}, {score}, mean life {life:.0} s");
    }
    let Results { toppled, peak_mass, first_kills, .. } = results;
    println!("peak mass {peak_mass}, {toppled} toppled, beginner's first kills {first_kills:.0?}");
}

fn of_each(count: usize) -> Vec<Role> {
    Strength::ALL.repeat(count).into_iter().map(Role::Hunter).collect()
}

fn beginner_in_the_mix() -> Vec<Role> {
    (0..17).map(Strength::mixed).map(Role::Hunter).chain([Role::Beginner]).collect()
}

#[test]
fn each_strength_outgrows_the_one_below_it() {
    let tallies = play(&of_each(4), 1, 120).tallies;
    let [easy, normal, hard] = [Easy, Normal, Hard].map(|it| tallies[&Role::Hunter(it)]);
    assert!(easy.mean_mass() < normal.mean_mass() && normal.mean_mass() < hard.mean_mass());
    assert!(easy.kills < easy.deaths && hard.kills > hard.deaths);
}

#[test]
fn a_beginner_eats_easy_hunters() {
    let roles = [&[Role::Hunter(Easy); 15][..], &[Role::Beginner]].concat();
    let beginner = play(&roles, 1, 90).tallies[&Role::Beginner];
    assert!(beginner.kills > beginner.deaths);
}

#[test]
#[ignore = "a measurement"]
fn measure_the_strengths() {
    play(&of_each(6), 4, 600);
}

#[test]
#[ignore = "a measurement"]
fn measure_a_beginner() {
    play(&beginner_in_the_mix(), 4, 600);
}
