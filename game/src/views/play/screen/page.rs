//! What the page around the canvas does to a game, and what it reads out.

use serde::Serialize;

use super::{Dialog, Play, death};
use crate::netcode::{Input, Phase, Player};
use crate::session::{Link, Session};
use crate::views::widgets::called;

/// A game in words, for a screen reader.
#[derive(Serialize)]
pub(in crate::views) struct Summary {
    phase: &'static str,
    /// What has last happened to the player.
    news: String,
    mass: String,
    cells: usize,
    place: Option<[f64; 2]>,
    leaders: Vec<Leader>,
    chat: Vec<(f64, String)>,
    /// The regions that this player keeps.
    keeps: usize,
}

#[derive(Serialize)]
struct Leader {
    name: String,
    mass: String,
    own: bool,
}

impl Play {
    pub(in crate::views) fn session(&self) -> &Session {
        &self.session
    }

    pub(in crate::views) fn session_mut(&mut self) -> &mut Session {
        &mut self.session
    }

    pub(in crate::views) fn is_alone(&self) -> bool {
        self.status.population <= 1 && self.player.with(|it, _| it.phase()) == Phase::Alive
    }

    /// Says a line to the player's team, or without one to those nearby.
    pub(in crate::views) fn say_to_team(&self, text: String) {
        self.player.with(|player, _| match player.team() {
            Some(_) => player.say_to_team(&text),
            None => player.input(Input::Say(text)),
        });
    }

    pub(in crate::views) fn input(&self, input: Input) {
        self.player.with(|player, _| player.input(input));
    }

    pub(in crate::views) fn hold_eject(&mut self, is_held: bool) {
        self.controls.hold_eject(is_held);
    }

    pub(in crate::views) fn toggle_menu(&mut self) {
        self.dialog = self.dialog.xor(Some(Dialog::Menu));
    }

    pub(in crate::views) fn set_compact(&mut self, is_compact: bool) {
        self.is_compact = is_compact;
    }

    pub(in crate::views) fn set_background(&self, in_background: bool) {
        self.player.with(|player, _| player.set_background(in_background));
    }

    pub(in crate::views) fn summary(&self) -> Summary {
        let link = self.session.network().link();
        self.player.with(|player, _| {
            let leaders = player.leaderboard().into_iter().map(|it| Leader {
                name: called(&it.profile).to_owned(),
                mass: it.mass.to_string(),
                own: it.own,
            });
            let (phase, news) = describe(player);
            Summary {
                phase: if self.dialog.is_some() { "menu" } else { phase },
                news: if link == Link::Up { news } else { "The connection is lost".to_owned() },
                mass: player.mass().to_string(),
                cells: player.body().cells.len(),
                place: player.body().centre().map(|it| [it.x.round(), it.y.round()]),
                leaders: leaders.collect(),
                chat: self.chat.lines().collect(),
                keeps: player.kept_regions().count(),
            }
        })
    }
}

fn describe(player: &Player) -> (&'static str, String) {
    match player.phase() {
        Phase::Idle | Phase::Spawning => ("spawning", "Finding a safe spot".to_owned()),
        Phase::Alive => ("alive", "You are playing".to_owned()),
        Phase::Dead => {
            ("dead", format!("{}. Enter plays again", death::headline(player.life()).concat()))
        }
        Phase::Spectating => ("spectating", "Spectating".to_owned()),
    }
}
