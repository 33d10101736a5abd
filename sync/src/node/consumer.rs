//! Asking with plain Interests.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast_names::{Component, Data, Interest, NackReason, Name};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep_until, timeout};

use super::spawned::AppHandle;
use crate::core::{App, Context, Event, Failure};
use crate::error::Error;

/// How long a fetch goes on asking: an Interest's default lifetime.
const PATIENCE: Duration = Duration::from_secs(4);
/// When a fetch first asks again. Each later wait is twice the one before.
const FIRST_RETRY: Duration = Duration::from_millis(100);

type Answer = Result<Data, NackReason>;

/// The application behind all of a node's requests.
#[derive(Default)]
pub(super) struct Consumer {
    waiting: BTreeMap<(Name, u64), (Interest, oneshot::Sender<Answer>)>,
    requests: u64,
}

impl AppHandle<Consumer> {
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
        let _request = Request { consumer: self, key };
        match timeout(lifetime, answer).await {
            Ok(Ok(answer)) => answer.map_err(|reason| Error::Nack { name, reason }),
            _ => Err(Error::Timeout(name)),
        }
    }

    pub(super) async fn fetch(&self, name: &Name) -> Result<Data, Error> {
        let deadline = Instant::now() + PATIENCE;
        let mut wait = FIRST_RETRY;
        loop {
            let retry = deadline.min(Instant::now() + wait);
            let nonce = self.with(|_, cx| cx.rng().u32(..));
            // The Interest outlives our wait, so a late answer to it satisfies the next attempt.
            let attempt = self.express(Interest::builder(name).build(nonce)?);
            let error = match tokio::time::timeout_at(retry, attempt).await {
                Ok(Ok(data)) => return Ok(data),
                Ok(Err(error)) => error,
                Err(_) => Error::Timeout(name.clone()),
            };
            if retry == deadline {
                return Err(error);
            }
            sleep_until(retry).await;
            wait *= 2;
        }
    }
}

/// Forgets a request however its future ends.
struct Request<'a> {
    consumer: &'a AppHandle<Consumer>,
    key: (Name, u64),
}

impl Drop for Request<'_> {
    fn drop(&mut self) {
        let key = std::mem::take(&mut self.key);
        self.consumer.defer(move |consumer| drop(consumer.waiting.remove(&key)));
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
