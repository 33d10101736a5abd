//! Tests of private collections against those who hold every entry, or forge their own.

mod forgeries;
mod revocations;

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use namecast_forwarder::Instant;
use namecast_names::{Keypair, Name, Verifier};

use crate::collection::entry::Entry;
use crate::collection::{Definition, Limits, Replica};

static VERIFIER: LazyLock<Verifier> =
    LazyLock::new(|| Verifier::remembering(NonZeroUsize::new(1 << 12).unwrap()));

fn key(number: usize) -> Keypair {
    Keypair::from_secret([number as u8; 32])
}

/// A replica that reads with `key(number)`. The owner is number 0.
fn replica(number: usize, seed: u64) -> Replica {
    let definition = Definition::new("secret").with_owner(key(0).public()).with_privacy();
    let (now, holder, limits) = (Instant::ZERO, key(number).public(), Limits::default());
    let mut replica =
        Replica::new(now, definition, Name::EMPTY, holder, VERIFIER.clone(), limits, seed);
    replica.adopt(now, &key(number));
    replica
}

fn all(replica: &Replica) -> Vec<Entry> {
    replica.set.rows().map(|row| replica.read(row).unwrap()).collect()
}

/// Offers an entry as a peer would, without what its last holder has opened.
fn offer(to: &mut Replica, now: Instant, entry: &Entry) -> bool {
    let is_new = to.set.trie().get(&entry.id()).is_none();
    is_new && to.admit(now, Entry::new(to.slice(), entry.signed().clone()), None).unwrap()
}

/// Offers `entries` until no more of them is taken, and says whether any was.
fn offer_all(to: &mut Replica, now: Instant, entries: &[Entry]) -> bool {
    let mut pass = || entries.iter().filter(|entry| offer(to, now, entry)).count() > 0;
    let any = pass();
    while any && pass() {}
    to.advance(now);
    any
}
