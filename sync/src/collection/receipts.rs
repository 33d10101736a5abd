//! Learning that another replica has stored a write, and telling others so.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::action::WriteId;
use super::entry::{Entry, Slot};
use super::set::Set;
use crate::trie::Hash;

/// The most entries that one advert asks about.
const MAX_ASKS: usize = 64;

/// The most receipts that a replica owes. Askers repeat what it forgets.
const MAX_OWED: usize = 2 * MAX_ASKS;

/// The most writes that await a receipt. One more forgets the first.
const MAX_AWAITED: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Receipts {
    /// Writes, each with its slots that nobody has confirmed. Slots, since an entry that is
    /// rewritten meanwhile is confirmed by its successor.
    awaited: BTreeMap<WriteId, BTreeSet<Slot>>,
    owed: VecDeque<Hash>,
    /// The serial of the last record that is durable here.
    pub(super) durable: u64,
}

impl Receipts {
    pub(super) fn expect(&mut self, write: WriteId, set: &Set) {
        let entries = set.local().map(|lease| &lease.entry);
        let since =
            entries.filter(|e| e.author() == write.author && e.sequence() >= write.sequence);
        self.awaited.insert(write, since.map(Entry::slot).collect());
        if self.awaited.len() > MAX_AWAITED {
            self.awaited.pop_first();
        }
    }

    pub(super) fn asks(&self, set: &Set) -> Vec<Hash> {
        let entries = self.awaited.values().flatten().filter_map(|slot| set.entry(slot));
        entries.map(Entry::id).take(MAX_ASKS).collect()
    }

    pub(super) fn on_asks(&mut self, asks: &[Hash]) {
        for id in asks.iter().take(MAX_ASKS) {
            if !self.owed.contains(id) {
                self.owed.push_front(*id);
            }
        }
        self.owed.truncate(MAX_OWED);
    }

    /// Returns whether any was awaited, and the writes that are now confirmed in full.
    pub(super) fn on_receipts(&mut self, receipts: &[Hash], set: &Set) -> (bool, Vec<WriteId>) {
        self.owed.retain(|id| !receipts.contains(id));
        let (mut progress, mut confirmed) = (false, Vec::new());
        for lease in receipts.iter().filter_map(|id| set.trie().get(id)) {
            let slot = lease.entry.slot();
            self.awaited.retain(|&write, slots| {
                let awaited = slots.remove(&slot);
                progress |= awaited;
                confirmed.extend((awaited && slots.is_empty()).then_some(write));
                !slots.is_empty()
            });
        }
        (progress, confirmed)
    }

    pub(super) fn has_due(&self, set: &Set) -> bool {
        self.owed.iter().any(|id| self.is_stored(id, set))
    }

    pub(super) fn take_due(&mut self, set: &Set) -> Vec<Hash> {
        let (due, rest) = self.owed.iter().partition::<Vec<_>, _>(|id| self.is_stored(id, set));
        self.owed = rest.into();
        due
    }

    fn is_stored(&self, id: &Hash, set: &Set) -> bool {
        let held = set.trie().get(id).and_then(|lease| set.held(&lease.entry.slot()));
        held.is_some_and(|held| held.serial <= self.durable)
    }
}
