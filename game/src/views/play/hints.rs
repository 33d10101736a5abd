//! What a newcomer is told: that it is safe at first, and each move once it can make it.

use eframe::egui::{Label, RichText, Ui};

use crate::netcode::Input;
use crate::views::settings::{Action, Settings};
use crate::views::theme::{Palette, bold};
use crate::views::widgets::glass;

/// The seconds for which a hint stays up, unless it is followed sooner.
const SHOWN_FOR: f64 = 7.0;
/// The seconds between two hints.
const PAUSE: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hint {
    Safe,
    Split,
    Eject,
}

#[derive(Default)]
pub(super) struct Hints {
    /// The seconds for which the next hint has been up. In the pause before it they are negative.
    shown_for: f64,
}

impl Hints {
    /// The hint that is up, `seconds` after the last frame of a player who can split and eject.
    pub(super) fn advance(&mut self, seconds: f64, settings: &mut Settings) -> Option<Hint> {
        let (hint, is_known) = match settings {
            Settings { knows_split: is_known @ false, .. } => (Hint::Split, is_known),
            Settings { knows_eject: is_known @ false, .. } => (Hint::Eject, is_known),
            _ => return None,
        };
        self.shown_for += seconds;
        if self.shown_for >= SHOWN_FOR {
            (*is_known, self.shown_for) = (true, -PAUSE);
        }
        (self.shown_for >= 0.0).then_some(hint)
    }

    /// Someone who has made a move needs no hint for it.
    pub(super) fn note_input(&mut self, input: &Input, settings: &mut Settings) {
        let is_known = match input {
            Input::Split => &mut settings.knows_split,
            Input::Eject => &mut settings.knows_eject,
            _ => return,
        };
        if !std::mem::replace(is_known, true) {
            self.shown_for = -PAUSE;
        }
    }
}

impl Hint {
    /// On a compact screen the page has a button for each move.
    pub(super) fn words(self, settings: &Settings, is_compact: bool) -> [String; 2] {
        let how = |action, verb| match is_compact {
            true => format!("Tap the {verb} button"),
            false => format!("Press {} to {verb}", settings.keys.name(action)),
        };
        let (headline, detail) = match self {
            Self::Safe => ("You are safe until you move".into(), "Point where you want to swim."),
            Self::Split => {
                (how(Action::Split, "split"), "Half of you shoots ahead, to catch prey.")
            }
            Self::Eject => (how(Action::Eject, "eject"), "It feeds a friend, or a virus."),
        };
        [headline, detail.to_owned()]
    }

    pub(super) fn ui(self, ui: &mut Ui, settings: &Settings, is_compact: bool) {
        let [headline, detail] = self.words(settings, is_compact);
        glass(ui, |ui| {
            ui.set_width(260.0);
            ui.vertical_centered(|ui| {
                let headline = RichText::new(headline).font(bold(17.0));
                ui.add(Label::new(headline.color(Palette::of(ui).accent)));
                ui.label(RichText::new(detail).size(14.0));
            });
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hints of the next 30 s, a letter for each second.
    fn shown(hints: &mut Hints, settings: &mut Settings) -> String {
        let letter = |hint: Hint| if hint == Hint::Split { 's' } else { 'e' };
        (0..30).map(|_| hints.advance(1.0, settings).map_or('.', letter)).collect()
    }

    #[test]
    fn each_hint_is_shown_once_and_not_again_in_the_next_game() {
        let mut settings = Settings::default();
        assert_eq!(shown(&mut Hints::default(), &mut settings), "ssssss....eeeeeee.............");
        assert_eq!(shown(&mut Hints::default(), &mut settings), ".".repeat(30));
    }

    #[test]
    fn a_move_that_has_been_made_gets_no_hint() {
        let (mut hints, mut settings) = (Hints::default(), Settings::default());
        hints.note_input(&Input::Split, &mut settings);
        assert_eq!(shown(&mut hints, &mut settings), "...eeeeeee....................");
    }
}
