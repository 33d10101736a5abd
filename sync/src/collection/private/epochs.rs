//! The graph of a private collection's epochs, and which one is fit to write in.
//!
//! An epoch names its parents, and the removals that it was started for. It counts only once the
//! replica holds all of those. So a device of the owner that knows of an epoch also knows whom to
//! keep out of it, in whatever order the entries came.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use namecast_names::PublicKey;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::ListId;

/// The most parents, and the most reasons, of one epoch. More take several epochs.
const MAX_NAMED: usize = 64;

/// A hash of the epoch's key, so nobody can pass off another key as that one.
pub(in crate::collection) type EpochId = [u8; 16];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::collection) struct Epoch {
    pub(in crate::collection) id: EpochId,
    pub(in crate::collection) origin: Origin,
    /// The secrets of its parents, sealed with its own key.
    pub(super) parent_secrets: Bytes,
}

/// All that an epoch's key depends on, beside the owner's secret. Two devices that see the same
/// thus start the same epoch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::collection) struct Origin {
    pub(super) parents: Vec<EpochId>,
    reasons: Vec<Reason>,
}

/// Something after which the old keys are known to someone who is no member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Reason {
    /// The owner's revocation of this key, in this generation.
    Revocation(PublicKey, u64),
    /// A list that retires invites.
    Retirement(ListId),
}

#[derive(Debug, Default)]
pub(in crate::collection) struct Epochs {
    complete: BTreeMap<EpochId, Epoch>,
    /// Those that name something that has not arrived.
    incomplete: BTreeMap<EpochId, Epoch>,
    /// The complete ones that are no complete one's parent.
    heads: BTreeSet<EpochId>,
    /// The reasons that some complete epoch names, and those that none does.
    covered: BTreeSet<Reason>,
    uncovered: BTreeSet<Reason>,
    /// The generation of the owner's grant for each key, and whether it is a revocation. Grants
    /// beat each other in this order, so an epoch that is complete stays so.
    grants: BTreeMap<PublicKey, (u64, bool)>,
}

impl Epochs {
    pub(in crate::collection) fn get(&self, id: &EpochId) -> Option<&Epoch> {
        self.complete.get(id)
    }

    pub(in crate::collection) fn heads(&self) -> impl Iterator<Item = &Epoch> {
        self.heads.iter().filter_map(|id| self.get(id))
    }

    /// The epoch to write in. There is none while a removed member may know each key.
    pub(in crate::collection) fn current(&self) -> Option<EpochId> {
        self.heads.first().copied().filter(|_| self.heads.len() == 1 && self.uncovered.is_empty())
    }

    /// The epoch that the owner has to start, unless one is current.
    pub(in crate::collection) fn next(&self) -> Option<Origin> {
        let parents: Vec<_> = self.heads.iter().copied().take(MAX_NAMED).collect();
        // The first epoch names nothing, so that it is the same on every device.
        let most = if parents.is_empty() { 0 } else { MAX_NAMED };
        let reasons = self.uncovered.iter().copied().take(most).collect();
        self.current().is_none().then_some(Origin { parents, reasons })
    }

    pub(in crate::collection) fn on_epoch(&mut self, epoch: Epoch) {
        if !self.complete.contains_key(&epoch.id) {
            self.incomplete.insert(epoch.id, epoch);
            self.settle();
        }
    }

    pub(in crate::collection) fn on_grant(
        &mut self,
        key: PublicKey,
        generation: u64,
        revokes: bool,
    ) {
        if let Some((replaced, _)) = self.grants.insert(key, (generation, revokes)) {
            self.uncovered.remove(&Reason::Revocation(key, replaced));
        }
        if revokes {
            self.add(Reason::Revocation(key, generation));
        }
        self.settle();
    }

    pub(in crate::collection) fn on_retirement(&mut self, list: ListId) {
        self.add(Reason::Retirement(list));
        self.settle();
    }

    fn add(&mut self, reason: Reason) {
        if !self.covered.contains(&reason) {
            self.uncovered.insert(reason);
        }
    }

    fn settle(&mut self) {
        while let Some(id) =
            self.incomplete.values().find(|it| self.has(&it.origin)).map(|it| it.id)
            && let Some(epoch) = self.incomplete.remove(&id)
        {
            debug!("epoch {} of a private collection is complete", self.complete.len() + 1);
            self.heads.retain(|head| !epoch.origin.parents.contains(head));
            self.heads.insert(id);
            self.uncovered.retain(|reason| !epoch.origin.reasons.contains(reason));
            self.covered.extend(&epoch.origin.reasons);
            self.complete.insert(id, epoch);
        }
    }

    fn has(&self, Origin { parents, reasons }: &Origin) -> bool {
        let is_held = |reason: &Reason| match reason {
            Reason::Revocation(key, generation) => {
                self.grants.get(key) >= Some(&(*generation, true))
            }
            Reason::Retirement(_) => {
                self.uncovered.contains(reason) || self.covered.contains(reason)
            }
        };
        parents.iter().all(|parent| self.complete.contains_key(parent))
            && reasons.iter().all(is_held)
    }
}
