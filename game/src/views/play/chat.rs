//! What the players nearby and the team say, and what the game has to tell.

use std::collections::VecDeque;

use eframe::egui::{Key, Label, Modifiers, RichText, Ui};
use namecast::PublicKey;
use namecast::payload::NeedsNewer;

use crate::netcode::{MAX_CHAT, News, Notice, Profile};
use crate::views::bidi;
use crate::views::theme::{Appearance, Palette, bold};
use crate::views::widgets::{called, glass, keep_within, line_edit};

const LINES: usize = 7;
/// The seconds for which a line stays up while the chat is closed.
const SHOWN_FOR: f64 = 14.0;
const WIDTH: f32 = 320.0;
/// On a phone the leaderboard is beside it.
const LEADERBOARD_ROOM: f32 = 194.0;
/// In a window, the player's mass is beside it, in the middle.
const MASS_ROOM: f32 = 110.0;
const MIN_WINDOW_WIDTH: f32 = 700.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Audience {
    Nearby,
    Team,
}

#[derive(Default)]
pub(super) struct Chat {
    lines: VecDeque<(f64, Audience, Notice)>,
    /// The line being typed, while the chat is open.
    draft: Option<(Audience, String)>,
    /// Each of the game's few warnings, with the time at which it first came.
    warnings: Vec<(f64, String)>,
}

impl Chat {
    pub(super) fn is_open(&self) -> bool {
        self.draft.is_some()
    }

    pub(super) fn open(&mut self, audience: Audience) {
        self.draft = Some((audience, String::new()));
    }

    pub(super) fn hear(&mut self, time: f64, notices: Vec<Notice>) {
        notices.into_iter().for_each(|notice| self.push(time, Audience::Nearby, notice));
    }

    /// Takes in `news` if it is a line to the team.
    pub(super) fn hear_team(&mut self, time: f64, news: News) {
        if let News::TeamChat { from, text } = news {
            self.push(time, Audience::Team, Notice::Chat { from, text });
        }
    }

    pub(super) fn warn_once(&mut self, time: f64, warning: Option<String>) {
        let is_new = |text: &String| self.warnings.iter().all(|(_, known)| known != text);
        if let Some(text) = warning.filter(is_new) {
            self.warnings.push((time, text));
        }
    }

    /// The lines that are up, each with the time at which it came.
    #[cfg(target_family = "wasm")]
    pub(super) fn lines(&self) -> impl Iterator<Item = (f64, String)> {
        self.lines.iter().map(|(time, audience, notice)| {
            let text = match (audience, notice) {
                (Audience::Team, Notice::Chat { from, text }) => {
                    format!("{} to the team: {text}", called(from))
                }
                (_, Notice::Chat { from, text }) => format!("{}: {text}", called(from)),
                (_, Notice::Removed { key, name, reason }) => {
                    removal(key, name.as_deref(), reason).concat()
                }
            };
            (*time, text)
        })
    }

    /// Shows `hint` while it is closed. Returns the line that the player has just sent.
    pub(super) fn ui(&mut self, ui: &mut Ui, hint: Option<&str>) -> Option<(Audience, String)> {
        let (time, enter, escape) =
            ui.input(|it| (it.time, it.key_pressed(Key::Enter), it.key_pressed(Key::Escape)));
        ui.set_width(column_width(ui));
        self.history(ui, time);
        if escape {
            self.draft = None;
        }
        let Some((audience, draft)) = &mut self.draft else {
            if let Some(hint) = hint {
                glass(ui, |ui| ui.add(Label::new(RichText::new(hint).small().weak()).extend()));
            }
            return None;
        };
        let (name, prompt) = match audience {
            Audience::Nearby => ("Chat", "Say something to those nearby"),
            Audience::Team => ("Team chat", "Say something to your team"),
        };
        if *audience == Audience::Team {
            team_mark(ui);
        }
        // The field goes first: a slow frame brings the last letters along with Enter.
        let field = ui.add(line_edit(draft, prompt)).accessible_name(name);
        keep_within(ui, draft, MAX_CHAT);
        if enter {
            // Someone who was eaten while typing does not mean "play again" by it.
            ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
            return self.draft.take();
        }
        field.request_focus();
        None
    }

    fn history(&self, ui: &mut Ui, time: f64) {
        let shown = |heard: f64| self.is_open() || time < heard + SHOWN_FOR;
        for (_, text) in self.warnings.iter().filter(|it| shown(it.0)) {
            glass(ui, |ui| ui.colored_label(Palette::of(ui).warning, text));
        }
        let lines: Vec<_> = self.lines.iter().filter(|it| shown(it.0)).collect();
        if !lines.is_empty() {
            glass(ui, |ui| lines.iter().for_each(|(_, to, notice)| line_to(ui, *to, notice)));
        }
    }

    fn push(&mut self, time: f64, audience: Audience, notice: Notice) {
        self.lines.drain(..self.lines.len().saturating_sub(LINES - 1));
        self.lines.push_back((time, audience, notice));
    }
}

/// The warning that a message from a later version was ignored.
pub(super) fn ignored(error: NeedsNewer) -> String {
    format!("A player's message was ignored: {error}.")
}

/// The width of the chat, and of the feed of kills.
pub(super) fn column_width(ui: &Ui) -> f32 {
    let width = ui.ctx().content_rect().width();
    let room =
        if width < MIN_WINDOW_WIDTH { width - LEADERBOARD_ROOM } else { width / 2.0 - MASS_ROOM };
    room.clamp(0.0, WIDTH)
}

#[cfg(not(target_family = "wasm"))]
pub(in crate::views) fn line(ui: &mut Ui, notice: &Notice) {
    line_to(ui, Audience::Nearby, notice);
}

fn line_to(ui: &mut Ui, audience: Audience, notice: &Notice) {
    ui.horizontal_wrapped(|ui| match notice {
        Notice::Chat { from, text } => {
            if audience == Audience::Team {
                team_mark(ui);
            }
            speaker(ui, from);
            ui.label(bidi::line(ui, [text.into()]));
        }
        Notice::Removed { key, name, reason } => {
            let warn = |text| RichText::new(text).color(Palette::of(ui).warning);
            ui.label(bidi::line(ui, removal(key, name.as_deref(), reason).map(warn)));
        }
    });
}

/// It is on a ground that no name has, so that no name can pass for it.
fn team_mark(ui: &mut Ui) {
    let palette = Palette::of(ui);
    let mark = RichText::new(" Team ").font(bold(13.0)).color(palette.on_accent);
    ui.label(mark.background_color(palette.accent));
}

fn speaker(ui: &mut Ui, from: &Profile) {
    let colour = Appearance::of(ui).paint(from.colour()).lerp_to_gamma(Palette::of(ui).text, 0.25);
    ui.label(bidi::line(ui, [RichText::new(called(from)).font(bold(15.0)).color(colour)]));
}

fn removal(key: &PublicKey, name: Option<&str>, reason: &str) -> [String; 2] {
    let who = name.filter(|it| !it.is_empty()).map_or_else(|| key.to_string(), str::to_owned);
    [who, format!(" was removed for {reason}.")]
}

#[cfg(test)]
mod tests {
    use eframe::egui::Event;
    use egui_kittest::Harness;
    use egui_kittest::kittest::Queryable;

    use super::*;

    fn open(audience: Audience) -> Chat {
        let mut chat = Chat::default();
        chat.open(audience);
        chat
    }

    #[test]
    fn the_player_is_told_who_was_removed_and_why() {
        let mut chat = Chat::default();
        let (key, name) = (PublicKey::from_bytes([1; 32]), Some("Mallory".to_owned()));
        chat.hear(0.0, vec![Notice::Removed { key, name, reason: "moving too fast".into() }]);
        let harness = Harness::new_ui(|ui| drop(chat.ui(ui, None)));
        harness.get_by_label("Mallory was removed for moving too fast.");
    }

    #[test]
    fn letters_that_come_in_one_frame_with_enter_are_sent() {
        let chat = open(Audience::Nearby);
        let show = |ui: &mut Ui, (chat, sent): &mut (Chat, Vec<(Audience, String)>)| {
            sent.extend(chat.ui(ui, None));
        };
        let mut harness = Harness::new_ui_state(show, (chat, Vec::new()));
        let (key, modifiers) = (Key::Enter, Modifiers::NONE);
        let enter = Event::Key { key, modifiers, physical_key: None, pressed: true, repeat: false };
        harness.input_mut().events.extend([Event::Text("hi".into()), enter]);
        harness.step();
        assert_eq!(harness.state().1, [(Audience::Nearby, "hi".to_owned())]);
    }

    #[test]
    fn the_box_holds_no_more_than_will_be_sent_and_says_so() {
        let chat = open(Audience::Nearby);
        let mut harness =
            Harness::new_ui_state(|ui, chat: &mut Chat| drop(chat.ui(ui, None)), chat);
        harness.event(Event::Text("é".repeat(100)));
        harness.step();
        assert_eq!(harness.state().draft, Some((Audience::Nearby, "é".repeat(80))));
        harness.get_by_label("160 of 160 bytes");
    }

    #[test]
    fn the_player_is_told_of_a_later_version_once() {
        for (times, is_shown) in [([0.0, 0.0], true), ([-SHOWN_FOR, 0.0], false)] {
            let mut chat = Chat::default();
            times
                .into_iter()
                .for_each(|time| chat.warn_once(time, Some(ignored(NeedsNewer::default()))));
            let harness = Harness::new_ui(|ui| drop(chat.ui(ui, None)));
            let label = harness.query_by_label_contains("this needs a newer Namecast");
            assert_eq!(label.is_some(), is_shown);
        }
    }
}
