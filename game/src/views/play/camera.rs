//! From a part of the world to a part of the screen.

use eframe::egui::{self, Pos2, Vec2, vec2};

use crate::rules::{Point, Rect};

/// The seconds in which the camera makes up most of its way to the player, and to a new zoom.
const PAN_TIME: f64 = 0.07;
const ZOOM_TIME: f64 = 0.3;

#[derive(Clone, Copy, Debug)]
pub(in crate::views) struct Camera {
    centre: Point,
    /// Screen points to a world unit.
    scale: f64,
    screen: egui::Rect,
}

impl Camera {
    /// Fills `screen` with as much of `view` as its shape allows, and with nothing outside it.
    pub(in crate::views) fn covering(view: Rect, screen: egui::Rect) -> Self {
        let (across, down) = (f64::from(screen.width()), f64::from(screen.height()));
        let scale = (across / view.size().x).max(down / view.size().y);
        Self { centre: view.centre(), scale, screen }
    }

    /// Where the camera is `seconds` later, on its way to `goal`. It jumps to a place out of sight.
    pub(in crate::views) fn toward(self, goal: Self, seconds: f64) -> Self {
        if self.screen != goal.screen || !self.screen.contains(self.place(goal.centre)) {
            return goal;
        }
        let share = |time: f64| 1.0 - (-seconds / time).exp();
        Self {
            centre: self.centre.lerp(goal.centre, share(PAN_TIME)),
            scale: self.scale + (goal.scale - self.scale) * share(ZOOM_TIME),
            ..goal
        }
    }

    /// The subtraction comes before the narrowing, so that far-off places draw as well as near.
    pub(in crate::views) fn place(&self, point: Point) -> Pos2 {
        let step = point - self.centre;
        self.screen.center() + vec2(self.length(step.x), self.length(step.y))
    }

    pub(in crate::views) fn length(&self, units: f64) -> f32 {
        (units * self.scale) as f32
    }

    pub(in crate::views) fn rect(&self, rect: Rect) -> egui::Rect {
        egui::Rect::from_min_max(self.place(rect.min), self.place(rect.max))
    }

    /// A step on the screen, in world units.
    pub(in crate::views) fn step(&self, step: Vec2) -> Point {
        Point::new(step.x.into(), step.y.into()) * self.scale.recip()
    }

    /// The part of the world that is on the screen.
    pub(in crate::views) fn visible(&self) -> Rect {
        Rect::around(self.centre, self.step(self.screen.size()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::Rules;

    fn camera(centre: Point, width: f32, height: f32) -> Camera {
        let screen = egui::Rect::from_min_size(Pos2::ZERO, vec2(width, height));
        Camera::covering(Rect::around(centre, Rules::BASE_VIEW), screen)
    }

    #[test]
    fn a_larger_window_shows_no_more() {
        let sizes = [
            (3840.0, 2160.0, 1920.0, 1080.0),
            (3840.0, 1080.0, 1920.0, 540.0),
            (540.0, 2160.0, 270.0, 1080.0),
        ];
        for (width, height, across, down) in sizes {
            assert_eq!(
                camera(Point::ZERO, width, height).visible().size(),
                Point::new(across, down)
            );
        }
    }

    #[test]
    fn a_unit_is_still_a_unit_at_the_far_end_of_an_endless_world() {
        let far = Point::new(-2e12, 2e12);
        let place = camera(far, 1920.0, 1080.0).place(far + Point::new(1.0, 0.5));
        assert_eq!(place, Pos2::new(961.0, 540.5));
    }

    #[test]
    fn it_glides_the_same_at_any_frame_rate_and_jumps_to_a_new_life() {
        let at = |x| camera(Point::new(x, 0.0), 1920.0, 1080.0);
        let after = |frames| {
            (0..frames).fold(at(0.0), |it, _| it.toward(at(100.0), 0.1 / f64::from(frames)))
        };
        assert!((50.0..95.0).contains(&after(3).centre.x));
        assert!((after(3).centre.x - after(24).centre.x).abs() < 1e-9);
        assert_eq!(at(0.0).toward(at(5000.0), 0.01).centre.x, 5000.0);
    }
}
