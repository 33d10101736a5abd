//! Next hops, their origins and forwarding strategies.

use serde::{Deserialize, Serialize};

use crate::face::FaceId;

/// One way toward a prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NextHop {
    /// The face to send on.
    pub face: FaceId,
    /// Lower is better.
    pub cost: u64,
}

/// Who made a route. Each origin's hops are kept apart from the others'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// An application in this process.
    App,
    /// A client, with NFD's `rib/register` command.
    Registered,
    /// The routing protocol.
    Routing,
}

/// How an Interest picks among next hops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    /// The cheapest; after a retry or a Nack, the next.
    #[default]
    BestRoute,
    /// All of them.
    Multicast,
}
