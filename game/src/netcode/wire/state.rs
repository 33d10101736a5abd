//! The state of a region, which its keeper publishes.

use std::time::Duration;

use namecast::payload::Extensions;
use serde::{Deserialize, Serialize};

use super::identity::{Colour, Tag};
use super::item::{Item, Position, Reply};
use super::message::{Message, read_part, write_part};
use super::pellets::PackedPellets;
use crate::rules::{CellId, Mass, Point};

/// The longest time between two states of a region that holds no player but its keeper.
pub(crate) const LONE_HEARTBEAT: Duration = Duration::from_millis(2000);
/// The most bytes in a region's state, which leaves room to quote one in an entry.
pub(crate) const MAX_STATE: usize = 7400;
/// The most grants that a state repeats.
pub(crate) const MAX_REPLIES: usize = 64;

/// The whole state of a region, as its keeper publishes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RegionState {
    /// Milliseconds on the keeper's clock.
    pub clock: u64,
    /// How many milliseconds before that the sightings were true.
    pub lag: u8,
    /// This is the keeper's last state.
    pub resigned: bool,
    /// The eaten pellets, each as the count of uneaten ones since the one before.
    pub pellet_gaps: Vec<u16>,
    pub eaten_viruses: Vec<u16>,
    /// The blobs that each virus has had since it last shot.
    pub fed: Vec<(Item, u8)>,
    pub resting: Vec<Resting>,
    /// The offers that were taken.
    pub adopted: Vec<Item>,
    pub replies: Vec<Reply>,
    /// In order of player and cell.
    pub sightings: Vec<Sighting>,
    /// Only in a state that is about to be sent. Decoding unpacks them.
    #[serde(skip)]
    pub packed: Option<PackedPellets>,
}

impl Message for RegionState {
    const MAX_EXTENDED: usize = MAX_STATE;
    const CRITICAL: &[u64] = &[PackedPellets::EXTENSION];

    fn extensions(&self) -> Extensions {
        write_part(PackedPellets::EXTENSION, self.packed.as_ref())
    }

    fn extended(mut self, extensions: &Extensions) -> Self {
        if let Some(packed) = read_part::<PackedPellets>(PackedPellets::EXTENSION, extensions) {
            packed.restore(&mut self);
        }
        self
    }
}

impl RegionState {
    pub(crate) fn eaten_pellets(&self) -> impl Iterator<Item = u16> {
        self.pellet_gaps.iter().scan(0u16, |next, &gap| {
            let index = next.saturating_add(gap);
            *next = index.saturating_add(1);
            Some(index)
        })
    }

    /// The gaps that stand for `indices`, which rise.
    pub(crate) fn gaps(indices: impl Iterator<Item = u16>) -> Vec<u16> {
        let mut next = 0;
        indices.map(|index| index - std::mem::replace(&mut next, index + 1)).collect()
    }
}

/// A blob or shot virus at rest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Resting {
    pub item: Item,
    pub at: Position,
    pub colour: Colour,
}

/// A cell's coarse position, in nine bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub player: Tag,
    /// The low byte of its id.
    pub cell: u8,
    offset: [[u8; 2]; 2],
    /// Its mass on a logarithmic scale; 0 for a player that is about to appear.
    size: u8,
}

impl Sighting {
    pub(crate) const BYTES: usize = 9;
    const STEPS_PER_DOUBLING: f64 = 15.0;

    /// `offset` is from the middle of the region.
    pub(crate) fn new(player: Tag, cell: CellId, offset: Point, mass: Option<Mass>) -> Self {
        let steps = |mass: Mass| (mass.units().log2() * Self::STEPS_PER_DOUBLING).round().max(1.0);
        Self {
            player,
            cell: cell as u8,
            offset: [offset.x, offset.y].map(|it| (it.round() as i16).to_le_bytes()),
            size: mass.map_or(0, |mass| steps(mass) as u8),
        }
    }

    pub(crate) fn offset(&self) -> Point {
        let [x, y] = self.offset.map(i16::from_le_bytes);
        Point::new(x.into(), y.into())
    }

    pub(crate) fn mass(&self) -> Option<Mass> {
        let doublings = f64::from(self.size) / Self::STEPS_PER_DOUBLING;
        (self.size > 0).then(|| Mass::new(doublings.exp2()))
    }
}
