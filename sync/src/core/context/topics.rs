//! Running a topic for an application.
//!
//! Each joining is an application of its own, with its own timer and subscriptions, which passes
//! what happens on to the one that joined.

use namecast_forwarder::Pace;
use namecast_names::{FeedName, PublicKey};

use super::private_topic::PrivateTopic;
use crate::collection::{Cause, CollectionError, SliceHash};
use crate::core::{App, ClientId, Context, Event, TopicId};
use crate::error::Error;
use crate::feed::{self, Update};
use crate::topic::{Listing, Naming, TopicAction, TopicEvent, TopicState};

impl Context<'_> {
    /// Becomes a member of the topic `name`. [`Event::Topic`] tells of the other members.
    pub fn join_topic(&mut self, name: &str) -> Result<TopicId, Error> {
        let run = self.rng().u32(..);
        self.enter_topic(name, Some(run), None)
    }

    /// Hears the members of the topic `name`, without being one.
    pub fn listen_topic(&mut self, name: &str) -> Result<TopicId, Error> {
        self.enter_topic(name, None, None)
    }

    /// As [`join_topic`](Self::join_topic), for the topic `name` of the private collection `keys`,
    /// which this application has joined, can read and may write to.
    pub fn join_private_topic(&mut self, keys: SliceHash, name: &str) -> Result<TopicId, Error> {
        let (hidden, private) = PrivateTopic::new(self, keys, name)?;
        let (author, run) = (self.key().public(), self.rng().u32(..));
        if !private.admits(self, author) {
            return Err(CollectionError::NotAWriter(author).into());
        }
        self.enter_topic(&hidden, Some(run), Some(private))
    }

    /// As [`listen_topic`](Self::listen_topic), for the topic `name` of the private collection
    /// `keys`, which this application has joined and can read.
    pub fn listen_private_topic(&mut self, keys: SliceHash, name: &str) -> Result<TopicId, Error> {
        let (hidden, private) = PrivateTopic::new(self, keys, name)?;
        self.enter_topic(&hidden, None, Some(private))
    }

    /// Makes `value` this member's latest.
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

    fn enter_topic(
        &mut self,
        name: &str,
        run: Option<u32>,
        private: Option<PrivateTopic>,
    ) -> Result<TopicId, Error> {
        let (now, key) = (self.now(), self.key().clone());
        let (author, naming) = (key.public(), Naming::new(self.root(), name));
        let definition = Naming::definition(name);
        definition.check()?;
        let keys = private.as_ref().map(|private| private.definition.clone());
        let app = TopicApp {
            private,
            joiner: self.id,
            slice: definition.slice(),
            own: run.map(|run| [naming.values(&author, run), naming.pulse(&author, run)]),
            topic: TopicState::new(now, naming, run.map(|run| (author, run))),
        };
        let topic = TopicId(self.core.add_app(now, key, Box::new(app))?.0);
        self.client_mut().topics.insert(topic);
        let started = self.with_topic(topic, |app, cx| {
            keys.map(|keys| cx.join_quietly(keys));
            cx.join(definition);
            app.start(cx)
        });
        started.transpose().map(|_| topic).inspect_err(|_| self.leave_topic(topic))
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

struct TopicApp {
    joiner: ClientId,
    slice: SliceHash,
    /// A member's feeds: its values and its pulse.
    own: Option<[FeedName; 2]>,
    topic: TopicState,
    private: Option<PrivateTopic>,
}

impl App for TopicApp {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Timer => self.topic.handle_timeout(cx.now()),
            Event::Update(update) => self.topic.on_update(cx.now(), update),
            Event::Synced { slice, answered } if slice == self.slice => {
                self.topic.on_listed(answered)
            }
            Event::Changed { slice, change } if slice == self.slice => {
                self.on_listing(cx, change.author, &change.path, listing(change.cause));
            }
            Event::MembersChanged { .. } => self.on_members_changed(cx),
            Event::Followed { feed, followed } if self.pulse() == Some(&feed) => {
                self.topic.on_followed(followed);
            }
            _ => return,
        }
        self.take_actions(cx);
    }
}

impl TopicApp {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Error> {
        let Some(feeds) = &self.own else { return Ok(()) };
        for feed in feeds {
            cx.open_feed(feed);
            // The key alone would lead to its nearest holder, and one key may be on several nodes.
            let key = cx.key().clone();
            cx.core.network.announce(feed.name().clone(), &key);
        }
        cx.put(self.slice, &Naming::entry_path(feeds[0].run()), [])?;
        self.take_actions(cx);
        Ok(())
    }

    fn stop(&mut self, cx: &mut Context<'_>) {
        let Some(feeds) = &self.own else { return };
        feeds.iter().for_each(|feed| cx.core.network.routing_mut().remove_prefix(feed.name()));
        if let Err(error) = cx.remove(self.slice, &Naming::entry_path(feeds[0].run())) {
            tracing::debug!("left a topic without removing our entry: {error}");
        }
    }

    fn set(&mut self, cx: &mut Context<'_>, value: &[u8]) -> Result<Update, Error> {
        let [values, _] = self.own.as_ref().ok_or(Error::NotAMember)?;
        feed::check_len(value)?;
        let update = match &mut self.private {
            Some(private) => private.publish(cx, values, value)?,
            None => cx.publish_any(values, value)?,
        };
        self.topic.on_published(cx.now());
        self.take_actions(cx);
        Ok(update)
    }

    /// Anyone can write to a topic's own collection, but a private topic has only writers.
    fn on_listing(&mut self, cx: &Context<'_>, author: PublicKey, path: &str, listing: Listing) {
        let is_admitted = self.private.as_ref().is_none_or(|private| private.admits(cx, author));
        let listing = if is_admitted { listing } else { Listing::Withdrawn };
        self.topic.on_listing(cx.now(), author, path, listing);
    }

    fn on_members_changed(&mut self, cx: &mut Context<'_>) {
        for entry in cx.collection(self.slice).into_iter().flat_map(|it| it.entries()) {
            self.on_listing(cx, entry.author(), entry.path(), Listing::Listed);
        }
        let Some(private) = &mut self.private else { return };
        let (unread, unsent) = private.take_waiting();
        unread.for_each(|update| self.report(cx, TopicEvent::Update(update)));
        if let Some(Err(error)) = unsent.map(|value| self.set(cx, &value)) {
            tracing::debug!("a private topic's value has not gone out: {error}");
        }
    }

    fn report(&mut self, cx: &mut Context<'_>, event: TopicEvent) {
        let event = match &mut self.private {
            Some(private) => private.open(cx, event),
            None => Some(event),
        };
        if let Some(event) = event {
            cx.core.clients.notify(self.joiner, Event::Topic { topic: TopicId(cx.id.0), event });
        }
    }

    fn pulse(&self) -> Option<&FeedName> {
        self.own.as_ref().map(|[_, pulse]| pulse)
    }

    fn take_actions(&mut self, cx: &mut Context<'_>) {
        while let Some(action) = self.topic.poll() {
            if let Err(error) = self.take_action(cx, action) {
                tracing::debug!("a topic could not write: {error}");
            }
        }
        if let Some(deadline) = self.topic.next_deadline() {
            cx.wake_at(deadline);
        }
    }

    fn take_action(&mut self, cx: &mut Context<'_>, action: TopicAction) -> Result<(), Error> {
        match action {
            TopicAction::Follow(feed) => cx.follow(&feed, 0, Pace::Full),
            TopicAction::Unfollow(feed) => cx.unfollow(&feed),
            TopicAction::Pulse(beat) => {
                drop(cx.publish(self.pulse().ok_or(Error::NotAMember)?, beat)?)
            }
            TopicAction::Witness { author, path } => _ = cx.witness(self.slice, author, &path)?,
            TopicAction::Report(event) => self.report(cx, event),
        }
        Ok(())
    }
}

fn listing(cause: Cause) -> Listing {
    match cause {
        Cause::Written => Listing::Listed,
        Cause::Removed | Cause::Revoked | Cause::Trimmed => Listing::Withdrawn,
        Cause::Witnessed | Cause::Expired | Cause::Sealed => Listing::Unconfirmed,
    }
}
