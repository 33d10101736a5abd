//! Deciding which links to carry on other threads.
//!
//! Handing packets between threads costs more than it gains while one thread can keep up. So a link
//! stays with its node until it has busy links to compete with.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

/// How often a link's load is taken. A load is in thousandths of a core.
const PERIOD: Duration = Duration::from_millis(100);
/// A link moves while the node's other links have more load than this.
const BUSY: u32 = 150;

/// The threads that a node's links may move to, if it has any.
#[derive(Debug, Default)]
pub(in crate::socket) struct Workers {
    pub(in crate::socket) runtime: OnceLock<Handle>,
    /// The sum over its links.
    load: AtomicU32,
}

/// The time that one link spends on its packets.
pub(super) struct LoadMeter {
    workers: Arc<Workers>,
    since: Instant,
    worked: Duration,
    /// In the last period.
    load: u32,
    needs_worker: bool,
}

impl LoadMeter {
    pub(super) fn new(now: Instant, workers: Arc<Workers>) -> Self {
        Self { workers, since: now, worked: Duration::ZERO, load: 0, needs_worker: false }
    }

    /// The runtime on which the link belongs, unless that is the node's own.
    pub(super) fn worker(&self) -> Option<&Handle> {
        self.workers.runtime.get().filter(|_| self.needs_worker)
    }

    pub(super) fn add(&mut self, started: Instant, ended: Instant) {
        self.worked += ended - started;
        let period = ended - self.since;
        if period >= PERIOD {
            self.needs_worker = self.withdraw() > BUSY;
            self.load = (self.worked.div_duration_f32(period).min(1.0) * 1000.0) as u32;
            self.workers.load.fetch_add(self.load, Relaxed);
            (self.since, self.worked) = (ended, Duration::ZERO);
        }
    }

    /// Takes this link's load out of the sum, and returns the rest.
    fn withdraw(&self) -> u32 {
        self.workers.load.fetch_sub(self.load, Relaxed) - self.load
    }
}

impl Drop for LoadMeter {
    fn drop(&mut self) {
        self.withdraw();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_link_moves_only_while_others_are_busy() {
        let (mut now, workers) = (Instant::now(), Arc::<Workers>::default());
        workers.runtime.set(Handle::current()).unwrap();
        let mut links = Vec::from([(); 2].map(|()| LoadMeter::new(now, Arc::clone(&workers))));
        // Two periods, in which each link works for some milliseconds.
        let mut run = |links: &mut [LoadMeter], work: &[u64]| {
            for _ in 0..2 {
                now += PERIOD;
                for (link, &ms) in links.iter_mut().zip(work) {
                    link.add(now - Duration::from_millis(ms), now);
                }
            }
            Vec::from_iter(links.iter().map(|link| link.worker().is_some()))
        };
        assert_eq!(run(&mut links, &[10, 10]), [false, false]);
        assert_eq!(run(&mut links, &[90, 1]), [false, true]);
        assert_eq!(run(&mut links, &[40, 40]), [true, true]);
        links.pop();
        assert_eq!(run(&mut links, &[40]), [false]);
    }
}
