//! Why a collection refuses a call, and the limits that it names.

use std::time::Duration;

use namecast_names::PublicKey;

use super::private::MAX_UNSEALED;
use crate::payload::NeedsNewer;

/// The most bytes in a collection's name.
pub const MAX_NAME: usize = 255;
/// The most bytes in an entry's path.
pub const MAX_PATH: usize = 255;
/// The most bytes in an inline value. With its path and signature, it fits one packet.
pub const MAX_VALUE: usize = 8000;
/// The most bytes of extensions in a definition.
pub(super) const MAX_EXTENSIONS: usize = 512;
/// The shortest retention. Entries are rewritten two or three times in each.
pub const MIN_RETENTION: Duration = Duration::from_secs(1);

/// A collection refused a call, and is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CollectionError {
    /// The collection's name has this many bytes.
    #[error("a collection's name has 1 to {MAX_NAME} bytes, not {0}")]
    Name(usize),
    /// The retention is too short.
    #[error("a retention is at least {MIN_RETENTION:?}, not {0:?}")]
    Retention(Duration),
    /// The path has this many bytes.
    #[error("a path has 1 to {MAX_PATH} bytes, not {0}")]
    Path(usize),
    /// The value has this many bytes.
    #[error("a value of {0} bytes is over the limit of {MAX_VALUE}; store it as an object")]
    ValueTooLarge(usize),
    /// The author has no current grant.
    #[error(
        "key {0} may not write to this collection; ask its owner for a grant or an invite (a \
         revoked key needs a grant)"
    )]
    NotAWriter(PublicKey),
    /// Only an owner grants, revokes and invites.
    #[error("only a collection's owner can grant, revoke or invite writers, and key {0} is not it")]
    NotTheOwner(PublicKey),
    /// The definition allows no witnesses.
    #[error("this collection lets only an entry's author remove it")]
    NoWitnesses,
    /// A witness named no live entry.
    #[error("that author has no entry at that path")]
    NoSuchEntry,
    /// The invite is for another collection, or holds no grant that is still in force.
    #[error(
        "the invite holds no grant for this collection, or has been revoked or retired; ask its \
         owner for a new one"
    )]
    NoGrant,
    /// The replica is at its quota of this many bytes.
    #[error("the collection is full at {0} bytes; remove entries or raise its quota")]
    Full(u64),
    /// The author is at its quota of this many bytes.
    #[error("one author may keep {0} bytes in a collection; remove entries or raise that quota")]
    AuthorFull(u64),
    /// The replica's objects are at their quota of this many bytes.
    #[error("a collection's objects may take {0} bytes; remove some or raise that quota")]
    ObjectsFull(u64),
    /// A stored record is not an entry of this collection.
    #[error("a stored entry is damaged; restore the store from a backup, or sync into a new one")]
    Damaged,
    /// The store has failed to give back an entry.
    #[error("an entry cannot be read back from the store; the node's log gives the cause")]
    Unreadable,
    /// The definition has this many bytes of extensions.
    #[error("a definition has at most {MAX_EXTENSIONS} bytes of extensions, not {0}")]
    Extensions(usize),
    /// The definition or the invite has a critical part from a later version.
    #[error(transparent)]
    NeedsNewer(#[from] NeedsNewer),
    /// The definition is private, and has no owner.
    #[error("a private collection needs an owner")]
    NoOwner,
    /// This key is not a reader or a writer, or the replica has yet to learn that it is.
    #[error(
        "this collection is private, and key {0} may not read it; join it with an invite from \
         its owner, or ask for a grant (a revoked key needs a grant)"
    )]
    Private(PublicKey),
    /// A member has no key yet, or a writer lacks that of the present epoch.
    #[error(
        "this collection is private, and its present key has not arrived; check that this node \
         is connected, and that the owner has synced since it last removed a member"
    )]
    NoKey,
    /// Only a private collection has readers and blind members.
    #[error("anyone can read this collection; only a private one has readers and blind members")]
    NotPrivate,
    /// No secret can be wrapped for these bytes.
    #[error("{0} is not a key that anyone can hold; copy it again from `namecast key show`")]
    BadKey(PublicKey),
    /// A value and its path, which have this many bytes, are too large to be sealed inline.
    #[error(
        "a private value and its path may have {MAX_UNSEALED} bytes, not {0}; store it as an object"
    )]
    SealedTooLarge(usize),
    /// A write that does not go through the node's store cannot seal an object.
    #[error("an object has to be sealed for a private collection; write it with `commit`")]
    UnsealedObject,
    /// Values in the same batch as a revocation would be sealed with a key that it gives up.
    #[error(
        "a private collection takes no values in one batch with a revocation; write them after"
    )]
    MixedRevocation,
    /// The definition does not allow trimming.
    #[error(
        "this collection keeps its lines for good; only one that is created as trimmable can be \
         trimmed, so export this one and import it there"
    )]
    NotTrimmable,
    /// The collection has an owner, and it is not this key.
    #[error("only a collection's owner can trim its logs, and key {0} is not it")]
    NotTheTrimmer(PublicKey),
    /// The definition has both.
    #[error("a collection's entries can expire, or its logs can be trimmed, but not both")]
    TrimmedAndRetained,
    /// A topic cannot take its writers from a collection that anyone may write to.
    #[error(
        "anyone can write to this collection; only one with an owner can limit a topic's writers"
    )]
    NoWriters,
    /// The cursor came from a watch of another collection.
    #[error("the cursor belongs to another collection")]
    ForeignCursor,
}

/// Checks the lengths that an entry may have.
pub(super) fn check_lengths(path: usize, value: usize) -> Result<(), CollectionError> {
    if !(1..=MAX_PATH).contains(&path) {
        return Err(CollectionError::Path(path));
    }
    if value > MAX_VALUE { Err(CollectionError::ValueTooLarge(value)) } else { Ok(()) }
}
