//! What presses on each cell's membrane. It is only for show: the rules know plain circles.

use eframe::egui::{Vec2, vec2};

use super::Disc;
use crate::netcode::{Scene, SeenCell};
use crate::rules::{Mode, Point, Rect, Rules};
use crate::views::shapes::Dent;

/// Siblings rest edge to edge, so membranes give way from this many radii, a little before that.
const REACH: f64 = 1.07;
/// The overlap, in radii of the smaller of two cells, past which they start to slide over each other.
const MAX_OVERLAP: f64 = 0.7;
/// The most dents in one cell, besides those of the walls.
const MAX_DENTS: usize = 6;

/// The dents of each of the scene's cells, which are drawn as `discs`.
pub(super) fn dents(scene: &Scene, discs: &[Disc], rules: &Rules, mode: Mode) -> Vec<Vec<Dent>> {
    let mut dents = vec![Vec::new(); discs.len()];
    let viruses = scene.viruses.iter().map(Disc::of);
    let all: Vec<Disc> = discs.iter().copied().chain(viruses).collect();
    for (one, other) in near_pairs(&all).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
        let Some(cell) = scene.cells.get(one).filter(|_| dents[one].len() < MAX_DENTS) else {
            continue;
        };
        dents[one].extend(match scene.cells.get(other) {
            Some(cell_too) if is_meal(cell, cell_too, rules, mode) => None,
            Some(_) => dent(all[one], all[other], 0.5),
            None => dent(all[one], all[other], 1.0),
        });
    }
    for (dents, disc) in dents.iter_mut().zip(discs) {
        dents.extend(wall_dents(*disc, scene.walls));
    }
    dents
}

/// Where to draw a cell. The rules stop only its centre at a wall, and a corner would leave a quarter
/// of it to see, so the walls push it back a little.
pub(super) fn off_walls(centre: Point, radius: f64, walls: Rect) -> Point {
    let room = walls.size().x.min(walls.size().y) / 2.0;
    centre.lerp(walls.grown(-radius.min(0.99 * room)).clamp(centre), 0.3)
}

/// The pairs of discs whose bounding squares overlap, found in one sweep from left to right.
fn near_pairs(discs: &[Disc]) -> Vec<(usize, usize)> {
    let square = |disc: &Disc| Rect::of_circle(disc.centre, REACH * disc.radius);
    let mut squares: Vec<_> = discs.iter().map(square).enumerate().collect();
    squares.sort_unstable_by(|(_, one), (_, other)| one.min.x.total_cmp(&other.min.x));
    let mut pairs = Vec::new();
    for (place, &(one, square)) in squares.iter().enumerate() {
        let beside = squares[place + 1..].iter().take_while(|(_, it)| it.min.x < square.max.x);
        pairs.extend(beside.filter(|(_, it)| it.overlaps(square)).map(|&(other, _)| (one, other)));
    }
    pairs
}

/// Whether one of the two could eat the other.
fn is_meal(one: &SeenCell, other: &SeenCell, rules: &Rules, mode: Mode) -> bool {
    let team = one.owner.team(mode);
    let are_friends = one.owner == other.owner || team.is_some() && team == other.owner.team(mode);
    let (light, heavy) = (one.mass.min(other.mass), one.mass.max(other.mass));
    !are_friends && !one.shielded && !other.shielded && rules.reach(heavy, light).is_some()
}

/// The dent that `other` makes in `cell`, which yields by `share` of their overlap.
fn dent(cell: Disc, other: Disc, share: f64) -> Option<Dent> {
    let (step, smaller) = (other.centre - cell.centre, cell.radius.min(other.radius));
    let overlap = (cell.radius + other.radius - step.length()) / smaller + 2.0 * (REACH - 1.0);
    // The dent eases off again, and is gone before the centres meet and it would swing round.
    let overlap = overlap.min(MAX_OVERLAP - 0.6 * (overlap - MAX_OVERLAP));
    let curvature = share * cell.radius / other.radius - (1.0 - share);
    (overlap > 0.0).then(|| Dent {
        toward: narrow(step.direction()),
        depth: (0.5 * overlap * smaller / cell.radius) as f32,
        curvature: curvature as f32,
    })
}

fn wall_dents(cell: Disc, walls: Rect) -> impl Iterator<Item = Dent> {
    let (before, after) = (cell.centre - walls.min, walls.max - cell.centre);
    [(Vec2::LEFT, before.x), (Vec2::UP, before.y), (Vec2::RIGHT, after.x), (Vec2::DOWN, after.y)]
        .into_iter()
        .map(move |(toward, gap)| (toward, (1.0 - gap / cell.radius).min(1.0) as f32))
        .filter(|&(_, depth)| depth > 0.0)
        .map(|(toward, depth)| Dent { toward, depth, curvature: 0.0 })
}

fn narrow(point: Point) -> Vec2 {
    vec2(point.x as f32, point.y as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::netcode::{Colour, Morsel};
    use crate::rules::Mass;
    use crate::views::play::fixtures::{cell, scene};

    fn depths(scene: &Scene, mode: Mode) -> Vec<Vec<f32>> {
        let disc = |it: &SeenCell| Disc {
            centre: it.position,
            radius: it.mass.radius(),
            colour: Colour(0),
        };
        let discs: Vec<_> = scene.cells.iter().map(disc).collect();
        let dents = dents(scene, &discs, &Rules::default(), mode);
        dents.iter().map(|dents| dents.iter().map(|dent| dent.depth).collect()).collect()
    }

    #[test]
    fn cells_dent_each_other_unless_one_can_eat_the_other() {
        let shielded = SeenCell { shielded: true, ..cell(2, 400.0, 280.0) };
        for (other, mode, count) in [
            (cell(2, 110.0, 180.0), Mode::Classic, 1),
            (cell(2, 110.0, 260.0), Mode::Classic, 0),
            (cell(2, 400.0, 280.0), Mode::Classic, 0),
            (cell(1, 400.0, 300.0), Mode::Classic, 1),
            (cell(2, 400.0, 280.0), Mode::Teams(2), 0),
            (cell(3, 400.0, 280.0), Mode::Teams(2), 1),
            (shielded, Mode::Classic, 1),
        ] {
            let found = depths(&scene(vec![cell(1, 100.0, 0.0), other.clone()]), mode);
            assert!(found.iter().all(|it| it.len() == count), "{found:?} for {other:?}");
        }
    }

    #[test]
    fn a_dent_grows_and_fades_without_a_jump_as_two_cells_pass() {
        let depth = |x| {
            let pair = vec![cell(1, 100.0, 0.0), cell(2, 100.0, f64::from(x))];
            depths(&scene(pair), Mode::Classic)[0].iter().sum::<f32>()
        };
        assert_eq!((depth(0), depth(250)), (0.0, 0.0));
        assert!(depth(150) > 0.3);
        assert!((0..250).all(|x| (depth(x) - depth(x + 1)).abs() < 0.01));
    }

    #[test]
    fn a_wall_pushes_back_only_a_cell_that_touches_it_however_large() {
        let walls = Rect::of_circle(Point::ZERO, 500.0);
        let drawn = |x, radius| off_walls(Point::new(x, 0.0), radius, walls).x.round();
        assert_eq!(
            [drawn(400.0, 100.0), drawn(500.0, 100.0), drawn(0.0, 9e3)],
            [400.0, 470.0, 0.0]
        );
    }

    #[test]
    fn walls_and_viruses_dent_too_and_a_pile_makes_few_dents() {
        let mut alone = scene(vec![cell(1, 100.0, 0.0)]);
        alone.walls.min.x = -60.0;
        let position = Point::new(0.0, 180.0);
        alone.viruses.push(Morsel { position, mass: Mass::new(100.0), colour: Colour(0) });
        assert!(matches!(depths(&alone, Mode::Classic)[0][..], [_, 0.4]));

        let pile = scene((0..100).map(|it| cell(it, 100.0, f64::from(it))).collect());
        assert_eq!(depths(&pile, Mode::Classic).iter().map(Vec::len).max(), Some(MAX_DENTS));
    }
}
