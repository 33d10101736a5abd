//! Where a life starts: with the party if there is one, and out of reach of anything dangerous.

use std::f64::consts::TAU;

use fastrand::Rng;
use namecast::Instant;

use crate::netcode::modes::Party;
use crate::netcode::view::{Leaderboard, PLACES, View};
use crate::netcode::wire::PlayerId;
use crate::rules::{Mass, Point, Rect};

/// How far from a leader's edge a newcomer starts, beyond what is safe.
const LEADER_DISTANCE: f64 = 550.0;
/// How far from the eye a safe spot is looked for, and how many are tried.
const SEARCH_RADIUS: f64 = 250.0;
const SEARCH_TRIES: usize = 12;
/// A spot is safe if nothing that could eat the newcomer has its edge this near.
const SAFE_DISTANCE: f64 = 150.0;
/// How far from a wall a life starts, unless it was asked for a place nearer.
const WALL_DISTANCE: f64 = 300.0;
/// A cell of this many times the start mass is a giant, and its split's flight is unsafe too.
const GIANT: f64 = 10.0;

/// What a player goes by in choosing where to start.
pub(super) struct Surroundings<'a> {
    pub now: Instant,
    pub view: &'a View<'a>,
    pub leaderboard: &'a Leaderboard,
    pub party: Option<&'a Party>,
}

impl Surroundings<'_> {
    /// Whether it knows what it has to before any life: the round, and who is in its party.
    pub(super) fn is_ready(&self) -> bool {
        let &View { world, avatar, .. } = self.view;
        (world.mode.schedule().is_none() || avatar.round_clock.is_some())
            && self.party.is_none_or(|party| party.synced)
    }

    /// Where new lives may start.
    pub(super) fn commons(&self) -> Rect {
        let (commons, walls) = (self.view.world.commons(), self.view.avatar.walls(self.view.world));
        Rect { min: walls.clamp(commons.min), max: walls.clamp(commons.max) }
    }

    /// A random place in the commons, away from the giants that are known.
    pub(super) fn anywhere(&self, rng: &mut Rng) -> Point {
        let standings = self.leaderboard.standings(self.view);
        let threats = self.threats(standings.iter().map(|it| (it.player, it.position, it.mass)));
        let spots = (0..SEARCH_TRIES).map(|_| self.commons().random_point(rng));
        safest(spots.map(|spot| self.away_from_walls().clamp(spot)), &threats).0
    }

    /// Where friends who start together meet, since they find the leaderboard empty.
    pub(super) fn middle(&self, rng: &mut Rng) -> Point {
        Rect::of_circle(self.commons().centre(), (LEADER_DISTANCE + SAFE_DISTANCE) / 2.0)
            .random_point(rng)
    }

    pub(super) fn any_leader(&self, rng: &mut Rng) -> Option<PlayerId> {
        rng.choice(self.leaderboard.ranking().into_iter().take(PLACES))
            .map(|(key, _)| PlayerId::of(key))
    }

    /// A place near a leader of `mass` at `centre`.
    pub(super) fn beside(&self, rng: &mut Rng, (centre, mass): (Point, Mass)) -> Point {
        let distance = self.reach(mass).max(mass.radius() + SAFE_DISTANCE + LEADER_DISTANCE);
        let spots = (0..SEARCH_TRIES).map(|_| centre + Point::angled(rng.f64() * TAU) * distance);
        let walls = self.away_from_walls();
        safest(spots.map(|spot| walls.clamp(spot)), &[(centre, distance - 1.0)]).0
    }

    /// Where the first member of the party is that has cells.
    pub(super) fn friend(&self) -> Option<Point> {
        let mut tracks = self.party?.ids().filter_map(|id| self.view.peers.track(id));
        let track = tracks.find(|it| it.is_live(self.now) && !it.snapshot.cells.is_empty())?;
        track.circles(self.now, self.view.world).next().map(|(centre, _)| centre)
    }

    /// The safest spot near the eye. If even that is unsafe, it comes with a place to try next.
    pub(super) fn safe_spot(&self, rng: &mut Rng) -> (Point, Option<Point>) {
        let &View { world, avatar, .. } = self.view;
        let cells = self.view.cells_in(self.now, self.view.rect().grown(world.rules.flight));
        let threats = self.threats(cells.iter().map(|it| (it.owner, it.position, it.mass)));
        let (area, walls) = (Rect::of_circle(avatar.eye, SEARCH_RADIUS), self.away_from_walls());
        let spots = (0..SEARCH_TRIES).map(|_| walls.clamp(area.random_point(rng)));
        // The eye itself would put the members of a party on top of each other.
        let eye = self.party.is_none().then_some(avatar.eye);
        let (spot, shortfall) = safest(eye.into_iter().chain(spots), &threats);
        let distance = shortfall + LEADER_DISTANCE;
        let further = (0..SEARCH_TRIES).map(|_| spot + Point::angled(rng.f64() * TAU) * distance);
        (spot, (shortfall > 0.0).then(|| safest(further.map(|it| walls.clamp(it)), &threats).0))
    }

    fn away_from_walls(&self) -> Rect {
        let walls = self.view.avatar.walls(self.view.world);
        walls.grown(-WALL_DISTANCE.min(walls.size().x / 8.0))
    }

    /// The centre and reach of each of `cells` that could eat a newcomer, and is no friend.
    fn threats(&self, cells: impl Iterator<Item = (PlayerId, Point, Mass)>) -> Vec<(Point, f64)> {
        let (world, rules) = (self.view.world, &self.view.world.rules);
        let is_friend = |id| {
            self.view.local.is_some_and(|local| world.are_team_mates(local.id, id))
                || self.party.is_some_and(|party| party.ids().any(|it| it == id))
        };
        let eaters = cells.filter(|&(id, _, mass)| {
            !is_friend(id) && rules.reach(mass, rules.start_mass).is_some()
        });
        eaters.map(|(_, centre, mass)| (centre, self.reach(mass))).collect()
    }

    /// How far from the centre of a cell of `mass` a newcomer is safe.
    fn reach(&self, mass: Mass) -> f64 {
        let rules = &self.view.world.rules;
        let flight = if mass >= rules.start_mass.scaled(GIANT) { rules.flight } else { 0.0 };
        mass.radius() + SAFE_DISTANCE + flight
    }
}

/// The first of `spots` that is out of reach of all `threats`, or else the one that is nearest to
/// being so. It comes with how far it falls short.
fn safest(spots: impl Iterator<Item = Point>, threats: &[(Point, f64)]) -> (Point, f64) {
    let shortfall = |spot: Point| {
        threats.iter().map(|&(centre, reach)| reach - centre.distance(spot)).fold(0.0, f64::max)
    };
    spots.map(|spot| (spot, shortfall(spot))).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}
