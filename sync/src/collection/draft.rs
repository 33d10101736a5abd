//! Writes on their way into a set: checked and numbered, then signed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use namecast_names::{Keypair, PublicKey};

use super::action::WriteId;
use super::checked::CheckedWrite;
use super::definition::Definition;
use super::entry::{Body, Entry, EntryKind, Header, Place, RunId, Slot, Stamp};
use super::error::CollectionError;
use super::quota::Cost;
use super::record::{Provenance, Record, WireEntry};
use super::row::Row;
use super::set::{Set, full_life};
use crate::object::ObjectRef;
use crate::payload::Extensible;

/// One change that an author makes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Write {
    /// Sets the author's value at a path.
    Put {
        /// Where.
        path: String,
        /// What.
        value: Value,
    },
    /// Adds a line to the author's log at a path.
    Append {
        /// Where.
        path: String,
        /// What.
        value: Value,
    },
    /// Removes the author's value at a path, and hides older ones from the merged view.
    Remove {
        /// Where.
        path: String,
    },
    /// As the owner, lets a key write.
    Grant(PublicKey),
    /// As the owner, removes a writer and its entries, or an invite and all who accepted it.
    ///
    /// In a private collection it also removes a reader, retires the invites and starts an epoch.
    Revoke(PublicKey),
}

/// What an entry holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// At most [`MAX_VALUE`](super::MAX_VALUE) bytes.
    Inline(Bytes),
    /// A reference to any number of them.
    Object(ObjectRef),
}

/// Writes that a replica has checked and numbered, but does not hold yet.
#[derive(Debug)]
#[must_use]
pub struct Draft {
    info: DraftInfo,
    entries: Vec<(Header, Body)>,
}

/// A signed [`Draft`], ready to be stored and then committed.
#[derive(Debug)]
#[must_use]
pub struct Batch {
    pub(super) info: DraftInfo,
    pub(super) entries: Vec<Entry>,
}

#[derive(Debug)]
pub(super) struct DraftInfo {
    pub(super) id: WriteId,
    definition: Definition,
    /// The serial of the set's last record when the draft was made.
    pub(super) serial: Option<u64>,
    /// Its sequence, if it is the first provisional write. That is stored with it as the mark.
    pub(super) mark: Option<u64>,
    /// Keeps the entries that it replaces in memory.
    _pin: Arc<()>,
}

impl Write {
    /// Sets the author's value at `path`.
    pub fn put(path: impl Into<String>, value: impl Into<Bytes>) -> Self {
        Self::Put { path: path.into(), value: Value::Inline(value.into()) }
    }

    /// Adds a line to the author's log at `path`.
    pub fn append(path: impl Into<String>, value: impl Into<Bytes>) -> Self {
        Self::Append { path: path.into(), value: Value::Inline(value.into()) }
    }

    /// Removes `path`.
    pub fn remove(path: impl Into<String>) -> Self {
        Self::Remove { path: path.into() }
    }
}

impl Draft {
    /// Numbers the entries and checks them against the quotas. Only the set's clock changes.
    pub(super) fn new(
        set: &mut Set,
        run: RunId,
        author: PublicKey,
        checked: Vec<CheckedWrite>,
    ) -> Result<Self, CollectionError> {
        set.definition.check()?;
        let sequence = set.clock + 1;
        let mut drafted = BTreeMap::<Slot, (Header, Body)>::new();
        let mut log_ends = BTreeMap::<String, Stamp>::new();
        for CheckedWrite { path, mut kind, body, extensions, stamp: copied } in checked {
            set.clock += 1;
            let mut stamp = copied.unwrap_or(Stamp { sequence: set.clock, run });
            if let EntryKind::Line(previous) = &mut kind {
                let in_batch = log_ends.insert(path.clone(), stamp);
                *previous = in_batch
                    .or_else(|| log_end(set, run, author, &path).filter(|_| copied.is_none()));
            } else {
                // The clock stops at `MAX_CLOCK`, but a write must still beat any entry here.
                let place =
                    if let EntryKind::Grant(key) = kind { Place::Grant(key) } else { Place::Value };
                let above = set.at(&path, place).map(|it| it.row.sequence().saturating_add(1));
                stamp.sequence = above.fold(stamp.sequence, u64::max);
            }
            let after = Extensible { value: None, extensions };
            let mut header = Header { author, path, kind, stamp, renewal: 0, after };
            let slot = header.slot();
            if let Some(old) = set.try_entry(&slot)?.map(Entry::header) {
                header.after.value = old.seen_by(run);
                if old.stamp.sequence == stamp.sequence {
                    header.renewal = old.renewal.saturating_add(1);
                }
            }
            drafted.insert(slot, (header, body));
        }
        let cost = drafted.iter().fold(Cost::default(), |sum, (slot, (header, body))| {
            sum.plus(Cost::new(header, body).replacing(set.entry(slot)))
        });
        // A full collection must not keep its owner from revoking whoever filled it.
        if drafted.values().any(|(header, _)| !header.governs()) {
            set.usage.check(&set.limits, author, cost)?;
        }
        let id = WriteId { author, sequence, len: drafted.len() };
        let mark = set.provisional.mark_for(sequence);
        let (definition, serial) = (set.definition.clone(), set.serial);
        let info = DraftInfo { id, definition, serial, mark, _pin: set.pin() };
        let mut entries: Vec<_> = drafted.into_values().collect();
        // A grant is taken only after the list that it names.
        entries.sort_by_key(|(header, _)| (!header.is_control(), header.stamp));
        Ok(Self { info, entries })
    }

    /// Gives its values and lines the time of day.
    pub(crate) fn dated(mut self, unix: Duration) -> Self {
        let dated = self.entries.iter_mut().filter(|(header, _)| !header.governs());
        dated.for_each(|(header, _)| header.set_time(unix));
        self
    }

    /// Signs every entry. That takes time, and needs no access to the replica.
    ///
    /// # Panics
    ///
    /// If `key` is not the author that the draft was made for.
    pub fn sign(self, key: &Keypair) -> Batch {
        assert_eq!(key.public(), self.info.id.author, "signing another author's draft");
        let slice = self.info.definition.slice();
        let sign = |(header, body)| Entry::sign(slice, key, header, body);
        Batch { entries: self.entries.into_iter().map(sign).collect(), info: self.info }
    }
}

impl Batch {
    /// What to store before [`commit`](super::Replica::commit).
    pub fn records(&self) -> impl Iterator<Item = Record> {
        let entries = self.entries.iter().map(|entry| {
            let wire = WireEntry::new(entry, full_life(&self.info.definition, entry));
            Record::keep(&wire, Provenance::Local, 0)
        });
        entries.chain(self.info.mark.map(|from| Record::mark(Some(from), 0)))
    }
}

impl From<Value> for Body {
    fn from(value: Value) -> Self {
        match value {
            Value::Inline(bytes) => Self::Inline(bytes),
            Value::Object(object) => Self::Object(object),
        }
    }
}

/// The line that `author`'s next one follows. Under a retention an earlier run's lines may
/// expire, and would then hide the rest from newcomers, so each run starts a chain of its own.
fn log_end(set: &Set, run: RunId, author: PublicKey, path: &str) -> Option<Stamp> {
    let own = || set.followable(path).rev().filter(|line| line.author() == author);
    let in_run = own().find(|line| line.stamp().run == run);
    let earlier = || own().next().filter(|_| set.definition.retention().is_none());
    in_run.or_else(earlier).map(Row::stamp)
}
