//! The game itself: geometry, mass, movement and the shape of a world. Nothing here knows of a
//! network.

mod body;
mod definition;
mod geometry;
mod mass;
mod mode;
mod table;
mod world;

pub use body::{Body, Cell, CellId};
pub use definition::WorldDefinition;
pub use geometry::{Point, Rect};
pub use mass::Mass;
pub(crate) use mode::RoundTime;
pub use mode::{Mode, Schedule};
pub use table::Rules;
pub use world::{Extent, Placement, Region, Scatter, World, WorldError};
