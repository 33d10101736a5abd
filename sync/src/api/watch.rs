//! Following a collection's changes.

use std::collections::{BTreeMap, VecDeque};

use namecast_names::PublicKey;
use tokio::sync::watch;

use super::collection::Collection;
use super::observer::Observer;
use super::scan::Scan;
use super::watchers::Unread;
use crate::collection::{Cause, Change, Entry};
use crate::core::Context;

/// A collection's entries, and then its changes.
///
/// Whoever applies them in order has the replica's state, however slowly they read. A reader far
/// behind skips values that were replaced meanwhile, and hears of any that went as
/// [`Removed`](Cause::Removed). It misses no line that the log still has.
pub struct Watch {
    collection: Collection,
    id: u64,
    woken: watch::Receiver<()>,
    /// The entries that were there when it began.
    replay: Scan,
    ready: VecDeque<Change>,
}

impl Watch {
    pub(super) fn new(collection: Collection) -> Self {
        let (waker, woken) = watch::channel(());
        let (id, rows) = collection.observer.with(|observer, cx| {
            (
                observer.watchers.add(waker),
                observer.replica(cx).map(|replica| replica.list(&"".into())),
            )
        });
        let replay = Scan::new(collection.clone(), rows.unwrap_or_default());
        Self { collection, id, woken, replay, ready: VecDeque::new() }
    }

    /// The next change, or `None` if the collection is forgotten or the node shut down. Safe to
    /// cancel.
    pub async fn next(&mut self) -> Option<Change> {
        if let Some(listed) = self.replay.find_map(Result::ok) {
            return Some(Change::new(&listed.entry, Cause::Written));
        }
        while self.ready.is_empty() {
            self.refill()?;
            if self.ready.is_empty() {
                self.collection.observer.until_stopped(self.woken.changed()).await?.ok()?;
            }
        }
        self.ready.pop_front()
    }

    fn refill(&mut self) -> Option<()> {
        let take =
            |it: &mut Observer, cx: &mut Context<'_>| it.watchers.take(it.replica(cx)?, self.id);
        let Unread { changes, gap } = self.collection.observer.with(take)?;
        self.ready = changes;
        self.ready.extend(gap.into_iter().flat_map(|(then, now)| diff(&then, &now)));
        Some(())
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
