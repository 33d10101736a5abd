//! An open WebSocket, which carries one frame in each binary message.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::face::MAX_FRAME;
use crate::socket::LinkError;
use crate::socket::address::WebSocketUrl;
use crate::socket::host::{Attached, Host, Outlet, Traffic};
use crate::socket::queue::QueuedBytes;
use crate::socket::send_queue::SendQueue;
use crate::{FaceId, FaceSpec};

/// About the most that is read or written at once, and the most unsent bytes that the kernel is
/// given. What is past the [`SendQueue`] can no longer be superseded, so this is small.
const BATCH: usize = 16 << 10;

/// The code with which a link that the host does not want is closed.
const REFUSED: CloseCode = CloseCode::Policy;

/// A byte stream, with or without TLS.
pub(super) trait Connection: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Connection for T {}

pub(in crate::socket) struct WebSocket {
    pub(super) stream: WebSocketStream<Box<dyn Connection>>,
    pub(super) spec: FaceSpec,
}

pub(super) fn tune(stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let socket = socket2::SockRef::from(stream);
    // Unlike a small send buffer, this leaves room for all that a long path has in flight.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    socket.set_tcp_notsent_lowat(BATCH as u32)?;
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    socket.set_send_buffer_size(8 * BATCH)?;
    // A plain face has no probes, so only this finds a peer that vanished.
    socket.set_keepalive(true)
}

pub(super) fn config() -> WebSocketConfig {
    WebSocketConfig::default()
        .read_buffer_size(BATCH)
        .write_buffer_size(BATCH)
        // Frames stay well below this. It bounds the pongs for a peer that pings and never reads.
        .max_write_buffer_size(4 * BATCH)
        .max_frame_size(Some(MAX_FRAME))
        .max_message_size(Some(MAX_FRAME))
}

impl WebSocket {
    /// The server's end, once the handshake is done.
    pub(super) async fn accepted(stream: Box<dyn Connection>, caller: SocketAddr) -> Self {
        let stream = WebSocketStream::from_raw_socket(stream, Role::Server, Some(config())).await;
        Self { stream, spec: FaceSpec::websocket(WebSocketUrl::from(caller).to_string(), false) }
    }

    /// Gives the link to `host`. The future carries frames both ways until the link ends.
    pub(in crate::socket) fn attach(
        self,
        host: &Arc<dyn Host>,
        backlog: &QueuedBytes,
    ) -> Result<(FaceId, impl Future<Output = LinkError> + use<>), LinkError> {
        let shared = Arc::new(Mutex::new(Shared {
            stream: self.stream,
            queue: SendQueue::new(backlog.clone()),
            blocked: false,
            task: Waker::noop().clone(),
            traffic: Traffic::default(),
            ended: None,
        }));
        let link = Attached::new(host, self.spec, WebSocketOutlet(Arc::clone(&shared)))
            .inspect_err(|why| lock(&shared).close(why))?;
        Ok((link.face, async move {
            let mut frames = Vec::new();
            loop {
                let read = poll_fn(|cx| lock(&shared).poll_read(cx, &mut frames)).await;
                // The host answers through the outlet, so the lock must be free by now.
                link.receive(frames.drain(..));
                match read {
                    Ok(Batch::Full) => tokio::task::yield_now().await,
                    Ok(Batch::Partial) => {}
                    Err(why) => {
                        lock(&shared).close(&why);
                        return why;
                    }
                }
            }
        }))
    }
}

/// Whether a read stopped with more waiting.
enum Batch {
    Full,
    Partial,
}

/// Whoever has frames writes them at once, and the link's task writes only what the socket would
/// not take.
struct Shared {
    stream: WebSocketStream<Box<dyn Connection>>,
    /// Empty unless the socket is `blocked`.
    queue: SendQueue,
    blocked: bool,
    task: Waker,
    traffic: Traffic,
    ended: Option<LinkError>,
}

impl Shared {
    /// Writes what it can, and adds the frames that have come to `frames`.
    fn poll_read(
        &mut self,
        cx: &mut Context<'_>,
        frames: &mut Vec<Bytes>,
    ) -> Poll<Result<Batch, LinkError>> {
        self.task.clone_from(cx.waker());
        self.flush();
        self.ended.clone().map_or(Ok(()), Err)?;
        let mut room = BATCH;
        while room > 0 {
            let Poll::Ready(message) = self.stream.poll_next_unpin(cx) else {
                return if frames.is_empty() { Poll::Pending } else { Ok(Batch::Partial).into() };
            };
            let message = message.ok_or(LinkError::Closed)?.map_err(link_error)?;
            self.traffic.received += message.len() as u64;
            // An empty message costs something too.
            room = room.saturating_sub(message.len().max(64));
            match message {
                Message::Binary(frame) => frames.push(frame),
                Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => {}
                Message::Text(_) => Err(LinkError::Garbage)?,
                Message::Close(Some(close)) if close.code == REFUSED => Err(LinkError::Refused)?,
                Message::Close(_) => Err(LinkError::Closed)?,
            }
        }
        Ok(Batch::Full).into()
    }

    fn send(&mut self, frame: Bytes) {
        if !self.blocked && self.try_io(|this, cx| this.stream.poll_ready_unpin(cx)) {
            self.try_io(|this, _| this.start_send(frame).into());
        } else {
            self.traffic.dropped += self.queue.push(frame);
        }
    }

    fn flush(&mut self) {
        self.try_io(|this, cx| {
            while !this.queue.is_empty() {
                ready!(this.stream.poll_ready_unpin(cx))?;
                this.queue.pop().map_or(Ok(()), |frame| this.start_send(frame))?;
            }
            this.stream.poll_flush_unpin(cx)
        });
    }

    fn start_send(&mut self, frame: Bytes) -> tungstenite::Result<()> {
        self.traffic.sent += frame.len() as u64;
        self.stream.start_send_unpin(Message::Binary(frame))
    }

    /// Says whether `write` finished. If the socket is full, the link's task is woken when it
    /// has room, whichever task calls this.
    fn try_io(
        &mut self,
        write: impl FnOnce(&mut Self, &mut Context<'_>) -> Poll<tungstenite::Result<()>>,
    ) -> bool {
        let task = self.task.clone();
        let outcome = write(self, &mut Context::from_waker(&task));
        self.blocked = !matches!(outcome, Poll::Ready(Ok(())));
        if let Poll::Ready(Err(error)) = outcome {
            self.end(link_error(error));
        }
        !self.blocked
    }

    fn end(&mut self, why: LinkError) {
        if self.ended.is_none() {
            self.ended = Some(why);
            self.task.wake_by_ref();
        }
    }

    /// Tells the peer why the link ends, if the socket has room for that.
    fn close(&mut self, why: &LinkError) {
        let code = match why {
            LinkError::Unwanted => REFUSED,
            LinkError::Garbage => CloseCode::Unsupported,
            _ => CloseCode::Normal,
        };
        self.stream.close(Some(CloseFrame { code, reason: "".into() })).now_or_never();
        self.stream.flush().now_or_never();
    }
}

fn link_error(error: tungstenite::Error) -> LinkError {
    use tungstenite::Error::{AlreadyClosed, ConnectionClosed, Io, Protocol};
    match error {
        Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
        Io(_) | ConnectionClosed | AlreadyClosed => LinkError::Closed,
        Protocol(ProtocolError::ResetWithoutClosingHandshake) => LinkError::Closed,
        _ => LinkError::Garbage,
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

struct WebSocketOutlet(Arc<Mutex<Shared>>);

impl Outlet for WebSocketOutlet {
    fn send(&mut self, frame: Bytes) {
        lock(&self.0).send(frame);
    }

    fn flush(&mut self) {
        let mut shared = lock(&self.0);
        if !shared.blocked {
            shared.flush();
        }
    }

    fn traffic(&self) -> Traffic {
        lock(&self.0).traffic
    }
}

impl Drop for WebSocketOutlet {
    fn drop(&mut self) {
        lock(&self.0).end(LinkError::Unwanted);
    }
}
