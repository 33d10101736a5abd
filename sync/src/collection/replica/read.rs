//! Reading a replica.

use std::collections::BTreeSet;

use namecast_names::PublicKey;

use super::{Replica, SyncState};
use crate::cipher::ObjectKey;
use crate::collection::definition::Definition;
use crate::collection::entry::{Entry, Place, Slot};
use crate::collection::error::CollectionError;
use crate::collection::hash::{RootHash, SliceHash};
use crate::collection::paths::Paths;
use crate::collection::row::Row;
use crate::object::{ObjectId, ObjectRef};

impl Replica {
    /// The collection's name and rules.
    pub fn definition(&self) -> &Definition {
        &self.set.definition
    }

    /// The hash of its definition.
    pub fn slice(&self) -> SliceHash {
        self.set.slice
    }

    /// The hash of all that it holds, tombstones and grants included.
    pub fn root(&self) -> RootHash {
        RootHash::from_bytes(self.set.trie().hash())
    }

    /// Every author's values and lines, by path.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.set.entries()
    }

    /// How many [`entries`](Self::entries) there are.
    pub fn len(&self) -> usize {
        self.set.len()
    }

    /// How many values and lines of a private collection it holds and cannot open.
    pub fn sealed_len(&self) -> usize {
        self.set.sealed_len()
    }

    /// How many entries it holds with tombstones and grants.
    pub(crate) fn slots(&self) -> usize {
        self.set.trie().len()
    }

    /// Whether there are no [`entries`](Self::entries).
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One author's value at `path`.
    pub fn get(&self, author: PublicKey, path: &str) -> Option<&Entry> {
        let entry = self.set.entry(&Slot::new(&self.set.locate(path), Place::Value, author));
        entry.filter(|entry| entry.is_live() && self.set.can_read(entry))
    }

    /// Whether one author has a value at `path` or a tombstone, if it has either.
    pub(in crate::collection) fn is_live(&self, author: PublicKey, path: &str) -> Option<bool> {
        let held = self.set.held(&Slot::new(&self.set.locate(path), Place::Value, author));
        held.map(|held| held.row.is_live())
    }

    /// The author whose removal wins at `path`, if one does.
    pub(crate) fn remover(&self, path: &str) -> Option<PublicKey> {
        let winner = self.set.winner(&self.set.locate(path))?.row;
        (!winner.is_live()).then(|| winner.author())
    }

    /// Whether another replica, knowing what this one wrote at `path`, replaced it under the same
    /// key. That replica has run since this one started.
    pub(crate) fn was_replaced_elsewhere(&self, author: PublicKey, path: &str) -> bool {
        let entry = self.set.entry(&Slot::new(path, Place::Value, author));
        entry.is_some_and(|entry| entry.header().after.value == Some(self.run))
    }

    /// The latest value at `path` from any author, unless one removed it later.
    pub fn merged(&self, path: &str) -> Option<&Entry> {
        self.try_merged(path).ok().flatten()
    }

    /// As [`merged`](Self::merged), but says so if the store fails to give the value back.
    pub(crate) fn try_merged(&self, path: &str) -> Result<Option<&Entry>, CollectionError> {
        self.set.merged(&self.set.locate(path)).map(|held| self.set.load(held)).transpose()
    }

    /// The rows of the [`entries`](Self::entries) at `paths`, each with
    /// whether it wins. They can be [read](Self::read) whatever is written meanwhile.
    pub(crate) fn list(&self, paths: &Paths) -> Vec<(Row, bool)> {
        self.set.list(paths)
    }

    /// The same rows, each with its real path.
    pub(in crate::collection) fn rows<'a>(
        &'a self,
        paths: &'a Paths,
    ) -> impl Iterator<Item = (&'a str, &'a Row)> {
        self.set.visible(paths).map(|(path, held)| (path, held.row))
    }

    pub(crate) fn read(&self, row: &Row) -> Result<Entry, CollectionError> {
        self.set.peek(row)
    }

    /// The [`merged`](Self::merged) value of every path, in order.
    pub fn merged_entries(&self) -> impl Iterator<Item = &Entry> {
        let mut last = None;
        let paths = self.entries().map(|entry| &entry.header().path);
        paths
            .filter(move |&path| last.replace(path) != Some(path))
            .filter_map(|path| self.set.load(self.set.merged(path)?).ok())
    }

    /// The lines appended at `path`, in the same order on every replica. Each author's are in
    /// the order written, and stop short of any that has not arrived.
    pub fn log(&self, path: &str) -> impl DoubleEndedIterator<Item = &Entry> + use<'_> {
        self.set.log(&self.set.locate(path)).filter_map(|held| self.set.load(held).ok())
    }

    /// Whether `key` may write, as far as this replica knows.
    pub fn may_write(&self, key: PublicKey) -> bool {
        self.set.may_write(key)
    }

    /// The keys that hold a current grant to write.
    pub fn writers(&self) -> Vec<PublicKey> {
        self.set.members().map(|member| member.key).filter(|&key| self.may_write(key)).collect()
    }

    /// Whether readers are shown what is written. A private collection's are not, unless a key
    /// that was [adopted](Self::adopt) is the owner's or a current member's. Until then it looks
    /// empty, and after a revocation it shows only what came before.
    pub fn is_readable(&self) -> bool {
        self.set.is_readable()
    }

    /// Says why it is not [readable](Self::is_readable), if it is not, as `key` should be told.
    pub fn check_readable(&self, key: PublicKey) -> Result<(), CollectionError> {
        match (self.is_readable(), self.set.may_read(key)) {
            (true, _) => Ok(()),
            (false, true) => Err(CollectionError::NoKey),
            (false, false) => Err(CollectionError::Private(key)),
        }
    }

    /// The key of a sealed object that one of the [`entries`](Self::entries) refers to.
    pub(crate) fn object_key(&self, id: ObjectId) -> Option<ObjectKey> {
        self.set.privacy.index.object_key(id)
    }

    /// From now on, notes where objects come and go, beginning with those that it has.
    pub(crate) fn watch_objects(&mut self) {
        self.set.watch_objects();
    }

    /// An author and a slot's path, whose [objects](Self::objects_at) may have changed.
    pub(crate) fn poll_objects(&mut self) -> Option<(PublicKey, String)> {
        self.set.moved_objects.as_mut()?.pop_first()
    }

    pub(crate) fn objects_at(&self, author: PublicKey, slot_path: &str) -> Vec<ObjectRef> {
        self.set.objects_at(author, slot_path)
    }

    /// The node keys of replicas that have advertised lately, on each channel the latest first.
    pub fn peers(&self) -> Vec<PublicKey> {
        let mut seen = BTreeSet::new();
        self.channels
            .values()
            .flat_map(|it| it.group.peers())
            .filter(|&key| seen.insert(key))
            .collect()
    }

    /// Whether it has stopped fetching because it is at its quota.
    pub fn is_full(&self) -> bool {
        self.full_at.is_some_and(|bytes| self.set.usage.bytes() >= bytes)
    }

    /// Whether it is fetching what another replica has advertised, or is about to.
    #[cfg(all(feature = "folder", unix))]
    pub(crate) fn is_walking(&self) -> bool {
        !self.walks.is_idle()
    }

    /// The most bytes that its objects may take.
    #[cfg(all(feature = "folder", unix))]
    pub(crate) fn object_quota(&self) -> u64 {
        self.set.limits.object_quota
    }

    /// Whether it has made writes that it does not know any other replica to have met.
    pub(crate) fn has_provisional_writes(&self) -> bool {
        self.set.provisional.is_marked()
    }

    /// Whether it has left out entries that only a newer Namecast can read.
    pub fn needs_newer(&self) -> bool {
        self.needs_newer
    }

    /// Whether it has caught up, or found nobody to catch up with.
    pub fn is_synced(&self) -> bool {
        !matches!(self.sync_state, SyncState::Waiting { .. })
    }
}
