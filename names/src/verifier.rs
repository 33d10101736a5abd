//! Checking signatures.

use std::num::NonZeroUsize;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ed25519_dalek::VerifyingKey;
use lru::LruCache;

use crate::data::{Data, DataBuilder};
use crate::error::TooLarge;
use crate::key::{Keypair, PublicKey, Signature, in_role};
use crate::precomputed::FrequentKeys;

/// Checks Ed25519 signatures, strictly.
///
/// With its clones it keeps a table for each of up to 32 keys that sign often, 220 kB each. That
/// makes their checks faster, and changes no answer.
#[derive(Clone, Debug, Default)]
pub struct Verifier {
    passed: Option<Arc<Mutex<Memo>>>,
    frequent: Arc<Mutex<FrequentKeys>>,
}

/// The hashes of checks that passed.
type Memo = LruCache<blake3::Hash, ()>;

/// Data signed by the key in its own name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified {
    data: Data,
    author: PublicKey,
}

/// Why a signature is not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyError {
    /// The name has no key component.
    #[error("the name holds no key to check it with")]
    NoAuthor,
    /// The packet has another kind of signature.
    #[error("it is not signed with Ed25519")]
    NotEd25519,
    /// The signature does not match.
    #[error("the signature is not its author's")]
    Forged,
}

impl Verifier {
    /// A verifier that, with all its clones, remembers the last `capacity` checks that passed.
    pub fn remembering(capacity: NonZeroUsize) -> Self {
        Self { passed: Some(Arc::new(Mutex::new(LruCache::sparse(capacity)))), ..Self::default() }
    }

    /// Checks that the key in the Data's name signed it.
    pub fn verify(&self, data: Data) -> Result<Verified, VerifyError> {
        let author = data.name().author().ok_or(VerifyError::NoAuthor)?;
        let (signed, signature) = data.ed25519().ok_or(VerifyError::NotEd25519)?;
        self.check_raw(&author, signed, &signature)?;
        Ok(Verified { data, author })
    }

    /// Checks a signature made by [`Keypair::sign`].
    pub fn check(
        &self,
        key: &PublicKey,
        role: &str,
        message: &[u8],
        signature: &Signature,
    ) -> Result<(), VerifyError> {
        self.check_raw(key, &in_role(role, message), signature)
    }

    fn check_raw(&self, key: &PublicKey, bytes: &[u8], sig: &Signature) -> Result<(), VerifyError> {
        let Some(memo) = &self.passed else { return self.check_afresh(key, bytes, sig) };
        let mut hasher = blake3::Hasher::new();
        let check = hasher.update(key.as_bytes()).update(sig.as_bytes()).update(bytes).finalize();
        if lock(memo).get(&check).is_none() {
            self.check_afresh(key, bytes, sig)?;
            lock(memo).put(check, ());
        }
        Ok(())
    }

    fn check_afresh(
        &self,
        key: &PublicKey,
        bytes: &[u8],
        signature: &Signature,
    ) -> Result<(), VerifyError> {
        let precomputed = lock(&self.frequent).get(key);
        if let Some(key) = precomputed {
            return key.has_signed(bytes, signature).then_some(()).ok_or(VerifyError::Forged);
        }
        check_strictly(key, bytes, signature)?;
        lock(&self.frequent).on_passed(key);
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn check_strictly(key: &PublicKey, bytes: &[u8], signature: &Signature) -> Result<(), VerifyError> {
    let check = || {
        let signature = ed25519_dalek::Signature::from_slice(signature.as_bytes())?;
        VerifyingKey::from_bytes(key.as_bytes())?.verify_strict(bytes, &signature)
    };
    check().map_err(|_| VerifyError::Forged)
}

impl Verified {
    /// Signs Data, which then needs no check.
    ///
    /// # Panics
    ///
    /// If `key` is not the author in the Data's name.
    pub fn sign(builder: DataBuilder<'_>, key: &Keypair) -> Result<Self, TooLarge> {
        let (data, author) = (builder.sign(key)?, key.public());
        assert_eq!(data.name().author(), Some(author), "signing under another author's name");
        Ok(Self { data, author })
    }

    /// Who signed it.
    pub fn author(&self) -> PublicKey {
        self.author
    }

    /// The packet.
    pub fn into_data(self) -> Data {
        self.data
    }
}

impl Deref for Verified {
    type Target = Data;

    fn deref(&self) -> &Data {
        &self.data
    }
}
