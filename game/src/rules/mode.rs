//! The rules that go beyond the first release's: teams, rounds, and a shield until the first move.

use serde::{Deserialize, Serialize};

use super::geometry::{Point, Rect};
use super::world::{Extent, World};

/// How a world is played. It is part of the world's definition, so all of its players agree on it.
///
/// In every mode but the classic one, a newcomer's shield starts to run out at its first move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mode {
    /// Everyone against everyone, as version 0.1.0 plays it.
    #[default]
    Classic,
    /// Everyone against everyone.
    FreeForAll,
    /// Two to four teams, whose members cannot eat each other.
    Teams(u8),
    /// Timed rounds between walls that close in. The heaviest at the end wins.
    Rounds(Schedule),
}

/// How long a round lasts, and how far the walls close in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    seconds: u32,
    last_side: u32,
}

/// One tick of a world of rounds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RoundTime {
    /// The ticks since the first round began.
    pub total: u64,
    /// The rounds before this one.
    pub index: u64,
    /// The seconds of play that are left. In the pause after the round they are negative.
    pub left: f64,
    pub walls: Rect,
}

impl Mode {
    pub(crate) const MAX_TEAMS: u8 = 4;

    pub(crate) fn schedule(self) -> Option<Schedule> {
        if let Self::Rounds(schedule) = self { Some(schedule) } else { None }
    }

    /// Each of its figures, with the least and the most that `world` can be played with.
    pub(super) fn ranges(self, world: &World) -> Vec<(&'static str, f64, f64, f64)> {
        match self {
            Self::Classic | Self::FreeForAll => Vec::new(),
            Self::Teams(count) => {
                vec![("number of teams", count.into(), 2.0, Self::MAX_TEAMS.into())]
            }
            Self::Rounds(Schedule { seconds, last_side }) => {
                let side = world.bounds().size().x;
                let regions =
                    if let Extent::Bounded(side) = world.extent { side } else { u16::MAX };
                vec![
                    ("regions a side", regions.into(), 1.0, 16.0),
                    ("seconds in a round", seconds.into(), 10.0, 3600.0),
                    ("last side", last_side.into(), 100.0, side),
                ]
            }
        }
    }
}

impl Schedule {
    /// The seconds between two rounds. Any grant of the one has lapsed before the other.
    pub(crate) const PAUSE: f64 = 10.0;
    /// The share of a round for which the walls stand still at its start, and again at its end.
    const STILL: f64 = 1.0 / 8.0;

    /// Rounds of `seconds`, in which the dish shrinks to a square with sides of `last_side`.
    pub const fn new(seconds: u32, last_side: u32) -> Self {
        Self { seconds, last_side }
    }

    pub(crate) fn at(self, world: &World, total: u64) -> RoundTime {
        let seconds = f64::from(self.seconds);
        let period = world.rules.ticks(seconds + Self::PAUSE);
        let played = (total % period) as f64 / f64::from(world.rules.tick_rate);
        let closed = ((played / seconds - Self::STILL) / (1.0 - 2.0 * Self::STILL)).clamp(0.0, 1.0);
        let walls = world.bounds().grown(-closed * self.wall_travel(world));
        RoundTime { total, index: total / period, left: seconds - played, walls }
    }

    /// Where the walls stop.
    pub(crate) fn last_walls(self, world: &World) -> Rect {
        world.bounds().grown(-self.wall_travel(world))
    }

    /// The most that the walls push a cell in a tick, which they do in a corner.
    pub(crate) fn push(self, world: &World) -> f64 {
        let ticks = f64::from(self.seconds * world.rules.tick_rate) * (1.0 - 2.0 * Self::STILL);
        Point::new(1.0, 1.0).length() * self.wall_travel(world) / ticks
    }

    fn wall_travel(self, world: &World) -> f64 {
        (world.bounds().size().x - f64::from(self.last_side)) / 2.0
    }
}

impl RoundTime {
    pub(crate) fn is_over(self) -> bool {
        self.left <= 0.0
    }
}
