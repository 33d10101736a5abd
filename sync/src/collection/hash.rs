//! The two hashes by which people tell collections and their states apart.

use std::fmt::{self, Debug, Display, Formatter};

use data_encoding::BASE32_DNSSEC;
use serde::{Deserialize, Serialize};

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
