//! What can be asked of a player about teams, rounds and its party.

use super::{News, Player};
use crate::netcode::modes::{Party, Round, team_masses};
use crate::netcode::wire::{MAX_CHAT, PlayerId, Team, plain_text};
use crate::rules::{Mass, Mode};

impl Player {
    /// Makes it start each life beside the others who give this `name`, up to 16 of them.
    #[must_use]
    pub fn with_party(mut self, name: &str) -> Self {
        self.config.party = Some(name.to_owned());
        self
    }

    /// How its world is played.
    pub fn mode(&self) -> Mode {
        self.world.mode
    }

    /// Whether it has a new cell that has yet to move, and so can neither eat nor be eaten. The first
    /// cursor that is off the middle ends that. It never waits in a classic world.
    pub fn is_waiting(&self) -> bool {
        self.engine.avatar.is_waiting
    }

    /// Its team, while it runs in a world of teams.
    pub fn team(&self) -> Option<Team> {
        self.id()?.team(self.mode())
    }

    /// The mass of each team, counted among the 30 heaviest players and those nearby.
    pub fn team_masses(&self) -> Vec<(Team, Mass)> {
        team_masses(self.mode(), &self.minimap())
    }

    /// Says a line to its team-mates, wherever they are. The other teams' games do not show it, but
    /// it is no secret from them.
    pub fn say_to_team(&mut self, text: &str) {
        let (from, text) = (self.profile().clone(), plain_text(text, MAX_CHAT));
        if self.team().is_some() && !text.is_empty() {
            self.engine.team_chat.say(text.clone());
            self.engine.notices.report(News::TeamChat { from, text });
        }
    }

    /// The round, in a world of rounds, once it has asked to play or to watch and has found the clock.
    pub fn round(&self) -> Option<Round> {
        self.engine.rounds.status(&self.view())
    }

    /// The other members of its party.
    pub fn party(&self) -> Vec<PlayerId> {
        self.engine.party.iter().flat_map(Party::ids).collect()
    }
}
