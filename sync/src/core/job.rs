//! Storage work that a driver does for the core.

use super::clients::{Call, ClientId, call_on};
use super::{App, Context};
use crate::storage::Storage;

type Work = dyn FnOnce(&dyn Storage) -> Completion + Send;

/// Work that may block. Several jobs may run at once, and end in any order.
pub(crate) struct Job(Box<Work>);

/// What a job has found, on its way back to the application that asked.
pub(crate) struct Completion {
    pub(super) client: ClientId,
    pub(super) call: Call,
}

impl Job {
    /// Does `work`, and `then` gives its result to the application `client`, which is an `A`.
    pub(super) fn new<A: App, T: Send + 'static>(
        client: ClientId,
        work: impl FnOnce(&dyn Storage) -> T + Send + 'static,
        then: impl FnOnce(&mut A, &mut Context<'_>, T) + Send + 'static,
    ) -> Self {
        Self(Box::new(move |storage| {
            let result = work(storage);
            Completion { client, call: call_on(move |app, cx| then(app, cx, result)) }
        }))
    }

    pub(crate) fn run(self, storage: &dyn Storage) -> Completion {
        (self.0)(storage)
    }
}
