//! What travels on the control socket. Each request says which rows answer it.

use std::time::Duration;

use namecast::{Address, Name, ObjectRef, PublicKey};
use serde::{Deserialize, Serialize};
use tokio::io::{self, AsyncWrite, AsyncWriteExt};

use crate::args::Source;
use crate::import::Record;
use crate::value::Value;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    /// One `Status`.
    Status,
    /// A `Face` each.
    Faces,
    /// A `Route` each.
    Routes,
    /// A `Listing` each.
    Ls {
        prefix: Source,
    },
    /// A `Rates` every second.
    Top {
        prefix: Name,
    },
    /// A `Sighting` for each packet.
    Dump {
        prefix: Name,
    },
    /// One `Answer`.
    Express {
        name: Name,
        exact: bool,
        fresh: bool,
        lifetime: Duration,
    },
    /// One `Diagnosis`.
    Why {
        name: Name,
        lifetime: Duration,
    },
    /// One `Object`. Its bytes follow the request, until the caller stops writing.
    PutObject,
    RemoveObject {
        object: ObjectRef,
    },
    /// A `Replica` each.
    Collections,
    /// One `Replica`.
    Create {
        name: String,
        owner: Option<PublicKey>,
        retention: Option<Duration>,
    },
    /// `name` may also be a slice hash or an invite.
    Collection {
        name: String,
        operation: Operation,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operation {
    /// One `Replica`.
    Join,
    Leave,
    Query(Query),
    /// One `Invitation`.
    Invite {
        addresses: Vec<Address>,
        read_only: bool,
    },
    Edit {
        edit: Edit,
        wait: Option<Duration>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Query {
    /// One `Replica`.
    Root,
    /// One `Entry`.
    Get { path: String },
    /// An `Entry` each.
    Entries,
    /// An `Entry` for each that is there, then for each change.
    Watch,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Edit {
    Put { path: String, value: Value },
    Append { path: String, value: Value },
    Remove { path: String },
    Import { records: Vec<Record> },
    Grant { key: PublicKey },
    Revoke { key: PublicKey },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reply<T> {
    Row(T),
    Done,
    Failed(String),
}

pub(super) async fn send(
    socket: &mut (impl AsyncWrite + Unpin),
    message: &impl Serialize,
) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line).await
}
