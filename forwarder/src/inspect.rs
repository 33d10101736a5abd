//! Looking inside a forwarder. Every list is in a fixed order.

use namecast_names::{FeedName, Name};

use crate::face::{FaceId, UplinkState};
use crate::feed::feed_of;
use crate::forwarder::Forwarder;
use crate::link::Face;
use crate::report::{
    CachedInfo, Capture, Explanation, FaceInfo, FeedInfo, PendingInfo, RouteInfo, Status,
};
use crate::table::Hop;
use crate::time::Instant;

impl Forwarder {
    /// The sizes of its tables, and its counters.
    pub fn status(&self) -> Status {
        let plane = &self.plane;
        Status {
            faces: plane.links.len(),
            routes: plane.fib.len(),
            pit: self.pipeline.pit().len(),
            cs: plane.store.len(),
            cs_bytes: plane.store.bytes(),
            feeds: self.feeds.len(),
            traffic: plane.links.outbox.traffic,
            counters: plane.links.outbox.counters,
        }
    }

    /// Its faces.
    pub fn faces(&self) -> Vec<FaceInfo> {
        self.plane.links.infos()
    }

    /// One face, if it is open.
    pub fn face(&self, face: FaceId) -> Option<FaceInfo> {
        self.plane.links.get(face).map(|it| it.info(face))
    }

    /// How a dialled face is doing, if it is open.
    pub fn uplink_state(&self, now: Instant, face: FaceId) -> Option<UplinkState> {
        self.plane.links.get(face).map(|it| it.uplink_state(now))
    }

    /// Its routes, by prefix and then by cost.
    pub fn routes(&self) -> Vec<RouteInfo> {
        self.plane.fib.entries().into_iter().flat_map(|entry| self.describe(entry)).collect()
    }

    /// The feeds under `prefix` that are written or followed here.
    pub fn feeds(&self, prefix: &Name) -> Vec<FeedInfo> {
        sorted_under(prefix, self.feeds.infos(), |feed| feed.name.name())
    }

    /// The packets under `prefix` in the content store.
    pub fn cached(&self, now: Instant, prefix: &Name) -> Vec<CachedInfo> {
        let packets = self.plane.store.iter().map(|cached| CachedInfo {
            name: cached.data.name().clone(),
            bytes: cached.data.wire().len(),
            fresh: cached.is_fresh(now),
        });
        sorted_under(prefix, packets, |cached| &cached.name)
    }

    /// The Interests under `prefix` that wait for Data.
    pub fn pending(&self, prefix: &Name) -> Vec<PendingInfo> {
        let entries = self.pipeline.pit().iter().map(|(_, entry)| PendingInfo {
            name: entry.name.clone(),
            downstream: entry.downstream().iter().map(|waiting| waiting.face).collect(),
            upstream: entry.upstream.iter().map(|asked| asked.face).collect(),
        });
        sorted_under(prefix, entries, |pending| &pending.name)
    }

    /// All that bears on an Interest for `name`.
    pub fn explain(&self, now: Instant, name: &Name) -> Explanation {
        let request = FeedName::parse_request(name);
        let floor = request.as_ref().map(|request| request.floor);
        let feed = request.map(|request| request.feed).or_else(|| feed_of(name));
        let longest = self.plane.fib.longest(name);
        Explanation {
            routes: longest.into_iter().flat_map(|entry| self.describe(entry)).collect(),
            cached: self.cached(now, name).into_iter().min_by_key(|cached| !cached.fresh),
            pending: self.pending(name).into_iter().find(|pending| pending.name == *name),
            feed: self.feeds.infos().find(|info| Some(&info.name) == feed.as_ref()),
            floor,
        }
    }

    /// Starts or stops keeping the packets that cross its faces, up to 4,096 of them.
    pub fn set_tap(&mut self, on: bool) {
        let tap = &mut self.plane.links.outbox.tap;
        *tap = on.then(|| tap.take().unwrap_or_default());
    }

    /// Takes what the tap has kept.
    pub fn drain_tap(&mut self) -> Capture {
        self.plane.links.outbox.tap.as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn describe(&self, (prefix, hops): (&Name, &[Hop])) -> impl Iterator<Item = RouteInfo> {
        let strategy = self.plane.strategy(prefix);
        hops.iter().map(move |&Hop { cost, origin, face }| {
            let up = self.plane.links.get(face).is_some_and(Face::is_up);
            RouteInfo { prefix: prefix.clone(), face, cost, origin, strategy, up }
        })
    }
}

fn sorted_under<T>(prefix: &Name, all: impl Iterator<Item = T>, name: fn(&T) -> &Name) -> Vec<T> {
    let mut under: Vec<_> = all.filter(|item| name(item).starts_with(prefix)).collect();
    under.sort_by(|a, b| name(a).cmp(name(b)));
    under
}
