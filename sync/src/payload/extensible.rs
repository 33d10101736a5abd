//! Room for extensions in a structure that other bytes follow.

use std::fmt::{self, Formatter};
use std::marker::PhantomData;

use serde::de::value::EnumAccessDeserializer;
use serde::de::{Deserializer, EnumAccess, Error, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use super::Extensions;

/// By this name our own decoder knows to read an option whose tag may be 2.
pub(super) const NAME: &str = "namecast::Extensible";

/// A structure's last field, which is optional, and the structure's extensions.
///
/// Without extensions it is a plain option in every serde format, so a structure keeps the bytes,
/// and with them the hash, that it had before it could grow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Extensible<T> {
    pub(crate) value: Option<T>,
    pub(crate) extensions: Extensions,
}

#[derive(Serialize, Deserialize)]
enum Tagged<T, E> {
    None,
    Some(T),
    Extended(Option<T>, E),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Readable<T> {
    Plain(Option<T>),
    Tagged(Tagged<T, Extensions>),
}

impl<T> From<Option<T>> for Extensible<T> {
    fn from(value: Option<T>) -> Self {
        Self { value, extensions: Extensions::default() }
    }
}

impl<T: Serialize> Serialize for Extensible<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.extensions.is_empty() {
            return self.value.serialize(serializer);
        }
        Tagged::Extended(self.value.as_ref(), &self.extensions).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Extensible<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.deserialize_newtype_struct(NAME, ReadableVisitor(PhantomData))? {
            Readable::Plain(value) => Ok(value.into()),
            Readable::Tagged(Tagged::None) => Ok(None.into()),
            Readable::Tagged(Tagged::Some(value)) => Ok(Some(value).into()),
            Readable::Tagged(Tagged::Extended(_, extensions)) if extensions.is_empty() => {
                Err(D::Error::custom("the extensions that it announces are empty"))
            }
            Readable::Tagged(Tagged::Extended(value, extensions)) => Ok(Self { value, extensions }),
        }
    }
}

struct ReadableVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ReadableVisitor<T> {
    type Value = Readable<T>;

    fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("an optional value, with or without extensions")
    }

    /// Our own decoder calls this.
    fn visit_enum<A: EnumAccess<'de>>(self, variant: A) -> Result<Self::Value, A::Error> {
        Tagged::deserialize(EnumAccessDeserializer::new(variant)).map(Readable::Tagged)
    }

    /// Any other format calls this.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Self::Value, D::Error> {
        if inner.is_human_readable() {
            Readable::deserialize(inner)
        } else {
            Option::deserialize(inner).map(Readable::Plain)
        }
    }
}
