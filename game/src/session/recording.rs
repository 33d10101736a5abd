//! Writing what a session's players see to a file.

use crate::netcode::Player;

#[derive(Default)]
pub(super) struct Recording;

impl Recording {
    /// Every player of the session passes through here before it starts.
    pub(super) fn attach(&self, player: Player) -> Player {
        player
    }
}
