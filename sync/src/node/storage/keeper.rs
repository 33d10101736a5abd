//! The application behind a collection's handles: it hears the replica, and notes what to do.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::Arc;

use namecast_names::PublicKey;
use tokio::sync::{Notify, watch};
use tracing::debug;

use super::watchers::Watchers;
use crate::collection::{Cause, Change, Entry, Replica, SliceHash, WriteId};
use crate::core::{App, Context, Event};
use crate::node::library::{Library, Reservation};
use crate::object::{ObjectId, ObjectRef};
use crate::store::Records;

pub(super) struct Keeper {
    pub(super) slice: SliceHash,
    pub(super) watchers: Watchers,
    pub(super) unsaved: Unsaved,
    pub(super) objects: Objects,
    /// Whether the replica has caught up, and if so, whether with another.
    pub(super) synced: watch::Sender<Option<bool>>,
    /// Writes whose replication someone awaits.
    pub(super) awaited: BTreeMap<WriteId, watch::Sender<bool>>,
    /// Tells the writer that there is something to save, or a watcher to pause.
    pub(super) chores: Arc<Notify>,
}

/// What the replica holds and the store does not. A later record replaces an earlier one, so
/// however slow the disk, this is no larger than the replica.
#[derive(Clone, Default)]
pub(super) struct Unsaved {
    pub(super) records: Records,
    pub(super) serial: u64,
}

/// The objects that entries refer to, each held on the shelf.
pub(super) struct Objects {
    library: Library,
    by_place: BTreeMap<(PublicKey, String), Vec<ObjectRef>>,
    uses: BTreeMap<ObjectId, Uses>,
    /// Those that may not be here yet, the most promising first.
    pub(super) missing: VecDeque<ObjectRef>,
    pub(super) more_missing: Arc<Notify>,
}

#[derive(Default)]
struct Uses {
    entries: usize,
    room: Option<Reservation>,
}

impl Keeper {
    pub(super) fn new(slice: SliceHash, library: Library) -> Self {
        Self {
            slice,
            watchers: Watchers::default(),
            unsaved: Unsaved::default(),
            objects: Objects {
                library,
                by_place: BTreeMap::new(),
                uses: BTreeMap::new(),
                missing: VecDeque::new(),
                more_missing: Arc::default(),
            },
            synced: watch::Sender::new(None),
            awaited: BTreeMap::new(),
            chores: Arc::default(),
        }
    }

    /// Leaves the collection, and ends every wait on it.
    pub(super) fn leave(&mut self, cx: &mut Context<'_>) {
        cx.leave(self.slice);
        self.objects.by_place.clear();
        mem::take(&mut self.objects.uses)
            .into_keys()
            .for_each(|id| self.objects.library.release(id));
        self.watchers = Watchers::default();
        self.synced = watch::Sender::new(Some(false));
        self.awaited.clear();
    }

    fn on_change(&mut self, replica: &Replica, change: &Change) {
        self.objects.on_change(replica, change);
        if self.watchers.on_change(replica, change) {
            self.chores.notify_one();
        }
    }
}

impl App for Keeper {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let Some(replica) = cx.collection(self.slice) else { return };
        match event {
            Event::Changed { change, .. } => {
                if change.cause == Cause::Revoked && !replica.may_write(cx.key().public()) {
                    self.awaited.clear();
                }
                self.on_change(replica, &change);
            }
            Event::Synced { answered, .. } => drop(self.synced.send_replace(Some(answered))),
            Event::Replicated { write, .. } => {
                self.awaited.remove(&write).map(|done| done.send_replace(true));
            }
            Event::Store { record, .. } => {
                self.unsaved.records.insert(record.key, record.value);
                self.unsaved.serial = record.serial;
                self.chores.notify_one();
            }
            _ => {}
        }
    }
}

impl Unsaved {
    /// Takes back what could not be saved, under anything that has come since.
    pub(super) fn put_back(&mut self, mut older: Self) {
        older.records.append(&mut self.records);
        *self = Self { records: older.records, serial: self.serial.max(older.serial) };
    }
}

impl Objects {
    pub(super) fn is_used(&self, id: ObjectId) -> bool {
        self.uses.contains_key(&id)
    }

    /// A change does not say what it replaced, so this compares with what was there before.
    fn on_change(&mut self, replica: &Replica, Change { author, path, entry, .. }: &Change) {
        let brings_one = entry.as_ref().is_some_and(|entry| entry.object().is_some());
        if !brings_one && self.by_place.is_empty() {
            return;
        }
        let place = (*author, path.clone());
        let is_plain_line = !brings_one && entry.as_ref().is_some_and(Entry::is_line);
        if is_plain_line || !(brings_one || self.by_place.contains_key(&place)) {
            return;
        }
        let lines = replica.log(path).filter(|line| line.author() == *author);
        let now: Vec<_> =
            lines.chain(replica.get(*author, path)).filter_map(Entry::object).collect();
        now.iter().for_each(|object| self.add_use(object));
        let before = if now.is_empty() {
            self.by_place.remove(&place)
        } else {
            self.by_place.insert(place, now)
        };
        before.into_iter().flatten().for_each(|object| self.end_use(object.id()));
    }

    fn add_use(&mut self, object: &ObjectRef) {
        let uses = self.uses.entry(object.id()).or_default();
        uses.entries += 1;
        if uses.entries > 1 {
            return;
        }
        self.library.hold(object.id());
        if self.library.has(object.id()) {
            return;
        }
        uses.room = self.library.reserve(object.id());
        if uses.room.is_none() {
            return debug!("no room in memory for {object:?}, so it is fetched at each read");
        }
        self.missing.push_front(*object);
        self.more_missing.notify_one();
    }

    fn end_use(&mut self, id: ObjectId) {
        if let Some(Uses { entries: entries @ 2.., .. }) = self.uses.get_mut(&id) {
            *entries -= 1;
            return;
        }
        self.uses.remove(&id);
        self.library.release(id);
        if self.missing.len() > 2 * self.uses.len() {
            self.missing.retain(|object| self.uses.contains_key(&object.id()));
        }
    }
}
