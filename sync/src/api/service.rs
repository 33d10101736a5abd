//! Serving requests, and making them.

use std::collections::BTreeSet;
use std::fmt::{self, Debug, Formatter};
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{self, Poll};

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use namecast_names::PublicKey;

use super::app::AppHandle;
use super::node::Node;
use crate::core::service::{Accepted, Call, CallOptions, RequestId, Response, Server};
use crate::core::{App, Context, Event};
use crate::driver::News;
use crate::error::Error;

/// The requests for one name. Dropping it takes no more; those already taken can be answered.
pub struct Service {
    app: AppHandle<Waking<Server>>,
    news: News,
}

/// One request. Dropping it without an answer tells its caller that it failed.
#[non_exhaustive]
pub struct Request {
    /// The key that signed it.
    pub caller: PublicKey,
    /// What the caller sent.
    pub value: Bytes,
    responder: Responder,
}

struct Responder {
    app: AppHandle<Waking<Server>>,
    /// `None` once it has been answered.
    id: Option<RequestId>,
}

/// An application that runs a `T` once that has started, and wakes the task that waits for it.
struct Waking<T> {
    inner: Option<T>,
    news: News,
}

impl Service {
    pub(super) fn open(
        node: &Node,
        name: &str,
        allowed: Option<BTreeSet<PublicKey>>,
    ) -> Result<Self, Error> {
        let news = node.runtime.news();
        let app = Waking { inner: None, news: news.clone() };
        let service =
            Self { app: AppHandle::detached(&node.runtime, node.author().clone(), app)?, news };
        service
            .app
            .with(|app, cx| Server::start(cx, name, allowed).map(|it| app.inner = Some(it)))?;
        Ok(service)
    }

    /// The next request, or `None` if the node is shut down. Safe to cancel.
    ///
    /// Up to 1,024 may be unanswered at once. Further callers are told that the server is busy.
    pub async fn next(&mut self) -> Option<Request> {
        StreamExt::next(self).await
    }
}

impl Stream for Service {
    type Item = Request;

    fn poll_next(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Option<Request>> {
        let accepted = self.app.poll((&self.news, task), |app, cx| app.inner.as_mut()?.poll(cx));
        Poll::Ready(task::ready!(accepted).map(|Accepted { id, caller, value }| Request {
            caller,
            value,
            responder: Responder { app: self.app.clone(), id: Some(id) },
        }))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.app.defer(|app, cx| match &mut app.inner {
            Some(server) => server.close(cx),
            None => cx.quit(),
        });
    }
}

impl Request {
    /// Answers with `value`. If that is over [32 MiB](crate::MAX_LARGE_VALUE), both sides get an
    /// error. The node has to keep running until the caller has it.
    pub fn reply(self, value: impl AsRef<[u8]>) -> Result<(), Error> {
        self.responder.answer(Ok(value.as_ref()))
    }

    /// Makes the call end in [`Failed`](crate::CallError::Failed), with up to 1,000 bytes of `reason`.
    pub fn fail(self, reason: &str) -> Result<(), Error> {
        self.responder.answer(Err(reason))
    }
}

impl Responder {
    fn answer(mut self, answer: Result<&[u8], &str>) -> Result<(), Error> {
        self.app.write(|app, cx| {
            let (server, id) = app.inner.as_mut().zip(self.id.take()).ok_or(Error::Stopped)?;
            server.answer(cx, id, answer)
        })
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        let Some(id) = self.id else { return };
        self.app.defer(move |app, cx| {
            _ = app.inner.as_mut().map(|it| it.answer(cx, id, Err("it dropped the request")));
        });
    }
}

pub(super) async fn call(
    node: &Node,
    request: (&str, &[u8]),
    options: &CallOptions,
) -> Result<Response, Error> {
    let (news, awaits_link) = (node.runtime.news(), node.awaits_links());
    let app =
        node.spawn(node.author().clone(), Waking::<Call> { inner: None, news: news.clone() })?;
    app.with(|app, cx| {
        Call::start(cx, request, options, awaits_link).map(|it| app.inner = Some(it))
    })?;
    let outcome =
        poll_fn(|task| app.poll((&news, task), |app, _| app.inner.as_ref()?.outcome().cloned()));
    Ok(outcome.await.ok_or(Error::Stopped)??)
}

impl App for Waking<Server> {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let Some(server) = &mut self.inner else { return };
        server.handle(cx, event);
        if server.has_requests() {
            self.news.wake();
        }
    }
}

impl App for Waking<Call> {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let Some(call) = &mut self.inner else { return };
        call.handle(cx, event);
        if call.outcome().is_some() {
            self.news.wake();
        }
    }
}

impl Debug for Request {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").field("caller", &self.caller).finish_non_exhaustive()
    }
}
