//! The game through its public interface.

mod scenes;
#[cfg(feature = "window")]
mod ui;
