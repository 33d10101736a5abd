//! What readers see of a set. A path here is a slot's, which a private collection hides.

use std::borrow::Cow;
use std::ops::Bound;

use namecast_names::PublicKey;

use super::{Set, SlotState};
use crate::collection::entry::{Entry, Place, Slot, Stamp};
use crate::object::ObjectRef;

impl Set {
    pub(in crate::collection) fn len(&self) -> usize {
        self.visible
    }

    pub(in crate::collection) fn entries(&self) -> impl Iterator<Item = &Entry> {
        let public = (!self.definition.is_private()).then(|| self.slots.values());
        let private =
            self.privacy.index.hidden_paths().flat_map(|it| self.at_path(it, Place::Value));
        let all = public.into_iter().flatten().chain(private);
        all.filter(|held| held.visible).map(|held| &held.lease.entry)
    }

    /// The path of the slots that hold what readers know by `path`.
    pub(in crate::collection) fn locate<'a>(&self, path: &'a str) -> Cow<'a, str> {
        if !self.definition.is_private() {
            return path.into();
        }
        // Without a key, it is the empty path, which has no value or line.
        self.privacy.keyring.hide_path(path).unwrap_or_default().into()
    }

    /// The objects of one author's value and lines at `path`, whether or not readers see them.
    pub(in crate::collection) fn objects_at(
        &self,
        author: PublicKey,
        path: &str,
    ) -> Vec<ObjectRef> {
        let entries = self.at_path(path, Place::Value).map(|held| &held.lease.entry);
        entries.filter(|entry| entry.author() == author).filter_map(Entry::object).collect()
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

    pub(in crate::collection) fn merged(&self, path: &str) -> Option<&Entry> {
        self.winner(path).filter(|entry| entry.is_live())
    }

    /// The latest value or removal. A witness's tombstone concerns only one author, so it hides
    /// no other author's value.
    pub(in crate::collection) fn winner(&self, path: &str) -> Option<&Entry> {
        let counts = |entry: &&Entry| entry.witness().is_none() && self.can_read(entry);
        self.at(path, Place::Value).filter(counts).max_by_key(|it| (it.sequence(), it.author()))
    }

    pub(in crate::collection) fn log(
        &self,
        path: &str,
    ) -> impl DoubleEndedIterator<Item = &Entry> + use<'_> {
        let lines = self.at_path(path, Place::Line(Stamp::default()));
        lines.filter(|held| held.visible).map(|held| &held.lease.entry)
    }

    /// The values and lines at `path`, from `place` on.
    fn at_path(
        &self,
        path: &str,
        place: Place,
    ) -> impl DoubleEndedIterator<Item = &SlotState> + use<'_> {
        let first = Slot::first(path, place);
        self.slots.range(&first, Bound::Excluded(&Slot::first(path, Place::Grant(first.author))))
    }
}
