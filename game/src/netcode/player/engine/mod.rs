//! The order in which each event passes through the other modules. They hold the rules.

mod entries;
mod updates;

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::{Context, Instant, PublicKey};
use tracing::debug;

use super::input::Spawn;
use super::lifecycle::{Lifecycle, Step};
use super::notices::Notices;
use super::spawning::Surroundings;
use crate::netcode::avatar::{Avatar, Record};
use crate::netcode::fair_play::{FairPlay, Observations};
use crate::netcode::local::Local;
use crate::netcode::modes::{Party, Rounds, TeamChat};
use crate::netcode::peers::Peers;
use crate::netcode::regions::{AreaOfInterest, Regions, Requests};
use crate::netcode::transfers::{Projectiles, can_wait};
use crate::netcode::view::{FollowPolicy, IDLE_TIMEOUT, Leaderboard, Liveness, View, collisions};
use crate::netcode::wire::{Card, HEARTBEAT, Item, Namespace, PlayerId, Reply};
use crate::rules::World;
use crate::timer::Timer;

/// How often a player reconsiders whom it follows.
const REVIEW_INTERVAL: Duration = Duration::from_millis(150);
/// After a freeze, this many seconds of ticks are played and the rest skipped.
const MAX_CATCH_UP: f64 = 1.0;
/// In a world of rounds, everyone follows this many leaders, and so shares a clock with them.
const TIMEKEEPERS: usize = 3;

/// The parts of a player.
#[derive(Debug, Default)]
pub(crate) struct Engine {
    pub avatar: Avatar,
    pub peers: Peers,
    pub regions: Regions,
    pub fair_play: FairPlay,
    pub(super) leaderboard: Leaderboard,
    pub(super) lifecycle: Lifecycle,
    pub(super) notices: Notices,
    /// The inputs that wait for the next tick.
    pub(super) will_split: bool,
    pub(super) will_eject: bool,
    pub(super) rounds: Rounds,
    pub(super) team_chat: TeamChat,
    pub(super) party: Option<Party>,
    liveness: Liveness,
    projectiles: Projectiles,
    next_review: Timer,
    next_echo: Timer,
}

impl Engine {
    pub(super) fn new(world: &World) -> Self {
        Self { avatar: Avatar::looking_at(world.commons().centre()), ..Self::default() }
    }

    pub(super) fn view<'a>(&'a self, world: &'a Namespace, local: Option<&'a Local>) -> View<'a> {
        let Self { avatar, peers, regions, projectiles, lifecycle, .. } = self;
        View { world, local, avatar, peers, regions, projectiles, spectated: lifecycle.spectated() }
    }

    fn view_of<'a>(&'a self, local: &'a Local) -> View<'a> {
        self.view(&local.world, Some(local))
    }

    fn observations<'a>(&'a self, now: Instant, local: &'a Local) -> Observations<'a> {
        Observations {
            now,
            local,
            avatar: &self.avatar,
            peers: &self.peers,
            regions: &self.regions,
        }
    }

    pub(super) fn leave(&mut self, cx: &mut Context<'_>, local: &Local) {
        self.lifecycle.enter(Lifecycle::Idle);
        self.avatar.leave(cx, local);
        self.leaderboard.withdraw(cx, local);
        self.regions.leave(cx, local);
        self.liveness.stop(cx, &self.peers);
        self.peers.unfollow_all(cx);
        self.party.take().into_iter().for_each(|party| party.leave(cx));
        cx.leave(local.board);
    }

    pub(super) fn on_timer(&mut self, cx: &mut Context<'_>, local: &Local) {
        let (now, world, due) = (cx.now(), &local.world, local.ticks(cx.now()) as u64);
        cx.wake_at(local.time_of(due + 1));
        if due == self.avatar.tick {
            return;
        }
        let round = self.avatar.round(world).map(|round| round.index);
        self.move_to_tick(now, local, due);
        if self.avatar.round(world).map(|round| round.index) != round {
            self.restart(now);
            if self.lifecycle == Lifecycle::Dead {
                self.lifecycle.request_spawn(Spawn::Anywhere);
            }
        }
        self.peers.predict(now, world);
        self.projectiles.expire(now);
        self.advance_lifecycle(cx, local);
        self.claim_collisions(now, local);
        if self.lifecycle == Lifecycle::Idle {
            self.regions.leave(cx, local);
        } else {
            let accused = self.fair_play.areas_to_watch(&self.observations(now, local));
            let view = self.view_of(local).rect();
            let area = AreaOfInterest::new(now, world, &self.avatar, view, &accused);
            self.regions.update(cx, local, &area);
        }
        self.keep_regions(cx, local);
        if self.next_review.fire(now, REVIEW_INTERVAL) {
            self.review(cx, local);
        }
        self.team_chat.update(cx, local);
        self.publish_snapshot(cx, local);
        self.regions.publish(cx, local, &self.avatar, &self.peers);
    }

    fn move_to_tick(&mut self, now: Instant, local: &Local, tick: u64) {
        let rules = &local.world.rules;
        let earliest = tick.saturating_sub(rules.ticks(MAX_CATCH_UP));
        if self.avatar.tick < earliest {
            self.avatar.skip_to(earliest);
        }
        if std::mem::take(&mut self.will_split) {
            self.avatar.body.split(rules, self.avatar.cursor);
        }
        if std::mem::take(&mut self.will_eject) {
            for (serial, from, direction) in self.avatar.eject(now, rules) {
                let end = from + direction * rules.flight;
                let to =
                    collisions::first_virus(&self.view_of(local), now, from, end).unwrap_or(end);
                let offer = self.avatar.throw(now, local, Item::Blob, (serial, from, to));
                // It flies during the step below, or the cell would run into it at its start.
                self.projectiles.launch(local.time_of(self.avatar.tick), offer);
            }
        }
        while self.avatar.tick < tick {
            self.avatar.step(now, &local.world);
        }
    }

    /// Starts a new life in place of this one, since none may outlast its round or its clock.
    fn restart(&mut self, now: Instant) {
        if self.lifecycle == Lifecycle::Alive {
            self.avatar.end_life(now);
            self.leaderboard.write_soon();
            self.lifecycle.enter(Lifecycle::Requested(Spawn::Anywhere));
        }
    }

    fn advance_lifecycle(&mut self, cx: &mut Context<'_>, local: &Local) {
        let now = cx.now();
        let target = self.lifecycle.target().and_then(|id| self.leaderboard.get(id));
        if let Some((key, score)) = target.cloned() {
            self.follow(cx, local, key, &score.card);
        }
        let (view, party) = (self.view_of(local), self.party.as_ref());
        let around = Surroundings { now, view: &view, leaderboard: &self.leaderboard, party };
        match self.lifecycle.next_step(cx.rng(), &around) {
            None => {}
            Some(Step::Locate(leader)) => {
                self.lifecycle.enter(Lifecycle::Locating { leader, since: now })
            }
            Some(Step::Load(point, moves)) => {
                self.avatar.prepare_spawn(self.avatar.walls(&local.world).clamp(point));
                self.lifecycle.enter(Lifecycle::Loading { since: now, moves });
            }
            Some(Step::Spawn(point)) => {
                self.avatar.spawn(now, &local.world, point);
                self.lifecycle.enter(Lifecycle::Alive);
            }
            Some(Step::MoveEye(point)) => self.avatar.eye = point,
            Some(Step::Lose(id)) => {
                self.leaderboard.remove(id);
                self.lifecycle.enter(Lifecycle::Dead);
                self.lifecycle.spectate(&self.leaderboard.top(&self.view_of(local)));
            }
        }
    }

    fn claim_collisions(&mut self, now: Instant, local: &Local) {
        for claim in collisions::claims(&self.view_of(local), now) {
            if self.avatar.claim(now, claim) {
                self.projectiles.mark_eaten(claim.item);
                let is_own = self.regions.kept().any(|region| Some(region) == claim.item.region());
                let waits =
                    can_wait(local.world.mode, claim.item) && !self.avatar.claims.is_filling();
                self.avatar.publisher.has_news |= !is_own && !waits;
            }
        }
    }

    /// Serves everyone, this player included, in the regions that it keeps.
    fn keep_regions(&mut self, cx: &mut Context<'_>, local: &Local) {
        let now = cx.now();
        if self.regions.kept().next().is_none() {
            return;
        }
        for (key, card) in self.regions.take_pings(now) {
            self.follow(cx, local, key, &card);
        }
        if self.regions.has_inherited_sightings() {
            self.next_review = Timer::default();
        }
        self.serve(now, local, &Requests::own(local, &self.avatar));
        for region in self.regions.kept() {
            self.regions.settle(now, local, region, &mut self.avatar, &self.projectiles);
        }
        // What had to wait, or was asked of the keeper before this one.
        let waiting = self.peers.live(now).filter(|(.., track)| {
            !track.snapshot.claims.is_empty() || !track.snapshot.offers.is_empty()
        });
        let waiting: Vec<_> =
            waiting.map(|(id, _, track)| Requests::of(id, &track.snapshot)).collect();
        waiting.iter().for_each(|requests| self.serve(now, local, requests));
    }

    fn serve(&mut self, now: Instant, local: &Local, requests: &Requests) {
        let served = self.regions.serve(now, &local.world, requests);
        for reply @ Reply { to, item, mass } in served.grants {
            self.avatar
                .journal
                .note(now, Record::Granted { item, to, mass: mass.unwrap_or_default() });
            self.fair_play.on_reply(now, reply);
        }
        for (from, direction) in served.shots {
            let path =
                (self.avatar.body.next_serial(), from, from + direction * local.world.rules.flight);
            let offer = self.avatar.throw(now, local, Item::ShotVirus, path);
            self.projectiles.launch(now, offer);
        }
    }

    /// What need not be done at every tick.
    fn review(&mut self, cx: &mut Context<'_>, local: &Local) {
        let now = cx.now();
        let conviction = self.fair_play.review(cx, local, &self.peers, &self.regions);
        self.remove_cheat(cx, conviction);
        if self.leaderboard.update_own(
            cx,
            local,
            (self.avatar.body.mass(), self.avatar.eye),
            &self.regions,
        ) {
            let index = self.leaderboard.top(&self.view_of(local)).iter().position(|it| it.own);
            self.avatar.stats.note_rank(index.map(|index| index + 1));
        }
        self.check_liveness(cx, local);
        if local.world.mode.schedule().is_some() && self.lifecycle != Lifecycle::Idle {
            self.keep_round(cx, local);
        }

        let mut pinned = self.follow_from_afar(cx, local);
        pinned.extend(self.avatar.prey().chain(self.lifecycle.target()));
        pinned.extend(self.fair_play.players_to_follow(&self.observations(now, local)));
        let policy = FollowPolicy::new(&self.view_of(local), now);
        let (plan, is_seen) = (policy.plan(&pinned), policy.is_seen());
        self.avatar.publisher.is_unseen = !is_seen;
        self.regions.expire_inherited_sightings(now);
        for id in plan.unfollow {
            if self.peers.get(id).is_some_and(|peer| peer.silence(now) > IDLE_TIMEOUT - HEARTBEAT) {
                self.leaderboard.witness(cx, local, id);
            }
            self.peers.unfollow(cx, id);
        }
        for entry in plan.follow {
            self.follow(cx, local, entry.key, &entry.presence.card);
        }
    }

    /// Removes the scores of a node's players, if it is this player's turn to find it gone.
    fn check_liveness(&mut self, cx: &mut Context<'_>, local: &Local) {
        let target = self.leaderboard.next_in_ring(local);
        if self.liveness.check(cx, (local, &self.peers), target)
            && let Some(target) = target
        {
            for id in self.leaderboard.players_on(target.card.node) {
                self.leaderboard.witness(cx, local, id);
            }
        }
    }

    fn keep_round(&mut self, cx: &mut Context<'_>, local: &Local) {
        let mut rounds = std::mem::take(&mut self.rounds);
        rounds.vote(cx, local, &self.view_of(local));
        if let Some(clock) = rounds.better_clock(cx.now(), &self.view_of(local), &self.leaderboard)
        {
            debug!(?clock, "set the round clock");
            self.restart(cx.now());
            (self.avatar.round_clock, self.avatar.publisher.has_news) = (Some(clock), true);
        }
        self.rounds = rounds;
    }

    /// Follows its party, and the leaders of a round, wherever they are. Returns who they are.
    fn follow_from_afar(&mut self, cx: &mut Context<'_>, local: &Local) -> BTreeSet<PlayerId> {
        let leaders = self.leaderboard.ranking().into_iter().take(TIMEKEEPERS);
        let leaders = leaders.filter(|_| local.world.mode.schedule().is_some());
        let leaders = leaders.map(|(key, score)| (*key, score.card.clone()));
        let all = leaders.chain(self.party.iter().flat_map(Party::members).cloned());
        let all: Vec<_> = all.filter(|_| self.lifecycle != Lifecycle::Idle).collect();
        all.iter().for_each(|(key, card)| self.follow(cx, local, *key, card));
        all.iter().map(|(key, _)| PlayerId::of(key)).collect()
    }

    fn follow(&mut self, cx: &mut Context<'_>, local: &Local, key: PublicKey, card: &Card) {
        if self.peers.follow(cx, local, key, card) {
            self.avatar.journal.note(cx.now(), Record::Followed(PlayerId::of(&key)));
        }
    }

    fn publish_snapshot(&mut self, cx: &mut Context<'_>, local: &Local) {
        let now = cx.now();
        self.avatar.expire(now, &local.world.rules);
        if self.avatar.is_due(now, &local.world) {
            // An echo tells nobody anything unless a third player hears it.
            let followed = self.peers.iter().len();
            let echoed = (followed > 1 && self.next_echo.fire(now, HEARTBEAT))
                .then(|| cx.rng().usize(..followed));
            let echo = echoed.and_then(|index| self.peers.iter().nth(index)?.1.newest_echo());
            self.avatar.publish(cx, local, echo);
        }
    }
}
