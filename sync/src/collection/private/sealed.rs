//! Sealing an entry's path and value, and opening them.

use bytes::Bytes;
use namecast_names::PublicKey;

use super::{EpochId, EpochKey, Keyring, SEALED};
use crate::cipher::ObjectKey;
use crate::collection::checked::CheckedWrite;
use crate::collection::entry::{Body, Entry, EntryKind};
use crate::collection::error::check_lengths;
use crate::collection::hash::SliceHash;
use crate::object::ObjectRef;
use crate::payload::{self, Extensions};

/// The most bytes of an inline value and its path together, before sealing.
pub(in crate::collection) const MAX_UNSEALED: usize = 8128;

/// The most bytes of a sealed value. A hidden path is short, so its entry still fits one packet.
pub(in crate::collection) const MAX_SEALED: usize = 8200;

/// What a member reads in a sealed entry. It has no `Debug`, so that no log can show it.
pub(in crate::collection) struct Opened {
    pub(in crate::collection) path: String,
    pub(in crate::collection) content: Content,
}

pub(in crate::collection) enum Content {
    Inline(Bytes),
    /// An object that is sealed with this key.
    Object(ObjectRef, ObjectKey),
    Removed,
}

impl Opened {
    /// `hidden` is what stands for its path.
    pub(in crate::collection) fn seal(
        &self,
        key: &EpochKey,
        (slice, author, hidden): (SliceHash, PublicKey, String),
        kind: EntryKind,
        salt: u64,
    ) -> CheckedWrite {
        let (body, rest): (_, &[u8]) = match &self.content {
            Content::Inline(value) => (None, value),
            Content::Object(object, key) => (Some(Body::Object(*object)), &key.0),
            Content::Removed => (Some(Body::Removed), &[]),
        };
        let context = context(slice, author, &hidden, kind, body.as_ref());
        let sealed = key.seal(&context, &[&payload::encode(&self.path), rest].concat(), salt);
        match body {
            None => CheckedWrite::new(hidden, kind, Body::Inline(sealed)),
            Some(body) => CheckedWrite {
                extensions: Extensions::default().with(SEALED, &sealed),
                ..CheckedWrite::new(hidden, kind, body)
            },
        }
    }

    /// This fails without the key, and for a ciphertext that was made for any other entry.
    pub(in crate::collection) fn of(
        entry: &Entry,
        slice: SliceHash,
        keys: &Keyring,
    ) -> Option<Self> {
        let (header, body) = (entry.header(), entry.body());
        let outer = Some(body).filter(|body| !matches!(body, Body::Inline(_)));
        let context = context(slice, header.author, &header.path, header.kind, outer);
        let plain = keys.open(&context, entry.ciphertext()?)?;
        let (path, rest): (String, _) = payload::decode_first(&plain).ok()?;
        // Otherwise a writer could give one path two slots.
        keys.hide_path(&path).filter(|hidden| *hidden == header.path)?;
        check_lengths(path.len(), rest.len()).ok()?;
        let content = match body {
            Body::Inline(_) => Content::Inline(plain.slice_ref(rest)),
            Body::Object(object) => Content::Object(*object, ObjectKey(rest.try_into().ok()?)),
            _ => Content::Removed,
        };
        Some(Self { path, content })
    }
}

impl Entry {
    /// The epoch that it claims to be sealed in.
    pub(in crate::collection) fn epoch(&self) -> Option<&EpochId> {
        self.ciphertext()?.first_chunk()
    }

    fn ciphertext(&self) -> Option<&[u8]> {
        match self.body() {
            _ if self.header().governs() => None,
            Body::Inline(sealed) => Some(sealed),
            Body::Object(_) | Body::Removed => self.header().extensions().get(SEALED),
            _ => None,
        }
    }
}

/// What a ciphertext is bound to. That leaves out the stamp, which a rewrite changes.
fn context(
    slice: SliceHash,
    author: PublicKey,
    hidden: &str,
    kind: EntryKind,
    body: Option<&Body>,
) -> Vec<u8> {
    let is_line = matches!(kind, EntryKind::Line(_));
    [b"namecast entry", &payload::encode(&(slice, author, hidden, is_line, body))[..]].concat()
}
