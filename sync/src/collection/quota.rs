//! How much a replica holds, and how much it may.

use std::collections::BTreeMap;
use std::sync::Arc;

use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};

use super::entry::{Body, Entry, Header};
use super::error::CollectionError;

/// What an entry counts for beside its path and value: its keys, signature and indexes.
const OVERHEAD: usize = 512;

/// The most bytes that the type and the length of an extension take.
const EXTENSION_FRAMING: usize = 4;

/// A replica's quotas, in bytes. An entry counts for its path, its inline value and 512 more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// For all entries; 512 MiB by default. A replica that reaches it stops fetching.
    pub quota: u64,
    /// For one author's entries; 256 MiB by default.
    pub author_quota: u64,
    /// For the objects that entries refer to; 16 GiB by default.
    pub object_quota: u64,
}

#[derive(Debug, Default)]
pub(super) struct Usage {
    total: Cost,
    /// The rows of an author share its key here.
    by_author: BTreeMap<Arc<PublicKey>, i128>,
}

/// The bytes of quota that entries use. It is negative for what a write frees.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    bytes: i128,
    objects: i128,
}

impl Default for Limits {
    fn default() -> Self {
        Self { quota: 512 << 20, author_quota: 256 << 20, object_quota: 16 << 30 }
    }
}

impl Limits {
    pub(super) fn most_entries(&self) -> u64 {
        self.quota / OVERHEAD as u64
    }
}

impl Usage {
    /// Whether `author` may add `cost`. What adds nothing always passes, so removals do.
    pub(super) fn check(
        &self,
        limits: &Limits,
        author: PublicKey,
        cost: Cost,
    ) -> Result<(), CollectionError> {
        let over = |used: i128, more: i128, limit: u64| more > 0 && used + more > limit.into();
        let own = self.by_author.get(&author).copied().unwrap_or(0);
        if over(own, cost.bytes, limits.author_quota) {
            Err(CollectionError::AuthorFull(limits.author_quota))
        } else if over(self.total.objects, cost.objects, limits.object_quota) {
            Err(CollectionError::ObjectsFull(limits.object_quota))
        } else if over(self.total.bytes, cost.bytes, limits.quota) {
            Err(CollectionError::Full(limits.quota))
        } else {
            Ok(())
        }
    }

    pub(super) fn shared(&self, author: PublicKey) -> Arc<PublicKey> {
        self.by_author.get_key_value(&author).map_or_else(|| author.into(), |it| Arc::clone(it.0))
    }

    pub(super) fn add(&mut self, author: &Arc<PublicKey>, cost: Cost) {
        self.total = self.total.plus(cost);
        let own = self.by_author.entry(Arc::clone(author)).or_default();
        *own += cost.bytes;
        if *own == 0 {
            self.by_author.remove(author);
        }
    }

    pub(super) fn bytes(&self) -> i128 {
        self.total.bytes
    }

    pub(super) fn authors(&self) -> usize {
        self.by_author.len()
    }

    pub(super) fn has_author(&self, author: PublicKey) -> bool {
        self.by_author.contains_key(&author)
    }
}

impl Cost {
    pub(super) fn new(header: &Header, body: &Body) -> Self {
        let objects = body.object().map_or(0, |object| object.len.into());
        // A sealed tombstone must cost no more than the empty value that it may replace.
        let framing = if *body == Body::Removed { EXTENSION_FRAMING } else { 0 };
        let content = header.content_len(body).saturating_sub(framing);
        Self { bytes: (OVERHEAD + header.path.len() + content) as i128, objects }
    }

    pub(super) fn of(entry: &Entry) -> Self {
        Self::new(entry.header(), entry.body())
    }

    pub(super) fn of_bytes(bytes: u16) -> Self {
        Self { bytes: bytes.into(), objects: 0 }
    }

    pub(super) fn bytes(self) -> i128 {
        self.bytes
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self { bytes: self.bytes + other.bytes, objects: self.objects + other.objects }
    }

    pub(super) fn freed(self) -> Self {
        Self { bytes: -self.bytes, objects: -self.objects }
    }

    /// The net cost when it replaces `old`.
    pub(super) fn replacing(self, old: Option<&Entry>) -> Self {
        self.plus(old.map(Self::of).unwrap_or_default().freed())
    }
}
