//! The dead nonce list: Interests that have left the PIT, remembered so that they cannot loop.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::time::Duration;

use foldhash::fast::FixedState;
use namecast_names::Name;

use crate::time::Instant;

/// The most nonces in one generation. A flood only makes generations turn over sooner.
const GENERATION: usize = 100_000;

/// Hashes of names with their nonces, kept in two generations.
#[derive(Debug)]
pub(crate) struct DeadNonces {
    hasher: FixedState,
    young: HashSet<u64, FixedState>,
    old: HashSet<u64, FixedState>,
    turned: Instant,
}

impl DeadNonces {
    /// How long a nonce is remembered at least: longer than any loop takes.
    pub(crate) const LIFETIME: Duration = Duration::from_secs(6);

    pub(crate) fn new(seed: u64) -> Self {
        let hasher = FixedState::with_seed(seed);
        Self { hasher, young: HashSet::default(), old: HashSet::default(), turned: Instant::ZERO }
    }

    pub(crate) fn contains(&self, name: &Name, nonce: u32) -> bool {
        let hash = self.hasher.hash_one((name, nonce));
        self.young.contains(&hash) || self.old.contains(&hash)
    }

    pub(crate) fn insert(&mut self, now: Instant, name: &Name, nonce: u32) {
        if self.young.len() >= GENERATION || now - self.turned >= Self::LIFETIME {
            self.old = std::mem::take(&mut self.young);
            self.turned = now;
        }
        self.young.insert(self.hasher.hash_one((name, nonce)));
    }
}
