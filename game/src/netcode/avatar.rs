//! This player's own cells, the mass that comes to and goes from them, and its snapshots.

use std::time::Duration;

use namecast::{Context, Instant, payload};

use super::dealings::{Claims, PATIENCE, Verdicts};
use super::identity::PlayerId;
use super::journal::{Journal, Record};
use super::peers::Track;
use super::scene::{Counters, Life};
use super::seat::Seat;
use super::trail::Trail;
use super::wire::{
    Claim, Echo, HEARTBEAT, Item, MAX_LISTED, Offer, PackedCell, Remark, Snapshot, Spot, Verdict,
};
use crate::rules::{Body, Cell, Mass, Point, Rules, World};

/// A snapshot goes out once the others' prediction of a cell is this many units off.
const DRIFT: f64 = 9.0;
/// Or once its mass is off by this share.
const MASS_DRIFT: f64 = 0.02;
/// How many seconds a line of chat is repeated for.
const REMARK_SECONDS: f64 = 2.5;
/// The most samples in the story of a life.
const MAX_SAMPLES: usize = 512;

/// The player as its own node knows it.
#[derive(Debug, Default)]
pub(super) struct Avatar {
    pub body: Body,
    /// The body a tick ago.
    pub before: Body,
    pub tick: u64,
    /// The middle of the view.
    pub eye: Point,
    pub cursor: Point,
    pub spawning: bool,
    pub claims: Claims,
    pub offers: Vec<(Offer, Instant)>,
    pub life: Life,
    pub counters: Counters,
    pub journal: Journal,
    /// What the others predict.
    pub published: Trail,
    /// There is news that should not wait for drift or the heartbeat.
    pub has_news: bool,
    pub is_unseen: bool,
    born: u64,
    gained: Mass,
    verdicts: Verdicts,
    said: Option<Remark>,
    last_sent: Option<Instant>,
    /// Ticks between two samples of the life's mass.
    sample_every: u64,
}

impl Avatar {
    pub(super) fn is_alive(&self) -> bool {
        !self.body.cells.is_empty()
    }

    pub(super) fn is_shielded(&self, rules: &Rules) -> bool {
        self.tick < self.born + rules.ticks(rules.shield_seconds)
    }

    pub(super) fn spawn(&mut self, now: Instant, at: Point, mass: Mass) {
        self.body.spawn(at, mass);
        self.before = self.body.clone();
        (self.born, self.eye, self.spawning, self.has_news) = (self.tick, at, false, true);
        (self.life, self.sample_every) = (Life::default(), 8);
        self.journal.note(now, Record::Spawned(mass));
    }

    /// Plays the next tick.
    pub(super) fn step(&mut self, now: Instant, world: &World) {
        let rules = &world.rules;
        self.tick += 1;
        self.before.clone_from(&self.body);
        self.body.glide(rules, world.bounds(), self.cursor);
        self.body.merge(rules);
        if self.tick.is_multiple_of(rules.tick_rate.into()) {
            let lost = self.body.decay(rules);
            self.lose(now, lost);
        }
        let Some(centre) = self.body.centre() else { return };
        self.eye = centre;
        self.life.duration += rules.tick();
        self.life.peak_mass = self.life.peak_mass.max(self.body.mass());
        if (self.tick - self.born - 1).is_multiple_of(self.sample_every) {
            self.life.masses.push(self.body.mass());
        }
        if self.life.masses.len() == MAX_SAMPLES {
            self.life.masses = self.life.masses.iter().copied().step_by(2).collect();
            self.sample_every *= 2;
        }
    }

    /// Lets the ticks up to `tick` pass without moving, after the node has been frozen.
    pub(super) fn skip_to(&mut self, tick: u64) {
        self.tick = tick;
        self.body.cells.iter_mut().for_each(|cell| cell.flight = Point::ZERO);
    }

    /// Ejects from every cell that can. Returns each blob's number, start and direction.
    pub(super) fn eject(&mut self, now: Instant, rules: &Rules) -> Vec<(u32, Point, Point)> {
        let has_room = self.offers.len() + self.body.cells.len() <= MAX_LISTED;
        let blobs = if has_room { self.body.eject(rules, self.cursor) } else { Vec::new() };
        blobs.iter().for_each(|_| self.journal.note(now, Record::Ejected(rules.eject_cost)));
        blobs
    }

    pub(super) fn offer(&mut self, now: Instant, offer: Offer) {
        if self.offers.len() < MAX_LISTED {
            self.offers.push((offer, now));
            self.has_news = true;
        }
    }

    pub(super) fn say(&mut self, text: String) {
        (self.said, self.has_news) = (Some(Remark { tick: self.tick, text }), true);
    }

    /// Returns whether the claim is new.
    pub(super) fn claim(&mut self, now: Instant, claim: Claim) -> bool {
        let is_new = self.claims.make(now, claim);
        if is_new {
            self.journal.note(now, Record::Claimed { item: claim.item });
        }
        is_new
    }

    /// Takes a grant, if it answers a claim.
    pub(super) fn receive(&mut self, now: Instant, rules: &Rules, item: Item, mass: Mass) {
        let Some(claim) = self.claims.redeem(item) else { return };
        let Some(eater) = self.body.feed(claim.eater, mass) else { return };
        self.gained += mass;
        self.journal.note(now, Record::Received { item, mass });
        match item {
            Item::Pellet(..) => {
                self.life.pellets_eaten += 1;
                self.counters.pellets_eaten += 1;
            }
            Item::Cell(..) => {
                self.life.cells_eaten += 1;
                self.counters.cells_eaten += 1;
            }
            Item::Virus(..) | Item::ShotVirus(..) => self.body.burst(rules, eater),
            Item::Blob(..) => {}
        }
        let lost = self.body.cap(rules);
        self.lose(now, lost);
    }

    /// Answers the claims on this player's cells in `eater`'s newest snapshot.
    pub(super) fn judge(&mut self, now: Instant, seat: &Seat, eater: PlayerId, track: &Track) {
        self.verdicts.acknowledge(eater, &track.snapshot.claims);
        for claim in &track.snapshot.claims {
            let Item::Cell(owner, id) = claim.item else { continue };
            let Some(&prey) = self.body.cell(id).filter(|_| owner == seat.id) else { continue };
            let mut verdict = Verdict { to: eater, item: claim.item, mass: None };
            if self.must_yield(seat, &prey, (eater, track), claim) {
                verdict.mass = Some(prey.mass);
                self.body.remove(id);
                self.journal
                    .note(now, Record::Granted { item: claim.item, to: eater, mass: prey.mass });
            } else if self.verdicts.list().len() >= MAX_LISTED / 2
                || self.verdicts.list().any(|it| it == verdict)
            {
                continue;
            }
            self.verdicts.give(now, verdict);
            self.has_news = true;
        }
    }

    fn must_yield(
        &self,
        seat: &Seat,
        prey: &Cell,
        (eater, track): (PlayerId, &Track),
        claim: &Claim,
    ) -> bool {
        let Some(jaws) = track.snapshot.cells.iter().find(|cell| cell.id == claim.eater) else {
            return false;
        };
        let counterclaim = (Item::Cell(eater, jaws.id), prey.id);
        let mutual = self.claims.standing().any(|(own, _)| (own.item, own.eater) == counterclaim);
        let loses = if mutual { eater < seat.id } else { prey.mass < jaws.mass };
        loses && track.trail.bears_out(&seat.world, claim, &self.published, prey.id)
    }

    /// Those who are owed an answer or owe one, and so must stay followed.
    pub(super) fn counterparts(&self) -> impl Iterator<Item = PlayerId> {
        self.claims.standing().filter_map(|(claim, _)| claim.item.player())
    }

    /// Whether a snapshot should go out now.
    pub(super) fn is_due(&mut self, now: Instant, world: &World) -> bool {
        self.claims.expire(now);
        self.verdicts.expire(now);
        self.offers.retain(|&(_, made)| now - made < PATIENCE);
        self.said.take_if(|said| self.tick > said.tick + world.rules.ticks(REMARK_SECONDS));
        self.published.predict(world, self.tick);
        let predicted = self.published.at(self.tick).map_or(&[][..], |body| &body.cells);
        let agrees = |(is, seems): (&Cell, &Cell)| {
            is.id == seems.id
                && is.position.distance(seems.position) <= DRIFT
                && (self.is_unseen
                    || (is.mass.units() / seems.mass.units() - 1.0).abs() <= MASS_DRIFT)
        };
        let predictable = predicted.len() == self.body.cells.len()
            && self.body.cells.iter().zip(predicted).all(agrees);
        // An unanswered cell claim may have been lost, and the prey is getting away.
        let waiting = self.counterparts().next().is_some();
        let quiet = if waiting { Duration::from_millis(150) } else { HEARTBEAT };
        self.has_news || !predictable || self.last_sent.is_none_or(|sent| now - sent >= quiet)
    }

    pub(super) fn publish(&mut self, cx: &mut Context<'_>, seat: &Seat, echo: Option<Echo>) {
        let eye = Spot::of(self.eye);
        let surplus = self.verdicts.list().len().saturating_sub(MAX_LISTED);
        let snapshot = Snapshot {
            tick: self.tick,
            eye,
            cursor: Spot::of(self.cursor),
            cells: self.body.cells.iter().map(|cell| PackedCell::new(cell, eye)).collect(),
            serial: self.body.serial,
            born: self.born,
            gained: self.gained,
            spawning: self.spawning,
            claims: self.claims.standing().map(|(&claim, _)| claim).collect(),
            verdicts: self.verdicts.list().skip(surplus).collect(),
            offers: self.offers.iter().map(|&(offer, _)| offer).collect(),
            said: self.said.clone(),
            echo,
        };
        match cx.publish(&seat.feed, payload::encode(&snapshot)) {
            Ok(update) => self.journal.note(cx.now(), Record::Signed(update.version)),
            Err(error) => tracing::warn!(%error, "a snapshot was not published"),
        }
        self.published.correct(&seat.world, &snapshot);
        (self.has_news, self.last_sent) = (false, Some(cx.now()));
    }

    fn lose(&mut self, now: Instant, mass: Mass) {
        if mass > Mass::ZERO {
            self.journal.note(now, Record::Decayed(mass));
        }
    }
}
