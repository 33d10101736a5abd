//! One deadline for each of many things.

use std::collections::{BTreeMap, BTreeSet};

use crate::time::Instant;

/// Deadlines by key. Equal ones fall due in the order of their keys.
///
/// `I` is how a key's deadline is looked up, and is best left at its default.
#[derive(Debug)]
pub struct Timers<K, I = BTreeMap<K, Instant>> {
    by_key: I,
    by_time: BTreeSet<(Instant, K)>,
}

/// Timers for the keys of a slab. Each packet sets one, so they are looked up by position.
pub(crate) type SlabTimers = Timers<usize, Vec<Option<Instant>>>;

/// A map from keys to deadlines. It is not exported, so nothing else can implement it.
pub trait DeadlineIndex<K> {
    /// Sets or clears the deadline of `key`, and returns the old one.
    fn replace(&mut self, key: &K, deadline: Option<Instant>) -> Option<Instant>;
}

impl<K, I: Default> Default for Timers<K, I> {
    fn default() -> Self {
        Self { by_key: I::default(), by_time: BTreeSet::new() }
    }
}

impl<K: Ord + Clone, I: DeadlineIndex<K>> Timers<K, I> {
    /// Replaces or clears the deadline of `key`.
    pub fn set(&mut self, key: K, deadline: Option<Instant>) {
        let old = self.by_key.replace(&key, deadline);
        if old == deadline {
            return;
        }
        if let Some(old) = old {
            self.by_time.remove(&(old, key.clone()));
        }
        self.by_time.extend(deadline.map(|deadline| (deadline, key)));
    }

    /// The earliest deadline.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.by_time.first().map(|&(deadline, _)| deadline)
    }

    /// Takes every key that is due. One that is set again meanwhile waits for the next call.
    pub fn take_due(&mut self, now: Instant) -> Vec<K> {
        std::iter::from_fn(|| self.pop_due(now)).collect()
    }

    /// Takes the earliest key, if it is due.
    pub(crate) fn pop_due(&mut self, now: Instant) -> Option<K> {
        self.next_deadline().filter(|&deadline| deadline <= now)?;
        let (_, key) = self.by_time.pop_first()?;
        self.by_key.replace(&key, None);
        Some(key)
    }
}

impl<K: Ord> Timers<K> {
    /// Whether `key` has a deadline.
    pub fn is_set(&self, key: &K) -> bool {
        self.by_key.contains_key(key)
    }
}

impl<K: Ord + Clone> DeadlineIndex<K> for BTreeMap<K, Instant> {
    fn replace(&mut self, key: &K, deadline: Option<Instant>) -> Option<Instant> {
        match deadline {
            Some(deadline) => self.insert(key.clone(), deadline),
            None => self.remove(key),
        }
    }
}

impl DeadlineIndex<usize> for Vec<Option<Instant>> {
    fn replace(&mut self, &key: &usize, deadline: Option<Instant>) -> Option<Instant> {
        if key >= self.len() {
            self.resize(key + 1, None);
        }
        std::mem::replace(&mut self[key], deadline)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(mut timers: Timers<usize, impl DeadlineIndex<usize>>) {
        let at = Instant::from_micros;
        for (key, deadline) in [(7, 1), (3, 20), (5, 10), (0, 5), (7, 20), (9, 21)] {
            timers.set(key, Some(at(deadline)));
        }
        timers.set(0, None);
        assert_eq!(timers.next_deadline(), Some(at(10)));
        assert_eq!(timers.take_due(at(20)), [5, 3, 7]);
        timers.set(5, Some(at(10)));
        assert_eq!(timers.take_due(at(21)), [5, 9], "a key that fell due can be set as before");
        assert_eq!(timers.next_deadline(), None);
    }

    #[test]
    fn each_key_falls_due_once_at_its_last_deadline() {
        check(Timers::<usize>::default());
        check(SlabTimers::default());
    }
}
