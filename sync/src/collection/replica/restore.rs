//! Starting a replica from its store, and learning what the store has made durable.

use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;

use super::Replica;
use crate::collection::entry::{Entry, Slot};
use crate::collection::error::CollectionError;
use crate::collection::record::{Lease, Provenance, Record, StoredValue};

impl Replica {
    /// Takes back the values of stored records, each with the time since it was stored, and
    /// gives out records from now on. Call it first, even with nothing.
    ///
    /// The store is trusted: signatures are not checked again. If it is a copy or a backup, leave
    /// out the record with the empty key. That one marks writes as unseen by other replicas, which
    /// the original may have shown them since.
    pub fn restore(
        &mut self,
        now: Instant,
        records: impl IntoIterator<Item = (Bytes, Duration)>,
    ) -> Result<(), CollectionError> {
        let (mut entries, mut mark) = (Vec::new(), None);
        for (value, age) in records {
            match Record::read(&value)? {
                StoredValue::Mark(from) => mark = Some(from),
                StoredValue::Entry(wire, provenance) => {
                    let (entry, life) = wire.open(self.slice());
                    entry.header().extensions().check(self.definition().entry_extensions())?;
                    if !self.set.allows(&entry) {
                        return Err(CollectionError::Damaged);
                    }
                    let expires = life.map(|life| now + life.saturating_sub(age));
                    entries.push((Lease { entry, expires }, provenance));
                }
            }
        }

        let unstored: Vec<Slot> = self.set.all().map(Entry::slot).collect();
        // Without a serial the set gives out no records, and these are in the store already.
        let serial = self.set.serial.take();
        let stale = self.insert_stored(now, entries);
        self.set.serial = serial.or(Some(0));
        for slot in stale.iter().chain(&unstored) {
            self.set.store_again(now, slot);
        }
        let was_marked = self.set.provisional.is_marked();
        self.set.provisional.mark(mark);
        if was_marked {
            self.set.store_mark();
        }
        let authors = self.authors.clone();
        self.plan_renewals(now, |author| authors.contains_key(&author));
        self.channels.values_mut().for_each(|advertiser| advertiser.advertise_soon(now));
        Ok(())
    }

    /// Says that every record up to this serial is durable.
    pub fn stored(&mut self, now: Instant, serial: u64) {
        self.receipts.durable = self.receipts.durable.max(serial);
        self.advance(now);
    }

    /// Returns the slots whose stored entries no longer belong in the set.
    fn insert_stored(&mut self, now: Instant, mut entries: Vec<(Lease, Provenance)>) -> Vec<Slot> {
        // Each entry comes after those that it depends on.
        let owner = self.definition().owner();
        entries.sort_by_key(|(Lease { entry, .. }, _)| {
            (!entry.header().is_control(), !entry.is_grant(), Some(entry.author()) != owner)
        });
        let mut stale = Vec::new();
        for (lease, provenance) in entries {
            let (entry, slot) = (&lease.entry, lease.entry.slot());
            let current = self.set.entry(&slot).is_none_or(|held| entry.beats(held));
            if current && self.set.authorises(entry) && lease.expires.is_none_or(|at| now < at) {
                self.set.insert(now, lease, provenance);
            } else {
                stale.push(slot);
            }
        }
        stale
    }
}
