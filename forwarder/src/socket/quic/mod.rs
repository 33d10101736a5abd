//! Native links over QUIC, one frame a datagram (RFC 9221).
//!
//! This drives `quinn-proto` itself. One task for each socket only sorts what arrives, and each
//! link's own task decrypts and encrypts, so busy links can use other cores.

mod congestion;
mod connection;
mod endpoint;
mod link;
mod mtu;
mod outbox;
mod workers;

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use namecast_names::{MAX_PACKET, PublicKey};
use quinn_proto::{
    ClientConfig, ConnectionError, MtuDiscoveryConfig, ServerConfig, TransportConfig,
    TransportErrorCode, VarInt,
};

use self::connection::Connection;
pub(super) use self::endpoint::Endpoint;
use self::endpoint::Incoming;
pub(super) use self::link::QuicLink;
use self::workers::{LoadMeter, Workers};
use super::error::LinkError;
use super::queue::QueuedBytes;
use super::tls::{self, TlsIdentity};
use super::udp;

/// Room for the largest packet and QUIC's headers. Only loopback is probed for this much.
const LARGEST_DATAGRAM: u16 = MAX_PACKET as u16 + 200;
/// The most that `quinn-proto` holds of one link's frames, each way. We leave it far fewer.
const BUFFER: usize = 4 << 20;
const IDLE_TIMEOUT: VarInt = VarInt::from_u32(15_000);
/// Shorter than any NAT remembers a mapping.
const KEEP_ALIVE: Duration = Duration::from_secs(5);

/// The codes with which a link is closed.
const NO_ERROR: VarInt = VarInt::from_u32(0);
const REFUSED: VarInt = VarInt::from_u32(1);

/// The QUIC settings of one node.
#[derive(Debug)]
pub(super) struct Quic {
    pub(super) key: PublicKey,
    identity: TlsIdentity,
    backlog: QueuedBytes,
    pub(super) workers: Arc<Workers>,
}

impl Quic {
    pub(super) fn new(key: PublicKey, identity: TlsIdentity) -> Self {
        Self { key, identity, backlog: QueuedBytes::default(), workers: Arc::default() }
    }

    pub(super) fn listen(&self, address: SocketAddr) -> io::Result<Endpoint> {
        Endpoint::new(udp::bind(address)?, Some(self.server_config(address)))
    }

    pub(super) async fn accept(&self, incoming: Incoming) -> Result<QuicLink, LinkError> {
        let config = self.server_config(incoming.remote_address());
        self.identify(incoming.accept(config, self.backlog.clone())?, None).await
    }

    pub(super) async fn connect(
        &self,
        peer: SocketAddr,
        pinned: Option<PublicKey>,
    ) -> Result<QuicLink, LinkError> {
        self.connect_from(&Endpoint::new(udp::bind_toward(peer)?, None)?, peer, pinned).await
    }

    pub(super) async fn connect_from(
        &self,
        endpoint: &Endpoint,
        peer: SocketAddr,
        pinned: Option<PublicKey>,
    ) -> Result<QuicLink, LinkError> {
        let mut config = ClientConfig::new(Arc::new(self.identity.client()));
        config.transport_config(transport(peer));
        self.identify(endpoint.connect(config, peer, self.backlog.clone())?, pinned).await
    }

    fn server_config(&self, peer: SocketAddr) -> ServerConfig {
        let mut config = ServerConfig::with_crypto(Arc::new(self.identity.server()));
        config.transport_config(transport(peer));
        config.max_incoming(1024).incoming_buffer_size(16 << 10);
        config
    }

    async fn identify(
        &self,
        connection: Connection,
        pinned: Option<PublicKey>,
    ) -> Result<QuicLink, LinkError> {
        connection.handshake().await?;
        let key = connection.with(|it| tls::peer_key(it)).ok_or(LinkError::Incompatible)?;
        if key == self.key {
            return Err(LinkError::Ourselves);
        }
        if pinned.is_some_and(|pinned| pinned != key) {
            return Err(LinkError::WrongKey(key));
        }
        // A peer chooses its own limit, and a tiny one would multiply our work.
        if connection.with(|it| it.datagrams().max_size()).is_none_or(|size| size < 1000) {
            return Err(LinkError::Incompatible);
        }
        connection.measure(LoadMeter::new(Instant::now(), Arc::clone(&self.workers)));
        Ok(QuicLink::new(connection, key))
    }
}

fn transport(peer: SocketAddr) -> Arc<TransportConfig> {
    let (mut config, mut discovery) = (TransportConfig::default(), MtuDiscoveryConfig::default());
    if peer.ip().to_canonical().is_loopback() {
        discovery.upper_bound(LARGEST_DATAGRAM).minimum_change(1500);
    }
    congestion::configure(&mut config);
    config
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .datagram_send_buffer_size(BUFFER)
        .datagram_receive_buffer_size(Some(BUFFER))
        .initial_rtt(Duration::from_millis(100))
        .max_idle_timeout(Some(IDLE_TIMEOUT.into()))
        .keep_alive_interval(Some(KEEP_ALIVE))
        .mtu_discovery_config(Some(discovery));
    Arc::new(config)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl From<ConnectionError> for LinkError {
    fn from(error: ConnectionError) -> Self {
        use ConnectionError::*;
        match error {
            TimedOut => Self::NoAnswer,
            ApplicationClosed(close) if close.error_code == REFUSED => Self::Refused,
            ConnectionClosed(close)
                if close.error_code == TransportErrorCode::CONNECTION_REFUSED =>
            {
                Self::Refused
            }
            ApplicationClosed(_) | Reset => Self::Closed,
            LocallyClosed | CidsExhausted => Self::Unwanted,
            VersionMismatch | TransportError(_) | ConnectionClosed(_) => Self::Incompatible,
        }
    }
}
