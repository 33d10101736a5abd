//! The entries that a replica holds, with the trie and the indexes over them.
//!
//! The set reports each change to readers and to the store. What may enter is its caller's choice.

mod access;
mod bulk;
mod keys;
mod paging;
mod provisional;
mod slots;
mod trims;
mod view;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::PublicKey;

use self::paging::Paging;
use self::provisional::Provisional;
pub(super) use self::slots::Held;
use self::slots::{SlotState, Slots};
use self::trims::Trims;
use super::action::{Action, Cause, Change};
use super::definition::Definition;
use super::entry::{Body, Entry, Slot};
use super::hash::SliceHash;
use super::private::Privacy;
use super::quota::{Cost, Limits, Usage};
use super::record::{Lease, Provenance, Record, WireEntry};
use super::row::{Form, Row};
use super::symbols::Symbols;
use crate::trie::{Hash, ShortKey, Trie};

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
    trie: Trie<Row>,
    symbols: Symbols,
    paging: Paging,
    expiries: BTreeSet<(Instant, Hash)>,
    /// Lines that readers do not see yet, by the line that they wait for.
    waiting: BTreeMap<Slot, BTreeSet<Slot>>,
    trims: Trims,
    /// How many entries readers see.
    visible: usize,
    /// Counts changes to the grants. After one, a trie that had nothing new may have something.
    access_version: u64,
}

/// What a slot held.
struct Taken {
    expires: Option<Instant>,
    visible: bool,
    /// None if the store has failed to give it back.
    entry: Option<Entry>,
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
            symbols: Symbols::default(),
            paging: Paging::default(),
            expiries: BTreeSet::new(),
            waiting: BTreeMap::new(),
            trims: Trims::default(),
            visible: 0,
            access_version: 0,
        }
    }

    pub(super) fn trie(&self) -> &Trie<Row> {
        &self.trie
    }

    pub(super) fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    pub(super) fn access_version(&self) -> u64 {
        self.access_version
    }

    pub(super) fn held(&self, slot: &Slot) -> Option<Held<'_>> {
        self.slots.get(slot)
    }

    /// The entries that were written on this replica.
    pub(super) fn local(&self) -> impl Iterator<Item = &Row> {
        let local = self.slots.iter().filter(|held| held.state.provenance != Provenance::Remote);
        local.map(|held| held.row)
    }

    /// Every entry, tombstones and grants included.
    pub(super) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.slots.iter().map(|held| held.row)
    }

    /// The entry of a row that is or was in the set, as it travels.
    pub(super) fn wire(&self, now: Instant, row: &Row) -> Option<WireEntry> {
        Some(Lease { entry: self.peek(row).ok()?, expires: row.expires() }.to_wire(now))
    }

    /// Puts `lease` in its slot, whatever is there.
    pub(super) fn insert(&mut self, now: Instant, mut lease: Lease, provenance: Provenance) {
        let (entry, old) = (lease.entry.clone(), self.take(&lease.entry.slot()));
        // An entry that expired before the one it replaced would let that one come back.
        lease.expires = lease.expires.max(old.as_ref().and_then(|old| old.expires));
        let serial = self.record(|serial| Record::keep(&lease.to_wire(now), provenance, serial));
        let row = Row::new(&entry, self.usage.shared(entry.author()), lease.expires);
        self.paging.on_written(&row, serial);
        self.clock = self.clock.max(entry.sequence().min(MAX_CLOCK));
        self.usage.add(row.shared_author(), Cost::of(&entry));
        self.expiries.extend(row.expires().map(|at| (at, row.id())));
        self.trie.insert(row.clone());
        self.symbols.toggle(ShortKey::of(&row.id()));
        self.symbols.grow_to(&self.trie);
        let governs = entry.header().governs();
        let readable = !governs && entry.witness().is_none() && self.open(&entry);
        let state = SlotState { readable, ..SlotState::new(Some(entry.clone()), provenance) };
        self.slots.insert(row, state);
        self.note_object(&entry);

        let seen = old.filter(|old| old.visible).and_then(|old| old.entry);
        if governs {
            self.govern(&entry);
        } else if readable {
            self.present(&entry, seen.as_ref());
        } else if entry.is_trim() {
            if let Some(lost) = self.on_trim(&entry).or(seen) {
                self.report(&lost, Cause::Trimmed);
            }
        } else if let Some(seen) = seen {
            self.report(&seen, entry.witness().map_or(Cause::Sealed, |_| Cause::Witnessed));
        }
    }

    /// Tells the store what `slot` holds, after something else was written there.
    pub(super) fn store_again(&mut self, now: Instant, slot: &Slot) {
        let Some(held) = self.held(slot) else {
            self.record(|serial| Record::delete(slot, serial));
            return;
        };
        let Ok(entry) = self.load(held).cloned() else { return };
        let (row, provenance) = (held.row.clone(), held.state.provenance);
        let wire = Lease { entry, expires: row.expires() }.to_wire(now);
        let serial = self.record(|serial| Record::keep(&wire, provenance, serial));
        self.paging.on_written(&row, serial);
    }

    pub(super) fn next_expiry(&self) -> Option<Instant> {
        self.expiries.first().map(|(at, _)| *at)
    }

    pub(super) fn expire(&mut self, now: Instant) {
        while let Some((_, id)) = self.expiries.first().filter(|(at, _)| *at <= now) {
            let slot = self.trie.get(id).expect("an expiry leaves with its row").slot();
            self.evict(&slot, Cause::Expired);
        }
    }

    /// How long `entry` lives after it is written, if not for ever.
    pub(super) fn full_life(&self, entry: &Entry) -> Option<Duration> {
        full_life(&self.definition, entry)
    }

    /// Notes that `entry` has come or gone, for whoever copies objects.
    fn note_object(&mut self, entry: &Entry) {
        if let (Some(moved), Some(_)) = (&mut self.moved_objects, entry.object()) {
            moved.insert(object_place(entry));
        }
    }

    /// From now on, notes where objects come and go, beginning with those that it has.
    pub(super) fn watch_objects(&mut self) {
        let entries = self.slots.iter().filter_map(Held::resident);
        let places = entries.filter(|entry| entry.object().is_some()).map(object_place);
        self.moved_objects.get_or_insert_default().extend(places);
    }

    pub(super) fn is_visible(&self, slot: &Slot) -> bool {
        self.held(slot).is_some_and(|held| held.state.visible)
    }

    /// Tells readers of a value, a line or a removal, which replaces the entry that they have `seen`.
    fn present(&mut self, entry: &Entry, seen: Option<&Entry>) {
        match entry.header().previous() {
            _ if entry.is_tombstone() => self.report(entry, Cause::Removed),
            Some(previous)
                if seen.is_none()
                    && !self.is_visible(&previous)
                    && !self.trims.includes(&previous) =>
            {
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
            let Some(state) = self.slots.get_mut(&slot).filter(|it| !it.visible) else { continue };
            state.visible = true;
            self.visible += 1;
            if let Some(entry) = self.entry(&slot).cloned() {
                self.privacy.index.add(&entry);
                if !std::mem::take(&mut known) {
                    self.report(&entry, Cause::Written);
                }
            }
            ready.extend(self.waiting.remove(&slot).into_iter().flatten());
        }
    }

    /// Empties a slot for good.
    fn evict(&mut self, slot: &Slot, cause: Cause) {
        let Some(Taken { entry, visible, .. }) = self.take(slot) else { return };
        self.record(|serial| Record::delete(slot, serial));
        let Some(entry) = entry else { return };
        // Without its tombstone, another author's older value is back in the merged view.
        let hid = *entry.body() == Body::Removed && self.can_read(&entry);
        let uncovers = hid && self.merged(&slot.path).is_some();
        if visible || uncovers {
            self.report(&entry, cause);
        }
    }

    fn take(&mut self, slot: &Slot) -> Option<Taken> {
        // Its record is about to go, so this is the last chance to read it.
        let entry = self.peek(self.held(slot)?.row).ok();
        let (row, SlotState { visible, .. }) = self.slots.remove(slot)?;
        self.trie.remove(row.id());
        self.symbols.toggle(ShortKey::of(&row.id()));
        self.paging.on_removed(&row);
        if row.form() == Form::Trim {
            self.trims.remove(slot);
        }
        self.usage.add(row.shared_author(), entry.as_ref().map_or(row.cost(), Cost::of).freed());
        self.visible -= usize::from(visible);
        if let Some(at) = row.expires() {
            self.expiries.remove(&(at, row.id()));
        }
        if let Some(entry) = &entry {
            row.depart(entry);
            self.note_object(entry);
            if visible {
                self.privacy.index.remove(entry);
            }
            if let Some(previous) = entry.header().previous()
                && let Some(waiters) = self.waiting.get_mut(&previous)
                && waiters.remove(slot)
                && waiters.is_empty()
            {
                self.waiting.remove(&previous);
            }
        }
        Some(Taken { expires: row.expires(), visible, entry })
    }

    fn report(&mut self, entry: &Entry, cause: Cause) {
        self.actions.push_back(Action::Changed(Change::new(entry, cause)));
    }

    /// Gives the store a record, if there is a store, and returns its serial.
    fn record(&mut self, record: impl FnOnce(u64) -> Record) -> Option<u64> {
        let serial = self.serial.as_mut()?;
        *serial += 1;
        self.actions.push_back(Action::Store(record(*serial)));
        self.serial
    }
}

fn object_place(entry: &Entry) -> (PublicKey, String) {
    (entry.author(), entry.header().path.clone())
}

/// Grants never expire, so that writers do not depend on the owner staying online. A tombstone
/// gets a quarter more than the retention, to outlive every copy of its target.
pub(super) fn full_life(definition: &Definition, entry: &Entry) -> Option<Duration> {
    let retention = definition.retention().filter(|_| !entry.header().governs())?;
    Some(if entry.is_tombstone() { retention + retention / 4 } else { retention })
}
