//! Encryption. Every use of a cipher is in this module; `docs/protocol/private.md` has the bytes.
//!
//! A core has only a seeded generator, which is not fit for secrets. So each key and nonce is a
//! hash of a secret and of what it will protect, and stays safe whatever that generator gives.

mod object;
mod wrap;

use std::fmt::{self, Debug, Formatter};

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};

pub(crate) use self::object::{ObjectKey, ObjectOpener, ObjectSealer};
pub(crate) use self::wrap::Wrapped;

const NONCE: usize = 24;
const TAG: usize = 16;

/// A key that seals messages for all who share it, with XChaCha20-Poly1305.
///
/// Private collections and topics seal by themselves. This is for an application that shares a
/// secret in a way of its own. It does not show who sealed a message: that takes a signature.
#[derive(Clone)]
pub struct SealingKey {
    cipher: [u8; 32],
    nonces: [u8; 32],
}

impl SealingKey {
    /// How many bytes sealing adds.
    pub const OVERHEAD: usize = NONCE + TAG;

    /// The key that 32 secret, random bytes stand for.
    pub fn from_secret(secret: &[u8; 32]) -> Self {
        Self {
            cipher: blake3::derive_key("namecast cipher key", secret),
            nonces: blake3::derive_key("namecast nonce key", secret),
        }
    }

    /// Seals `message`, which then opens only with the same `context`.
    ///
    /// `salt` need not be secret or unique. If it repeats, all that shows is whether the same
    /// message was sealed again in the same context.
    pub fn seal(&self, context: &[u8], message: &[u8], salt: u64) -> Vec<u8> {
        let mut hasher = blake3::Hasher::new_keyed(&self.nonces);
        hasher.update(&salt.to_be_bytes()).update(&(context.len() as u64).to_be_bytes());
        let mut nonce = [0; NONCE];
        hasher.update(context).update(message).finalize_xof().fill(&mut nonce);
        [&nonce[..], &encrypt(&self.cipher, nonce, context, message)].concat()
    }

    /// The message, if `sealed` is whole and was sealed with this key and `context`.
    pub fn open(&self, context: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
        let (&nonce, ciphertext) = sealed.split_first_chunk()?;
        decrypt(&self.cipher, nonce, context, ciphertext)
    }
}

impl Debug for SealingKey {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("SealingKey").finish_non_exhaustive()
    }
}

fn encrypt(key: &[u8; 32], nonce: [u8; NONCE], aad: &[u8], msg: &[u8]) -> Vec<u8> {
    let sealed = XChaCha20Poly1305::new(key.into()).encrypt(&nonce.into(), Payload { msg, aad });
    sealed.expect("no message comes near the cipher's limit of 256 GiB")
}

fn decrypt(key: &[u8; 32], nonce: [u8; NONCE], aad: &[u8], msg: &[u8]) -> Option<Vec<u8>> {
    XChaCha20Poly1305::new(key.into()).decrypt(&nonce.into(), Payload { msg, aad }).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_opens_only_whole_and_with_its_key_and_context() {
        let key = SealingKey::from_secret(&[1; 32]);
        let sealed = key.seal(b"here", b"hello", 0);
        assert_eq!(sealed.len(), 5 + SealingKey::OVERHEAD);
        assert_eq!(key.open(b"here", &sealed).unwrap(), b"hello");
        assert_eq!(key.open(b"there", &sealed), None);
        assert_eq!(SealingKey::from_secret(&[2; 32]).open(b"here", &sealed), None);
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert_eq!([&changed, &sealed[..at]].map(|it| key.open(b"here", it)), [None, None]);
        }
    }

    #[test]
    fn a_repeated_salt_repeats_no_nonce() {
        let key = SealingKey::from_secret(&[1; 32]);
        let inputs = [("a", "bc", 0), ("ab", "c", 0), ("a", "bd", 0), ("a", "bc", 1)];
        let nonces = inputs.map(|(context, message, salt)| {
            key.seal(context.as_bytes(), message.as_bytes(), salt)[..NONCE].to_vec()
        });
        assert_eq!(std::collections::BTreeSet::from(nonces).len(), inputs.len());
    }
}
