//! Both sides of a transfer: claims that wait for an answer, and answers that wait to be seen.

use std::time::Duration;

use namecast::Instant;

use super::identity::PlayerId;
use super::wire::{Claim, Item, MAX_LISTED, Verdict};

/// How long a claim or an offer is repeated. It outlasts a keeper's crash.
pub(super) const PATIENCE: Duration = Duration::from_secs(4);
/// How long after making a claim its grant is still taken. It is shorter than any regrowth.
const LAST_CALL: Duration = Duration::from_secs(12);
/// The pause before a refused claim is made again.
const RETRY: Duration = Duration::from_millis(120);
/// How long a grant of more than a pellet stays on show, for witnesses.
const ON_SHOW: Duration = Duration::from_millis(1500);
/// How long an answer is repeated to a claimant who never shows that it has seen it.
const GIVE_UP: Duration = Duration::from_secs(8);

/// A player's claims. Each takes at most one grant, however often that is repeated.
#[derive(Debug, Default)]
pub(super) struct Claims(Vec<Pending>);

#[derive(Debug)]
struct Pending {
    claim: Claim,
    made: Instant,
    stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Standing,
    /// It is no longer repeated, but a grant that crossed it on the way still counts.
    Withdrawn,
    /// Its grant may still be on show, and would pay again for a new claim on the same item.
    Redeemed,
}

impl Pending {
    fn withdraw_if(&mut self, condition: bool) {
        if condition && self.stage == Stage::Standing {
            self.stage = Stage::Withdrawn;
        }
    }
}

impl Claims {
    /// Makes a claim, unless it stands or has been granted already, or too many stand.
    pub(super) fn make(&mut self, now: Instant, claim: Claim) -> bool {
        let blocks = |it: &Pending| {
            it.claim.item == claim.item && (it.stage != Stage::Withdrawn || now - it.made < RETRY)
        };
        if self.0.iter().any(blocks) || self.standing().count() >= MAX_LISTED {
            return false;
        }
        self.0.retain(|it| it.claim.item != claim.item);
        self.0.push(Pending { claim, made: now, stage: Stage::Standing });
        true
    }

    /// The claims that are being repeated, each with the time when it was made.
    pub(super) fn standing(&self) -> impl Iterator<Item = (&Claim, Instant)> {
        self.0.iter().filter(|it| it.stage == Stage::Standing).map(|it| (&it.claim, it.made))
    }

    /// Stops repeating the claims on the items that `settled` picks.
    pub(super) fn withdraw(&mut self, settled: impl Fn(Item) -> bool) {
        self.0.iter_mut().for_each(|it| it.withdraw_if(settled(it.claim.item)));
    }

    /// Ends the claim on `item` for its grant, if there is one to end.
    pub(super) fn redeem(&mut self, item: Item) -> Option<Claim> {
        let open = |it: &&mut Pending| it.claim.item == item && it.stage != Stage::Redeemed;
        let pending = self.0.iter_mut().find(open)?;
        pending.stage = Stage::Redeemed;
        Some(pending.claim)
    }

    pub(super) fn expire(&mut self, now: Instant) {
        self.0.retain_mut(|it| {
            it.withdraw_if(now - it.made > PATIENCE);
            now - it.made < LAST_CALL
        });
    }
}

/// An owner's answers, each repeated until its claimant has stopped asking.
#[derive(Debug, Default)]
pub(super) struct Verdicts(Vec<Answer>);

#[derive(Debug)]
struct Answer {
    verdict: Verdict,
    given: Instant,
    seen: bool,
}

impl Verdicts {
    /// Gives an answer, in place of any earlier one to that claim.
    pub(super) fn give(&mut self, now: Instant, verdict: Verdict) {
        self.0.retain(|it| (it.verdict.to, it.verdict.item) != (verdict.to, verdict.item));
        self.0.push(Answer { verdict, given: now, seen: false });
    }

    pub(super) fn list(&self) -> impl ExactSizeIterator<Item = Verdict> {
        self.0.iter().map(|it| it.verdict)
    }

    /// Notes that `claimant` now claims only `claims`.
    pub(super) fn acknowledge(&mut self, claimant: PlayerId, claims: &[Claim]) {
        for answer in self.0.iter_mut().filter(|it| it.verdict.to == claimant) {
            answer.seen = claims.iter().all(|claim| claim.item != answer.verdict.item);
        }
    }

    pub(super) fn expire(&mut self, now: Instant) {
        self.0.retain(|&Answer { verdict, given, seen }| {
            let notable = verdict.mass.is_some() && !matches!(verdict.item, Item::Pellet(..));
            now - given < GIVE_UP && (!seen || notable && now - given < ON_SHOW)
        });
    }
}
