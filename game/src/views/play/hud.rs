//! The small panels around the edge of the dish.

use eframe::egui::{Key, Label, RichText, Sense, Sides, Ui, Vec2};
use namecast::DirectStatus;

use super::status::Status;
use crate::netcode::{Input, Phase, Scene, Spawn, Standing};
use crate::rules::{Mass, World};
use crate::session::Link;
use crate::views::bidi;
use crate::views::theme::{Palette, bold, paint};
use crate::views::widgets::{called, glass, link_state, note};

pub(super) fn leaderboard(ui: &mut Ui, status: &Status) {
    glass(ui, |ui| {
        ui.set_width(190.0);
        ui.label(RichText::new("Leaderboard").font(bold(16.0)));
        for (rank, standing) in status.ranks() {
            row(ui, &rank, standing);
        }
        // Only the leaders and those nearby are known, and a few are always among them.
        let known = status.known.len();
        note(ui, format!("{known}{} playing", if known > 3 { " or more" } else { "" }));
    });
}

/// The first few and the player, for a small screen.
pub(super) fn short_leaderboard(ui: &mut Ui, status: &Status) {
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

fn row(ui: &mut Ui, rank: &str, standing: &Standing) {
    let accent = Palette::of(ui).accent;
    let text = |text: String| match RichText::new(text).size(14.0) {
        text if standing.own => text.font(bold(14.0)).color(accent),
        text => text,
    };
    Sides::new().shrink_left().show(
        ui,
        |ui| {
            let (dot, _) = ui.allocate_exact_size(Vec2::splat(9.0), Sense::hover());
            ui.painter().circle_filled(dot.center(), 4.5, paint(standing.profile.colour()));
            let parts = [format!("{rank} "), called(&standing.profile).to_owned()];
            ui.add(Label::new(bidi::line(ui, parts.map(text))).truncate());
        },
        |ui| ui.label(text(standing.mass.to_string())),
    );
}

/// Says why nothing is happening, or why some players are missing.
pub(super) fn banner(ui: &mut Ui, phase: Phase, link: &Link, direct: &DirectStatus) {
    if *link != Link::Up {
        glass(ui, |ui| {
            ui.set_width(f32::min(340.0, ui.ctx().content_rect().width() - 60.0));
            ui.label(RichText::new("The connection is lost").font(bold(16.0)));
            link_state(ui, link);
        });
    } else if phase == Phase::Spawning {
        glass(ui, |ui| ui.add(Label::new("Finding a safe spot…").extend()));
    } else if direct.mesh.is_some() {
        glass(ui, |ui| {
            ui.set_width(300.0);
            ui.label(RichText::new("Playing on over direct links").font(bold(16.0)));
            note(
                ui,
                "No host or relay answers. Players without a direct link return when one does.",
            );
        });
    }
}

/// The player's mass, or what a spectator can do.
pub(super) fn footer(ui: &mut Ui, scene: &Scene, world: &World) -> Option<Input> {
    match scene.phase {
        Phase::Alive => {
            let own = || scene.cells.iter().filter(|cell| cell.own);
            let mass: Mass = own().map(|cell| cell.mass).sum();
            strip(ui, |ui| {
                ui.label(RichText::new(format!("Mass {mass}")).font(bold(20.0)));
                if let cells @ 2.. = own().count() {
                    ui.weak(format!("{cells} of {} cells", world.rules.max_cells));
                }
            });
            None
        }
        Phase::Spectating => strip(ui, |ui| {
            ui.label(RichText::new("Spectating").font(bold(16.0)));
            let space =
                !ui.ctx().egui_wants_keyboard_input() && ui.input(|it| it.key_pressed(Key::Space));
            let next = ui.button("Next player").clicked() || space;
            let play = ui.button("Play").clicked();
            play.then_some(Input::Spawn(Spawn::NearOthers)).or(next.then_some(Input::Spectate))
        }),
        Phase::Idle | Phase::Spawning | Phase::Dead => None,
    }
}

fn strip<R>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) -> R {
    glass(ui, |ui| ui.horizontal(add).inner)
}
