//! What this player can tell about another from the rest of what it follows.

use namecast::{Bytes, Instant};

use crate::netcode::avatar::Avatar;
use crate::netcode::local::Local;
use crate::netcode::peers::{Peers, Track};
use crate::netcode::prediction::{SightedCell, Trajectory};
use crate::netcode::regions::{NEAR, Regions, RosterEntry};
use crate::netcode::wire::{Claim, Echo, Item, PlayerId};
use crate::rules::{CellId, Rect};

/// A claim on where a prey was more than this many seconds ago may fairly be refused as late.
const MAX_FAIR_AGE: f64 = 0.8;

/// Read-only access to what cheats are judged by.
pub(crate) struct Observations<'a> {
    pub now: Instant,
    pub local: &'a Local,
    pub avatar: &'a Avatar,
    pub peers: &'a Peers,
    pub regions: &'a Regions,
}

impl Observations<'_> {
    /// The cells that have been fairly claimed by the player `id`, or from it by this player.
    pub(super) fn fair_claims(&self, id: PlayerId, track: &Track) -> Vec<(PlayerId, CellId)> {
        let theirs = track.snapshot.claims.iter().map(|claim| (&track.trajectory, claim));
        let own = self.avatar.claims.active().filter(|(it, _)| it.item.player() == Some(id));
        let claims = theirs.chain(own.map(|(claim, _)| (&self.avatar.publisher.predicted, claim)));
        claims.filter_map(|(eater, claim)| self.fairly_claimed(eater, claim)).collect()
    }

    /// The cell that `claim` is on, if the claim is timely and true as far as can be seen.
    fn fairly_claimed(&self, eater: &Trajectory, claim: &Claim) -> Option<(PlayerId, CellId)> {
        let Item::Cell(owner, cell) = claim.item else { return None };
        let (world, prey) = (&self.local.world, self.peers.track(owner)?);
        let age = prey.newest(self.now, world) - claim.contact?.prey_tick as f64;
        let is_fair = age <= world.rules.ticks(MAX_FAIR_AGE) as f64
            && prey.snapshot.cells.iter().any(|it| it.id == cell)
            && eater.confirms(world, claim, &prey.trajectory, cell);
        is_fair.then_some((owner, cell))
    }

    /// The packet that this player was sent, if `echo` is of a different one.
    pub(super) fn contradicts(&self, echo: Echo) -> Option<Bytes> {
        let peer = self.peers.tagged(echo.player)?;
        peer.packet(echo.version).filter(|_| peer.echo(echo.version) != Some(echo)).cloned()
    }

    /// Whether this player hears everyone who might be granting mass to the one of `track`.
    pub(super) fn hears_all_grants_to(&self, track: &Track) -> bool {
        let &Self { now, local, peers, regions, .. } = self;
        let hears = |prey: PlayerId| {
            prey != local.id
                && peers.track(prey).map_or(regions.entry(prey).is_none(), |it| it.is_live(now))
        };
        let circles = track.circles(now, &local.world);
        let mut touched =
            circles.flat_map(|(at, radius)| local.world.regions_in(Rect::of_circle(at, radius)));
        track.snapshot.claims.iter().filter_map(|claim| claim.item.player()).all(hears)
            && touched.all(|region| regions.get(region).is_some_and(|it| it.is_kept(now)))
    }

    /// A few of the players that `accused` is eating or being eaten by.
    pub(super) fn counterparts(&self, accused: PlayerId) -> impl Iterator<Item = PlayerId> {
        self.peers.track(accused).into_iter().flat_map(|track| {
            let prey = track.snapshot.claims.iter().filter_map(|claim| claim.item.player());
            prey.take(2).chain(self.about_to_eat(track).take(2))
        })
    }

    /// The sighted players with a larger cell that is about to cover one of `track`'s.
    fn about_to_eat(&self, track: &Track) -> impl Iterator<Item = PlayerId> {
        let threatens = move |cell: &SightedCell| {
            let (centre, radius) = cell.circle();
            let mut circles = track.circles(self.now, &self.local.world);
            circles.any(|(at, prey)| radius > prey * 1.1 && centre.distance(at) < radius + NEAR)
        };
        self.regions.iter().flat_map(move |joined| {
            let cells = joined.sightings.iter().flat_map(|it| it.extrapolate(self.now));
            cells
                .filter(threatens)
                .flat_map(|it| joined.roster.tagged(it.player))
                .map(RosterEntry::id)
        })
    }

    /// The area around `accused`, whose keepers' grants may explain its growth.
    pub(super) fn area_around(&self, accused: PlayerId) -> Option<Rect> {
        // With all its cells, it could make its followers join any number of regions.
        let (centre, radius) =
            self.peers.track(accused)?.circles(self.now, &self.local.world).next()?;
        Some(Rect::of_circle(centre, radius + 2.0 * NEAR))
    }
}
