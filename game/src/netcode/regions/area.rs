//! A player's area of interest, which decides the regions that it joins, watches and is present in.

use namecast::Instant;

use super::joined::{JoinedRegion, Needs, PING_TIMEOUT};
use crate::netcode::avatar::Avatar;
use crate::rules::{Point, Rect, Region, World};

/// How far outside the view things are followed, so that they are known before they show.
pub(crate) const VIEW_MARGIN: f64 = 400.0;
/// How much further out than that a region is joined, to have its roster in time.
const JOIN_MARGIN: f64 = 100.0;
/// A cell this near to a region is present in it.
pub(crate) const NEAR: f64 = 150.0;
/// Whatever starts at a border stops only this far beyond it, so that wobbling changes nothing.
pub(crate) const BUFFER: f64 = 300.0;
/// The furthest from the eye, in regions, that any is watched.
const MAX_REACH: f64 = 7.0;

#[derive(Debug)]
pub(crate) struct AreaOfInterest<'a> {
    world: &'a World,
    /// The player's cells, or the point where it is about to appear, with their radii.
    circles: Vec<(Point, f64)>,
    /// Its view with a margin, and the surroundings of accused players.
    watched: Vec<Rect>,
    /// The areas whose regions it joins.
    joined: Vec<Rect>,
    /// The region of each of its claims and offers, and whether the reply is overdue.
    requests: Vec<(Region, bool)>,
}

impl<'a> AreaOfInterest<'a> {
    pub(crate) fn new(
        now: Instant,
        world: &'a World,
        avatar: &Avatar,
        view: Rect,
        around_accused: &[Rect],
    ) -> Self {
        let cells = avatar.body.cells.iter().map(|cell| (cell.position, cell.mass.radius()));
        let circles: Vec<_> = cells.chain(avatar.spawning.then_some((avatar.eye, 0.0))).collect();
        let limit = Rect::of_circle(view.centre(), f64::from(world.region_size) * MAX_REACH);
        let view = view.grown(VIEW_MARGIN);
        let view = Rect { min: limit.clamp(view.min), max: limit.clamp(view.max) };
        let touched =
            circles.iter().map(|&(centre, radius)| Rect::of_circle(centre, radius + NEAR));
        let joined = touched.chain([view.grown(JOIN_MARGIN)]).chain(around_accused.iter().copied());
        let claims = avatar.claims.active().map(|(claim, made)| (claim.item, made));
        let items = claims.chain(avatar.offers.iter().map(|&(offer, made)| (offer.item, made)));
        let requests =
            items.filter_map(|(item, made)| Some((item.region()?, now - made > PING_TIMEOUT / 3)));
        let (joined, requests) = (joined.collect(), requests.collect());
        Self { world, circles, watched: [around_accused, &[view]].concat(), joined, requests }
    }

    /// The regions to join, some more than once.
    pub(super) fn regions(&self) -> impl Iterator<Item = Region> {
        let covered = self.joined.iter().flat_map(|&area| self.world.regions_in(area));
        covered.chain(self.requests.iter().map(|&(region, _)| region))
    }

    /// Whether a joined region is far enough away to leave.
    pub(super) fn excludes(&self, region: Region) -> bool {
        let buffer = self.world.rect(region).grown(BUFFER);
        !self.joined.iter().any(|area| area.overlaps(buffer))
            && self.requests.iter().all(|it| it.0 != region)
    }

    pub(super) fn needs(&self, joined: &JoinedRegion, may_keep: bool) -> Needs {
        let rect = self.world.rect(joined.region);
        let buffer = |has_started: bool| if has_started { BUFFER } else { 0.0 };
        let is_near = |&(centre, radius): &(Point, f64)| {
            rect.touches(centre, radius + NEAR + buffer(joined.is_present()))
        };
        let mut requests = self.requests.iter().filter(|it| it.0 == joined.region).peekable();
        let seen = rect.grown(buffer(joined.remote_keeper.is_some()));
        let is_busy = joined.keeper.as_ref().is_some_and(|keeper| keeper.is_busy);
        let is_inside = self.circles.iter().any(|&(centre, _)| rect.touches(centre, 0.0));
        Needs {
            watch: self.watched.iter().any(|area| area.overlaps(seen)),
            be_present: self.circles.iter().any(is_near) || requests.peek().is_some() || is_busy,
            be_followed: is_inside || requests.any(|&(_, is_overdue)| is_overdue),
            may_keep,
        }
    }
}
