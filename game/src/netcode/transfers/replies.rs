//! An owner's side of a transfer.

use std::time::Duration;

use namecast::Instant;

use crate::netcode::wire::{Claim, Item, PlayerId, Reply};

/// The least time for which a grant of more than a pellet is repeated, so that others can check it.
const MIN_REPEAT: Duration = Duration::from_millis(1500);
/// How long a reply is repeated to a claimant that never acknowledges it.
const MAX_REPEAT: Duration = Duration::from_secs(8);

/// An owner's replies, each repeated until its claimant has stopped asking.
#[derive(Debug, Default)]
pub(crate) struct Replies(Vec<SentReply>);

#[derive(Debug)]
struct SentReply {
    reply: Reply,
    given: Instant,
    acknowledged: bool,
}

impl Replies {
    /// Gives a reply, in place of any earlier one to that claim.
    pub(crate) fn give(&mut self, now: Instant, reply: Reply) {
        self.0.retain(|it| (it.reply.to, it.reply.item) != (reply.to, reply.item));
        self.0.push(SentReply { reply, given: now, acknowledged: false });
    }

    pub(crate) fn list(&self) -> impl ExactSizeIterator<Item = Reply> {
        self.0.iter().map(|it| it.reply)
    }

    /// Notes that `claimant` now claims only `claims`.
    pub(crate) fn acknowledge(&mut self, claimant: PlayerId, claims: &[Claim]) {
        for sent in self.0.iter_mut().filter(|it| it.reply.to == claimant) {
            sent.acknowledged = claims.iter().all(|claim| claim.item != sent.reply.item);
        }
    }

    pub(crate) fn expire(&mut self, now: Instant) {
        self.0.retain(|&SentReply { reply, given, acknowledged }| {
            let notable = reply.mass.is_some() && !matches!(reply.item, Item::Pellet(..));
            now - given < MAX_REPEAT && (!acknowledged || notable && now - given < MIN_REPEAT)
        });
    }
}
