//! The window: the lobby, and the game as a person sees it.
//!
//! Only [`open_window`] knows of a window system, so tests can click through all the rest.

mod client;
mod lobby;
mod play;
mod preferences;
mod shapes;
mod theme;
mod widgets;

pub use client::{Client, open_window};
pub use preferences::{PreferenceFile, Preferences};
