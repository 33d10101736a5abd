//! A node that lives as long as its command.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use namecast::{LinkError, MAX_LARGE_VALUE, Node, Peer, PeerState};

use super::environment::Environment;
use super::key;
use crate::args::LinkArgs;
use crate::input::Limit;
use crate::signal;

pub(super) const VALUE_LIMIT: Limit = Limit(MAX_LARGE_VALUE as u64);

/// Runs `job` on a node that signs with the stored `key`, or a fresh one. When the job ends or the
/// user interrupts it, the node says goodbye to its peers.
pub(super) async fn with_node(
    env: &Environment,
    links: LinkArgs,
    key: Option<&str>,
    job: impl AsyncFnOnce(&Node) -> Result<()>,
) -> Result<()> {
    let mut builder = env.node(links).await?;
    if let Some(name) = key {
        builder = builder.author(key::find(&env.home()?, name)?);
    }
    let (node, stop) = (builder.start().await?, signal::stop()?);
    let outcome = tokio::select! {
        outcome = job(&node) => check_admitted(&node).and(outcome),
        () = stop => Ok(()),
    };
    node.shutdown().await;
    outcome
}

/// A link that was refused carried nothing, whatever the job made of the silence.
fn check_admitted(node: &Node) -> Result<()> {
    let refusal = |peer: &Peer| match &peer.state {
        PeerState::Failed { reason: reason @ LinkError::Refused } => Some(reason.to_string()),
        _ => node.refusal(peer).map(|refusal| refusal.to_string()),
    };
    let describe = |peer: &Peer| Some(format!("{}: {}", peer.address, refusal(peer)?));
    let peers = node.peers();
    match peers.iter().map(describe).collect::<Option<Vec<_>>>() {
        Some(all) if !all.is_empty() && node.listeners().is_empty() => bail!("{}", all.join("; ")),
        _ => Ok(()),
    }
}

/// Waits for a link, and says why there is none after `timeout`.
pub(super) async fn linked(node: &Node, timeout: Option<Duration>) -> Result<()> {
    let timeout = timeout.unwrap_or(Duration::MAX);
    let linked = tokio::time::timeout(timeout, node.connected()).await;
    linked.map_err(|_| anyhow!("timed out after {timeout:?} without a link{}", failures(node)))
}

/// Why its peers are down, to follow a message.
pub(super) fn failures(node: &Node) -> String {
    let failures = node.peers().into_iter().filter_map(|peer| match peer.state {
        PeerState::Failed { reason } => Some(format!("; {}: {reason}", peer.address)),
        _ => None,
    });
    failures.collect()
}
