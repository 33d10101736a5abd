//! The two hashes by which people tell collections and their states apart.

use std::fmt::{self, Debug, Display, Formatter};
use std::str::FromStr;

use data_encoding::BASE32_DNSSEC;
use serde::{Deserialize, Serialize};

/// Text is not a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a hash is 52 base32 digits (0-9 and a-v)")]
pub struct NotAHash;

macro_rules! hash {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// As text it is 52 base32 digits, which a precision shortens: `{hash:.8}`.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name([u8; 32]);

        impl $name {
            /// The hash with these bytes.
            pub const fn from_bytes(bytes: [u8; 32]) -> Self {
                Self(bytes)
            }

            /// Its 32 bytes.
            pub const fn as_bytes(&self) -> &[u8; 32] {
                &self.0
            }
        }

        impl Display for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.pad(&BASE32_DNSSEC.encode(&self.0))
            }
        }

        impl Debug for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{self:.8}")
            }
        }

        impl FromStr for $name {
            type Err = NotAHash;

            fn from_str(text: &str) -> Result<Self, NotAHash> {
                let bytes = BASE32_DNSSEC.decode(text.as_bytes()).map_err(|_| NotAHash)?;
                bytes.try_into().map(Self).map_err(|_| NotAHash)
            }
        }
    };
}

hash! {
    /// The hash of a [`Definition`](super::Definition), which names the collection in packets.
    SliceHash
}

hash! {
    /// The hash of a replica's entries: two replicas hold the same ones when theirs are equal.
    RootHash
}
