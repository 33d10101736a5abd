//! What the rest of a node needs of a private collection's keys.

use bytes::Bytes;
use namecast_names::PublicKey;

use super::Replica;
use crate::collection::error::CollectionError;

impl Replica {
    /// Changes whenever the members, or the keys that this replica has, may have.
    pub(crate) fn members_version(&self) -> u64 {
        self.set.privacy.version + self.set.access_version()
    }

    /// Whether a write by `author` has to wait for a key.
    pub(crate) fn awaits_key(&self, author: PublicKey) -> bool {
        self.definition().is_private() && self.may_write(author) && self.set.current_key().is_err()
    }

    /// The name under which members meet for the private topic `name`.
    pub(crate) fn hide_topic(&self, name: &str) -> Option<String> {
        self.set.privacy.keyring.hide_topic(name)
    }

    /// Seals a value of a private topic with the present key.
    pub(crate) fn seal(
        &self,
        context: &[u8],
        value: &[u8],
        salt: u64,
    ) -> Result<Bytes, CollectionError> {
        Ok(self.set.current_key()?.seal(context, value, salt))
    }

    pub(crate) fn open(&self, context: &[u8], sealed: &[u8]) -> Option<Bytes> {
        self.set.privacy.keyring.open(context, sealed)
    }
}
