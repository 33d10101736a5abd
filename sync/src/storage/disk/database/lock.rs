//! The lock on a home, by which a store also tells whether it is the original or a copy.
//!
//! A record under the empty key is true only of the store that wrote it: the original of a copy
//! may have lived on. So the store remembers which file the lock is, and when that last changed.
//! Each opening changes it again, which exposes even an old `store.redb` that is put back alone.

use std::fs::{File, Metadata, TryLockError};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use redb::{ReadableTable, WriteTransaction};
use tracing::warn;

use super::tables::{self, META};
use crate::storage::StoreError;

const FILE_KEY: &str = "lock file";
const STAMP_KEY: &str = "lock stamp";

/// Keeps other nodes out of a home.
pub(super) struct Lock(File);

impl Lock {
    pub(super) fn acquire(home: &Path) -> Result<Self, StoreError> {
        let path = home.join("store.lock");
        let file = File::options().write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(StoreError::at(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(StoreError::InUse(home.into())),
            Err(TryLockError::Error(cause)) => Err(StoreError::at(&path)(cause)),
        }
    }

    /// Ties the store to this lock. If it was tied to another, its empty-key records go.
    ///
    /// The store then has no stamp until [`Self::stamp`], so that a crash between changing the
    /// lock and recording the change does not make it look like a copy.
    pub(super) fn adopt(&self, store: &WriteTransaction) -> Result<(), redb::Error> {
        let (file, stamp) = identity(&self.0.metadata()?)?;
        let mut meta = store.open_table(META)?;
        let same_file = meta.get(FILE_KEY)?.is_some_and(|known| known.value() == file);
        let same_stamp = meta.remove(STAMP_KEY)?.is_none_or(|known| known.value() == stamp);
        if !(same_file && same_stamp) {
            meta.insert(FILE_KEY, file)?;
            let mut was_marked = false;
            for slice in tables::kept(store)? {
                was_marked |= tables::records_mut(store, &slice)?.remove(&b""[..])?.is_some();
            }
            if was_marked {
                warn!(
                    "this home is a copy, so writes that it had not yet synced may lose to older ones"
                );
            }
        }
        Ok(())
    }

    /// Changes the lock, so that no earlier copy of the store matches it, and records the change.
    pub(super) fn stamp(&self, store: &WriteTransaction) -> Result<(), redb::Error> {
        self.0.set_modified(SystemTime::now())?;
        self.0.sync_all()?;
        let (_, stamp) = identity(&self.0.metadata()?)?;
        Ok(store.open_table(META)?.insert(STAMP_KEY, stamp).map(drop)?)
    }
}

impl Drop for Lock {
    /// Closing is not enough while a child process that is being started shares the file.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Which file this is, and a number that differs after any change to it.
#[cfg(unix)]
fn identity(file: &Metadata) -> io::Result<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    // A copy can keep the time of modification, but not that of the inode's change. The latter
    // ticks too slowly to serve alone.
    let changed = (file.ctime() as u64).wrapping_mul(1_000_000_000);
    let changed = changed.wrapping_add(file.ctime_nsec() as u64);
    Ok((file.ino(), changed.wrapping_add(unix_nanos(file.modified()?))))
}

#[cfg(not(unix))]
fn identity(file: &Metadata) -> io::Result<(u64, u64)> {
    Ok((unix_nanos(file.created()?), unix_nanos(file.modified()?)))
}

fn unix_nanos(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}
