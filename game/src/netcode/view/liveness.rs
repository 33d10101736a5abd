//! Noticing that a leader has crashed, however far away it was.
//!
//! Each leader checks the next one round a ring, so the cost does not grow with their number.

use std::time::Duration;

use namecast::{Context, FeedName, Instant, Pace, PublicKey};

use super::follow::IDLE_TIMEOUT;
use crate::netcode::local::Local;
use crate::netcode::peers::Peers;
use crate::netcode::wire::{Card, FeedKind, PlayerId};

/// How often a snapshot is asked for, of a player that is not followed anyway.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// The check on one player.
#[derive(Debug, Default)]
pub(crate) struct Liveness(Option<Checked>);

#[derive(Debug)]
struct Checked {
    id: PlayerId,
    feed: FeedName,
    /// When it was last heard, or else when the check began.
    heard: Instant,
    is_polled: bool,
}

impl Liveness {
    /// Checks `target`, in place of any other. Returns whether it has been silent for too long.
    pub(crate) fn check(
        &mut self,
        cx: &mut Context<'_>,
        (local, peers): (&Local, &Peers),
        target: Option<(PublicKey, &Card)>,
    ) -> bool {
        let now = cx.now();
        let feed = |(key, card): (_, &Card)| {
            local.world.feed(cx.root(), &key, FeedKind::Snapshots, card.run)
        };
        let feed = target.map(feed);
        if let Some(old) = self.0.take_if(|it| Some(&it.feed) != feed.as_ref())
            && peers.get(old.id).is_none_or(|peer| peer.feed != old.feed)
        {
            cx.unfollow(&old.feed);
        }
        let Some(((key, _), feed)) = target.zip(feed) else { return false };
        let checked = Checked { id: PlayerId::of(&key), feed, heard: now, is_polled: false };
        let checked = self.0.get_or_insert(checked);
        // Following a player sets its feed's pace, and unfollowing it ends the polls too.
        let is_followed = peers.get(checked.id).is_some_and(|peer| peer.feed == checked.feed);
        if !is_followed && !checked.is_polled {
            cx.follow(&checked.feed, 0, Pace::Every(POLL_INTERVAL));
        }
        checked.is_polled = !is_followed;
        now - checked.heard > POLL_INTERVAL + IDLE_TIMEOUT
    }

    /// Notes a version of `feed`. Returns whether that is the checked player's.
    pub(crate) fn hear(&mut self, now: Instant, feed: &FeedName) -> bool {
        self.0.as_mut().filter(|it| it.feed == *feed).map(|it| it.heard = now).is_some()
    }
}
