//! Running a topic for an application.
//!
//! Each joining is an application of its own, with its own timer and subscriptions, which passes
//! what happens on to the one that joined.

use namecast_forwarder::Pace;
use namecast_names::FeedName;

use crate::collection::{Cause, SliceHash};
use crate::core::{App, ClientId, Context, Event, TopicId};
use crate::error::Error;
use crate::feed::Update;
use crate::topic::{Listing, Naming, TopicAction, TopicState};

impl Context<'_> {
    /// Becomes a member of the topic `name`. [`Event::Topic`] tells of the other members.
    pub fn join_topic(&mut self, name: &str) -> Result<TopicId, Error> {
        let run = self.rng().u32(..);
        self.enter_topic(name, Some(run))
    }

    /// Hears the members of the topic `name`, without being one.
    pub fn listen_topic(&mut self, name: &str) -> Result<TopicId, Error> {
        self.enter_topic(name, None)
    }

    /// Makes `value` this member's latest.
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

    fn enter_topic(&mut self, name: &str, run: Option<u32>) -> Result<TopicId, Error> {
        let (now, key) = (self.now(), self.key().clone());
        let (author, naming) = (key.public(), Naming::new(self.root(), name));
        let definition = Naming::definition(name);
        definition.check()?;
        let app = TopicApp {
            joiner: self.id,
            slice: definition.slice(),
            own: run.map(|run| [naming.values(&author, run), naming.pulse(&author, run)]),
            topic: TopicState::new(now, naming, run.map(|run| (author, run))),
        };
        let topic = TopicId(self.core.add_app(now, key, Box::new(app))?.0);
        self.client_mut().topics.insert(topic);
        let started = self.with_topic(topic, |app, cx| {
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
}

impl App for TopicApp {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        match event {
            Event::Timer => self.topic.handle_timeout(cx.now()),
            Event::Update(update) => self.topic.on_update(cx.now(), update),
            Event::Synced { answered, .. } => self.topic.on_listed(answered),
            Event::Changed { change, .. } => {
                self.topic.on_listing(cx.now(), change.author, &change.path, listing(change.cause));
            }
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
        let update = cx.publish(values, value)?;
        self.topic.on_published(cx.now());
        self.take_actions(cx);
        Ok(update)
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

    fn take_action(&self, cx: &mut Context<'_>, action: TopicAction) -> Result<(), Error> {
        match action {
            TopicAction::Follow(feed) => cx.follow(&feed, 0, Pace::Full),
            TopicAction::Unfollow(feed) => cx.unfollow(&feed),
            TopicAction::Pulse(beat) => {
                drop(cx.publish(self.pulse().ok_or(Error::NotAMember)?, beat)?)
            }
            TopicAction::Witness { author, path } => _ = cx.witness(self.slice, author, &path)?,
            TopicAction::Report(event) => {
                let topic = TopicId(cx.id.0);
                cx.core.clients.notify(self.joiner, Event::Topic { topic, event });
            }
        }
        Ok(())
    }
}

fn listing(cause: Cause) -> Listing {
    match cause {
        Cause::Written => Listing::Listed,
        Cause::Removed | Cause::Revoked => Listing::Withdrawn,
        Cause::Witnessed | Cause::Expired => Listing::Unconfirmed,
    }
}
