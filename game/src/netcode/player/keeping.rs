//! The player's work as a keeper: admitting, granting, adopting and sighting.

use std::time::Duration;

use namecast::{Context, Instant};

use super::Player;
use crate::netcode::contents::Landing;
use crate::netcode::identity::PlayerId;
use crate::netcode::journal::Record;
use crate::netcode::keeper::Keeper;
use crate::netcode::seat::Seat;
use crate::netcode::site::KNOCK;
use crate::netcode::sites::{BUFFER, NEAR};
use crate::netcode::wire::{Claim, Item, Offer, Sighting, Verdict};
use crate::rules::{Body, Point, Region};

/// Cells this far outside a region are sighted too, so that none is missed as it crosses.
const OVERLAP: f64 = 100.0;
/// The most that sightings are said to lag.
const MAX_LAG: Duration = Duration::from_millis(250);

impl Player {
    /// Serves everyone, this player included, in the regions that it keeps.
    pub(super) fn keep(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let now = cx.now();
        if self.sites.values().all(|site| site.keeper.is_none()) {
            return;
        }
        self.answer_knocks(cx, seat);
        if self.sites.values().any(|site| site.is_undisputed() && site.glimpses.is_some()) {
            self.next_review = now;
        }
        let claims: Vec<_> = self.avatar.claims.standing().map(|(&claim, _)| claim).collect();
        let offers: Vec<_> = self.avatar.offers.iter().map(|&(offer, _)| offer).collect();
        self.serve(now, seat, (seat.id, &self.avatar.body.clone()), &claims, &offers);
        let kept = self.sites.values().filter(|site| site.keeper.is_some());
        for region in kept.map(|site| site.region).collect::<Vec<_>>() {
            self.settle(now, seat, region);
        }
        // What had to wait, or was asked of the keeper before this one.
        let waiting = self.peers.live(now).filter(|(.., track)| {
            !track.snapshot.claims.is_empty() || !track.snapshot.offers.is_empty()
        });
        for id in waiting.map(|(id, ..)| id).collect::<Vec<_>>() {
            self.serve_peer(now, seat, id);
        }
    }

    pub(super) fn answer_knocks(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let now = cx.now();
        let kept = self.sites.values_mut().filter(|site| site.is_undisputed());
        let members = kept.flat_map(|site| site.roster.members_mut());
        let knockers = members.filter_map(|member| {
            let recent = now - member.knocked.take()? < KNOCK * 2;
            recent.then(|| (member.key, member.presence.card.clone()))
        });
        for (key, card) in knockers.collect::<Vec<_>>() {
            self.follow(cx, seat, key, &card);
        }
    }

    /// Serves the newest snapshot of a followed player.
    pub(super) fn serve_peer(&mut self, now: Instant, seat: &Seat, id: PlayerId) {
        let is_keeper = self.sites.values().any(|site| site.keeper.is_some());
        let Some(track) = self.peers.track(id).filter(|_| is_keeper) else { return };
        let (claims, offers) = (track.snapshot.claims.clone(), track.snapshot.offers.clone());
        self.serve(now, seat, (id, &track.snapshot.body()), &claims, &offers);
    }

    fn serve(
        &mut self,
        now: Instant,
        seat: &Seat,
        player: (PlayerId, &Body),
        claims: &[Claim],
        offers: &[Offer],
    ) {
        let (mut grants, mut shots) = (Vec::new(), Vec::new());
        for site in self.sites.values_mut() {
            let Some(keeper) = &mut site.keeper else { continue };
            site.contents.verdicts.acknowledge(player.0, claims);
            for offer in offers {
                match site.contents.adopt(now, &seat.world, offer) {
                    Landing::Nothing => continue,
                    Landing::Adopted => {}
                    Landing::Shot { from, direction } => shots.push((from, direction)),
                }
                keeper.has_news = true;
            }
            for claim in claims {
                let verdict = site.contents.grant(now, &seat.world, player, claim);
                // Its own meals can wait for the heartbeat while nobody looks on.
                keeper.has_news |= verdict.is_some()
                    && (player.0 != seat.id || !self.avatar.is_unseen || claim.item.is_virus());
                grants.extend(verdict);
            }
        }
        for verdict @ Verdict { to, item, mass } in grants {
            self.avatar
                .journal
                .note(now, Record::Granted { item, to, mass: mass.unwrap_or_default() });
            self.note_grant(now, verdict);
        }
        for (from, direction) in shots {
            let (serial, to) =
                (self.avatar.body.next_serial(), from + direction * seat.world.rules.flight);
            self.throw(now, seat, Item::ShotVirus, (serial, from, to));
        }
    }

    /// Settles this player's own claims and offers by what a region now holds.
    pub(super) fn settle(&mut self, now: Instant, seat: &Seat, region: Region) {
        let (world, avatar) = (&seat.world, &mut self.avatar);
        let Some(contents) = self.sites.get(&region).map(|site| &site.contents) else { return };
        for verdict in contents.verdicts.list().filter(|verdict| verdict.to == seat.id) {
            avatar.receive(now, &world.rules, verdict.item, verdict.mass.unwrap_or_default());
        }
        // A state is whole, so what it neither holds nor grants went to someone else.
        avatar.claims.withdraw(|item| {
            let expected =
                self.flights.is_flying(now, &world.rules, item) && !contents.has_adopted(item);
            item.region() == Some(region) && contents.find(world, item).is_none() && !expected
        });
        // An offer is shown for a few ticks in any case, since others draw the flight from it.
        let shown = world.rules.tick() * 3;
        avatar
            .offers
            .retain(|&(offer, made)| !contents.has_adopted(offer.item) || now - made < shown);
    }

    /// Publishes the state of each kept region that is due.
    pub(super) fn publish_regions(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        let now = cx.now();
        let due = self.sites.values().filter(|site| {
            let is_due =
                |it: &Keeper| it.is_due(now, self.avatar.eye, self.has_company(now, site.region));
            site.keeper.as_ref().is_some_and(is_due)
        });
        for region in due.map(|site| site.region).collect::<Vec<_>>() {
            // Others' snapshots took their link and this one: about this link's round trip.
            let lag = cx.links().filter_map(|(_, rtt)| rtt).min().unwrap_or_default().min(MAX_LAG);
            let sightings = self.sightings(now, seat, region, lag);
            if let Some(site) = self.sites.get_mut(&region)
                && let Some(keeper) = &mut site.keeper
            {
                keeper.publish(cx, seat, &site.contents, (sightings, lag));
            }
        }
    }

    /// Whether another player is in or near `region`, and so relies on hearing its keeper.
    fn has_company(&self, now: Instant, region: Region) -> bool {
        let mut circles =
            self.peers.live(now).flat_map(|(.., track)| track.circles(now, &self.world));
        circles
            .any(|(centre, radius)| self.world.rect(region).touches(centre, radius + NEAR + BUFFER))
    }

    fn sightings(&self, now: Instant, seat: &Seat, region: Region, lag: Duration) -> Vec<Sighting> {
        let (world, avatar, rect) = (&self.world, &self.avatar, self.world.rect(region));
        let own_tick = seat.ticks(now) - lag.div_duration_f64(world.rules.tick());
        let own = (seat.id, &avatar.published, own_tick, avatar.spawning.then_some(avatar.eye));
        let others = self.peers.shown(now).map(|(id, _, track)| {
            let eye = track.snapshot.spawning.then(|| track.snapshot.eye.point());
            (id, &track.trail, track.newest(now, world), eye)
        });
        let mut sightings = Vec::new();
        let mut sight = |player, cell, at: Point, mass| {
            if rect.touches(at, OVERLAP) {
                sightings.push(Sighting::new(player, cell, at - rect.centre(), mass));
            }
        };
        // A new keeper passes on the last one's sightings of those that it has yet to hear.
        let inherited = self.sites.get(&region).and_then(|site| site.glimpses.as_ref());
        for it in inherited.into_iter().flat_map(|glimpses| glimpses.ahead(now)) {
            let is_unheard = self.peers.tagged(it.player).is_none_or(|peer| peer.track.is_none());
            if is_unheard && it.player != seat.id.tag() {
                sight(it.player, it.cell.into(), it.position, it.mass);
            }
        }
        for (id, trail, tick, eye) in others.chain([own]) {
            trail
                .between(trail.nearest(tick))
                .for_each(|(it, _)| sight(id.tag(), it.id, it.position, Some(it.mass)));
            eye.into_iter().for_each(|eye| sight(id.tag(), 0, eye, None));
        }
        sightings
    }
}
