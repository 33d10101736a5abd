//! What the lobby remembers from one run to the next.

use serde::{Deserialize, Serialize};

use super::choices::Choices;
use super::party;
use crate::netcode::Colour;
use crate::session::{Entrant, Session, SessionError};

/// The first release's default, which a file holds whether or not anyone picked it.
pub(super) const AUTOMATIC_COLOUR: Colour = Colour(142);
/// The most bots that a lobby starts.
pub(super) const MAX_BOTS: usize = 40;

/// A world gets no more than one bot to this many square units, so a small one stays playable.
const AREA_PER_BOT: f64 = 1_000_000.0;

/// A player's choices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    /// The name on the player's cells.
    pub nickname: String,
    /// Their colour. The default, 142, stands for one that nobody around has.
    pub colour: Colour,
    /// Whether the theme is the dark one.
    pub dark: bool,
    /// How many bots to play against. They make room as people arrive.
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
            colour: AUTOMATIC_COLOUR,
            dark: true,
            bots: 29,
            relay: String::new(),
            public_address: String::new(),
        }
    }
}

impl Preferences {
    pub(super) fn picked_colour(&self) -> Option<Colour> {
        Some(self.colour).filter(|&colour| colour != AUTOMATIC_COLOUR)
    }

    /// Tops up the world of `session` with the chosen bots, but no more than `most`.
    pub(super) fn fill(
        &self,
        session: &mut Session,
        choices: &Choices,
        most: usize,
    ) -> Result<(), SessionError> {
        let walls = session.definition().world().bounds().size();
        let room = (walls.x * walls.y / AREA_PER_BOT) as usize;
        match self.bots.min(most).min(room) {
            0 => Ok(()),
            bots => session.fill(bots + 1, choices.strength),
        }
    }

    pub(super) fn entrant(&self, choices: &Choices, party: &str) -> Entrant {
        Entrant {
            name: self.nickname.clone(),
            colour: self.picked_colour(),
            skin: choices.skin,
            team: choices.team,
            party: party::named(party),
        }
    }
}
