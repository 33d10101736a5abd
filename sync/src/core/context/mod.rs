//! Applications written as state machines.

mod collections;
mod feeds;
mod requests;
mod store;
mod topics;

use std::any::Any;
use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::{Keypair, Name, PublicKey, Verifier};

use super::clients::{Client, call_on};
use super::job::JobResult;
use super::{ClientId, Core, Event, Job};
use crate::storage::Storage;

/// An application as a state machine: events in, commands out.
///
/// One that takes its time and randomness from the [`Context`], and does no IO, runs unchanged on
/// real sockets and in the [simulator](crate::sim), where one seed gives one result.
pub trait App: Any + Send {
    /// Reacts to one event. The node waits meanwhile, so this must not block.
    ///
    /// A panic here ends a simulation. A real node logs it, and goes on.
    fn handle(&mut self, cx: &mut Context<'_>, event: Event);
}

/// What an [`App`] can know and do. Nothing here calls the application back: whatever a command
/// causes arrives later, as an event.
pub struct Context<'a> {
    pub(super) core: &'a mut Core,
    pub(super) id: ClientId,
}

impl Context<'_> {
    /// The time on this node's clock, which has nothing to do with any other node's.
    pub fn now(&self) -> Instant {
        self.core.now
    }

    /// Asks for one [`Event::Timer`] at `moment`, in place of any asked for earlier.
    pub fn wake_at(&mut self, moment: Instant) {
        self.core.clients.wake_at(self.id, moment);
    }

    /// The node's random numbers. They are not fit for secrets.
    pub fn rng(&mut self) -> &mut fastrand::Rng {
        &mut self.core.rng
    }

    /// The key that this application writes under.
    pub fn key(&self) -> &Keypair {
        &self.client().key
    }

    /// The key of the node, which all its applications share.
    pub fn node(&self) -> PublicKey {
        self.core.network.me.node.public()
    }

    /// The prefix under which everything lives.
    pub fn root(&self) -> &Name {
        &self.core.network.me.root
    }

    /// Checks signatures. Under the simulator it skips checks that another node has made.
    pub fn verifier(&self) -> &Verifier {
        &self.core.network.me.verifier
    }

    /// The Namecast nodes that this one has a working link to, and the round trip to each once
    /// it has been measured.
    pub fn links(&self) -> impl Iterator<Item = (PublicKey, Option<Duration>)> {
        self.core.network.routing().links()
    }

    pub(crate) fn id(&self) -> ClientId {
        self.id
    }

    /// Calls the application `id`, which is an `A`, once every pending event has been handled.
    pub(crate) fn defer<A: App>(
        &mut self,
        id: ClientId,
        call: impl FnOnce(&mut A, &mut Context<'_>) + Send + 'static,
    ) {
        self.core.clients.defer(id, call_on(call));
    }

    /// Removes this application, once every pending event has been handled.
    pub(crate) fn quit(&mut self) {
        self.core.clients.finished.push(self.id);
    }

    /// Has the driver do `work`, and `then` gives its result to this application, which is an `A`.
    pub(super) fn submit<A: App, T: JobResult>(
        &mut self,
        work: impl FnOnce(&dyn Storage) -> T + Send + 'static,
        then: impl FnOnce(&mut A, &mut Context<'_>, T) + Send + 'static,
    ) {
        self.core.jobs.push_back(Job::new(self.id, work, then));
    }

    /// Ends all that the application takes part in.
    pub(super) fn leave_all(&mut self) {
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
        while let Some(fetch) = self.client_mut().fetches.pop_first() {
            self.core.remove_app(self.core.now, fetch);
        }
        if let Some(pattern) = self.client_mut().pattern.take() {
            self.core.network.routing_mut().watch(self.id.0, &pattern, false);
        }
    }

    /// Whether `event` is still wanted: it may have been on its way when its source was left.
    pub(super) fn wants(&self, event: &Event) -> bool {
        match event {
            Event::Update(update) => self.client().follows.contains(&update.feed),
            Event::Changed { slice, .. }
            | Event::Synced { slice, .. }
            | Event::MembersChanged { slice } => self.client().collections.contains(slice),
            Event::Topic { topic, .. } => self.client().topics.contains(topic),
            _ => true,
        }
    }

    pub(super) fn client(&self) -> &Client {
        self.core.clients.get(self.id).expect("an application exists while it runs")
    }

    pub(super) fn client_mut(&mut self) -> &mut Client {
        self.core.clients.get_mut(self.id).expect("an application exists while it runs")
    }
}
