//! Following a collection's changes.

mod changes;

use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{self, Poll, ready};

use futures_util::Stream;
use namecast_names::PublicKey;

pub use self::changes::{Changes, WatchEvent, WatchOptions};
use super::collection::Collection;
use super::observer::Observer;
use super::scan::Scan;
use super::watchers::{Recovery, Unread};
use crate::collection::{Cause, Change, Entry, Paths, Replica};
use crate::driver::News;

/// A collection's entries, and then its changes.
///
/// Whoever applies them in order has the replica's state, however slowly they read. A reader far
/// behind skips values that were replaced meanwhile, and hears of any that went as
/// [`Removed`](Cause::Removed). It misses no line that the log still has.
pub struct Watch {
    queue: Queue,
    /// The entries that were there when it began.
    replay: Scan,
    ready: VecDeque<Change>,
}

/// A watch's place among the observer's watchers, which it gives up when dropped.
struct Queue {
    collection: Collection,
    id: u64,
    news: News,
}

impl Watch {
    pub(super) fn new(collection: Collection) -> Self {
        let list = |replica: &Replica| replica.list(&Paths::default());
        let (queue, rows) = Queue::open(&collection, Paths::default(), Recovery::Diff, list);
        let replay = Scan::new(collection, rows.unwrap_or_default());
        Self { queue, replay, ready: VecDeque::new() }
    }

    /// The next change, or `None` if the collection is forgotten or the node shut down. Safe to
    /// cancel.
    pub async fn next(&mut self) -> Option<Change> {
        poll_fn(|task| Pin::new(&mut *self).poll_next(task)).await
    }
}

impl Stream for Watch {
    type Item = Change;

    fn poll_next(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Option<Change>> {
        if let Some(listed) = self.replay.find_map(Result::ok) {
            return Poll::Ready(Some(Change::new(&listed.entry, Cause::Written)));
        }
        while self.ready.is_empty() {
            let take = |unread: Unread, replica: &Replica, _| {
                let gap = unread.paused_at.map(|then| (then, replica.entries().cloned().collect()));
                (gap.is_some() || !unread.changes.is_empty()).then_some((unread.changes, gap))
            };
            let Some((changes, gap)) = ready!(self.queue.poll(task, take)) else { break };
            self.ready = changes;
            self.ready
                .extend(gap.into_iter().flat_map(|(then, now): (_, Vec<_>)| diff(&then, &now)));
        }
        Poll::Ready(self.ready.pop_front())
    }
}

impl Queue {
    /// Queues every change after the moment of `look`, which a forgotten collection does not run.
    fn open<T>(
        collection: &Collection,
        paths: Paths,
        recovery: Recovery,
        look: impl FnOnce(&Replica) -> T,
    ) -> (Self, Option<T>) {
        let news = collection.news();
        let (id, seen) = collection.observer.with(|observer, cx| {
            (observer.watchers.add(news.clone(), paths, recovery), observer.replica(cx).map(look))
        });
        (Self { collection: collection.clone(), id, news }, seen)
    }

    /// What `take` makes of the unread changes, the replica and its [state](Observer::synced).
    /// It is `None` once the collection is forgotten or the node shut down.
    fn poll<T>(
        &self,
        task: &task::Context<'_>,
        take: impl FnOnce(Unread, &Replica, Option<bool>) -> Option<T>,
    ) -> Poll<Option<T>> {
        let polled =
            self.collection.observer.poll((&self.news, task), |observer, cx| {
                match observer.watchers.take(self.id).zip(observer.replica(cx)) {
                    Some((unread, replica)) => {
                        take(unread, replica, *observer.synced.borrow()).map(Some)
                    }
                    None => Some(None),
                }
            });
        polled.map(Option::flatten)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let id = self.id;
        self.collection.observer.defer(move |it: &mut Observer, _| it.watchers.remove(id));
    }
}

/// The changes that lead from `then` to `now`: removals first, then writes in the order of `now`.
pub(super) fn diff(then: &[Entry], now: &[Entry]) -> Vec<Change> {
    let mut gone: BTreeMap<_, _> = then.iter().map(|entry| (place(entry), entry)).collect();
    let written =
        now.iter().filter(|new| gone.remove(&place(new)).is_none_or(|old| !same(old, new)));
    let written: Vec<_> = written.collect();
    let removed = gone.into_values().map(|entry| Change::new(entry, Cause::Removed));
    removed.chain(written.into_iter().map(|entry| Change::new(entry, Cause::Written))).collect()
}

fn place(entry: &Entry) -> (&str, PublicKey, Option<u64>) {
    (entry.path(), entry.author(), entry.is_line().then(|| entry.sequence()))
}

/// A renewal makes another entry, but is no change.
fn same(a: &Entry, b: &Entry) -> bool {
    (a.sequence(), a.value(), a.object()) == (b.sequence(), b.value(), b.object())
}
