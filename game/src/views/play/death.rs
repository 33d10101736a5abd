//! The summary of a life that has ended, beside the player's best.

use std::time::Duration;

use eframe::egui::{Label, RichText, Ui};

use super::graph::{self, Line};
use crate::netcode::{Life, Phase};
use crate::views::bidi;
use crate::views::settings::{Action, Bests, Keys};
use crate::views::theme::{Palette, bold};
use crate::views::widgets::{called, caption, card, pair, primary};

pub(super) enum Next {
    Again,
    Watch,
    Leave,
}

/// Keeps the personal bests up to date during a life, so that it counts however it ends.
#[derive(Default)]
pub(super) struct Tally {
    /// The bests before the current or last life.
    pub before: Bests,
    /// How long that life had lasted at the last count.
    lasted: Duration,
}

impl Tally {
    pub(super) fn count(&mut self, phase: Phase, life: &Life, bests: &mut Bests) {
        // A hidden window may miss the spawning between two rounds.
        if matches!(phase, Phase::Idle | Phase::Spawning) || life.duration < self.lasted {
            self.before = *bests;
        }
        (self.lasted, *bests) = (life.duration, bests.with(Bests::of(life)));
    }
}

/// Without `keys`, as on a phone, the buttons name none.
pub(super) fn ui(ui: &Ui, life: &Life, before: Bests, keys: Option<&Keys>) -> Option<Next> {
    let height = ui.ctx().content_rect().height();
    card(ui, "death", 440.0, |ui| {
        ui.vertical_centered(|ui| {
            ui.label(bidi::line(ui, headline(life).map(|part| RichText::new(part).heading())))
        });
        figures(ui, Bests::of(life), before);
        // On a phone held sideways it would push the buttons off the screen.
        if height >= 450.0 {
            mass_graph(ui, life, if height < 560.0 { 90.0 } else { 140.0 });
        }
        let again = primary(ui, &with_key("Play again", keys, Action::Again)).clicked();
        let watch = if life.eaten_by.is_some() { "Watch them" } else { "Spectate" };
        match pair(ui, &with_key(watch, keys, Action::Watch), "Leave") {
            (true, _) => Some(Next::Watch),
            (_, true) => Some(Next::Leave),
            _ => again.then_some(Next::Again),
        }
    })
}

/// A button's label, with the key that does the same.
pub(super) fn with_key(label: &str, keys: Option<&Keys>, action: Action) -> String {
    keys.map_or_else(|| label.to_owned(), |keys| format!("{label} ({})", keys.name(action)))
}

pub(super) fn headline(life: &Life) -> [&str; 2] {
    life.eaten_by.as_ref().map_or(["You", " were eaten"], |eater| [called(eater), " ate you"])
}

fn figures(ui: &mut Ui, life: Bests, before: Bests) {
    let (palette, records) = (Palette::of(ui), before.beaten_by(life));
    let names = ["Time alive", "Top mass", "Best rank", "Pellets", "Cells eaten"];
    let (values, bests) = (texts(life), texts(before));
    // Five columns have to fit a phone.
    let (large, small) = if ui.available_width() < 400.0 { (18.0, 11.0) } else { (22.0, 12.5) };
    ui.add_space(4.0);
    ui.columns(names.len(), |columns| {
        for (index, ui) in columns.iter_mut().enumerate() {
            let value = RichText::new(&values[index]).font(bold(large));
            let (value, best) = if records[index] {
                let record = RichText::new("New best!").font(bold(small));
                (value.color(palette.warning), record.color(palette.warning))
            } else {
                (value, RichText::new(format!("Best {}", bests[index])).size(small).weak())
            };
            ui.vertical_centered(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for text in [RichText::new(names[index]).size(small).weak(), value, best] {
                    ui.add(Label::new(text).extend());
                }
            });
        }
    });
}

fn texts(Bests { seconds, mass, rank, pellets, cells }: Bests) -> [String; 5] {
    let rank = if rank == 0 { "11+".to_owned() } else { format!("#{rank}") };
    let time = format!("{}:{:02}", seconds / 60, seconds % 60);
    [time, mass.to_string(), rank, pellets.to_string(), cells.to_string()]
}

fn mass_graph(ui: &mut Ui, life: &Life, height: f32) {
    let steps = life.masses.len().saturating_sub(1).max(1) as f64;
    let points = (0..).zip(&life.masses).map(|(at, mass)| (f64::from(at) / steps, mass.units()));
    caption(ui, "Mass over time");
    graph::show(ui, height, &[Line { colour: Palette::of(ui).accent, points: points.collect() }]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_life_counts_as_it_goes_and_is_compared_with_those_before_it() {
        let (mut tally, mut bests) = (Tally::default(), Bests { seconds: 20, ..Bests::default() });
        for (phase, seconds, before, best) in [
            (Phase::Spawning, 0, 20, 20),
            (Phase::Alive, 25, 20, 25),
            (Phase::Dead, 26, 20, 26),
            (Phase::Spawning, 26, 26, 26),
            (Phase::Alive, 180, 26, 180),
            (Phase::Alive, 3, 180, 180),
        ] {
            let life = Life { duration: Duration::from_secs(seconds), ..Life::default() };
            tally.count(phase, &life, &mut bests);
            assert_eq!((tally.before.seconds, bests.seconds), (before, best), "at {seconds} s");
        }
    }
}
