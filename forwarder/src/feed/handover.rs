//! Moving a feed to or from a direct link without skipping a version.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast_names::Verified;

use crate::face::FaceId;
use crate::time::Instant;

/// The longest that both paths stay subscribed.
const OVERLAP: Duration = Duration::from_secs(1);

/// The most versions that wait for the old path.
const MAX_HELD: usize = 256;

/// A feed's old upstream, which keeps sending until the new one has caught up with it.
///
/// A quicker new path overtakes the versions that are still on the old one. They would be dropped
/// as outdated, so the new path's versions are held until they have come.
#[derive(Debug)]
pub(super) struct Handover {
    pub(super) previous: FaceId,
    pub(super) deadline: Instant,
    pub(super) held: BTreeMap<u64, Verified>,
}

impl Handover {
    pub(super) fn new(now: Instant, previous: FaceId) -> Self {
        Self { previous, deadline: now + OVERLAP, held: BTreeMap::new() }
    }

    /// Whether the old path is no longer worth waiting for, now that `newest` has been passed on.
    pub(super) fn is_over(&self, now: Instant, newest: u64) -> bool {
        let joins_up = self.held.keys().next().is_some_and(|&first| first - 1 <= newest);
        joins_up || self.held.len() >= MAX_HELD || self.deadline <= now
    }
}
