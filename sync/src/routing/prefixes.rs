//! The prefixes that this node and its leaves hold.

use std::collections::{BTreeMap, BTreeSet};

use namecast_forwarder::FaceId;
use namecast_names::Name;

use super::announcement::Announcement;

/// The most prefixes that a node takes from all its leaves.
const MAX_PREFIXES: usize = 131_072;

#[derive(Debug, Default)]
pub(super) struct Prefixes {
    entries: BTreeMap<Name, PrefixEntry>,
    stale: BTreeSet<Name>,
}

#[derive(Debug, Default)]
struct PrefixEntry {
    /// One for each claim by an application or client of this node.
    own: Vec<Announcement>,
    leaves: BTreeMap<FaceId, Announcement>,
    /// The announcement that the rest of the network has.
    propagated: Option<Announcement>,
}

/// The state of a prefix after a change.
#[derive(Debug)]
pub(super) struct PrefixUpdate {
    pub(super) prefix: Name,
    /// Whether an application or client of this node claims it.
    pub(super) is_own: bool,
    pub(super) leaves: Vec<FaceId>,
    /// Whether [`Prefixes::propagated`] has changed for it.
    pub(super) announcement_changed: bool,
}

impl Prefixes {
    pub(super) fn add_prefix(&mut self, announcement: Announcement) {
        self.entry_mut(announcement.prefix()).own.push(announcement);
    }

    pub(super) fn remove_prefix(&mut self, prefix: &Name) {
        self.entry_mut(prefix).own.pop();
    }

    /// Returns whether there was room.
    pub(super) fn accept(&mut self, leaf: FaceId, announcement: Announcement) -> bool {
        let room = self.entries.len() < MAX_PREFIXES;
        if room {
            self.entry_mut(announcement.prefix()).leaves.insert(leaf, announcement);
        }
        room
    }

    pub(super) fn withdraw(&mut self, leaf: FaceId, prefix: &Name) {
        self.entry_mut(prefix).leaves.remove(&leaf);
    }

    /// The routes to these prefixes may have changed.
    pub(super) fn mark_stale(&mut self, prefixes: impl IntoIterator<Item = Name>) {
        self.stale.extend(prefixes);
    }

    pub(super) fn propagated(&self, prefix: &Name) -> Option<&Announcement> {
        self.entries.get(prefix)?.propagated.as_ref()
    }

    pub(super) fn all_propagated(&self) -> impl Iterator<Item = &Announcement> {
        self.entries.values().filter_map(|entry| entry.propagated.as_ref())
    }

    /// Recomputes one stale prefix, if there is any.
    pub(super) fn refresh(&mut self, is_live: impl Fn(FaceId) -> bool) -> Option<PrefixUpdate> {
        let prefix = self.stale.pop_first()?;
        let Some(entry) = self.entries.get_mut(&prefix) else {
            let (is_own, leaves, announcement_changed) = Default::default();
            return Some(PrefixUpdate { prefix, is_own, leaves, announcement_changed });
        };
        let leaves: Vec<_> = entry.leaves.keys().copied().filter(|&leaf| is_live(leaf)).collect();
        let best = entry.own.first().or(leaves.first().map(|leaf| &entry.leaves[leaf]));
        let announcement_changed = best != entry.propagated.as_ref();
        entry.propagated = best.cloned();
        let is_own = !entry.own.is_empty();
        if !is_own && entry.leaves.is_empty() {
            self.entries.remove(&prefix);
        }
        Some(PrefixUpdate { prefix, is_own, leaves, announcement_changed })
    }

    /// The entry of `prefix`, which is marked stale because the caller will change it.
    fn entry_mut(&mut self, prefix: &Name) -> &mut PrefixEntry {
        self.stale.insert(prefix.clone());
        self.entries.entry(prefix.clone()).or_default()
    }
}
