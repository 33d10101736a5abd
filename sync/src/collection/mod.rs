//! Collections: sets of signed entries that replicas keep equal by comparing root hashes.
//!
//! [`Replica`] is the state machine that a node runs for each collection. The wire format is in
//! `docs/protocol/collections.md`.

mod action;
mod advert;
mod advertiser;
mod answer;
mod checked;
mod cursor;
mod decoder;
mod definition;
mod draft;
mod entry;
mod error;
mod fetch;
mod group;
mod hash;
mod invite;
pub(crate) mod lookup;
mod member;
mod paths;
mod prefix;
mod private;
mod quota;
mod receipts;
mod record;
mod replica;
mod row;
mod set;
mod stored;
mod symbols;
mod trickle;
#[cfg(test)]
mod vectors;
mod walk;
mod walks;

pub use action::{Action, Cause, Change, Channel, WriteId};
pub use advert::Advert;
pub(crate) use answer::Answer;
pub(crate) use checked::ObjectKeys;
pub use cursor::{Cursor, NotACursor};
pub use definition::Definition;
pub use draft::{Batch, Draft, Value, Write};
pub use entry::Entry;
pub use error::{CollectionError, MAX_NAME, MAX_PATH, MAX_VALUE, MIN_RETENTION};
pub use hash::{NotAHash, RootHash, SliceHash};
pub use invite::{Invite, InviteError, ParseInviteError, Pass};
pub use member::{Member, Permission};
pub use paths::Paths;
pub(crate) use prefix::fetch_prefix;
pub use prefix::{advert_prefix, slice_of};
pub use quota::Limits;
pub use record::Record;
pub use replica::Replica;
pub(crate) use row::Row;
pub(crate) use stored::{RecordReader, StoredEntries};
