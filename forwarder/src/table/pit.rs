//! The pending Interest table: who waits for what, and who was asked.

use std::ops::{Index, IndexMut};

use bytes::Bytes;
use namecast_names::{Component, Data, Interest, NackReason, Name};
use slab::Slab;
use smallvec::SmallVec;

use super::prefix_map::PrefixMap;
use super::quota::Quota;
use crate::face::FaceId;
use crate::time::Instant;
use crate::timers::SlabTimers;

/// The bytes that an implicit digest adds to a name.
const DIGEST_LEN: usize = 34;

/// An entry's name is copied out of an Interest larger than this, which it might outlive.
const LARGE_INTEREST: usize = 256;

/// Interests share an entry when their name, CanBePrefix and MustBeFresh are equal.
#[derive(Debug)]
pub(crate) struct Pit {
    entries: Slab<PitEntry>,
    /// The entries' keys, by CanBePrefix, then MustBeFresh, then name.
    index: [[PrefixMap<usize>; 2]; 2],
    timers: SlabTimers,
    quota: Quota,
}

#[derive(Debug)]
pub(crate) struct PitEntry {
    pub(crate) name: Name,
    pub(crate) can_be_prefix: bool,
    pub(crate) must_be_fresh: bool,
    /// How many retries it has passed on.
    pub(crate) retries: u32,
    pub(crate) upstream: SmallVec<[OutRecord; 1]>,
    downstream: SmallVec<[InRecord; 1]>,
}

/// A downstream face that waits, and its Interest.
#[derive(Clone, Debug)]
pub(crate) struct InRecord {
    pub(crate) face: FaceId,
    pub(crate) interest: Interest,
    pub(crate) token: Option<Bytes>,
    pub(crate) expires: Instant,
    /// The one face that it is for, whatever the routes say.
    pub(crate) direct: Option<FaceId>,
}

/// An upstream face that was asked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OutRecord {
    pub(crate) face: FaceId,
    pub(crate) nonce: u32,
    pub(crate) sent: Instant,
    pub(crate) expires: Instant,
    pub(crate) nack: Option<NackReason>,
}

impl PitEntry {
    pub(crate) fn downstream(&self) -> &[InRecord] {
        &self.downstream
    }

    /// The in-record that expires last.
    pub(crate) fn last_to_expire(&self) -> Option<&InRecord> {
        self.downstream.iter().max_by_key(|waiting| waiting.expires)
    }

    pub(crate) fn asked(&self, face: FaceId) -> Option<&OutRecord> {
        self.upstream.iter().find(|asked| asked.face == face)
    }

    /// The faces that may still answer.
    pub(crate) fn awaited(&self, now: Instant) -> impl Iterator<Item = &OutRecord> {
        self.upstream.iter().filter(move |asked| asked.nack.is_none() && now < asked.expires)
    }

    /// Whether an Interest with this nonce from this face has been here before, by another way.
    pub(crate) fn is_loop(&self, face: FaceId, nonce: u32) -> bool {
        match self.downstream.iter().find(|waiting| waiting.interest.nonce() == Some(nonce)) {
            Some(waiting) => waiting.face != face,
            None => self.upstream.iter().any(|asked| asked.nonce == nonce),
        }
    }
}

impl Pit {
    pub(crate) fn new(quota: Quota, seed: u64) -> Self {
        let index = [(); 2].map(|()| [(); 2].map(|()| PrefixMap::new(seed)));
        Self { entries: Slab::new(), index, timers: SlabTimers::default(), quota }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &PitEntry)> {
        self.entries.iter()
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    /// The key of an entry whose deadline has come. The caller must [`Self::settle`] it.
    pub(crate) fn pop_due(&mut self, now: Instant) -> Option<usize> {
        self.timers.pop_due(now)
    }

    /// The key of the entry that `interest` belongs to.
    pub(crate) fn find(&self, interest: &Interest) -> Option<usize> {
        let by_freshness = &self.index[usize::from(interest.can_be_prefix())];
        by_freshness[usize::from(interest.must_be_fresh())].get(interest.name().as_bytes()).copied()
    }

    /// The keys of the entries that `data` satisfies.
    pub(crate) fn matches(&self, data: &Data) -> SmallVec<[usize; 2]> {
        let (name, mut keys) = (data.name(), SmallVec::new());
        let [exact, prefixes] = &self.index;
        keys.extend(exact.iter().filter_map(|index| index.get(name.as_bytes())).copied());
        keys.extend(prefixes.iter().flat_map(|index| index.matches(name)).map(|(_, &key)| key));
        let all = self.index.as_flattened();
        if all.iter().any(|index| index.has_length(name.as_bytes().len() + DIGEST_LEN)) {
            let full = name.child(Component::digest(&data.digest()));
            keys.extend(all.iter().filter_map(|index| index.get(full.as_bytes())).copied());
        }
        keys
    }

    /// Records a waiting face in the entry `key`, or in a new one, unless the face is over its
    /// share. Returns the key, and whether the face was waiting already.
    pub(crate) fn wait(&mut self, key: Option<usize>, new: InRecord) -> Option<(usize, bool)> {
        if !self.quota.admit(new.face, new.interest.wire().len()) {
            return None;
        }
        let key = key.unwrap_or_else(|| self.create(&new.interest));
        let again = !self.take_in_records(key, |waiting| waiting.face == new.face).is_empty();
        self.entries[key].downstream.push(new);
        Some((key, again))
    }

    /// Takes the waiting faces that `done` picks.
    pub(crate) fn take_in_records(
        &mut self,
        key: usize,
        done: impl Fn(&InRecord) -> bool,
    ) -> SmallVec<[InRecord; 1]> {
        let (downstream, mut taken) = (&mut self.entries[key].downstream, SmallVec::new());
        for waiting in std::mem::take(downstream) {
            if done(&waiting) {
                self.quota.release(waiting.face, waiting.interest.wire().len());
                taken.push(waiting);
            } else {
                downstream.push(waiting);
            }
        }
        taken
    }

    /// Sets the entry's deadline, or removes and returns it if nobody waits. Every change to an
    /// entry ends with this.
    pub(crate) fn settle(&mut self, now: Instant, key: usize) -> Option<PitEntry> {
        let entry = &self.entries[key];
        let first_expiry = entry.downstream.iter().map(|waiting| waiting.expires).min();
        let upstream_expiry = entry.awaited(now).map(|asked| asked.expires).max();
        let deadline = first_expiry.map(|at| upstream_expiry.map_or(at, |other| at.min(other)));
        self.timers.set(key, deadline);
        deadline.is_none().then(|| {
            let entry = self.entries.remove(key);
            self.index[usize::from(entry.can_be_prefix)][usize::from(entry.must_be_fresh)]
                .remove(entry.name.as_bytes());
            entry
        })
    }

    /// Gives up the share of `face`, and returns the keys of the entries where it waits.
    pub(crate) fn release_face(&mut self, face: FaceId) -> Vec<usize> {
        if !self.quota.remove_face(face) {
            return Vec::new();
        }
        let waits = |entry: &PitEntry| entry.downstream.iter().any(|waiting| waiting.face == face);
        self.iter().filter(|(_, entry)| waits(entry)).map(|(key, _)| key).collect()
    }

    fn create(&mut self, interest: &Interest) -> usize {
        let large = interest.wire().len() > LARGE_INTEREST;
        let name = if large { interest.name().detached() } else { interest.name().clone() };
        let (can_be_prefix, must_be_fresh) = (interest.can_be_prefix(), interest.must_be_fresh());
        self.index[usize::from(can_be_prefix)][usize::from(must_be_fresh)]
            .insert(name.clone(), self.entries.vacant_key());
        self.entries.insert(PitEntry {
            name,
            can_be_prefix,
            must_be_fresh,
            retries: 0,
            upstream: SmallVec::new(),
            downstream: SmallVec::new(),
        })
    }
}

impl Index<usize> for Pit {
    type Output = PitEntry;

    fn index(&self, key: usize) -> &PitEntry {
        &self.entries[key]
    }
}

impl IndexMut<usize> for Pit {
    fn index_mut(&mut self, key: usize) -> &mut PitEntry {
        &mut self.entries[key]
    }
}
