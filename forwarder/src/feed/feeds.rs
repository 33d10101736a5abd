//! Every feed that is written or followed here, and the packets that concern them.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::time::Duration;

use bytes::Bytes;
use namecast_names::{
    Brief, Data, FeedName, FeedRequest, FeedTag, Interest, NackReason, Name, Packet, Verified,
};
use slab::Slab;
use tracing::debug;

use super::state::{FeedState, Source};
use super::subscriber::{Pace, Subscriber, SubscriberKind, Version};
use super::upstream::FeedUpstream;
use super::wrapper;
use crate::face::{FaceId, FaceRole};
use crate::hash::{Map, map};
use crate::link::{Face, Headers, InterestReceipt};
use crate::plane::{Plane, Scope};
use crate::report::FeedInfo;
use crate::table::Quota;
use crate::time::Instant;
use crate::timers::SlabTimers;

/// The most credit and lifetime that one Interest is granted, whatever it asks for.
const MAX_CREDIT: u64 = 4096;
const MAX_LIFETIME: Duration = Duration::from_secs(60);

/// The most bytes that may follow the floor in a request's name.
const MAX_SALT: usize = 64;

#[derive(Debug)]
pub(crate) struct Feeds {
    feeds: Slab<FeedState>,
    by_name: Map<(FeedName, u32), usize>,
    by_tag: Map<(FeedTag, u32), usize>,
    /// By the nonce of the feed's Interest upstream.
    by_nonce: Map<u32, usize>,
    /// When each face was last told to stop sending some feed.
    withdrawn: Map<FaceId, Instant>,
    /// The faces that have subscribed to any.
    subscribed: BTreeSet<FaceId>,
    timers: SlabTimers,
    quota: Quota,
}

impl Feeds {
    pub(crate) fn new(plane: &mut Plane) -> Self {
        let (limits, seed) = (plane.config.limits, plane.rng.u64(..));
        Self {
            feeds: Slab::new(),
            by_name: map(seed),
            by_tag: map(seed),
            by_nonce: map(seed),
            withdrawn: map(seed),
            subscribed: BTreeSet::new(),
            timers: SlabTimers::default(),
            quota: Quota::new(limits.subscriptions, limits.subscriptions_per_face),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.feeds.len()
    }

    pub(crate) fn infos(&self) -> impl Iterator<Item = FeedInfo> {
        self.feeds.iter().map(|(_, feed)| feed.info())
    }

    pub(crate) fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    pub(crate) fn open(&mut self, plane: &mut Plane, now: Instant, feed: &FeedName) -> usize {
        let key = self.find_or_add(feed, 0);
        if !self.feeds[key].is_written_here() {
            self.set_source(plane, now, key, Source::Writer { followed: false });
            self.serve(plane, now, key);
        }
        key
    }

    pub(crate) fn publish(&mut self, plane: &mut Plane, now: Instant, data: Verified) {
        if let Some((feed, number)) = FeedName::parse_version(data.name()) {
            let key = self.open(plane, now, &feed);
            self.accept(plane, now, key, number, data);
        }
    }

    pub(crate) fn close(&mut self, plane: &mut Plane, now: Instant, feed: &FeedName) {
        if let Some(key) = self.find(feed, 0).filter(|&key| self.feeds[key].is_written_here()) {
            self.set_source(plane, now, key, Source::Unknown);
            self.reconcile(plane, now, key);
        }
    }

    pub(crate) fn follow(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        face: FaceId,
        feed: &FeedName,
        floor: u64,
        pace: Pace,
    ) {
        let key = self.find_or_add(feed, self.flow_for(plane, feed, face, None));
        self.subscribe(plane, now, key, Subscriber::new(face, floor, SubscriberKind::App(pace)));
        self.reconcile(plane, now, key);
    }

    pub(crate) fn unfollow(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        face: FaceId,
        feed: &FeedName,
    ) {
        if let Some(key) = self.find(feed, self.flow_for(plane, feed, face, None)) {
            self.unsubscribe(plane, now, key, |it| {
                it.face == face && matches!(it.kind, SubscriberKind::App(_))
            });
        }
    }

    /// Ends the Interest with credit that `face` sent with `token`.
    pub(crate) fn on_withdrawal(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        face: FaceId,
        tag: FeedTag,
        token: Option<&Bytes>,
    ) {
        let flows = [self.own_flow(face, token), 0];
        let Some(&key) = flows.iter().find_map(|&flow| self.by_tag.get(&(tag, flow))) else {
            return;
        };
        self.unsubscribe(plane, now, key, |it| {
            it.face == face
                && matches!(&it.kind, SubscriberKind::Credit { token: its, .. } if its.as_ref() == token)
        });
    }

    /// Rebuilds the full Data of `brief`, if its feed is known here.
    pub(crate) fn expand(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        from: FaceId,
        brief: &Brief,
        token: Option<&Bytes>,
    ) -> Option<Packet> {
        let Some(&key) = self.by_tag.get(&(brief.tag, flow_of(token))) else {
            self.on_unsolicited(plane, now, from, brief.tag, token);
            return None;
        };
        plane.links.expand(from, brief, &self.feeds[key].name)
    }

    pub(crate) fn on_request(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        from: FaceId,
        FeedRequest { feed, floor, rest }: FeedRequest,
        interest: Interest,
        Headers { token, credit, .. }: Headers,
    ) {
        if plane.role(from) == Some(FaceRole::Direct) && !self.is_behind(plane, &feed, from) {
            debug!("refused a subscription to {} on direct face {from}: no route", feed.name());
            plane.counters().no_route += 1;
            return plane.links.reply(from, Packet::Nack(interest, NackReason::NoRoute), token);
        }
        let credit = credit.filter(|_| plane.links.get(from).is_some_and(Face::is_native));
        let expires = now + interest.lifetime().min(MAX_LIFETIME);
        // Both are copied, so that the subscription does not keep their frame alive.
        let (own_token, request) = (token.as_deref().map(Bytes::copy_from_slice), interest.name());
        let kind = match credit {
            Some(credit) => {
                SubscriberKind::Credit { credit: credit.min(MAX_CREDIT), token: own_token, expires }
            }
            None => SubscriberKind::Plain {
                request: Some(request.detached()),
                token: own_token,
                expires,
            },
        };
        let key = self.find_or_add(&feed, self.flow_for(plane, &feed, from, token.as_ref()));
        let is_renewal = self.feeds[key].subscribers.iter().any(|it| it.face == from);
        let admitted = rest.as_bytes().len() <= MAX_SALT
            && self.subscribe(plane, now, key, Subscriber::new(from, floor, kind));
        let newest = self.feeds[key].newest_number();
        self.reconcile(plane, now, key);
        if !admitted {
            debug!("refused a subscription to {} on face {from}: over a limit", feed.name());
            plane.counters().over_limit += 1;
            plane.links.reply(from, Packet::Nack(interest, NackReason::Congestion), token);
        } else if credit.is_some_and(|credit| credit > 1 || newest <= floor) {
            // An Interest that one version has already used up needs no receipt.
            let nonce = interest.nonce().unwrap_or_default();
            plane.links.send_receipt(from, InterestReceipt { nonce, newest });
            let is_leaf = |it: &Face| it.role == FaceRole::Downstream && !it.spec.local;
            if is_renewal
                && plane.links.get(from).is_some_and(is_leaf)
                && !self.is_behind(plane, &feed, from)
            {
                // The subscription stands, but the leaf may have another relay that has a route.
                plane.links.reply(from, Packet::Nack(interest, NackReason::NoRoute), token);
            }
        }
    }

    /// The newest version of a feed, if `interest` is an ordinary one for it or for its feed.
    pub(crate) fn answer(&self, interest: &Interest) -> Option<Data> {
        if self.feeds.is_empty() {
            return None;
        }
        let newest = self.feeds[self.find(&feed_of(interest.name())?, 0)?].newest.as_ref()?;
        interest.matches(&newest.data).then(|| (*newest.data).clone())
    }

    /// The key of the feed that `from` was asked for, in the flow that `token` names.
    pub(crate) fn asked(
        &self,
        from: FaceId,
        feed: &FeedName,
        token: Option<&Bytes>,
    ) -> Option<usize> {
        let key = self.find(feed, flow_of(token))?;
        self.feeds[key].has_asked(from).then_some(key)
    }

    /// Whether a version of this number is worth the check of its signature.
    pub(crate) fn lacks(&self, key: usize, number: u64) -> bool {
        self.feeds[key].newest_number() < number
    }

    /// Takes a version that `from` was asked for.
    pub(crate) fn on_version(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        key: usize,
        from: FaceId,
        number: u64,
        data: Verified,
    ) {
        match &mut self.feeds[key].handover {
            Some(handover) if handover.previous != from => _ = handover.held.insert(number, data),
            _ => self.accept(plane, now, key, number, data),
        }
        self.finish_handover(plane, now, key);
    }

    /// Takes a native face's Nack: it has no route to the writer, or no room.
    pub(crate) fn on_refusal(&mut self, plane: &mut Plane, now: Instant, key: usize, from: FaceId) {
        self.feeds[key].on_refusal(plane, now, from);
        self.reconcile(plane, now, key);
    }

    fn accept(&mut self, plane: &mut Plane, now: Instant, key: usize, number: u64, data: Verified) {
        if !self.lacks(key, number) {
            return;
        }
        let (feed, stale_at) = (&mut self.feeds[key], now + data.freshness());
        feed.newest = Some(Version::new(number, data, stale_at));
        if let Some(upstream) = feed.upstream_mut() {
            upstream.on_version(now, number);
        }
        self.serve(plane, now, key);
    }

    /// Drops a version that nobody asked for. Its withdrawal was probably lost, so that is sent
    /// again, at most once in a round trip.
    pub(crate) fn on_unsolicited(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        from: FaceId,
        tag: FeedTag,
        token: Option<&Bytes>,
    ) {
        debug!("dropped an unsolicited version from face {from}");
        plane.counters().unsolicited += 1;
        let Some(rto) = plane.links.get(from).and_then(Face::rto) else { return };
        if self.withdrawn.get(&from).is_none_or(|&at| now - at > rto) {
            self.withdrawn.insert(from, now);
            plane.links.withdraw(from, tag, token.cloned());
        }
    }

    /// Takes a plain face's answer to the request for `floor`.
    pub(crate) fn on_wrapper(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        key: usize,
        floor: u64,
        wrapper: &Data,
    ) {
        let feed = &self.feeds[key];
        let Some(from) = feed.upstream().map(|upstream| upstream.face) else { return };
        let news = wrapper::unwrap(&feed.name, wrapper).filter(|&(it, _)| self.lacks(key, it));
        match news.and_then(|(number, data)| Some((number, plane.verify(now, from, data)?))) {
            Some((number, data)) => self.accept(plane, now, key, number, data),
            None => {
                debug!("dropped a wrapper from face {from}: it holds no new, valid version");
                let salt = plane.rng.u32(..);
                self.on_failure(plane, now, key, floor, Some(salt));
            }
        }
    }

    /// Takes a Nack of the request for `floor`, or with a `salt`, a bad answer to it.
    pub(crate) fn on_failure(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        key: usize,
        floor: u64,
        salt: Option<u32>,
    ) {
        if let Some(upstream) = self.feeds[key].upstream_mut() {
            upstream.on_failure(now, floor, salt);
        }
        self.serve(plane, now, key);
    }

    pub(crate) fn on_receipt(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        from: FaceId,
        receipt: InterestReceipt,
    ) {
        let Some(&key) = self.by_nonce.get(&receipt.nonce) else { return };
        if let Some(upstream) = self.feeds[key].upstream_mut().filter(|it| it.face == from) {
            upstream.on_receipt(receipt.newest);
            self.serve(plane, now, key);
        }
    }

    pub(crate) fn handle_timeout(&mut self, plane: &mut Plane, now: Instant) {
        while let Some(key) = self.timers.pop_due(now) {
            self.finish_handover(plane, now, key);
            self.unsubscribe(plane, now, key, |it| it.expires().is_some_and(|at| at <= now));
        }
    }

    /// Chooses the upstream face again for each feed whose name is `affected`.
    pub(crate) fn reroute(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        affected: impl Fn(&Name) -> bool,
    ) {
        for key in self.keys(|feed| affected(feed.name.name())) {
            self.reconcile(plane, now, key);
        }
    }

    /// Forgets a face that is closed, or no longer admitted.
    pub(crate) fn remove_face(&mut self, plane: &mut Plane, now: Instant, face: FaceId) {
        let uses_it = |feed: &FeedState| {
            feed.upstream().is_some_and(|upstream| upstream.face == face)
                || feed.subscribers.iter().any(|subscriber| subscriber.face == face)
        };
        for key in self.keys(uses_it) {
            self.unsubscribe(plane, now, key, |subscriber| subscriber.face == face);
        }
        self.quota.remove_face(face);
        self.withdrawn.remove(&face);
        self.subscribed.remove(&face);
    }

    pub(crate) fn has_subscribed(&self, face: FaceId) -> bool {
        self.subscribed.contains(&face)
    }

    /// Whether `feed` is written here, or on a face that `from` may ask.
    fn is_behind(&self, plane: &Plane, feed: &FeedName, from: FaceId) -> bool {
        let allowed = |hop| plane.permits(Scope::of(feed.name()), from, hop);
        self.find(feed, 0).is_some_and(|key| self.feeds[key].is_written_here())
            || !plane.best_hops(feed.name(), allowed).is_empty()
    }

    fn finish_handover(&mut self, plane: &mut Plane, now: Instant, key: usize) {
        let feed = &mut self.feeds[key];
        let newest = feed.newest_number();
        let Some(handover) = feed.handover.take_if(|it| it.is_over(now, newest)) else { return };
        debug!("{} no longer comes on face {}", feed.name.name(), handover.previous);
        feed.request().withdraw(plane, handover.previous);
        for (number, data) in handover.held {
            self.accept(plane, now, key, number, data);
        }
    }

    fn keys(&self, pick: impl Fn(&FeedState) -> bool) -> Vec<usize> {
        self.feeds.iter().filter(|(_, feed)| pick(feed)).map(|(key, _)| key).collect()
    }

    fn find(&self, feed: &FeedName, flow: u32) -> Option<usize> {
        self.by_name.get(&(feed.clone(), flow)).copied()
    }

    fn find_or_add(&mut self, feed: &FeedName, flow: u32) -> usize {
        self.find(feed, flow).unwrap_or_else(|| {
            let name = feed.detached();
            self.by_name.insert((name.clone(), flow), self.feeds.vacant_key());
            self.by_tag.entry((name.tag(), flow)).or_insert(self.feeds.vacant_key());
            self.feeds.insert(FeedState::new(name, flow))
        })
    }

    /// The flow of a subscriber. Without aggregation each has its own, except at the writer.
    fn flow_for(&self, plane: &Plane, feed: &FeedName, face: FaceId, token: Option<&Bytes>) -> u32 {
        let written_here =
            || self.find(feed, 0).is_some_and(|key| self.feeds[key].is_written_here());
        if plane.config.aggregation || written_here() { 0 } else { self.own_flow(face, token) }
    }

    /// It is never 0, which is the shared flow.
    fn own_flow(&self, face: FaceId, token: Option<&Bytes>) -> u32 {
        self.by_name.hasher().hash_one((face, token)) as u32 | 1
    }

    /// Adds or renews a subscriber, unless its face is over its share.
    fn subscribe(&mut self, plane: &mut Plane, now: Instant, key: usize, new: Subscriber) -> bool {
        self.feeds[key].load_cached(plane, now, new.face);
        let FeedState { name, subscribers, .. } = &mut self.feeds[key];
        if let Some(known) = subscribers.iter_mut().find(|it| it.is_renewed_by(&new)) {
            known.renew(now, new, &plane.links);
            return true;
        }
        let admitted = new.expires().is_none() || self.quota.admit(new.face, size(name));
        self.subscribed.insert(new.face);
        subscribers.extend(admitted.then_some(new));
        admitted
    }

    fn unsubscribe(
        &mut self,
        plane: &mut Plane,
        now: Instant,
        key: usize,
        done: impl Fn(&Subscriber) -> bool,
    ) {
        let FeedState { name, subscribers, .. } = &mut self.feeds[key];
        for gone in subscribers.extract_if(.., |it| done(it)).filter(|it| it.expires().is_some()) {
            self.quota.release(gone.face, size(name));
        }
        self.reconcile(plane, now, key);
    }

    /// Chooses a feed's upstream after a change of subscribers or routes. A feed without
    /// subscribers is removed, and its newest version goes to the content store.
    fn reconcile(&mut self, plane: &mut Plane, now: Instant, key: usize) {
        let feed = &self.feeds[key];
        if feed.is_written_here() {
            return self.serve(plane, now, key);
        }
        let hop = feed.best_hop(plane);
        if hop != feed.upstream().map(|upstream| upstream.face) {
            match hop {
                Some(face) => debug!("following {} on face {face}", feed.name.name()),
                None => debug!("no longer following {}", feed.name.name()),
            }
            let mut nonces = std::iter::repeat_with(|| plane.rng.u32(..));
            let upstream = hop.zip(nonces.find(|nonce| !self.by_nonce.contains_key(nonce)));
            let source =
                upstream.map(|(face, nonce)| Source::Upstream(FeedUpstream::new(now, face, nonce)));
            self.set_source(plane, now, key, source.unwrap_or(Source::Unknown));
        }
        self.serve(plane, now, key);
        if self.feeds[key].subscribers.is_empty() {
            let FeedState { name, flow, newest, .. } = self.feeds.remove(key);
            // Two feeds can be made to have one tag, and then the entry may be the other's.
            if let Entry::Occupied(entry) = self.by_tag.entry((name.tag(), flow))
                && *entry.get() == key
            {
                entry.remove();
            }
            self.by_name.remove(&(name, flow));
            if let Some(Version { data, stale_at, .. }) = newest.filter(|it| now < it.stale_at) {
                plane.store.insert(now, data.into_data(), stale_at);
            }
        }
    }

    fn set_source(&mut self, plane: &mut Plane, now: Instant, key: usize, source: Source) {
        let feed = &mut self.feeds[key];
        if let Source::Upstream(old) = std::mem::replace(&mut feed.source, source) {
            self.by_nonce.remove(&old.nonce);
            if plane.links.get(old.face).is_some() {
                self.withdrawn.insert(old.face, now);
            }
            feed.leave(plane, now, old.face);
        }
        self.by_nonce.extend(feed.upstream().map(|new| (new.nonce, key)));
    }

    fn serve(&mut self, plane: &mut Plane, now: Instant, key: usize) {
        let deadline = self.feeds[key].serve(plane, now);
        self.timers.set(key, deadline);
    }
}

/// The feed that `name` is, or is a version of.
pub(crate) fn feed_of(name: &Name) -> Option<FeedName> {
    FeedName::parse_version(name).map(|(feed, _)| feed).or_else(|| name.clone().try_into().ok())
}

fn flow_of(token: Option<&Bytes>) -> u32 {
    token.and_then(|token| token[..].try_into().ok()).map_or(0, u32::from_be_bytes)
}

fn size(feed: &FeedName) -> usize {
    feed.name().as_bytes().len()
}
