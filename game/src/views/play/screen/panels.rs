//! Where each panel goes, in a window and on a phone.

use eframe::egui::{Align2, Area, Id, Ui, vec2};

use super::Play;
use crate::netcode::{Phase, Scene};
use crate::session::Link;
use crate::views::play::camera::Camera;
use crate::views::play::hints::Hint;
use crate::views::play::{hud, leaderboard, maps, network, threats};
use crate::views::settings::{Action, Keys, Settings};
use crate::views::widgets::pinned;

/// The room that the page's buttons take above the chat.
const BUTTON_ROW: f32 = 52.0;
/// The room at the top for a team's share, or a round's clock and winner.
const MODE_ROOM: f32 = 124.0;

impl Play {
    pub(super) fn panels(
        &mut self,
        ui: &Ui,
        camera: &Camera,
        scene: &Scene,
        settings: &mut Settings,
    ) {
        self.modes.show(ui, camera, self.is_compact);
        if self.dialog.is_none() {
            threats::show(ui, camera, scene, &self.world.rules, self.mode);
        }
        if self.shows_network {
            network::overlay(ui, camera, &self.status.regions);
            network::panel(ui, &self.status, &self.history, &self.direct, scene.view);
        }
        let is_low = self.is_compact || leaderboard::is_low(ui);
        let board = if is_low { leaderboard::short } else { leaderboard::full };
        pinned(ui, Align2::RIGHT_TOP, |ui| board(ui, &self.status));
        let (corner, side) = if self.is_compact {
            (Align2::LEFT_BOTTOM, 72.0)
        } else {
            (Align2::RIGHT_BOTTOM, if is_low { 90.0 } else { 150.0 })
        };
        pinned(ui, corner, |ui| maps::minimap(ui, &self.world, scene, &self.status, side));
        self.messages(ui, scene, settings);
        self.footer(ui, scene, &settings.keys);
        self.chat_and_kills(ui, scene.phase, settings);
    }

    /// The keys that buttons should name. A phone has none.
    pub(super) fn named_keys<'a>(&self, keys: &'a Keys) -> Option<&'a Keys> {
        (!self.is_compact).then_some(keys)
    }

    /// The banner and the hint, above the player's cell.
    fn messages(&mut self, ui: &Ui, scene: &Scene, settings: &mut Settings) {
        let hint = match scene.phase {
            Phase::Idle => return,
            _ if self.dialog.is_some() || self.link != Link::Up => None,
            Phase::Alive if self.is_waiting => Some(Hint::Safe),
            // A frame that comes late has shown nothing meanwhile.
            _ if self.can_split(scene) => {
                self.hints.advance(ui.input(|input| input.stable_dt.min(0.25)).into(), settings)
            }
            _ => None,
        };
        let top = 0.22 * ui.ctx().content_rect().height();
        let offset = vec2(0.0, if self.is_compact { top } else { top.max(MODE_ROOM) });
        let area = Area::new(Id::unique("messages")).anchor(Align2::CENTER_TOP, offset);
        area.show(ui.ctx(), |ui| {
            hud::banner(ui, scene.phase, &self.link, &self.direct);
            hint.into_iter().for_each(|hint| hint.ui(ui, settings, self.is_compact));
        });
    }

    fn footer(&mut self, ui: &Ui, scene: &Scene, keys: &Keys) {
        let next = pinned(ui, Align2::CENTER_BOTTOM, |ui| match scene.phase {
            Phase::Alive => {
                hud::mass(ui, scene, &self.world);
                None
            }
            Phase::Spectating => hud::spectating(ui, self.status.watched(), self.named_keys(keys)),
            Phase::Idle | Phase::Spawning | Phase::Dead => None,
        });
        next.into_iter().for_each(|next| self.go_on(next));
    }

    fn chat_and_kills(&mut self, ui: &Ui, phase: Phase, settings: &Settings) {
        let time = ui.input(|input| input.time);
        let said = if self.is_compact {
            pinned(ui, Align2::LEFT_TOP, |ui| {
                ui.add_space(BUTTON_ROW);
                self.kills.ui(ui, time);
                self.chat.ui(ui, None)
            })
        } else {
            if !self.shows_network {
                pinned(ui, Align2::LEFT_TOP, |ui| self.kills.ui(ui, time));
            }
            let hint = self.key_hint(phase, settings);
            pinned(ui, Align2::LEFT_BOTTOM, |ui| self.chat.ui(ui, Some(&hint)))
        };
        said.into_iter().for_each(|(audience, text)| self.say(audience, text));
    }

    fn key_hint(&self, phase: Phase, Settings { keys, muted, .. }: &Settings) -> String {
        let [nearby, team] = [Action::Chat, Action::TeamChat].map(|action| keys.name(action));
        let is_between_lives = matches!(phase, Phase::Dead | Phase::Spectating);
        let is_taken = is_between_lives && keys.key(Action::Chat) == keys.key(Action::Again);
        let chat = match (self.has_teams(), is_taken) {
            (true, true) => format!("{team} team"),
            (true, false) => format!("{nearby} chat · {team} team"),
            (false, true) => format!("{team} chat"),
            (false, false) => format!("{nearby} chat"),
        };
        let (key, sound) = (keys.name(Action::Mute), if *muted { "unmute" } else { "mute" });
        format!("{chat}\n{key} {sound} · Esc menu")
    }
}
