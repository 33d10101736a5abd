//! Picking a colour and a skin.

use eframe::egui::{Color32, Pos2, Role, Sense, Ui, WidgetInfo, vec2};

use crate::netcode::{Colour, PlayerId, Profile};
use crate::views::preference_file::PreferenceFile;
use crate::views::preferences::AUTOMATIC_COLOUR;
use crate::views::shapes::{Outline, lettering, skins};
use crate::views::theme::{Appearance, Palette};
use crate::views::widgets::{caption, choice, note};

/// The colours on offer, with the names that a screen reader gives them.
const COLOURS: [(&str, u8); 10] = [
    ("Red", 253),
    ("Orange", 18),
    ("Yellow", 34),
    ("Lime", 60),
    ("Teal", 116),
    ("Sky", 141),
    ("Blue", 160),
    ("Violet", 186),
    ("Magenta", 210),
    ("Pink", 234),
];
const SKINS_IN_ROW: usize = 6;

pub(super) fn ui(ui: &mut Ui, preferences: &mut PreferenceFile) {
    ui.heading("Your cell");
    caption(ui, "Colour");
    let chosen = &mut preferences.chosen.colour;
    choice(ui, chosen, &[(AUTOMATIC_COLOUR, "Automatic: one that nobody around has")]);
    ui.columns(COLOURS.len(), |columns| {
        for (ui, (name, hue)) in columns.iter_mut().zip(COLOURS) {
            let (centre, radius) = swatch(ui, name, 11.5, chosen, Colour(hue));
            ui.painter().circle_filled(centre, radius, Appearance::of(ui).paint(Colour(hue)));
        }
    });
    note(ui, "In a world of teams, you wear your team's.");

    caption(ui, "Skin");
    let colour = shown_colour(ui, preferences);
    let chosen = &mut preferences.choices.skin;
    choice(ui, chosen, &[(None, "Any: a new one for each game")]);
    for first in (0..PlayerId::SKINS).step_by(SKINS_IN_ROW) {
        ui.columns(SKINS_IN_ROW, |columns| {
            for (ui, skin) in columns.iter_mut().zip(first..PlayerId::SKINS) {
                let (centre, radius) = swatch(ui, skins::name(skin), 23.0, chosen, Some(skin));
                skins::preview(ui.painter(), centre, radius, skin, colour);
            }
        });
    }
}

/// The player's cell as it will look.
pub(super) fn preview(ui: &Ui, centre: Pos2, preferences: &PreferenceFile) {
    let (painter, colour) = (ui.painter(), shown_colour(ui, preferences));
    match preferences.choices.skin {
        Some(skin) => skins::preview(painter, centre, 36.0, skin, colour),
        None => Outline::new(centre, 36.0, Appearance::of(ui).phase(ui)).paint(painter, colour),
    }
    let profile = Profile::new(&preferences.chosen.nickname, Colour::default());
    lettering(painter, centre, profile.name(), 16.0, 76.0);
}

/// An automatic colour goes slowly round the wheel.
fn shown_colour(ui: &Ui, preferences: &PreferenceFile) -> Color32 {
    let appearance = Appearance::of(ui);
    let turned = (appearance.phase(ui) * 8.0 % 256.0) as u8;
    let automatic = Colour(AUTOMATIC_COLOUR.0.wrapping_add(turned));
    appearance.paint(preferences.chosen.picked_colour().unwrap_or(automatic))
}

/// A round radio button for `option`. Returns the centre and the radius to paint it with.
fn swatch<T: PartialEq + Copy>(
    ui: &mut Ui,
    name: &str,
    radius: f32,
    chosen: &mut T,
    option: T,
) -> (Pos2, f32) {
    let size = vec2(ui.available_width(), 2.0 * radius + 8.0);
    let (rect, swatch) = ui.allocate_exact_size(size, Sense::click());
    if swatch.clicked() {
        *chosen = option;
    }
    let selected = *chosen == option;
    swatch.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, selected, name));
    if selected {
        ui.painter().circle_stroke(rect.center(), radius + 3.0, (2.0, Palette::of(ui).text));
    }
    let is_marked = swatch.has_focus() || swatch.on_hover_text(name).hovered();
    (rect.center(), if is_marked { radius + 1.5 } else { radius })
}
