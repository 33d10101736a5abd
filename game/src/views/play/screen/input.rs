//! What the pointer, the keys and the dialogs' buttons do.

use eframe::egui::{Key, Ui};

use super::Play;
use crate::netcode::{Input, Phase, Scene, Spawn, Team};
use crate::rules::Extent;
use crate::session::Link;
use crate::views::play::camera::Camera;
use crate::views::play::chat::Audience;
use crate::views::play::death::{self, Next};
use crate::views::play::menu::{self, Dialog, Exit};
use crate::views::preferences::Preferences;
use crate::views::settings::{Action, Keys, Settings};

/// The most seconds that the first life waits for the leaderboard, which tells how full the world is.
const LEADERS_TIMEOUT: f64 = 0.4;

impl Play {
    /// Steers, splits and ejects. While the player is `typing`, the mouse still steers.
    pub(super) fn play(
        &mut self,
        ui: &Ui,
        camera: &Camera,
        scene: &Scene,
        typing: bool,
        settings: &mut Settings,
    ) {
        if self.dialog.is_some() || scene.phase != Phase::Alive {
            return self.controls.pause();
        }
        self.controls.steer(ui, camera, self.is_waiting).into_iter().for_each(|it| self.send(it));
        if typing {
            return;
        }
        let (time, moves) = ui.input(|it| (it.time, self.controls.moves(it, &settings.keys)));
        for input in moves {
            if self.can_split(scene) {
                self.hints.note_input(&input, settings);
            }
            self.cues.note_input(time, &input);
            self.send(input);
        }
    }

    pub(super) fn dialogs(
        &mut self,
        ui: &Ui,
        phase: Phase,
        chosen: &mut Preferences,
        settings: &mut Settings,
    ) -> Option<Exit> {
        if phase == Phase::Idle && self.link != Link::Up {
            return menu::connecting(ui, &self.link);
        }
        match (self.dialog, phase) {
            (Some(_), _) => {
                let game = (&self.session, &self.share);
                return menu::ui(ui, &mut self.dialog, game, (chosen, settings));
            }
            (None, Phase::Idle) => self.start(ui.input(|input| input.time)),
            // The card would hide the winner, and the next round brings everyone back.
            (None, Phase::Dead) if self.modes.shows_result() => {}
            (None, Phase::Dead) => {
                let life = self.player.with(|player, _| player.life().clone());
                let next = death::ui(ui, &life, self.tally.before, self.named_keys(&settings.keys));
                next.into_iter().for_each(|next| self.go_on(next));
            }
            (None, Phase::Spawning | Phase::Alive | Phase::Spectating) => {}
        }
        None
    }

    /// The keys that work over a dialog too.
    pub(super) fn shortcuts(&mut self, ui: &Ui, settings: &mut Settings) {
        let pressed = |action| ui.input(|input| settings.keys.pressed(input, action));
        settings.muted ^= pressed(Action::Mute);
        self.shows_network ^= pressed(Action::Network);
        if ui.input(|input| input.key_pressed(Key::Escape)) {
            self.toggle_menu();
        }
    }

    pub(super) fn game_keys(&mut self, ui: &Ui, phase: Phase, keys: &Keys) {
        // Enter and Space belong to a button that was reached with Tab.
        let has_focus = ui.memory(|memory| memory.focused().is_some());
        let is_free = |action| !has_focus || !matches!(keys.key(action), Key::Enter | Key::Space);
        let pressed = |action| is_free(action) && ui.input(|input| keys.pressed(input, action));
        let is_between_lives = matches!(phase, Phase::Dead | Phase::Spectating);
        if is_between_lives && pressed(Action::Again) {
            self.go_on(Next::Again);
        } else if is_between_lives && pressed(Action::Watch) {
            self.go_on(Next::Watch);
        } else if pressed(Action::Chat) {
            self.chat.open(Audience::Nearby);
        } else if pressed(Action::TeamChat) {
            self.chat.open(self.team_audience());
        }
    }

    pub(in crate::views) fn toggle_menu(&mut self) {
        self.dialog = self.dialog.xor(Some(Dialog::Menu));
    }

    /// Does what the player has chosen between two lives.
    pub(super) fn go_on(&mut self, next: Next) {
        match next {
            Next::Again => self.send(Input::Spawn(self.respawn())),
            Next::Watch => self.player.with(|player, _| match (player.phase(), player.killer()) {
                (Phase::Dead, Some(killer)) => player.watch(killer),
                _ => player.input(Input::Spectate),
            }),
            Next::Leave => self.dialog = Some(Dialog::Leaving(Exit::Lobby)),
        }
    }

    pub(super) fn say(&self, audience: Audience, text: String) {
        match audience {
            Audience::Nearby => self.send(Input::Say(text)),
            Audience::Team => self.player.with(|player, _| player.say_to_team(&text)),
        }
    }

    /// Whom a line to the team goes to. In a world without teams, that is those nearby.
    pub(super) fn team_audience(&self) -> Audience {
        if self.has_teams() { Audience::Team } else { Audience::Nearby }
    }

    pub(super) fn has_teams(&self) -> bool {
        Team::in_mode(self.mode).next().is_some()
    }

    /// Whether the player has a cell that is heavy enough to split, and so to eject.
    pub(super) fn can_split(&self, scene: &Scene) -> bool {
        scene.cells.iter().any(|cell| cell.own && cell.mass >= self.world.rules.split_mass)
    }

    pub(super) fn send(&self, input: Input) {
        self.player.with(|player, _| player.input(input));
    }

    fn start(&mut self, time: f64) {
        let deadline = *self.first_spawn.get_or_insert(time + LEADERS_TIMEOUT);
        if time >= deadline || !self.status.leaders.is_empty() {
            self.go_on(Next::Again);
        }
    }

    /// The leaders are giants, and have grazed off the pellets around them, so where company is
    /// never far, a life begins away from them.
    fn respawn(&self) -> Spawn {
        // Bots that start along with the player are counted before any leaderboard lists them.
        let company = self.status.population.max(self.status.counted);
        match self.world.extent {
            Extent::Bounded(side) if 2 * company >= usize::from(side).pow(2) => Spawn::Anywhere,
            _ => Spawn::NearOthers,
        }
    }
}
