//! Trimming logs.
//!
//! A trim is a witness's tombstone for one line. It also stands for every earlier line by that run
//! of the author at that path, so a line that the trimmer had not seen is never lost to it.

use std::collections::BTreeMap;

use namecast_names::PublicKey;

use super::{Held, Set};
use crate::collection::entry::{Entry, Header, Place, RunId, Slot, Stamp};
use crate::collection::record::Record;
use crate::collection::row::Row;

/// The sequence of the tombstone in each path, author and run.
#[derive(Debug, Default)]
pub(super) struct Trims(BTreeMap<String, BTreeMap<(PublicKey, RunId), u64>>);

impl Trims {
    /// Whether a tombstone for a later line stands for the one at `place`.
    pub(super) fn covers(&self, path: &str, author: PublicKey, place: Place) -> bool {
        self.find(path, author, place).is_some_and(|(line, tombstone)| line < tombstone)
    }

    /// Whether the line in `slot` has been trimmed, so that none need wait for it.
    pub(super) fn includes(&self, slot: &Slot) -> bool {
        self.find(&slot.path, slot.author, slot.place)
            .is_some_and(|(line, tombstone)| line <= tombstone)
    }

    /// Forgets the tombstone in `slot`, unless a later one has taken over.
    pub(super) fn remove(&mut self, slot: &Slot) {
        if let (Some(runs), Place::Line(Stamp { sequence, run })) =
            (self.0.get_mut(&slot.path), slot.place)
            && runs.get(&(slot.author, run)) == Some(&sequence)
        {
            runs.remove(&(slot.author, run));
            if runs.is_empty() {
                self.0.remove(&slot.path);
            }
        }
    }

    /// The sequences of the line at `place`, and of the tombstone in its run.
    fn find(&self, path: &str, author: PublicKey, place: Place) -> Option<(u64, u64)> {
        let Place::Line(Stamp { sequence, run }) = place else { return None };
        Some((sequence, *self.0.get(path)?.get(&(author, run))?))
    }
}

impl Set {
    /// Acts on a new tombstone for a line. Returns one of the lines that readers lose by it.
    pub(super) fn on_trim(&mut self, tombstone: &Entry) -> Option<Entry> {
        let (header, mut lost) = (tombstone.header(), None);
        let runs = self.trims.0.entry(header.path.clone()).or_default();
        runs.insert((header.author, header.stamp.run), header.stamp.sequence);

        for slot in self.before(header).map(Row::slot).collect::<Vec<_>>() {
            lost = self.take(&slot).filter(|taken| taken.visible).and_then(|it| it.entry).or(lost);
            self.record(|serial| Record::delete(&slot, serial));
        }

        let awaited = Slot::first(&header.path, Place::Value)..=header.slot();
        let freed = self.waiting.extract_if(awaited, |previous, _| self.trims.includes(previous));
        for slot in freed.flat_map(|(_, waiters)| waiters).collect::<Vec<_>>() {
            self.reveal(slot, false);
        }
        lost
    }

    /// The tombstone that has removed the line in `slot`, if one has.
    pub(in crate::collection) fn trim_of(&self, slot: &Slot) -> Option<Held<'_>> {
        let Place::Line(Stamp { run, .. }) = slot.place else { return None };
        let found = self.trims.find(&slot.path, slot.author, slot.place);
        let (_, sequence) = found.filter(|(line, tombstone)| line <= tombstone)?;
        self.held(&Slot { place: Place::Line(Stamp { sequence, run }), ..slot.clone() })
    }

    /// Whether `entry` is a trim that would remove something, and so needs no room.
    pub(in crate::collection) fn is_freed_by(&self, entry: &Entry) -> bool {
        entry.is_trim() && self.before(entry.header()).next().is_some()
    }

    /// The earlier lines and tombstones of a line's run.
    fn before<'a>(&'a self, line: &'a Header) -> impl Iterator<Item = &'a Row> {
        let rows = self.at_path(&line.path, Place::Line(Stamp::default())).map(|held| held.row);
        let earlier = rows.take_while(|row| row.sequence() < line.stamp.sequence);
        earlier.filter(|row| row.author() == line.author && row.stamp().run == line.stamp.run)
    }

    /// The last line of each run among all but the newest `keep` at `path`, and how many go.
    pub(in crate::collection) fn to_trim(&self, path: &str, keep: usize) -> (Vec<&Entry>, usize) {
        let (mut ends, mut count) = (BTreeMap::new(), 0);
        for line in self.log(path).rev().skip(keep).filter(|it| self.may_write(it.row.author())) {
            ends.entry((line.row.author(), line.row.stamp().run)).or_insert(line);
            count += 1;
        }
        (ends.into_values().filter_map(|line| self.load(line).ok()).collect(), count)
    }
}
