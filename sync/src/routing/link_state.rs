//! The link-state database: each router's links and prefixes, as entries of one collection.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::{Instant, Timers};
use namecast_names::{Keypair, Name, PublicKey, Verifier};
use tracing::{debug, warn};

use super::NodeIdentity;
use super::announcement::Announcement;
use super::graph::{self, Adjacencies, Paths, ShortestPath};
use super::keepers::{self, KEEP, KeepPrefixes, Keepers};
use crate::collection::{Definition, Limits, Replica, SliceHash};
use crate::payload;

/// The path of the entry that lists a router's links. A prefix's entry is at the prefix's hash.
const LINKS: &str = "links";

/// How long the entries of a router that has gone for good stay. They cause no routes meanwhile.
const RETENTION: Duration = Duration::from_secs(600);

/// The most links that a router lists, its quickest. They must fit one entry.
const MAX_LINKS: usize = 200;

/// Changes come in bursts, so paths are computed at most this often.
const PATHS_SPACING: Duration = Duration::from_millis(50);

/// How long to wait before rewriting an entry that another router with our key has replaced.
/// Without a wait, the two would overwrite each other in a loop and flood the network.
const CONFLICT_HOLD_DOWN: Duration = Duration::from_secs(5);

/// What follows from a change to an entry.
#[derive(Debug)]
pub(super) enum LinkStateChange {
    /// The routers that announce these prefixes have changed.
    Origins(Vec<Name>),
    /// The routers that keep collections, or their prefixes, have changed.
    Keepers,
    /// This router should keep a collection.
    Offered(Definition),
    /// Another router with this one's key has replaced one of its entries.
    KeyConflict,
}

/// The network as this router knows it.
#[derive(Debug)]
pub(super) struct LinkState {
    pub(super) replica: Replica,
    node: Keypair,
    root: Name,
    verifier: Verifier,
    /// What this router's own entries should hold, by path.
    own: BTreeMap<String, Bytes>,
    /// When to rewrite own entries that another router with our key has replaced.
    hold_downs: Timers<String>,
    warned_of_failed_write: bool,
    pub(super) keepers: Keepers,
    graph: BTreeMap<PublicKey, Adjacencies>,
    paths: Paths,
    paths_due: Option<Instant>,
    computed_at: Instant,
    /// The prefix of each valid announcement by another router, by router and path.
    listed: BTreeMap<(PublicKey, String), Name>,
    /// The routers that announce each prefix.
    origins: BTreeMap<Name, BTreeSet<PublicKey>>,
}

impl LinkState {
    /// Its collection is called `name`, followed by the root.
    pub(super) fn new(now: Instant, name: &str, me: NodeIdentity, seed: u64) -> Self {
        let NodeIdentity { node, root, verifier: check } = me;
        let definition = Definition::new(&format!("{name}{root}")).with_retention(RETENTION);
        let (base, holder, limits) = (Self::base(), node.public(), Limits::default());
        Self {
            replica: Replica::new(now, definition, base, holder, check.clone(), limits, seed),
            node,
            root,
            verifier: check,
            own: BTreeMap::new(),
            hold_downs: Timers::default(),
            warned_of_failed_write: false,
            keepers: Keepers::default(),
            graph: BTreeMap::new(),
            paths: Paths::new(),
            paths_due: None,
            computed_at: now,
            listed: BTreeMap::new(),
            origins: BTreeMap::new(),
        }
    }

    /// The prefix of this collection's packets, which need no route because they go one hop.
    pub(super) fn base() -> Name {
        Name::from_iter(["localhop", "namecast"])
    }

    pub(super) fn set_links(&mut self, now: Instant, links: Adjacencies) {
        let mut quickest: Vec<_> = links.into_iter().collect();
        quickest.sort_by_key(|&(_, rtt)| rtt);
        if quickest.len() > MAX_LINKS {
            debug!("routing over only the {MAX_LINKS} quickest of {} links", quickest.len());
        }
        let links: Adjacencies = quickest.into_iter().take(MAX_LINKS).collect();
        self.set_own(now, LINKS.to_owned(), (!links.is_empty()).then(|| payload::encode(&links)));
    }

    pub(super) fn set_prefix(&mut self, now: Instant, prefix: &Name, proof: Option<&Announcement>) {
        self.set_own(now, path_of(prefix), proof.map(payload::encode));
    }

    pub(super) fn keep(&mut self, now: Instant, prefixes: KeepPrefixes) {
        self.set_own(now, KEEP.to_owned(), Some(payload::encode(&prefixes)));
        self.keepers.own = prefixes;
    }

    /// Offers a collection to the routers that would keep it, for as long as it is in use here.
    pub(super) fn set_in_use(&mut self, now: Instant, slice: SliceHash, of: Option<&Definition>) {
        if let Some((path, value)) = self.keepers.set_in_use(slice, of) {
            self.set_own(now, path, value);
        }
    }

    /// Whether a router that can be reached offers `slice` to this one.
    pub(super) fn is_offered(&self, slice: SliceHash) -> bool {
        self.keepers.offering(slice).any(|router| self.paths.contains_key(&router))
    }

    /// Takes in a change to the entry at `path`.
    pub(super) fn on_changed(
        &mut self,
        now: Instant,
        router: PublicKey,
        path: &str,
    ) -> Option<LinkStateChange> {
        if router == self.node.public() {
            return self.on_own_changed(now, path);
        }
        let value = self.value(&router, path);
        if path == LINKS {
            self.on_links(now, router);
            None
        } else if path == KEEP {
            self.keepers.on_prefixes(router, value);
            Some(LinkStateChange::Keepers)
        } else if let Some(slice) = keepers::offer_at(path) {
            self.keepers.on_offer(router, slice, value).map(LinkStateChange::Offered)
        } else {
            let prefix = value.and_then(|it| self.verified_prefix(router, path, &it));
            Some(LinkStateChange::Origins(self.set_origin(router, path, prefix)))
        }
    }

    pub(super) fn handle_timeout(&mut self, now: Instant) {
        for path in self.hold_downs.take_due(now) {
            self.rewrite(now, &path);
        }
        if self.replica.next_deadline().is_some_and(|due| due <= now) {
            self.replica.handle_timeout(now);
        }
    }

    /// Computes the paths if that is due. Returns the prefixes whose routes may have changed, or
    /// `None` if no path has.
    pub(super) fn update_paths(&mut self, now: Instant) -> Option<Vec<Name>> {
        self.paths_due.take_if(|due| *due <= now)?;
        self.computed_at = now;
        let paths = graph::shortest_paths(&self.graph, self.node.public());
        let old = std::mem::replace(&mut self.paths, paths);
        if old != self.paths {
            debug!("the shortest paths have changed, and reach {} routers", self.paths.len());
        }
        let moved = |router| old.get(router) != self.paths.get(router);
        let affected = self.origins.iter().filter(|(_, routers)| routers.iter().any(moved));
        (old != self.paths).then(|| affected.map(|(prefix, _)| prefix.clone()).collect())
    }

    /// The path to each reachable router that holds `prefix`.
    pub(super) fn paths_to(&self, prefix: &Name) -> impl Iterator<Item = ShortestPath> {
        self.origins.get(prefix).into_iter().flatten().filter_map(|it| self.paths.get(it).copied())
    }

    /// The neighbour on the way to the router that `position` belongs to, unless that is this one.
    pub(super) fn toward(&self, position: u64) -> Option<PublicKey> {
        let rendezvous = graph::rendezvous(&self.paths, self.node.public(), position);
        self.paths.get(&rendezvous).map(|path| path.via)
    }

    /// The prefixes that other routers hold.
    pub(super) fn prefixes(&self) -> impl Iterator<Item = &Name> {
        self.origins.keys()
    }

    pub(super) fn paths(&self) -> &Paths {
        &self.paths
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        let due = [self.replica.next_deadline(), self.paths_due, self.hold_downs.next_deadline()];
        due.into_iter().flatten().min()
    }

    fn on_own_changed(&mut self, now: Instant, path: &str) -> Option<LinkStateChange> {
        if self.replica.was_replaced_elsewhere(self.node.public(), path) {
            debug!("another router with our key has replaced our entry {path:?}");
            self.hold_downs.set(path.to_owned(), Some(now + CONFLICT_HOLD_DOWN));
            return Some(LinkStateChange::KeyConflict);
        }
        // Neighbours hand back what this router wrote before it restarted.
        self.rewrite(now, path);
        if path == LINKS {
            self.on_links(now, self.node.public());
        }
        None
    }

    fn on_links(&mut self, now: Instant, router: PublicKey) {
        match self.value(&router, LINKS).and_then(|value| payload::decode(&value).ok()) {
            Some(links) => self.graph.insert(router, links),
            None => self.graph.remove(&router),
        };
        self.paths_due.get_or_insert(now.max(self.computed_at + PATHS_SPACING));
    }

    fn value(&self, router: &PublicKey, path: &str) -> Option<Bytes> {
        self.replica.get(*router, path)?.value().cloned()
    }

    fn set_own(&mut self, now: Instant, path: String, value: Option<Bytes>) {
        match value {
            Some(value) => self.own.insert(path.clone(), value),
            None => self.own.remove(&path),
        };
        self.rewrite(now, &path);
    }

    /// Makes this router's entry at `path` hold what it should.
    fn rewrite(&mut self, now: Instant, path: &str) {
        let written = match (self.own.get(path), self.value(&self.node.public(), path)) {
            (wanted, held) if wanted == held.as_ref() => return,
            (Some(wanted), _) => self.replica.put(now, &self.node, path, wanted.clone()),
            (None, _) => self.replica.remove(now, &self.node, path),
        };
        let Err(error) = written else { return };
        // A leaf decides how often this happens, so only the first time is a warning.
        if std::mem::replace(&mut self.warned_of_failed_write, true) {
            debug!("other routers cannot be told of a route: {error}");
        } else {
            warn!("other routers cannot be told of a route: {error}");
        }
    }

    fn verified_prefix(&self, router: PublicKey, path: &str, value: &[u8]) -> Option<Name> {
        let valid = payload::decode::<Announcement>(value).ok().filter(|announcement| {
            path == path_of(announcement.prefix())
                && announcement.is_valid_along(&[router], &self.root, &self.verifier)
        });
        if valid.is_none() {
            debug!("ignored the entry {path:?} of router {router}: not a valid announcement");
        }
        valid.map(|announcement| announcement.prefix().clone())
    }

    /// Records the prefix that `router` now announces at `path`. Returns the old and the new one.
    fn set_origin(&mut self, router: PublicKey, path: &str, prefix: Option<Name>) -> Vec<Name> {
        let old = self.listed.remove(&(router, path.to_owned()));
        if let Some(old) = &old
            && let Some(routers) = self.origins.get_mut(old)
            && routers.remove(&router)
            && routers.is_empty()
        {
            self.origins.remove(old);
        }
        if let Some(prefix) = &prefix {
            self.listed.insert((router, path.to_owned()), prefix.clone());
            self.origins.entry(prefix.clone()).or_default().insert(router);
        }
        old.into_iter().chain(prefix).collect()
    }
}

fn path_of(prefix: &Name) -> String {
    blake3::hash(prefix.as_bytes()).to_hex()[..32].to_owned()
}
