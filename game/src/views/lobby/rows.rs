//! The choices that several of the lobby's pages offer.

use eframe::egui::{Align, Id, Key, Layout, RichText, Slider, Ui};

use crate::netcode::Team;
use crate::views::choices::{Named, PresetName};
use crate::views::party;
use crate::views::preference_file::PreferenceFile;
use crate::views::preferences::MAX_BOTS;
use crate::views::widgets::{caption, choice, keep_within, line_edit, note};

/// The room for a caption at the start of a row.
const CAPTION_WIDTH: f32 = 44.0;
const GUTTER: f32 = 24.0;

/// Two columns with a gutter between them.
pub(super) fn halves<R>(ui: &mut Ui, add: impl FnOnce(&mut Ui, &mut Ui) -> R) -> R {
    let spacing = ui.spacing().item_spacing;
    let columns = ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = GUTTER;
        ui.columns_const(|[left, right]| {
            (left.spacing_mut().item_spacing, right.spacing_mut().item_spacing) =
                (spacing, spacing);
            // A column would justify its text.
            left.vertical(|left| right.vertical(|right| add(left, right)).inner).inner
        })
    });
    columns.inner
}

pub(super) fn world_and_team(ui: &mut Ui, preferences: &mut PreferenceFile) {
    world(ui, &mut preferences.choices.world);
    if Team::in_mode(preferences.choices.world.definition().mode()).next().is_some() {
        team(ui, preferences);
    }
}

/// The modes, or else the classic worlds, and a link from the one row to the other.
fn world(ui: &mut Ui, chosen: &mut PresetName) {
    let is_classic = chosen.is_classic();
    let (shown, others): (Vec<_>, Vec<_>) =
        PresetName::all().partition(|preset| preset.is_classic() == is_classic);
    let options: Vec<_> = shown.iter().map(|&preset| (preset, preset.title())).collect();
    let (heading, link) = if is_classic {
        ("Version 0.1.0 can join these", "Modes")
    } else {
        ("Mode", "Classic worlds")
    };
    ui.horizontal(|ui| {
        caption(ui, heading);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.visuals_mut().hyperlink_color = ui.visuals().weak_text_color();
            if ui.link(RichText::new(link).small().underline()).clicked() {
                *chosen = others[0];
            }
        });
    });
    choice(ui, chosen, &options);
    note(ui, chosen.blurb());
}

pub(super) fn team(ui: &mut Ui, preferences: &mut PreferenceFile) {
    row(ui, "Team", |ui, _| match party::named(&preferences.party) {
        Some(_) => note(ui, "In a world of teams, a party plays in one."),
        None => named_choice(ui, &mut preferences.choices.team),
    });
}

pub(super) fn bots(ui: &mut Ui, preferences: &mut PreferenceFile) {
    row(ui, "Bots", |ui, label| {
        ui.spacing_mut().slider_width = ui.available_width() - 56.0;
        ui.add(Slider::new(&mut preferences.chosen.bots, 0..=MAX_BOTS)).labelled_by(label);
    });
    row(ui, "Skill", |ui, _| named_choice(ui, &mut preferences.choices.strength));
}

/// Says whether Enter was pressed in the field.
pub(super) fn party(ui: &mut Ui, name: &mut String) -> bool {
    let field = row(ui, "Party", |ui, label| {
        ui.add(line_edit(name, "A name, to start beside friends")).labelled_by(label)
    });
    // A name from a link or a flag has to stay as the others have it.
    if field.changed() || field.has_focus() && name.len() <= party::MAX_NAME {
        keep_within(ui, name, party::MAX_NAME);
    }
    field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
}

fn named_choice<T: Named>(ui: &mut Ui, chosen: &mut T) {
    let options: Vec<_> = T::all().map(|option| (option, option.name())).collect();
    choice(ui, chosen, &options);
}

/// A caption, and beside it what `add` makes of the caption's id.
fn row<R>(ui: &mut Ui, name: &str, add: impl FnOnce(&mut Ui, Id) -> R) -> R {
    let size = [ui.available_width(), 32.0].into();
    let row = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
        let label = caption(ui, name);
        ui.add_space(CAPTION_WIDTH - label.rect.width());
        add(ui, label.id)
    });
    row.inner
}
