//! An eater's side of a transfer.

use std::time::Duration;

use namecast::Instant;

use crate::netcode::wire::{Claim, Item, MAX_LISTED};
use crate::rules::Mode;

/// How long a claim or an offer is repeated. It outlasts a keeper's crash.
pub(crate) const REPEAT_FOR: Duration = Duration::from_secs(4);
/// How long after making a claim its grant is still taken. It is shorter than any regrowth.
const GRANT_DEADLINE: Duration = Duration::from_secs(12);
/// The pause before a refused claim is made again.
const RETRY_AFTER: Duration = Duration::from_millis(120);

/// Whether a claim on `item`, and its grant, wait for a packet that goes out anyway. Worlds with a
/// mode have so many pellets that a packet for each would be most of their traffic.
pub(crate) fn can_wait(mode: Mode, item: Item) -> bool {
    mode != Mode::Classic && matches!(item, Item::Pellet(..))
}

/// A player's claims. Each takes at most one grant, however often that is repeated.
#[derive(Debug, Default)]
pub(crate) struct Claims(Vec<SentClaim>);

#[derive(Debug)]
struct SentClaim {
    claim: Claim,
    made: Instant,
    state: ClaimState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ClaimState {
    Active,
    /// It is no longer repeated, but a grant that crossed it on the way still counts.
    Withdrawn,
    /// Its grant may still be repeated, and would pay again for a new claim on the same item.
    Granted,
}

impl SentClaim {
    fn withdraw_if(&mut self, condition: bool) {
        if condition && self.state == ClaimState::Active {
            tracing::debug!(item = ?self.claim.item, "withdrew a claim that was not granted");
            self.state = ClaimState::Withdrawn;
        }
    }
}

impl Claims {
    /// Makes a claim, unless it is active or has been granted already, or too many are active.
    pub(crate) fn make(&mut self, now: Instant, claim: Claim) -> bool {
        let blocks = |it: &SentClaim| {
            it.claim.item == claim.item
                && (it.state != ClaimState::Withdrawn || now - it.made < RETRY_AFTER)
        };
        if self.0.iter().any(blocks) {
            return false;
        }
        if self.active().count() >= MAX_LISTED {
            tracing::debug!(item = ?claim.item, "not claimed: too many claims are active");
            return false;
        }
        self.0.retain(|it| it.claim.item != claim.item);
        self.0.push(SentClaim { claim, made: now, state: ClaimState::Active });
        true
    }

    /// The claims that are being repeated, each with the time when it was made.
    pub(crate) fn active(&self) -> impl Iterator<Item = (&Claim, Instant)> {
        self.0.iter().filter(|it| it.state == ClaimState::Active).map(|it| (&it.claim, it.made))
    }

    /// Whether so many are active that those which could wait should not.
    pub(crate) fn is_filling(&self) -> bool {
        self.active().count() >= MAX_LISTED * 3 / 4
    }

    /// Stops repeating the claims on the items that `settled` picks.
    pub(crate) fn withdraw(&mut self, settled: impl Fn(Item) -> bool) {
        self.0.iter_mut().for_each(|it| it.withdraw_if(settled(it.claim.item)));
    }

    /// Ends the claim on `item` for its grant, if there is one to end.
    pub(crate) fn accept_grant(&mut self, item: Item) -> Option<Claim> {
        let open = |it: &&mut SentClaim| it.claim.item == item && it.state != ClaimState::Granted;
        let sent = self.0.iter_mut().find(open)?;
        sent.state = ClaimState::Granted;
        Some(sent.claim)
    }

    pub(crate) fn expire(&mut self, now: Instant) {
        self.0.retain_mut(|it| {
            it.withdraw_if(now - it.made > REPEAT_FOR);
            now - it.made < GRANT_DEADLINE
        });
    }
}
