//! The items that are not cells.

use crate::netcode::wire::{Colour, Item};
use crate::rules::{Mass, Point, Rules};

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

/// The mass that the rules give to `item`, unless it is a cell.
pub(crate) fn mass_of(rules: &Rules, item: Item) -> Option<Mass> {
    match item {
        Item::Pellet(..) => Some(rules.pellet_mass),
        Item::Blob(..) => Some(rules.blob_mass),
        Item::Virus(..) | Item::ShotVirus(..) => Some(rules.virus_mass),
        Item::Cell(..) => None,
    }
}
