//! The option that records a game.

use petri::session::Session;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Record {}

impl Record {
    /// Shows `client` until its window is closed.
    #[cfg(feature = "window")]
    pub(super) fn open_window(&self, client: petri::views::Client) -> eframe::Result {
        petri::views::open_window(client)
    }

    /// Records the next player that is added to `session`.
    pub(super) fn start(&self, _session: &mut Session) -> anyhow::Result<()> {
        Ok(())
    }
}
