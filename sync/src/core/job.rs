//! Storage work that a driver does for the core.

use namecast_names::Data;

use super::clients::{Call, ClientId, call_on};
use super::{App, Context};
use crate::storage::{Storage, StoreError};

type Work = dyn FnOnce(&dyn Storage) -> StagedJob + Send;

/// Work that may block. Several jobs may run at once, and end in any order.
pub(crate) struct Job(Box<Work>);

/// A job that has run, on storage that may yet fail to commit its changes.
pub(crate) struct StagedJob(Box<dyn FnOnce(Result<(), StoreError>) -> Completion>);

/// What a job has found, on its way back to the application that asked.
pub(crate) struct Completion {
    pub(super) client: ClientId,
    pub(super) call: Call,
}

/// What a job's work returns.
pub(super) trait JobResult: Send + 'static {
    /// What it would have been, had storage failed at once.
    fn failed(self, error: StoreError) -> Self;
}

impl Job {
    /// Does `work`, and `then` gives its result to the application `client`, which is an `A`.
    pub(super) fn new<A: App, T: JobResult>(
        client: ClientId,
        work: impl FnOnce(&dyn Storage) -> T + Send + 'static,
        then: impl FnOnce(&mut A, &mut Context<'_>, T) + Send + 'static,
    ) -> Self {
        Self(Box::new(move |storage| {
            let result = work(storage);
            StagedJob(Box::new(move |committed| {
                let result = match committed {
                    Ok(()) => result,
                    Err(error) => result.failed(error),
                };
                Completion { client, call: call_on(move |app, cx| then(app, cx, result)) }
            }))
        }))
    }

    /// Runs it on storage that commits each change at once.
    pub(crate) fn run(self, storage: &dyn Storage) -> Completion {
        self.stage(storage).complete(Ok(()))
    }

    pub(crate) fn stage(self, storage: &dyn Storage) -> StagedJob {
        (self.0)(storage)
    }
}

impl StagedJob {
    pub(crate) fn complete(self, committed: Result<(), StoreError>) -> Completion {
        (self.0)(committed)
    }
}

impl<T: Send + 'static> JobResult for Result<T, StoreError> {
    fn failed(self, error: StoreError) -> Self {
        Err(error)
    }
}

/// A result, and what the job gives back either way.
impl<T: JobResult, U: Send + 'static> JobResult for (T, U) {
    fn failed(self, error: StoreError) -> Self {
        (self.0.failed(error), self.1)
    }
}

/// Pieces of objects, from a job that changes nothing.
impl JobResult for Vec<Data> {
    fn failed(self, _: StoreError) -> Self {
        self
    }
}
