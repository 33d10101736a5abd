//! An author key as text, sealed with a passphrase. `docs/protocol/private.md` has the bytes.

use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result, anyhow, ensure};
use argon2::{Algorithm, Argon2, Params, Version};
use data_encoding::BASE32_DNSSEC;
use namecast::payload::NeedsNewer;
use namecast::{Keypair, SealingKey};

const PREFIX: &str = "namecast-key:";
/// It stands for the costs below too, so that no file can ask for more memory.
const VERSION: u8 = 1;
const CONTEXT: &[u8] = b"namecast exported key";
/// The bytes of hash at the end, which tell a bad paste from a wrong passphrase.
const CHECKSUM: usize = 4;

/// RFC 9106's choice for machines with little memory.
const MEMORY_KIB: u32 = 64 << 10;
const PASSES: u32 = 3;
const LANES: u32 = 4;

pub(crate) struct SealedKey {
    salt: [u8; 16],
    ciphertext: Vec<u8>,
}

impl SealedKey {
    pub(crate) fn seal(key: &Keypair, passphrase: &str) -> Result<Self> {
        let mut salt = [0; 16];
        getrandom::fill(&mut salt)?;
        Self::seal_with(salt, key, passphrase)
    }

    /// Ignores white space, which mail and chat put into long words, and a byte-order mark.
    pub(crate) fn parse(text: &[u8]) -> Result<Self> {
        let mut text = String::from_utf8_lossy(text).into_owned();
        text.retain(|c| !c.is_whitespace() && c != '\u{feff}');
        let digits = text.strip_prefix(PREFIX).with_context(|| {
            format!("`namecast key export` prints UTF-8 text that starts with `{PREFIX}`")
        })?;
        let damaged = "the key is cut short or mistyped; copy all of it again";
        let bytes = BASE32_DNSSEC.decode(digits.as_bytes()).ok().context(damaged)?;
        let whole = bytes.split_last_chunk().filter(|(body, sum)| checksum(body) == **sum);
        let (&version, fields) = whole.and_then(|(body, _)| body.split_first()).context(damaged)?;
        ensure!(version == VERSION, NeedsNewer::default());
        let (&salt, ciphertext) = fields.split_first_chunk().context(damaged)?;
        Ok(Self { salt, ciphertext: ciphertext.to_vec() })
    }

    pub(crate) fn open(&self, passphrase: &str) -> Result<Keypair> {
        let secret = stretch(passphrase, &self.salt)?.open(CONTEXT, &self.ciphertext);
        let secret = secret.and_then(|secret| secret.try_into().ok());
        Ok(Keypair::from_secret(secret.context("wrong passphrase")?))
    }

    fn seal_with(salt: [u8; 16], key: &Keypair, passphrase: &str) -> Result<Self> {
        Ok(Self { salt, ciphertext: stretch(passphrase, &salt)?.seal(CONTEXT, &key.secret(), 0) })
    }
}

impl Display for SealedKey {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut bytes = [&[VERSION][..], &self.salt, &self.ciphertext].concat();
        bytes.extend(checksum(&bytes));
        write!(f, "{PREFIX}{}", BASE32_DNSSEC.encode(&bytes))
    }
}

fn stretch(passphrase: &str, salt: &[u8]) -> Result<SealingKey> {
    let mut secret = [0; 32];
    Params::new(MEMORY_KIB, PASSES, LANES, None)
        .map(|params| Argon2::new(Algorithm::Argon2id, Version::V0x13, params))
        .and_then(|argon2| argon2.hash_password_into(passphrase.as_bytes(), salt, &mut secret))
        .map_err(|error| anyhow!("cannot use the passphrase: {error}"))?;
    Ok(SealingKey::from_secret(&secret))
}

fn checksum(body: &[u8]) -> [u8; CHECKSUM] {
    blake3::hash(body).as_bytes().as_chunks().0[0]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_documented_vector_is_the_real_text_and_any_cut_of_it_is_noticed() {
        let key = Keypair::from_secret([1; 32]);
        let text = SealedKey::seal_with([5; 16], &key, "open sesame").unwrap().to_string();
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/protocol/private.md");
        let page = std::fs::read_to_string(path).unwrap();
        assert!(page.contains(&text), "the page should have {text}");
        assert!((0..text.len()).all(|len| SealedKey::parse(&text.as_bytes()[..len]).is_err()));
    }
}
