//! Entries with their remaining life, as packets and stores carry them.

use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Signed, Slot};
use super::error::CollectionError;
use super::hash::SliceHash;
use crate::payload;

/// One change to a replica's store, which is a map from bytes to bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// What it replaces.
    pub key: Bytes,
    /// What to keep for [`restore`](super::Replica::restore), or `None` to delete the key.
    pub value: Option<Bytes>,
    /// Rises with each record, for [`stored`](super::Replica::stored). In a batch it is 0.
    pub serial: u64,
}

/// An entry, and when it expires on this node's clock.
#[derive(Clone, Debug)]
pub(super) struct Lease {
    pub(super) entry: Entry,
    pub(super) expires: Option<Instant>,
}

/// An entry in a packet or a store. Clocks differ, so it has a remaining life and not a deadline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct WireEntry {
    pub(super) signed: Signed,
    life_ms: Option<u64>,
}

/// Whether an entry was written on this replica, which then renews it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Provenance {
    Remote,
    Local,
    /// Written here before the replica had caught up, but another has since stored it.
    Confirmed,
}

/// What a record holds.
pub(super) enum StoredValue {
    /// With the life that it had left when it was stored.
    Entry(Entry, Option<Duration>, Provenance),
    /// The sequence of the first provisional write.
    Mark(u64),
}

impl Record {
    pub(super) fn keep(wire: &WireEntry, provenance: Provenance, serial: u64) -> Self {
        let value = Some(payload::encode(&(wire, provenance)));
        Self { value, ..Self::delete(&wire.signed.header.slot(), serial) }
    }

    pub(super) fn delete(slot: &Slot, serial: u64) -> Self {
        Self { key: payload::encode(slot), value: None, serial }
    }

    /// The record of the first provisional sequence. It cannot be taken for an entry: no slot has
    /// an empty key, and no entry is as short as 8 bytes.
    pub(super) fn mark(from: Option<u64>, serial: u64) -> Self {
        let value = from.map(|from| Bytes::copy_from_slice(&from.to_be_bytes()));
        Self { key: Bytes::new(), value, serial }
    }

    pub(super) fn read(slice: SliceHash, value: &[u8]) -> Result<StoredValue, CollectionError> {
        if let Ok(from) = value.try_into() {
            return Ok(StoredValue::Mark(u64::from_be_bytes(from)));
        }
        let damaged = |_| CollectionError::Damaged;
        let (signed, rest) = payload::decode_first(value).map_err(damaged)?;
        let (life_ms, provenance): (Option<u64>, _) = payload::decode(rest).map_err(damaged)?;
        // A record was encoded here, so unlike a packet's these bytes are the canonical ones.
        let entry = Entry::with_encoding(slice, signed, &value[..value.len() - rest.len()]);
        Ok(StoredValue::Entry(entry, life_ms.map(Duration::from_millis), provenance))
    }
}

impl Lease {
    pub(super) fn to_wire(&self, now: Instant) -> WireEntry {
        WireEntry::new(&self.entry, self.expires.map(|expires| expires - now))
    }
}

impl WireEntry {
    pub(super) fn new(entry: &Entry, life: Option<Duration>) -> Self {
        let life_ms = life.map(|life| life.as_millis().try_into().unwrap_or(u64::MAX));
        Self { signed: entry.signed().clone(), life_ms }
    }

    /// The entry, not yet verified, and the life that its sender claims for it.
    pub(super) fn open(self, slice: SliceHash) -> (Entry, Option<Duration>) {
        (Entry::new(slice, self.signed), self.life_ms.map(Duration::from_millis))
    }
}
