//! Storage in a home: collections in `redb`, and objects as files.

#![expect(clippy::disallowed_methods, reason = "records age by the wall clock")]

mod database;
mod objects;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use self::database::Database;
use self::objects::ObjectFolder;
pub(crate) use self::objects::open_partial;
use super::error::is_full_disk;
use super::{Inventory, Membership, ReadSeek, Records, Result, Saved, Storage, StoreError, Upload};
use crate::collection::SliceHash;
use crate::object::ObjectId;
use crate::payload;

pub(crate) struct DiskStorage {
    home: PathBuf,
    /// `None` once closed.
    database: Mutex<Option<Database>>,
    /// The same, for those who need not wait for a commit.
    is_closed: AtomicBool,
    objects: ObjectFolder,
}

impl DiskStorage {
    pub(crate) fn open(home: &Path) -> Result<Self> {
        // The database takes the home's lock, so it comes first.
        let database = Mutex::new(Some(Database::open(home)?));
        Ok(Self {
            home: home.into(),
            database,
            is_closed: false.into(),
            objects: ObjectFolder::open(home.join("objects"))?,
        })
    }

    /// Frees the home for another node. This blocks until a write in progress is over.
    pub(crate) fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
        self.lock().take();
    }

    fn with_database<T>(&self, work: impl FnOnce(&mut Database) -> Result<T>) -> Result<T> {
        self.lock().as_mut().map_or_else(|| Err(self.closed()), work)
    }

    /// Another node may have the home by now, and may want an object that this one does not.
    fn while_open(&self) -> Result<&ObjectFolder> {
        if !self.is_closed.load(Ordering::Acquire) { Ok(&self.objects) } else { Err(self.closed()) }
    }

    fn closed(&self) -> StoreError {
        StoreError::at(&self.home)(io::Error::other("the node has stopped"))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Database>> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Storage for DiskStorage {
    fn inventory(&self) -> Result<Inventory> {
        let memberships = self.with_database(|database| {
            let stored = database.definitions()?;
            let decode = |bytes: &Vec<u8>| payload::decode(bytes).map_err(|e| database.damaged(e));
            stored.iter().map(decode).collect()
        })?;
        Ok(Inventory { is_durable: true, memberships, ..self.objects.scan()? })
    }

    fn load(&self, slice: SliceHash) -> Result<Vec<Saved>> {
        self.with_database(|database| database.load(slice.as_bytes()))
    }

    fn write(
        &self,
        slice: SliceHash,
        membership: Option<&Membership>,
        records: Records,
    ) -> Result<()> {
        let definition = membership.map(payload::encode);
        self.with_database(|database| database.write(slice.as_bytes(), definition, records))
    }

    fn forget(&self, slice: SliceHash) -> Result<()> {
        self.with_database(|database| database.forget(slice.as_bytes()))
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
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}
