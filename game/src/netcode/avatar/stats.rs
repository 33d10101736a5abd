//! The figures that a player is shown about its own play.

use std::time::Duration;

use crate::netcode::wire::{Item, PlayerId, Profile};
use crate::rules::{Mass, Rules};

/// The most samples of a life's mass, and the ticks between two until there are that many.
const MAX_SAMPLES: usize = 512;
const FIRST_SAMPLE_TICKS: u64 = 8;

/// The figures of the current life, or of the last one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Life {
    /// How long it has lasted.
    pub duration: Duration,
    /// The highest mass.
    pub peak_mass: Mass,
    /// The best place on the leaderboard, counted from 1.
    pub best_rank: Option<usize>,
    /// Pellets eaten.
    pub pellets_eaten: u64,
    /// Other players' cells eaten.
    pub cells_eaten: u64,
    /// The mass at even steps from start to end: at most 512 samples.
    pub masses: Vec<Mass>,
    /// Who ate the last cell.
    pub eaten_by: Option<Profile>,
}

/// Totals since the player joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Signed snapshots of others that kept to the rules.
    pub snapshots_verified: u64,
    /// Signed snapshots of others that did not.
    pub snapshots_rejected: u64,
    /// Pellets granted to the player.
    pub pellets_eaten: u64,
    /// Cells granted to the player.
    pub cells_eaten: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Stats {
    pub life: Life,
    pub counters: Counters,
    /// Who ended the last life.
    pub killer: Option<PlayerId>,
    sample_ticks: u64,
}

impl Stats {
    pub(super) fn start_life(&mut self) {
        (self.life, self.killer, self.sample_ticks) = (Life::default(), None, FIRST_SAMPLE_TICKS);
    }

    /// Counts a tick of a life that has had `age` ticks before it.
    pub(super) fn count_tick(&mut self, rules: &Rules, age: u64, mass: Mass) {
        let life = &mut self.life;
        life.duration += rules.tick();
        life.peak_mass = life.peak_mass.max(mass);
        if age.is_multiple_of(self.sample_ticks) {
            life.masses.push(mass);
        }
        if life.masses.len() == MAX_SAMPLES {
            life.masses = life.masses.iter().copied().step_by(2).collect();
            self.sample_ticks *= 2;
        }
    }

    pub(super) fn count_eaten(&mut self, item: Item) {
        match item {
            Item::Pellet(..) => {
                self.life.pellets_eaten += 1;
                self.counters.pellets_eaten += 1;
            }
            Item::Cell(..) => {
                self.life.cells_eaten += 1;
                self.counters.cells_eaten += 1;
            }
            Item::Virus(..) | Item::ShotVirus(..) | Item::Blob(..) => {}
        }
    }

    /// Notes the player's place on the leaderboard, if it has one.
    pub(crate) fn note_rank(&mut self, rank: Option<usize>) {
        self.life.best_rank = self.life.best_rank.into_iter().chain(rank).min();
    }
}
