//! The prefixes that this node and its leaves hold.

use std::collections::{BTreeMap, BTreeSet};

use namecast_forwarder::FaceId;
use namecast_names::Name;

use super::announcement::Announcement;

/// The most prefixes that a node takes from all its leaves.
const MAX_PREFIXES: usize = 131_072;

#[derive(Debug, Default)]
pub(super) struct Prefixes {
    held: BTreeMap<Name, Holders>,
    stale: BTreeSet<Name>,
}

#[derive(Debug, Default)]
struct Holders {
    /// One for each claim by an application or client of this node.
    own: Vec<Announcement>,
    leaves: BTreeMap<FaceId, Announcement>,
    /// What the rest of the network has been told.
    passed_on: Option<Announcement>,
}

/// A prefix as it stands after a change.
#[derive(Debug)]
pub(super) struct Standing {
    pub(super) prefix: Name,
    pub(super) leaves: Vec<FaceId>,
    /// Whether [`Prefixes::passed_on`] has changed for it.
    pub(super) is_news: bool,
}

impl Prefixes {
    pub(super) fn claim(&mut self, announcement: Announcement) {
        self.holders(announcement.prefix()).own.push(announcement);
    }

    pub(super) fn release(&mut self, prefix: &Name) {
        self.holders(prefix).own.pop();
    }

    /// Returns whether there was room.
    pub(super) fn accept(&mut self, leaf: FaceId, announcement: Announcement) -> bool {
        let room = self.held.len() < MAX_PREFIXES;
        if room {
            self.holders(announcement.prefix()).leaves.insert(leaf, announcement);
        }
        room
    }

    pub(super) fn withdraw(&mut self, leaf: FaceId, prefix: &Name) {
        self.holders(prefix).leaves.remove(&leaf);
    }

    /// The routes to these prefixes may have changed.
    pub(super) fn disturb(&mut self, prefixes: impl IntoIterator<Item = Name>) {
        self.stale.extend(prefixes);
    }

    pub(super) fn passed_on(&self, prefix: &Name) -> Option<&Announcement> {
        self.held.get(prefix)?.passed_on.as_ref()
    }

    pub(super) fn all_passed_on(&self) -> impl Iterator<Item = &Announcement> {
        self.held.values().filter_map(|holders| holders.passed_on.as_ref())
    }

    /// Brings up to date one prefix that needs it.
    pub(super) fn refresh(&mut self, is_live: impl Fn(FaceId) -> bool) -> Option<Standing> {
        let prefix = self.stale.pop_first()?;
        let Some(holders) = self.held.get_mut(&prefix) else {
            return Some(Standing { prefix, leaves: Vec::new(), is_news: false });
        };
        let leaves: Vec<_> = holders.leaves.keys().copied().filter(|&leaf| is_live(leaf)).collect();
        let best = holders.own.first().or(leaves.first().map(|leaf| &holders.leaves[leaf]));
        let is_news = best != holders.passed_on.as_ref();
        holders.passed_on = best.cloned();
        if holders.own.is_empty() && holders.leaves.is_empty() {
            self.held.remove(&prefix);
        }
        Some(Standing { prefix, leaves, is_news })
    }

    fn holders(&mut self, prefix: &Name) -> &mut Holders {
        self.stale.insert(prefix.clone());
        self.held.entry(prefix.clone()).or_default()
    }
}
