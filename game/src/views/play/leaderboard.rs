//! The panel that ranks the heaviest players.

use eframe::egui::{Label, RichText, Sense, Sides, Ui, Vec2};

use super::status::Status;
use crate::netcode::Standing;
use crate::views::bidi;
use crate::views::theme::{Appearance, Palette, bold};
use crate::views::widgets::{called, glass, note};

pub(super) fn full(ui: &mut Ui, status: &Status) {
    glass(ui, |ui| {
        table(ui, status.ranks());
        // Only the leaders and those nearby are known, and a few are always among them.
        let known = status.known.len();
        note(ui, format!("{known}{} playing", if known > 3 { " or more" } else { "" }));
    });
}

/// The same panel for `standings` alone, which are in order.
#[cfg(not(target_family = "wasm"))]
pub(in crate::views) fn leaders(ui: &mut Ui, standings: &[Standing]) {
    glass(ui, |ui| table(ui, (1..).map(|rank| format!("{rank}.")).zip(standings)));
}

/// The first few and the player, for a small screen.
pub(super) fn short(ui: &mut Ui, status: &Status) {
    let ranked = status.ranks().enumerate();
    let shown: Vec<_> =
        ranked.filter(|(index, (_, standing))| *index < 3 || standing.own).collect();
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
