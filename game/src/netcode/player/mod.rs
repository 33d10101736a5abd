//! The state machine that ties the parts together.

mod arrival;
mod eating;
mod keeping;
mod listening;
mod policing;
mod sight;
mod status;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use namecast::payload::NeedsNewer;
use namecast::{App, Context, Event, Instant, Keypair, PublicKey};

use super::attention::{Attention, FORLORN};
use super::avatar::Avatar;
use super::board::Board;
use super::charter::Charter;
use super::court::Court;
use super::evidence::MAX_CURSOR;
use super::flights::Flights;
use super::identity::{PlayerId, Profile, plain_text};
use super::journal::{Journal, Record};
use super::peers::Peers;
use super::scene::{Input, Notice};
use super::seat::{Choices, Seat};
use super::site::KNOCK;
use super::sites::{Sites, Whereabouts};
use super::stage::Stage;
use super::wire::{Card, HEARTBEAT, MAX_CHAT};
use crate::rules::{Body, Mass, Point, Rect, World, WorldDefinition, WorldError};

/// How often a player reconsiders whom it follows.
const REVIEW: Duration = Duration::from_millis(150);
/// After a freeze, this many seconds of ticks are played and the rest skipped.
const CATCH_UP: f64 = 1.0;
/// The most notices that wait to be taken. Past it, the oldest goes.
const MAX_NOTICES: usize = 64;
/// The most players that [`Player::players_seen`] lists.
const MAX_SEEN: usize = 1024;

/// One player of Petri: give it [`Input`], and ask it for the [`Scene`](super::Scene).
///
/// It uses its application's timer, and wakes at every tick whatever it is doing.
#[derive(Debug)]
pub struct Player {
    world: Arc<Charter>,
    choices: Choices,
    /// Taken at the start, and given up on leaving.
    seat: Option<Arc<Seat>>,
    stage: Stage,
    wishes: Wishes,
    avatar: Avatar,
    peers: Peers,
    sites: Sites,
    flights: Flights,
    board: Board,
    court: Court,
    notices: VecDeque<Notice>,
    /// The players that were ever followed, each with the start of its node's key.
    seen: BTreeMap<PublicKey, PlayerId>,
    needs_newer: Option<NeedsNewer>,
    next_review: Instant,
    next_echo: Instant,
}

/// What waits for the next tick.
#[derive(Debug, Default)]
struct Wishes {
    split: bool,
    eject: bool,
}

impl Player {
    /// A player that will join `world` when its node starts it.
    pub fn new(world: World, profile: Profile) -> Result<Self, WorldError> {
        Self::in_world(world.into(), profile)
    }

    /// The same, for a world that may have extensions.
    pub fn in_world(world: WorldDefinition, profile: Profile) -> Result<Self, WorldError> {
        let mut avatar = Avatar::default();
        avatar.eye = world.world().commons().centre();
        Ok(Self {
            world: Arc::new(Charter::new(world)?),
            choices: Choices { profile, gate: None, capacity: 1 },
            seat: None,
            stage: Stage::Idle,
            wishes: Wishes::default(),
            avatar,
            peers: Peers::default(),
            sites: Sites::default(),
            flights: Flights::default(),
            board: Board::default(),
            court: Court::default(),
            notices: VecDeque::new(),
            seen: BTreeMap::new(),
            needs_newer: None,
            next_review: Instant::ZERO,
            next_echo: Instant::ZERO,
        })
    }

    /// Gives it the key of a private world's gate, without which the others ignore it.
    #[must_use]
    pub fn with_gate(mut self, gate: Keypair) -> Self {
        self.choices.gate = Some(gate);
        self
    }

    /// Declares how fit its node is to keep regions. The highest is preferred; the default is 1.
    #[must_use]
    pub fn with_capacity(mut self, capacity: u8) -> Self {
        self.choices.capacity = capacity;
        self
    }

    /// Makes it keep a journal, which grows until [`Self::take_journal`] is called.
    #[must_use]
    pub fn with_journal(mut self) -> Self {
        self.avatar.journal = Journal::switched_on();
        self
    }

    /// Does something, from the next tick on.
    pub fn input(&mut self, input: Input) {
        match input {
            Input::Steer(cursor) if cursor.length().is_finite() => {
                self.avatar.cursor = cursor.at_most(MAX_CURSOR);
            }
            Input::Steer(_) => {}
            Input::Split => self.wishes.split = true,
            Input::Eject => self.wishes.eject = true,
            Input::Spawn(spawn) => self.ask_to_spawn(spawn),
            Input::Spectate => self.spectate(),
            Input::Say(text) => {
                let text = plain_text(&text, MAX_CHAT);
                if !text.is_empty() {
                    self.avatar.say(text.clone());
                    self.notify(Notice::Chat { from: self.choices.profile.clone(), text });
                }
            }
        }
    }

    /// Says goodbye and hands over its regions, so that nobody has to wait to find it gone.
    pub fn leave(&mut self, cx: &mut Context<'_>) {
        let Some(seat) = self.seat.take() else { return };
        self.avatar.body.cells.clear();
        (self.stage, self.avatar.spawning) = (Stage::Idle, false);
        self.avatar.publish(cx, &seat, None);
        self.board.withdraw(cx, &seat);
        self.sites.leave(cx, &seat);
        std::mem::take(&mut self.peers).iter().for_each(|(_, peer)| cx.unfollow(&peer.feed));
        cx.leave(seat.board);
    }

    fn on_timer(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let (now, due) = (cx.now(), seat.ticks(cx.now()) as u64);
        cx.wake_at(seat.time_of(due + 1));
        if due == self.avatar.tick {
            return;
        }
        let earliest = due.saturating_sub(self.world.rules.ticks(CATCH_UP));
        if self.avatar.tick < earliest {
            self.avatar.skip_to(earliest);
        }
        self.act(now, seat);
        while self.avatar.tick < due {
            self.avatar.step(now, &self.world);
        }
        self.peers.predict(now, &self.world);
        self.flights.expire(now);
        self.advance_stage(cx, seat);
        self.eat(now);
        if self.stage != Stage::Idle {
            self.sites.tend(cx, seat, &self.whereabouts(now));
        }
        self.keep(cx, seat);
        if now >= self.next_review {
            self.next_review = now + REVIEW;
            self.review(cx, seat);
        }
        self.publish(cx, seat);
        self.publish_regions(cx, seat);
    }

    fn publish(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let now = cx.now();
        if !self.avatar.is_due(now, &self.world) {
            return;
        }
        let followed = self.peers.iter().len();
        let echo = (now >= self.next_echo && followed > 1).then(|| {
            self.next_echo = now + HEARTBEAT;
            self.peers.iter().nth(cx.rng().usize(..followed))?.1.newest_echo()
        });
        self.avatar.publish(cx, seat, echo.flatten());
    }

    /// What need not be done at every tick.
    fn review(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let now = cx.now();
        if let Some((key, offence)) = self.court.sit(cx, seat, &self.sites) {
            self.convict(cx, key, offence);
        }
        if self.board.review(cx, seat, self.mass(), self.avatar.eye) {
            let rank = self.leaderboard().iter().position(|it| it.own).map(|index| index + 1);
            let life = &mut self.avatar.life;
            life.best_rank = life.best_rank.into_iter().chain(rank).min();
        }
        let friends = self.call_roll(cx, seat);
        let radii = self.avatar.body.cells.iter().map(|cell| cell.mass.radius());
        let pinned =
            self.avatar.counterparts().chain(self.stage.guide()).chain(self.witnessed(now));
        let attention = Attention {
            now,
            world: &self.world,
            view: self.view(),
            radius: radii.fold(0.0, f64::max),
            pinned: pinned.chain(friends).collect(),
        };
        let plan = attention.plan(&self.peers, &self.sites);
        self.avatar.is_unseen = !attention.is_seen(&self.avatar.body, &self.peers, &self.sites);
        for site in self.sites.values_mut().filter(|site| site.is_undisputed()) {
            site.glimpses.take_if(|glimpses| glimpses.is_stale(now));
        }
        for id in plan.forget {
            if self.peers.get(id).is_some_and(|peer| peer.silence(now) > FORLORN - HEARTBEAT) {
                self.board.witness(cx, seat, id);
            }
            self.peers.forget(cx, id);
        }
        for member in plan.follow {
            self.follow(cx, seat, member.key, &member.presence.card);
        }
    }

    /// Follows the others of a small game wherever they are, since nobody else may be near enough
    /// to see one vanish. Returns those that still answer.
    fn call_roll(&mut self, cx: &mut Context<'_>, seat: &Seat) -> Vec<PlayerId> {
        let mut present = Vec::new();
        for (key, score) in self.board.friends() {
            let id = PlayerId::of(&key);
            self.follow(cx, seat, key, &score.card);
            if self.peers.get(id).is_some_and(|peer| peer.silence(cx.now()) > FORLORN) {
                self.board.witness(cx, seat, id);
            } else {
                present.push(id);
            }
        }
        present
    }

    fn follow(&mut self, cx: &mut Context<'_>, seat: &Seat, key: PublicKey, card: &Card) {
        if self.peers.follow(cx, seat, key, card) {
            self.avatar.journal.note(cx.now(), Record::Followed(PlayerId::of(&key)));
        }
    }

    fn whereabouts(&self, now: Instant) -> Whereabouts {
        let Avatar { body, claims, offers, eye, spawning, .. } = &self.avatar;
        let cells = body.cells.iter().map(|cell| (cell.position, cell.mass.radius()));
        let claims = claims.standing().map(|(claim, made)| (claim.item, made));
        let items = claims.chain(offers.iter().map(|&(offer, made)| (offer.item, made)));
        let business =
            items.filter_map(|(item, made)| Some((item.region()?, now - made > KNOCK / 3)));
        Whereabouts {
            view: self.view(),
            circles: cells.chain(spawning.then_some((*eye, 0.0))).collect(),
            business: business.collect(),
            beats: self.beats(now),
        }
    }

    /// What it may see at the last tick.
    fn view(&self) -> Rect {
        Rect::around(self.avatar.eye, self.view_size())
    }

    fn view_size(&self) -> Point {
        let watched = self.stage.guide().filter(|_| matches!(self.stage, Stage::Spectating(_)));
        let theirs = watched.and_then(|id| self.peers.track(id)).map(|it| it.snapshot.body());
        theirs.as_ref().unwrap_or(&self.avatar.body).view(&self.world.rules)
    }

    fn notify(&mut self, notice: Notice) {
        if self.notices.len() == MAX_NOTICES {
            self.notices.pop_front();
        }
        self.notices.push_back(notice);
    }

    /// The world that it plays in.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Its id, while it runs.
    pub fn id(&self) -> Option<PlayerId> {
        self.seat.as_ref().map(|seat| seat.id)
    }

    /// Its cells as they truly are, at [`Self::tick`].
    pub fn body(&self) -> &Body {
        &self.avatar.body
    }

    /// The last tick that it played, counted from its start.
    pub fn tick(&self) -> u64 {
        self.avatar.tick
    }

    /// The mass of its cells.
    pub fn mass(&self) -> Mass {
        self.avatar.body.mass()
    }
}

impl App for Player {
    fn handle(&mut self, cx: &mut Context<'_>, event: Event) {
        if matches!(event, Event::Start) {
            let seat = Seat::take(cx, self.world.clone(), &self.choices);
            cx.wake_at(seat.time_of(1));
            self.seat = Some(Arc::new(seat));
        }
        let Some(seat) = self.seat.clone() else { return };
        match event {
            Event::Timer => self.on_timer(cx, &seat),
            Event::Update(update) => self.on_update(cx, &seat, &update),
            Event::Changed { slice, change } => self.on_change(cx, &seat, slice, &change),
            Event::Synced { slice, .. } => {
                self.board.synced |= slice == seat.board;
                self.sites.of_slice(slice).into_iter().for_each(|site| site.on_synced(cx.now()));
            }
            _ => {}
        }
    }
}
