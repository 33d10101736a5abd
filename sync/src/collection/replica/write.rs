//! Writing to a replica, and keeping what was written alive and stored.

use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::{Keypair, PublicKey};
use tracing::debug;

use super::Replica;
use crate::collection::action::{Action, WriteId};
use crate::collection::checked::{Checker, ObjectKeys};
use crate::collection::draft::{Batch, Draft, Write};
use crate::collection::entry::{Entry, Header};
use crate::collection::error::{CollectionError, check_lengths};
use crate::collection::record::{Lease, Provenance};
use crate::collection::trickle::{MIN_INTERVAL, between};
use crate::trie::Hash;

type Result<T> = std::result::Result<T, CollectionError>;

impl Replica {
    /// Sets the author's value at `path`.
    pub fn put(
        &mut self,
        now: Instant,
        key: &Keypair,
        path: &str,
        value: Bytes,
    ) -> Result<WriteId> {
        self.write(now, key, vec![Write::put(path, value)])
    }

    /// Removes the author's value at `path`, and hides older ones from the merged view.
    pub fn remove(&mut self, now: Instant, key: &Keypair, path: &str) -> Result<WriteId> {
        self.write(now, key, vec![Write::remove(path)])
    }

    /// Makes all of `writes`, or none.
    pub fn write(&mut self, now: Instant, key: &Keypair, writes: Vec<Write>) -> Result<WriteId> {
        self.prepare(now, key);
        let batch = self.draft(key.public(), writes)?.sign(key);
        Ok(self.apply_and_rekey(now, key, batch, false))
    }

    /// Checks and numbers `writes` without making them, so that they can be stored first.
    /// Commit or drop one author's draft before making its next.
    pub fn draft(&mut self, author: PublicKey, writes: Vec<Write>) -> Result<Draft> {
        self.draft_with_objects(author, writes, &ObjectKeys::new())
    }

    /// As [`draft`](Self::draft), for writes that may refer to the sealed objects in `keys`.
    pub(crate) fn draft_with_objects(
        &mut self,
        author: PublicKey,
        writes: Vec<Write>,
        keys: &ObjectKeys,
    ) -> Result<Draft> {
        self.set.drop_damaged();
        let mut checker = Checker::new(&self.set, author);
        checker.write_all(writes, keys, &mut self.rng)?;
        let checked = checker.checked;
        Draft::new(&mut self.set, self.run, author, checked)
    }

    /// Makes a write whose [`records`](Batch::records) are already stored.
    ///
    /// If other records were given out since the draft, they may have overwritten those, which
    /// are then given out again. The write is durable once these are.
    pub fn commit(&mut self, now: Instant, key: &Keypair, batch: Batch) -> WriteId {
        let stored = batch.info.serial == self.set.serial;
        let write = self.apply_and_rekey(now, key, batch, stored);
        self.set.unload();
        write
    }

    /// Says that `author` has vanished, and removes its value at `path`. If the author is alive,
    /// it writes the value again.
    pub fn witness(
        &mut self,
        now: Instant,
        key: &Keypair,
        author: PublicKey,
        path: &str,
    ) -> Result<WriteId> {
        if !self.definition().allows_witnesses() {
            return Err(CollectionError::NoWitnesses);
        }
        if !self.may_write(key.public()) {
            return Err(CollectionError::NotAWriter(key.public()));
        }
        let target = self.get(author, path).ok_or(CollectionError::NoSuchEntry)?;
        let tombstone = target.witnessed(self.slice(), key);
        let id = WriteId { author, sequence: tombstone.sequence(), len: 1 };
        if !self.reassert(now, &tombstone) {
            self.publish(now, tombstone, Provenance::Remote, MIN_INTERVAL);
        }
        self.advance(now);
        Ok(id)
    }

    /// Removes all but the newest `keep` lines at `path`, and returns how many went.
    pub fn trim(&mut self, now: Instant, key: &Keypair, path: &str, keep: usize) -> Result<usize> {
        self.definition().check()?;
        self.definition().check_trimmer(key.public())?;
        check_lengths(path.len(), 0)?;
        let (ends, count) = self.set.to_trim(&self.set.locate(path), keep);
        for tombstone in ends.iter().map(|end| end.witnessed(self.slice(), key)).collect::<Vec<_>>()
        {
            self.publish(now, tombstone, Provenance::Remote, MIN_INTERVAL);
        }
        debug!("trimmed {count} lines of {:?}", self.definition().name());
        self.advance(now);
        Ok(count)
    }

    /// Numbers its writes above `sequence` from now on.
    pub(crate) fn skip_to(&mut self, sequence: u64) {
        self.set.clock = self.set.clock.max(sequence);
    }

    /// Keeps alive the entries that `key` wrote on this replica, restored ones too: it renews them,
    /// and writes them again if a witness removes them. A private collection is read with the
    /// keys that were adopted. Writing with a key adopts it.
    pub fn adopt(&mut self, now: Instant, key: &Keypair) {
        if self.authors.insert(key.public(), key.clone()).is_none() {
            self.plan_renewals(now, |author| author == key.public());
            self.set.add_identity(key);
            self.plan_rekey(now);
        }
    }

    /// Forgets an author's key. Under a retention, its entries then expire.
    pub fn release(&mut self, author: PublicKey) {
        self.authors.remove(&author);
        self.set.privacy.identities.remove(&author);
    }

    /// Asks other replicas to say when they have stored `write`, which
    /// [`Replicated`](crate::collection::Action::Replicated) then reports.
    pub fn confirm(&mut self, now: Instant, write: WriteId) {
        if !self.receipts.expect(write, &self.set) {
            // What a revocation has removed will never be stored.
            let void = write.len > 0 && !self.may_write(write.author);
            return self.set.actions.extend((!void).then_some(Action::Replicated(write)));
        }
        for advertiser in self.channels.values_mut() {
            advertiser.advertise_and_repeat(now, MIN_INTERVAL, &mut self.rng);
        }
        self.advance(now);
    }

    /// Rewrites the entries that are half way to expiring.
    pub(super) fn renew(&mut self, now: Instant) {
        // A lost renewal is not urgent, so it is repeated later than other changes.
        let repeat = (self.definition().retention().unwrap_or_default() / 3).max(MIN_INTERVAL);
        while self.renewals.first().is_some_and(|(at, _)| *at <= now)
            && let Some((_, id)) = self.renewals.pop_first()
        {
            if let Some(entry) = self.set.trie().get(&id).and_then(|row| self.set.peek(row).ok()) {
                let renewal = entry.header().renewal.saturating_add(1);
                self.rewrite(now, &entry, Header { renewal, ..entry.header().clone() }, repeat);
            }
        }
    }

    /// Signs the body of one of our entries again, under a new header.
    pub(super) fn rewrite(&mut self, now: Instant, own: &Entry, header: Header, repeat: Duration) {
        if let Some(key) = self.authors.get(&own.author()) {
            let entry = Entry::sign(self.slice(), key, header, own.body().clone());
            self.publish(now, entry, Provenance::Local, repeat);
        }
    }

    pub(super) fn plan_renewal(&mut self, now: Instant, id: Hash, expires: Option<Instant>) {
        if let Some(expires) = expires {
            let left = expires - now;
            // Among many, a lost renewal soon shows in another's advert, so it needs less time.
            let tenths = if self.channels.values().any(|it| it.group.is_large()) { 7 } else { 4 };
            let at = now + between(left * tenths / 10, left * (tenths + 1) / 10, &mut self.rng);
            let trie = self.set.trie();
            // Renewals of replaced entries are removed in bulk, when they could be the majority.
            if self.renewals.len() > 2 * trie.len() {
                self.renewals.retain(|(_, id)| trie.get(id).is_some());
            }
            self.renewals.insert((at, id));
        }
    }

    pub(super) fn plan_renewals(&mut self, now: Instant, of: impl Fn(PublicKey) -> bool) {
        if self.definition().retention().is_none() {
            return;
        }
        let live = self.set.local().filter(|row| row.is_live() && of(row.author()));
        for row in live.cloned().collect::<Vec<_>>() {
            self.plan_renewal(now, row.id(), row.expires());
        }
    }

    pub(super) fn apply(
        &mut self,
        now: Instant,
        key: &Keypair,
        batch: Batch,
        stored: bool,
    ) -> WriteId {
        self.adopt(now, key);
        // The replica may have caught up, or been disconnected, since the draft.
        let mark = self.set.provisional.mark_for(batch.info.id.sequence);
        self.set.provisional.mark(mark);
        if mark != batch.info.mark || (mark.is_some() && !stored) {
            self.set.store_mark();
        }
        // Without a serial the set gives out no records, which a stored batch does not need.
        let paused = self.set.serial.take_if(|_| stored);
        for entry in batch.entries {
            let slot = entry.slot();
            // Since the draft, a grant may have been revoked or an older entry have turned up.
            match self.set.entry(&slot).filter(|rival| rival.beats(&entry)).cloned() {
                _ if !self.set.authorises(&entry) => self.set.store_again(now, &slot),
                Some(_) if self.set.yields(&entry) => self.set.store_again(now, &slot),
                Some(rival) => self.write_above(now, &entry, &rival),
                None => self.publish(now, entry, Provenance::Local, MIN_INTERVAL),
            }
        }
        self.set.serial = self.set.serial.or(paused);
        self.advance(now);
        batch.info.id
    }

    fn publish(&mut self, now: Instant, entry: Entry, provenance: Provenance, repeat: Duration) {
        let expires = self.set.full_life(&entry).map(|life| now + life);
        let lease = Lease { entry, expires };
        if provenance == Provenance::Local && lease.entry.is_live() {
            self.plan_renewal(now, lease.entry.id(), expires);
        }
        self.propagate(now, lease.entry.id(), None, repeat);
        self.set.insert(now, lease, provenance);
    }
}
