//! A warning at the edge of the screen, of a cell just beyond it that could eat the player.

use eframe::egui::{Color32, Id, LayerId, Mesh, Order, Shape, Ui, Vec2, vec2};

use super::camera::Camera;
use crate::netcode::{Scene, SeenCell};
use crate::rules::{Mode, Point, Rect, Rules};
use crate::views::theme::{Appearance, Palette};

/// How far beyond the screen a threat is known, as a share of the view's width. It is less than a
/// split carries, so that an ambush still works.
const RANGE: f64 = 0.13;
/// Only the nearest are shown, or a burst giant would light up a whole side.
const MAX_WARNINGS: usize = 4;

#[derive(Debug, PartialEq)]
struct Threat {
    /// The nearest place on the screen's edge.
    at: Point,
    toward: Point,
    /// 1 as the cell reaches the edge. It falls to 0 at the end of the range, and as it comes in.
    urgency: f64,
}

pub(super) fn show(ui: &Ui, camera: &Camera, scene: &Scene, rules: &Rules, mode: Mode) {
    // Over the panels, which would hide a corner.
    let painter = ui.ctx().layer_painter(LayerId::new(Order::Foreground, Id::unique("threats")));
    let pulse = 0.85 + 0.15 * (7.0 * Appearance::of(ui).phase(ui)).cos();
    for Threat { at, toward, urgency } in threats(scene, camera.visible(), rules, mode) {
        let colour = Palette::of(ui).danger.gamma_multiply(pulse * urgency.sqrt() as f32);
        let (edge, way) = (camera.place(at), vec2(toward.x as f32, toward.y as f32));
        let mut glow = Mesh::default();
        for corner in 0..16 {
            let angle = corner as f32 * std::f32::consts::TAU / 16.0;
            glow.colored_vertex(edge + Vec2::angled(angle) * 120.0, Color32::TRANSPARENT);
            glow.add_triangle(16, corner, (corner + 1) % 16);
        }
        glow.colored_vertex(edge, colour.gamma_multiply(0.55));
        painter.add(glow);
        let middle = ui.max_rect().shrink(24.0).clamp(edge);
        let arm = |side: f32| middle - way * 6.0 + way.rot90() * side * 14.0;
        painter.add(Shape::line(vec![arm(-1.0), middle + way * 7.0, arm(1.0)], (5.0, colour)));
    }
}

fn threats(scene: &Scene, visible: Rect, rules: &Rules, mode: Mode) -> Vec<Threat> {
    let exposed = scene.cells.iter().filter(|cell| cell.own && !cell.shielded);
    let Some(prey) = exposed.min_by_key(|cell| cell.mass) else { return Vec::new() };
    let (team, range) = (prey.owner.team(mode), RANGE * scene.view.size().x);
    let threat = |cell: &SeenCell| {
        let is_rival = !cell.own && (team.is_none() || cell.owner.team(mode) != team);
        rules.reach(cell.mass, prey.mass).filter(|_| is_rival && !cell.shielded)?;
        let (outside, radius) = (visible.distance(cell.position), cell.mass.radius());
        let urgency = (outside / radius).min(1.0 - (outside - radius) / range);
        let at = visible.clamp(cell.position);
        let toward = (cell.position - visible.centre()).direction();
        (urgency > 0.0).then_some(Threat { at, toward, urgency })
    };
    let mut threats: Vec<_> = scene.cells.iter().filter_map(threat).collect();
    threats.sort_unstable_by(|one, other| other.urgency.total_cmp(&one.urgency));
    threats.truncate(MAX_WARNINGS);
    threats
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::views::play::fixtures::{cell, scene};

    fn urgency(cells: [SeenCell; 2], mode: Mode) -> Option<f64> {
        let scene = scene(cells.into());
        let threat = threats(&scene, scene.view, &Rules::default(), mode).pop()?;
        assert_eq!((threat.at, threat.toward), (Point::new(960.0, 0.0), Point::new(1.0, 0.0)));
        Some((threat.urgency * 10.0).round() / 10.0)
    }

    #[test]
    fn a_warning_grows_as_a_threat_nears_the_edge_and_fades_as_it_comes_in() {
        let at = |x| urgency([cell(1, 20.0, 0.0), cell(2, 100.0, x)], Mode::Classic);
        let urgencies = [1320.0, 1185.0, 1060.0, 1010.0, 950.0].map(at);
        assert_eq!(urgencies, [None, Some(0.5), Some(1.0), Some(0.5), None]);
    }

    #[test]
    fn nobody_is_warned_of_a_cell_that_cannot_eat_them() {
        let shielded = |cell| SeenCell { shielded: true, ..cell };
        let (own, heavy) = (|| cell(1, 20.0, 0.0), |owner| cell(owner, 100.0, 1060.0));
        assert_eq!(urgency([own(), heavy(2)], Mode::Teams(2)), Some(1.0));
        for cells in [
            [own(), heavy(3)],
            [own(), heavy(1)],
            [own(), shielded(heavy(2))],
            [shielded(own()), heavy(2)],
            [cell(1, 95.0, 0.0), heavy(2)],
        ] {
            assert_eq!(urgency(cells, Mode::Teams(2)), None);
        }
    }
}
