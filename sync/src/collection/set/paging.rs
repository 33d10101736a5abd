//! Leaving entries in the store, and reading them back when they are wanted.
//!
//! An entry leaves memory only while the store is known to hold exactly it. One that is read back
//! must have the id in its row, so no damage or stale record is ever shown or served.

use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use once_cell::race::OnceBox;
use tracing::warn;

use super::{Held, Set};
use crate::collection::entry::{Entry, Slot};
use crate::collection::error::CollectionError;
use crate::collection::row::Row;
use crate::collection::stored::{self, ReadError, RecordReader};
use crate::storage::StoreError;
use crate::trie::Hash;

#[derive(Debug, Default)]
pub(super) struct Paging {
    /// Without one, every entry stays in memory.
    pub(super) reader: Option<RecordReader>,
    /// The entries whose records are not durable yet, with the serial of each.
    unstored: BTreeMap<Hash, u64>,
    /// The same, in the order in which they become durable.
    by_serial: BTreeMap<u64, Row>,
    /// Those that may be in both memory and the store.
    loaded: Mutex<Vec<Row>>,
    /// Those whose records came back wrong.
    damaged: Mutex<BTreeMap<Hash, Row>>,
    /// Each draft has a clone. Its records are stored before it is applied, and until then they
    /// stand where the records of the entries that it replaces should be.
    drafts: Arc<()>,
    is_failing: AtomicBool,
}

impl Paging {
    /// `serial` is that of the record that will hold the row's entry, unless one already does.
    pub(super) fn on_written(&mut self, row: &Row, serial: Option<u64>) {
        let Some(serial) = serial else { return self.on_loaded(row) };
        self.on_removed(row);
        self.unstored.insert(row.id(), serial);
        self.by_serial.insert(serial, row.clone());
    }

    pub(super) fn on_removed(&mut self, row: &Row) {
        self.unstored.remove(&row.id()).and_then(|serial| self.by_serial.remove(&serial));
    }

    fn on_loaded(&self, row: &Row) {
        if self.reader.is_some() {
            self.loaded.lock().unwrap_or_else(PoisonError::into_inner).push(row.clone());
        }
    }
}

impl Set {
    /// The entry in `slot`. There is none if the store fails: see [`try_entry`](Self::try_entry).
    pub(in crate::collection) fn entry(&self, slot: &Slot) -> Option<&Entry> {
        self.load(self.held(slot)?).ok()
    }

    pub(in crate::collection) fn try_entry(
        &self,
        slot: &Slot,
    ) -> Result<Option<&Entry>, CollectionError> {
        self.held(slot).map(|held| self.load(held)).transpose()
    }

    /// A slot's entry, which stays in memory until the next [`unload`](Self::unload).
    pub(in crate::collection) fn load<'a>(
        &self,
        held: Held<'a>,
    ) -> Result<&'a Entry, CollectionError> {
        held.state.entry.get_or_try_init(|| {
            self.read_back(held).inspect(|_| self.paging.on_loaded(held.row)).map(Box::new)
        })
    }

    /// The entry of a row that is or was in the set, without keeping it in memory.
    pub(in crate::collection) fn peek(&self, row: &Row) -> Result<Entry, CollectionError> {
        if let Some(entry) = row.departed() {
            return Ok(entry.clone());
        }
        let held = self.slots.get(row).filter(|held| held.row.id() == row.id());
        let held = held.ok_or(CollectionError::Unreadable)?;
        held.resident().cloned().map_or_else(|| self.read_back(held), Ok)
    }

    /// Whether it holds the entry `id`, durably if it has a store.
    pub(in crate::collection) fn has_stored(&self, id: &Hash) -> bool {
        self.trie.get(id).is_some() && !self.paging.unstored.contains_key(id)
    }

    /// Every record up to `durable` is.
    pub(in crate::collection) fn on_stored(&mut self, durable: u64) {
        while let Some(first) =
            self.paging.by_serial.first_entry().filter(|it| *it.key() <= durable)
        {
            let row = first.remove();
            self.paging.unstored.remove(&row.id());
            self.paging.on_loaded(&row);
        }
        self.unload();
    }

    /// Nothing is unloaded while the result exists.
    pub(in crate::collection) fn pin(&self) -> Arc<()> {
        Arc::clone(&self.paging.drafts)
    }

    /// Drops from memory the entries that can be read back.
    pub(in crate::collection) fn unload(&mut self) {
        let Paging { reader: Some(_), unstored, loaded, drafts, .. } = &mut self.paging else {
            return;
        };
        if Arc::strong_count(drafts) > 1 {
            return;
        }
        for row in mem::take(loaded.get_mut().unwrap_or_else(PoisonError::into_inner)) {
            let can_go = |entry: &Entry| entry.id() == row.id() && stored::can_unload(entry);
            if let Some(state) = self.slots.get_mut(&row)
                && state.entry.get().is_some_and(can_go)
                && !unstored.contains_key(&row.id())
            {
                state.entry = OnceBox::new();
            }
        }
    }

    /// Drops the entries whose records have come back wrong, and says whether there were any. They
    /// would fail each fetch that asks for them, and no other replica would offer them again.
    pub(in crate::collection) fn drop_damaged(&mut self) -> bool {
        let damaged = self.paging.damaged.get_mut().unwrap_or_else(PoisonError::into_inner);
        if damaged.is_empty() || Arc::strong_count(&self.paging.drafts) > 1 {
            return false;
        }
        for row in mem::take(damaged).into_values() {
            if self.trie.get(&row.id()).is_some() && self.peek(&row).is_err() {
                let (path, name) = (row.path(), self.definition.name());
                warn!(
                    "{path:?} in {name:?} is damaged on disk; only another replica can restore it"
                );
                self.take(&row.slot());
            }
        }
        self.paging.damaged = Mutex::default();
        true
    }

    /// Reads every entry back, and stops relying on the store. Any that it has lost are dropped,
    /// so that they can be fetched again.
    pub(in crate::collection) fn detach(&mut self) {
        let lost = self.slots.iter().filter(|&held| self.load(held).is_err());
        for slot in lost.map(|held| held.row.slot()).collect::<Vec<_>>() {
            self.take(&slot);
        }
        (self.paging.reader, self.paging.loaded) = Default::default();
    }

    fn read_back(&self, Held { row, state }: Held<'_>) -> Result<Entry, CollectionError> {
        let reader = self.paging.reader.as_ref().ok_or(CollectionError::Unreadable)?;
        let read = reader.entry(self.slice, row);
        let was_failing = self.paging.is_failing.swap(read.is_err(), Ordering::Relaxed);
        let is_stopping = matches!(read, Err(ReadError::Store(StoreError::Closed)));
        if let (Err(error), false) = (&read, was_failing || is_stopping) {
            warn!("cannot read {:?} in {:?} back: {error}", row.path(), self.definition.name());
        }
        if let Err(ReadError::Damaged) = read {
            let mut damaged = self.paging.damaged.lock().unwrap_or_else(PoisonError::into_inner);
            damaged.insert(row.id(), row.clone());
        }
        let read = read.ok().filter(|entry| !state.readable || self.open(entry));
        read.ok_or(CollectionError::Unreadable)
    }
}
