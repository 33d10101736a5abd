//! The async handle on a collection.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use namecast_names::PublicKey;
use tokio::io::AsyncRead;

use super::app::AppHandle;
use super::node::Node;
use super::object::{HeldObject, ValueReader};
use super::observer::Observer;
use super::peers::parse;
use super::scan::Scan;
use super::store::StoreHandle;
use super::topic::Topic;
use super::watch::{self, Watch};
use crate::cipher::ObjectKey;
use crate::collection::{
    Change, CollectionError, Definition, Entry, Invite, Member, Permission, Replica, RootHash,
    SliceHash, Write, WriteId,
};
use crate::core::{ClientId, Committed, Context, Replay, TopicId};
use crate::driver::platform::sleep;
use crate::error::Error;
use crate::object::ObjectRef;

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
    pub(super) observer: AppHandle<Observer>,
}

/// A write that is durable on this node.
#[derive(Debug)]
pub struct Receipt {
    collection: Collection,
    committed: Committed,
}

impl Collection {
    pub(super) async fn join(node: &Node, definition: Definition) -> Result<Self, Error> {
        let slice = definition.slice();
        let observer = node.spawn(node.author().clone(), Observer::new(slice))?;
        // A watch replays the entries by itself, and only if it is asked for.
        let (joined, user) = (definition.clone(), (observer.id(), Replay::Nothing));
        node.shared.store.ask(move |store, cx, reply| store.join(cx, joined, user, reply)).await?;
        Ok(Self { node: node.clone(), definition: definition.into(), slice, observer })
    }

    pub(super) async fn accept(node: &Node, invite: &Invite) -> Result<Self, Error> {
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

    /// As the owner, lets `key` write.
    pub async fn grant(&self, key: PublicKey) -> Result<Receipt, Error> {
        self.write(vec![Write::Grant(key)]).await
    }

    /// As the owner, removes a writer with its entries, or an invite's
    /// [ticket](Invite::ticket) with all who used it.
    ///
    /// In a private collection it also removes a reader. The removed cannot read what is written
    /// from then on, and every invite that holds a key is retired: those who this replica has seen
    /// accept one stay, and nobody else gets in by it.
    pub async fn revoke(&self, key: PublicKey) -> Result<Receipt, Error> {
        self.write(vec![Write::Revoke(key)]).await
    }

    /// As the owner of a private collection, lets `key` read and not write. If it was a writer,
    /// its entries stay.
    pub async fn grant_read_only(&self, key: PublicKey) -> Result<Receipt, Error> {
        self.administer(|cx| cx.grant_read_only(self.slice, key)).await.map(|it| self.receipt(it))
    }

    /// As [`revoke`](Self::revoke), but keeps those of the entries that this replica holds. No
    /// other is taken, whatever its sequence.
    ///
    /// In a collection that is not private, those that readers see become the owner's.
    pub async fn revoke_keeping_entries(&self, key: PublicKey) -> Result<Receipt, Error> {
        let write = self.administer(|cx| cx.revoke_keeping_entries(self.slice, key));
        write.await.map(|write| self.receipt(write))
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

    /// An invite that leads to `addresses`. The owner's lets its bearers write. Only the owner can
    /// make one for a private collection.
    pub async fn invite(&self, addresses: Vec<String>) -> Result<Invite, Error> {
        self.invite_with(Permission::Write, addresses).await
    }

    /// An invite for writers, for readers, or for blind members of a private collection. One that
    /// needs no grant, as for reading a collection that is not private, has no ticket.
    pub async fn invite_with(
        &self,
        permission: Permission,
        addresses: Vec<String>,
    ) -> Result<Invite, Error> {
        parse(&addresses)?;
        let is_owner = self.definition.owner() == Some(self.node.author().public());
        let has_grant = match (self.definition.is_private(), permission) {
            (false, Permission::Blind) => return Err(CollectionError::NotPrivate.into()),
            (false, Permission::Read) => false,
            (false, Permission::Write) | (true, Permission::Blind) => is_owner,
            (true, Permission::Read | Permission::Write) => true,
        };
        if has_grant {
            self.administer(|cx| cx.invite_with(self.slice, permission, addresses)).await
        } else {
            Ok(Invite::new(self.definition().clone(), addresses))
        }
    }

    /// Joins the topic `name` of this private collection, as one of its writers. Only its members
    /// can read the topic's name and values.
    pub async fn join_topic(&self, name: &str) -> Result<Topic, Error> {
        self.open_topic(|cx| cx.join_private_topic(self.slice, name)).await
    }

    /// Listens to the topic `name` of this private collection, as a reader or a writer.
    pub async fn listen_to(&self, name: &str) -> Result<Topic, Error> {
        self.open_topic(|cx| cx.listen_private_topic(self.slice, name)).await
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

    /// The [entries](Self::entries) whose paths start with `prefix`, without holding them all in
    /// memory. Later writes do not show in it.
    pub fn scan(&self, prefix: &str) -> Scan {
        Scan::new(self.clone(), self.read(|replica| replica.list(&prefix.into())))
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

    /// The keys that hold the owner's grant to write.
    pub fn writers(&self) -> Vec<PublicKey> {
        self.read(|replica| replica.writers())
    }

    /// The owner, and then each key that holds a grant. An open collection has none.
    pub fn members(&self) -> Vec<Member> {
        self.read(|replica| replica.members())
    }

    /// The [tickets](Invite::ticket) of the invites that can still be accepted.
    pub fn invites(&self) -> Vec<PublicKey> {
        self.read(|replica| replica.invites())
    }

    /// How many entries [`revoke`](Self::revoke) would remove with `key`.
    pub fn entries_relying_on(&self, key: PublicKey) -> usize {
        self.read(|replica| replica.entries_relying_on(key))
    }

    /// Leaves the collection, and deletes this node's copy. Other replicas keep theirs.
    ///
    /// Other handles on it then read as empty, their watches end and their writes fail.
    pub async fn forget(self) -> Result<(), Error> {
        let by = self.user();
        self.store().ask(move |store, cx, reply| store.forget(cx, by, reply)).await
    }

    /// Changes the members at once, and then waits for the disk.
    async fn administer<T>(
        &self,
        change: impl FnOnce(&mut Context<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.definition.is_private() {
            // Another device of the owner may have started an epoch.
            self.synced().await;
        }
        let changed = self.observer.with(|_, cx| change(cx))?;
        self.store().flush(self.slice, None).await.map(|()| changed)
    }

    fn receipt(&self, write: WriteId) -> Receipt {
        Receipt { committed: Committed { write, objects: Vec::new() }, collection: self.clone() }
    }

    async fn open_topic(
        &self,
        enter: impl FnOnce(&mut Context<'_>) -> Result<TopicId, Error>,
    ) -> Result<Topic, Error> {
        self.synced().await;
        Topic::open(&self.node, |cx| {
            cx.join_quietly(self.definition().clone());
            enter(cx)
        })
    }

    /// Looks at the replica, or at an empty one if it has been forgotten.
    pub(super) fn read<T>(&self, look: impl FnOnce(&Replica) -> T) -> T {
        self.observer.with(|observer, cx| match observer.replica(cx) {
            Some(replica) => look(replica),
            None => {
                let (definition, root) = (self.definition().clone(), cx.root().clone());
                let (verifier, limits) = Default::default();
                look(&Replica::new(cx.now(), definition, root, cx.node(), verifier, limits, 0))
            }
        })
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
