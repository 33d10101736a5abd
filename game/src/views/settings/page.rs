//! The page on which the settings are changed, in the game's menu and in the lobby.

use eframe::egui::{Button, Event, Id, Key, Sides, Ui, vec2};

use super::keys::pressed_keys;
use super::{Action, Keys, Settings};
use crate::views::widgets::{caption, choice, note, problem, secondary, theme_switch};

/// In less than this width, the keys go below the switches.
const TWO_COLUMNS: f32 = 480.0;

/// What the list of keys remembers from one pass to the next.
#[derive(Clone, Default)]
struct Rebinding {
    /// The action that gets the next key.
    action: Option<Action>,
    /// What else the last change has changed.
    side_effect: String,
    pass: u64,
}

/// Fills `ui`, which should be 560 wide if there is room. While it waits for a key it takes all of
/// them out of the input, so look for Escape or Enter after it.
pub(in crate::views) fn page(ui: &mut Ui, dark: &mut bool, settings: &mut Settings) {
    let (id, pass) = (Id::unique("rebinding"), ui.ctx().cumulative_pass_nr());
    // A page that was closed meanwhile starts afresh.
    let kept = ui.data(|data| data.get_temp::<Rebinding>(id)).filter(|it| it.pass + 1 >= pass);
    let mut rebinding = Rebinding { pass, ..kept.unwrap_or_default() };
    rebinding.take_key(ui, &mut settings.keys);
    if ui.available_width() < TWO_COLUMNS {
        switches(ui, dark, settings);
        rebinding.ui(ui, &mut settings.keys);
    } else {
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.x = 28.0;
            ui.columns_const(|[left, right]| {
                switches(left, dark, settings);
                rebinding.ui(right, &mut settings.keys);
            });
        });
    }
    ui.data_mut(|data| data.insert_temp(id, rebinding));
    settings.apply(ui.ctx());
}

fn switches(ui: &mut Ui, dark: &mut bool, settings: &mut Settings) {
    ui.spacing_mut().item_spacing = vec2(8.0, 6.0);
    caption(ui, "Theme");
    theme_switch(ui, dark);
    for (name, value, off, on) in [
        ("Sound", &mut settings.muted, "Sound on", "Muted"),
        ("Colours", &mut settings.colour_blind, "All hues", "Colour-blind"),
        ("Motion", &mut settings.reduced_motion, "Full motion", "Reduced"),
    ] {
        caption(ui, name);
        choice(ui, value, &[(false, off), (true, on)]);
    }
}

impl Rebinding {
    fn take_key(&mut self, ui: &Ui, keys: &mut Keys) {
        let Some(action) = self.action else { return };
        let pressed = ui.input_mut(|input| {
            let key = pressed_keys(input).next();
            input.events.retain(|event| !matches!(event, Event::Key { .. } | Event::Text(_)));
            key
        });
        match pressed {
            Some(key) if Keys::can_bind(key) => {
                let moved = keys.bind(action, key).into_iter();
                let moved = moved.map(|it| format!("{} is now on {}. ", it.label(), keys.name(it)));
                (self.action, self.side_effect) = (None, moved.collect());
            }
            Some(Key::Tab) => self.side_effect = "Tab moves between buttons.".to_owned(),
            Some(_) => self.action = None,
            None => {}
        }
    }

    fn ui(&mut self, ui: &mut Ui, keys: &mut Keys) {
        ui.spacing_mut().item_spacing = vec2(8.0, 3.0);
        ui.spacing_mut().button_padding.y = 3.0;
        caption(ui, "Keys");
        for action in Action::ALL {
            let is_chosen = self.action == Some(action);
            let text = if is_chosen { "Press a key" } else { keys.name(action) };
            let button = Button::new(text).selected(is_chosen).min_size(vec2(116.0, 24.0));
            let name = format!("Key for {}: {text}", action.label());
            let (_, button) = Sides::new().height(24.0).show(
                ui,
                |ui| ui.label(action.label()),
                |ui| ui.add(button).accessible_name(name),
            );
            if button.clicked() {
                (self.action, self.side_effect) = ((!is_chosen).then_some(action), String::new());
            }
        }
        keys.problems().for_each(|text| problem(ui, &text));
        if !self.side_effect.is_empty() {
            note(ui, self.side_effect.trim_end());
        }
        // It is there even when it has nothing to do, or the rows would move under the pointer.
        let reset =
            ui.add_enabled_ui(*keys != Keys::default(), |ui| secondary(ui, "Reset the keys"));
        if reset.inner.clicked() {
            (*keys, *self) = (Keys::default(), Self { pass: self.pass, ..Self::default() });
        }
    }
}
