//! A map from slots that keeps no copy of them.
//!
//! A slot's path, place and author are all in its entry, and a copy as the key would add a third
//! to the memory that a small entry takes. So the key is the entry, compared by its slot.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Bound;

use namecast_names::PublicKey;

use super::SlotState;
use crate::collection::entry::{Entry, Place, Slot};

#[derive(Debug, Default)]
pub(super) struct Slots(BTreeMap<Key, SlotState>);

#[derive(Debug)]
struct Key(Entry);

/// Lets a [`Slot`] look up a [`Key`].
trait Position {
    /// In the order of a slot's fields.
    fn position(&self) -> (&str, Place, PublicKey);
}

impl Slots {
    pub(super) fn get(&self, slot: &Slot) -> Option<&SlotState> {
        self.0.get(slot as &dyn Position)
    }

    pub(super) fn get_mut(&mut self, slot: &Slot) -> Option<&mut SlotState> {
        self.0.get_mut(slot as &dyn Position)
    }

    /// The slot must be empty, or its old entry would stay as the key.
    pub(super) fn insert(&mut self, state: SlotState) {
        self.0.insert(Key(state.lease.entry.clone()), state);
    }

    pub(super) fn remove(&mut self, slot: &Slot) -> Option<SlotState> {
        self.0.remove(slot as &dyn Position)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &SlotState> {
        self.0.values()
    }

    pub(super) fn range<'a>(
        &'a self,
        first: &Slot,
        end: Bound<&Slot>,
    ) -> impl DoubleEndedIterator<Item = &'a SlotState> + use<'a> {
        let bounds = (Bound::Included(first as &dyn Position), end.map(|end| end as &dyn Position));
        self.0.range::<dyn Position, _>(bounds).map(|(_, state)| state)
    }
}

impl Position for Slot {
    fn position(&self) -> (&str, Place, PublicKey) {
        (&self.path, self.place, self.author)
    }
}

impl Position for Key {
    fn position(&self) -> (&str, Place, PublicKey) {
        (&self.0.header().path, self.0.header().place(), self.0.author())
    }
}

impl<'a> Borrow<dyn Position + 'a> for Key {
    fn borrow(&self) -> &(dyn Position + 'a) {
        self
    }
}

macro_rules! order_by_position {
    ($($kind:ty),*) => {$(
        impl Ord for $kind {
            fn cmp(&self, other: &Self) -> Ordering {
                self.position().cmp(&other.position())
            }
        }

        impl PartialOrd for $kind {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl PartialEq for $kind {
            fn eq(&self, other: &Self) -> bool {
                self.position() == other.position()
            }
        }

        impl Eq for $kind {}
    )*};
}

order_by_position!(Key, dyn Position + '_);
