//! Puts the dish, the panels and the dialogs together, and passes input on to the player.

mod input;
#[cfg(target_family = "wasm")]
mod page;
mod panels;

use eframe::egui::{Context, Ui, ViewportCommand};
use namecast::{AppHandle, DirectStatus};

use super::arena::Arena;
use super::chat::{self, Chat};
use super::controls::Controls;
use super::death::Tally;
use super::hints::Hints;
use super::kill_feed::KillFeed;
use super::menu::{Dialog, Exit};
use super::modes::Modes;
use super::network::History;
use super::share::Share;
use super::sound::{self, Cues, Sound};
use super::status::Status;
use crate::netcode::{Phase, Player, Scene};
use crate::rules::{Mode, World};
use crate::session::{Entrant, Link, Session, SessionError};
use crate::views::preferences::Preferences;
use crate::views::settings::Settings;

pub(in crate::views) struct Play {
    player: AppHandle<Player>,
    world: World,
    mode: Mode,
    status: Status,
    link: Link,
    direct: DirectStatus,
    /// When the status and the link are next looked at, in egui's time.
    next_refresh: f64,
    arena: Arena,
    controls: Controls,
    chat: Chat,
    kills: KillFeed,
    hints: Hints,
    cues: Cues,
    tally: Tally,
    history: History,
    modes: Modes,
    dialog: Option<Dialog>,
    shows_network: bool,
    /// The player's cell is new, and safe until it moves.
    is_waiting: bool,
    /// The screen is small or touched, and the page has put buttons in two of its corners.
    is_compact: bool,
    /// The keys that the summary names.
    #[cfg(target_family = "wasm")]
    keys: crate::views::settings::Keys,
    /// When the first life starts at the latest.
    first_spawn: Option<f64>,
    share: Share,
    session: Session,
}

impl Play {
    pub(in crate::views) fn new(session: Session, entrant: &Entrant) -> Result<Self, SessionError> {
        let player = session.add_entrant(entrant)?;
        let (world, status) = player.with(|it, cx| (it.world().clone(), Status::of(it, cx)));
        let mode = player.with(|it, _| it.mode());
        let arena = Arena::new(&world.rules, mode);
        Ok(Self {
            player,
            world,
            mode,
            status,
            link: session.network().link(),
            direct: DirectStatus::default(),
            next_refresh: 0.0,
            arena,
            controls: Controls::default(),
            chat: Chat::default(),
            kills: KillFeed::default(),
            hints: Hints::default(),
            cues: Cues::default(),
            tally: Tally::default(),
            history: History::default(),
            modes: Modes::default(),
            dialog: None,
            shows_network: false,
            is_waiting: false,
            is_compact: false,
            #[cfg(target_family = "wasm")]
            keys: Default::default(),
            first_spawn: None,
            share: Share::of(&session, entrant.party.as_deref()),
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
        let scene = self.refresh(ui, settings);
        let camera = self.arena.show(ui, &scene);
        let (typing, had_dialog) = (self.chat.is_open(), self.dialog.is_some());
        self.panels(ui, &camera, &scene, settings);
        self.play(ui, &camera, &scene, typing, settings);
        let exit = self.dialogs(ui, scene.phase, chosen, settings);
        // After the dialogs, since the settings may be waiting for any key.
        if !typing {
            self.shortcuts(ui, settings);
        }
        if !typing && !had_dialog {
            self.game_keys(ui, scene.phase, &settings.keys);
        }
        exit
    }

    /// Takes in what has happened since the last frame.
    fn refresh(&mut self, ui: &Ui, settings: &mut Settings) -> Scene {
        let time = ui.input(|input| input.time);
        let is_due = time >= self.next_refresh;
        let round_sound = if is_due { self.refresh_status(time, settings) } else { None };
        let scene = self.player.with(|player, cx| {
            self.is_waiting = player.is_waiting();
            player.scene(cx.now())
        });
        let sounds = [round_sound, self.cues.of_scene(time, &scene, &self.world.rules)];
        for sound in sounds.into_iter().flatten().filter(|_| !settings.muted) {
            sound::play(ui.ctx(), sound);
        }
        scene
    }

    /// Returns any sound that the round calls for.
    fn refresh_status(&mut self, time: f64, settings: &mut Settings) -> Option<Sound> {
        self.next_refresh = time + Status::INTERVAL;
        #[cfg(target_family = "wasm")]
        self.keys.clone_from(&settings.keys);
        self.link = self.session.network().link();
        self.direct = self.session.network().direct();
        self.history.sample(time, self.session.network());
        self.chat.warn_once(time, self.session.recording_error());
        let counted = self.session.population();
        self.player.with(|player, cx| {
            self.status = Status { counted, ..Status::of(player, cx) };
            self.modes.refresh(player);
            self.tally.count(player.phase(), player.life(), &mut settings.bests);
            self.chat.hear(time, player.take_notices());
            self.chat.warn_once(time, player.needs_newer().map(chat::ignored));
            for news in player.take_news() {
                self.kills.hear(time, &news, player.id());
                self.chat.hear_team(time, news);
            }
            self.cues.of_round(player.round().as_ref(), player.id())
        })
    }
}

impl Drop for Play {
    fn drop(&mut self) {
        self.player.with(Player::leave);
    }
}
