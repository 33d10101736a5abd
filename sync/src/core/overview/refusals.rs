//! The links that a node has refused lately, or that have refused it.

use std::collections::VecDeque;
use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::PublicKey;

use crate::routing::Refusal;

/// The most that are remembered.
const MAX_RECENT: usize = 32;

/// A link that one end refused.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RefusedLink {
    /// The other node's key, if it proved one.
    pub peer: Option<PublicKey>,
    /// Its address.
    pub uri: String,
    /// Why the link was of no use.
    pub reason: Refusal,
    /// The time since it closed: zero while it is open.
    pub age: Duration,
}

#[derive(Clone, Default)]
pub(in crate::core) struct Refusals {
    /// With the time at which each closed, the newest first.
    recent: VecDeque<(Instant, RefusedLink)>,
    pub(in crate::core) total: u64,
}

impl RefusedLink {
    pub(in crate::core) fn new(peer: Option<PublicKey>, uri: String, reason: Refusal) -> Self {
        Self { peer, uri, reason, age: Duration::ZERO }
    }

    /// Who is at the far end: its key, or else its host, since each call comes from a new port.
    fn party(&self) -> Result<PublicKey, &str> {
        self.peer.ok_or_else(|| self.uri.rsplit_once(':').map_or(&*self.uri, |(host, _)| host))
    }
}

impl Refusals {
    /// A node that keeps dialling takes one place, so that it does not push out the others.
    pub(in crate::core) fn record(&mut self, now: Instant, link: RefusedLink) {
        self.total += 1;
        self.recent.retain(|(_, earlier)| earlier.party() != link.party());
        self.recent.truncate(MAX_RECENT - 1);
        self.recent.push_front((now, link));
    }

    pub(in crate::core) fn last_of(&self, peer: PublicKey) -> Option<&Refusal> {
        self.recent.iter().find(|(_, link)| link.peer == Some(peer)).map(|(_, link)| &link.reason)
    }

    /// The newest, counting those that are still `open`.
    pub(in crate::core) fn list(
        &self,
        now: Instant,
        open: impl Iterator<Item = RefusedLink>,
    ) -> Vec<RefusedLink> {
        let mut all = self.clone();
        open.for_each(|link| all.record(now, link));
        all.recent.into_iter().map(|(at, link)| RefusedLink { age: now - at, ..link }).collect()
    }
}
