//! A world's definition, its grid of regions and what the seed puts in them.

use std::fmt::{self, Display, Formatter};

use namecast::PublicKey;
use namecast::payload::NeedsNewer;
use serde::{Deserialize, Serialize};

use super::geometry::{Point, Rect};
use super::table::Rules;

/// An endless world ends this many regions from the origin, a century's travel away.
const HORIZON: i32 = 1 << 30;

/// Everything that the players of a world agree on. Two that differ in anything never meet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct World {
    /// What players call it.
    pub name: String,
    /// Places the pellets and viruses.
    pub seed: u64,
    /// The side of a region, in units.
    pub region_size: u32,
    /// How far it goes.
    pub extent: Extent,
    /// How regions are laid on the routers' ring.
    pub placement: Placement,
    /// How it is played.
    pub rules: Rules,
    /// In a private world, the key that admits players.
    pub gate: Option<PublicKey>,
}

/// How far a world goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    /// A square of this many regions a side, with its top left corner at the origin.
    Bounded(u16),
    /// No walls.
    Endless,
}

/// An order of the regions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    /// Along a Hilbert curve, which keeps neighbours together.
    #[default]
    Hilbert,
    /// Row by row.
    RowMajor,
    /// In no order.
    Hashed,
}

/// A square of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Region {
    /// Its column.
    pub x: i32,
    /// Its row.
    pub y: i32,
}

/// A world cannot be played as defined.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(transparent)]
pub struct WorldError(Problem);

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
enum Problem {
    #[error("the world's {what} must be from {least} to {most}")]
    OutOfRange { what: &'static str, least: f64, most: f64 },
    #[error(transparent)]
    NeedsNewer(NeedsNewer),
}

impl WorldError {
    /// Fails on the first of the named figures that is not from its least to its most.
    pub(super) fn unless_within(
        ranges: impl IntoIterator<Item = (&'static str, f64, f64, f64)>,
    ) -> Result<(), Self> {
        match ranges.into_iter().find(|&(_, it, least, most)| !(least..=most).contains(&it)) {
            Some((what, _, least, most)) => Err(Self(Problem::OutOfRange { what, least, most })),
            None => Ok(()),
        }
    }

    /// The reason, if it is that the world or its invite is from a later version.
    pub fn needs_newer(&self) -> Option<NeedsNewer> {
        if let Problem::NeedsNewer(error) = self.0 { Some(error) } else { None }
    }
}

impl From<NeedsNewer> for WorldError {
    fn from(error: NeedsNewer) -> Self {
        Self(Problem::NeedsNewer(error))
    }
}

impl Default for World {
    /// The classic dish.
    fn default() -> Self {
        Self::named("dish")
    }
}

impl World {
    /// An open world with the default rules, small enough for four friends to meet in.
    pub fn named(name: &str) -> Self {
        let hash = blake3::hash(name.as_bytes());
        Self {
            name: name.to_owned(),
            seed: hash.as_bytes()[..8].iter().fold(0, |seed, &byte| seed << 8 | u64::from(byte)),
            region_size: 2500,
            extent: Extent::Bounded(3),
            placement: Placement::default(),
            rules: Rules::default(),
            gate: None,
        }
    }

    /// Checks that every figure is in the range that the game can play.
    pub fn check(&self) -> Result<(), WorldError> {
        let largest_region = (self.rules.pellet_area.sqrt() * 250.0).min(50_000.0).floor();
        let sizes = [
            ("name's length in bytes", self.name.len() as f64, 1.0, 64.0),
            ("region size", f64::from(self.region_size), 100.0, largest_region),
            ("regions a side", self.side() as f64, 1.0, 2.0 * f64::from(HORIZON)),
        ];
        WorldError::unless_within(self.rules.ranges().into_iter().chain(sizes))
    }

    /// The walls.
    pub fn bounds(&self) -> Rect {
        let (first, last) = self.span();
        let corner = |at| self.rect(Region { x: at, y: at });
        Rect { min: corner(first).min, max: corner(last).max }
    }

    /// Where players start when nobody else is about.
    pub fn commons(&self) -> Rect {
        match self.extent {
            Extent::Bounded(_) => self.bounds(),
            Extent::Endless => Rect::of_circle(Point::ZERO, f64::from(self.region_size)),
        }
    }

    /// The region that holds `point`, or the nearest one.
    pub fn region_at(&self, point: Point) -> Region {
        let (first, last) = self.span();
        let index =
            |at: f64| ((at / f64::from(self.region_size)).floor() as i32).clamp(first, last);
        Region { x: index(point.x), y: index(point.y) }
    }

    /// Whether `region` is inside the walls.
    pub fn has(&self, region: Region) -> bool {
        let (first, last) = self.span();
        [region.x, region.y].iter().all(|at| (first..=last).contains(at))
    }

    /// The square that `region` covers.
    pub fn rect(&self, region: Region) -> Rect {
        let size = f64::from(self.region_size);
        let min = Point::new(region.x.into(), region.y.into()) * size;
        Rect { min, max: min + Point::new(size, size) }
    }

    /// The regions that `area` touches.
    pub fn regions_in(&self, area: Rect) -> impl Iterator<Item = Region> + use<> {
        let (min, max) = (self.region_at(area.min), self.region_at(area.max));
        (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| Region { x, y }))
    }

    /// The place of `region` along the world's Hilbert curve.
    pub fn hilbert_index(&self, region: Region) -> u64 {
        let (x, y) = self.counted_from_corner(region);
        fast_hilbert::xy2h(x, y, self.order() as u8)
    }

    /// The place of `region` on the routers' ring. A small world goes round once, and a large one
    /// once for every 1,024 regions.
    pub fn ring_position(&self, region: Region) -> u64 {
        let (x, y) = self.counted_from_corner(region);
        let index = match self.placement {
            Placement::Hilbert => self.hilbert_index(region),
            Placement::RowMajor => u64::from(y) << self.order() | u64::from(x),
            Placement::Hashed => return self.seed_of(region, 0),
        };
        self.seed.wrapping_add(index << (64 - 2 * self.order().min(5)))
    }

    /// Where the seed puts the pellets of `region`.
    pub fn pellets(&self, region: Region) -> Scatter {
        self.scatter(region, 1, self.rules.pellet_area)
    }

    /// Where the seed puts the viruses of `region`.
    pub fn viruses(&self, region: Region) -> Scatter {
        self.scatter(region, 2, self.rules.virus_area)
    }

    fn scatter(&self, region: Region, layer: u64, area: f64) -> Scatter {
        let size = f64::from(self.region_size);
        let side = (size / area.sqrt()).round() as u16;
        let (corner, seed) = (self.rect(region).min, self.seed_of(region, layer));
        Scatter { corner, plot: size / f64::from(side.max(1)), side, seed }
    }

    fn seed_of(&self, region: Region, layer: u64) -> u64 {
        let (x, y) = self.counted_from_corner(region);
        mix(mix(self.seed ^ layer) ^ (u64::from(x) << 32 | u64::from(y)))
    }

    /// The first and last row, which are also the first and last column.
    fn span(&self) -> (i32, i32) {
        match self.extent {
            Extent::Bounded(side) => (0, i32::from(side) - 1),
            Extent::Endless => (-HORIZON, HORIZON - 1),
        }
    }

    fn side(&self) -> u64 {
        let (first, last) = self.span();
        (i64::from(last) + 1 - i64::from(first)) as u64
    }

    /// The bits in a row or column number.
    fn order(&self) -> u32 {
        self.side().next_power_of_two().ilog2().max(1)
    }

    fn counted_from_corner(&self, region: Region) -> (u32, u32) {
        let (first, _) = self.span();
        (region.x.abs_diff(first), region.y.abs_diff(first))
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.x, self.y)
    }
}

/// Things strewn over a region, one to each plot of a grid, so that those in an area are found
/// without storing any.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    corner: Point,
    plot: f64,
    side: u16,
    seed: u64,
}

impl Scatter {
    /// How many there are.
    pub fn count(&self) -> u16 {
        self.side * self.side
    }

    /// Where the one numbered `index` lies, if there is one.
    pub fn get(&self, index: u16) -> Option<Point> {
        (index < self.count()).then(|| self.place(index % self.side, index / self.side))
    }

    /// The numbers and places of those in the plots that `area` touches.
    pub fn near(self, area: Rect) -> impl Iterator<Item = (u16, Point)> {
        let plots = |from: f64, to: f64| {
            (from / self.plot) as u16..((to / self.plot).ceil() as u16).min(self.side)
        };
        let (min, max) = (area.min - self.corner, area.max - self.corner);
        let columns = plots(min.x, max.x);
        plots(min.y, max.y).flat_map(move |row| {
            columns.clone().map(move |column| (row * self.side + column, self.place(column, row)))
        })
    }

    fn place(&self, column: u16, row: u16) -> Point {
        let bits = mix(self.seed ^ u64::from(row * self.side + column));
        let within = |plot: u16, bits: u64| f64::from(plot) + f64::from(bits as u16) / 65536.0;
        self.corner + Point::new(within(column, bits), within(row, bits >> 16)) * self.plot
    }
}

/// SplitMix64's output function. It is spelled out because every peer must get the same bits.
fn mix(seed: u64) -> u64 {
    let bits = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_area_finds_exactly_the_pellets_inside_it() {
        let world = World { extent: Extent::Endless, ..World::default() };
        let region = Region { x: -7, y: HORIZON - 1 };
        let pellets = world.pellets(region);
        assert_eq!(pellets.count(), 64);
        let area = Rect::of_circle(world.rect(region).min + Point::new(900.0, 100.0), 700.0);
        let inside = |&(_, at): &(u16, Point)| area.touches(at, 0.0);
        let all = (0..).map_while(|index| Some((index, pellets.get(index)?)));
        let found: Vec<_> = pellets.near(area).filter(inside).collect();
        assert!(found.len() > 5);
        assert_eq!(found, all.filter(inside).collect::<Vec<_>>());
        assert!(found.iter().all(|&(_, at)| world.region_at(at) == region));
    }

    #[test]
    fn consecutive_hilbert_indices_are_neighbours() {
        let world = World { extent: Extent::Bounded(8), ..World::default() };
        let mut regions: Vec<_> = world.regions_in(world.bounds()).collect();
        regions.sort_by_key(|&region| world.ring_position(region).wrapping_sub(world.seed));
        assert_eq!(regions.len(), 64);
        assert!(
            regions.windows(2).all(|it| it[0].x.abs_diff(it[1].x) + it[0].y.abs_diff(it[1].y) == 1)
        );
    }

    #[test]
    fn an_unplayable_world_is_refused_with_the_range() {
        let refusal = |world: World| world.check().unwrap_err().to_string();
        let rules = Rules { speed: f64::NAN, ..Rules::default() };
        let broken = World { rules, ..World::default() };
        assert_eq!(refusal(broken), "the world's speed must be from 1 to 500");
        assert!(
            refusal(World { extent: Extent::Bounded(0), ..World::default() }).contains("a side")
        );
        assert_eq!(World { extent: Extent::Endless, ..World::default() }.check(), Ok(()));
    }
}
