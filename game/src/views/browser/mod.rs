//! The game on a page's canvas. The page, in `game/web`, calls all that is here.

mod state;
mod visit;

use std::cell::RefCell;
use std::rc::Rc;

use eframe::egui::Ui;
use eframe::web_sys::HtmlCanvasElement;
use wasm_bindgen::prelude::*;

use self::state::{Stage, State};
use self::visit::Visit;
use super::choices::{Named, PresetName};
use super::play::{Play, enable_sound};
use super::shapes::skins;
use super::widgets;
use crate::netcode::{Input, PlayerId};
use crate::session::{Network, Reach, Session};

/// A canvas that shows a game, or the lobby's backdrop.
#[wasm_bindgen]
#[derive(Clone, Default)]
pub struct Petri(Rc<RefCell<State>>);

#[wasm_bindgen]
impl Petri {
    /// Starts to draw on `canvas`. It fails without WebGL.
    pub async fn start(canvas: HtmlCanvasElement) -> Result<Petri, JsValue> {
        enable_sound();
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
        let (session, is_empty) = visit.enter(id)?;
        Ok(self.0.borrow_mut().play_shared(session, is_empty)?)
    }

    /// Starts a game that stays on this page, in the preset called `world` or else the default.
    #[wasm_bindgen(js_name = playBots)]
    pub async fn play_bots(&self, world: String) -> Result<(), JsError> {
        let world = PresetName::all().find(|preset| preset.name() == world);
        let network = Network::start(Reach::default(), None).await?;
        let session = Session::new(network, world.unwrap_or_default().definition().into());
        Ok(self.0.borrow_mut().play_bots(session)?)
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

    /// The controls in a line.
    pub fn help(&self) -> String {
        widgets::help(&self.0.borrow().settings.keys)
    }

    /// The name of each skin, by its number.
    pub fn skins(&self) -> Vec<String> {
        (0..PlayerId::SKINS).map(|skin| skins::name(skin).to_owned()).collect()
    }

    /// Whether the canvas shows the settings between games. Their Back button ends that.
    #[wasm_bindgen(getter = showsSettings)]
    pub fn shows_settings(&self) -> bool {
        self.0.borrow().shows_settings
    }

    /// Opens or closes the settings.
    #[wasm_bindgen(setter = showsSettings)]
    pub fn set_shows_settings(&self, is_shown: bool) {
        self.0.borrow_mut().shows_settings = is_shown;
    }

    /// Makes room for the page's buttons, or stops doing so.
    #[wasm_bindgen(js_name = setCompact)]
    pub fn set_compact(&self, is_compact: bool) {
        self.0.borrow_mut().is_compact = is_compact;
    }

    /// Says whether the page is hidden.
    #[wasm_bindgen(js_name = setHidden)]
    pub fn set_hidden(&self, is_hidden: bool) {
        self.with_play(|play| {
            play.set_background(is_hidden);
            play.session().set_background(is_hidden);
        });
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

    /// Says a line to the player's team.
    #[wasm_bindgen(js_name = sayToTeam)]
    pub fn say_to_team(&self, text: String) {
        self.with_play(|play| play.say_to_team(text));
    }

    /// Opens or closes the menu.
    pub fn menu(&self) {
        self.with_play(Play::toggle_menu);
    }
}

impl Petri {
    fn with_play<R>(&self, visit: impl FnOnce(&mut Play) -> R) -> Option<R> {
        let Stage::Playing(play) = &mut self.0.borrow_mut().stage else { return None };
        Some(visit(play))
    }
}

impl eframe::App for Petri {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.0.borrow_mut().ui(ui);
    }
}
