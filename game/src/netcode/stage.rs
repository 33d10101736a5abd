//! Where a player is between starting, living and looking on.

use namecast::Instant;

use super::identity::PlayerId;
use super::scene::{Phase, Spawn};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stage {
    Idle,
    /// It has been asked to start a life.
    Asked(Spawn),
    /// It asks a leader where it is now, to start nearby.
    Seeking {
        leader: PlayerId,
        since: Instant,
    },
    /// It lets its surroundings become known, and itself to them.
    Looking {
        since: Instant,
        moves: u8,
    },
    Alive,
    Dead,
    Spectating(PlayerId),
}

impl Stage {
    pub(super) fn phase(self) -> Phase {
        match self {
            Self::Idle => Phase::Idle,
            Self::Asked(_) | Self::Seeking { .. } | Self::Looking { .. } => Phase::Spawning,
            Self::Alive => Phase::Alive,
            Self::Dead => Phase::Dead,
            Self::Spectating(_) => Phase::Spectating,
        }
    }

    /// The player that is followed wherever it is.
    pub(super) fn guide(self) -> Option<PlayerId> {
        match self {
            Self::Seeking { leader, .. } | Self::Spectating(leader) => Some(leader),
            _ => None,
        }
    }
}
