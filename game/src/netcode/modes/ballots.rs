//! Who won a round. Each player writes whom it saw win, and all count the same entries.
//!
//! Nobody's word on its own mass is taken: a ballot goes by snapshots that have passed the checks.

use std::collections::BTreeMap;

use tracing::debug;

use crate::netcode::wire::{Ballot, PlayerId, Profile};
use crate::rules::Mass;

/// The most ballots held. Past it, those of the highest ids go, which are the same for everyone.
const MAX_BALLOTS: usize = 1024;

/// The heaviest player at the end of a round.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Winner {
    /// Who.
    pub player: PlayerId,
    /// Its name and colour.
    pub profile: Profile,
    /// Its mass.
    pub mass: Mass,
}

/// Each player's last ballot.
#[derive(Debug, Default)]
pub(crate) struct Ballots(BTreeMap<PlayerId, Ballot>);

impl Ballots {
    /// Replaces the ballot of `voter`.
    pub(crate) fn count(&mut self, voter: PlayerId, ballot: Ballot) {
        self.0.insert(voter, ballot);
        if self.0.len() > MAX_BALLOTS {
            debug!(voter = ?self.0.pop_last().map(|it| it.0), "dropped one of too many ballots");
        }
    }

    pub(crate) fn retract(&mut self, voter: PlayerId) {
        self.0.remove(&voter);
    }

    /// Forgets the ballots by and for a cheat.
    pub(crate) fn disqualify(&mut self, cheat: PlayerId) {
        self.0.retain(|&voter, ballot| voter != cheat && ballot.winner != cheat);
    }

    /// The player with the most ballots in the round with `index` before it; of two, the heavier.
    pub(crate) fn winner(&self, index: u64) -> Option<Winner> {
        let mut by_winner = BTreeMap::<_, Vec<&Ballot>>::new();
        for ballot in self.0.values().filter(|ballot| ballot.round == index) {
            by_winner.entry(ballot.winner).or_default().push(ballot);
        }
        let medians = by_winner.into_values().map(|mut ballots| {
            ballots.sort_by_key(|ballot| ballot.mass);
            (ballots.len(), ballots[ballots.len() / 2])
        });
        let (_, ballot) = medians.max_by_key(|&(count, ballot)| (count, ballot.mass))?;
        Some(Winner { player: ballot.winner, profile: ballot.profile.clone(), mass: ballot.mass })
    }
}
