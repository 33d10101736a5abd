//! Decoding the 32 bytes of a key, or of half a signature.

use std::fmt::{self, Formatter};

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Has the form of `[u8; 32]`. Serde reads that in 32 separate calls, which are not inlined and
/// cost more than all the rest of an entry.
pub(crate) struct Array(pub(crate) [u8; 32]);

struct ArrayVisitor;

impl<'de> Deserialize<'de> for Array {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(32, ArrayVisitor)
    }
}

impl<'de> Visitor<'de> for ArrayVisitor {
    type Value = Array;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("32 bytes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Array, A::Error> {
        let mut bytes = [0; 32];
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = items.next_element()?.ok_or_else(|| Error::invalid_length(index, &self))?;
        }
        Ok(Array(bytes))
    }
}
