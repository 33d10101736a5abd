//! Learning that another replica has stored a write, and confirming the writes of others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::action::WriteId;
use super::entry::Slot;
use super::row::{Form, Row};
use super::set::Set;
use crate::trie::Hash;

/// The most entries that one advert asks about.
const MAX_ASKS: usize = 64;

/// The most receipts that a replica owes. Askers repeat what it forgets.
const MAX_OWED: usize = 2 * MAX_ASKS;

#[derive(Debug, Default)]
pub(super) struct Receipts {
    /// The unconfirmed slots of each write. These are slots and not ids, because an entry that is
    /// rewritten meanwhile is confirmed by its successor, and a line by its trim.
    awaited: BTreeMap<WriteId, BTreeSet<Slot>>,
    /// The entries that others have asked about, the latest first.
    owed: VecDeque<Hash>,
}

impl Receipts {
    /// Returns whether `write` has any entry left to wait for.
    pub(super) fn expect(&mut self, write: WriteId, set: &Set) -> bool {
        let WriteId { author, sequence, len } = write;
        let slots_up_to = |end: u64| -> BTreeSet<Slot> {
            let since = set.rows().filter(|row| (sequence..=end).contains(&row.sequence()));
            since.filter(|row| row.author() == author).map(Row::slot).collect()
        };
        let mut slots = slots_up_to(sequence.saturating_add(len as u64).saturating_sub(1));
        if slots.len() < len {
            // Some have been replaced, and any later entry may be a successor.
            slots = slots_up_to(u64::MAX);
        }
        let waits = !slots.is_empty();
        self.awaited.extend(waits.then_some((write, slots)));
        waits
    }

    pub(super) fn asks(&self, set: &Set) -> Vec<Hash> {
        let held = self
            .awaited
            .values()
            .flatten()
            .filter_map(|it| set.held(it).or_else(|| set.trim_of(it)));
        held.map(|held| held.row.id()).take(MAX_ASKS).collect()
    }

    pub(super) fn on_asks(&mut self, asks: &[Hash]) {
        for id in asks.iter().take(MAX_ASKS) {
            if !self.owed.contains(id) {
                self.owed.push_front(*id);
            }
        }
        self.owed.truncate(MAX_OWED);
    }

    /// Returns the awaited slots that `receipts` confirm, and the writes that are now complete.
    pub(super) fn on_receipts(
        &mut self,
        receipts: &[Hash],
        set: &Set,
    ) -> (Vec<Slot>, Vec<WriteId>) {
        self.owed.retain(|id| !receipts.contains(id));
        let (mut stored, mut confirmed) = (Vec::new(), Vec::new());
        for row in receipts.iter().filter_map(|id| set.trie().get(id)) {
            let slot = row.slot();
            let is_trimmed =
                |line: &Slot| set.trim_of(line).is_some_and(|it| it.row.id() == row.id());
            self.awaited.retain(|&write, slots| {
                let trimmed =
                    row.form() == Form::Trim && slots.extract_if(.., is_trimmed).count() > 0;
                let awaited = slots.remove(&slot) || trimmed;
                stored.extend(awaited.then(|| slot.clone()));
                confirmed.extend((awaited && slots.is_empty()).then_some(write));
                !slots.is_empty()
            });
        }
        (stored, confirmed)
    }

    pub(super) fn has_due(&self, set: &Set) -> bool {
        self.owed.iter().any(|id| set.has_stored(id))
    }

    pub(super) fn take_due(&mut self, set: &Set) -> Vec<Hash> {
        let (due, rest) = self.owed.iter().partition::<Vec<_>, _>(|id| set.has_stored(id));
        self.owed = rest.into();
        due
    }
}
