//! `put` and `get`: files as objects.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use namecast::ObjectRef;

use super::environment::Environment;
use crate::args::LinkArgs;
use crate::control::ControlRequest;
use crate::input::{self, Limit};
use crate::report::Object;

/// The most that is taken from a pipe or a device, which may never end. A file may be larger.
const MAX_STREAM: u64 = 16 << 30;

pub(super) async fn put(env: &Environment, file: &Path) -> Result<()> {
    let (content, size) = (input::open(file).await?, input::size(file));
    let progress = progress_bar(size)?;
    let limit = Limit(MAX_STREAM.max(size.unwrap_or(0)));
    let object: Object = env
        .daemon()?
        .upload(&ControlRequest::PutObject, progress.wrap_async_read(content), limit)
        .await?;
    progress.finish_and_clear();
    env.output.line(&object)
}

/// The command fetches for itself, so that the daemon never writes a file on another's behalf.
pub(super) async fn get(env: &Environment, object: ObjectRef, file: &Path) -> Result<()> {
    ensure!(file != "-", "an object is saved to a file, so that it can be resumed; name one");
    let node = env.node(LinkArgs::default()).await?.start().await?;
    node.connected().await;
    let progress = progress_bar(Some(object.len))?;
    let saved = node.save_object(&object, file, |done| progress.set_position(done)).await;
    progress.finish_and_clear();
    node.shutdown().await;
    saved.with_context(|| format!("cannot fetch the object into {}", file.display()))
}

/// Shows only if standard error is a terminal.
fn progress_bar(len: Option<u64>) -> Result<ProgressBar> {
    let style =
        ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}")?;
    Ok(len.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style))
}
