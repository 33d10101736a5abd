//! The changes that each watch has yet to read.

use std::collections::{BTreeMap, VecDeque};
use std::mem;

use tracing::debug;

use crate::collection::{Change, Entry, Paths, Replica};
use crate::driver::News;

/// A watch is paused when it has this many more changes unread than there are entries.
const SLACK: usize = 1024;

#[derive(Default)]
pub(super) struct Watchers {
    by_id: BTreeMap<u64, Watcher>,
    added: u64,
}

struct Watcher {
    news: News,
    paths: Paths,
    recovery: Recovery,
    unread: Unread,
}

/// How a watch that was paused finds out what it has missed.
#[derive(Clone, Copy)]
pub(super) enum Recovery {
    /// It compares the entries with those [at the pause](Unread::paused_at).
    Diff,
    /// Its cursor says what it has seen, so nothing need be kept for it.
    Cursor,
}

/// What a watch gets when it asks.
#[derive(Default)]
pub(super) struct Unread {
    pub(super) changes: VecDeque<Change>,
    /// Some changes were not queued.
    pub(super) overflowed: bool,
    /// If so, and if the watch needs them, the entries as they were after `changes`.
    pub(super) paused_at: Option<Vec<Entry>>,
}

impl Watchers {
    pub(super) fn add(&mut self, news: News, paths: Paths, recovery: Recovery) -> u64 {
        self.added += 1;
        self.by_id.insert(self.added, Watcher { news, paths, recovery, unread: Unread::default() });
        self.added
    }

    pub(super) fn remove(&mut self, id: u64) {
        self.by_id.remove(&id);
    }

    /// Queues `change`, and says whether it is time to [pause](Self::pause_laggards).
    pub(super) fn on_change(&mut self, replica: &Replica, change: &Change) -> bool {
        for Watcher { news, paths, unread, .. } in self.by_id.values_mut() {
            if !unread.overflowed && paths.contains(&change.path) {
                unread.changes.push_back(change.clone());
                news.wake();
            }
        }
        self.by_id.values().any(|watcher| watcher.lags(replica))
    }

    pub(super) fn wake_all(&self) {
        self.by_id.values().for_each(|watcher| watcher.news.wake());
    }

    /// Stops queueing for slow readers. Events trail the replica, so this and [`Self::take`] are
    /// called between them and not from one.
    pub(super) fn pause_laggards(&mut self, replica: &Replica) {
        for Watcher { unread, recovery, .. } in
            self.by_id.values_mut().filter(|it| it.lags(replica))
        {
            debug!("pausing a watch of {:?}, whose reader is slow", replica.definition().name());
            unread.overflowed = true;
            match recovery {
                Recovery::Diff => unread.paused_at = Some(replica.entries().cloned().collect()),
                Recovery::Cursor => unread.changes = VecDeque::new(),
            }
        }
    }

    pub(super) fn take(&mut self, id: u64) -> Option<Unread> {
        self.by_id.get_mut(&id).map(|watcher| mem::take(&mut watcher.unread))
    }
}

impl Watcher {
    fn lags(&self, replica: &Replica) -> bool {
        !self.unread.overflowed && self.unread.changes.len() > replica.len() + SLACK
    }
}
