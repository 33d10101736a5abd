//! Fetching the large values of a topic's members.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bytes::Bytes;
use namecast_names::FeedName;
use tracing::warn;

use crate::core::large::ValueFetch;
use crate::core::{ClientId, Context};
use crate::feed::Update;
use crate::object::{DownloadError, ObjectRef};

const MAX_FETCHES: usize = 4;
/// A fetch that has stood still this long gives way to a newer value. One that moves is finished
/// first, or a fast writer's values would never arrive.
const STALL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Incoming {
    running: BTreeMap<FeedName, (ClientId, Update)>,
    /// Each member's newest value that is not being fetched yet, and whose turn is next.
    waiting: BTreeMap<FeedName, (Update, ObjectRef)>,
    turns: VecDeque<FeedName>,
}

impl Incoming {
    /// Gives `update` back if no `object` has to be fetched for it.
    pub(super) fn on_update(
        &mut self,
        cx: &mut Context<'_>,
        update: Update,
        object: Option<ObjectRef>,
    ) -> Option<Update> {
        let Some(object) = object else {
            self.cancel(cx, &update.feed);
            return Some(update);
        };
        let feed = update.feed.clone();
        let running = self.running.get(&feed);
        if running.is_some_and(|&(id, _)| ValueFetch::progressed_at(cx, id) + STALL <= cx.now()) {
            self.stop(cx, &feed);
        }
        if self.waiting.insert(feed.clone(), (update, object)).is_none() {
            self.turns.push_back(feed);
        }
        self.advance(cx);
        None
    }

    pub(super) fn on_fetched(
        &mut self,
        cx: &mut Context<'_>,
        fetch: ClientId,
        result: Result<Bytes, DownloadError>,
    ) -> Option<Update> {
        let feed = self.running.iter().find(|(_, (id, _))| *id == fetch)?.0.clone();
        let mut update = self.stop(cx, &feed)?;
        self.advance(cx);
        update.value = result.inspect_err(|error| skip(&feed, error)).ok()?;
        Some(update)
    }

    pub(super) fn cancel(&mut self, cx: &mut Context<'_>, feed: &FeedName) {
        if self.waiting.remove(feed).is_some() {
            self.turns.retain(|turn| turn != feed);
        }
        if self.stop(cx, feed).is_some() {
            self.advance(cx);
        }
    }

    /// The members with a value on its way.
    pub(super) fn feeds(&self) -> impl Iterator<Item = &FeedName> {
        self.running.keys().chain(&self.turns)
    }

    fn stop(&mut self, cx: &mut Context<'_>, feed: &FeedName) -> Option<Update> {
        let (id, update) = self.running.remove(feed)?;
        ValueFetch::stop(cx, id);
        Some(update)
    }

    fn advance(&mut self, cx: &mut Context<'_>) {
        while self.running.len() < MAX_FETCHES
            && let Some(turn) = self.turns.iter().position(|it| !self.running.contains_key(it))
            && let Some(feed) = self.turns.remove(turn)
            && let Some((update, object)) = self.waiting.remove(&feed)
        {
            match ValueFetch::start(cx, &object) {
                Ok(id) => _ = self.running.insert(feed, (id, update)),
                Err(error) => skip(&feed, &error),
            }
        }
    }
}

fn skip(feed: &FeedName, error: &dyn std::error::Error) {
    warn!("skipped a large value of {:.8} in {:?}: {error}", feed.author(), feed.topic());
}
