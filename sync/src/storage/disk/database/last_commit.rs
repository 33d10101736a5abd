//! Reading single records while the next commit is being written.

use std::sync::{Arc, PoisonError, RwLock};

use bytes::Bytes;
use redb::{ReadTransaction, ReadableDatabase};

use super::tables::{self, Slice};

/// The store as its last commit left it. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct LastCommit(Arc<RwLock<Option<ReadTransaction>>>);

impl LastCommit {
    /// Whatever is under `key`, unless the question has to go to the database itself.
    pub(crate) fn get(&self, slice: &Slice, key: &[u8]) -> Option<Option<Bytes>> {
        tables::record(self.0.read().ok()?.as_ref()?, slice, key).ok()
    }

    pub(super) fn renew(&self, database: &redb::Database) {
        self.set(database.begin_read().ok());
    }

    /// A reader keeps the file open, so this has to come before that is closed or compacted.
    pub(super) fn clear(&self) {
        self.set(None);
    }

    fn set(&self, transaction: Option<ReadTransaction>) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = transaction;
    }
}
