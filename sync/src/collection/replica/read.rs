//! Reading a replica.

use std::collections::BTreeSet;

use namecast_names::PublicKey;

use super::{Replica, SyncState};
use crate::collection::definition::Definition;
use crate::collection::entry::{Entry, Place, Slot};
use crate::collection::hash::{RootHash, SliceHash};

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
        self.set.entry(&Slot::new(path, Place::Value, author)).filter(|entry| entry.is_live())
    }

    /// Whether another replica, knowing what this one wrote at `path`, replaced it under the same
    /// key. That replica has run since this one started.
    pub(crate) fn was_replaced_elsewhere(&self, author: PublicKey, path: &str) -> bool {
        let entry = self.set.entry(&Slot::new(path, Place::Value, author));
        entry.is_some_and(|entry| entry.header().after.value == Some(self.run))
    }

    /// The latest value at `path` from any author, unless one removed it later.
    pub fn merged(&self, path: &str) -> Option<&Entry> {
        self.set.merged(path)
    }

    /// The [`merged`](Self::merged) value of every path, in order.
    pub fn merged_entries(&self) -> impl Iterator<Item = &Entry> {
        let mut last = None;
        let paths = self.entries().map(Entry::path);
        paths.filter(move |&path| last.replace(path) != Some(path)).filter_map(|p| self.merged(p))
    }

    /// The lines appended at `path`, in the same order on every replica. Each author's are in
    /// the order written, and stop short of any that has not arrived.
    pub fn log(&self, path: &str) -> impl DoubleEndedIterator<Item = &Entry> + use<'_> {
        self.set.log(path)
    }

    /// Whether `key` may write, as far as this replica knows.
    pub fn may_write(&self, key: PublicKey) -> bool {
        self.set.may_write(key)
    }

    /// The keys that hold a current grant.
    pub fn writers(&self) -> Vec<PublicKey> {
        self.set.writers().into_iter().collect()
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
