//! An object's BLAKE3 tree, cut into pieces that each fit a packet.

use std::io::{self, Read, Seek, SeekFrom, Write};

use blake3::hazmat::{self, HasherExt, Mode};

/// The bytes in a piece. A power of two, so that every piece is a whole subtree of BLAKE3.
pub(crate) const SEGMENT: u64 = 8192;

const DIGEST: u64 = 32;
const FANOUT: u64 = SEGMENT / DIGEST;

/// The hash of the top piece, or the chaining value of any other.
pub(super) type Digest = [u8; DIGEST as usize];

/// The shape of an object's tree, which its length decides.
///
/// Level 0 is the segments. Each level above is the digests of the one below, end to end, cut
/// into pages in the same way. The top level has one piece, whose digest is the object's hash.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HashTree {
    len: u64,
}

/// A segment, or a page of digests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Piece {
    pub(super) level: u8,
    pub(super) index: u64,
}

impl Piece {
    pub(super) fn segment(index: u64) -> Self {
        Self { level: 0, index }
    }

    /// The page that lists this piece's digest.
    pub(super) fn parent(self) -> Self {
        Self { level: self.level + 1, index: self.index / FANOUT }
    }

    /// Its digest, from its parent.
    pub(super) fn digest_in(self, parent: &[u8]) -> Option<Digest> {
        parent.as_chunks().0.get((self.index % FANOUT) as usize).copied()
    }

    /// Whether all the segments below it come before `segment`.
    pub(super) fn ends_before(self, segment: u64) -> bool {
        segment / FANOUT.pow(self.level.into()) > self.index
    }
}

impl HashTree {
    pub(crate) fn new(len: u64) -> Self {
        Self { len }
    }

    pub(crate) fn segments(self) -> u64 {
        self.count(0)
    }

    /// Appends the upper levels to a file that holds the object alone, and returns its hash.
    pub(crate) fn append_to(self, file: &mut (impl Read + Write + Seek)) -> io::Result<Digest> {
        let mut bytes = Vec::new();
        for level in 1..=self.top().level {
            for index in 0..self.count(level) {
                let first = Piece { level: level - 1, index: index * FANOUT };
                self.read(file, first, FANOUT, &mut bytes)?;
                let children = bytes.chunks(SEGMENT as usize).zip(first.index..);
                let page: Vec<_> = children
                    .map(|(child, index)| self.digest(Piece { index, ..first }, child))
                    .collect();
                file.seek(SeekFrom::End(0))?;
                file.write_all(page.as_flattened())?;
            }
        }
        self.read(file, self.top(), 1, &mut bytes)?;
        Ok(self.digest(self.top(), &bytes))
    }

    /// Reads up to `count` pieces, from `first` on, out of a file made by [`Self::append_to`].
    pub(super) fn read(
        self,
        file: &mut (impl Read + Seek),
        first: Piece,
        count: u64,
        bytes: &mut Vec<u8>,
    ) -> io::Result<()> {
        let below: u64 = (0..first.level).map(|level| self.level_len(level)).sum();
        file.seek(SeekFrom::Start(below + first.index * SEGMENT))?;
        bytes.resize(self.len_of(first, count), 0);
        file.read_exact(bytes)
    }

    /// Whether `bytes` are the piece that has this digest.
    pub(super) fn verify(self, piece: Piece, bytes: &[u8], digest: &Digest) -> bool {
        bytes.len() == self.len_of(piece, 1) && self.digest(piece, bytes) == *digest
    }

    pub(super) fn contains(self, piece: Piece) -> bool {
        piece.level <= self.top().level && piece.index < self.count(piece.level)
    }

    pub(super) fn top(self) -> Piece {
        let level = (0..u8::MAX).take_while(|&level| self.count(level) > 1).count();
        Piece { level: level as u8, index: 0 }
    }

    /// How many pieces a level has. Even an empty object has a segment.
    pub(super) fn count(self, level: u8) -> u64 {
        self.level_len(level).div_ceil(SEGMENT).max(1)
    }

    fn level_len(self, level: u8) -> u64 {
        (0..level).fold(self.len, |below, _| below.div_ceil(SEGMENT) * DIGEST)
    }

    fn len_of(self, first: Piece, count: u64) -> usize {
        (self.level_len(first.level) - first.index * SEGMENT).min(count * SEGMENT) as usize
    }

    fn digest(self, piece: Piece, bytes: &[u8]) -> Digest {
        let top = self.count(piece.level) == 1;
        match (piece.level, top) {
            (0, true) => blake3::hash(bytes).into(),
            (0, false) => blake3::Hasher::new()
                .set_input_offset(piece.index * SEGMENT)
                .update(bytes)
                .finalize_non_root(),
            (_, true) => {
                let (left, right) = merge_halves(bytes.as_chunks().0);
                hazmat::merge_subtrees_root(&left, &right, Mode::Hash).into()
            }
            (_, false) => merge(bytes.as_chunks().0),
        }
    }
}

fn merge(digests: &[Digest]) -> Digest {
    if let [only] = digests {
        return *only;
    }
    let (left, right) = merge_halves(digests);
    hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash)
}

/// BLAKE3 gives the left half the largest power of two that leaves something for the right.
fn merge_halves(digests: &[Digest]) -> (Digest, Digest) {
    let (left, right) = digests.split_at(digests.len().next_power_of_two() / 2);
    (merge(left), merge(right))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    #[test]
    fn the_top_digest_is_the_blake3_hash() {
        let page = SEGMENT * FANOUT;
        let lens = [0, 1, SEGMENT, SEGMENT + 1, 3 * SEGMENT, page, page + 1, 3 * page - 7];
        for len in lens {
            let mut bytes = vec![0; len as usize];
            fastrand::Rng::with_seed(len).fill(&mut bytes);
            let hash = HashTree::new(len).append_to(&mut Cursor::new(bytes.clone())).unwrap();
            assert_eq!(blake3::hash(&bytes), hash, "{len} bytes");
        }
    }

    #[test]
    fn the_longest_object_overflows_nothing() {
        let tree = HashTree::new(u64::MAX);
        assert_eq!(tree.top().level, 7);
        assert!(!tree.top().ends_before(tree.segments() - 1));
        assert!(!tree.verify(Piece::segment(tree.segments() - 1), &[0; 8191], &[0; 32]));
        assert!(!tree.contains(Piece { level: u8::MAX, index: 0 }));
    }
}
