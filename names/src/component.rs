//! One step of a name.

use crate::error::DecodeError;
use crate::key::PublicKey;
use crate::tlv::{self, Element};

/// A name component, borrowed from its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Component<'a> {
    pub(crate) kind: u16,
    pub(crate) value: &'a [u8],
}

impl<'a> Component<'a> {
    /// The SHA-256 digest of a whole Data packet.
    pub const DIGEST: u16 = 1;
    /// The SHA-256 digest of an Interest's parameters.
    pub const PARAMETERS_DIGEST: u16 = 2;
    /// Any bytes.
    pub const GENERIC: u16 = 8;
    /// A word that a protocol reserves, such as `32=after`.
    pub const KEYWORD: u16 = 32;
    /// A segment number.
    pub const SEGMENT: u16 = 50;
    /// A version number.
    pub const VERSION: u16 = 54;
    /// An Ed25519 public key.
    pub const KEY: u16 = 200;
    /// The random id that ends a feed's name.
    pub const RUN: u16 = 201;
    /// The hash of a collection's definition.
    pub const SLICE: u16 = 202;

    /// A component of any type from 1 to 65,535. The two digest types take 32 bytes.
    pub fn new(kind: u64, value: &'a [u8]) -> Result<Self, DecodeError> {
        match u16::try_from(kind) {
            Ok(0) | Err(_) => Err(DecodeError::Unexpected(kind)),
            Ok(Self::DIGEST | Self::PARAMETERS_DIGEST) if value.len() != 32 => {
                Err(DecodeError::Invalid(kind))
            }
            Ok(kind) => Ok(Self { kind, value }),
        }
    }

    /// A generic component.
    pub const fn generic(value: &'a [u8]) -> Self {
        Self { kind: Self::GENERIC, value }
    }

    /// A keyword component.
    pub const fn keyword(word: &'a str) -> Self {
        Self { kind: Self::KEYWORD, value: word.as_bytes() }
    }

    /// An implicit digest, which names one exact Data packet.
    pub const fn digest(digest: &'a [u8; 32]) -> Self {
        Self { kind: Self::DIGEST, value: digest }
    }

    /// A key component.
    pub const fn key(key: &'a PublicKey) -> Self {
        Self { kind: Self::KEY, value: key.as_bytes() }
    }

    /// A slice component.
    pub const fn slice(hash: &'a [u8; 32]) -> Self {
        Self { kind: Self::SLICE, value: hash }
    }

    /// Its type.
    pub const fn kind(self) -> u16 {
        self.kind
    }

    /// Its bytes.
    pub const fn value(self) -> &'a [u8] {
        self.value
    }

    /// Its number, if it has type `kind` and holds one in the shortest form.
    ///
    /// Longer forms do not count, so that one number has one name.
    pub fn as_number(self, kind: u16) -> Option<u64> {
        tlv::read_number(self.value)
            .filter(|&number| self.kind == kind && tlv::number_len(number) == self.value.len())
    }

    /// Its key, if it is a key component.
    pub fn as_key(self) -> Option<PublicKey> {
        let bytes = self.value.try_into().ok().filter(|_| self.kind == Self::KEY)?;
        Some(PublicKey::from_bytes(bytes))
    }

    pub(crate) fn from_element(element: Element<'a>) -> Result<Self, DecodeError> {
        Self::new(element.kind, element.value)
    }
}

impl<'a> From<&'a str> for Component<'a> {
    fn from(text: &'a str) -> Self {
        Self::generic(text.as_bytes())
    }
}

impl<'a> From<&'a PublicKey> for Component<'a> {
    fn from(key: &'a PublicKey) -> Self {
        Self::key(key)
    }
}
