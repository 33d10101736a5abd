//! This player's own cells, the mass that comes to and goes from them, and its snapshots.

mod journal;
mod publisher;
mod stats;

use std::time::Duration;

use namecast::{Context, Instant};
use tracing::debug;

pub(crate) use self::journal::Journal;
pub use self::journal::Record;
use self::publisher::Publisher;
use self::stats::Stats;
pub use self::stats::{Counters, Life};
use crate::netcode::local::Local;
use crate::netcode::peers::Track;
use crate::netcode::transfers::{Claims, REPEAT_FOR, Replies};
use crate::netcode::wire::{
    ChatLine, Claim, Echo, HEARTBEAT, Item, MAX_LISTED, Namespace, Offer, PackedCell, PlayerId,
    Position, Reply, RoundClock, Snapshot,
};
use crate::rules::{Body, Cell, Mass, Mode, Point, Rect, Region, RoundTime, Rules};

/// How many seconds a line of chat is repeated for.
const CHAT_SECONDS: f64 = 2.5;
/// The heartbeat while a claim on a cell has no reply: it may be lost, and the prey getting away.
const CLAIM_HEARTBEAT: Duration = Duration::from_millis(150);

/// The true state of this player.
#[derive(Debug, Default)]
pub(crate) struct Avatar {
    pub body: Body,
    /// The body a tick ago.
    pub before: Body,
    pub tick: u64,
    /// The middle of the view.
    pub eye: Point,
    pub cursor: Point,
    pub spawning: bool,
    /// It has a cell that has yet to move. Such a one is born anew at every tick, so it is shielded
    /// for as long as it waits, and could keep no mass that it gained.
    pub is_waiting: bool,
    pub round_clock: Option<RoundClock>,
    pub claims: Claims,
    /// The offers that are being repeated, each with the time when it was made.
    pub offers: Vec<(Offer, Instant)>,
    pub publisher: Publisher,
    pub stats: Stats,
    pub journal: Journal,
    born: u64,
    gained: Mass,
    replies: Replies,
    chat: Option<ChatLine>,
}

impl Avatar {
    pub(crate) fn looking_at(eye: Point) -> Self {
        Self { eye, ..Self::default() }
    }

    pub(crate) fn is_alive(&self) -> bool {
        !self.body.cells.is_empty()
    }

    pub(crate) fn is_shielded(&self, world: &Namespace) -> bool {
        self.tick < self.born + world.rules.ticks(world.rules.shield_seconds)
            || !self.is_in_play(world)
    }

    /// Whether it may eat anything at all.
    pub(crate) fn is_in_play(&self, world: &Namespace) -> bool {
        !self.is_waiting && !self.round(world).is_some_and(RoundTime::is_over)
    }

    pub(crate) fn round(&self, world: &Namespace) -> Option<RoundTime> {
        world.round(self.round_clock, self.tick)
    }

    pub(crate) fn walls(&self, world: &Namespace) -> Rect {
        world.walls(self.round_clock, self.tick)
    }

    /// Tells the others that it is about to appear near `eye`.
    pub(crate) fn prepare_spawn(&mut self, eye: Point) {
        (self.eye, self.spawning, self.publisher.has_news) = (eye, true, true);
    }

    pub(crate) fn spawn(&mut self, now: Instant, world: &Namespace, at: Point) {
        let (at, mass) = (self.walls(world).clamp(at), world.rules.start_mass);
        if world.mode != Mode::Classic {
            (self.is_waiting, self.cursor) = (true, Point::ZERO);
        }
        self.body.spawn(at, mass);
        self.before = self.body.clone();
        (self.born, self.eye, self.spawning) = (self.tick, at, false);
        self.publisher.has_news = true;
        self.stats.start_life();
        self.journal.note(now, Record::Spawned(mass));
    }

    /// Gives up its cells, and any plan to appear.
    pub(crate) fn end_life(&mut self, now: Instant) {
        self.lose(now, self.body.mass());
        self.body.cells.clear();
        (self.spawning, self.is_waiting, self.publisher.has_news) = (false, false, true);
    }

    /// Publishes a last snapshot, with no cells.
    pub(crate) fn leave(&mut self, cx: &mut Context<'_>, local: &Local) {
        self.body.cells.clear();
        self.spawning = false;
        self.publish(cx, local, None);
    }

    /// Plays the next tick.
    pub(crate) fn step(&mut self, now: Instant, world: &Namespace) {
        let rules = &world.rules;
        self.tick += 1;
        self.before.clone_from(&self.body);
        self.body.glide(rules, self.walls(world), self.cursor);
        if self.is_waiting && self.cursor == Point::ZERO {
            self.born = self.tick;
            self.eye = self.body.centre().unwrap_or(self.eye);
            return;
        }
        self.publisher.has_news |= std::mem::take(&mut self.is_waiting);
        self.body.merge(rules);
        if self.tick.is_multiple_of(rules.tick_rate.into()) {
            let lost = self.body.decay(rules);
            self.lose(now, lost);
        }
        let Some(centre) = self.body.centre() else {
            return self.eye = self.walls(world).clamp(self.eye);
        };
        self.eye = centre;
        self.stats.count_tick(rules, self.tick - self.born - 1, self.body.mass());
    }

    /// Lets the ticks up to `tick` pass without moving, after the node has been frozen.
    pub(crate) fn skip_to(&mut self, tick: u64) {
        debug!(ticks = tick - self.tick, "skipped ticks after a freeze");
        self.tick = tick;
        self.body.cells.iter_mut().for_each(|cell| cell.flight = Point::ZERO);
    }

    /// Ejects from every cell that can. Returns each blob's serial number, start and direction.
    pub(crate) fn eject(&mut self, now: Instant, rules: &Rules) -> Vec<(u32, Point, Point)> {
        if self.offers.len() + self.body.cells.len() > MAX_LISTED {
            debug!("not ejected: too many offers are active");
            return Vec::new();
        }
        let blobs = self.body.eject(rules, self.cursor);
        blobs.iter().for_each(|_| self.journal.note(now, Record::Ejected(rules.eject_cost)));
        blobs
    }

    /// Offers a projectile to the keeper of the region where it will land.
    pub(crate) fn throw(
        &mut self,
        now: Instant,
        local: &Local,
        kind: fn(Region, u32) -> Item,
        (serial, from, to): (u32, Point, Point),
    ) -> Offer {
        let (from, to) = (Position::of(from), Position::of(self.walls(&local.world).clamp(to)));
        let number = (local.id.bits() as u32 ^ local.card.run).wrapping_add(serial);
        let item = kind(local.world.region_at(to.point()), number);
        let offer = Offer { item, from, to, colour: local.card.profile.colour() };
        if self.offers.len() < MAX_LISTED {
            self.offers.push((offer, now));
            self.publisher.has_news = true;
        } else {
            debug!(?item, "not offered: too many offers are active");
        }
        offer
    }

    pub(crate) fn say(&mut self, text: String) {
        (self.chat, self.publisher.has_news) = (Some(ChatLine { tick: self.tick, text }), true);
    }

    /// Returns whether the claim is new.
    pub(crate) fn claim(&mut self, now: Instant, claim: Claim) -> bool {
        let is_new = self.claims.make(now, claim);
        if is_new {
            self.journal.note(now, Record::Claimed { item: claim.item });
        }
        is_new
    }

    /// The players whose cells it is claiming.
    pub(crate) fn prey(&self) -> impl Iterator<Item = PlayerId> {
        self.claims.active().filter_map(|(claim, _)| claim.item.player())
    }

    /// Takes a grant, if it answers a claim.
    pub(crate) fn receive(&mut self, now: Instant, rules: &Rules, item: Item, mass: Mass) {
        let Some(claim) = self.claims.accept_grant(item) else { return };
        let Some(eater) = self.body.feed(claim.eater, mass) else {
            return debug!(?item, "dropped a grant: no cell is left to take it");
        };
        // A grant to the life before may come late, and a waiting cell may not grow.
        self.is_waiting = false;
        self.gained += mass;
        self.journal.note(now, Record::Received { item, mass });
        self.stats.count_eaten(item);
        if item.is_virus() {
            self.body.burst(rules, eater);
        }
        let lost = self.body.cap(rules);
        self.lose(now, lost);
    }

    /// Settles its claims on the cells of `prey`, by that player's new `snapshot`.
    pub(crate) fn settle_claims(
        &mut self,
        now: Instant,
        local: &Local,
        prey: PlayerId,
        previous: Option<&Snapshot>,
        snapshot: &Snapshot,
    ) {
        // A player can give only its own cells, and no more than it was seen to have.
        let most = previous.map(|had| had.body().mass() + (snapshot.gained - had.gained));
        let is_ours = |it: &&Reply| it.to == local.id && it.item.player() == Some(prey);
        for &Reply { item, mass, .. } in snapshot.replies.iter().filter(is_ours) {
            match mass {
                Some(mass) => {
                    self.receive(now, &local.world.rules, item, mass.min(most.unwrap_or(mass)))
                }
                None => self.claims.withdraw(|claimed| claimed == item),
            }
        }
        let is_gone = |cell| snapshot.cells.iter().all(|it| it.id != cell);
        self.claims.withdraw(
            |item| matches!(item, Item::Cell(owner, cell) if owner == prey && is_gone(cell)),
        );
    }

    /// Grants or refuses the claims on this player's cells in `eater`'s newest snapshot.
    pub(crate) fn answer_claims(
        &mut self,
        now: Instant,
        local: &Local,
        eater: PlayerId,
        track: &Track,
    ) {
        self.replies.acknowledge(eater, &track.snapshot.claims);
        for claim in &track.snapshot.claims {
            let item @ Item::Cell(owner, id) = claim.item else { continue };
            let Some(&prey) = self.body.cell(id).filter(|_| owner == local.id) else { continue };
            let mut reply = Reply { to: eater, item, mass: None };
            if self.must_grant(local, &prey, (eater, track), claim) {
                debug!(?eater, cell = id, "granted a cell");
                reply.mass = Some(prey.mass);
                self.body.remove(id);
                self.journal.note(now, Record::Granted { item, to: eater, mass: prey.mass });
            } else {
                debug!(?eater, cell = id, "refused a claim on a cell");
                // Refusals must leave room in a snapshot for grants.
                let is_full = self.replies.list().len() >= MAX_LISTED / 2;
                if is_full || self.replies.list().any(|it| it == reply) {
                    continue;
                }
            }
            self.replies.give(now, reply);
            self.publisher.has_news = true;
        }
    }

    fn must_grant(
        &self,
        local: &Local,
        prey: &Cell,
        (eater, track): (PlayerId, &Track),
        claim: &Claim,
    ) -> bool {
        let Some(theirs) = track.snapshot.cells.iter().find(|cell| cell.id == claim.eater) else {
            return false;
        };
        let counterclaim = (Item::Cell(eater, theirs.id), prey.id);
        let mutual = self.claims.active().any(|(own, _)| (own.item, own.eater) == counterclaim);
        let loses = if mutual { eater < local.id } else { prey.mass < theirs.mass };
        loses && track.trajectory.confirms(&local.world, claim, &self.publisher.predicted, prey.id)
    }

    /// Forgets what has been repeated for long enough.
    pub(crate) fn expire(&mut self, now: Instant, rules: &Rules) {
        self.claims.expire(now);
        self.replies.expire(now);
        for (offer, _) in self.offers.extract_if(.., |&mut (_, made)| now - made >= REPEAT_FOR) {
            debug!(item = ?offer.item, "dropped an offer that no keeper adopted");
        }
        self.chat.take_if(|chat| self.tick > chat.tick + rules.ticks(CHAT_SECONDS));
    }

    /// Whether a snapshot should go out now.
    pub(crate) fn is_due(&mut self, now: Instant, world: &Namespace) -> bool {
        let heartbeat = if self.prey().next().is_some() { CLAIM_HEARTBEAT } else { HEARTBEAT };
        self.publisher.is_due(now, world, (self.tick, &self.body), heartbeat)
    }

    pub(crate) fn publish(&mut self, cx: &mut Context<'_>, local: &Local, echo: Option<Echo>) {
        let eye = Position::of(self.eye);
        let surplus = self.replies.list().len().saturating_sub(MAX_LISTED);
        let snapshot = Snapshot {
            tick: self.tick,
            eye,
            cursor: Position::of(self.cursor),
            cells: self.body.cells.iter().map(|cell| PackedCell::new(cell, eye)).collect(),
            serial: self.body.serial,
            born: self.born,
            gained: self.gained,
            spawning: self.spawning,
            claims: self.claims.active().map(|(&claim, _)| claim).collect(),
            replies: self.replies.list().skip(surplus).collect(),
            offers: self.offers.iter().map(|&(offer, _)| offer).collect(),
            chat: self.chat.clone(),
            echo,
            round_clock: self.round_clock,
        };
        if let Some(version) = self.publisher.publish(cx, local, &snapshot) {
            self.journal.note(cx.now(), Record::Signed(version));
        }
    }

    fn lose(&mut self, now: Instant, mass: Mass) {
        if mass > Mass::ZERO {
            self.journal.note(now, Record::Decayed(mass));
        }
    }
}
