//! Mass, counted exactly.

use std::fmt::{self, Display, Formatter};
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use serde::{Deserialize, Serialize};

/// An amount of mass in thousandths, so that splitting and merging never round any into being.
///
/// Arithmetic saturates. It is shown in whole units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mass(u64);

impl Mass {
    /// No mass.
    pub const ZERO: Self = Self(0);

    /// The mass nearest to `units`.
    pub const fn new(units: f64) -> Self {
        Self((units * 1000.0 + 0.5) as u64)
    }

    /// It in the units that players see.
    pub fn units(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    /// The radius of a cell of this mass.
    pub fn radius(self) -> f64 {
        10.0 * self.units().sqrt()
    }

    /// It times `factor`, rounded down.
    pub fn scaled(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor) as u64)
    }
}

impl Add for Mass {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Mass {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Mass {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Mass {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Mass {
    fn sum<I: Iterator<Item = Self>>(masses: I) -> Self {
        masses.fold(Self::ZERO, Add::add)
    }
}

impl Display for Mass {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&(self.0 / 1000), f)
    }
}
