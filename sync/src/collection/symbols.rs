//! Coded symbols, from which two replicas find the ids that only one of them holds.
//!
//! This is the rateless invertible Bloom lookup table of Yang, Gilad and Alizadeh (SIGCOMM 2024).
//! Each id is added into symbol 0 and ever fewer of the later ones. Two sets' symbols differ by
//! those of their difference, and about one and a half symbols for each such id reveal them all.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::trie::{Keyed, ShortKey, Trie};

const PAGE: usize = 64;
const SYMBOL_BYTES: usize = 12;

/// Enough for about 6,000 differences.
const MAX_PAGES: usize = 128;

/// A smaller set keeps no symbols, since its whole trie is hardly larger.
const MIN_ENTRIES: usize = 256;

/// The first symbols of a set. Clones share each page until one of them changes it.
#[derive(Clone, Debug, Default)]
pub(super) struct Symbols(Vec<Arc<Page>>);

/// The symbols that travel together. Each is the XOR of its ids, then that of their checksums.
#[derive(Clone, Debug)]
pub(super) struct Page([Symbol; PAGE]);

type Symbol = [u8; SYMBOL_BYTES];

impl Symbols {
    /// How many pages a set of `len` entries has at least.
    pub(super) fn pages_for(len: usize) -> usize {
        if len < MIN_ENTRIES { 0 } else { len.min(MAX_PAGES * PAGE).next_power_of_two() / PAGE }
    }

    pub(super) fn pages(&self) -> usize {
        self.0.len()
    }

    pub(super) fn page(&self, index: u8) -> Option<&Page> {
        self.0.get(usize::from(index)).map(Arc::as_ref)
    }

    /// Adds an id, or removes one that was added.
    pub(super) fn toggle(&mut self, id: ShortKey) {
        let symbol = symbol_of(id);
        for index in indices(id, self.pages() * PAGE) {
            xor(&mut Arc::make_mut(&mut self.0[index / PAGE]).0[index % PAGE], &symbol);
        }
    }

    /// Starts again with more pages, if `trie` has outgrown these.
    pub(super) fn grow_to(&mut self, trie: &Trie<impl Keyed>) {
        let pages = Self::pages_for(trie.len());
        if pages <= self.pages() {
            return;
        }
        let mut symbols = vec![Symbol::default(); pages * PAGE];
        // Gathering them first lets the reads from memory overlap.
        let mut ids = Vec::with_capacity(trie.len());
        trie.for_each(&mut |value| ids.push(ShortKey::of(value.key())));
        for id in ids {
            let symbol = symbol_of(id);
            for index in indices(id, pages * PAGE) {
                xor(&mut symbols[index], &symbol);
            }
        }
        self.0 = symbols.as_chunks().0.iter().map(|&page| Arc::new(Page(page))).collect();
    }

    /// The ids that are in only one of this set and the one that `theirs` begins, if those pages
    /// suffice. Pages that were made up give a wrong answer or none.
    pub(super) fn difference(&self, theirs: &[&Page]) -> Option<BTreeSet<ShortKey>> {
        let ours = self.0.iter().flat_map(|page| page.0);
        let pairs = ours.zip(theirs.iter().flat_map(|page| &page.0));
        let mut symbols: Vec<_> = pairs.map(|(mut ours, theirs)| *xor(&mut ours, theirs)).collect();
        let (len, mut found) = (symbols.len(), BTreeSet::new());
        let mut changed: Vec<_> = (0..len).collect();
        while let Some(index) = changed.pop() {
            let symbol = symbols[index];
            let id = ShortKey(symbol.as_chunks().0[0]);
            if symbol != symbol_of(id) {
                continue;
            }
            if !found.insert(id) || found.len() > len {
                return None;
            }
            for index in indices(id, len) {
                xor(&mut symbols[index], &symbol);
                changed.push(index);
            }
        }
        symbols.iter().all(|symbol| *symbol == Symbol::default()).then_some(found)
    }
}

impl Page {
    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (symbols, []) = bytes.as_chunks() else { return None };
        symbols.try_into().ok().map(Self)
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }
}

/// The symbol that holds `id` alone.
fn symbol_of(id: ShortKey) -> Symbol {
    let mut symbol = Symbol::default();
    symbol[..8].copy_from_slice(&id.0);
    symbol[8..].copy_from_slice(&draw(id, 1).to_be_bytes()[..4]);
    symbol
}

/// The symbols below `len` that `id` is added into: symbol `i` with a chance of `1 / (1 + i / 2)`.
fn indices(id: ShortKey, len: usize) -> impl Iterator<Item = usize> {
    let steps = (2..).scan(0, move |next: &mut i32, nth| {
        // IEEE 754 fixes the result of each of these operations, so every machine agrees.
        let uniform = (f64::from((draw(id, nth) >> 32) as u32) + 1.0) / 4_294_967_296.0;
        let gap = (f64::from(*next) + 1.5) * (1.0 / uniform.sqrt() - 1.0);
        Some(std::mem::replace(next, next.saturating_add(gap as i32).saturating_add(1)) as usize)
    });
    steps.take_while(move |&index| index < len)
}

/// The `nth` output of SplitMix64, seeded with `id`.
fn draw(id: ShortKey, nth: u64) -> u64 {
    let mut z = u64::from_be_bytes(id.0).wrapping_add(nth.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

fn xor<'a>(symbol: &'a mut Symbol, other: &Symbol) -> &'a Symbol {
    symbol.iter_mut().zip(other).for_each(|(byte, other)| *byte ^= other);
    symbol
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::trie::Hash;

    fn key(number: u32) -> Hash {
        blake3::hash(&number.to_be_bytes()).into()
    }

    fn symbols(numbers: Range<u32>) -> Symbols {
        let mut symbols = Symbols::default();
        symbols.grow_to(&numbers.map(key).collect::<Trie<_>>());
        symbols
    }

    fn first(symbols: &Symbols, pages: u8) -> Vec<&Page> {
        (0..pages).map(|index| symbols.page(index).unwrap()).collect()
    }

    #[test]
    fn twice_as_many_symbols_reveal_the_differences_and_as_many_do_not() {
        let ours = symbols(0..10_000);
        for (each_side, pages) in [(16, 1), (64, 4), (2048, 128)] {
            let theirs = symbols(each_side..10_000 + each_side);
            let expected = (0..each_side).chain(10_000..10_000 + each_side);
            let expected = expected.map(|number| ShortKey::of(&key(number))).collect();
            assert_eq!(ours.difference(&first(&theirs, pages)), Some(expected));
            assert!(pages == 1 || ours.difference(&first(&theirs, pages / 2)).is_none());
        }
    }

    #[test]
    fn toggling_keeps_the_symbols_of_the_set_and_leaves_a_clone_alone() {
        let before = symbols(0..300);
        let mut after = before.clone();
        (0..20).chain(300..350).for_each(|number| after.toggle(ShortKey::of(&key(number))));
        assert_eq!(after.difference(&first(&symbols(20..350), 8)), Some(BTreeSet::new()));
        assert_eq!(before.difference(&first(&symbols(0..300), 8)), Some(BTreeSet::new()));
    }

    #[test]
    fn a_symbol_in_the_wrong_place_ends_the_search() {
        let ours = symbols(0..300);
        let id = ShortKey::of(&key(1000));
        let mut page = ours.page(0).unwrap().clone();
        let elsewhere = (0..PAGE).find(|index| !indices(id, PAGE).any(|it| it == *index));
        xor(&mut page.0[elsewhere.unwrap()], &symbol_of(id));
        assert_eq!(ours.difference(&[&page]), None);
    }
}
