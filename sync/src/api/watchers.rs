//! The changes that each watch has yet to read.

use std::collections::VecDeque;

use tokio::sync::watch;

use crate::collection::{Change, Entry, Replica};

/// A watch is paused when it has this many more changes unread than there are entries.
const SLACK: usize = 1024;

#[derive(Default)]
pub(super) struct Watchers {
    all: Vec<Watcher>,
    added: u64,
}

struct Watcher {
    id: u64,
    /// Wakes the watch. Each side notices when the other has gone.
    waker: watch::Sender<()>,
    unread: VecDeque<Change>,
    /// The entries as they were after `unread`, if later changes were not queued.
    paused_at: Option<Vec<Entry>>,
}

/// What a watch gets when it asks.
pub(super) struct Unread {
    pub(super) changes: VecDeque<Change>,
    /// If it was paused: the entries after those changes, and the entries now.
    pub(super) gap: Option<(Vec<Entry>, Vec<Entry>)>,
}

impl Watchers {
    pub(super) fn add(&mut self, waker: watch::Sender<()>) -> u64 {
        self.added += 1;
        self.all.retain(|watcher| !watcher.waker.is_closed());
        self.all.push(Watcher { id: self.added, waker, unread: VecDeque::new(), paused_at: None });
        self.added
    }

    /// Queues `change`, and says whether it is time to [pause](Self::pause_laggards).
    pub(super) fn on_change(&mut self, replica: &Replica, change: &Change) -> bool {
        self.all.retain(|watcher| !watcher.waker.is_closed());
        for watcher in self.all.iter_mut().filter(|watcher| watcher.paused_at.is_none()) {
            watcher.unread.push_back(change.clone());
            if watcher.unread.len() == 1 {
                watcher.waker.send_replace(());
            }
        }
        self.all.iter().any(|watcher| watcher.lags(replica))
    }

    /// Stops queueing for slow readers. Events trail the replica, so this and [`Self::take`] are
    /// called between them and not from one.
    pub(super) fn pause_laggards(&mut self, replica: &Replica) {
        for watcher in self.all.iter_mut().filter(|watcher| watcher.lags(replica)) {
            watcher.paused_at = Some(replica.entries().cloned().collect());
        }
    }

    pub(super) fn take(&mut self, replica: &Replica, id: u64) -> Option<Unread> {
        let watcher = self.all.iter_mut().find(|watcher| watcher.id == id)?;
        let gap = watcher.paused_at.take().map(|then| (then, replica.entries().cloned().collect()));
        Some(Unread { changes: std::mem::take(&mut watcher.unread), gap })
    }
}

impl Watcher {
    fn lags(&self, replica: &Replica) -> bool {
        self.paused_at.is_none() && self.unread.len() > replica.len() + SLACK
    }
}
