//! Which objects a node has, and which of them anything still needs.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;

use bytes::Bytes;
use tracing::{debug, warn};

use super::{Reply, Store};
use crate::cipher::ObjectKey;
use crate::core::job::JobResult;
use crate::core::{Context, Job};
use crate::object::ObjectId;
use crate::storage::{Inventory, Storage, StoreError, Upload};

/// An object stays while it is pinned or held. Pins are stored, and holds are counted in memory.
#[derive(Default)]
pub(crate) struct Objects {
    whole: BTreeSet<ObjectId>,
    pinned: BTreeSet<ObjectId>,
    holds: BTreeMap<ObjectId, usize>,
    /// The keys of held objects that were sealed before any entry referred to them.
    keys: BTreeMap<ObjectId, ObjectKey>,
    /// Those that may be needed no longer.
    released: BTreeSet<ObjectId>,
    may_delete: bool,
    /// How many backups need every object to stay.
    pauses: usize,
    /// The jobs that wait for another to end, if one is running. Those that name, pin or delete an
    /// object run in order, so that a deletion cannot hit a later copy of the same object.
    waiting: Option<VecDeque<Job>>,
}

impl Objects {
    pub(super) fn new(Inventory { whole, partial, pinned, .. }: Inventory) -> Self {
        Self { released: &whole | &partial, whole, pinned, ..Self::default() }
    }

    pub(super) fn has(&self, id: ObjectId) -> bool {
        self.whole.contains(&id)
    }

    /// Keeps `id`, whole or in part, until it has been released as many times.
    pub(super) fn hold(&mut self, id: ObjectId) {
        *self.holds.entry(id).or_default() += 1;
    }

    pub(crate) fn release(&mut self, cx: &mut Context<'_>, id: ObjectId) {
        if let Some(holds @ 2..) = self.holds.get_mut(&id) {
            *holds -= 1;
            return;
        }
        self.holds.remove(&id);
        self.keys.remove(&id);
        if self.may_delete && self.released.is_empty() {
            Self::delete_soon(cx);
        }
        self.released.insert(id);
    }

    /// Remembers the key of a held object, for as long as it is held.
    pub(crate) fn set_key(&mut self, id: ObjectId, key: ObjectKey) {
        self.keys.insert(id, key);
    }

    pub(super) fn key(&self, id: ObjectId) -> Option<ObjectKey> {
        self.keys.get(&id).copied()
    }

    pub(super) fn start_deleting(&mut self, cx: &mut Context<'_>) {
        self.may_delete = true;
        Self::delete_soon(cx);
    }

    #[cfg_attr(target_family = "wasm", expect(dead_code))]
    pub(crate) fn pause_deletion(&mut self) {
        self.pauses += 1;
    }

    #[cfg_attr(target_family = "wasm", expect(dead_code))]
    pub(crate) fn resume_deletion(&mut self, cx: &mut Context<'_>) {
        self.pauses -= 1;
        Self::delete_soon(cx);
    }

    /// Makes an object of `bytes`. If that works, it is held once.
    pub(super) fn add_bytes(
        cx: &mut Context<'_>,
        bytes: Bytes,
        then: impl FnOnce(&mut Store, &mut Context<'_>, Result<ObjectId, StoreError>) + Send + 'static,
    ) {
        let write = move |storage: &dyn Storage| {
            let mut upload = storage.begin_object()?;
            upload.append(&bytes).map(|()| upload)
        };
        cx.submit(write, |store: &mut Store, cx, upload| match upload {
            Ok(upload) => Self::add(cx, upload, then),
            Err(error) => then(store, cx, Err(error)),
        });
    }

    /// Makes an object of a finished upload. If that works, it is held once.
    pub(crate) fn add(
        cx: &mut Context<'_>,
        mut upload: Box<dyn Upload>,
        then: impl FnOnce(&mut Store, &mut Context<'_>, Result<ObjectId, StoreError>) + Send + 'static,
    ) {
        let seal = move |_: &dyn Storage| upload.seal().map(|id| (id, upload));
        cx.submit(seal, |store: &mut Store, cx, sealed| {
            let (id, upload) = match sealed {
                Ok(sealed) => sealed,
                Err(error) => return then(store, cx, Err(error)),
            };
            store.objects.hold(id);
            store.objects.in_order(
                cx,
                move |_| upload.publish(id),
                move |store, cx, published| {
                    match published {
                        Ok(()) => _ = store.objects.whole.insert(id),
                        Err(_) => store.objects.release(cx, id),
                    }
                    then(store, cx, published.map(|()| id));
                },
            );
        });
    }

    /// A pinned object stays across restarts.
    pub(crate) fn set_pinned(
        &mut self,
        cx: &mut Context<'_>,
        id: ObjectId,
        pinned: bool,
        reply: Reply<()>,
    ) {
        self.hold(id);
        self.in_order(
            cx,
            move |storage| storage.set_pinned(id, pinned),
            move |store, cx, result| {
                if result.is_ok() {
                    let pins = &mut store.objects.pinned;
                    let _changed = if pinned { pins.insert(id) } else { pins.remove(&id) };
                }
                store.objects.release(cx, id);
                reply(cx, result.map_err(Into::into));
            },
        );
    }

    pub(super) fn in_order<T: JobResult>(
        &mut self,
        cx: &mut Context<'_>,
        work: impl FnOnce(&dyn Storage) -> T + Send + 'static,
        then: impl FnOnce(&mut Store, &mut Context<'_>, T) + Send + 'static,
    ) {
        let job = Job::new(cx.id(), work, |store: &mut Store, cx, result| {
            match store.objects.waiting.as_mut().and_then(VecDeque::pop_front) {
                Some(next) => cx.core.jobs.push_back(next),
                None => store.objects.waiting = None,
            }
            then(store, cx, result);
        });
        match &mut self.waiting {
            Some(waiting) => waiting.push_back(job),
            None => {
                self.waiting = Some(VecDeque::new());
                cx.core.jobs.push_back(job);
            }
        }
    }

    /// It waits for the pending events, since one may tell of an entry that needs the object.
    fn delete_soon(cx: &mut Context<'_>) {
        cx.defer(cx.id(), |store: &mut Store, cx| {
            // A closed store no longer learns what new entries refer to.
            if !store.is_closed() && store.objects.pauses == 0 {
                store.objects.delete_unneeded(cx);
            }
        });
    }

    fn delete_unneeded(&mut self, cx: &mut Context<'_>) {
        let mut unneeded = mem::take(&mut self.released);
        unneeded.retain(|id| !self.holds.contains_key(id) && !self.pinned.contains(id));
        if unneeded.is_empty() {
            return;
        }
        debug!("deleting {} objects that nothing refers to", unneeded.len());
        unneeded.iter().for_each(|id| _ = self.whole.remove(id));
        let delete = |storage: &dyn Storage| {
            unneeded.into_iter().try_for_each(|id| storage.delete_object(id))
        };
        self.in_order(cx, delete, |store, _, deleted| {
            if let (Err(error), false) = (deleted, store.is_closed()) {
                warn!("unused objects stay until the next start: {error}");
            }
        });
    }
}
