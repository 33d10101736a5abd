//! The game through its public interface.

#[cfg(feature = "native")]
mod replay;
mod scenes;
#[cfg(feature = "window")]
mod ui;
