//! A game on real sockets: a node, the players that run on it, and how others find them.
//!
//! It all runs on a thread of its own, so play goes on while the window is hidden.

mod bots;
mod directory;
mod entrant;
mod error;
mod game;
mod invite;
mod network;
mod page;
mod recording;
mod worlds;

pub use directory::Directory;
pub use entrant::Entrant;
pub use error::SessionError;
pub use game::{Report, Session};
pub use invite::{Invite, InviteError};
#[cfg(not(target_family = "wasm"))]
pub use network::{Forwarding, ForwardingError, NetworkOptions};
pub use network::{Link, Network, Reach};
#[cfg(any(feature = "window", feature = "browser"))]
pub(crate) use page::Page;
pub use worlds::{DEFAULT_WORLD, PRESETS, Preset, definition_called, presets, world_called};
