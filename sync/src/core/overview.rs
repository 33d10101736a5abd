//! What a node knows beyond its forwarder's tables, for people to look at.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast_forwarder::{FaceId, Instant};
use namecast_names::PublicKey;

use super::KeyConflict;
use super::network::Network;
use super::replicas::Replicas;
use crate::collection::{Definition, RootHash};
use crate::direct::DirectStatus;

/// A node's routing and collections at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Overview {
    /// The other routers that it can reach, and the round trip to each. A leaf knows none.
    pub routers: Vec<(PublicKey, Duration)>,
    /// The closed nodes that it has dialled, and that have not admitted it.
    pub shut_out_by: Vec<PublicKey>,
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
        Self {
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
