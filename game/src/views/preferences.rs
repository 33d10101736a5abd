//! What the lobby remembers from one run to the next.

use serde::{Deserialize, Serialize};

use crate::netcode::{Colour, Profile};
use crate::session::Entrant;

/// A player's choices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// The name on the player's cells.
    pub nickname: String,
    /// Their colour.
    pub colour: Colour,
    /// Whether the theme is the dark one.
    pub dark: bool,
    /// How many bots to play against.
    pub bots: usize,
    /// The relay last hosted through.
    pub relay: String,
    /// The public address last hosted at.
    pub public_address: String,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            nickname: String::new(),
            colour: Colour(142),
            dark: true,
            bots: 10,
            relay: String::new(),
            public_address: String::new(),
        }
    }
}

impl Preferences {
    pub(super) fn entrant(&self) -> Entrant {
        Entrant { name: self.nickname.clone(), colour: Some(self.colour), ..Entrant::default() }
    }

    pub(super) fn profile(&self) -> Profile {
        Profile::new(&self.nickname, self.colour)
    }
}
