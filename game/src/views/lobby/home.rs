//! The lobby's first page.

use eframe::egui::{Align2, Button, RichText, Sense, Ui, vec2};

use super::{Page, looks, rows};
use crate::netcode::Profile;
use crate::views::preference_file::PreferenceFile;
use crate::views::settings::Settings;
use crate::views::theme::{Palette, bold};
use crate::views::widgets::{field, help, keep_within, note, pair, primary};

pub(super) enum Action {
    Play,
    Open(Page),
}

/// In a window that is too low for one column, the page has two.
pub(super) fn is_low(ui: &Ui) -> bool {
    ui.ctx().content_rect().height() < 640.0
}

pub(super) fn ui(ui: &mut Ui, preferences: &mut PreferenceFile) -> Option<Action> {
    let action = if is_low(ui) {
        rows::halves(ui, |left, right| player(left, preferences).or(games(right, preferences)))
    } else {
        player(ui, preferences).or(games(ui, preferences))
    };
    action.or(footer(ui, &preferences.settings))
}

fn player(ui: &mut Ui, preferences: &mut PreferenceFile) -> Option<Action> {
    masthead(ui, preferences);
    let nickname = &mut preferences.chosen.nickname;
    let entered = field(ui, "Nickname", "An unnamed cell", nickname);
    keep_within(ui, nickname, Profile::MAX_NAME);
    entered.then_some(Action::Play)
}

fn games(ui: &mut Ui, preferences: &mut PreferenceFile) -> Option<Action> {
    rows::world_and_team(ui, preferences);
    let play = primary(ui, "Play").clicked();
    match pair(ui, "Join a game", "Host a game") {
        (true, _) => Some(Action::Open(Page::Join(Box::default()))),
        (_, true) => Some(Action::Open(Page::Host(Box::default()))),
        _ => play.then_some(Action::Play),
    }
}

fn footer(ui: &mut Ui, settings: &Settings) -> Option<Action> {
    ui.separator();
    let pages = [("Your cell", Page::Looks), ("Bots", Page::Bots), ("Settings", Page::Settings)];
    let mut action = None;
    ui.columns(pages.len(), |columns| {
        for (ui, (name, page)) in columns.iter_mut().zip(pages) {
            let button = Button::new(RichText::new(name).weak()).frame_when_inactive(false);
            if ui.add_sized(vec2(ui.available_width(), 30.0), button).clicked() {
                action = Some(Action::Open(page));
            }
        }
    });
    ui.vertical_centered(|ui| note(ui, help(&settings.keys)));
    action
}

/// The title, beside the player's cell as it will look.
fn masthead(ui: &mut Ui, preferences: &PreferenceFile) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 96.0), Sense::hover());
    let (painter, palette) = (ui.painter(), Palette::of(ui));
    let left = rect.left_center() + vec2(0.0, 18.0);
    painter.text(left, Align2::LEFT_BOTTOM, "Petri", bold(54.0), palette.text);
    let motto = "Eat, grow, split. There is no server.";
    painter.text(left + vec2(2.0, 0.0), Align2::LEFT_TOP, motto, bold(13.0), palette.accent);
    looks::preview(ui, rect.right_center() - vec2(40.0, 4.0), preferences);
}
