//! Plain links over UDP, one frame a datagram.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use lru::LruCache;
use namecast_names::tlv;
use socket2::{Domain, SockRef, Socket, Type};
use tokio::net::UdpSocket;
use tokio::time::Instant;
use tracing::debug;

use super::address::{Address, Place};
use super::error::LinkError;
use super::host::{Attached, Host, Outlet, Traffic};
use crate::{FaceId, FaceSpec, Transport};

/// What every IPv6 path carries unfragmented, and in practice every IPv4 one.
const MTU: usize = 1232;
/// Any datagram is read whole: the limit on a packet does not count its link headers.
const MAX_DATAGRAM: usize = u16::MAX as usize;
/// The most senders that have a face on one listener. A new one replaces the longest silent.
const MAX_SENDERS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
/// A sender that is silent this long loses its face, as in NFD.
const IDLE: Duration = Duration::from_secs(600);
/// What we ask the kernel to hold for a socket each way, so that a burst outlasts a busy moment.
const KERNEL_BUFFER: usize = 4 << 20;

/// Binds a UDP socket. `[::]` takes IPv4 too, on every system.
pub(super) fn bind(address: SocketAddr) -> io::Result<std::net::UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    // These are best effort: the socket works without them.
    let _ = socket.set_recv_buffer_size(KERNEL_BUFFER);
    let _ = socket.set_send_buffer_size(KERNEL_BUFFER);
    if address.is_ipv6() {
        let _ = socket.set_only_v6(false);
    }
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    Ok(socket.into())
}

/// Binds a socket to dial `peer` from. For a peer on this machine, it is on loopback alone.
pub(super) fn bind_toward(peer: SocketAddr) -> io::Result<std::net::UdpSocket> {
    bind((source_toward(peer), 0).into())
}

pub(super) fn source_toward(peer: SocketAddr) -> IpAddr {
    match (peer.is_ipv4(), peer.ip().is_loopback()) {
        (true, true) => Ipv4Addr::LOCALHOST.into(),
        (true, false) => Ipv4Addr::UNSPECIFIED.into(),
        (false, true) => Ipv6Addr::LOCALHOST.into(),
        (false, false) => Ipv6Addr::UNSPECIFIED.into(),
    }
}

/// A socket that receives only from `peer`.
pub(super) fn connect(peer: SocketAddr) -> io::Result<UdpSocket> {
    let socket = bind_toward(peer)?;
    socket.connect(peer)?;
    UdpSocket::from_std(socket)
}

/// Gives `host` a socket from [`connect`]. The future carries its frames until the link ends.
pub(super) fn attach(
    socket: UdpSocket,
    host: &Arc<dyn Host>,
) -> Result<(FaceId, impl Future<Output = LinkError> + use<>), LinkError> {
    let socket = Arc::new(socket);
    let link = UdpLink::attach(host, &socket, socket.peer_addr()?, true)?;
    Ok((link.attached.face, async move {
        let mut buffer = vec![0; MAX_DATAGRAM];
        while link.is_wanted() {
            match socket.recv(&mut buffer).await {
                Ok(len) => link.receive(&buffer[..len]),
                Err(error) => return error.into(),
            }
        }
        LinkError::Unwanted
    }))
}

/// Gives a face to each address that sends a frame to `socket`.
pub(super) async fn serve(socket: UdpSocket, host: &Arc<dyn Host>) {
    let socket = Arc::new(socket);
    let mut senders = LruCache::<SocketAddr, (UdpLink, Instant)>::new(MAX_SENDERS);
    let mut sweep = tokio::time::interval(IDLE / 10);
    let mut buffer = vec![0; MAX_DATAGRAM];
    loop {
        tokio::select! {
            received = socket.recv_from(&mut buffer) => {
                // An error here is about one datagram, such as a reply that found nobody.
                let Ok((len, sender)) = received else { continue };
                if tlv::frame_len(&buffer[..len]).ok() != Some(Some(len)) {
                    debug!("dropped a datagram from {sender} that is not one NDN frame");
                    continue;
                }
                let attach = || {
                    UdpLink::attach(host, &socket, sender, false).map(|link| (link, Instant::now()))
                };
                let Ok((link, last_frame)) = senders.try_get_or_insert_mut(sender, attach) else {
                    continue;
                };
                *last_frame = Instant::now();
                link.receive(&buffer[..len]);
                if !link.is_wanted() {
                    senders.pop(&sender);
                }
            }
            _ = sweep.tick() => {
                while senders.peek_lru().is_some_and(|(_, (_, last_frame))| last_frame.elapsed() > IDLE) {
                    senders.pop_lru();
                }
            }
        }
    }
}

struct UdpLink {
    attached: Attached,
    /// Shared with the outlet, and with nothing else.
    received: Arc<AtomicU64>,
}

impl UdpLink {
    fn attach(
        host: &Arc<dyn Host>,
        socket: &Arc<UdpSocket>,
        peer: SocketAddr,
        dialled: bool,
    ) -> Result<Self, LinkError> {
        let uri = Address(Place::Udp(peer.into())).to_string();
        // A sender's address is easily forged, so not even loopback counts as local.
        let spec = FaceSpec {
            transport: Transport::Udp,
            local: false,
            dialled,
            peer: None,
            mtu: MTU,
            uri,
        };
        let received = Arc::default();
        let outlet = UdpOutlet {
            socket: Arc::clone(socket),
            destination: (!dialled).then_some(peer),
            received: Arc::clone(&received),
            traffic: Traffic::default(),
        };
        Ok(Self { attached: Attached::new(host, spec, outlet)?, received })
    }

    fn receive(&self, datagram: &[u8]) {
        self.received.fetch_add(datagram.len() as u64, Relaxed);
        self.attached.receive([datagram]);
    }

    /// Whether the host still holds the outlet.
    fn is_wanted(&self) -> bool {
        Arc::strong_count(&self.received) > 1
    }
}

/// The kernel's buffer is the only queue.
struct UdpOutlet {
    socket: Arc<UdpSocket>,
    /// None for a connected socket, to which some systems allow no destination.
    destination: Option<SocketAddr>,
    received: Arc<AtomicU64>,
    traffic: Traffic,
}

impl Outlet for UdpOutlet {
    fn send(&mut self, frame: Bytes) {
        // This bypasses tokio, which treats a new socket as unwritable until its first poll.
        let socket = SockRef::from(&*self.socket);
        let sent = match self.destination {
            Some(peer) => socket.send_to(&frame, &peer.into()),
            None => socket.send(&frame),
        };
        match sent {
            Ok(count) => self.traffic.sent += count as u64,
            Err(error) => {
                debug!("dropped a UDP frame: {error}");
                self.traffic.dropped += 1;
            }
        }
    }

    fn traffic(&self) -> Traffic {
        Traffic { received: self.received.load(Relaxed), ..self.traffic }
    }
}
