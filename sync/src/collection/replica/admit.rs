//! What a replica does with an entry from elsewhere.

use std::time::Duration;

use namecast_forwarder::Instant;
use tracing::{debug, warn};

use super::Replica;
use crate::collection::action::Action;
use crate::collection::entry::{Entry, Header, Stamp};
use crate::collection::error::CollectionError;
use crate::collection::quota::Cost;
use crate::collection::record::{Lease, Origin};
use crate::collection::trickle::SHORTEST;
use crate::collection::walk::Failure;
use crate::payload::NeedsNewer;

/// An entry with less life than this, or than a quarter of the retention, is not taken. Copies
/// expire a little apart, and would otherwise come back from the slower ones.
const LEAST_LIFE: Duration = Duration::from_secs(1);

impl Replica {
    /// Takes `entry` if it belongs in the set, and says whether it did. It fails if no honest
    /// replica could have held the entry.
    pub(super) fn admit(
        &mut self,
        now: Instant,
        entry: Entry,
        claimed_life: Option<Duration>,
    ) -> Result<bool, Failure> {
        if !self.set.understands(&entry) {
            self.leave_out(&entry);
            return Ok(false);
        }
        if !self.set.allows(&entry) {
            return Err(Failure::Lied);
        }
        let full_life = self.set.full_life(&entry);
        let life = full_life.map(|full| claimed_life.unwrap_or_default().min(full));
        let dying = life < full_life.map(|full| LEAST_LIFE.min(full / 4));
        let old = self.set.entry(&entry.slot());
        if dying || old.is_some_and(|old| !entry.beats(old)) || !self.set.authorises(&entry) {
            return Ok(false);
        }
        let by_owner = entry.is_grant() && Some(entry.author()) == self.definition().owner();
        let cost = if by_owner { Cost::default() } else { Cost::of(&entry).replacing(old) };
        let room = self.set.usage.check(&self.set.limits, entry.author(), cost);
        // An author over its own quota costs no signature checks. Only a genuine entry can make
        // the replica full.
        if !matches!(room, Ok(()) | Err(CollectionError::Full(_))) {
            return Ok(false);
        }
        if !entry.verify(self.slice(), &self.verifier) {
            return Err(Failure::Lied);
        }
        if room.is_err() {
            self.become_full();
            return Ok(false);
        }
        if self.defend(now, &entry) {
            return Ok(false);
        }
        self.set.insert(now, Lease { entry, expires: life.map(|life| now + life) }, Origin::Remote);
        Ok(true)
    }

    /// Writes our entry again if `rival`, which beats it, is a false report of its author's end, or
    /// an earlier word that a provisional write did not know of.
    pub(super) fn defend(&mut self, now: Instant, rival: &Entry) -> bool {
        let held = self.set.held(&rival.slot()).filter(|held| held.origin != Origin::Remote);
        let held = held.filter(|held| self.authors.contains_key(&held.lease.entry.author()));
        let Some(held) = held.cloned() else { return false };
        let (own, theirs) = (&held.lease.entry, rival.header());
        let ours = own.header().stamp;
        if theirs.stamp == ours && rival.witness().is_none() {
            // Our own renewal, which a crash kept from the store.
            let lease = Lease { entry: rival.clone(), ..held.lease };
            self.plan_renewal(now, &lease);
            self.set.insert(now, lease, held.origin);
            return true;
        }
        let successor = theirs.stamp.run == ours.run || theirs.after.value == Some(ours.run);
        let defended = theirs.stamp == ours || (self.set.provisional.covers(&held) && !successor);
        if defended {
            debug!("writing {:?} again, above an entry from elsewhere", own.path());
            self.write_above(now, own, rival);
        }
        defended
    }

    pub(super) fn write_above(&mut self, now: Instant, own: &Entry, rival: &Entry) {
        let (ours, theirs) = (own.header(), rival.header());
        let mut header = Header { renewal: theirs.renewal.saturating_add(1), ..ours.clone() };
        if theirs.stamp != ours.stamp {
            let sequence = theirs.stamp.sequence.saturating_add(1);
            header.stamp = Stamp { sequence, ..ours.stamp };
            header.after.value = theirs.seen_by(ours.stamp.run);
        }
        self.rewrite(now, own, header, SHORTEST);
    }

    /// Says once that an entry is from a later version, if it is genuine as far as we can tell.
    fn leave_out(&mut self, entry: &Entry) {
        if !self.outdated
            && self.set.authorises(entry)
            && entry.verify(self.slice(), &self.verifier)
        {
            self.outdated = true;
            warn!("some entries of {:?} are left out: {NeedsNewer}", self.definition().name());
        }
    }

    fn become_full(&mut self) {
        if !self.is_full() {
            self.full_at = Some(self.set.usage.bytes());
            self.set.actions.push_back(Action::Full);
        }
    }
}
