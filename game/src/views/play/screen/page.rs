//! What the page around the canvas does to a game, and what it reads out.

use serde::Serialize;

use super::Play;
use crate::netcode::{Input, Phase, Player, Round, Team};
use crate::session::{Link, Session};
use crate::views::play::{death, hud};
use crate::views::settings::Action;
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
    /// What was said and who ate whom, in the order of their times.
    chat: Vec<(f64, String)>,
    team: Option<&'static str>,
    /// How the round is going, in words that change only with its state.
    round: String,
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
        self.say(self.team_audience(), text);
    }

    pub(in crate::views) fn input(&mut self, input: Input) {
        match input {
            // It takes the way of the key, past the hints and the sounds.
            Input::Split => self.controls.press_split(),
            input => self.send(input),
        }
    }

    pub(in crate::views) fn hold_eject(&mut self, is_held: bool) {
        self.controls.hold_eject(is_held);
    }

    pub(in crate::views) fn set_compact(&mut self, is_compact: bool) {
        self.is_compact = is_compact;
    }

    pub(in crate::views) fn set_background(&self, in_background: bool) {
        self.player.with(|player, _| player.set_background(in_background));
    }

    pub(in crate::views) fn summary(&self) -> Summary {
        let mut chat: Vec<_> = self.kills.lines().chain(self.chat.lines()).collect();
        chat.sort_by(|one, other| one.0.total_cmp(&other.0));
        let link = self.session.network().link();
        self.player.with(|player, _| {
            let leaders = player.leaderboard().into_iter().map(|it| Leader {
                name: called(&it.profile).to_owned(),
                mass: it.mass.to_string(),
                own: it.own,
            });
            let (phase, news) = self.describe(player);
            Summary {
                phase: if self.dialog.is_some() { "menu" } else { phase },
                news: if link == Link::Up { news } else { "The connection is lost".to_owned() },
                mass: player.mass().to_string(),
                cells: player.body().cells.len(),
                place: player.body().centre().map(|it| [it.x.round(), it.y.round()]),
                leaders: leaders.collect(),
                chat,
                team: player.team().map(Team::name),
                round: player.round().map_or_else(String::new, |it| describe_round(&it, player)),
                keeps: player.kept_regions().count(),
            }
        })
    }

    fn describe(&self, player: &Player) -> (&'static str, String) {
        let [again, watch] = [Action::Again, Action::Watch].map(|it| self.keys.name(it));
        match player.phase() {
            Phase::Idle | Phase::Spawning => ("spawning", "Finding a safe spot".to_owned()),
            Phase::Alive if player.is_waiting() => {
                ("alive", "You are playing, and safe until you move".to_owned())
            }
            Phase::Alive => ("alive", "You are playing".to_owned()),
            Phase::Dead => {
                let headline = death::headline(player.life()).concat();
                ("dead", format!("{headline}. {again} plays again, and {watch} watches"))
            }
            Phase::Spectating => {
                let whom = hud::watching(self.status.watched()).concat();
                ("spectating", format!("{whom}. {again} plays again"))
            }
        }
    }
}

fn describe_round(round: &Round, player: &Player) -> String {
    let state = match (&round.winner, round.left.as_secs()) {
        (Some(winner), _) if Some(winner.player) == player.id() => "is over. You win".to_owned(),
        (Some(winner), _) => format!("is over. {} wins", called(&winner.profile)),
        (None, _) if round.is_over => "is over".to_owned(),
        (None, ..15) => "ends within 15 seconds".to_owned(),
        (None, ..60) => "ends within a minute".to_owned(),
        (None, _) => "is under way".to_owned(),
    };
    format!("Round {} {state}", round.number)
}
