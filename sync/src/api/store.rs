//! The node's [`Store`], as async code sees it.

use std::sync::Arc;
use std::time::Duration;

use namecast_names::Keypair;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::oneshot;
use tracing::warn;

use super::app::AppHandle;
use super::backend::Backend;
use super::download::DownloadHandle;
use super::object::HeldObject;
use crate::cipher::ObjectKey;
use crate::collection::{Invite, SliceHash};
use crate::core::{Context, Holders, Objects, Reply, SealingUpload, Store, Transfer};
use crate::driver::platform::{sleep, timeout};
use crate::driver::{Runtime, blocking};
use crate::error::Error;
use crate::object::{HashTree, ObjectId, ObjectRef};
use crate::routing::KeepPrefixes;
use crate::storage::Membership;

/// How much of a new object is read before it is written.
const CHUNK: u64 = 1 << 20;

/// How often, and for how long at most, a closing store looks whether its last write was answered.
const RECHECK: Duration = Duration::from_millis(20);
const LONGEST_CLOSE: Duration = Duration::from_secs(2);

/// Dropping it closes the store, and frees the home at once.
pub(super) struct StoreHandle {
    app: AppHandle<Store>,
    runtime: Arc<Runtime>,
    backend: Backend,
}

impl StoreHandle {
    /// Returns once the stored collections are joined. Their entries by `author` are renewed.
    pub(super) async fn open(
        runtime: &Arc<Runtime>,
        backend: Backend,
        author: Keypair,
        keep: KeepPrefixes,
    ) -> Result<Self, Error> {
        let app = AppHandle::spawn(runtime, author, Store::keeping(keep))?;
        let handle = Self { app, runtime: Arc::clone(runtime), backend };
        handle.ask(|_, cx, reply| reply(cx, Ok(()))).await?;
        Ok(handle)
    }

    /// Runs `operation`, and waits for its reply. Once begun it finishes, even if this is cancelled.
    pub(super) async fn ask<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&mut Store, &mut Context<'_>, Reply<T>) + Send + 'static,
    ) -> Result<T, Error> {
        let (sender, answer) = oneshot::channel();
        self.app
            .with(|_, cx| cx.ask_store(Box::new(|_, result| drop(sender.send(result))), operation));
        let answer = self.app.until_stopped(answer).await.and_then(Result::ok);
        answer.unwrap_or(Err(Error::Stopped)).map_err(Error::or_stopped)
    }

    pub(super) fn memberships(&self) -> Vec<Membership> {
        self.app.with(|store, cx| store.memberships(cx))
    }

    pub(super) async fn flush(
        &self,
        slice: SliceHash,
        invite: Option<Invite>,
    ) -> Result<(), Error> {
        self.ask(move |store, cx, reply| store.flush(cx, slice, invite, reply)).await
    }

    /// Stores what each collection still has in memory, even if another fails.
    pub(super) async fn flush_all(&self) -> Result<(), Error> {
        let mut outcome = Ok(());
        for Membership { definition, .. } in self.memberships() {
            match self.flush(definition.slice(), None).await {
                // It was left meanwhile.
                Err(Error::NotJoined(_)) => {}
                flushed => outcome = outcome.and(flushed),
            }
        }
        outcome
    }

    /// Stores what is still in memory, and frees the home.
    pub(super) async fn close(&self) {
        let answered = async {
            while self.app.with(|store, cx| store.awaits_answer(cx)) {
                sleep(RECHECK).await;
            }
        };
        // Others may go on writing meanwhile.
        _ = timeout(LONGEST_CLOSE, answered).await;
        if let Err(Error::Store(error)) = self.flush_all().await {
            warn!("entries from other replicas will have to be fetched again: {error}");
        }
        self.app.with(|store, cx| store.close(cx));
        let backend = self.backend.clone();
        blocking(move || backend.close()).await;
    }

    /// With a `key`, the object is sealed.
    pub(super) async fn add_object(
        &self,
        mut reader: impl AsyncRead + Unpin,
        key: Option<ObjectKey>,
    ) -> Result<HeldObject, Error> {
        let storage = self.backend.storage();
        let begun = blocking(move || storage.begin_object()).await;
        let mut upload = begun.map_err(|error| Error::from(error).or_stopped())?;
        upload = key.into_iter().fold(upload, SealingUpload::wrap);
        loop {
            let mut chunk = Vec::new();
            if (&mut reader).take(CHUNK).read_to_end(&mut chunk).await.map_err(Error::Input)? == 0 {
                break;
            }
            upload = blocking(move || upload.append(&chunk).map(|()| upload)).await?;
        }
        let handle = self.app.clone();
        self.ask(move |_, cx, reply| {
            Objects::add(cx, upload, move |store, cx, added| {
                if let (Ok(id), Some(key)) = (&added, key) {
                    store.objects.set_key(*id, key);
                }
                let held = added.map(|id| HeldObject::new(id.at(cx.node()), handle));
                reply(cx, held.map_err(Into::into));
            });
        })
        .await
    }

    pub(super) async fn set_pinned(&self, id: ObjectId, pinned: bool) -> Result<(), Error> {
        self.ask(move |store, cx, reply| store.objects.set_pinned(cx, id, pinned, reply)).await
    }

    /// Whether an entry of a collection refers to an object.
    pub(super) fn refers_to(&self, slice: SliceHash, id: ObjectId) -> bool {
        self.app.with(|store, _| store.refers_to(slice, id))
    }

    /// The key of `object`, if it is sealed and this node can read it.
    pub(super) fn object_key(&self, object: &ObjectRef) -> Option<ObjectKey> {
        self.app.with(|store, cx| store.object_key(cx, object.id()))
    }

    /// Starts fetching an object at the segment `first`, which is 0 if a `key` is to open it.
    pub(super) fn download(
        &self,
        object: &ObjectRef,
        first: u64,
        key: Option<ObjectKey>,
    ) -> Result<DownloadHandle, Error> {
        let holders = self.app.with(|store, cx| store.holders(cx, object));
        self.start(object.id(), first, holders, key)
    }

    /// Starts fetching an object's last segment from another replica. Only a whole copy has it.
    pub(super) fn probe(&self, slice: SliceHash, id: ObjectId) -> Result<DownloadHandle, Error> {
        let holders = Holders { first: Vec::new(), collection: Some(slice) };
        self.start(id, HashTree::new(id.len).segments() - 1, holders, None)
    }

    fn start(
        &self,
        id: ObjectId,
        first: u64,
        holders: Holders,
        key: Option<ObjectKey>,
    ) -> Result<DownloadHandle, Error> {
        let (author, transfer) =
            self.app.with(|_, cx| (cx.key().clone(), Transfer::new(cx, id, first, holders)));
        DownloadHandle::start(&self.runtime, author, transfer.opening(id, key), first)
    }
}

#[cfg(not(target_family = "wasm"))]
impl StoreHandle {
    pub(super) fn disk(&self) -> Option<Arc<crate::storage::DiskStorage>> {
        if let Backend::Disk(disk) = &self.backend { Some(Arc::clone(disk)) } else { None }
    }

    pub(super) fn set_keep(&self, prefixes: KeepPrefixes) {
        self.app.with(|store, cx| store.set_keep(cx, prefixes));
    }

    /// No object is deleted until the result is dropped.
    pub(super) fn pause_deletion(&self) -> impl Sized {
        struct Pause<'a>(&'a AppHandle<Store>);

        impl Drop for Pause<'_> {
            fn drop(&mut self) {
                self.0.defer(|store, cx| store.objects.resume_deletion(cx));
            }
        }

        self.app.with(|store, _| store.objects.pause_deletion());
        Pause(&self.app)
    }
}

impl Drop for StoreHandle {
    fn drop(&mut self) {
        self.app.defer(|store, cx| store.close(cx));
        self.backend.close();
    }
}
