//! Points and rectangles, in world units. y grows downward.

use std::ops::{Add, AddAssign, Mul, Sub};

/// A position, or the step between two.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// Units to the right.
    pub x: f64,
    /// Units down.
    pub y: f64,
}

impl Point {
    /// The origin, or no step at all.
    pub const ZERO: Self = Self::new(0.0, 0.0);

    /// The point at `x` and `y`.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// A step of one unit, `angle` radians from the x axis.
    pub fn angled(angle: f64) -> Self {
        Self::new(angle.cos(), angle.sin())
    }

    /// The dot product.
    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    /// The distance from the origin.
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The distance to `other`.
    pub fn distance(self, other: Self) -> f64 {
        (other - self).length()
    }

    /// One unit the same way; to the right if it has no length.
    pub fn direction(self) -> Self {
        let length = self.length();
        if length > 1e-9 { self * (1.0 / length) } else { Self::new(1.0, 0.0) }
    }

    /// The same step, shortened to at most `limit`.
    pub fn at_most(self, limit: f64) -> Self {
        let length = self.length();
        if length > limit { self * (limit / length) } else { self }
    }

    /// The point a `share` of the way to `other`.
    pub fn lerp(self, other: Self, share: f64) -> Self {
        self + (other - self) * share
    }

    /// The point of the path from `start` to `end` that is nearest to this one.
    pub fn nearest_on(self, start: Self, end: Self) -> Self {
        let path = end - start;
        let share = (self - start).dot(path) / path.dot(path).max(1e-9);
        start.lerp(end, share.clamp(0.0, 1.0))
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, step: Self) -> Self {
        Self::new(self.x + step.x, self.y + step.y)
    }
}

impl AddAssign for Point {
    fn add_assign(&mut self, step: Self) {
        *self = *self + step;
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// An upright rectangle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    /// The top left corner.
    pub min: Point,
    /// The bottom right corner.
    pub max: Point,
}

impl Rect {
    /// The rectangle of `size` around `centre`.
    pub fn around(centre: Point, size: Point) -> Self {
        Self { min: centre - size * 0.5, max: centre + size * 0.5 }
    }

    /// The square that holds a circle.
    pub fn of_circle(centre: Point, radius: f64) -> Self {
        Self { min: centre, max: centre }.grown(radius)
    }

    /// Its middle.
    pub fn centre(self) -> Point {
        self.min.lerp(self.max, 0.5)
    }

    /// Its width and height.
    pub fn size(self) -> Point {
        self.max - self.min
    }

    /// It with `margin` added on every side.
    pub fn grown(self, margin: f64) -> Self {
        let margin = Point::new(margin, margin);
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Its point nearest to `point`.
    pub fn clamp(self, point: Point) -> Point {
        Point::new(point.x.max(self.min.x).min(self.max.x), point.y.max(self.min.y).min(self.max.y))
    }

    /// How far outside it `point` lies; zero inside.
    pub fn distance(self, point: Point) -> f64 {
        self.clamp(point).distance(point)
    }

    /// Whether any part of a circle is inside.
    pub fn touches(self, centre: Point, radius: f64) -> bool {
        let gap = self.clamp(centre) - centre;
        gap.dot(gap) <= radius * radius
    }

    /// Whether the two share a point.
    pub fn overlaps(self, other: Self) -> bool {
        self.min.x <= other.max.x
            && other.min.x <= self.max.x
            && self.min.y <= other.max.y
            && other.min.y <= self.max.y
    }

    /// A point inside, drawn evenly.
    pub fn random_point(self, rng: &mut fastrand::Rng) -> Point {
        self.min + Point::new(self.size().x * rng.f64(), self.size().y * rng.f64())
    }
}
