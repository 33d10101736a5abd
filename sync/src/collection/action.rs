//! What a replica gives back to the node that runs it.

use std::time::SystemTime;

use namecast_names::{Interest, PublicKey};

use super::entry::Entry;
use super::record::Record;

/// Something for the node to do or to pass on.
#[derive(Clone, Debug)]
pub enum Action {
    /// Send an advert or a fetch.
    Send {
        /// Where the advert goes, or where the advert that led to this fetch came from.
        channel: Channel,
        /// The packet.
        interest: Interest,
    },
    /// What readers see has changed.
    Changed(Change),
    /// The replica has caught up since it started or reconnected.
    Synced {
        /// Whether with another replica. If not, this comes again when one turns up.
        answered: bool,
    },
    /// Write this to the store, in order.
    Store(Record),
    /// Another replica has stored a write that [`confirm`](super::Replica::confirm) asked about.
    Replicated(WriteId),
    /// The replica has reached its quota and stopped fetching.
    Full,
}

/// A set of replicas that hear each other's adverts: a multicast tree, or one link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel(pub u64);

/// Names one write, or one batch of them, on the replica that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WriteId {
    pub(super) author: PublicKey,
    /// None of the write's entries has a lower sequence.
    pub(super) sequence: u64,
    /// How many entries it has.
    pub(super) len: usize,
}

/// One author's entry at one path has come, changed or gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// Whose entry it is.
    pub author: PublicKey,
    /// Where it is.
    pub path: String,
    /// The new value or line of a log, unless the entry has gone.
    pub entry: Option<Entry>,
    /// What happened.
    pub cause: Cause,
}

/// Why an entry changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Its author wrote it.
    Written,
    /// Its author removed the path.
    Removed,
    /// Another member says that its author has vanished.
    Witnessed,
    /// Its author did not rewrite it within the retention.
    Expired,
    /// Its author's grant was revoked.
    Revoked,
    /// Its author replaced it with one that this node has no key for, or none yet.
    Sealed,
    /// Some of its oldest lines at the path were trimmed.
    Trimmed,
}

impl WriteId {
    /// Stands for all of `author`'s entries from `sequence` on.
    #[cfg(all(feature = "folder", unix))]
    pub(crate) fn since(author: PublicKey, sequence: u64) -> Self {
        Self { author, sequence, len: usize::MAX }
    }
}

impl Change {
    /// When its entry was written, if it has one [that says](Entry::time).
    pub fn time(&self) -> Option<SystemTime> {
        self.entry.as_ref()?.time()
    }

    pub(crate) fn new(entry: &Entry, cause: Cause) -> Self {
        let (author, path) = (entry.author(), entry.path().to_owned());
        Self { author, path, entry: (cause == Cause::Written).then(|| entry.clone()), cause }
    }
}
