//! Where a node keeps its collections and objects: on disk, in IndexedDB, or in memory.
//!
//! Every call here may block. The [store](crate::core::Store) decides what to write and when, and
//! a driver makes the calls for it, away from the forwarding.

#[cfg(all(feature = "node", not(target_family = "wasm")))]
mod disk;
mod error;
#[cfg(all(feature = "node", target_family = "wasm"))]
mod indexed_db;
mod memory;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

#[cfg(all(feature = "node", not(target_family = "wasm")))]
pub(crate) use self::disk::{
    DiskStorage, OBJECT_FOLDER, STORE_FILE, open_partial, sequence_floor, sync_folder,
};
pub use self::error::StoreError;
#[cfg(all(feature = "node", target_family = "wasm"))]
pub(crate) use self::indexed_db::IndexedDbStorage;
pub(crate) use self::memory::MemoryStorage;
use crate::collection::{Definition, RecordReader, SliceHash};
use crate::object::{HashTree, ObjectId};

type Result<T> = std::result::Result<T, StoreError>;

/// Changes to one collection: for each key, its new record or its deletion.
pub(crate) type Records = BTreeMap<Bytes, Option<Bytes>>;

/// Takes each record that is read back, and how long ago it was written.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&[u8], Duration);

/// Each change is all or nothing, and durable once its call returns. One that fails has not
/// happened, unless the error is [`StoreError::OutcomeUnknown`].
pub(crate) trait Storage: Send + Sync {
    /// What it holds, as a node needs to know at its start.
    fn inventory(&self) -> Result<Inventory>;

    /// Visits all the records of a collection. One that is not kept has none.
    fn load(&self, slice: SliceHash, visit: Visitor<'_>) -> Result<()>;

    /// A way to get single records of a collection at once, if there is one. The core uses it on
    /// its own thread, so it must not wait for a commit.
    fn reader(&self, slice: SliceHash) -> Option<RecordReader>;

    /// Changes a collection's records, and with a `membership`, keeps it from now on with that.
    fn write(
        &self,
        slice: SliceHash,
        membership: Option<&Membership>,
        records: Records,
    ) -> Result<()>;

    /// Deletes a collection with all its records.
    fn forget(&self, slice: SliceHash) -> Result<()>;

    /// Starts an object whose hash is not known yet.
    fn begin_object(&self) -> Result<Box<dyn Upload>>;

    /// Starts or resumes a copy of `id`, and says how many segments it already has.
    fn resume_object(&self, id: ObjectId) -> Result<(Box<dyn Upload>, u64)>;

    /// A whole object, followed by its tree.
    fn read_object(&self, id: ObjectId) -> io::Result<Box<dyn ReadSeek>>;

    /// Marks an object as wanted for its own sake, or no longer.
    fn set_pinned(&self, id: ObjectId, pinned: bool) -> Result<()>;

    /// Deletes an object, whole or in part.
    fn delete_object(&self, id: ObjectId) -> Result<()>;

    /// A browser cannot block, so there the calls above only stage their changes. This takes all
    /// that are staged, and makes them durable together.
    #[cfg(all(feature = "node", target_family = "wasm"))]
    fn commit(&self) -> futures_util::future::LocalBoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }
}

/// An object on its way into storage.
pub(crate) trait Upload: Send {
    fn append(&mut self, bytes: &[u8]) -> Result<()>;

    /// Adds its tree, makes it durable, and says which object it has turned out to be.
    fn seal(&mut self) -> Result<ObjectId>;

    /// Gives a sealed object its name, by which it can be read.
    fn publish(self: Box<Self>, id: ObjectId) -> Result<()>;
}

pub(crate) trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

#[derive(Debug, Default)]
pub(crate) struct Inventory {
    /// Whether anything outlasts the node. If not, records need not be written at all.
    pub(crate) is_durable: bool,
    /// Whether objects are held in memory even though they are durable.
    pub(crate) objects_take_memory: bool,
    /// Own writes are numbered above this, since a restored store may lack later ones.
    pub(crate) sequence_floor: u64,
    pub(crate) memberships: Vec<Membership>,
    pub(crate) whole: BTreeSet<ObjectId>,
    pub(crate) partial: BTreeSet<ObjectId>,
    pub(crate) pinned: BTreeSet<ObjectId>,
}

/// How a collection was joined. Its bytes are part of the store's format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub(crate) definition: Definition,
    pub(crate) invite: Option<String>,
}

fn append_tree(file: &mut (impl Read + Write + Seek)) -> io::Result<ObjectId> {
    let len = file.seek(SeekFrom::End(0))?;
    Ok(ObjectId { hash: HashTree::new(len).append_to(file)?, len })
}
