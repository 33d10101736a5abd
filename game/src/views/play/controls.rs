//! From the mouse, a finger and the keys to a living player's input.

use eframe::egui::{Event, InputState, Key, Pos2, TouchPhase, Ui, Vec2};

use super::camera::Camera;
use crate::netcode::Input;

/// The seconds between two blobs while W is held.
const EJECT_PERIOD: f64 = 0.12;
/// With the pointer this many points from the middle, the player holds still.
const DEAD_ZONE: f32 = 6.0;

#[derive(Default)]
pub(super) struct Controls {
    next_eject: f64,
    /// An eject button outside the canvas is held down.
    holds_eject: bool,
    /// It has been pressed since the last frame, however briefly.
    pressed_eject: bool,
}

impl Controls {
    #[cfg(target_family = "wasm")]
    pub(super) fn hold_eject(&mut self, is_held: bool) {
        self.holds_eject = is_held;
        self.pressed_eject |= is_held;
    }

    /// While the player is `typing`, the mouse still steers.
    pub(super) fn read(&mut self, ui: &Ui, camera: &Camera, typing: bool) -> Vec<Input> {
        ui.input(|input| {
            let from_middle = target(input).map(|it| it - ui.max_rect().center());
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
            let button = std::mem::take(&mut self.pressed_eject) || self.holds_eject;
            if (button || input.key_down(Key::W) || input.key_pressed(Key::W))
                && input.time >= self.next_eject
            {
                self.next_eject = input.time + EJECT_PERIOD;
                inputs.push(Input::Eject);
            }
            inputs
        })
    }
}

/// Where the player points. A lifted finger points nowhere, so its cells keep their heading.
fn target(input: &InputState) -> Option<Pos2> {
    let touch = input.events.iter().rev().find_map(|event| match event {
        Event::Touch { phase: TouchPhase::Start | TouchPhase::Move, pos, .. } => Some(*pos),
        _ => None,
    });
    // The pointer follows the first finger on the screen, even if that one is on a button.
    touch.or(input.pointer.latest_pos().filter(|_| !input.any_touches()))
}
