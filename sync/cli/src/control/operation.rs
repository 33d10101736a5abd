//! What a command asks the daemon to do with one collection.

use std::time::Duration;

use namecast::{Address, PublicKey};
use serde::{Deserialize, Serialize};

use crate::report::Entry;
use crate::value::Value;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operation {
    /// One `Replica`.
    Join,
    Leave,
    /// One `Replica`.
    CreateTrimmable {
        owner: Option<PublicKey>,
        private: bool,
    },
    /// How many lines went.
    Trim {
        path: String,
        keep: usize,
    },
    Query(Query),
    /// One `Invitation`.
    Invite {
        addresses: Vec<Address>,
        read_only: bool,
    },
    /// One `Invitation`.
    InviteBlind {
        addresses: Vec<Address>,
    },
    /// One `Invitation` without a grant. Nothing is joined.
    Resolve,
    /// One `bool`: whether it is kept here or known to the network. Nothing is joined.
    Exists,
    /// One `Revocation`.
    Revoke {
        key: PublicKey,
        keep_entries: bool,
        wait: Option<Duration>,
    },
    Edit {
        edit: Edit,
        wait: Option<Duration>,
    },
    /// The records of one write follow. `size` is that of its value, if it is known.
    Upload {
        size: Option<u64>,
        wait: Option<Duration>,
    },
    /// One `Imported`. Records follow.
    Import,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Query {
    /// One `Replica`.
    Root,
    /// A `Member` each.
    Members,
    /// One `Entry`.
    Get { path: String },
    /// An `Entry` each.
    Entries,
    /// An `Entry` for each whose path starts with `prefix`.
    EntriesUnder { prefix: String },
    /// A [`Watched`] each.
    Changes(WatchRequest),
    /// An `Entry` for each that is there, then for each change.
    Watch,
    /// The records of one value.
    Value { path: String },
    /// The records of each entry that wins.
    Export,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Edit {
    Put { path: String, value: Value },
    Append { path: String, value: Value },
    Remove { path: String },
    Import { records: Vec<Pair> },
    Grant { key: PublicKey },
    GrantReadOnly { key: PublicKey },
    Revoke { key: PublicKey },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WatchRequest {
    pub(crate) prefix: String,
    pub(crate) only_new: bool,
    pub(crate) after: Option<String>,
    pub(crate) wants_cursors: bool,
    /// The answer ends once it has caught up.
    pub(crate) once: bool,
    /// It ends after this many entries, so that its last cursor stands just after those.
    pub(crate) count: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Watched {
    Entry(Entry),
    Notice(Notice),
    /// It stands after all the rows before it.
    Cursor(String),
}

/// What a watch says of itself.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Notice {
    Missed { author: PublicKey, path: String },
    CaughtUp { answered: bool },
}

/// A path and its value.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pair {
    pub(crate) path: String,
    #[serde(flatten)]
    pub(crate) value: Value,
}
