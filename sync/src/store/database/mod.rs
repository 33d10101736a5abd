//! The collections that a node keeps, in one `redb` file.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use data_encoding::HEXLOWER;
use redb::{ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction};

use super::error::StoreError;
use super::rehearsal::Rehearsal;
use super::shelf::sync_folder;

/// The format that this version writes, and the newest that it reads.
const FORMAT: u64 = 1;

/// Replicas answer from memory, so the cache only has to serve writes.
const CACHE_BYTES: usize = 32 << 20;

const META: TableDefinition<&str, u64> = TableDefinition::new("meta");
const DEFINITIONS: TableDefinition<&Slice, &[u8]> = TableDefinition::new("definitions");

/// One collection's records, each with the Unix time of its writing in milliseconds.
type RecordTable<'a> = TableDefinition<'a, &'static [u8], (u64, &'static [u8])>;

type Slice = [u8; 32];

/// Changes to one collection: for each key, its new record or its deletion.
pub(crate) type Records = BTreeMap<Bytes, Option<Bytes>>;

/// A record read back, and how long ago it was written, by the wall clock.
pub(crate) type Saved = (Bytes, Duration);

/// The store of one home. Each change is all or nothing, and durable once its call returns.
#[derive(Debug)]
pub(crate) struct Database {
    path: PathBuf,
    /// Empty after a failure, from which `redb` recovers only by opening the file again.
    open: Option<redb::Database>,
    /// Keeps other nodes out, also while the file is being reopened.
    _lock: File,
}

impl Database {
    /// Opens the store in `home`, or makes one. A store that is refused is not written to.
    pub(crate) fn open(home: &Path) -> Result<Self, StoreError> {
        let _lock = lock(home)?;
        let path = home.join("store.redb");
        let failed = |error| StoreError::from_redb(&path, error);
        if !path.try_exists().map_err(StoreError::at(&path))? {
            create(home, &path).map_err(failed)?;
        }
        match rehearse(&path).map_err(failed)? {
            Some(FORMAT) => Ok(Self { path, open: None, _lock }),
            Some(format) if format > FORMAT => Err(StoreError::Newer { path, format }),
            _ => Err(StoreError::Damaged { path, reason: "it declares no format".into() }),
        }
    }

    /// Says that a record that was read back makes no sense.
    pub(crate) fn damaged(&self, reason: impl ToString) -> StoreError {
        StoreError::Damaged { path: self.path.clone(), reason: reason.to_string() }
    }

    /// The definitions of the collections that are kept.
    pub(crate) fn definitions(&mut self) -> Result<Vec<Vec<u8>>, StoreError> {
        self.read(|store| {
            let table = store.open_table(DEFINITIONS)?;
            table.iter()?.map(|row| Ok(row?.1.value().to_vec())).collect()
        })
    }

    /// Keeps a collection from now on, with this definition.
    pub(crate) fn keep(&mut self, slice: &Slice, definition: &[u8]) -> Result<(), StoreError> {
        self.change(|store| {
            store.open_table(DEFINITIONS)?.insert(slice, definition)?;
            Ok(store.open_table(RecordTable::new(&table_name(slice))).map(drop)?)
        })
    }

    /// All the records of a collection that is kept.
    pub(crate) fn load(&mut self, slice: &Slice) -> Result<Vec<Saved>, StoreError> {
        let (name, now) = (table_name(slice), unix_millis());
        let saved = |(written, value): (u64, &[u8])| {
            (Bytes::copy_from_slice(value), Duration::from_millis(now.saturating_sub(written)))
        };
        self.read(|store| {
            let table = store.open_table(RecordTable::new(&name))?;
            table.iter()?.map(|row| Ok(saved(row?.1.value()))).collect()
        })
    }

    /// Changes the records of a collection that is kept.
    pub(crate) fn write(&mut self, slice: &Slice, records: &Records) -> Result<(), StoreError> {
        let (name, now) = (table_name(slice), unix_millis());
        self.change(|store| {
            let mut table = store.open_table(RecordTable::new(&name))?;
            for (key, value) in records {
                match value {
                    Some(value) => table.insert(&key[..], (now, &value[..]))?,
                    None => table.remove(&key[..])?,
                };
            }
            Ok(())
        })
    }

    /// Deletes a collection with all its records.
    pub(crate) fn forget(&mut self, slice: &Slice) -> Result<(), StoreError> {
        self.change(|store| {
            store.open_table(DEFINITIONS)?.remove(slice)?;
            Ok(store.delete_table(RecordTable::new(&table_name(slice))).map(drop)?)
        })
    }

    fn read<T>(
        &mut self,
        read: impl FnOnce(&ReadTransaction) -> Result<T, redb::Error>,
    ) -> Result<T, StoreError> {
        self.with(|database| read(&database.begin_read()?))
    }

    fn change(
        &mut self,
        change: impl FnOnce(&WriteTransaction) -> Result<(), redb::Error>,
    ) -> Result<(), StoreError> {
        self.with(|database| transact(database, change))
    }

    fn with<T>(
        &mut self,
        work: impl FnOnce(&redb::Database) -> Result<T, redb::Error>,
    ) -> Result<T, StoreError> {
        let attempt = || {
            let database = self.open.take().map_or_else(|| builder().open(&self.path), Ok)?;
            let result = work(&database)?;
            self.open = Some(database);
            Ok(result)
        };
        attempt().map_err(|error| StoreError::from_redb(&self.path, error))
    }
}

fn lock(home: &Path) -> Result<File, StoreError> {
    let path = home.join("store.lock");
    let file = File::create(&path).map_err(StoreError::at(&path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StoreError::InUse(home.into())),
        Err(TryLockError::Error(cause)) => Err(StoreError::at(&path)(cause)),
    }
}

/// The store appears complete or not at all, so a file without a format is a damaged one.
fn create(home: &Path, path: &Path) -> Result<(), redb::Error> {
    let draft = path.with_extension("new");
    File::create(&draft)?;
    let database = builder().create(&draft)?;
    transact(&database, |store| {
        store.open_table(META)?.insert("format", FORMAT)?;
        Ok(store.open_table(DEFINITIONS).map(drop)?)
    })?;
    drop(database);
    fs::rename(draft, path)?;
    Ok(sync_folder(home)?)
}

/// Checks every page of the store, and reads its format.
fn rehearse(path: &Path) -> Result<Option<u64>, redb::Error> {
    let file = Rehearsal::new(File::open(path)?)?;
    let database = builder().set_check_integrity_on_open(true).create_with_backend(file)?;
    let format = database.begin_read()?.open_table(META)?.get("format")?.map(|it| it.value());
    Ok(format)
}

fn transact(
    database: &redb::Database,
    change: impl FnOnce(&WriteTransaction) -> Result<(), redb::Error>,
) -> Result<(), redb::Error> {
    let mut transaction = database.begin_write()?;
    // With one phase, damage to the last commit looks like a torn write, and is silently undone.
    transaction.set_two_phase_commit(true);
    change(&transaction)?;
    Ok(transaction.commit()?)
}

fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

fn table_name(slice: &Slice) -> String {
    HEXLOWER.encode(slice)
}

fn unix_millis() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

#[cfg(test)]
mod tests;
