//! Finding what a holder has and we lack from its coded symbols, in place of walking its trie.
//!
//! Nothing vouches for a symbol, and an author can choose ids that do not decode. So the result
//! counts only if it turns our root into the advertised one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::row::Row;
use super::set::Set;
use super::symbols::{Page, Symbols};
use crate::trie::{Hash, ShortKey, Trie};

/// Fewer than four symbols for every three differences hardly ever decode.
const IDS_IN_A_PAGE: usize = 48;

#[derive(Debug)]
pub(super) enum Decoder {
    /// A place for each page that has been asked for.
    Collecting(Vec<Option<Page>>),
    Decoded(Difference),
}

#[derive(Debug)]
pub(super) struct Difference {
    /// Our trie as it was when the symbols were decoded.
    from: Trie<Row>,
    /// The ids that only one side holds, each in full once that is known.
    ids: BTreeMap<ShortKey, Option<Hash>>,
}

/// What to do after a page.
pub(super) enum Step {
    Wait,
    FetchPages(Range<u8>),
    FetchEntries(Vec<ShortKey>),
    GiveUp,
}

impl Decoder {
    /// It begins with page 0 asked for.
    pub(super) fn new() -> Self {
        Self::Collecting(vec![None])
    }

    /// Takes a page of a holder that says it has `len` entries.
    pub(super) fn on_page(&mut self, index: u8, page: Page, len: u64, ours: &Set) -> Step {
        let Self::Collecting(pages) = self else { return Step::Wait };
        pages[usize::from(index)] = Some(page);
        let Some(whole) = pages.iter().map(Option::as_ref).collect::<Option<Vec<_>>>() else {
            return Step::Wait;
        };
        if let Some(ids) = ours.symbols().difference(&whole) {
            let difference = Difference::new(ours.trie().clone(), ids);
            let missing = difference.ids.iter().filter(|(_, id)| id.is_none());
            let missing = missing.map(|(&start, _)| start).collect();
            *self = Self::Decoded(difference);
            return Step::FetchEntries(missing);
        }
        let len = usize::try_from(len).unwrap_or(usize::MAX);
        let most = ours.symbols().pages().min(Symbols::pages_for(len));
        let least = (len.abs_diff(ours.trie().len()) / IDS_IN_A_PAGE).max(pages.len() + 1);
        if least > most {
            return Step::GiveUp;
        }
        // Every asker takes the same steps, so that they can share answers.
        let asked = pages.len();
        while pages.len() < least {
            pages.resize((4 * pages.len() + 1).min(most), None);
        }
        Step::FetchPages(asked as u8..pages.len() as u8)
    }

    pub(super) fn on_entry(&mut self, id: Hash) {
        if let Self::Decoded(difference) = self {
            difference.ids.insert(ShortKey::of(&id), Some(id));
        }
    }

    /// Whether it has accounted for every entry under `root`. Any that it did not fetch has come
    /// into `ours` by another way.
    pub(super) fn explains(self, root: &Hash, ours: &Trie<Row>) -> bool {
        let Self::Decoded(Difference { from, ids }) = self else { return false };
        let ids = ids.into_iter().map(|(start, id)| id.or_else(|| ours.find(start).map(Row::id)));
        ids.collect::<Option<Vec<_>>>().is_some_and(|ids| from.hash_toggling(&ids) == *root)
    }
}

impl Difference {
    fn new(from: Trie<Row>, ids: BTreeSet<ShortKey>) -> Self {
        let ids = ids.into_iter().map(|start| (start, from.find(start).map(Row::id))).collect();
        Self { from, ids }
    }
}
