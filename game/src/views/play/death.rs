//! The summary of a life that has ended.

use eframe::egui::{Key, RichText, Ui};
use egui_plot::Line;

use crate::netcode::Life;
use crate::views::bidi;
use crate::views::theme::{Palette, bold};
use crate::views::widgets::{called, caption, card, graph, note, pair, primary};

pub(super) enum Next {
    Again,
    Spectate,
    Leave,
}

pub(super) fn ui(ui: &Ui, life: &Life) -> Option<Next> {
    card(ui, "death", 440.0, |ui| {
        ui.vertical_centered(|ui| {
            ui.label(bidi::line(ui, headline(life).map(|part| RichText::new(part).heading())))
        });
        figures(ui, life);
        // On a phone held sideways it would push the buttons off the screen.
        if ui.ctx().content_rect().height() >= 450.0 {
            mass_graph(ui, life);
        }
        let again =
            primary(ui, "Play again").clicked() || ui.input(|it| it.key_pressed(Key::Enter));
        match pair(ui, "Spectate", "Leave") {
            (true, _) => Some(Next::Spectate),
            (_, true) => Some(Next::Leave),
            _ => again.then_some(Next::Again),
        }
    })
}

pub(super) fn headline(life: &Life) -> [&str; 2] {
    life.eaten_by.as_ref().map_or(["You", " were eaten"], |eater| [called(eater), " ate you"])
}

fn figures(ui: &mut Ui, life: &Life) {
    let figures = [
        ("Time alive", clock(life.duration.as_secs_f64())),
        ("Top mass", life.peak_mass.to_string()),
        ("Best rank", life.best_rank.map_or("–".to_owned(), |rank| format!("#{rank}"))),
        ("Pellets", life.pellets_eaten.to_string()),
        ("Cells eaten", life.cells_eaten.to_string()),
    ];
    ui.add_space(4.0);
    ui.columns(figures.len(), |columns| {
        for (ui, (name, value)) in columns.iter_mut().zip(figures) {
            ui.vertical_centered(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.label(RichText::new(value).font(bold(22.0)));
                note(ui, name);
            });
        }
    });
}

fn mass_graph(ui: &mut Ui, life: &Life) {
    let step = life.duration.as_secs_f64() / life.masses.len().saturating_sub(1).max(1) as f64;
    let points = (0..).zip(&life.masses).map(|(at, mass)| [f64::from(at) * step, mass.units()]);
    let line = Line::new("Mass", points.collect::<Vec<_>>()).color(Palette::of(ui).accent);
    caption(ui, "Mass over time");
    graph(ui, "mass", 140.0)
        .x_axis_formatter(
            |mark, _| if mark.value.fract() == 0.0 { clock(mark.value) } else { String::new() },
        )
        .show(ui, |plot| plot.line(line.width(2.5).fill(0.0).fill_alpha(0.2)));
}

fn clock(seconds: f64) -> String {
    let seconds = seconds as u64;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}
