//! From the mouse and the keys to a living player's input.

use eframe::egui::{Event, Key, Ui, Vec2};

use super::camera::Camera;
use crate::netcode::Input;

/// The seconds between two blobs while W is held.
const EJECT_PERIOD: f64 = 0.12;
/// With the pointer this many points from the middle, the player holds still.
const DEAD_ZONE: f32 = 6.0;

#[derive(Default)]
pub(super) struct Controls {
    next_eject: f64,
}

impl Controls {
    /// While the player is `typing`, the mouse still steers.
    pub(super) fn read(&mut self, ui: &Ui, camera: &Camera, typing: bool) -> Vec<Input> {
        ui.input(|input| {
            let from_middle = input.pointer.latest_pos().map(|it| it - ui.max_rect().center());
            let aim = from_middle.map(|it| if it.length() < DEAD_ZONE { Vec2::ZERO } else { it });
            let mut inputs = Vec::from_iter(aim.map(|aim| Input::Steer(camera.step(aim))));
            if typing {
                return inputs;
            }
            // A held key repeats, and nobody means to split sixteen ways by that.
            let splits = |event: &Event| {
                matches!(event, Event::Key { key: Key::Space, pressed: true, repeat: false, .. })
            };
            inputs.extend(input.events.iter().any(splits).then_some(Input::Split));
            if (input.key_down(Key::W) || input.key_pressed(Key::W))
                && input.time >= self.next_eject
            {
                self.next_eject = input.time + EJECT_PERIOD;
                inputs.push(Input::Eject);
            }
            inputs
        })
    }
}
