//! Making, checking and opening the store's file.

use std::fs::File;
use std::io::{self, Seek};
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use redb::backends::FileBackend;
use redb::{ReadableDatabase, ReadableTable, WriteTransaction};
use tempfile::TempPath;

use super::migration::{FORMAT, FORMAT_KEY};
use super::overlay::Overlay;
use super::tables::{DEFINITIONS, META};
use crate::storage::StoreError;

/// Enough for the upper levels of each table. The system caches the rest.
const CACHE_BYTES: usize = 8 << 20;

/// Makes a store with what `contents` puts in it, in place of any at `path`.
///
/// It appears complete or not at all, so a file without a format is a damaged one.
pub(super) fn create(
    path: &Path,
    contents: impl FnOnce(&WriteTransaction) -> Result<(), redb::Error>,
) -> Result<(), redb::Error> {
    let draft = TempPath::try_from_path(path.with_extension("new"))?;
    let file = File::options().read(true).write(true).create(true).truncate(true).open(&draft)?;
    restrict(&draft);
    fill(&file, contents)?;
    drop(file);
    Ok(draft.persist(path).map_err(io::Error::from)?)
}

/// Makes a store in an empty `file`, and rewinds that.
pub(super) fn fill(
    mut file: &File,
    contents: impl FnOnce(&WriteTransaction) -> Result<(), redb::Error>,
) -> Result<(), redb::Error> {
    let database = builder().create_with_backend(FileBackend::new(file.try_clone()?))?;
    transact(&database, |store| {
        store.open_table(META)?.insert(FORMAT_KEY, FORMAT)?;
        store.open_table(DEFINITIONS)?;
        contents(store)
    })?;
    database.close()?;
    Ok(file.rewind()?)
}

/// Closes the store to other users, since the invites in it are secrets.
pub(super) fn restrict(path: &Path) {
    #[cfg(unix)]
    if let Err(error) = std::fs::set_permissions(path, PermissionsExt::from_mode(0o600)) {
        // Some file systems have no modes, and a read-only one changes none.
        tracing::info!("{} keeps its permissions: {error}", path.display());
    }
}

/// Checks every page of the store, and that this version can read its format.
pub(super) fn check(path: &Path) -> Result<(), StoreError> {
    let read_format = || {
        let mut builder = builder();
        builder.set_check_integrity_on_open(true);
        let database = open_overlay(path, builder)?;
        let meta = database.begin_read()?.open_table(META)?;
        Ok(meta.get(FORMAT_KEY)?.map_or(0, |format| format.value()))
    };
    match read_format().map_err(|error| StoreError::from_redb(path, error))? {
        0 => Err(StoreError::Damaged { path: path.into(), reason: "it declares no format".into() }),
        1..=FORMAT => Ok(()),
        format => Err(StoreError::Newer { path: path.into(), format }),
    }
}

pub(super) fn open_overlay(
    path: &Path,
    builder: redb::Builder,
) -> Result<redb::Database, redb::Error> {
    Ok(builder.create_with_backend(Overlay::new(File::open(path)?)?)?)
}

pub(super) fn transact<T>(
    database: &redb::Database,
    change: impl FnOnce(&WriteTransaction) -> Result<T, redb::Error>,
) -> Result<T, redb::Error> {
    let mut transaction = database.begin_write()?;
    // With one phase, damage to the last commit looks like a torn write, and is silently undone.
    transaction.set_two_phase_commit(true);
    let result = change(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

pub(super) fn builder() -> redb::Builder {
    let mut builder = redb::Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}
