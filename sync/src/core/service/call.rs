//! One call, from finding a server to its reply.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use namecast_forwarder::{Backoff, Instant};
use namecast_names::{Data, Interest, NackReason, Name, PublicKey};
use tracing::debug;

use super::message::{self, Body, Digest, Offer, Outcome, Reply, Request, ServiceName, Signed};
use super::{CallError, CallOptions, Response};
use crate::core::large::{ServedValues, ValueFetch};
use crate::core::{Context, Event, Failure, Internal, InternalEvent};
use crate::error::Error;
use crate::{feed, payload};

const RETRY: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(1));
/// The wait after hearing that there is no route.
const REROUTE: Duration = Duration::from_millis(50);
/// How long there has to be no route, so that a server that has just started is not missed.
const NO_SERVER: Duration = Duration::from_millis(200);
/// The same for a server that has been found, where a link may only be down for a moment.
const LOST: Duration = Duration::from_secs(2);
/// Any clock can add this.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// It needs an application of its own, which passes it every event.
pub(crate) struct Call {
    service: ServiceName,
    deadline: Instant,
    /// Whether a link is being dialled, so that having none says nothing about servers.
    awaits_link: bool,
    large: ServedValues,
    stage: Stage,
    retries: u32,
    retry_at: Instant,
    /// The names just asked for that have no route, and since when all have had none.
    unrouted: BTreeSet<Name>,
    unrouted_since: Option<Instant>,
}

enum Stage {
    /// Each name leads to the servers with one key, or to any.
    Finding {
        names: BTreeMap<Name, Option<PublicKey>>,
        body: Body,
    },
    Asking {
        server: PublicKey,
        request: Digest,
        interest: Interest,
    },
    Fetching {
        server: PublicKey,
    },
    Over(Result<Response, CallError>),
}

impl Call {
    pub(crate) fn start(
        cx: &mut Context<'_>,
        (service, value): (&str, &[u8]),
        options: &CallOptions,
        awaits_link: bool,
    ) -> Result<Self, Error> {
        let (service, mut large) = (ServiceName::new(service)?, ServedValues::default());
        feed::check_large_len(value)?;
        let nonce = format!("{:016x}", cx.rng().u64(..));
        let keys = options.from.iter().flatten().copied().map(Some);
        let keys = keys.chain(options.from.is_none().then_some(None));
        let names = keys.map(|key| (service.prefix(cx.root(), key).child(nonce.as_str()), key));
        let mut call = Self {
            stage: Stage::Finding {
                names: names.collect(),
                body: Body::new(cx, &mut large, value),
            },
            service,
            deadline: cx.now() + options.timeout.min(LONGEST),
            awaits_link,
            large,
            retries: 0,
            retry_at: cx.now(),
            unrouted: BTreeSet::new(),
            unrouted_since: None,
        };
        call.advance(cx);
        Ok(call)
    }

    pub(crate) fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Data(data) => self.on_data(cx, &data),
            Event::Failed { name, reason: Failure::Nack(NackReason::NoRoute) } => {
                self.on_no_route(cx, name);
            }
            Event::Interest(interest) if self.large.on_interest(cx, &interest) => return,
            Event::Internal(InternalEvent(Internal::Fetched(_, value))) => {
                if let Stage::Fetching { server } = self.stage {
                    let response = value.map(|value| Response { server, value });
                    self.stage = Stage::Over(response.map_err(|_| CallError::Lost));
                }
            }
            Event::Connected => self.retry_at = cx.now(),
            _ => {}
        }
        self.advance(cx);
    }

    pub(crate) fn outcome(&self) -> Option<&Result<Response, CallError>> {
        if let Stage::Over(outcome) = &self.stage { Some(outcome) } else { None }
    }

    fn advance(&mut self, cx: &mut Context<'_>) {
        match self.stage {
            Stage::Over(_) => {}
            _ if self.names() == 0 => self.fail(CallError::NoServer),
            _ if self.deadline <= cx.now() => {
                let never_left =
                    matches!(self.stage, Stage::Finding { .. }) && self.is_dialling(cx);
                self.fail(if never_left { CallError::NoLink } else { CallError::Timeout });
            }
            _ => {
                if self.retry_at <= cx.now() {
                    self.ask(cx);
                }
                cx.wake_at(self.retry_at.min(self.deadline));
            }
        }
    }

    fn ask(&mut self, cx: &mut Context<'_>) {
        self.retry_at = cx.now() + RETRY.delay(self.retries);
        self.retries += 1;
        if std::mem::take(&mut self.unrouted).len() < self.names() {
            self.unrouted_since = None;
        }
        let nonce = cx.rng().u32(..);
        let interests = match &self.stage {
            Stage::Finding { names, .. } => names
                .keys()
                .map(|it| Interest::builder(it).must_be_fresh(true).build(nonce))
                .collect(),
            Stage::Asking { interest, .. } => vec![interest.with_nonce(nonce)],
            Stage::Fetching { .. } | Stage::Over(_) => Vec::new(),
        };
        interests.into_iter().flatten().for_each(|interest| cx.express(interest));
    }

    fn on_no_route(&mut self, cx: &Context<'_>, name: Name) {
        let (patience, error) = match &self.stage {
            _ if self.is_dialling(cx) => return,
            Stage::Finding { .. } => (NO_SERVER, CallError::NoServer),
            Stage::Asking { interest, .. } if *interest.name() == name => (LOST, CallError::Lost),
            _ => return,
        };
        self.unrouted.insert(name);
        if self.unrouted.len() == self.names() {
            // A router that has just come up needs a few round trips to learn the routes.
            let round_trip = cx.links().filter_map(|(_, round_trip)| round_trip).max();
            let since = *self.unrouted_since.get_or_insert(cx.now());
            self.retry_at = cx.now() + REROUTE;
            if cx.now() - since >= patience + round_trip.unwrap_or_default() * 3 {
                self.fail(error);
            }
        }
    }

    fn on_data(&mut self, cx: &mut Context<'_>, data: &Data) {
        let next = match &self.stage {
            Stage::Finding { names, body } => message::decode::<Offer>(&data.content())
                .filter(|offer| {
                    names
                        .get(data.name())
                        .is_some_and(|key| key.is_none_or(|key| key == offer.server))
                })
                .and_then(|offer| self.request(cx, offer, body.clone())),
            &Stage::Asking { server, request, .. } => message::decode::<Signed>(&data.content())
                .and_then(|signed| signed.open::<Reply>(cx.verifier(), |_| server))
                .filter(|reply| reply.request == request)
                .map(|reply| after_reply(cx, server, reply.outcome)),
            Stage::Fetching { .. } | Stage::Over(_) => None,
        };
        match next {
            Some(stage) => {
                (self.stage, self.retries, self.retry_at) = (stage, 0, cx.now());
                self.unrouted.clear();
            }
            None => debug!("ignored {}: it is late, or not from a trusted server", data.name()),
        }
    }

    fn request(&self, cx: &mut Context<'_>, offer: Offer, body: Body) -> Option<Stage> {
        let (service, caller, nonce) = (self.service.clone(), cx.key().public(), cx.rng().u64(..));
        let signed = Signed::new(&Request { service, offer, caller, nonce, body }, cx.key());
        let (name, parameters) = (offer.prefix(cx.root()), payload::encode(&signed));
        let interest = Interest::builder(&name).must_be_fresh(true).parameters(&parameters);
        let interest = interest.build(0).ok()?;
        Some(Stage::Asking { server: offer.server, request: signed.digest(), interest })
    }

    /// How many names it asks for at a time.
    fn names(&self) -> usize {
        if let Stage::Finding { names, .. } = &self.stage { names.len() } else { 1 }
    }

    fn is_dialling(&self, cx: &Context<'_>) -> bool {
        self.awaits_link && !cx.core.network.routing().is_connected()
    }

    fn fail(&mut self, error: CallError) {
        self.stage = Stage::Over(Err(error));
    }
}

fn after_reply(cx: &mut Context<'_>, server: PublicKey, outcome: Outcome) -> Stage {
    Stage::Over(match outcome {
        Outcome::Done(Body::Inline(value)) => Ok(Response { server, value }),
        Outcome::Done(Body::Object(object)) => match ValueFetch::start(cx, &object) {
            Ok(_) => return Stage::Fetching { server },
            Err(error) => Err(CallError::Failed(error.to_string())),
        },
        Outcome::Failed(reason) => Err(CallError::Failed(reason)),
        Outcome::NotAllowed => Err(CallError::NotAllowed(cx.key().public())),
        Outcome::Busy => Err(CallError::Busy),
        Outcome::Expired => Err(CallError::Lost),
    })
}
