//! A node's replicas: one for each collection, shared by all its applications.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::time::Duration;

use namecast_forwarder::{Instant, Timers};
use namecast_names::{Interest, NackReason, Packet, PublicKey};
use tracing::{debug, warn};

use super::Event;
use super::checks::Checks;
use super::clients::{ClientId, Clients};
use super::network::Network;
use crate::cipher::ObjectKey;
use crate::collection::{
    Action, Advert, Answer, Channel, Definition, Limits, Replica, SliceHash, slice_of,
};
use crate::object::ObjectId;
use crate::routing::NodeIdentity;

/// A replica has one channel: its collection's tree.
const TREE: Channel = Channel(0);

/// How long a replica with a retention outlives its last member, so that its last write gets out.
const LINGER: Duration = Duration::from_secs(1);

/// A node that has heard this many hellos in [`HELLO_SPAN`] is among crowds, and adds few of its own.
const MANY_HELLOS: usize = 4;
const HELLO_SPAN: Duration = Duration::from_secs(2);

pub(super) struct Replicas {
    by_slice: BTreeMap<SliceHash, SharedReplica>,
    /// Those that may have actions to take.
    touched: BTreeSet<SliceHash>,
    /// Their adverts and fetches, which wait until the routes have settled.
    outgoing: VecDeque<Interest>,
    /// When it last heard hellos, the oldest first.
    hellos: VecDeque<Instant>,
    pub(super) checks: Checks,
    limits: Limits,
    timers: Timers<ReplicaTimer>,
}

struct SharedReplica {
    replica: Replica,
    /// The applications that have joined, each with the key that it writes under.
    members: BTreeMap<ClientId, PublicKey>,
    /// Whether anyone answered, once it has caught up.
    answered: Option<bool>,
    /// Its hello went up the tree right behind its join, so the first graft is no news.
    greeted: bool,
    /// What routing was last told.
    has_entries: bool,
    /// What its members were last told of.
    members_version: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ReplicaTimer {
    Deadline(SliceHash),
    Linger(SliceHash),
}

impl Replicas {
    pub(super) fn new(limits: Limits) -> Self {
        let (by_slice, touched, outgoing, hellos, checks, timers) = Default::default();
        Self { by_slice, touched, outgoing, hellos, checks, limits, timers }
    }

    pub(super) fn get(&self, slice: SliceHash) -> Option<&Replica> {
        self.by_slice.get(&slice).map(|shared| &shared.replica)
    }

    pub(super) fn members(&self, slice: SliceHash) -> impl Iterator<Item = ClientId> {
        self.by_slice.get(&slice).into_iter().flat_map(|shared| shared.members.keys().copied())
    }

    /// The key of a sealed object, if any replica can read an entry that refers to it.
    pub(super) fn object_key(&self, id: ObjectId) -> Option<ObjectKey> {
        self.by_slice.values().find_map(|shared| shared.replica.object_key(id))
    }

    /// Whatever the caller makes it do is carried out at the next [`advance`](Self::advance).
    pub(super) fn get_mut(&mut self, slice: SliceHash) -> Option<&mut Replica> {
        let shared = self.by_slice.get_mut(&slice)?;
        self.touched.insert(slice);
        Some(&mut shared.replica)
    }

    /// Makes the replica of a collection, unless there is one.
    pub(super) fn open(
        &mut self,
        now: Instant,
        definition: Definition,
        network: &mut Network,
        rng: &mut fastrand::Rng,
    ) {
        let slice = definition.slice();
        self.timers.set(ReplicaTimer::Linger(slice), None);
        self.touched.insert(slice);
        if self.by_slice.contains_key(&slice) {
            return;
        }
        debug!("joining the collection {:?} ({slice:.8})", definition.name());
        let NodeIdentity { node, root, verifier } = network.me.clone();
        let (holder, seed) = (node.public(), rng.u64(..));
        let mut replica = Replica::new(now, definition, root, holder, verifier, self.limits, seed);
        match replica.definition().check() {
            Ok(()) => {
                network.routing_mut().join(replica.definition());
                network.add_route(now, &network.me.adverts_of(slice), network.replica_face);
                replica.open_channel(now, TREE, self.hears_many_hellos(now));
            }
            Err(error) => warn!("cannot sync {slice}: {error}"),
        }
        let (members, greeted) = (BTreeMap::new(), network.routing().has_uplink());
        let shared = SharedReplica {
            replica,
            members,
            answered: None,
            greeted,
            has_entries: false,
            members_version: 0,
        };
        self.by_slice.insert(slice, shared);
    }

    fn hears_many_hellos(&self, now: Instant) -> bool {
        self.hellos.len() == MANY_HELLOS && now - self.hellos[0] < HELLO_SPAN
    }

    /// Adds an application to an open replica. If that has caught up, returns whether with another.
    pub(super) fn add_member(
        &mut self,
        slice: SliceHash,
        id: ClientId,
        author: PublicKey,
    ) -> Option<bool> {
        let shared = self.by_slice.get_mut(&slice)?;
        shared.members.insert(id, author);
        shared.answered
    }

    pub(super) fn remove_member(
        &mut self,
        now: Instant,
        (slice, id): (SliceHash, ClientId),
        network: &mut Network,
        clients: &mut Clients,
    ) {
        let Some(SharedReplica { replica, members, .. }) = self.by_slice.get_mut(&slice) else {
            return;
        };
        let Some(author) = members.remove(&id) else { return };
        if !members.values().any(|&other| other == author) {
            replica.release(author);
        }
        match replica.definition().retention() {
            _ if !members.is_empty() => {}
            Some(_) => self.timers.set(ReplicaTimer::Linger(slice), Some(now + LINGER)),
            None => self.close(now, slice, network, clients),
        }
    }

    /// Takes an advert, a fetch, a lookup or an answer.
    pub(super) fn on_packet(
        &mut self,
        now: Instant,
        packet: Packet,
        network: &mut Network,
        clients: &Clients,
    ) {
        let is_advert = packet.name().starts_with(&network.me.adverts());
        let replica = slice_of(&network.me.root, packet.name()).and_then(|it| self.get_mut(it));
        match (packet, replica) {
            (Packet::Interest(advert), Some(replica)) if is_advert => {
                // The forwarder drops an advert of ours that comes round, so this is another node's.
                let heard = Advert::parse(&network.me.root, &advert);
                let holder = heard.map(|advert| advert.holder);
                if holder == Some(network.me.node.public()) && network.conflicts.notice(now) {
                    // By our hello the other node learns of the conflict too.
                    replica.reconnected(now);
                }
                replica.on_advert(now, TREE, &advert);
                if heard.is_some_and(|it| it.is_hello()) {
                    self.hellos.push_back(now);
                    self.hellos.drain(..self.hellos.len().saturating_sub(MANY_HELLOS));
                }
            }
            (Packet::Interest(interest), replica) if !is_advert => {
                let answer = replica.and_then(|replica| replica.on_fetch(now, &interest));
                let answer = answer.or_else(|| network.answer_lookup(&interest));
                let refusal = Packet::Nack(interest, NackReason::NoRoute);
                network.send(now, answer.map_or(refusal, Packet::Data));
            }
            (Packet::Data(data), Some(replica)) if clients.store.is_none() => {
                replica.on_data(now, &data)
            }
            (Packet::Data(data), Some(replica)) => {
                let answer = Answer::decode(replica.slice(), &data);
                if let Some(answer) = self.checks.offer(answer)
                    && let Some(replica) = self.get_mut(answer.slice)
                {
                    replica.on_answer(now, answer);
                }
            }
            (Packet::Nack(interest, _), Some(replica)) => replica.on_failure(now, interest.name()),
            (packet, _) => debug!("dropping {}, which is for no collection here", packet.name()),
        }
    }

    pub(super) fn on_grafted(&mut self, now: Instant, slice: SliceHash) {
        if let Some(shared) = self.by_slice.get_mut(&slice)
            && !mem::take(&mut shared.greeted)
        {
            shared.replica.reconnected(now);
            self.touched.insert(slice);
        }
    }

    pub(super) fn on_disconnected(&mut self) {
        self.by_slice.values_mut().for_each(|shared| shared.replica.disconnected());
    }

    pub(super) fn handle_timeout(
        &mut self,
        now: Instant,
        network: &mut Network,
        clients: &mut Clients,
    ) {
        for timer in self.timers.take_due(now) {
            match timer {
                ReplicaTimer::Deadline(slice) => {
                    _ = self.get_mut(slice).map(|it| it.handle_timeout(now))
                }
                ReplicaTimer::Linger(slice) => self.close(now, slice, network, clients),
            }
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    /// Does one piece of pending work. Returns whether there was any.
    pub(super) fn advance(
        &mut self,
        now: Instant,
        network: &mut Network,
        clients: &mut Clients,
    ) -> bool {
        if let Some(slice) = self.touched.pop_first() {
            self.take_actions(slice, network, clients);
        } else if let Some(interest) = self.outgoing.pop_front() {
            network.send(now, Packet::Interest(interest));
        } else {
            return false;
        }
        true
    }

    /// Does what a replica asks, and tells its members what happened.
    pub(super) fn take_actions(
        &mut self,
        slice: SliceHash,
        network: &mut Network,
        clients: &mut Clients,
    ) {
        let Some(shared) = self.by_slice.get_mut(&slice) else { return };
        while let Some(action) = shared.replica.poll() {
            let event = match action {
                Action::Send { interest, .. } => {
                    self.outgoing.push_back(interest);
                    continue;
                }
                Action::Store(record) => {
                    if let Some(store) = clients.store {
                        clients.notify(store, Event::Store { slice, record });
                    }
                    continue;
                }
                Action::Changed(change) => Event::Changed { slice, change },
                Action::Synced { answered } => {
                    shared.answered = Some(answered);
                    Event::Synced { slice, answered }
                }
                Action::Replicated(write) => Event::Replicated { slice, write },
                Action::Full => Event::Full { slice },
            };
            shared.members.keys().for_each(|&member| clients.notify(member, event.clone()));
        }
        while let Some((store, (author, path))) = clients.store.zip(shared.replica.poll_objects()) {
            clients.notify(store, Event::ObjectsChanged { slice, author, path });
        }
        let version = shared.replica.members_version();
        if mem::replace(&mut shared.members_version, version) != version {
            shared
                .members
                .keys()
                .for_each(|&it| clients.notify(it, Event::MembersChanged { slice }));
        }
        self.timers.set(ReplicaTimer::Deadline(slice), shared.replica.next_deadline());
        let has_entries = shared.replica.slots() > 0;
        if mem::replace(&mut shared.has_entries, has_entries) != has_entries {
            network.routing_mut().set_has_entries(slice, has_entries);
        }
    }

    fn close(
        &mut self,
        now: Instant,
        slice: SliceHash,
        network: &mut Network,
        clients: &mut Clients,
    ) {
        debug!("leaving the collection {slice:.8}");
        // Its last adverts have to go while their route is still there.
        self.take_actions(slice, network, clients);
        while let Some(interest) = self.outgoing.pop_front() {
            network.send(now, Packet::Interest(interest));
        }
        self.by_slice.remove(&slice);
        self.timers.set(ReplicaTimer::Deadline(slice), None);
        network.routing_mut().leave(slice);
        network.remove_route(now, &network.me.adverts_of(slice), network.replica_face);
    }
}
