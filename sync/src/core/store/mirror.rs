//! Holding the objects that entries refer to, and copying those that are not here yet.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use namecast_forwarder::{Backoff, Instant, Timers};
use namecast_names::PublicKey;
use tracing::{debug, warn};

use super::fetch::Fetch;
use super::objects::Objects;
use super::transfer::Holders;
use super::{Reply, Store};
use crate::collection::SliceHash;
use crate::core::{ClientId, Context};
use crate::error::Error;
use crate::object::{DownloadError, HashTree, ObjectId, ObjectRef, SEGMENT};
use crate::storage::{Inventory, StoreError, Upload};

/// The most objects of one collection that are being copied, or waiting to be tried again.
const MAX_COPIES: usize = 4;

const RETRY: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(30));

/// The most segments of other nodes' objects that a node without a disk copies: 64 MiB.
const MEMORY_SEGMENTS: u64 = (64 << 20) / SEGMENT;

#[derive(Default)]
pub(super) struct Mirror {
    collections: BTreeMap<SliceHash, References>,
    /// Two collections may refer to one object, and two copies would write one file.
    copies: BTreeMap<ObjectId, Copying>,
    attempts: u64,
    retries: Timers<SliceHash>,
    /// How much more may be copied, unless copies go to a disk, where each collection has a quota.
    free_segments: Option<u64>,
}

/// The objects that one collection's entries refer to.
#[derive(Default)]
struct References {
    by_place: BTreeMap<(PublicKey, String), Vec<ObjectRef>>,
    uses: BTreeMap<ObjectId, Uses>,
    /// Those that may not be here yet, the newest first.
    missing: VecDeque<ObjectRef>,
    failed: Vec<ObjectRef>,
    copying: usize,
    failures: u32,
}

#[derive(Default)]
struct Uses {
    entries: usize,
    reserved_segments: u64,
}

struct Copying {
    attempt: Attempt,
    fetch: Option<ClientId>,
}

/// One try at copying an object. What comes back from a cancelled one is ignored.
#[derive(Clone, Copy, PartialEq)]
struct Attempt {
    number: u64,
    slice: SliceHash,
    object: ObjectRef,
}

impl Mirror {
    pub(super) fn new(inventory: &Inventory) -> Self {
        let take_memory = !inventory.is_durable || inventory.objects_take_memory;
        let held = || inventory.whole.iter().map(|id| HashTree::new(id.len).segments()).sum();
        let free_segments = take_memory.then(|| MEMORY_SEGMENTS.saturating_sub(held()));
        Self { free_segments, ..Self::default() }
    }

    pub(super) fn refers_to(&self, slice: SliceHash, id: ObjectId) -> bool {
        self.collections.get(&slice).is_some_and(|references| references.uses.contains_key(&id))
    }

    pub(super) fn collection_of(&self, id: ObjectId) -> Option<SliceHash> {
        self.collections.keys().copied().find(|&slice| self.refers_to(slice, id))
    }

    /// A change does not say what it replaced, so this compares with what was there before.
    pub(super) fn on_change(
        &mut self,
        cx: &mut Context<'_>,
        objects: &mut Objects,
        slice: SliceHash,
        place: (PublicKey, String),
    ) {
        let Some(replica) = cx.collection(slice) else { return };
        let now = replica.objects_at(place.0, &place.1);
        now.iter().for_each(|object| self.add_use(objects, slice, object));
        let by_place = &mut self.collections.entry(slice).or_default().by_place;
        let before =
            if now.is_empty() { by_place.remove(&place) } else { by_place.insert(place, now) };
        before
            .into_iter()
            .flatten()
            .for_each(|object| self.end_use(cx, objects, slice, object.id()));
        self.advance(cx, objects, slice);
    }

    /// Lets go of all that a collection refers to.
    pub(super) fn remove(&mut self, cx: &mut Context<'_>, objects: &mut Objects, slice: SliceHash) {
        self.retries.set(slice, None);
        for (id, uses) in self.collections.remove(&slice).unwrap_or_default().uses {
            self.release(cx, objects, slice, id, &uses);
        }
    }

    pub(super) fn handle_timeout(&mut self, cx: &mut Context<'_>, objects: &mut Objects) {
        for slice in self.retries.take_due(cx.now()) {
            if let Some(References { missing, failed, .. }) = self.collections.get_mut(&slice) {
                missing.extend(failed.drain(..));
            }
            self.advance(cx, objects, slice);
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.retries.next_deadline()
    }

    fn add_use(&mut self, objects: &mut Objects, slice: SliceHash, object: &ObjectRef) {
        let (id, references) = (object.id(), self.collections.entry(slice).or_default());
        let uses = references.uses.entry(id).or_default();
        uses.entries += 1;
        if uses.entries > 1 {
            return;
        }
        objects.hold(id);
        if objects.has(id) {
            return;
        }
        if let Some(free) = &mut self.free_segments {
            let Some(left) = free.checked_sub(HashTree::new(id.len).segments()) else {
                return debug!("no room in memory for {object:?}, so it is fetched at each read");
            };
            (uses.reserved_segments, *free) = (*free - left, left);
        }
        references.missing.push_front(*object);
        // A new object does not wait for those that have failed.
        references.missing.extend(references.failed.pop());
    }

    fn end_use(
        &mut self,
        cx: &mut Context<'_>,
        objects: &mut Objects,
        slice: SliceHash,
        id: ObjectId,
    ) {
        let Some(References { uses, missing, .. }) = self.collections.get_mut(&slice) else {
            return;
        };
        if let Some(Uses { entries: entries @ 2.., .. }) = uses.get_mut(&id) {
            *entries -= 1;
            return;
        }
        let last = uses.remove(&id).unwrap_or_default();
        if missing.len() > 2 * uses.len() {
            missing.retain(|object| uses.contains_key(&object.id()));
        }
        self.release(cx, objects, slice, id, &last);
    }

    fn release(
        &mut self,
        cx: &mut Context<'_>,
        objects: &mut Objects,
        slice: SliceHash,
        id: ObjectId,
        uses: &Uses,
    ) {
        self.free_segments = self.free_segments.map(|free| free + uses.reserved_segments);
        let copy = self.copies.get(&id).filter(|copy| copy.attempt.slice == slice);
        if let Some(fetch) =
            copy.map(|copy| copy.attempt).and_then(|it| self.end_attempt(it)?.fetch)
        {
            cx.core.remove_app(cx.now(), fetch);
        }
        objects.release(cx, id);
    }

    /// Starts as many copies as may run.
    fn advance(&mut self, cx: &mut Context<'_>, objects: &mut Objects, slice: SliceHash) {
        while let Some(references) = self.collections.get_mut(&slice)
            && references.copying + references.failed.len() < MAX_COPIES
            && let Some(object) = references.missing.pop_front()
        {
            let id = object.id();
            if objects.has(id) || !references.uses.contains_key(&id) {
                continue;
            }
            if self.copies.contains_key(&id) {
                self.retry_later(cx, slice, object);
                continue;
            }
            (references.copying, self.attempts) = (references.copying + 1, self.attempts + 1);
            let attempt = Attempt { number: self.attempts, slice, object };
            self.copies.insert(id, Copying { attempt, fetch: None });
            let then = move |store: &mut Store, cx: &mut Context<'_>, resumed| {
                store.mirror.on_resumed(cx, &mut store.objects, attempt, resumed);
            };
            objects.in_order(cx, move |storage| storage.resume_object(id), then);
        }
    }

    fn on_resumed(
        &mut self,
        cx: &mut Context<'_>,
        objects: &mut Objects,
        attempt: Attempt,
        resumed: Result<(Box<dyn Upload>, u64), StoreError>,
    ) {
        let Attempt { slice, object, .. } = attempt;
        let Some(copy) = self.copies.get_mut(&object.id()).filter(|it| it.attempt == attempt)
        else {
            return;
        };
        match resumed {
            Ok(resumed) => {
                let holders = Holders { first: vec![object.holder], collection: Some(slice) };
                copy.fetch =
                    Fetch::into_storage(cx, object.id(), holders, resumed, attempt.on_fetched());
            }
            Err(error) => self.on_copied(cx, objects, attempt, Err(error.into())),
        }
    }

    fn on_copied(
        &mut self,
        cx: &mut Context<'_>,
        objects: &mut Objects,
        attempt: Attempt,
        result: Result<(), Error>,
    ) {
        let Attempt { slice, object, .. } = attempt;
        if self.end_attempt(attempt).is_none() {
            return;
        }
        match &result {
            Ok(()) => debug!("copied {object:?}"),
            Err(Error::Store(error)) => warn!("cannot keep a copy of {object:?}: {error}"),
            Err(error) => debug!("no copy yet of {object:?}: {error}"),
        }
        match result {
            Ok(()) => self.collections.entry(slice).or_default().failures = 0,
            Err(_) => self.retry_later(cx, slice, object),
        }
        self.advance(cx, objects, slice);
    }

    fn end_attempt(&mut self, attempt: Attempt) -> Option<Copying> {
        let id = attempt.object.id();
        self.copies.get(&id).filter(|copy| copy.attempt == attempt)?;
        self.collections.entry(attempt.slice).and_modify(|references| references.copying -= 1);
        self.copies.remove(&id)
    }

    fn retry_later(&mut self, cx: &mut Context<'_>, slice: SliceHash, object: ObjectRef) {
        let references = self.collections.entry(slice).or_default();
        references.failed.push(object);
        if !self.retries.is_set(&slice) {
            let wait = RETRY.delay(references.failures);
            references.failures = references.failures.saturating_add(1);
            self.retries.set(slice, Some(cx.now() + wait));
            cx.defer(cx.id(), |store: &mut Store, cx| store.set_alarm(cx));
        }
    }
}

impl Attempt {
    /// Stores what was fetched, and reports to the mirror.
    fn on_fetched(self) -> Reply<Box<dyn Upload>> {
        let report = move |store: &mut Store, cx: &mut Context<'_>, result| {
            store.mirror.on_copied(cx, &mut store.objects, self, result);
        };
        Box::new(move |cx, fetched| match fetched {
            Ok(upload) => Objects::add(cx, upload, move |store, cx, added| {
                let result = added.map_err(Error::from).and_then(|id| {
                    store.objects.release(cx, id);
                    // A crash may have torn the part that was resumed, which gives another object.
                    if id == self.object.id() {
                        Ok(())
                    } else {
                        Err(DownloadError::Unreachable.into())
                    }
                });
                report(store, cx, result);
            }),
            Err(error) => cx.defer(cx.id(), move |store, cx| report(store, cx, Err(error))),
        })
    }
}
