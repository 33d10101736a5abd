//! Running a topic for an application.
//!
//! Each joining is an application of its own, with its own timer and subscriptions, which passes
//! what happens on to the one that joined. A member's value goes from the [roster](Roster), through
//! [fetching](Incoming) if it is large and [opening](PrivateTopic) if it is sealed, to that one.

mod incoming;
mod member;
mod private;
mod retained;
mod roster;
mod search;

use std::collections::BTreeMap;

use namecast_forwarder::{Instant, Pace};
use namecast_names::{FeedName, PublicKey};
use tracing::debug;

use self::incoming::Incoming;
use self::member::Member;
use self::private::PrivateTopic;
use self::retained::Retained;
use self::roster::Roster;
pub(crate) use self::search::Search;
use super::{App, ClientId, Context, Event, Internal, InternalEvent, TopicId};
use crate::collection::{CollectionError, Definition, SliceHash};
use crate::error::Error;
use crate::feed::{self, Update};
use crate::topic::{Naming, Pattern, Source, TopicAction, TopicEvent};

/// How an application takes part, and in what.
#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    Member(&'a str),
    Listener(&'a str),
    Subscriber(&'a Pattern),
}

/// Who writes a topic, and who reads it. The application has joined the collection.
#[derive(Clone, Copy)]
pub(crate) enum Audience {
    Public,
    /// Anyone reads, and only this collection's writers are heard.
    Guarded(SliceHash),
    Private(SliceHash),
}

pub(super) struct TopicApp {
    joiner: ClientId,
    /// The topic's name, unless a pattern stands for many.
    name: Option<String>,
    writers: Writers,
    private: Option<PrivateTopic>,
    member: Option<Member>,
    roster: Roster,
    /// Finds retained values, and a pattern's members.
    search: Option<Search>,
    retained: Retained,
    incoming: Incoming,
    /// The last version that was reported of each member.
    versions: BTreeMap<FeedName, u64>,
    startup: Startup,
}

/// The collection whose writers are heard. Without one, anyone is.
struct Writers(Option<(SliceHash, Definition)>);

#[derive(Clone, Copy, PartialEq)]
enum Startup {
    AwaitingMembers,
    /// Retained values and large ones are still on their way.
    AwaitingValues {
        answered: bool,
    },
    Synced,
}

impl TopicApp {
    /// `cx` is that of the application that joins.
    pub(super) fn new(cx: &mut Context<'_>, role: Role<'_>, to: Audience) -> Result<Self, Error> {
        let (name, private, roster, member) = match (role, to) {
            (Role::Subscriber(_), Audience::Private(_)) => return Err(Error::PrivatePattern),
            (Role::Subscriber(_), _) => (None, None, Roster::matching(cx), None),
            (Role::Member(name) | Role::Listener(name), _) => {
                Naming::definition(name).check()?;
                let (public, naming, private) = match to {
                    Audience::Private(keys) => {
                        let (hidden, private) = PrivateTopic::new(cx, keys, name)?;
                        let naming = Naming::new(cx.root(), &hidden).sealed();
                        (hidden, naming, Some(private))
                    }
                    _ => (name.to_owned(), Naming::new(cx.root(), name), None),
                };
                let member = matches!(role, Role::Member(_)).then(|| Member::new(cx, &naming));
                let roster = Roster::named(cx, &public, naming, member.as_ref());
                (Some(name.to_owned()), private, roster, member)
            }
        };
        let writers = Writers::new(cx, to)?;
        if member.is_some() {
            writers.check(cx)?;
        }
        let (joiner, startup) = (cx.id(), Startup::AwaitingMembers);
        let (search, retained, incoming, versions) = Default::default();
        Ok(Self {
            joiner,
            name,
            writers,
            private,
            member,
            roster,
            search,
            retained,
            incoming,
            versions,
            startup,
        })
    }

    pub(super) fn start(&mut self, cx: &mut Context<'_>, role: Role<'_>) -> Result<(), Error> {
        if let Some((_, definition)) = &self.writers.0 {
            cx.join_quietly(definition.clone());
        }
        self.search = match role {
            Role::Subscriber(pattern) => Some(Search::start(cx, pattern.clone())),
            Role::Listener(name) if self.private.is_none() => {
                Some(Search::start(cx, Pattern::exact(name)))
            }
            _ => None,
        };
        if let Some(slice) = self.roster.start(cx)
            && let Some(member) = &self.member
        {
            member.enter(cx, slice)?;
        }
        self.advance(cx);
        Ok(())
    }

    pub(super) fn stop(&mut self, cx: &mut Context<'_>) {
        if let Some((member, slice)) = self.member.as_ref().zip(self.roster.slice()) {
            member.leave(cx, slice);
        }
    }

    pub(super) fn set(&mut self, cx: &mut Context<'_>, value: &[u8]) -> Result<Update, Error> {
        let member = self.member.as_mut().ok_or(Error::NotAMember)?;
        feed::check_large_len(value)?;
        self.writers.check(cx)?;
        let sealed = self.private.as_mut().map(|it| it.seal(cx, &member.values, value));
        let mut update = member.publish(cx, value, sealed.transpose()?)?;
        update.topic = self.name.clone().unwrap_or_default();
        self.roster.on_published(cx.now());
        self.advance(cx);
        Ok(update)
    }

    pub(super) fn fetched_at(&self) -> Option<Instant> {
        self.member.as_ref()?.large.asked_at()
    }

    fn on_members_changed(&mut self, cx: &mut Context<'_>) {
        self.roster.on_writers_changed(cx, &self.writers);
        self.retained.look_again();
        let Some(private) = &mut self.private else { return };
        let (unread, unsent) = private.take_waiting();
        unread.for_each(|update| self.deliver(cx, update));
        if let Some(Err(error)) = unsent.map(|value| self.set(cx, &value)) {
            debug!("a private topic's value has not gone out: {error}");
        }
    }

    fn on_internal(&mut self, cx: &mut Context<'_>, event: Internal) {
        match event {
            Internal::Fetched(fetch, result) => {
                let update = self.incoming.on_fetched(cx, fetch, result);
                update.into_iter().for_each(|update| self.deliver(cx, update));
            }
            Internal::Directory(notice) => {
                match self.search.as_mut().and_then(|search| search.on_notice(cx, notice)) {
                    Some((_, Source::Member(feed), is_live)) => {
                        self.roster.on_found(cx, &self.writers, feed, is_live);
                    }
                    Some((topic, Source::Keeper(keeper), is_live)) => {
                        self.retained.on_keeper(cx, topic, keeper, is_live);
                    }
                    None => {}
                }
            }
        }
    }

    /// Does all that follows from an input.
    fn advance(&mut self, cx: &mut Context<'_>) {
        let listed = self.search.as_ref().map_or(Some(false), Search::outcome);
        listed.into_iter().for_each(|answered| self.roster.on_search_ended(cx.now(), answered));
        while let Some(action) = self.roster.poll() {
            if let Err(error) = self.take_action(cx, action) {
                debug!("a topic could not write: {error}");
            }
        }
        self.retained.advance(cx);
        // A member's own value is newer than any that it retained, so those are heard first.
        if self.startup != Startup::AwaitingMembers {
            self.report_retained(cx);
        }
        if let Startup::AwaitingValues { answered } = self.startup
            && listed.is_some()
            && self.retained.is_settled()
            && self.incoming.feeds().all(|feed| self.versions.contains_key(feed))
        {
            self.startup = Startup::Synced;
            self.report(cx, TopicEvent::Synced { answered: answered || !self.retained.is_empty() });
        }
        let deadlines = [
            self.roster.next_deadline(),
            self.search.as_ref().and_then(Search::next_deadline),
            self.member.as_ref().and_then(|member| member.large.next_deadline()),
        ];
        deadlines.into_iter().flatten().min().into_iter().for_each(|next| cx.wake_at(next));
    }

    fn take_action(&mut self, cx: &mut Context<'_>, action: TopicAction) -> Result<(), Error> {
        match action {
            TopicAction::Follow(feed) => cx.follow(&feed, 0, Pace::Full),
            TopicAction::Unfollow(feed) => cx.unfollow(&feed),
            TopicAction::Pulse(beat) => {
                cx.publish(&self.member.as_ref().ok_or(Error::NotAMember)?.pulse, beat)?;
            }
            TopicAction::Witness { author, path } => {
                self.roster.slice().map(|slice| cx.witness(slice, author, &path)).transpose()?;
            }
            TopicAction::Report(TopicEvent::Update(update)) => {
                let object = update.object();
                let update = self.incoming.on_update(cx, update, object);
                update.into_iter().for_each(|update| self.deliver(cx, update));
            }
            TopicAction::Report(TopicEvent::Left(feed)) => {
                self.incoming.cancel(cx, &feed);
                self.versions.remove(&feed);
                self.private.iter_mut().for_each(|private| private.forget(&feed));
                self.report(cx, TopicEvent::Left(feed));
            }
            TopicAction::Report(TopicEvent::Synced { answered }) => {
                self.startup = Startup::AwaitingValues { answered };
            }
            TopicAction::Report(joined) => self.report(cx, joined),
        }
        Ok(())
    }

    fn report_retained(&mut self, cx: &mut Context<'_>) {
        while let Some((update, object)) = self.retained.poll(cx, &self.writers) {
            let naming = Naming::new(cx.root(), &update.topic);
            let runs = naming.values(&update.author(), 0)..=naming.values(&update.author(), !0);
            let is_live = self.versions.range(runs.clone()).next().is_some()
                || self.incoming.feeds().any(|feed| runs.contains(feed) && *feed != update.feed);
            if !is_live && let Some(update) = self.incoming.on_update(cx, update, object) {
                self.deliver(cx, update);
            }
        }
    }

    /// Reports an update that has its whole value.
    fn deliver(&mut self, cx: &mut Context<'_>, update: Update) {
        let opened = match &mut self.private {
            Some(private) => private.open(cx, update),
            None => Some(update),
        };
        let Some(mut update) = opened else { return };
        if !update.retained {
            update.follows(self.versions.insert(update.feed.clone(), update.version));
        }
        update.topic = self.name.clone().unwrap_or_else(|| update.feed.topic());
        self.report(cx, TopicEvent::Update(update));
    }

    fn report(&self, cx: &mut Context<'_>, event: TopicEvent) {
        cx.core.clients.notify(self.joiner, Event::Topic { topic: TopicId(cx.id.0), event });
    }
}

impl App for TopicApp {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        let is_roster = |slice| self.roster.slice() == Some(slice);
        match event {
            Event::Timer => {
                self.roster.handle_timeout(cx.now());
                self.search.iter_mut().for_each(|search| search.handle_timeout(cx.now()));
                self.member.iter_mut().for_each(|member| member.large.handle_timeout(cx));
            }
            Event::Update(update) => self.roster.on_update(cx.now(), update),
            Event::Synced { slice, answered } if is_roster(slice) => {
                self.roster.on_synced(answered)
            }
            Event::Synced { slice, .. } => self.retained.on_synced(slice),
            Event::Changed { slice, change } if is_roster(slice) => {
                self.roster.on_change(cx, &self.writers, &change);
            }
            Event::Changed { slice, .. } => self.retained.on_change(slice),
            Event::MembersChanged { slice } if self.writers.slice() == Some(slice) => {
                self.on_members_changed(cx);
            }
            Event::Followed { feed, followed }
                if self.member.as_ref().is_some_and(|member| member.pulse == feed) =>
            {
                self.roster.on_followed(followed);
            }
            Event::Interest(interest) => {
                self.member.as_mut().map(|it| it.large.on_interest(cx, &interest));
                return;
            }
            Event::Internal(InternalEvent(event)) => self.on_internal(cx, event),
            _ => return,
        }
        self.advance(cx);
    }
}

impl Writers {
    fn new(cx: &Context<'_>, audience: Audience) -> Result<Self, Error> {
        let (Audience::Guarded(slice) | Audience::Private(slice)) = audience else {
            return Ok(Self(None));
        };
        let definition = cx.collection(slice).ok_or(Error::NotJoined(slice))?.definition();
        definition.owner().ok_or(CollectionError::NoWriters)?;
        Ok(Self(Some((slice, definition.clone()))))
    }

    fn slice(&self) -> Option<SliceHash> {
        self.0.as_ref().map(|&(slice, _)| slice)
    }

    fn admit(&self, cx: &Context<'_>, author: PublicKey) -> bool {
        self.slice().is_none_or(|it| cx.collection(it).is_some_and(|it| it.may_write(author)))
    }

    /// Fails unless the application's own key may write.
    fn check(&self, cx: &Context<'_>) -> Result<(), CollectionError> {
        let author = cx.key().public();
        self.admit(cx, author).then_some(()).ok_or(CollectionError::NotAWriter(author))
    }
}
