//! Taking requests, each once, and repeating their replies.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{Instant, Timers};
use namecast_names::{Data, Interest, Name, PublicKey};
use tracing::{debug, info};

use super::message::{self, Body, Digest, Offer, Outcome, Reply, Request, ServiceName, Signed};
use crate::core::large::{ServedValues, ValueFetch};
use crate::core::{ClientId, Context, Event, Internal, InternalEvent};
use crate::error::Error;
use crate::object::DownloadError;
use crate::{feed, payload};

/// How long an offer is good for. A request is remembered for as long after it was last sent, so
/// it cannot run again.
const MEMORY: Duration = Duration::from_secs(10);
/// A caller sends its request every second. One that is silent for this long has given up.
const ABANDONED: Duration = Duration::from_secs(5);
/// The most requests without a reply, and the most of all that are remembered.
const MAX_OPEN: usize = 1024;
const MAX_REMEMBERED: usize = 131_072;
/// The most bytes of open requests and remembered replies.
const MAX_BYTES: u64 = 256 << 20;
/// The most bytes in the reason for a failure.
const MAX_REASON: usize = 1000;

/// It needs an application of its own, which passes it every event.
pub(crate) struct Server {
    name: ServiceName,
    /// What it offers, but for the time.
    offer: Offer,
    allowed: Option<BTreeSet<PublicKey>>,
    is_closed: bool,
    requests: BTreeMap<Digest, Remembered>,
    open: usize,
    bytes: u64,
    fetches: BTreeMap<ClientId, (Digest, PublicKey)>,
    ready: VecDeque<Accepted>,
    expiries: Timers<Digest>,
    large: ServedValues,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RequestId(Digest);

/// A request that is to be run, and then [answered](Server::answer).
#[derive(Debug)]
pub(crate) struct Accepted {
    pub(crate) id: RequestId,
    pub(crate) caller: PublicKey,
    pub(crate) value: Bytes,
}

struct Remembered {
    /// The name of its Interest.
    name: Name,
    asked_at: Instant,
    bytes: u64,
    reply: Option<Bytes>,
}

impl Server {
    pub(crate) fn start(
        cx: &mut Context<'_>,
        name: &str,
        allowed: Option<BTreeSet<PublicKey>>,
    ) -> Result<Self, Error> {
        let (name, server, node) = (ServiceName::new(name)?, cx.key().public(), cx.node());
        let offer = Offer { server, node, instance: cx.rng().u64(..), time: 0 };
        for key in [None, Some(server)] {
            cx.serve(&name.prefix(cx.root(), key))?;
        }
        cx.serve_under_node_key(offer.prefix(cx.root()));
        let (is_closed, requests, open, bytes, fetches, ready, expiries, large) =
            Default::default();
        Ok(Self {
            name,
            offer,
            allowed,
            is_closed,
            requests,
            open,
            bytes,
            fetches,
            ready,
            expiries,
            large,
        })
    }

    pub(crate) fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Interest(interest) if self.large.on_interest(cx, &interest) => return,
            Event::Interest(interest)
                if interest.name().starts_with(&self.offer.prefix(cx.root())) =>
            {
                self.on_request(cx, &interest);
            }
            Event::Interest(interest) if !self.is_closed => {
                let offer = Offer { time: micros(cx.now()), ..self.offer };
                send(cx, interest.name(), &payload::encode(&offer));
            }
            Event::Internal(InternalEvent(Internal::Fetched(fetch, value))) => {
                self.on_fetched(cx, fetch, value);
            }
            Event::Timer => {
                self.large.handle_timeout(cx);
                for digest in self.expiries.take_due(cx.now()) {
                    self.bytes -= self.requests.remove(&digest).map_or(0, |it| it.bytes);
                }
            }
            _ => {}
        }
        self.advance(cx);
    }

    /// The next request whose caller still waits.
    pub(crate) fn poll(&mut self, cx: &mut Context<'_>) -> Option<Accepted> {
        loop {
            let next = self.ready.pop_front()?;
            if cx.now() < self.requests[&next.id.0].asked_at + ABANDONED {
                return Some(next);
            }
            debug!("not running a request of {:.8}: it no longer waits", next.caller);
            self.end(cx, next.id.0, Outcome::Busy);
        }
    }

    /// Answers a request with a value, or with the reason why there is none.
    pub(crate) fn answer(
        &mut self,
        cx: &mut Context<'_>,
        id: RequestId,
        answer: Result<&[u8], &str>,
    ) -> Result<(), Error> {
        let checked = answer.map_or(Ok(()), feed::check_large_len);
        let outcome = match (answer, &checked) {
            (_, Err(error)) => Outcome::Failed(error.to_string()),
            (Ok(value), _) => Outcome::Done(Body::new(cx, &mut self.large, value)),
            (Err(reason), _) => {
                Outcome::Failed(reason[..reason.floor_char_boundary(MAX_REASON)].to_owned())
            }
        };
        if let Outcome::Done(body) = &outcome {
            body.object().into_iter().for_each(|id| self.large.release(cx, id));
        }
        self.end(cx, id.0, outcome);
        checked
    }

    /// Takes no more requests. The application quits once nobody may still want a reply.
    pub(crate) fn close(&mut self, cx: &mut Context<'_>) {
        self.is_closed = true;
        for key in [None, Some(self.offer.server)] {
            cx.stop_serving(&self.name.prefix(cx.root(), key));
        }
        for (fetch, (digest, _)) in std::mem::take(&mut self.fetches) {
            ValueFetch::stop(cx, fetch);
            self.end(cx, digest, Outcome::Busy);
        }
        while let Some(unread) = self.ready.pop_front() {
            self.end(cx, unread.id.0, Outcome::Busy);
        }
        self.advance(cx);
    }

    pub(crate) fn has_requests(&self) -> bool {
        !self.ready.is_empty()
    }

    fn on_request(&mut self, cx: &mut Context<'_>, interest: &Interest) {
        let signed = interest.parameters().and_then(|bytes| message::decode::<Signed>(&bytes));
        let open = |signed: &Signed| signed.open::<Request>(cx.verifier(), |it| it.caller);
        let Some((digest, request)) = signed.and_then(|it| Some((it.digest(), open(&it)?))) else {
            return debug!("dropped a request that is malformed or forged");
        };
        if request.service != self.name || (Offer { time: 0, ..request.offer }) != self.offer {
            return debug!("dropped a request of {:.8} that is for another server", request.caller);
        }
        if let Some(known) = self.requests.get_mut(&digest) {
            known.asked_at = cx.now();
            if let Some(reply) = &known.reply {
                self.expiries.set(digest, Some(cx.now() + MEMORY));
                send(cx, interest.name(), reply);
            }
        } else if let Some(outcome) = self.refusal(cx.now(), &request) {
            info!("refused a request of {}: {outcome:?}", request.caller);
            send(cx, interest.name(), &sign(cx, digest, outcome));
        } else {
            self.accept(cx, digest, interest.name().detached(), request);
        }
    }

    fn refusal(&self, now: Instant, request: &Request) -> Option<Outcome> {
        let age = micros(now).checked_sub(request.offer.time).map(Duration::from_micros);
        if self.allowed.as_ref().is_some_and(|keys| !keys.contains(&request.caller)) {
            Some(Outcome::NotAllowed)
        } else if age.is_none_or(|age| age >= MEMORY) {
            Some(Outcome::Expired)
        } else {
            (self.requests.len() >= MAX_REMEMBERED).then_some(Outcome::Expired)
        }
    }

    /// Even a refusal is remembered, or a late copy would run after its caller heard "busy".
    fn accept(&mut self, cx: &mut Context<'_>, digest: Digest, name: Name, request: Request) {
        let Request { caller, body, .. } = request;
        let is_busy = self.is_closed
            || self.open >= MAX_OPEN
            || body.len() >= MAX_BYTES.saturating_sub(self.bytes);
        let bytes = if is_busy { 0 } else { body.len() };
        self.requests.insert(digest, Remembered { name, asked_at: cx.now(), bytes, reply: None });
        (self.open, self.bytes) = (self.open + 1, self.bytes + bytes);
        match body {
            _ if is_busy => {
                info!("refused a request of {caller}: too many are open");
                self.end(cx, digest, Outcome::Busy);
            }
            Body::Inline(value) => {
                self.ready.push_back(Accepted { id: RequestId(digest), caller, value })
            }
            Body::Object(object) => match ValueFetch::start(cx, &object) {
                Ok(fetch) => _ = self.fetches.insert(fetch, (digest, caller)),
                Err(error) => self.end(cx, digest, Outcome::Failed(error.to_string())),
            },
        }
    }

    fn on_fetched(
        &mut self,
        cx: &mut Context<'_>,
        fetch: ClientId,
        value: Result<Bytes, DownloadError>,
    ) {
        ValueFetch::stop(cx, fetch);
        let Some((digest, caller)) = self.fetches.remove(&fetch) else { return };
        match value {
            Ok(value) => self.ready.push_back(Accepted { id: RequestId(digest), caller, value }),
            Err(_) => {
                self.end(cx, digest, Outcome::Failed("the request's bytes did not arrive".into()))
            }
        }
    }

    fn end(&mut self, cx: &mut Context<'_>, digest: Digest, outcome: Outcome) {
        let Some(request) = self.requests.get_mut(&digest).filter(|it| it.reply.is_none()) else {
            return;
        };
        let reply = request.reply.insert(sign(cx, digest, outcome));
        send(cx, &request.name, reply);
        self.bytes += reply.len() as u64;
        self.bytes -= std::mem::replace(&mut request.bytes, reply.len() as u64);
        self.open -= 1;
        self.expiries.set(digest, Some(cx.now() + MEMORY));
        self.advance(cx);
    }

    fn advance(&self, cx: &mut Context<'_>) {
        match self.expiries.next_deadline().into_iter().chain(self.large.next_deadline()).min() {
            Some(deadline) => cx.wake_at(deadline),
            None if self.is_closed && self.requests.is_empty() && self.large.is_empty() => {
                cx.quit()
            }
            None => {}
        }
    }
}

fn sign(cx: &Context<'_>, request: Digest, outcome: Outcome) -> Bytes {
    payload::encode(&Signed::new(&Reply { request, outcome }, cx.key()))
}

/// The Data is stale at once, so that a cache cannot go on repeating a forged one.
fn send(cx: &mut Context<'_>, name: &Name, content: &[u8]) {
    match Data::builder(name).content(content).seal() {
        Ok(data) => cx.reply(data),
        Err(error) => debug!("cannot answer {name}: {error}"),
    }
}

fn micros(moment: Instant) -> u64 {
    (moment - Instant::ZERO).as_micros() as u64
}
