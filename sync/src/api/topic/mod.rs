//! Taking part in topics.

mod backlog;
pub(super) mod guarded;
mod list;
mod retain;

use std::pin::Pin;
use std::task::{self, Poll};
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use tokio::sync::watch;

use self::backlog::Backlog;
pub use self::list::TopicInfo;
pub(super) use self::list::list;
pub(super) use self::retain::retain;
use super::app::AppHandle;
use super::node::Node;
use crate::collection::CollectionError;
use crate::core::{App, Context, Event, TopicId};
use crate::driver::News;
use crate::driver::platform::{sleep, timeout};
use crate::error::Error;
use crate::topic::TopicEvent;

/// How long a member stays after it has caught up and set its last value: enough for others to
/// find it, follow it, and repair a loss.
const LINGER: Duration = Duration::from_secs(1);
/// The longest that leaving waits for the member to catch up.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// The longest that it then waits for others to fetch a large value.
const LONGEST_FETCH: Duration = Duration::from_secs(300);

/// A place in a topic, or in all that match a pattern. Dropping it leaves at once;
/// [`leave`](Self::leave) is more patient.
pub struct Topic {
    sender: TopicSender,
    receiver: TopicReceiver,
}

/// The half of a [`Topic`] that sets values. Clones share it.
#[derive(Clone)]
pub struct TopicSender {
    reader: AppHandle<TopicReader>,
    id: TopicId,
}

/// The half of a [`Topic`] that hears the members.
pub struct TopicReceiver {
    reader: AppHandle<TopicReader>,
    news: News,
}

struct TopicReader {
    unread: Backlog,
    news: News,
    synced: watch::Sender<bool>,
}

impl Topic {
    pub(super) fn open(
        node: &Node,
        enter: impl FnOnce(&mut Context<'_>) -> Result<TopicId, Error>,
    ) -> Result<Self, Error> {
        let (news, (unread, synced)) = (node.runtime.news(), Default::default());
        let reader = TopicReader { unread, news: news.clone(), synced };
        let reader = node.spawn(node.author().clone(), reader)?;
        let sender = TopicSender { id: reader.with(|_, cx| enter(cx))?, reader: reader.clone() };
        Ok(Self { sender, receiver: TopicReceiver { reader, news } })
    }

    /// Makes `value`, of up to [32 MiB](crate::MAX_LARGE_VALUE), this member's latest. Others may
    /// never see one that is soon replaced.
    pub fn set(&self, value: impl AsRef<[u8]>) -> Result<(), Error> {
        self.sender.set(value)
    }

    /// The next event, or `None` if the node is shut down. Safe to cancel.
    ///
    /// A reader more than 1,024 events or 64 MiB behind misses values that were replaced and
    /// members that came and went, but always learns the present state.
    pub async fn next(&mut self) -> Option<TopicEvent> {
        self.receiver.next().await
    }

    /// Its two halves, for separate tasks. It leaves when both have been dropped.
    pub fn split(self) -> (TopicSender, TopicReceiver) {
        (self.sender, self.receiver)
    }

    /// Leaves once the last value has had time to go out. That takes one to four seconds, and
    /// longer while others are fetching a large one.
    pub async fn leave(self) {
        self.sender.flush().await;
    }
}

impl TopicSender {
    /// As [`Topic::set`].
    pub fn set(&self, value: impl AsRef<[u8]>) -> Result<(), Error> {
        match self.reader.write(|_, cx| cx.set_topic(self.id, value.as_ref())) {
            // It goes out when the key comes.
            Err(Error::Collection(CollectionError::NoKey)) => Ok(()),
            published => published.map(drop),
        }
    }

    /// Waits as [`Topic::leave`] does, without leaving.
    pub async fn flush(&self) {
        let mut synced = self.reader.with(|reader, _| reader.synced.subscribe());
        let synced = async { drop(synced.wait_for(|synced| *synced).await) };
        _ = timeout(LONGEST_WAIT, self.reader.until_stopped(synced)).await;
        let is_fetched = |_: &mut _, cx: &mut Context<'_>| {
            cx.topic_fetched_at(self.id).is_some_and(|at| cx.now() < at + LINGER)
        };
        let fetched = async {
            sleep(LINGER).await;
            while self.reader.with(is_fetched) {
                sleep(LINGER / 4).await;
            }
        };
        _ = timeout(LONGEST_FETCH, fetched).await;
    }
}

impl TopicReceiver {
    /// As [`Topic::next`].
    pub async fn next(&mut self) -> Option<TopicEvent> {
        StreamExt::next(self).await
    }
}

impl Stream for Topic {
    type Item = TopicEvent;

    fn poll_next(
        mut self: Pin<&mut Self>,
        task: &mut task::Context<'_>,
    ) -> Poll<Option<TopicEvent>> {
        Pin::new(&mut self.receiver).poll_next(task)
    }
}

impl Stream for TopicReceiver {
    type Item = TopicEvent;

    fn poll_next(self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Option<TopicEvent>> {
        self.reader.poll((&self.news, task), |reader, _| reader.unread.pop())
    }
}

impl App for TopicReader {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        if let Event::Topic { event, .. } = event {
            if let TopicEvent::Synced { .. } = event {
                self.synced.send_replace(true);
            }
            self.unread.push(event);
            self.news.wake();
        }
    }
}
