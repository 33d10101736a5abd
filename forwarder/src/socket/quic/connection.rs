//! One QUIC connection. Its owner's task drives it, and its outlet may send from any thread.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{
    ConnectionError, ConnectionEvent, ConnectionHandle, EndpointEvent, Event, VarInt,
};
use tokio::runtime::Handle;
use tokio::time::Sleep;
use tracing::debug;

use super::endpoint::{self, MAX_BATCH};
use super::mtu::Prober;
use super::outbox::Outbox;
use super::workers::LoadMeter;
use super::{BUFFER, NO_ERROR, REFUSED, lock};
use crate::socket::host::{Outlet, Traffic};
use crate::socket::queue::QueuedBytes;

/// The most bytes of packets that wait to be decrypted, each counting for [`OVERHEAD`] more.
const MAX_UNREAD: usize = 4 << 20;
const OVERHEAD: usize = 256;

/// The most packets that are decrypted, and the most batches that are sent, in one turn.
const TURN: usize = 32;
/// The most packets in a batch.
const SEGMENTS: usize = 10;

/// A link that has sent nothing for this long sends at once, on the thread that has the frames.
/// A busier one, or one on a worker, leaves that to its task, which holds no lock of the host's.
const QUIET: Duration = Duration::from_millis(1);
/// The most bytes that it sends in that way.
const MAX_AT_ONCE: usize = 4096;

/// Dropping it closes the connection.
pub(super) struct Connection(Arc<Shared>);

struct Shared {
    inbox: Arc<Inbox>,
    outbox: Mutex<Outbox>,
    state: Mutex<State>,
}

/// The packets that have come for a connection.
#[derive(Default)]
pub(super) struct Inbox(Mutex<Unread>);

#[derive(Default)]
struct Unread {
    packets: VecDeque<(ConnectionEvent, usize)>,
    bytes: usize,
    dropped: u64,
    task: Option<Waker>,
}

struct State {
    quic: quinn_proto::Connection,
    endpoint: Arc<endpoint::Shared>,
    /// None once the endpoint has forgotten it.
    handle: Option<ConnectionHandle>,
    timer: Pin<Box<Sleep>>,
    buffer: Vec<u8>,
    prober: Prober,
    /// None until it is a link.
    meter: Option<LoadMeter>,
    is_established: bool,
    ended: Option<ConnectionError>,
    unsent: u64,
}

/// The sending side of a connection. Dropping it refuses the peer.
pub(super) struct QuicOutlet {
    shared: Arc<Shared>,
    flushed: Instant,
    /// When the first frame since then came.
    batch_began: Option<Instant>,
}

impl Connection {
    pub(super) fn new(
        (endpoint, handle): (Arc<endpoint::Shared>, ConnectionHandle),
        quic: quinn_proto::Connection,
        inbox: Arc<Inbox>,
        backlog: QueuedBytes,
    ) -> Self {
        let state = Mutex::new(State {
            quic,
            endpoint,
            handle: Some(handle),
            timer: Box::pin(tokio::time::sleep(Duration::ZERO)),
            buffer: Vec::new(),
            prober: Prober::default(),
            meter: None,
            is_established: false,
            ended: None,
            unsent: 0,
        });
        Self(Arc::new(Shared { inbox, outbox: Mutex::new(Outbox::new(backlog)), state }))
    }

    pub(super) fn with<T>(&self, look: impl FnOnce(&mut quinn_proto::Connection) -> T) -> T {
        look(&mut lock(&self.0.state).quic)
    }

    pub(super) fn measure(&self, meter: LoadMeter) {
        lock(&self.0.state).meter = Some(meter);
    }

    /// The runtime on which it should be driven, unless that is the node's own.
    pub(super) fn worker(&self) -> Option<Handle> {
        lock(&self.0.state).worker().cloned()
    }

    pub(super) fn outlet(&self) -> QuicOutlet {
        QuicOutlet { shared: Arc::clone(&self.0), flushed: Instant::now(), batch_began: None }
    }

    /// For a task that may end while its host still wants the link. Only a link that the host gives
    /// up by itself then counts as refused.
    pub(super) fn close_on_drop(&self) -> Self {
        Self(Arc::clone(&self.0))
    }

    pub(super) async fn handshake(&self) -> Result<(), ConnectionError> {
        self.drive_until(|state| state.is_established.then_some(())).await
    }

    /// Drives the connection until `take` finds something in it, or it ends. `take` also learns
    /// whether it should be on a [worker](Self::worker).
    pub(super) async fn until<T>(
        &self,
        mut take: impl FnMut(&mut quinn_proto::Connection, bool) -> Option<T>,
    ) -> Result<T, ConnectionError> {
        self.drive_until(|state| {
            let needs_worker = state.worker().is_some();
            take(&mut state.quic, needs_worker)
        })
        .await
    }

    async fn drive_until<T>(
        &self,
        mut take: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<T, ConnectionError> {
        poll_fn(|cx| {
            let mut state = lock(&self.0.state);
            let has_more = state.timed(Instant::now(), |state| state.turn(cx, &self.0));
            if let Some(taken) = take(&mut state) {
                return Poll::Ready(Ok(taken));
            }
            if has_more {
                cx.waker().wake_by_ref();
            }
            state.ended.clone().map_or(Poll::Pending, |error| Poll::Ready(Err(error)))
        })
        .await
    }
}

impl Drop for Connection {
    /// It does not linger: a peer that misses the close is reset at its next packet.
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.close(NO_ERROR, &self.0.outbox);
        if let Some(handle) = state.handle.take() {
            state.endpoint.on_event(handle, EndpointEvent::drained());
        }
    }
}

impl Inbox {
    pub(super) fn push(&self, packet: ConnectionEvent, len: usize) {
        let mut unread = lock(&self.0);
        if unread.bytes + len + OVERHEAD > MAX_UNREAD {
            unread.dropped += 1;
            return debug!("dropped a packet, because they come faster than they are read");
        }
        unread.bytes += len + OVERHEAD;
        unread.packets.push_back((packet, len + OVERHEAD));
        drop(unread);
        self.wake();
    }

    fn wake(&self) {
        let task = lock(&self.0).task.take();
        task.into_iter().for_each(Waker::wake);
    }

    fn pop(&self) -> Option<ConnectionEvent> {
        let mut unread = lock(&self.0);
        let (packet, cost) = unread.packets.pop_front()?;
        unread.bytes -= cost;
        Some(packet)
    }
}

impl State {
    fn worker(&self) -> Option<&Handle> {
        self.meter.as_ref()?.worker()
    }

    fn timed<T>(&mut self, now: Instant, work: impl FnOnce(&mut Self) -> T) -> T {
        let result = work(self);
        self.meter.iter_mut().for_each(|meter| meter.add(now, Instant::now()));
        result
    }

    /// Does a bounded share of what is due, and says whether there may be more.
    fn turn(&mut self, cx: &mut Context<'_>, shared: &Shared) -> bool {
        lock(&shared.inbox.0).task = Some(cx.waker().clone());
        let packets = std::iter::from_fn(|| shared.inbox.pop()).take(TURN);
        let read = packets.map(|packet| self.quic.handle_event(packet)).count();
        let now = Instant::now();
        if self.quic.poll_timeout().is_some_and(|deadline| deadline <= now) {
            self.quic.handle_timeout(now);
        }
        self.take_events();
        self.prober.check(now, &mut self.quic);
        let has_more = self.transmit(now, &shared.outbox);
        let is_due = self.ended.is_none() && self.timer.as_mut().poll(cx).is_ready();
        has_more || is_due || read == TURN
    }

    fn take_events(&mut self) {
        while let Some((handle, event)) = self.handle.zip(self.quic.poll_endpoint_events()) {
            self.handle.take_if(|_| event.is_drained());
            if let Some(answer) = self.endpoint.on_event(handle, event) {
                self.quic.handle_event(answer);
            }
        }
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => self.is_established = true,
                Event::ConnectionLost { reason } => _ = self.ended.get_or_insert(reason),
                _ => {}
            }
        }
    }

    /// Sends what congestion control allows, and says whether it stopped short of that.
    fn transmit(&mut self, now: Instant, outbox: &Mutex<Outbox>) -> bool {
        let mtu = usize::from(self.quic.current_mtu());
        // The headers of UDP and IP count towards a batch too.
        let segments = self.endpoint.max_segments().min(SEGMENTS).min((MAX_BATCH - 100) / mtu);
        let mut batches = 0;
        while batches < TURN {
            self.top_up(now, outbox, segments * mtu);
            self.buffer.clear();
            let Some(batch) = self.quic.poll_transmit(now, segments, &mut self.buffer) else {
                break;
            };
            self.endpoint.send(&batch, &self.buffer);
            batches += 1;
        }
        if let Some(deadline) = self.quic.poll_timeout() {
            self.timer.as_mut().reset(deadline.into());
        }
        batches == TURN
    }

    /// Hands over one batch at a time. What is left in the outbox can still be put in a better order.
    fn top_up(&mut self, now: Instant, outbox: &Mutex<Outbox>, bytes: usize) {
        let (mut outbox, mut frames) = (lock(outbox), self.quic.datagrams());
        self.unsent += outbox.shed(now);
        while !outbox.is_empty()
            && BUFFER - frames.send_buffer_space() < bytes
            && let Some(frame) = outbox.pop()
        {
            if let Err(error) = frames.send(frame, true) {
                debug!("dropped a frame for a QUIC link: {error}");
                self.unsent += 1;
            }
        }
    }

    /// The first close is the one that the peer hears.
    fn close(&mut self, code: VarInt, outbox: &Mutex<Outbox>) {
        if self.ended.is_none() {
            let now = Instant::now();
            self.transmit(now, outbox);
            self.quic.close(now, code, Bytes::new());
            self.transmit(now, outbox);
            self.ended = Some(ConnectionError::LocallyClosed);
        }
    }
}

impl Outlet for QuicOutlet {
    fn send(&mut self, frame: Bytes) {
        let now = *self.batch_began.get_or_insert_with(Instant::now);
        lock(&self.shared.outbox).push(now, frame);
    }

    fn flush(&mut self) {
        let (now, Shared { inbox, outbox, state }) = (Instant::now(), &*self.shared);
        self.batch_began = None;
        let is_quiet = now - mem::replace(&mut self.flushed, now) > QUIET;
        let is_small = lock(outbox).bytes() <= MAX_AT_ONCE;
        let state = (is_quiet && is_small).then(|| state.try_lock().ok()).flatten();
        let state = state.filter(|state| state.worker().is_none());
        if state.is_none_or(|mut state| state.timed(now, |it| it.transmit(now, outbox))) {
            inbox.wake();
        }
    }

    fn traffic(&self) -> Traffic {
        let state = lock(&self.shared.state);
        let stats = state.quic.stats();
        let dropped = state.unsent + lock(&self.shared.inbox.0).dropped;
        Traffic { sent: stats.udp_tx.bytes, received: stats.udp_rx.bytes, dropped }
    }
}

impl Drop for QuicOutlet {
    fn drop(&mut self) {
        lock(&self.shared.state).close(REFUSED, &self.shared.outbox);
        self.shared.inbox.wake();
    }
}
