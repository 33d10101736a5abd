//! A map from slots that keeps no copy of them: the key is the row, compared by its slot.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Bound;

use namecast_names::PublicKey;
use once_cell::race::OnceBox;

use crate::collection::entry::{Entry, Place, Slot};
use crate::collection::record::Provenance;
use crate::collection::row::Row;

#[derive(Debug, Default)]
pub(super) struct Slots(BTreeMap<Key, SlotState>);

#[derive(Debug)]
pub(in crate::collection) struct SlotState {
    /// Empty while the entry is only in the store.
    pub(super) entry: OnceBox<Entry>,
    pub(in crate::collection) provenance: Provenance,
    /// It is a value, a line or a removal, and not one that is sealed with a key that we lack.
    pub(super) readable: bool,
    pub(super) visible: bool,
}

/// What one slot holds.
#[derive(Clone, Copy)]
pub(in crate::collection) struct Held<'a> {
    pub(in crate::collection) row: &'a Row,
    pub(in crate::collection) state: &'a SlotState,
}

#[derive(Debug)]
struct Key(Row);

/// Lets a [`Slot`] look up a [`Key`].
pub(super) trait Position {
    fn path(&self) -> &str;

    /// What orders the slots of one path.
    fn within_path(&self) -> (Place, PublicKey);

    fn compare(&self, other: &Self) -> Ordering
    where
        Self: Sized,
    {
        compare(self, other)
    }
}

impl Slots {
    pub(super) fn get(&self, slot: &dyn Position) -> Option<Held<'_>> {
        self.0.get_key_value(slot).map(Held::new)
    }

    pub(super) fn get_mut(&mut self, slot: &dyn Position) -> Option<&mut SlotState> {
        self.0.get_mut(slot)
    }

    /// The slot must be empty, or its old row would stay as the key.
    pub(super) fn insert(&mut self, row: Row, state: SlotState) {
        self.0.insert(Key(row), state);
    }

    /// Adds many at once, which is quickest in their order and leaves no room unused.
    pub(super) fn extend(&mut self, slots: impl IntoIterator<Item = (Row, SlotState)>) {
        let mut all: BTreeMap<_, _> = slots.into_iter().map(|(row, it)| (Key(row), it)).collect();
        all.extend(std::mem::take(&mut self.0));
        self.0 = all;
    }

    pub(super) fn remove(&mut self, slot: &Slot) -> Option<(Row, SlotState)> {
        self.0.remove_entry(slot as &dyn Position).map(|(Key(row), state)| (row, state))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Held<'_>> {
        self.0.iter().map(Held::new)
    }

    pub(super) fn range<'a>(
        &'a self,
        first: &Slot,
        end: Bound<&Slot>,
    ) -> impl DoubleEndedIterator<Item = Held<'a>> + use<'a> {
        let bounds = (Bound::Included(first as &dyn Position), end.map(|end| end as &dyn Position));
        self.0.range::<dyn Position, _>(bounds).map(Held::new)
    }
}

impl SlotState {
    pub(super) fn new(entry: Option<Entry>, provenance: Provenance) -> Self {
        let entry = entry.map_or_else(OnceBox::new, |entry| OnceBox::with_value(entry.into()));
        Self { entry, provenance, readable: false, visible: false }
    }
}

impl<'a> Held<'a> {
    fn new((Key(row), state): (&'a Key, &'a SlotState)) -> Self {
        Self { row, state }
    }

    /// The entry if it is in memory, as every one is that governs, witnesses or has an object.
    pub(super) fn resident(self) -> Option<&'a Entry> {
        self.state.entry.get()
    }
}

impl Position for Slot {
    fn path(&self) -> &str {
        &self.path
    }

    fn within_path(&self) -> (Place, PublicKey) {
        (self.place, self.author)
    }
}

impl Position for Row {
    fn path(&self) -> &str {
        self.path()
    }

    fn within_path(&self) -> (Place, PublicKey) {
        (self.place(), self.author())
    }
}

impl<'a> Borrow<dyn Position + 'a> for Key {
    fn borrow(&self) -> &(dyn Position + 'a) {
        &self.0
    }
}

/// In the order of a slot's fields.
fn compare<P: Position + ?Sized>(a: &P, b: &P) -> Ordering {
    a.path().cmp(b.path()).then_with(|| a.within_path().cmp(&b.within_path()))
}

macro_rules! order_by {
    ($kind:ty, $compare:expr) => {
        impl Ord for $kind {
            fn cmp(&self, other: &Self) -> Ordering {
                $compare(self, other)
            }
        }

        impl PartialOrd for $kind {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl PartialEq for $kind {
            fn eq(&self, other: &Self) -> bool {
                self.cmp(other).is_eq()
            }
        }

        impl Eq for $kind {}
    };
}

order_by!(Key, |a: &Key, b: &Key| compare(&a.0, &b.0));
order_by!(dyn Position + '_, compare::<Self>);
