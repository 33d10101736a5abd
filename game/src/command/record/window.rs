//! Recording in a window, where Ctrl-C and SIGTERM would otherwise cut the file off.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, process, thread};

use petri::recording::RecordFile;
use petri::views::{self, Client};
use tokio::runtime;
use tracing::warn;

use super::Record;
use crate::command::headless::asked_to_stop;

/// How long a window gets to close after a signal. One that draws no frames never would.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

impl Record {
    /// Shows `client` until its window is closed, and records the games that its lobby starts.
    pub(in crate::command) fn open_window(&self, client: Client) -> eframe::Result {
        let Some(file) = self.file.clone() else { return views::open_window(client) };
        let stop =
            watch_signals(file.clone()).map_err(|it| eframe::Error::AppCreation(it.into()))?;
        views::replay::open_window_until(client.with_recording(file), stop)
    }
}

/// The flag that a signal sets. To exit at once would unload OpenGL in the middle of a frame.
fn watch_signals(file: RecordFile) -> io::Result<Arc<AtomicBool>> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let stop = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&stop);
    thread::Builder::new().name("signals".to_owned()).spawn(move || {
        if let Err(error) = runtime.block_on(asked_to_stop()) {
            return warn!("a signal will leave the recording cut off: {error}");
        }
        flag.store(true, Ordering::Relaxed);
        thread::sleep(CLOSE_TIMEOUT);
        process::exit(file.finish().is_err().into());
    })?;
    Ok(stop)
}
