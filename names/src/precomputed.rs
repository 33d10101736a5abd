//! Faster signature checks for the keys that sign most often.
//!
//! A strict check computes `s·B - k·A` from nothing, and most of its time goes to doubling points.
//! With the multiples of `B` and of the key `A` in tables, only additions are left.

use std::fmt::{self, Debug, Formatter};
use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::{EdwardsPoint, Scalar};
use lru::LruCache;
use sha2::{Digest, Sha512};

use crate::key::{PublicKey, Signature};

/// The checks that earn a key its table, which takes as long to make as about six of them.
const FREQUENT: u32 = 64;
const MAX_COUNTED: NonZeroUsize = NonZeroUsize::new(256).expect("not zero");
const MAX_TABLES: NonZeroUsize = NonZeroUsize::new(32).expect("not zero");

/// A table gives way to another only when it has gone unused for this many checks.
const UNUSED_FOR: u64 = 4096;

static BASEPOINT: LazyLock<Multiples<8>> = LazyLock::new(|| Multiples::of(ED25519_BASEPOINT_POINT));

pub(crate) struct FrequentKeys {
    passed: LruCache<PublicKey, u32>,
    /// Each with the value of `checks` at its last use.
    tables: LruCache<PublicKey, (Arc<PrecomputedKey>, u64)>,
    checks: u64,
}

pub(crate) struct PrecomputedKey {
    key: PublicKey,
    negated: Multiples<6>,
}

/// For each digit of a scalar in base `2^BITS`, the point times each value of that digit. Digits
/// are signed, which halves the table.
struct Multiples<const BITS: usize>(Vec<EdwardsPoint>);

impl Default for FrequentKeys {
    fn default() -> Self {
        let (passed, tables) = (LruCache::sparse(MAX_COUNTED), LruCache::sparse(MAX_TABLES));
        Self { passed, tables, checks: 0 }
    }
}

impl FrequentKeys {
    pub(crate) fn get(&mut self, key: &PublicKey) -> Option<Arc<PrecomputedKey>> {
        self.checks += 1;
        let (table, used) = self.tables.get_mut(key)?;
        *used = self.checks;
        Some(Arc::clone(table))
    }

    pub(crate) fn on_passed(&mut self, key: &PublicKey) {
        let passed = self.passed.get_or_insert_mut(*key, || 0);
        *passed = passed.saturating_add(1);
        let has_room = self.tables.len() < MAX_TABLES.get()
            || self.tables.peek_lru().is_some_and(|(_, (_, at))| self.checks - at > UNUSED_FOR);
        if *passed >= FREQUENT
            && has_room
            && let Some(table) = PrecomputedKey::new(*key)
        {
            self.passed.pop(key);
            self.tables.put(*key, (Arc::new(table), self.checks));
        }
    }
}

impl Debug for FrequentKeys {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("FrequentKeys").field("tables", &self.tables.len()).finish_non_exhaustive()
    }
}

impl PrecomputedKey {
    /// A key that no strict check accepts gets no table.
    fn new(key: PublicKey) -> Option<Self> {
        let point = CompressedEdwardsY(*key.as_bytes()).decompress()?;
        (!point.is_small_order()).then(|| Self { key, negated: Multiples::of(-point) })
    }

    /// Gives the answer of `ed25519_dalek::VerifyingKey::verify_strict`.
    pub(crate) fn has_signed(&self, message: &[u8], signature: &Signature) -> bool {
        let ([r, s], _) = signature.as_bytes().as_chunks::<32>() else { return false };
        let Some(s) = Scalar::from_canonical_bytes(*s).into_option() else { return false };
        let hash = Sha512::new().chain_update(r).chain_update(self.key.as_bytes());
        let k = Scalar::from_bytes_mod_order_wide(&hash.chain_update(message).finalize().into());
        let expected = BASEPOINT.times(&s) + self.negated.times(&k);
        // If the bytes are equal then `expected` is R, which spares decompressing that.
        expected.compress().as_bytes() == r && !expected.is_small_order()
    }
}

impl<const BITS: usize> Multiples<BITS> {
    /// A scalar has 253 bits, and signed digits carry into one more.
    const DIGITS: usize = 254_usize.div_ceil(BITS);
    const ROW: usize = 1 << (BITS - 1);

    fn of(mut point: EdwardsPoint) -> Self {
        let mut multiples = Vec::with_capacity(Self::DIGITS * Self::ROW);
        for _ in 0..Self::DIGITS {
            let row = std::iter::successors(Some(point), |sum| Some(sum + point));
            multiples.extend(row.take(Self::ROW));
            point = multiples[multiples.len() - 1] + multiples[multiples.len() - 1];
        }
        Self(multiples)
    }

    /// Its time depends on `scalar`, which is public in a signature check.
    fn times(&self, scalar: &Scalar) -> EdwardsPoint {
        let byte = |at: usize| usize::from(scalar.as_bytes().get(at).copied().unwrap_or(0));
        let (mut sum, mut carry) = (EdwardsPoint::default(), 0);
        for (bit, row) in (0..).step_by(BITS).zip(self.0.chunks(Self::ROW)) {
            let window = (byte(bit / 8) | byte(bit / 8 + 1) << 8) >> (bit % 8);
            let digit = window % (2 * Self::ROW) + carry;
            carry = usize::from(digit > Self::ROW);
            match digit % (2 * Self::ROW) {
                0 => {}
                digit if carry == 0 => sum += &row[digit - 1],
                digit => sum -= &row[2 * Self::ROW - digit - 1],
            }
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::constants::EIGHT_TORSION;
    use ed25519_dalek::VerifyingKey;

    use super::*;
    use crate::Keypair;

    fn scalar(seed: usize) -> Scalar {
        Scalar::from_bytes_mod_order(blake3::hash(&seed.to_le_bytes()).into())
    }

    /// Checks both ways, which must agree, and gives the answer.
    fn agreed(key: &PrecomputedKey, message: &[u8], signature: &[u8]) -> bool {
        let strict = VerifyingKey::from_bytes(key.key.as_bytes()).unwrap();
        let theirs = ed25519_dalek::Signature::from_slice(signature).unwrap();
        let ours = key.has_signed(message, &Signature::from_slice(signature).unwrap());
        assert_eq!(ours, strict.verify_strict(message, &theirs).is_ok(), "{signature:02x?}");
        ours
    }

    #[test]
    fn a_table_multiplies_as_the_curve_does() {
        let point = EdwardsPoint::mul_base(&scalar(0)) + EIGHT_TORSION[1];
        let table = Multiples::<6>::of(point);
        let edges = [0, 1, 32, 33, 64, 128, 129, u128::MAX].map(Scalar::from);
        for scalar in edges.into_iter().chain([-Scalar::ONE]).chain((1..200).map(scalar)) {
            assert_eq!(table.times(&scalar), point * scalar);
            assert_eq!(BASEPOINT.times(&scalar), EdwardsPoint::mul_base(&scalar));
        }
    }

    /// These are the signatures on which cofactored, lax and strict checks differ.
    #[test]
    fn points_of_mixed_and_small_order_get_the_strict_answer() {
        let (secret, mut answers) = (scalar(0), [0; 2]);
        for key_torsion in EIGHT_TORSION {
            let public = (EdwardsPoint::mul_base(&secret) + key_torsion).compress().0;
            let key = PrecomputedKey::new(PublicKey::from_bytes(public)).unwrap();
            let nonces = (1..8).map(scalar).chain([Scalar::ZERO]);
            for (nonce, torsion) in nonces.flat_map(|it| EIGHT_TORSION.map(|point| (it, point))) {
                let r = (EdwardsPoint::mul_base(&nonce) + torsion).compress().0;
                let hash = Sha512::digest([&r[..], &public, b"text"].concat());
                let s = nonce + Scalar::from_bytes_mod_order_wide(&hash.into()) * secret;
                let passes = agreed(&key, b"text", &[r, s.to_bytes()].concat());
                assert!(!(passes && nonce == Scalar::ZERO), "R has small order");
                answers[usize::from(passes)] += 1;
            }
            assert!(PrecomputedKey::new(PublicKey::from_bytes(key_torsion.compress().0)).is_none());
        }
        assert!(answers.iter().all(|&count| count > 30), "{answers:?}");
    }

    #[test]
    fn no_changed_bit_passes_nor_a_scalar_beyond_the_order() {
        let author = Keypair::from_secret([1; 32]);
        let key = PrecomputedKey::new(author.public()).unwrap();
        let (message, good) =
            (crate::key::in_role("a", b"b"), author.sign("a", b"b").as_bytes().to_vec());
        assert!(agreed(&key, &message, &good));
        for bit in 0..512 {
            let mut changed = good.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            assert!(!agreed(&key, &message, &changed));
        }
        // Adds the group's order to s: one less than that, and a first carry.
        let (mut unreduced, mut carry) = (good, 1);
        for (byte, order) in unreduced[32..].iter_mut().zip((-Scalar::ONE).to_bytes()) {
            [*byte, carry] = (u16::from(*byte) + u16::from(order) + u16::from(carry)).to_le_bytes();
        }
        assert!(!agreed(&key, &message, &unreduced));
    }

    #[test]
    fn tables_are_bounded_and_only_an_unused_one_gives_way() {
        let keys: Vec<_> = (0..40).map(|seed| Keypair::from_secret([seed; 32]).public()).collect();
        let mut frequent = FrequentKeys::default();
        let mut check = |keys: &[PublicKey], rounds| {
            for key in std::iter::repeat_n(keys, rounds).flatten() {
                if frequent.get(key).is_none() {
                    frequent.on_passed(key);
                }
            }
            keys.iter().filter(|key| frequent.tables.contains(*key)).count()
        };
        assert_eq!(check(&keys, 63), 0);
        assert_eq!(check(&keys, 200), 32);
        assert_eq!(check(&keys[32..], 1), 0);
        assert_eq!(check(&keys[32..], 600), 8);
    }
}
