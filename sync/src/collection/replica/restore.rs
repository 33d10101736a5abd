//! Starting a replica from its store, and learning what the store has made durable.

use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;

use super::Replica;
use crate::collection::entry::Slot;
use crate::collection::error::CollectionError;
use crate::collection::record::{Lease, Provenance};
use crate::collection::row::Row;
use crate::collection::stored::{StoredEntries, StoredRow};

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
        let mut stored = StoredEntries::new(now, self.definition().clone(), None);
        records.into_iter().try_for_each(|(value, age)| stored.add(&value, age))?;
        self.restore_decoded(now, stored, true)
    }

    /// As [`restore`](Self::restore). Unless it `has_readers`, it may not report the entries.
    pub(crate) fn restore_decoded(
        &mut self,
        now: Instant,
        stored: StoredEntries,
        has_readers: bool,
    ) -> Result<(), CollectionError> {
        let StoredEntries { reader, mut entries, mut rows, mark, .. } = stored;
        let unstored: Vec<Slot> = self.set.rows().map(Row::slot).collect();
        let slice = self.slice();
        let read = |StoredRow { row, provenance, .. }| {
            let entry = reader.as_ref().and_then(|reader| reader.entry(slice, &row).ok());
            let entry = entry.ok_or(CollectionError::Unreadable)?;
            Ok::<_, CollectionError>((Lease { entry, expires: row.expires() }, provenance))
        };
        if has_readers || !unstored.is_empty() {
            entries.extend(rows.drain(..).map(read).collect::<Result<Vec<_>, _>>()?);
        }
        // Without a serial the set gives out no records, and these are in the store already.
        let serial = self.set.serial.take();
        self.set.attach(reader.clone());
        let decides = |(it, _): &mut (Lease, _)| it.entry.header().governs() || it.entry.is_trim();
        let governing = entries.extract_if(.., decides).collect();
        let mut stale = self.insert_stored(now, governing);
        if !rows.is_empty() {
            let is_stale = |StoredRow { row, .. }: &mut _| {
                !self.set.authorises_row(row) || row.expires().is_some_and(|at| at <= now)
            };
            stale.extend(rows.extract_if(.., is_stale).map(|it| it.row.slot()));
            entries
                .extend(self.set.fill(rows).into_iter().map(read).collect::<Result<Vec<_>, _>>()?);
        }
        stale.extend(self.insert_stored(now, entries));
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
        self.set.on_stored(serial);
        self.advance(now);
    }

    /// Reads all entries into memory, for a replica that is to outlive its store.
    pub(crate) fn detach(&mut self) {
        self.set.detach();
    }

    pub(super) fn drop_damaged(&mut self, now: Instant) {
        if self.set.drop_damaged() {
            self.channels.values_mut().for_each(|advertiser| advertiser.advertise_soon(now));
        }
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
