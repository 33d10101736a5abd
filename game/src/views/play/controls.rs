//! From the mouse, a finger and the keys to a living player's input.

use eframe::egui::{Event, InputState, Pos2, TouchPhase, Ui, Vec2};

use super::camera::Camera;
use crate::netcode::Input;
use crate::views::settings::{Action, Keys};

/// The seconds between two blobs while the key is held.
const EJECT_PERIOD: f64 = 0.12;
/// With the pointer this many points from the middle, the player holds still.
const DEAD_ZONE: f32 = 6.0;
/// A pointer that has moved by fewer points than this has only been nudged.
const NUDGE: f32 = 16.0;

#[derive(Default)]
pub(super) struct Controls {
    pointer: Pointer,
    next_eject: f64,
    /// An eject button outside the canvas is held down.
    holds_eject: bool,
    /// It has been pressed since the last frame, however briefly.
    pressed_eject: bool,
    pressed_split: bool,
}

/// What the pointer has done since a new cell appeared, or a dialog closed over it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Pointer {
    #[default]
    Unseen,
    Resting(Pos2),
    Moved,
}

impl Controls {
    #[cfg(target_family = "wasm")]
    pub(super) fn hold_eject(&mut self, is_held: bool) {
        self.holds_eject = is_held;
        self.pressed_eject |= is_held;
    }

    #[cfg(target_family = "wasm")]
    pub(super) fn press_split(&mut self) {
        self.pressed_split = true;
    }

    /// Takes the place of [`Self::steer`] and [`Self::moves`] in a frame without play.
    pub(super) fn pause(&mut self) {
        (self.pointer, self.pressed_eject, self.pressed_split) = (Pointer::Unseen, false, false);
    }

    /// A cell that `is_waiting` loses its shield by moving, so a pointer that is merely still lying
    /// on the last button does not steer it.
    pub(super) fn steer(&mut self, ui: &Ui, camera: &Camera, is_waiting: bool) -> Option<Input> {
        let (finger, mouse) = ui.input(|input| (finger(input), mouse(input)));
        let target = finger.or(mouse)?;
        self.pointer = match self.pointer {
            _ if finger.is_some() => Pointer::Moved,
            _ if !is_waiting => Pointer::Unseen,
            Pointer::Unseen => Pointer::Resting(target),
            Pointer::Resting(at) if at.distance(target) >= NUDGE => Pointer::Moved,
            unchanged => unchanged,
        };
        let aim = target - ui.max_rect().center();
        let aim = if aim.length() < DEAD_ZONE { Vec2::ZERO } else { aim };
        (!is_waiting || self.pointer == Pointer::Moved).then(|| Input::Steer(camera.step(aim)))
    }

    /// A split, an eject, or both.
    pub(super) fn moves(&mut self, input: &InputState, keys: &Keys) -> Vec<Input> {
        let splits = std::mem::take(&mut self.pressed_split) || keys.pressed(input, Action::Split);
        let mut inputs = Vec::from_iter(splits.then_some(Input::Split));
        let button = std::mem::take(&mut self.pressed_eject) || self.holds_eject;
        let key = input.key_down(keys.key(Action::Eject)) || keys.pressed(input, Action::Eject);
        if (button || key) && input.time >= self.next_eject {
            self.next_eject = input.time + EJECT_PERIOD;
            inputs.push(Input::Eject);
        }
        inputs
    }
}

/// A lifted finger points nowhere, so its cells keep their heading.
fn finger(input: &InputState) -> Option<Pos2> {
    input.events.iter().rev().find_map(|event| match event {
        Event::Touch { phase: TouchPhase::Start | TouchPhase::Move, pos, .. } => Some(*pos),
        _ => None,
    })
}

fn mouse(input: &InputState) -> Option<Pos2> {
    // The pointer follows the first finger on the screen, even if that one is on a button.
    input.pointer.latest_pos().filter(|_| !input.any_touches())
}

#[cfg(test)]
mod tests {
    use eframe::egui::{TouchDeviceId, TouchId, pos2};
    use egui_kittest::Harness;

    use super::*;
    use crate::views::play::fixtures::scene;

    /// Whether a waiting cell is steered after each of `events`.
    fn steers<const N: usize>(events: [Event; N]) -> [bool; N] {
        let mut controls = Controls::default();
        let show = |ui: &mut Ui, steers: &mut bool| {
            let camera = Camera::covering(scene(Vec::new()).view, ui.max_rect());
            *steers = controls.steer(ui, &camera, true).is_some();
        };
        let mut harness = Harness::new_ui_state(show, false);
        events.map(|event| {
            harness.event(event);
            harness.step();
            *harness.state()
        })
    }

    #[test]
    fn a_waiting_cell_is_steered_by_a_real_move_or_a_touch_and_not_by_a_resting_pointer() {
        let moves = [100.0, 100.0, 105.0, 130.0, 100.0].map(|x| Event::PointerMoved(pos2(x, 50.0)));
        assert_eq!(steers(moves), [false, false, false, true, true]);
        let (device_id, id, pos) = (TouchDeviceId(0), TouchId(0), pos2(100.0, 50.0));
        let touch = Event::Touch { device_id, id, phase: TouchPhase::Start, pos, force: None };
        assert_eq!(steers([touch]), [true]);
    }
}
