//! Which topics are live, for those who watch a pattern.
//!
//! Every member announces its feed, so a router's table already lists them all. A leaf tells its
//! routers its patterns, and hears only of the prefixes that match.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use namecast_forwarder::FaceId;
use namecast_names::Name;
use serde::{Deserialize, Serialize};
use tracing::debug;

use crate::topic::{Pattern, Source};

/// The most patterns with wildcards that a node holds for its leaves. Each is tried on each change.
const MAX_WILDCARDS: usize = 4096;
/// The most patterns of all kinds that it holds for them, and the most prefixes from its routers.
const MAX_PATTERNS: usize = 131_072;
const MAX_PREFIXES: usize = 131_072;
/// Nodes can be each other's leaves. What goes round such a loop dies after this many links.
const MAX_HOPS: u8 = 8;

/// How many links something has crossed, or `None` once it has gone.
pub(super) type Hops = Option<u8>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DirectoryNotice {
    /// From a leaf.
    Watch(Pattern, Hops),
    /// A prefix that matches one of the receiver's patterns.
    Listing(Name, Hops),
    /// All that matches has been listed.
    Complete(Pattern, Coverage),
}

/// How much of the network a list is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Coverage {
    /// This node is a leaf with nobody to ask.
    Local,
    /// A router on the way lists nothing: it is of the first release, or a plain forwarder.
    Partial,
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Party {
    App(FaceId),
    Neighbour(FaceId),
}

#[derive(Debug, Default)]
pub(super) struct Directory {
    /// By topic, and then by prefix.
    prefixes: BTreeMap<(String, Name), Origins>,
    watches: BTreeMap<Pattern, Watch>,
    wildcards: BTreeSet<Pattern>,
    /// The patterns with a watcher that has yet to be told that its list is complete.
    incomplete: BTreeSet<Pattern>,
    /// The uplinks in use, and whether each keeps a directory.
    uplinks: BTreeMap<FaceId, bool>,
    pub(super) outbox: VecDeque<(Party, DirectoryNotice)>,
}

#[derive(Debug, Default)]
struct Origins {
    is_routed: bool,
    uplinks: BTreeMap<FaceId, u8>,
}

#[derive(Debug, Default)]
struct Watch {
    watchers: BTreeMap<Party, u8>,
    waiting: BTreeSet<Party>,
    /// The uplinks that have sent their whole list.
    answers: BTreeMap<FaceId, Coverage>,
}

impl Directory {
    /// Adds or renews a watcher, or with no `hops` removes it. Returns how many prefixes it tried.
    pub(super) fn watch(&mut self, watcher: Party, pattern: &Pattern, hops: Hops) -> usize {
        let is_full = self.watches.len() >= MAX_PATTERNS
            || (!pattern.is_exact() && self.wildcards.len() >= MAX_WILDCARDS);
        if is_full && matches!(watcher, Party::Neighbour(_)) && !self.watches.contains_key(pattern)
        {
            debug!("refused the pattern {pattern}: this node holds too many");
            self.outbox.push_back((
                watcher,
                DirectoryNotice::Complete(pattern.clone(), Coverage::Partial),
            ));
            return 0;
        }
        let watch = self.watches.entry(pattern.clone()).or_default();
        let before = watch.hops();
        let hops = hops.filter(|&hops| hops < MAX_HOPS);
        match hops {
            Some(hops) => _ = (watch.watchers.insert(watcher, hops), watch.waiting.insert(watcher)),
            None => _ = (watch.watchers.remove(&watcher), watch.waiting.remove(&watcher)),
        }
        let after = watch.hops();
        if before != after {
            for (&face, _) in self.uplinks.iter().filter(|(_, lists)| **lists) {
                let notice = DirectoryNotice::Watch(pattern.clone(), after);
                self.outbox.push_back((Party::Neighbour(face), notice));
            }
        }
        match (hops, after) {
            (Some(_), _) => self.list(watcher, pattern),
            (None, Some(_)) => 0,
            (None, None) => self.forget(pattern),
        }
    }

    /// Says whether this node or a router that it can reach holds `prefix`.
    pub(super) fn set_routed(&mut self, root: &Name, prefix: &Name, is_routed: bool) {
        if let Some((topic, _)) = Source::of(root, prefix) {
            self.change((topic, prefix.clone()), |origins| origins.is_routed = is_routed);
        }
    }

    /// Takes an uplink into use, saying whether it keeps a directory, or with `None` out of use.
    pub(super) fn set_uplink(&mut self, face: FaceId, lists: Option<bool>) {
        match lists {
            Some(lists) => self.uplinks.insert(face, lists),
            None => self.uplinks.remove(&face),
        };
        for (pattern, watch) in &mut self.watches {
            watch.answers.remove(&face);
            if let Some(lists) = lists {
                let notice = DirectoryNotice::Watch(pattern.clone(), watch.hops());
                self.outbox.extend(lists.then_some((Party::Neighbour(face), notice)));
                watch.waiting.extend(watch.watchers.keys());
                self.incomplete.insert(pattern.clone());
            }
        }
        let listed = self.prefixes.iter().filter(|(_, it)| it.uplinks.contains_key(&face));
        for key in listed.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.change(key, |origins| _ = origins.uplinks.remove(&face));
        }
    }

    pub(super) fn on_listing(&mut self, root: &Name, face: FaceId, prefix: Name, hops: Hops) {
        let Some((topic, _)) = Source::of(root, &prefix) else { return };
        let is_wanted = self.uplinks.contains_key(&face) && self.matching(&topic).next().is_some();
        match hops.filter(|&hops| hops < MAX_HOPS && is_wanted) {
            Some(_) if self.prefixes.len() >= MAX_PREFIXES => {
                debug!("not listing {prefix}: {MAX_PREFIXES} prefixes are listed already");
            }
            Some(hops) => self.change((topic, prefix), |it| _ = it.uplinks.insert(face, hops + 1)),
            None => self.change((topic, prefix), |it| _ = it.uplinks.remove(&face)),
        }
    }

    pub(super) fn on_complete(&mut self, face: FaceId, pattern: &Pattern, coverage: Coverage) {
        if let Some(watch) =
            self.watches.get_mut(pattern).filter(|_| self.uplinks.contains_key(&face))
        {
            watch.answers.insert(face, coverage);
        }
    }

    /// Tells the watchers whose lists are now complete. `own` is what this node's table covers.
    pub(super) fn complete(&mut self, own: Coverage) {
        self.incomplete.retain(|pattern| {
            let Some(watch) = self.watches.get_mut(pattern) else { return false };
            let mut coverage = own;
            for (face, lists) in &self.uplinks {
                match watch.answers.get(face) {
                    None if *lists => return true,
                    None => coverage = coverage.max(Coverage::Partial),
                    Some(Coverage::Partial) => coverage = coverage.max(Coverage::Partial),
                    // A leaf daemon with no link is all the network that there is.
                    Some(Coverage::Local | Coverage::Whole) => coverage = Coverage::Whole,
                }
            }
            for watcher in std::mem::take(&mut watch.waiting) {
                self.outbox
                    .push_back((watcher, DirectoryNotice::Complete(pattern.clone(), coverage)));
            }
            false
        });
    }

    fn list(&mut self, watcher: Party, pattern: &Pattern) -> usize {
        self.wildcards.extend((!pattern.is_exact()).then(|| pattern.clone()));
        self.incomplete.insert(pattern.clone());
        let mut tried = 0;
        for ((topic, prefix), origins) in candidates(&self.prefixes, pattern) {
            let notice = || DirectoryNotice::Listing(prefix.clone(), origins.hops());
            self.outbox.extend(pattern.matches(topic).then(|| (watcher, notice())));
            tried += 1;
        }
        tried
    }

    /// Uplinks will say no more of what only `pattern` matched.
    fn forget(&mut self, pattern: &Pattern) -> usize {
        self.watches.remove(pattern);
        self.wildcards.remove(pattern);
        if self.uplinks.is_empty() {
            return 0;
        }
        let keys: Vec<_> =
            candidates(&self.prefixes, pattern).map(|(key, _)| key.clone()).collect();
        let tried = keys.len();
        for key in keys {
            if self.matching(&key.0).next().is_none() {
                self.change(key, |origins| origins.uplinks.clear());
            }
        }
        tried
    }

    fn change(&mut self, key: (String, Name), change: impl FnOnce(&mut Origins)) {
        let mut origins = self.prefixes.remove(&key).unwrap_or_default();
        let before = origins.hops();
        change(&mut origins);
        let after = origins.hops();
        if before != after {
            let watchers = self.matching(&key.0).flat_map(|watch| watch.watchers.keys().copied());
            for watcher in watchers.collect::<BTreeSet<_>>() {
                self.outbox.push_back((watcher, DirectoryNotice::Listing(key.1.clone(), after)));
            }
        }
        self.prefixes.extend(after.map(|_| (key, origins)));
    }

    fn matching<'a>(&'a self, topic: &'a str) -> impl Iterator<Item = &'a Watch> {
        let wildcards = self.wildcards.iter().filter(|pattern| pattern.matches(topic));
        let exact = self.watches.get(&Pattern::exact(topic));
        wildcards.filter_map(|pattern| self.watches.get(pattern)).chain(exact)
    }
}

impl Origins {
    fn hops(&self) -> Hops {
        self.is_routed.then_some(0).or_else(|| self.uplinks.values().copied().min())
    }
}

impl Watch {
    /// What this node's uplinks are told.
    fn hops(&self) -> Hops {
        self.watchers.values().min().map(|hops| hops + 1)
    }
}

/// The prefixes that `pattern` may match, going by its start.
fn candidates<'a>(
    prefixes: &'a BTreeMap<(String, Name), Origins>,
    pattern: &Pattern,
) -> impl Iterator<Item = (&'a (String, Name), &'a Origins)> + use<'a> {
    let (start, is_exact) = (pattern.prefix(), pattern.is_exact());
    prefixes.range((start.clone(), Name::EMPTY)..).take_while(move |((topic, _), _)| {
        if is_exact { *topic == start } else { topic.starts_with(&start) }
    })
}
