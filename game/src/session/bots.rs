//! A session's bots.

use namecast::{Context, generate_key};

use super::error::SessionError;
use super::game::Session;
use crate::bots::{Bot, Kind};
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

    pub(super) fn each_bot(&self, mut visit: impl FnMut(&mut Player, &mut Context<'_>)) {
        for bot in &self.bots {
            bot.with(|bot, cx| visit(bot.player_mut(), cx));
        }
    }
}
