//! Who has just eaten whom.

use std::collections::VecDeque;

use eframe::egui::{Frame, Label, Margin, RichText, Ui};

use super::chat::column_width;
use crate::netcode::{News, PlayerId, Profile};
use crate::views::bidi;
use crate::views::theme::{Appearance, Palette, bold};
use crate::views::widgets::called;

const LINES: usize = 4;
/// The seconds for which a line stays up, and those at its end in which it fades.
const SHOWN_FOR: f64 = 6.0;
const FADE_TIME: f64 = 0.6;
/// The most letters of a name, so that a line stays short.
const MAX_LETTERS: usize = 17;

#[derive(Default)]
pub(in crate::views) struct KillFeed {
    kills: VecDeque<Kill>,
}

struct Kill {
    time: f64,
    /// `None` stands for the viewer.
    eater: Option<Profile>,
    prey: Option<Profile>,
}

impl KillFeed {
    /// Takes in `news` at `time`, in seconds, if it is of a kill.
    pub(in crate::views) fn hear(&mut self, time: f64, news: &News, viewer: Option<PlayerId>) {
        let News::Kill { eater, prey, eater_id, prey_id } = news else { return };
        let other =
            |profile: &Profile, id| (viewer.is_none() || id != viewer).then(|| profile.clone());
        if self.kills.len() == LINES {
            // In a crowd, the others' kills would soon push the viewer's own out.
            let spare = |kill: &Kill| !kill.is_own() || time > kill.time + SHOWN_FOR;
            self.kills.remove(self.kills.iter().position(spare).unwrap_or(0));
        }
        let (eater, prey) = (other(eater, *eater_id), other(prey, Some(*prey_id)));
        self.kills.push_back(Kill { time, eater, prey });
    }

    /// Shows the lines that are up at `time`.
    pub(in crate::views) fn ui(&self, ui: &mut Ui, time: f64) {
        ui.set_max_width(column_width(ui));
        ui.spacing_mut().item_spacing.y = 3.0;
        for kill in self.kills.iter().filter(|it| (it.time..it.time + SHOWN_FOR).contains(&time)) {
            ui.scope(|ui| {
                ui.multiply_opacity(((kill.time + SHOWN_FOR - time) / FADE_TIME).min(1.0) as f32);
                kill.ui(ui);
            });
        }
    }

    /// The last lines, each with the time at which it came.
    #[cfg(target_family = "wasm")]
    pub(super) fn lines(&self) -> impl Iterator<Item = (f64, String)> {
        self.kills.iter().map(|kill| (kill.time, kill.words().concat()))
    }
}

impl Kill {
    fn is_own(&self) -> bool {
        self.eater.is_none() || self.prey.is_none()
    }

    fn words(&self) -> [String; 3] {
        let name = |profile: &Option<Profile>, viewer| {
            let name = profile.as_ref().map_or(viewer, called);
            match name.char_indices().nth(MAX_LETTERS + 1) {
                Some(_) => name.chars().take(MAX_LETTERS).chain(['…']).collect(),
                None => name.to_owned(),
            }
        };
        [name(&self.eater, "You"), " ate ".to_owned(), name(&self.prey, "you")]
    }

    fn ui(&self, ui: &mut Ui) {
        let (palette, look) = (Palette::of(ui), Appearance::of(ui));
        let (size, stress) = match (&self.eater, &self.prey) {
            (None, _) => (16.0, palette.accent),
            (_, None) => (16.0, palette.danger),
            _ => (13.0, palette.line.gamma_multiply(0.6)),
        };
        let name = |text, profile: &Option<Profile>| {
            let tint = |it: &Profile| look.paint(it.colour()).lerp_to_gamma(palette.text, 0.35);
            RichText::new(text).font(bold(size)).color(profile.as_ref().map_or(stress, tint))
        };
        let [eater, verb, prey] = self.words();
        let parts =
            [name(eater, &self.eater), RichText::new(verb).size(size), name(prey, &self.prey)];
        Frame::new()
            .fill(palette.card.gamma_multiply(0.85))
            .stroke((1.0, stress))
            .corner_radius(8)
            .inner_margin(Margin::symmetric(9, 3))
            .show(ui, |ui| ui.add(Label::new(bidi::line(ui, parts)).truncate()));
    }
}

#[cfg(test)]
mod tests {
    use egui_kittest::Harness;
    use egui_kittest::kittest::Queryable;

    use super::*;
    use crate::views::play::fixtures::{player, profile};
    use crate::views::theme;

    fn kill(eater: u8, prey: u8) -> News {
        let (eater_id, prey_id) = (Some(player(eater)), player(prey));
        News::Kill { eater: profile(eater), prey: profile(prey), eater_id, prey_id }
    }

    fn shown(feed: &KillFeed, time: f64) -> Vec<String> {
        let mut harness = Harness::new_ui(|ui| {
            if theme::begin_frame(ui.ctx(), true) {
                feed.ui(ui, time);
            }
        });
        harness.step();
        harness.query_all_by_label_contains(" ate ").filter_map(|it| it.value()).collect()
    }

    #[test]
    fn the_viewers_own_kills_outlast_a_crowds_and_all_go_in_time() {
        let mut feed = KillFeed::default();
        for (eater, prey) in [(1, 2), (3, 4), (5, 6), (7, 8), (9, 1)] {
            feed.hear(1.0, &kill(eater, prey), Some(player(1)));
        }
        assert_eq!(shown(&feed, 2.0), ["You ate P2", "P5 ate P6", "P7 ate P8", "P9 ate you"]);
        assert!(shown(&feed, 1.0 + SHOWN_FOR).is_empty() && shown(&feed, 0.0).is_empty());
    }
}
