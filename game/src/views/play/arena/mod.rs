//! The dish and everything in it.

mod contacts;
mod pellets;
mod swallowing;

use std::collections::BTreeMap;
use std::mem;

use eframe::egui::{Painter, StrokeKind, Ui};

use self::pellets::PelletTexture;
use self::swallowing::Swallowing;
use super::camera::Camera;
use crate::netcode::{Colour, Morsel, PlayerId, Scene, SeenCell};
use crate::rules::{Mode, Point, Rect, Rules};
use crate::views::shapes::skins::Skin;
use crate::views::shapes::{self, Dent, Outline, lettering};
use crate::views::theme::{Appearance, Palette};

/// The share of the view that is shown. The rest is room for the camera to lag in.
const SHOWN: f64 = 0.95;
const GRID: f64 = 80.0;
/// The seconds in which a cell swells most of the way to its new size.
const SWELL_TIME: f64 = 0.1;

/// What is kept between frames, so that nothing on the screen jumps.
pub(in crate::views) struct Arena {
    rules: Rules,
    mode: Mode,
    camera: Option<Camera>,
    pellet_texture: Option<PelletTexture>,
    /// How far the player has zoomed in with the wheel, from 0 to 1.
    closeness: f64,
    drawn: BTreeMap<CellKey, Disc>,
    swallowing: Swallowing,
}

type CellKey = (PlayerId, u8);

/// A cell or a pellet at the size that it is drawn in.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Disc {
    centre: Point,
    radius: f64,
    colour: Colour,
}

/// What all that is painted in one frame has in common.
struct Frame<'a> {
    painter: &'a Painter,
    camera: Camera,
    look: Appearance,
    palette: &'static Palette,
    phase: f32,
}

impl Arena {
    pub(in crate::views) fn new(rules: &Rules, mode: Mode) -> Self {
        Self {
            rules: *rules,
            mode,
            camera: None,
            pellet_texture: None,
            closeness: 0.0,
            drawn: BTreeMap::new(),
            swallowing: Swallowing::default(),
        }
    }

    /// Paints `scene`, and returns the camera that it is seen through.
    pub(in crate::views) fn show(&mut self, ui: &Ui, scene: &Scene) -> Camera {
        let (seconds, look) = (f64::from(ui.input(|input| input.unstable_dt)), Appearance::of(ui));
        let (camera, painter) = (self.aim(ui, scene.view, seconds), ui.painter());
        let frame =
            Frame { painter, camera, look, palette: Palette::of(ui), phase: look.phase(ui) };
        let discs = self.advance(scene, seconds);
        let dents = contacts::dents(scene, &discs, &self.rules, self.mode);
        let texture = self.pellet_texture.get_or_insert_with(|| PelletTexture::new(ui.ctx()));

        floor(ui, &camera, scene.walls);
        frame.pellets(texture, &scene.pellets);
        for blob in scene.blobs.iter().map(Disc::of) {
            frame.outline(blob, 0.0).paint(painter, look.paint(blob.colour));
        }
        frame.cells_and_viruses(scene, &discs, &dents);
        if !look.reduced_motion {
            self.swallowing.paint(&frame, texture);
        }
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

    /// Lets cells swell and prey sink. Returns a disc for each of the scene's cells.
    fn advance(&mut self, scene: &Scene, seconds: f64) -> Vec<Disc> {
        let (mut before, lag) = (mem::take(&mut self.drawn), (-seconds / SWELL_TIME).exp());
        let disc = |cell: &SeenCell| {
            let (key, radius) = ((cell.owner, cell.id as u8), cell.mass.radius());
            let was = before.remove(&key).map_or(radius, |disc| disc.radius);
            let (radius, colour) = (radius + (was - radius) * lag, cell.profile.colour());
            let centre = contacts::off_walls(cell.position, radius, scene.walls);
            let disc = Disc { centre, radius, colour };
            self.drawn.insert(key, disc);
            disc
        };
        let discs = scene.cells.iter().map(disc).collect();
        self.swallowing.advance(&self.drawn, before, &scene.pellets, seconds);
        discs
    }
}

impl Disc {
    fn of(morsel: &Morsel) -> Self {
        let radius = morsel.mass.radius().max(8.0);
        Self { centre: morsel.position, radius, colour: morsel.colour }
    }
}

impl Frame<'_> {
    fn pellets(&self, texture: &PelletTexture, pellets: &[Morsel]) {
        // There are many more pellets than hues.
        let mut paints = [None; 256];
        let pellets = pellets.iter().map(Disc::of).map(|Disc { centre, radius, colour }| {
            let paint =
                paints[usize::from(colour.0)].get_or_insert_with(|| self.look.paint(colour));
            (self.camera.place(centre), self.camera.length(radius), *paint)
        });
        texture.paint(self.painter, pellets);
    }

    /// Paints the lightest first, so that a small cell can hide under a virus.
    fn cells_and_viruses(&self, scene: &Scene, discs: &[Disc], dents: &[Vec<Dent>]) {
        let mut viruses = scene.viruses.clone();
        viruses.sort_by_key(|virus| virus.mass);
        let mut viruses = viruses.iter().peekable();
        let mut viruses_under = |cell: Option<&SeenCell>| {
            while let Some(it) = viruses.next_if(|it| cell.is_none_or(|cell| it.mass < cell.mass)) {
                let (centre, radius) =
                    (self.camera.place(it.position), self.camera.length(it.mass.radius()));
                shapes::virus(self.painter, centre, radius, self.phase, self.look.virus());
            }
        };
        for ((cell, disc), dents) in scene.cells.iter().zip(discs).zip(dents) {
            viruses_under(Some(cell));
            self.cell(cell, *disc, dents);
        }
        viruses_under(None);
    }

    fn cell(&self, cell: &SeenCell, disc: Disc, dents: &[Dent]) {
        let radius = self.camera.length(disc.radius);
        let head_start = f32::from(cell.owner.bits() as u8) + f32::from(cell.id as u8);
        let outline = self.outline(disc, head_start).dented(dents).wearing(Skin::of(cell.owner));
        let middle = outline.middle();
        if cell.shielded {
            let glow = self.palette.text.gamma_multiply(0.45 + 0.25 * (8.0 * self.phase).sin());
            outline.ring(self.painter, 6.0, (2.0, glow));
        }
        outline.paint(self.painter, self.look.paint(disc.colour));
        if radius < 13.0 {
            return;
        }
        let (name, size) = (cell.profile.name(), (0.38 * radius).max(12.0));
        let width = (1.8 * radius).max(90.0);
        if !name.is_empty() {
            lettering(self.painter, middle, name, size, width);
        }
        if radius > 30.0 {
            let below = if name.is_empty() { 0.0 } else { 0.5 * size + 0.16 * radius + 2.0 };
            let (place, mass) = (middle + (0.0, below).into(), cell.mass.to_string());
            lettering(self.painter, place, &mass, (0.6 * size).max(10.0), width);
        }
    }

    /// With a `head_start` of its own, no two cells ripple in step.
    fn outline<'a>(&self, disc: Disc, head_start: f32) -> Outline<'a> {
        let phase = if self.look.reduced_motion { 0.0 } else { self.phase + head_start };
        Outline::new(self.camera.place(disc.centre), self.camera.length(disc.radius), phase)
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
