//! The most that the player has done in one life.

use serde::{Deserialize, Serialize};

use crate::netcode::Life;

/// Each is 0 until a life has had any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::views) struct Bests {
    pub seconds: u32,
    pub mass: u32,
    pub rank: u32,
    pub pellets: u32,
    pub cells: u32,
}

impl Bests {
    pub(in crate::views) fn of(life: &Life) -> Self {
        let narrow = |figure: u64| figure.try_into().unwrap_or(u32::MAX);
        Self {
            seconds: narrow(life.duration.as_secs()),
            mass: life.peak_mass.units() as u32,
            rank: narrow(life.best_rank.unwrap_or(0) as u64),
            pellets: narrow(life.pellets_eaten),
            cells: narrow(life.cells_eaten),
        }
    }

    /// The better of the two in each figure.
    pub(in crate::views) fn with(self, other: Self) -> Self {
        Self {
            seconds: self.seconds.max(other.seconds),
            mass: self.mass.max(other.mass),
            rank: [self.rank, other.rank].into_iter().filter(|&it| it > 0).min().unwrap_or(0),
            pellets: self.pellets.max(other.pellets),
            cells: self.cells.max(other.cells),
        }
    }

    /// Which of them `life` has beaten, in the order of the fields.
    pub(in crate::views) fn beaten_by(self, life: Self) -> [bool; 5] {
        let (before, after) = (self.figures(), self.with(life).figures());
        std::array::from_fn(|index| before[index] != after[index])
    }

    fn figures(self) -> [u32; 5] {
        [self.seconds, self.mass, self.rank, self.pellets, self.cells]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_more_is_a_record_but_for_a_rank_and_no_rank_is_none() {
        let before = Bests { seconds: 60, mass: 200, rank: 4, pellets: 90, cells: 2 };
        let life = Bests { seconds: 61, mass: 200, rank: 3, pellets: 5, cells: 0 };
        assert_eq!(before.beaten_by(life), [true, false, true, false, false]);
        assert_eq!(before.with(life), Bests { seconds: 61, rank: 3, ..before });
        assert_eq!(before.with(Bests::default()), before);
        assert_eq!(Bests::default().beaten_by(life), [true, true, true, true, false]);
    }
}
