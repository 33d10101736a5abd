//! What readers see of a set.

use std::ops::Bound;

use namecast_names::PublicKey;

use super::Set;
use crate::collection::entry::{Entry, Place, Slot, Stamp};

impl Set {
    pub(in crate::collection) fn len(&self) -> usize {
        self.visible
    }

    pub(in crate::collection) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.slots.values().filter(|held| held.visible).map(|held| &held.lease.entry)
    }

    /// Every author's entry at one place, tombstones included.
    pub(in crate::collection) fn at(
        &self,
        path: &str,
        place: Place,
    ) -> impl Iterator<Item = &Entry> + use<'_> {
        let last = Slot::new(path, place, PublicKey::from_bytes([u8::MAX; 32]));
        self.slots
            .range(&Slot::first(path, place), Bound::Included(&last))
            .map(|held| &held.lease.entry)
    }

    /// A witness's tombstone concerns only one author, so it hides no other author's value.
    pub(in crate::collection) fn merged(&self, path: &str) -> Option<&Entry> {
        let written = self.at(path, Place::Value).filter(|entry| entry.witness().is_none());
        written.max_by_key(|entry| (entry.sequence(), entry.author())).filter(|e| e.is_live())
    }

    pub(in crate::collection) fn log(
        &self,
        path: &str,
    ) -> impl DoubleEndedIterator<Item = &Entry> + use<'_> {
        let first = Slot::first(path, Place::Line(Stamp::default()));
        let end = Slot::first(path, Place::Grant(first.author));
        let lines = self.slots.range(&first, Bound::Excluded(&end));
        lines.filter(|held| held.visible).map(|held| &held.lease.entry)
    }
}
