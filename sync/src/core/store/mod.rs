//! A node's store: which collections and objects it keeps, and when they are written.
//!
//! It is a built-in [`App`], and does no IO itself: all of that is [jobs](super::Job) on the
//! node's [`Storage`](crate::storage::Storage). So the async handles, applications and the
//! simulator all take the same path.

mod commit;
mod fetch;
mod keeping;
mod mirror;
mod objects;
mod retained;
mod sealing;
mod server;
mod transfer;
mod writer;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{Instant, Timers};
use namecast_names::Keypair;
use tracing::{debug, warn};

use self::commit::Commit;
pub(crate) use self::commit::Committed;
use self::fetch::Fetch;
use self::mirror::Mirror;
pub(crate) use self::objects::Objects;
use self::retained::RetainedTopics;
pub(crate) use self::sealing::SealingUpload;
use self::server::ObjectServer;
pub(crate) use self::transfer::{Holders, Transfer};
use self::writer::{Effect, Task, Writer};
use super::{App, ClientId, Context, Event};
use crate::collection::{Definition, Invite, Replica, SliceHash, Write};
use crate::error::Error;
use crate::object::{ObjectId, ObjectRef};
use crate::routing::KeepPrefixes;
use crate::storage::{Inventory, Membership, StoreError};

/// Time enough for a relay to hear of a new collection, join it and answer.
const ANSWER_TIME: Duration = Duration::from_secs(2);

/// Gets the result of an operation, once. The context is that of whoever ended the operation.
pub(crate) type Reply<T> = Box<dyn FnOnce(&mut Context<'_>, Result<T, Error>) + Send>;

type Postponed = Box<dyn FnOnce(&mut Store, &mut Context<'_>) + Send>;

/// Whether an application that joins a collection is told of the entries that are already there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replay {
    Entries,
    Nothing,
}

#[derive(Default)]
pub(crate) struct Store {
    phase: Phase,
    is_durable: bool,
    /// Own writes are numbered above this.
    sequence_floor: u64,
    collections: BTreeMap<SliceHash, Kept>,
    /// The deadline of each writer.
    deadlines: Timers<SliceHash>,
    /// The stored collections that have yet to be loaded before the store opens.
    loading: BTreeSet<SliceHash>,
    pub(crate) objects: Objects,
    mirror: Mirror,
    server: ObjectServer,
    retained: RetainedTopics,
    keep: KeepPrefixes,
    sweep_at: Option<Instant>,
}

enum Phase {
    /// The stored collections are being loaded, and operations wait.
    Opening(Vec<Postponed>),
    Open,
    /// The first operation to be refused gets the cause, if there is one.
    Closed(Option<Error>),
}

/// A collection stays while it is stored, has a user, or is kept for others.
struct Kept {
    writer: Writer,
    /// The applications that have joined it through the store.
    users: BTreeSet<ClientId>,
    /// Only others have asked for it. A reader joins a collection just as a writer does, and so
    /// does someone who mistypes a name. So it is stored only once it has an entry, and it goes
    /// if it is empty and unused.
    for_others: bool,
}

impl Default for Phase {
    fn default() -> Self {
        Self::Opening(Vec::new())
    }
}

impl Store {
    /// A store that also keeps the collections under `prefixes` that anyone joins.
    pub(crate) fn keeping(prefixes: KeepPrefixes) -> Self {
        Self { keep: prefixes, ..Self::default() }
    }

    pub(super) fn when_open<T: 'static>(
        &mut self,
        cx: &mut Context<'_>,
        reply: Reply<T>,
        operation: impl FnOnce(&mut Self, &mut Context<'_>, Reply<T>) + Send + 'static,
    ) {
        match &mut self.phase {
            Phase::Opening(waiting) => {
                waiting.push(Box::new(|store, cx| store.when_open(cx, reply, operation)));
            }
            Phase::Open => operation(self, cx, reply),
            Phase::Closed(cause) => reply(cx, Err(cause.take().unwrap_or(Error::Stopped))),
        }
        self.set_alarm(cx);
    }

    /// Refuses all further operations, and writes nothing more of its own accord.
    /// Applications can go on reading their collections.
    pub(crate) fn close(&mut self, cx: &mut Context<'_>) {
        self.phase = Phase::Closed(None);
        for &slice in self.collections.keys() {
            if cx.other_members(slice).next().is_some() {
                _ = cx.replica_mut(slice).map(Replica::detach);
            }
        }
    }

    /// How each collection was joined, but for empty ones that only others have named.
    pub(crate) fn memberships(&self, cx: &Context<'_>) -> Vec<Membership> {
        let listed = |(slice, kept): &(&SliceHash, &Kept)| {
            cx.collection(**slice).is_some_and(|replica| !kept.for_others || replica.slots() > 0)
        };
        self.collections
            .iter()
            .filter(listed)
            .map(|(_, it)| it.writer.membership().clone())
            .collect()
    }

    /// Whether a provisional write has just gone out, and word that it arrived may still come. A
    /// node that stopped now would defend it at its next start, perhaps against its successors.
    pub(crate) fn awaits_answer(&self, cx: &Context<'_>) -> bool {
        let awaits = |(&slice, kept): (&SliceHash, &Kept)| {
            kept.writer.committed_at().is_some_and(|at| cx.now() < at + ANSWER_TIME)
                && cx.collection(slice).is_some_and(Replica::has_provisional_writes)
        };
        self.is_durable && cx.links().next().is_some() && self.collections.iter().any(awaits)
    }

    /// Stores a collection, and makes the application `user` join it.
    pub(crate) fn join(
        &mut self,
        cx: &mut Context<'_>,
        definition: Definition,
        user: (ClientId, Replay),
        reply: Reply<()>,
    ) {
        if let Err(error) = definition.check() {
            return reply(cx, Err(error.into()));
        }
        let slice = definition.slice();
        self.add(Membership { definition, invite: None }, false)
            .writer
            .push(Task::Join(user, reply));
        self.advance(cx, slice);
    }

    /// Numbers, signs and stores `writes`, and only then shows them to the replica.
    pub(crate) fn commit(
        &mut self,
        cx: &mut Context<'_>,
        by: (SliceHash, ClientId),
        author: Keypair,
        writes: Vec<Write>,
        reply: Reply<Committed>,
    ) {
        let Some(reply) = self.check_user(cx, by, reply) else { return };
        let mut commit = Commit::new(author, writes, reply);
        for &id in &commit.objects {
            self.objects.hold(id);
            commit.keys.extend(self.object_key(cx, id).map(|key| (id, key)));
        }
        self.enqueue(cx, by.0, Task::Commit(commit));
    }

    /// Stores all that a replica holds, and remembers `invite` as a way to its other members.
    pub(crate) fn flush(
        &mut self,
        cx: &mut Context<'_>,
        slice: SliceHash,
        invite: Option<Invite>,
        reply: Reply<()>,
    ) {
        if self.collections.contains_key(&slice) {
            self.enqueue(cx, slice, Task::Flush(invite.map(Box::new), reply));
        } else {
            reply(cx, Err(Error::NotJoined(slice)));
        }
    }

    pub(crate) fn forget(
        &mut self,
        cx: &mut Context<'_>,
        by: (SliceHash, ClientId),
        reply: Reply<()>,
    ) {
        if let Some(reply) = self.check_user(cx, by, reply) {
            let users = self.collections[&by.0].users.clone();
            self.enqueue(cx, by.0, Task::Forget(users, reply));
        }
    }

    pub(super) fn on_left(&mut self, cx: &mut Context<'_>, slice: SliceHash, user: ClientId) {
        let has_rejoined =
            cx.core.clients.get(user).is_some_and(|it| it.collections.contains(&slice));
        if !has_rejoined
            && self.collections.get_mut(&slice).is_some_and(|it| it.users.remove(&user))
        {
            self.advance(cx, slice);
        }
    }

    /// Stores and pins an object.
    pub(super) fn put_object(
        &mut self,
        cx: &mut Context<'_>,
        bytes: Bytes,
        reply: Reply<ObjectId>,
    ) {
        Objects::add_bytes(cx, bytes, |store, cx, added| match added {
            Ok(id) => {
                store.objects.set_pinned(
                    cx,
                    id,
                    true,
                    Box::new(move |cx, it| reply(cx, it.map(|()| id))),
                );
                store.objects.release(cx, id);
            }
            Err(error) => reply(cx, Err(error.into())),
        });
    }

    pub(super) fn get_object(
        &mut self,
        cx: &mut Context<'_>,
        object: &ObjectRef,
        reply: Reply<Bytes>,
    ) {
        let (id, holders) = (object.id(), self.holders(cx, object));
        let transfer = Transfer::new(cx, id, 0, holders).opening(id, self.object_key(cx, id));
        Fetch::into_memory(cx, transfer, reply);
    }

    /// Whom to ask for `object`: this node if it can, its holder, and a collection that has it.
    pub(crate) fn holders(&self, cx: &Context<'_>, object: &ObjectRef) -> Holders {
        let local = self.objects.has(object.id()).then(|| cx.node());
        let first = local.into_iter().chain([object.holder]).collect();
        Holders { first, collection: self.mirror.collection_of(object.id()) }
    }

    /// Whether an entry of a collection refers to an object.
    pub(crate) fn refers_to(&self, slice: SliceHash, id: ObjectId) -> bool {
        self.mirror.refers_to(slice, id)
    }

    fn is_closed(&self) -> bool {
        matches!(self.phase, Phase::Closed(_))
    }

    fn on_inventory(&mut self, cx: &mut Context<'_>, inventory: Result<Inventory, StoreError>) {
        let mut inventory = match inventory {
            Ok(inventory) => inventory,
            Err(error) => return self.end_opening(cx, Phase::Closed(Some(error.into()))),
        };
        (self.is_durable, self.sequence_floor) = (inventory.is_durable, inventory.sequence_floor);
        self.mirror = Mirror::new(&inventory);
        for membership in mem::take(&mut inventory.memberships) {
            let slice = membership.definition.slice();
            self.add(membership, true);
            self.loading.insert(slice);
            self.advance(cx, slice);
        }
        self.objects = Objects::new(inventory);
        self.open_if_loaded(cx);
    }

    fn open_if_loaded(&mut self, cx: &mut Context<'_>) {
        if !matches!(self.phase, Phase::Opening(_)) || !self.loading.is_empty() {
            return;
        }
        debug!("the store is open, with {} collections", self.collections.len());
        cx.serve_under_node_key(ObjectRef::prefix(cx.root(), &cx.node()));
        // No object is deleted before every stored entry has had its chance to refer to it.
        self.objects.start_deleting(cx);
        if !self.keep.0.is_empty() {
            self.set_keep(cx, self.keep.clone());
        }
        self.end_opening(cx, Phase::Open);
    }

    fn end_opening(&mut self, cx: &mut Context<'_>, next: Phase) {
        if let Phase::Opening(waiting) = &mut self.phase {
            let waiting = mem::take(waiting);
            self.phase = next;
            waiting.into_iter().for_each(|operation| operation(self, cx));
        }
    }

    fn add(&mut self, membership: Membership, is_stored: bool) -> &mut Kept {
        let is_durable = self.is_durable;
        self.collections.entry(membership.definition.slice()).or_insert_with(|| Kept {
            writer: Writer::new(membership, is_durable, is_stored),
            users: BTreeSet::new(),
            for_others: false,
        })
    }

    /// Gives `reply` back if the application is in the collection, and otherwise fails it.
    fn check_user<T>(
        &self,
        cx: &mut Context<'_>,
        (slice, user): (SliceHash, ClientId),
        reply: Reply<T>,
    ) -> Option<Reply<T>> {
        if self.collections.get(&slice).is_some_and(|kept| kept.users.contains(&user)) {
            return Some(reply);
        }
        reply(cx, Err(Error::NotJoined(slice)));
        None
    }

    fn enqueue(&mut self, cx: &mut Context<'_>, slice: SliceHash, task: Task) {
        self.with_writer(cx, slice, |writer, _| writer.push(task));
    }

    fn with_writer(
        &mut self,
        cx: &mut Context<'_>,
        slice: SliceHash,
        call: impl FnOnce(&mut Writer, &mut Context<'_>),
    ) {
        if let Some(kept) = self.collections.get_mut(&slice) {
            call(&mut kept.writer, cx);
            self.advance(cx, slice);
        }
    }

    /// Lets a collection's writer go on, once the store has every record that the replica gave out.
    fn advance(&mut self, cx: &mut Context<'_>, slice: SliceHash) {
        cx.defer(cx.id(), move |store: &mut Self, cx| {
            let Some(kept) = store.collections.get_mut(&slice) else { return };
            let effect = kept.writer.poll(cx);
            store.deadlines.set(slice, kept.writer.deadline());
            if let Some(effect) = effect {
                store.on_effect(cx, slice, effect);
                store.advance(cx, slice);
            } else if kept.is_unwanted() {
                store.collections.remove(&slice);
                store.leave(cx, slice);
            }
            store.set_alarm(cx);
        });
    }

    fn on_effect(&mut self, cx: &mut Context<'_>, slice: SliceHash, effect: Effect) {
        let Some(kept) = self.collections.get_mut(&slice) else { return };
        match effect {
            Effect::Loaded => {
                if let Ok(replica) = cx.replica_mut(slice) {
                    replica.set_passive(kept.for_others);
                    replica.skip_to(self.sequence_floor);
                }
                self.retained.update(cx, slice, self.is_durable || kept.for_others);
                self.loading.remove(&slice);
                self.open_if_loaded(cx);
            }
            Effect::Unreadable(error) => {
                warn!("cannot load {:?}: {error}", kept.writer.membership().definition.name());
                self.collections.remove(&slice);
                self.leave(cx, slice);
                self.end_opening(cx, Phase::Closed(Some(error)));
            }
            Effect::Joined((user, replay), reply) => {
                let definition = kept.writer.membership().definition.clone();
                kept.for_others &= !self.is_durable;
                _ = cx.replica_mut(slice).map(|replica| replica.set_passive(false));
                kept.users
                    .extend(cx.core.run(user, |_, cx| cx.enter(definition, replay)).map(|_| user));
                reply(cx, Ok(()));
            }
            Effect::Forgotten(reply) => {
                kept.for_others = false;
                for user in mem::take(&mut kept.users) {
                    cx.core.run(user, |_, cx| cx.leave(slice));
                    cx.core.clients.notify(user, Event::Forgotten { slice });
                }
                if kept.is_unwanted() {
                    self.collections.remove(&slice);
                }
                // An application may have joined it while its records were being deleted.
                if cx.other_members(slice).next().is_some() {
                    _ = cx.replica_mut(slice).map(Replica::detach);
                }
                self.leave(cx, slice);
                reply(cx, Ok(()));
            }
            Effect::StoreValue(bytes) => Objects::add_bytes(cx, bytes, move |store, cx, added| {
                let added = added.map(|id| (id, None)).map_err(Error::from);
                store.with_writer(cx, slice, |writer, cx| writer.on_value_stored(cx, added));
            }),
            Effect::SealValue(value, author) => {
                Self::add_sealed(cx, value, author, move |store, cx, added| {
                    store.with_writer(cx, slice, |writer, cx| writer.on_value_stored(cx, added));
                })
            }
            Effect::Release(objects) => {
                objects.into_iter().for_each(|id| self.objects.release(cx, id))
            }
        }
    }

    fn leave(&mut self, cx: &mut Context<'_>, slice: SliceHash) {
        cx.leave(slice);
        self.retained.update(cx, slice, false);
        self.mirror.remove(cx, &mut self.objects, slice);
    }

    fn on_timer(&mut self, cx: &mut Context<'_>) {
        let now = cx.now();
        if self.sweep_at.take_if(|at| *at <= now).is_some() {
            self.sweep(cx);
        }
        for slice in self.deadlines.take_due(now) {
            self.advance(cx, slice);
        }
        self.mirror.handle_timeout(cx, &mut self.objects);
    }

    fn set_alarm(&self, cx: &mut Context<'_>) {
        let deadlines =
            [self.deadlines.next_deadline(), self.sweep_at, self.mirror.next_deadline()];
        if let Some(next) = deadlines.into_iter().flatten().min() {
            cx.wake_at(next);
        }
    }
}

impl App for Store {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            _ if self.is_closed() => {}
            Event::Start => {
                cx.core.clients.store = Some(cx.id());
                cx.submit(|storage| storage.inventory(), Self::on_inventory);
            }
            Event::Timer => {
                self.on_timer(cx);
                // Those who were due have been told, but have yet to run.
                cx.defer(cx.id(), |store: &mut Self, cx| store.set_alarm(cx));
            }
            Event::Store { slice, record } => {
                if let Some(Kept { writer, .. }) = self.collections.get_mut(&slice)
                    && writer.on_record(cx.now(), record)
                {
                    self.deadlines.set(slice, writer.deadline());
                    self.set_alarm(cx);
                }
            }
            Event::Changed { slice, .. } => {
                let for_others = self.collections.get(&slice).is_some_and(|it| it.for_others);
                self.retained.update(cx, slice, self.is_durable || for_others);
            }
            Event::ObjectsChanged { slice, author, path } => {
                self.mirror.on_change(cx, &mut self.objects, slice, (author, path));
            }
            Event::Interest(interest) => self.server.on_interest(cx, &self.objects, &interest),
            Event::Offered(definition) if self.keep.cover(&definition) => {
                self.on_offer(cx, definition);
                self.set_alarm(cx);
            }
            _ => {}
        }
    }
}

impl Kept {
    fn is_unwanted(&self) -> bool {
        self.writer.is_idle()
            && !self.writer.is_stored()
            && self.users.is_empty()
            && !self.for_others
    }
}
