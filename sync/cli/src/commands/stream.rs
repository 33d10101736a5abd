//! Streams in and out of a command: files that may be standard input, and results without end.

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::environment::Environment;
use crate::args::Until;
use crate::control::Request;

/// Opens `path`, or standard input for `-`.
pub(super) async fn open(path: &Path) -> Result<Box<dyn AsyncRead + Unpin>> {
    if path == "-" {
        return Ok(Box::new(tokio::io::stdin()));
    }
    Ok(Box::new(tokio::fs::File::open(path).await.with_context(|| unreadable(path))?))
}

/// Reads all of `path`, or of standard input for `-`.
pub(super) async fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path).await?.read_to_end(&mut bytes).await.with_context(|| unreadable(path))?;
    Ok(bytes)
}

fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// Prints the rows that answer `request`, each on a line.
pub(super) async fn relay<T>(env: &Environment, request: &Request, until: Until) -> Result<()>
where
    T: DeserializeOwned + Serialize + Display,
{
    let mut rows = env.daemon()?.stream::<T>(request).await?;
    let step = async || {
        env.output.line(&rows.next().await?.context("the daemon ended the stream")?)?;
        Ok(1)
    };
    repeat(until, step).await
}

/// Repeats `step`, which says how many results it printed, until there are enough or time is up.
pub(super) async fn repeat(until: Until, mut step: impl AsyncFnMut() -> Result<u64>) -> Result<()> {
    let mut printed = 0;
    let all = async {
        while until.count.is_none_or(|count| printed < count) {
            printed += step().await?;
        }
        Ok(())
    };
    let Some(timeout) = until.timeout else { return all.await };
    let outcome = tokio::time::timeout(timeout, all).await;
    outcome.unwrap_or_else(|_| {
        let wanted = until.count.map(|count| format!(" of {count}")).unwrap_or_default();
        Err(anyhow!("timed out after {timeout:?}, with {printed}{wanted} received"))
    })
}
