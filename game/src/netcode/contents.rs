//! What lies in a region. Its keeper changes this, and every follower holds all of it.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::Instant;

use super::dealings::{PATIENCE, Verdicts};
use super::identity::{Colour, PlayerId};
use super::scene::Morsel;
use super::wire::{Claim, Item, Loose, Offer, RegionState, Verdict};
use crate::rules::{Body, Mass, Point, Rect, Region, Rules, World};

// These keep a state inside one packet. Past them, the oldest pellet regrows early, the oldest
// blob dissolves, and claims and offers wait their turn.
const MAX_EATEN: usize = 800;
pub(super) const MAX_LOOSE: usize = 64;
const MAX_SHOT_VIRUSES: usize = 8;
const MAX_FED: usize = 16;
const MAX_ADOPTED: usize = 64;
const MAX_VERDICTS: usize = 64;

/// A claim may be this many seconds old, and its cell that far gone, when the keeper hears it.
const CLAIM_AGE: f64 = 1.5;

/// How a region differs from what the seed says.
#[derive(Debug)]
pub(super) struct Contents {
    region: Region,
    /// The seeded things that are gone, and since when on this peer's clock.
    eaten: BTreeMap<Item, Instant>,
    fed: BTreeMap<Item, u8>,
    loose: Vec<Loose>,
    adopted: BTreeMap<Item, Instant>,
    pub verdicts: Verdicts,
}

/// What came of an offer.
#[derive(Debug, PartialEq)]
pub(super) enum Landing {
    /// It was taken before, or must wait.
    Nothing,
    Adopted,
    /// It was the last blob that a virus needed to shoot from here, this way.
    Shot {
        from: Point,
        direction: Point,
    },
}

/// The mass that the rules give to `item`, unless it is a cell.
pub(super) fn worth(rules: &Rules, item: Item) -> Option<Mass> {
    match item {
        Item::Pellet(..) => Some(rules.pellet_mass),
        Item::Blob(..) => Some(rules.blob_mass),
        Item::Virus(..) | Item::ShotVirus(..) => Some(rules.virus_mass),
        Item::Cell(..) => None,
    }
}

impl Contents {
    /// A region that nobody has touched.
    pub(super) fn untouched(region: Region) -> Self {
        let (eaten, fed, adopted) = Default::default();
        Self { region, eaten, fed, loose: Vec::new(), adopted, verdicts: Verdicts::default() }
    }

    /// Everything whose centre is in or near `area`.
    pub(super) fn near(&self, world: &World, area: Rect) -> impl Iterator<Item = (Item, Morsel)> {
        let region = self.region;
        let pellets = world.pellets(region).near(area).map(move |(index, at)| {
            (Item::Pellet(region, index), at, Colour((at.x * 7.0 + at.y * 13.0) as i64 as u8))
        });
        let viruses = world.viruses(region).near(area);
        let viruses = viruses.map(move |(index, at)| (Item::Virus(region, index), at, Colour(85)));
        let mut eaten_at = in_order(&self.eaten);
        let seeded = pellets.chain(viruses).filter(move |&(item, ..)| eaten_at(item).is_none());
        let loose = self.loose.iter().map(|it| (it.item, it.at.point(), it.colour));
        let inside = seeded.chain(loose).filter(move |&(_, at, _)| area.touches(at, 0.0));
        inside.filter_map(|(item, position, colour)| {
            let feeds = self.fed.get(&item).map_or(0.0, |&feeds| f64::from(feeds));
            let mass = worth(&world.rules, item)? + world.rules.blob_mass.scaled(feeds);
            Some((item, Morsel { position, mass, colour }))
        })
    }

    /// Where `item` lies, if it is there.
    pub(super) fn find(&self, world: &World, item: Item) -> Option<Point> {
        match item {
            _ if item.region() != Some(self.region) || self.eaten.contains_key(&item) => None,
            Item::Pellet(region, index) => world.pellets(region).get(index),
            Item::Virus(region, index) => world.viruses(region).get(index),
            _ => self.loose.iter().find(|it| it.item == item).map(|it| it.at.point()),
        }
    }

    pub(super) fn has_adopted(&self, item: Item) -> bool {
        self.adopted.contains_key(&item)
    }

    /// Grants a claim by `player`, whose cells are `body`, if it could be true.
    pub(super) fn grant(
        &mut self,
        now: Instant,
        world: &World,
        (player, body): (PlayerId, &Body),
        claim: &Claim,
    ) -> Option<Verdict> {
        let (rules, item) = (&world.rules, claim.item);
        let (position, mass) = (self.find(world, item)?, worth(rules, item)?);
        let eater = body.cell(claim.eater).or(body.cells.first())?;
        let either_flew = body.cells.len() > 1 || matches!(item, Item::Blob(..));
        let flown = if either_flew { rules.flight } else { 0.0 };
        let travel = rules.speed_of(eater.mass) * rules.ticks(CLAIM_AGE) as f64 + flown;
        let reach = rules.reach(body.mass(), mass)? + travel;
        // One state never grants an item twice, even one that has regrown early.
        let busy = self.verdicts.list().len() >= MAX_VERDICTS || self.is_granted(item);
        if busy || eater.position.distance(position) > reach {
            return None;
        }
        self.fed.remove(&item);
        self.loose.retain(|it| it.item != item);
        if matches!(item, Item::Pellet(..) | Item::Virus(..)) {
            self.eaten.insert(item, now);
        }
        if self.eaten.len() > MAX_EATEN {
            let oldest = self.eaten.iter().min_by_key(|&(_, since)| since).map(|(&item, _)| item);
            self.eaten.retain(|&item, _| Some(item) != oldest);
        }
        let verdict = Verdict { to: player, item, mass: Some(mass) };
        self.verdicts.give(now, verdict);
        Some(verdict)
    }

    /// Takes over a thing that lands here.
    pub(super) fn adopt(&mut self, now: Instant, world: &World, offer: &Offer) -> Landing {
        let (item, at) = (offer.item, offer.to.point());
        let lands_here = item.region() == Some(self.region) && world.region_at(at) == self.region;
        let known =
            self.has_adopted(item) || self.is_granted(item) || self.find(world, item).is_some();
        if !lands_here || known || self.adopted.len() >= MAX_ADOPTED {
            return Landing::Nothing;
        }
        self.adopted.insert(item, now);
        let mut viruses = self.near(world, Rect::of_circle(at, 2.0)).filter(|it| it.0.is_virus());
        let hit = viruses.next().filter(|_| !item.is_virus());
        drop(viruses);
        if let Some((virus, morsel)) = hit {
            let feeds = self.fed.remove(&virus).unwrap_or(0) + 1;
            if feeds >= world.rules.virus_feeds {
                let direction = (at - offer.from.point()).direction();
                return Landing::Shot { from: morsel.position, direction };
            }
            if self.fed.len() >= MAX_FED {
                self.fed.pop_first();
            }
            self.fed.insert(virus, feeds);
        } else {
            self.lay(Loose { item, at: offer.to, colour: offer.colour });
        }
        Landing::Adopted
    }

    /// Lets eaten things regrow, and forgets what needs no more repeating.
    pub(super) fn age(&mut self, now: Instant, rules: &Rules) {
        let regrowth = Duration::from_secs_f64(rules.regrow_seconds);
        self.eaten.retain(|_, &mut since| now - since < regrowth);
        self.adopted.retain(|_, &mut since| now - since < PATIENCE + Duration::from_secs(1));
        self.verdicts.expire(now);
    }

    /// Replaces everything with what a keeper says, keeping only the times.
    pub(super) fn copy(&mut self, now: Instant, state: &RegionState) {
        let region = self.region;
        let pellets = state.eaten_pellets().map(|index| Item::Pellet(region, index));
        let viruses = state.eaten_viruses.iter().map(|&index| Item::Virus(region, index));
        self.eaten = dated(pellets.chain(viruses).take(MAX_EATEN), &self.eaten, now);
        self.adopted = dated(state.adopted.iter().copied().take(MAX_ADOPTED), &self.adopted, now);
        self.fed = state.fed.iter().copied().take(MAX_FED).collect();
        self.loose.clone_from(&state.loose);
        self.verdicts = Verdicts::default();
        state.verdicts.iter().take(MAX_VERDICTS).for_each(|&it| self.verdicts.give(now, it));
    }

    /// It as a keeper publishes it, without sightings.
    pub(super) fn state(&self) -> RegionState {
        let (mut pellets, mut eaten_viruses) = (Vec::new(), Vec::new());
        for item in self.eaten.keys() {
            match *item {
                Item::Pellet(_, index) => pellets.push(index),
                Item::Virus(_, index) => eaten_viruses.push(index),
                _ => {}
            }
        }
        RegionState {
            pellet_gaps: RegionState::gaps(pellets.into_iter()),
            eaten_viruses,
            fed: self.fed.iter().map(|(&item, &feeds)| (item, feeds)).collect(),
            loose: self.loose.clone(),
            adopted: self.adopted.keys().copied().collect(),
            verdicts: self.verdicts.list().collect(),
            ..RegionState::default()
        }
    }

    fn is_granted(&self, item: Item) -> bool {
        self.verdicts.list().any(|it| it.item == item)
    }

    fn lay(&mut self, thing: Loose) {
        let viruses = self.loose.iter().filter(|it| it.item.is_virus()).count();
        let too_many_viruses = thing.item.is_virus() && viruses >= MAX_SHOT_VIRUSES;
        if too_many_viruses || self.loose.len() >= MAX_LOOSE {
            let oldest = self.loose.iter().position(|it| it.item.is_virus() == too_many_viruses);
            self.loose.remove(oldest.unwrap_or(0));
        }
        self.loose.push(thing);
    }
}

/// Each item with its `known` time, or else `now`.
fn dated(
    items: impl Iterator<Item = Item>,
    known: &BTreeMap<Item, Instant>,
    now: Instant,
) -> BTreeMap<Item, Instant> {
    let mut known = in_order(known);
    items.map(|item| (item, known(item).unwrap_or(now))).collect()
}

/// Looks up items that come in rising order, in one pass: there are thousands at every frame.
fn in_order(times: &BTreeMap<Item, Instant>) -> impl FnMut(Item) -> Option<Instant> {
    let mut times = times.iter().peekable();
    move |item| {
        while times.next_if(|&(&it, _)| it < item).is_some() {}
        times.next_if(|&(&it, _)| it == item).map(|(_, &since)| since)
    }
}
