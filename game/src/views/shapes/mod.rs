//! How the things in the dish look, in screen coordinates.

mod membrane;
mod patterns;
pub(super) mod skins;

use std::f32::consts::TAU;

use eframe::egui::emath::{Rot2, TSTransform};
use eframe::egui::epaint::{PathShape, TextShape};
use eframe::egui::text::LayoutJob;
use eframe::egui::{Color32, Mesh, Painter, Pos2, Shape, TextFormat, Vec2};

pub(super) use self::membrane::{Dent, Outline};
use super::bidi;
use super::theme::bold;

/// Text below this size, which is most of a crowd's, is not scaled, since that copies every glyph.
const SMALL_TEXT: f32 = 16.0;

pub(super) fn virus(painter: &Painter, centre: Pos2, radius: f32, phase: f32, colour: Color32) {
    let turn = Rot2::from_angle(0.12 * phase);
    let points: Vec<Pos2> = ring(56)
        .zip([1.06, 0.94].into_iter().cycle())
        .map(|(way, reach)| centre + turn * way * radius * reach)
        .collect();
    painter.add(fan((centre, shade(colour)), &points, colour));
    painter.add(PathShape::closed_line(points, ((radius * 0.04).max(1.2), shade(colour))));
}

/// White text with a dark edge, which reads on a cell of any colour. It shrinks to fit `width`.
pub(super) fn lettering(painter: &Painter, centre: Pos2, text: &str, size: f32, width: f32) {
    // Each font size costs room in the glyph atlas, and cells take every size in turn, so text is
    // laid out at one of a few sizes and scaled down.
    let lay_out = |size: f32| {
        let rung = if size < SMALL_TEXT {
            size.floor()
        } else {
            ((2.0 * size.log2()).ceil() / 2.0).exp2().round()
        };
        let rung = rung.clamp(8.0, 128.0);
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
    if size < SMALL_TEXT && size >= rung {
        face.pos += centre.to_vec2();
    } else {
        face.transform(TSTransform::new(centre.to_vec2(), size / rung));
    }

    let edge = (size * 0.045).max(1.0);
    let shadows = [Vec2::splat(edge), Vec2::splat(-0.6 * edge)].map(|by| {
        let shadow = TextShape { pos: face.pos + by, ..face.clone() };
        Shape::from(shadow.with_override_text_color(Color32::from_black_alpha(170)))
    });
    painter.extend(shadows);
    painter.add(face);
}

/// The directions of the corners of a regular polygon.
fn ring(corners: usize) -> impl Iterator<Item = Vec2> {
    let step = Rot2::from_angle(TAU / corners as f32);
    (0..corners).scan(Vec2::X, move |way, _| Some(std::mem::replace(way, step * *way)))
}

/// Fills an outline that can be seen whole from `hub`, blending from the hub's colour outward.
fn fan(hub: (Pos2, Color32), outline: &[Pos2], colour: Color32) -> Mesh {
    let corners = outline.len() as u32;
    let mut mesh = Mesh::default();
    mesh.reserve_vertices(outline.len() + 1);
    mesh.reserve_triangles(outline.len());
    for (corner, &point) in (0..).zip(outline) {
        mesh.colored_vertex(point, colour);
        mesh.add_triangle(corners, corner, (corner + 1) % corners);
    }
    mesh.colored_vertex(hub.0, hub.1);
    mesh
}

fn shade(colour: Color32) -> Color32 {
    colour.lerp_to_gamma(Color32::from_black_alpha(colour.a()), 0.2)
}
