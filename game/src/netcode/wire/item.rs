//! The things that can be eaten, and the messages that pass them from one owner to another.

use serde::{Deserialize, Serialize};

use super::identity::{Colour, PlayerId};
use crate::rules::{CellId, Mass, Point, Region};

/// A thing that can be eaten. Its name says who owns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Item {
    /// One of a region's seeded pellets.
    Pellet(Region, u16),
    /// One of a region's seeded viruses.
    Virus(Region, u16),
    /// An ejected blob that lies in a region.
    Blob(Region, u32),
    /// A virus that was shot into a region.
    ShotVirus(Region, u32),
    /// A player's cell.
    Cell(PlayerId, CellId),
}

impl Item {
    /// The region whose keeper owns it, unless it is a cell.
    pub(crate) fn region(self) -> Option<Region> {
        match self {
            Self::Pellet(region, _) | Self::Virus(region, _) => Some(region),
            Self::Blob(region, _) | Self::ShotVirus(region, _) => Some(region),
            Self::Cell(..) => None,
        }
    }

    /// The player that owns it, if it is a cell.
    pub(crate) fn player(self) -> Option<PlayerId> {
        if let Self::Cell(player, _) = self { Some(player) } else { None }
    }

    pub(crate) fn is_virus(self) -> bool {
        matches!(self, Self::Virus(..) | Self::ShotVirus(..))
    }
}

/// A request for an item, which one of the sender's cells has covered.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub item: Item,
    pub eater: CellId,
    /// Present if the item is a cell.
    pub contact: Option<Contact>,
}

/// When an eater met its prey, on each one's clock, so that the prey can see what the eater saw.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contact {
    pub eater_tick: u64,
    pub prey_tick: u64,
}

/// An owner's reply to a claim.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub to: PlayerId,
    pub item: Item,
    /// The mass granted; `None` refuses.
    pub mass: Option<Mass>,
}

/// A blob or virus in flight, for the keeper of the region where it lands to adopt.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub item: Item,
    pub from: Position,
    pub to: Position,
    pub colour: Colour,
}

/// A point rounded to whole units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Position(pub i64, pub i64);

impl Position {
    pub(crate) fn of(point: Point) -> Self {
        Self(point.x.round() as i64, point.y.round() as i64)
    }

    pub(crate) fn point(self) -> Point {
        Point::new(self.0 as f64, self.1 as f64)
    }
}
