//! Filling a set with the rows of stored entries, without reading those again.

use std::collections::BTreeMap;

use super::slots::Position;
use super::{MAX_CLOCK, Set, SlotState};
use crate::collection::entry::{Place, Slot};
use crate::collection::row::{Form, Row};
use crate::collection::stored::{RecordReader, StoredRow};

impl Set {
    pub(in crate::collection) fn attach(&mut self, reader: Option<RecordReader>) {
        self.paging.reader = reader;
    }

    /// Takes `rows`, whose slots must be empty, and tells readers only of those that are sealed.
    /// Returns the lines whose place in their logs takes a closer look.
    pub(in crate::collection) fn fill(&mut self, mut rows: Vec<StoredRow>) -> Vec<StoredRow> {
        rows.sort_by(|a, b| a.row.compare(&b.row));
        let readable = !self.definition.is_private();
        // A line that follows its author's last visible one needs to wait for nothing.
        for log in rows.chunk_by_mut(|a, b| a.row.path() == b.row.path()) {
            let mut last = BTreeMap::new();
            for line in log.iter_mut().filter(|it| it.row.form() == Form::Line) {
                let last = last.entry(line.row.author()).or_default();
                let previous = |stamp| Slot { place: Place::Line(stamp), ..line.row.slot() };
                if line.previous == *last
                    || line.previous.is_none_or(|it| self.trims.includes(&previous(it)))
                {
                    (*last, line.previous) = (Some(line.row.stamp()), None);
                }
            }
        }
        let irregular = rows.extract_if(.., |it| readable && it.previous.is_some()).collect();

        for StoredRow { row, .. } in &rows {
            self.clock = self.clock.max(row.sequence().min(MAX_CLOCK));
            self.usage.add(row.shared_author(), row.cost());
            self.expiries.extend(row.expires().map(|at| (at, row.id())));
            self.visible += usize::from(readable && row.is_live());
        }
        self.slots.extend(rows.into_iter().map(|StoredRow { row, provenance, .. }| {
            let visible = readable && row.is_live();
            (row, SlotState { readable, visible, ..SlotState::new(None, provenance) })
        }));
        self.trie = self.slots.iter().map(|held| Row::clone(held.row)).collect();
        self.symbols = Default::default();
        self.symbols.grow_to(&self.trie);
        if !self.privacy.keyring.is_empty() {
            self.open_sealed();
        }
        irregular
    }
}
