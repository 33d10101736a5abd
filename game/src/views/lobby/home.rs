//! The lobby's first page.

use eframe::egui::{Align2, Role, Sense, Slider, Ui, WidgetInfo, vec2};

use super::worlds::WorldChoice;
use crate::netcode::{Colour, Profile};
use crate::views::preferences::Preferences;
use crate::views::shapes::{Outline, lettering};
use crate::views::theme::{Palette, bold, paint};
use crate::views::widgets::{caption, field, keep_within, note, pair, primary, theme_switch};

/// The colours on offer, with the names that a screen reader gives them.
const COLOURS: [(&str, u8); 10] = [
    ("Red", 253),
    ("Orange", 18),
    ("Yellow", 34),
    ("Lime", 60),
    ("Teal", 116),
    ("Sky", 142),
    ("Blue", 160),
    ("Violet", 186),
    ("Magenta", 210),
    ("Pink", 234),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Bots,
    Join,
    Host,
}

/// In a window that is too low for one column, the page has two.
pub(super) fn is_low(ui: &Ui) -> bool {
    ui.ctx().content_rect().height() < 640.0
}

pub(super) fn ui(ui: &mut Ui, world: &mut WorldChoice, chosen: &mut Preferences) -> Option<Action> {
    masthead(ui, chosen);
    let (entered, action) = if is_low(ui) {
        ui.columns_const(|[left, right]| {
            let entered = player(left, chosen);
            footer(left, chosen);
            (entered, games(right, world, chosen))
        })
    } else {
        let chose = (player(ui, chosen), games(ui, world, chosen));
        footer(ui, chosen);
        chose
    };
    action.or(entered.then_some(Action::Bots))
}

/// Says whether Enter was pressed in the nickname.
fn player(ui: &mut Ui, chosen: &mut Preferences) -> bool {
    let entered = field(ui, "Nickname", "An unnamed cell", &mut chosen.nickname);
    keep_within(ui, &mut chosen.nickname, Profile::MAX_NAME);
    swatches(ui, &mut chosen.colour);
    entered
}

fn games(ui: &mut Ui, world: &mut WorldChoice, chosen: &mut Preferences) -> Option<Action> {
    world.ui(ui);
    bot_count(ui, &mut chosen.bots);

    let bots = primary(ui, "Play with bots").clicked();
    let (join, host) = pair(ui, "Join a game", "Host a game");
    let actions = [(bots, Action::Bots), (join, Action::Join), (host, Action::Host)];
    actions.into_iter().find_map(|(clicked, action)| clicked.then_some(action))
}

fn footer(ui: &mut Ui, chosen: &mut Preferences) {
    ui.separator();
    theme_switch(ui, &mut chosen.dark);
    ui.vertical_centered(|ui| note(ui, "The mouse steers · Space splits · W ejects · Enter chats"));
}

pub(super) fn bot_count(ui: &mut Ui, bots: &mut usize) {
    ui.horizontal(|ui| {
        ui.set_height(30.0);
        let label = caption(ui, "Bots");
        ui.spacing_mut().slider_width = ui.available_width() - 56.0;
        ui.add(Slider::new(bots, 0..=40)).labelled_by(label.id);
    });
}

/// The title, beside the player's cell as it will look.
fn masthead(ui: &mut Ui, chosen: &Preferences) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 96.0), Sense::hover());
    let (painter, palette) = (ui.painter(), Palette::of(ui));
    let (left, centre) = (rect.left_center(), rect.right_center() - vec2(50.0, 0.0));
    painter.text(left + vec2(0.0, 18.0), Align2::LEFT_BOTTOM, "Petri", bold(54.0), palette.text);
    let motto = "Eat, grow, split. There is no server.";
    painter.text(left + vec2(2.0, 18.0), Align2::LEFT_TOP, motto, bold(14.0), palette.accent);
    let time = ui.input(|input| input.time) as f32;
    Outline::new(centre, 42.0, time).paint(painter, paint(chosen.colour));
    lettering(painter, centre, chosen.profile().name(), 17.0, 88.0);
}

fn swatches(ui: &mut Ui, chosen: &mut Colour) {
    ui.columns(COLOURS.len(), |columns| {
        for (ui, (name, hue)) in columns.iter_mut().zip(COLOURS) {
            let size = vec2(ui.available_width(), 32.0);
            let (rect, swatch) = ui.allocate_exact_size(size, Sense::click());
            if swatch.clicked() {
                *chosen = Colour(hue);
            }
            let selected = *chosen == Colour(hue);
            swatch.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, selected, name));
            let radius = if swatch.hovered() || swatch.has_focus() { 13.0 } else { 11.5 };
            ui.painter().circle_filled(rect.center(), radius, paint(Colour(hue)));
            if selected {
                ui.painter().circle_stroke(rect.center(), 14.0, (2.0, Palette::of(ui).text));
            }
        }
    });
}
