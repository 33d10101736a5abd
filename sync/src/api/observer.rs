//! The application behind a collection's handle: it passes the replica's events to async waiters.

use std::collections::BTreeMap;

use tokio::sync::watch;

use super::watchers::Watchers;
use crate::collection::{Cause, CollectionError, Replica, SliceHash, WriteId};
use crate::core::{App, Context, Event};
use crate::error::Error;

pub(super) struct Observer {
    pub(super) slice: SliceHash,
    pub(super) watchers: Watchers,
    /// Whether the replica has caught up, and if so, whether with another.
    pub(super) synced: watch::Sender<Option<bool>>,
    /// Writes whose replication someone awaits.
    awaited: BTreeMap<WriteId, watch::Sender<bool>>,
}

impl Observer {
    pub(super) fn new(slice: SliceHash) -> Self {
        let (watchers, synced, awaited) = Default::default();
        Self { slice, watchers, synced, awaited }
    }

    /// Turns true once another replica has stored `write`, and closes if none ever will.
    pub(super) fn confirm(
        &mut self,
        cx: &mut Context<'_>,
        write: WriteId,
    ) -> Result<watch::Receiver<bool>, Error> {
        self.check_writer(cx)?;
        cx.confirm(self.slice, write)?;
        self.awaited.retain(|_, done| !done.is_closed());
        Ok(self.awaited.entry(write).or_default().subscribe())
    }

    /// Fails if the collection is forgotten, or a revocation has removed the author's entries.
    pub(super) fn check_writer(&self, cx: &Context<'_>) -> Result<(), Error> {
        let (author, replica) =
            (cx.key().public(), self.replica(cx).ok_or(Error::NotJoined(self.slice))?);
        if replica.may_write(author) {
            Ok(())
        } else {
            Err(CollectionError::NotAWriter(author).into())
        }
    }

    pub(super) fn replica<'a>(&self, cx: &'a Context<'_>) -> Option<&'a Replica> {
        cx.collection(self.slice)
    }

    fn pause_laggards(&mut self, cx: &mut Context<'_>) {
        if let Some(replica) = self.replica(cx) {
            self.watchers.pause_laggards(replica);
        }
    }
}

impl App for Observer {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Changed { change, .. } => {
                if change.cause == Cause::Revoked && self.check_writer(cx).is_err() {
                    self.awaited.clear();
                }
                if self.replica(cx).is_some_and(|replica| self.watchers.on_change(replica, &change))
                {
                    cx.defer(cx.id(), Self::pause_laggards);
                }
            }
            Event::Synced { answered, .. } => {
                self.synced.send_replace(Some(answered));
                self.watchers.wake_all();
            }
            Event::Replicated { write, .. } => {
                self.awaited.remove(&write).map(|done| done.send_replace(true));
            }
            // Dropping their senders ends every wait.
            Event::Forgotten { slice } => {
                self.watchers.wake_all();
                *self = Self { synced: watch::Sender::new(Some(false)), ..Self::new(slice) }
            }
            _ => {}
        }
    }
}
