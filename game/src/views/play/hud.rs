//! The small panels around the edge of the dish.

use eframe::egui::{Label, RichText, Ui};
use namecast::DirectStatus;

use super::death::{Next, with_key};
use crate::netcode::{Phase, Profile, Scene};
use crate::rules::{Mass, World};
use crate::session::Link;
use crate::views::bidi;
use crate::views::settings::{Action, Keys};
use crate::views::theme::bold;
use crate::views::widgets::{called, glass, link_state, note, pair};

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

pub(super) fn mass(ui: &mut Ui, scene: &Scene, world: &World) {
    let own = || scene.cells.iter().filter(|cell| cell.own);
    let mass: Mass = own().map(|cell| cell.mass).sum();
    glass(ui, |ui| {
        ui.horizontal(|ui| {
            ui.label(RichText::new(format!("Mass {mass}")).font(bold(20.0)));
            if let cells @ 2.. = own().count() {
                ui.weak(format!("{cells} of {} cells", world.rules.max_cells));
            }
        })
    });
}

/// Whom a spectator is watching, and what it can do.
pub(super) fn spectating(
    ui: &mut Ui,
    watched: Option<&Profile>,
    keys: Option<&Keys>,
) -> Option<Next> {
    glass(ui, |ui| {
        // On a phone the minimap is close beside it.
        ui.set_width((ui.ctx().content_rect().width() - 250.0).clamp(120.0, 270.0));
        let words = watching(watched).map(|part| RichText::new(part).font(bold(16.0)));
        ui.vertical_centered(|ui| ui.add(Label::new(bidi::line(ui, words)).truncate()));
        let labels = [("Next", Action::Watch), ("Play", Action::Again)];
        let [next, play] = labels.map(|(label, action)| with_key(label, keys, action));
        let (next, play) = pair(ui, &next, &play);
        play.then_some(Next::Again).or(next.then_some(Next::Watch))
    })
}

pub(super) fn watching(watched: Option<&Profile>) -> [&str; 2] {
    watched.map_or(["Spectating", ""], |profile| ["Watching ", called(profile)])
}
