//! What the canvas shows, and the bots that a page adds to its games.

use eframe::egui::{Key, Ui};
use tracing::warn;

use super::visit::Visit;
use crate::session::{Session, SessionError};
use crate::views::choices::Choices;
use crate::views::play::Play;
use crate::views::preferences::{MAX_BOTS, Preferences};
use crate::views::settings::{self, Settings};
use crate::views::widgets::{card, secondary};
use crate::views::{backdrop, party, theme};

/// The most bots that a page adds to a relay's world. Its one thread has to send for them too.
const MAX_SHARED_BOTS: usize = 19;
/// The seconds for which a player is alone before bots come. Others are not known of at once.
const TIME_ALONE: f64 = 3.0;

#[derive(Default)]
pub(super) struct State {
    pub preferences: Preferences,
    pub choices: Choices,
    pub party: String,
    pub settings: Settings,
    pub stage: Stage,
    pub is_compact: bool,
    /// Whether the settings are on the canvas, in place of the page's lobby.
    pub shows_settings: bool,
    fill: Fill,
}

#[derive(Default)]
pub(super) enum Stage {
    #[default]
    Idle,
    Lobby(Box<Visit>),
    Playing(Box<Play>),
}

/// Whether bots are yet to be added to the game.
#[derive(Clone, Copy, Default)]
enum Fill {
    #[default]
    No,
    OnceAlone,
    /// In egui's time.
    AloneSince(f64),
}

impl State {
    pub(super) fn play_bots(&mut self, mut session: Session) -> Result<(), SessionError> {
        self.preferences.fill(&mut session, &self.choices, MAX_BOTS)?;
        self.play(session, Fill::No)
    }

    /// Plays in a relay's world, and returns the link that leads there.
    pub(super) fn play_shared(
        &mut self,
        mut session: Session,
        is_empty: bool,
    ) -> Result<Option<String>, SessionError> {
        let party = party::named(&self.party);
        let link = session.link().map(|link| party::add_to_link(&link, party.as_deref()));
        if is_empty {
            self.preferences.fill(&mut session, &self.choices, MAX_SHARED_BOTS)?;
        }
        // Whether a private world has bots is for its host to say.
        let is_open = session.definition().world().gate.is_none();
        self.play(session, if is_open && !is_empty { Fill::OnceAlone } else { Fill::No })?;
        Ok(link)
    }

    pub(super) fn ui(&mut self, ui: &Ui) {
        if !theme::begin_frame(ui.ctx(), self.preferences.dark) {
            return;
        }
        self.settings.apply(ui.ctx());
        self.fill_if_alone(ui.input(|input| input.time));
        let Stage::Playing(play) = &mut self.stage else { return self.between_games(ui) };
        play.set_compact(self.is_compact);
        if play.ui(ui, &mut self.preferences, &mut self.settings).is_some() {
            self.stage = Stage::Idle;
        }
    }

    fn play(&mut self, session: Session, fill: Fill) -> Result<(), SessionError> {
        let play = Play::new(session, &self.preferences.entrant(&self.choices, &self.party))?;
        (self.stage, self.fill) = (Stage::Playing(Box::new(play)), fill);
        Ok(())
    }

    fn fill_if_alone(&mut self, time: f64) {
        let Stage::Playing(play) = &mut self.stage else { return };
        self.fill = match self.fill {
            Fill::No => Fill::No,
            _ if !play.is_alone() => Fill::OnceAlone,
            Fill::OnceAlone => Fill::AloneSince(time),
            Fill::AloneSince(since) if time < since + TIME_ALONE => self.fill,
            Fill::AloneSince(_) => {
                let session = play.session_mut();
                if let Err(error) = self.preferences.fill(session, &self.choices, MAX_SHARED_BOTS) {
                    warn!("no bots were added: {error}");
                }
                Fill::No
            }
        };
    }

    fn between_games(&mut self, ui: &Ui) {
        backdrop::show(ui);
        if self.shows_settings {
            self.shows_settings = !card(ui, "settings", 560.0, |ui| {
                ui.heading("Settings");
                settings::page(ui, &mut self.preferences.dark, &mut self.settings);
                secondary(ui, "Back").clicked() || ui.input(|input| input.key_pressed(Key::Escape))
            });
        }
    }
}
