//! A cell's outline, which ripples and gives way to what it touches.

use eframe::egui::emath::Rot2;
use eframe::egui::epaint::{PathShape, Vertex};
use eframe::egui::{Color32, Painter, Pos2, Vec2};

use super::skins::Skin;
use super::{fan, ring, shade};

/// A cell smaller than this on the screen shows no skin.
const MIN_SKIN_RADIUS: f32 = 10.0;

/// Where something presses on a cell. Lengths are in radii of that cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::views) struct Dent {
    /// The direction from the cell's centre, of length 1.
    pub toward: Vec2,
    pub depth: f32,
    /// 0 against a wall, and more the smaller the thing that presses.
    pub curvature: f32,
}

impl Dent {
    /// Squeezes a point of the unit disc in behind the dent. Points keep their order, so that the
    /// skin never folds.
    fn press(&self, point: Vec2) -> Vec2 {
        let (along, across) = (point.dot(self.toward), point.dot(self.toward.rot90()));
        let soft = self.depth.min(0.25);
        let start = 1.0 - self.depth - soft + self.curvature * across * across / 2.0;
        let excess = along - start;
        if excess <= 0.0 {
            return point;
        }
        let kept = excess * soft / (excess * excess + soft * soft).sqrt();
        point - self.toward * (excess - kept)
    }
}

/// A cell before it is painted.
pub(in crate::views) struct Outline<'a> {
    centre: Pos2,
    radius: f32,
    phase: f32,
    dents: &'a [Dent],
    skin: Option<Skin>,
}

impl<'a> Outline<'a> {
    /// A circle that ripples as `phase` advances. At 0 it is smooth.
    pub(in crate::views) fn new(centre: Pos2, radius: f32, phase: f32) -> Self {
        Self { centre, radius, phase, dents: &[], skin: None }
    }

    pub(in crate::views) fn dented(self, dents: &'a [Dent]) -> Self {
        Self { dents, ..self }
    }

    pub(in crate::views) fn wearing(self, skin: Skin) -> Self {
        Self { skin: Some(skin), ..self }
    }

    /// Where a name goes. Against a wall, the centre itself may be on the rim.
    pub(in crate::views) fn middle(&self) -> Pos2 {
        let aside = |at: Pos2, dent: &Dent| at - dent.toward * dent.depth * self.radius / 2.0;
        self.dents.iter().fold(self.centre, aside)
    }

    pub(in crate::views) fn paint(self, painter: &Painter, colour: Color32) {
        let (points, place) = (self.points(), self.placing());
        let core = colour.lerp_to_gamma(Color32::WHITE.gamma_multiply_u8(colour.a()), 0.28);
        // The light falls from the upper left.
        let mut mesh = fan((place(Vec2::splat(-0.3)), core), &points, colour);
        if let Some(skin) = self.skin.filter(|_| self.radius >= MIN_SKIN_RADIUS) {
            let (pattern, first) = (skin.pattern(self.radius), mesh.vertices.len() as u32);
            let (turn, ink) = (skin.turn(), skin.ink(colour));
            mesh.indices.extend(pattern.indices.iter().map(|index| first + index));
            mesh.vertices.extend(pattern.vertices.iter().map(|vertex| Vertex {
                pos: place(turn * vertex.pos.to_vec2()),
                color: if vertex.color.a() == 0 { vertex.color } else { ink },
                ..*vertex
            }));
        }
        painter.add(mesh);
        let rim = (self.radius * 0.075).clamp(1.5, 9.0);
        painter.add(PathShape::closed_line(points, (rim, shade(colour))));
    }

    /// Draws a line around it, `gap` from its rim.
    pub(in crate::views) fn ring(&self, painter: &Painter, gap: f32, stroke: (f32, Color32)) {
        painter.add(PathShape::closed_line(
            Self { radius: self.radius + gap, ..*self }.points(),
            stroke,
        ));
    }

    fn points(&self) -> Vec<Pos2> {
        let fineness = if self.dents.is_empty() { 4.5 } else { 6.0 };
        let corners = ((self.radius.sqrt() * fineness) as usize).clamp(12, 140);
        let depth = if self.phase == 0.0 { 0.0 } else { (2.5 / self.radius).min(0.016) };
        let [slow, fast] = [2.3, -3.1].map(|speed| Rot2::from_angle(speed * self.phase));
        let place = self.placing();
        let point = |way: Vec2| {
            // Products of complex numbers give the sines of three and five times the angle.
            let times = |it: Vec2| it * way.x - it.rot90() * way.y;
            let thrice = times(times(way));
            let ripple = (slow * thrice).y + 0.6 * (fast * times(times(thrice))).y;
            place(way * (1.0 + depth * ripple))
        };
        ring(corners).map(point).collect()
    }

    /// From the unit disc to the screen. What is pressed in on one side bulges out on the others.
    fn placing(&self) -> impl Fn(Vec2) -> Pos2 {
        let bulge = 1.0 + (0.2 * self.dents.iter().map(|dent| dent.depth).sum::<f32>()).min(0.1);
        move |point| {
            let pressed = self.dents.iter().fold(point * bulge, |point, dent| dent.press(point));
            self.centre + pressed * self.radius
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reach(outline: &Outline<'_>, way: Vec2) -> f32 {
        outline.points().iter().map(|point| point.to_vec2().dot(way)).fold(0.0, f32::max)
    }

    #[test]
    fn a_membrane_stays_behind_a_wall_and_bulges_along_it() {
        for depth in [0.01, 0.3, 0.9] {
            let dents = [Dent { toward: Vec2::X, depth, curvature: 0.0 }];
            let outline = Outline::new(Pos2::ZERO, 100.0, 0.0).dented(&dents);
            let gap = 100.0 * (1.0 - depth) - reach(&outline, Vec2::X);
            assert!((0.0..4.0).contains(&gap), "{gap} at a depth of {depth}");
            assert!(reach(&outline, Vec2::Y) > 100.0);
            assert!(reach(&outline, Vec2::X) - outline.middle().x > 50.0);
        }
    }

    #[test]
    fn it_ripples_unless_the_phase_stands_at_zero() {
        let roughness = |phase| {
            let points = Outline::new(Pos2::ZERO, 100.0, phase).points();
            points.iter().map(|it| (it.to_vec2().length() - 100.0).abs()).fold(0.0, f32::max)
        };
        assert!(roughness(0.0) < 0.01);
        assert!((1.0..3.0).contains(&roughness(1.0)));
    }
}
