//! What a player can tell of itself, of the others and of the network.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use namecast::payload::NeedsNewer;
use namecast::{Context, Instant, PublicKey};

use super::Player;
use crate::netcode::board::PLACES;
use crate::netcode::identity::{PlayerId, Profile};
use crate::netcode::journal::Record;
use crate::netcode::scene::{Counters, FeedStatus, Life, Notice, Phase, RegionStatus, Standing};
use crate::netcode::site::Site;
use crate::netcode::sites::{BUFFER, NEAR};
use crate::rules::{Extent, Mass, Region};

impl Player {
    /// What it is doing.
    pub fn phase(&self) -> Phase {
        self.stage.phase()
    }

    /// The story of its current or last life.
    pub fn life(&self) -> &Life {
        &self.avatar.life
    }

    /// Its totals.
    pub fn counters(&self) -> Counters {
        self.avatar.counters
    }

    /// The error to show, once it has ignored a message from a later version.
    pub fn needs_newer(&self) -> Option<NeedsNewer> {
        self.needs_newer
    }

    /// Takes what has yet to be told.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.notices.drain(..).collect()
    }

    /// Takes the records made since the last call, with their times on its node's clock.
    pub fn take_journal(&mut self) -> Vec<(Instant, Record)> {
        self.avatar.journal.take()
    }

    /// The first 1,024 players that were ever near, each with the start of its node's key.
    pub fn players_seen(&self) -> impl Iterator<Item = (PublicKey, PlayerId)> {
        self.seen.iter().map(|(&player, &node)| (player, node))
    }

    /// The ten heaviest, first to last.
    pub fn leaderboard(&self) -> Vec<Standing> {
        let mut standings = self.minimap();
        standings.sort_by_key(|standing| Reverse(standing.mass));
        standings.truncate(PLACES);
        standings
    }

    /// Every player whose place is known: those nearby, and the leaders where they last wrote.
    pub fn minimap(&self) -> Vec<Standing> {
        let Some(seat) = &self.seat else { return Vec::new() };
        let mut nearby = BTreeMap::new();
        for cell in self.cells_in(seat.time_of(self.avatar.tick), self.world.bounds()) {
            let (player, own, profile, position) =
                (cell.owner, cell.own, cell.profile, cell.position);
            let first = Standing { player, own, profile, mass: Mass::ZERO, position };
            nearby.entry(player).or_insert(first).mass += cell.mass;
        }
        for (key, score) in self.board.ranking() {
            let (player, profile) = (PlayerId::of(key), score.card.profile.clone());
            // A snapshot is newer than a score, even when it is too old to draw.
            let heard = self.peers.track(player).map(|track| &track.snapshot);
            let (mass, at) = heard.map_or((score.mass, score.at), |it| (it.body().mass(), it.eye));
            if mass > Mass::ZERO {
                let listed = Standing { player, own: false, profile, mass, position: at.point() };
                nearby.entry(player).or_insert(listed);
            }
        }
        nearby.into_values().collect()
    }

    /// About how many are playing. In a large world, that is a guess from the regions nearby.
    pub fn population(&self) -> usize {
        let known = self.minimap().len();
        let Extent::Bounded(side) = self.world.extent else { return known };
        // A board with room on it lists everyone.
        if known < PLACES {
            return known;
        }
        let listed: BTreeSet<_> = self.sites.members().map(|member| member.id()).collect();
        let share = self.sites.len().max(1) as f64 / f64::from(side).powi(2);
        // Those who have left are listed for a while yet, which makes up for the rest of the way.
        known.max(((listed.len() + 1) as f64 / share.sqrt()) as usize)
    }

    /// The regions that it keeps.
    pub fn kept_regions(&self) -> impl Iterator<Item = Region> {
        self.sites.values().filter(|site| site.keeper.is_some()).map(|site| site.region)
    }

    /// The regions that it follows.
    pub fn regions(&self, cx: &Context<'_>) -> Vec<RegionStatus> {
        let status = |site: &Site| RegionStatus {
            region: site.region,
            rect: self.world.rect(site.region),
            buffer: self.world.rect(site.region).grown(NEAR + BUFFER),
            present: site.visit.is_some(),
            keeper: self.keeper_of(cx.now(), site),
            members: site.roster.members().len() + usize::from(site.visit.is_some()),
            root: cx.collection(site.slice).map(|it| it.root().to_string()).unwrap_or_default(),
        };
        self.sites.values().map(status).collect()
    }

    /// The feeds that it follows.
    pub fn feeds(&self, now: Instant) -> Vec<FeedStatus> {
        let regions = self.sites.values().filter_map(|site| {
            let upstream = site.upstream.as_ref().filter(|it| !it.resigned)?;
            Some(FeedStatus {
                writer: site.roster.get(upstream.keeper)?.presence.card.profile.name().to_owned(),
                region: Some(site.region),
                floor: upstream.floor,

                age: now - upstream.heard,
            })
        });
        let players = self.peers.iter().map(|(_, peer)| FeedStatus {
            writer: peer.profile.name().to_owned(),
            region: None,
            floor: peer.track.as_ref().map_or(0, |track| track.packet.0),

            age: now - peer.track.as_ref().map_or(peer.since, |track| track.heard),
        });
        regions.chain(players).collect()
    }

    fn keeper_of(&self, now: Instant, site: &Site) -> Option<(PlayerId, Profile, u32)> {
        if let Some(keeper) = &site.keeper {
            return Some((self.id()?, self.choices.profile.clone(), keeper.epoch));
        }
        let upstream = site.upstream.as_ref().filter(|it| it.is_live(now))?;
        let profile = site.roster.get(upstream.keeper)?.presence.card.profile.clone();
        Some((upstream.keeper, profile, upstream.term.epoch))
    }
}
