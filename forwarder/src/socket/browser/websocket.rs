//! A link on JavaScript's `WebSocket`, which carries one frame in each binary message.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use js_sys::{ArrayBuffer, Uint8Array};
use tokio::sync::{Notify, mpsc};
use wasm_bindgen::prelude::*;
use web_sys::{BinaryType, CloseEvent, Event, MessageEvent};

use super::address::Address;
use super::error::LinkError;
use super::host::{Attached, Host, Outlet, Traffic};
use super::queue::QueuedBytes;
use super::send_queue::SendQueue;
use super::time::{sleep, timeout};
use crate::face::MAX_FRAME;
use crate::{FaceId, FaceSpec};

/// Browsers delay an attempt by up to 5 s after many have failed.
const OPEN_TIMEOUT: Duration = Duration::from_secs(10);
/// The most that the browser is given to buffer. What it has can no longer be superseded.
const MAX_BUFFERED: usize = 64 << 10;
/// How often a full buffer is looked at, since no event says that it has room again.
const RECHECK: Duration = Duration::from_millis(2);
/// The code with which a relay closes a link that it does not want.
const REFUSED: u16 = 1008;

thread_local! {
    /// An error says nothing, and a close follows it. But one that nobody hears ends Node.js.
    static IGNORE: Closure<dyn Fn()> = Closure::new(|| ());
}

/// Dropping it closes the socket.
pub(super) struct WebSocket {
    socket: web_sys::WebSocket,
    spec: FaceSpec,
    /// Its reader runs after each event, so only one ever waits.
    events: mpsc::UnboundedReceiver<Event>,
    _listener: Closure<dyn Fn(Event)>,
}

impl WebSocket {
    pub(super) async fn open(address: &Address) -> Result<Self, LinkError> {
        let url = address.websocket_url().ok_or(LinkError::NeedsWebSocket)?;
        let socket = web_sys::WebSocket::new(&url).map_err(|_| LinkError::NoWebSocket)?;
        socket.set_binary_type(BinaryType::Arraybuffer);
        let (sender, events) = mpsc::unbounded_channel();
        let listener = Closure::<dyn Fn(Event)>::new(move |event| drop(sender.send(event)));
        listen(&socket, listener.as_ref().dyn_ref());
        IGNORE.with(|ignore| socket.set_onerror(ignore.as_ref().dyn_ref()));
        let spec = FaceSpec::websocket(address.to_string(), true);
        let mut opening = Self { socket, spec, events, _listener: listener };
        match timeout(OPEN_TIMEOUT, opening.events.recv()).await {
            Ok(Some(event)) if event.type_() == "open" => Ok(opening),
            Ok(_) => Err(LinkError::NoWebSocket),
            Err(_) => Err(LinkError::NoAnswer),
        }
    }

    /// Gives the link to `host`. The future carries frames both ways until the link ends.
    pub(super) fn attach(
        mut self,
        host: &Arc<dyn Host>,
        backlog: &QueuedBytes,
    ) -> Result<(FaceId, impl Future<Output = LinkError> + use<>), LinkError> {
        let outbox = Arc::new(Outbox::new(backlog));
        let link = Attached::new(host, self.spec.clone(), WebSocketOutlet(Arc::clone(&outbox)))?;
        Ok((link.face, async move {
            tokio::select! {
                why = read(&mut self.events, &link, &outbox) => why,
                why = write(&self.socket, &outbox) => why,
            }
        }))
    }
}

impl Drop for WebSocket {
    fn drop(&mut self) {
        listen(&self.socket, None);
        // Only a bad code or reason makes this fail.
        let _ = self.socket.close();
    }
}

fn listen(socket: &web_sys::WebSocket, listener: Option<&js_sys::Function>) {
    socket.set_onopen(listener);
    socket.set_onmessage(listener);
    socket.set_onclose(listener);
}

async fn read(
    events: &mut mpsc::UnboundedReceiver<Event>,
    link: &Attached,
    outbox: &Outbox,
) -> LinkError {
    while let Some(event) = events.recv().await {
        if event.type_() == "close" {
            let is_refusal = event.unchecked_ref::<CloseEvent>().code() == REFUSED;
            return if is_refusal { LinkError::Refused } else { LinkError::Closed };
        }
        let data = event.unchecked_ref::<MessageEvent>().data().dyn_into::<ArrayBuffer>().ok();
        let Some(frame) = data.filter(|it| it.byte_length() as usize <= MAX_FRAME) else {
            return LinkError::Garbage;
        };
        outbox.lock().traffic.received += u64::from(frame.byte_length());
        link.receive([Uint8Array::new(&frame).to_vec()]);
    }
    LinkError::Closed
}

async fn write(socket: &web_sys::WebSocket, outbox: &Outbox) -> LinkError {
    loop {
        let is_blocked = {
            let mut state = outbox.lock();
            let has_room = || (socket.buffered_amount() as usize) < MAX_BUFFERED;
            let mut ready = std::mem::take(&mut state.ready).into_iter();
            while let Some(frame) =
                ready.next().or_else(|| has_room().then(|| state.queue.pop())?)
            {
                state.traffic.sent += frame.len() as u64;
                // Node.js may keep the array, so it gets a copy and no view of our memory.
                if socket.send_with_js_u8_array(&Uint8Array::from(&frame[..])).is_err() {
                    return LinkError::Closed;
                }
            }
            if state.is_dropped {
                return LinkError::Unwanted;
            }
            state.room = MAX_BUFFERED.saturating_sub(socket.buffered_amount() as usize);
            !state.queue.is_empty()
        };
        if is_blocked { sleep(RECHECK).await } else { outbox.changed.notified().await }
    }
}

/// An outlet must be `Send`, and a JavaScript object is not. So frames are handed over here.
struct Outbox {
    state: Mutex<State>,
    changed: Notify,
}

struct State {
    /// The frames for which the browser has room.
    ready: Vec<Bytes>,
    room: usize,
    queue: SendQueue,
    traffic: Traffic,
    is_dropped: bool,
}

impl Outbox {
    fn new(backlog: &QueuedBytes) -> Self {
        let state = State {
            ready: Vec::new(),
            room: MAX_BUFFERED,
            queue: SendQueue::new(backlog.clone()),
            traffic: Traffic::default(),
            is_dropped: false,
        };
        Self { state: Mutex::new(state), changed: Notify::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct WebSocketOutlet(Arc<Outbox>);

impl Outlet for WebSocketOutlet {
    fn send(&mut self, frame: Bytes) {
        let mut state = self.0.lock();
        if state.queue.is_empty() && frame.len() <= state.room {
            state.room -= frame.len();
            state.ready.push(frame);
        } else {
            state.traffic.dropped += state.queue.push(frame);
        }
    }

    fn flush(&mut self) {
        self.0.changed.notify_one();
    }

    fn traffic(&self) -> Traffic {
        self.0.lock().traffic
    }
}

impl Drop for WebSocketOutlet {
    fn drop(&mut self) {
        self.0.lock().is_dropped = true;
        self.0.changed.notify_one();
    }
}
