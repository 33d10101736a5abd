//! What a person or a bot tells a player to do.

use crate::rules::Point;

/// Something that a person or a bot does.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Moves the cursor, measured in world units from the middle of the view.
    Steer(Point),
    /// Splits at the next tick.
    Split,
    /// Ejects at the next tick.
    Eject,
    /// Starts a life, if none is under way.
    Spawn(Spawn),
    /// Between lives, watches the leader, or the next one down if already watching.
    Spectate,
    /// Says a line to the players nearby.
    Say(String),
}

/// Where to start a life. The player looks around there first, and appears on a safe spot nearby.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spawn {
    /// Near one of the leaders.
    NearOthers,
    /// Anywhere in the world's commons.
    Anywhere,
    /// Near this point.
    Near(Point),
}
