//! The NDN pipeline: Interests go toward producers, and Data and Nacks retrace their steps.

use std::time::Duration;

use bytes::Bytes;
use namecast_names::{Data, Interest, NackReason, Name, Packet};
use smallvec::{SmallVec, smallvec};
use tracing::debug;

use crate::backoff::Backoff;
use crate::face::FaceId;
use crate::link::Headers;
use crate::plane::Plane;
use crate::route::Strategy;
use crate::table::{DeadNonces, Faces, InRecord, OutRecord, Pit, PitEntry, Quota, RecentAdverts};
use crate::time::Instant;

/// A retry is passed on only this long after the last Interest, and twice as long each time.
const RETRY: Backoff = Backoff::new(Duration::from_millis(10), Duration::from_millis(250));

#[derive(Debug)]
pub(crate) struct Pipeline {
    pit: Pit,
    dead_nonces: DeadNonces,
    adverts: RecentAdverts,
}

impl Pipeline {
    pub(crate) fn new(plane: &mut Plane) -> Self {
        let quota = Quota::new(plane.config.limits.pending, plane.config.limits.pending_per_face);
        let seed = plane.rng.u64(..);
        Self {
            pit: Pit::new(quota, seed),
            dead_nonces: DeadNonces::new(seed),
            adverts: RecentAdverts::new(seed),
        }
    }

    pub(crate) fn pit(&self) -> &Pit {
        &self.pit
    }

    /// Takes an Interest that has a nonce and is within its scope.
    pub(crate) fn on_interest(&mut self, plane: &mut Plane, now: Instant, asker: InRecord) {
        let InRecord { face, ref interest, .. } = asker;
        if plane.is_advert(interest.name()) {
            return self.on_advert(plane, now, &asker);
        }
        if let Some(data) = plane.store.find(now, interest).cloned() {
            plane.counters().cs_hits += 1;
            return plane.links.reply(face, Packet::Data(data), asker.token);
        }
        plane.counters().cs_misses += 1;

        let (key, nonce) = (self.pit.find(interest), nonce_of(interest));
        if key.is_some_and(|key| self.pit[key].is_loop(face, nonce))
            || self.dead_nonces.contains(interest.name(), nonce)
        {
            plane.counters().looped += 1;
            return refuse(plane, asker, NackReason::Duplicate);
        }
        let (strategy, hops) = route(plane, &asker);
        let routed = !hops.is_empty();
        plane.counters().no_route += u64::from(!routed);
        if !routed && !waits_for_route(plane, &asker) {
            return refuse(plane, asker, NackReason::NoRoute);
        }
        let Some((key, again)) = self.pit.wait(key, asker.clone()) else {
            plane.counters().over_limit += 1;
            return refuse(plane, asker, NackReason::Congestion);
        };

        let entry = &mut self.pit[key];
        let retry = again && may_retry(entry, now);
        entry.retries += u32::from(retry);
        let targets = choose(entry, now, strategy, hops, retry || !plane.config.aggregation);
        plane.counters().merged += u64::from(routed && targets.is_empty());
        self.ask(plane, now, key, face, &asker.interest, &targets);
        self.settle(now, key);
    }

    /// An advert expects no answer, so all that is kept of it is its nonce.
    fn on_advert(&mut self, plane: &mut Plane, now: Instant, asker: &InRecord) {
        let InRecord { face: from, interest, .. } = asker;
        if self.dead_nonces.contains(interest.name(), nonce_of(interest)) {
            debug!("dropped an advert from face {from}: it has been here before");
            plane.counters().looped += 1;
            return;
        }
        if !plane
            .links
            .get_mut(*from)
            .is_some_and(|face| face.is_app() || face.adverts.try_take(now))
        {
            debug!("dropped an advert from face {from}: over the rate limit");
            plane.counters().over_budget += 1;
            return;
        }
        self.dead_nonces.insert(now, interest.name(), nonce_of(interest));
        // Those of `/localhop` are about one link each, so another link's is no substitute.
        if plane.config.aggregation
            && plane.is_tree_advert(interest.name())
            && interest.parameters().is_none()
            && self.adverts.is_redundant(now, interest.name())
        {
            debug!("dropped an advert from face {from}: others have just said the same");
            plane.counters().merged += 1;
            return;
        }
        for to in route(plane, asker).1 {
            plane.links.send(*from, to, Packet::Interest(interest.clone()), Headers::default());
        }
    }

    /// Whether `from` was asked for `data`.
    pub(crate) fn expects(&self, from: FaceId, data: &Data) -> bool {
        self.pit.matches(data).iter().any(|&key| self.pit[key].asked(from).is_some())
    }

    pub(crate) fn on_data(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        from: FaceId,
        data: Data,
        no_cache: bool,
    ) {
        let keys = self.pit.matches(&data);
        if !keys.iter().any(|&key| self.pit[key].asked(from).is_some()) {
            debug!("dropped the unsolicited Data {} from face {from}", data.name());
            plane.counters().unsolicited += 1;
            return;
        }
        let mut served = SmallVec::<[(FaceId, Option<Bytes>); 2]>::new();
        for key in keys {
            let earlier = served.len();
            for InRecord { face, token, expires, .. } in self.pit.take_in_records(key, |_| true) {
                let waiting = (face, token);
                if face != from && now < expires && !served[..earlier].contains(&waiting) {
                    served.push(waiting);
                }
            }
            let Some(entry) = self.pit.settle(now, key) else { continue };
            // The cache stops a looping Interest. If it may not answer, the nonce has to.
            let brief = entry.must_be_fresh && data.freshness() < DeadNonces::LIFETIME;
            if brief || no_cache || !plane.config.caching {
                self.add_dead_nonces(now, &entry);
            }
        }
        plane.counters().satisfied += served.len() as u64;
        for (face, token) in served {
            plane.links.send(from, face, Packet::Data(data.clone()), Headers::echoing(token));
        }
        if !no_cache {
            let stale_at = now + data.freshness();
            plane.store.insert(now, data, stale_at);
        }
    }

    pub(crate) fn on_nack(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        from: FaceId,
        interest: &Interest,
        reason: NackReason,
    ) {
        let refused = self.pit.find(interest).and_then(|key| {
            let mut upstream = self.pit[key].upstream.iter_mut();
            let asked =
                upstream.find(|it| it.face == from && Some(it.nonce) == interest.nonce())?;
            asked.nack = Some(reason);
            Some(key)
        });
        let Some(key) = refused else {
            debug!("dropped an unsolicited Nack of {} from face {from}", interest.name());
            plane.counters().unsolicited += 1;
            return;
        };
        if self.pit[key].awaited(now).next().is_none() && !self.try_another_hop(plane, now, key) {
            self.give_up(plane, now, key);
        }
        self.settle(now, key);
    }

    fn try_another_hop(&mut self, plane: &mut Plane, now: Instant, key: usize) -> bool {
        let entry = &self.pit[key];
        let Some(asker) = entry.last_to_expire().cloned() else { return false };
        let untried = route(plane, &asker).1.into_iter().find(|&hop| entry.asked(hop).is_none());
        self.ask(plane, now, key, asker.face, &asker.interest, untried.as_slice());
        untried.is_some()
    }

    /// Passes on the least severe of the Nacks. A Duplicate concerns only one nonce, so Interests
    /// that were merged with that one are forwarded afresh.
    fn give_up(&mut self, plane: &mut Plane, now: Instant, key: usize) {
        let tried = std::mem::take(&mut self.pit[key].upstream);
        let reason = tried.iter().filter_map(|it| it.nack).min().unwrap_or(NackReason::Unspecified);
        let was_tried =
            |asker: &InRecord| tried.iter().any(|it| it.nonce == nonce_of(&asker.interest));
        let is_refused = |asker: &InRecord| match reason {
            NackReason::Duplicate => was_tried(asker),
            NackReason::NoRoute => !waits_for_route(plane, asker),
            _ => true,
        };
        for asker in self.pit.take_in_records(key, is_refused) {
            refuse(plane, asker, reason);
        }
        for asked in &tried {
            self.dead_nonces.insert(now, &self.pit[key].name, asked.nonce);
        }
        if reason == NackReason::Duplicate
            && let Some(asker) = self.pit[key].last_to_expire().cloned()
        {
            let (strategy, hops) = route(plane, &asker);
            let targets = choose(&self.pit[key], now, strategy, hops, false);
            self.ask(plane, now, key, asker.face, &asker.interest, &targets);
        }
    }

    pub(crate) fn handle_timeout(&mut self, plane: &mut Plane, now: Instant) {
        while let Some(key) = self.pit.pop_due(now) {
            let expired = self.pit.take_in_records(key, |asker| asker.expires <= now);
            for InRecord { face, interest, .. } in expired {
                debug!("the Interest {} from face {face} has expired", interest.name());
                plane.counters().expired += 1;
            }
            if self.pit[key].awaited(now).next().is_none() {
                self.ask_again(plane, now, key);
            }
            self.settle(now, key);
        }
    }

    /// Forwards again, by the present routes, each Interest whose name is `affected`.
    pub(crate) fn reroute(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        affected: impl Fn(&Name) -> bool,
    ) {
        let keys = self.pit.iter().filter(|(_, entry)| affected(&entry.name)).map(|(key, _)| key);
        for key in keys.collect::<Vec<_>>() {
            self.ask_again(plane, now, key);
            self.settle(now, key);
        }
    }

    pub(crate) fn remove_face(&mut self, now: Instant, face: FaceId) {
        for key in self.pit.release_face(face) {
            self.pit.take_in_records(key, |asker| asker.face == face);
            self.settle(now, key);
        }
    }

    /// Forwards the Interest that expires last, unless one of its next hops may still answer.
    /// The nonce is new, because the old one may have been to where the new path leads.
    fn ask_again(&mut self, plane: &mut Plane, now: Instant, key: usize) {
        let entry = &self.pit[key];
        let Some(asker) = entry.last_to_expire().filter(|it| now + RETRY.first < it.expires) else {
            return;
        };
        let (strategy, hops) = route(plane, asker);
        let targets = choose(entry, now, strategy, hops, false);
        if targets.is_empty() {
            return;
        }
        let renewed = asker.interest.with_lifetime(asker.expires - now);
        if let Ok(interest) = renewed.and_then(|it| it.with_nonce(plane.rng.u32(..))) {
            self.ask(plane, now, key, asker.face, &interest, &targets);
        }
    }

    fn ask(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        key: usize,
        from: FaceId,
        interest: &Interest,
        targets: &[FaceId],
    ) {
        let entry = &mut self.pit[key];
        let (nonce, expires) = (nonce_of(interest), now + interest.lifetime());
        for &face in targets {
            let asked = OutRecord { face, nonce, sent: now, expires, nack: None };
            match entry.upstream.iter_mut().find(|earlier| earlier.face == face) {
                Some(earlier) => {
                    self.dead_nonces.insert(now, &entry.name, earlier.nonce);
                    *earlier = asked;
                }
                None => entry.upstream.push(asked),
            }
            plane.links.send(from, face, Packet::Interest(interest.clone()), Headers::default());
        }
    }

    fn settle(&mut self, now: Instant, key: usize) {
        if let Some(unanswered) = self.pit.settle(now, key) {
            self.add_dead_nonces(now, &unanswered);
        }
    }

    fn add_dead_nonces(&mut self, now: Instant, entry: &PitEntry) {
        for asked in &entry.upstream {
            self.dead_nonces.insert(now, &entry.name, asked.nonce);
        }
    }
}

fn route(plane: &Plane, asker: &InRecord) -> (Strategy, Faces) {
    match asker.direct {
        Some(to) => (Strategy::Multicast, smallvec![to]),
        None => plane.route(asker.face, &asker.interest),
    }
}

/// Under multicast, an Interest with nowhere to go stays pending, as in NFD. The first member of a
/// sync group has nobody to ask until the second registers.
fn waits_for_route(plane: &Plane, asker: &InRecord) -> bool {
    asker.direct.is_none() && plane.strategy(asker.interest.name()) == Strategy::Multicast
}

/// The faces to ask now. Without `force`, none is asked while one may still answer.
fn choose(
    entry: &PitEntry,
    now: Instant,
    strategy: Strategy,
    mut hops: Faces,
    force: bool,
) -> Faces {
    let idle = |hop: FaceId| force || entry.awaited(now).all(|asked| asked.face != hop);
    match strategy {
        Strategy::Multicast => {
            hops.retain(|hop| idle(*hop));
            hops
        }
        Strategy::BestRoute if hops.iter().all(|&hop| idle(hop)) => {
            let last_asked = |hop: &FaceId| entry.asked(*hop).map(|asked| asked.sent);
            hops.into_iter().min_by_key(last_asked).into_iter().collect()
        }
        Strategy::BestRoute => Faces::new(),
    }
}

fn may_retry(entry: &PitEntry, now: Instant) -> bool {
    let pause = RETRY.delay(entry.retries);
    entry.upstream.iter().all(|asked| now - asked.sent >= pause)
}

fn refuse(plane: &mut Plane, asker: InRecord, reason: NackReason) {
    debug!("Nacked {} on face {}: {reason}", asker.interest.name(), asker.face);
    plane.links.reply(asker.face, Packet::Nack(asker.interest, reason), asker.token);
}

/// Interests are given a nonce as they enter.
fn nonce_of(interest: &Interest) -> u32 {
    interest.nonce().unwrap_or_default()
}
