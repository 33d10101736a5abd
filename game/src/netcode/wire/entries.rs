//! The entries that players write in a region's roster, on the world's board and in a party.

use namecast::payload::Extensions;
use namecast::{Bytes, PublicKey, Signature};
use serde::{Deserialize, Serialize};

use super::identity::{PlayerId, Profile};
use super::item::Position;
use super::message::{Message, read_part, write_part};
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
    /// In a score of no mass: who ate the player.
    #[serde(skip)]
    pub eaten_by: Option<Profile>,
}

/// A player's entry on the board after a round: who it saw win.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ballot {
    /// The rounds before that one.
    pub round: u64,
    pub winner: PlayerId,
    pub profile: Profile,
    pub mass: Mass,
}

/// A line of chat for its writer's team, which is on the board for a while.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TeamLine {
    pub profile: Profile,
    pub text: String,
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
    const EATEN_BY: u64 = 176;
}

impl Ballot {
    pub(crate) const PATH: &str = "winner";
}

impl TeamLine {
    pub(crate) const PATH: &str = "chat";
}

impl Card {
    /// Its path in a party's collection.
    pub(crate) const PATH: &str = "card";
}

impl Message for Score {
    fn extensions(&self) -> Extensions {
        write_part(Self::EATEN_BY, self.eaten_by.as_ref())
    }

    fn extended(self, extensions: &Extensions) -> Self {
        Self { eaten_by: read_part(Self::EATEN_BY, extensions), ..self }
    }
}

impl Message for Presence {}
impl Message for Ballot {}
impl Message for TeamLine {}
impl Message for Card {}
impl Message for Accusation {}
