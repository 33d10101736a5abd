//! What a player puts in, and what it gets to see.

use std::time::Duration;

use namecast::PublicKey;

use super::identity::{Colour, PlayerId, Profile};
use crate::rules::{CellId, Mass, Point, Rect, Region};

/// Something that a person or a bot does.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Moves the cursor, measured in world units from the middle of the view.
    Steer(Point),
    /// Splits at the next tick.
    Split,
    /// Ejects at the next tick.
    Eject,
    /// Starts a life, if none is under way.
    Spawn(Spawn),
    /// Between lives, watches the leader, or the next one down if already watching.
    Spectate,
    /// Says a line to the players nearby.
    Say(String),
}

/// Where to start a life. The player looks around there first, and appears on a safe spot nearby.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spawn {
    /// Near one of the leaders.
    NearOthers,
    /// Anywhere in the world's commons.
    Anywhere,
    /// Near this point.
    Near(Point),
}

/// What a player is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It has not started a life yet.
    Idle,
    /// It is looking for a safe spot, which takes about a second.
    Spawning,
    /// It has cells.
    Alive,
    /// It was eaten, and looks on where that happened.
    Dead,
    /// It follows another player.
    Spectating,
}

/// Everything in a player's view at one moment.
#[derive(Clone, Debug)]
pub struct Scene {
    /// What the player is doing.
    pub phase: Phase,
    /// The part of the world that it may see.
    pub view: Rect,
    /// The world's walls.
    pub walls: Rect,
    /// All cells, the player's own included, lightest first.
    pub cells: Vec<SeenCell>,
    /// The pellets.
    pub pellets: Vec<Morsel>,
    /// The ejected blobs.
    pub blobs: Vec<Morsel>,
    /// The viruses. One that has been fed is larger.
    pub viruses: Vec<Morsel>,
}

/// A cell as it is drawn.
#[derive(Clone, Debug)]
pub struct SeenCell {
    /// Whose it is.
    pub owner: PlayerId,
    /// Which of its owner's cells it is. Only the low byte is known of a coarsely followed one.
    pub id: CellId,
    /// Whether it is the viewer's.
    pub own: bool,
    /// Its owner's name and colour.
    pub profile: Profile,
    /// Its centre.
    pub position: Point,
    /// Units a second.
    pub velocity: Point,
    /// Its mass, with what it has claimed and will probably get.
    pub mass: Mass,
    /// Whether it is new, and can neither eat a cell nor be eaten.
    pub shielded: bool,
    /// The moment at which it was there.
    pub moment: Moment,
}

/// A time on one player's clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// Whose clock.
    pub clock: PlayerId,
    /// Its tick, with the fraction.
    pub tick: f64,
}

/// A pellet, blob or virus as it is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Morsel {
    /// Its centre.
    pub position: Point,
    /// Its mass.
    pub mass: Mass,
    /// Its colour.
    pub colour: Colour,
}

/// A row of the leaderboard, or a dot on the minimap.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// Who.
    pub player: PlayerId,
    /// Whether it is the viewer.
    pub own: bool,
    /// Its name and colour.
    pub profile: Profile,
    /// Its mass when last heard of.
    pub mass: Mass,
    /// Where it was then.
    pub position: Point,
}

/// The story of the current life, or of the last one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Life {
    /// How long it has lasted.
    pub duration: Duration,
    /// The highest mass.
    pub peak_mass: Mass,
    /// The best place on the leaderboard, counted from 1.
    pub best_rank: Option<usize>,
    /// Pellets eaten.
    pub pellets_eaten: u64,
    /// Other players' cells eaten.
    pub cells_eaten: u64,
    /// The mass at even steps from start to end: at most 512 samples.
    pub masses: Vec<Mass>,
    /// Who ate the last cell.
    pub eaten_by: Option<Profile>,
}

/// Something to tell the player once.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// Someone nearby, or the player itself, spoke.
    Chat {
        /// Who.
        from: Profile,
        /// One line, free of control characters.
        text: String,
    },
    /// A cheat was removed from the game.
    Removed {
        /// Its key.
        key: PublicKey,
        /// Its name, if it was ever near.
        name: Option<String>,
        /// What it did, worded to follow "was removed for".
        reason: String,
    },
}

/// Totals since the player joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Signed snapshots of others that kept to the rules.
    pub snapshots_verified: u64,
    /// Signed snapshots of others that did not.
    pub snapshots_rejected: u64,
    /// Pellets granted to the player.
    pub pellets_eaten: u64,
    /// Cells granted to the player.
    pub cells_eaten: u64,
}

/// One followed region, for the network view.
#[derive(Clone, Debug)]
pub struct RegionStatus {
    /// Which.
    pub region: Region,
    /// Its square.
    pub rect: Rect,
    /// The player stays in it until all its cells are outside this.
    pub buffer: Rect,
    /// Whether the player is in it.
    pub present: bool,
    /// Who keeps it and in which epoch, if anyone does.
    pub keeper: Option<(PlayerId, Profile, u32)>,
    /// The players that have been in it lately.
    pub members: usize,
    /// Its collection's root hash, as text.
    pub root: String,
}

/// One followed feed, for the network view.
#[derive(Clone, Debug)]
pub struct FeedStatus {
    /// Its writer's name.
    pub writer: String,
    /// The region whose state it carries, or `None` for a player's snapshots.
    pub region: Option<Region>,
    /// The last version verified.
    pub floor: u64,

    /// The time since that version came.
    pub age: Duration,
}
