//! Asking the home router, by UPnP, to forward a UDP port to this machine.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{io, thread};

use igd_next::PortMappingProtocol::UDP;
use igd_next::{AddPortError, Gateway, SearchOptions};
use tracing::{debug, warn};

/// How long routers get to answer the search.
const SEARCH_TIME: Duration = Duration::from_secs(4);

/// The seconds for which a mapping outlives a host that is killed.
const LEASE: u32 = 600;
/// The lease that never ends, which some routers insist on.
const PERMANENT: u32 = 0;

/// Far shorter than the lease, since a router that restarts forgets its mappings.
const RENEWAL: Duration = Duration::from_secs(60);

/// How long a host that leaves waits for the router to remove its mapping.
const REMOVAL_TIME: Duration = Duration::from_secs(1);

/// What the router's own list of mappings shows.
const DESCRIPTION: &str = "Petri";

/// How far the router has got with forwarding the host's port.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Forwarding {
    /// It has not answered yet.
    Asking,
    /// It forwards this public address.
    Open(SocketAddr),
    /// Nobody outside can get in.
    Closed(ForwardingError),
}

/// Why a host cannot be reached from outside.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ForwardingError {
    /// No QUIC listener is open to the local network.
    #[error(
        "there is no port to forward, as loopback and ws:// do not count; listen on 0.0.0.0:6367"
    )]
    NoListener,
    /// The search found nothing.
    #[error("no router answered; turn on its UPnP, forward the port yourself, or use a relay")]
    NoRouter,
    /// The router's outer address is this private one.
    #[error(
        "your router has no public address (it has {0}), so it is behind another NAT; use a relay"
    )]
    NotPublic(IpAddr),
    /// The router did not do as it was asked.
    #[error("your router did not forward the port ({})", .0.escape_debug())]
    Refused(String),
    /// The address in the invite is no longer the router's.
    #[error("your router has a new address; host again for a new invite")]
    Moved,
}

impl Forwarding {
    /// A sentence that tells the host whether its invite works.
    pub fn verdict(&self) -> String {
        match self {
            Self::Asking => "Asking your router to open a port…".to_owned(),
            Self::Open(address) => {
                format!("The invite will work from outside: your router forwards {address} here.")
            }
            Self::Closed(error) => format!("The invite will not work from outside: {error}."),
        }
    }
}

/// A mapping that a thread of its own makes and renews. Dropping it removes the mapping.
#[derive(Debug)]
pub(super) struct PortMapping {
    state: Arc<Mutex<Forwarding>>,
    /// Dropping it stops the thread.
    stop: Option<Sender<Infallible>>,
    /// Disconnected once the thread has ended.
    ended: Mutex<Receiver<Infallible>>,
}

impl PortMapping {
    /// Starts asking for a mapping to `listener`. Without one, nothing is sent.
    pub(super) fn request(listener: Option<SocketAddr>) -> io::Result<Self> {
        let state = Arc::new(Mutex::new(Forwarding::Asking));
        let ((stop, stopped), (running, ended)) = (mpsc::channel(), mpsc::channel());
        let shared = Arc::clone(&state);
        thread::Builder::new().name("port mapping".to_owned()).spawn(move || {
            let report = |new| *shared.lock().unwrap_or_else(PoisonError::into_inner) = new;
            match listener.ok_or(ForwardingError::NoListener).and_then(Lease::obtain) {
                Ok(lease) => lease.hold(&stopped, report),
                Err(error) => report(Forwarding::Closed(error)),
            }
            drop(running);
        })?;
        Ok(Self { state, stop: Some(stop), ended: Mutex::new(ended) })
    }

    pub(super) fn state(&self) -> Forwarding {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Drop for PortMapping {
    fn drop(&mut self) {
        self.stop = None;
        if self.state() != Forwarding::Asking
            && let Ok(ended) = self.ended.get_mut()
        {
            _ = ended.recv_timeout(REMOVAL_TIME);
        }
    }
}

/// A mapping that a router has granted.
struct Lease {
    router: Gateway,
    inner: SocketAddr,
    outer: SocketAddr,
    seconds: u32,
}

impl Lease {
    fn obtain(listener: SocketAddr) -> Result<Self, ForwardingError> {
        let mut search = SearchOptions::default();
        search.timeout = Some(SEARCH_TIME);
        let router = igd_next::search_gateway(search).map_err(|error| {
            debug!(%error, "the search for a router failed");
            ForwardingError::NoRouter
        })?;
        let ip = router.get_external_ip().map_err(refused)?;
        if !is_public(ip) {
            return Err(ForwardingError::NotPublic(ip));
        }
        let mut inner = listener;
        if inner.ip().is_unspecified() {
            inner.set_ip(source_toward(router.addr).map_err(refused)?);
        }
        // The same port as inside keeps old invites good when the host comes back.
        let mut lease = Self { router, inner, outer: (ip, inner.port()).into(), seconds: LEASE };
        let mut outcome = lease.add();
        if matches!(outcome, Err(AddPortError::OnlyPermanentLeasesSupported)) {
            lease.seconds = PERMANENT;
            outcome = lease.add();
        }
        if matches!(outcome, Err(AddPortError::PortInUse)) {
            let port = lease.router.add_any_port(UDP, inner, lease.seconds, DESCRIPTION);
            lease.outer.set_port(port.map_err(refused)?);
            return Ok(lease);
        }
        outcome.map(|()| lease).map_err(refused)
    }

    /// Renews the mapping until `stopped` disconnects, and then removes it.
    fn hold(self, stopped: &Receiver<Infallible>, report: impl Fn(Forwarding)) {
        let mut state = Forwarding::Open(self.outer);
        report(state.clone());
        while stopped.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
            let new = self.renew().map_or_else(Forwarding::Closed, Forwarding::Open);
            if new != state {
                warn!("{}", new.verdict());
                state = new.clone();
                report(new);
            }
        }
        if let Err(error) = self.router.remove_port(UDP, self.outer.port()) {
            debug!(%error, "the router did not remove the mapping");
        }
    }

    fn renew(&self) -> Result<SocketAddr, ForwardingError> {
        if self.router.get_external_ip().map_err(refused)? != self.outer.ip() {
            return Err(ForwardingError::Moved);
        }
        self.add().map(|()| self.outer).map_err(refused)
    }

    fn add(&self) -> Result<(), AddPortError> {
        self.router.add_port(UDP, self.outer.port(), self.inner, self.seconds, DESCRIPTION)
    }
}

/// The text may hold the router's whole answer, so it is cut.
fn refused(error: impl ToString) -> ForwardingError {
    ForwardingError::Refused(error.to_string().trim_end_matches('.').chars().take(120).collect())
}

/// This machine's address on the way to `router`. Connecting a UDP socket sends nothing.
fn source_toward(router: SocketAddr) -> io::Result<IpAddr> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    socket.connect(router)?;
    Ok(socket.local_addr()?.ip())
}

fn is_public(ip: IpAddr) -> bool {
    let IpAddr::V4(ip) = ip else { return false };
    // This network, a provider's NAT (RFC 6598), DS-Lite (RFC 6333), and multicast or reserved.
    let is_special =
        matches!(ip.octets(), [0, ..] | [100, 64..128, ..] | [192, 0, 0, _] | [224..=255, ..]);
    !(is_special || ip.is_private() || ip.is_loopback() || ip.is_link_local())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_router_behind_another_nat_has_no_public_address() {
        for ip in ["10.1.1.1", "192.168.0.2", "100.64.0.1", "100.127.9.9", "192.0.0.2", "0.0.0.0"] {
            assert!(!is_public(ip.parse().unwrap()), "{ip}");
        }
        for ip in ["203.0.113.7", "100.63.0.1", "100.128.0.1"] {
            assert!(is_public(ip.parse().unwrap()), "{ip}");
        }
    }
}
