//! Playing a recording, or only checking it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use namecast::payload::NeedsNewer;
use petri::netcode::replay::{Replay, Verdict};
use tracing::{info, warn};

use super::output;

const EXAMPLES: &str = "\
Examples:
  petri --record game.petri --fill 30         record a game
  petri replay game.petri                     watch it
  petri replay game.petri --headless --json   check it, and print `verified` and `rejected`

The exit code is 0 if nothing is rejected, even in a file that is cut off, and otherwise 1.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Options {
    /// A file that `petri --record` wrote
    file: PathBuf,
    /// Open no window: check the whole file, and print a report. --json implies it
    #[arg(long)]
    headless: bool,
}

impl Options {
    pub(super) fn run(&self, json: bool) -> anyhow::Result<()> {
        let name = self.file.display();
        let replay = open(&self.file).with_context(|| format!("cannot replay {name}"))?;
        let verdict = if self.headless || json {
            let verdict = replay.verify();
            output::print(&verdict, json)?;
            verdict
        } else {
            in_window(replay)?
        };
        judge(&verdict).with_context(|| format!("{name} does not verify"))
    }
}

fn open(path: &Path) -> anyhow::Result<Replay> {
    // Opening a pipe would wait for a writer, and then it could not seek.
    ensure!(fs::metadata(path)?.is_file(), "it is not a regular file");
    Ok(Replay::open(File::open(path)?)?)
}

/// Says what is missing, and fails if anything was rejected.
fn judge(verdict: &Verdict) -> anyhow::Result<()> {
    if verdict.cut_off {
        info!("the recording is cut off after {:.1} s", verdict.seconds);
    }
    if verdict.unreadable > 0 {
        warn!("{} packets were skipped: {}", verdict.unreadable, NeedsNewer::default());
    }
    let Some(first) = &verdict.first_fault else { return Ok(()) };
    let (count, seconds, offset) = (verdict.rejected, first.seconds, first.offset);
    bail!("{count} rejected, the first at {seconds:.1} s (byte {offset}): {}", first.reason)
}

/// Returns what had been found when the window was closed.
#[cfg(feature = "window")]
fn in_window(replay: Replay) -> anyhow::Result<Verdict> {
    use petri::views::PreferenceFile;

    petri::views::replay::watch(replay, PreferenceFile::of_user()).map_err(|error| {
        anyhow::anyhow!("cannot open a window ({error}); without a display, use --headless")
    })
}

#[cfg(not(feature = "window"))]
fn in_window(_: Replay) -> anyhow::Result<Verdict> {
    bail!("this petri was built without the `window` feature; use --headless")
}
