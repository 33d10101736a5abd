//! What a transfer's thread has: waits that end when its handle is dropped, and its reports.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tracing::debug;

use super::error::Failure;
use super::{Event, Folder, FolderError, Progress, Summary};
use crate::{Changes, Collection, Error, WatchOptions};

/// The most events that are held back. Sending each alone would cost as much as a small file.
const BATCH: usize = 256;

/// How often a replica that is catching up is looked at.
const RECHECK: Duration = Duration::from_millis(5);

/// A replica that keeps changing for this much longer is taken as it is.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Worker {
    pub(super) folder: Folder,
    pub(super) collection: Collection,
    pub(super) runtime: Handle,
    pub(super) meter: Arc<Meter>,
    pub(super) summary: Summary,
    /// A watch of no path. It ends if the collection is forgotten or the node shut down.
    membership: Option<Changes>,
    sender: mpsc::Sender<Vec<Event>>,
    unsent: Vec<Event>,
    /// Whether there is anything to sum up. At the start there is.
    has_news: bool,
    /// The paths that this pass has left out, with the reasons.
    skipped: BTreeSet<(String, String)>,
    /// Those of the pass before, which are not reported again.
    skipped_before: BTreeSet<(String, String)>,
}

/// A [`Progress`] that two threads share.
#[derive(Debug, Default)]
pub(super) struct Meter {
    done: AtomicU64,
    total: AtomicU64,
}

impl Worker {
    pub(super) fn new(
        folder: Folder,
        collection: Collection,
        sender: mpsc::Sender<Vec<Event>>,
        meter: Arc<Meter>,
    ) -> Self {
        Self {
            folder,
            collection,
            runtime: Handle::current(),
            meter,
            summary: Summary::default(),
            membership: None,
            sender,
            unsent: Vec::new(),
            has_news: true,
            skipped: BTreeSet::new(),
            skipped_before: BTreeSet::new(),
        }
    }

    /// Does the whole transfer, if the collection can be read.
    pub(super) fn run(
        mut self,
        work: impl FnOnce(&mut Self) -> Result<(), FolderError>,
    ) -> Result<(), FolderError> {
        let nothing = WatchOptions::default().paths("".."");
        self.membership = Some(self.wait(self.collection.changes(nothing))??);
        work(&mut self).and(self.flush())
    }

    /// Runs `work`, unless the transfer is dropped first.
    pub(super) fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T, FolderError> {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                () = self.sender.closed() => Err(Error::Stopped.into()),
                result = work => Ok(result),
            }
        })
    }

    /// Fails once the transfer is dropped.
    pub(super) fn check(&self) -> Result<(), FolderError> {
        if self.sender.is_closed() { Err(Error::Stopped.into()) } else { Ok(()) }
    }

    /// Waits for `span`, and fails if the collection can no longer be read.
    pub(super) fn sleep(&mut self, span: Duration) -> Result<(), FolderError> {
        self.flush()?;
        self.wait(async { tokio::time::sleep(span).await })?;
        if let Some(None) = self.membership.as_mut().and_then(|it| it.next().now_or_never()) {
            return Err(FolderError::Left);
        }
        Ok(self.wait(self.collection.readable())??)
    }

    /// Waits until the replica is not fetching, and has not changed for `quiet`. Entries arrive
    /// in any order, so until then a file may lack its side entry.
    pub(super) fn settle(&mut self, quiet: Duration) -> Result<(), FolderError> {
        let (started, mut last) = (Instant::now(), (self.collection.root(), Instant::now()));
        loop {
            let (root, is_walking) = self.collection.read(|it| (it.root(), it.is_walking()));
            if root != last.0 {
                last = (root, Instant::now());
            }
            if !is_walking && (last.1.elapsed() >= quiet || started.elapsed() >= quiet + PATIENCE) {
                return Ok(());
            }
            self.sleep(RECHECK)?;
        }
    }

    pub(super) fn begin_pass(&mut self) {
        self.skipped_before = mem::take(&mut self.skipped);
    }

    pub(super) fn report(&mut self, event: Event) {
        self.summary.count(&event);
        self.has_news = true;
        self.unsent.push(event);
        if self.unsent.len() >= BATCH {
            // If nobody listens, the next check ends the work.
            _ = self.flush();
        }
    }

    pub(super) fn skip(&mut self, path: &str, reason: String) {
        let skip = (path.to_owned(), reason);
        if self.skipped.insert(skip.clone()) && !self.skipped_before.contains(&skip) {
            // The path may be a private collection's, which no log shows.
            debug!("a path is left out: {}", skip.1);
            self.report(Event::Skipped { path: skip.0, reason: skip.1 });
        }
    }

    /// Takes the outcome of the work on one path, and says whether to go on with the rest.
    pub(super) fn absorb(
        &mut self,
        path: &str,
        outcome: Result<(), Failure>,
    ) -> Result<(), FolderError> {
        match outcome {
            Ok(()) => {}
            Err(Failure::Skip(reason)) => self.skip(path, reason),
            Err(Failure::Fatal(error)) => return Err(error),
        }
        self.check()
    }

    pub(super) fn sum_up(&mut self) -> Result<(), FolderError> {
        self.meter.set(0, 0);
        let summary =
            Summary { skipped: self.skipped.len() as u64, ..mem::take(&mut self.summary) };
        if mem::take(&mut self.has_news) {
            debug!("a transfer is up to date: {summary:?}");
            self.unsent.push(Event::Done(summary));
        }
        self.flush()
    }

    pub(super) fn flush(&mut self) -> Result<(), FolderError> {
        if self.unsent.is_empty() {
            return Ok(());
        }
        self.sender.blocking_send(mem::take(&mut self.unsent)).map_err(|_| Error::Stopped.into())
    }
}

impl Meter {
    pub(super) fn set(&self, done: u64, total: u64) {
        self.done.store(done, Relaxed);
        self.total.store(total, Relaxed);
    }

    pub(super) fn add(&self, bytes: u64) {
        self.done.fetch_add(bytes, Relaxed);
    }

    pub(super) fn read(&self) -> Progress {
        let total = self.total.load(Relaxed);
        Progress { done: self.done.load(Relaxed).min(total), total }
    }
}
