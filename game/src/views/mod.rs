//! The window: the lobby, and the game as a person sees it.
//!
//! Only [`open_window`] knows of a window system, so tests can click through all the rest. In a
//! browser the lobby is HTML, and `browser` takes the place of the window.

// The lobby's share of the widgets and preferences goes unused there.
#![cfg_attr(target_family = "wasm", allow(dead_code))]

mod backdrop;
mod bidi;
#[cfg(target_family = "wasm")]
pub mod browser;
mod choices;
#[cfg(not(target_family = "wasm"))]
mod client;
mod fonts;
#[cfg(not(target_family = "wasm"))]
mod lobby;
mod party;
mod play;
#[cfg(not(target_family = "wasm"))]
mod preference_file;
mod preferences;
mod qr_code;
#[cfg(not(target_family = "wasm"))]
pub mod replay;
mod settings;
mod shapes;
mod theme;
mod widgets;

#[cfg(not(target_family = "wasm"))]
pub use client::{Client, open_window};
#[cfg(not(target_family = "wasm"))]
pub use preference_file::PreferenceFile;
pub use preferences::Preferences;
