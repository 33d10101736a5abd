//! A disk that fails when a test says so.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

use super::*;

/// Is asked before each write, resize and sync, which an error prevents.
type Hook = Arc<dyn Fn() -> io::Result<()> + Send + Sync>;

struct Faulty(FileBackend, Hook);

pub(super) fn opener(hook: impl Fn() -> io::Result<()> + Send + Sync + 'static) -> Opener {
    let hook: Hook = Arc::new(hook);
    Box::new(move |path| {
        let file = File::options().read(true).write(true).open(path)?;
        builder().create_with_backend(Faulty(FileBackend::new(file), Arc::clone(&hook)))
    })
}

/// Fails some operations, counted from the last call of [`Self::fail`].
#[derive(Clone, Default)]
pub(super) struct Faults(Arc<[AtomicUsize; 3]>);

impl Faults {
    pub(super) fn fail(&self, operations: Range<usize>) {
        for (cell, value) in self.0.iter().zip([0, operations.start, operations.end]) {
            cell.store(value, Ordering::Relaxed);
        }
    }

    /// Ends the faults, and says whether any operation met one.
    pub(super) fn heal(&self) -> bool {
        let [done, first, _] = self.0.each_ref().map(|cell| cell.swap(0, Ordering::Relaxed));
        done > first
    }

    pub(super) fn open(&self, home: &TempDir, kind: io::ErrorKind) -> Result<Database, StoreError> {
        let cells = Arc::clone(&self.0);
        let opener = opener(move || {
            let [done, first, end] = &*cells;
            let failing = first.load(Ordering::Relaxed)..end.load(Ordering::Relaxed);
            let fails = failing.contains(&done.fetch_add(1, Ordering::Relaxed));
            if fails { Err(kind.into()) } else { Ok(()) }
        });
        Database::open_with(home.path(), opener)
    }
}

impl std::fmt::Debug for Faulty {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl StorageBackend for Faulty {
    fn len(&self) -> Result<u64, BackendError> {
        self.0.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.0.read(offset, out)
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.1()?;
        self.0.set_len(len)
    }

    /// No test here cuts the power, so all that was written stays, even if this fails.
    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(self.1()?)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.1()?;
        self.0.write(offset, data)
    }
}
