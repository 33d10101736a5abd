//! What a forwarder can tell of itself.

use std::time::Duration;

use namecast_names::{FeedName, Name, Packet, PublicKey};
use serde::{Deserialize, Serialize};

use crate::face::{FaceId, Transport};
use crate::route::{Origin, Strategy};

/// The sizes of a forwarder's tables, and its counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// Open faces.
    pub faces: usize,
    /// Prefixes that have a route.
    pub routes: usize,
    /// Entries of the pending Interest table.
    pub pit: usize,
    /// Packets in the content store.
    pub cs: usize,
    /// Their bytes.
    pub cs_bytes: usize,
    /// Feeds that are written or followed here.
    pub feeds: usize,
    /// Traffic on all wire faces, past and present.
    pub traffic: Traffic,
    /// What became of packets.
    pub counters: Counters,
}

/// Frames and their bytes, with every NDN and link header. An application's face counts packets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Frames received.
    pub packets_in: u64,
    /// Frames sent.
    pub packets_out: u64,
    /// Bytes received.
    pub bytes_in: u64,
    /// Bytes sent.
    pub bytes_out: u64,
}

/// The packets that have crossed one face, by kind.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PacketCounts {
    pub(crate) interests_in: u64,
    pub(crate) interests_out: u64,
    pub(crate) data_in: u64,
    pub(crate) data_out: u64,
    pub(crate) nacks_in: u64,
    pub(crate) nacks_out: u64,
}

/// What became of packets since the forwarder started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counters {
    /// Interests received.
    pub interests_in: u64,
    /// Interests sent.
    pub interests_out: u64,
    /// Data received.
    pub data_in: u64,
    /// Data sent.
    pub data_out: u64,
    /// Nacks received.
    pub nacks_in: u64,
    /// Nacks sent.
    pub nacks_out: u64,
    /// Interests that the content store answered.
    pub cs_hits: u64,
    /// Interests that it did not.
    pub cs_misses: u64,
    /// Interests that joined one already sent upstream.
    pub merged: u64,
    /// Pending Interests that Data answered.
    #[serde(default)]
    pub satisfied: u64,
    /// Interests whose lifetime ran out.
    pub expired: u64,
    /// Interests with nowhere to go.
    pub no_route: u64,
    /// Interests that came round again.
    pub looped: u64,
    /// Packets outside their scope, or out of hops.
    pub out_of_scope: u64,
    /// Packets from faces that are not admitted.
    pub unadmitted: u64,
    /// Data and Nacks that their face was not asked for.
    pub unsolicited: u64,
    /// Frames that could not be read.
    pub malformed: u64,
    /// Versions of feeds whose signature was good.
    pub verified: u64,
    /// Versions of feeds whose signature was not.
    pub forged: u64,
    /// Faces, Interests, subscriptions and registrations refused at a table's limit, and Nacks
    /// too large for a plain stream.
    pub over_limit: u64,
    /// Adverts and versions dropped because their face sent too many each second.
    pub over_budget: u64,
    /// Fragmented packets given up before all their pieces came.
    pub incomplete: u64,
}

/// One face.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FaceInfo {
    /// Its id.
    pub id: FaceId,
    /// Its far end.
    pub uri: String,
    /// What carries it.
    pub transport: Transport,
    /// Whether its far end is on this machine.
    pub local: bool,
    /// Whether this end opened it.
    pub dialled: bool,
    /// The far node's key, if the face is native.
    pub peer: Option<PublicKey>,
    /// False while a native face is silent.
    pub up: bool,
    /// A native face's smoothed round trip.
    pub rtt: Option<Duration>,
    /// What it has carried.
    pub traffic: Traffic,
}

/// One next hop of one prefix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RouteInfo {
    /// The prefix.
    pub prefix: Name,
    /// The face.
    pub face: FaceId,
    /// Lower is better.
    pub cost: u64,
    /// Who made the route.
    pub origin: Origin,
    /// The strategy for the prefix.
    pub strategy: Strategy,
    /// Whether the face is up.
    pub up: bool,
}

/// A feed that is written or followed here.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FeedInfo {
    /// Its name.
    pub name: FeedName,
    /// The highest version held here.
    pub newest: Option<u64>,
    /// How many subscriptions it has here.
    pub followers: usize,
    /// Whether it is written here.
    pub written_here: bool,
    /// The face on which it is asked for.
    pub upstream: Option<FaceId>,
}

/// A packet in the content store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CachedInfo {
    /// Its name.
    pub name: Name,
    /// Its size.
    pub bytes: usize,
    /// Whether it still satisfies MustBeFresh.
    pub fresh: bool,
}

/// An entry of the pending Interest table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PendingInfo {
    /// The name asked for.
    pub name: Name,
    /// The faces that wait for it.
    pub downstream: Vec<FaceId>,
    /// The faces that were asked.
    pub upstream: Vec<FaceId>,
}

/// All that bears on an Interest for one name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The next hops of the longest prefix that has any, cheapest first.
    pub routes: Vec<RouteInfo>,
    /// A cached packet of that name or under it; a fresh one if there is any.
    pub cached: Option<CachedInfo>,
    /// An Interest for it that already waits.
    pub pending: Option<PendingInfo>,
    /// The feed that the name is, asks for or is a version of, if it is known here.
    pub feed: Option<FeedInfo>,
    /// The floor, if the name is a request for a feed.
    pub floor: Option<u64>,
}

/// A Data packet or an advert that came through other nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The first key in its name: the author of Data, or the sender of an advert. It is unproved.
    pub key: PublicKey,
    /// Its size.
    pub bytes: usize,
    /// Whether it is an advert.
    pub advert: bool,
}

/// Which way a packet went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Into the forwarder.
    In,
    /// Out of it.
    Out,
}

/// A packet that the tap saw.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tapped {
    /// The face that it crossed.
    pub face: FaceId,
    /// Which way.
    pub direction: Direction,
    /// The packet.
    pub packet: Packet,
    /// The credit that an Interest carried; 0 withdraws it.
    pub credit: Option<u64>,
}

/// What the tap saw since it was last emptied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capture {
    /// The packets, oldest first.
    pub packets: Vec<Tapped>,
    /// How many more it had no room for.
    pub dropped: u64,
}
