//! The entries that a replica holds, with the trie and the indexes over them.
//!
//! The set reports each change to readers and to the store. What may enter is its caller's choice.

mod access;
mod keys;
mod provisional;
mod slots;
mod view;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::PublicKey;

use self::provisional::Provisional;
use self::slots::Slots;
use super::action::{Action, Cause, Change};
use super::definition::Definition;
use super::entry::{Body, Entry, Slot};
use super::hash::SliceHash;
use super::private::Privacy;
use super::quota::{Cost, Limits, Usage};
use super::record::{Lease, Provenance, Record};
use crate::trie::Trie;

/// The clock follows no sequence past this, so that a stranger cannot make it overflow.
const MAX_CLOCK: u64 = 1 << 62;

#[derive(Debug)]
pub(super) struct Set {
    pub(super) definition: Definition,
    pub(super) slice: SliceHash,
    pub(super) limits: Limits,
    pub(super) usage: Usage,
    /// The Lamport clock.
    pub(super) clock: u64,
    /// The serial of the last record, if there is a store.
    pub(super) serial: Option<u64>,
    pub(super) provisional: Provisional,
    pub(super) actions: VecDeque<Action>,
    pub(super) privacy: Privacy,
    /// The authors and paths whose objects have changed, if anyone copies objects. These are the
    /// paths of slots, so that a replica with no key knows them too.
    pub(super) moved_objects: Option<BTreeSet<(PublicKey, String)>>,
    slots: Slots,
    trie: Trie<Lease>,
    expiries: BTreeSet<(Instant, Slot)>,
    /// Lines that readers do not see yet, by the line that they wait for.
    waiting: BTreeMap<Slot, BTreeSet<Slot>>,
    /// How many entries readers see.
    visible: usize,
    /// Counts changes to the grants. After one, a trie that had nothing new may have something.
    access_version: u64,
}

#[derive(Clone, Debug)]
pub(super) struct SlotState {
    pub(super) lease: Lease,
    pub(super) provenance: Provenance,
    /// The serial of the record that makes it durable.
    pub(super) serial: u64,
    visible: bool,
}

impl Set {
    pub(super) fn new(definition: Definition, limits: Limits) -> Self {
        Self {
            slice: definition.slice(),
            definition,
            limits,
            usage: Usage::default(),
            clock: 0,
            serial: None,
            provisional: Provisional::default(),
            actions: VecDeque::new(),
            privacy: Privacy::default(),
            moved_objects: None,
            slots: Slots::default(),
            trie: Trie::default(),
            expiries: BTreeSet::new(),
            waiting: BTreeMap::new(),
            visible: 0,
            access_version: 0,
        }
    }

    pub(super) fn trie(&self) -> &Trie<Lease> {
        &self.trie
    }

    pub(super) fn access_version(&self) -> u64 {
        self.access_version
    }

    pub(super) fn held(&self, slot: &Slot) -> Option<&SlotState> {
        self.slots.get(slot)
    }

    pub(super) fn entry(&self, slot: &Slot) -> Option<&Entry> {
        self.held(slot).map(|held| &held.lease.entry)
    }

    /// The entries that were written on this replica.
    pub(super) fn local(&self) -> impl Iterator<Item = &Lease> {
        self.slots
            .values()
            .filter(|held| held.provenance != Provenance::Remote)
            .map(|held| &held.lease)
    }

    /// Every entry, tombstones and grants included.
    pub(super) fn all(&self) -> impl Iterator<Item = &Entry> {
        self.slots.values().map(|held| &held.lease.entry)
    }

    /// Puts `lease` in its slot, whatever is there.
    pub(super) fn insert(&mut self, now: Instant, mut lease: Lease, provenance: Provenance) {
        let (entry, slot) = (lease.entry.clone(), lease.entry.slot());
        let old = self.take(&slot);
        // An entry that expired before the one it replaced would let that one come back.
        lease.expires = lease.expires.max(old.as_ref().and_then(|old| old.lease.expires));
        let serial = self.record(|serial| Record::keep(&lease.to_wire(now), provenance, serial));
        self.clock = self.clock.max(entry.sequence().min(MAX_CLOCK));
        self.usage.add(entry.author(), Cost::of(&entry));
        self.expiries.extend(lease.expires.map(|at| (at, slot.clone())));
        self.trie.insert(entry.id(), lease.clone());
        self.slots.insert(SlotState { lease, provenance, serial, visible: false });

        self.note_object(&entry);

        let seen = old.filter(|old| old.visible).map(|old| old.lease.entry);
        if entry.header().governs() {
            self.govern(&entry);
        } else if entry.witness().is_none() && self.open(&entry) {
            self.present(&entry, seen.as_ref());
        } else if let Some(seen) = seen {
            self.report(&seen, entry.witness().map_or(Cause::Sealed, |_| Cause::Witnessed));
        }
    }

    /// Tells the store what `slot` holds, after something else was written there.
    pub(super) fn store_again(&mut self, now: Instant, slot: &Slot) {
        let kept = self.held(slot).map(|held| (held.lease.to_wire(now), held.provenance));
        self.record(|serial| match kept {
            Some((wire, provenance)) => Record::keep(&wire, provenance, serial),
            None => Record::delete(slot, serial),
        });
    }

    pub(super) fn next_expiry(&self) -> Option<Instant> {
        self.expiries.first().map(|(at, _)| *at)
    }

    pub(super) fn expire(&mut self, now: Instant) {
        while let Some((_, slot)) = self.expiries.first().filter(|(at, _)| *at <= now).cloned() {
            self.evict(&slot, Cause::Expired);
        }
    }

    /// How long `entry` lives after it is written, if not for ever.
    pub(super) fn full_life(&self, entry: &Entry) -> Option<Duration> {
        full_life(&self.definition, entry)
    }

    /// Notes that `entry` has come or gone, for whoever copies objects.
    pub(super) fn note_object(&mut self, entry: &Entry) {
        if let (Some(moved), Some(_)) = (&mut self.moved_objects, entry.object()) {
            moved.insert((entry.author(), entry.header().path.clone()));
        }
    }

    pub(super) fn is_visible(&self, slot: &Slot) -> bool {
        self.held(slot).is_some_and(|held| held.visible)
    }

    /// Tells readers of a value, a line or a removal, which replaces the entry that they have `seen`.
    fn present(&mut self, entry: &Entry, seen: Option<&Entry>) {
        match entry.header().previous() {
            _ if entry.is_tombstone() => self.report(entry, Cause::Removed),
            Some(previous) if seen.is_none() && !self.is_visible(&previous) => {
                self.waiting.entry(previous).or_default().insert(entry.slot());
            }
            _ => {
                let is_renewal = seen.is_some_and(|it| it.header().stamp == entry.header().stamp);
                self.reveal(entry.slot(), is_renewal);
            }
        }
    }

    /// Shows an entry to readers, and then every line that waited for it. If it is `known`, as a
    /// renewal is, readers get no change for the entry itself.
    fn reveal(&mut self, slot: Slot, mut known: bool) {
        let mut ready = VecDeque::from([slot]);
        while let Some(slot) = ready.pop_front() {
            let Some(held) = self.slots.get_mut(&slot) else { continue };
            held.visible = true;
            self.visible += 1;
            self.privacy.index.add(&held.lease.entry);
            if !std::mem::take(&mut known) {
                let change = Change::new(&held.lease.entry, Cause::Written);
                self.actions.push_back(Action::Changed(change));
            }
            ready.extend(self.waiting.remove(&slot).into_iter().flatten());
        }
    }

    /// Empties a slot for good.
    fn evict(&mut self, slot: &Slot, cause: Cause) {
        let Some(SlotState { lease: Lease { entry, .. }, visible, .. }) = self.take(slot) else {
            return;
        };
        self.record(|serial| Record::delete(slot, serial));
        // Without its tombstone, another author's older value is back in the merged view.
        let hid = *entry.body() == Body::Removed && self.can_read(&entry);
        let uncovers = hid && self.merged(&slot.path).is_some();
        if visible || uncovers {
            self.report(&entry, cause);
        }
    }

    fn take(&mut self, slot: &Slot) -> Option<SlotState> {
        let held = self.slots.remove(slot)?;
        let entry = &held.lease.entry;
        self.trie.remove(entry.id());
        self.usage.add(entry.author(), Cost::of(entry).freed());
        self.note_object(entry);
        if held.visible {
            self.visible -= 1;
            self.privacy.index.remove(entry);
        }
        if let Some(at) = held.lease.expires {
            self.expiries.remove(&(at, slot.clone()));
        }
        if let Some(previous) = entry.header().previous()
            && let Some(waiters) = self.waiting.get_mut(&previous)
            && waiters.remove(slot)
            && waiters.is_empty()
        {
            self.waiting.remove(&previous);
        }
        Some(held)
    }

    fn report(&mut self, entry: &Entry, cause: Cause) {
        self.actions.push_back(Action::Changed(Change::new(entry, cause)));
    }

    /// Gives the store a record, if there is a store, and returns its serial.
    fn record(&mut self, record: impl FnOnce(u64) -> Record) -> u64 {
        let Some(serial) = &mut self.serial else { return 0 };
        *serial += 1;
        self.actions.push_back(Action::Store(record(*serial)));
        *serial
    }
}

/// Grants never expire, so that writers do not depend on the owner staying online. A tombstone
/// gets a quarter more than the retention, to outlive every copy of its target.
pub(super) fn full_life(definition: &Definition, entry: &Entry) -> Option<Duration> {
    let retention = definition.retention().filter(|_| !entry.header().governs())?;
    Some(if entry.is_tombstone() { retention + retention / 4 } else { retention })
}
