//! Accepting links.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::net::{TcpListener, UdpSocket};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tracing::{debug, warn};

use super::address::{Address, Place};
use super::quic::Endpoint;
use super::sockets::Sockets;
use super::stream::Stream;
use super::{udp, websocket};

/// The most QUIC handshakes under way on one listener. Past it, callers are refused.
const MAX_HANDSHAKES: usize = 512;
/// Past this many, a caller gets a QUIC Retry first, so that a forged address costs no state.
const RETRY_THRESHOLD: usize = 64;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// Callers can make accepting fail, so the warning is repeated at most this often.
const WARNING_SPACING: Duration = Duration::from_secs(60);

/// A bound socket that accepts nothing until it is [run](Self::run).
pub struct Listener {
    sockets: Sockets,
    address: Address,
    bound: Bound,
}

enum Bound {
    Quic(Endpoint),
    Tcp(TcpListener),
    Udp(UdpSocket),
    WebSocket(TcpListener, Arc<websocket::Server>),
    #[cfg(unix)]
    Unix(super::unix::SocketFile),
}

impl Sockets {
    /// Binds `address`. A host name stands for its first address, IPv4 before IPv6.
    pub async fn listen(&self, address: &Address) -> io::Result<Listener> {
        let (place, bound) = match &address.0 {
            Place::Quic(place, _) => {
                let endpoint = self.quic.listen(place.resolve().await?[0])?;
                (Place::Quic(endpoint.local_addr()?.into(), None), Bound::Quic(endpoint))
            }
            Place::Tcp(place) => {
                let listener = TcpListener::bind(place.resolve().await?[0]).await?;
                (Place::Tcp(listener.local_addr()?.into()), Bound::Tcp(listener))
            }
            Place::Udp(place) => {
                let socket = UdpSocket::from_std(udp::bind(place.resolve().await?[0])?)?;
                (Place::Udp(socket.local_addr()?.into()), Bound::Udp(socket))
            }
            Place::WebSocket(url, _) => {
                let server = Arc::new(websocket::Server::new(self.clone(), url)?);
                let listener = TcpListener::bind(url.place.resolve().await?[0]).await?;
                let place = Place::WebSocket(listener.local_addr()?.into(), None);
                (place, Bound::WebSocket(listener, server))
            }
            #[cfg(unix)]
            Place::Unix(path) => {
                (address.0.clone(), Bound::Unix(super::unix::SocketFile::bind(path).await?))
            }
            #[cfg(not(unix))]
            Place::Unix(_) => return Err(io::ErrorKind::Unsupported.into()),
        };
        Ok(Listener { sockets: self.clone(), address: Address(place), bound })
    }
}

impl Listener {
    /// Where it listens, with the port that the system chose for port 0.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Accepts and carries links for ever. Dropping the future closes them all.
    pub async fn run(self) {
        let Self { sockets, address, bound } = self;
        match bound {
            Bound::Quic(endpoint) => serve_quic(&sockets, endpoint).await,
            Bound::Udp(socket) => udp::serve(socket, &sockets.host).await,
            Bound::Tcp(listener) => {
                let accept = || async { Stream::tcp(listener.accept().await?.0, false) };
                serve_streams(&sockets, &address, accept).await;
            }
            Bound::WebSocket(listener, server) => {
                let serve = |(stream, caller)| Arc::clone(&server).serve(stream, caller);
                accept_each(&address, || listener.accept(), serve).await;
            }
            #[cfg(unix)]
            Bound::Unix(file) => {
                let (file, address) = (&file, &address);
                let accept =
                    || async { Ok(Stream::unix(file.listener.accept().await?.0, address, false)) };
                serve_streams(&sockets, address, accept).await;
            }
        }
    }
}

async fn serve_streams<F>(sockets: &Sockets, address: &Address, accept: impl Fn() -> F)
where
    F: Future<Output = io::Result<Stream>>,
{
    let carry = |stream: Stream| {
        let sockets = sockets.clone();
        async move {
            let why = match stream.attach(&sockets.host, &sockets.backlog) {
                Ok((_, carried)) => carried.await,
                Err(error) => error,
            };
            debug!("a stream ended: {why}");
        }
    };
    accept_each(address, accept, carry).await;
}

/// Serves each caller on a task of its own, for ever.
async fn accept_each<T, A, S>(address: &Address, accept: impl Fn() -> A, serve: impl Fn(T) -> S)
where
    A: Future<Output = io::Result<T>>,
    S: Future<Output = ()> + Send + 'static,
{
    let (mut links, mut next_warning) = (JoinSet::new(), Instant::now());
    loop {
        let stream = match accept().await {
            Ok(stream) => stream,
            // The caller hung up before we got to it.
            Err(error) if error.kind() == io::ErrorKind::NotConnected => continue,
            Err(error) => {
                if next_warning <= Instant::now() {
                    next_warning = Instant::now() + WARNING_SPACING;
                    warn!("cannot accept on {address}: {error}");
                }
                // Most likely we are out of file descriptors, and asking again at once would spin.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        spawn_link(&mut links, serve(stream));
    }
}

async fn serve_quic(sockets: &Sockets, endpoint: Endpoint) {
    let mut links = JoinSet::new();
    let handshakes = Arc::new(Semaphore::new(MAX_HANDSHAKES));
    while let Some(incoming) = endpoint.accept().await {
        let busy = MAX_HANDSHAKES - handshakes.available_permits() > RETRY_THRESHOLD;
        if busy && !incoming.remote_address_validated() {
            incoming.retry();
            continue;
        }
        let Ok(permit) = Arc::clone(&handshakes).try_acquire_owned() else {
            debug!("refused {}: too many handshakes are under way", incoming.remote_address());
            incoming.refuse();
            continue;
        };
        let sockets = sockets.clone();
        spawn_link(&mut links, async move {
            let caller = incoming.remote_address();
            let link = tokio::time::timeout(HANDSHAKE_TIMEOUT, sockets.quic.accept(incoming)).await;
            drop(permit);
            let why = match link {
                Ok(Ok(link)) => link.carry(&sockets.host).await,
                Ok(Err(error)) => {
                    sockets.on_quic_error(&error);
                    error
                }
                Err(_) => return debug!("the handshake with {caller} timed out"),
            };
            debug!("the link from {caller} ended: {why}");
        });
    }
}

fn spawn_link(links: &mut JoinSet<()>, link: impl Future<Output = ()> + Send + 'static) {
    while links.try_join_next().is_some() {}
    links.spawn(link);
}
