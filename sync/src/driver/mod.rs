//! The core behind one lock, between the real clock, real sockets and real storage.
//!
//! Whoever has input runs the core and sends what it gives, on their own thread. So a packet is
//! read, forwarded and written without a hand-over between tasks.

#![expect(clippy::disallowed_methods, reason = "a driver reads the clock")]

#[cfg(not(target_family = "wasm"))]
pub(crate) mod direct;
mod jobs;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod lan;
mod news;
#[cfg_attr(target_family = "wasm", path = "platform/browser.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "platform/native.rs")]
pub(crate) mod platform;
mod runtime;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError, mpsc};
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::socket::{Host, Outlet, Traffic};
use namecast_forwarder::{FaceId, FaceSpec, Instant, UplinkState};
use namecast_names::PublicKey;
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedSender;

use self::jobs::JobRunner;
pub(crate) use self::news::News;
pub(crate) use self::platform::blocking;
pub(crate) use self::runtime::Runtime;
use crate::core::{Core, Output};
use crate::storage::Storage;

/// How long the clock sleeps when the core has no deadline.
const IDLE: Duration = Duration::from_secs(3600);

/// The most frames that are handled before their results are sent. The next hop then works on
/// those while this one goes on; with many fewer, the writes would cost more than that gains.
const BATCH: usize = 24;

type Deferred = Box<dyn FnOnce(&mut Core, Instant) + Send>;

pub(crate) struct Driver {
    state: Mutex<State>,
    defer: mpsc::Sender<Deferred>,
    /// The core's [`Instant::ZERO`].
    epoch: platform::Instant,
    /// Tells the clock that the core now needs it sooner.
    sooner: Notify,
    /// Tells everyone waiting that a link was made.
    pub(crate) linked: Notify,
}

struct State {
    core: Core,
    /// What was left for whoever takes the lock next.
    deferred: mpsc::Receiver<Deferred>,
    links: BTreeMap<FaceId, Connection>,
    /// The links that were given frames since they were last flushed.
    unflushed: Vec<FaceId>,
    /// When the clock will next wake by itself.
    alarm: Instant,
    /// The traffic of links that are gone.
    past: Traffic,
    /// How long it has been locked for work.
    locked: Duration,
    jobs: JobRunner,
    /// Takes the core's punches, if the node makes direct links.
    punches: Option<UnboundedSender<(PublicKey, Vec<SocketAddr>)>>,
}

struct Connection {
    outlet: Box<dyn Outlet>,
    peer: Option<PublicKey>,
    unflushed: bool,
}

impl Driver {
    /// Drives a `core` that was made at [`Instant::ZERO`], on the current runtime.
    fn new(core: Core, storage: Arc<dyn Storage>) -> Arc<Self> {
        let (defer, deferred) = mpsc::channel();
        Arc::new_cyclic(|driver| Self {
            state: Mutex::new(State {
                core,
                deferred,
                links: BTreeMap::new(),
                unflushed: Vec::new(),
                alarm: Instant::ZERO,
                past: Traffic::default(),
                locked: Duration::ZERO,
                punches: None,
                jobs: JobRunner::new(storage, driver.clone()),
            }),
            defer,
            epoch: platform::Instant::now(),
            sooner: Notify::new(),
            linked: Notify::new(),
        })
    }

    /// Gives the core input, and then sends all that follows from it.
    pub(crate) fn with_core<R>(&self, input: impl FnOnce(&mut Core, Instant) -> R) -> R {
        self.step(|state, now| input(&mut state.core, now))
    }

    /// Gives the core input without waiting for it: now if it is free, and else before any other.
    /// Destructors use this, since they may run inside an application, on the lock's own thread.
    pub(crate) fn defer(&self, input: impl FnOnce(&mut Core, Instant) + Send + 'static) {
        self.defer.send(Box::new(input)).expect("the state lives as long as its driver");
        match self.state.try_lock() {
            Ok(state) => self.step_locked(state, |_, _| ()),
            Err(TryLockError::Poisoned(state)) => self.step_locked(state.into_inner(), |_, _| ()),
            Err(TryLockError::WouldBlock) => self.sooner.notify_one(),
        }
    }

    /// Wakes the core at each of its deadlines, for ever.
    async fn keep_time(&self) {
        loop {
            let alarm = {
                let (mut state, now) = (self.lock(), self.now());
                state.run_deferred(now);
                if state.core.next_deadline().is_some_and(|deadline| deadline <= now) {
                    state.core.handle_timeout(now);
                    state.drain(now);
                }
                state.locked += self.now() - now;
                state.alarm = state.core.next_deadline().unwrap_or(now + IDLE).min(now + IDLE);
                self.epoch + (state.alarm - Instant::ZERO)
            };
            if alarm <= platform::Instant::now() {
                // Sockets get their turn even if the core is never done.
                platform::yield_now().await;
            } else {
                let _ = platform::timeout_at(alarm, self.sooner.notified()).await;
            }
        }
    }

    pub(crate) fn has_links(&self) -> bool {
        !self.lock().links.is_empty()
    }

    /// How many links lead to the node that holds `key`.
    #[cfg_attr(target_family = "wasm", expect(dead_code))]
    pub(crate) fn links_to(&self, key: PublicKey) -> usize {
        self.lock().links.values().filter(|link| link.peer == Some(key)).count()
    }

    pub(crate) fn time_locked(&self) -> Duration {
        self.lock().locked
    }

    pub(crate) fn traffic(&self) -> Traffic {
        let state = self.lock();
        let mut total = state.past;
        state.links.values().for_each(|link| total += link.outlet.traffic());
        total
    }

    fn add_link(
        &self,
        peer: Option<PublicKey>,
        outlet: Box<dyn Outlet>,
        add_face: impl FnOnce(&mut Core, Instant) -> Option<FaceId>,
    ) -> Option<FaceId> {
        let link = Connection { outlet, peer, unflushed: false };
        let face = self.step(|state, now| {
            let face = add_face(&mut state.core, now)?;
            state.links.insert(face, link);
            Some(face)
        })?;
        self.linked.notify_waiters();
        Some(face)
    }

    fn step<R>(&self, input: impl FnOnce(&mut State, Instant) -> R) -> R {
        self.step_locked(self.lock(), input)
    }

    fn step_locked<R>(
        &self,
        mut state: MutexGuard<'_, State>,
        input: impl FnOnce(&mut State, Instant) -> R,
    ) -> R {
        let now = self.now();
        state.run_deferred(now);
        let result = input(&mut state, now);
        state.drain(now);
        state.run_deferred(now);
        if let Some(deadline) = state.core.next_deadline().filter(|next| *next < state.alarm) {
            state.alarm = deadline;
            self.sooner.notify_one();
        }
        state.locked += self.now() - now;
        result
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        // One application's panic is no reason to stop the others.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Read it under the lock, so that the core never sees time go back.
    fn now(&self) -> Instant {
        Instant::ZERO + self.epoch.elapsed()
    }
}

impl State {
    fn run_deferred(&mut self, now: Instant) {
        while let Ok(input) = self.deferred.try_recv() {
            input(&mut self.core, now);
            self.drain(now);
        }
    }

    fn drain(&mut self, now: Instant) {
        while let Some(output) = self.core.poll() {
            match output {
                Output::Frame { face, frame } => self.send(face, frame),
                Output::Close { face } => self.close(now, face),
                Output::Punch { node, addresses } => {
                    _ = self.punches.as_ref().map(|punches| punches.send((node, addresses)));
                }
                Output::Job(job) => self.jobs.spawn(job),
                Output::Panic(_) => tracing::error!("an application panicked; the node goes on"),
            }
        }
        for face in self.unflushed.drain(..) {
            if let Some(link) = self.links.get_mut(&face) {
                link.unflushed = false;
                link.outlet.flush();
            }
        }
    }

    fn send(&mut self, face: FaceId, frame: Bytes) {
        if let Some(link) = self.links.get_mut(&face) {
            link.outlet.send(frame);
            if !std::mem::replace(&mut link.unflushed, true) {
                self.unflushed.push(face);
            }
        }
    }

    fn close(&mut self, now: Instant, face: FaceId) {
        if let Some(link) = self.links.remove(&face) {
            self.past += link.outlet.traffic();
            self.core.remove_face(now, face);
        }
    }
}

impl Host for Driver {
    fn attach(&self, spec: FaceSpec, outlet: Box<dyn Outlet>) -> Option<FaceId> {
        self.add_link(spec.peer, outlet, |core, now| core.add_face(now, spec).ok())
    }

    fn attach_direct(
        &self,
        spec: FaceSpec,
        address: SocketAddr,
        outlet: Box<dyn Outlet>,
    ) -> Option<FaceId> {
        self.add_link(spec.peer, outlet, |core, now| core.add_direct_face(now, spec, address))
    }

    fn locate(&self, face: FaceId, address: SocketAddr) {
        self.with_core(|core, _| core.network().on_address(face, address));
    }

    fn receive(&self, face: FaceId, frames: &mut dyn Iterator<Item = Bytes>) {
        self.step(|state, now| {
            for (count, frame) in (1_usize..).zip(frames) {
                state.core.receive(now, face, frame);
                if count.is_multiple_of(BATCH) {
                    state.drain(now);
                }
            }
        });
    }

    fn resize(&self, face: FaceId, mtu: usize) {
        self.with_core(|core, _| core.network().forwarder.set_mtu(face, mtu));
    }

    fn uplink_state(&self, face: FaceId) -> UplinkState {
        self.lock().core.forwarder().uplink_state(self.now(), face).unwrap_or(UplinkState::Unheard)
    }

    fn met_own_key(&self) {
        self.with_core(|core, now| core.network().on_own_key(now));
    }

    fn detach(&self, face: FaceId) {
        self.step(|state, now| state.close(now, face));
    }
}
