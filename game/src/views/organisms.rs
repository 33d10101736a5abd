//! The look of cells, viruses and pellets. All lengths here are points on the screen.

use std::f32::consts::TAU;

use eframe::egui::emath::TSTransform;
use eframe::egui::epaint::{Mesh, TextShape};
use eframe::egui::{
    Color32, ColorImage, Context, Painter, Pos2, Rect, TextureFilter, TextureHandle,
    TextureOptions, Vec2, pos2, vec2,
};

use super::theme::{Palette, bold};

/// A round, living thing.
#[derive(Clone, Copy)]
pub(super) struct Body {
    pub(super) centre: Pos2,
    pub(super) radius: f32,
    pub(super) colour: Color32,
    /// Seconds on this body's own clock, so that no two ripple in step.
    pub(super) time: f32,
}

impl Body {
    /// Paints a cell whose membrane ripples, and flattens against `walls` and `neighbours`.
    pub(super) fn paint_cell(&self, painter: &Painter, walls: Rect, neighbours: &[Body]) {
        let points = (self.radius * 0.5).clamp(20.0, 96.0) as usize;
        let ripple = (self.radius * 0.014).min(2.2);
        let contacts: Vec<_> = neighbours.iter().filter_map(|other| self.contact(other)).collect();
        let outline = (0..points).map(|point| {
            let angle = TAU * point as f32 / points as f32;
            let direction = Vec2::angled(angle);
            let wave = (angle * 5.0 + self.time * 2.1).sin() + (angle * 3.0 - self.time * 1.4).sin();
            let mut reach = self.radius + wave * ripple * 0.5;
            for &(toward, distance) in &contacts {
                reach = reach.min(distance / direction.dot(toward).max(0.01));
            }
            let inside = walls.clamp(self.centre + direction * reach) - self.centre;
            (direction, inside.dot(direction))
        });
        painter.add(self.mesh(outline, Palette::of(painter.ctx())));
    }

    /// Paints a slowly turning ball of spikes.
    pub(super) fn paint_virus(&self, painter: &Painter) {
        const POINTS: usize = 56;
        let outline = (0..POINTS).map(|point| {
            let direction = Vec2::angled(TAU * point as f32 / POINTS as f32 + self.time * 0.12);
            (direction, self.radius * if point % 2 == 0 { 1.06 } else { 0.92 })
        });
        painter.add(self.mesh(outline, Palette::of(painter.ctx())));
        for spot in 0..5 {
            let angle = TAU * spot as f32 / 5.0 - self.time * 0.2;
            let swell = 0.1 + 0.02 * (self.time * 1.7 + spot as f32 * 2.0).sin();
            let centre = self.centre + Vec2::angled(angle) * self.radius * 0.42;
            painter.circle_filled(centre, self.radius * swell, self.rim().gamma_multiply(0.55));
        }
    }

    /// Writes a name across the body and a mass beneath it, as far as they can be read.
    pub(super) fn paint_label(&self, painter: &Painter, name: &str, mass: f32) {
        let size = (self.radius * 0.42).max(11.0);
        let room = (self.radius * 1.75).max(72.0);
        if self.radius < 9.0 {
            return;
        }
        if self.radius < 27.0 {
            self.write(painter, name, size, room, 0.0);
            return;
        }
        self.write(painter, name, size, room, -size * 0.18);
        self.write(painter, &format!("{mass:.0}"), (size * 0.55).max(10.0), room, size * 0.78);
    }

    /// Sets the text at the next of a few sizes and shrinks it from there, so that a growing
    /// cell neither fills the glyph atlas nor makes its name grow in jumps.
    fn write(&self, painter: &Painter, text: &str, size: f32, room: f32, drop: f32) {
        let set_at = [12.0, 16.0, 24.0, 36.0, 54.0].into_iter().find(|&step| step >= size);
        let set_at = set_at.unwrap_or(80.0);
        let galley = painter.layout_no_wrap(text.to_owned(), bold(set_at), Color32::WHITE);
        let scale = (size / set_at).min(room / galley.size().x.max(1.0));
        let corner = self.centre + vec2(0.0, drop) - galley.size() * scale / 2.0;
        let mut face = TextShape::new(Pos2::ZERO, galley, Color32::WHITE);
        face.transform(TSTransform::new(corner.to_vec2(), scale));

        let shade = self.colour.lerp_to_gamma(Color32::BLACK, 0.62);
        let offset = (set_at * scale * 0.05).round().max(1.0);
        for toward in [vec2(-1.0, 0.0), vec2(1.0, 0.0), vec2(0.0, -1.0), vec2(0.0, 1.0)] {
            let pos = face.pos + toward * offset;
            painter.add(TextShape { pos, override_text_color: Some(shade), ..face.clone() });
        }
        painter.add(face);
    }

    /// The direction of, and the distance to, the flat face that two bodies form where they touch.
    /// Bodies that overlap deeply are passing over each other and form none.
    fn contact(&self, other: &Body) -> Option<(Vec2, f32)> {
        let (apart, reach) = (other.centre - self.centre, self.radius + other.radius);
        if apart.length_sq() >= reach * reach {
            return None;
        }
        let overlap = reach - apart.length();
        let limit = self.radius.min(other.radius) * 0.7;
        // The dent eases out as the overlap nears the limit, so that the outline never jumps.
        let dent = overlap.min(limit - overlap) * other.radius / reach;
        (dent > 0.0).then(|| (apart.normalized(), self.radius - dent))
    }

    fn rim(&self) -> Color32 {
        self.colour.lerp_to_gamma(Color32::BLACK, 0.24)
    }

    /// Rings of vertices from the middle outward: cytoplasm, membrane, a soft edge and a halo.
    fn mesh(&self, outline: impl ExactSizeIterator<Item = (Vec2, f32)>, palette: &Palette) -> Mesh {
        let membrane = (self.radius * 0.075).clamp(1.5, 9.0);
        let (rim, halo) = match palette.glows {
            true => (self.colour.lerp_to_gamma(Color32::WHITE, 0.35), self.colour.gamma_multiply(0.2)),
            false => (self.rim(), self.rim().gamma_multiply(0.12)),
        };
        let inner = self.colour.lerp_to_gamma(Color32::BLACK, if palette.glows { 0.14 } else { 0.0 });
        let rings = [
            (-membrane - 0.5, inner),
            (-membrane + 0.5, rim),
            (-0.5, rim),
            (0.5, halo),
            (membrane * 2.5 + 2.0, Color32::TRANSPARENT),
        ];
        let (points, depth) = (outline.len() as u32, rings.len() as u32);

        let mut mesh = Mesh::default();
        mesh.reserve_vertices((1 + points * depth) as usize);
        mesh.reserve_triangles((points * (2 * depth - 1)) as usize);
        let shine = self.centre - Vec2::splat(self.radius * 0.22);
        mesh.colored_vertex(shine, self.colour.lerp_to_gamma(Color32::WHITE, 0.2));
        for (point, (direction, reach)) in (0..).zip(outline) {
            for (offset, colour) in rings {
                mesh.colored_vertex(self.centre + direction * (reach + offset).max(0.0), colour);
            }
            let (here, next) = (1 + point * depth, 1 + (point + 1) % points * depth);
            mesh.add_triangle(0, here, next);
            for ring in 0..depth - 1 {
                mesh.add_triangle(here + ring, here + ring + 1, next + ring);
                mesh.add_triangle(next + ring, here + ring + 1, next + ring + 1);
            }
        }
        mesh
    }
}

/// The picture of a pellet. Thousands are in view at once, so each is one tinted square of it.
pub(super) struct Speck(TextureHandle);

impl Speck {
    /// The picture's half-width in radii of the pellet; the rest is its halo.
    const REACH: f32 = 2.2;

    pub(super) fn new(ctx: &Context) -> Self {
        const SIDE: usize = 64;
        let half = SIDE as f32 / 2.0;
        let pixels = (0..SIDE * SIDE).map(|index| {
            let from_middle = vec2((index % SIDE) as f32, (index / SIDE) as f32) - Vec2::splat(half - 0.5);
            let distance = from_middle.length() / half;
            let disc = ((1.0 / Self::REACH - distance) * half / 1.5 + 0.5).clamp(0.0, 1.0);
            let halo = 0.55 * (1.0 - distance).max(0.0).powi(2);
            Color32::WHITE.gamma_multiply(disc.max(halo))
        });
        let image = ColorImage::new([SIDE; 2], pixels.collect());
        let options = TextureOptions::LINEAR.with_mipmap_mode(Some(TextureFilter::Linear));
        Self(ctx.load_texture("speck", image, options))
    }

    /// Paints a pellet for each centre, radius and colour, all in one mesh.
    pub(super) fn paint(&self, painter: &Painter, all: impl Iterator<Item = (Pos2, f32, Color32)>) {
        let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
        let mut mesh = Mesh::with_texture(self.0.id());
        for (centre, radius, colour) in all {
            let square = Rect::from_center_size(centre, Vec2::splat(radius * Self::REACH * 2.0));
            mesh.add_rect_with_uv(square, whole, colour);
        }
        painter.add(mesh);
    }
}
