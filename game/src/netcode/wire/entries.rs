//! The entries that players write in a region's roster and on the world's board.

use namecast::{Bytes, PublicKey, Signature};
use serde::{Deserialize, Serialize};

use super::identity::{PlayerId, Profile};
use super::item::Position;
use super::message::Message;
use crate::rules::Mass;

/// A player's details, which each of its presences and scores carries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Card {
    /// The run id of its snapshots.
    pub run: u32,
    /// The start of its node's key: players that share a node share one vote.
    pub node: PlayerId,
    pub profile: Profile,
    /// In a private world, the gate's signature on its key.
    pub pass: Option<Signature>,
}

/// A player's entry in a region's roster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Presence {
    pub card: Card,
    /// Differs with each write, so that the keeper can tell a ping from a renewal.
    pub nonce: u8,
    pub capacity: u8,
    pub term: Option<Term>,
}

/// One player's period as a region's keeper. The highest epoch wins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub epoch: u32,
    /// The run id of the region's state.
    pub run: u32,
}

/// A leader's entry on the board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Score {
    pub card: Card,
    pub mass: Mass,
    pub at: Position,
}

/// An accuser's entry on the board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Accusation {
    /// One or two whole packets that no honest player would have signed.
    Evidence(Bytes, Option<Bytes>),
    /// A snapshot that someone else seems to have got differently.
    Exhibit(Bytes),
    /// A vote to remove the player with this key.
    Vote(PublicKey, Charge),
}

/// Cheating that no packet proves, so that it takes a vote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Charge {
    FastClock,
    InventedMass,
    IgnoredClaims,
}

impl Presence {
    pub(crate) const PATH: &str = "p";
}

impl Score {
    pub(crate) const PATH: &str = "score";
}

impl Message for Presence {}
impl Message for Score {}
impl Message for Accusation {}
