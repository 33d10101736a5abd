//! A change, as a value: it is written to the database first, and to memory once that is durable.

use bytes::Bytes;
use tracing::debug;
use wasm_bindgen::JsValue;

use super::contents::{Contents, StoredCollection, Version, object_key, record_key, record_range};
use super::sys::{Transaction, binary, key_range};
use super::tab::Tab;
use super::{MEMBERSHIPS, OBJECTS, PINS, RECORDS};
use crate::collection::SliceHash;
use crate::object::ObjectId;
use crate::payload;
use crate::storage::{Membership, Records};

pub(super) enum Change {
    Records(Box<RecordChange>),
    Forget(SliceHash),
    AddObject(ObjectId, Bytes),
    DeleteObject(ObjectId),
    Pin(ObjectId, bool),
}

pub(super) struct RecordChange {
    slice: SliceHash,
    membership: Membership,
    /// If not, the stored membership stays, as it may have an invite from another tab.
    has_new_invite: bool,
    /// The keys of the rows that it replaces.
    replaced: Vec<Vec<u8>>,
    version: Version,
    records: Records,
}

impl Change {
    /// Nothing is stored for a collection that is still not kept.
    pub(super) fn records(
        contents: &Contents,
        slice: SliceHash,
        membership: Option<&Membership>,
        records: Records,
    ) -> Option<Self> {
        let stored = contents.collections.get(&slice);
        let versions = records.keys().filter_map(|key| Some((key, stored?.versions.get(key)?)));
        let replaced = versions
            .flat_map(|(key, all)| all.iter().map(|&version| record_key(slice, version, key)));
        Some(Self::Records(Box::new(RecordChange {
            slice,
            membership: membership.or(stored.map(|it| &it.membership))?.clone(),
            has_new_invite: membership.is_some_and(|it| it.invite.is_some()),
            replaced: replaced.collect(),
            version: Version::new(),
            records,
        })))
    }

    pub(super) async fn write(&self, transaction: &Transaction, tab: &Tab) -> Result<(), JsValue> {
        match self {
            Self::Records(change) => change.write(transaction).await,
            Self::Forget(slice) => {
                transaction.delete(MEMBERSHIPS, &binary(slice.as_bytes()))?;
                transaction.delete(RECORDS, &key_range(record_range(*slice))?)
            }
            Self::AddObject(id, bytes) => {
                transaction.put(OBJECTS, &binary(&object_key(*id)), bytes)
            }
            Self::DeleteObject(id) if tab.has_been_alone(transaction).await? => {
                transaction.delete(OBJECTS, &binary(&object_key(*id)))
            }
            Self::DeleteObject(id) => {
                debug!("{id:?} stays in the database, since another tab may refer to it");
                Ok(())
            }
            Self::Pin(id, true) => transaction.put(PINS, &binary(&object_key(*id)), &[]),
            Self::Pin(id, false) => transaction.delete(PINS, &binary(&object_key(*id))),
        }
    }

    pub(super) fn apply(self, contents: &mut Contents) {
        match self {
            Self::Records(change) => change.apply(contents),
            Self::Forget(slice) => _ = contents.collections.remove(&slice),
            Self::AddObject(id, bytes) => _ = contents.objects.insert(id, bytes),
            Self::DeleteObject(id) => _ = contents.objects.remove(&id),
            Self::Pin(id, true) => _ = contents.pinned.insert(id),
            Self::Pin(id, false) => _ = contents.pinned.remove(&id),
        }
    }
}

impl RecordChange {
    async fn write(&self, transaction: &Transaction) -> Result<(), JsValue> {
        let slice = binary(self.slice.as_bytes());
        // It is also missing if another tab has forgotten the collection, which this one has not.
        if self.has_new_invite || transaction.get(MEMBERSHIPS, &slice).await?.is_none() {
            transaction.put(MEMBERSHIPS, &slice, &payload::encode(&self.membership))?;
        }
        for row in &self.replaced {
            transaction.delete(RECORDS, &binary(row))?;
        }
        for (key, value) in &self.records {
            if let Some(value) = value {
                transaction.put(
                    RECORDS,
                    &binary(&record_key(self.slice, self.version, key)),
                    value,
                )?;
            }
        }
        Ok(())
    }

    fn apply(self, contents: &mut Contents) {
        let collection = contents.collections.entry(self.slice);
        let collection =
            collection.or_insert_with(|| StoredCollection::new(self.membership.clone()));
        collection.membership = self.membership;
        for (key, value) in self.records {
            match value {
                Some(_) => collection.versions.insert(key, vec![self.version]),
                None => collection.versions.remove(&key),
            };
        }
    }
}
