//! Petri, an agar game with no server.
//!
//! [`rules`], [`netcode`] and [`bots`] do no IO and read no clock. The rest is behind default
//! features: `native` adds `session`, `recording`, `netcode::replay`, `sim` and the `petri` command,
//! and `window` adds `views`. On wasm32, `browser` takes the place of both.

#![warn(clippy::disallowed_methods)]

pub mod bots;
pub mod netcode;
#[cfg(feature = "native")]
pub mod recording;
pub mod rules;
#[cfg(any(feature = "native", feature = "browser"))]
pub mod session;
#[cfg(feature = "native")]
pub mod sim;
mod timer;
#[cfg(any(feature = "window", feature = "browser"))]
pub mod views;
