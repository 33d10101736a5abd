//! Running the core's storage jobs on threads that may block.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use super::Driver;
use crate::core::Job;
use crate::storage::Storage;

/// Each takes a thread, and thousands of collections may all have one at a start.
const MAX_RUNNING: usize = 16;

pub(super) struct JobRunner {
    storage: Arc<dyn Storage>,
    #[cfg(not(target_family = "wasm"))]
    runtime: tokio::runtime::Handle,
    driver: Weak<Driver>,
    running: usize,
    waiting: VecDeque<Job>,
}

impl JobRunner {
    pub(super) fn new(storage: Arc<dyn Storage>, driver: Weak<Driver>) -> Self {
        Self {
            storage,
            #[cfg(not(target_family = "wasm"))]
            runtime: tokio::runtime::Handle::current(),
            driver,
            running: 0,
            waiting: VecDeque::new(),
        }
    }

    /// Runs `job`, and then gives the core its result.
    pub(super) fn spawn(&mut self, job: Job) {
        if self.running == MAX_RUNNING {
            return self.waiting.push_back(job);
        }
        self.running += 1;
        let (storage, driver) = (Arc::clone(&self.storage), Weak::clone(&self.driver));
        let complete = move |completion| {
            let Some(driver) = driver.upgrade() else { return };
            driver.step(|state, now| {
                state.jobs.on_finished();
                state.core.complete(now, completion);
            });
        };
        #[cfg(not(target_family = "wasm"))]
        self.runtime.spawn_blocking(move || complete(job.run(&*storage)));
        #[cfg(target_family = "wasm")]
        wasm_bindgen_futures::spawn_local(async move {
            let staged = job.stage(&*storage);
            complete(staged.complete(storage.commit().await));
        });
    }

    fn on_finished(&mut self) {
        self.running -= 1;
        if let Some(job) = self.waiting.pop_front() {
            self.spawn(job);
        }
    }
}
