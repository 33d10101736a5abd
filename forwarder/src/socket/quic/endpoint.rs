//! One UDP socket, and the QUIC connections that share it.

use std::collections::HashMap;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use bytes::BytesMut;
use quinn_proto::{
    ClientConfig, ConnectionError, ConnectionEvent, ConnectionHandle, DatagramEvent, EcnCodepoint,
    EndpointConfig, EndpointEvent, ServerConfig, Transmit,
};
use quinn_udp::{BATCH_SIZE, RecvMeta, UdpSocketState};
use tokio::io::Interest;
use tokio::net::UdpSocket;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tracing::debug;

use super::connection::{Connection, Inbox};
use super::{LARGEST_DATAGRAM, lock, mtu};
use crate::socket::queue::QueuedBytes;

/// The most that the kernel takes or gives as one batch of packets.
pub(super) const MAX_BATCH: usize = u16::MAX as usize;

/// The socket stays open until this, its clones and its connections are dropped.
#[derive(Clone)]
pub(in crate::socket) struct Endpoint {
    shared: Arc<Shared>,
    callers: Arc<tokio::sync::Mutex<mpsc::UnboundedReceiver<Incoming>>>,
}

pub(super) struct Shared {
    socket: Arc<Socket>,
    routes: Mutex<Routes>,
    /// `quinn-proto` limits how many may wait.
    callers: mpsc::UnboundedSender<Incoming>,
    /// Dropping it ends the task.
    reader: Mutex<JoinSet<()>>,
}

struct Socket {
    udp: UdpSocket,
    state: UdpSocketState,
}

struct Routes {
    endpoint: quinn_proto::Endpoint,
    inboxes: HashMap<ConnectionHandle, Arc<Inbox>, foldhash::fast::RandomState>,
}

/// A call that has had no answer. Dropping it ignores it.
pub(in crate::socket) struct Incoming {
    shared: Arc<Shared>,
    /// Taken by whatever answers it.
    call: Option<quinn_proto::Incoming>,
    remote_address: SocketAddr,
}

impl Endpoint {
    pub(super) fn new(udp: std::net::UdpSocket, server: Option<ServerConfig>) -> io::Result<Self> {
        let state = UdpSocketState::new((&udp).into())?;
        let mut config = EndpointConfig::default();
        config.max_udp_payload_size(LARGEST_DATAGRAM).expect("within QUIC's range");
        let (config, server) = (Arc::new(config), server.map(Arc::new));
        let endpoint = quinn_proto::Endpoint::new(config, server, !state.may_fragment(), None);
        let routes = Mutex::new(Routes { endpoint, inboxes: HashMap::default() });
        let socket = Arc::new(Socket { udp: UdpSocket::from_std(udp)?, state });
        let (sender, callers) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared { socket, routes, callers: sender, reader: Mutex::default() });
        lock(&shared.reader).spawn(read(Arc::clone(&shared.socket), Arc::downgrade(&shared)));
        Ok(Self { shared, callers: Arc::new(callers.into()) })
    }

    pub(in crate::socket) fn local_addr(&self) -> io::Result<SocketAddr> {
        self.shared.socket.udp.local_addr()
    }

    pub(in crate::socket) async fn accept(&self) -> Option<Incoming> {
        self.callers.lock().await.recv().await
    }

    pub(super) fn connect(
        &self,
        config: ClientConfig,
        peer: SocketAddr,
        backlog: QueuedBytes,
    ) -> io::Result<Connection> {
        let mut routes = lock(&self.shared.routes);
        let started = routes.endpoint.connect(Instant::now(), config, peer, "namecast");
        Ok(routes.add(&self.shared, started.map_err(io::Error::other)?, backlog))
    }
}

impl Incoming {
    pub(in crate::socket) fn remote_address(&self) -> SocketAddr {
        self.remote_address
    }

    pub(in crate::socket) fn remote_address_validated(&self) -> bool {
        self.call.as_ref().is_some_and(quinn_proto::Incoming::remote_address_validated)
    }

    pub(super) fn accept(
        self,
        config: ServerConfig,
        backlog: QueuedBytes,
    ) -> Result<Connection, ConnectionError> {
        self.answer(|shared, routes, call, buffer| {
            match routes.endpoint.accept(call, Instant::now(), buffer, Some(config.into())) {
                Ok(started) => Ok(routes.add(shared, started, backlog)),
                Err(error) => {
                    error.response.inspect(|response| shared.send(response, buffer));
                    Err(error.cause)
                }
            }
        })
    }

    pub(in crate::socket) fn refuse(self) {
        self.answer(|shared, routes, call, buffer| {
            shared.send(&routes.endpoint.refuse(call, buffer), buffer);
        });
    }

    /// Asks the caller to show that it has its address.
    pub(in crate::socket) fn retry(self) {
        self.answer(|shared, routes, call, buffer| match routes.endpoint.retry(call, buffer) {
            Ok(retry) => shared.send(&retry, buffer),
            Err(error) => routes.endpoint.ignore(error.into_incoming()),
        });
    }

    fn answer<T>(
        mut self,
        answer: impl FnOnce(&Arc<Shared>, &mut Routes, quinn_proto::Incoming, &mut Vec<u8>) -> T,
    ) -> T {
        let call = self.call.take().expect("only this and dropping take it");
        answer(&self.shared, &mut lock(&self.shared.routes), call, &mut Vec::new())
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        if let Some(call) = self.call.take() {
            lock(&self.shared.routes).endpoint.ignore(call);
        }
    }
}

impl Shared {
    /// A packet that the kernel has no room for is lost, as it would be further on.
    pub(super) fn send(&self, transmit: &Transmit, buffer: &[u8]) {
        let &Transmit { destination, ecn, size, segment_size, src_ip } = transmit;
        let ecn = ecn.and_then(|ecn| quinn_udp::EcnCodepoint::from_bits(ecn as u8));
        let even = segment_size.map_or(size, |segment| mtu::even_part(size, segment));
        for contents in [&buffer[..even], &buffer[even..size]] {
            let segment_size = segment_size.filter(|&segment| contents.len() > segment);
            let transmit = quinn_udp::Transmit { destination, ecn, contents, segment_size, src_ip };
            let Socket { udp, state } = &*self.socket;
            if !contents.is_empty()
                && let Err(error) = state.try_send(udp.into(), &transmit)
            {
                debug!("a packet for {destination} was not sent: {error}");
            }
        }
    }

    /// How many packets the kernel takes in one call.
    pub(super) fn max_segments(&self) -> usize {
        self.socket.state.max_gso_segments()
    }

    pub(super) fn on_event(
        &self,
        handle: ConnectionHandle,
        event: EndpointEvent,
    ) -> Option<ConnectionEvent> {
        let mut routes = lock(&self.routes);
        if event.is_drained() {
            routes.inboxes.remove(&handle);
        }
        routes.endpoint.handle_event(handle, event)
    }

    fn on_packet(self: &Arc<Self>, now: Instant, meta: &RecvMeta, packet: &[u8]) {
        let ecn = meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8));
        let (mut routes, mut buffer) = (lock(&self.routes), Vec::new());
        let (len, packet) = (packet.len(), BytesMut::from(packet));
        match routes.endpoint.handle(now, meta.addr, meta.dst_ip, ecn, packet, &mut buffer) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                routes.inboxes.get(&handle).inspect(|inbox| inbox.push(event, len));
            }
            Some(DatagramEvent::NewConnection(call)) => {
                // If nobody listens any more the call is dropped, which takes the lock.
                drop(routes);
                let (shared, remote_address) = (Arc::clone(self), call.remote_address());
                _ = self.callers.send(Incoming { shared, call: Some(call), remote_address });
            }
            Some(DatagramEvent::Response(response)) => self.send(&response, &buffer),
            None => {}
        }
    }
}

impl Routes {
    fn add(
        &mut self,
        shared: &Arc<Shared>,
        (handle, connection): (ConnectionHandle, quinn_proto::Connection),
        backlog: QueuedBytes,
    ) -> Connection {
        let inbox = Arc::<Inbox>::default();
        self.inboxes.insert(handle, Arc::clone(&inbox));
        Connection::new((Arc::clone(shared), handle), connection, inbox, backlog)
    }
}

/// Gives each packet that arrives to its connection.
async fn read(socket: Arc<Socket>, shared: Weak<Shared>) {
    let (mut bytes, mut metas) =
        (vec![0; BATCH_SIZE * MAX_BATCH], [RecvMeta::default(); BATCH_SIZE]);
    let mut buffers: Vec<_> = bytes.chunks_mut(MAX_BATCH).map(IoSliceMut::new).collect();
    while socket.udp.readable().await.is_ok() {
        let mut count = 0;
        // Any other error is about one packet, such as one that found nobody.
        _ = socket.udp.try_io(Interest::READABLE, || {
            count = socket.state.recv((&socket.udp).into(), &mut buffers, &mut metas)?;
            // A short batch has emptied the socket, which spares the call that would say so.
            if count < BATCH_SIZE { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(()) }
        });
        let (now, Some(shared)) = (Instant::now(), shared.upgrade()) else { return };
        for (meta, buffer) in metas.iter().zip(&buffers).take(count) {
            for packet in buffer[..meta.len].chunks(meta.stride.max(1)) {
                shared.on_packet(now, meta, packet);
            }
        }
        drop(shared);
        // A flood must not keep the links from reading it.
        tokio::task::consume_budget().await;
    }
}
