//! A persistent Merkle trie: a set of values with hashes as keys, whose root hash depends only on
//! those keys.
//!
//! A subtree of at most [`BUCKET`] keys is one leaf, and a larger one branches on the next hex
//! digit. Cloning a trie is a snapshot: it shares every node until one side changes it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

pub(crate) type Hash = [u8; 32];

/// The most keys in a leaf. Larger leaves save round trips, and smaller ones save bytes.
pub(crate) const BUCKET: usize = 32;

const FAN_OUT: u8 = 16;

/// Reaching this depth takes 33 hashes that share their first 60 bits.
const MAX_DEPTH: u32 = 15;

#[derive(Clone, Debug)]
pub(crate) struct Trie<V>(Arc<TrieNode<V>>);

/// A value that has its key in it, so that a trie keeps no copy.
pub(crate) trait Keyed: Clone {
    fn key(&self) -> &Hash;
}

/// The start of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ShortKey(pub(crate) [u8; 8]);

/// The place of a node: a one, then the hex digits that lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Prefix(u64);

/// A node as peers see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Summary {
    /// Its keys, in order.
    Leaf(Vec<Hash>),
    /// A bit for each digit that has keys, and those children's hashes.
    Branch(u16, Vec<Hash>),
}

#[derive(Clone, Debug)]
struct TrieNode<V> {
    len: usize,
    /// Computed when first asked for, so that a burst of changes hashes each node once.
    hash: OnceLock<Hash>,
    kind: NodeKind<V>,
}

#[derive(Clone, Debug)]
enum NodeKind<V> {
    Leaf(Vec<V>),
    Branch(Vec<Trie<V>>),
}

impl<V: Keyed> Default for Trie<V> {
    fn default() -> Self {
        Self::of(&[], 0)
    }
}

/// The keys must be distinct.
impl<V: Keyed> FromIterator<V> for Trie<V> {
    fn from_iter<I: IntoIterator<Item = V>>(values: I) -> Self {
        // With the start of each key at hand, sorting seldom has to follow a pointer.
        let start = |value: &V| u64::from_be_bytes(ShortKey::of(value.key()).0);
        let mut values: Vec<_> = values.into_iter().map(|value| (start(&value), value)).collect();
        values.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.key().cmp(b.1.key())));
        Self::of(&values.into_iter().map(|(_, value)| value).collect::<Vec<_>>(), 0)
    }
}

impl<V: Keyed> Trie<V> {
    pub(crate) fn len(&self) -> usize {
        self.0.len
    }

    pub(crate) fn hash(&self) -> Hash {
        *self.0.hash.get_or_init(|| self.summary().hash())
    }

    /// The hash that it would have with each of these sorted keys added, or removed if it is there.
    pub(crate) fn hash_toggling(&self, keys: &[Hash]) -> Hash {
        self.toggling(keys, 0).1
    }

    pub(crate) fn get(&self, key: &Hash) -> Option<&V> {
        let leaf = self.leaf(key);
        search(leaf, key).ok().map(|at| &leaf[at])
    }

    /// The first value whose key starts with `start`.
    pub(crate) fn find(&self, start: ShortKey) -> Option<&V> {
        let leaf = self.leaf(&start.0);
        let first = leaf.get(leaf.partition_point(|value| ShortKey::of(value.key()) < start));
        first.filter(|value| ShortKey::of(value.key()) == start)
    }

    /// Visits every value, in the order of their keys.
    pub(crate) fn for_each(&self, visit: &mut impl FnMut(&V)) {
        match &self.0.kind {
            NodeKind::Leaf(values) => values.iter().for_each(visit),
            NodeKind::Branch(children) => children.iter().for_each(|child| child.for_each(visit)),
        }
    }

    /// The subtree at `prefix`, unless a leaf ends the path sooner.
    pub(crate) fn at(&self, prefix: Prefix) -> Option<&Self> {
        prefix.digits().try_fold(self, |trie, digit| match &trie.0.kind {
            NodeKind::Leaf(_) => None,
            NodeKind::Branch(children) => Some(&children[digit]),
        })
    }

    /// The value at `index`, if this is a leaf.
    pub(crate) fn nth(&self, index: u8) -> Option<&V> {
        let NodeKind::Leaf(values) = &self.0.kind else { return None };
        values.get(usize::from(index))
    }

    pub(crate) fn summary(&self) -> Summary {
        match &self.0.kind {
            NodeKind::Leaf(values) => Summary::Leaf(values.iter().map(|it| *it.key()).collect()),
            NodeKind::Branch(children) => {
                Summary::branch(children.iter().map(|child| (child.len(), child.hash())))
            }
        }
    }

    pub(crate) fn insert(&mut self, value: V) {
        self.set(*value.key(), Some(value), 0);
    }

    pub(crate) fn remove(&mut self, key: Hash) {
        self.set(key, None, 0);
    }

    fn set(&mut self, key: Hash, value: Option<V>, depth: u32) {
        let node = Arc::make_mut(&mut self.0);
        node.hash.take();
        match &mut node.kind {
            NodeKind::Leaf(values) => {
                let place = search(values, &key).map_or_else(|at| at..at, |at| at..at + 1);
                // Doubling would leave a third of all leaves' room unused.
                values.reserve_exact(usize::from(place.is_empty()));
                values.splice(place, value);
                node.len = values.len();
            }
            NodeKind::Branch(children) => {
                let child = &mut children[digit(&key, depth)];
                node.len -= child.len();
                child.set(key, value, depth + 1);
                node.len += child.len();
            }
        }
        if matches!(node.kind, NodeKind::Leaf(_)) != is_leaf(node.len, depth) {
            let mut values = Vec::new();
            self.for_each(&mut |value| values.push(value.clone()));
            *self = Self::of(&values, depth);
        }
    }

    /// Builds the canonical subtree of these sorted values at `depth`.
    fn of(values: &[V], depth: u32) -> Self {
        let kind = if is_leaf(values.len(), depth) {
            NodeKind::Leaf(values.to_vec())
        } else {
            NodeKind::Branch(by_digit(values, depth).map(|it| Self::of(it, depth + 1)).collect())
        };
        Self(Arc::new(TrieNode { len: values.len(), hash: OnceLock::new(), kind }))
    }

    fn leaf(&self, key: &[u8]) -> &[V] {
        let (mut trie, mut depth) = (self, 0);
        loop {
            match &trie.0.kind {
                NodeKind::Leaf(values) => return values,
                NodeKind::Branch(children) => trie = &children[digit(key, depth)],
            }
            depth += 1;
        }
    }

    /// The size and hash of this subtree with `keys` toggled.
    fn toggling(&self, keys: &[Hash], depth: u32) -> (usize, Hash) {
        if keys.is_empty() {
            return (self.len(), self.hash());
        }
        if let NodeKind::Branch(children) = &self.0.kind {
            let children = children.iter().zip(by_digit(keys, depth));
            let children: Vec<_> =
                children.map(|(it, keys)| it.toggling(keys, depth + 1)).collect();
            let len = children.iter().map(|(len, _)| len).sum();
            if !is_leaf(len, depth) {
                return (len, Summary::branch(children).hash());
            }
        }
        let mut toggled: BTreeSet<Hash> = keys.iter().copied().collect();
        self.for_each(&mut |value| _ = toggled.remove(value.key()) || toggled.insert(*value.key()));
        (toggled.len(), Trie::of(&Vec::from_iter(toggled), depth).hash())
    }
}

impl Keyed for Hash {
    fn key(&self) -> &Hash {
        self
    }
}

impl ShortKey {
    pub(crate) fn of(key: &Hash) -> Self {
        Self(key.as_chunks().0[0])
    }
}

impl Prefix {
    pub(crate) const ROOT: Self = Self(1);

    fn child(self, digit: u8) -> Self {
        Self(self.0 << 4 | u64::from(digit))
    }

    pub(crate) fn depth(self) -> u32 {
        self.0.checked_ilog2().unwrap_or(0) / 4
    }

    fn digits(self) -> impl Iterator<Item = usize> {
        (0..self.depth()).rev().map(move |place| (self.0 >> (4 * place) & 15) as usize)
    }

    fn covers(self, key: &Hash) -> bool {
        self.digits().eq((0..self.depth()).map(|depth| digit(key, depth)))
    }
}

impl Summary {
    /// The branch whose sixteen children have these sizes and hashes.
    fn branch(children: impl IntoIterator<Item = (usize, Hash)>) -> Self {
        let (mut digits, mut hashes) = (0, Vec::new());
        for (digit, (_, hash)) in children.into_iter().enumerate().filter(|(_, it)| it.0 > 0) {
            digits |= 1 << digit;
            hashes.push(hash);
        }
        Self::Branch(digits, hashes)
    }

    pub(crate) fn hash(&self) -> Hash {
        let mut hasher = blake3::Hasher::new();
        let hashes = match self {
            Self::Leaf(keys) => {
                hasher.update(b"namecast leaf\0");
                keys
            }
            Self::Branch(digits, children) => {
                hasher.update(b"namecast branch\0").update(&digits.to_be_bytes());
                children
            }
        };
        hasher.update(hashes.as_flattened()).finalize().into()
    }

    /// Whether a real trie could have this node at `prefix`.
    pub(crate) fn fits(&self, prefix: Prefix) -> bool {
        match self {
            Self::Leaf(keys) => {
                (!keys.is_empty() || prefix == Prefix::ROOT)
                    && keys.len() <= BUCKET
                    && keys.is_sorted_by(|a, b| a < b)
                    && keys.iter().all(|key| prefix.covers(key))
            }
            Self::Branch(digits, children) => {
                prefix.depth() < MAX_DEPTH
                    && !children.is_empty()
                    && digits.count_ones() as usize == children.len()
            }
        }
    }

    /// The places and hashes of the children of this node, which lies at `prefix`.
    pub(crate) fn children(&self, prefix: Prefix) -> impl Iterator<Item = (Prefix, Hash)> {
        let (digits, hashes) = match self {
            Self::Leaf(_) => (0, &[][..]),
            Self::Branch(digits, hashes) => (*digits, &hashes[..]),
        };
        let present = (0..FAN_OUT).filter(move |digit| digits >> digit & 1 == 1);
        present.map(move |digit| prefix.child(digit)).zip(hashes.iter().copied())
    }

    /// Its keys, if it is a leaf.
    pub(crate) fn keys(&self) -> &[Hash] {
        match self {
            Self::Leaf(keys) => keys,
            Self::Branch(..) => &[],
        }
    }
}

fn is_leaf(len: usize, depth: u32) -> bool {
    len <= BUCKET || depth == MAX_DEPTH
}

fn digit(key: &[u8], depth: u32) -> usize {
    let byte = key[depth as usize / 2];
    usize::from(if depth.is_multiple_of(2) { byte >> 4 } else { byte & 15 })
}

/// Splits sorted values by their digit at `depth`.
fn by_digit<V: Keyed>(mut values: &[V], depth: u32) -> impl Iterator<Item = &[V]> {
    (0..FAN_OUT.into()).map(move |place| {
        let under;
        (under, values) =
            values.split_at(values.partition_point(|it| digit(it.key(), depth) == place));
        under
    })
}

fn search(values: &[impl Keyed], key: &Hash) -> Result<usize, usize> {
    values.binary_search_by(|value| value.key().cmp(key))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: u16) -> Hash {
        blake3::hash(&number.to_be_bytes()).into()
    }

    #[test]
    fn the_root_depends_only_on_the_set() {
        for (seed, keys) in [(0, 10), (1, 66), (2, 1100), (3, 3000)] {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut trie, mut model) = (Trie::default(), BTreeSet::new());
            for step in 0..5000 {
                let key = key(rng.u16(..keys));
                if rng.bool() {
                    trie.insert(key);
                    model.insert(key);
                } else {
                    trie.remove(key);
                    model.remove(&key);
                }
                assert_eq!(trie.get(&key), model.get(&key));
                assert_eq!(trie.find(ShortKey::of(&key)), model.get(&key));
                if step % 100 == 0 {
                    let fresh: Trie<_> = model.iter().rev().copied().collect();
                    assert_eq!((trie.hash(), trie.len()), (fresh.hash(), model.len()));
                }
            }
        }
    }

    #[test]
    fn toggling_the_differences_gives_the_other_root() {
        let ranges = [0..0, 0..20, 10..50, 0..600, 590..610, 3..5000];
        let sets = ranges.map(|range| range.map(key).collect::<BTreeSet<_>>());
        for (ours, theirs) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
            let differences: Vec<_> = ours.symmetric_difference(theirs).copied().collect();
            let [ours, theirs] = [ours, theirs].map(|set| Trie::from_iter(set.clone()));
            assert_eq!(ours.hash_toggling(&differences), theirs.hash());
        }
    }

    #[test]
    fn a_snapshot_keeps_what_it_had() {
        let mut trie: Trie<_> = (0..100).map(key).collect();
        let (snapshot, root) = (trie.clone(), trie.hash());
        trie.remove(key(7));
        assert_ne!(trie.hash(), root);
        assert_eq!((snapshot.summary().hash(), snapshot.get(&key(7))), (root, Some(&key(7))));
    }

    #[test]
    fn only_a_real_node_fits_and_only_in_its_place() {
        let trie: Trie<_> = (0..100).map(key).collect();
        let root = trie.summary();
        for (prefix, hash) in root.children(Prefix::ROOT) {
            let leaf = trie.at(prefix).unwrap().summary();
            assert_eq!(leaf.hash(), hash);
            assert!(leaf.fits(prefix) && !leaf.fits(Prefix(prefix.0 ^ 1)));
        }
        assert!(root.fits(Prefix::ROOT) && !root.fits(Prefix(1 << 60)));
        assert!(!Summary::Leaf(vec![key(1), key(1)]).fits(Prefix::ROOT));
        assert!(!Summary::Branch(3, vec![key(1)]).fits(Prefix::ROOT));
    }
}
