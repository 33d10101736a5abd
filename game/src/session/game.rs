//! The players of one process, in one world.

use std::collections::BTreeSet;

use namecast::payload::NeedsNewer;
use namecast::{AppHandle, Keypair, Topic, generate_key};
use serde::Serialize;

use super::bots::Bots;
use super::directory;
use super::entrant::Entrant;
use super::error::SessionError;
use super::invite::Invite;
use super::network::Network;
use super::page::Page;
use super::recording::Recording;
use crate::netcode::{Colour, Player, PlayerId, Profile};
use crate::rules::WorldDefinition;

/// A game under way. Dropping it says goodbye for its bots.
pub struct Session {
    pub(super) bots: Bots,
    pub(super) recording: Recording,
    listing: Option<Topic>,
    invite: Invite,
    pub(super) network: Network,
}

/// What a session's bots have done, and what it cost.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Report {
    /// The bots, but for those that are sitting out to make room.
    pub players: usize,
    /// The distinct players of other processes that any bot has seen.
    pub remote_players_seen: usize,
    /// Others' snapshots that kept to the rules.
    pub snapshots_verified: u64,
    /// Others' snapshots that did not.
    pub snapshots_rejected: u64,
    /// Pellets granted to the bots.
    pub pellets_eaten: u64,
    /// Cells granted to the bots.
    pub cells_eaten: u64,
    /// Bytes written to sockets.
    pub bytes_sent: u64,
    /// Bytes read from sockets.
    pub bytes_received: u64,
}

impl Session {
    /// Enters the world of `invite` by way of `network`, with no players yet.
    pub fn new(network: Network, invite: Invite) -> Self {
        let addresses = network.addresses().into_iter().take(Invite::MAX_ADDRESSES);
        let addresses = addresses.map(|address| address.to_string()).collect();
        let invite = Invite { addresses, lan: network.reach().lan, ..invite };
        Self {
            bots: Bots::new(&network, &invite),
            recording: Recording::default(),
            listing: None,
            invite,
            network,
        }
    }

    /// Lists the world for those who browse the LAN or dial this node's network. A private world
    /// stays unlisted.
    pub fn offer(&mut self) -> Result<(), SessionError> {
        if self.invite.gate.is_none() {
            #[cfg(not(target_family = "wasm"))]
            self.network.node.offer(&Invite::from(self.invite.world.clone()).to_string())?;
            self.listing = Some(directory::offer(&self.network, &self.invite.world)?);
        }
        Ok(())
    }

    /// Logs a hint if the hosts that it has dialled all play in other worlds.
    #[cfg(not(target_family = "wasm"))]
    pub fn mention_other_worlds(&self) -> Result<(), SessionError> {
        directory::mention_others(&self.network, self.invite.world.clone())
    }

    /// Adds a player under a new key, for a person to steer.
    pub fn add_player(&self, profile: Profile) -> Result<AppHandle<Player>, SessionError> {
        self.start_person(generate_key(), self.player(profile)?)
    }

    /// The same, with what the person has chosen.
    pub fn add_entrant(&self, entrant: &Entrant) -> Result<AppHandle<Player>, SessionError> {
        let team = entrant.team.or_else(|| self.smallest_team());
        let key = Entrant { team, ..entrant.clone() }.key(self.invite.world.mode());
        // Its own bots may have started too lately to be listed anywhere.
        let mut taken = Vec::new();
        self.each_bot(|bot, _| taken.push(bot.profile().colour()));
        let mut rng = fastrand::Rng::with_seed(PlayerId::of(&key.public()).bits());
        let colour = entrant.colour.unwrap_or_else(|| Colour::unlike(&taken, &mut rng));
        let mut player = self.player(Profile::new(&entrant.name, colour))?;
        if entrant.colour.is_none() {
            player = player.with_changing_colour();
        }
        player = entrant.party.iter().fold(player, |player, name| player.with_party(name));
        self.start_person(key, player)
    }

    /// Its world.
    pub fn definition(&self) -> &WorldDefinition {
        &self.invite.world
    }

    /// Its node.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// What brings a friend here, unless nothing can reach this game.
    pub fn invite(&self) -> Option<&Invite> {
        Some(&self.invite).filter(|invite| invite.lan || !invite.addresses.is_empty())
    }

    /// Whether its [link](Self::link) works only on this machine.
    pub fn is_link_local(&self) -> bool {
        self.network.page.as_ref().is_some_and(Page::is_local)
    }

    /// What brings a friend here in a browser, if this game or its relay serves the page.
    pub fn link(&self) -> Option<String> {
        let page = self.network.page.as_ref()?;
        let peers = self.network.reach().peers.iter();
        let others = peers.filter(|peer| peer.is_websocket() && *peer != page.relay());
        // Opening the link adds the page's own relay.
        let addresses = others.take(Invite::MAX_ADDRESSES - 1).map(ToString::to_string).collect();
        let invite = Invite { addresses, lan: false, ..self.invite.clone() };
        Some(format!("{}#{invite}", page.url()))
    }

    /// How many players of other processes are now on any bot's minimap or leaderboard.
    pub fn remote_players(&self) -> usize {
        let (mut own, mut known) = (BTreeSet::new(), BTreeSet::new());
        self.each_bot(|bot, _| {
            own.extend(bot.id());
            known.extend(bot.minimap().iter().chain(&bot.leaderboard()).map(|it| it.player));
        });
        known.difference(&own).count()
    }

    /// The error to show, once a bot has ignored a message from a later version.
    pub fn needs_newer(&self) -> Option<NeedsNewer> {
        let mut error = None;
        self.each_bot(|bot, _| error = error.or(bot.needs_newer()));
        error
    }

    /// The totals so far.
    pub fn report(&self) -> Report {
        let (here, traffic) = (PlayerId::of(&self.network.node.key()), self.network.node.traffic());
        let mut report = Report {
            players: self.bots.playing(),
            bytes_sent: traffic.sent,
            bytes_received: traffic.received,
            ..Report::default()
        };
        let mut seen = BTreeSet::new();
        self.each_bot(|bot, _| {
            let counters = bot.counters();
            report.snapshots_verified += counters.snapshots_verified;
            report.snapshots_rejected += counters.snapshots_rejected;
            report.pellets_eaten += counters.pellets_eaten;
            report.cells_eaten += counters.cells_eaten;
            seen.extend(bot.players_seen().filter(|&(_, node)| node != here));
        });
        Report { remote_players_seen: seen.len(), ..report }
    }

    fn start_person(
        &self,
        key: Keypair,
        player: Player,
    ) -> Result<AppHandle<Player>, SessionError> {
        self.count_in(PlayerId::of(&key.public()));
        Ok(self.network.node.spawn(key, player)?)
    }

    pub(super) fn player(&self, profile: Profile) -> Result<Player, SessionError> {
        let player = Player::in_world(self.invite.world.clone(), profile)?;
        // A page may be closed or frozen at any time, so any app is a better keeper.
        #[cfg(target_family = "wasm")]
        let player = player.with_capacity(0);
        Ok(self.recording.attach(self.invite.gate.iter().cloned().fold(player, Player::with_gate)))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.each_bot(Player::leave);
        self.bots.leave_census();
    }
}
