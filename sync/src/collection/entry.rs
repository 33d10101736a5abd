//! Signed entries, and the slots that they compete for.

use std::fmt::{self, Debug, Formatter};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use namecast_names::{Keypair, PublicKey, Signature, Verifier};
use serde::{Deserialize, Serialize};

use super::error::MAX_PATH;
use super::hash::SliceHash;
use super::private::{Content, Opened};
use crate::cipher::{ObjectKey, ObjectOpener};
use crate::object::ObjectRef;
use crate::payload::{self, Extensible, Extensions};
use crate::trie::Hash;

const AUTHOR_ROLE: &str = "namecast entry";
const WITNESS_ROLE: &str = "namecast witness";
/// A header's `renewal` holds the Unix time in milliseconds above this many bits.
const TIME_SHIFT: u32 = 16;
/// The times that are believed: from 1973, above any count of renewals, to the end of 9999.
const TIMES: std::ops::Range<u64> = 100_000_000_000..253_402_300_800_000;

/// One author's value at one path, or one line of its log there. Cloning one shares it.
#[derive(Clone)]
pub struct Entry(Arc<Shared>);

struct Shared {
    id: Hash,
    signed: Signed,
    /// In a private collection, its real path and value, once the replica has their key.
    opened: OnceLock<Box<Opened>>,
}

/// An entry as it is encoded, without its hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Signed {
    pub(super) header: Header,
    pub(super) body: Body,
    signature: Signature,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) author: PublicKey,
    pub(super) path: String,
    /// Invites and passes hold a header, and their serde field names are released.
    #[serde(rename = "role")]
    pub(super) kind: EntryKind,
    pub(super) stamp: Stamp,
    /// Counts rewrites that only keep the entry alive. They leave the sequence alone, or they
    /// would win the merged view back from other authors' later edits. It starts from the
    /// time of writing, which the first release thus signs and relays without knowing it.
    pub(super) renewal: u64,
    /// The last other run whose entry in this slot the author had seen. It tells a deliberate
    /// overwrite from an entry that was written before a lost disk.
    pub(super) after: Extensible<RunId>,
}

/// When an entry was written: its Lamport sequence, and the run of the replica that wrote it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub(super) sequence: u64,
    pub(super) run: RunId,
}

/// A random id that a replica draws when it starts.
pub(super) type RunId = [u8; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum EntryKind {
    Value,
    /// A line of a log, which readers see only after the line that it names.
    Line(Option<Stamp>),
    /// What this key may do. The path is empty.
    Grant(PublicKey),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Body {
    Inline(Bytes),
    Object(ObjectRef),
    /// The author's tombstone. For a grant, that is its revocation.
    Removed,
    /// A witness's tombstone. It keeps its target's header and signature, so it can never name
    /// a sequence that the author has not reached.
    Witnessed(Box<WitnessProof>),
    /// The granted key may write.
    Writer,
    /// The granted key is an invite's, and may grant writers.
    Ticket,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct WitnessProof {
    /// The digest of the body that the author signed.
    target: Hash,
    witness: PublicKey,
    signature: Signature,
}

/// A set holds one entry for each slot. Slots sort by path first, as readers list them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Slot {
    pub(super) path: String,
    pub(super) place: Place,
    pub(super) author: PublicKey,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) enum Place {
    Value,
    Line(Stamp),
    Grant(PublicKey),
}

impl Entry {
    /// Who wrote it.
    pub fn author(&self) -> PublicKey {
        self.header().author
    }

    /// Where it is.
    pub fn path(&self) -> &str {
        self.opened().map_or(&self.header().path, |opened| &opened.path)
    }

    /// Its Lamport time: above that of every entry that its author had seen.
    pub fn sequence(&self) -> u64 {
        self.header().stamp.sequence
    }

    /// When its author says that it wrote it. That orders nothing. An entry by the first release,
    /// or one that did not go through a real node's store, has no time.
    pub fn time(&self) -> Option<SystemTime> {
        self.header().time().map(|since| SystemTime::UNIX_EPOCH + since)
    }

    /// Its bytes, unless it refers to an [`object`](Self::object).
    pub fn value(&self) -> Option<&Bytes> {
        match (self.opened().map(|opened| &opened.content), self.body()) {
            (Some(Content::Inline(value)), _) | (None, Body::Inline(value)) => Some(value),
            _ => None,
        }
    }

    /// The object that holds its bytes, if they are not inline. In a private collection that is
    /// the sealed object, which is 0.2% longer than the value.
    pub fn object(&self) -> Option<ObjectRef> {
        self.body().object()
    }

    /// How many bytes its value has, whether inline or an object.
    pub fn size(&self) -> u64 {
        match (self.object(), self.object_key()) {
            (Some(object), Some(_)) => ObjectOpener::opened_len(object.len),
            (Some(object), None) => object.len,
            (None, _) => self.value().map_or(0, |value| value.len() as u64),
        }
    }

    /// Whether it was appended to a log.
    pub fn is_line(&self) -> bool {
        matches!(self.header().kind, EntryKind::Line(_))
    }

    /// The key of its object, if that is sealed.
    pub(crate) fn object_key(&self) -> Option<ObjectKey> {
        if let Content::Object(_, key) = self.opened()?.content { Some(key) } else { None }
    }

    pub(super) fn sign(slice: SliceHash, key: &Keypair, header: Header, body: Body) -> Self {
        let signature = key.sign(AUTHOR_ROLE, &statement(slice, &header, body.digest()));
        Self::new(slice, Signed { header, body, signature })
    }

    /// Computes the id of `signed`. That does not [`verify`](Self::verify) it.
    pub(super) fn new(slice: SliceHash, signed: Signed) -> Self {
        let encoding = payload::encode(&signed);
        Self::with_encoding(slice, signed, &encoding)
    }

    pub(super) fn with_encoding(slice: SliceHash, signed: Signed, encoding: &[u8]) -> Self {
        let hash = blake3::keyed_hash(slice.as_bytes(), encoding);
        Self(Arc::new(Shared { id: hash.into(), signed, opened: OnceLock::new() }))
    }

    /// The tombstone by which `key` says that this entry's author has vanished.
    pub(super) fn witnessed(&self, slice: SliceHash, key: &Keypair) -> Self {
        let target = self.body().digest();
        let signature = key.sign(WITNESS_ROLE, &statement(slice, self.header(), target));
        let proof = WitnessProof { target, witness: key.public(), signature };
        Self::new(slice, Signed { body: Body::Witnessed(proof.into()), ..self.signed().clone() })
    }

    /// Whether its parts belong together and are within their limits.
    pub(super) fn is_well_formed(&self, max_content: usize) -> bool {
        let (path, fits) =
            (&self.header().path, self.header().content_len(self.body()) <= max_content);
        let sized = fits && (1..=MAX_PATH).contains(&path.len());
        match (self.header().kind, self.body()) {
            (EntryKind::Value | EntryKind::Line(_), Body::Inline(_) | Body::Object(_)) => sized,
            (EntryKind::Value, Body::Removed) => sized,
            // Witnessing a removal would bring other authors' values back into the merged view.
            (EntryKind::Value, Body::Witnessed(proof)) => {
                sized && proof.target != Body::Removed.digest()
            }
            (EntryKind::Line(_), Body::Witnessed(_)) => sized,
            (EntryKind::Grant(_), Body::Writer | Body::Ticket | Body::Removed) => {
                fits && path.is_empty()
            }
            _ => false,
        }
    }

    /// Whether its author, and its witness if it has one, signed it for this collection.
    pub(super) fn verify(&self, slice: SliceHash, verifier: &Verifier) -> bool {
        let Signed { header, body, signature } = self.signed();
        let proof = body.proof();
        let message = statement(slice, header, proof.map_or_else(|| body.digest(), |s| s.target));
        let signed = |key, role, signature| verifier.check(key, role, &message, signature).is_ok();
        signed(&header.author, AUTHOR_ROLE, signature)
            && proof.is_none_or(|proof| signed(&proof.witness, WITNESS_ROLE, &proof.signature))
    }

    /// Whether it replaces `other`, an entry for the same slot.
    pub(super) fn beats(&self, other: &Self) -> bool {
        let rank = |entry: &Self| {
            let Header { stamp, renewal, .. } = entry.header();
            (entry.standing(), stamp.sequence, *renewal, entry.witness().is_some(), entry.id())
        };
        rank(self) > rank(other)
    }

    pub(super) fn id(&self) -> Hash {
        self.0.id
    }

    pub(super) fn signed(&self) -> &Signed {
        &self.0.signed
    }

    pub(super) fn opened(&self) -> Option<&Opened> {
        self.0.opened.get().map(Box::as_ref)
    }

    pub(super) fn set_opened(&self, opened: Opened) {
        self.0.opened.get_or_init(|| opened.into());
    }

    pub(super) fn header(&self) -> &Header {
        &self.signed().header
    }

    pub(super) fn body(&self) -> &Body {
        &self.signed().body
    }

    pub(super) fn slot(&self) -> Slot {
        self.header().slot()
    }

    pub(super) fn witness(&self) -> Option<PublicKey> {
        self.body().proof().map(|proof| proof.witness)
    }

    /// Whether it has a value for readers.
    pub(super) fn is_live(&self) -> bool {
        matches!(self.body(), Body::Inline(_) | Body::Object(_))
    }

    pub(super) fn is_tombstone(&self) -> bool {
        matches!(self.body(), Body::Removed | Body::Witnessed(_))
    }

    pub(super) fn is_trim(&self) -> bool {
        self.is_line() && self.witness().is_some()
    }

    pub(super) fn is_grant(&self) -> bool {
        matches!(self.header().kind, EntryKind::Grant(_))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Entry {}

/// Shows a private entry as a relay sees it.
impl Debug for Entry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Entry").field(self.signed()).finish()
    }
}

impl Header {
    /// Whether it says who may do what. Such an entry never expires, and readers do not see it.
    pub(super) fn governs(&self) -> bool {
        matches!(self.kind, EntryKind::Grant(_)) || self.is_control()
    }

    pub(super) fn slot(&self) -> Slot {
        Slot { path: self.path.clone(), place: self.place(), author: self.author }
    }

    pub(super) fn place(&self) -> Place {
        match self.kind {
            EntryKind::Value => Place::Value,
            EntryKind::Line(_) => Place::Line(self.stamp),
            EntryKind::Grant(key) => Place::Grant(key),
        }
    }

    pub(super) fn time(&self) -> Option<Duration> {
        Some(self.renewal >> TIME_SHIFT).filter(|it| TIMES.contains(it)).map(Duration::from_millis)
    }

    pub(super) fn set_time(&mut self, unix: Duration) {
        let millis = u64::try_from(unix.as_millis()).ok().filter(|it| TIMES.contains(it));
        self.renewal = self.renewal.max(millis.unwrap_or(0) << TIME_SHIFT);
    }

    /// The slot of the line before this one in its author's log.
    pub(super) fn previous(&self) -> Option<Slot> {
        let EntryKind::Line(Some(stamp)) = self.kind else { return None };
        Some(Slot { place: Place::Line(stamp), ..self.slot() })
    }

    /// The `after` field of an entry that `run` writes over this one.
    pub(super) fn seen_by(&self, run: RunId) -> Option<RunId> {
        if self.stamp.run == run { self.after.value } else { Some(self.stamp.run) }
    }

    pub(super) fn extensions(&self) -> &Extensions {
        &self.after.extensions
    }

    /// The bytes of an entry's inline value and extensions, which share one limit.
    pub(super) fn content_len(&self, body: &Body) -> usize {
        body.inline_len() + self.extensions().as_bytes().len()
    }
}

impl Body {
    pub(super) fn inline_len(&self) -> usize {
        if let Self::Inline(value) = self { value.len() } else { 0 }
    }

    pub(super) fn object(&self) -> Option<ObjectRef> {
        if let Self::Object(object) = self { Some(*object) } else { None }
    }

    fn proof(&self) -> Option<&WitnessProof> {
        if let Self::Witnessed(proof) = self { Some(proof) } else { None }
    }

    fn digest(&self) -> Hash {
        blake3::hash(&payload::encode(self)).into()
    }
}

impl Slot {
    pub(super) fn new(path: &str, place: Place, author: PublicKey) -> Self {
        Self { path: path.to_owned(), place, author }
    }

    /// The lowest slot at this path and place, as the start of a range.
    pub(super) fn first(path: &str, place: Place) -> Self {
        Self::new(path, place, PublicKey::from_bytes([0; 32]))
    }
}

/// What an author or a witness signs.
fn statement(slice: SliceHash, header: &Header, body: Hash) -> Bytes {
    payload::encode(&(slice, header, body))
}
