//! The owner's part in a private collection: starting epochs, and giving members their keys.
//!
//! What is needed follows from the set alone. So the same steps serve after a revocation, after a
//! crash in the middle of one, and when two of the owner's devices have each made one.

use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::Keypair;
use tracing::debug;

use super::Replica;
use crate::collection::action::WriteId;
use crate::collection::checked::{CheckedWrite, Checker};
use crate::collection::draft::{Batch, Draft};
use crate::collection::member::{Member, Permission};
use crate::collection::private::{Control, Privacy};

/// Time for the rest of another device's entries to arrive, which mostly leaves nothing to do.
const SETTLE: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct RekeyTimer {
    pub(super) due: Option<Instant>,
    /// The version of the members and epochs that it was last set for.
    version: u64,
}

impl Replica {
    /// Does what it can so that `key` can seal at once. Returns whether that took any write.
    pub(crate) fn prepare(&mut self, now: Instant, key: &Keypair) -> bool {
        if !self.definition().is_private() {
            return false;
        }
        self.adopt(now, key);
        self.set.current_key().is_err() && self.rekey(now) > 0
    }

    /// Applies `batch`, and at once starts the epoch that a revocation in it calls for.
    pub(super) fn apply_and_rekey(
        &mut self,
        now: Instant,
        key: &Keypair,
        batch: Batch,
        stored: bool,
    ) -> WriteId {
        let revokes = batch.entries.iter().any(|entry| matches!(entry.standing(), Some((_, true))));
        let write = self.apply(now, key, batch, stored);
        // A replica that has the revocation without the new keys leaves its writers waiting.
        WriteId { len: write.len + if revokes { self.rekey(now) } else { 0 }, ..write }
    }

    pub(super) fn plan_rekey(&mut self, now: Instant) {
        let version = self.set.privacy.version;
        if std::mem::replace(&mut self.rekey.version, version) != version && self.owner().is_some()
        {
            self.rekey.due.get_or_insert(now + SETTLE);
        }
    }

    pub(super) fn rekey_if_due(&mut self, now: Instant) {
        if self.rekey.due.take_if(|due| *due <= now).is_none() {
            return;
        }
        if self.is_synced() && !self.walks.is_fetching() {
            self.rekey(now);
        } else {
            self.rekey.due = Some(now + SETTLE);
        }
    }

    /// Does nothing unless the owner is here. Returns how many entries it wrote.
    fn rekey(&mut self, now: Instant) -> usize {
        let Some(owner) = self.owner().cloned() else { return 0 };
        let mut written = self.write_controls(now, &owner, self.retirement(&owner));
        while let Some(origin) = self.set.privacy.epochs.next()
            && let Some(epoch) = self.set.privacy.keyring.start_epoch(&owner, self.slice(), origin)
            && self.write_controls(now, &owner, vec![CheckedWrite::control(&Control::Epoch(epoch))])
                > 0
        {
            debug!("started an epoch of {:?}", self.definition().name());
            written += 1;
        }
        written + self.write_controls(now, &owner, self.missing_wraps(&owner))
    }

    /// An invite holds the key of one epoch, so it is retired when that ends.
    fn retirement(&self, owner: &Keypair) -> Vec<CheckedWrite> {
        let epochs = &self.set.privacy.epochs;
        let mut wraps = self.set.open_invites().filter_map(|(_, grant)| grant.terms()?.wrap);
        let mut checker = Checker::new(&self.set, owner.public());
        if wraps.any(|it| epochs.get(&it.epoch).is_some() && epochs.current() != Some(it.epoch)) {
            checker.list(&self.set.retirements());
        }
        checker.checked
    }

    /// Any bearer of an invite can overwrite the wrap that a member made with it, so only the
    /// owner's count.
    fn missing_wraps(&self, owner: &Keypair) -> Vec<CheckedWrite> {
        let (Ok(current), owner) = (self.set.current_key(), owner.public()) else {
            return Vec::new();
        };
        let lacks = |&Member { key, permission, .. }: &Member| {
            let mut wraps = self.set.wraps_for(key).map(|(author, wrap)| (author, wrap.epoch));
            key != owner
                && permission >= Permission::Read
                && !wraps.any(|it| it == (owner, current.id()))
        };
        let wrap = |Member { key, .. }| Some(Control::Key(key, current.wrap(self.slice(), key)?));
        self.set
            .members()
            .filter(lacks)
            .filter_map(wrap)
            .map(|it| CheckedWrite::control(&it))
            .collect()
    }

    fn write_controls(
        &mut self,
        now: Instant,
        owner: &Keypair,
        writes: Vec<CheckedWrite>,
    ) -> usize {
        if writes.is_empty() {
            return 0;
        }
        let draft = Draft::new(&mut self.set, self.run, owner.public(), writes);
        draft.map_or(0, |draft| self.apply(now, owner, draft.sign(owner), false).len)
    }

    fn owner(&self) -> Option<&Keypair> {
        let Privacy { identities, .. } = &self.set.privacy;
        identities.get(&self.definition().owner()?)
    }
}
