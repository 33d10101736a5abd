//! Watching packets as they pass.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use namecast_forwarder::Capture;

use crate::driver::Runtime;
use crate::driver::platform::sleep;

/// How often a tap collects what the forwarder has noted.
const INTERVAL: Duration = Duration::from_millis(20);
/// The most packets kept for a tap whose reader is behind.
const BACKLOG: usize = 4096;

/// A copy of every packet that passes a node. The node notes packets only while it has a tap.
pub struct Tap {
    runtime: Arc<Runtime>,
    taps: Arc<Taps>,
    id: u64,
}

/// What each of a node's taps has yet to read. It is locked only under the driver's lock.
#[derive(Default)]
pub(super) struct Taps(Mutex<BTreeMap<u64, Capture>>);

impl Tap {
    pub(super) fn open(runtime: &Arc<Runtime>, taps: &Arc<Taps>) -> Self {
        let id = runtime.driver.with_core(|core, _| {
            core.network().forwarder.set_tap(true);
            let mut unread = taps.lock();
            let id = unread.last_key_value().map_or(0, |(last, _)| last + 1);
            unread.insert(id, Capture::default());
            id
        });
        Self { runtime: Arc::clone(runtime), taps: Arc::clone(taps), id }
    }

    /// The packets since the last call, once there are any, or `None` if the node is shut down.
    /// Safe to cancel.
    pub async fn next(&mut self) -> Option<Capture> {
        loop {
            let capture = self.take();
            if !capture.packets.is_empty() {
                return Some(capture);
            }
            self.runtime.until_stopped(sleep(INTERVAL)).await?;
        }
    }

    fn take(&self) -> Capture {
        self.runtime.driver.with_core(|core, _| self.share(&core.network().forwarder.drain_tap()))
    }

    /// Adds `new` to what every tap has yet to read, and takes this one's.
    fn share(&self, new: &Capture) -> Capture {
        let mut unread = self.taps.lock();
        for capture in unread.values_mut() {
            let room = new.packets.len().min(BACKLOG - capture.packets.len());
            capture.packets.extend_from_slice(&new.packets[..room]);
            capture.dropped += new.dropped + (new.packets.len() - room) as u64;
        }
        std::mem::take(unread.entry(self.id).or_default())
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        let (taps, id) = (Arc::clone(&self.taps), self.id);
        self.runtime.driver.defer(move |core, _| {
            let mut unread = taps.lock();
            unread.remove(&id);
            core.network().forwarder.set_tap(!unread.is_empty());
        });
    }
}

impl Taps {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, Capture>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
