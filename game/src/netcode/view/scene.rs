//! What a player gets to see.

use crate::netcode::prediction::Moment;
use crate::netcode::transfers::Morsel;
use crate::netcode::wire::{PlayerId, Profile};
use crate::rules::{CellId, Mass, Point, Rect};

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
