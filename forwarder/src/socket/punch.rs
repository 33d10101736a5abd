//! Hole punching: two nodes dial each other at once, from the sockets that their relay has seen.
//!
//! Each one's first packet opens its own NAT for the other's. Several connections may come of
//! that. The node with the lower key uses the first, and the other takes the one that is used.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use namecast_names::PublicKey;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tracing::debug;

use super::error::LinkError;
use super::host::Host;
use super::quic::{Endpoint, Quic, QuicLink};
use super::sockets::Sockets;
use super::udp;

/// The most handshakes with callers that are under way on one socket.
const MAX_HANDSHAKES: usize = 64;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(2);

/// The most calls from one node that wait for its punch to take them.
const MAX_CALLS: usize = 8;

/// Makes a node's direct links. Dropping it and its clones closes their sockets.
#[derive(Clone)]
pub struct Puncher {
    host: Arc<dyn Host>,
    shared: Arc<SharedEndpoints>,
}

/// The QUIC endpoints from which a node dials everyone, so that a NAT gives all links one mapping.
pub(super) struct SharedEndpoints {
    quic: Arc<Quic>,
    /// By the address that each is bound to, with the task that answers its callers.
    bound: Mutex<BTreeMap<IpAddr, (Endpoint, JoinSet<()>)>>,
    expected: Expected,
}

/// The nodes that are being punched through to, and where their calls go.
type Expected = Arc<Mutex<BTreeMap<PublicKey, mpsc::Sender<QuicLink>>>>;

impl Sockets {
    /// Has these sockets, and later clones of them, dial in a way that allows hole punching.
    pub fn puncher(&mut self) -> Puncher {
        let (quic, (bound, expected)) = (Arc::clone(&self.quic), Default::default());
        let shared = Arc::new(SharedEndpoints { quic, bound, expected });
        self.shared = Arc::downgrade(&shared);
        Puncher { host: Arc::clone(&self.host), shared }
    }
}

impl Puncher {
    /// Where its sockets are bound. There are none until a QUIC peer has been dialled, and they are
    /// on loopback alone while all peers are.
    pub fn bound(&self) -> Vec<SocketAddr> {
        lock(&self.shared.bound).values().filter_map(|(it, _)| it.local_addr().ok()).collect()
    }

    /// Dials `node` at each of `addresses`, and accepts its calls, for up to `limit`. A link that
    /// comes of it goes to [`Host::attach_direct`], and is carried until it ends.
    pub async fn punch(
        self,
        node: PublicKey,
        addresses: Vec<SocketAddr>,
        limit: Duration,
    ) -> LinkError {
        let Ok(Some(mut link)) = timeout(limit, self.meet(node, addresses)).await else {
            return LinkError::NoAnswer;
        };
        link.direct = true;
        link.carry(&self.host).await
    }

    async fn meet(&self, node: PublicKey, addresses: Vec<SocketAddr>) -> Option<QuicLink> {
        let (found, mut links) = mpsc::channel(MAX_CALLS);
        lock(&self.shared.expected).retain(|_, punch| !punch.is_closed());
        lock(&self.shared.expected).insert(node, found.clone());
        let (mut dials, mut offered) = (JoinSet::new(), JoinSet::new());
        for address in addresses {
            let (shared, found) = (Arc::clone(&self.shared), found.clone());
            dials.spawn(async move {
                match shared.dial(address, node).await {
                    Ok(link) => _ = found.try_send(link),
                    Err(error) => debug!("a punch to {address} failed: {error}"),
                }
            });
        }
        if self.shared.quic.key < node {
            return links.recv().await;
        }
        loop {
            tokio::select! {
                Some(link) = links.recv(), if offered.len() < MAX_CALLS => {
                    offered.spawn(async move { link.is_used().await.then_some(link) });
                }
                Some(used) = offered.join_next() => if let Ok(Some(link)) = used { return Some(link) },
                else => return None,
            }
        }
    }
}

impl SharedEndpoints {
    /// The endpoint to dial `peer` from.
    pub(super) fn toward(&self, peer: SocketAddr) -> io::Result<Endpoint> {
        let source = udp::source_toward(peer);
        if source.is_unspecified() {
            // Two nodes may share a kind of address that their relay lacks, so both are offered.
            let both: [IpAddr; 2] = [Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()];
            both.into_iter().for_each(|source| _ = self.bind(source));
        }
        self.bind(source)
    }

    async fn dial(&self, address: SocketAddr, node: PublicKey) -> Result<QuicLink, LinkError> {
        self.quic.connect_from(&self.toward(address)?, address, Some(node)).await
    }

    fn bind(&self, ip: IpAddr) -> io::Result<Endpoint> {
        let mut bound = lock(&self.bound);
        if let Some((endpoint, _)) = bound.get(&ip) {
            return Ok(endpoint.clone());
        }
        let (endpoint, mut task) = (self.quic.listen((ip, 0).into())?, JoinSet::new());
        task.spawn(answer(endpoint.clone(), Arc::clone(&self.quic), Arc::clone(&self.expected)));
        bound.insert(ip, (endpoint.clone(), task));
        Ok(endpoint)
    }
}

/// Hands each call to the punch that expects it. While there is none, the port stays silent.
async fn answer(endpoint: Endpoint, quic: Arc<Quic>, expected: Expected) {
    let mut handshakes = JoinSet::new();
    while let Some(incoming) = endpoint.accept().await {
        while handshakes.try_join_next().is_some() {}
        let caller = incoming.remote_address();
        if lock(&expected).values().all(mpsc::Sender::is_closed)
            || handshakes.len() >= MAX_HANDSHAKES
        {
            debug!("ignored a call from {caller}: none is expected, or too many are under way");
            continue;
        }
        let (quic, expected) = (Arc::clone(&quic), Arc::clone(&expected));
        handshakes.spawn(async move {
            let Ok(Ok(link)) = timeout(HANDSHAKE_TIMEOUT, quic.accept(incoming)).await else {
                return debug!("the handshake with {caller} failed");
            };
            let punch = lock(&expected).get(&link.key).cloned();
            if punch.is_none_or(|punch| punch.try_send(link).is_err()) {
                debug!("hung up on {caller}: no link to its key is being made");
            }
        });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
