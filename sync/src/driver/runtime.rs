//! A driver and the tasks that keep it going.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

use super::Driver;
use super::news::{News, Readers};
use super::platform::{Task, Tasks};
use crate::core::Core;
use crate::storage::Storage;

/// Every handle shares one of these, and the node stops when the last is dropped. The tasks hold
/// only the driver, so they do not keep themselves alive.
pub(crate) struct Runtime {
    pub(crate) driver: Arc<Driver>,
    /// None once stopped.
    tasks: Mutex<Option<Tasks>>,
    stopped: watch::Sender<bool>,
    readers: Readers,
}

impl Runtime {
    /// Starts to drive `core` on the current runtime.
    pub(crate) fn start(core: Core, storage: Arc<dyn Storage>) -> Self {
        let driver = Driver::new(core, storage);
        let runtime = Self {
            driver: Arc::clone(&driver),
            tasks: Mutex::new(Some(Tasks::new())),
            stopped: watch::Sender::new(false),
            readers: Readers::default(),
        };
        runtime.run(async move { driver.keep_time().await });
        runtime
    }

    /// Runs `task` until the node stops.
    pub(crate) fn run(&self, task: impl Task) {
        if let Some(tasks) = &mut *self.tasks() {
            tasks.spawn(task);
        }
    }

    /// Awaits `work`, unless the node stops first.
    pub(crate) async fn until_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut stopped = self.stopped.subscribe();
        tokio::select! {
            biased;
            result = work => Some(result),
            _ = stopped.wait_for(|stopped| *stopped) => None,
        }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        *self.stopped.borrow()
    }

    /// A waker for an application's reader, which is also woken when the node stops.
    pub(crate) fn news(&self) -> News {
        self.readers.add()
    }

    /// Ends every task, which closes every socket.
    pub(crate) async fn stop(&self) {
        self.stopped.send_replace(true);
        self.readers.wake_all();
        let tasks = self.tasks().take();
        if let Some(tasks) = tasks {
            tasks.shutdown().await;
        }
    }

    fn tasks(&self) -> MutexGuard<'_, Option<Tasks>> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
