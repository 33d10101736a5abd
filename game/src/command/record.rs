//! The option that records a game.

use petri::session::Session;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Record {}

impl Record {
    /// Whether it was asked for, which skips the lobby.
    #[cfg(feature = "window")]
    pub(super) fn is_chosen(&self) -> bool {
        false
    }

    /// Starts to record `session`, which has no players yet.
    pub(super) fn start(&self, _session: &mut Session, _headless: bool) -> anyhow::Result<()> {
        Ok(())
    }
}
