//! The shared trees that carry each collection's adverts.

use std::collections::{BTreeMap, BTreeSet};

use namecast_forwarder::FaceId;

use super::neighbours::{Neighbour, Neighbours};
use super::notices::Notice;
use crate::collection::{Definition, SliceHash};

/// The most trees that pass through one node.
const MAX_TREES: usize = 65_536;

/// A receiver of a collection's adverts below this node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Branch {
    /// This node's own replica.
    Local,
    Child(FaceId),
}

#[derive(Debug, Default)]
pub(super) struct Trees {
    by_slice: BTreeMap<SliceHash, MulticastTree>,
    by_name: BTreeSet<(String, SliceHash)>,
    stale: BTreeSet<SliceHash>,
}

/// This node's part of one tree.
///
/// Adverts are not repeated for those who missed them. Instead, each branch is notified when it has
/// a new path to the root, and the replicas below it then advertise again.
#[derive(Debug)]
struct MulticastTree {
    definition: Definition,
    /// Each branch, and whether it has been notified of the present path.
    branches: BTreeMap<Branch, bool>,
    /// Each parent, and whether it has a path to the root.
    parents: BTreeMap<FaceId, bool>,
    /// Whether the local replica holds anything.
    has_entries: bool,
}

/// The state of a tree after a change.
#[derive(Debug)]
pub(super) struct TreeUpdate {
    /// The neighbours that exchange its adverts with this node.
    pub(super) faces: BTreeSet<FaceId>,
    /// Whether the local replica has a new path.
    pub(super) grafted: bool,
}

impl Trees {
    /// Returns whether there was room.
    pub(super) fn join(&mut self, definition: &Definition, branch: Branch) -> bool {
        let slice = definition.slice();
        let full = self.by_slice.len() >= MAX_TREES && !self.by_slice.contains_key(&slice);
        if full && branch != Branch::Local {
            return false;
        }
        let tree = self.by_slice.entry(slice).or_insert_with(|| MulticastTree {
            definition: definition.clone(),
            branches: BTreeMap::new(),
            parents: BTreeMap::new(),
            has_entries: false,
        });
        self.by_name.insert((definition.name().to_owned(), slice));
        tree.branches.insert(branch, false);
        self.stale.insert(slice);
        true
    }

    pub(super) fn leave(&mut self, slice: SliceHash, branch: Branch) {
        self.change(slice, |tree| {
            tree.branches.remove(&branch);
            tree.has_entries &= branch != Branch::Local;
        });
    }

    pub(super) fn set_has_entries(&mut self, slice: SliceHash, has_entries: bool) {
        self.change(slice, |tree| tree.has_entries = has_entries);
    }

    /// The collection, if the local replica holds anything, or a child that cannot offer it to
    /// other routers has joined it. An empty replica may be a keeper's own, and if that counted,
    /// two keepers would offer each other a mistyped collection for ever.
    pub(super) fn in_use(&self, slice: SliceHash, neighbours: &Neighbours) -> Option<&Definition> {
        let tree = self.by_slice.get(&slice)?;
        let mut children = tree.branches.keys().filter_map(|it| neighbours.get(it.face()?));
        let in_use = tree.has_entries || children.any(Neighbour::needs_offering_for);
        in_use.then_some(&tree.definition)
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = SliceHash> {
        let from = self.by_name.range((name.to_owned(), SliceHash::from_bytes([0; 32]))..);
        from.take_while(move |(known, _)| known == name).map(|&(_, slice)| slice)
    }

    /// The link to a child has gone down or come up, so the child is due another `Grafted`.
    pub(super) fn on_child_link_changed(&mut self, slice: SliceHash, child: FaceId) {
        self.change(slice, |tree| {
            tree.branches.entry(Branch::Child(child)).and_modify(|notified| *notified = false);
        });
    }

    pub(super) fn on_grafted(&mut self, slice: SliceHash, parent: FaceId) {
        self.change(slice, |tree| {
            if let Some(rooted) = tree.parents.get_mut(&parent) {
                *rooted = true;
                tree.on_new_path();
            }
        });
    }

    /// Any tree may have other parents now.
    pub(super) fn mark_all_stale(&mut self) {
        self.stale.extend(self.by_slice.keys());
    }

    pub(super) fn definition(&self, slice: &SliceHash) -> Option<&Definition> {
        self.by_slice.get(slice).map(|tree| &tree.definition)
    }

    pub(super) fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.by_slice.values().map(|tree| &tree.definition)
    }

    /// Recomputes one stale tree, if there is any. `toward` gives the parents for a ring position.
    pub(super) fn refresh(
        &mut self,
        neighbours: &mut Neighbours,
        toward: impl FnOnce(u64) -> BTreeSet<FaceId>,
    ) -> Option<(SliceHash, TreeUpdate)> {
        let slice = self.stale.pop_first()?;
        let tree = self.by_slice.get_mut(&slice).expect("only existing trees are marked");
        let is_live =
            |branch: &Branch| branch.face().is_none_or(|it| neighbours.carries_adverts(it));
        let live: Vec<_> = tree.branches.keys().copied().filter(is_live).collect();
        let mut parents =
            if live.is_empty() { [].into() } else { toward(tree.definition.position()) };
        parents.retain(|&face| neighbours.can_join(face, &tree.definition));
        tree.set_parents(slice, &parents, neighbours);

        let mut update = TreeUpdate { faces: parents, grafted: false };
        let rooted = tree.parents.is_empty() || tree.parents.values().any(|&rooted| rooted);
        for branch in live {
            let needs_graft = rooted && tree.branches.insert(branch, true) == Some(false);
            update.faces.extend(branch.face());
            match branch {
                Branch::Local => update.grafted = needs_graft,
                Branch::Child(face) if needs_graft => neighbours.send(face, Notice::Grafted(slice)),
                Branch::Child(_) => {}
            }
        }
        if tree.branches.is_empty() {
            self.by_name.remove(&(tree.definition.name().to_owned(), slice));
            self.by_slice.remove(&slice);
        }
        Some((slice, update))
    }

    fn change(&mut self, slice: SliceHash, change: impl FnOnce(&mut MulticastTree)) {
        if let Some(tree) = self.by_slice.get_mut(&slice) {
            change(tree);
            self.stale.insert(slice);
        }
    }
}

impl MulticastTree {
    /// Leaves the old parents, and joins the new.
    fn set_parents(
        &mut self,
        slice: SliceHash,
        parents: &BTreeSet<FaceId>,
        neighbours: &mut Neighbours,
    ) {
        // Losing the last parent makes this node the root, which is a new path too.
        let mut new_path = parents.is_empty() && !self.parents.is_empty();
        for (face, _) in self.parents.extract_if(.., |face, _| !parents.contains(face)) {
            neighbours.send(face, Notice::Leave(slice));
        }
        for &face in parents {
            self.parents.entry(face).or_insert_with(|| {
                neighbours.send(face, Notice::Join(self.definition.clone()));
                // A plain forwarder knows no trees, and multicasts to all.
                let plain = neighbours.get(face).is_none();
                new_path |= plain;
                plain
            });
        }
        if new_path {
            self.on_new_path();
        }
    }

    /// Makes every branch due another `Grafted`.
    fn on_new_path(&mut self) {
        self.branches.values_mut().for_each(|notified| *notified = false);
    }
}

impl Branch {
    fn face(self) -> Option<FaceId> {
        match self {
            Self::Local => None,
            Self::Child(face) => Some(face),
        }
    }
}
