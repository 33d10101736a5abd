//! What teams and rounds add to the screen.

use eframe::egui::Ui;

use super::camera::Camera;
use crate::netcode::Player;

#[derive(Default)]
pub(super) struct Modes;

impl Modes {
    pub(super) fn refresh(&mut self, _player: &Player) {}

    pub(super) fn show(&self, _ui: &Ui, _camera: &Camera, _is_compact: bool) {}
}
