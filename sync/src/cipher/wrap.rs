//! Wrapping a secret for the holder of an author key, with HPKE (RFC 9180).
//!
//! A member is known only by its Ed25519 key, so that key's X25519 form is the recipient.

use chacha20::ChaCha20Rng;
use ed25519_dalek::{SigningKey, VerifyingKey};
use hpke::aead::ChaCha20Poly1305;
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256 as Kem;
use hpke::rand_core::SeedableRng;
use hpke::{Deserializable, OpModeR, OpModeS, Serializable};
use namecast_names::{Keypair, PublicKey};
use serde::{Deserialize, Serialize};

use super::TAG;

/// 32 secret bytes that one key can unwrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Wrapped {
    encapsulated: [u8; 32],
    ciphertext: [u8; 32],
    tag: [u8; TAG],
}

impl Wrapped {
    /// This fails if `recipient` is no key that anyone can hold.
    pub(crate) fn new(secret: &[u8; 32], recipient: PublicKey, info: &[u8]) -> Option<Self> {
        let point = VerifyingKey::from_bytes(recipient.as_bytes()).ok()?.to_montgomery();
        // Whoever can compute the ephemeral key knows the secret already.
        let seed = [secret, recipient.as_bytes(), info].concat();
        let mut rng = ChaCha20Rng::from_seed(blake3::derive_key("namecast wrap seed", &seed));
        let (encapsulated, sealed) =
            hpke::single_shot_seal_with_rng::<ChaCha20Poly1305, HkdfSha256, Kem>(
                &OpModeS::Base,
                &Deserializable::from_bytes(point.as_bytes()).ok()?,
                info,
                secret,
                &[],
                &mut rng,
            )
            .ok()?;
        let (&ciphertext, tag) = sealed.split_first_chunk()?;
        let encapsulated = encapsulated.to_bytes().into();
        Some(Self { encapsulated, ciphertext, tag: tag.try_into().ok()? })
    }

    pub(crate) fn open(&self, recipient: &Keypair, info: &[u8]) -> Option<[u8; 32]> {
        let scalar = SigningKey::from_bytes(&recipient.secret()).to_scalar_bytes();
        let secret = hpke::single_shot_open::<ChaCha20Poly1305, HkdfSha256, Kem>(
            &OpModeR::Base,
            &Deserializable::from_bytes(&scalar).ok()?,
            &Deserializable::from_bytes(&self.encapsulated).ok()?,
            info,
            &[&self.ciphertext[..], &self.tag].concat(),
            &[],
        );
        secret.ok()?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_its_recipient_unwraps_a_secret() {
        let [recipient, other] = [1, 2].map(|seed| Keypair::from_secret([seed; 32]));
        let wrapped = Wrapped::new(&[7; 32], recipient.public(), b"here").unwrap();
        assert_eq!(wrapped.open(&recipient, b"here"), Some([7; 32]));
        assert_eq!(wrapped.open(&recipient, b"there"), None);
        assert_eq!(wrapped.open(&other, b"here"), None);
    }

    #[test]
    fn nothing_is_wrapped_for_a_point_of_low_order() {
        assert_eq!(Wrapped::new(&[7; 32], PublicKey::from_bytes([0; 32]), b""), None);
    }
}
