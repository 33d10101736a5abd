//! Time, tasks and blocking work, on JavaScript's one thread.

use std::time::Duration;

pub(crate) use namecast_forwarder::socket::time::{
    Instant, sleep, sleep_until, timeout, timeout_at,
};
use tokio::sync::watch;

/// What can be spawned.
pub(crate) trait Task: Future<Output = ()> + 'static {}

impl<F: Future<Output = ()> + 'static> Task for F {}

/// Tasks that end when this is dropped.
pub(crate) struct Tasks(watch::Sender<()>);

impl Tasks {
    pub(crate) fn new() -> Self {
        Self(watch::Sender::new(()))
    }

    pub(crate) fn spawn(&mut self, task: impl Task) {
        let mut stop = self.0.subscribe();
        wasm_bindgen_futures::spawn_local(async move {
            tokio::select! {
                biased;
                _ = stop.changed() => {}
                () = task => {}
            }
        });
    }

    pub(crate) async fn shutdown(self) {
        self.0.send_replace(());
        self.0.closed().await;
    }
}

pub(crate) async fn yield_now() {
    sleep(Duration::ZERO).await;
}

/// Runs `work` at once: storage here is in memory, and does not block.
pub(crate) async fn blocking<T>(work: impl FnOnce() -> T) -> T {
    work()
}
