//! Noticing that a leader has crashed, however far away it was.
//!
//! Each leader checks the next one round a ring, so the cost does not grow with their number.

use std::time::Duration;

use namecast::{Context, FeedName, Instant, Pace, PublicKey};

use crate::netcode::local::Local;
use crate::netcode::peers::Peers;
use crate::netcode::wire::{Card, FeedKind, PlayerId};

/// How long a poll may go unanswered. The poll before may have got a last snapshot from a cache, so a
/// crash is noticed within this and two intervals.
const ANSWER_TIMEOUT: Duration = Duration::from_millis(2200);

/// A leader to check, and how often to ask for its snapshot if it is not followed anyway.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub key: PublicKey,
    pub card: &'a Card,
    pub interval: Duration,
}

/// The check on one player.
#[derive(Debug, Default)]
pub(crate) struct Liveness(Option<Check>);

#[derive(Debug)]
struct Check {
    id: PlayerId,
    feed: FeedName,
    /// When it was last heard, or else when the check began.
    heard: Instant,
    /// The time between polls, while there are any.
    polled: Option<Duration>,
}

impl Liveness {
    /// Checks `target`, in place of any other. Returns whether it has been silent for too long.
    pub(crate) fn check(
        &mut self,
        cx: &mut Context<'_>,
        (local, peers): (&Local, &Peers),
        target: Option<Target<'_>>,
    ) -> bool {
        let Some(Target { key, card, interval }) = target else {
            self.stop(cx, peers);
            return false;
        };
        let feed = local.world.feed(cx.root(), &key, FeedKind::Snapshots, card.run);
        if self.0.as_ref().is_some_and(|check| check.feed != feed) {
            self.stop(cx, peers);
        }
        let (id, now) = (PlayerId::of(&key), cx.now());
        let check = self.0.get_or_insert(Check { id, feed, heard: now, polled: None });
        // Following a player sets its feed's pace, and unfollowing it ends the polls too.
        let polled = (!check.is_followed(peers)).then_some(interval);
        if std::mem::replace(&mut check.polled, polled) != polled && polled.is_some() {
            cx.follow(&check.feed, 0, Pace::Every(interval));
        }
        now - check.heard > interval + ANSWER_TIMEOUT
    }

    pub(crate) fn stop(&mut self, cx: &mut Context<'_>, peers: &Peers) {
        if let Some(check) = self.0.take().filter(|check| !check.is_followed(peers)) {
            cx.unfollow(&check.feed);
        }
    }

    /// Notes a version of `feed`. Returns whether that is the checked player's.
    pub(crate) fn hear(&mut self, now: Instant, feed: &FeedName) -> bool {
        self.0.as_mut().filter(|it| it.feed == *feed).map(|it| it.heard = now).is_some()
    }
}

impl Check {
    fn is_followed(&self, peers: &Peers) -> bool {
        peers.get(self.id).is_some_and(|peer| peer.feed == self.feed)
    }
}
