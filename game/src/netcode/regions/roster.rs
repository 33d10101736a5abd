//! Who has been in a region lately, as its collection tells it.

use std::collections::BTreeMap;

use namecast::{Instant, PublicKey};
use tracing::debug;

use crate::netcode::wire::{PlayerId, Presence, Tag, Term};

/// The most players that one region lists.
const MAX_ENTRIES: usize = 4096;

/// A player's fitness to keep a region: its declared capacity, then a hash.
pub(super) type Rank = (u8, [u8; 32]);

/// The other players with a presence in a region's collection.
#[derive(Debug, Default)]
pub(crate) struct Roster {
    entries: BTreeMap<PlayerId, RosterEntry>,
    /// The player whose term has the highest priority.
    highest: Option<PlayerId>,
}

#[derive(Clone, Debug)]
pub(crate) struct RosterEntry {
    pub key: PublicKey,
    pub presence: Presence,
    pub(super) rank: Rank,
    /// When it last pinged, unless this player has answered that as the keeper.
    pub(super) pinged: Option<Instant>,
}

impl RosterEntry {
    pub(crate) fn id(&self) -> PlayerId {
        PlayerId::of(&self.key)
    }

    pub(crate) fn has_pinged(&self) -> bool {
        self.pinged.is_some()
    }

    pub(super) fn key_and_node(&self) -> (PublicKey, PlayerId) {
        (self.key, self.presence.card.node)
    }

    /// How its term compares with others, if it has one.
    pub(super) fn priority(&self) -> Option<(u32, Rank)> {
        Some((self.presence.term?.epoch, self.rank))
    }
}

impl Roster {
    /// Adds or replaces an entry. A mere renewal changes nothing.
    pub(super) fn set(&mut self, entry: RosterEntry) {
        let id = entry.id();
        match self.entries.get(&id) {
            Some(known) if known.key != entry.key => {
                return debug!(key = %entry.key, "not listed: another key has the same id");
            }
            Some(known) if known.presence == entry.presence => return,
            None if self.entries.len() >= MAX_ENTRIES => {
                return debug!(player = ?id, "not listed: the roster is full");
            }
            _ => {}
        }
        let matters = entry.presence.term.is_some() || self.highest == Some(id);
        self.entries.insert(id, entry);
        if matters {
            self.find_highest();
        }
    }

    pub(super) fn remove(&mut self, key: &PublicKey) {
        let id = PlayerId::of(key);
        if self.get(id).is_some_and(|entry| entry.key == *key) {
            self.entries.remove(&id);
            self.find_highest();
        }
    }

    pub(super) fn discard_highest_term(&mut self) {
        if let Some(entry) = self.highest.and_then(|id| self.entries.get_mut(&id)) {
            entry.presence.term = None;
        }
        self.find_highest();
    }

    pub(crate) fn get(&self, id: PlayerId) -> Option<&RosterEntry> {
        self.entries.get(&id)
    }

    /// The entries whose keys start with `tag`: nearly always one.
    pub(crate) fn tagged(&self, tag: Tag) -> impl Iterator<Item = &RosterEntry> {
        self.entries.range(PlayerId::all_with(tag)).map(|(_, entry)| entry)
    }

    pub(crate) fn entries(&self) -> impl ExactSizeIterator<Item = &RosterEntry> {
        self.entries.values()
    }

    pub(super) fn entries_mut(&mut self) -> impl Iterator<Item = &mut RosterEntry> {
        self.entries.values_mut()
    }

    /// The entry whose term has the highest priority, and that term.
    pub(super) fn highest_term(&self) -> Option<(&RosterEntry, Term)> {
        let entry = self.get(self.highest?)?;
        Some((entry, entry.presence.term?))
    }

    fn find_highest(&mut self) {
        let terms = self.entries.iter().filter_map(|(&id, entry)| Some((entry.priority()?, id)));
        self.highest = terms.max().map(|(_, id)| id);
    }
}
