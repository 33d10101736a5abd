//! Following the state of a region that another player keeps.

use std::time::Duration;

use namecast::{Context, FeedName, Instant, Pace};

use super::roster::RosterEntry;
use crate::netcode::local::Local;
use crate::netcode::wire::{FeedKind, LONE_HEARTBEAT, PlayerId, Term};
use crate::rules::Region;

/// How long a keeper's first state is waited for.
const FIRST_STATE_TIMEOUT: Duration = Duration::from_millis(1200);
/// How long a keeper with company may be silent: two heartbeats, and time to ask again.
const TIMEOUT: Duration = Duration::from_millis(1650);

/// Another player's term, and what has been heard of it.
#[derive(Debug)]
pub(crate) struct RemoteKeeper {
    pub id: PlayerId,
    pub term: Term,
    /// The version of its last state, or 0.
    pub floor: u64,
    /// When its last state came, or else when it was asked for.
    pub heard: Instant,
    pub resigned: bool,
    pub(super) feed: FeedName,
    /// Since when this player has been in the region, and so been owed the quicker heartbeat.
    pub(super) relied_on: Option<Instant>,
}

impl RemoteKeeper {
    pub(super) fn follow(
        cx: &mut Context<'_>,
        local: &Local,
        region: Region,
        (entry, term): (&RosterEntry, Term),
    ) -> Self {
        let (id, heard) = (entry.id(), cx.now());
        tracing::debug!(?region, keeper = ?id, epoch = term.epoch, "following a keeper");
        let feed = local.world.feed(cx.root(), &entry.key, FeedKind::State(region), term.run);
        cx.follow(&feed, 0, Pace::Full);
        Self { id, term, floor: 0, heard, resigned: false, feed, relied_on: None }
    }

    pub(crate) fn is_live(&self, now: Instant) -> bool {
        self.floor > 0 && !self.is_gone(now)
    }

    pub(super) fn is_gone(&self, now: Instant) -> bool {
        let quiet = now - self.heard;
        self.resigned
            || match self.relied_on {
                _ if self.floor == 0 => quiet > FIRST_STATE_TIMEOUT,
                Some(since) => quiet > TIMEOUT && now - since > FIRST_STATE_TIMEOUT,
                None => quiet > LONE_HEARTBEAT * 3,
            }
    }
}
