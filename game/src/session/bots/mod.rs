//! A session's bots: those that stay, and those that fill the places which people leave empty.

mod census;
mod names;
mod seats;
#[cfg(all(test, feature = "native"))]
mod tests;

use namecast::{AppHandle, Context, Keypair, generate_key};
use tracing::warn;

use self::census::Census;
use self::seats::{SeatedBot, Seats, team_count, team_index};
use super::error::SessionError;
use super::game::Session;
use super::invite::Invite;
use super::network::Network;
use crate::bots::{Bot, Kind, Strength};
use crate::netcode::{Colour, Player, PlayerId, Profile, Spawn, Team};

/// A new bot's colour is unlike those of this many before it. More leave no hue that stands out.
const DISTINCT_COLOURS: usize = 32;

pub(super) struct Bots {
    running: Vec<AppHandle<SeatedBot>>,
    colours: Vec<Colour>,
    /// How many of them fill.
    filling: usize,
    seats: Seats,
    /// `None` if the node had stopped, in which case no player can be added either.
    census: Option<AppHandle<Census>>,
}

/// Whether a bot stays, or gives way to people.
type Seating = fn(Bot, Seats) -> SeatedBot;

impl Bots {
    pub(super) fn new(network: &Network, invite: &Invite) -> Self {
        let seats = Seats::default();
        let census = network.node.spawn(generate_key(), Census::new(invite, seats.clone())).ok();
        Self { running: Vec::new(), colours: Vec::new(), filling: 0, seats, census }
    }

    /// How many are not sitting out.
    pub(super) fn playing(&self) -> usize {
        self.running.iter().filter(|bot| bot.with(|bot, _| bot.is_playing())).count()
    }

    /// Takes this process's players out of the count.
    pub(super) fn leave_census(&self) {
        self.census.iter().for_each(|census| census.with(Census::leave));
    }

    fn with_census<R: Default>(&self, visit: impl FnOnce(&mut Census) -> R) -> R {
        self.census.as_ref().map(|it| it.with(|census, _| visit(census))).unwrap_or_default()
    }
}

impl Session {
    /// The most players that it [fills](Self::fill) a world up to.
    pub const MAX_FILL: usize = 1000;

    /// Adds `count` bots, each under a new key. They never leave.
    pub fn add_bots(&mut self, count: usize, kind: Kind) -> Result<(), SessionError> {
        match kind {
            Kind::Hunter => self.add_hunters(count, Some(Strength::Normal)),
            Kind::Walker => (0..count).try_for_each(|_| self.add_permanent(None)),
        }
    }

    /// The same, for hunters of `strength`, or else of a mix of strengths.
    pub fn add_hunters(
        &mut self,
        count: usize,
        strength: Option<Strength>,
    ) -> Result<(), SessionError> {
        (0..count).try_for_each(|_| self.add_permanent(Some(self.next_strength(strength))))
    }

    /// Keeps the world at `players`, people included, with hunters of `strength` or else of a mix.
    /// They make room as people arrive, and come back as people leave.
    ///
    /// If several processes ask, one of them does it, for the highest number. Another call changes
    /// the number, and the strength only of the bots that it has to add.
    pub fn fill(&mut self, players: usize, strength: Option<Strength>) -> Result<(), SessionError> {
        if players > Self::MAX_FILL {
            warn!("a world is filled up to {} players at most", Self::MAX_FILL);
        }
        let (players, teams) = (players.min(Self::MAX_FILL), team_count(self.definition().mode()));
        // A bot cannot change its team, so each team needs enough for an empty world.
        while self.bots.filling < players.next_multiple_of(teams) {
            let key = self.key_in(self.bots.filling % teams);
            self.add_bot(key, Some(self.next_strength(strength)), SeatedBot::filling)?;
            self.bots.filling += 1;
        }
        self.bots.with_census(|census| census.set_target(players as u16));
        Ok(())
    }

    /// Tells its bots that the page is hidden, or no longer.
    #[cfg(target_family = "wasm")]
    pub(crate) fn set_background(&self, in_background: bool) {
        self.each_bot(|bot, _| bot.set_background(in_background));
    }

    /// How many are playing at the least. It counts those far away only while the world is filled.
    #[cfg(any(feature = "window", feature = "browser"))]
    pub(crate) fn population(&self) -> usize {
        self.bots.with_census(|census| census.population())
    }

    pub(super) fn each_bot(&self, mut visit: impl FnMut(&mut Player, &mut Context<'_>)) {
        for bot in &self.bots.running {
            bot.with(|seated, cx| visit(seated.bot.player_mut(), cx));
        }
    }

    /// Counts a player who takes a place from the filling bots, until the session ends.
    pub(super) fn count_in(&self, player: PlayerId) {
        let team = team_index(player, self.definition().mode());
        self.bots.with_census(|census| census.add_player(team));
    }

    /// The team that most needs a player, unless none is known to have any.
    pub(super) fn smallest_team(&self) -> Option<Team> {
        let index = self.bots.with_census(|census| census.smallest_team())?;
        Team::in_mode(self.definition().mode()).nth(index)
    }

    fn next_strength(&self, chosen: Option<Strength>) -> Strength {
        chosen.unwrap_or(Strength::mixed(self.bots.running.len()))
    }

    fn key_in(&self, team: usize) -> Keypair {
        loop {
            let key = generate_key();
            if team_index(PlayerId::of(&key.public()), self.definition().mode()) == team {
                return key;
            }
        }
    }

    fn add_permanent(&mut self, strength: Option<Strength>) -> Result<(), SessionError> {
        let team = self.bots.with_census(|census| census.smallest_team());
        let key = team.map_or_else(generate_key, |team| self.key_in(team));
        let id = PlayerId::of(&key.public());
        self.add_bot(key, strength, SeatedBot::permanent).map(|()| self.count_in(id))
    }

    /// Adds a hunter of `strength`, or else a walker.
    fn add_bot(
        &mut self,
        key: Keypair,
        strength: Option<Strength>,
        seating: Seating,
    ) -> Result<(), SessionError> {
        let (number, seed) = (self.bots.running.len(), PlayerId::of(&key.public()).bits());
        let name = names::name(PlayerId::of(&self.network.node.key()).bits(), number, strength);
        let recent = &self.bots.colours[number.saturating_sub(DISTINCT_COLOURS)..];
        let colour = Colour::unlike(recent, &mut fastrand::Rng::with_seed(seed));
        let player = self.player(Profile::new(&name, colour))?.with_changing_colour();
        let spawn = if number.is_multiple_of(4) { Spawn::NearOthers } else { Spawn::Anywhere };
        let bot = match strength {
            Some(strength) => Bot::hunter(player, strength, spawn, seed),
            None => Bot::new(player, Kind::Walker, spawn, seed),
        };
        let handle = self.network.node.spawn(key, seating(bot, self.bots.seats.clone()))?;
        self.bots.running.push(handle);
        self.bots.colours.push(colour);
        Ok(())
    }
}
