//! The async handle on a collection.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::socket::{Address, AddressError};
use namecast_names::PublicKey;
use tracing::debug;

use super::builder::parse;
use super::handle::Node;
use super::object::ValueReader;
use super::storage::Member;
use super::watch::{self, Watch};
use crate::collection::{
    Change, CollectionError, Definition, Entry, Invite, MAX_VALUE, RootHash, Value, Write, WriteId,
};
use crate::error::Error;
use crate::object::ObjectId;
use crate::payload::NeedsNewer;

/// The rest between two searches for another copy of an object.
const SEARCH_AGAIN: Duration = Duration::from_millis(250);

/// This node's replica of a collection. Clones share it.
///
/// On a node with a home the replica is stored, and kept in step until it is
/// [forgotten](Self::forget). Otherwise it goes with its last handle.
///
/// A write that returns an error has changed nothing. One whose future is dropped happens wholly
/// or not at all.
#[derive(Clone)]
pub struct Collection {
    node: Node,
    member: Arc<Member>,
}

/// A write that is durable on this node.
#[derive(Debug)]
pub struct Receipt {
    collection: Collection,
    write: WriteId,
    objects: Vec<ObjectId>,
}

impl Node {
    /// Joins a collection. A bare name means one that anyone may write to, and that keeps
    /// everything.
    ///
    /// This does not wait for the network. Await [`Collection::synced`] before changing what
    /// others may have written: a write is sure to beat only those that its replica holds.
    pub async fn collection(&self, definition: impl Into<Definition>) -> Result<Collection, Error> {
        let member = self.shared.storage.join(definition.into()).await?;
        Ok(Collection { node: self.clone(), member })
    }

    /// Joins the collection of an invite, dials its addresses, and takes up its grant if it has
    /// one. A node with a home does so again each time it starts.
    pub async fn accept(&self, invite: &Invite) -> Result<Collection, Error> {
        invite.check()?;
        self.dial(invite)?;
        let collection = self.collection(invite.definition().clone()).await?;
        collection.member.accept(invite).await?;
        Ok(collection)
    }

    /// The collections that this node has joined through handles, or keeps in its store.
    pub fn stored_collections(&self) -> Vec<Definition> {
        self.shared.storage.definitions()
    }

    /// Dials an invite's addresses. A later version may have added some of a scheme that this one
    /// lacks, which matters only if there is no other way to the network.
    pub(super) fn dial(&self, invite: &Invite) -> Result<(), Error> {
        let is_known =
            |text: &&String| !matches!(text.parse::<Address>(), Err(AddressError::Scheme(_)));
        let (known, unknown): (Vec<_>, Vec<_>) = invite.addresses().iter().partition(is_known);
        parse(known)?.into_iter().for_each(|address| self.add_peer(address));
        for address in unknown {
            if self.peers().is_empty() && self.inspect(|it| it.overview()).features.is_empty() {
                return Err(Error::UnknownScheme(address.clone()));
            }
            debug!("skipping the address {address:?} of an invite: {NeedsNewer}");
        }
        Ok(())
    }
}

impl Collection {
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
    pub async fn revoke(&self, key: PublicKey) -> Result<Receipt, Error> {
        self.write(vec![Write::Revoke(key)]).await
    }

    /// Makes any mixture of writes: all of them, or none.
    pub async fn write(&self, mut writes: Vec<Write>) -> Result<Receipt, Error> {
        let (mut held, mut objects) = (Vec::new(), Vec::new());
        for write in &mut writes {
            let (Write::Put { value, .. } | Write::Append { value, .. }) = write else { continue };
            if let Value::Inline(bytes) = value
                && bytes.len() > MAX_VALUE
            {
                let object = self.node.library().add(&bytes[..]).await?;
                *value = Value::Object(object.id().at(self.node.key()));
                held.push(object);
            }
            if let Value::Object(object) = value {
                objects.push(object.id());
                held.push(self.node.library().held(object.id()));
            }
        }
        let write = self.member.write(writes, held).await?;
        Ok(Receipt { collection: self.clone(), write, objects })
    }

    /// An invite that leads to `addresses`. The owner's lets its bearers write.
    pub async fn invite(&self, addresses: Vec<String>) -> Result<Invite, Error> {
        parse(&addresses)?;
        if self.definition().owner() == Some(self.node.author().public()) {
            self.member.invite(addresses).await
        } else {
            Ok(Invite::new(self.definition().clone(), addresses))
        }
    }

    /// The latest value at `path` from any author. An object is fetched if it is not here yet.
    pub async fn get(&self, path: &str) -> Result<Option<Bytes>, Error> {
        match self.entry(path) {
            Some(entry) => self.value(&entry).await.map(Some),
            None => Ok(None),
        }
    }

    /// The entry that wins at `path`.
    pub fn entry(&self, path: &str) -> Option<Entry> {
        self.member.read(|replica| replica.merged(path).cloned())
    }

    /// The bytes of an entry, whether they are inline or an object.
    pub async fn value(&self, entry: &Entry) -> Result<Bytes, Error> {
        match entry.object() {
            Some(object) => {
                self.node.library().transfer(&object, 0, self.member.peers())?.collect().await
            }
            None => Ok(entry.value().ok_or(CollectionError::NoSuchEntry)?.clone()),
        }
    }

    /// Like [`value`](Self::value), a piece at a time, for one that may not fit in memory.
    pub fn read_value(&self, entry: &Entry) -> Result<ValueReader, Error> {
        let fetch = |object| self.node.library().transfer(&object, 0, self.member.peers());
        Ok(ValueReader::new(entry.value().cloned(), entry.object().map(fetch).transpose()?))
    }

    /// Every author's values and lines, by path.
    pub fn entries(&self) -> Vec<Entry> {
        self.member.read(|replica| replica.entries().cloned().collect())
    }

    /// The entry that wins at each path, in order.
    pub fn merged(&self) -> Vec<Entry> {
        self.member.read(|replica| replica.merged_entries().cloned().collect())
    }

    /// The lines appended at `path`, in the same order on every replica.
    pub fn log(&self, path: &str) -> Vec<Entry> {
        self.member.read(|replica| replica.log(path).cloned().collect())
    }

    /// Replays the [entries](Self::entries), and then reports each change.
    pub fn watch(&self) -> Watch {
        Watch::new(self.node.clone(), Arc::clone(&self.member))
    }

    /// The changes that would turn `other`, the entries of another replica or of an earlier
    /// moment, into this replica's.
    pub fn diff(&self, other: &[Entry]) -> Vec<Change> {
        watch::diff(other, &self.entries())
    }

    /// Waits until the replica has caught up, and says whether with another one. If not, it may
    /// be the first, or be cut off.
    pub async fn synced(&self) -> bool {
        self.member.synced().await
    }

    /// The collection's name and rules.
    pub fn definition(&self) -> &Definition {
        &self.member.definition
    }

    /// A hash of all that the replica holds. Replicas agree exactly when their roots do.
    pub fn root(&self) -> RootHash {
        self.member.read(|replica| replica.root())
    }

    /// How many [entries](Self::entries) there are.
    pub fn len(&self) -> usize {
        self.member.read(|replica| replica.len())
    }

    /// Whether there are no [entries](Self::entries).
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the replica is at its quota, and so has stopped fetching.
    pub fn is_full(&self) -> bool {
        self.member.read(|replica| replica.is_full())
    }

    /// Whether the replica has left out entries that only a newer Namecast can read.
    pub fn needs_newer(&self) -> bool {
        self.member.read(|replica| replica.needs_newer())
    }

    /// The keys that hold the owner's grant.
    pub fn writers(&self) -> Vec<PublicKey> {
        self.member.read(|replica| replica.writers())
    }

    /// Leaves the collection, and deletes this node's copy. Other replicas keep theirs.
    ///
    /// Other handles on it then read as empty, their watches end and their writes fail.
    pub async fn forget(self) -> Result<(), Error> {
        self.node.shared.storage.forget(&self.member).await
    }
}

impl Receipt {
    /// Waits, for as long as it takes, until another replica has stored the write and its
    /// objects. It fails if the author's grant is revoked first.
    pub async fn replicated(&self) -> Result<(), Error> {
        let Collection { node, member } = &self.collection;
        member.replicated(self.write).await?;
        for &object in &self.objects {
            // An object that a later write has replaced will never be copied.
            while member.refers_to(object) {
                match node.library().probe(object, member.peers())?.collect().await {
                    Err(Error::Download(_)) => tokio::time::sleep(SEARCH_AGAIN).await,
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
