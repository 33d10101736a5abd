//! Announcing by mDNS, and keeping a directory of what others announce.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mdns_sd::{IfKind, Receiver, ServiceDaemon, ServiceEvent, ServiceInfo};
use namecast_names::{Name, PublicKey};

use super::directory::{self, Directory, SERVICE};
use crate::error::Error;

/// The wait before a browse that has ended is started again.
const PAUSE: Duration = Duration::from_millis(250);

/// A running mDNS responder and browser. Dropping it withdraws what it announced.
pub(super) struct Mdns {
    daemon: ServiceDaemon,
    directory: Arc<Mutex<Directory>>,
}

impl Mdns {
    pub(super) fn start() -> Result<Self, Error> {
        let daemon = ServiceDaemon::new().map_err(failure)?;
        let mdns = Self { daemon: daemon.clone(), directory: Arc::default() };
        daemon.disable_interface(IfKind::IPv6).map_err(failure)?;
        let (first, directory) =
            (daemon.browse(SERVICE).map_err(failure)?, Arc::clone(&mdns.directory));
        let browses = std::iter::once(first).chain(std::iter::from_fn(move || restart(&daemon)));
        // A thread of its own keeps up however busy the node is.
        std::thread::spawn(move || browses.for_each(|events| record(events, &directory)));
        Ok(mdns)
    }

    /// What has been heard so far.
    pub(super) fn directory(&self) -> MutexGuard<'_, Directory> {
        lock(&self.directory)
    }

    /// Says that `node` listens on `port`. Saying it again replaces the offer.
    pub(super) fn announce(
        &self,
        node: PublicKey,
        port: u16,
        root: &Name,
        offer: &str,
    ) -> Result<(), Error> {
        let (host, text) = (format!("{node:.16}.local."), directory::text(root, offer));
        let service = ServiceInfo::new(SERVICE, &node.to_string(), &host, (), port, text);
        let mut service = service.map_err(failure)?.enable_addr_auto();
        // Probing for a clash of names takes a second, and keys do not clash.
        service.set_requires_probe(false);
        self.daemon.register(service).map_err(failure)
    }

    /// Asks whether `node` is still there. If it does not answer, it is reported gone.
    pub(super) fn doubt(&self, node: PublicKey) {
        // This fails only while the responder is busy, and we are asked again.
        let _ = self.daemon.verify(format!("{node}.{SERVICE}"), mdns_sd::VERIFY_TIMEOUT_DEFAULT);
    }
}

impl Drop for Mdns {
    fn drop(&mut self) {
        let _ = self.daemon.shutdown();
    }
}

/// Follows one browse until it ends, as it does when 1,000 of its events are unread.
fn record(events: Receiver<ServiceEvent>, directory: &Mutex<Directory>) {
    events.iter().for_each(|event| lock(directory).apply(event));
    lock(directory).doubt_all();
}

/// A new browse, unless the responder has been shut down.
fn restart(daemon: &ServiceDaemon) -> Option<Receiver<ServiceEvent>> {
    loop {
        std::thread::sleep(PAUSE);
        match daemon.browse(SERVICE) {
            Ok(events) => {
                tracing::debug!("the mDNS browse ended, and has been started again");
                return Some(events);
            }
            Err(mdns_sd::Error::DaemonShutdown) => return None,
            Err(error) => tracing::debug!("cannot browse by mDNS: {error}; still trying"),
        }
    }
}

fn lock(directory: &Mutex<Directory>) -> MutexGuard<'_, Directory> {
    directory.lock().unwrap_or_else(PoisonError::into_inner)
}

fn failure(error: mdns_sd::Error) -> Error {
    Error::Lan(error.to_string())
}
