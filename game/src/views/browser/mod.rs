//! The game on a page's canvas. The page, in `game/web`, calls all that is here.

mod visit;

use std::cell::RefCell;
use std::rc::Rc;

use eframe::egui::Ui;
use eframe::web_sys::HtmlCanvasElement;
use wasm_bindgen::prelude::*;

use self::visit::Visit;
use super::choices::{Choices, Named, PresetName};
use super::play::Play;
use super::preferences::{MAX_BOTS, Preferences};
use super::settings::Settings;
use super::{backdrop, party, theme};
use crate::netcode::Input;
use crate::session::{Network, Reach, Session};

/// The most bots that a page adds to a relay's world. Its one thread has to send for them too.
const MAX_SHARED_BOTS: usize = 7;

/// A canvas that shows a game, or the lobby's backdrop.
#[wasm_bindgen]
#[derive(Clone, Default)]
pub struct Petri(Rc<RefCell<State>>);

#[derive(Default)]
struct State {
    preferences: Preferences,
    choices: Choices,
    party: String,
    settings: Settings,
    stage: Stage,
    is_compact: bool,
}

#[derive(Default)]
enum Stage {
    #[default]
    Idle,
    Lobby(Box<Visit>),
    Playing(Box<Play>),
}

#[wasm_bindgen]
impl Petri {
    /// Starts to draw on `canvas`. It fails without WebGL.
    pub async fn start(canvas: HtmlCanvasElement) -> Result<Petri, JsValue> {
        let petri = Self::default();
        let app = Box::new(petri.clone());
        eframe::WebRunner::new().start(canvas, Default::default(), Box::new(|_| Ok(app))).await?;
        Ok(petri)
    }

    /// Leaves any game, and dials the relay of the page at `url`. It fails if the link is damaged.
    pub async fn visit(&self, url: String) -> Result<(), JsError> {
        self.leave();
        let visit = Visit::start(&url).await?;
        self.0.borrow_mut().stage = Stage::Lobby(Box::new(visit));
        Ok(())
    }

    /// What the lobby has to show, as JSON, unless there is none.
    pub fn lobby(&self) -> Result<Option<String>, JsError> {
        let Stage::Lobby(visit) = &self.0.borrow().stage else { return Ok(None) };
        Ok(Some(serde_json::to_string(&visit.summary())?))
    }

    /// Enters the world that the lobby calls `id`, and returns the link that leads there.
    pub fn enter(&self, id: &str) -> Result<Option<String>, JsError> {
        let Stage::Lobby(visit) = std::mem::take(&mut self.0.borrow_mut().stage) else {
            return Err(JsError::new("the lobby is not open"));
        };
        let (mut session, is_empty) = visit.enter(id)?;
        if is_empty {
            self.fill(&mut session, MAX_SHARED_BOTS)?;
        }
        let party = party::named(&self.0.borrow().party);
        let link = session.link().map(|link| party::add_to_link(&link, party.as_deref()));
        self.play(session)?;
        Ok(link)
    }

    /// Starts a game that stays on this page, in the preset called `world` or else the default.
    #[wasm_bindgen(js_name = playBots)]
    pub async fn play_bots(&self, world: String) -> Result<(), JsError> {
        let world = PresetName::all().find(|preset| preset.name() == world);
        let network = Network::start(Reach::default(), None).await?;
        let mut session = Session::new(network, world.unwrap_or_default().definition().into());
        self.fill(&mut session, MAX_BOTS)?;
        self.play(session)
    }

    /// Says goodbye to the other players.
    pub fn leave(&self) {
        self.0.borrow_mut().stage = Stage::Idle;
    }

    /// The game in words, as JSON, unless there is none.
    pub fn game(&self) -> Result<Option<String>, JsError> {
        Ok(self.with_play(|play| serde_json::to_string(&play.summary())).transpose()?)
    }

    /// Whether the theme is the dark one. The game's menu can change it.
    #[wasm_bindgen(getter)]
    pub fn dark(&self) -> bool {
        self.0.borrow().preferences.dark
    }

    /// Takes the player's choices, as JSON.
    pub fn choose(&self, choices: &str, party: Option<String>) -> Result<(), JsError> {
        let mut state = self.0.borrow_mut();
        state.preferences = serde_json::from_str(choices)?;
        (state.choices, state.party) = (serde_json::from_str(choices)?, party.unwrap_or_default());
        Ok(())
    }

    /// What the player has set in the game's own menu, and their bests, as JSON.
    pub fn settings(&self) -> Result<String, JsError> {
        Ok(serde_json::to_string(&self.0.borrow().settings)?)
    }

    /// Takes what [`Self::settings`] once gave.
    pub fn restore(&self, settings: &str) -> Result<(), JsError> {
        self.0.borrow_mut().settings = serde_json::from_str(settings)?;
        Ok(())
    }

    /// Makes room for the page's buttons, or stops doing so.
    #[wasm_bindgen(js_name = setCompact)]
    pub fn set_compact(&self, is_compact: bool) {
        self.0.borrow_mut().is_compact = is_compact;
    }

    /// Says whether the page is hidden.
    #[wasm_bindgen(js_name = setHidden)]
    pub fn set_hidden(&self, is_hidden: bool) {
        self.with_play(|play| play.set_background(is_hidden));
    }

    /// Splits the player's cells.
    pub fn split(&self) {
        self.with_play(|play| play.input(Input::Split));
    }

    /// Ejects for as long as the button is held.
    pub fn eject(&self, is_held: bool) {
        self.with_play(|play| play.hold_eject(is_held));
    }

    /// Says a line to the players nearby.
    pub fn say(&self, text: String) {
        self.with_play(|play| play.input(Input::Say(text)));
    }

    /// Opens or closes the menu.
    pub fn menu(&self) {
        self.with_play(Play::toggle_menu);
    }
}

impl Petri {
    fn play(&self, session: Session) -> Result<(), JsError> {
        let mut state = self.0.borrow_mut();
        let entrant = state.preferences.entrant(&state.choices, &state.party);
        state.stage = Stage::Playing(Box::new(Play::new(session, &entrant)?));
        Ok(())
    }

    fn fill(&self, session: &mut Session, most: usize) -> Result<(), JsError> {
        let state = self.0.borrow();
        Ok(state.preferences.fill(session, &state.choices, most)?)
    }

    fn with_play<R>(&self, visit: impl FnOnce(&mut Play) -> R) -> Option<R> {
        let Stage::Playing(play) = &mut self.0.borrow_mut().stage else { return None };
        Some(visit(play))
    }
}

impl eframe::App for Petri {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let State { preferences, settings, stage, is_compact, .. } = &mut *self.0.borrow_mut();
        if !theme::begin_frame(ui.ctx(), preferences.dark) {
            return;
        }
        let Stage::Playing(play) = stage else { return backdrop::show(ui) };
        play.set_compact(*is_compact);
        if play.ui(ui, preferences, settings).is_some() {
            *stage = Stage::Idle;
        }
    }
}
