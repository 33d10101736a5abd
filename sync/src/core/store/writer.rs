//! The one writer of a collection's records.
//!
//! An own write is numbered, signed, stored and only then shown to the replica, which advertises
//! it. So nobody ever sees a write that fails, or one that a crash would make its author forget.

use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::Keypair;
use tracing::{debug, warn};

use super::commit::{Commit, Committed};
use super::sealing::Added;
use super::{Replay, Reply, Store};
use crate::collection::{
    Batch, CollectionError, Draft, Invite, Record, Replica, SliceHash, StoredEntries, Value,
    WriteId,
};
use crate::core::job::JobResult;
use crate::core::{ClientId, Context};
use crate::error::Error;
use crate::object::ObjectId;
use crate::storage::{Membership, Records, Storage, StoreError};

/// The most commits that share one transaction.
const MAX_GROUP: usize = 256;

/// How long other replicas' entries wait for more, since a transaction costs much the same for many.
const GATHER: Duration = Duration::from_millis(50);

/// While they keep coming, they wait this many times as long as the last transaction took, up to
/// [`MAX_GATHER`]. That leaves most of a core to their signatures.
const PAUSE_FACTOR: u32 = 3;
const MAX_GATHER: Duration = Duration::from_millis(500);

/// The wait before trying storage that has failed.
const RETRY: Duration = Duration::from_secs(2);

/// How long a write to a private collection waits for its key, and how often it looks.
const KEY_PATIENCE: Duration = Duration::from_secs(10);
const KEY_RECHECK: Duration = Duration::from_millis(20);

/// Does its tasks in order, with at most one job in flight.
pub(super) struct Writer {
    slice: SliceHash,
    membership: Membership,
    is_durable: bool,
    /// Whether storage has the membership. If not, it gets it with the first record.
    is_stored: bool,
    is_loaded: bool,
    is_busy: bool,
    is_failing: bool,
    tasks: VecDeque<Task>,
    /// Commits that wait for a key, and when to try them again. Other tasks go on meanwhile.
    postponed: Option<(Instant, Vec<Commit>)>,
    effects: VecDeque<Effect>,
    unsaved: Unsaved,
    save_at: Option<Instant>,
    committed_at: Option<Instant>,
}

pub(super) enum Task {
    /// Stores the collection even if it is empty.
    Join((ClientId, Replay), Reply<()>),
    Commit(Commit),
    /// Stores all that the replica holds, and an invite to remember.
    Flush(Option<Box<Invite>>, Reply<()>),
    /// With the applications that will be made to leave.
    Forget(BTreeSet<ClientId>, Reply<()>),
}

/// What the writer needs of the rest of the store.
pub(super) enum Effect {
    Loaded,
    /// The collection cannot be loaded, and the writer has failed all its tasks.
    Unreadable(Error),
    Joined((ClientId, Replay), Reply<()>),
    Forgotten(Reply<()>),
    /// Make an object of this, and give it to [`Writer::on_value_stored`].
    StoreValue(Bytes),
    /// The same for a private collection, with the author of the value.
    SealValue(Value, Keypair),
    /// A commit no longer holds these.
    Release(Vec<ObjectId>),
}

/// What the replica holds and storage does not. A later record replaces an earlier one, so
/// however slow the disk, this is no larger than the replica.
#[derive(Default)]
struct Unsaved {
    records: Records,
    serial: u64,
}

impl Writer {
    pub(super) fn new(membership: Membership, is_durable: bool, is_stored: bool) -> Self {
        Self {
            slice: membership.definition.slice(),
            membership,
            is_durable,
            is_stored,
            is_loaded: false,
            is_busy: false,
            is_failing: false,
            tasks: VecDeque::new(),
            postponed: None,
            effects: VecDeque::new(),
            unsaved: Unsaved::default(),
            save_at: None,
            committed_at: None,
        }
    }

    pub(super) fn membership(&self) -> &Membership {
        &self.membership
    }

    pub(super) fn is_stored(&self) -> bool {
        self.is_stored
    }

    pub(super) fn committed_at(&self) -> Option<Instant> {
        self.committed_at
    }

    pub(super) fn is_idle(&self) -> bool {
        !self.is_busy && self.tasks.is_empty() && self.postponed.is_none()
    }

    pub(super) fn push(&mut self, task: Task) {
        self.tasks.push_back(task);
    }

    /// Takes a record that the replica gave out. Returns whether that changed the deadline.
    pub(super) fn on_record(&mut self, now: Instant, record: Record) -> bool {
        if !self.is_loaded {
            return false;
        }
        self.unsaved.records.insert(record.key, record.value);
        self.unsaved.serial = record.serial;
        let is_first = self.save_at.is_none();
        self.save_at.get_or_insert(now + GATHER);
        is_first
    }

    /// When to [`poll`](Self::poll), if nothing else happens.
    pub(super) fn deadline(&self) -> Option<Instant> {
        let retry_at = self.postponed.as_ref().map(|(at, _)| *at);
        self.save_at.into_iter().chain(retry_at).min().filter(|_| !self.is_busy)
    }

    /// Starts whatever is next, and returns what the store has to do for it.
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Option<Effect> {
        while self.effects.is_empty() && !self.is_busy {
            if !self.is_loaded {
                self.load(cx);
            } else if self.postponed.as_ref().is_some_and(|(at, _)| *at <= cx.now()) {
                self.resume_postponed();
            } else if let Some(task) = self.tasks.pop_front() {
                self.start(cx, task);
            } else if self.save_at.is_some_and(|at| at <= cx.now()) {
                self.save_in_background(cx);
            } else {
                break;
            }
        }
        self.effects.pop_front()
    }

    pub(super) fn on_value_stored(&mut self, cx: &mut Context<'_>, stored: Added) {
        self.is_busy = false;
        let Some(Task::Commit(mut commit)) = self.tasks.pop_front() else {
            unreachable!("the writer waits, with the commit first in its queue");
        };
        match stored {
            Ok((id, key)) => {
                *commit.unfit_value(&self.membership.definition).expect("it was just stored") =
                    Value::Object(id.at(cx.node()));
                commit.objects.push(id);
                commit.keys.extend(key.map(|key| (id, key)));
                self.tasks.push_front(Task::Commit(commit));
            }
            Err(error) => self.end(cx, commit, Err(error)),
        }
    }

    fn start(&mut self, cx: &mut Context<'_>, task: Task) {
        match task {
            Task::Join(user, reply) if self.is_stored || !self.is_durable => {
                self.effects.push_back(Effect::Joined(user, reply));
            }
            Task::Join(user, reply) => {
                self.save(cx, Some(self.membership.clone()), None, move |writer, cx, saved| {
                    match saved {
                        Ok(_) => writer.effects.push_back(Effect::Joined(user, reply)),
                        Err(error) => reply(cx, Err(error.into())),
                    }
                });
            }
            Task::Commit(commit) => self.commit(cx, commit),
            Task::Flush(invite, reply) => {
                let membership = invite.map(|invite| self.remembering(*invite));
                let membership = membership.filter(|it| *it != self.membership);
                self.save(cx, membership, None, |_, cx, saved| {
                    reply(cx, saved.map(drop).map_err(Into::into))
                });
            }
            Task::Forget(users, reply) => {
                let slice = self.slice;
                let lingers = self.membership.definition.retention().is_some();
                if lingers || cx.other_members(slice).any(|member| !users.contains(&member)) {
                    _ = cx.replica_mut(slice).map(Replica::detach);
                }
                self.submit(
                    cx,
                    move |storage| storage.forget(slice),
                    |writer, cx, result| match result {
                        Ok(()) => writer.on_forgotten(cx, reply),
                        Err(error) => reply(cx, Err(error.into())),
                    },
                );
            }
        }
    }

    fn load(&mut self, cx: &mut Context<'_>) {
        let (slice, now, definition) = (self.slice, cx.now(), self.membership.definition.clone());
        let load = move |storage: &dyn Storage| {
            let mut stored = Ok(StoredEntries::new(now, definition, storage.reader(slice)));
            storage.load(slice, &mut |value, age| {
                if let Ok(Err(error)) = stored.as_mut().map(|stored| stored.add(value, age)) {
                    stored = Err(error);
                }
            })?;
            Ok(stored)
        };
        self.submit(
            cx,
            load,
            |writer, cx, loaded: Result<Result<_, CollectionError>, StoreError>| {
                let restored = loaded.map(|stored| writer.restore(cx, stored?));
                let error = || match restored.clone() {
                    Ok(restored) => restored.err().map(Error::from),
                    Err(error) => Some(error.into()),
                };
                if error().is_some() {
                    writer.fail_tasks(cx, || error().expect("it has failed"), |_| true);
                }
                writer.effects.push_back(error().map_or(Effect::Loaded, Effect::Unreadable));
            },
        );
    }

    fn restore(
        &mut self,
        cx: &mut Context<'_>,
        stored: StoredEntries,
    ) -> Result<(), CollectionError> {
        cx.join_quietly(self.membership.definition.clone());
        self.invite().inspect(|invite| cx.present(invite));
        let (now, has_readers) = (cx.now(), cx.other_members(self.slice).next().is_some());
        let replica = cx.replica_mut(self.slice).expect("it was just joined");
        if self.is_durable {
            replica.restore_decoded(now, stored, has_readers)?;
        }
        replica.watch_objects();
        self.is_loaded = true;
        Ok(())
    }

    /// Commits `first` together with those behind it that it can share a transaction with.
    fn commit(&mut self, cx: &mut Context<'_>, mut first: Commit) {
        if self.lacks_key(cx, &mut first) || self.postponed.is_some() {
            return self
                .postponed
                .get_or_insert((cx.now() + KEY_RECHECK, Vec::new()))
                .1
                .push(first);
        }
        let definition = &self.membership.definition;
        if let Some(value) = first.unfit_value(definition).cloned() {
            self.effects.push_back(match value {
                Value::Inline(bytes) if !definition.is_private() => Effect::StoreValue(bytes),
                value => Effect::SealValue(value, first.author.clone()),
            });
            self.tasks.push_front(Task::Commit(first));
            self.is_busy = true;
            return;
        }
        let mut group = vec![first];
        while group.len() < MAX_GROUP
            && let Some(Task::Commit(next)) = self.tasks.pop_front_if(|next| {
                if let Task::Commit(next) = next { group[0].takes(next, definition) } else { false }
            })
        {
            group.push(next);
        }
        let author = group[0].author.clone();
        let writes = match &mut group[..] {
            [only] => mem::take(&mut only.writes),
            several => several.iter().flat_map(|commit| commit.writes.clone()).collect(),
        };
        let keys = group.iter().flat_map(|commit| commit.keys.clone()).collect();
        let replica = cx.replica_mut(self.slice);
        let draft =
            replica.and_then(|it| Ok(it.draft_with_objects(author.public(), writes, &keys)?));
        match draft {
            Ok(draft) => {
                let draft = cx.core.forwarder().wall_clock().into_iter().fold(draft, Draft::dated);
                self.save(cx, None, Some((draft, author.clone())), move |writer, cx, saved| {
                    let apply = |batch: Option<Batch>| {
                        let (now, batch) = (cx.now(), batch.expect("it had a draft"));
                        Ok(cx.replica_mut(writer.slice)?.commit(now, &author, batch))
                    };
                    let result = saved.map_err(Error::from).and_then(apply);
                    writer.end_group(cx, group, result);
                })
            }
            Err(error) => self.end_group(cx, group, Err(error)),
        }
    }

    /// Whether `commit` had better wait. A replica that is catching up may be about to learn of a
    /// revocation, and its key would then be one that the removed member has.
    fn lacks_key(&self, cx: &mut Context<'_>, commit: &mut Commit) -> bool {
        let now = cx.now();
        let is_patient = now < *commit.first_tried.get_or_insert(now) + KEY_PATIENCE;
        self.membership.definition.is_private()
            && cx.replica_mut(self.slice).is_ok_and(|replica| {
                if is_patient && !replica.is_synced() {
                    return true;
                }
                // A new epoch's records have to come first, so that they are stored with the write.
                replica.prepare(now, &commit.author)
                    || (is_patient && replica.awaits_key(commit.author.public()))
            })
    }

    fn resume_postponed(&mut self) {
        for commit in self.postponed.take().into_iter().flat_map(|(_, commits)| commits).rev() {
            self.tasks.push_front(Task::Commit(commit));
        }
    }

    fn end_group(
        &mut self,
        cx: &mut Context<'_>,
        mut group: Vec<Commit>,
        result: Result<WriteId, Error>,
    ) {
        match result {
            Ok(write) => group.into_iter().for_each(|commit| self.end(cx, commit, Ok(write))),
            Err(error) if group.len() == 1 => self.end(cx, group.remove(0), Err(error)),
            Err(_) => {
                // No write suffers for another's fault.
                for commit in group.into_iter().rev() {
                    self.tasks.push_front(Task::Commit(Commit { goes_alone: true, ..commit }));
                }
            }
        }
    }

    fn end(&mut self, cx: &mut Context<'_>, commit: Commit, result: Result<WriteId, Error>) {
        let Commit { objects, reply, .. } = commit;
        match &result {
            Ok(_) => self.committed_at = Some(cx.now()),
            Err(error) => {
                debug!("a write to {:?} failed: {error}", self.membership.definition.name())
            }
        }
        self.effects.extend((!objects.is_empty()).then(|| Effect::Release(objects.clone())));
        reply(cx, result.map(|write| Committed { write, objects }));
    }

    /// Signs `own`, and stores it in one transaction with `membership` and all that is unsaved.
    fn save(
        &mut self,
        cx: &mut Context<'_>,
        membership: Option<Membership>,
        own: Option<(Draft, Keypair)>,
        then: impl FnOnce(&mut Self, &mut Context<'_>, Result<Option<Batch>, StoreError>)
        + Send
        + 'static,
    ) {
        let (slice, is_durable, unsaved) =
            (self.slice, self.is_durable, mem::take(&mut self.unsaved));
        self.save_at = None;
        let is_first = !self.is_stored && (own.is_some() || !unsaved.records.is_empty());
        let membership = membership.or_else(|| is_first.then(|| self.membership.clone()));
        let work = move |storage: &dyn Storage| {
            let batch = own.map(|(draft, author)| draft.sign(&author));
            let mut records = unsaved.records.clone();
            let own = batch.iter().filter(|_| is_durable).flat_map(Batch::records);
            records.extend(own.map(|record| (record.key, record.value)));
            let is_needed = is_durable && (membership.is_some() || !records.is_empty());
            let written =
                if is_needed { storage.write(slice, membership.as_ref(), records) } else { Ok(()) };
            (written.map(|()| batch), (membership, unsaved))
        };
        self.submit(cx, work, |writer, cx, (saved, (membership, unsaved))| {
            match saved {
                Ok(_) => writer.on_saved(cx, membership, unsaved.serial),
                Err(_) => writer.put_back(cx.now(), unsaved),
            }
            then(writer, cx, saved);
        });
    }

    fn on_saved(&mut self, cx: &mut Context<'_>, membership: Option<Membership>, serial: u64) {
        if let Some(membership) = membership {
            (self.membership, self.is_stored) = (membership, self.is_durable);
        }
        let now = cx.now();
        if let Ok(replica) = cx.replica_mut(self.slice) {
            replica.stored(now, serial);
        }
    }

    /// Takes back what could not be saved, under anything that has come since.
    fn put_back(&mut self, now: Instant, mut older: Unsaved) {
        older.records.append(&mut self.unsaved.records);
        self.save_at = (!older.records.is_empty()).then_some(now + RETRY);
        self.unsaved = Unsaved { serial: self.unsaved.serial.max(older.serial), ..older };
    }

    fn save_in_background(&mut self, cx: &mut Context<'_>) {
        let started = cx.now();
        self.save(cx, None, None, move |writer, cx, saved| {
            let pause = MAX_GATHER.min((cx.now() - started) * PAUSE_FACTOR);
            writer.save_at = writer.save_at.map(|at| at.max(cx.now() + pause));
            let was_failing = mem::replace(&mut writer.is_failing, saved.is_err());
            if let (Err(error), false) = (saved, was_failing) {
                warn!("entries from other replicas wait in memory: {error}");
            }
        });
    }

    /// A join that is waiting starts the collection afresh. No other task can be done.
    fn on_forgotten(&mut self, cx: &mut Context<'_>, reply: Reply<()>) {
        let slice = self.slice;
        self.fail_tasks(cx, || Error::NotJoined(slice), |task| !matches!(task, Task::Join(..)));
        (self.membership.invite, self.unsaved, self.save_at) = (None, Unsaved::default(), None);
        (self.is_stored, self.is_loaded) = (false, false);
        self.effects.push_back(Effect::Forgotten(reply));
    }

    fn fail_tasks(
        &mut self,
        cx: &mut Context<'_>,
        error: impl Fn() -> Error,
        which: fn(&Task) -> bool,
    ) {
        self.resume_postponed();
        for task in mem::take(&mut self.tasks) {
            match task {
                _ if !which(&task) => self.tasks.push_back(task),
                Task::Commit(commit) => self.end(cx, commit, Err(error())),
                Task::Join(_, reply) | Task::Flush(_, reply) | Task::Forget(_, reply) => {
                    reply(cx, Err(error()))
                }
            }
        }
    }

    fn invite(&self) -> Option<Invite> {
        Invite::parse(self.membership.invite.as_ref()?).ok()
    }

    fn remembering(&self, invite: Invite) -> Membership {
        let invite = self.invite().into_iter().fold(invite, Invite::following);
        Membership { invite: Some(invite.to_string()), ..self.membership.clone() }
    }

    fn submit<T: JobResult>(
        &mut self,
        cx: &mut Context<'_>,
        work: impl FnOnce(&dyn Storage) -> T + Send + 'static,
        then: impl FnOnce(&mut Self, &mut Context<'_>, T) + Send + 'static,
    ) {
        self.is_busy = true;
        let slice = self.slice;
        cx.submit(work, move |store: &mut Store, cx, result| {
            store.with_writer(cx, slice, |writer, cx| {
                writer.is_busy = false;
                then(writer, cx, result);
            });
        });
    }
}
