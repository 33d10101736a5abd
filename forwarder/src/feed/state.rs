//! One feed at one forwarder: its newest version, who wants it, and where it comes from.

use std::time::Duration;

use namecast_names::FeedName;

use super::handover::Handover;
use super::subscriber::{Subscriber, Version};
use super::upstream::{Demand, FeedUpstream, InterestSender};
use crate::face::{FaceId, FaceRole};
use crate::link::Face;
use crate::output::Output;
use crate::plane::{Plane, Scope};
use crate::report::FeedInfo;
use crate::time::Instant;

/// The least time on a face that has refused before, so that two such are not asked in a tight loop.
const TURN: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct FeedState {
    pub(super) name: FeedName,
    /// 0, unless aggregation is off and each subscriber has its own flow upstream.
    pub(super) flow: u32,
    pub(super) newest: Option<Version>,
    pub(super) subscribers: Vec<Subscriber>,
    pub(super) source: Source,
    pub(super) handover: Option<Box<Handover>>,
    /// The native faces that have sent a Nack for it, with the latest last.
    refused_by: Vec<FaceId>,
}

#[derive(Debug)]
pub(super) enum Source {
    /// There is no route yet, or it leads to an application that has yet to open the feed.
    Unknown,
    /// It is written here, by a writer that was last told `followed`.
    Writer {
        followed: bool,
    },
    Upstream(FeedUpstream),
}

impl FeedState {
    pub(super) fn new(name: FeedName, flow: u32) -> Self {
        let (subscribers, refused_by, source) = (Vec::new(), Vec::new(), Source::Unknown);
        Self { name, flow, newest: None, subscribers, source, handover: None, refused_by }
    }

    /// Starts from the content store's highest fresh version, for a first subscriber on `face`.
    pub(super) fn load_cached(&mut self, plane: &mut Plane, now: Instant, face: FaceId) {
        if self.newest.is_none()
            && self.subscribers.is_empty()
            && let Some((number, cached)) = plane.store.newest(now, &self.name)
        {
            let (data, stale_at) = (cached.data.clone(), cached.stale_at);
            self.newest =
                plane.verify(now, face, data).map(|data| Version::new(number, data, stale_at));
        }
    }

    pub(super) fn newest_number(&self) -> u64 {
        self.newest.as_ref().map_or(0, |newest| newest.number)
    }

    pub(super) fn is_written_here(&self) -> bool {
        matches!(self.source, Source::Writer { .. })
    }

    pub(super) fn upstream(&self) -> Option<&FeedUpstream> {
        if let Source::Upstream(upstream) = &self.source { Some(upstream) } else { None }
    }

    pub(super) fn upstream_mut(&mut self) -> Option<&mut FeedUpstream> {
        if let Source::Upstream(upstream) = &mut self.source { Some(upstream) } else { None }
    }

    pub(super) fn request(&self) -> InterestSender<'_> {
        InterestSender { feed: &self.name, flow: self.flow }
    }

    /// The face to ask. A subscriber is never asked on its own behalf, or two forwarders could
    /// keep each other subscribed for ever.
    pub(super) fn best_hop(&self, plane: &Plane) -> Option<FaceId> {
        let scope = Scope::of(self.name.name());
        let wanted = |hop| self.subscribers.iter().any(|it| plane.permits(scope, it.face, hop));
        // A direct link that has joined the mesh leads further than it did.
        let refusal = |&hop: &FaceId| {
            let position = self.refused_by.iter().position(|&face| face == hop);
            position.filter(|_| plane.role(hop) != Some(FaceRole::Mesh))
        };
        let hops = plane.best_hops(self.name.name(), wanted);
        let best = hops.into_iter().min_by_key(refusal)?;
        (!plane.links.get(best).is_some_and(Face::is_app)).then_some(best)
    }

    /// Puts `from` last among the faces to ask. Once all have refused, each gets a turn.
    pub(super) fn on_refusal(&mut self, plane: &Plane, now: Instant, from: FaceId) {
        let is_new_turn = self.upstream().is_some_and(|upstream| upstream.silence(now) < TURN);
        if !(is_new_turn && self.refused_by.contains(&from)) {
            self.refused_by.retain(|&face| face != from && plane.links.get(face).is_some());
            self.refused_by.push(from);
        }
    }

    /// Whether versions are expected on `face`.
    pub(super) fn has_asked(&self, face: FaceId) -> bool {
        self.upstream().is_some_and(|upstream| upstream.face == face)
            || self.handover.as_ref().is_some_and(|handover| handover.previous == face)
    }

    /// Ends the request to the upstream `old`, now or after a handover to the present one.
    pub(super) fn leave(&mut self, plane: &mut Plane, now: Instant, old: FaceId) {
        // Of two moves in quick succession, the first upstream is the one known to work.
        let previous = self.handover.take().map_or(old, |handover| handover.previous);
        let new = self.upstream().map(|upstream| upstream.face);
        let is_direct = |face| plane.role(face).is_some_and(FaceRole::is_direct);
        let hands_over = new
            .is_some_and(|new| new != previous && [new, previous].map(is_direct) != [false; 2])
            && plane.links.get(previous).is_some_and(|face| face.is_native() && face.is_up())
            && self.demand(plane).is_some_and(|demand| demand.paced.is_none());
        if hands_over {
            self.handover = Some(Box::new(Handover::new(now, previous)));
        } else if new != Some(previous) {
            self.request().withdraw(plane, previous);
        }
        if old != previous {
            self.request().withdraw(plane, old);
        }
    }

    /// Sends subscribers the newest version, then notifies the writer or renews the Interest
    /// upstream. Returns the next deadline.
    pub(super) fn serve(&mut self, plane: &mut Plane, now: Instant) -> Option<Instant> {
        if let Some(newest) = &self.newest {
            for subscriber in &mut self.subscribers {
                subscriber.offer(now, &self.name, newest, &mut plane.links);
            }
        }
        let demand = self.demand(plane);
        let next_ask = match &mut self.source {
            Source::Writer { followed } if *followed == self.subscribers.is_empty() => {
                *followed = !*followed;
                plane.links.emit(Output::Followed { feed: self.name.clone(), followed: *followed });
                None
            }
            Source::Upstream(upstream) => {
                let request = InterestSender { feed: &self.name, flow: self.flow };
                demand.and_then(|demand| upstream.renew_if_due(plane, now, request, demand))
            }
            Source::Writer { .. } | Source::Unknown => None,
        };
        let newest = self.newest_number();
        let next_deadline =
            |it: &Subscriber| it.expires().or(it.paced().filter(|_| it.floor < newest));
        let handover = self.handover.as_ref().map(|handover| handover.deadline);
        self.subscribers.iter().filter_map(next_deadline).chain(next_ask).chain(handover).min()
    }

    fn demand(&self, plane: &Plane) -> Option<Demand> {
        let upstream = self.upstream()?.face;
        let wants = self.subscribers.iter().filter(|it| it.face != upstream);
        // `None`, which means every version, is the least of all paces.
        let (floor, paced) =
            wants.map(|it| (it.floor, it.paced())).reduce(|a, b| (a.0.min(b.0), a.1.min(b.1)))?;
        let paced = if plane.config.credit { paced } else { paced.or(Some(Instant::ZERO)) };
        Some(Demand { floor: floor.max(self.newest_number()), paced })
    }

    pub(super) fn info(&self) -> FeedInfo {
        FeedInfo {
            name: self.name.clone(),
            newest: self.newest.as_ref().map(|newest| newest.number),
            followers: self.subscribers.len(),
            written_here: self.is_written_here(),
            upstream: self.upstream().map(|upstream| upstream.face),
        }
    }
}
