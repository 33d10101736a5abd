//! A table that is searched by the prefixes of a name.

use namecast_names::Name;
use smallvec::SmallVec;

use crate::hash::{Map, map};

/// A hash map from names that knows how long its keys are, so that a search by prefix hashes only
/// the prefixes that could be there.
#[derive(Debug)]
pub(crate) struct PrefixMap<T> {
    entries: Map<Name, T>,
    /// How many keys have each length in bytes.
    lengths: Vec<u32>,
}

impl<T> PrefixMap<T> {
    pub(crate) fn new(seed: u64) -> Self {
        Self { entries: map(seed), lengths: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether any key is this many bytes long.
    pub(crate) fn has_length(&self, len: usize) -> bool {
        self.lengths.get(len).is_some_and(|&count| count > 0)
    }

    pub(crate) fn get(&self, name: &[u8]) -> Option<&T> {
        self.has_length(name.len()).then(|| self.entries.get(name))?
    }

    /// The entries for `name` and its ancestors, longest first.
    pub(crate) fn matches<'a>(&'a self, name: &'a Name) -> impl Iterator<Item = (&'a Name, &'a T)> {
        let mut prefixes = SmallVec::<[&[u8]; 8]>::new();
        if !self.entries.is_empty() {
            prefixes.extend(name.prefixes().filter(|prefix| self.has_length(prefix.len())));
        }
        prefixes.into_iter().rev().filter_map(|prefix| self.entries.get_key_value(prefix))
    }

    /// Every entry, in no particular order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Name, &T)> {
        self.entries.iter()
    }

    pub(crate) fn insert(&mut self, name: Name, value: T) {
        let len = name.as_bytes().len();
        if self.entries.insert(name, value).is_none() {
            self.lengths.resize(self.lengths.len().max(len + 1), 0);
            self.lengths[len] += 1;
        }
    }

    pub(crate) fn remove(&mut self, name: &[u8]) {
        if self.entries.remove(name).is_some() {
            self.lengths[name.len()] -= 1;
        }
    }
}
