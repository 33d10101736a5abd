//! The applications on a node: what each holds, and what each has yet to be told.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Bound;

use namecast_forwarder::{FaceId, Instant, Timers};
use namecast_names::{Data, FeedName, Interest, Keypair, Name, Packet, PublicKey};

use super::{App, Context, Event, Failure, TopicId};
use crate::collection::SliceHash;
use crate::topic::Pattern;

/// The events for which an empty queue keeps room.
const IDLE_QUEUE: usize = 1024;

/// Names an application of one node, by its face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ClientId(pub(super) FaceId);

/// Something to do with an application later.
pub(super) type Call = Box<dyn FnOnce(&mut dyn App, &mut Context<'_>) + Send>;

#[derive(Default)]
pub(super) struct Clients {
    by_id: BTreeMap<ClientId, Client>,
    /// The one that is the node's store.
    pub(super) store: Option<ClientId>,
    events: VecDeque<(ClientId, Event)>,
    /// These wait until no event does, so they find every application up to date with the replicas.
    calls: VecDeque<(ClientId, Call)>,
    /// Those that have asked to be removed.
    pub(super) finished: Vec<ClientId>,
    timers: Timers<ClientTimer>,
}

pub(super) struct Client {
    pub(super) key: Keypair,
    /// Absent while it runs.
    pub(super) app: Option<Box<dyn App>>,
    pub(super) watches_joins: bool,
    /// How many operations it has asked of the store.
    pub(super) operations: u64,
    pub(super) feeds: BTreeSet<FeedName>,
    pub(super) follows: BTreeSet<FeedName>,
    pub(super) collections: BTreeSet<SliceHash>,
    pub(super) topics: BTreeSet<TopicId>,
    pub(super) served: BTreeSet<Name>,
    pub(super) pattern: Option<Pattern>,
    /// The applications that fetch large values for it.
    pub(super) fetches: BTreeSet<ClientId>,
    pending: BTreeMap<Name, Interest>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ClientTimer {
    Wake(ClientId),
    Interest(ClientId, Name),
}

/// A call that does nothing unless the application is an `A`.
pub(super) fn call_on<A: App>(
    call: impl FnOnce(&mut A, &mut Context<'_>) + Send + 'static,
) -> Call {
    Box::new(|app, cx| {
        if let Some(app) = (app as &mut dyn Any).downcast_mut() {
            call(app, cx);
        }
    })
}

impl Clients {
    pub(super) fn insert(&mut self, id: ClientId, key: Keypair, app: Box<dyn App>) {
        let client = Client {
            key,
            app: Some(app),
            watches_joins: false,
            operations: 0,
            feeds: BTreeSet::new(),
            follows: BTreeSet::new(),
            collections: BTreeSet::new(),
            topics: BTreeSet::new(),
            served: BTreeSet::new(),
            pattern: None,
            fetches: BTreeSet::new(),
            pending: BTreeMap::new(),
        };
        self.by_id.insert(id, client);
        self.notify(id, Event::Start);
    }

    /// Returns the key that it wrote under.
    pub(super) fn remove(&mut self, id: ClientId) -> Option<Keypair> {
        let client = self.by_id.remove(&id)?;
        self.store.take_if(|store| *store == id);
        self.timers.set(ClientTimer::Wake(id), None);
        for name in client.pending.into_keys() {
            self.timers.set(ClientTimer::Interest(id, name), None);
        }
        Some(client.key)
    }

    pub(super) fn get(&self, id: ClientId) -> Option<&Client> {
        self.by_id.get(&id)
    }

    pub(super) fn get_mut(&mut self, id: ClientId) -> Option<&mut Client> {
        self.by_id.get_mut(&id)
    }

    pub(super) fn has_key(&self, key: PublicKey) -> bool {
        self.by_id.values().any(|client| client.key.public() == key)
    }

    pub(super) fn notify(&mut self, id: ClientId, event: Event) {
        self.events.push_back((id, event));
    }

    pub(super) fn notify_all(&mut self, event: &Event, wants: impl Fn(&Client) -> bool) {
        let wanting = self.by_id.iter().filter(|(_, client)| wants(client));
        self.events.extend(wanting.map(|(&id, _)| (id, event.clone())));
    }

    pub(super) fn defer(&mut self, id: ClientId, call: Call) {
        self.calls.push_back((id, call));
    }

    pub(super) fn next_event(&mut self) -> Option<(ClientId, Event)> {
        // Joining a large collection queues an event for each entry.
        if self.events.is_empty() {
            self.events.shrink_to(IDLE_QUEUE);
        }
        self.events.pop_front()
    }

    pub(super) fn next_call(&mut self) -> Option<(ClientId, Call)> {
        self.calls.pop_front()
    }

    pub(super) fn wake_at(&mut self, id: ClientId, moment: Instant) {
        self.timers.set(ClientTimer::Wake(id), Some(moment));
    }

    /// Notes that an application has sent `interest`.
    pub(super) fn expect_data(&mut self, now: Instant, id: ClientId, interest: &Interest) {
        let Some(client) = self.by_id.get_mut(&id) else { return };
        let name = interest.name().clone();
        client.pending.insert(name.clone(), interest.clone());
        self.timers.set(ClientTimer::Interest(id, name), Some(now + interest.lifetime()));
    }

    pub(super) fn on_packet(&mut self, id: ClientId, packet: Packet) {
        match packet {
            Packet::Interest(interest) => self.notify(id, Event::Interest(interest)),
            Packet::Data(data) => self.on_data(id, data),
            Packet::Nack(interest, reason) => {
                self.fail(id, interest.name().clone(), Failure::Nack(reason));
            }
        }
    }

    pub(super) fn handle_timeout(&mut self, now: Instant) {
        for timer in self.timers.take_due(now) {
            match timer {
                ClientTimer::Wake(id) => self.notify(id, Event::Timer),
                ClientTimer::Interest(id, name) => self.fail(id, name, Failure::TimedOut),
            }
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    fn on_data(&mut self, id: ClientId, data: Data) {
        let Some(Client { pending, .. }) = self.by_id.get(&id) else { return };
        let name = data.name();
        let shorter = name.prefixes().filter_map(|prefix| pending.get(prefix));
        // An Interest by implicit digest has one more component than its answer.
        let longer = pending.range::<Name, _>((Bound::Excluded(name), Bound::Unbounded));
        let longer = longer.map(|(_, it)| it).take_while(|it| it.name().starts_with(name));
        let matching = shorter.chain(longer).filter(|interest| interest.matches(&data));
        let answered: Vec<_> = matching.map(|interest| interest.name().clone()).collect();
        for name in &answered {
            self.end_interest(id, name);
        }
        if !answered.is_empty() {
            self.notify(id, Event::Data(data));
        }
    }

    fn fail(&mut self, id: ClientId, name: Name, reason: Failure) {
        if self.end_interest(id, &name) {
            self.notify(id, Event::Failed { name, reason });
        }
    }

    fn end_interest(&mut self, id: ClientId, name: &Name) -> bool {
        self.timers.set(ClientTimer::Interest(id, name.clone()), None);
        self.by_id.get_mut(&id).and_then(|client| client.pending.remove(name)).is_some()
    }
}
