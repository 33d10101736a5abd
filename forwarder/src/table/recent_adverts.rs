//! Adverts that say the same but for their senders, of which a few are as good as thousands.

use std::hash::{BuildHasher, Hash, Hasher};
use std::time::Duration;

use namecast_names::Name;

use crate::hash::{Map, map};
use crate::time::Instant;

/// How many that are alike pass in each window: enough that a small group never notices.
const ALIKE: u8 = 4;
/// The soonest that a replica repeats an advert.
const WINDOW: Duration = Duration::from_millis(200);
/// The most that are counted. One more starts a new window.
const MAX_COUNTED: usize = 4096;

#[derive(Debug)]
pub(crate) struct RecentAdverts {
    counts: Map<u64, u8>,
    began: Instant,
}

impl RecentAdverts {
    pub(crate) fn new(seed: u64) -> Self {
        Self { counts: map(seed), began: Instant::ZERO }
    }

    /// Counts an advert that is nothing but its name. Returns whether enough like it have passed.
    pub(crate) fn is_redundant(&mut self, now: Instant, name: &Name) -> bool {
        if now - self.began >= WINDOW || self.counts.len() >= MAX_COUNTED {
            self.counts.clear();
            self.began = now;
        }
        let mut hasher = self.counts.hasher().build_hasher();
        name.components().filter(|it| it.as_key().is_none()).for_each(|it| it.hash(&mut hasher));
        let count = self.counts.entry(hasher.finish()).or_default();
        *count = count.saturating_add(1);
        *count > ALIKE
    }
}
