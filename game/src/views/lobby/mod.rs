//! The screens before a game.

mod home;
mod host;
mod join;
mod worlds;

use eframe::egui::{Key, Ui};

use super::backdrop;
use super::play::Play;
use super::preferences::Preferences;
use super::widgets::{card, note, problem, secondary};
use crate::bots::Kind;
use crate::session::{Invite, Network, NetworkOptions, Reach, Session};
use home::Action;
use host::Host;
use join::Join;
use worlds::WorldChoice;

#[derive(Default)]
pub(super) struct Lobby {
    page: Page,
    world: WorldChoice,
    pub(super) options: NetworkOptions,
    /// Why the last game did not start.
    problem: Option<String>,
}

#[derive(Default)]
enum Page {
    #[default]
    Home,
    Join(Box<Join>),
    Host(Box<Host>),
}

impl Lobby {
    /// Returns the game, once the player has started one.
    pub(super) fn ui(&mut self, ui: &Ui, preferences: &mut Preferences) -> Option<Play> {
        backdrop::show(ui);
        let width = match self.page {
            Page::Home if home::is_low(ui) => 760.0,
            Page::Host(_) => 450.0,
            Page::Home | Page::Join(_) => 400.0,
        };
        card(ui, "lobby", width, |ui| {
            let play = self.page(ui, preferences).unwrap_or_else(|error| {
                tracing::debug!(%error, "a game did not start");
                self.problem = Some(error.to_string());
                None
            });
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

    fn page(&mut self, ui: &mut Ui, preferences: &mut Preferences) -> anyhow::Result<Option<Play>> {
        let entrant = preferences.entrant();
        let play = |session| Play::new(session, &entrant);
        let play = match &mut self.page {
            Page::Join(join) => join.ui(ui, &mut self.world, &mut self.options.direct)?.map(play),
            Page::Host(host) => {
                let session = host.ui(ui, &mut self.world, preferences, &mut self.options)?;
                session.map(|session| play(session).map(Play::showing_invite))
            }
            Page::Home => {
                let action = home::ui(ui, &mut self.world, preferences);
                match action {
                    Some(Action::Join) => self.turn_to(Page::Join(Box::default())),
                    Some(Action::Host) => self.turn_to(Page::Host(Box::default())),
                    Some(Action::Bots) | None => {}
                }
                let bots =
                    (action == Some(Action::Bots)).then(|| self.against_bots(preferences.bots));
                bots.transpose()?.map(|session| Play::new(session, &preferences.entrant()))
            }
        };
        Ok(play.transpose()?)
    }

    fn against_bots(&self, bots: usize) -> anyhow::Result<Session> {
        let invite = Invite::open(self.world.world());
        let mut session = Session::new(Network::start(Reach::default())?, invite);
        session.add_bots(bots, Kind::Hunter)?;
        Ok(session)
    }

    fn turn_to(&mut self, page: Page) {
        (self.page, self.problem) = (page, None);
    }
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
