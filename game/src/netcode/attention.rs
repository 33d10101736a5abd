//! Choosing whose snapshots to follow, within a budget. Everyone else is drawn from sightings.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast::Instant;

use super::glimpses::{Glimpse, Glimpses};
use super::identity::PlayerId;
use super::peers::{Peer, Peers, Track};
use super::roster::Member;
use super::site::Site;
use super::sites::{BUFFER, MARGIN, NEAR, Sites};
use crate::rules::{Body, Point, Rect, World};

/// The most players followed for the sake of the view.
const BUDGET: usize = 72;
/// Each this many sightings cost as much as one followed player, down to `LEAST_BUDGET`.
const SIGHTINGS_PER_PEER: usize = 10;
const LEAST_BUDGET: usize = 14;
/// Once the budget is spent, how many may be swapped at a time. A swap costs several packets.
const SWAPS: usize = 2;
/// A player that could eat this one, or be eaten by it, counts as this much nearer.
const STAKES: f64 = 200.0;
/// A player that is already followed counts as this much nearer.
const LOYALTY: f64 = 100.0;
/// How far outside another's view this player counts as seen: as far as both go until the next look.
const GLANCE: f64 = 280.0;
/// How long a player is followed before anything is concluded from not hearing it.
const TRIAL: Duration = Duration::from_millis(1500);
/// How long a silent or idle player is followed in case it comes back.
pub(super) const FORLORN: Duration = Duration::from_secs(3);

/// What decides who is worth following.
#[derive(Debug)]
pub(super) struct Attention<'a> {
    pub now: Instant,
    pub world: &'a World,
    pub view: Rect,
    /// The radius of this player's largest cell; zero between lives.
    pub radius: f64,
    /// Those that are needed whatever they cost.
    pub pinned: BTreeSet<PlayerId>,
}

/// Whom to start and to stop following.
#[derive(Debug, Default)]
pub(super) struct Plan {
    pub follow: Vec<Member>,
    pub forget: Vec<PlayerId>,
}

enum Candidate<'a> {
    Followed(PlayerId),
    Sighted(&'a Site, [u8; 3]),
}

impl Attention<'_> {
    pub(super) fn plan(&self, peers: &Peers, sites: &Sites) -> Plan {
        let kept = sites.values().filter(|site| site.is_undisputed());
        let kept: Vec<_> = kept.map(|site| self.world.rect(site.region)).collect();
        let (mut plan, mut candidates) = (Plan::default(), Vec::new());
        for (id, peer) in peers.iter().filter(|(id, _)| !self.pinned.contains(id)) {
            match self.worth_of(peer, &kept) {
                Worth::Needed => {}
                Worth::Distance(distance) => candidates.push((distance, Candidate::Followed(id))),
                Worth::Nothing => plan.forget.push(id),
            }
        }
        let strangers = self.pinned.iter().filter(|&&id| peers.get(id).is_none());
        plan.follow.extend(strangers.filter_map(|&id| sites.member(id)).cloned());
        let mut sightings = 0;
        for site in sites.values() {
            let Some(glimpses) = &site.glimpses else { continue };
            let inherited = if site.is_undisputed() { glimpses.last() } else { &[] };
            for glimpse in glimpses.guess(self.now).chain(inherited.iter().copied()) {
                sightings += 1;
                let circle = glimpse.circle();
                if peers.tagged(glimpse.player).is_some() {
                    continue;
                }
                if kept.iter().any(|rect| rect.touches(circle.0, circle.1 + NEAR)) {
                    plan.follow.extend(site.roster.tagged(glimpse.player).cloned());
                } else if let Some(distance) = self.distance(circle, MARGIN) {
                    candidates.push((distance, Candidate::Sighted(site, glimpse.player)));
                }
            }
        }
        let budget = BUDGET.saturating_sub(sightings / SIGHTINGS_PER_PEER).max(LEAST_BUDGET);
        let on_trial = peers.iter().filter(|(_, peer)| peer.track.is_none()).count();
        share_out(budget.saturating_sub(on_trial), candidates, &mut plan);
        plan
    }

    /// Whether any player that this one knows of has `body` in view, or soon may.
    pub(super) fn is_seen(&self, body: &Body, peers: &Peers, sites: &Sites) -> bool {
        let sees = |circles: &[(Point, f64)]| {
            let size = self.world.rules.view(circles.iter().map(|it| it.1).sum());
            circles.iter().map(|it| Rect::around(it.0, size).grown(GLANCE)).any(|view| {
                body.cells.iter().any(|cell| view.touches(cell.position, cell.mass.radius()))
            })
        };
        let followed = |(_, peer): (_, &Peer)| {
            let circles = |track: &Track| track.circles(self.now, self.world).collect::<Vec<_>>();
            peer.track.as_ref().is_some_and(|track| sees(&circles(track)))
        };
        let sighted = |glimpses: &Glimpses| {
            let cells: Vec<_> = glimpses.guess(self.now).collect();
            let players = cells.chunk_by(|one, next| one.player == next.player);
            let mut strangers = players.filter(|cells| peers.tagged(cells[0].player).is_none());
            strangers.any(|cells| sees(&cells.iter().map(Glimpse::circle).collect::<Vec<_>>()))
        };
        peers.iter().any(followed)
            || sites.values().filter_map(|it| it.glimpses.as_ref()).any(sighted)
    }

    fn worth_of(&self, peer: &Peer, kept: &[Rect]) -> Worth {
        let Some(track) = &peer.track else {
            return if self.now - peer.since < TRIAL { Worth::Needed } else { Worth::Nothing };
        };
        if self.now - track.played > FORLORN {
            return Worth::Nothing;
        }
        let circles = || track.circles(self.now, self.world);
        let is_charge = |(centre, radius): (Point, f64)| {
            kept.iter().any(|rect| rect.touches(centre, radius + NEAR + BUFFER))
        };
        let snapshot = &track.snapshot;
        let items = snapshot
            .claims
            .iter()
            .map(|it| it.item)
            .chain(snapshot.offers.iter().map(|it| it.item));
        let mut business = items.filter_map(|item| item.region()).map(|it| self.world.rect(it));
        if circles().any(is_charge) || business.any(|rect| kept.contains(&rect)) {
            return Worth::Needed;
        }
        let distances = circles().filter_map(|circle| self.distance(circle, MARGIN + LOYALTY));
        distances.reduce(f64::min).map_or(Worth::Nothing, |it| Worth::Distance(it - LOYALTY))
    }

    /// How near a circle counts as being, if it is within `margin` of the view.
    fn distance(&self, (centre, radius): (Point, f64), margin: f64) -> Option<f64> {
        let (small, large) = (radius.min(self.radius), radius.max(self.radius));
        let at_stake = small > 0.0 && large * large >= small * small * self.world.rules.eat_ratio;
        let gap =
            centre.distance(self.view.centre()) - radius - if at_stake { STAKES } else { 0.0 };
        self.view.grown(margin).touches(centre, radius).then_some(gap)
    }
}

enum Worth {
    Needed,
    Distance(f64),
    Nothing,
}

/// Gives the places to the nearest. Those who lose theirs go only as fast as others come.
fn share_out(places: usize, mut candidates: Vec<(f64, Candidate<'_>)>, plan: &mut Plan) {
    candidates.sort_by(|one, other| one.0.total_cmp(&other.0));
    let followed = candidates.iter().filter(|it| matches!(it.1, Candidate::Followed(_))).count();
    let (mut newcomers, mut left) = (places.saturating_sub(followed).max(SWAPS), places);
    let mut chosen = BTreeSet::new();
    for (_, candidate) in candidates {
        match candidate {
            Candidate::Followed(id) if left == 0 => plan.forget.push(id),
            Candidate::Followed(_) => left -= 1,
            Candidate::Sighted(site, tag) if left > 0 && newcomers > 0 && chosen.insert(tag) => {
                let before = plan.follow.len();
                plan.follow.extend(site.roster.tagged(tag).cloned());
                if plan.follow.len() > before {
                    (left, newcomers) = (left - 1, newcomers - 1);
                }
            }
            Candidate::Sighted(..) => {}
        }
    }
}
