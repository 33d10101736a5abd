//! Where a cell is between two messages: dead reckoning from snapshots, and from sightings.

mod clock;
mod sightings;
mod trajectory;

pub use clock::Moment;
pub(crate) use clock::RemoteClock;
pub(crate) use sightings::{SightedCell, Sightings};
pub(crate) use trajectory::{Trajectory, closest_approach, interpolate};
