//! Asking with plain Interests.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast_forwarder::Backoff;
use namecast_names::{Component, Data, Interest, NackReason, Name};
use tokio::sync::oneshot;

use super::app::AppHandle;
use crate::core::{App, Context, Event, Failure};
use crate::driver::platform::{Instant, sleep_until, timeout, timeout_at};
use crate::error::Error;

/// How long a fetch goes on asking: an Interest's default lifetime.
const FETCH_TIMEOUT: Duration = Duration::from_secs(4);
const RETRY: Backoff = Backoff::new(Duration::from_millis(100), FETCH_TIMEOUT);

type Answer = Result<Data, NackReason>;

/// The application behind all of a node's requests.
#[derive(Default)]
pub(super) struct Consumer {
    waiting: BTreeMap<(Name, u64), (Interest, oneshot::Sender<Answer>)>,
    requests: u64,
}

impl AppHandle<Consumer> {
    pub(super) fn nonce(&self) -> u32 {
        self.with(|_, cx| cx.rng().u32(..))
    }

    pub(super) async fn express(&self, interest: Interest) -> Result<Data, Error> {
        let (name, lifetime) = (interest.name().clone(), interest.lifetime());
        let (sender, answer) = oneshot::channel();
        let key = self.with(|consumer, cx| {
            consumer.requests += 1;
            let key = (name.clone(), consumer.requests);
            consumer.waiting.insert(key.clone(), (interest.clone(), sender));
            cx.express(interest);
            key
        });
        let _pending = Pending { consumer: self, key };
        match timeout(lifetime, answer).await {
            Ok(Ok(answer)) => answer.map_err(|reason| Error::Nack { name, reason }),
            _ => Err(Error::Timeout(name)),
        }
    }

    pub(super) async fn fetch(&self, name: &Name) -> Result<Data, Error> {
        let deadline = Instant::now() + FETCH_TIMEOUT;
        let mut retries = 0;
        loop {
            let retry = deadline.min(Instant::now() + RETRY.delay(retries));
            // The Interest outlives our wait, so a late answer to it satisfies the next attempt.
            let attempt = self.express(Interest::builder(name).build(self.nonce())?);
            let error = match timeout_at(retry, attempt).await {
                Ok(Ok(data)) => return Ok(data),
                Ok(Err(error)) => error,
                Err(_) => Error::Timeout(name.clone()),
            };
            if retry == deadline {
                return Err(error);
            }
            sleep_until(retry).await;
            retries += 1;
        }
    }
}

/// Forgets a request however its future ends.
struct Pending<'a> {
    consumer: &'a AppHandle<Consumer>,
    key: (Name, u64),
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let key = std::mem::take(&mut self.key);
        self.consumer.defer(move |consumer, _| drop(consumer.waiting.remove(&key)));
    }
}

impl Consumer {
    fn answer(&mut self, name: Name, answer: &Answer) {
        let requests = (name.clone(), 0)..=(name, u64::MAX);
        let fits =
            |interest: &Interest| answer.as_ref().map_or(true, |data| interest.matches(data));
        for (_, (_, asker)) in self.waiting.extract_if(requests, |_, (interest, _)| fits(interest))
        {
            let _ = asker.send(answer.clone());
        }
    }
}

impl App for Consumer {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        match event {
            Event::Data(data) => {
                let name = data.name().clone();
                let with_digest = name.child(Component::digest(&data.digest()));
                let answer = Ok(data);
                for asked in (0..=name.len()).map(|len| name.prefix(len)).chain([with_digest]) {
                    self.answer(asked, &answer);
                }
            }
            Event::Failed { name, reason: Failure::Nack(reason) } => {
                self.answer(name, &Err(reason))
            }
            _ => {}
        }
    }
}
