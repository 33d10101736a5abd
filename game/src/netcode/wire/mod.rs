//! What players send each other, and under which names. `docs/protocol/petri.md` gives the bytes.
//!
//! Every number is an integer, so no packet can hold a NaN or an infinity.

mod entries;
mod identity;
mod item;
mod message;
mod namespace;
mod pellets;
mod snapshot;
mod state;

pub(crate) use entries::{Accusation, Ballot, Card, Charge, Presence, Score, TeamLine, Term};
pub use identity::{Colour, PlayerId, Profile, Team};
pub(crate) use identity::{Tag, plain_text};
pub use item::Item;
pub(crate) use item::{Claim, Contact, Offer, Position, Reply};
pub(crate) use message::{DecodeError, Message};
pub(crate) use namespace::{FeedKind, Namespace, Origin, ROSTER_RETENTION, party_number};
pub(crate) use pellets::PackedPellets;
pub(crate) use snapshot::{
    ChatLine, Echo, HEARTBEAT, MAX_CHAT, MAX_CURSOR, MAX_LISTED, PackedCell, RoundClock, Snapshot,
};
pub(crate) use state::{LONE_HEARTBEAT, MAX_REPLIES, MAX_STATE, RegionState, Resting, Sighting};
