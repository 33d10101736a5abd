//! What a node tells an application.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use bytes::Bytes;
use namecast_names::{Data, FeedName, Interest, NackReason, Name, PublicKey};

use super::ClientId;
use crate::collection::{Change, Definition, Record, SliceHash, WriteId};
use crate::error::Error;
use crate::feed::Update;
use crate::object::{DownloadError, ObjectRef};
use crate::routing::DirectoryNotice;
use crate::topic::TopicEvent;

/// One thing that happened to an [`App`](crate::App).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// The application has been added to a node. This comes first, and once.
    Start,
    /// The moment given to [`Context::wake_at`](crate::Context::wake_at) has come.
    Timer,
    /// The node has its first usable link. An application that starts later is told at once.
    Connected,
    /// The node has lost its last link.
    Disconnected,
    /// A followed feed has a newer version.
    Update(Update),
    /// One of the application's own feeds gained its first follower, or lost its last.
    Followed {
        /// The feed.
        feed: FeedName,
        /// Whether anyone follows it now.
        followed: bool,
    },
    /// An entry of a joined collection changed, by anyone's write, the application's own too.
    /// The entries that the node already held come first, as changes.
    Changed {
        /// The collection.
        slice: SliceHash,
        /// What changed.
        change: Change,
    },
    /// A joined collection has caught up.
    Synced {
        /// The collection.
        slice: SliceHash,
        /// Whether any other replica answered.
        answered: bool,
    },
    /// Another replica holds a write given to [`Context::confirm`](crate::Context::confirm).
    Replicated {
        /// The collection.
        slice: SliceHash,
        /// The write.
        write: WriteId,
    },
    /// A joined collection has reached its quota on this node, and takes no more entries.
    Full {
        /// The collection.
        slice: SliceHash,
    },
    /// Something happened in a joined topic.
    Topic {
        /// The topic.
        topic: TopicId,
        /// What happened.
        event: TopicEvent,
    },
    /// A neighbour has joined this collection through this node. Only an application that has
    /// called [`Context::watch_joins`](crate::Context::watch_joins) is told, perhaps repeatedly.
    Offered(Definition),
    /// Someone asks for a name under a served prefix.
    Interest(Interest),
    /// The answer to an Interest. Nothing has checked its signature.
    Data(Data),
    /// An Interest will not be answered.
    Failed {
        /// The name that it asked for.
        name: Name,
        /// Why not.
        reason: Failure,
    },
    /// A change to put on disk, for the library's own store.
    #[doc(hidden)]
    Store { slice: SliceHash, record: Record },
    /// An author's objects at a slot's path have changed, for the library's own store.
    #[doc(hidden)]
    #[non_exhaustive]
    ObjectsChanged { slice: SliceHash, author: PublicKey, path: String },
    /// For the library's own applications.
    #[doc(hidden)]
    Internal(InternalEvent),
    /// The members of a joined private collection may have changed, or the keys that this node
    /// has to it. Look again at [`is_readable`](crate::collection::Replica::is_readable).
    #[non_exhaustive]
    MembersChanged {
        /// The collection.
        slice: SliceHash,
    },
    /// An operation on the node's store has ended, after any changes that it made were reported.
    #[non_exhaustive]
    Completed {
        /// What the call that began it returned.
        operation: OperationId,
        /// How it ended. One that failed has changed nothing.
        result: Result<Outcome, Arc<Error>>,
    },
    /// A collection joined by [`Context::join_stored`](crate::Context::join_stored) has been
    /// deleted from the store, and the application is no longer in it.
    #[non_exhaustive]
    Forgotten {
        /// The collection.
        slice: SliceHash,
    },
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct InternalEvent(pub(crate) Internal);

#[derive(Clone, Debug)]
pub(crate) enum Internal {
    /// News of the topics that match a pattern.
    Directory(DirectoryNotice),
    /// The fetch of a large value has ended.
    Fetched(ClientId, Result<Bytes, DownloadError>),
}

impl From<Internal> for Event {
    fn from(event: Internal) -> Self {
        Self::Internal(InternalEvent(event))
    }
}

// An error may hold an `io::Error`, which is neither. Nothing in an event can be changed.
impl UnwindSafe for Event {}
impl RefUnwindSafe for Event {}

/// Names one of an application's operations on the node's store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OperationId(pub(super) u64);

/// What an operation on the node's store has given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The application has joined this collection.
    Joined(SliceHash),
    /// This write is durable.
    Committed(WriteId),
    /// This object is durable.
    Stored(ObjectRef),
    /// These are the object's bytes.
    Fetched(Bytes),
    /// The collection or the object is no longer kept.
    Removed,
}

/// Why an Interest got no Data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// Its lifetime ran out.
    #[error("nothing answered in time")]
    TimedOut,
    /// It came back.
    #[error(transparent)]
    Nack(NackReason),
}

/// Names one joining of a topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TopicId(pub(super) namecast_forwarder::FaceId);
