//! Reading a collection's records back: all of them at a start, and one at a time after that.

use std::collections::BTreeSet;
use std::fmt::{self, Debug, Formatter};
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::PublicKey;

use super::definition::Definition;
use super::entry::{Body, Entry, EntryKind, Stamp};
use super::error::CollectionError;
use super::hash::SliceHash;
use super::record::{Lease, Provenance, Record, StoredValue};
use super::row::Row;
use crate::payload;
use crate::storage::StoreError;

type Read = dyn Fn(&[u8]) -> Result<Option<Bytes>, StoreError> + Send + Sync + RefUnwindSafe;

/// Gets the durable record under a key.
#[derive(Clone)]
pub(crate) struct RecordReader(pub(crate) Arc<Read>);

/// A collection's records, decoded away from the replica that is to take them.
pub(crate) struct StoredEntries {
    definition: Definition,
    slice: SliceHash,
    now: Instant,
    authors: BTreeSet<Arc<PublicKey>>,
    pub(super) reader: Option<RecordReader>,
    pub(super) entries: Vec<(Lease, Provenance)>,
    /// The other entries, which the reader can get again.
    pub(super) rows: Vec<StoredRow>,
    /// The sequence of the first provisional write.
    pub(super) mark: Option<u64>,
}

pub(super) struct StoredRow {
    pub(super) row: Row,
    pub(super) provenance: Provenance,
    /// If it is a line, the one before it.
    pub(super) previous: Option<Stamp>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ReadError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("its record is missing or damaged")]
    Damaged,
}

impl RecordReader {
    pub(super) fn entry(&self, slice: SliceHash, row: &Row) -> Result<Entry, ReadError> {
        let record = (self.0)(&payload::encode(&row.slot()))?.ok_or(ReadError::Damaged)?;
        match Record::read(slice, &record) {
            Ok(StoredValue::Entry(entry, ..)) if entry.id() == row.id() => Ok(entry),
            _ => Err(ReadError::Damaged),
        }
    }
}

impl Debug for RecordReader {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecordReader").finish_non_exhaustive()
    }
}

impl StoredEntries {
    pub(crate) fn new(now: Instant, definition: Definition, reader: Option<RecordReader>) -> Self {
        let (authors, entries, rows, mark) = Default::default();
        Self { slice: definition.slice(), definition, now, authors, reader, entries, rows, mark }
    }

    /// Takes the value of a record that was stored `age` ago.
    pub(crate) fn add(&mut self, value: &[u8], age: Duration) -> Result<(), CollectionError> {
        let (entry, life, provenance) = match Record::read(self.slice, value)? {
            StoredValue::Entry(entry, life, provenance) => (entry, life, provenance),
            StoredValue::Mark(from) => {
                self.mark = Some(from);
                return Ok(());
            }
        };
        entry.header().extensions().check(self.definition.entry_extensions())?;
        if !self.definition.allows(&entry) {
            return Err(CollectionError::Damaged);
        }
        let expires = life.map(|life| self.now + life.saturating_sub(age));
        if self.reader.is_none() || !can_unload(&entry) {
            self.entries.push((Lease { entry, expires }, provenance));
            return Ok(());
        }
        let author = self.authors.get(&entry.author()).cloned().unwrap_or_else(|| {
            let author = Arc::new(entry.author());
            self.authors.insert(Arc::clone(&author));
            author
        });
        let previous =
            if let EntryKind::Line(previous) = entry.header().kind { previous } else { None };
        self.rows.push(StoredRow { row: Row::new(&entry, author, expires), provenance, previous });
        Ok(())
    }
}

/// Whether a set can do without `entry` in memory. The others are searched for, and are few or
/// small beside their objects.
pub(super) fn can_unload(entry: &Entry) -> bool {
    matches!(entry.body(), Body::Inline(_) | Body::Removed) && !entry.header().governs()
}
