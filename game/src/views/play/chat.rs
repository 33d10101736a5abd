//! What the players nearby say, and what the game has to tell.

use std::collections::VecDeque;

use eframe::egui::{Key, Modifiers, RichText, Ui};
use namecast::PublicKey;
use namecast::payload::NeedsNewer;

use crate::netcode::{MAX_CHAT, Notice};
use crate::views::bidi;
use crate::views::theme::{Palette, bold, paint};
use crate::views::widgets::{called, glass, keep_within, line_edit, note};

const LINES: usize = 7;
/// The seconds for which a line stays up while the chat is closed.
const SHOWN_FOR: f64 = 14.0;
const WIDTH: f32 = 320.0;
/// On a phone the leaderboard is beside it.
const LEADERBOARD_ROOM: f32 = 194.0;

#[derive(Default)]
pub(super) struct Chat {
    lines: VecDeque<(f64, Notice)>,
    /// The line being typed, while the chat is open.
    draft: Option<String>,
    /// When the player first ignored a message from a later version.
    warning: Option<(f64, NeedsNewer)>,
}

impl Chat {
    pub(super) fn is_open(&self) -> bool {
        self.draft.is_some()
    }

    pub(super) fn hear(&mut self, time: f64, notices: Vec<Notice>) {
        self.lines.extend(notices.into_iter().map(|notice| (time, notice)));
        self.lines.drain(..self.lines.len().saturating_sub(LINES));
    }

    pub(super) fn warn_once(&mut self, time: f64, error: Option<NeedsNewer>) {
        self.warning = self.warning.or(error.map(|error| (time, error)));
    }

    /// The lines that are up, each with the time at which it came.
    #[cfg(target_family = "wasm")]
    pub(super) fn lines(&self) -> impl Iterator<Item = (f64, String)> {
        self.lines.iter().map(|(time, notice)| match notice {
            Notice::Chat { from, text } => (*time, format!("{}: {text}", called(from))),
            Notice::Removed { key, name, reason } => {
                (*time, removal(key, name.as_deref(), reason).concat())
            }
        })
    }

    /// Shows `hint` while it is closed. Returns the line that the player has just sent.
    pub(super) fn ui(&mut self, ui: &mut Ui, may_open: bool, hint: Option<&str>) -> Option<String> {
        let (time, enter, escape) =
            ui.input(|it| (it.time, it.key_pressed(Key::Enter), it.key_pressed(Key::Escape)));
        ui.set_width(WIDTH.min(ui.ctx().content_rect().width() - LEADERBOARD_ROOM).max(0.0));
        let shown = |heard: f64| self.is_open() || time < heard + SHOWN_FOR;
        if let Some((_, error)) = self.warning.filter(|it| shown(it.0)) {
            let text = format!("A player's message was ignored: {error}.");
            glass(ui, |ui| ui.colored_label(Palette::of(ui).warning, text));
        }
        let lines: Vec<_> = self.lines.iter().filter(|it| shown(it.0)).collect();
        if !lines.is_empty() {
            glass(ui, |ui| lines.iter().for_each(|(_, notice)| line(ui, notice)));
        }
        if escape {
            self.draft = None;
        }
        match &mut self.draft {
            Some(draft) => {
                // The field goes first: a slow frame brings the last letters along with Enter.
                let edit = line_edit(draft, "Say something to those nearby");
                let field = ui.add(edit).accessible_name("Chat");
                keep_within(ui, draft, MAX_CHAT);
                if enter {
                    // Someone who was eaten while typing does not mean "play again" by it.
                    ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter));
                    return self.draft.take();
                }
                field.request_focus();
            }
            None => {
                if let Some(hint) = hint {
                    glass(ui, |ui| note(ui, hint));
                }
                self.draft = (enter && may_open).then(String::new);
            }
        }
        None
    }
}

pub(in crate::views) fn line(ui: &mut Ui, notice: &Notice) {
    ui.horizontal_wrapped(|ui| match notice {
        Notice::Chat { from, text } => {
            let colour = paint(from.colour()).lerp_to_gamma(Palette::of(ui).text, 0.25);
            ui.label(bidi::line(ui, [RichText::new(called(from)).font(bold(15.0)).color(colour)]));
            ui.label(bidi::line(ui, [text.into()]));
        }
        Notice::Removed { key, name, reason } => {
            let warn = |text| RichText::new(text).color(Palette::of(ui).warning);
            ui.label(bidi::line(ui, removal(key, name.as_deref(), reason).map(warn)));
        }
    });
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

    #[test]
    fn the_player_is_told_who_was_removed_and_why() {
        let mut chat = Chat::default();
        let (key, name) = (PublicKey::from_bytes([1; 32]), Some("Mallory".to_owned()));
        chat.hear(0.0, vec![Notice::Removed { key, name, reason: "moving too fast".into() }]);
        let harness = Harness::new_ui(|ui| drop(chat.ui(ui, true, None)));
        harness.get_by_label("Mallory was removed for moving too fast.");
    }

    #[test]
    fn letters_that_come_in_one_frame_with_enter_are_sent() {
        let chat = Chat { draft: Some(String::new()), ..Chat::default() };
        let show = |ui: &mut Ui, (chat, sent): &mut (Chat, Vec<String>)| {
            sent.extend(chat.ui(ui, true, None));
        };
        let mut harness = Harness::new_ui_state(show, (chat, Vec::new()));
        let (key, modifiers) = (Key::Enter, Modifiers::NONE);
        let enter = Event::Key { key, modifiers, physical_key: None, pressed: true, repeat: false };
        harness.input_mut().events.extend([Event::Text("hi".into()), enter]);
        harness.step();
        assert_eq!(harness.state().1, ["hi"]);
    }

    #[test]
    fn the_box_holds_no_more_than_will_be_sent_and_says_so() {
        let chat = Chat { draft: Some(String::new()), ..Chat::default() };
        let mut harness =
            Harness::new_ui_state(|ui, chat: &mut Chat| drop(chat.ui(ui, true, None)), chat);
        harness.event(Event::Text("é".repeat(100)));
        harness.step();
        assert_eq!(harness.state().draft, Some("é".repeat(80)));
        harness.get_by_label("160 of 160 bytes");
    }

    #[test]
    fn the_player_is_told_of_a_later_version_once() {
        for (times, is_shown) in [([0.0, 0.0], true), ([-SHOWN_FOR, 0.0], false)] {
            let mut chat = Chat::default();
            times.into_iter().for_each(|time| chat.warn_once(time, Some(NeedsNewer::default())));
            let harness = Harness::new_ui(|ui| drop(chat.ui(ui, true, None)));
            let label = harness.query_by_label_contains("this needs a newer Namecast");
            assert_eq!(label.is_some(), is_shown);
        }
    }
}
