//! The panels around the dish: the verdict, the round, and what was said and who was eaten.

use eframe::egui::{Label, RichText, Ui};

use super::checker::Findings;
use super::timeline::clock;
use crate::netcode::Round;
use crate::netcode::replay::{Line, Playback};
use crate::views::bidi;
use crate::views::play::{KillFeed, chat_line};
use crate::views::theme::{Palette, bold};
use crate::views::widgets::{called, glass, note};

const CHAT_LINES: usize = 4;

pub(super) fn verdict(ui: &mut Ui, Findings { verdict, progress }: &Findings) {
    let palette = Palette::of(ui);
    let (headline, colour) = match progress {
        _ if verdict.rejected > 0 => ("Does not verify".to_owned(), palette.danger),
        Some(share) => (format!("Checking… {:.0}%", (100.0 * share).floor()), palette.faint),
        None => ("Verified".to_owned(), palette.accent),
    };
    glass(ui, |ui| {
        ui.set_width(210.0);
        ui.label(RichText::new(headline).font(bold(18.0)).color(colour));
        ui.label(format!("{} verified · {} rejected", verdict.verified, verdict.rejected));
        let warn = |text: String| RichText::new(text).small().color(palette.warning);
        if let Some(fault) = &verdict.first_fault {
            let parts = [format!("At {}, ", clock(fault.seconds)), fault.reason.clone()];
            ui.label(bidi::line(ui, parts.map(warn)));
        }
        if verdict.cut_off {
            ui.label(warn(format!("Cut off at {}", clock(verdict.seconds))));
        }
        if verdict.unreadable > 0 {
            ui.label(warn(format!("{} packets need a newer Namecast", verdict.unreadable)));
        }
        if verdict.dropped > 0 {
            ui.label(warn(format!("{} entries were not recorded", verdict.dropped)));
        }
        let by = if verdict.recorder.is_empty() { "" } else { " · recorded by " };
        let parts = [&verdict.world, by, &verdict.recorder];
        ui.label(bidi::line(ui, parts.map(|part| RichText::new(part).small().weak())));
    });
}

pub(super) fn round(ui: &mut Ui, round: &Round) {
    let left = clock(round.left.as_secs_f64().ceil());
    let (headline, caption) = match &round.winner {
        Some(winner) => (called(&winner.profile), "wins round"),
        None if round.is_over => ("Time!", "Round"),
        None => (&left[..], "Round"),
    };
    glass(ui, |ui| {
        ui.set_width(if round.is_over { 190.0 } else { 90.0 });
        ui.vertical_centered(|ui| {
            let headline = bidi::line(ui, [RichText::new(headline).font(bold(20.0))]);
            ui.add(Label::new(headline).truncate());
            note(ui, format!("{caption} {}", round.number));
        });
    });
}

pub(super) fn kills(ui: &mut Ui, playback: &Playback) {
    let mut feed = KillFeed::default();
    for (age, line) in playback.lines() {
        if let Line::Kill(news) = line {
            feed.hear(-age.as_secs_f64(), news, None);
        }
    }
    feed.ui(ui, 0.0);
}

pub(super) fn chat(ui: &mut Ui, playback: &Playback) {
    let said = playback.lines().filter_map(|(_, line)| match line {
        Line::Chat(notice) => Some(notice),
        Line::Kill(_) => None,
    });
    let said: Vec<_> = said.collect();
    if !said.is_empty() {
        glass(ui, |ui| {
            ui.set_max_width(320.0);
            said[said.len().saturating_sub(CHAT_LINES)..].iter().for_each(|it| chat_line(ui, it));
        });
    }
}
