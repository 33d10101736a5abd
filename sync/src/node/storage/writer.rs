//! The one task that writes a collection to the store.
//!
//! An own write is drafted, signed, stored and only then shown to the replica. So nobody ever
//! sees a write that fails, or one that a crash would make its author forget.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use namecast_names::Keypair;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};
use tracing::warn;

use super::disk::{Disk, Membership};
use super::keeper::{Keeper, Unsaved};
use crate::collection::{Invite, SliceHash, Write, WriteId};
use crate::error::Error;
use crate::node::blocking::blocking;
use crate::node::library::Held;
use crate::node::spawned::AppHandle;
use crate::store::Records;

/// The most requests that wait for the writer, and so the most that share one commit.
pub(super) const BACKLOG: usize = 256;

/// Others' entries wait this long for company, since a commit costs much the same for many.
const GATHER: Duration = Duration::from_millis(50);
/// The wait before trying a disk that has failed.
const RETRY: Duration = Duration::from_secs(2);

pub(super) type Reply<T> = oneshot::Sender<Result<T, Error>>;

pub(super) enum Request {
    Write(Job),
    Flush(Reply<()>),
    /// Stores the collection even if it is empty, and remembers an invite to it.
    Keep(Option<Box<Invite>>, Reply<()>),
    Forget(Reply<()>),
}

pub(super) struct Job {
    pub(super) writes: Vec<Write>,
    /// Its objects, which nothing else holds until the write is made.
    pub(super) _held: Vec<Held>,
    pub(super) reply: Reply<WriteId>,
}

pub(super) struct Writer {
    pub(super) keeper: AppHandle<Keeper>,
    pub(super) slice: SliceHash,
    pub(super) author: Keypair,
    pub(super) disk: Disk,
    pub(super) membership: Membership,
    /// Whether the store has the membership. If not, it gets it with the first record.
    pub(super) is_stored: bool,
}

impl Writer {
    /// Runs until the collection is forgotten, or has no handle left.
    pub(super) async fn run(&mut self, mut queue: mpsc::Receiver<Request>) {
        let chores = self.keeper.with(|keeper, _| Arc::clone(&keeper.chores));
        let (mut requests, mut save_at, mut failing) = (Vec::new(), None, false);
        loop {
            tokio::select! {
                received = queue.recv_many(&mut requests, BACKLOG) => {
                    if received == 0 || self.serve(mem::take(&mut requests)).await.is_none() {
                        return;
                    }
                }
                () = chores.notified() => {
                    self.keeper.with(|keeper, cx| {
                        cx.collection(self.slice).map(|replica| keeper.watchers.pause_laggards(replica))
                    });
                    save_at.get_or_insert(Instant::now() + GATHER);
                }
                () = sleep_until(save_at.unwrap_or_else(Instant::now)), if save_at.is_some() => {
                    let failure = self.flush().await.err();
                    if let Some(Error::Store(error)) = failure.as_ref().filter(|_| !failing) {
                        warn!("entries from other replicas wait in memory: {error}");
                    }
                    failing = failure.is_some();
                    save_at = failing.then(|| Instant::now() + RETRY);
                }
            }
        }
    }

    /// Returns `None` once the collection is forgotten.
    async fn serve(&mut self, requests: Vec<Request>) -> Option<()> {
        let mut jobs = Vec::new();
        for request in requests {
            match request {
                Request::Write(job) => jobs.push(job),
                Request::Flush(reply) => {
                    self.write_together(mem::take(&mut jobs)).await;
                    let _ = reply.send(self.flush().await);
                }
                Request::Keep(invite, reply) => drop(reply.send(self.keep(invite).await)),
                Request::Forget(reply) => {
                    let result = self.disk.forget(self.slice).await;
                    if result.is_ok() {
                        self.keeper.with(Keeper::leave);
                        let _ = reply.send(result);
                        return None;
                    }
                    let _ = reply.send(result);
                }
            }
        }
        self.write_together(jobs).await;
        Some(())
    }

    /// One commit for all, or if that fails, one each: no write suffers for another's fault.
    async fn write_together(&mut self, jobs: Vec<Job>) {
        if jobs.len() > 1 {
            let all = jobs.iter().flat_map(|job| job.writes.iter().cloned()).collect();
            if let Ok(id) = self.write(all).await {
                return jobs.into_iter().for_each(|job| drop(job.reply.send(Ok(id))));
            }
        }
        for job in jobs {
            let _ = job.reply.send(self.write(job.writes).await);
        }
    }

    async fn write(&mut self, writes: Vec<Write>) -> Result<WriteId, Error> {
        let (author, durable) = (self.author.clone(), self.disk.is_durable());
        let (draft, unsaved) = self.keeper.with(|keeper, cx| {
            let draft = cx.replica_mut(self.slice)?.draft(author.public(), writes)?;
            Ok::<_, Error>((draft, mem::take(&mut keeper.unsaved)))
        })?;
        let (batch, records) = blocking(move || {
            let batch = draft.sign(&author);
            let records = batch.records().take_while(|_| durable);
            let records = records.map(|record| (record.key, record.value)).collect();
            (batch, records)
        })
        .await;
        self.save(unsaved, records).await?;
        self.keeper.with(|_, cx| {
            let now = cx.now();
            Ok(cx.replica_mut(self.slice)?.commit(now, &self.author, batch))
        })
    }

    async fn keep(&mut self, invite: Option<Box<Invite>>) -> Result<(), Error> {
        let earlier = self.membership.invite.as_deref().and_then(|text| Invite::parse(text).ok());
        let invite =
            invite.map(|new| earlier.into_iter().fold(*new, Invite::following).to_string());
        let invite = invite.or_else(|| self.membership.invite.clone());
        if !self.is_stored || invite != self.membership.invite {
            let membership = Membership { definition: self.membership.definition.clone(), invite };
            self.disk.keep(&membership).await?;
            (self.membership, self.is_stored) = (membership, true);
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<(), Error> {
        let unsaved = self.keeper.with(|keeper, _| mem::take(&mut keeper.unsaved));
        self.save(unsaved, Records::new()).await
    }

    /// Stores what the replica gave out and then `own`, in one transaction.
    async fn save(&mut self, unsaved: Unsaved, mut own: Records) -> Result<(), Error> {
        let mut records = unsaved.records.clone();
        records.append(&mut own);
        let membership = (!self.is_stored && !records.is_empty()).then_some(&self.membership);
        let result = self.disk.write(self.slice, membership, records).await;
        self.is_stored |= membership.is_some() && result.is_ok();
        self.keeper.with(|keeper, cx| {
            let now = cx.now();
            if result.is_ok() {
                cx.replica_mut(self.slice)?.stored(now, unsaved.serial);
            } else {
                keeper.unsaved.put_back(unsaved);
            }
            result
        })
    }
}
