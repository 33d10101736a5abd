//! A watch that can be resumed.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::task::{self, Poll, ready};

use futures_util::Stream;
use namecast_names::PublicKey;

use super::Queue;
use crate::api::collection::Collection;
use crate::api::scan::Scan;
use crate::api::watchers::{Recovery, Unread};
use crate::collection::{Cause, Change, CollectionError, Cursor, Paths, Replica};
use crate::error::Error;

/// What [`Collection::changes`] reports. By default, every entry and then every change.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WatchOptions {
    paths: Paths,
    only_new: bool,
    cursor: Option<Cursor>,
}

/// One event of [`Changes`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WatchEvent {
    /// An entry came, changed or went.
    Changed(Change),
    /// The next line follows some by its author that were trimmed before they could be reported.
    /// A watch with no cursor is not told of this until it has caught up.
    #[non_exhaustive]
    Missed {
        /// Whose lines they were.
        author: PublicKey,
        /// Their log.
        path: String,
    },
    /// The replica has [caught up](Collection::synced), and all that it holds has been reported.
    #[non_exhaustive]
    CaughtUp {
        /// Whether with another replica. If not, this comes again when one turns up.
        answered: bool,
    },
}

/// A collection's changes, with a [`Cursor`] from which a later watch can go on.
///
/// Each line is reported once, however late it arrives. A reader that resumes, or is far behind,
/// skips values that were replaced meanwhile, and hears of any that went as
/// [`Removed`](Cause::Removed).
pub struct Changes {
    queue: Queue,
    paths: Paths,
    cursor: Cursor,
    ready: VecDeque<Change>,
    /// Entries to report once `ready` is empty.
    replay: Scan,
    /// The line that a [`WatchEvent::Missed`] has just announced.
    announced: Option<Change>,
    /// What the last [`WatchEvent::CaughtUp`] said.
    answered: Option<bool>,
    /// That event is still to be given out, after `ready`.
    owes_caught_up: bool,
    is_resumed: bool,
    has_failed: bool,
}

impl WatchOptions {
    /// Only the entries under a prefix, such as `"a/"`, or in a range, such as `"a".."n"`.
    pub fn paths(self, paths: impl Into<Paths>) -> Self {
        Self { paths: paths.into(), ..self }
    }

    /// Lets the replica catch up first, and leaves out what it then holds. A cursor overrides this.
    pub fn only_new(self) -> Self {
        Self { only_new: true, ..self }
    }

    /// Leaves out what the watch that gave `cursor` had reported, on this replica or another.
    pub fn after(self, cursor: Cursor) -> Self {
        Self { cursor: Some(cursor), ..self }
    }
}

impl Changes {
    pub(in crate::api) async fn start(
        collection: Collection,
        WatchOptions { paths, only_new, cursor }: WatchOptions,
    ) -> Result<Self, Error> {
        let (slice, is_resumed) = (collection.definition().slice(), cursor.is_some());
        let skips = only_new && !is_resumed;
        let mut cursor = cursor.unwrap_or_else(|| Cursor::new(slice));
        if cursor.slice() != slice {
            return Err(CollectionError::ForeignCursor.into());
        }
        collection.readable().await?;
        if skips {
            collection.synced().await;
        }
        let (queue, unseen) =
            Queue::open(&collection, paths.clone(), Recovery::Cursor, |replica| {
                if skips {
                    cursor.skip(replica, &paths);
                }
                (cursor.removals(replica, &paths, false), cursor.unseen(replica, &paths))
            });
        let (removals, rows) = unseen.ok_or(Error::NotJoined(slice))?;
        Ok(Self {
            queue,
            paths,
            cursor,
            ready: removals.into(),
            replay: Scan::new(collection, rows),
            announced: None,
            answered: None,
            owes_caught_up: false,
            is_resumed,
            has_failed: false,
        })
    }

    /// The next event, or `None` if the collection is forgotten or the node shut down. Safe to
    /// cancel.
    ///
    /// An entry that the store fails to give back is an error. That ends the watch, so that the
    /// cursor never passes the entry.
    pub async fn next(&mut self) -> Option<Result<WatchEvent, Error>> {
        poll_fn(|task| Pin::new(&mut *self).poll_next(task)).await
    }

    /// Stands just after the last event that was given out. Store it once that is dealt with.
    pub fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    /// The next event that needs no look at the queue.
    fn pop(&mut self) -> Result<Option<WatchEvent>, Error> {
        loop {
            let is_announced = self.announced.is_some();
            let change = match self.announced.take().or_else(|| self.ready.pop_front()) {
                Some(change) => change,
                None => match self.replay.next().transpose()? {
                    Some(listed) => Change::new(&listed.entry, Cause::Written),
                    None => break,
                },
            };
            let expects_all = self.is_resumed || (self.answered.is_some() && !self.owes_caught_up);
            if expects_all && !is_announced && self.cursor.has_missed_lines_before(&change) {
                let Change { author, path, .. } = self.announced.insert(change).clone();
                return Ok(Some(WatchEvent::Missed { author, path }));
            }
            if self.cursor.advance(&change) {
                return Ok(Some(WatchEvent::Changed(change)));
            }
        }
        let owed = self.answered.filter(|_| mem::take(&mut self.owes_caught_up));
        Ok(owed.map(|answered| WatchEvent::CaughtUp { answered }))
    }

    fn poll_refill(&mut self, task: &task::Context<'_>) -> Poll<Option<()>> {
        let Self { queue, paths, cursor, ready, replay, answered, owes_caught_up, .. } = self;
        queue.poll(task, |Unread { changes, overflowed, .. }, replica: &Replica, synced| {
            if overflowed {
                *ready = cursor.removals(replica, paths, answered.is_some()).into();
                *replay = Scan::new(queue.collection.clone(), cursor.unseen(replica, paths));
            } else if synced > *answered {
                (*answered, *owes_caught_up) = (synced, true);
                // The removals are those that the cursor will lack after the changes.
                let mut ahead = cursor.clone();
                changes.iter().for_each(|change| _ = ahead.advance(change));
                *ready = changes;
                ready.extend(ahead.removals(replica, paths, synced == Some(true)));
            } else {
                *ready = Some(changes).filter(|changes| !changes.is_empty())?;
            }
            Some(())
        })
    }
}

impl Stream for Changes {
    type Item = Result<WatchEvent, Error>;

    fn poll_next(
        mut self: Pin<&mut Self>,
        task: &mut task::Context<'_>,
    ) -> Poll<Option<Self::Item>> {
        while !self.has_failed {
            if let Some(event) = self.pop().transpose() {
                self.has_failed = event.is_err();
                return Poll::Ready(Some(event));
            }
            if ready!(self.poll_refill(task)).is_none() {
                break;
            }
        }
        Poll::Ready(None)
    }
}

impl std::fmt::Debug for Changes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Changes").field(&self.queue.collection).field(&self.paths).finish()
    }
}
