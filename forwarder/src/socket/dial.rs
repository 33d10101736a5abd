//! Dialling a peer, by each transport.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpStream, UdpSocket};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::address::{Address, HostPort, Place};
use super::error::LinkError;
use super::redial::{PeerState, redial, watch};
use super::sockets::Sockets;
use super::stream::Stream;
use super::websocket::WebSocket;
use super::{quic, udp};

/// How long one of a host's addresses gets to answer.
const ATTEMPT: Duration = Duration::from_secs(3);
/// The head start of each of a host's addresses over the next (RFC 8305).
const STAGGER: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 8;
/// A QUIC link whose packets go unanswered for [`SILENT_CHECKS`] of these is redialled.
const CHECK: Duration = Duration::from_millis(500);
const SILENT_CHECKS: u32 = 3;

enum DialledLink {
    Quic(quic::QuicLink),
    Stream(Stream),
    Udp(UdpSocket),
    WebSocket(Box<WebSocket>),
}

impl Sockets {
    /// Keeps a link to `address` up for ever, and tells `report` how that goes. Dropping the
    /// future closes the link.
    pub async fn dial(self, address: Address, report: impl Fn(PeerState) + Sync) {
        let attempt = || async {
            match self.connect(&address).await {
                Ok(link) => self.carry(link, &address, &report).await,
                Err(error) => error,
            }
        };
        redial(attempt, &report).await;
    }

    async fn connect(&self, address: &Address) -> Result<DialledLink, LinkError> {
        Ok(match &address.0 {
            Place::Quic(place, pinned) => {
                let attempt = |peer| {
                    let (quic, pinned) = (Arc::clone(&self.quic), *pinned);
                    let shared = self.shared.upgrade().map(|shared| shared.toward(peer));
                    async move {
                        match shared {
                            Some(endpoint) => quic.connect_from(&endpoint?, peer, pinned).await,
                            None => quic.connect(peer, pinned).await,
                        }
                    }
                };
                DialledLink::Quic(
                    race(place, attempt).await.inspect_err(|it| self.on_quic_error(it))?,
                )
            }
            Place::Tcp(place) => {
                let attempt = |peer| async move { Ok(TcpStream::connect(peer).await?) };
                DialledLink::Stream(Stream::tcp(race(place, attempt).await?, true)?)
            }
            Place::Udp(place) => {
                DialledLink::Udp(race(place, |peer| async move { Ok(udp::connect(peer)?) }).await?)
            }
            Place::WebSocket(url, _) => {
                let attempt = |peer| async move { Ok(TcpStream::connect(peer).await?) };
                let stream = race(&url.place, attempt).await?;
                DialledLink::WebSocket(Box::new(WebSocket::open(stream, url, address).await?))
            }
            #[cfg(unix)]
            Place::Unix(path) => {
                let stream = tokio::net::UnixStream::connect(path).await?;
                DialledLink::Stream(Stream::unix(stream, address, true))
            }
            #[cfg(not(unix))]
            Place::Unix(_) => Err(std::io::Error::from(std::io::ErrorKind::Unsupported))?,
        })
    }

    async fn carry(
        &self,
        mut link: DialledLink,
        address: &Address,
        report: &(impl Fn(PeerState) + Sync),
    ) -> LinkError {
        loop {
            link = match link {
                DialledLink::Stream(stream) => {
                    return watch(&*self.host, stream.attach(&self.host, &self.backlog), report)
                        .await;
                }
                DialledLink::WebSocket(socket) => {
                    return watch(&*self.host, socket.attach(&self.host, &self.backlog), report)
                        .await;
                }
                DialledLink::Udp(socket) => {
                    return watch(&*self.host, udp::attach(socket, &self.host), report).await;
                }
                DialledLink::Quic(link) => {
                    report(PeerState::Connected { key: Some(link.key) });
                    tokio::select! {
                        why = link.carry(&self.host) => return why,
                        new = self.replace(&link, address, report) => new,
                    }
                }
            };
        }
    }

    /// Gives a new link once `old` has fallen silent and the peer answers a fresh call.
    ///
    /// A peer that was killed cannot close its links, and QUIC's idle timeout has to be long
    /// enough for a stall. So we dial beside a silent link, and keep whichever answers first.
    async fn replace(
        &self,
        old: &quic::QuicLink,
        address: &Address,
        report: &(impl Fn(PeerState) + Sync),
    ) -> DialledLink {
        loop {
            let received = silence(old).await;
            report(PeerState::Failed { reason: LinkError::NoAnswer });
            let redial = async {
                loop {
                    match self.connect(address).await {
                        Ok(new) => return new,
                        Err(reason) => report(PeerState::Failed { reason }),
                    }
                    sleep(CHECK).await;
                }
            };
            let revival = async {
                while old.datagrams().1 == received {
                    sleep(CHECK).await;
                }
            };
            tokio::select! {
                new = redial => if old.datagrams().1 == received { return new },
                () = revival => {}
            }
            report(PeerState::Connected { key: Some(old.key) });
        }
    }
}

/// Waits until what `link` sends goes unanswered, and returns its count of datagrams received.
async fn silence(link: &quic::QuicLink) -> u64 {
    let mut answered = link.datagrams();
    let mut checks = 0;
    while checks < SILENT_CHECKS {
        sleep(CHECK).await;
        let (sent, received) = link.datagrams();
        if received != answered.1 {
            (answered, checks) = ((sent, received), 0);
        } else if sent > answered.0 + 1 {
            // One datagram may be an acknowledgement, which nobody answers.
            checks += 1;
        }
    }
    answered.1
}

/// Tries each of a host's addresses, and gives the first success or else the first failure.
async fn race<T, F>(place: &HostPort, attempt: impl Fn(SocketAddr) -> F) -> Result<T, LinkError>
where
    T: Send + 'static,
    F: Future<Output = Result<T, LinkError>> + Send + 'static,
{
    let peers = place.resolve().await.map_err(|error| LinkError::Resolve(Arc::new(error)))?;
    let mut attempts = JoinSet::new();
    for (turn, peer) in (0..).zip(peers).take(MAX_ADDRESSES) {
        let attempt = attempt(peer);
        attempts.spawn(async move {
            if turn > 0 {
                sleep(STAGGER * turn).await;
            }
            (turn, timeout(ATTEMPT, attempt).await.unwrap_or(Err(LinkError::NoAnswer)))
        });
    }
    let mut failure = LinkError::NoAnswer;
    while let Some(Ok((turn, result))) = attempts.join_next().await {
        match result {
            Ok(link) => return Ok(link),
            Err(error) if turn == 0 => failure = error,
            Err(_) => {}
        }
    }
    Err(failure)
}
