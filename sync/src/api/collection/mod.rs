//! The async handle on a collection.

#[cfg(feature = "json")]
mod json;
mod members;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::AsyncRead;

use crate::api::app::AppHandle;
use crate::api::node::Node;
use crate::api::object::{HeldObject, ValueReader};
use crate::api::observer::Observer;
use crate::api::scan::Scan;
use crate::api::store::StoreHandle;
use crate::api::topic::{Topic, guarded};
use crate::api::watch::{self, Changes, Watch, WatchOptions};
use crate::cipher::ObjectKey;
use crate::collection::{
    Change, CollectionError, Definition, Entry, Invite, Paths, Replica, RootHash, SliceHash, Write,
};
use crate::core::{ClientId, Committed, Replay, TopicRole};
use crate::driver::News;
use crate::driver::platform::sleep;
use crate::error::Error;
use crate::object::ObjectRef;
use crate::topic::Pattern;

/// The wait between two searches for another copy of an object.
const SEARCH_AGAIN: Duration = Duration::from_millis(250);

/// This node's replica of a collection. Clones share it.
///
/// On a node with a home the replica is stored, and kept in step until it is
/// [forgotten](Self::forget). Otherwise it goes with its last handle.
///
/// A write that returns an error has changed nothing. One whose future is dropped happens wholly
/// or not at all.
///
/// A [private](Definition::with_privacy) one is used in the same way. Check that it is
/// [readable](Self::readable) before you list or watch it: otherwise it looks empty.
#[derive(Clone)]
pub struct Collection {
    node: Node,
    definition: Arc<Definition>,
    slice: SliceHash,
    pub(in crate::api) observer: AppHandle<Observer>,
}

/// A write that is durable on this node.
#[derive(Debug)]
pub struct Receipt {
    collection: Collection,
    committed: Committed,
}

impl Collection {
    pub(in crate::api) async fn join(node: &Node, definition: Definition) -> Result<Self, Error> {
        let slice = definition.slice();
        let observer = node.spawn(node.author().clone(), Observer::new(slice))?;
        // A watch replays the entries by itself, and only if it is asked for.
        let (joined, user) = (definition.clone(), (observer.id(), Replay::Nothing));
        node.shared.store.ask(move |store, cx, reply| store.join(cx, joined, user, reply)).await?;
        Ok(Self { node: node.clone(), definition: definition.into(), slice, observer })
    }

    pub(in crate::api) async fn accept(node: &Node, invite: &Invite) -> Result<Self, Error> {
        invite.check()?;
        node.dial_invite(invite)?;
        let collection = Self::join(node, invite.definition().clone()).await?;
        collection.observer.with(|_, cx| cx.accept(invite))?;
        collection.store().flush(collection.slice, Some(invite.clone())).await?;
        Ok(collection)
    }

    /// Sets this author's value at `path`. A value over 8,000 bytes becomes an object.
    pub async fn put(&self, path: &str, value: impl AsRef<[u8]>) -> Result<Receipt, Error> {
        self.put_all([(path, value)]).await
    }

    /// Sets many values: all of them, or none.
    pub async fn put_all(
        &self,
        values: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[u8]>)>,
    ) -> Result<Receipt, Error> {
        let writes = values.into_iter().map(|(path, value)| Write::put(path, copy(value)));
        self.write(writes.collect()).await
    }

    /// Adds a line to this author's log at `path`. Every reader gets its lines in order, with
    /// no gap.
    pub async fn append(&self, path: &str, value: impl AsRef<[u8]>) -> Result<Receipt, Error> {
        self.write(vec![Write::append(path, copy(value))]).await
    }

    /// Removes the value at `path` from the merged view, whoever wrote it.
    pub async fn remove(&self, path: &str) -> Result<Receipt, Error> {
        self.write(vec![Write::remove(path)]).await
    }

    /// Removes all but the newest `keep` lines at `path`, on every replica, and returns how many
    /// went. A line that this replica has not seen yet stays.
    ///
    /// The definition has to [allow it](Definition::with_trimming).
    pub async fn trim(&self, path: &str, keep: usize) -> Result<usize, Error> {
        self.readable().await?;
        let trimmed = self.observer.write(|_, cx| cx.trim(self.slice, path, keep))?;
        self.store().flush(self.slice, None).await.map(|()| trimmed)
    }

    /// Stores all that `reader` gives as an object, for an entry of this collection to refer to.
    /// Keep the result until that is written.
    ///
    /// For a private collection it is sealed as it is read. One from [`Node::hold_object`] can be
    /// written there too, but is then stored twice, once in the clear.
    pub async fn hold_object(&self, reader: impl AsyncRead + Unpin) -> Result<HeldObject, Error> {
        let key = self.definition.is_private().then(|| ObjectKey(crate::generate_key().secret()));
        self.store().add_object(reader, key).await
    }

    /// Makes any mixture of writes: all of them, or none.
    pub async fn write(&self, writes: Vec<Write>) -> Result<Receipt, Error> {
        let (by, author) = (self.user(), self.node.author().clone());
        let commit =
            self.store().ask(move |store, cx, reply| store.commit(cx, by, author, writes, reply));
        Ok(Receipt { committed: commit.await?, collection: self.clone() })
    }

    /// Joins the topic `name` as one of this owned collection's writers, and hears only them.
    /// If the collection is private, only its members can read the topic's name and values.
    pub async fn join_topic(&self, name: &str) -> Result<Topic, Error> {
        guarded::open(&self.node, self, TopicRole::Member(name)).await
    }

    /// Listens to what this owned collection's writers publish in the topic `name`.
    pub async fn listen_to(&self, name: &str) -> Result<Topic, Error> {
        guarded::open(&self.node, self, TopicRole::Listener(name)).await
    }

    /// As [`listen_to`](Self::listen_to), for every topic that matches. Not for a private one.
    pub async fn subscribe(&self, pattern: &Pattern) -> Result<Topic, Error> {
        guarded::open(&self.node, self, TopicRole::Subscriber(pattern)).await
    }

    /// The latest value at `path` from any author. An object is fetched if it is not here yet.
    ///
    /// It fails if the collection is not [readable](Self::readable).
    pub async fn get(&self, path: &str) -> Result<Option<Bytes>, Error> {
        self.readable().await?;
        match self.read(|replica| replica.try_merged(path).map(Option::<&_>::cloned))? {
            Some(entry) => self.value(&entry).await.map(Some),
            None => Ok(None),
        }
    }

    /// The entry that wins at `path`.
    pub fn entry(&self, path: &str) -> Option<Entry> {
        self.read(|replica| replica.merged(path).cloned())
    }

    /// The bytes of an entry, whether they are inline or an object.
    pub async fn value(&self, entry: &Entry) -> Result<Bytes, Error> {
        match entry.object() {
            Some(object) => self.store().download(&object, 0, entry.object_key())?.collect().await,
            None => Ok(entry.value().ok_or(CollectionError::NoSuchEntry)?.clone()),
        }
    }

    /// Like [`value`](Self::value), a piece at a time, for one that may not fit in memory.
    pub fn read_value(&self, entry: &Entry) -> Result<ValueReader, Error> {
        let fetch = |object| self.store().download(&object, 0, entry.object_key());
        Ok(ValueReader::new(entry.value().cloned(), entry.object().map(fetch).transpose()?))
    }

    /// Every author's values and lines, by path.
    pub fn entries(&self) -> Vec<Entry> {
        self.read(|replica| replica.entries().cloned().collect())
    }

    /// The [entries](Self::entries) under a prefix, such as `"a/"`, or in a range, such as
    /// `"a".."n"`, without holding them all in memory. Later writes do not show in it.
    pub fn scan(&self, paths: impl Into<Paths>) -> Scan {
        let paths = paths.into();
        Scan::new(self.clone(), self.read(|replica| replica.list(&paths)))
    }

    /// The entry that wins at each path, in order.
    pub fn merged(&self) -> Vec<Entry> {
        self.read(|replica| replica.merged_entries().cloned().collect())
    }

    /// The lines appended at `path`, in the same order on every replica.
    pub fn log(&self, path: &str) -> Vec<Entry> {
        self.read(|replica| replica.log(path).cloned().collect())
    }

    /// Replays the [entries](Self::entries), and then reports each change.
    pub fn watch(&self) -> Watch {
        Watch::new(self.clone())
    }

    /// A watch that can be resumed, can leave out paths or the past, and says when it has caught up.
    ///
    /// It fails if the collection is not [readable](Self::readable), or is not the cursor's.
    pub async fn changes(&self, options: WatchOptions) -> Result<Changes, Error> {
        Changes::start(self.clone(), options).await
    }

    /// The changes that would turn `other`, the entries of another replica or of an earlier
    /// moment, into this replica's.
    pub fn diff(&self, other: &[Entry]) -> Vec<Change> {
        watch::diff(other, &self.entries())
    }

    /// Waits until the replica has caught up, and says whether with another one. If not, it may
    /// be the first, or be cut off.
    pub async fn synced(&self) -> bool {
        let mut synced = self.observer.with(|observer, _| observer.synced.subscribe());
        let synced = self.observer.until_stopped(synced.wait_for(Option::is_some)).await;
        synced.is_some_and(|synced| synced.is_ok_and(|answered| *answered == Some(true)))
    }

    /// Whether this node is shown what is written. A private collection is readable only by its
    /// owner, and by readers and writers once their key has arrived.
    pub fn is_readable(&self) -> bool {
        self.read(|replica| replica.is_readable())
    }

    /// Fails unless the collection [is readable](Self::is_readable) now. The error is
    /// [`NoKey`](CollectionError::NoKey) for a member, and [`Private`](CollectionError::Private)
    /// for anyone else.
    pub fn check_readable(&self) -> Result<(), Error> {
        Ok(self.read(|replica| replica.check_readable(self.node.author().public()))?)
    }

    /// As [`check_readable`](Self::check_readable), but catches up before it fails.
    pub async fn readable(&self) -> Result<(), Error> {
        if self.definition.is_private() && !self.is_readable() {
            self.synced().await;
            self.check_readable()?;
        }
        Ok(())
    }

    /// How many values and lines of a private collection this node holds and cannot open.
    pub fn sealed_len(&self) -> usize {
        self.read(|replica| replica.sealed_len())
    }

    /// Whether an entry refers to `object`, even one that this node cannot open.
    pub fn refers_to(&self, object: &ObjectRef) -> bool {
        self.store().refers_to(self.slice, object.id())
    }

    /// The collection's name and rules.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// A hash of all that the replica holds. Replicas agree exactly when their roots do.
    pub fn root(&self) -> RootHash {
        self.read(|replica| replica.root())
    }

    /// How many [entries](Self::entries) there are.
    pub fn len(&self) -> usize {
        self.read(|replica| replica.len())
    }

    /// Whether there are no [entries](Self::entries).
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the replica is at its quota, and so has stopped fetching.
    pub fn is_full(&self) -> bool {
        self.read(|replica| replica.is_full())
    }

    /// Whether the replica has left out entries that only a newer Namecast can read.
    pub fn needs_newer(&self) -> bool {
        self.read(|replica| replica.needs_newer())
    }

    /// Leaves the collection, and deletes this node's copy. Other replicas keep theirs.
    ///
    /// Other handles on it then read as empty, their watches end and their writes fail.
    pub async fn forget(self) -> Result<(), Error> {
        let by = self.user();
        self.store().ask(move |store, cx, reply| store.forget(cx, by, reply)).await
    }

    /// Looks at the replica, or at an empty one if it has been forgotten.
    pub(crate) fn read<T>(&self, look: impl FnOnce(&Replica) -> T) -> T {
        self.observer.with(|observer, cx| match observer.replica(cx) {
            Some(replica) => look(replica),
            None => {
                let (definition, root) = (self.definition().clone(), cx.root().clone());
                let (verifier, limits) = Default::default();
                look(&Replica::new(cx.now(), definition, root, cx.node(), verifier, limits, 0))
            }
        })
    }

    /// The key that signs this handle's writes.
    #[cfg(all(feature = "folder", unix))]
    pub(crate) fn author(&self) -> crate::PublicKey {
        self.node.author().public()
    }

    /// A receipt for all of this author's entries from `sequence` on, which refer to `objects`.
    #[cfg(all(feature = "folder", unix))]
    pub(crate) fn receipt_since(&self, sequence: u64, objects: &[ObjectRef]) -> Receipt {
        let write = crate::collection::WriteId::since(self.author(), sequence);
        let objects = objects.iter().map(ObjectRef::id).collect();
        Receipt { committed: Committed { write, objects }, collection: self.clone() }
    }

    pub(in crate::api) fn news(&self) -> News {
        self.node.runtime.news()
    }

    fn store(&self) -> &StoreHandle {
        &self.node.shared.store
    }

    fn user(&self) -> (SliceHash, ClientId) {
        (self.slice, self.observer.id())
    }
}

impl Receipt {
    /// Waits, for as long as it takes, until another replica has stored the write and its
    /// objects. It fails if the author's grant is revoked first.
    pub async fn replicated(&self) -> Result<(), Error> {
        let (Collection { slice, observer, .. }, store) =
            (&self.collection, self.collection.store());
        let mut done = observer.with(|observer, cx| observer.confirm(cx, self.committed.write))?;
        let done = observer.until_stopped(done.wait_for(|done| *done)).await.map(|it| it.is_ok());
        if done != Some(true) {
            observer.with(|observer, cx| observer.check_writer(cx))?;
            return Err(Error::Stopped);
        }
        for &object in &self.committed.objects {
            // An object that a later write has replaced will never be copied.
            while store.refers_to(*slice, object) {
                match store.probe(*slice, object)?.collect().await {
                    Err(Error::Download(_)) => sleep(SEARCH_AGAIN).await,
                    Err(error) => return Err(error),
                    Ok(_) => break,
                }
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for Collection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Collection").field(self.definition()).finish()
    }
}

fn copy(value: impl AsRef<[u8]>) -> Bytes {
    Bytes::copy_from_slice(value.as_ref())
}
