//! Links over byte streams: TCP and Unix sockets.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;
use namecast_names::tlv;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::TcpStream;

use super::address::{Address, Place};
use super::error::LinkError;
use super::host::{Attached, Host, Outlet, Traffic};
use super::queue::{Queue, QueuedBytes};
use crate::face::MAX_FRAME;
use crate::{FaceId, FaceSpec, Transport};

/// The most taken from one stream before the others get their turn.
const READ_SIZE: usize = 128 << 10;

/// A connected byte stream.
pub(super) struct Stream {
    reader: Box<dyn AsyncRead + Send + Unpin>,
    writer: Pin<Box<dyn AsyncWrite + Send>>,
    spec: FaceSpec,
}

impl Stream {
    pub(super) fn tcp(stream: TcpStream, dialled: bool) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        // A plain face has no probes, so only this finds a peer that vanished.
        socket2::SockRef::from(&stream).set_keepalive(true)?;
        let peer = stream.peer_addr()?;
        let local = peer.ip().to_canonical().is_loopback();
        let spec = spec(Transport::Tcp, &Address(Place::Tcp(peer.into())), local, dialled);
        let (reader, writer) = stream.into_split();
        Ok(Self { reader: Box::new(reader), writer: Box::pin(writer), spec })
    }

    #[cfg(unix)]
    pub(super) fn unix(stream: tokio::net::UnixStream, address: &Address, dialled: bool) -> Self {
        let spec = spec(Transport::Unix, address, true, dialled);
        let (reader, writer) = stream.into_split();
        Self { reader: Box::new(reader), writer: Box::pin(writer), spec }
    }

    /// Gives the link to `host`. The future carries frames both ways until the link ends.
    pub(super) fn attach(
        self,
        host: &Arc<dyn Host>,
        backlog: &QueuedBytes,
    ) -> Result<(FaceId, impl Future<Output = LinkError> + use<>), LinkError> {
        let sender = Arc::new(Mutex::new(Sender {
            writer: self.writer,
            queue: Queue::new(backlog.clone()),
            task: Waker::noop().clone(),
            traffic: Traffic::default(),
            ended: None,
        }));
        let link = Attached::new(host, self.spec, StreamOutlet(Arc::clone(&sender)))?;
        Ok((link.face, async move {
            tokio::select! {
                biased;
                error = read(self.reader, &link, &sender) => error,
                error = poll_fn(|cx| lock(&sender).poll_ended(cx)) => error,
            }
        }))
    }
}

fn spec(transport: Transport, address: &Address, local: bool, dialled: bool) -> FaceSpec {
    FaceSpec { transport, local, dialled, peer: None, mtu: MAX_FRAME, uri: address.to_string() }
}

async fn read(
    mut reader: impl AsyncRead + Unpin,
    link: &Attached,
    sender: &Mutex<Sender>,
) -> LinkError {
    let mut buffer = Vec::with_capacity(READ_SIZE);
    loop {
        match reader.read_buf(&mut buffer).await {
            Ok(0) => return LinkError::Closed,
            Ok(count) => lock(sender).traffic.received += count as u64,
            Err(error) => return error.into(),
        }
        let more_is_waiting = buffer.len() == READ_SIZE;
        let mut frames = Frames(&buffer);
        link.receive(&mut frames);
        if frames.next_len().is_err() {
            return LinkError::Garbage;
        }
        let used = buffer.len() - frames.0.len();
        buffer.drain(..used);
        if more_is_waiting {
            tokio::task::yield_now().await;
        }
    }
}

/// The whole frames at the start of some bytes.
struct Frames<'a>(&'a [u8]);

impl Frames<'_> {
    /// The length of the next frame, once its header has arrived.
    fn next_len(&self) -> Result<Option<usize>, LinkError> {
        match tlv::frame_len(self.0) {
            Ok(len) if len.is_none_or(|len| len <= MAX_FRAME) => Ok(len),
            _ => Err(LinkError::Garbage),
        }
    }
}

impl<'a> Iterator for Frames<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let len = self.next_len().ok()??;
        self.0.split_off(..len)
    }
}

/// The writing half. Whoever has frames writes them at once, and the link's task is woken only
/// for what the socket would not take.
struct Sender {
    writer: Pin<Box<dyn AsyncWrite + Send>>,
    queue: Queue,
    task: Waker,
    traffic: Traffic,
    ended: Option<LinkError>,
}

impl Sender {
    fn poll_ended(&mut self, cx: &Context<'_>) -> Poll<LinkError> {
        self.task.clone_from(cx.waker());
        self.write();
        self.ended.clone().map_or(Poll::Pending, Poll::Ready)
    }

    fn write(&mut self) {
        while let (None, bytes @ [_, ..]) = (&self.ended, self.queue.unwritten()) {
            match self.writer.as_mut().poll_write(&mut Context::from_waker(&self.task), bytes) {
                Poll::Ready(Ok(0)) => self.end(LinkError::Closed),
                Poll::Ready(Ok(count)) => {
                    self.queue.advance(count);
                    self.traffic.sent += count as u64;
                }
                Poll::Ready(Err(error)) => self.end(error.into()),
                Poll::Pending => return,
            }
        }
    }

    fn end(&mut self, why: LinkError) {
        self.ended.get_or_insert(why);
        self.task.wake_by_ref();
    }
}

fn lock(sender: &Mutex<Sender>) -> MutexGuard<'_, Sender> {
    sender.lock().unwrap_or_else(PoisonError::into_inner)
}

struct StreamOutlet(Arc<Mutex<Sender>>);

impl Outlet for StreamOutlet {
    fn send(&mut self, frame: Bytes) {
        let mut sender = lock(&self.0);
        sender.traffic.dropped += sender.queue.push(frame);
    }

    fn flush(&mut self) {
        lock(&self.0).write();
    }

    fn traffic(&self) -> Traffic {
        lock(&self.0).traffic
    }
}

impl Drop for StreamOutlet {
    fn drop(&mut self) {
        lock(&self.0).end(LinkError::Unwanted);
    }
}
