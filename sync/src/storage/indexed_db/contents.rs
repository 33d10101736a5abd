//! What one tab knows the database to hold, and the keys under which it lies.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bytes::Bytes;

use super::sys::{Database, Mode};
use super::{Failure, MEMBERSHIPS, OBJECTS, PINS, RECORDS, STORES};
use crate::collection::SliceHash;
use crate::object::ObjectId;
use crate::payload;
use crate::storage::{Inventory, Membership};

#[derive(Default)]
pub(super) struct Contents {
    pub(super) collections: BTreeMap<SliceHash, StoredCollection>,
    /// Each object, followed by its tree.
    pub(super) objects: BTreeMap<ObjectId, Bytes>,
    pub(super) pinned: BTreeSet<ObjectId>,
}

pub(super) struct StoredCollection {
    pub(super) membership: Membership,
    /// The versions of each record that this tab has loaded or written. A write replaces only
    /// those, so one that another tab has added stays, and the next replica to load both picks
    /// the winner.
    pub(super) versions: BTreeMap<Bytes, Vec<Version>>,
    /// The records found at the start, until the replica takes them.
    unloaded: Vec<(Bytes, Version)>,
}

/// Names one write of a record.
#[derive(Clone, Copy)]
pub(super) struct Version {
    unix_millis: u64,
    nonce: u64,
}

impl Contents {
    pub(super) async fn load(database: &Database) -> Result<Self, Failure> {
        let transaction = database.begin(&STORES, Mode::Read)?;
        let mut contents = Self::default();
        for (_, value) in transaction.rows(MEMBERSHIPS).await? {
            let membership: Membership =
                payload::decode(&value).map_err(|_| Failure::Damaged("a bad membership"))?;
            let slice = membership.definition.slice();
            contents.collections.insert(slice, StoredCollection::new(membership));
        }
        for (key, value) in transaction.rows(RECORDS).await? {
            let (slice, version, key) =
                read_record_key(&key).ok_or(Failure::Damaged("a bad key of a record"))?;
            let collection = contents.collections.get_mut(&slice);
            let collection = collection.ok_or(Failure::Damaged("a record of no collection"))?;
            collection.versions.entry(key).or_default().push(version);
            collection.unloaded.push((value, version));
        }
        for (key, value) in transaction.rows(OBJECTS).await? {
            contents.objects.insert(read_object_key(&key)?, value);
        }
        for (key, _) in transaction.rows(PINS).await? {
            contents.pinned.insert(read_object_key(&key)?);
        }
        Ok(contents)
    }

    pub(super) fn inventory(&self) -> Inventory {
        Inventory {
            is_durable: true,
            objects_take_memory: true,
            sequence_floor: 0,
            memberships: self.collections.values().map(|it| it.membership.clone()).collect(),
            whole: self.objects.keys().copied().collect(),
            partial: BTreeSet::new(),
            pinned: self.pinned.clone(),
        }
    }

    /// A stored collection is loaded once, and its replica then has every record.
    pub(super) fn take_records(&mut self, slice: SliceHash) -> Vec<(Bytes, Duration)> {
        let records = self.collections.get_mut(&slice).map(|it| std::mem::take(&mut it.unloaded));
        let now = unix_millis();
        let age = |version: Version| Duration::from_millis(now.saturating_sub(version.unix_millis));
        records.into_iter().flatten().map(|(value, version)| (value, age(version))).collect()
    }
}

impl StoredCollection {
    pub(super) fn new(membership: Membership) -> Self {
        Self { membership, versions: BTreeMap::new(), unloaded: Vec::new() }
    }
}

impl Version {
    pub(super) fn new() -> Self {
        let nonce = getrandom::u64().expect("the system has a source of randomness");
        Self { unix_millis: unix_millis(), nonce }
    }
}

/// The time comes early so that, of two copies of an entry, the writing tab's loads first.
pub(super) fn record_key(slice: SliceHash, version: Version, key: &[u8]) -> Vec<u8> {
    let Version { unix_millis, nonce } = version;
    [&slice.as_bytes()[..], &unix_millis.to_be_bytes(), &nonce.to_be_bytes(), key].concat()
}

/// The lowest and highest key that a record of a collection can have.
pub(super) fn record_range(slice: SliceHash) -> [Vec<u8>; 2] {
    [0, u64::MAX].map(|end| record_key(slice, Version { unix_millis: end, nonce: end }, &[]))
}

pub(super) fn object_key(id: ObjectId) -> Vec<u8> {
    [&id.hash[..], &id.len.to_be_bytes()].concat()
}

fn read_record_key(bytes: &[u8]) -> Option<(SliceHash, Version, Bytes)> {
    let (slice, rest) = bytes.split_first_chunk()?;
    let (millis, rest) = rest.split_first_chunk()?;
    let (nonce, key) = rest.split_first_chunk()?;
    let version =
        Version { unix_millis: u64::from_be_bytes(*millis), nonce: u64::from_be_bytes(*nonce) };
    Some((SliceHash::from_bytes(*slice), version, Bytes::copy_from_slice(key)))
}

fn read_object_key(bytes: &[u8]) -> Result<ObjectId, Failure> {
    let read = |(hash, len): (&[u8; 32], &[u8])| {
        Some(ObjectId { hash: *hash, len: u64::from_be_bytes(len.try_into().ok()?) })
    };
    bytes.split_first_chunk().and_then(read).ok_or(Failure::Damaged("a bad key of an object"))
}

fn unix_millis() -> u64 {
    js_sys::Date::now() as u64
}
