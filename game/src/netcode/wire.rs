//! What players send each other. `docs/protocol/petri.md` gives the bytes.
//!
//! Every number is an integer, so no packet can hold a NaN or an infinity.

use std::time::Duration;

use namecast::payload::{self, NeedsNewer, PayloadError};
use namecast::{Bytes, PublicKey, Signature};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::identity::{Colour, PlayerId, Profile, Tag};
use crate::rules::{Body, Cell, CellId, Mass, Point, Region};

/// The longest that a followed feed stays quiet.
pub(super) const HEARTBEAT: Duration = Duration::from_millis(600);
/// The same for the state of a region with nobody in it but its keeper, on whom nobody depends.
pub(super) const LONE_HEARTBEAT: Duration = Duration::from_millis(2000);
/// A feed that has missed three heartbeats has lost its writer.
pub(super) const SILENCE: Duration = Duration::from_millis(1900);
/// The most claims, the most verdicts and the most offers in one snapshot.
pub(super) const MAX_LISTED: usize = 32;
/// The most bytes in a line of chat.
pub(super) const MAX_CHAT: usize = 160;
/// The most bytes in a region's state, which leaves room to quote one in an entry.
pub(super) const MAX_STATE: usize = 7400;
/// The most bytes in a snapshot with extensions, which leaves room to quote two in an entry.
const MAX_SNAPSHOT: usize = 3500;

/// A value that is sent by itself, and so may be followed by extensions.
pub(super) trait Message: DeserializeOwned {
    /// Extensions may not make it longer than this, or a cheat could pad its packets until they
    /// were too long to file as evidence.
    const MAX_EXTENDED: usize = usize::MAX;

    /// Decodes it, and skips the extensions that may be skipped.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (message, extensions) = payload::decode_extended(bytes)?;
        extensions.check(&[])?;
        if !extensions.is_empty() && bytes.len() > Self::MAX_EXTENDED {
            return Err(NeedsNewer::default().into());
        }
        Ok(message)
    }
}

impl Message for Snapshot {
    const MAX_EXTENDED: usize = MAX_SNAPSHOT;
}

impl Message for RegionState {
    const MAX_EXTENDED: usize = MAX_STATE;
}

impl Message for Presence {}
impl Message for Score {}
impl Message for Accusation {}

/// Why a message was not read.
#[derive(Debug, thiserror::Error)]
pub(super) enum DecodeError {
    #[error(transparent)]
    Malformed(#[from] PayloadError),
    #[error(transparent)]
    NeedsNewer(#[from] NeedsNewer),
}

/// A player's whole state at one tick.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub tick: u64,
    /// The middle of its view.
    pub eye: Spot,
    pub cursor: Spot,
    pub cells: Vec<PackedCell>,
    pub serial: u32,
    /// The tick at which this life began.
    pub born: u64,
    /// All mass that it was ever granted.
    pub gained: Mass,
    /// Whether it is looking for a spot to appear on.
    pub spawning: bool,
    pub claims: Vec<Claim>,
    pub verdicts: Vec<Verdict>,
    pub offers: Vec<Offer>,
    pub said: Option<Remark>,
    pub echo: Option<Echo>,
}

impl Snapshot {
    /// The cells as others see them.
    pub(super) fn body(&self) -> Body {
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

/// A point rounded to whole units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Spot(pub i64, pub i64);

impl Spot {
    pub(super) fn of(point: Point) -> Self {
        Self(point.x.round() as i64, point.y.round() as i64)
    }

    pub(super) fn point(self) -> Point {
        Point::new(self.0 as f64, self.1 as f64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PackedCell {
    pub id: CellId,
    /// From the eye, which keeps the numbers small however far out the player is.
    pub offset: Spot,
    pub mass: Mass,
    pub flight: Spot,
    pub may_merge: bool,
}

impl PackedCell {
    pub(super) fn new(cell: &Cell, eye: Spot) -> Self {
        Self {
            id: cell.id,
            offset: Spot::of(cell.position - eye.point()),
            mass: cell.mass,
            flight: Spot::of(cell.flight),
            may_merge: cell.split_for.is_none(),
        }
    }
}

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
    pub(super) fn region(self) -> Option<Region> {
        match self {
            Self::Pellet(region, _) | Self::Virus(region, _) => Some(region),
            Self::Blob(region, _) | Self::ShotVirus(region, _) => Some(region),
            Self::Cell(..) => None,
        }
    }

    /// The player that owns it, if it is a cell.
    pub(super) fn player(self) -> Option<PlayerId> {
        if let Self::Cell(player, _) = self { Some(player) } else { None }
    }

    pub(super) fn is_virus(self) -> bool {
        matches!(self, Self::Virus(..) | Self::ShotVirus(..))
    }
}

/// "My cell ate that."
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Claim {
    pub item: Item,
    pub eater: CellId,
    /// Present if the item is a cell.
    pub contact: Option<Contact>,
}

/// When an eater met its prey, on each one's clock, so that the prey can see what the eater saw.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Contact {
    pub eater_tick: u64,
    pub prey_tick: u64,
}

/// An owner's answer to a claim.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Verdict {
    pub to: PlayerId,
    pub item: Item,
    /// The mass granted; `None` refuses.
    pub mass: Option<Mass>,
}

/// A blob or virus in flight, for the keeper of the region where it lands to adopt.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Offer {
    pub item: Item,
    pub from: Spot,
    pub to: Spot,
    pub colour: Colour,
}

/// A line of chat, repeated for a while.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Remark {
    pub tick: u64,
    pub text: String,
}

/// The start of the digest of a neighbour's snapshot, so that followers who were told different
/// things find out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Echo {
    pub player: Tag,
    pub version: u64,
    pub digest: [u8; 4],
}

/// The whole state of a region, as its keeper publishes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct RegionState {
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
    pub loose: Vec<Loose>,
    /// The offers that were taken.
    pub adopted: Vec<Item>,
    pub verdicts: Vec<Verdict>,
    /// In order of player and cell.
    pub sightings: Vec<Sighting>,
}

impl RegionState {
    pub(super) fn eaten_pellets(&self) -> impl Iterator<Item = u16> {
        self.pellet_gaps.iter().scan(0u16, |next, &gap| {
            let index = next.saturating_add(gap);
            *next = index.saturating_add(1);
            Some(index)
        })
    }

    /// The gaps that stand for `indices`, which rise.
    pub(super) fn gaps(indices: impl Iterator<Item = u16>) -> Vec<u16> {
        let mut next = 0;
        indices.map(|index| index - std::mem::replace(&mut next, index + 1)).collect()
    }
}

/// A blob or shot virus at rest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Loose {
    pub item: Item,
    pub at: Spot,
    pub colour: Colour,
}

/// A cell's coarse position, in nine bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Sighting {
    pub player: Tag,
    /// The low byte of its id.
    pub cell: u8,
    offset: [[u8; 2]; 2],
    /// Its mass on a logarithmic scale; 0 for a player that is about to appear.
    size: u8,
}

impl Sighting {
    pub(super) const BYTES: usize = 9;
    const STEPS_PER_DOUBLING: f64 = 15.0;

    /// `offset` is from the middle of the region.
    pub(super) fn new(player: Tag, cell: CellId, offset: Point, mass: Option<Mass>) -> Self {
        let steps = |mass: Mass| (mass.units().log2() * Self::STEPS_PER_DOUBLING).round().max(1.0);
        Self {
            player,
            cell: cell as u8,
            offset: [offset.x, offset.y].map(|it| (it.round() as i16).to_le_bytes()),
            size: mass.map_or(0, |mass| steps(mass) as u8),
        }
    }

    pub(super) fn offset(&self) -> Point {
        let [x, y] = self.offset.map(i16::from_le_bytes);
        Point::new(x.into(), y.into())
    }

    pub(super) fn mass(&self) -> Option<Mass> {
        let doublings = f64::from(self.size) / Self::STEPS_PER_DOUBLING;
        (self.size > 0).then(|| Mass::new(doublings.exp2()))
    }
}

/// What every entry of a player says about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Card {
    /// The run id of its snapshots.
    pub run: u32,
    /// The start of its node's key: players that share a node share a voice.
    pub node: PlayerId,
    pub profile: Profile,
    /// In a private world, the gate's signature on its key.
    pub pass: Option<Signature>,
}

/// A player's entry in a region's collection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Presence {
    pub card: Card,
    /// Differs with each write, so that the keeper can tell a knock from a renewal.
    pub knock: u8,
    pub capacity: u8,
    pub term: Option<Term>,
}

/// A claim to keep a region.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Term {
    pub epoch: u32,
    /// The run id of the region's state.
    pub run: u32,
}

/// A leader's entry in the world's collection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Score {
    pub card: Card,
    pub mass: Mass,
    pub at: Spot,
}

/// An accuser's entry in the world's collection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Accusation {
    /// One or two whole packets that no honest player would have signed.
    Evidence(Bytes, Option<Bytes>),
    /// A snapshot that someone else seems to have got differently.
    Exhibit(Bytes),
    /// One voice of a panel.
    Vote(PublicKey, Charge),
}

/// What only a panel can decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Charge {
    FastClock,
    InventedMass,
    IgnoredClaims,
}
