//! An application's topics.

use namecast_forwarder::Instant;

use crate::collection::SliceHash;
use crate::core::topic::{Audience, Role, TopicApp};
use crate::core::{ClientId, Context, TopicId};
use crate::error::Error;
use crate::feed::Update;
use crate::topic::Pattern;
#[cfg(doc)]
use crate::{Event, collection::CollectionError};

impl Context<'_> {
    /// Becomes a member of the topic `name`. [`Event::Topic`] tells of the other members.
    pub fn join_topic(&mut self, name: &str) -> Result<TopicId, Error> {
        self.enter_topic(Role::Member(name), Audience::Public)
    }

    /// Hears the members of the topic `name`, and its retained value, without being one.
    pub fn listen_topic(&mut self, name: &str) -> Result<TopicId, Error> {
        self.enter_topic(Role::Listener(name), Audience::Public)
    }

    /// As [`listen_topic`](Self::listen_topic), for every topic that matches, now or later.
    pub fn subscribe(&mut self, pattern: &Pattern) -> Result<TopicId, Error> {
        self.enter_topic(Role::Subscriber(pattern), Audience::Public)
    }

    /// As [`join_topic`](Self::join_topic), for the topic `name` of the private collection `keys`,
    /// which this application has joined, can read and may write to.
    pub fn join_private_topic(&mut self, keys: SliceHash, name: &str) -> Result<TopicId, Error> {
        self.enter_topic(Role::Member(name), Audience::Private(keys))
    }

    /// As [`listen_topic`](Self::listen_topic), for the topic `name` of the private collection
    /// `keys`, which this application has joined and can read.
    pub fn listen_private_topic(&mut self, keys: SliceHash, name: &str) -> Result<TopicId, Error> {
        self.enter_topic(Role::Listener(name), Audience::Private(keys))
    }

    /// Makes `value` this member's latest. It has up to [32 MiB](crate::MAX_LARGE_VALUE).
    ///
    /// While a private topic waits for a new key, this fails with
    /// [`NoKey`](CollectionError::NoKey), and the last such value goes out when the key comes.
    pub fn set_topic(&mut self, topic: TopicId, value: impl AsRef<[u8]>) -> Result<Update, Error> {
        self.with_topic(topic, |app, cx| app.set(cx, value.as_ref())).ok_or(Error::NotAMember)?
    }

    /// Leaves a topic, and tells its members.
    pub fn leave_topic(&mut self, topic: TopicId) {
        if self.with_topic(topic, TopicApp::stop).is_some() {
            self.client_mut().topics.remove(&topic);
            self.core.remove_app(self.core.now, ClientId(topic.0));
        }
    }

    pub(crate) fn enter_topic(
        &mut self,
        role: Role<'_>,
        audience: Audience,
    ) -> Result<TopicId, Error> {
        let (now, key, app) =
            (self.now(), self.key().clone(), TopicApp::new(self, role, audience)?);
        let topic = TopicId(self.core.add_app(now, key, Box::new(app))?.0);
        self.client_mut().topics.insert(topic);
        let started = self.with_topic(topic, |app, cx| app.start(cx, role));
        started.transpose().map(|_| topic).inspect_err(|_| self.leave_topic(topic))
    }

    /// When someone last asked for a piece of one of this member's large values.
    pub(crate) fn topic_fetched_at(&mut self, topic: TopicId) -> Option<Instant> {
        self.with_topic(topic, |app, _| app.fetched_at())?
    }

    fn with_topic<R>(
        &mut self,
        topic: TopicId,
        call: impl FnOnce(&mut TopicApp, &mut Context<'_>) -> R,
    ) -> Option<R> {
        self.client().topics.get(&topic)?;
        self.core.with_app(self.core.now, ClientId(topic.0), call)
    }
}
