//! How an object is named.

use std::fmt::{self, Debug, Formatter};

use namecast_names::{Component, Name, PublicKey};
use serde::{Deserialize, Serialize};

const OBJECT: Component = Component::keyword("object");

/// Says what an object is, and one node that holds it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectRef {
    /// The BLAKE3 hash of its bytes, as `b3sum` computes it.
    pub hash: [u8; 32],
    /// How many bytes it has.
    pub len: u64,
    /// The node to ask first. Any other holder serves the same bytes.
    pub holder: PublicKey,
}

/// What an object is, wherever it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ObjectId {
    pub(crate) hash: [u8; 32],
    pub(crate) len: u64,
}

/// A name is not an object's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "an object's name has the form /nc/key=<holder>/32=object/<hash>/v=<length>, \
     as `namecast put` prints it"
)]
pub struct NotAnObject;

impl ObjectRef {
    /// Its name: `<root>/<holder>/32=object/<hash in hex>/v=<length>`.
    pub fn name(&self, root: &Name) -> Name {
        let hash = blake3::Hash::from_bytes(self.hash).to_hex();
        Self::prefix(root, &self.holder).child(hash.as_str()).version(self.len)
    }

    /// The object that `name` names, under any root.
    pub fn from_name(name: &Name) -> Result<Self, NotAnObject> {
        let mut components = name.components();
        Self::read(&mut components).filter(|_| components.next().is_none()).ok_or(NotAnObject)
    }

    pub(crate) fn id(&self) -> ObjectId {
        ObjectId { hash: self.hash, len: self.len }
    }

    /// The prefix under which `holder` serves every object that it has.
    pub(crate) fn prefix(root: &Name, holder: &PublicKey) -> Name {
        root.child(holder).child(OBJECT)
    }

    /// Takes an object's name from the front of `components`.
    pub(super) fn read<'a>(components: &mut impl Iterator<Item = Component<'a>>) -> Option<Self> {
        let holder = components.find_map(Component::as_key)?;
        components.next().filter(|&word| word == OBJECT)?;
        let digits = components.next().filter(|hash| hash.kind() == Component::GENERIC)?;
        let hash = blake3::Hash::from_hex(digits.value()).ok()?.into();
        let len = components.next()?.as_number(Component::VERSION)?;
        Some(Self { hash, len, holder })
    }
}

impl ObjectId {
    pub(crate) fn at(self, holder: PublicKey) -> ObjectRef {
        ObjectRef { hash: self.hash, len: self.len, holder }
    }
}

impl Debug for ObjectRef {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let hash = blake3::Hash::from_bytes(self.hash).to_hex();
        write!(f, "object {hash:.8} of {} bytes at {:?}", self.len, self.holder)
    }
}
