//! Petri, an agar game with no server.
//!
//! [`rules`], [`netcode`] and [`bots`] do no IO and read no clock. The rest is behind default
//! features: `native` adds `session`, `sim` and the `petri` command, and `window` adds `views`.

#![warn(clippy::disallowed_methods)]

pub mod bots;
pub mod netcode;
pub mod rules;
#[cfg(feature = "native")]
pub mod session;
#[cfg(feature = "native")]
pub mod sim;
mod timer;
#[cfg(feature = "window")]
pub mod views;
