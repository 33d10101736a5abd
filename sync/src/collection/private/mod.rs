//! What a private collection adds to its entries, and what a replica derives from that.
//!
//! A [`Set`](super::set::Set) holds the entries, and feeds these parts. The wire format is in
//! `docs/protocol/private.md`.

mod control;
mod epochs;
mod index;
mod keyring;
mod lists;
mod sealed;
#[cfg(test)]
mod vectors;

use std::collections::BTreeMap;

use namecast_names::{Keypair, PublicKey};

pub(super) use self::control::{Control, Terms};
pub(super) use self::epochs::{Epoch, EpochId, Epochs};
pub(super) use self::index::Index;
pub(super) use self::keyring::{EpochKey, Keyring, Wrap};
pub(super) use self::lists::{Item, ListId, Lists, Part};
pub(super) use self::sealed::{Content, MAX_SEALED, MAX_UNSEALED, Opened};

/// The extension that marks a definition as private. It is empty.
pub(super) const PRIVATE: u64 = 161;
/// The extension that holds an entry's ciphertext, if its body cannot.
pub(super) const SEALED: u64 = 163;
/// The extension that marks an entry whose value is a [`Control`]. It is empty.
pub(super) const CONTROL: u64 = 165;
/// The extension that holds a grant's [`Terms`].
pub(super) const TERMS: u64 = 167;

/// All of it stays empty in a collection that is not private.
#[derive(Debug, Default)]
pub(super) struct Privacy {
    pub(super) epochs: Epochs,
    pub(super) lists: Lists,
    pub(super) keyring: Keyring,
    pub(super) index: Index,
    /// The keys that the replica reads with.
    pub(super) identities: BTreeMap<PublicKey, Keypair>,
    /// Counts changes to the members, the epochs and the identities.
    pub(super) version: u64,
}
