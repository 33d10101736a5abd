//! What a set keeps in memory of each entry, so that the rest can stay in the store.

use std::num::NonZeroU64;
use std::sync::Arc;

use compact_str::CompactString;
use namecast_forwarder::Instant;
use namecast_names::PublicKey;
use once_cell::race::OnceBox;

use super::entry::{Body, Entry, EntryKind, Place, RunId, Slot, Stamp};
use super::quota::Cost;
use crate::trie::{Hash, Keyed};

/// An entry's id, slot, rank and expiry. Cloning one shares it.
#[derive(Clone, Debug)]
pub(crate) struct Row(Arc<Fields>);

/// These 96 bytes are most of what a stored entry costs, which is why they are packed.
#[derive(Debug)]
struct Fields {
    id: Hash,
    subject: Subject,
    author: Arc<PublicKey>,
    sequence: u64,
    run: RunId,
    form: Form,
    quota_bytes: u16,
    expires: Option<NonZeroU64>,
    /// The entry, once it has left the set and the store, for snapshots that still list it.
    departed: OnceBox<Entry>,
}

#[derive(Debug)]
enum Subject {
    Path(CompactString),
    Grant(Box<PublicKey>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Value,
    Line,
    Removed,
    Witnessed,
    /// The tombstone of a line, and of those before it.
    Trim,
    /// A grant, a revocation or a control entry.
    Governing,
}

impl Row {
    /// `entry` must be well formed, and `author` its author.
    pub(super) fn new(entry: &Entry, author: Arc<PublicKey>, expires: Option<Instant>) -> Self {
        let header = entry.header();
        let subject = match header.kind {
            EntryKind::Grant(key) => Subject::Grant(key.into()),
            EntryKind::Value | EntryKind::Line(_) => Subject::Path(header.path.as_str().into()),
        };
        let form = match entry.body() {
            _ if header.governs() => Form::Governing,
            _ if entry.is_trim() => Form::Trim,
            _ if entry.is_line() => Form::Line,
            Body::Removed => Form::Removed,
            Body::Witnessed(_) => Form::Witnessed,
            _ => Form::Value,
        };
        Self(Arc::new(Fields {
            id: entry.id(),
            subject,
            author,
            sequence: header.stamp.sequence,
            run: header.stamp.run,
            form,
            quota_bytes: Cost::of(entry).bytes().try_into().expect("an entry fits a packet"),
            expires: expires.map(|at| NonZeroU64::new(at.as_micros()).unwrap_or(NonZeroU64::MIN)),
            departed: OnceBox::new(),
        }))
    }

    pub(super) fn id(&self) -> Hash {
        self.0.id
    }

    /// The path of its slot, which in a private collection is a hidden one.
    pub(super) fn path(&self) -> &str {
        match &self.0.subject {
            Subject::Path(path) => path,
            Subject::Grant(_) => "",
        }
    }

    pub(super) fn place(&self) -> Place {
        match (&self.0.subject, self.form()) {
            (Subject::Grant(key), _) => Place::Grant(**key),
            (_, Form::Line | Form::Trim) => Place::Line(self.stamp()),
            _ => Place::Value,
        }
    }

    pub(super) fn author(&self) -> PublicKey {
        *self.0.author
    }

    pub(super) fn shared_author(&self) -> &Arc<PublicKey> {
        &self.0.author
    }

    pub(super) fn slot(&self) -> Slot {
        Slot::new(self.path(), self.place(), self.author())
    }

    pub(super) fn stamp(&self) -> Stamp {
        Stamp { sequence: self.0.sequence, run: self.0.run }
    }

    pub(super) fn sequence(&self) -> u64 {
        self.0.sequence
    }

    pub(super) fn form(&self) -> Form {
        self.0.form
    }

    /// Whether it has a value for readers.
    pub(super) fn is_live(&self) -> bool {
        matches!(self.form(), Form::Value | Form::Line)
    }

    /// What it counts for, without any object.
    pub(super) fn cost(&self) -> Cost {
        Cost::of_bytes(self.0.quota_bytes)
    }

    pub(super) fn expires(&self) -> Option<Instant> {
        self.0.expires.map(|micros| Instant::from_micros(micros.get()))
    }

    pub(super) fn departed(&self) -> Option<&Entry> {
        self.0.departed.get()
    }

    /// Keeps `entry` for whoever else has this row.
    pub(super) fn depart(&self, entry: &Entry) {
        if Arc::strong_count(&self.0) > 1 {
            self.0.departed.get_or_init(|| entry.clone().into());
        }
    }
}

impl Keyed for Row {
    fn key(&self) -> &Hash {
        &self.0.id
    }
}
