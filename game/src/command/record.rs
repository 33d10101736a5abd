//! The option that records a game.

use std::path::PathBuf;
use std::{io, process, thread};

use petri::recording::RecordFile;
use petri::session::Session;
use tokio::runtime;
use tracing::warn;

use super::headless::asked_to_stop;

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

    /// Makes `client` record the games that are chosen in its lobby.
    #[cfg(feature = "window")]
    pub(super) fn open_window(&self, client: petri::views::Client) -> eframe::Result {
        petri::views::open_window(client)
    }

    /// Records the next player that is added to `session`.
    pub(super) fn start(&self, session: &mut Session) -> anyhow::Result<()> {
        Ok(self.file.iter().try_for_each(|file| session.record(file))?)
    }
}

/// Ctrl-C and SIGTERM end a window's process on the spot. This writes the end of `file` first.
pub(super) fn finish_on_signal(file: RecordFile) -> io::Result<()> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let wait = move || match runtime.block_on(asked_to_stop()) {
        Ok(()) => process::exit(file.finish().is_err().into()),
        Err(error) => warn!("a signal will leave the recording cut off: {error}"),
    };
    thread::Builder::new().name("signals".to_owned()).spawn(wait).map(drop)
}
