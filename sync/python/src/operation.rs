//! A Rust future that asyncio polls.
//!
//! It advances only on the thread of the task that awaits it. So a cancelled task drops it, and no
//! result can be lost on its way from another thread.

use std::io;
use std::os::fd::RawFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::error::{Failure, Result};
use crate::mailbox::{Mailbox, lock};
use crate::runtime::runtime;

/// Makes the result's Python object. That may run Python code, so it waits until no lock is held.
type Output = Box<dyn FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send>;

#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Operation(Mutex<Option<Running>>);

struct Running {
    future: BoxFuture<'static, Result<Output>>,
    /// That of the last poll.
    waker: Waker,
}

/// The tokens of one event loop's operations that are worth polling again.
#[pyclass(frozen, module = "namecast._native")]
pub(crate) struct Wakeups(Arc<Mailbox<usize>>);

/// Posts its token once, so that a blocked event loop's mailbox does not grow.
struct Wakeup {
    mailbox: Arc<Mailbox<usize>>,
    token: usize,
    posted: AtomicBool,
}

impl Operation {
    pub(crate) fn new<T>(future: impl Future<Output = Result<T>> + Send + 'static) -> Self
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        let convert = |value: T| Box::new(|py: Python<'_>| value.into_py_any(py)) as Output;
        let future = future.map(move |result| result.map(convert)).boxed();
        Self(Mutex::new(Some(Running { future, waker: Waker::noop().clone() })))
    }

    /// For a future with no value, whose `()` would reach Python as an empty tuple.
    pub(crate) fn unit(future: impl Future<Output = Result<()>> + Send + 'static) -> Self {
        Self::new(future.map(|result| result.map(|()| None::<bool>)))
    }

    fn advance(&self, waker: Waker) -> Result<Poll<Output>> {
        let _context = runtime()?.enter();
        let mut state = lock(&self.0);
        let Running { mut future, .. } = state.take().ok_or_else(Failure::closed)?;
        let poll = future.poll_unpin(&mut Context::from_waker(&waker))?;
        if poll.is_pending() {
            *state = Some(Running { future, waker });
        }
        Ok(poll)
    }
}

#[pymethods]
impl Operation {
    /// The result in a tuple, or else `None`, and then `token` turns up in `wakeups` in due course.
    fn poll(
        &self,
        py: Python<'_>,
        wakeups: &Wakeups,
        token: usize,
    ) -> PyResult<Option<(Py<PyAny>,)>> {
        let wakeup = Wakeup { mailbox: wakeups.0.clone(), token, posted: false.into() };
        match self.advance(Arc::new(wakeup).into())? {
            Poll::Ready(output) => Ok(Some((output(py)?,))),
            Poll::Pending => Ok(None),
        }
    }

    /// Blocks until it is done, for when there is no event loop any more.
    fn wait(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let running = lock(&self.0).take().ok_or_else(Failure::closed)?;
        runtime()?.block_on(running.future)?(py)
    }

    /// Drops the future. Whoever awaits it is woken, and finds it closed.
    fn cancel(&self) {
        if let Some(running) = lock(&self.0).take() {
            running.waker.wake();
        }
    }
}

#[pymethods]
impl Wakeups {
    #[new]
    fn new() -> io::Result<Self> {
        Ok(Self(Mailbox::new()?.into()))
    }

    fn fileno(&self) -> RawFd {
        self.0.fileno()
    }

    fn take(&self) -> io::Result<Vec<usize>> {
        self.0.take()
    }
}

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        if !self.posted.swap(true, Ordering::Relaxed) {
            self.mailbox.push(self.token);
        }
    }
}
