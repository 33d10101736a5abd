//! Storage in memory: that of a node without a home, and the simulator's disks.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor};
use std::mem;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use namecast_forwarder::Instant;

use super::{
    Inventory, Membership, ReadSeek, Records, Result, Storage, StoreError, Upload, Visitor,
};
use crate::collection::{RecordReader, SliceHash};
use crate::object::ObjectId;

/// Clones share their contents.
#[derive(Clone, Default)]
pub(crate) struct MemoryStorage(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    is_durable: bool,
    now: Instant,
    is_failing: bool,
    memberships: BTreeMap<SliceHash, Membership>,
    /// Each record, with the time of its writing.
    records: BTreeMap<SliceHash, BTreeMap<Bytes, (Bytes, Instant)>>,
    objects: BTreeMap<ObjectId, Bytes>,
    pinned: BTreeSet<ObjectId>,
}

struct MemoryUpload {
    storage: MemoryStorage,
    bytes: Vec<u8>,
}

impl MemoryStorage {
    /// One that its owner hands to the node again after a restart.
    pub(crate) fn durable() -> Self {
        Self(Arc::new(Mutex::new(Contents { is_durable: true, ..Contents::default() })))
    }

    /// Sets the time by which records age, and whether changes fail.
    pub(crate) fn set_conditions(&self, now: Instant, is_failing: bool) {
        let mut contents = self.read();
        (contents.now, contents.is_failing) = (now, is_failing);
    }

    fn read(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self) -> Result<MutexGuard<'_, Contents>> {
        let contents = self.read();
        if contents.is_failing {
            Err(StoreError::at(Path::new("the simulated disk"))(io::Error::other("it failed")))
        } else {
            Ok(contents)
        }
    }
}

impl Storage for MemoryStorage {
    fn inventory(&self) -> Result<Inventory> {
        let contents = self.read();
        Ok(Inventory {
            sequence_floor: 0,
            is_durable: contents.is_durable,
            // When it is durable, it stands for a disk.
            objects_take_memory: false,
            memberships: contents.memberships.values().cloned().collect(),
            whole: contents.objects.keys().copied().collect(),
            partial: BTreeSet::new(),
            pinned: contents.pinned.clone(),
        })
    }

    fn load(&self, slice: SliceHash, visit: Visitor<'_>) -> Result<()> {
        let contents = self.read();
        let records = contents.records.get(&slice).into_iter().flat_map(BTreeMap::values);
        records.for_each(|(value, written)| visit(value, contents.now - *written));
        Ok(())
    }

    fn reader(&self, slice: SliceHash) -> Option<RecordReader> {
        let storage = self.clone();
        Some(RecordReader(Arc::new(move |key| {
            let contents = storage.read();
            let record = contents.records.get(&slice).and_then(|records| records.get(key));
            Ok(record.map(|(value, _)| value.clone()))
        })))
    }

    fn write(
        &self,
        slice: SliceHash,
        membership: Option<&Membership>,
        records: Records,
    ) -> Result<()> {
        let contents = &mut *self.change()?;
        contents.memberships.extend(membership.map(|membership| (slice, membership.clone())));
        let kept = contents.records.entry(slice).or_default();
        for (key, value) in records {
            match value {
                Some(value) => kept.insert(key, (value, contents.now)),
                None => kept.remove(&key),
            };
        }
        Ok(())
    }

    fn forget(&self, slice: SliceHash) -> Result<()> {
        let mut contents = self.change()?;
        contents.memberships.remove(&slice);
        contents.records.remove(&slice);
        Ok(())
    }

    fn begin_object(&self) -> Result<Box<dyn Upload>> {
        Ok(Box::new(MemoryUpload { storage: self.clone(), bytes: Vec::new() }))
    }

    fn resume_object(&self, _: ObjectId) -> Result<(Box<dyn Upload>, u64)> {
        Ok((self.begin_object()?, 0))
    }

    fn read_object(&self, id: ObjectId) -> io::Result<Box<dyn ReadSeek>> {
        let bytes = self.read().objects.get(&id).cloned().ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(Cursor::new(bytes)))
    }

    fn set_pinned(&self, id: ObjectId, pinned: bool) -> Result<()> {
        let pins = &mut self.change()?.pinned;
        let _changed = if pinned { pins.insert(id) } else { pins.remove(&id) };
        Ok(())
    }

    fn delete_object(&self, id: ObjectId) -> Result<()> {
        self.change()?.objects.remove(&id);
        Ok(())
    }
}

impl Upload for MemoryUpload {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        drop(self.storage.change()?);
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn seal(&mut self) -> Result<ObjectId> {
        super::append_tree(&mut Cursor::new(&mut self.bytes)).map_err(error)
    }

    fn publish(mut self: Box<Self>, id: ObjectId) -> Result<()> {
        let bytes = mem::take(&mut self.bytes).into();
        self.storage.change()?.objects.insert(id, bytes);
        Ok(())
    }
}

fn error(cause: io::Error) -> StoreError {
    StoreError::at(Path::new("memory"))(cause)
}
