//! Which screen is showing.

use eframe::egui::{Ui, ViewportBuilder, ViewportCommand};

use super::lobby::Lobby;
use super::play::{Exit, Play, enable_sound};
use super::preference_file::PreferenceFile;
use super::theme;
use crate::recording::RecordFile;
use crate::session::{NetworkOptions, Session, SessionError};

/// The least seconds between two writes of the preferences, in which a best may rise every frame.
const SAVE_INTERVAL: f64 = 1.0;

/// Everything in the window.
pub struct Client {
    preferences: PreferenceFile,
    lobby: Lobby,
    /// The game, which hides the lobby for as long as it lasts.
    play: Option<Play>,
    /// In egui's time.
    next_save: f64,
}

impl Client {
    /// Starts at the lobby.
    pub fn in_lobby(preferences: PreferenceFile) -> Self {
        Self { preferences, lobby: Lobby::default(), play: None, next_save: 0.0 }
    }

    /// Starts in `session`'s game.
    pub fn in_game(preferences: PreferenceFile, session: Session) -> Result<Self, SessionError> {
        let has_news = session.network().serves_page() || session.network().forwarding().is_some();
        let play = Play::new(session, &preferences.entrant())?;
        let play = if has_news { play.showing_invite() } else { play };
        Ok(Self { play: Some(play), ..Self::in_lobby(preferences) })
    }

    /// Sets what the lobby's hosts offer to browsers, and how its switch for direct links starts.
    #[must_use]
    pub fn with_options(mut self, options: NetworkOptions) -> Self {
        self.lobby.options = options;
        self
    }

    /// Records each game that the lobby starts.
    #[must_use]
    pub fn with_recording(mut self, file: RecordFile) -> Self {
        self.lobby.recording = Some(file);
        self
    }

    /// Draws a frame, and acts on its input.
    pub fn ui(&mut self, ui: &mut Ui) {
        let preferences = &mut self.preferences;
        if !theme::begin_frame(ui.ctx(), preferences.chosen.dark) {
            return;
        }
        preferences.settings.apply(ui.ctx());
        match &mut self.play {
            None => self.play = self.lobby.ui(ui, preferences),
            Some(play) => {
                if let Some(exit) = play.ui(ui, &mut preferences.chosen, &mut preferences.settings)
                {
                    if !play.is_joining() {
                        self.lobby.go_home();
                    }
                    self.play = None;
                    if exit == Exit::Window {
                        ui.ctx().send_viewport_cmd(ViewportCommand::Close);
                    }
                }
            }
        }
        let time = ui.input(|input| input.time);
        if self.play.is_some() && time >= self.next_save {
            self.next_save = time + SAVE_INTERVAL;
            self.preferences.save();
        }
    }
}

impl eframe::App for Client {
    /// This runs even while the window is minimised, which is when a host forgets its guests.
    fn logic(&mut self, ctx: &eframe::egui::Context, _: &mut eframe::Frame) {
        if let Some(play) = &mut self.play {
            play.guard_closing(ctx);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.ui(ui);
    }
}

/// Shows `client` in a window until that is closed.
pub fn open_window(client: Client) -> eframe::Result {
    run_window("Petri", client)
}

pub(super) fn run_window(title: &str, app: impl eframe::App + 'static) -> eframe::Result {
    let viewport = ViewportBuilder::default()
        .with_app_id("petri")
        .with_inner_size([1280.0, 720.0])
        .with_min_inner_size([720.0, 480.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let create = |window: &eframe::CreationContext<'_>| {
        enable_sound(&window.egui_ctx);
        Ok(Box::new(app) as _)
    };
    eframe::run_native(title, options, Box::new(create))
}
