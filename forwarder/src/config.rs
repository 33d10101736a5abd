//! What a forwarder does, and how much it holds.

use namecast_names::Name;
use serde::{Deserialize, Serialize};

/// How a forwarder behaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// The prefix under which Namecast lives. Interests under `<root>/32=sync` are adverts.
    pub root: Name,
    /// Whether Interests pass from one dialled face to another. A leaf turns this off.
    pub transit: bool,
    /// Whether requests for the same thing share one upstream Interest.
    pub aggregation: bool,
    /// Whether the content store keeps Data.
    pub caching: bool,
    /// Whether one Interest may stand for many versions of a feed.
    pub credit: bool,
    /// Whether it knows floors, adverts and the hello. Without them it behaves as NFD would.
    pub floors: bool,
    /// Whether its commands to another forwarder carry the system's time, as NFD requires. A
    /// simulation leaves this off, to be repeatable. It needs the `socket` feature; any other
    /// driver calls [`Forwarder::set_wall_clock`](crate::Forwarder::set_wall_clock).
    pub wall_clock: bool,
    /// The bounds on its tables.
    pub limits: Limits,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            root: Name::from_iter(["nc"]),
            transit: true,
            aggregation: true,
            caching: true,
            credit: true,
            floors: true,
            wall_clock: false,
            limits: Limits::default(),
        }
    }
}

/// The bounds on a forwarder's tables, and on each face's share of them.
///
/// An Interest, subscription or registration counts once, and once more for each full 256 bytes
/// that it holds. The last quarter of each of their tables is kept for faces that hold little.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Open faces.
    pub faces: usize,
    /// Packets in the content store.
    pub cs_packets: usize,
    /// Bytes of packets in the content store.
    pub cs_bytes: usize,
    /// Pending Interests.
    pub pending: usize,
    /// Pending Interests from one face.
    pub pending_per_face: usize,
    /// Subscriptions to feeds from other processes.
    pub subscriptions: usize,
    /// Subscriptions to feeds from one face.
    pub subscriptions_per_face: usize,
    /// Prefixes that clients have registered.
    pub registrations: usize,
    /// Prefixes that one face has registered.
    pub registrations_per_face: usize,
    /// Signatures checked for one face each second. A check that fails counts as ten.
    pub checks_per_second: u32,
    /// Adverts taken from one face each second.
    pub adverts_per_second: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            faces: 4096,
            cs_packets: 65_536,
            cs_bytes: 64 << 20,
            pending: 196_608,
            pending_per_face: 131_072,
            subscriptions: 131_072,
            subscriptions_per_face: 8192,
            registrations: 196_608,
            registrations_per_face: 131_072,
            checks_per_second: 10_000,
            adverts_per_second: 2000,
        }
    }
}
