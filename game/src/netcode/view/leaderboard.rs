//! The leaderboard. Only those who would be on it write, so its cost does not grow with the
//! number of players.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use namecast::{Context, PublicKey};
use tracing::debug;

use super::View;
use super::liveness::Target;
use crate::netcode::local::{self, Local};
use crate::netcode::regions::Regions;
use crate::netcode::wire::{PlayerId, Position, Profile, Score};
use crate::rules::{Extent, Mass, Mode, Point, World};
use crate::timer::Timer;

/// The places on the leaderboard.
pub(crate) const PLACES: usize = 10;
/// The places on the board of a world of teams, from which their shares of the mass are counted.
const TEAM_PLACES: usize = 30;
/// With leaders on fewer nodes than this, one crash may leave none of them to notice it, so
/// everyone checks. Such a game is small, and can afford to do that more often.
const MIN_NODES: usize = 3;
const POLL_INTERVAL: Duration = Duration::from_millis(3500);
const SMALL_GAME_POLL_INTERVAL: Duration = Duration::from_millis(600);
/// Until this many are listed, even a player that has not grown is, so that newcomers find someone.
const MIN_LISTED: usize = 4;
/// The most scores held. Past it, the lowest goes.
const MAX_SCORES: usize = 256;
/// A newcomer must beat the last score by this factor.
const STEP: f64 = 1.25;
/// A score is rewritten when it is off by more than this share, and by more than this mass.
const MAX_ERROR: (f64, Mass) = (0.02, Mass::new(2.0));
/// The least time between two writes. With the wait for the next check, it is under 10 s.
const WRITE_INTERVAL: Duration = Duration::from_millis(7500);
/// The mean time between checks of the own score. They are random, or all would write at once.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Among more players than this, only about so many take a free place at their first check. The
/// chance doubles with each, so the board fills before the rest would all have written.
const MAX_CONTENDERS: f64 = 30.0;

/// A row of the leaderboard, or a dot on the minimap.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// Who.
    pub player: PlayerId,
    /// Whether it is the viewer.
    pub own: bool,
    /// Its name and colour.
    pub profile: Profile,
    /// Its mass when last heard of.
    pub mass: Mass,
    /// Where it was then.
    pub position: Point,
}

/// The scores on the board.
#[derive(Debug, Default)]
pub(crate) struct Leaderboard {
    scores: BTreeMap<PlayerId, (PublicKey, Score)>,
    /// The mass in this player's score, if it has one.
    written: Option<Mass>,
    next_check: Timer,
    next_write: Timer,
    /// The checks in a row at which it has left a free place to others.
    passes: i32,
    pub synced: bool,
}

impl Leaderboard {
    /// Replaces or removes the score of the player with `key`.
    pub(crate) fn set(
        &mut self,
        cx: &Context<'_>,
        local: &Local,
        key: PublicKey,
        score: Option<Score>,
    ) {
        let (id, rules) = (PlayerId::of(&key), &local.world.rules);
        self.scores.remove(&id);
        let Some(score) = score else { return };
        if score.mass > rules.max_mass.scaled(rules.max_cells.into()) {
            debug!(player = ?id, "ignored an impossible score");
        } else if key != local.key
            && score.mass > Mass::ZERO
            && local.world.admits(cx, &key, &score.card)
        {
            self.scores.insert(id, (key, score));
        }
        if self.scores.len() > MAX_SCORES
            && let Some(lowest) = self.ranking().last().map(|(key, _)| PlayerId::of(key))
        {
            debug!(player = ?lowest, "dropped the lowest of too many scores");
            self.scores.remove(&lowest);
        }
    }

    pub(crate) fn get(&self, id: PlayerId) -> Option<&(PublicKey, Score)> {
        self.scores.get(&id)
    }

    pub(crate) fn remove(&mut self, id: PlayerId) {
        self.scores.remove(&id);
    }

    /// The others' scores, highest first.
    pub(crate) fn ranking(&self) -> Vec<&(PublicKey, Score)> {
        let mut scores: Vec<_> = self.scores.values().collect();
        scores.sort_by_key(|(_, score)| Reverse(score.mass));
        scores
    }

    /// The leader that this player should check for a crash: the next one on another node.
    pub(crate) fn next_in_ring(&self, local: &Local) -> Option<Target<'_>> {
        let nodes: BTreeSet<_> = self.scores.values().map(|(_, score)| score.card.node).collect();
        let interval = match self.written {
            _ if nodes.len() < MIN_NODES => SMALL_GAME_POLL_INTERVAL,
            Some(_) => POLL_INTERVAL,
            None => return None,
        };
        // The ring is of nodes, since all players of one crash together.
        let mut others = nodes.range(local.card.node..).chain(&nodes);
        let next = others.find(|&&node| node != local.card.node)?;
        let (key, score) = self.scores.values().find(|(_, score)| score.card.node == *next)?;
        Some(Target { key: *key, card: &score.card, interval })
    }

    /// The listed players on `node`.
    pub(crate) fn players_on(&self, node: PlayerId) -> Vec<PlayerId> {
        self.scores.iter().filter(|(_, (_, it))| it.card.node == node).map(|(&id, _)| id).collect()
    }

    /// The heaviest, first to last.
    pub(crate) fn top(&self, view: &View<'_>) -> Vec<Standing> {
        let mut standings = self.standings(view);
        standings.sort_by_key(|standing| Reverse(standing.mass));
        standings.truncate(PLACES);
        standings
    }

    /// Every player whose position is known: those nearby, and the leaders where they last wrote.
    pub(crate) fn standings(&self, view: &View<'_>) -> Vec<Standing> {
        let Some(local) = view.local else { return Vec::new() };
        let mut known = BTreeMap::new();
        for cell in view.cells_in(local.time_of(view.avatar.tick), view.world.bounds()) {
            let (player, own, profile, position) =
                (cell.owner, cell.own, cell.profile, cell.position);
            let first = Standing { player, own, profile, mass: Mass::ZERO, position };
            known.entry(player).or_insert(first).mass += cell.mass;
        }
        for (key, score) in self.ranking() {
            let (player, profile) = (PlayerId::of(key), score.card.profile.clone());
            // A snapshot is newer than a score, even when it is too old to draw.
            let heard = view.peers.track(player).map(|track| &track.snapshot);
            let (mass, at) = heard.map_or((score.mass, score.at), |it| (it.body().mass(), it.eye));
            if mass > Mass::ZERO {
                let listed = Standing { player, own: false, profile, mass, position: at.point() };
                known.entry(player).or_insert(listed);
            }
        }
        known.into_values().collect()
    }

    /// About how many are playing.
    pub(crate) fn population(&self, view: &View<'_>) -> usize {
        let known = self.standings(view).len();
        let Extent::Bounded(side) = view.world.extent else { return known };
        // A leaderboard with room on it lists everyone.
        if known < PLACES {
            return known;
        }
        let (listed, share) = sample(view.regions, side);
        // The rosters still list those who have moved on, so dividing by `share` would overcount.
        known.max(((listed + 1.0) / share.sqrt()) as usize)
    }

    /// Removes the score of a player that has vanished, for everyone.
    pub(crate) fn witness(&mut self, cx: &mut Context<'_>, local: &Local, id: PlayerId) {
        let Some((key, _)) = self.scores.remove(&id) else { return };
        match cx.witness(local.board, key, Score::PATH) {
            Ok(_) => debug!(player = ?id, "removed a vanished player's score"),
            Err(error) => debug!(%error, "a vanished player's score is left to expire"),
        }
    }

    /// Now and then writes, corrects or removes this player's score. Returns whether it checked.
    pub(crate) fn update_own(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        (mass, at): (Mass, Point),
        regions: &Regions,
    ) -> bool {
        let now = cx.now();
        if !self.next_check.is_due(now) || !self.synced {
            return false;
        }
        let is_first = !self.next_check.is_set();
        self.next_check = Timer::at(now + CHECK_INTERVAL.mul_f64(2.0 * cx.rng().f64()));
        let above = |mass: Mass| self.scores.values().filter(|(_, it)| it.mass >= mass).count();
        let has_grown = mass >= local.world.rules.start_mass.scaled(STEP);
        let places = if let Mode::Teams(_) = local.world.mode { TEAM_PLACES } else { PLACES };
        let passes = std::mem::take(&mut self.passes);
        let chance = || MAX_CONTENDERS * 2_f64.powi(passes) / most_others(&local.world, regions);
        match self.written {
            Some(_) if mass == Mass::ZERO || above(mass.scaled(STEP)) >= places => {
                self.withdraw(cx, local)
            }
            _ if is_first || !self.next_write.is_due(now) || mass == Mass::ZERO => {}
            Some(written)
                if mass.max(written) - mass.min(written)
                    <= mass.scaled(MAX_ERROR.0).max(MAX_ERROR.1) => {}
            None if above(mass.scaled(1.0 / STEP)) >= places => {}
            None if !has_grown && self.scores.len() >= MIN_LISTED => {}
            None if cx.rng().f64() > chance() => self.passes = passes + 1,
            _ => self.write(cx, local, (mass, at), None),
        }
        true
    }

    /// Lets its score be rewritten at the next check, since it is of a life that is over.
    pub(crate) fn write_soon(&mut self) {
        self.next_write = Timer::default();
    }

    /// Tells everyone who ate this player, if it is listed and the world has room for that.
    pub(crate) fn report_death(&mut self, cx: &mut Context<'_>, local: &Local, eater: Profile) {
        if self.written.is_some() && local.world.mode != Mode::Classic {
            self.write(cx, local, (Mass::ZERO, Point::ZERO), Some(eater));
            // The score is withdrawn at the next check, and should have arrived by then.
            self.next_check = Timer::at(cx.now() + CHECK_INTERVAL);
        }
    }

    fn write(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        (mass, at): (Mass, Point),
        eaten_by: Option<Profile>,
    ) {
        debug!(mass = mass.units(), "wrote a score");
        let score = Score { card: local.card.clone(), mass, at: Position::of(at), eaten_by };
        local.put(cx, local.board, Score::PATH, &score);
        (self.written, self.next_write) = (Some(mass), Timer::at(cx.now() + WRITE_INTERVAL));
    }

    pub(crate) fn withdraw(&mut self, cx: &mut Context<'_>, local: &Local) {
        if self.written.take().is_some() {
            debug!("withdrew a score");
            local::remove(cx, local.board, Score::PATH);
        }
    }
}

/// How many others would be playing if all the world were as full as the rosters.
fn most_others(world: &World, regions: &Regions) -> f64 {
    let side = if let Extent::Bounded(side) = world.extent { side } else { 1 };
    let (listed, share) = sample(regions, side);
    listed / share.min(1.0)
}

/// How many others the rosters list, and their share of `side` by `side` regions.
fn sample(regions: &Regions, side: u16) -> (f64, f64) {
    let listed: BTreeSet<_> = regions.entries().map(|entry| entry.id()).collect();
    (listed.len() as f64, regions.iter().len().max(1) as f64 / f64::from(side).powi(2))
}
