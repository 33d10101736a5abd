//! The answer to a fetch, whose signatures may be checked before its replica takes it.

use namecast_names::{Data, Name, Verifier};

use super::fetch::{FetchAnswer, MAX_PARTS, Part};
use super::hash::SliceHash;
use super::record::WireEntry;
use super::walk::WalkError;
use crate::payload;
use crate::trie::Hash;

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) slice: SliceHash,
    pub(super) name: Name,
    pub(super) parts: Result<FetchAnswer, WalkError>,
    /// The ids of the entries whose signatures have passed. An id covers the signature.
    pub(super) genuine: Vec<Hash>,
}

impl Answer {
    pub(crate) fn decode(slice: SliceHash, data: &Data) -> Self {
        let parts = payload::decode(&data.content()).map_err(|_| WalkError::Invalid);
        Self { slice, name: data.name().clone(), parts, genuine: Vec::new() }
    }

    pub(crate) fn signatures(&self) -> usize {
        self.entries().count()
    }

    /// Checks its entries up to the first false one, which the replica then finds for itself.
    pub(crate) fn check(self, verifier: &Verifier) -> Self {
        let entries = self.entries().take(MAX_PARTS);
        let entries = entries.map(|wire| wire.clone().open(self.slice).0);
        let genuine = entries.take_while(|entry| entry.verify(self.slice, verifier));
        Self { genuine: genuine.map(|entry| entry.id()).collect(), ..self }
    }

    fn entries(&self) -> impl Iterator<Item = &WireEntry> {
        self.parts.iter().flatten().flatten().filter_map(|part| match part {
            Part::Entry(wire) => Some(&**wire),
            Part::Node(_) | Part::Symbols(..) => None,
        })
    }
}
