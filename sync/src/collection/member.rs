//! Who is in an owned collection, and what each may do.

use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};

/// What a grant or an invite allows. Each allows all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Permission {
    /// To verify, keep and serve a private collection, with no key to it.
    Blind,
    /// To read.
    Read,
    /// To read and write.
    Write,
}

/// A collection's owner, or a key that holds a current grant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its author key.
    pub key: PublicKey,
    /// What it may do.
    pub permission: Permission,
    /// The [ticket](super::Invite::ticket) of the invite that it owes this to, if any.
    pub invite: Option<PublicKey>,
}
