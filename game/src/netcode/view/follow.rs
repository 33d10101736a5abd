//! Choosing whose snapshots to follow, within a budget. Everyone else is drawn from sightings.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::Instant;

use super::View;
use crate::netcode::peers::{Peer, Peers, Track};
use crate::netcode::prediction::{SightedCell, Sightings};
use crate::netcode::regions::{BUFFER, JoinedRegion, NEAR, Regions, RosterEntry, VIEW_MARGIN};
use crate::netcode::wire::{Namespace, PlayerId, Tag};
use crate::rules::{Point, Rect};

/// The most players followed for the sake of the view.
const BUDGET: usize = 72;
/// The budget shrinks by one for this many sighted cells, down to `MIN_BUDGET`.
const SIGHTINGS_PER_PEER: usize = 8;
const MIN_BUDGET: usize = 14;
/// The budget grows by one for each player about to appear, up to this many. Such a one sends
/// little, and its own snapshot shows it sooner than a keeper could.
const MAX_SPAWNING: usize = 128;
/// Once the budget is spent, how many may be swapped at a time. A swap costs several packets.
const MAX_SWAPS: usize = 2;
/// A player that could eat this one, or be eaten by it, counts as this much nearer.
const THREAT_BONUS: f64 = 200.0;
/// A player that is already followed counts as this much nearer.
const FOLLOWED_BONUS: f64 = 100.0;
/// This player counts as seen this far outside another's view, since both move between reviews.
const SEEN_MARGIN: f64 = 280.0;
/// How long a player is followed before anything is concluded from not hearing it.
const FIRST_SNAPSHOT_TIMEOUT: Duration = Duration::from_millis(1500);
/// How long a silent or idle player is followed in case it comes back.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_secs(3);

/// What decides who is worth following.
pub(crate) struct FollowPolicy<'a> {
    now: Instant,
    world: &'a Namespace,
    peers: &'a Peers,
    regions: &'a Regions,
    view: Rect,
    /// This player's cells, with their radii, and the largest radius.
    cells: Vec<(Point, f64)>,
    radius: f64,
}

/// Whom to start and to stop following.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub follow: Vec<RosterEntry>,
    pub unfollow: Vec<PlayerId>,
}

enum Candidate<'a> {
    Followed(PlayerId),
    Sighted(&'a JoinedRegion, Tag),
}

impl<'a> FollowPolicy<'a> {
    pub(crate) fn new(view: &View<'a>, now: Instant) -> Self {
        let &View { world, avatar, peers, regions, .. } = view;
        let cells: Vec<_> =
            avatar.body.cells.iter().map(|it| (it.position, it.mass.radius())).collect();
        let radius = cells.iter().map(|it| it.1).fold(0.0, f64::max);
        Self { now, world, peers, regions, view: view.rect(), cells, radius }
    }

    /// The `pinned` players are followed whatever they cost.
    pub(crate) fn plan(&self, pinned: &BTreeSet<PlayerId>) -> Plan {
        let &Self { peers, regions, .. } = self;
        let kept = regions.iter().filter(|joined| joined.is_undisputed());
        let kept: Vec<_> = kept.map(|joined| self.world.rect(joined.region)).collect();
        let (mut plan, mut candidates) = (Plan::default(), Vec::new());
        for (id, peer) in peers.iter().filter(|(id, _)| !pinned.contains(id)) {
            match self.priority_of(peer, &kept) {
                Priority::Required => {}
                Priority::Distance(distance) => {
                    candidates.push((distance, Candidate::Followed(id)))
                }
                Priority::Unneeded => plan.unfollow.push(id),
            }
        }
        let unfollowed = pinned.iter().filter(|&&id| peers.get(id).is_none());
        plan.follow.extend(unfollowed.filter_map(|&id| regions.entry(id)).cloned());
        let (mut sighted_cells, mut spawning) = (0, 0);
        for joined in regions.iter() {
            let Some(sightings) = &joined.sightings else { continue };
            let inherited = if joined.is_undisputed() { sightings.last() } else { &[] };
            for sighted in sightings.extrapolate(self.now).chain(inherited.iter().copied()) {
                sighted_cells += 1;
                spawning += usize::from(sighted.mass.is_none());
                let circle = sighted.circle();
                if peers.tagged(sighted.player).is_some() {
                    continue;
                }
                if kept.iter().any(|rect| rect.touches(circle.0, circle.1 + NEAR)) {
                    plan.follow.extend(joined.roster.tagged(sighted.player).cloned());
                } else if let Some(distance) = self.distance(circle, VIEW_MARGIN) {
                    candidates.push((distance, Candidate::Sighted(joined, sighted.player)));
                }
            }
        }
        let budget = BUDGET.saturating_sub(sighted_cells / SIGHTINGS_PER_PEER).max(MIN_BUDGET);
        let budget = budget + spawning.min(MAX_SPAWNING);
        let unheard = peers.iter().filter(|(_, peer)| peer.track.is_none()).count();
        allot(budget.saturating_sub(unheard), candidates, &mut plan);
        plan
    }

    /// Whether any player that this one knows of has it in view, or soon may.
    pub(crate) fn is_seen(&self) -> bool {
        let &Self { peers, regions, .. } = self;
        let sees = |circles: &[(Point, f64)]| {
            let size = self.world.rules.view(circles.iter().map(|it| it.1).sum());
            circles
                .iter()
                .map(|it| Rect::around(it.0, size).grown(SEEN_MARGIN))
                .any(|view| self.cells.iter().any(|&(centre, radius)| view.touches(centre, radius)))
        };
        let followed = |(_, peer): (_, &Peer)| {
            let circles = |track: &Track| track.circles(self.now, self.world).collect::<Vec<_>>();
            peer.track.as_ref().is_some_and(|track| sees(&circles(track)))
        };
        let sighted = |sightings: &Sightings| {
            let cells: Vec<_> = sightings.extrapolate(self.now).collect();
            let players = cells.chunk_by(|one, next| one.player == next.player);
            let mut unfollowed = players.filter(|cells| peers.tagged(cells[0].player).is_none());
            unfollowed.any(|cells| sees(&cells.iter().map(SightedCell::circle).collect::<Vec<_>>()))
        };
        peers.iter().any(followed)
            || regions.iter().filter_map(|it| it.sightings.as_ref()).any(sighted)
    }

    fn priority_of(&self, peer: &Peer, kept: &[Rect]) -> Priority {
        let Some(track) = &peer.track else {
            return if self.now - peer.since < FIRST_SNAPSHOT_TIMEOUT {
                Priority::Required
            } else {
                Priority::Unneeded
            };
        };
        if self.now - track.played > IDLE_TIMEOUT {
            return Priority::Unneeded;
        }
        let circles = || track.circles(self.now, self.world);
        let is_in_kept_region = |(centre, radius): (Point, f64)| {
            kept.iter().any(|rect| rect.touches(centre, radius + NEAR + BUFFER))
        };
        let snapshot = &track.snapshot;
        let items = snapshot
            .claims
            .iter()
            .map(|it| it.item)
            .chain(snapshot.offers.iter().map(|it| it.item));
        let mut asked_of = items.filter_map(|item| item.region()).map(|it| self.world.rect(it));
        if circles().any(is_in_kept_region) || asked_of.any(|rect| kept.contains(&rect)) {
            return Priority::Required;
        }
        let distances =
            circles().filter_map(|circle| self.distance(circle, VIEW_MARGIN + FOLLOWED_BONUS));
        distances
            .reduce(f64::min)
            .map_or(Priority::Unneeded, |it| Priority::Distance(it - FOLLOWED_BONUS))
    }

    /// How near a circle counts as being, if it is within `margin` of the view.
    fn distance(&self, (centre, radius): (Point, f64), margin: f64) -> Option<f64> {
        let (small, large) = (radius.min(self.radius), radius.max(self.radius));
        let can_eat = small > 0.0 && large * large >= small * small * self.world.rules.eat_ratio;
        let gap =
            centre.distance(self.view.centre()) - radius - if can_eat { THREAT_BONUS } else { 0.0 };
        self.view.grown(margin).touches(centre, radius).then_some(gap)
    }
}

/// How much a followed player is needed.
enum Priority {
    Required,
    Distance(f64),
    Unneeded,
}

/// Gives the places to the nearest. Those who lose theirs go only as fast as others come.
fn allot(places: usize, mut candidates: Vec<(f64, Candidate<'_>)>, plan: &mut Plan) {
    candidates.sort_by(|one, other| one.0.total_cmp(&other.0));
    let followed = candidates.iter().filter(|it| matches!(it.1, Candidate::Followed(_))).count();
    let (mut newcomers, mut left) = (places.saturating_sub(followed).max(MAX_SWAPS), places);
    let mut chosen = BTreeSet::new();
    for (_, candidate) in candidates {
        match candidate {
            Candidate::Followed(id) if left == 0 => plan.unfollow.push(id),
            Candidate::Followed(_) => left -= 1,
            Candidate::Sighted(joined, tag) if left > 0 && newcomers > 0 && chosen.insert(tag) => {
                let before = plan.follow.len();
                plan.follow.extend(joined.roster.tagged(tag).cloned());
                if plan.follow.len() > before {
                    (left, newcomers) = (left - 1, newcomers - 1);
                }
            }
            Candidate::Sighted(..) => {}
        }
    }
}
