//! A node's membership of one collection, which all its handles share.

use std::sync::Arc;

use namecast_names::{Keypair, PublicKey};
use tokio::sync::{mpsc, oneshot, watch};

use super::disk::{Disk, Membership};
use super::keeper::Keeper;
use super::mirror;
use super::watchers::News;
use super::writer::{BACKLOG, Job, Reply, Request, Writer};
use crate::collection::{CollectionError, Definition, Invite, Replica, Write, WriteId};
use crate::core::Context;
use crate::error::Error;
use crate::node::engine::Engine;
use crate::node::library::{Held, Library};
use crate::node::spawned::AppHandle;
use crate::object::ObjectId;

/// Dropping it leaves the collection, and keeps what is stored.
pub(in crate::node) struct Member {
    pub(in crate::node) definition: Definition,
    keeper: AppHandle<Keeper>,
    requests: mpsc::Sender<Request>,
}

impl Member {
    /// Joins with what `disk` has of a collection. `is_stored` says whether it has `membership`.
    pub(super) async fn join(
        engine: &Arc<Engine>,
        author: &Keypair,
        library: &Library,
        disk: &Disk,
        (membership, is_stored): (Membership, bool),
    ) -> Result<Self, Error> {
        let definition = membership.definition.clone();
        let slice = definition.slice();
        let saved = disk.load(slice).await?;
        let keeper = AppHandle::spawn(engine, author.clone(), Keeper::new(slice, library.clone()))?;
        keeper.with(|_, cx| {
            let now = cx.now();
            cx.join(definition.clone());
            let invite = membership.invite.as_ref().and_then(|text| text.parse().ok());
            invite.inspect(|invite| cx.present(invite));
            if disk.is_durable() {
                cx.persist(slice);
                cx.replica_mut(slice)?.restore(now, saved)?;
            }
            Ok::<_, Error>(())
        })?;

        let (requests, queue) = mpsc::channel(BACKLOG);
        let (author, library) = (author.clone(), library.clone());
        let mut writer = Writer {
            keeper: keeper.clone(),
            slice,
            author,
            disk: disk.clone(),
            membership,
            is_stored,
        };
        engine.run(async move {
            let keeper = writer.keeper.clone();
            tokio::select! {
                () = writer.run(queue) => {}
                () = mirror::run(&keeper, &library) => {}
            }
            // Stored entries go on holding their objects.
            if !writer.disk.is_durable() {
                keeper.with(Keeper::leave);
            }
        });
        Ok(Self { definition, keeper, requests })
    }

    /// Looks at the replica, or at an empty one if it has been forgotten.
    pub(in crate::node) fn read<T>(&self, look: impl FnOnce(&Replica) -> T) -> T {
        self.keeper.with(|keeper, cx| match cx.collection(keeper.slice) {
            Some(replica) => look(replica),
            None => {
                let (definition, root) = (self.definition.clone(), cx.root().clone());
                let (verifier, limits) = Default::default();
                look(&Replica::new(cx.now(), definition, root, cx.node(), verifier, limits, 0))
            }
        })
    }

    /// Starts to collect changes, ringing `bell` at each. Returns the id for [`Self::news`].
    pub(in crate::node) fn add_watcher(&self, bell: watch::Sender<()>) -> u64 {
        self.keeper.with(|keeper, _| keeper.watchers.add(bell))
    }

    pub(in crate::node) fn news(&self, watcher: u64) -> Option<News> {
        self.keeper.with(|keeper, cx| keeper.watchers.take(cx.collection(keeper.slice)?, watcher))
    }

    pub(in crate::node) async fn write(
        &self,
        writes: Vec<Write>,
        held: Vec<Held>,
    ) -> Result<WriteId, Error> {
        self.ask(|reply| Request::Write(Job { writes, _held: held, reply })).await
    }

    pub(in crate::node) async fn invite(&self, addresses: Vec<String>) -> Result<Invite, Error> {
        let invite = self.keeper.with(|keeper, cx| cx.invite(keeper.slice, addresses))?;
        self.flush().await.map(|()| invite)
    }

    pub(in crate::node) async fn accept(&self, invite: &Invite) -> Result<(), Error> {
        self.keeper.with(|_, cx| cx.accept(invite))?;
        self.ask(|reply| Request::Keep(Some(invite.clone().into()), reply)).await?;
        self.flush().await
    }

    /// Stores the collection even if it is empty.
    pub(super) async fn keep(&self) -> Result<(), Error> {
        self.ask(|reply| Request::Keep(None, reply)).await
    }

    pub(super) fn is_empty(&self) -> bool {
        self.read(|replica| replica.slots() == 0)
    }

    /// Whether it has entries, or anyone else is in it.
    pub(super) fn is_in_use(&self) -> bool {
        self.keeper.with(|keeper, cx| cx.is_in_use(keeper.slice))
    }

    /// Waits until all that the replica holds is stored.
    pub(super) async fn flush(&self) -> Result<(), Error> {
        self.ask(Request::Flush).await
    }

    pub(super) async fn forget(&self) -> Result<(), Error> {
        self.ask(Request::Forget).await
    }

    pub(in crate::node) async fn synced(&self) -> bool {
        let mut synced = self.keeper.with(|keeper, _| keeper.synced.subscribe());
        let synced = self.keeper.until_stopped(synced.wait_for(Option::is_some)).await;
        synced.is_some_and(|synced| synced.is_ok_and(|answered| *answered == Some(true)))
    }

    pub(in crate::node) async fn replicated(&self, write: WriteId) -> Result<(), Error> {
        let mut done = self.keeper.with(|keeper, cx| {
            refuse_revoked(keeper, cx)?;
            cx.confirm(keeper.slice, write)?;
            keeper.awaited.retain(|_, done| !done.is_closed());
            Ok::<_, Error>(keeper.awaited.entry(write).or_default().subscribe())
        })?;
        let done = self.keeper.until_stopped(done.wait_for(|done| *done)).await;
        let failed = |_| self.keeper.with(refuse_revoked).err().unwrap_or_else(|| self.left());
        done.ok_or(Error::Stopped)?.map(drop).map_err(failed)
    }

    pub(in crate::node) fn refers_to(&self, object: ObjectId) -> bool {
        self.keeper.with(|keeper, _| keeper.objects.is_used(object))
    }

    pub(in crate::node) fn peers(&self) -> impl Fn() -> Vec<PublicKey> + use<> {
        mirror::peers(&self.keeper)
    }

    async fn ask<T>(&self, request: impl FnOnce(Reply<T>) -> Request) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        // If the writer has gone, the reply is dropped with the request.
        let _ = self.requests.send(request(reply)).await;
        answer.await.unwrap_or_else(|_| Err(self.left()))
    }

    /// Why the writer has gone.
    fn left(&self) -> Error {
        let slice = self.definition.slice();
        let joined = self.keeper.with(|_, cx| cx.collection(slice).is_some());
        if joined { Error::Stopped } else { Error::NotJoined(slice) }
    }
}

/// A revocation has removed the author's entries, so no replica will store them.
fn refuse_revoked(keeper: &mut Keeper, cx: &mut Context<'_>) -> Result<(), Error> {
    let author = cx.key().public();
    let revoked = cx.collection(keeper.slice).is_some_and(|replica| !replica.may_write(author));
    if revoked { Err(CollectionError::NotAWriter(author).into()) } else { Ok(()) }
}
