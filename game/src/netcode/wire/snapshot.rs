//! The state of a player, which it publishes itself.

use std::time::Duration;

use namecast::payload::Extensions;
use serde::{Deserialize, Serialize};

use super::identity::Tag;
use super::item::{Claim, Offer, Position, Reply};
use super::message::{Message, read_part, write_part};
use crate::rules::{Body, Cell, CellId, Mass};

/// The longest time between two snapshots, or between two states of a region with players in it.
pub(crate) const HEARTBEAT: Duration = Duration::from_millis(600);
/// The most claims, the most replies and the most offers in one snapshot.
pub(crate) const MAX_LISTED: usize = 32;
/// The most bytes in a line of chat.
pub(crate) const MAX_CHAT: usize = 160;
/// The furthest that a cursor can be from the middle of a view.
pub(crate) const MAX_CURSOR: f64 = 30_000.0;

/// A player's whole state at one tick.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub tick: u64,
    /// The middle of its view.
    pub eye: Position,
    pub cursor: Position,
    pub cells: Vec<PackedCell>,
    /// Counts the cells and blobs that it has made.
    pub serial: u32,
    /// The tick at which this life began.
    pub born: u64,
    /// All mass that it was ever granted.
    pub gained: Mass,
    /// Whether it is looking for a spot to appear on.
    pub spawning: bool,
    pub claims: Vec<Claim>,
    pub replies: Vec<Reply>,
    pub offers: Vec<Offer>,
    pub chat: Option<ChatLine>,
    pub echo: Option<Echo>,
    #[serde(skip)]
    pub round_clock: Option<RoundClock>,
}

/// In a world of rounds: the ticks from the start of the first round to a player's tick 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RoundClock(i64);

impl RoundClock {
    const EXTENSION: u64 = 174;

    /// The clock that shows `total` at the player's `tick`.
    pub(crate) fn showing(total: u64, tick: u64) -> Self {
        Self(total.wrapping_sub(tick).cast_signed())
    }

    pub(super) fn at(self, tick: u64) -> u64 {
        tick.wrapping_add_signed(self.0)
    }
}

impl Message for Snapshot {
    /// Two of these fit in one entry.
    const MAX_EXTENDED: usize = 3500;

    fn extensions(&self) -> Extensions {
        write_part(RoundClock::EXTENSION, self.round_clock.as_ref())
    }

    fn extended(self, extensions: &Extensions) -> Self {
        Self { round_clock: read_part(RoundClock::EXTENSION, extensions), ..self }
    }
}

impl Snapshot {
    /// The cells as others see them.
    pub(crate) fn body(&self) -> Body {
        let unpack = |cell: &PackedCell| Cell {
            id: cell.id,
            position: self.eye.point() + cell.offset.point(),
            mass: cell.mass,
            flight: cell.flight.point(),
            split_for: (!cell.may_merge).then_some(0),
        };
        Body { cells: self.cells.iter().map(unpack).collect(), serial: self.serial }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PackedCell {
    pub id: CellId,
    /// From the eye, which keeps the numbers small however far out the player is.
    pub offset: Position,
    pub mass: Mass,
    pub flight: Position,
    pub may_merge: bool,
}

impl PackedCell {
    pub(crate) fn new(cell: &Cell, eye: Position) -> Self {
        Self {
            id: cell.id,
            offset: Position::of(cell.position - eye.point()),
            mass: cell.mass,
            flight: Position::of(cell.flight),
            may_merge: cell.split_for.is_none(),
        }
    }
}

/// A line of chat, repeated for a while.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ChatLine {
    pub tick: u64,
    pub text: String,
}

/// The start of the digest of a neighbour's snapshot, so that followers who were told different
/// things find out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Echo {
    pub player: Tag,
    pub version: u64,
    pub digest: [u8; 4],
}
