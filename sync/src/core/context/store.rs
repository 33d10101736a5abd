//! An application's use of the node's store. Each operation ends in an [`Event::Completed`].

use std::sync::Arc;

use bytes::Bytes;

use super::Context;
use crate::collection::{Definition, SliceHash, Write};
use crate::core::store::{Committed, Replay, Reply, Store};
use crate::core::{Event, OperationId, Outcome};
use crate::object::{ObjectId, ObjectRef};

impl Context<'_> {
    /// Joins a collection as [`join`](Self::join) does, once the store has loaded it. A node with
    /// a home or a simulated disk then keeps it, across restarts, until it is
    /// [forgotten](Self::forget). The node also copies the objects that its entries refer to.
    ///
    /// Wait for [`Outcome::Joined`] before any other call on the collection.
    pub fn join_stored(&mut self, definition: Definition) -> OperationId {
        let (id, slice) = (self.id, definition.slice());
        let outcome = move |()| Outcome::Joined(slice);
        self.begin(outcome, move |store, cx, reply| {
            store.join(cx, definition, (id, Replay::Entries), reply);
        })
    }

    /// Makes all of `writes`, or none, in a collection that was [joined](Self::join_stored)
    /// through the store. Nobody sees them before they are durable. Commits are made in the order
    /// of their calls, and a value over 8,000 bytes becomes an object.
    pub fn commit(&mut self, slice: SliceHash, writes: Vec<Write>) -> OperationId {
        let (id, key) = (self.id, self.key().clone());
        self.begin(
            |committed: Committed| Outcome::Committed(committed.write),
            move |store, cx, reply| store.commit(cx, (slice, id), key, writes, reply),
        )
    }

    /// Leaves a collection that was [joined](Self::join_stored) through the store, and deletes
    /// this node's copy.
    pub fn forget(&mut self, slice: SliceHash) -> OperationId {
        let id = self.id;
        self.begin(
            |()| Outcome::Removed,
            move |store, cx, reply| store.forget(cx, (slice, id), reply),
        )
    }

    /// Stores `bytes` as an object, and serves it until it is [removed](Self::remove_object).
    pub fn put_object(&mut self, bytes: impl Into<Bytes>) -> OperationId {
        let (bytes, node) = (bytes.into(), self.node());
        self.begin(
            move |id: ObjectId| Outcome::Stored(id.at(node)),
            move |store, cx, reply| store.put_object(cx, bytes, reply),
        )
    }

    /// Undoes [`put_object`](Self::put_object). The object stays while an entry refers to it, and
    /// caches may serve it for a while. Removing one that is not here is no error.
    pub fn remove_object(&mut self, object: &ObjectRef) -> OperationId {
        let id = object.id();
        self.begin(
            |()| Outcome::Removed,
            move |store, cx, reply| store.objects.set_pinned(cx, id, false, reply),
        )
    }

    /// Fetches an object into memory, so look at its length first. The node asks its holder, the
    /// members of a collection that refers to it, and its neighbours. The object of an entry
    /// that this node can read in a private collection comes opened.
    pub fn get_object(&mut self, object: &ObjectRef) -> OperationId {
        let object = *object;
        self.begin(Outcome::Fetched, move |store, cx, reply| store.get_object(cx, &object, reply))
    }

    /// Has the store run `operation` when it is ready, or fails `reply` if it cannot.
    pub(crate) fn ask_store<T: 'static>(
        &mut self,
        reply: Reply<T>,
        operation: impl FnOnce(&mut Store, &mut Context<'_>, Reply<T>) + Send + 'static,
    ) {
        match self.core.store(self.core.now) {
            Ok(id) => self.defer(id, |store: &mut Store, cx| store.when_open(cx, reply, operation)),
            Err(error) => reply(self, Err(error)),
        }
    }

    fn begin<T: 'static>(
        &mut self,
        outcome: impl FnOnce(T) -> Outcome + Send + 'static,
        work: impl FnOnce(&mut Store, &mut Context<'_>, Reply<T>) + Send + 'static,
    ) -> OperationId {
        self.client_mut().operations += 1;
        let (id, operation) = (self.id, OperationId(self.client().operations));
        let reply: Reply<T> = Box::new(move |cx, result| {
            let event =
                Event::Completed { operation, result: result.map(outcome).map_err(Arc::new) };
            cx.core.clients.defer(id, Box::new(|app, cx| app.handle(cx, event)));
        });
        self.ask_store(reply, work);
        operation
    }
}
