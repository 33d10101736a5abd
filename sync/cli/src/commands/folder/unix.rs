//! Asks the daemon for a push or a pull, and shows how it goes.

use std::fs;

use anyhow::{Context, Result, ensure};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use namecast::folder::{Event, Summary};
use serde_json::json;

use crate::args::FolderCommand;
use crate::commands::environment::Environment;
use crate::control::ControlRequest;
use crate::daemon::folder::{Direction, FolderRequest, Place, Update};
use crate::output::{self, Output, note};

struct Screen {
    output: Output,
    direction: Direction,
    /// Whether each file is named. Until a watch is up to date, there may be thousands.
    names_files: bool,
    skipped: u64,
}

pub(in crate::commands) async fn run(env: &Environment, command: FolderCommand) -> Result<()> {
    let (dir, name, watch, direction) = match command {
        FolderCommand::Push { dir, name, watch, wait } => {
            fs::read_dir(&dir).with_context(|| {
                format!("cannot push {}; the order is `folder push DIR NAME`", dir.display())
            })?;
            (dir, name, watch, Direction::Push { wait })
        }
        FolderCommand::Pull { name, dir, watch, delete } => {
            (dir, name, watch, Direction::Pull { delete })
        }
    };
    let request = FolderRequest { place: Place::of(&dir)?, name, watch, direction };
    let mut updates = env.daemon()?.stream::<Update>(&ControlRequest::Folder(request)).await?;
    let mut screen = Screen { output: env.output, direction, names_files: false, skipped: 0 };
    let bar = progress_bar()?;
    let show = async {
        while let Some(update) = updates.next().await? {
            screen.show(update, &bar)?;
        }
        anyhow::Ok(())
    };
    let shown = show.await;
    bar.finish_and_clear();
    match shown {
        // A closed pipe ends a watch as it should, but cuts anything else short.
        Err(error) if error.is::<output::Closed>() && !watch => {
            anyhow::bail!("stopped, because the output was closed; run it again to go on")
        }
        shown => shown?,
    }
    let skipped = screen.skipped;
    ensure!(skipped == 0, "left out {}; the rest is done", count(skipped, "path"));
    Ok(())
}

impl Screen {
    fn show(&mut self, update: Update, bar: &ProgressBar) -> Result<()> {
        match update {
            Update::Progress { total: 0, .. } => {
                bar.finish_and_clear();
                Ok(())
            }
            Update::Progress { done, total } => {
                bar.set_length(total);
                if bar.is_finished() {
                    bar.reset();
                }
                bar.set_position(done);
                Ok(())
            }
            Update::Events(events) => {
                bar.suspend(|| events.iter().try_for_each(|it| self.event(it)))
            }
            Update::Created { name } => {
                let text =
                    format!("made the public collection {name}: anyone can read and write it");
                self.output.lines(&json!({ "event": "created", "name": name }), [text])
            }
            Update::Unanswered => {
                note("no other replica has answered, so this is only what this daemon holds");
                Ok(())
            }
            Update::Replicated => {
                let text = "another replica has it all".to_owned();
                self.output.lines(&json!({ "event": "replicated" }), [text])
            }
        }
    }

    fn event(&mut self, event: &Event) -> Result<()> {
        let text = match event {
            Event::Changed { path, .. } if self.names_files => Some(format!("changed   {path}")),
            Event::Removed { path, .. } => Some(format!("removed   {path}")),
            Event::Conflict { path, copy: Some(copy), .. } => {
                Some(format!("conflict  {path}: the other version is now {copy}"))
            }
            Event::Conflict { path, .. } => {
                Some(format!("conflict  {path}: another author changed it too; a pull keeps both"))
            }
            Event::Skipped { path, reason, .. } => Some(format!("skipped   {path}: {reason}")),
            Event::Done(summary) => {
                (self.names_files, self.skipped) = (true, summary.skipped);
                Some(self.sum_up(summary))
            }
            _ => None,
        };
        self.output.lines(event, text)
    }

    fn sum_up(&self, summary: &Summary) -> String {
        let verb =
            if matches!(self.direction, Direction::Push { .. }) { "pushed" } else { "pulled" };
        let (files, size) = (count(summary.files, "file"), HumanBytes(summary.bytes));
        let mut text = format!("{verb} {} of {files} ({size})", summary.changed);
        let mut add = |number, part: String| text.extend((number > 0).then(|| format!(", {part}")));
        add(summary.removed, format!("removed {}", summary.removed));
        add(summary.conflicts, count(summary.conflicts, "conflict"));
        add(summary.skipped, format!("skipped {}", summary.skipped));
        add(summary.undeleted, format!("kept {} that --delete would remove", summary.undeleted));
        text
    }
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Shows only if standard error is a terminal, and only while there are bytes to carry.
fn progress_bar() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {eta}")?;
    let bar = ProgressBar::no_length().with_style(style);
    bar.finish_and_clear();
    Ok(bar)
}
