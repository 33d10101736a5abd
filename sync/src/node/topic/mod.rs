//! Membership of a topic.

mod backlog;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;

use self::backlog::Backlog;
use super::handle::Node;
use super::spawned::AppHandle;
use crate::core::{App, Context, Event, TopicId};
use crate::error::Error;
use crate::topic::TopicEvent;

/// How long a member stays after it has caught up and set its last value: enough for others to
/// find it, follow it, and repair a loss.
const LINGER: Duration = Duration::from_secs(1);
/// The longest that leaving waits for the member to catch up.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// A place in a topic. Dropping it leaves at once; [`leave`](Self::leave) is more patient.
pub struct Topic {
    member: AppHandle<Member>,
    id: TopicId,
    news: Arc<Notify>,
}

struct Member {
    unread: Backlog,
    news: Arc<Notify>,
    synced: bool,
}

impl Node {
    /// Joins the topic called `name` as a member, under this node's author.
    pub async fn join(&self, name: &str) -> Result<Topic, Error> {
        Topic::open(self, |cx| cx.join_topic(name))
    }

    /// Listens to the topic called `name`, unseen by its members and with no value to set.
    pub async fn listen_to(&self, name: &str) -> Result<Topic, Error> {
        Topic::open(self, |cx| cx.listen_topic(name))
    }
}

impl Topic {
    fn open(
        node: &Node,
        enter: impl FnOnce(&mut Context<'_>) -> Result<TopicId, Error>,
    ) -> Result<Self, Error> {
        let news = Arc::default();
        let member = Member { unread: Backlog::default(), news: Arc::clone(&news), synced: false };
        let member = node.spawn(node.author().clone(), member)?;
        let id = member.with(|_, cx| enter(cx))?;
        Ok(Self { member, id, news })
    }

    /// Makes `value` this member's latest. Others may never see one that is soon replaced.
    pub fn set(&self, value: impl AsRef<[u8]>) -> Result<(), Error> {
        self.member.with(|_, cx| cx.set_topic(self.id, value.as_ref()).map(drop))
    }

    /// The next event, or `None` if the node is shut down. Safe to cancel.
    ///
    /// A reader more than 1,024 events behind misses values that were replaced and members that
    /// came and went, but always learns the present state.
    pub async fn next(&mut self) -> Option<TopicEvent> {
        self.wait_for(|member| member.unread.pop()).await
    }

    /// Leaves once the last value has had time to go out, which takes one to four seconds.
    pub async fn leave(self) {
        let synced = self.wait_for(|member| member.synced.then_some(()));
        let _ = tokio::time::timeout(LONGEST_WAIT, synced).await;
        tokio::time::sleep(LINGER).await;
    }

    async fn wait_for<T>(&self, look: impl Fn(&mut Member) -> Option<T>) -> Option<T> {
        loop {
            if let Some(found) = self.member.with(|member, _| look(member)) {
                return Some(found);
            }
            self.member.until_stopped(self.news.notified()).await?;
        }
    }
}

impl App for Member {
    fn handle(&mut self, _: &mut Context<'_>, event: Event) {
        if let Event::Topic { event, .. } = event {
            self.synced |= matches!(event, TopicEvent::Synced { .. });
            self.unread.push(event);
            self.news.notify_one();
        }
    }
}
