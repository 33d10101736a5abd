//! The skins that cells wear. A player's key picks the pattern, and how it is varied.

use std::f32::consts::TAU;
use std::sync::OnceLock;

use eframe::egui::emath::Rot2;
use eframe::egui::{Color32, Mesh, Painter, Pos2};

use super::Outline;
use super::patterns::{self, PATTERNS};
use crate::netcode::PlayerId;

const VARIANTS: usize = 3;
/// The radii at which patterns are tessellated. A cell uses the nearest, so that their edges are
/// smooth and sharp at any size.
const SIZES: [f32; 5] = [20.0, 40.0, 80.0, 160.0, 320.0];

/// What the skin with the number `skin` is called.
pub(in crate::views) fn name(skin: u8) -> &'static str {
    PATTERNS[usize::from(skin % PlayerId::SKINS)].0
}

/// Paints a still cell in the skin with the number `skin`.
pub(in crate::views) fn preview(
    painter: &Painter,
    centre: Pos2,
    radius: f32,
    skin: u8,
    colour: Color32,
) {
    Outline::new(centre, radius, 0.0).wearing(Skin::new(skin, 0)).paint(painter, colour);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::views) struct Skin {
    pattern: usize,
    /// Adds to the number of the pattern's parts.
    variant: usize,
    angle: f32,
    is_light: bool,
}

impl Skin {
    pub(in crate::views) fn of(player: PlayerId) -> Self {
        // The last two bytes hold the skin and the team.
        Self::new(player.skin(), player.bits() >> 16)
    }

    pub(in crate::views) fn new(skin: u8, variation: u64) -> Self {
        let [angle, variant, ink, ..] = variation.to_le_bytes();
        Self {
            pattern: usize::from(skin % PlayerId::SKINS),
            variant: usize::from(variant) % VARIANTS,
            angle: f32::from(angle) / 256.0 * TAU,
            is_light: ink % 2 == 1,
        }
    }

    /// The pattern in the unit disc, fine enough for a cell of `radius`.
    pub(super) fn pattern(self, radius: f32) -> &'static Mesh {
        type Sizes = [OnceLock<Mesh>; SIZES.len()];
        static MESHES: [[Sizes; VARIANTS]; PATTERNS.len()] =
            [const { [const { [const { OnceLock::new() }; _] }; _] }; _];
        let size = SIZES.partition_point(|size| 1.4 * size < radius).min(SIZES.len() - 1);
        MESHES[self.pattern][self.variant][size]
            .get_or_init(|| patterns::mesh(PATTERNS[self.pattern].1, self.variant, SIZES[size]))
    }

    pub(super) fn turn(self) -> Rot2 {
        Rot2::from_angle(self.angle)
    }

    /// A thin black or white, which leaves the cell its hue. A pale cell always gets black, or its
    /// white name would fade into it.
    pub(super) fn ink(self, colour: Color32) -> Color32 {
        let is_light = self.is_light && colour.intensity() < 0.68;
        let ink =
            if is_light { Color32::from_white_alpha(66) } else { Color32::from_black_alpha(48) };
        ink.gamma_multiply_u8(colour.a())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of the cell that is inked.
    fn coverage(mesh: &Mesh) -> f32 {
        let area = |corners: [u32; 3]| {
            let [a, b, c] = corners.map(|index| mesh.vertices[index as usize]);
            let ink = [a, b, c].iter().map(|it| f32::from(it.color.a()) / 765.0).sum::<f32>();
            ink * (b.pos - a.pos).dot((c.pos - a.pos).rot90()).abs() / 2.0
        };
        mesh.triangles().map(area).sum::<f32>() / (TAU / 2.0)
    }

    #[test]
    fn every_skin_is_different_stays_in_its_cell_and_leaves_much_of_it_bare() {
        let mut seen = Vec::new();
        for (number, variant) in (0..PlayerId::SKINS).flat_map(|it| [0, 1, 2].map(|n| (it, n))) {
            for radius in SIZES {
                let mesh = Skin::new(number, variant << 8).pattern(radius);
                let what = format!("{} {variant} at {radius}", name(number));
                assert!(mesh.vertices.iter().all(|it| it.pos.to_vec2().length() < 1.02), "{what}");
                assert!((0.15..0.65).contains(&coverage(mesh)), "{what}: {}", coverage(mesh));
                assert!(!seen.contains(&mesh), "{what}");
                seen.push(mesh);
            }
        }
    }
}
