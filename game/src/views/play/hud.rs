//! The small panels around the edge of the dish.

use eframe::egui::{Key, Label, RichText, Ui};
use namecast::DirectStatus;

use crate::netcode::{Input, Phase, Scene, Spawn};
use crate::rules::{Mass, World};
use crate::session::Link;
use crate::views::theme::bold;
use crate::views::widgets::{glass, link_state, note};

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
