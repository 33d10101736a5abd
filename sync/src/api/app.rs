//! A handle on an application that runs inside a node.

use std::marker::PhantomData;
use std::sync::Arc;
use std::task::{self, Poll};

use namecast_forwarder::Instant;
use namecast_names::Keypair;

use crate::core::{App, ClientId, Context, Core};
use crate::driver::{News, Runtime};
use crate::error::Error;

/// An [`App`] running on a node. Clones share it, and dropping the last one stops it.
pub struct AppHandle<A> {
    running: Arc<Running>,
    app: PhantomData<fn() -> A>,
}

struct Running {
    runtime: Arc<Runtime>,
    id: ClientId,
    on_drop: fn(&mut Core, Instant, ClientId),
}

impl<A: App> AppHandle<A> {
    pub(super) fn spawn(runtime: &Arc<Runtime>, author: Keypair, app: A) -> Result<Self, Error> {
        Self::spawn_with(runtime, author, app, Core::remove_app)
    }

    /// For an application that outlives its handles, and quits by itself.
    pub(super) fn detached(runtime: &Arc<Runtime>, author: Keypair, app: A) -> Result<Self, Error> {
        Self::spawn_with(runtime, author, app, |_, _, _| ())
    }

    fn spawn_with(
        runtime: &Arc<Runtime>,
        author: Keypair,
        app: A,
        on_drop: fn(&mut Core, Instant, ClientId),
    ) -> Result<Self, Error> {
        if runtime.is_stopped() {
            return Err(Error::Stopped);
        }
        let id = runtime.driver.with_core(|core, now| core.add_app(now, author, Box::new(app)))?;
        Ok(Self {
            running: Arc::new(Running { runtime: Arc::clone(runtime), id, on_drop }),
            app: PhantomData,
        })
    }

    /// Reads or steers the application, from any thread, and sends what it asked for.
    ///
    /// The whole node waits for `visit`, so keep it short. A handle of the same node may be
    /// dropped inside it, but using one is a deadlock.
    pub fn with<R>(&self, visit: impl FnOnce(&mut A, &mut Context<'_>) -> R) -> R {
        let Running { runtime, id, .. } = &*self.running;
        let result = runtime.driver.with_core(|core, now| core.with_app(now, *id, visit));
        result.expect("an application lives as long as its handle")
    }

    /// As [`with`](Self::with), for a write, which a node that is shut down refuses.
    pub(super) fn write<R>(
        &self,
        write: impl FnOnce(&mut A, &mut Context<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if self.running.runtime.is_stopped() { Err(Error::Stopped) } else { self.with(write) }
    }

    /// What `take` finds, or `None` if it finds nothing and the node is shut down. The application
    /// wakes `news` when it is worth looking again.
    pub(super) fn poll<T>(
        &self,
        (news, task): (&News, &task::Context<'_>),
        take: impl FnOnce(&mut A, &mut Context<'_>) -> Option<T>,
    ) -> Poll<Option<T>> {
        news.register(task.waker());
        match self.with(take) {
            None if !self.running.runtime.is_stopped() => Poll::Pending,
            taken => Poll::Ready(taken),
        }
    }

    /// As [`with`](Self::with), for a destructor: it does not wait.
    pub(super) fn defer(&self, visit: impl FnOnce(&mut A, &mut Context<'_>) + Send + 'static) {
        let id = self.running.id;
        let visit = move |core: &mut Core, now| _ = core.with_app(now, id, visit);
        self.running.runtime.driver.defer(visit);
    }

    pub(super) fn id(&self) -> ClientId {
        self.running.id
    }

    /// Awaits `work`, unless the node is shut down first.
    pub(super) async fn until_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.running.runtime.until_stopped(work).await
    }
}

impl<A> Clone for AppHandle<A> {
    fn clone(&self) -> Self {
        Self { running: Arc::clone(&self.running), app: PhantomData }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let Self { id, on_drop, .. } = *self;
        self.runtime.driver.defer(move |core, now| on_drop(core, now, id));
    }
}
