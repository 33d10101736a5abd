//! What lies in a region. Its keeper changes this, and every follower holds all of it.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::Instant;
use tracing::debug;

use crate::netcode::transfers::{Morsel, REPEAT_FOR, Replies, mass_of};
use crate::netcode::wire::{
    Claim, Colour, Item, MAX_REPLIES, Offer, PlayerId, RegionState, Reply, Resting,
};
use crate::rules::{Body, Point, Rect, Region, Rules, World};

// These keep a state inside one packet. Past them, the oldest pellet regrows early, the oldest
// blob is dropped, and claims and offers wait their turn.
const MAX_EATEN: usize = 800;
pub(crate) const MAX_RESTING: usize = 64;
const MAX_SHOT_VIRUSES: usize = 8;
const MAX_FED: usize = 16;
const MAX_ADOPTED: usize = 64;

/// A claim may be this many seconds old when the keeper hears it, and its cell have moved on.
const MAX_CLAIM_AGE: f64 = 1.5;

/// How a region differs from what the seed says.
#[derive(Debug)]
pub(crate) struct Contents {
    region: Region,
    /// The seeded things that are gone, and since when on this peer's clock.
    eaten: BTreeMap<Item, Instant>,
    fed: BTreeMap<Item, u8>,
    resting: Vec<Resting>,
    adopted: BTreeMap<Item, Instant>,
    pub replies: Replies,
}

/// What came of an offer.
#[derive(Debug, PartialEq)]
pub(crate) enum Landing {
    /// It was taken before, or must wait.
    Nothing,
    Adopted,
    /// It was the last blob that a virus needed to shoot from here, this way.
    Shot {
        from: Point,
        direction: Point,
    },
}

impl Contents {
    /// A region that nobody has touched.
    pub(crate) fn untouched(region: Region) -> Self {
        let (eaten, fed, adopted) = Default::default();
        Self { region, eaten, fed, resting: Vec::new(), adopted, replies: Replies::default() }
    }

    /// Everything whose centre is in or near `area`.
    pub(crate) fn near(&self, world: &World, area: Rect) -> impl Iterator<Item = (Item, Morsel)> {
        let region = self.region;
        let pellets = world.pellets(region).near(area).map(move |(index, at)| {
            (Item::Pellet(region, index), at, Colour((at.x * 7.0 + at.y * 13.0) as i64 as u8))
        });
        let viruses = world.viruses(region).near(area);
        let viruses = viruses.map(move |(index, at)| (Item::Virus(region, index), at, Colour(85)));
        let mut eaten_at = in_order(&self.eaten);
        let seeded = pellets.chain(viruses).filter(move |&(item, ..)| eaten_at(item).is_none());
        let resting = self.resting.iter().map(|it| (it.item, it.at.point(), it.colour));
        let inside = seeded.chain(resting).filter(move |&(_, at, _)| area.touches(at, 0.0));
        inside.filter_map(|(item, position, colour)| {
            let feeds = self.fed.get(&item).map_or(0.0, |&feeds| f64::from(feeds));
            let mass = mass_of(&world.rules, item)? + world.rules.blob_mass.scaled(feeds);
            Some((item, Morsel { position, mass, colour }))
        })
    }

    /// Where `item` lies, if it is there.
    pub(crate) fn find(&self, world: &World, item: Item) -> Option<Point> {
        match item {
            _ if item.region() != Some(self.region) || self.eaten.contains_key(&item) => None,
            Item::Pellet(region, index) => world.pellets(region).get(index),
            Item::Virus(region, index) => world.viruses(region).get(index),
            _ => self.resting.iter().find(|it| it.item == item).map(|it| it.at.point()),
        }
    }

    pub(crate) fn has_adopted(&self, item: Item) -> bool {
        self.adopted.contains_key(&item)
    }

    /// Grants a claim by `player`, whose cells are `body`, if it could be true.
    pub(crate) fn grant(
        &mut self,
        now: Instant,
        world: &World,
        (player, body): (PlayerId, &Body),
        claim: &Claim,
    ) -> Option<Reply> {
        let (rules, item) = (&world.rules, claim.item);
        let (position, mass) = (self.find(world, item)?, mass_of(rules, item)?);
        let eater = body.cell(claim.eater).or(body.cells.first())?;
        let either_flew = body.cells.len() > 1 || matches!(item, Item::Blob(..));
        let flown = if either_flew { rules.flight } else { 0.0 };
        let travel = rules.speed_of(eater.mass) * rules.ticks(MAX_CLAIM_AGE) as f64 + flown;
        let reach = rules.reach(body.mass(), mass)? + travel;
        // One state never grants an item twice, even one that has regrown early.
        let busy = self.replies.list().len() >= MAX_REPLIES || self.is_granted(item);
        if busy || eater.position.distance(position) > reach {
            let reason = if busy { "too many grants are active" } else { "it is out of reach" };
            debug!(?player, ?item, reason, "did not grant a claim");
            return None;
        }
        self.fed.remove(&item);
        self.resting.retain(|it| it.item != item);
        if matches!(item, Item::Pellet(..) | Item::Virus(..)) {
            self.eaten.insert(item, now);
        }
        if self.eaten.len() > MAX_EATEN {
            let oldest = self.eaten.iter().min_by_key(|&(_, since)| since).map(|(&item, _)| item);
            debug!(item = ?oldest, "regrew an item early: too many are eaten");
            self.eaten.retain(|&item, _| Some(item) != oldest);
        }
        let reply = Reply { to: player, item, mass: Some(mass) };
        self.replies.give(now, reply);
        Some(reply)
    }

    /// Takes over a thing that lands here.
    pub(crate) fn adopt(&mut self, now: Instant, world: &World, offer: &Offer) -> Landing {
        let (item, at) = (offer.item, offer.to.point());
        let lands_here = item.region() == Some(self.region) && world.region_at(at) == self.region;
        let known =
            self.has_adopted(item) || self.is_granted(item) || self.find(world, item).is_some();
        if !lands_here || known {
            return Landing::Nothing;
        }
        if self.adopted.len() >= MAX_ADOPTED {
            debug!(?item, "did not adopt an offer: too many were adopted lately");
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
            self.add_resting(Resting { item, at: offer.to, colour: offer.colour });
        }
        Landing::Adopted
    }

    /// Lets eaten things regrow, and forgets what needs no more repeating.
    pub(crate) fn age(&mut self, now: Instant, rules: &Rules) {
        let regrowth = Duration::from_secs_f64(rules.regrow_seconds);
        self.eaten.retain(|_, &mut since| now - since < regrowth);
        self.adopted.retain(|_, &mut since| now - since < REPEAT_FOR + Duration::from_secs(1));
        self.replies.expire(now);
    }

    /// Replaces everything with what a keeper says, keeping only the times.
    pub(crate) fn copy(&mut self, now: Instant, state: &RegionState) {
        let region = self.region;
        let pellets = state.eaten_pellets().map(|index| Item::Pellet(region, index));
        let viruses = state.eaten_viruses.iter().map(|&index| Item::Virus(region, index));
        self.eaten = with_times(pellets.chain(viruses).take(MAX_EATEN), &self.eaten, now);
        self.adopted =
            with_times(state.adopted.iter().copied().take(MAX_ADOPTED), &self.adopted, now);
        self.fed = state.fed.iter().copied().take(MAX_FED).collect();
        self.resting.clone_from(&state.resting);
        self.replies = Replies::default();
        state.replies.iter().take(MAX_REPLIES).for_each(|&it| self.replies.give(now, it));
    }

    /// The state that a keeper publishes, without its sightings.
    pub(crate) fn state(&self) -> RegionState {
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
            resting: self.resting.clone(),
            adopted: self.adopted.keys().copied().collect(),
            replies: self.replies.list().collect(),
            ..RegionState::default()
        }
    }

    fn is_granted(&self, item: Item) -> bool {
        self.replies.list().any(|it| it.item == item)
    }

    fn add_resting(&mut self, thing: Resting) {
        let viruses = self.resting.iter().filter(|it| it.item.is_virus()).count();
        let too_many_viruses = thing.item.is_virus() && viruses >= MAX_SHOT_VIRUSES;
        if too_many_viruses || self.resting.len() >= MAX_RESTING {
            let oldest = self.resting.iter().position(|it| it.item.is_virus() == too_many_viruses);
            let Resting { item, .. } = self.resting.remove(oldest.unwrap_or(0));
            debug!(?item, "dropped the oldest item of a full region");
        }
        self.resting.push(thing);
    }
}

/// Each item with its `known` time, or else `now`.
fn with_times(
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
