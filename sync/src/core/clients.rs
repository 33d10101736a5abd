//! The applications on a node, and all that each has to give back when it goes.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use namecast_forwarder::{FaceId, FaceSpec, Instant, NextHop, Origin};
use namecast_names::{FeedName, Interest, Keypair, Name, PublicKey};

use super::{App, Context, Core, Event, Timer, TopicId};
use crate::collection::SliceHash;
use crate::error::Error;
use crate::routing::{Announcement, Pass};

/// Names an application of one node, by its face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ClientId(pub(super) FaceId);

pub(super) struct Client {
    pub(super) key: Keypair,
    /// Absent while it runs.
    app: Option<Box<dyn App>>,
    pub(super) watches_joins: bool,
    pub(super) feeds: BTreeSet<FeedName>,
    pub(super) follows: BTreeSet<FeedName>,
    pub(super) collections: BTreeSet<SliceHash>,
    pub(super) topics: BTreeSet<TopicId>,
    pub(super) served: BTreeSet<Name>,
    pub(super) requests: BTreeMap<Name, Interest>,
}

impl Core {
    /// Adds an application that writes under `key`. It starts at the next [`Core::poll`].
    pub(crate) fn add_app(
        &mut self,
        now: Instant,
        key: Keypair,
        app: Box<dyn App>,
    ) -> Result<ClientId, Error> {
        self.now = now;
        let id = ClientId(self.forwarder.add_face(now, FaceSpec::app())?);
        if !self.is_held(key.public()) {
            self.hold_key(&key);
        }
        let client = Client {
            key,
            app: Some(app),
            watches_joins: false,
            feeds: BTreeSet::new(),
            follows: BTreeSet::new(),
            collections: BTreeSet::new(),
            topics: BTreeSet::new(),
            served: BTreeSet::new(),
            requests: BTreeMap::new(),
        };
        self.clients.insert(id, client);
        self.events.push_back((id, Event::Start));
        self.events.extend(self.routing.is_connected().then_some((id, Event::Connected)));
        Ok(id)
    }

    /// The application `id`, if it is still there and is an `A`.
    pub(crate) fn app<A: App>(&self, id: ClientId) -> Option<&A> {
        (self.clients.get(&id)?.app.as_deref()? as &dyn Any).downcast_ref()
    }

    /// Calls the application `id`, if it is still there and is an `A`.
    pub(crate) fn with_app<A: App, R>(
        &mut self,
        now: Instant,
        id: ClientId,
        call: impl FnOnce(&mut A, &mut Context<'_>) -> R,
    ) -> Option<R> {
        self.now = now;
        self.run(id, |app, cx| Some(call((app as &mut dyn Any).downcast_mut()?, cx)))?
    }

    /// Removes an application, with its feeds, subscriptions, memberships and prefixes.
    pub(crate) fn remove_app(&mut self, now: Instant, id: ClientId) {
        self.now = now;
        self.run(id, |_, cx| cx.give_back());
        let Some(client) = self.clients.remove(&id) else { return };
        self.timers.set(Timer::Wake(id), None);
        for name in client.requests.into_keys() {
            self.timers.set(Timer::Request(id, name), None);
        }
        self.forwarder.remove_face(now, id.0);
        if !self.is_held(client.key.public()) {
            self.release_key(&client.key);
        }
    }

    pub(super) fn run<R>(
        &mut self,
        id: ClientId,
        call: impl FnOnce(&mut dyn App, &mut Context<'_>) -> R,
    ) -> Option<R> {
        self.try_run(id, call).map(|result| result.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// An application that panics stays on the node, so that it can still be removed in good order.
    pub(super) fn try_run<R>(
        &mut self,
        id: ClientId,
        call: impl FnOnce(&mut dyn App, &mut Context<'_>) -> R,
    ) -> Option<std::thread::Result<R>> {
        let mut app = self.clients.get_mut(&id)?.app.take()?;
        let result =
            catch_unwind(AssertUnwindSafe(|| call(&mut *app, &mut Context { core: self, id })));
        self.clients.get_mut(&id)?.app = Some(app);
        Some(result)
    }

    /// Attracts everything under `key` to this node.
    pub(super) fn hold_key(&mut self, key: &Keypair) {
        let pass = Pass::from_author(key, &self.me.node.public());
        self.announce(self.me.root.child(&key.public()), key);
        self.routing().carry(pass);
    }

    fn is_held(&self, key: PublicKey) -> bool {
        key == self.me.node.public() || self.clients.values().any(|it| it.key.public() == key)
    }

    fn release_key(&mut self, key: &Keypair) {
        let prefix = self.me.root.child(&key.public());
        let pass = Pass::from_author(key, &self.me.node.public());
        self.routing().release(&prefix);
        self.routing().discard(&pass);
    }

    /// Attracts `prefix` to this node, on the word of `key` if the prefix lies under one.
    pub(super) fn announce(&mut self, prefix: Name, key: &Keypair) {
        let announcement = Announcement::new(prefix).hand_over(key, self.me.node.public());
        self.routing().claim(announcement);
    }

    /// Routes `prefix` to an application face.
    pub(super) fn take(&mut self, prefix: &Name, face: FaceId) {
        let hops = self.takers.entry(prefix.clone()).or_default();
        hops.push(NextHop { face, cost: 0 });
        self.forwarder.set_routes(self.now, prefix, Origin::App, hops);
    }

    pub(super) fn give_up(&mut self, prefix: &Name, face: FaceId) {
        let Some(hops) = self.takers.get_mut(prefix) else { return };
        hops.retain(|hop| hop.face != face);
        self.forwarder.set_routes(self.now, prefix, Origin::App, hops);
        if hops.is_empty() {
            self.takers.remove(prefix);
        }
    }
}

impl Context<'_> {
    fn give_back(&mut self) {
        while let Some(&topic) = self.client().topics.first() {
            self.leave_topic(topic);
        }
        while let Some(&slice) = self.client().collections.first() {
            self.leave(slice);
        }
        while let Some(feed) = self.client().feeds.first().cloned() {
            self.close_feed(&feed);
        }
        while let Some(prefix) = self.client().served.first().cloned() {
            self.stop_serving(&prefix);
        }
    }
}
