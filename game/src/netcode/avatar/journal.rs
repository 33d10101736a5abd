//! A log of what a player did, for those who measure the game.

use namecast::Instant;

use crate::netcode::wire::{Item, PlayerId};
use crate::rules::Mass;

/// One thing that a player did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record {
    /// It began a life with this mass.
    Spawned(Mass),
    /// It first claimed an item.
    Claimed {
        /// What.
        item: Item,
    },
    /// It gave away a cell of its own, or an item of a region that it keeps.
    Granted {
        /// What.
        item: Item,
        /// To whom.
        to: PlayerId,
        /// Its mass.
        mass: Mass,
    },
    /// It added a grant to its cells.
    Received {
        /// What.
        item: Item,
        /// Its mass.
        mass: Mass,
    },
    /// It paid this for a blob.
    Ejected(Mass),
    /// It lost this to decay, to the cap, or by ending a life itself, as after a round.
    Decayed(Mass),
    /// It signed this version of its snapshots.
    Signed(u64),
    /// It began to follow a player's snapshots.
    Followed(PlayerId),
    /// It verified this version of a player's snapshots.
    Heard(PlayerId, u64),
}

/// The records not yet taken. It keeps none unless it is switched on.
#[derive(Debug, Default)]
pub(crate) struct Journal(Option<Vec<(Instant, Record)>>);

impl Journal {
    pub(crate) fn switched_on() -> Self {
        Self(Some(Vec::new()))
    }

    pub(crate) fn note(&mut self, now: Instant, record: Record) {
        tracing::trace!(?record);
        if let Some(records) = &mut self.0 {
            records.push((now, record));
        }
    }

    pub(crate) fn take(&mut self) -> Vec<(Instant, Record)> {
        self.0.as_mut().map(std::mem::take).unwrap_or_default()
    }
}
