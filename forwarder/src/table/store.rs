//! The content store: the packets used most recently.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::time::Duration;

use foldhash::fast::FixedState;
use lru::LruCache;
use namecast_names::{Component, Data, FeedName, Interest, Name};

use crate::time::Instant;

/// The most packets looked at for one search by prefix. Past them, the search is a miss.
const MAX_SCAN: usize = 256;

/// How long a stale packet is worth its memory. Most are answers to fetches that nobody repeats.
const KEEP_STALE: Duration = Duration::from_secs(600);

/// Holds one packet for each name.
#[derive(Debug)]
pub(crate) struct ContentStore {
    packets: LruCache<Name, Cached, FixedState>,
    /// The names in order. Most Interests are exact and do not need it, so new names are added
    /// only when a search by prefix comes.
    sorted: BTreeSet<Name>,
    bytes: usize,
    max_packets: usize,
    max_bytes: usize,
}

#[derive(Debug)]
pub(crate) struct Cached {
    pub(crate) data: Data,
    pub(crate) stale_at: Instant,
    sorted: bool,
}

impl Cached {
    pub(crate) fn is_fresh(&self, now: Instant) -> bool {
        now < self.stale_at
    }

    fn satisfies(&self, now: Instant, interest: &Interest) -> bool {
        (!interest.must_be_fresh() || self.is_fresh(now)) && interest.matches(&self.data)
    }
}

impl ContentStore {
    pub(crate) fn new(max_packets: usize, max_bytes: usize, seed: u64) -> Self {
        let packets = LruCache::unbounded_with_hasher(FixedState::with_seed(seed));
        Self { packets, sorted: BTreeSet::new(), bytes: 0, max_packets, max_bytes }
    }

    pub(crate) fn len(&self) -> usize {
        self.packets.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Every packet, the most recently used first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Cached> {
        self.packets.iter().map(|(_, cached)| cached)
    }

    pub(crate) fn insert(&mut self, now: Instant, data: Data, stale_at: Instant) {
        self.bytes += data.wire().len();
        let name = data.name().clone();
        if let Some((_, replaced)) =
            self.packets.push(name, Cached { data, stale_at, sorted: false })
        {
            self.forget(&replaced);
        }
        while self.packets.len() > self.max_packets
            || self.bytes > self.max_bytes
            || self.packets.peek_lru().is_some_and(|(_, it)| now - it.stale_at > KEEP_STALE)
        {
            let Some((_, evicted)) = self.packets.pop_lru() else { break };
            self.forget(&evicted);
        }
    }

    /// The packet with the lowest name that satisfies `interest`.
    pub(crate) fn find(&mut self, now: Instant, interest: &Interest) -> Option<&Data> {
        let name = interest.name();
        let found = match name.last().map(Component::kind) {
            Some(Component::DIGEST) => name.split_last()?.0,
            _ if interest.can_be_prefix() => {
                self.sort();
                let mut under = self.under(name).take(MAX_SCAN);
                under.find(|cached| cached.satisfies(now, interest))?.data.name().clone()
            }
            _ => return self.use_if_it_satisfies(now, name, interest),
        };
        self.use_if_it_satisfies(now, &found, interest)
    }

    /// The highest version of `feed` that is still fresh.
    pub(crate) fn newest(&mut self, now: Instant, feed: &FeedName) -> Option<(u64, &Cached)> {
        self.sort();
        let names = self.sorted.range(feed.version(0)..=feed.version(u64::MAX));
        names.rev().take(MAX_SCAN).find_map(|name| {
            let (_, version) = FeedName::parse_version(name).filter(|(of, _)| of == feed)?;
            Some((version, self.packets.peek(name).filter(|cached| cached.is_fresh(now))?))
        })
    }

    fn use_if_it_satisfies(&mut self, now: Instant, name: &Name, by: &Interest) -> Option<&Data> {
        self.packets.peek(name).filter(|cached| cached.satisfies(now, by))?;
        self.packets.get(name).map(|cached| &cached.data)
    }

    fn under<'a>(&'a self, prefix: &'a Name) -> impl Iterator<Item = &'a Cached> {
        self.sorted
            .range::<Name, _>((Bound::Included(prefix), Bound::Unbounded))
            .take_while(|name| name.starts_with(prefix))
            .filter_map(|name| self.packets.peek(name))
    }

    /// Unsorted packets came since the last search, so they are among the most recently used.
    fn sort(&mut self) {
        let missing = self.packets.len() - self.sorted.len();
        for (name, cached) in self.packets.iter_mut().filter(|(_, it)| !it.sorted).take(missing) {
            cached.sorted = true;
            self.sorted.insert(name.clone());
        }
    }

    fn forget(&mut self, cached: &Cached) {
        self.bytes -= cached.data.wire().len();
        if cached.sorted {
            self.sorted.remove(cached.data.name());
        }
    }
}
