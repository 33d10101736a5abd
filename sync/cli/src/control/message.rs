//! What travels on the control socket. Each request says which rows answer it.

use std::time::Duration;

use namecast::{Address, Name, ObjectRef, PublicKey};
use serde::{Deserialize, Serialize};
use tokio::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::Operation;
use crate::args::Source;
use crate::daemon::folder::FolderRequest;
use crate::record::{MAX_PART, Record};

pub(crate) const OTHER_VERSION: &str =
    "the daemon is of another version than this command; restart it";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ControlRequest {
    /// One empty row, which shows that the daemon is listening. Another request may follow.
    Hello,
    /// One `Status`.
    Status,
    /// A `Face` each.
    Faces,
    /// A `Route` each.
    Routes,
    AddPeer {
        address: Address,
    },
    RemovePeer {
        address: Address,
    },
    /// The parts of an archive, as records.
    Backup,
    /// A `Listing` each.
    Ls {
        prefix: Source,
    },
    /// A `Rates` every second.
    Top {
        prefix: Name,
    },
    /// A `PacketRow` for each packet.
    Dump {
        prefix: Name,
    },
    /// One `ProbeAnswer`.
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
    /// One `Object`. Its bytes follow the request, until the caller stops writing but
    /// still reads.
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
    /// One `Replica`. An older daemon would skip a new field of `Create`, and make it public.
    CreatePrivate {
        name: String,
        owner: PublicKey,
        retention: Option<Duration>,
    },
    /// An `Invitation` without a grant, if a private collection here refers to the object.
    SealedIn {
        object: ObjectRef,
    },
    Folder(FolderRequest),
    /// `name` may also be a slice hash or an invite.
    Collection {
        name: String,
        operation: Operation,
    },
}

/// A record without its bytes, and how many of them follow.
#[derive(Deserialize)]
pub(crate) struct RecordHeader(Record, usize);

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
    socket.write_all(&line(message)?).await?;
    socket.flush().await
}

/// Small records share a write, so the last may wait for the message that ends them.
pub(super) async fn send_record(
    socket: &mut (impl AsyncWrite + Unpin),
    record: Record,
) -> io::Result<()> {
    for part in record.split() {
        socket.write_all(&line(&Reply::Row((&part, part.bytes.len())))?).await?;
        socket.write_all(&part.bytes).await?;
    }
    Ok(())
}

fn line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

impl RecordHeader {
    pub(super) async fn read_bytes(
        self,
        socket: &mut (impl AsyncRead + Unpin),
    ) -> io::Result<Record> {
        let Self(record, len) = self;
        if len > MAX_PART {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut bytes = vec![0; len];
        socket.read_exact(&mut bytes).await?;
        Ok(Record { bytes: bytes.into(), ..record })
    }
}
