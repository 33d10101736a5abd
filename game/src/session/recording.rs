//! Recording one of a session's players.

#[cfg(not(target_family = "wasm"))]
use std::sync::Arc;

use super::game::Session;
use crate::netcode::Player;
#[cfg(not(target_family = "wasm"))]
use crate::recording::{RecordError, RecordFile, Writer};

/// Dropping it ends the recording. A browser makes none.
#[derive(Default)]
pub(super) struct Recording {
    #[cfg(not(target_family = "wasm"))]
    writer: Option<Arc<Writer>>,
}

#[cfg(not(target_family = "wasm"))]
impl Session {
    /// Records the next player that is added, until the session is dropped or `file` is finished.
    pub fn record(&mut self, file: &RecordFile) -> Result<(), RecordError> {
        self.recording = Recording { writer: Some(file.begin(self.definition().clone())?) };
        Ok(())
    }

    /// A sentence for the player, once its recording has stopped early. The game goes on.
    pub fn recording_error(&self) -> Option<String> {
        let error = self.recording.writer.as_ref()?.error()?;
        Some(format!("The recording has stopped: {error}."))
    }
}

#[cfg(not(target_family = "wasm"))]
impl Recording {
    /// Every player of the session passes through here before it starts.
    pub(super) fn attach(&self, mut player: Player) -> Player {
        self.writer.iter().for_each(|writer| writer.offer(&mut player));
        player
    }
}

#[cfg(not(target_family = "wasm"))]
impl Drop for Recording {
    fn drop(&mut self) {
        self.writer.iter().for_each(|writer| writer.finish());
    }
}

#[cfg(target_family = "wasm")]
impl Session {
    /// Always `None` in a browser.
    pub fn recording_error(&self) -> Option<String> {
        None
    }
}

#[cfg(target_family = "wasm")]
impl Recording {
    pub(super) fn attach(&self, player: Player) -> Player {
        player
    }
}
