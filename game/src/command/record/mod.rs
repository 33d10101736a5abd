//! The option that records a game.

#[cfg(feature = "window")]
mod window;

use std::path::PathBuf;

use petri::recording::RecordFile;
use petri::session::Session;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Record {
    /// Keep what you see in this file, for `petri replay`; headless, what the first bot sees
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[arg(skip)]
    file: Option<RecordFile>,
}

impl Record {
    /// Checks the path, if there is one. This comes before anything else is started.
    pub(super) fn prepare(&mut self) -> anyhow::Result<Option<RecordFile>> {
        self.file = self.record.as_deref().map(RecordFile::at).transpose()?;
        Ok(self.file.clone())
    }

    /// Records the next player that is added to `session`.
    pub(super) fn start(&self, session: &mut Session) -> anyhow::Result<()> {
        Ok(self.file.iter().try_for_each(|file| session.record(file))?)
    }
}
