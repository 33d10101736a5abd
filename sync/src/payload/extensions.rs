//! The parts that later versions add to a structure.

use std::fmt::{self, Debug, Formatter};

use bytes::Bytes;
use namecast_names::tlv::{Element, Reader, Writer};
use serde::de::{Deserializer, Error};
use serde::{Deserialize, Serialize, Serializer};

use super::PayloadError;

/// Parts that follow a structure's own fields: a run of NDN TLV elements, kept as received.
///
/// As in NDN, a part is *critical* if its type is odd or at most 31. A reader that does not know
/// a critical part must leave the whole structure alone. It skips any other.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extensions(Box<[u8]>);

/// Something has a critical part that this version does not know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, thiserror::Error)]
#[error("this needs a newer Namecast")]
#[non_exhaustive]
pub struct NeedsNewer;

impl Extensions {
    /// Reads whole elements, which must take up all of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, PayloadError> {
        match Reader::new(bytes).find_map(Result::err) {
            Some(error) => Err(PayloadError(format!("in its extensions, {error}"))),
            None => Ok(Self(bytes.into())),
        }
    }

    /// The elements, end to end.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Fails if any part is critical, and its type is not among those that the reader `knows`.
    pub fn check(&self, knows: &[u64]) -> Result<(), NeedsNewer> {
        let unknown = |part: Element| part.is_critical() && !knows.contains(&part.kind);
        if self.parts().any(unknown) { Err(NeedsNewer) } else { Ok(()) }
    }

    /// The value of the first part of this type.
    pub fn get(&self, kind: u64) -> Option<&[u8]> {
        self.parts().find(|part| part.kind == kind).map(|part| part.value)
    }

    /// These parts, and then one more.
    #[must_use]
    pub fn with(&self, kind: u64, value: &[u8]) -> Self {
        Self(Writer::default().raw(&self.0).element(kind, value).as_bytes().into())
    }

    /// These parts with an empty one of this type, before any of a higher type, unless it is there.
    pub(crate) fn with_in_order(&self, kind: u64) -> Self {
        if self.get(kind).is_some() {
            return self.clone();
        }
        let before = self.parts().take_while(|part| part.kind < kind).map(|part| part.wire.len());
        let (before, after) = self.0.split_at(before.sum());
        Self(Writer::default().raw(before).element(kind, &[]).raw(after).as_bytes().into())
    }

    fn parts(&self) -> impl Iterator<Item = Element<'_>> {
        Reader::new(&self.0).flatten()
    }
}

impl Debug for Extensions {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.parts().map(|part| part.kind)).finish()
    }
}

impl Serialize for Extensions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Extensions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Bytes::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
