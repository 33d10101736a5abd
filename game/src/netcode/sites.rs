//! Which regions a player follows, watches and stays in, each with a buffer border.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Deref, DerefMut};

use namecast::{Context, FeedName, Instant, PublicKey, SliceHash};

use super::charter::RETENTION;
use super::identity::PlayerId;
use super::roster::Member;
use super::seat::Seat;
use super::site::{Needs, Site};
use crate::rules::{Point, Rect, Region, World};

/// How far outside the view things are followed, so that they are known before they show.
pub(super) const MARGIN: f64 = 400.0;
/// How much sooner than that a region is joined, to have its roster by then.
const LEAD: f64 = 100.0;
/// A cell this near to a region is in it.
pub(super) const NEAR: f64 = 150.0;
/// Whatever is taken on at a border is dropped only this far beyond it.
pub(super) const BUFFER: f64 = 300.0;
/// The furthest from the eye, in regions, that any is followed.
const MAX_REACH: f64 = 7.0;

/// The followed regions.
#[derive(Debug, Default)]
pub(super) struct Sites {
    sites: BTreeMap<Region, Site>,
    /// The feeds of past terms, and when to close each.
    retired: VecDeque<(Instant, FeedName)>,
    /// Who the regions that were left listed, and until when that counts.
    left_behind: VecDeque<(Instant, Vec<(PublicKey, PlayerId)>)>,
}

/// Where a player is and what it looks at.
#[derive(Debug)]
pub(super) struct Whereabouts {
    pub view: Rect,
    /// Its cells, or the point where it is about to appear, with their radii.
    pub circles: Vec<(Point, f64)>,
    /// The regions where it has claims or offers, and whether each has waited too long.
    pub business: Vec<(Region, bool)>,
    /// What it watches as a witness.
    pub beats: Vec<Rect>,
}

impl Sites {
    /// Joins, tends and leaves regions to suit where the player is.
    pub(super) fn tend(&mut self, cx: &mut Context<'_>, seat: &Seat, at: &Whereabouts) {
        let world = &seat.world;
        let size = f64::from(world.region_size);
        let limit = Rect::of_circle(at.view.centre(), size * MAX_REACH);
        let limited = |area: Rect| Rect { min: limit.clamp(area.min), max: limit.clamp(area.max) };
        let watched = limited(at.view.grown(MARGIN));
        let touched =
            at.circles.iter().map(|&(centre, radius)| Rect::of_circle(centre, radius + NEAR));
        let areas: Vec<_> =
            touched.chain([watched.grown(LEAD)]).chain(at.beats.iter().copied()).collect();
        let wanted = areas.iter().flat_map(|&area| world.regions_in(area));
        for region in wanted.chain(at.business.iter().map(|&(region, _)| region)) {
            self.sites.entry(region).or_insert_with(|| Site::join(cx, seat, region));
        }
        let is_far = |&region: &Region, _: &mut Site| {
            let buffer = world.rect(region).grown(BUFFER);
            !areas.iter().any(|area| area.overlaps(buffer))
                && at.business.iter().all(|it| it.0 != region)
        };
        for (_, site) in self.sites.extract_if(.., is_far) {
            self.left_behind.push_back((
                cx.now() + RETENTION,
                site.roster.members().map(Member::voice).collect(),
            ));
            self.retired.extend(site.leave(cx, seat).map(|feed| (cx.now() + RETENTION, feed)));
        }
        for site in self.sites.values_mut() {
            site.tend(cx, seat, needs(world, site, at, watched));
        }
        while self.left_behind.pop_front_if(|(until, _)| *until <= cx.now()).is_some() {}
        while let Some((_, feed)) = self.retired.pop_front_if(|(until, _)| *until <= cx.now()) {
            cx.close_feed(&feed);
        }
    }

    /// Hands over every region that the player keeps, and leaves them all.
    pub(super) fn leave(&mut self, cx: &mut Context<'_>, seat: &Seat) {
        for site in std::mem::take(&mut self.sites).into_values() {
            site.leave(cx, seat);
        }
    }

    pub(super) fn of_slice(&mut self, slice: SliceHash) -> Option<&mut Site> {
        self.sites.values_mut().find(|site| site.slice == slice)
    }

    /// The player `id`, if any followed region lists it.
    pub(super) fn member(&self, id: PlayerId) -> Option<&Member> {
        let listings = self.sites.values().filter_map(|site| site.roster.get(id));
        listings.max_by_key(|member| member.knocked)
    }

    /// Everyone that a followed region lists, or did when it was left a short while ago, each
    /// with its node.
    pub(super) fn nearby(&self) -> BTreeMap<PublicKey, PlayerId> {
        let lately = self.left_behind.iter().flat_map(|(_, listed)| listed).copied();
        lately.chain(self.members().map(Member::voice)).collect()
    }

    /// Everyone that the followed regions list, some more than once.
    pub(super) fn members(&self) -> impl Iterator<Item = &Member> {
        self.sites.values().flat_map(|site| site.roster.members())
    }
}

fn needs(world: &World, site: &Site, at: &Whereabouts, watched: Rect) -> Needs {
    let rect = world.rect(site.region);
    let slack = |taken_on: bool| if taken_on { BUFFER } else { 0.0 };
    let is_near = |&(centre, radius): &(Point, f64)| {
        rect.touches(centre, radius + NEAR + slack(site.visit.is_some()))
    };
    let mut business = at.business.iter().filter(|it| it.0 == site.region).peekable();
    let seen = rect.grown(slack(site.upstream.is_some()));
    let watch = at.beats.iter().chain([&watched]).any(|area| area.overlaps(seen));
    let is_busy = site.keeper.as_ref().is_some_and(|keeper| keeper.is_busy);
    Needs {
        watch,
        stay: at.circles.iter().any(is_near) || business.peek().is_some() || is_busy,
        inside: at.circles.iter().any(|&(centre, _)| rect.touches(centre, 0.0)),
        overlooked: business.any(|it| it.1),
    }
}

impl Deref for Sites {
    type Target = BTreeMap<Region, Site>;

    fn deref(&self) -> &Self::Target {
        &self.sites
    }
}

impl DerefMut for Sites {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.sites
    }
}
