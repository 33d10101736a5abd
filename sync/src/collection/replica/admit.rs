//! What a replica does with an entry from elsewhere.

use std::fmt::Display;
use std::time::Duration;

use namecast_forwarder::Instant;
use tracing::{debug, warn};

use super::Replica;
use crate::collection::action::Action;
use crate::collection::entry::{Entry, Header, Stamp};
use crate::collection::error::CollectionError;
use crate::collection::quota::Cost;
use crate::collection::record::{Lease, Provenance};
use crate::collection::trickle::MIN_INTERVAL;
use crate::collection::walk::WalkError;
use crate::payload::NeedsNewer;

/// An entry with less life than this, or than a quarter of the retention, is not taken. Copies
/// expire a little apart, and would otherwise come back from the slower ones.
const MIN_LIFE: Duration = Duration::from_secs(1);

impl Replica {
    /// Inserts `entry` if it belongs in the set, and says whether it did. It fails if no honest
    /// replica could have held the entry.
    pub(super) fn admit(
        &mut self,
        now: Instant,
        entry: Entry,
        claimed_life: Option<Duration>,
    ) -> Result<bool, WalkError> {
        self.admit_checked(now, entry, claimed_life, false)
    }

    /// The same, for an entry that may have passed its signature check already.
    pub(super) fn admit_checked(
        &mut self,
        now: Instant,
        entry: Entry,
        claimed_life: Option<Duration>,
        has_passed: bool,
    ) -> Result<bool, WalkError> {
        if !self.set.understands(&entry) {
            self.warn_if_genuine(&entry);
            return Ok(refuse(&entry, NeedsNewer));
        }
        if !self.definition().allows(&entry) {
            return Err(WalkError::Invalid);
        }
        let full_life = self.set.full_life(&entry);
        let life = full_life.map(|full| claimed_life.unwrap_or_default().min(full));
        let nearly_expired = life < full_life.map(|full| MIN_LIFE.min(full / 4));
        let old = match self.set.try_entry(&entry.slot()) {
            Ok(old) => old,
            Err(error) => return Ok(refuse(&entry, error)),
        };
        // A duplicate or an older entry is the usual case, and is not logged.
        if old.is_some_and(|old| !entry.beats(old)) {
            return Ok(false);
        }
        if nearly_expired {
            return Ok(refuse(&entry, "it is about to expire"));
        }
        if !self.set.authorises(&entry) {
            let is_trimmed = self.set.trim_of(&entry.slot()).is_some();
            return Ok(refuse(
                &entry,
                if is_trimmed { "it was trimmed" } else { "it has no current grant" },
            ));
        }
        // The owner's grants are free, so that a full replica still takes revocations. It takes
        // a trim too, even of a line that it had no room for.
        let by_owner =
            entry.header().governs() && Some(entry.author()) == self.definition().owner();
        let is_free = by_owner || self.set.is_freed_by(&entry);
        let cost = if is_free { Cost::default() } else { Cost::of(&entry).replacing(old) };
        let room = self.set.usage.check(&self.set.limits, entry.author(), cost);
        // An author over its own quota costs no signature checks. Only a genuine entry can make
        // the replica full.
        if let Err(error) = &room
            && !matches!(error, CollectionError::Full(_))
        {
            return Ok(refuse(&entry, error));
        }
        if !has_passed && !entry.verify(self.slice(), &self.verifier) {
            return Err(WalkError::Invalid);
        }
        if let Err(error) = room {
            self.become_full();
            return Ok(refuse(&entry, error));
        }
        if self.reassert(now, &entry) {
            return Ok(false);
        }
        self.set.insert(
            now,
            Lease { entry, expires: life.map(|life| now + life) },
            Provenance::Remote,
        );
        Ok(true)
    }

    /// Handles a `rival` that beats one of our own entries, and says whether ours stays. It does if
    /// `rival` is a witness's false tombstone, or an old entry that a provisional write had missed.
    pub(super) fn reassert(&mut self, now: Instant, rival: &Entry) -> bool {
        let held = self.set.held(&rival.slot()).filter(|_| !rival.is_trim()).filter(|held| {
            held.state.provenance != Provenance::Remote
                && self.authors.contains_key(&held.row.author())
        });
        let own = held.and_then(|held| self.set.load(held).ok());
        let Some((held, own)) = held.zip(own.filter(|own| !self.set.yields(own)).cloned()) else {
            return false;
        };
        let (ours, theirs) = (own.header().stamp, rival.header());
        if theirs.stamp == ours && rival.witness().is_none() {
            // Our own renewal, which a crash kept from the store.
            let (expires, provenance) = (held.row.expires(), held.state.provenance);
            self.plan_renewal(now, rival.id(), expires.filter(|_| rival.is_live()));
            self.set.insert(now, Lease { entry: rival.clone(), expires }, provenance);
            return true;
        }
        let successor = theirs.stamp.run == ours.run || theirs.after.value == Some(ours.run);
        let reasserted = theirs.stamp == ours || (self.set.provisional.covers(held) && !successor);
        if reasserted {
            debug!("writing {:?} again, above an entry from elsewhere", own.header().path);
            self.write_above(now, &own, rival);
        }
        reasserted
    }

    pub(super) fn write_above(&mut self, now: Instant, own: &Entry, rival: &Entry) {
        let (ours, theirs) = (own.header(), rival.header());
        let mut header = Header { renewal: theirs.renewal.saturating_add(1), ..ours.clone() };
        if theirs.stamp != ours.stamp {
            let sequence = theirs.stamp.sequence.saturating_add(1);
            header.stamp = Stamp { sequence, ..ours.stamp };
            header.after.value = theirs.seen_by(ours.stamp.run);
            // The higher sequence wins by itself, so each keeps its own time.
            if sequence > theirs.stamp.sequence && ours.time().or(theirs.time()).is_some() {
                header.renewal = ours.renewal;
            }
        }
        self.rewrite(now, own, header, MIN_INTERVAL);
    }

    /// Warns once of entries from a later version. A forged entry must not cause that warning.
    fn warn_if_genuine(&mut self, entry: &Entry) {
        if !self.needs_newer
            && self.set.authorises(entry)
            && entry.verify(self.slice(), &self.verifier)
        {
            self.needs_newer = true;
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

/// Logs why `entry` stays out of the set, and returns that it was not inserted.
fn refuse(entry: &Entry, reason: impl Display) -> bool {
    debug!("refused the entry {:?} by {}: {reason}", entry.path(), entry.author());
    false
}
