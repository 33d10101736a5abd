//! Writing and following single feeds.

use std::pin::Pin;
use std::task::{self, Poll};

use futures_util::{Stream, StreamExt};
use namecast_forwarder::Pace;
use namecast_names::{FeedName, Name};

use super::app::AppHandle;
use super::inbox::Inbox;
use super::node::Node;
use crate::core::{App, Context, Event};
use crate::error::Error;
use crate::feed::Update;

/// The most updates kept for a reader that is behind.
const BACKLOG: usize = 256;

/// A feed that this node writes. Dropping it closes the feed.
pub struct Feed {
    writer: AppHandle<Publisher>,
    name: FeedName,
}

/// A feed that this node follows. Dropping it unsubscribes.
pub struct Subscription {
    updates: Inbox<Update>,
    last: Option<u64>,
}

impl Feed {
    pub(super) fn open(node: &Node, path: &Name) -> Result<Self, Error> {
        let writer = node.spawn(node.author().clone(), Publisher)?;
        let name = writer.with(|_, cx| cx.create_feed(path));
        Ok(Self { writer, name })
    }

    /// The name by which others follow it. It differs from run to run.
    pub fn name(&self) -> &FeedName {
        &self.name
    }

    /// Signs `value` as the next version, and returns that version's number.
    pub fn publish(&self, value: impl AsRef<[u8]>) -> Result<u64, Error> {
        self.writer.write(|_, cx| Ok(cx.publish(&self.name, value.as_ref())?.version))
    }
}

impl Subscription {
    pub(super) fn open(node: &Node, feed: &FeedName, floor: u64) -> Result<Self, Error> {
        let pick = |event| if let Event::Update(update) = event { Some(update) } else { None };
        let updates = Inbox::open(node, BACKLOG, pick)?;
        updates.app.with(|_, cx| cx.follow(feed, floor, Pace::Full));
        Ok(Self { updates, last: (floor > 0).then_some(floor) })
    }

    /// The next verified version, or `None` if the node is shut down. Safe to cancel.
    ///
    /// Versions only rise. A reader that falls more than 256 behind [skips](Update::skipped) the oldest.
    pub async fn next(&mut self) -> Option<Update> {
        StreamExt::next(self).await
    }
}

impl Stream for Subscription {
    type Item = Update;

    fn poll_next(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Option<Update>> {
        let mut next = task::ready!(self.updates.poll(task));
        next.iter_mut().for_each(|update| update.follows(self.last.replace(update.version)));
        Poll::Ready(next)
    }
}

struct Publisher;

impl App for Publisher {
    fn handle(&mut self, _: &mut Context<'_>, _: Event) {}
}
