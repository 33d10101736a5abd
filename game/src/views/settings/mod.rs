//! What the player has set for the game's screen, and their personal bests.

mod bests;
mod keys;
mod page;

use eframe::egui::Context;
use serde::{Deserialize, Serialize};

pub(super) use self::bests::Bests;
pub(super) use self::keys::{Action, Keys};
pub(super) use self::page::page;
use super::theme::Appearance;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    pub muted: bool,
    pub colour_blind: bool,
    pub reduced_motion: bool,
    /// Whether the hint has been shown.
    pub knows_split: bool,
    pub knows_eject: bool,
    pub keys: Keys,
    pub bests: Bests,
}

impl Settings {
    /// Makes all that is drawn from here on follow them.
    pub(super) fn apply(&self, ctx: &Context) {
        let Self { colour_blind, reduced_motion, .. } = *self;
        Appearance { colour_blind, reduced_motion }.install(ctx);
    }
}
