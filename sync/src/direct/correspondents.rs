//! The keys whose packets reach this node through others, and the nodes that hold them.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast_forwarder::{Backoff, Instant, Usage};
use namecast_names::PublicKey;

use super::TICK;
use super::choice::Contender;

/// The most keys that are watched: a full topic's authors and nodes. Further ones are ignored.
const MAX_KEYS: usize = 4096;

/// A key that has been silent this long is forgotten.
const MEMORY: Duration = Duration::from_secs(600);

/// Traffic is steady from this many packets on. One advert is enough: it shows a shared collection.
const STEADY: u32 = 4;

/// From this many bytes within one tick on, each doubling is acted on at once.
const BURST: u64 = 16 << 10;

/// Most nodes make no direct links and never answer, so they are asked ever more rarely.
const LOOKUP_RETRY: Backoff = Backoff::new(Duration::from_secs(1), MEMORY);

/// The span of the moving average of traffic.
const AVERAGE: Duration = Duration::from_secs(4);

/// A moving average of bytes a second.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rate {
    average: u64,
    /// The bytes since the last tick.
    recent: u64,
}

impl Rate {
    pub(super) fn new(average: u64) -> Self {
        Self { average, recent: 0 }
    }

    pub(super) fn add(&mut self, bytes: u64) {
        self.recent += bytes;
    }

    pub(super) fn get(self) -> u64 {
        self.average.saturating_add(self.recent / AVERAGE.as_secs())
    }

    pub(super) fn tick(&mut self) {
        let ticks = (AVERAGE.as_millis() / TICK.as_millis()) as u64;
        *self = Self::new(self.get() - self.average.div_ceil(ticks));
    }
}

#[derive(Debug, Default)]
pub(super) struct Correspondents(BTreeMap<PublicKey, Correspondent>);

#[derive(Debug, Default)]
struct Correspondent {
    rate: Rate,
    packets: u32,
    last_heard: Instant,
    /// The node that holds the key, once it has said that it makes direct links.
    node: Option<PublicKey>,
    lookups: u32,
    next_lookup: Instant,
}

impl Correspondents {
    /// Returns whether this should not wait for the next tick, since a bulk transfer may have begun.
    pub(super) fn on_usage(&mut self, now: Instant, usage: Usage) -> bool {
        if self.0.len() >= MAX_KEYS && !self.0.contains_key(&usage.key) {
            return false;
        }
        let known = self.0.entry(usage.key).or_default();
        let before = known.rate.recent;
        known.rate.add(usage.bytes as u64);
        known.packets = known.packets.saturating_add(if usage.advert { STEADY } else { 1 });
        known.last_heard = now;
        known.rate.recent >= BURST && before.checked_ilog2() != known.rate.recent.checked_ilog2()
    }

    pub(super) fn tick(&mut self, now: Instant) {
        self.0.retain(|_, known| {
            known.rate.tick();
            now - known.last_heard < MEMORY
        });
    }

    /// The keys whose nodes should be looked up now.
    pub(super) fn unresolved(&self, now: Instant) -> impl Iterator<Item = Contender> {
        let is_due = move |it: &Correspondent| it.packets >= STEADY && it.next_lookup <= now;
        let due = self.0.iter().filter(move |(_, it)| it.node.is_none() && is_due(it));
        due.map(|(&key, known)| Contender { key, rate: known.rate.get() })
    }

    pub(super) fn on_lookup_sent(&mut self, now: Instant, key: PublicKey) {
        if let Some(known) = self.0.get_mut(&key) {
            known.next_lookup = now + LOOKUP_RETRY.delay(known.lookups);
            known.lookups = known.lookups.saturating_add(1);
        }
    }

    pub(super) fn resolve(&mut self, key: PublicKey, node: PublicKey) {
        self.0.entry(key).and_modify(|known| known.node = Some(node));
    }

    /// `node` did not answer, so its keys may have moved.
    pub(super) fn unresolve(&mut self, node: PublicKey) {
        self.0.values_mut().for_each(|known| _ = known.node.take_if(|it| *it == node));
    }

    /// The network has changed, so a lookup that failed may now succeed.
    pub(super) fn retry_all(&mut self) {
        for known in self.0.values_mut() {
            (known.lookups, known.next_lookup) = (0, Instant::ZERO);
        }
    }

    /// The nodes that make direct links, and the traffic from all the keys of each.
    pub(super) fn nodes(&self) -> BTreeMap<PublicKey, u64> {
        let mut nodes = BTreeMap::new();
        for (node, rate) in self.0.values().filter_map(|it| Some((it.node?, it.rate.get()))) {
            *nodes.entry(node).or_default() += rate;
        }
        nodes
    }
}
