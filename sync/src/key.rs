//! New keys, from the system's randomness.

use namecast_names::Keypair;

/// A new key from the system's randomness.
///
/// # Panics
///
/// If the system has no source of randomness.
pub fn generate_key() -> Keypair {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).expect("the system has a source of randomness");
    Keypair::from_secret(secret)
}
