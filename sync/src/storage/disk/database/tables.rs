//! The tables of the store.

use std::collections::BTreeSet;

use bytes::Bytes;
use data_encoding::HEXLOWER;
use redb::{
    ReadOnlyTable, ReadTransaction, ReadableTable, Table, TableDefinition, TableError, TableHandle,
    WriteTransaction,
};

pub(super) const META: TableDefinition<&str, u64> = TableDefinition::new("meta");

/// A collection is kept for as long as it has a row here.
pub(super) const DEFINITIONS: TableDefinition<&Slice, &[u8]> = TableDefinition::new("definitions");

pub(super) type Slice = [u8; 32];

type Key = &'static [u8];

/// A record, after the Unix time of its writing in milliseconds.
type Row = (u64, &'static [u8]);

pub(super) type RecordTable = ReadOnlyTable<Key, Row>;

/// A collection's records, which are made empty if it has none.
pub(super) fn records_mut<'a>(
    store: &'a WriteTransaction,
    slice: &Slice,
) -> Result<Table<'a, Key, Row>, TableError> {
    store.open_table(TableDefinition::new(&HEXLOWER.encode(slice)))
}

/// A collection's records, if it has ever had one.
pub(super) fn records(
    store: &ReadTransaction,
    slice: &Slice,
) -> Result<Option<RecordTable>, TableError> {
    match store.open_table(TableDefinition::new(&HEXLOWER.encode(slice))) {
        Err(TableError::TableDoesNotExist(_)) => Ok(None),
        table => table.map(Some),
    }
}

pub(super) fn record(
    store: &ReadTransaction,
    slice: &Slice,
    key: &[u8],
) -> Result<Option<Bytes>, redb::Error> {
    let Some(table) = records(store, slice)? else { return Ok(None) };
    Ok(table.get(key)?.map(|row| Bytes::copy_from_slice(row.value().1)))
}

/// The collections that are kept.
pub(super) fn kept(store: &WriteTransaction) -> Result<BTreeSet<Slice>, redb::Error> {
    store.open_table(DEFINITIONS)?.iter()?.map(|row| Ok(*row?.0.value())).collect()
}

/// Deletes the records of collections that are no longer kept, and says whether there were any.
pub(super) fn delete_forgotten(store: &WriteTransaction) -> Result<bool, redb::Error> {
    let (kept, mut deleted) = (kept(store)?, false);
    for table in store.list_tables()? {
        let slice = HEXLOWER.decode(table.name().as_bytes()).unwrap_or_default();
        if Slice::try_from(slice).is_ok_and(|slice| !kept.contains(&slice)) {
            deleted |= store.delete_table(table)?;
        }
    }
    Ok(deleted)
}

/// Copies a whole store, but for any one collection.
pub(super) fn copy_except(
    unwanted: Option<&Slice>,
    from: &ReadTransaction,
    to: &WriteTransaction,
) -> Result<(), redb::Error> {
    copy(&from.open_table(META)?, to.open_table(META)?)?;
    copy(&from.open_table(DEFINITIONS)?, to.open_table(DEFINITIONS)?)?;
    if let Some(unwanted) = unwanted {
        to.open_table(DEFINITIONS)?.remove(unwanted)?;
    }
    for slice in kept(to)? {
        if let Some(records) = records(from, &slice)? {
            copy(&records, records_mut(to, &slice)?)?;
        }
    }
    Ok(())
}

fn copy<K: redb::Key, V: redb::Value>(
    from: &ReadOnlyTable<K, V>,
    mut to: Table<'_, K, V>,
) -> Result<(), redb::Error> {
    for row in from.iter()? {
        let (key, value) = row?;
        to.insert(key.value(), value.value())?;
    }
    Ok(())
}
