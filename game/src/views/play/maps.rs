//! The world from above: the minimap, and the map of followed regions.

use eframe::egui::{Align2, FontId, Painter, Sense, StrokeKind, Ui, Vec2};

use super::camera::Camera;
use super::status::Status;
use crate::netcode::{RegionStatus, Scene};
use crate::rules::{Point, Rect, World};
use crate::views::theme::{Appearance, Palette};
use crate::views::widgets::glass;

/// The most regions across the minimap. In a larger world it moves with the player.
const MINIMAP_REGIONS: f64 = 8.0;

pub(super) fn minimap(ui: &mut Ui, world: &World, scene: &Scene, status: &Status, side: f32) {
    let view = scene.view;
    let (walls, span) = (world.bounds(), MINIMAP_REGIONS * f64::from(world.region_size));
    let area =
        if walls.size().x <= span { walls } else { Rect::of_circle(view.centre(), span / 2.0) };
    glass(ui, |ui| {
        let (palette, look) = (Palette::of(ui), Appearance::of(ui));
        let (painter, camera) = canvas(ui, area, side);
        for region in world.regions_in(area) {
            let rect = camera.rect(world.rect(region)).shrink(0.5);
            painter.rect_filled(rect, 2, palette.field.gamma_multiply(0.6));
        }
        if scene.walls != walls {
            painter.rect_stroke(
                camera.rect(scene.walls),
                0,
                (1.0, palette.warning),
                StrokeKind::Middle,
            );
        }
        painter.rect_filled(camera.rect(view), 2, palette.accent.gamma_multiply(0.14));
        for player in status.mapped(view).rev() {
            // Those beyond the map stay on its edge, to show the way.
            let radius = camera.length(player.mass.radius()).max(2.5);
            let place = painter.clip_rect().shrink(2.5).clamp(camera.place(player.position));
            painter.circle_filled(place, radius, look.paint(player.profile.colour()));
            if player.own {
                painter.circle_stroke(place, radius + 1.0, (1.5, palette.text));
            } else if status.party.contains(&player.player) {
                painter.circle_stroke(place, radius + 2.0, (1.5, palette.accent));
            }
        }
    });
}

/// The followed regions, each in its keeper's colour.
pub(super) fn regions(ui: &mut Ui, regions: &[RegionStatus], view: Rect, side: f32) {
    let (palette, look) = (Palette::of(ui), Appearance::of(ui));
    let all = regions
        .iter()
        .map(|it| it.rect)
        .reduce(|all, it| Rect {
            min: Point::new(all.min.x.min(it.min.x), all.min.y.min(it.min.y)),
            max: Point::new(all.max.x.max(it.max.x), all.max.y.max(it.max.y)),
        })
        .unwrap_or(view);
    let reach = 0.55 * all.size().x.max(all.size().y);
    let (painter, camera) = canvas(ui, Rect::of_circle(all.centre(), reach), side);
    for status in regions {
        let rect = camera.rect(status.rect).shrink(1.0);
        let keeper = status.keeper.as_ref().map(|(_, keeper, _)| look.paint(keeper.colour()));
        painter.rect_filled(rect, 3, keeper.map_or(palette.field, |it| it.gamma_multiply(0.45)));
        let font = FontId::proportional(10.0);
        painter.text(rect.center(), Align2::CENTER_CENTER, status.region, font, palette.text);
    }
    for status in regions.iter().filter(|status| status.present) {
        painter.rect_stroke(
            camera.rect(status.buffer),
            0,
            (1.0, palette.warning),
            StrokeKind::Middle,
        );
    }
    painter.rect_stroke(camera.rect(view), 0, (1.0, palette.text), StrokeKind::Middle);
}

fn canvas(ui: &mut Ui, area: Rect, side: f32) -> (Painter, Camera) {
    let (response, painter) = ui.allocate_painter(Vec2::splat(side), Sense::hover());
    (painter, Camera::covering(area, response.rect))
}
