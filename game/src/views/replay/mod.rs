//! The windows in which a recording is made and watched.

mod checker;
mod closing;
mod panels;
#[cfg(test)]
mod tests;
mod timeline;
mod viewer;

use self::checker::Checker;
pub use self::closing::open_window_until;
use self::viewer::Viewer;
use super::preference_file::PreferenceFile;
use crate::netcode::replay::{Replay, Verdict};

/// Plays `replay` in a window, and checks it meanwhile. Returns what had been found when the window
/// was closed.
pub fn watch(replay: Replay, preferences: PreferenceFile) -> eframe::Result<Verdict> {
    let checker = Checker::start(&replay).map_err(|it| eframe::Error::AppCreation(it.into()))?;
    super::client::run_window("Petri replay", Viewer::new(replay, checker.clone(), preferences))?;
    Ok(checker.so_far().verdict)
}
