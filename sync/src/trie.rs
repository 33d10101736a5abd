//! A persistent Merkle trie: a map from hashes whose root hash depends only on its keys.
//!
//! A subtree of at most [`BUCKET`] keys is one leaf, and a larger one branches on the next hex
//! digit. Cloning a trie is a snapshot: it shares every node until one side changes it.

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
    Leaf(Vec<(Hash, V)>),
    Branch(Vec<Trie<V>>),
}

impl<V: Clone> Default for Trie<V> {
    fn default() -> Self {
        Self::of(Vec::new(), 0)
    }
}

impl<V: Clone> Trie<V> {
    pub(crate) fn len(&self) -> usize {
        self.0.len
    }

    pub(crate) fn hash(&self) -> Hash {
        *self.0.hash.get_or_init(|| self.summary().hash())
    }

    pub(crate) fn get(&self, key: &Hash) -> Option<&V> {
        let (mut trie, mut depth) = (self, 0);
        loop {
            match &trie.0.kind {
                NodeKind::Leaf(items) => return search(items, key).ok().map(|at| &items[at].1),
                NodeKind::Branch(children) => trie = &children[digit(key, depth)],
            }
            depth += 1;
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
        let NodeKind::Leaf(items) = &self.0.kind else { return None };
        items.get(usize::from(index)).map(|(_, value)| value)
    }

    pub(crate) fn summary(&self) -> Summary {
        match &self.0.kind {
            NodeKind::Leaf(items) => Summary::Leaf(items.iter().map(|(key, _)| *key).collect()),
            NodeKind::Branch(children) => {
                let present = children.iter().enumerate().filter(|(_, child)| child.len() > 0);
                let digits = present.clone().fold(0, |bits, (digit, _)| bits | 1 << digit);
                Summary::Branch(digits, present.map(|(_, child)| child.hash()).collect())
            }
        }
    }

    pub(crate) fn insert(&mut self, key: Hash, value: V) {
        self.set(key, Some(value), 0);
    }

    pub(crate) fn remove(&mut self, key: Hash) {
        self.set(key, None, 0);
    }

    fn set(&mut self, key: Hash, value: Option<V>, depth: u32) {
        let node = Arc::make_mut(&mut self.0);
        node.hash.take();
        match &mut node.kind {
            NodeKind::Leaf(items) => {
                let place = search(items, &key).map_or_else(|at| at..at, |at| at..at + 1);
                items.splice(place, value.map(|value| (key, value)));
                node.len = items.len();
            }
            NodeKind::Branch(children) => {
                let child = &mut children[digit(&key, depth)];
                node.len -= child.len();
                child.set(key, value, depth + 1);
                node.len += child.len();
            }
        }
        if matches!(node.kind, NodeKind::Leaf(_)) != is_leaf(node.len, depth) {
            *self = Self::of(self.items(), depth);
        }
    }

    /// Builds the canonical subtree of these sorted items at `depth`.
    fn of(items: Vec<(Hash, V)>, depth: u32) -> Self {
        let len = items.len();
        let kind = if is_leaf(len, depth) {
            NodeKind::Leaf(items)
        } else {
            let child = |place| {
                let under = items.iter().filter(|(key, _)| digit(key, depth) == place);
                Self::of(under.cloned().collect(), depth + 1)
            };
            NodeKind::Branch((0..FAN_OUT.into()).map(child).collect())
        };
        Self(Arc::new(TrieNode { len, hash: OnceLock::new(), kind }))
    }

    fn items(&self) -> Vec<(Hash, V)> {
        match &self.0.kind {
            NodeKind::Leaf(items) => items.clone(),
            NodeKind::Branch(children) => children.iter().flat_map(Self::items).collect(),
        }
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

fn digit(key: &Hash, depth: u32) -> usize {
    let byte = key[depth as usize / 2];
    usize::from(if depth.is_multiple_of(2) { byte >> 4 } else { byte & 15 })
}

fn search<V>(items: &[(Hash, V)], key: &Hash) -> Result<usize, usize> {
    items.binary_search_by(|(other, _)| other.cmp(key))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn key(number: u16) -> Hash {
        blake3::hash(&number.to_be_bytes()).into()
    }

    #[test]
    fn the_root_depends_only_on_the_set() {
        for (seed, keys) in [(0, 10), (1, 66), (2, 1100), (3, 3000)] {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut trie, mut model) = (Trie::default(), BTreeMap::new());
            for step in 0..5000 {
                let number = rng.u16(..keys);
                if rng.bool() {
                    trie.insert(key(number), number);
                    model.insert(key(number), number);
                } else {
                    trie.remove(key(number));
                    model.remove(&key(number));
                }
                assert_eq!(trie.get(&key(number)), model.get(&key(number)));
                if step % 100 == 0 {
                    let fresh = Trie::of(model.clone().into_iter().collect(), 0);
                    assert_eq!((trie.hash(), trie.len()), (fresh.hash(), model.len()));
                }
            }
        }
    }

    #[test]
    fn a_snapshot_keeps_what_it_had() {
        let mut trie = Trie::default();
        (0..100).for_each(|number| trie.insert(key(number), number));
        let (snapshot, root) = (trie.clone(), trie.hash());
        trie.remove(key(7));
        assert_ne!(trie.hash(), root);
        assert_eq!((snapshot.summary().hash(), snapshot.get(&key(7))), (root, Some(&7)));
    }

    #[test]
    fn only_a_real_node_fits_and_only_in_its_place() {
        let mut trie = Trie::default();
        (0..100).for_each(|number| trie.insert(key(number), ()));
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
