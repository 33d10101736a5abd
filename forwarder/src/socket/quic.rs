//! Native links over QUIC, one frame a datagram (RFC 9221).

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bytes::Bytes;
use namecast_names::{MAX_PACKET, PublicKey};
use quinn::{
    ClientConfig, Connection, ConnectionError, Endpoint, EndpointConfig, MtuDiscoveryConfig,
    Runtime, ServerConfig, TokioRuntime, TransportConfig, TransportErrorCode, VarInt,
};
use tokio::time::MissedTickBehavior;
use tracing::debug;

use super::address::Address;
use super::datagram_reader::{self, DatagramReader};
use super::error::LinkError;
use super::host::{Attached, Host, Outlet, Traffic};
use super::mtu::{EvenBatches, Prober};
use super::tls::{self, TlsIdentity};
use super::{congestion, udp};
use crate::{FaceSpec, Transport};

/// Room for the largest packet and QUIC's headers. Only loopback is probed for this much.
const LARGEST_DATAGRAM: u16 = MAX_PACKET as u16 + 200;
/// The most that waits to be sent on one link.
const QUEUE: usize = 4 << 20;
/// The bytes that are handed over at once. They may hold a hundred signatures to check.
const BATCH: usize = 16 << 10;
/// How long a busy link is read before the others get their turn.
const TIME_SLICE: Duration = Duration::from_millis(2);
/// How often a link's losses are looked at.
const CHECK: Duration = Duration::from_millis(250);
const IDLE_TIMEOUT: VarInt = VarInt::from_u32(15_000);
/// Shorter than any NAT remembers a mapping.
const KEEP_ALIVE: Duration = Duration::from_secs(5);

/// The codes with which a link is closed. Quinn gives 0 to a connection that is just dropped.
const NO_ERROR: VarInt = VarInt::from_u32(0);
const REFUSED: VarInt = VarInt::from_u32(1);

/// The QUIC settings of one node.
#[derive(Debug)]
pub(super) struct Quic {
    pub(super) key: PublicKey,
    identity: TlsIdentity,
}

impl Quic {
    pub(super) fn new(key: PublicKey, identity: TlsIdentity) -> Self {
        Self { key, identity }
    }

    pub(super) fn listen(&self, address: SocketAddr) -> io::Result<Endpoint> {
        endpoint(udp::bind(address)?, Some(self.server_config(address)))
    }

    pub(super) async fn accept(&self, incoming: quinn::Incoming) -> Result<QuicLink, LinkError> {
        let config = self.server_config(incoming.remote_address());
        self.identify(incoming.accept_with(Arc::new(config))?.await?, None)
    }

    pub(super) async fn connect(
        &self,
        peer: SocketAddr,
        pinned: Option<PublicKey>,
    ) -> Result<QuicLink, LinkError> {
        self.connect_from(&endpoint(udp::bind_toward(peer)?, None)?, peer, pinned).await
    }

    pub(super) async fn connect_from(
        &self,
        endpoint: &Endpoint,
        peer: SocketAddr,
        pinned: Option<PublicKey>,
    ) -> Result<QuicLink, LinkError> {
        let mut config = ClientConfig::new(Arc::new(self.identity.client()));
        config.transport_config(transport(peer));
        let connecting = endpoint.connect_with(config, peer, "namecast");
        self.identify(connecting.map_err(io::Error::other)?.await?, pinned)
    }

    fn server_config(&self, peer: SocketAddr) -> ServerConfig {
        let mut config = ServerConfig::with_crypto(Arc::new(self.identity.server()));
        config.transport_config(transport(peer));
        config.max_incoming(1024).incoming_buffer_size(16 << 10);
        config
    }

    fn identify(
        &self,
        connection: Connection,
        pinned: Option<PublicKey>,
    ) -> Result<QuicLink, LinkError> {
        let key = tls::peer_key(&connection).ok_or(LinkError::Incompatible)?;
        if key == self.key {
            return Err(LinkError::Ourselves);
        }
        if pinned.is_some_and(|pinned| pinned != key) {
            return Err(LinkError::WrongKey(key));
        }
        // A peer chooses its own limit, and a tiny one would multiply our work.
        if connection.max_datagram_size().is_none_or(|size| size < 1000) {
            return Err(LinkError::Incompatible);
        }
        Ok(QuicLink { connection, key, direct: false })
    }
}

fn endpoint(socket: std::net::UdpSocket, server: Option<ServerConfig>) -> io::Result<Endpoint> {
    let mut config = EndpointConfig::default();
    config.max_udp_payload_size(LARGEST_DATAGRAM).expect("within QUIC's range");
    let socket = Arc::new(EvenBatches(TokioRuntime.wrap_udp_socket(socket)?));
    Endpoint::new_with_abstract_socket(config, server, socket, Arc::new(TokioRuntime))
}

fn transport(peer: SocketAddr) -> Arc<TransportConfig> {
    let (mut config, mut discovery) = (TransportConfig::default(), MtuDiscoveryConfig::default());
    if peer.ip().to_canonical().is_loopback() {
        discovery.upper_bound(LARGEST_DATAGRAM).minimum_change(1500);
        // Quinn would send ten of these as one, which is more than UDP takes, and lose them all.
        config.enable_segmentation_offload(false);
    }
    congestion::configure(&mut config);
    config
        .max_concurrent_bidi_streams(VarInt::from_u32(0))
        .max_concurrent_uni_streams(VarInt::from_u32(0))
        .datagram_send_buffer_size(QUEUE)
        .datagram_receive_buffer_size(Some(datagram_reader::CAPACITY))
        .initial_rtt(Duration::from_millis(100))
        .max_idle_timeout(Some(IDLE_TIMEOUT.into()))
        .keep_alive_interval(Some(KEEP_ALIVE))
        .mtu_discovery_config(Some(discovery));
    Arc::new(config)
}

/// An established connection to a node that proved its key.
pub(super) struct QuicLink {
    connection: Connection,
    pub(super) key: PublicKey,
    /// Whether it was punched.
    pub(super) direct: bool,
}

impl QuicLink {
    /// Waits for a frame, which is lost. Returns false if the link ends first.
    pub(super) async fn is_used(&self) -> bool {
        self.connection.read_datagram().await.is_ok()
    }

    /// Carries frames both ways until the link ends.
    pub(super) async fn carry(&self, host: &Arc<dyn Host>) -> LinkError {
        let connection = &self.connection;
        let mut mtu = connection.max_datagram_size().unwrap_or_default();
        let spec = FaceSpec {
            transport: Transport::Quic,
            local: false,
            dialled: connection.side().is_client(),
            peer: Some(self.key),
            mtu,
            uri: Address::quic(connection.remote_address()).to_string(),
        };
        let unread = Arc::default();
        let mut reader = DatagramReader::new(connection, Arc::clone(&unread));
        let outlet = QuicOutlet { connection: connection.clone(), unsent: 0, unread };
        let mut address = self.address();
        let face = match self.direct {
            true => host.attach_direct(spec, address, Box::new(outlet)),
            false => host.attach(spec, Box::new(outlet)),
        };
        let link = match Attached::of(host, face) {
            Ok(link) => link,
            Err(error) => return error,
        };
        host.locate(link.face, address);
        let _close = CloseOnDrop(connection);
        let (mut prober, mut check) = (Prober::default(), tokio::time::interval(CHECK));
        check.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut yielded = Instant::now();
        loop {
            let first = tokio::select! {
                biased;
                _ = check.tick() => {
                    if std::mem::replace(&mut address, self.address()) != address {
                        host.locate(link.face, address);
                    }
                    let stats = connection.stats();
                    prober.check(connection, &stats.path);
                    reader.audit(stats.frame_rx.datagram);
                    reader.try_read()
                }
                frame = reader.read() => match frame {
                    Ok(frame) => Some(frame),
                    Err(error) => return error.into(),
                },
            };
            let discovered = connection.max_datagram_size().unwrap_or_default();
            if discovered != mtu {
                mtu = discovered;
                debug!("the link to {} carries frames of {mtu} bytes", connection.remote_address());
                link.resize(mtu);
            }
            let Some(first) = first else { continue };
            let mut room = BATCH;
            link.receive(std::iter::successors(Some(first), |frame| {
                // An empty frame costs something too.
                room = room.saturating_sub(frame.len().max(64));
                (room > 0).then(|| reader.try_read())?
            }));
            if room == 0 && yielded.elapsed() > TIME_SLICE {
                tokio::task::yield_now().await;
                yielded = Instant::now();
            }
        }
    }

    /// The far end's address. A listener on `[::]` sees an IPv4 one in IPv6's form.
    fn address(&self) -> SocketAddr {
        let address = self.connection.remote_address();
        (address.ip().to_canonical(), address.port()).into()
    }

    /// How many UDP datagrams have been sent and received.
    pub(super) fn datagrams(&self) -> (u64, u64) {
        let stats = self.connection.stats();
        (stats.udp_tx.datagrams, stats.udp_rx.datagrams)
    }
}

/// Closes a link whose task ends while the host still wants it. The first close is the one that
/// the peer hears, so only a link that the host gives up by itself counts as refused.
struct CloseOnDrop<'a>(&'a Connection);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.close(NO_ERROR, b"");
    }
}

struct QuicOutlet {
    connection: Connection,
    unsent: u64,
    unread: Arc<AtomicU64>,
}

impl Outlet for QuicOutlet {
    fn send(&mut self, frame: Bytes) {
        let displaces = self.connection.datagram_send_buffer_space() < frame.len();
        let failed = self.connection.send_datagram(frame).is_err();
        if displaces || failed {
            let peer = self.connection.remote_address();
            debug!("dropped a frame for {peer}: its link is too slow, or has shrunk or closed");
            self.unsent += 1;
        }
    }

    fn traffic(&self) -> Traffic {
        let stats = self.connection.stats();
        let dropped = self.unsent + self.unread.load(Relaxed);
        Traffic { sent: stats.udp_tx.bytes, received: stats.udp_rx.bytes, dropped }
    }
}

impl Drop for QuicOutlet {
    fn drop(&mut self) {
        self.connection.close(REFUSED, b"");
    }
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
