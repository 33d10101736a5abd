//! The order in which each event passes through the other modules. They hold the rules.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::collection::Change;
use namecast::{Context, Instant, PublicKey, SliceHash, Update};
use tracing::debug;

use super::lifecycle::{Lifecycle, Step};
use super::notices::{Notice, Notices};
use crate::netcode::avatar::{Avatar, Record};
use crate::netcode::fair_play::{
    Conviction, FairPlay, Observations, Rejection, open_state, read_next_snapshot,
};
use crate::netcode::local::Local;
use crate::netcode::peers::{Continuity, Peers};
use crate::netcode::regions::{AreaOfInterest, Regions, Requests};
use crate::netcode::transfers::Projectiles;
use crate::netcode::view::{FollowPolicy, IDLE_TIMEOUT, Leaderboard, View, collisions};
use crate::netcode::wire::{
    Card, DecodeError, HEARTBEAT, Item, MAX_CHAT, Message, Origin, PlayerId, Presence, Reply,
    Score, Snapshot, plain_text,
};
use crate::rules::{Region, World};
use crate::timer::Timer;

/// How often a player reconsiders whom it follows.
const REVIEW_INTERVAL: Duration = Duration::from_millis(150);
/// After a freeze, this many seconds of ticks are played and the rest skipped.
const MAX_CATCH_UP: f64 = 1.0;
/// How far outside the view chat is heard.
const CHAT_RANGE: f64 = 1000.0;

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
    projectiles: Projectiles,
    next_review: Timer,
    next_echo: Timer,
}

impl Engine {
    pub(super) fn new(world: &World) -> Self {
        Self { avatar: Avatar::looking_at(world.commons().centre()), ..Self::default() }
    }

    pub(super) fn view<'a>(&'a self, world: &'a World, local: Option<&'a Local>) -> View<'a> {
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
        self.peers.unfollow_all(cx);
        cx.leave(local.board);
    }

    pub(super) fn on_timer(&mut self, cx: &mut Context<'_>, local: &Local) {
        let (now, world, due) = (cx.now(), &local.world, local.ticks(cx.now()) as u64);
        cx.wake_at(local.time_of(due + 1));
        if due == self.avatar.tick {
            return;
        }
        self.move_to_tick(now, local, due);
        self.peers.predict(now, world);
        self.projectiles.expire(now);
        self.advance_lifecycle(cx, local);
        self.claim_collisions(now, local);
        if self.lifecycle != Lifecycle::Idle {
            let accused = self.fair_play.areas_to_watch(&self.observations(now, local));
            let view = self.view_of(local).rect();
            let area = AreaOfInterest::new(now, world, &self.avatar, view, &accused);
            self.regions.update(cx, local, &area);
        }
        self.keep_regions(cx, local);
        if self.next_review.fire(now, REVIEW_INTERVAL) {
            self.review(cx, local);
        }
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

    fn advance_lifecycle(&mut self, cx: &mut Context<'_>, local: &Local) {
        let now = cx.now();
        let target = self.lifecycle.target().and_then(|id| self.leaderboard.get(id));
        if let Some((key, score)) = target.cloned() {
            self.follow(cx, local, key, &score.card);
        }
        match self.lifecycle.next_step(now, cx.rng(), &self.view_of(local), &self.leaderboard) {
            None => {}
            Some(Step::Locate(leader)) => {
                self.lifecycle.enter(Lifecycle::Locating { leader, since: now })
            }
            Some(Step::Load(point, moves)) => {
                self.avatar.prepare_spawn(local.world.bounds().clamp(point));
                self.lifecycle.enter(Lifecycle::Loading { since: now, moves });
            }
            Some(Step::Spawn(point)) => {
                self.avatar.spawn(now, point, local.world.rules.start_mass);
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
                self.avatar.publisher.has_news |= !is_own;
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
        let mut pinned = self.follow_all_if_few(cx, local);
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

    /// Follows the others of a small game wherever they are, since nobody else may be near enough
    /// to see one vanish. Returns those that still answer.
    fn follow_all_if_few(&mut self, cx: &mut Context<'_>, local: &Local) -> BTreeSet<PlayerId> {
        let mut answering = BTreeSet::new();
        for (key, score) in self.leaderboard.all_if_few() {
            let id = PlayerId::of(&key);
            self.follow(cx, local, key, &score.card);
            if self.peers.get(id).is_some_and(|peer| peer.silence(cx.now()) > IDLE_TIMEOUT) {
                self.leaderboard.witness(cx, local, id);
            } else {
                answering.insert(id);
            }
        }
        answering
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

    pub(super) fn on_synced(&mut self, local: &Local, slice: SliceHash) {
        self.leaderboard.synced |= slice == local.board;
        self.regions.on_synced(slice);
    }

    pub(super) fn on_change(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        slice: SliceHash,
        change: &Change,
    ) {
        let (author, path) = (change.author, &change.path);
        if self.fair_play.is_convicted(&author) {
            debug!(%author, "ignored an entry of a convicted player");
        } else if slice == local.board && path == Score::PATH {
            let score = self.read_entry(local, change);
            self.leaderboard.set(cx, local, author, score);
        } else if slice == local.board {
            let accusation = (change, self.read_entry(local, change));
            let conviction = self.fair_play.on_accusation(cx, local, &self.peers, accusation);
            self.remove_cheat(cx, conviction);
        } else if path == Presence::PATH {
            self.on_presence(cx, local, slice, change);
        } else {
            debug!(%author, ?path, "ignored a roster's entry at an unknown path");
        }
    }

    /// The value that `change` writes. One that cannot be read counts as removed.
    fn read_entry<M: Message>(&mut self, local: &Local, change: &Change) -> Option<M> {
        let origin = Origin::Entry(change.author, &change.path);
        let Some(value) = local.world.open(origin, change.entry.as_ref()?.value()?) else {
            debug!(author = %change.author, "ignored an entry that is not sealed for this world");
            return None;
        };
        match M::decode(&value) {
            Ok(message) => return Some(message),
            Err(DecodeError::NeedsNewer(error)) => self.notices.ignored_newer(change.author, error),
            Err(error) => debug!(author = %change.author, %error, "ignored an entry"),
        }
        None
    }

    fn on_presence(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        slice: SliceHash,
        change: &Change,
    ) {
        let (key, id, presence) =
            (change.author, PlayerId::of(&change.author), self.read_entry(local, change));
        // A player that has started again replaces its old self.
        if let Some(entry) = self.regions.on_presence(cx, local, (slice, key), presence)
            && entry.has_pinged()
            && self.peers.get(id).is_some_and(|peer| peer.feed.run() != entry.presence.card.run)
        {
            let card = entry.presence.card.clone();
            self.peers.unfollow(cx, id);
            self.follow(cx, local, key, &card);
        }
    }

    pub(super) fn on_update(&mut self, cx: &mut Context<'_>, local: &Local, update: &Update) {
        let id = PlayerId::of(&update.author());
        if self.peers.get(id).is_some_and(|peer| peer.feed == update.feed) {
            match read_next_snapshot(&local.world, update, self.peers.track(id)) {
                Ok(snapshot) => self.on_snapshot(cx, local, update, snapshot),
                Err(rejection) => {
                    match (&rejection, self.peers.get_mut(id)) {
                        (Rejection::NeedsNewer(_), Some(peer)) => peer.remember(update),
                        _ => self.avatar.stats.counters.snapshots_rejected += 1,
                    }
                    self.reject(cx, update, rejection);
                }
            }
        } else if let Some(joined) = self.regions.of_feed(&update.feed) {
            self.on_state(cx, local, joined.region, update);
        } else {
            debug!(writer = ?id, "ignored an update of a feed that is no longer followed");
        }
    }

    fn on_state(&mut self, cx: &mut Context<'_>, local: &Local, region: Region, update: &Update) {
        let now = cx.now();
        let state = match open_state(&local.world, region, update) {
            Ok(state) => state,
            Err(rejection) => return self.reject(cx, update, rejection),
        };
        // A region's first sightings may show players that should be followed.
        if self.regions.get(region).is_some_and(|it| it.sightings.is_none()) {
            self.next_review = Timer::default();
        }
        self.regions.on_state(cx, local, region, (update.version, &state));
        self.regions.settle(now, local, region, &mut self.avatar, &self.projectiles);
        state.replies.into_iter().for_each(|reply| self.fair_play.on_reply(now, reply));
    }

    fn on_snapshot(
        &mut self,
        cx: &mut Context<'_>,
        local: &Local,
        update: &Update,
        snapshot: Snapshot,
    ) {
        let (now, id) = (cx.now(), PlayerId::of(&update.author()));
        self.avatar.stats.counters.snapshots_verified += 1;
        self.avatar.journal.note(now, Record::Heard(id, update.version));
        snapshot.offers.iter().for_each(|&offer| self.projectiles.launch(now, offer));
        snapshot.claims.iter().for_each(|claim| self.projectiles.mark_eaten(claim.item));
        self.hear_chat(local, id, &snapshot);
        let own_cells = snapshot.replies.iter().filter(|it| it.item.player() == Some(id));
        own_cells.for_each(|&reply| self.fair_play.on_reply(now, reply));
        let previous = self.peers.track(id).map(|track| &track.snapshot);
        let has_appeared = previous.is_some_and(|it| it.spawning) && !snapshot.spawning;
        self.avatar.settle_claims(now, local, id, previous, &snapshot);

        let Some(peer) = self.peers.get_mut(id) else { return };
        let profile = peer.profile.clone();
        let (track, continuity) = peer.receive(now, &local.world, update, snapshot);
        self.fair_play.on_snapshot(now, id, track, continuity);
        self.avatar.answer_claims(now, local, id, track);
        if self.lifecycle == Lifecycle::Alive && !self.avatar.is_alive() {
            self.lifecycle.enter(Lifecycle::Dead);
            self.avatar.stats.life.eaten_by = Some(profile);
        }

        if self.regions.kept().next().is_some() {
            if continuity == Continuity::First || has_appeared {
                self.regions.publish_soon(local.world.region_at(track.snapshot.eye.point()));
            }
            let requests = Requests::of(id, &track.snapshot);
            self.serve(now, local, &requests);
            self.regions.publish(cx, local, &self.avatar, &self.peers);
        }
        let Self { avatar, peers, regions, fair_play, .. } = self;
        fair_play.check(cx, &Observations { now, local, avatar, peers, regions }, id);
    }

    fn hear_chat(&mut self, local: &Local, id: PlayerId, snapshot: &Snapshot) {
        if let Some((chat, peer)) = snapshot.chat.as_ref().zip(self.peers.get(id))
            && peer.track.as_ref().is_none_or(|track| track.snapshot.chat != snapshot.chat)
            && self.view_of(local).rect().grown(CHAT_RANGE).touches(snapshot.eye.point(), 0.0)
        {
            let (from, text) = (peer.profile.clone(), plain_text(&chat.text, MAX_CHAT));
            self.notices.push(Notice::Chat { from, text });
        }
    }

    fn reject(&mut self, cx: &mut Context<'_>, update: &Update, rejection: Rejection) {
        let (author, packet) = (update.author(), update.packet.clone());
        let (offence, packets) = match rejection {
            Rejection::Proves(offence) => (offence, (packet, None)),
            Rejection::ProvesAfter(earlier, offence) => (offence, (earlier, Some(packet))),
            Rejection::Outdated => return debug!(%author, "ignored an outdated snapshot"),
            Rejection::NeedsNewer(error) => return self.notices.ignored_newer(author, error),
        };
        let conviction = self.fair_play.prove(cx, author, offence, packets);
        self.remove_cheat(cx, conviction);
    }

    fn remove_cheat(&mut self, cx: &mut Context<'_>, conviction: Option<Conviction>) {
        let Some(Conviction { key, offence }) = conviction else { return };
        let id = PlayerId::of(&key);
        let listed = self.regions.entry(id).map(|entry| &entry.presence.card);
        let card = listed.or(self.leaderboard.get(id).map(|(_, score)| &score.card));
        let name = card.map(|card| card.profile.name().to_owned());
        self.notices.push(Notice::Removed { key, name, reason: offence.to_string() });
        self.peers.unfollow(cx, id);
        self.leaderboard.remove(id);
        self.regions.remove_player(&key);
    }
}
