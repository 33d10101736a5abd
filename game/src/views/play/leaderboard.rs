//! The panel that ranks the heaviest players.

use eframe::egui::{Label, RichText, Sense, Sides, Ui, Vec2};

use super::status::Status;
use crate::netcode::Standing;
use crate::views::bidi;
use crate::views::theme::{Appearance, Palette, bold};
use crate::views::widgets::{called, glass, note};

const SHORT_ROWS: usize = 3;

/// Whether the window is too low for eleven rows and a minimap.
pub(super) fn is_low(ui: &Ui) -> bool {
    ui.ctx().content_rect().height() < 510.0
}

pub(super) fn full(ui: &mut Ui, status: &Status) {
    glass(ui, |ui| {
        table(ui, status.ranks());
        // Distant small players may be unknown, but a few are always listed.
        let known = status.known.len().max(status.counted);
        note(ui, format!("{known}{} playing", if known > 3 { " or more" } else { "" }));
    });
}

/// The same panel for `standings` alone, which are in order.
#[cfg(not(target_family = "wasm"))]
pub(in crate::views) fn leaders(ui: &mut Ui, standings: &[Standing]) {
    let rows = if is_low(ui) { SHORT_ROWS } else { standings.len() };
    glass(ui, |ui| table(ui, (1..=rows).map(|rank| format!("{rank}.")).zip(standings)));
}

/// The first few and the player, for a small screen.
pub(super) fn short(ui: &mut Ui, status: &Status) {
    let ranked = status.ranks().enumerate();
    let shown: Vec<_> =
        ranked.filter(|(index, (_, standing))| *index < SHORT_ROWS || standing.own).collect();
    if !shown.is_empty() {
        glass(ui, |ui| {
            ui.set_width(135.0);
            shown.into_iter().for_each(|(_, (rank, standing))| row(ui, &rank, standing));
        });
    }
}

fn table<'a>(ui: &mut Ui, ranks: impl Iterator<Item = (String, &'a Standing)>) {
    ui.set_width(190.0);
    ui.label(RichText::new("Leaderboard").font(bold(16.0)));
    ranks.for_each(|(rank, standing)| row(ui, &rank, standing));
}

fn row(ui: &mut Ui, rank: &str, standing: &Standing) {
    let (accent, colour) =
        (Palette::of(ui).accent, Appearance::of(ui).paint(standing.profile.colour()));
    let text = |text: String| match RichText::new(text).size(14.0) {
        text if standing.own => text.font(bold(14.0)).color(accent),
        text => text,
    };
    Sides::new().shrink_left().show(
        ui,
        |ui| {
            let (dot, _) = ui.allocate_exact_size(Vec2::splat(9.0), Sense::hover());
            ui.painter().circle_filled(dot.center(), 4.5, colour);
            let parts = [format!("{rank} "), called(&standing.profile).to_owned()];
            ui.add(Label::new(bidi::line(ui, parts.map(text))).truncate());
        },
        |ui| ui.label(text(standing.mass.to_string())),
    );
}
