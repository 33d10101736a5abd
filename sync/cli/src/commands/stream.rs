//! Printing a stream of results, until `--count` or `--timeout` ends it.

use std::fmt::Display;

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::environment::Environment;
use crate::args::Until;
use crate::control::ControlRequest;
use crate::output;

/// Prints the rows that answer `request`, each on a line.
pub(super) async fn relay<T>(
    env: &Environment,
    request: &ControlRequest,
    until: Until,
) -> Result<()>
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
    limited(
        until,
        |printed| until.count.is_none_or(|count| printed < count),
        async || step().await.map(Some),
    )
    .await
}

/// As [`repeat`], for a daemon that counts by itself. `step` gives `None` at the end.
pub(super) async fn until_end(
    until: Until,
    step: impl AsyncFnMut() -> Result<Option<u64>>,
) -> Result<()> {
    limited(until, |_| true, step).await
}

async fn limited(
    until: Until,
    wants_more: impl Fn(u64) -> bool,
    mut step: impl AsyncFnMut() -> Result<Option<u64>>,
) -> Result<()> {
    let mut printed = 0;
    let all = output::while_open(async {
        while wants_more(printed)
            && let Some(results) = step().await?
        {
            printed += results;
        }
        Ok(())
    });
    let Some(timeout) = until.timeout else { return all.await };
    let outcome = tokio::time::timeout(timeout, all).await;
    outcome.unwrap_or_else(|_| {
        let wanted = until.count.map(|count| format!(" of {count}")).unwrap_or_default();
        Err(anyhow!("timed out after {timeout:?}, with {printed}{wanted} received"))
    })
}
