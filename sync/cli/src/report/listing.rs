//! Reports on the names that a daemon knows.

use std::fmt::{self, Display, Formatter};

use namecast::{Name, PublicKey};
use serde::{Deserialize, Serialize};

/// One thing in the namespace.
#[derive(Serialize, Deserialize)]
pub(crate) struct Listing {
    /// The argument that names it in other commands: a `uri`, or a collection's plain name.
    pub(crate) name: String,
    /// Its position in the tree that `ls` draws.
    pub(crate) place: Name,
    #[serde(flatten)]
    pub(crate) item: Item,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Item {
    Feed {
        author: PublicKey,
        version: Option<u64>,
        followers: usize,
    },
    Collection {
        slice: String,
        /// Known only if the daemon holds a replica.
        entries: Option<usize>,
    },
    Cached {
        bytes: usize,
        fresh: bool,
    },
    Pending {
        waiting: usize,
    },
}

impl Listing {
    pub(crate) fn named(name: Name, item: Item) -> Self {
        Self { name: name.uri(), place: name, item }
    }
}

impl Display for Listing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { name, place, item } = self;
        match item {
            Item::Feed { version, followers, .. } => {
                let version =
                    version.map_or("no version seen".to_owned(), |v| format!("version {v}"));
                write!(f, "{place}  feed, {version}, followed by {followers}")
            }
            Item::Collection { slice, entries } => {
                write!(f, "{name}  collection, slice {slice:.8}")?;
                entries.map_or(Ok(()), |entries| write!(f, ", entries here: {entries}"))
            }
            Item::Cached { bytes, fresh } => {
                write!(f, "{place}  cached, {bytes} B, {}", if *fresh { "fresh" } else { "stale" })
            }
            Item::Pending { waiting } => write!(f, "{place}  pending, asked by {waiting}"),
        }
    }
}
