//! The handle on a running push or pull.

use std::sync::Arc;
use std::{panic, vec};

use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::worker::{Meter, Worker};
use super::{Event, Folder, FolderError, Progress, Summary};
use crate::{Collection, Error};

/// How many batches of events may be unread before the work waits.
const BACKLOG: usize = 64;

/// A push or a pull, which runs on a thread of its own. Dropping it stops the work, and the next
/// transfer goes on from there.
#[derive(Debug)]
#[must_use]
pub struct Transfer {
    batches: mpsc::Receiver<Vec<Event>>,
    batch: vec::IntoIter<Event>,
    meter: Arc<Meter>,
    /// `None` once its outcome was taken.
    thread: Option<JoinHandle<Result<(), FolderError>>>,
}

impl Transfer {
    pub(super) fn start(
        folder: &Folder,
        collection: &Collection,
        work: impl FnOnce(&mut Worker) -> Result<(), FolderError> + Send + 'static,
    ) -> Self {
        let ((sender, batches), meter) = (mpsc::channel(BACKLOG), Arc::default());
        let worker = Worker::new(folder.clone(), collection.clone(), sender, Arc::clone(&meter));
        let thread = tokio::task::spawn_blocking(move || worker.run(work));
        Self { batches, batch: Vec::new().into_iter(), meter, thread: Some(thread) }
    }

    /// The next event, or `None` after the last. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Event>, FolderError> {
        loop {
            if let Some(event) = self.batch.next() {
                return Ok(Some(event));
            }
            let Some(batch) = self.batches.recv().await else { break };
            self.batch = batch.into_iter();
        }
        let Some(thread) = &mut self.thread else { return Ok(None) };
        let outcome = thread.await;
        self.thread = None;
        match outcome.map_err(|error| error.try_into_panic()) {
            Ok(outcome) => outcome.map(|()| None),
            Err(Ok(panic)) => panic::resume_unwind(panic),
            Err(Err(_)) => Err(Error::Stopped.into()),
        }
    }

    /// Waits for the end, which a watch reaches only by failing. Check the summary's
    /// [`skipped`](Summary::skipped): a path that is left out is not an error.
    pub async fn finish(mut self) -> Result<Summary, FolderError> {
        let mut last = Summary::default();
        while let Some(event) = self.next().await? {
            if let Event::Done(summary) = event {
                last = summary;
            }
        }
        Ok(last)
    }

    /// How far it has come.
    pub fn progress(&self) -> Progress {
        self.meter.read()
    }
}
