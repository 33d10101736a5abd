//! What the player's cells do at each tick: split, eject and claim what they pass over.

use namecast::Instant;

use super::Player;
use crate::netcode::seat::Seat;
use crate::netcode::trail::{blend, closest};
use crate::netcode::wire::{Claim, Contact, Item, Offer, Spot};
use crate::rules::{Cell, Point, Rect, Region};

impl Player {
    pub(super) fn act(&mut self, now: Instant, seat: &Seat) {
        let (wishes, rules) = (std::mem::take(&mut self.wishes), seat.world.rules);
        if wishes.split {
            self.avatar.body.split(&rules, self.avatar.cursor);
        }
        if wishes.eject {
            for (serial, from, direction) in self.avatar.eject(now, &rules) {
                let end = from + direction * rules.flight;
                let to = self.first_virus(now, from, end).unwrap_or(end);
                self.throw(now, seat, Item::Blob, (serial, from, to));
            }
        }
    }

    /// Offers a flying thing to the keeper of the region where it will land.
    pub(super) fn throw(
        &mut self,
        now: Instant,
        seat: &Seat,
        kind: fn(Region, u32) -> Item,
        (serial, from, to): (u32, Point, Point),
    ) {
        let to = Spot::of(self.world.bounds().clamp(to));
        let number = (seat.id.bits() as u32 ^ seat.card.run).wrapping_add(serial);
        let item = kind(self.world.region_at(to.point()), number);
        let offer = Offer { item, from: Spot::of(from), to, colour: seat.card.profile.colour() };
        self.avatar.offer(now, offer);
        self.flights.launch(now, offer);
    }

    /// The middle of the first virus that a blob would hit on its way.
    fn first_virus(&self, now: Instant, from: Point, to: Point) -> Option<Point> {
        let area = Rect::of_circle(from, from.distance(to) + self.world.rules.virus_mass.radius());
        let viruses = self.morsels(now, area).filter(|(item, _)| item.is_virus());
        let hit = viruses.map(|(_, virus)| (virus.position, virus.mass.radius()));
        let hit = hit.filter(|&(at, radius)| at.distance(at.nearest_on(from, to)) < radius);
        hit.map(|(at, _)| at)
            .min_by(|one, other| one.distance(from).total_cmp(&other.distance(from)))
    }

    pub(super) fn eat(&mut self, now: Instant) {
        let mut claims = Vec::new();
        for (cell, step) in blend(&self.avatar.before, &self.avatar.body, 1.0) {
            let path = (cell.position - step, cell.position);
            claims.extend(self.morsels_met(now, &cell, path));
            if !self.avatar.is_shielded(&self.world.rules) {
                claims.extend(self.cells_met(now, &cell, path));
            }
        }
        for claim in claims {
            if self.avatar.claim(now, claim) {
                self.flights.catch(claim.item);
                let site = claim.item.region().and_then(|region| self.sites.get(&region));
                self.avatar.has_news |= site.is_none_or(|site| site.keeper.is_none());
            }
        }
    }

    fn morsels_met(
        &self,
        now: Instant,
        cell: &Cell,
        path: (Point, Point),
    ) -> impl Iterator<Item = Claim> {
        let area = Rect::of_circle(cell.position, cell.mass.radius() + path.0.distance(path.1));
        self.morsels(now, area).filter_map(move |(item, morsel)| {
            let reach = self.world.rules.reach(cell.mass, morsel.mass)?;
            let met = closest(path, (morsel.position, morsel.position)) <= reach;
            met.then_some(Claim { item, eater: cell.id, contact: None })
        })
    }

    /// Claims on the cells that this one has met where they are drawn.
    fn cells_met(
        &self,
        now: Instant,
        cell: &Cell,
        path: (Point, Point),
    ) -> impl Iterator<Item = Claim> {
        let (world, eater_tick) = (&self.world, self.avatar.tick);
        self.peers.live(now).flat_map(move |(id, _, track)| {
            let prey_tick = track.shown(now, world).round() as u64;
            let exposed = !track.trail.is_shielded(world, prey_tick);
            track.trail.between(prey_tick as f64 - 1e-6).filter_map(move |(prey, step)| {
                let reach = world.rules.reach(cell.mass, prey.mass).filter(|_| exposed)?;
                let met = closest(path, (prey.position - step, prey.position)) <= reach;
                let still_there = met && track.snapshot.cells.iter().any(|it| it.id == prey.id);
                let contact = Some(Contact { eater_tick, prey_tick });
                still_there.then_some(Claim {
                    item: Item::Cell(id, prey.id),
                    eater: cell.id,
                    contact,
                })
            })
        })
    }
}
