//! Blobs and viruses in the air, which are drawn from their offers until a keeper has them.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::Instant;

use super::claims::REPEAT_FOR;
use super::morsel::{Morsel, mass_of};
use crate::netcode::wire::{Item, Offer};
use crate::rules::Rules;

/// After this many ticks a flight is within a few units of its end.
const FLIGHT_TICKS: f64 = 40.0;
/// The most projectiles shown at once.
const MAX_PROJECTILES: usize = 1024;

/// The offers seen lately, each with the time when it was first seen.
#[derive(Debug, Default)]
pub(crate) struct Projectiles(BTreeMap<Item, Projectile>);

#[derive(Debug)]
struct Projectile {
    offer: Offer,
    began: Instant,
    eaten: bool,
}

impl Projectiles {
    pub(crate) fn launch(&mut self, now: Instant, offer: Offer) {
        if self.0.len() < MAX_PROJECTILES {
            self.0.entry(offer.item).or_insert(Projectile { offer, began: now, eaten: false });
        } else {
            tracing::debug!(item = ?offer.item, "not drawn: too many projectiles");
        }
    }

    /// Notes that someone has eaten `item`.
    pub(crate) fn mark_eaten(&mut self, item: Item) {
        if let Some(projectile) = self.0.get_mut(&item) {
            projectile.eaten = true;
        }
    }

    pub(crate) fn is_flying(&self, now: Instant, rules: &Rules, item: Item) -> bool {
        self.0.get(&item).is_some_and(|projectile| projectile.ticks(now, rules) < FLIGHT_TICKS)
    }

    pub(crate) fn at(&self, now: Instant, rules: &Rules) -> impl Iterator<Item = (Item, Morsel)> {
        self.0.values().filter(|projectile| !projectile.eaten).filter_map(move |projectile| {
            let (Offer { item, from, to, colour }, ticks) =
                (projectile.offer, projectile.ticks(now, rules));
            let position = to.point().lerp(from.point(), (1.0 - Rules::FLIGHT_SHARE).powf(ticks));
            (ticks < FLIGHT_TICKS)
                .then_some((item, Morsel { position, mass: mass_of(rules, item)?, colour }))
        })
    }

    /// Forgets each offer once no repeat of it can come and be taken for a new one.
    pub(crate) fn expire(&mut self, now: Instant) {
        self.0.retain(|_, projectile| now - projectile.began < REPEAT_FOR + Duration::from_secs(1));
    }
}

impl Projectile {
    fn ticks(&self, now: Instant, rules: &Rules) -> f64 {
        (now - self.began).div_duration_f64(rules.tick())
    }
}
