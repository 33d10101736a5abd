//! Puts the dish, the panels and the dialogs together, and passes input on to the player.

use eframe::egui::{Align2, Context, Key, Ui, ViewportCommand};
use namecast::{AppHandle, DirectStatus};

use super::arena::Arena;
use super::chat::Chat;
use super::controls::Controls;
use super::menu::{self, Dialog, Exit};
use super::modes::Modes;
use super::network::{self, History};
use super::share::Share;
use super::status::Status;
use super::{death, hud, leaderboard, maps};
use crate::netcode::{Input, Phase, Player, Scene, Spawn};
use crate::rules::{Extent, World};
use crate::session::{Entrant, Link, Session, SessionError};
use crate::views::preferences::Preferences;
use crate::views::settings::Settings;
use crate::views::widgets::pinned;

#[cfg(target_family = "wasm")]
mod page;

/// The room that the page's buttons take above the chat.
const BUTTON_ROW: f32 = 52.0;

pub(in crate::views) struct Play {
    player: AppHandle<Player>,
    world: World,
    status: Status,
    link: Link,
    direct: DirectStatus,
    /// When the status and the link are next looked at, in egui's time.
    next_refresh: f64,
    arena: Arena,
    controls: Controls,
    chat: Chat,
    history: History,
    modes: Modes,
    dialog: Option<Dialog>,
    shows_network: bool,
    /// The screen is small or touched, and the page has put buttons in two of its corners.
    is_compact: bool,
    share: Share,
    session: Session,
}

impl Play {
    pub(in crate::views) fn new(session: Session, entrant: &Entrant) -> Result<Self, SessionError> {
        let player = session.add_entrant(entrant)?;
        let (world, status) = player.with(|it, cx| (it.world().clone(), Status::of(it, cx)));
        let arena = Arena::new(&world.rules, player.with(|it, _| it.mode()));
        Ok(Self {
            player,
            world,
            status,
            link: session.network().link(),
            direct: DirectStatus::default(),
            next_refresh: 0.0,
            arena,
            controls: Controls::default(),
            chat: Chat::default(),
            history: History::default(),
            modes: Modes::default(),
            dialog: None,
            shows_network: false,
            is_compact: false,
            share: Share::of(&session),
            session,
        })
    }

    /// Holds the first life back until the host has had the chance to copy the invite.
    pub(in crate::views) fn showing_invite(mut self) -> Self {
        self.dialog = Some(Dialog::Invite);
        self
    }

    /// Whether the player has yet to get into the game.
    pub(in crate::views) fn is_joining(&self) -> bool {
        self.link != Link::Up && self.player.with(|player, _| player.phase()) == Phase::Idle
    }

    /// Asks first, if the window is being closed on players who depend on this one.
    pub(in crate::views) fn guard_closing(&mut self, ctx: &Context) {
        if ctx.input(|input| input.viewport().close_requested())
            && self.dialog != Some(Dialog::Leaving(Exit::Window))
            && self.session.network().dependants() > 0
        {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            self.dialog = Some(Dialog::Leaving(Exit::Window));
        }
    }

    /// Returns where to go, once the player leaves.
    pub(in crate::views) fn ui(
        &mut self,
        ui: &Ui,
        chosen: &mut Preferences,
        settings: &mut Settings,
    ) -> Option<Exit> {
        settings.apply(ui.ctx());
        let scene = self.refresh(ui.input(|input| input.time));
        let camera = self.arena.show(ui, &scene);
        self.modes.show(ui, &camera, self.is_compact);
        let typing = self.chat.is_open();
        let mut inputs = Vec::new();

        if !typing && ui.input(|input| input.key_pressed(Key::Escape)) {
            self.dialog = self.dialog.xor(Some(Dialog::Menu));
        }
        self.shows_network ^= ui.input(|input| input.key_pressed(Key::F3));
        if self.shows_network {
            network::overlay(ui, &camera, &self.status.regions);
            network::panel(ui, &self.status, &self.history, &self.direct, scene.view);
        }
        let playing = self.dialog.is_none() && scene.phase != Phase::Dead;
        inputs.extend(self.panels(ui, &scene, playing));
        if playing && scene.phase == Phase::Alive {
            inputs.extend(self.controls.read(ui, &camera, typing));
        }
        let exit = self.dialogs(ui, scene.phase, chosen, &mut inputs);
        self.player.with(|player, _| inputs.into_iter().for_each(|input| player.input(input)));
        exit
    }

    fn refresh(&mut self, time: f64) -> Scene {
        if time >= self.next_refresh {
            self.next_refresh = time + Status::INTERVAL;
            self.link = self.session.network().link();
            self.direct = self.session.network().direct();
            self.history.sample(time, self.session.network());
            self.player.with(|player, cx| {
                self.status = Status::of(player, cx);
                self.modes.refresh(player);
                self.chat.hear(time, player.take_notices());
                self.chat.warn_once(time, player.needs_newer());
            });
        }
        self.player.with(|player, cx| player.scene(cx.now()))
    }

    fn panels(&mut self, ui: &Ui, scene: &Scene, playing: bool) -> Vec<Input> {
        let (map, side, chat, banner) = if self.is_compact {
            pinned(ui, Align2::RIGHT_TOP, |ui| leaderboard::short(ui, &self.status));
            (Align2::LEFT_BOTTOM, 72.0, Align2::LEFT_TOP, Align2::CENTER_CENTER)
        } else {
            // Eleven rows and the minimap do not fit the lowest window.
            let is_low = ui.ctx().content_rect().height() < 510.0;
            let board = if is_low { leaderboard::short } else { leaderboard::full };
            pinned(ui, Align2::RIGHT_TOP, |ui| board(ui, &self.status));
            (Align2::RIGHT_BOTTOM, 150.0, Align2::LEFT_BOTTOM, Align2::CENTER_TOP)
        };
        pinned(ui, map, |ui| maps::minimap(ui, &self.world, scene.view, &self.status, side));
        if scene.phase != Phase::Idle {
            pinned(ui, banner, |ui| hud::banner(ui, scene.phase, &self.link, &self.direct));
        }
        let pressed = pinned(ui, Align2::CENTER_BOTTOM, |ui| hud::footer(ui, scene, &self.world));
        let hint = match scene.phase {
            _ if self.is_compact => None,
            Phase::Alive => Some("Space splits · W ejects · Enter chats · Esc menu · F3 network"),
            _ => Some("Enter chats · Esc menu · F3 network"),
        };
        let said = pinned(ui, chat, |ui| {
            ui.add_space(if self.is_compact { BUTTON_ROW } else { 0.0 });
            self.chat.ui(ui, playing, hint)
        });
        pressed.into_iter().chain(said.map(Input::Say)).collect()
    }

    fn dialogs(
        &mut self,
        ui: &Ui,
        phase: Phase,
        chosen: &mut Preferences,
        inputs: &mut Vec<Input>,
    ) -> Option<Exit> {
        if phase == Phase::Idle && self.link != Link::Up {
            return menu::connecting(ui, &self.link);
        }
        match (self.dialog, phase) {
            (Some(_), _) => {
                return menu::ui(ui, &mut self.dialog, (&self.session, &self.share), chosen);
            }
            (None, Phase::Idle) => inputs.push(Input::Spawn(Spawn::NearOthers)),
            (None, Phase::Dead) => {
                match death::ui(ui, &self.player.with(|it, _| it.life().clone())) {
                    Some(death::Next::Again) => inputs.push(Input::Spawn(self.respawn())),
                    Some(death::Next::Spectate) => inputs.push(Input::Spectate),
                    Some(death::Next::Leave) => self.dialog = Some(Dialog::Leaving(Exit::Lobby)),
                    None => {}
                }
            }
            (None, Phase::Spawning | Phase::Alive | Phase::Spectating) => {}
        }
        None
    }

    /// Around the leaders the pellets are grazed off, so where company is never far, a new life
    /// begins away from them.
    fn respawn(&self) -> Spawn {
        match self.world.extent {
            Extent::Bounded(side) if 2 * self.status.population >= usize::from(side).pow(2) => {
                Spawn::Anywhere
            }
            _ => Spawn::NearOthers,
        }
    }
}

impl Drop for Play {
    fn drop(&mut self) {
        self.player.with(Player::leave);
    }
}
