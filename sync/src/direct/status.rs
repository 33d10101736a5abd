//! What a node can tell of its direct links.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;

use namecast_forwarder::FaceId;
use namecast_names::PublicKey;

/// A node's direct links at one moment. It is empty unless the node makes any.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DirectStatus {
    /// The node's addresses, as its relays last saw them.
    pub observed: Vec<SocketAddr>,
    /// The faces that are direct links.
    pub faces: BTreeSet<FaceId>,
    /// The nodes whose traffic stays on the relay, each with the reason for the last failure.
    pub failures: BTreeMap<PublicKey, PunchError>,
    /// How many nodes it reaches through the mesh of direct links, which stands in for lost relays.
    pub mesh: Option<usize>,
}

/// Why there is no direct link to a node.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PunchError {
    /// Nothing came through from any of these addresses.
    #[error(
        "no packet got through to {}: a firewall, or a NAT that changes ports (a symmetric one), \
         is in the way",
        .0.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(" or ")
    )]
    Blocked(Vec<SocketAddr>),
    /// It did not answer the offer.
    #[error("it did not answer the offer of a link")]
    Unanswered,
    /// One of the two keeps its links for others.
    #[error("one of the two nodes has all the direct links that it keeps")]
    Full,
    /// It would not try.
    #[error("it declined: it is closed to this node, or has tried this node's addresses too often")]
    Declined,
    /// None of its addresses could be tried.
    #[error("its addresses are unusable, or have been tried too often for now")]
    NoAddress,
    /// There was a link, and it has ended.
    #[error("the link was closed, or fell silent")]
    Lost,
}
