//! Puts the dish, the panels and the controls of a replay together.

use std::mem;
use std::time::Duration;

use eframe::egui::{Align, Align2, ComboBox, Key, Layout, RichText, Sense, Ui};

use super::checker::Checker;
use super::panels;
use super::timeline::Timeline;
use crate::netcode::replay::{Playback, Replay};
use crate::netcode::{Phase, PlayerId, Profile, Scene, Standing};
use crate::views::play::{Arena, leaders};
use crate::views::preference_file::PreferenceFile;
use crate::views::widgets::{called, glass, note, pinned};
use crate::views::{bidi, theme};

/// The height of the controls, which the chat stays above.
const CONTROLS: f32 = 112.0;
const HINT: &str = "Space pauses · ← → seek · ↑ ↓ speed · click a cell or N to follow · R recorder";

pub(super) struct Viewer {
    replay: Replay,
    playback: Playback,
    checker: Checker,
    preferences: PreferenceFile,
    timeline: Timeline,
    /// The player to follow.
    subject: PlayerId,
    arena: Arena,
    /// It stays up while a seek is under way.
    shown: Shown,
}

/// What is drawn of one moment.
struct Shown {
    scene: Scene,
    leaders: Vec<Standing>,
    players: Vec<Standing>,
}

impl Viewer {
    pub(super) fn new(replay: Replay, checker: Checker, preferences: PreferenceFile) -> Self {
        let (playback, subject) = (Playback::of(replay.clone()), replay.recorder());
        let timeline = Timeline::new(replay.duration().as_secs_f64());
        let (arena, shown) = (arena(&replay), Shown::of(&playback, subject));
        Self { replay, playback, checker, preferences, timeline, subject, arena, shown }
    }

    /// Draws a frame, and acts on its input.
    pub(super) fn ui(&mut self, ui: &mut Ui) {
        if !theme::begin_frame(ui.ctx(), self.preferences.chosen.dark) {
            return;
        }
        self.preferences.settings.apply(ui.ctx());
        self.timeline.read_keys(ui);
        self.read_keys(ui);
        self.play(ui.input(|input| input.unstable_dt).into());
        let camera = self.arena.show(ui, &self.shown.scene);
        let dish = ui.interact(ui.max_rect(), ui.scope_id().with("dish"), Sense::CLICK);
        if let Some(pointer) = dish.interact_pointer_pos().filter(|_| dish.clicked()) {
            let hit = self.shown.scene.cells.iter().rfind(|cell| {
                camera.place(cell.position).distance(pointer) <= camera.length(cell.mass.radius())
            });
            self.subject = hit.map_or(self.subject, |cell| cell.owner);
        }
        self.panels(ui);
    }

    fn play(&mut self, seconds: f64) {
        if self.playback.go_to(Duration::from_secs_f64(self.timeline.time)) {
            self.shown = Shown::of(&self.playback, self.subject);
            if mem::take(&mut self.timeline.has_jumped) {
                self.arena = arena(&self.replay);
            }
            self.timeline.advance(seconds);
        }
    }

    fn read_keys(&mut self, ui: &Ui) {
        if ui.input(|input| input.key_pressed(Key::R)) {
            self.subject = self.replay.recorder();
        }
        if ui.input(|input| input.key_pressed(Key::N)) {
            // By id, since an order by mass would change between two presses.
            let ids = self.shown.players.iter().map(|standing| standing.player);
            let next = ids.min_by_key(|&id| (id <= self.subject, id));
            self.subject = next.unwrap_or(self.subject);
        }
    }

    fn panels(&mut self, ui: &Ui) {
        let findings = self.checker.so_far();
        pinned(ui, Align2::LEFT_TOP, |ui| {
            panels::verdict(ui, &findings);
            panels::kills(ui, &self.playback);
        });
        if !self.shown.leaders.is_empty() {
            pinned(ui, Align2::RIGHT_TOP, |ui| leaders(ui, &self.shown.leaders));
        }
        if let Some(round) = self.playback.round() {
            pinned(ui, Align2::CENTER_TOP, |ui| panels::round(ui, &round));
        }
        pinned(ui, Align2::LEFT_BOTTOM, |ui| {
            panels::chat(ui, &self.playback);
            ui.add_space(CONTROLS);
        });
        pinned(ui, Align2::CENTER_BOTTOM, |ui| {
            glass(ui, |ui| self.controls(ui, &findings.verdict.marks));
        });
    }

    fn controls(&mut self, ui: &mut Ui, faults: &[f64]) {
        ui.set_width((ui.ctx().content_rect().width() - 50.0).clamp(0.0, 820.0));
        self.timeline.bar(ui, faults);
        ui.horizontal(|ui| {
            self.timeline.buttons(ui);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.choose_subject(ui));
        });
        note(ui, self.absence().unwrap_or(HINT));
    }

    fn choose_subject(&mut self, ui: &mut Ui) {
        let recorder = self.replay.recorder();
        let name = |ui: &Ui, id, profile: &Profile| {
            let role = if id == recorder { " (recorder)" } else { "" };
            bidi::line(ui, [called(profile).into(), RichText::new(role).weak()])
        };
        let chosen = name(ui, self.subject, &self.playback.profile(self.subject));
        let choice = ComboBox::from_id_salt("subject").width(170.0).truncate();
        let response = choice.selected_text(chosen).show_ui(ui, |ui| {
            let mut others: Vec<_> = self.shown.players.iter().map(|it| it.player).collect();
            others.sort_by_key(|&id| (self.playback.profile(id).name().to_owned(), id));
            for id in [recorder].into_iter().chain(others.into_iter().filter(|&id| id != recorder))
            {
                let name = name(ui, id, &self.playback.profile(id));
                ui.selectable_value(&mut self.subject, id, name);
            }
        });
        response.response.accessible_name("Follow");
    }

    /// Why the player to follow is not in the middle, if it is not.
    fn absence(&self) -> Option<&'static str> {
        match self.shown.scene.phase {
            Phase::Alive => None,
            _ if self.subject != self.replay.recorder() => Some(
                "That player is dead, or out of the recorder's sight. This is the recorder's view.",
            ),
            Phase::Spectating => Some("The recorder is spectating."),
            Phase::Spawning => Some("The recorder is about to appear."),
            Phase::Idle | Phase::Dead => None,
        }
    }
}

impl eframe::App for Viewer {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.ui(ui);
    }
}

impl Shown {
    fn of(playback: &Playback, subject: PlayerId) -> Self {
        let (leaders, players) = (playback.leaderboard(subject), playback.players(subject));
        Self { scene: playback.scene(subject), leaders, players }
    }
}

fn arena(replay: &Replay) -> Arena {
    let (rules, mode) = replay.rules();
    Arena::new(rules, mode)
}
