//! Choosing a world.

use eframe::egui::Ui;

use crate::rules::World;
use crate::session::{PRESETS, world_called};
use crate::views::widgets::{caption, choice, note};

/// One of the presets.
#[derive(Default)]
pub(super) struct WorldChoice(usize);

impl WorldChoice {
    pub(super) fn ui(&mut self, ui: &mut Ui) {
        caption(ui, "World");
        let options: Vec<_> = PRESETS.iter().map(|preset| preset.name).enumerate().collect();
        choice(ui, &mut self.0, &options);
        note(ui, PRESETS[self.0].blurb);
    }

    pub(super) fn world(&self) -> World {
        world_called(PRESETS[self.0].name)
    }
}
