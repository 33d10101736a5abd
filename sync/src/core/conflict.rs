//! Noticing that another running node has this node's key, as a copy of its home would.

use std::time::Duration;

use namecast_forwarder::Instant;

/// The log says so at most this often.
const REPEAT: Duration = Duration::from_secs(60);

/// An idle twin is seldom heard, so one counts as running for this long after it was.
const REMEMBER: Duration = Duration::from_secs(300);

/// Another running node has this node's key. Packets for either may reach the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "another running node has this node's key, or this node dials itself (noticed {} s ago), and \
     the two cannot sync; if one home is a copy of the other, stop the copy, delete its \
     keys/node.secret and start it again",
    .age.as_secs()
)]
#[non_exhaustive]
pub struct KeyConflict {
    /// How long ago it was last noticed.
    pub age: Duration,
}

#[derive(Debug, Default)]
pub(super) struct Conflicts {
    noticed: Option<Instant>,
    quiet_until: Instant,
}

impl Conflicts {
    /// Returns whether it is news.
    pub(super) fn notice(&mut self, now: Instant) -> bool {
        self.noticed = Some(now);
        let is_news = self.quiet_until <= now;
        if is_news {
            self.quiet_until = now + REPEAT;
            tracing::warn!("{}", KeyConflict { age: Duration::ZERO });
        }
        is_news
    }

    pub(super) fn current(&self, now: Instant) -> Option<KeyConflict> {
        self.noticed.map(|at| KeyConflict { age: now - at }).filter(|it| it.age < REMEMBER)
    }
}
