//! An application's collections.

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::{Keypair, PublicKey};

use super::Context;
use crate::collection::{
    Cause, Change, CollectionError, Definition, Invite, Permission, Replica, SliceHash, Write,
    WriteId,
};
use crate::core::store::{Replay, Store};
use crate::core::{ClientId, Core, Event};
use crate::error::Error;
use crate::routing::Credential;

impl Context<'_> {
    /// Joins a collection. [`Event::Changed`] then tells of every entry, and of every change.
    ///
    /// One whose definition fails its [check](Definition::check) stays empty, and refuses writes.
    pub fn join(&mut self, definition: Definition) -> SliceHash {
        self.enter(definition, Replay::Entries)
    }

    /// Leaves a collection. The application's entries stay in it, but are no longer renewed.
    pub fn leave(&mut self, slice: SliceHash) {
        if !self.client_mut().collections.remove(&slice) {
            return;
        }
        let (id, Core { now, network, replicas, clients, .. }) = (self.id, &mut *self.core);
        replicas.remove_member(*now, (slice, id), network, clients);
        if let Some(store) = clients.store {
            self.defer(store, move |store: &mut Store, cx| store.on_left(cx, slice, id));
        }
    }

    /// The node's replica of a collection that this application has joined, to read.
    pub fn collection(&self, slice: SliceHash) -> Option<&Replica> {
        self.client().collections.get(&slice).and_then(|&slice| self.core.replicas.get(slice))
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

    /// Makes all of `writes`, or none, at once. In a stored collection they reach the disk only
    /// afterwards: [`commit`](Self::commit) is the durable way.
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

    /// Removes all but the newest `keep` lines at `path`, and returns how many went. The
    /// definition has to [allow it](Definition::with_trimming).
    pub fn trim(&mut self, slice: SliceHash, path: &str, keep: usize) -> Result<usize, Error> {
        self.author(slice, |replica, now, key| replica.trim(now, key, path, keep))
    }

    /// As a collection's owner, makes an invite that lets its bearers write. They dial `addresses`.
    pub fn invite(&mut self, slice: SliceHash, addresses: Vec<String>) -> Result<Invite, Error> {
        self.invite_with(slice, Permission::Write, addresses)
    }

    /// As [`invite`](Self::invite). Only a private collection has one for less than writing.
    pub fn invite_with(
        &mut self,
        slice: SliceHash,
        permission: Permission,
        addresses: Vec<String>,
    ) -> Result<Invite, Error> {
        self.author(slice, |it, now, key| Ok(it.invite_with(now, key, permission, addresses)?.0))
    }

    /// As a private collection's owner, lets `reader` read and not write.
    pub fn grant_read_only(
        &mut self,
        slice: SliceHash,
        reader: PublicKey,
    ) -> Result<WriteId, Error> {
        self.author(slice, |replica, now, owner| replica.grant_read_only(now, owner, reader))
    }

    /// As a collection's owner, [revokes](Replica::revoke_keeping_entries) `key` but keeps what
    /// this node has seen of its entries.
    pub fn revoke_keeping_entries(
        &mut self,
        slice: SliceHash,
        key: PublicKey,
    ) -> Result<WriteId, Error> {
        self.author(slice, |replica, now, owner| replica.revoke_keeping_entries(now, owner, key))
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
            self.core.network.routing_mut().add_credential(Credential::Invite(pass.to_bytes()));
        }
    }

    /// Asks for an [`Event::Replicated`] once another replica holds `write`.
    pub fn confirm(&mut self, slice: SliceHash, write: WriteId) -> Result<(), Error> {
        let now = self.now();
        self.replica_mut(slice).map(|it| it.confirm(now, write))
    }

    /// Asks for an [`Event::Offered`] for each collection that is joined through this node.
    pub fn watch_joins(&mut self) {
        let Core { network, clients, .. } = &mut *self.core;
        for definition in network.routing().collections() {
            clients.notify(self.id, Event::Offered(definition.clone()));
        }
        self.client_mut().watches_joins = true;
    }

    /// As [`join`](Self::join), without being told of the entries that are there.
    pub(crate) fn join_quietly(&mut self, definition: Definition) -> SliceHash {
        self.enter(definition, Replay::Nothing)
    }

    pub(in crate::core) fn enter(&mut self, definition: Definition, replay: Replay) -> SliceHash {
        let (id, key, slice) = (self.id, self.key().clone(), definition.slice());
        if !self.client_mut().collections.insert(slice) {
            return slice;
        }
        let Core { now, rng, network, replicas, clients, .. } = &mut *self.core;
        replicas.open(*now, definition, network, rng);
        replicas.get_mut(slice).expect("it was just opened").adopt(*now, &key);
        // What the replica has yet to say is for the earlier members; this one gets the outcome.
        replicas.take_actions(slice, network, clients);
        let answered = replicas.add_member(slice, id, key.public());
        let replica = replicas.get(slice).expect("it was just opened");
        for entry in (replay == Replay::Entries).then(|| replica.entries()).into_iter().flatten() {
            clients
                .notify(id, Event::Changed { slice, change: Change::new(entry, Cause::Written) });
        }
        if let Some(answered) = answered {
            clients.notify(id, Event::Synced { slice, answered });
        }
        slice
    }

    /// The other applications on this node that have joined a collection.
    pub(in crate::core) fn other_members(
        &self,
        slice: SliceHash,
    ) -> impl Iterator<Item = ClientId> {
        self.core.replicas.members(slice).filter(|&member| member != self.id)
    }

    pub(in crate::core) fn replica_mut(&mut self, slice: SliceHash) -> Result<&mut Replica, Error> {
        let joined = self.client().collections.contains(&slice);
        joined.then(|| self.core.replicas.get_mut(slice)).flatten().ok_or(Error::NotJoined(slice))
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
