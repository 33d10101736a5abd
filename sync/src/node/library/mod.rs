//! A node's shelf of objects, and the ways onto it.

mod server;
mod transfer;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use namecast_names::{Keypair, PublicKey};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tracing::warn;

pub(super) use self::transfer::Transfer;
use crate::error::Error;
use crate::node::blocking::blocking;
use crate::node::engine::Engine;
use crate::object::{DownloadError, ObjectId, ObjectRef, SEGMENT, Tree};
use crate::store::{Incoming, Shelf, StoreError};

/// How much of a new object is read before it is written.
const CHUNK: u64 = 1 << 20;

/// The most segments of other nodes' objects that a node without a home copies: 64 MiB.
const MEMORY_SEGMENTS: usize = (64 << 20) / SEGMENT as usize;

/// Clones share one shelf.
#[derive(Clone)]
pub(super) struct Library {
    engine: Arc<Engine>,
    node: Keypair,
    shelf: Arc<Shelf>,
    untidy: Arc<Notify>,
    /// The objects being copied here. Two copies would write one file.
    copying: Arc<Mutex<BTreeSet<ObjectId>>>,
    /// The segments that may still be copied, if copies go to memory.
    memory: Option<Arc<Semaphore>>,
}

/// Room for a copy of an object, until it is dropped.
pub(super) struct Reservation {
    _segments: Option<OwnedSemaphorePermit>,
}

/// Keeps an object on the shelf until something more lasting does.
pub(super) struct Held {
    library: Library,
    id: ObjectId,
}

/// The right to copy an object.
struct Copying<'a>(&'a Library, ObjectId);

impl Library {
    pub(super) fn new(engine: &Arc<Engine>, node: Keypair, shelf: Shelf, on_disk: bool) -> Self {
        let (engine, shelf) = (Arc::clone(engine), Arc::new(shelf));
        let memory = (!on_disk).then(|| Arc::new(Semaphore::new(MEMORY_SEGMENTS)));
        Self { engine, node, shelf, untidy: Arc::default(), copying: Arc::default(), memory }
    }

    /// Starts serving objects, and deleting those that nothing holds. Both last as long as the
    /// value returned, or the node.
    pub(super) fn open(&self) -> Result<impl Send + Sync + use<>, Error> {
        let (shelf, untidy) = (Arc::clone(&self.shelf), Arc::clone(&self.untidy));
        self.engine.run(async move {
            loop {
                let shelf = Arc::clone(&shelf);
                if let Err(error) = blocking(move || shelf.sweep()).await {
                    warn!("cannot delete an unused object: {error}");
                }
                untidy.notified().await;
            }
        });
        server::start(&self.engine, &self.node, &self.shelf)
    }

    pub(super) fn has(&self, id: ObjectId) -> bool {
        self.shelf.has(id)
    }

    /// On disk there is always room, since each collection has its quota.
    pub(super) fn reserve(&self, id: ObjectId) -> Option<Reservation> {
        let segments = Tree::new(id.len).segments().try_into().unwrap_or(u32::MAX);
        let taken = self.memory.clone().map(|free| free.try_acquire_many_owned(segments));
        Some(Reservation { _segments: taken.transpose().ok()? })
    }

    pub(super) fn hold(&self, id: ObjectId) {
        self.shelf.hold(id);
    }

    /// Holds `id` for as long as the value returned lives.
    pub(super) fn held(&self, id: ObjectId) -> Held {
        self.hold(id);
        Held { library: self.clone(), id }
    }

    pub(super) fn release(&self, id: ObjectId) {
        self.shelf.release(id);
        self.tidy();
    }

    pub(super) fn tidy(&self) {
        self.untidy.notify_one();
    }

    /// Shelves all that `reader` gives.
    pub(super) async fn add(&self, mut reader: impl AsyncRead + Unpin) -> Result<Held, Error> {
        let mut incoming = self.on_shelf(Shelf::begin).await?;
        loop {
            let mut chunk = Vec::new();
            if (&mut reader).take(CHUNK).read_to_end(&mut chunk).await.map_err(Error::Input)? == 0 {
                return Ok(self.finish(incoming).await?);
            }
            incoming =
                self.on_shelf(move |_| incoming.write_all(&chunk).map(|()| incoming)).await?;
        }
    }

    /// Brings a copy of an object that the caller holds, going on from any earlier attempt.
    pub(super) async fn copy(
        &self,
        object: &ObjectRef,
        others: impl Fn() -> Vec<PublicKey> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let id = object.id();
        let _copying = Copying::begin(self, id).ok_or(DownloadError::Unreachable)?;
        if self.has(id) {
            return Ok(());
        }
        let (incoming, first) = self.on_shelf(move |shelf| shelf.resume(id)).await?;
        let transfer = self.transfer(object, first, others)?;
        let incoming = transfer.write_to(incoming, |cause| self.shelf.error(cause), drop).await?;
        // A torn beginning gives another object, which goes when it is dropped here.
        let whole = self.finish(incoming).await?.id == id;
        if whole { Ok(()) } else { Err(DownloadError::Unreachable.into()) }
    }

    /// Starts fetching at segment `first`: from this node if it can, or else from the object's
    /// holder, the `others` and the neighbours.
    pub(super) fn transfer(
        &self,
        object: &ObjectRef,
        first: u64,
        others: impl Fn() -> Vec<PublicKey> + Send + Sync + 'static,
    ) -> Result<Transfer, Error> {
        let (me, holder) = (self.node.public(), object.holder);
        let local = self.has(object.id()).then_some(me);
        let holders = move || local.into_iter().chain([holder]).chain(others()).collect();
        Transfer::start(&self.engine, &self.node, object.id(), first, holders)
    }

    /// Starts fetching the last segment from anyone but this node. Only a whole copy has it.
    pub(super) fn probe(
        &self,
        id: ObjectId,
        others: impl Fn() -> Vec<PublicKey> + Send + Sync + 'static,
    ) -> Result<Transfer, Error> {
        let last = Tree::new(id.len).segments() - 1;
        Transfer::start(&self.engine, &self.node, id, last, others)
    }

    pub(super) async fn on_shelf<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shelf) -> io::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let shelf = Arc::clone(&self.shelf);
        blocking(move || work(&shelf).map_err(|cause| shelf.error(cause))).await
    }

    async fn finish(&self, incoming: Incoming) -> Result<Held, StoreError> {
        let library = self.clone();
        self.on_shelf(move |shelf| Ok(Held { id: shelf.finish(incoming)?, library })).await
    }
}

impl Held {
    pub(super) fn id(&self) -> ObjectId {
        self.id
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.library.release(self.id);
    }
}

impl<'a> Copying<'a> {
    fn begin(library: &'a Library, id: ObjectId) -> Option<Self> {
        let free = library.copying.lock().unwrap_or_else(PoisonError::into_inner).insert(id);
        free.then(|| Self(library, id))
    }
}

impl Drop for Copying<'_> {
    fn drop(&mut self) {
        self.0.copying.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.1);
    }
}
