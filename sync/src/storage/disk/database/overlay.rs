//! Opening a store without touching it.

use std::fs::File;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

/// A read-only file that seems to take writes, and keeps them in memory.
///
/// After a crash `redb` must repair a store before it can say whether the store is sound, and
/// what format it has. Doing that here first leaves a refused store exactly as it was.
/// It also lets a store be read while the disk is too full to repair or migrate it.
#[derive(Debug)]
pub(super) struct Overlay {
    file: FileBackend,
    changes: Mutex<Changes>,
}

#[derive(Debug)]
struct Changes {
    len: u64,
    /// How much of the real file has never been cut off.
    intact: u64,
    /// Offsets and bytes, oldest first. A repair makes only a few.
    writes: Vec<(u64, Vec<u8>)>,
}

impl Overlay {
    pub(super) fn new(file: File) -> io::Result<Self> {
        let len = file.metadata()?.len();
        let changes = Mutex::new(Changes { len, intact: len, writes: Vec::new() });
        Ok(Self { file: FileBackend::new(file), changes })
    }

    fn changes(&self) -> MutexGuard<'_, Changes> {
        self.changes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl StorageBackend for Overlay {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.changes().len)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let changes = self.changes();
        let end = offset.saturating_add(out.len() as u64);
        if end > changes.len {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        let (real, added) = out.split_at_mut((changes.intact.clamp(offset, end) - offset) as usize);
        self.file.read(offset, real)?;
        added.fill(0);
        for (at, bytes) in &changes.writes {
            let (from, to) = (offset.max(*at), end.min(at + bytes.len() as u64));
            if from < to {
                out[(from - offset) as usize..(to - offset) as usize]
                    .copy_from_slice(&bytes[(from - at) as usize..(to - at) as usize]);
            }
        }
        Ok(())
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        let mut changes = self.changes();
        (changes.len, changes.intact) = (len, changes.intact.min(len));
        for (at, bytes) in &mut changes.writes {
            bytes.truncate(len.saturating_sub(*at).try_into().unwrap_or(usize::MAX));
        }
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let mut changes = self.changes();
        changes.len = changes.len.max(offset + data.len() as u64);
        changes.writes.push((offset, data.into()));
        Ok(())
    }
}
