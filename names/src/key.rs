//! Ed25519 keys and signatures.

use std::fmt::{self, Debug, Display, Formatter};
use std::str::FromStr;
use std::sync::Arc;

use data_encoding::Encoding;
use ed25519_dalek::{Signer, SigningKey};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::array::Array;

/// Lower case without padding, so that a key survives URIs, shells and double clicks.
pub(crate) static BASE32: Encoding = data_encoding::BASE32_DNSSEC;

/// The public half of an Ed25519 key: the name of an author or a node.
///
/// As text it is 52 base32 digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PublicKey([u8; 32]);

/// Text is not a public key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a key is 52 base32 digits (0-9 and a-v), as `namecast key show` prints it")]
pub struct KeyError;

impl PublicKey {
    /// Any 32 bytes. If they are no valid key, no signature verifies under them.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Its 32 bytes.
    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// A precision shortens it: `{key:.8}`.
impl Display for PublicKey {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&BASE32.encode(&self.0))
    }
}

impl Debug for PublicKey {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "key={self:.8}")
    }
}

impl FromStr for PublicKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        // As `$(cat FILE)` gives it, from any editor.
        let text = text.trim_start_matches('\u{feff}').trim();
        let digits = text.strip_prefix("key=").unwrap_or(text);
        let bytes = BASE32.decode(digits.as_bytes()).map_err(|_| KeyError)?;
        bytes.try_into().map(Self).map_err(|_| KeyError)
    }
}

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for PublicKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
        } else {
            Array::deserialize(deserializer).map(|Array(bytes)| Self(bytes))
        }
    }
}

/// An Ed25519 key that can sign. Cloning one shares it.
#[derive(Clone)]
pub struct Keypair(Arc<SigningKey>);

impl Keypair {
    /// The key that 32 secret, random bytes stand for.
    pub fn from_secret(secret: [u8; 32]) -> Self {
        Self(Arc::new(SigningKey::from_bytes(&secret)))
    }

    /// The secret, for storing.
    pub fn secret(&self) -> [u8; 32] {
        self.0.to_bytes()
    }

    /// The public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    /// Signs `message` for one `role`, such as `"namecast entry"`. The signature is good for no
    /// other role, and for no packet.
    pub fn sign(&self, role: &str, message: &[u8]) -> Signature {
        self.sign_raw(&in_role(role, message))
    }

    pub(crate) fn sign_raw(&self, bytes: &[u8]) -> Signature {
        let signature = self.0.sign(bytes);
        Signature([*signature.r_bytes(), *signature.s_bytes()])
    }
}

impl Debug for Keypair {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Keypair").field(&self.public()).finish()
    }
}

/// No signed part of a packet, nor of a TLS handshake, starts with a zero.
pub(crate) fn in_role(role: &str, message: &[u8]) -> Vec<u8> {
    [&[0], role.as_bytes(), &[0], message].concat()
}

/// An Ed25519 signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Signature(#[serde(deserialize_with = "halves")] [[u8; 32]; 2]);

fn halves<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[[u8; 32]; 2], D::Error> {
    <[Array; 2]>::deserialize(deserializer).map(|[Array(r), Array(s)]| [r, s])
}

impl Signature {
    /// The signature in `bytes`, if they are 64.
    pub fn from_slice(bytes: &[u8]) -> Option<Self> {
        match bytes.as_chunks() {
            (&[r, s], []) => Some(Self([r, s])),
            _ => None,
        }
    }

    /// Its 64 bytes.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }
}
