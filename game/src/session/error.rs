//! Why a game could not start.

use crate::rules::WorldError;

/// A game could not start.
#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    /// The system would not give it a thread.
    #[error("cannot start the network thread: {0}")]
    Thread(std::io::Error),
    /// Its node failed.
    #[error(transparent)]
    Node(#[from] namecast::Error),
    /// Its world is not playable.
    #[error(transparent)]
    World(#[from] WorldError),
}
