//! How the things in the dish look, in screen coordinates.

use std::f32::consts::TAU;

use eframe::egui::epaint::{PathShape, TextShape};
use eframe::egui::text::LayoutJob;
use eframe::egui::{Color32, Mesh, Painter, Pos2, Shape, TextFormat, Vec2, emath::TSTransform};

use super::bidi;
use super::theme::bold;

const VIRUS: Color32 = Color32::from_rgb(88, 226, 64);

/// A cell's outline before it is painted.
pub(super) struct Outline {
    centre: Pos2,
    radius: f32,
    points: Vec<Pos2>,
}

impl Outline {
    /// A circle that ripples as `phase` advances.
    pub(super) fn new(centre: Pos2, radius: f32, phase: f32) -> Self {
        let corners = ((radius.sqrt() * 4.5) as usize).clamp(12, 120);
        let depth = (radius * 0.016).min(2.5);
        let points = ring(corners).map(|angle| {
            let ripple =
                (3.0 * angle + 2.3 * phase).sin() + 0.6 * (5.0 * angle - 3.1 * phase).sin();
            centre + Vec2::angled(angle) * (radius + depth * ripple)
        });
        Self { centre, radius, points: points.collect() }
    }

    pub(super) fn paint(self, painter: &Painter, colour: Color32) {
        let rim = (self.radius * 0.075).clamp(1.5, 9.0);
        let core = colour.lerp_to_gamma(Color32::WHITE.gamma_multiply_u8(colour.a()), 0.28);
        // The light falls from the upper left.
        let shine = self.centre - Vec2::splat(self.radius * 0.3);
        fan(painter, (shine, core), &self.points, colour);
        painter.add(PathShape::closed_line(self.points, (rim, shade(colour))));
    }
}

pub(super) fn virus(painter: &Painter, centre: Pos2, radius: f32, phase: f32) {
    let points: Vec<Pos2> = ring(56)
        .zip([1.06, 0.94].into_iter().cycle())
        .map(|(angle, reach)| centre + Vec2::angled(angle + 0.12 * phase) * radius * reach)
        .collect();
    fan(painter, (centre, shade(VIRUS)), &points, VIRUS);
    painter.add(PathShape::closed_line(points, ((radius * 0.04).max(1.2), shade(VIRUS))));
}

/// White text with a dark edge, which reads on a cell of any colour. It shrinks to fit `width`.
pub(super) fn lettering(painter: &Painter, centre: Pos2, text: &str, size: f32, width: f32) {
    // Each font size costs room in the glyph atlas, and cells take every size in turn, so text is
    // laid out at one of a few sizes and scaled down.
    let lay_out = |size: f32| {
        let rung = ((2.0 * size.log2()).ceil() / 2.0).exp2().round().clamp(8.0, 128.0);
        let mut job = LayoutJob::default();
        bidi::append(&mut job, text, &TextFormat::simple(bold(rung), Color32::WHITE));
        (painter.layout_job(job), rung)
    };
    let (mut galley, mut rung) = lay_out(size);
    let fitting = rung * width / galley.size().x;
    if fitting < size {
        (galley, rung) = lay_out(fitting);
    }
    let size = size.min(fitting);
    let mut face = TextShape::new(Pos2::ZERO - galley.size() / 2.0, galley, Color32::WHITE);
    face.transform(TSTransform::new(centre.to_vec2(), size / rung));

    let edge = (size * 0.045).max(1.0);
    let shadows = [Vec2::splat(edge), Vec2::splat(-0.6 * edge)].map(|by| {
        let shadow = TextShape { pos: face.pos + by, ..face.clone() };
        Shape::from(shadow.with_override_text_color(Color32::from_black_alpha(170)))
    });
    painter.extend(shadows);
    painter.add(face);
}

fn ring(corners: usize) -> impl Iterator<Item = f32> {
    (0..corners).map(move |corner| TAU * corner as f32 / corners as f32)
}

/// Fills an outline that can be seen whole from `hub`, blending from the hub's colour outward.
fn fan(painter: &Painter, hub: (Pos2, Color32), outline: &[Pos2], colour: Color32) {
    let corners = outline.len() as u32;
    let mut mesh = Mesh::default();
    mesh.reserve_vertices(outline.len() + 1);
    mesh.reserve_triangles(outline.len());
    for (corner, &point) in (0..).zip(outline) {
        mesh.colored_vertex(point, colour);
        mesh.add_triangle(corners, corner, (corner + 1) % corners);
    }
    mesh.colored_vertex(hub.0, hub.1);
    painter.add(mesh);
}

fn shade(colour: Color32) -> Color32 {
    colour.lerp_to_gamma(Color32::from_black_alpha(colour.a()), 0.2)
}
