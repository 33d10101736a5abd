//! What a node knows beyond its forwarder's tables, for people to look at.

mod refusals;

use std::collections::BTreeMap;
use std::time::Duration;

use namecast_forwarder::{FaceId, Instant};
use namecast_names::PublicKey;

pub(super) use self::refusals::Refusals;
pub use self::refusals::RefusedLink;
use super::network::Network;
use super::replicas::Replicas;
use super::{Core, KeyConflict};
use crate::collection::{Definition, RootHash};
use crate::direct::DirectStatus;
use crate::routing::Refusal;

/// A node's routing and collections at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Overview {
    /// The other routers that it can reach, and the round trip to each. A leaf knows none.
    pub routers: Vec<(PublicKey, Duration)>,
    /// The closed nodes that it has dialled, and that have not admitted it.
    pub shut_out_by: Vec<PublicKey>,
    /// Its open links that are of no use, and why.
    pub refusals: BTreeMap<FaceId, Refusal>,
    /// The last 32 nodes whose links were refused, by this end or theirs, the newest first.
    pub refused: Vec<RefusedLink>,
    /// How many refused links have closed since it started.
    pub refused_total: u64,
    /// The features that the node at the end of each native face has declared.
    pub features: BTreeMap<FaceId, Vec<String>>,
    /// Its direct links.
    pub direct: DirectStatus,
    /// Set if another node with its key was noticed in the last five minutes.
    pub key_conflict: Option<KeyConflict>,
    /// The entries of the routers' collection, tombstones included.
    pub routing_entries: usize,
    /// The collections that it holds, or whose adverts it passes on.
    pub collections: Vec<CollectionInfo>,
}

/// One collection, as a node sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CollectionInfo {
    /// Which collection it is.
    pub definition: Definition,
    /// The root hash of the node's replica, if it holds one.
    pub root: Option<RootHash>,
    /// That replica's live entries.
    pub entries: usize,
    /// Its entries and tombstones together.
    pub slots: usize,
}

impl Core {
    /// As [`Core::overview`], with ages as they are at `now` and not at its last input.
    pub(crate) fn overview_at(&self, now: Instant) -> Overview {
        Overview::new(now, &self.network, &self.replicas)
    }
}

impl Overview {
    pub(super) fn new(now: Instant, network: &Network, replicas: &Replicas) -> Self {
        let routing = network.routing();
        let describe = |definition: &Definition| {
            let replica = replicas.get(definition.slice());
            CollectionInfo {
                definition: definition.clone(),
                root: replica.map(|replica| replica.root()),
                entries: replica.map_or(0, |replica| replica.len()),
                slots: replica.map_or(0, |replica| replica.slots()),
            }
        };
        let faces = network.forwarder.faces().into_iter();
        let open: Vec<_> = faces.filter_map(|face| Some((network.refusal(&face)?, face))).collect();
        let refusals = open.iter().map(|(reason, face)| (face.id, reason.clone())).collect();
        let open = open.into_iter().map(|(reason, it)| RefusedLink::new(it.peer, it.uri, reason));
        Self {
            refusals,
            refused: network.refusals.list(now, open),
            refused_total: network.refusals.total,
            routers: routing.routers().collect(),
            shut_out_by: routing.shut_out_by().collect(),
            features: routing.features().collect(),
            direct: network.direct_status(),
            key_conflict: network.conflicts.current(now),
            routing_entries: routing.entries(),
            collections: routing.collections().map(describe).collect(),
        }
    }
}
