//! Sealing an object, one segment at a time.
//!
//! As in the STREAM construction, each nonce holds the segment's number and whether it is the last.

use std::fmt::{self, Debug, Formatter};

use bytes::Bytes;
use namecast_names::Keypair;

use super::{NONCE, TAG, decrypt, encrypt};
use crate::object::{HashTree, SEGMENT};

/// The bytes of a value that one sealed segment holds.
const CHUNK: usize = SEGMENT as usize - TAG;

/// The key of one object. It must never seal another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ObjectKey(pub(crate) [u8; 32]);

/// Takes a value in pieces of any size.
pub(crate) struct ObjectSealer {
    key: ObjectKey,
    segment: u64,
    /// A full chunk waits too, since it may be the last.
    pending: Vec<u8>,
}

/// Takes an object's segments in order, from the first.
pub(crate) struct ObjectOpener {
    key: ObjectKey,
    segment: u64,
    segments: u64,
}

impl ObjectKey {
    /// A key that only `author` can find, for the value whose BLAKE3 hash is `content`.
    pub(crate) fn for_content(author: &Keypair, content: &[u8; 32], salt: u64) -> Self {
        let material = [&author.secret()[..], content, &salt.to_be_bytes()].concat();
        Self(blake3::derive_key("namecast object key", &material))
    }
}

impl Debug for ObjectKey {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("ObjectKey").finish_non_exhaustive()
    }
}

impl ObjectSealer {
    pub(crate) fn new(key: ObjectKey) -> Self {
        Self { key, segment: 0, pending: Vec::new() }
    }

    /// Returns the segments that `bytes` complete, end to end.
    pub(crate) fn push(&mut self, mut bytes: &[u8]) -> Vec<u8> {
        let mut sealed = Vec::new();
        while let Some((head, rest)) = bytes.split_at_checked(CHUNK - self.pending.len())
            && !rest.is_empty()
        {
            self.pending.extend_from_slice(head);
            sealed.extend(self.seal_pending(false));
            bytes = rest;
        }
        self.pending.extend_from_slice(bytes);
        sealed
    }

    /// Returns the last segment.
    pub(crate) fn finish(&mut self) -> Vec<u8> {
        self.seal_pending(true)
    }

    fn seal_pending(&mut self, is_last: bool) -> Vec<u8> {
        let sealed = encrypt(&self.key.0, nonce(self.segment, is_last), &[], &self.pending);
        self.segment += 1;
        self.pending.clear();
        sealed
    }
}

impl ObjectOpener {
    /// `len` is that of the sealed object.
    pub(crate) fn new(key: ObjectKey, len: u64) -> Self {
        Self { key, segment: 0, segments: HashTree::new(len).segments() }
    }

    /// The length of the value in a sealed object of `len` bytes.
    pub(crate) fn opened_len(len: u64) -> u64 {
        len.saturating_sub(HashTree::new(len).segments() * TAG as u64)
    }

    pub(crate) fn open(&mut self, segment: &[u8]) -> Option<Bytes> {
        let nonce = nonce(self.segment, self.segment + 1 == self.segments);
        self.segment += 1;
        decrypt(&self.key.0, nonce, &[], segment).map(Bytes::from)
    }
}

fn nonce(segment: u64, is_last: bool) -> [u8; NONCE] {
    let mut nonce = [0; NONCE];
    nonce[NONCE - 9..NONCE - 1].copy_from_slice(&segment.to_be_bytes());
    nonce[NONCE - 1] = is_last.into();
    nonce
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: ObjectKey = ObjectKey([3; 32]);

    fn seal(value: &[u8], piece: usize) -> Vec<u8> {
        let mut sealer = ObjectSealer::new(KEY);
        let sealed: Vec<u8> = value.chunks(piece).flat_map(|piece| sealer.push(piece)).collect();
        [sealed, sealer.finish()].concat()
    }

    fn open(sealed: &[u8]) -> Option<Vec<u8>> {
        let mut opener = ObjectOpener::new(KEY, sealed.len() as u64);
        let opened = sealed.chunks(SEGMENT as usize).map(|segment| opener.open(segment));
        Some(opened.collect::<Option<Vec<_>>>()?.concat())
    }

    #[test]
    fn a_value_of_any_length_comes_back_however_it_was_cut() {
        for len in [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 3 * CHUNK] {
            let value: Vec<u8> = (0..len).map(|at| (at % 251) as u8).collect();
            let sealed = seal(&value, 1000);
            assert_eq!(sealed.len(), len + TAG * len.div_ceil(CHUNK).max(1));
            assert_eq!(ObjectOpener::opened_len(sealed.len() as u64), len as u64);
            assert!([CHUNK, 1 << 20].iter().all(|&piece| seal(&value, piece) == sealed));
            assert_eq!(open(&sealed), Some(value));
        }
    }

    #[test]
    fn swapped_repeated_and_missing_segments_are_refused() {
        let sealed = seal(&[0; 3 * CHUNK], CHUNK);
        let segments: Vec<_> = sealed.chunks(SEGMENT as usize).collect();
        for order in [&[1, 0, 2][..], &[0, 0, 2], &[0, 1], &[0, 2], &[0, 1, 2, 2]] {
            let changed: Vec<u8> = order.iter().flat_map(|&at| segments[at]).copied().collect();
            assert_eq!(open(&changed), None, "{order:?}");
        }
        assert_eq!(open(&sealed[..sealed.len() - 1]), None);
    }
}
