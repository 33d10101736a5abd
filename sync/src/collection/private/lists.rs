//! The owner's lists of what it had seen when it took a permission away.
//!
//! A removed key can still sign, and choose any sequence. So only a list can tell what came before
//! its removal from what came after.

use std::collections::{BTreeMap, BTreeSet};

use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};

use crate::payload;
use crate::trie::Hash;

/// As many of the largest items as fit in one entry.
const PART_ITEMS: usize = 120;

/// A hash of the list's items.
pub(in crate::collection) type ListId = [u8; 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::collection) enum Item {
    /// The entry with this id stays, for as long as a grant names the list.
    Keep(Hash),
    /// The invite with this ticket admits nobody but those listed, for good.
    Retire(PublicKey),
    Admit {
        ticket: PublicKey,
        member: PublicKey,
    },
}

/// As much of a list as one entry holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::collection) struct Part {
    pub(in crate::collection) list: ListId,
    pub(super) index: u32,
    count: u32,
    items: Vec<Item>,
}

/// A list has no effect until all its parts are here.
#[derive(Debug, Default)]
pub(in crate::collection) struct Lists {
    partial: BTreeMap<ListId, BTreeMap<u32, Vec<Item>>>,
    /// The entries that each whole list keeps.
    whole: BTreeMap<ListId, BTreeSet<Hash>>,
    /// The list that the owner's present grant for each key names.
    named: BTreeMap<PublicKey, ListId>,
    /// For each retired invite, the members that every list which retires it admits.
    retired: BTreeMap<PublicKey, BTreeSet<PublicKey>>,
}

impl Part {
    pub(in crate::collection) fn split(items: &[Item]) -> Vec<Self> {
        let list = blake3::derive_key("namecast list id", &payload::encode(items)).as_chunks().0[0];
        let count = items.len().div_ceil(PART_ITEMS) as u32;
        let part =
            |(items, index): (&[Item], u32)| Self { list, index, count, items: items.into() };
        items.chunks(PART_ITEMS).zip(0..).map(part).collect()
    }
}

impl Lists {
    pub(in crate::collection) fn is_whole(&self, list: &ListId) -> bool {
        self.whole.contains_key(list)
    }

    /// If `part` completes its list, says whether that retires any invite.
    pub(in crate::collection) fn on_part(&mut self, part: Part) -> Option<bool> {
        let Part { list, index, count, items } = part;
        if self.is_whole(&list) {
            return None;
        }
        let parts = self.partial.entry(list).or_default();
        parts.insert(index, items);
        if parts.len() < count as usize {
            return None;
        }
        let (mut kept, mut retired) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for item in self.partial.remove(&list)?.into_values().flatten() {
            match item {
                Item::Keep(id) => _ = kept.insert(id),
                Item::Retire(ticket) => _ = retired.entry(ticket).or_default(),
                Item::Admit { ticket, member } => {
                    _ = retired.entry(ticket).or_default().insert(member)
                }
            }
        }
        self.whole.insert(list, kept);
        let retires = !retired.is_empty();
        for (ticket, members) in retired {
            // One whom only another device had seen may be a removed member under a new key.
            let earlier = self.retired.entry(ticket).or_insert_with(|| members.clone());
            earlier.retain(|member| members.contains(member));
        }
        Some(retires)
    }

    pub(in crate::collection) fn on_grant(&mut self, key: PublicKey, list: Option<ListId>) {
        self.named.remove(&key);
        self.named.extend(list.map(|list| (key, list)));
    }

    /// Whether the owner's grant for `key` keeps the entry `id`.
    pub(in crate::collection) fn keeps(&self, key: PublicKey, id: &Hash) -> bool {
        let kept = self.named.get(&key).and_then(|list| self.whole.get(list));
        kept.is_some_and(|kept| kept.contains(id))
    }

    pub(in crate::collection) fn any_keeps(&self, id: &Hash) -> bool {
        self.named.keys().any(|&key| self.keeps(key, id))
    }

    pub(in crate::collection) fn is_retired(&self, ticket: PublicKey) -> bool {
        self.retired.contains_key(&ticket)
    }

    pub(in crate::collection) fn admits(&self, ticket: PublicKey, member: PublicKey) -> bool {
        self.retired.get(&ticket).is_none_or(|members| members.contains(&member))
    }
}
