//! Time, tasks and blocking work, on tokio.

use std::panic;

use tokio::runtime::Handle;
use tokio::task::JoinSet;
pub(crate) use tokio::task::yield_now;
pub(crate) use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};

/// What can be spawned.
pub(crate) trait Task: Future<Output = ()> + Send + 'static {}

impl<F: Future<Output = ()> + Send + 'static> Task for F {}

/// Tasks that end when this is dropped.
pub(crate) struct Tasks {
    running: JoinSet<()>,
    runtime: Handle,
}

impl Tasks {
    /// Its tasks will run on the current runtime.
    pub(crate) fn new() -> Self {
        Self { running: JoinSet::new(), runtime: Handle::current() }
    }

    pub(crate) fn spawn(&mut self, task: impl Task) {
        while self.running.try_join_next().is_some() {}
        self.running.spawn_on(task, &self.runtime);
    }

    pub(crate) async fn shutdown(mut self) {
        self.running.shutdown().await;
    }
}

/// Runs `work` on a thread that may block. Once begun it finishes, even if this is cancelled.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(result) => result,
        Err(Ok(panic)) => panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop the caller too.
        Err(Err(_)) => std::future::pending().await,
    }
}
