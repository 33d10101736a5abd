//! The drawings on the skins, each in the unit disc.

use std::f32::consts::{PI, TAU};

use eframe::egui::emath::TSTransform;
use eframe::egui::epaint::{TessellationOptions, Tessellator};
use eframe::egui::{Color32, Mesh, Pos2, Shape, Vec2, vec2};

use super::ring;
use crate::netcode::PlayerId;

/// How far out a pattern goes. Beyond is the cell's rim.
const EDGE: f32 = 0.97;
/// The turn between two seeds of a sunflower, which spreads any number of them evenly.
const GOLDEN_ANGLE: f32 = 2.399_963;

/// Draws the variant with the given number, from 0 to 2.
pub(super) type Pattern = fn(&mut Pen, usize);

pub(super) const PATTERNS: [(&str, Pattern); PlayerId::SKINS as usize] = [
    ("Nucleus", nucleus),
    ("Spots", spots),
    ("Stripes", stripes),
    ("Rings", rings),
    ("Rays", rays),
    ("Spiral", spiral),
    ("Star", star),
    ("Petals", petals),
    ("Honeycomb", honeycomb),
    ("Waves", waves),
    ("Checks", checks),
    ("Bubbles", bubbles),
];

/// A pattern in white, with edges that are smooth on a cell of `radius`.
pub(super) fn mesh(pattern: Pattern, variant: usize, radius: f32) -> Mesh {
    let mut pen = Pen { radius, shapes: Vec::new() };
    pattern(&mut pen, variant);
    let mut tessellator = Tessellator::new(1.0, TessellationOptions::default(), [1, 1], Vec::new());
    let mut mesh = Mesh::default();
    pen.shapes.into_iter().for_each(|shape| tessellator.tessellate_shape(shape, &mut mesh));
    mesh.transform(TSTransform::from_scaling(radius.recip()));
    for vertex in &mut mesh.vertices {
        vertex.pos = within(1.0, vertex.pos.to_vec2()).to_pos2();
    }
    mesh
}

pub(super) struct Pen {
    radius: f32,
    shapes: Vec<Shape>,
}

impl Pen {
    fn fill(&mut self, convex: impl IntoIterator<Item = Vec2>) {
        self.shapes.push(Shape::convex_polygon(
            self.scaled(convex),
            Color32::WHITE,
            (0.0, Color32::WHITE),
        ));
    }

    fn outline(&mut self, width: f32, points: impl IntoIterator<Item = Vec2>) {
        let stroke = (width * self.radius, Color32::WHITE);
        self.shapes.push(Shape::closed_line(self.scaled(points), stroke));
    }

    /// Draws the line that `point` traces from 0 to 1.
    fn curve(&mut self, width: f32, point: impl Fn(f32) -> Vec2) {
        let stroke = (width * self.radius, Color32::WHITE);
        self.shapes.push(Shape::line(self.scaled(self.steps(0.4).map(point)), stroke));
    }

    fn circle(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = Vec2> + use<> {
        ring(self.corners(radius)).map(move |way| centre + way * radius)
    }

    /// From 0 to 1, in as many steps as a circle of `radius` needs.
    fn steps(&self, radius: f32) -> impl DoubleEndedIterator<Item = f32> + Clone + use<> {
        let count = self.corners(radius);
        (0..=count).map(move |step| step as f32 / count as f32)
    }

    fn corners(&self, radius: f32) -> usize {
        (3.8 * (radius * self.radius).sqrt()).ceil() as usize
    }

    fn scaled(&self, points: impl IntoIterator<Item = Vec2>) -> Vec<Pos2> {
        points.into_iter().map(|point| (point * self.radius).to_pos2()).collect()
    }
}

fn within(radius: f32, point: Vec2) -> Vec2 {
    point * (radius / point.length()).min(1.0)
}

/// The centres and radii of `count` circles that do not touch.
fn scatter(count: usize) -> impl Iterator<Item = (Vec2, f32)> {
    let room = (count as f32).sqrt().recip();
    (0..count).map(move |index| {
        let (place, size) = (index as f32, [0.56, 0.42, 0.5][index % 3]);
        (Vec2::angled(place * GOLDEN_ANGLE) * 0.78 * room * (place + 0.5).sqrt(), size * room)
    })
}

fn nucleus(pen: &mut Pen, variant: usize) {
    let centre = vec2(-0.2, 0.0);
    pen.fill(pen.circle(centre, 0.3));
    pen.outline(0.08, pen.circle(centre, 0.46));
    for index in 0..3 + variant {
        let angle = 0.55 * (index as f32 - 1.0 - variant as f32 / 2.0);
        pen.fill(pen.circle(Vec2::angled(angle) * 0.66, [0.13, 0.09][index % 2]));
    }
}

fn spots(pen: &mut Pen, variant: usize) {
    scatter(7 + 2 * variant).for_each(|(centre, radius)| pen.fill(pen.circle(centre, radius)));
}

fn stripes(pen: &mut Pen, variant: usize) {
    let bands = 7 + 2 * variant;
    for band in (1..bands).step_by(2) {
        let side = pen.steps(0.03).map(|step| {
            let height = 2.0 * (band as f32 + step) / bands as f32 - 1.0;
            Vec2::angled(height.asin()) * EDGE
        });
        pen.fill(side.clone().chain(side.rev().map(|point| vec2(-point.x, point.y))));
    }
}

fn rings(pen: &mut Pen, variant: usize) {
    let width = [0.17, 0.14, 0.11][variant];
    pen.fill(pen.circle(Vec2::ZERO, 0.34 - width));
    for radius in [0.43, 0.74] {
        pen.outline(width, pen.circle(Vec2::ZERO, radius));
    }
}

fn rays(pen: &mut Pen, variant: usize) {
    let count = 5 + 2 * variant;
    for way in ring(count) {
        let angles = pen.steps(0.02).map(|step| way.angle() + (step - 0.5) * PI / count as f32);
        pen.fill(angles.map(|angle| Vec2::angled(angle) * EDGE).chain([way * 0.14]));
    }
}

fn spiral(pen: &mut Pen, variant: usize) {
    let arms = 3 + variant;
    for way in ring(arms) {
        let sweep = 1.4 * TAU / arms as f32;
        pen.curve(0.18, |step| Vec2::angled(way.angle() + sweep * step) * (0.16 + 0.8 * step));
    }
}

fn star(pen: &mut Pen, variant: usize) {
    let corners = ring(2 * (5 + variant)).zip([0.76, 0.42].into_iter().cycle());
    pen.outline(0.13, corners.map(|(way, reach)| way * reach));
    pen.fill(pen.circle(Vec2::ZERO, 0.18));
}

fn petals(pen: &mut Pen, variant: usize) {
    let count = 5 + variant;
    for way in ring(count) {
        let petal = pen.circle(Vec2::ZERO, 0.3);
        pen.fill(petal.map(|it| way * (0.55 + it.x) - way.rot90() * it.y * 3.8 / count as f32));
    }
    pen.fill(pen.circle(Vec2::ZERO, 0.15));
}

fn honeycomb(pen: &mut Pen, variant: usize) {
    let size = 0.29 - 0.025 * variant as f32;
    for centre in ring(6).map(|way| way.rot90() * 0.6).chain([Vec2::ZERO]) {
        pen.fill(ring(6).map(|way| centre + way * size));
    }
}

fn waves(pen: &mut Pen, variant: usize) {
    let count = 3 + variant;
    for row in 0..count {
        let height = 1.7 * ((row as f32 + 0.5) / count as f32 - 0.5);
        let half = (0.9 - height * height).sqrt();
        pen.curve(0.6 / count as f32, |step| {
            let along = half * (2.0 * step - 1.0);
            vec2(along, height + 0.1 * (5.5 * along).sin())
        });
    }
}

fn checks(pen: &mut Pen, variant: usize) {
    let count = 4 + variant;
    // A square board is bent to fill the disc.
    let bent = |at: Vec2| {
        let at = at * 2.0 / count as f32 - Vec2::splat(1.0);
        EDGE * vec2(
            at.x * (1.0 - at.y * at.y / 2.0).sqrt(),
            at.y * (1.0 - at.x * at.x / 2.0).sqrt(),
        )
    };
    let squares = (0..count * count).map(|index| (index % count, index / count));
    for (column, row) in squares.filter(|(column, row)| (column + row) % 2 == 0) {
        let corners = [Vec2::ZERO, Vec2::X, Vec2::splat(1.0), Vec2::Y];
        pen.fill(corners.map(|corner| bent(vec2(column as f32, row as f32) + corner)));
    }
}

fn bubbles(pen: &mut Pen, variant: usize) {
    for (centre, radius) in scatter(4 + variant) {
        pen.outline(0.1, pen.circle(centre * 0.92, radius * 0.95));
    }
}
