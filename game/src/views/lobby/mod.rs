//! The screens before a game.

mod home;
mod host;
mod join;
mod looks;
mod rows;

use eframe::egui::{Key, Ui};

use super::play::Play;
use super::preference_file::PreferenceFile;
use super::preferences::MAX_BOTS;
use super::widgets::{card, note, problem, secondary};
use super::{backdrop, settings};
use crate::recording::RecordFile;
use crate::session::{Network, NetworkOptions, Reach, Session};
use home::Action;
use host::Host;
use join::Join;

#[derive(Default)]
pub(super) struct Lobby {
    page: Page,
    pub(super) options: NetworkOptions,
    pub(super) recording: Option<RecordFile>,
    /// Why the last game did not start.
    problem: Option<String>,
}

#[derive(Default)]
enum Page {
    #[default]
    Home,
    Join(Box<Join>),
    Host(Box<Host>),
    Looks,
    Bots,
    Settings,
}

impl Lobby {
    /// Returns the game, once the player has started one.
    pub(super) fn ui(&mut self, ui: &Ui, preferences: &mut PreferenceFile) -> Option<Play> {
        backdrop::show(ui);
        let width = match self.page {
            Page::Home if home::is_low(ui) => 760.0,
            Page::Host(_) => 760.0,
            Page::Settings => 560.0,
            _ => 400.0,
        };
        card(ui, "lobby", width, |ui| {
            let play = self.page(ui, preferences).unwrap_or_else(|error| {
                tracing::debug!(%error, "a game did not start");
                self.problem = Some(error.to_string());
                None
            });
            if let (Page::Home, Some(file)) = (&self.page, &self.recording) {
                ui.vertical_centered(|ui| {
                    note(ui, format!("Recording to {}", file.path().display()))
                });
            }
            if let Some(text) = &self.problem {
                problem(ui, text);
            }
            let back = !matches!(self.page, Page::Home)
                && (secondary(ui, "Back").clicked() || ui.input(|it| it.key_pressed(Key::Escape)));
            if back || play.is_some() {
                self.page = match std::mem::take(&mut self.page) {
                    // A join may yet fail, and then what was typed is wanted again.
                    Page::Join(join) if join.is_dialling() || !back => {
                        Page::Join(join.restart().into())
                    }
                    _ => Page::Home,
                };
                self.problem = None;
            }
            play
        })
    }

    pub(super) fn go_home(&mut self) {
        self.turn_to(Page::Home);
    }

    fn page(
        &mut self,
        ui: &mut Ui,
        preferences: &mut PreferenceFile,
    ) -> anyhow::Result<Option<Play>> {
        let mut session = None;
        match &mut self.page {
            Page::Home => match home::ui(ui, preferences) {
                Some(Action::Play) => session = Some(against_bots(preferences)?),
                Some(Action::Open(page)) => self.turn_to(page),
                None => {}
            },
            Page::Join(join) => session = join.ui(ui, preferences, &mut self.options.direct)?,
            Page::Host(host) => session = host.ui(ui, preferences, &mut self.options)?,
            Page::Looks => looks::ui(ui, preferences),
            Page::Bots => {
                ui.heading("Bots");
                rows::bots(ui, preferences);
                note(ui, "In a game that you host, they make room as people arrive.");
            }
            Page::Settings => {
                ui.heading("Settings");
                settings::page(ui, &mut preferences.chosen.dark, &mut preferences.settings);
            }
        }
        let Some(mut session) = session else { return Ok(None) };
        if let Some(file) = &self.recording {
            session.record(file)?;
        }
        let play = Play::new(session, &preferences.entrant())?;
        Ok(Some(if matches!(self.page, Page::Host(_)) { play.showing_invite() } else { play }))
    }

    fn turn_to(&mut self, page: Page) {
        (self.page, self.problem) = (page, None);
    }
}

fn against_bots(preferences: &PreferenceFile) -> anyhow::Result<Session> {
    let world = preferences.choices.world.definition();
    let mut session = Session::new(Network::start(Reach::default())?, world.into());
    preferences.chosen.fill(&mut session, &preferences.choices, MAX_BOTS)?;
    Ok(session)
}

/// It is not remembered from one run to the next, since it gives something away.
fn direct_switch(ui: &mut Ui, direct: &mut bool) {
    ui.checkbox(direct, "Connect directly: others will see your IP address");
    note(ui, "Those who do have less delay, and play on if the host or relay goes.");
}

/// A node that only dials.
fn dial(reach: Reach, direct: bool) -> anyhow::Result<Network> {
    Ok(Network::with_options(reach, &NetworkOptions { direct, ..NetworkOptions::default() })?)
}
