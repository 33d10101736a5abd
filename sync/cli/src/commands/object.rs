//! `put` and `get`: files as objects.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use namecast::{Collection, Definition, Invite, Node, ObjectRef};
use tokio::io::BufReader;

use super::environment::Environment;
use crate::args::LinkArgs;
use crate::control::ControlRequest;
use crate::input::{self, Limit};
use crate::report::{Invitation, Object};

/// The most that is taken from a pipe or a device, which may never end. A file may be larger.
const MAX_STREAM: u64 = 16 << 30;
/// Each read of a file is a trip to another thread.
const READ_SIZE: usize = 1 << 20;

pub(super) async fn put(env: &Environment, file: &Path) -> Result<()> {
    let (content, size) = (input::open(file).await?, input::size(file));
    let (content, progress) = (BufReader::with_capacity(READ_SIZE, content), progress_bar(size)?);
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
    let (mut builder, private) =
        (env.node(LinkArgs::default()).await?, sealed_in(env, object).await?);
    if private.is_some() {
        builder = builder.author(env.home()?.author_key()?);
    }
    // It reads each piece once, and a cache would only keep it from reusing their memory.
    let node = builder.cs_packets(0).start().await?;
    node.connected().await;
    // The object's key is in its entry, which the node has for as long as this is kept.
    let _replica = match private {
        Some(definition) => Some(replica_with(&node, definition, &object).await?),
        None => None,
    };
    let progress = progress_bar(Some(object.len))?;
    let saved = node.save_object(&object, file, |done| progress.set_position(done)).await;
    progress.finish_and_clear();
    node.shutdown().await;
    saved.with_context(|| format!("cannot fetch the object into {}", file.display()))
}

/// The daemon's private collection that refers to `object`, if there is one.
async fn sealed_in(env: &Environment, object: ObjectRef) -> Result<Option<Definition>> {
    let daemon = env.daemon()?;
    if !daemon.takes_records().await? {
        return Ok(None);
    }
    let found: Option<Invitation> = daemon.all(&ControlRequest::SealedIn { object }).await?.pop();
    Ok(found.map(|it| Invite::parse(&it.invite)).transpose()?.map(|it| it.definition().clone()))
}

/// Fails unless it can open `object`, which would otherwise be saved as ciphertext.
async fn replica_with(
    node: &Node,
    definition: Definition,
    object: &ObjectRef,
) -> Result<Collection> {
    let collection = node.collection(definition).await?;
    collection.synced().await;
    collection.readable().await?;
    let is_open =
        collection.entries().iter().any(|it| it.object().is_some_and(|it| it.hash == object.hash));
    ensure!(is_open, "this collection is private, and no entry that opens here has that object");
    Ok(collection)
}

/// Shows only if standard error is a terminal.
fn progress_bar(len: Option<u64>) -> Result<ProgressBar> {
    let style =
        ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}")?;
    Ok(len.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style))
}
