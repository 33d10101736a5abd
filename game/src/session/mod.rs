//! A game on real sockets: a node, the players that run on it, and how others find them.
//!
//! It all runs on a thread of its own, so play goes on while the window is hidden.

mod directory;
mod error;
mod game;
mod invite;
mod network;
mod worlds;

pub use directory::Directory;
pub use error::SessionError;
pub use game::{Report, Session};
pub use invite::{Invite, InviteError};
pub use network::{Link, Network, Reach};
pub use worlds::{PRESETS, Preset, world_called};
