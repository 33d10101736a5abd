//! Carrying a host's frames over a QUIC connection.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use namecast_names::PublicKey;
use quinn_proto::ConnectionError;
use tokio::task::JoinSet;
use tracing::debug;

use super::connection::Connection;
use crate::socket::address::Address;
use crate::socket::error::LinkError;
use crate::socket::host::{Attached, Host};
use crate::{FaceId, FaceSpec, Transport};

/// The most frames that are handed over at once. Each may have a signature to check.
const BATCH: usize = 128;
/// How long a busy link is read before the others get their turn.
const TIME_SLICE: Duration = Duration::from_millis(2);
/// A frame this long is nearly all of its packet. A shorter one is copied out, or it could keep
/// many times its size alive in a cache.
const NEARLY_WHOLE: usize = 7000;

/// An established connection to a node that proved its key.
pub(in crate::socket) struct QuicLink {
    connection: Arc<Connection>,
    pub(in crate::socket) key: PublicKey,
    /// Whether it was punched.
    pub(in crate::socket) direct: bool,
}

/// Gives a host what arrives on a link. It can move between threads.
struct Reader {
    connection: Arc<Connection>,
    host: Arc<dyn Host>,
    face: FaceId,
    path: Path,
}

/// What the host is told of a connection's path.
#[derive(Clone, Copy, PartialEq)]
struct Path {
    address: SocketAddr,
    mtu: usize,
}

impl QuicLink {
    pub(super) fn new(connection: Connection, key: PublicKey) -> Self {
        Self { connection: connection.into(), key, direct: false }
    }

    /// Waits for a frame, which is lost. Returns false if the link ends first.
    pub(in crate::socket) async fn is_used(&self) -> bool {
        self.connection.until(|it, _| it.datagrams().recv()).await.is_ok()
    }

    /// Carries frames both ways until the link ends.
    pub(in crate::socket) async fn carry(&self, host: &Arc<dyn Host>) -> LinkError {
        let path = self.connection.with(Path::of);
        let link = match self.attach(host, path) {
            Ok(link) => link,
            Err(error) => return error,
        };
        host.locate(link.face, path.address);
        let _close = self.connection.close_on_drop();
        let (connection, host) = (Arc::clone(&self.connection), Arc::clone(host));
        let mut reader = Reader { connection, host, face: link.face, path };
        // Dropping it ends its task.
        let mut moved = JoinSet::new();
        loop {
            let outcome = match self.connection.worker() {
                None => reader.run(false).await,
                Some(worker) => {
                    moved.spawn_on(reader.run(true), &worker);
                    let joined = moved.join_next().await.and_then(Result::ok);
                    joined.unwrap_or(Err(ConnectionError::LocallyClosed))
                }
            };
            reader = match outcome {
                Ok(reader) => reader,
                Err(error) => return error.into(),
            };
        }
    }

    /// How many UDP datagrams have been sent and received.
    pub(in crate::socket) fn datagrams(&self) -> (u64, u64) {
        let stats = self.connection.with(|it| it.stats());
        (stats.udp_tx.datagrams, stats.udp_rx.datagrams)
    }

    fn attach(&self, host: &Arc<dyn Host>, path: Path) -> Result<Attached, LinkError> {
        let (dialled, peer) =
            self.connection.with(|it| (it.side().is_client(), it.remote_address()));
        let spec = FaceSpec {
            transport: Transport::Quic,
            local: false,
            dialled,
            peer: Some(self.key),
            mtu: path.mtu,
            uri: Address::quic(peer).to_string(),
        };
        let outlet = Box::new(self.connection.outlet());
        let face = match self.direct {
            true => host.attach_direct(spec, path.address, outlet),
            false => host.attach(spec, outlet),
        };
        Attached::of(host, face)
    }
}

impl Reader {
    /// Drives the link until it ends, or belongs on the other kind of thread.
    async fn run(mut self, is_on_worker: bool) -> Result<Self, ConnectionError> {
        let mut yielded = Instant::now();
        loop {
            let news = self.connection.until(|connection, needs_worker| {
                let (path, mut arrived) = (Path::of(connection), connection.datagrams());
                let frames = std::iter::from_fn(|| arrived.recv()).take(BATCH);
                let (frames, moves) =
                    (Vec::from_iter(frames.map(own)), needs_worker != is_on_worker);
                (path != self.path || !frames.is_empty() || moves).then_some((path, frames, moves))
            });
            let (path, frames, moves) = news.await?;
            self.on_path(path);
            let is_busy = frames.len() > 1;
            self.host.receive(self.face, &mut frames.into_iter());
            if moves {
                return Ok(self);
            }
            if is_busy && yielded.elapsed() > TIME_SLICE {
                tokio::task::yield_now().await;
                yielded = Instant::now();
            }
            tokio::task::consume_budget().await;
        }
    }

    fn on_path(&mut self, path: Path) {
        if path.address != self.path.address {
            self.host.locate(self.face, path.address);
        }
        if path.mtu != self.path.mtu {
            debug!("the link to {} carries frames of {} bytes", path.address, path.mtu);
            self.host.resize(self.face, path.mtu);
        }
        self.path = path;
    }
}

impl Path {
    fn of(connection: &mut quinn_proto::Connection) -> Self {
        // A listener on `[::]` sees an IPv4 address in IPv6's form.
        let address = connection.remote_address();
        let address = (address.ip().to_canonical(), address.port()).into();
        Self { address, mtu: connection.datagrams().max_size().unwrap_or_default() }
    }
}

fn own(frame: Bytes) -> Bytes {
    if frame.len() < NEARLY_WHOLE { Bytes::copy_from_slice(&frame) } else { frame }
}
