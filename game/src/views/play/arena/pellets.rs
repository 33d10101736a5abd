//! The picture of a pellet. Thousands can be in view, so each is one tinted square of it: as
//! circles they would take most of a frame to tessellate.

use eframe::egui::{
    Color32, ColorImage, Context, Mesh, Painter, Pos2, Rect, TextureFilter, TextureHandle,
    TextureOptions, Vec2, pos2,
};

/// The picture's side, in pixels.
const SIDE: usize = 64;
/// Its half-width in radii of the pellet. The rest is a faint halo.
const REACH: f32 = 1.8;

pub(super) struct PelletTexture(TextureHandle);

impl PelletTexture {
    pub(super) fn new(ctx: &Context) -> Self {
        let half = SIDE as f32 / 2.0;
        let pixels = (0..SIDE * SIDE).map(|index| {
            let pixel = pos2((index % SIDE) as f32, (index / SIDE) as f32);
            let distance = pixel.distance(pos2(half - 0.5, half - 0.5));
            let disc = (half / REACH - distance + 0.5).clamp(0.0, 1.0);
            let halo = (1.0 - distance / half).max(0.0).powi(2);
            Color32::WHITE.gamma_multiply(disc.max(halo))
        });
        let options = TextureOptions::LINEAR.with_mipmap_mode(Some(TextureFilter::Linear));
        Self(ctx.load_texture("pellet", ColorImage::new([SIDE; 2], pixels.collect()), options))
    }

    /// Paints a pellet for each centre, radius and colour, all in one mesh.
    pub(super) fn paint(
        &self,
        painter: &Painter,
        pellets: impl ExactSizeIterator<Item = (Pos2, f32, Color32)>,
    ) {
        let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
        let mut mesh = Mesh::with_texture(self.0.id());
        mesh.reserve_vertices(4 * pellets.len());
        mesh.reserve_triangles(2 * pellets.len());
        for (centre, radius, colour) in pellets {
            let square = Rect::from_center_size(centre, Vec2::splat(2.0 * REACH * radius));
            mesh.add_rect_with_uv(square, whole, colour);
        }
        painter.add(mesh);
    }
}
