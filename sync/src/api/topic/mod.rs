//! Membership of a topic.

mod backlog;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;

use self::backlog::Backlog;
use super::app::AppHandle;
use super::node::Node;
use crate::collection::CollectionError;
use crate::core::{App, Context, Event, TopicId};
use crate::driver::platform::{sleep, timeout};
use crate::error::Error;
use crate::topic::TopicEvent;

/// How long a member stays after it has caught up and set its last value: enough for others to
/// find it, follow it, and repair a loss.
const LINGER: Duration = Duration::from_secs(1);
/// The longest that leaving waits for the member to catch up.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// A place in a topic. Dropping it leaves at once; [`leave`](Self::leave) is more patient.
pub struct Topic {
    reader: AppHandle<TopicReader>,
    id: TopicId,
    news: Arc<Notify>,
}

struct TopicReader {
    unread: Backlog,
    news: Arc<Notify>,
    synced: bool,
}

impl Topic {
    pub(super) fn open(
        node: &Node,
        enter: impl FnOnce(&mut Context<'_>) -> Result<TopicId, Error>,
    ) -> Result<Self, Error> {
        let news = Arc::default();
        let reader =
            TopicReader { unread: Backlog::default(), news: Arc::clone(&news), synced: false };
        let reader = node.spawn(node.author().clone(), reader)?;
        let id = reader.with(|_, cx| enter(cx))?;
        Ok(Self { reader, id, news })
    }

    /// Makes `value` this member's latest. Others may never see one that is soon replaced.
    pub fn set(&self, value: impl AsRef<[u8]>) -> Result<(), Error> {
        match self.reader.with(|_, cx| cx.set_topic(self.id, value.as_ref())) {
            // It goes out when the key comes.
            Err(Error::Collection(CollectionError::NoKey)) => Ok(()),
            published => published.map(drop),
        }
    }

    /// The next event, or `None` if the node is shut down. Safe to cancel.
    ///
    /// A reader more than 1,024 events behind misses values that were replaced and members that
    /// came and went, but always learns the present state.
    pub async fn next(&mut self) -> Option<TopicEvent> {
        self.wait_for(|reader| reader.unread.pop()).await
    }

    /// Leaves once the last value has had time to go out, which takes one to four seconds.
    pub async fn leave(self) {
        let synced = self.wait_for(|reader| reader.synced.then_some(()));
        let _ = timeout(LONGEST_WAIT, synced).await;
        sleep(LINGER).await;
    }

    async fn wait_for<T>(&self, look: impl Fn(&mut TopicReader) -> Option<T>) -> Option<T> {
        loop {
            if let Some(found) = self.reader.with(|reader, _| look(reader)) {
                return Some(found);
            }
            self.reader.until_stopped(self.news.notified()).await?;
        }
    }
}

impl App for TopicReader {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        if let Event::Topic { event, .. } = event {
            self.synced |= matches!(event, TopicEvent::Synced { .. });
            self.unread.push(event);
            self.news.notify_one();
        }
    }
}
