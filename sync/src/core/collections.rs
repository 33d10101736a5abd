//! The node's replicas: one for each collection, shared by all its applications.

use std::collections::BTreeSet;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::{Keypair, NackReason, Packet, PublicKey};
use tracing::warn;

use super::{ClientId, Context, Core, Event, Timer};
use crate::collection::{
    Action, Advert, Cause, Change, Channel, CollectionError, Definition, Invite, Replica,
    SliceHash, Write, WriteId, slice_of,
};
use crate::error::Error;
use crate::routing::{KeepPrefixes, Pass};

/// A replica has one channel: its collection's tree.
const TREE: Channel = Channel(0);

/// How long a replica with a retention outlives its last member, so that a goodbye gets out.
const LINGER: Duration = Duration::from_secs(1);

pub(super) struct Held {
    pub(super) replica: Replica,
    members: BTreeSet<ClientId>,
    /// The member that puts its records on disk.
    storer: Option<ClientId>,
    /// Whether anyone answered, once it has caught up.
    answered: Option<bool>,
    /// Its hello went up the tree right behind its join, so the first graft is no news.
    greeted: bool,
    /// What routing was last told.
    has_entries: bool,
}

impl Context<'_> {
    /// Joins a collection. [`Event::Changed`] then tells of every entry, and of every change.
    ///
    /// One whose definition fails its [check](Definition::check) stays empty, and refuses writes.
    pub fn join(&mut self, definition: Definition) -> SliceHash {
        let (id, key, slice) = (self.id, self.key().clone(), definition.slice());
        if !self.client_mut().collections.insert(slice) {
            return slice;
        }
        let core = &mut *self.core;
        core.timers.set(Timer::Linger(slice), None);
        core.touched.insert(slice);
        if !core.collections.contains_key(&slice) {
            core.add_replica(definition);
        }
        // What the replica has yet to say is for the earlier members; this one gets the outcome.
        core.report_changes(slice);
        let held = core.collections.get_mut(&slice).expect("it was just added");
        held.members.insert(id);
        held.replica.adopt(core.now, &key);
        core.events.extend(held.replica.entries().map(|entry| {
            (id, Event::Changed { slice, change: Change::new(entry, Cause::Written) })
        }));
        core.events.extend(held.answered.map(|answered| (id, Event::Synced { slice, answered })));
        slice
    }

    /// Leaves a collection. The application's entries stay in it, but are no longer renewed.
    pub fn leave(&mut self, slice: SliceHash) {
        if !self.client_mut().collections.remove(&slice) {
            return;
        }
        let (author, core) = (self.key().public(), &mut *self.core);
        let held = core.collections.get_mut(&slice).expect("it had a member");
        held.members.remove(&self.id);
        held.storer.take_if(|storer| *storer == self.id);
        if !held.members.iter().any(|member| core.clients[member].key.public() == author) {
            held.replica.release(author);
        }
        match held.replica.definition().retention() {
            _ if !held.members.is_empty() => {}
            Some(_) => core.timers.set(Timer::Linger(slice), Some(core.now + LINGER)),
            None => core.drop_replica(slice),
        }
    }

    /// The node's replica of a collection that this application has joined, to read.
    pub fn collection(&self, slice: SliceHash) -> Option<&Replica> {
        self.client().collections.get(&slice).map(|slice| &self.core.collections[slice].replica)
    }

    /// Sets this application's value at `path`.
    pub fn put(
        &mut self,
        slice: SliceHash,
        path: &str,
        value: impl AsRef<[u8]>,
    ) -> Result<WriteId, Error> {
        self.write(slice, vec![Write::put(path, Bytes::copy_from_slice(value.as_ref()))])
    }

    /// Adds a line to this application's log at `path`.
    pub fn append(
        &mut self,
        slice: SliceHash,
        path: &str,
        value: impl AsRef<[u8]>,
    ) -> Result<WriteId, Error> {
        self.write(slice, vec![Write::append(path, Bytes::copy_from_slice(value.as_ref()))])
    }

    /// Removes this application's value at `path`.
    pub fn remove(&mut self, slice: SliceHash, path: &str) -> Result<WriteId, Error> {
        self.write(slice, vec![Write::remove(path)])
    }

    /// Makes all of `writes`, or none.
    pub fn write(&mut self, slice: SliceHash, writes: Vec<Write>) -> Result<WriteId, Error> {
        self.author(slice, |replica, now, key| replica.write(now, key, writes))
    }

    /// Says that `author` has vanished, and removes its value at `path`. If the author is alive,
    /// it writes the value again.
    pub fn witness(
        &mut self,
        slice: SliceHash,
        author: PublicKey,
        path: &str,
    ) -> Result<WriteId, Error> {
        self.author(slice, |replica, now, key| replica.witness(now, key, author, path))
    }

    /// As a collection's owner, makes an invite that lets its bearers write. They dial `addresses`.
    pub fn invite(&mut self, slice: SliceHash, addresses: Vec<String>) -> Result<Invite, Error> {
        self.author(slice, |replica, now, key| Ok(replica.invite(now, key, addresses)?.0))
    }

    /// Joins the collection of an invite, and uses its grant if it has one.
    pub fn accept(&mut self, invite: &Invite) -> Result<SliceHash, Error> {
        invite.check()?;
        self.present(invite);
        let slice = self.join(invite.definition().clone());
        if invite.ticket().is_some() {
            self.author(slice, |replica, now, key| replica.accept(now, key, invite))?;
        }
        Ok(slice)
    }

    /// Lets this node into the closed nodes that list the invite's owner.
    pub fn present(&mut self, invite: &Invite) {
        if let Some(pass) = invite.pass(self.node()) {
            self.core.routing().carry(Pass::Invite(pass.to_bytes()));
        }
    }

    /// Asks for an [`Event::Replicated`] once another replica holds `write`.
    pub fn confirm(&mut self, slice: SliceHash, write: WriteId) -> Result<(), Error> {
        let now = self.now();
        self.replica_mut(slice).map(|it| it.confirm(now, write))
    }

    /// Asks for an [`Event::Offered`] for each collection that is joined through this node.
    pub fn watch_joins(&mut self) {
        let Self { core, id } = self;
        let offers = core.routing.collections().map(|it| (*id, Event::Offered(it.clone())));
        core.events.extend(offers);
        self.client_mut().watches_joins = true;
    }

    /// Asks the other routers for the collections under `prefixes` too, wherever they are joined.
    pub(crate) fn keep(&mut self, prefixes: KeepPrefixes) {
        let now = self.now();
        self.core.routing().keep(now, prefixes);
        self.watch_joins();
    }

    /// Whether anyone but a node that keeps it for others is in a collection.
    pub(crate) fn is_in_use(&self, slice: SliceHash) -> bool {
        self.core.routing.is_in_use(slice)
    }

    /// Asks for an [`Event::Store`] for each record of a joined collection.
    pub(crate) fn persist(&mut self, slice: SliceHash) {
        if let Some(held) = self.core.collections.get_mut(&slice) {
            held.storer = Some(self.id);
        }
    }

    pub(crate) fn replica_mut(&mut self, slice: SliceHash) -> Result<&mut Replica, Error> {
        let joined = self.client().collections.contains(&slice);
        joined.then(|| self.core.touch(slice)).flatten().ok_or(Error::NotJoined(slice))
    }

    fn author<R>(
        &mut self,
        slice: SliceHash,
        write: impl FnOnce(&mut Replica, Instant, &Keypair) -> Result<R, CollectionError>,
    ) -> Result<R, Error> {
        let (now, key) = (self.now(), self.key().clone());
        Ok(write(self.replica_mut(slice)?, now, &key)?)
    }
}

impl Core {
    /// Takes an advert, a fetch or its answer.
    pub(super) fn on_node_packet(&mut self, packet: Packet) {
        let (now, is_advert) = (self.now, packet.name().starts_with(&self.me.adverts()));
        let news_of_twin = self.is_own_advert(&packet) && self.conflicts.notice(now);
        let replica = slice_of(&self.me.root, packet.name()).and_then(|slice| self.touch(slice));
        match (packet, replica) {
            // By our hello the other node learns of it too.
            (_, Some(replica)) if news_of_twin => replica.reconnected(now),
            (Packet::Interest(advert), Some(replica)) if is_advert => {
                replica.on_advert(now, TREE, &advert);
            }
            (Packet::Interest(interest), replica) if !is_advert => {
                let answer = replica.and_then(|replica| replica.on_fetch(now, &interest));
                let answer = answer.or_else(|| self.on_lookup(&interest));
                let answer =
                    answer.map_or(Packet::Nack(interest, NackReason::NoRoute), Packet::Data);
                self.forwarder.submit(now, self.node_face, answer);
            }
            (Packet::Data(data), Some(replica)) => replica.on_data(now, &data),
            (Packet::Nack(interest, _), Some(replica)) => replica.on_failure(now, interest.name()),
            _ => {}
        }
    }

    /// The forwarder drops an advert of ours that comes round, so this one is another node's.
    fn is_own_advert(&self, packet: &Packet) -> bool {
        let Packet::Interest(interest) = packet else { return false };
        Advert::parse(&self.me.root, interest).is_some_and(|it| it.holder == self.me.node.public())
    }

    pub(super) fn on_disconnected(&mut self) {
        self.collections.values_mut().for_each(|held| held.replica.disconnected());
    }

    pub(super) fn on_grafted(&mut self, slice: SliceHash) {
        if let Some(held) = self.collections.get_mut(&slice)
            && !std::mem::take(&mut held.greeted)
        {
            held.replica.reconnected(self.now);
            self.touched.insert(slice);
        }
    }

    /// The replica of `slice`, to be changed.
    pub(super) fn touch(&mut self, slice: SliceHash) -> Option<&mut Replica> {
        let held = self.collections.get_mut(&slice)?;
        self.touched.insert(slice);
        Some(&mut held.replica)
    }

    /// Does what a replica asks, and tells its members what happened.
    pub(super) fn report_changes(&mut self, slice: SliceHash) {
        let Some(held) = self.collections.get_mut(&slice) else { return };
        while let Some(action) = held.replica.poll() {
            let event = match action {
                Action::Send { interest, .. } => {
                    self.outgoing.push_back(interest);
                    continue;
                }
                Action::Store(record) => {
                    self.events.extend(held.storer.map(|id| (id, Event::Store { slice, record })));
                    continue;
                }
                Action::Changed(change) => Event::Changed { slice, change },
                Action::Synced { answered } => {
                    held.answered = Some(answered);
                    Event::Synced { slice, answered }
                }
                Action::Replicated(write) => Event::Replicated { slice, write },
                Action::Full => Event::Full { slice },
            };
            self.events.extend(held.members.iter().map(|&member| (member, event.clone())));
        }
        self.timers.set(Timer::Replica(slice), held.replica.next_deadline());
        let has_entries = held.replica.slots() > 0;
        if std::mem::replace(&mut held.has_entries, has_entries) != has_entries {
            self.routing().set_has_entries(slice, has_entries);
        }
    }

    fn add_replica(&mut self, definition: Definition) {
        let slice = definition.slice();
        let usable = definition.check().inspect_err(|error| warn!("cannot sync {slice}: {error}"));
        if usable.is_ok() {
            self.routing().join(&definition);
            self.take(&self.me.adverts_of(slice), self.node_face);
        }
        let (base, holder, check) =
            (self.me.root.clone(), self.me.node.public(), self.me.verifier.clone());
        let (limits, seed) = (self.collection_limits, self.rng.u64(..));
        let mut replica = Replica::new(self.now, definition, base, holder, check, limits, seed);
        if usable.is_ok() {
            replica.add_channel(self.now, TREE);
        }
        let greeted = self.routing.has_uplink();
        let held = Held {
            replica,
            members: BTreeSet::new(),
            storer: None,
            answered: None,
            greeted,
            has_entries: false,
        };
        self.collections.insert(slice, held);
    }

    pub(super) fn drop_replica(&mut self, slice: SliceHash) {
        self.report_changes(slice);
        while let Some(last_word) = self.outgoing.pop_front() {
            self.forwarder.submit(self.now, self.node_face, Packet::Interest(last_word));
        }
        self.collections.remove(&slice);
        self.timers.set(Timer::Replica(slice), None);
        self.routing().leave(slice);
        self.give_up(&self.me.adverts_of(slice), self.node_face);
    }
}
