//! The few building blocks that every screen shares.

use eframe::egui::{
    Align2, Area, Button, Frame, Id, Key, Margin, Order, Response, RichText, ScrollArea, TextEdit,
    Ui, Vec2, vec2,
};

use super::choices::{PresetName, mode_title};
use super::settings::{Action, Keys};
use super::theme::{Palette, bold};
use crate::netcode::Profile;
use crate::rules::{Extent, WorldDefinition};
use crate::session::Link;

/// The gap between a panel and the window's edge.
const INSET: f32 = 12.0;

/// An opaque card in the middle of the window, which scrolls if the window is too low for it.
pub(super) fn card<R>(ui: &Ui, id: &str, width: f32, add: impl FnOnce(&mut Ui) -> R) -> R {
    let margin = if ui.max_rect().size().min_elem() < 450.0 { 16 } else { 24 };
    let frame = Frame::window(ui.style()).corner_radius(18).inner_margin(margin);
    let room = ui.max_rect().size() - frame.total_margin().sum() - Vec2::splat(2.0 * INSET);
    let area = Area::new(Id::unique(id)).order(Order::Foreground);
    let shown = area.anchor(Align2::CENTER_CENTER, Vec2::ZERO).show(ui.ctx(), |ui| {
        frame.show(ui, |ui| {
            ui.set_width(width.min(room.x).max(0.0));
            ui.set_max_height(room.y.max(0.0));
            ScrollArea::vertical().show(ui, add).inner
        })
    });
    shown.inner.inner
}

/// Places its contents at an edge or corner of the window.
pub(super) fn pinned<R>(ui: &Ui, at: Align2, add: impl FnOnce(&mut Ui) -> R) -> R {
    let area = Area::new(Id::unique(("pinned", at))).anchor(at, -INSET * at.to_sign());
    area.show(ui.ctx(), add).inner
}

/// A pane through which the dish still shows.
pub(super) fn glass<R>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) -> R {
    let palette = Palette::of(ui);
    Frame::new()
        .fill(palette.card.gamma_multiply(0.85))
        .stroke((1.0, palette.line.gamma_multiply(0.6)))
        .corner_radius(12)
        .inner_margin(Margin::symmetric(12, 9))
        .show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            add(ui)
        })
        .inner
}

/// The one button that a screen is about.
pub(super) fn primary(ui: &mut Ui, text: &str) -> Response {
    let palette = Palette::of(ui);
    let text = RichText::new(text).font(bold(18.0)).color(palette.on_accent);
    ui.add_sized(vec2(ui.available_width(), 44.0), Button::new(text).fill(palette.accent))
}

pub(super) fn secondary(ui: &mut Ui, text: &str) -> Response {
    ui.add_sized(vec2(ui.available_width(), 34.0), Button::new(text))
}

pub(super) fn caption(ui: &mut Ui, text: &str) -> Response {
    let text = RichText::new(text).font(bold(12.5)).color(Palette::of(ui).faint);
    ui.label(text)
}

pub(super) fn note(ui: &mut Ui, text: impl Into<String>) {
    ui.label(RichText::new(text).small().weak());
}

pub(super) fn problem(ui: &mut Ui, text: &str) {
    ui.colored_label(Palette::of(ui).danger, text);
}

/// Two buttons side by side. Says whether each was clicked.
pub(super) fn pair(ui: &mut Ui, left: &str, right: &str) -> (bool, bool) {
    ui.columns_const(|[a, b]| (secondary(a, left).clicked(), secondary(b, right).clicked()))
}

pub(super) fn theme_switch(ui: &mut Ui, dark: &mut bool) {
    choice(ui, dark, &[(true, "Dark"), (false, "Light")]);
}

/// The controls in a line, for a lobby.
pub(super) fn help(keys: &Keys) -> String {
    let [split, eject, chat] = [Action::Split, Action::Eject, Action::Chat].map(|it| keys.name(it));
    format!("The mouse steers · {split} splits · {eject} ejects · {chat} chats")
}

/// The name to show for a player, who need not have given one.
pub(super) fn called(profile: &Profile) -> &str {
    if profile.name().is_empty() { "An unnamed cell" } else { profile.name() }
}

/// Says that a connection is under way, or why there is none.
pub(super) fn link_state(ui: &mut Ui, link: &Link) {
    if let Link::Down(reasons) = link {
        problem(ui, reasons);
    }
    ui.horizontal(|ui| {
        ui.spinner();
        ui.weak(if *link == Link::Dialling { "Connecting…" } else { "Still trying…" });
    });
}

/// A page's one line of text to fill in, which gets the keys unless something else has them.
/// Says whether Enter was pressed in it.
pub(super) fn field(ui: &mut Ui, label: &str, hint: &str, text: &mut String) -> bool {
    let label = caption(ui, label);
    let field = ui.add(line_edit(text, hint)).labelled_by(label.id);
    let entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }
    entered
}

/// Cuts what was typed to the `limit` in bytes at which others would cut it, and counts near that.
pub(super) fn keep_within(ui: &mut Ui, text: &mut String, limit: usize) {
    text.truncate(text.floor_char_boundary(limit));
    if text.len() >= limit * 3 / 4 {
        note(ui, format!("{} of {limit} bytes", text.len()));
    }
}

pub(super) fn line_edit<'a>(text: &'a mut String, hint: &str) -> TextEdit<'a> {
    TextEdit::singleline(text)
        .hint_text(hint.to_owned())
        .margin(Margin::symmetric(10, 8))
        .desired_width(f32::INFINITY)
}

/// A row of equal buttons, one of which is chosen.
pub(super) fn choice<T: PartialEq + Copy>(ui: &mut Ui, chosen: &mut T, options: &[(T, &str)]) {
    ui.columns(options.len(), |columns| {
        for (ui, &(option, label)) in columns.iter_mut().zip(options) {
            // Five of them have to fit half of the smallest window.
            ui.spacing_mut().button_padding.x = 4.0;
            let button = Button::new(label).selected(*chosen == option);
            if ui.add_sized(vec2(ui.available_width(), 32.0), button).clicked() {
                *chosen = option;
            }
        }
    });
}

/// A world that someone else offers, in a few words.
pub(super) fn describe(definition: &WorldDefinition) -> String {
    if let Some(preset) = PresetName::of(definition).filter(|preset| !preset.is_classic()) {
        return preset.title().to_owned();
    }
    let world = definition.world();
    let name = world.name.escape_debug();
    let mode = mode_title(definition.mode()).unwrap_or("Classic");
    match world.extent {
        Extent::Bounded(side) => format!("{mode}: {name}, {side} × {side} regions"),
        Extent::Endless => format!("{mode}: {name}, endless"),
    }
}
