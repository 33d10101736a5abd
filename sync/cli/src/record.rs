//! Values on their way into or out of a collection, in parts small enough to hold in memory.

use std::iter;

use bytes::Bytes;
use namecast::PublicKey;
use serde::{Deserialize, Serialize};

/// The most bytes of a value that travel at once, or that share a line of an export.
pub(crate) const MAX_PART: usize = 4 << 20;

/// An entry, or one part of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) kind: Kind,
    pub(crate) path: String,
    /// Who wrote an entry that is read. The daemon signs what it writes with its own key.
    pub(crate) author: Option<PublicKey>,
    /// The control socket carries these after the JSON, as they are.
    #[serde(skip)]
    pub(crate) bytes: Bytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Put,
    Append,
    /// The value goes on in the next record. The last of them says what it is.
    Part,
}

impl Record {
    pub(crate) fn new(kind: Kind, path: impl Into<String>, bytes: impl Into<Bytes>) -> Self {
        Self { kind, path: path.into(), author: None, bytes: bytes.into() }
    }

    /// The same bytes in records of at most [`MAX_PART`].
    pub(crate) fn split(self) -> impl Iterator<Item = Self> {
        let mut rest = Some(self);
        iter::from_fn(move || match &mut rest {
            Some(Self { path, bytes, .. }) if bytes.len() > MAX_PART => {
                Some(Self::new(Kind::Part, &*path, bytes.split_to(MAX_PART)))
            }
            _ => rest.take(),
        })
    }
}
