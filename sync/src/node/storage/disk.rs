//! The store, as async code sees it.

use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::collection::{Definition, SliceHash};
use crate::error::Error;
use crate::node::blocking::blocking;
use crate::payload;
use crate::store::{Database, Records, Saved, StoreError};

/// A node's store, or without a home, one that takes every write and keeps none.
#[derive(Clone, Default)]
pub(super) struct Disk(Option<Arc<Mutex<Option<Database>>>>);

/// What the store remembers of how a collection was joined. Its bytes are part of the format.
#[derive(Serialize, Deserialize)]
pub(super) struct Membership {
    pub(super) definition: Definition,
    pub(super) invite: Option<String>,
}

impl Disk {
    pub(super) fn new(database: Database) -> Self {
        Self(Some(Arc::new(Mutex::new(Some(database)))))
    }

    pub(super) fn is_durable(&self) -> bool {
        self.0.is_some()
    }

    pub(super) async fn memberships(&self) -> Result<Vec<Membership>, Error> {
        self.visit(|database| {
            let stored = database.definitions()?;
            let decode = |bytes: &Vec<u8>| payload::decode(bytes).map_err(|e| database.damaged(e));
            stored.iter().map(decode).collect()
        })
        .await
    }

    pub(super) async fn keep(&self, membership: &Membership) -> Result<(), Error> {
        self.write(membership.definition.slice(), Some(membership), Records::new()).await
    }

    /// The records of a collection, or nothing if it is not kept.
    pub(super) async fn load(&self, slice: SliceHash) -> Result<Vec<Saved>, Error> {
        self.visit(move |database| database.load(slice.as_bytes())).await
    }

    /// Changes a collection's records, and in the same transaction keeps it with `membership`,
    /// which replaces any stored one. Nothing is stored for a collection that is still not kept.
    pub(super) async fn write(
        &self,
        slice: SliceHash,
        membership: Option<&Membership>,
        records: Records,
    ) -> Result<(), Error> {
        if membership.is_none() && records.is_empty() {
            return Ok(());
        }
        let definition = membership.map(payload::encode);
        self.visit(move |database| database.write(slice.as_bytes(), definition, records)).await
    }

    pub(super) async fn forget(&self, slice: SliceHash) -> Result<(), Error> {
        self.visit(move |database| database.forget(slice.as_bytes())).await
    }

    /// Frees the home for another node. This blocks until a write in progress is over.
    pub(super) fn close(&self) {
        if let Some(database) = &self.0 {
            database.lock().unwrap_or_else(PoisonError::into_inner).take();
        }
    }

    async fn visit<T: Default + Send + 'static>(
        &self,
        work: impl FnOnce(&mut Database) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Error> {
        let Some(database) = self.0.clone() else { return Ok(T::default()) };
        blocking(move || {
            let mut database = database.lock().unwrap_or_else(PoisonError::into_inner);
            Ok(work(database.as_mut().ok_or(Error::Stopped)?)?)
        })
        .await
    }
}
