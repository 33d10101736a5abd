//! Deadlines, earliest first.

use std::collections::BTreeSet;

use crate::time::Instant;

/// At most one deadline for each key. The key's owner keeps a copy, by which it is found again.
#[derive(Debug)]
pub(crate) struct Timers<K>(BTreeSet<(Instant, K)>);

impl<K> Default for Timers<K> {
    fn default() -> Self {
        Self(BTreeSet::new())
    }
}

impl<K: Ord + Clone> Timers<K> {
    /// Moves `key`'s deadline, and its owner's copy `armed`, to `deadline`.
    pub(crate) fn set(&mut self, key: K, armed: &mut Option<Instant>, deadline: Option<Instant>) {
        if *armed == deadline {
            return;
        }
        if let Some(old) = std::mem::replace(armed, deadline) {
            self.0.remove(&(old, key.clone()));
        }
        self.0.extend(deadline.map(|at| (at, key)));
    }

    pub(crate) fn next(&self) -> Option<Instant> {
        self.0.first().map(|&(at, _)| at)
    }

    /// A key whose deadline has come. It stays due until its deadline is set again.
    pub(crate) fn due(&self, now: Instant) -> Option<K> {
        self.0.first().filter(|(at, _)| *at <= now).map(|(_, key)| key.clone())
    }
}
