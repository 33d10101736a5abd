//! A change to one collection, as a value, so that it can be undone.

use bytes::Bytes;
use redb::{ReadTransaction, ReadableTable, WriteTransaction};

use super::tables::{self, DEFINITIONS, Slice};

/// New contents for some of a collection's rows, where `None` deletes one.
pub(super) struct Change {
    pub(super) slice: Slice,
    /// Without the outer value, the definition stays as it is.
    pub(super) definition: Option<Option<Bytes>>,
    pub(super) records: Vec<(Bytes, Option<(u64, Bytes)>)>,
}

impl Change {
    /// Makes the change, and returns the one that undoes it.
    pub(super) fn apply(&self, store: &WriteTransaction) -> Result<Self, redb::Error> {
        let slice = self.slice;
        let mut undo = Self { slice, definition: None, records: Vec::new() };
        let mut definitions = store.open_table(DEFINITIONS)?;
        if let Some(definition) = &self.definition {
            let old = match definition {
                Some(definition) => definitions.insert(&slice, &definition[..])?,
                None => definitions.remove(&slice)?,
            };
            undo.definition = Some(old.map(|old| Bytes::copy_from_slice(old.value())));
        }
        if definitions.get(&slice)?.is_none() {
            return Ok(undo);
        }
        let mut table = tables::records_mut(store, &slice)?;
        for (key, row) in &self.records {
            let old = match row {
                Some((written, value)) => table.insert(&key[..], (*written, &value[..]))?,
                None => table.remove(&key[..])?,
            };
            undo.records.push((key.clone(), old.map(|old| owned(old.value()))));
        }
        Ok(undo)
    }

    /// The size of the records that it writes.
    pub(super) fn bytes(&self) -> u64 {
        let size =
            |(key, row): &(Bytes, Option<(u64, Bytes)>)| Some(key.len() + row.as_ref()?.1.len());
        self.records.iter().filter_map(size).sum::<usize>() as u64
    }

    /// Whether the store is already as this change would leave it.
    pub(super) fn is_applied(&self, store: &ReadTransaction) -> Result<bool, redb::Error> {
        if let Some(definition) = &self.definition {
            let definitions = store.open_table(DEFINITIONS)?;
            let stored = definitions.get(&self.slice)?;
            if stored.as_ref().map(|it| it.value()) != definition.as_deref() {
                return Ok(false);
            }
        }
        let table = tables::records(store, &self.slice)?;
        for (key, row) in &self.records {
            let stored = table.as_ref().map(|table| table.get(&key[..])).transpose()?.flatten();
            if stored.map(|it| owned(it.value())) != *row {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn owned((written, value): (u64, &[u8])) -> (u64, Bytes) {
    (written, Bytes::copy_from_slice(value))
}
