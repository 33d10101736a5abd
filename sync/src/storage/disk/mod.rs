//! Storage in a home: collections in `redb`, and objects as files.

#![expect(clippy::disallowed_methods, reason = "records age by the wall clock")]

mod database;
mod objects;
pub(crate) mod sequence_floor;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::database::{Database, LastCommit};
use self::objects::ObjectFolder;
pub(crate) use self::objects::open_partial;
use super::error::is_full_disk;
use super::{
    Inventory, Membership, ReadSeek, Records, Result, Storage, StoreError, Upload, Visitor,
};
use crate::collection::{RecordReader, SliceHash};
use crate::object::ObjectId;
use crate::payload;

pub(crate) const STORE_FILE: &str = "store.redb";
pub(crate) const OBJECT_FOLDER: &str = "objects";

pub(crate) struct DiskStorage {
    home: PathBuf,
    database: Arc<SharedDatabase>,
    /// Whether the database is closed, for those who need not wait for a commit.
    is_closed: AtomicBool,
    objects: ObjectFolder,
}

/// What a backup takes of the storage.
pub(crate) struct Snapshot {
    /// A copy of the store, which has no name and goes when it is closed.
    pub(crate) store: File,
    /// The files of the whole objects, and of their pins.
    pub(crate) objects: Vec<PathBuf>,
}

struct SharedDatabase {
    /// `None` once closed.
    open: Mutex<Option<Database>>,
    last_commit: LastCommit,
}

impl DiskStorage {
    pub(crate) fn open(home: &Path) -> Result<Self> {
        // The database takes the home's lock, so it comes first.
        let database = Database::open(home)?;
        let (last_commit, open) = (database.last_commit(), Mutex::new(Some(database)));
        Ok(Self {
            home: home.into(),
            database: Arc::new(SharedDatabase { open, last_commit }),
            is_closed: false.into(),
            objects: ObjectFolder::open(home.join(OBJECT_FOLDER))?,
        })
    }

    /// Frees the home for another node. This blocks until a write in progress is over.
    pub(crate) fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
        self.database.lock().take();
    }

    pub(crate) fn home(&self) -> &Path {
        &self.home
    }

    /// Changes wait while the store is copied. The objects are listed after that, so as long as
    /// none is deleted, they include all that were here for its entries.
    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        let store = tempfile::tempfile_in(&self.home).map_err(StoreError::at(&self.home))?;
        self.database.with(|database| database.copy_to(&store))?;
        Ok(Snapshot { store, objects: self.objects.finished()? })
    }

    pub(crate) fn check_open(&self) -> Result<()> {
        if self.is_closed.load(Ordering::Acquire) { Err(StoreError::Closed) } else { Ok(()) }
    }

    /// Another node may have the home by now, and may want an object that this one does not.
    fn while_open(&self) -> Result<&ObjectFolder> {
        self.check_open().map(|()| &self.objects)
    }
}

impl SharedDatabase {
    fn with<T>(&self, work: impl FnOnce(&mut Database) -> Result<T>) -> Result<T> {
        self.lock().as_mut().map_or(Err(StoreError::Closed), work)
    }

    fn lock(&self) -> MutexGuard<'_, Option<Database>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage for DiskStorage {
    fn inventory(&self) -> Result<Inventory> {
        let memberships = self.database.with(|database| {
            let stored = database.definitions()?;
            let decode = |bytes: &Vec<u8>| payload::decode(bytes).map_err(|e| database.damaged(e));
            stored.iter().map(decode).collect()
        })?;
        let sequence_floor = sequence_floor::read(&self.home)?;
        Ok(Inventory { is_durable: true, sequence_floor, memberships, ..self.objects.scan()? })
    }

    fn load(&self, slice: SliceHash, visit: Visitor<'_>) -> Result<()> {
        self.database.with(|database| database.load(slice.as_bytes(), visit))
    }

    fn reader(&self, slice: SliceHash) -> Option<RecordReader> {
        let database = Arc::clone(&self.database);
        // It has to wait only while the file is being compacted, or recovers from a failure.
        Some(RecordReader(Arc::new(move |key| {
            let found = database.last_commit.get(slice.as_bytes(), key);
            found.map_or_else(|| database.with(|it| it.get(slice.as_bytes(), key)), Ok)
        })))
    }

    fn write(
        &self,
        slice: SliceHash,
        membership: Option<&Membership>,
        records: Records,
    ) -> Result<()> {
        let definition = membership.map(payload::encode);
        self.database.with(|database| database.write(slice.as_bytes(), definition, records))
    }

    fn forget(&self, slice: SliceHash) -> Result<()> {
        self.database.with(|database| database.forget(slice.as_bytes()))
    }

    fn begin_object(&self) -> Result<Box<dyn Upload>> {
        self.while_open()?.begin()
    }

    fn resume_object(&self, id: ObjectId) -> Result<(Box<dyn Upload>, u64)> {
        self.while_open()?.resume(id)
    }

    fn read_object(&self, id: ObjectId) -> io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(self.objects.read(id)?))
    }

    fn set_pinned(&self, id: ObjectId, pinned: bool) -> Result<()> {
        self.while_open()?.set_pinned(id, pinned)
    }

    fn delete_object(&self, id: ObjectId) -> Result<()> {
        self.while_open()?.delete(id)
    }
}

impl StoreError {
    fn is_full_disk(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if is_full_disk(cause))
    }

    fn from_redb(path: &Path, error: redb::Error) -> Self {
        use io::ErrorKind::{InvalidData, UnexpectedEof};
        match error {
            redb::Error::DatabaseAlreadyOpen => Self::InUse(path.into()),
            redb::Error::Io(cause) if !matches!(cause.kind(), InvalidData | UnexpectedEof) => {
                Self::at(path)(cause)
            }
            redb::Error::PreviousIo => Self::at(path)(io::Error::other(error)),
            error => Self::Damaged { path: path.into(), reason: error.to_string() },
        }
    }
}

/// Makes the names in a folder durable. Only Unix needs that, or can do it.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
