//! Blobs and viruses in the air, which are drawn from their offers until a keeper has them.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::Instant;

use super::contents::worth;
use super::dealings::PATIENCE;
use super::scene::Morsel;
use super::wire::{Item, Offer};
use crate::rules::Rules;

/// After this many ticks a flight is within a few units of its end.
const AIRTIME: f64 = 40.0;
/// The most flights shown at once.
const MAX_FLIGHTS: usize = 1024;

/// The offers seen lately, each with the time when it was first seen.
#[derive(Debug, Default)]
pub(super) struct Flights(BTreeMap<Item, Flight>);

#[derive(Debug)]
struct Flight {
    offer: Offer,
    began: Instant,
    caught: bool,
}

impl Flights {
    pub(super) fn launch(&mut self, now: Instant, offer: Offer) {
        if self.0.len() < MAX_FLIGHTS {
            self.0.entry(offer.item).or_insert(Flight { offer, began: now, caught: false });
        }
    }

    /// Notes that someone has eaten `item`.
    pub(super) fn catch(&mut self, item: Item) {
        if let Some(flight) = self.0.get_mut(&item) {
            flight.caught = true;
        }
    }

    pub(super) fn is_flying(&self, now: Instant, rules: &Rules, item: Item) -> bool {
        self.0.get(&item).is_some_and(|flight| flight.ticks(now, rules) < AIRTIME)
    }

    pub(super) fn at(&self, now: Instant, rules: &Rules) -> impl Iterator<Item = (Item, Morsel)> {
        self.0.values().filter(|flight| !flight.caught).filter_map(move |flight| {
            let (Offer { item, from, to, colour }, ticks) =
                (flight.offer, flight.ticks(now, rules));
            let position = to.point().lerp(from.point(), (1.0 - Rules::FLIGHT_SHARE).powf(ticks));
            (ticks < AIRTIME)
                .then_some((item, Morsel { position, mass: worth(rules, item)?, colour }))
        })
    }

    /// Forgets each offer once it can no longer be repeated, and so be taken for a new one.
    pub(super) fn expire(&mut self, now: Instant) {
        self.0.retain(|_, flight| now - flight.began < PATIENCE + Duration::from_secs(1));
    }
}

impl Flight {
    fn ticks(&self, now: Instant, rules: &Rules) -> f64 {
        (now - self.began).div_duration_f64(rules.tick())
    }
}
