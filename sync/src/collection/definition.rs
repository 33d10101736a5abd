//! What a collection is, apart from what it holds.

use std::time::Duration;

use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};

use super::entry::{Body, Entry};
use super::error::{CollectionError, MAX_EXTENSIONS, MAX_NAME, MAX_PATH, MAX_VALUE, MIN_RETENTION};
use super::hash::SliceHash;
use super::private::{CONTROL, MAX_SEALED, MAX_UNSEALED, PRIVATE, SEALED, TERMS};
use crate::payload::{self, Extensible, Extensions};

/// The extension that lets a collection's logs be trimmed. It is empty.
const TRIMMABLE: u64 = 171;

/// A collection's name and rules. Two definitions that differ in anything are two collections.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Definition {
    name: String,
    owner: Option<PublicKey>,
    retention_ms: Option<u64>,
    witnesses: bool,
    position: Extensible<u64>,
}

impl Definition {
    /// The default definition: anyone may write, and entries stay until their authors remove them.
    pub fn new(name: &str) -> Self {
        let name = name.to_owned();
        Self { name, owner: None, retention_ms: None, witnesses: false, position: None.into() }
    }

    /// Lets only `owner`, and those whom it grants, write.
    #[must_use]
    pub fn with_owner(self, owner: PublicKey) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// Makes each entry expire this long after its author last rewrote it. A replica rewrites its
    /// own authors' entries for as long as they stay.
    #[must_use]
    pub fn with_retention(self, retention: Duration) -> Self {
        Self { retention_ms: Some(retention.as_millis().try_into().unwrap_or(u64::MAX)), ..self }
    }

    /// Lets any writer remove the entry of an author that has vanished.
    #[must_use]
    pub fn with_witnesses(self) -> Self {
        Self { witnesses: true, ..self }
    }

    /// Seals its paths, values and objects, so that only the owner and those whom it admits can
    /// read them. It needs an [owner](Self::with_owner).
    #[must_use]
    pub fn with_privacy(self) -> Self {
        self.with_flag(PRIVATE)
    }

    /// Lets its owner, or without one anybody, [trim](crate::Collection::trim) its logs. The first
    /// release cannot join such a collection, and it cannot have a retention.
    #[must_use]
    pub fn with_trimming(self) -> Self {
        self.with_flag(TRIMMABLE)
    }

    /// Sets its place on the ring of rendezvous routers. Nearby collections share paths.
    #[must_use]
    pub fn with_position(self, position: u64) -> Self {
        Self { position: Extensible { value: Some(position), ..self.position }, ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The key that decides who writes, if not everyone may.
    pub fn owner(&self) -> Option<PublicKey> {
        self.owner
    }

    /// How long an entry outlives its last rewrite, if not for ever.
    pub fn retention(&self) -> Option<Duration> {
        self.retention_ms.map(Duration::from_millis)
    }

    /// Whether a writer may remove the entry of an author that has vanished.
    pub fn allows_witnesses(&self) -> bool {
        self.witnesses
    }

    /// Whether the oldest lines of its logs can be removed.
    pub fn allows_trimming(&self) -> bool {
        self.extensions().get(TRIMMABLE).is_some()
    }

    /// Whether only its members can read it.
    pub fn is_private(&self) -> bool {
        self.extensions().get(PRIVATE).is_some()
    }

    /// Its place on the ring: the start of its slice hash, unless one was set.
    pub fn position(&self) -> u64 {
        let from_hash = || u64::from_be_bytes(self.slice().as_bytes().as_chunks().0[0]);
        self.position.value.unwrap_or_else(from_hash)
    }

    /// The hash that names it in packets.
    pub fn slice(&self) -> SliceHash {
        let mut hasher = blake3::Hasher::new();
        hasher.update(b"namecast slice\0").update(&payload::encode(self));
        SliceHash::from_bytes(hasher.finalize().into())
    }

    /// Checks that it is within its limits, and that this version can follow its rules.
    pub fn check(&self) -> Result<(), CollectionError> {
        self.check_limits()?;
        self.extensions().check(&[PRIVATE, TRIMMABLE])?;
        if self.allows_trimming() && self.retention().is_some() {
            return Err(CollectionError::TrimmedAndRetained);
        }
        if self.is_private() && self.owner.is_none() {
            Err(CollectionError::NoOwner)
        } else {
            Ok(())
        }
    }

    /// Whether `entry` could belong to this collection, given the right grants.
    pub(super) fn allows(&self, entry: &Entry) -> bool {
        let (header, owner) = (entry.header(), self.owner());
        let (is_private, by_owner) = (self.is_private(), owner == Some(header.author));
        let fits = if header.is_control() {
            by_owner && entry.control().is_some()
        } else if entry.is_grant() {
            let by_ticket = owner.is_some() && *entry.body() == Body::Writer;
            (by_owner || by_ticket) && is_private == entry.terms().is_some()
        } else {
            // The slots of control entries are for those alone.
            !(is_private && header.path.contains('/'))
        };
        let may_witness = |key| match entry.is_line() {
            true => self.check_trimmer(key).is_ok(),
            false => self.allows_witnesses(),
        };
        // A sealed value may use the room that its short path leaves.
        let spare = if is_private { MAX_PATH.saturating_sub(header.path.len()) } else { 0 };
        fits && entry.is_well_formed(MAX_SEALED.min(MAX_VALUE + spare))
            && (entry.witness().is_none_or(may_witness))
    }

    /// Whether `key` may trim, if it may write.
    pub(super) fn check_trimmer(&self, key: PublicKey) -> Result<(), CollectionError> {
        match self.owner {
            _ if !self.allows_trimming() => Err(CollectionError::NotTrimmable),
            Some(owner) if owner != key => Err(CollectionError::NotTheTrimmer(key)),
            _ => Ok(()),
        }
    }

    /// Flags stand in the order of their types, so that the order of the calls does not matter.
    fn with_flag(mut self, flag: u64) -> Self {
        self.position.extensions = self.extensions().with_in_order(flag);
        self
    }

    /// The types of extension that this version knows in the collection's entries.
    pub(super) fn entry_extensions(&self) -> &'static [u64] {
        if self.is_private() { &[SEALED, CONTROL, TERMS] } else { &[] }
    }

    /// The most bytes of a value at `path` that need no object.
    pub(crate) fn max_inline(&self, path: &str) -> usize {
        let sealed = self.is_private().then(|| MAX_UNSEALED.saturating_sub(path.len()));
        sealed.map_or(MAX_VALUE, |sealed| sealed.min(MAX_VALUE))
    }

    /// What later versions have added. Only a collection that has some may hold entries that do.
    pub(crate) fn extensions(&self) -> &Extensions {
        &self.position.extensions
    }

    /// All that a node needs to know in order to pass on its adverts.
    pub(crate) fn check_limits(&self) -> Result<(), CollectionError> {
        let extensions = self.extensions().as_bytes().len();
        if extensions > MAX_EXTENSIONS {
            return Err(CollectionError::Extensions(extensions));
        }
        if !(1..=MAX_NAME).contains(&self.name.len()) {
            return Err(CollectionError::Name(self.name.len()));
        }
        let short = self.retention().filter(|&retention| retention < MIN_RETENTION);
        short.map_or(Ok(()), |retention| Err(CollectionError::Retention(retention)))
    }
}

impl From<&str> for Definition {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}
