//! A session's bots.

use namecast::{Context, generate_key};

use super::error::SessionError;
use super::game::Session;
use crate::bots::{Bot, Kind, Strength};
use crate::netcode::{Player, PlayerId, Spawn};

pub(super) type Bots = Vec<namecast::AppHandle<Bot>>;

impl Session {
    /// Adds `count` bots, each under a new key.
    pub fn add_bots(&mut self, count: usize, kind: Kind) -> Result<(), SessionError> {
        // Two processes' bots should not all be namesakes.
        let first = usize::from(self.network.node.key().as_bytes()[0]) + self.bots.len();
        for number in first..first + count {
            let key = generate_key();
            let seed = PlayerId::of(&key.public()).bits();
            let spawn =
                if self.bots.len().is_multiple_of(4) { Spawn::NearOthers } else { Spawn::Anywhere };
            let bot = Bot::new(self.player(Bot::profile(number))?, kind, spawn, seed);
            self.bots.push(self.network.node.spawn(key, bot)?);
        }
        Ok(())
    }

    /// Adds `count` hunters of `strength`, or else of all strengths.
    pub fn add_hunters(
        &mut self,
        count: usize,
        strength: Option<Strength>,
    ) -> Result<(), SessionError> {
        for number in self.bots.len()..self.bots.len() + count {
            let key = generate_key();
            let seed = PlayerId::of(&key.public()).bits();
            let strength = strength.unwrap_or(Strength::ALL[number % Strength::ALL.len()]);
            let bot =
                Bot::hunter(self.player(Bot::profile(number))?, strength, Spawn::Anywhere, seed);
            self.bots.push(self.network.node.spawn(key, bot)?);
        }
        Ok(())
    }

    /// Fills the world up to `players` with hunters of `strength`, or else of all strengths.
    pub fn fill(&mut self, players: usize, strength: Option<Strength>) -> Result<(), SessionError> {
        self.add_hunters(players.saturating_sub(1), strength)
    }

    pub(super) fn each_bot(&self, mut visit: impl FnMut(&mut Player, &mut Context<'_>)) {
        for bot in &self.bots {
            bot.with(|bot, cx| visit(bot.player_mut(), cx));
        }
    }
}
