//! What readers see of a set. A path here is a slot's, which a private collection hides.

use std::borrow::Cow;
use std::ops::Bound;

use namecast_names::PublicKey;

use super::{Held, Set};
use crate::collection::entry::{Entry, Place, Slot, Stamp};
use crate::collection::paths::{ALL, Paths};
use crate::collection::row::{Form, Row};
use crate::object::ObjectRef;

impl Set {
    pub(in crate::collection) fn len(&self) -> usize {
        self.visible
    }

    /// How many values and lines it cannot open.
    pub(in crate::collection) fn sealed_len(&self) -> usize {
        self.slots.iter().filter(|held| held.row.is_live() && !held.state.readable).count()
    }

    pub(in crate::collection) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.visible(&ALL).filter_map(|(_, held)| self.load(held).ok())
    }

    /// The visible entries at some real paths, each with its own.
    pub(in crate::collection) fn visible<'a>(
        &'a self,
        paths: &'a Paths,
    ) -> impl Iterator<Item = (&'a str, Held<'a>)> {
        self.under(paths).filter(|(_, held)| held.state.visible)
    }

    /// The visible entries at some real paths, each with whether it wins.
    pub(in crate::collection) fn list(&self, paths: &Paths) -> Vec<(Row, bool)> {
        let held: Vec<_> = self.under(paths).map(|(_, held)| held).collect();
        let mut rows = Vec::new();
        for rivals in held.chunk_by(|a, b| a.row.path() == b.row.path()) {
            let winner = winner(rivals.iter().copied()).map(|held| held.row.id());
            let wins = |row: &Row| row.form() == Form::Line || Some(row.id()) == winner;
            let visible = rivals.iter().filter(|held| held.state.visible);
            rows.extend(visible.map(|held| (held.row.clone(), wins(held.row))));
        }
        rows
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
        let entries = self.at_path(path, Place::Value).filter_map(Held::resident);
        entries.filter(|entry| entry.author() == author).filter_map(Entry::object).collect()
    }

    /// Every author's slot at one place, tombstones included.
    pub(in crate::collection) fn at(
        &self,
        path: &str,
        place: Place,
    ) -> impl Iterator<Item = Held<'_>> + use<'_> {
        let last = Slot::new(path, place, PublicKey::from_bytes([u8::MAX; 32]));
        self.slots.range(&Slot::first(path, place), Bound::Included(&last))
    }

    pub(in crate::collection) fn merged(&self, path: &str) -> Option<Held<'_>> {
        self.winner(path).filter(|held| held.row.is_live())
    }

    pub(in crate::collection) fn winner(&self, path: &str) -> Option<Held<'_>> {
        winner(self.at(path, Place::Value))
    }

    pub(in crate::collection) fn log(
        &self,
        path: &str,
    ) -> impl DoubleEndedIterator<Item = Held<'_>> + use<'_> {
        self.at_path(path, Place::Line(Stamp::default())).filter(|held| held.state.visible)
    }

    /// The lines at `path` that another can follow: the visible ones, and the ends of trims.
    pub(in crate::collection) fn followable(
        &self,
        path: &str,
    ) -> impl DoubleEndedIterator<Item = &Row> + use<'_> {
        let lines = self.at_path(path, Place::Line(Stamp::default()));
        lines.filter(|held| held.state.visible || held.row.form() == Form::Trim).map(|it| it.row)
    }

    /// The slots at some real paths, in the order of those, each with its own.
    fn under<'a>(&'a self, paths: &'a Paths) -> impl Iterator<Item = (&'a str, Held<'a>)> {
        let public = (!self.definition.is_private()).then(|| {
            let from =
                self.slots.range(&Slot::first(paths.first(), Place::Value), Bound::Unbounded);
            from.map(|held| (held.row.path(), held)).take_while(|(path, _)| paths.contains(path))
        });
        let private = self.privacy.index.hidden_paths(paths).flat_map(|(path, hidden)| {
            self.at_path(hidden, Place::Value).map(move |held| (path, held))
        });
        public.into_iter().flatten().chain(private)
    }

    /// The values and lines at `path`, from `place` on.
    pub(super) fn at_path(
        &self,
        path: &str,
        place: Place,
    ) -> impl DoubleEndedIterator<Item = Held<'_>> + use<'_> {
        let first = Slot::first(path, place);
        self.slots.range(&first, Bound::Excluded(&Slot::first(path, Place::Grant(first.author))))
    }
}

/// The latest value or removal among the slots of one path. A witness's tombstone concerns only
/// one author, so it hides no other author's value.
fn winner<'a>(rivals: impl Iterator<Item = Held<'a>>) -> Option<Held<'a>> {
    let counts = rivals.filter(|held| held.state.readable && held.row.form() != Form::Line);
    counts.max_by_key(|held| (held.row.sequence(), held.row.author()))
}
