//! The dish and everything in it.

use std::collections::BTreeMap;
use std::mem;

use eframe::egui::{Color32, Painter, StrokeKind, Ui};

use super::camera::Camera;
use super::pellets::PelletTexture;
use crate::netcode::{PlayerId, Scene, SeenCell};
use crate::rules::{Point, Rect};
use crate::views::shapes::{self, Outline, lettering};
use crate::views::theme::{Palette, paint};

/// The share of the view that is shown. The rest is room for the camera to lag in.
const SHOWN: f64 = 0.95;
const GRID: f64 = 80.0;
/// The seconds in which a cell swells most of the way to its new size.
const SWELL_TIME: f64 = 0.1;
/// The seconds that a cell takes to vanish into its eater.
const SWALLOW_TIME: f64 = 0.22;

/// What is kept between frames, so that nothing on the screen jumps.
#[derive(Default)]
pub(super) struct Arena {
    camera: Option<Camera>,
    pellet_texture: Option<PelletTexture>,
    /// How far the player has zoomed in with the wheel, from 0 to 1.
    closeness: f64,
    drawn: BTreeMap<(PlayerId, u8), Disc>,
    /// The cells that are being swallowed, with the seconds that each has left.
    swallowed: Vec<(Disc, f64)>,
}

#[derive(Clone, Copy)]
struct Disc {
    centre: Point,
    radius: f64,
    colour: Color32,
}

impl Arena {
    /// Paints `scene`, and returns the camera that it is seen through.
    pub(super) fn show(&mut self, ui: &Ui, scene: &Scene) -> Camera {
        let (time, seconds) = ui.input(|input| (input.time, f64::from(input.unstable_dt)));
        let camera = self.aim(ui, scene.view, seconds);
        let painter = ui.painter();
        floor(ui, &camera, scene.walls);
        let pellets = scene.pellets.iter().map(|pellet| {
            let radius = camera.length(pellet.mass.radius().max(8.0));
            (camera.place(pellet.position), radius, paint(pellet.colour))
        });
        self.pellet_texture
            .get_or_insert_with(|| PelletTexture::new(ui.ctx()))
            .paint(painter, pellets);
        // Phases wrap long before an `f32` loses its fraction.
        let phase = (time % 3600.0) as f32;
        for blob in &scene.blobs {
            Outline::new(camera.place(blob.position), camera.length(blob.mass.radius()), phase)
                .paint(painter, paint(blob.colour));
        }
        self.swallow(painter, &camera, scene, seconds);
        self.cells_and_viruses(ui, &camera, scene, (phase, seconds));
        camera
    }

    fn aim(&mut self, ui: &Ui, view: Rect, seconds: f64) -> Camera {
        if !ui.ctx().is_pointer_over_egui() {
            let wheel = f64::from(ui.input(|input| input.smooth_scroll_delta.y));
            self.closeness = (self.closeness + wheel / 400.0).clamp(0.0, 1.0);
        }
        let shown = view.size() * (SHOWN / (1.0 + 1.5 * self.closeness));
        let goal = Camera::covering(Rect::around(view.centre(), shown), ui.max_rect());
        let camera = self.camera.map_or(goal, |camera| camera.toward(goal, seconds));
        *self.camera.insert(camera)
    }

    /// Paints the lightest first, so that a small cell can hide under a virus.
    fn cells_and_viruses(&mut self, ui: &Ui, camera: &Camera, scene: &Scene, time: (f32, f64)) {
        let (phase, seconds) = time;
        let mut viruses = scene.viruses.clone();
        viruses.sort_by_key(|virus| virus.mass);
        let mut viruses = viruses.iter().peekable();
        let mut viruses_under = |cell: Option<&SeenCell>| {
            while let Some(it) = viruses.next_if(|it| cell.is_none_or(|cell| it.mass < cell.mass)) {
                let radius = camera.length(it.mass.radius());
                shapes::virus(ui.painter(), camera.place(it.position), radius, phase);
            }
        };
        let mut before = mem::take(&mut self.drawn);
        for cell in &scene.cells {
            viruses_under(Some(cell));
            let (key, radius) = ((cell.owner, cell.id as u8), cell.mass.radius());
            let was = before.remove(&key).map_or(radius, |disc| disc.radius);
            let radius = radius + (was - radius) * (-seconds / SWELL_TIME).exp();
            let disc = Disc { centre: cell.position, radius, colour: paint(cell.profile.colour()) };
            disc.show(ui, camera, cell, phase);
            self.drawn.insert(key, disc);
        }
        viruses_under(None);
        self.swallowed.extend(before.into_values().map(|disc| (disc, SWALLOW_TIME)));
    }

    /// Draws each cell that has just gone into the cell that covers it.
    fn swallow(&mut self, painter: &Painter, camera: &Camera, scene: &Scene, seconds: f64) {
        self.swallowed.retain_mut(|(disc, left)| {
            *left -= seconds;
            let covers =
                |it: &&SeenCell| it.position.distance(disc.centre) < it.mass.radius() + disc.radius;
            let Some(eater) = scene.cells.iter().rfind(covers).filter(|_| *left > 0.0) else {
                return false;
            };
            disc.centre = disc.centre.lerp(eater.position, (seconds / *left).min(1.0));
            let radius = camera.length(disc.radius * *left / SWALLOW_TIME);
            Outline::new(camera.place(disc.centre), radius, 0.0).paint(painter, disc.colour);
            true
        });
    }
}

impl Disc {
    fn show(&self, ui: &Ui, camera: &Camera, cell: &SeenCell, phase: f32) {
        let (painter, centre) = (ui.painter(), camera.place(self.centre));
        let radius = camera.length(self.radius);
        let own_phase = f32::from(cell.owner.bits() as u8) + f32::from(cell.id as u8);
        Outline::new(centre, radius, phase + own_phase).paint(painter, self.colour);
        if cell.shielded {
            let glow = Palette::of(ui).text.gamma_multiply(0.45 + 0.25 * (8.0 * phase).sin());
            painter.circle_stroke(centre, radius + 6.0, (2.0, glow));
        }
        if radius < 13.0 {
            return;
        }
        let (name, size) = (cell.profile.name(), (0.38 * radius).max(12.0));
        let width = (1.8 * radius).max(90.0);
        if !name.is_empty() {
            lettering(painter, centre, name, size, width);
        }
        if radius > 30.0 {
            let below = if name.is_empty() { 0.0 } else { 0.5 * size + 0.16 * radius + 2.0 };
            let mass = cell.mass.to_string();
            lettering(painter, centre + (0.0, below).into(), &mass, (0.6 * size).max(10.0), width);
        }
    }
}

/// The ruled floor, and the walls around it.
fn floor(ui: &Ui, camera: &Camera, walls: Rect) {
    let (painter, palette) = (ui.painter(), Palette::of(ui));
    let around = camera.visible().grown(GRID);
    let inside = Rect { min: around.clamp(walls.min), max: around.clamp(walls.max) };
    let rect = camera.rect(inside);
    painter.rect_filled(ui.max_rect(), 0, palette.beyond);
    painter.rect(rect, 0, palette.dish, (3.0, palette.line), StrokeKind::Outside);

    let lines = |from: f64, to: f64| {
        ((from / GRID).ceil() as i64..=(to / GRID).floor() as i64).map(|line| line as f64 * GRID)
    };
    let stroke = (1.0, palette.grid);
    for x in lines(inside.min.x, inside.max.x) {
        painter.vline(camera.place(Point { x, ..inside.min }).x, rect.y_range(), stroke);
    }
    for y in lines(inside.min.y, inside.max.y) {
        painter.hline(rect.x_range(), camera.place(Point { y, ..inside.min }).y, stroke);
    }
}
