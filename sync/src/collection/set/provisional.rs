//! Which of a replica's own writes may have missed an earlier one under the same key.
//!
//! A write made while the replica is out of date may get too low a sequence, as after a lost
//! disk. It is *provisional* until the replica has caught up, and only such a write is signed
//! again above a rival. Any other loses, as the rival may be its successor from another device.

use namecast_forwarder::Instant;

use super::{Held, Set};
use crate::collection::entry::Slot;
use crate::collection::record::{Provenance, Record};

#[derive(Debug, Default)]
pub(in crate::collection) struct Provisional {
    contact: Contact,
    /// The sequence of the first provisional write.
    from: Option<u64>,
}

/// How far the replica has synced since it was last disconnected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Contact {
    #[default]
    None,
    /// It has all that one other replica holds, but may still be fetching from another.
    Compared,
    CaughtUp,
}

impl Provisional {
    /// The mark that a write at `sequence` needs, if the present one will not do.
    pub(in crate::collection) fn mark_for(&self, sequence: u64) -> Option<u64> {
        let is_first = sequence < self.from.unwrap_or(u64::MAX);
        (self.contact != Contact::CaughtUp && is_first).then_some(sequence)
    }

    pub(in crate::collection) fn mark(&mut self, from: Option<u64>) {
        self.from = self.from.into_iter().chain(from).min();
    }

    pub(in crate::collection) fn is_marked(&self) -> bool {
        self.from.is_some()
    }

    pub(in crate::collection) fn covers(&self, Held { row, state }: Held<'_>) -> bool {
        state.provenance == Provenance::Local && self.from.is_some_and(|it| row.sequence() >= it)
    }

    pub(in crate::collection) fn on_disconnected(&mut self) {
        self.contact = Contact::None;
    }

    pub(in crate::collection) fn compared(&mut self) {
        self.contact = self.contact.max(Contact::Compared);
    }
}

impl Set {
    /// Nothing is being fetched. If it has also compared roots, its writes stop being provisional.
    pub(in crate::collection) fn on_idle(&mut self) {
        if self.provisional.contact == Contact::None {
            return;
        }
        self.provisional.contact = Contact::CaughtUp;
        if self.provisional.from.take().is_some() {
            self.store_mark();
        }
    }

    /// Another replica has stored the entry in `slot`.
    pub(in crate::collection) fn confirm(&mut self, now: Instant, slot: &Slot) {
        if self.held(slot).is_some_and(|held| self.provisional.covers(held))
            && let Some(state) = self.slots.get_mut(slot)
        {
            state.provenance = Provenance::Confirmed;
            self.store_again(now, slot);
        }
    }

    pub(in crate::collection) fn store_mark(&mut self) {
        let from = self.provisional.from;
        self.record(|serial| Record::mark(from, serial));
    }
}
