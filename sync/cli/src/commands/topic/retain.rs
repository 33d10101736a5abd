//! `pub --retain`: storing each topic's last value, however fast the values come.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::Result;
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use namecast::Node;
use tokio::sync::mpsc;

/// The most topics that are being stored at once. A topic's first value waits a second, to learn
/// that no relay has an earlier one.
const WINDOW: usize = 256;

/// Ends once `values` has, and the last value of each topic is stored.
pub(super) async fn run(node: &Node, mut values: mpsc::Receiver<(String, Bytes)>) -> Result<()> {
    // Each topic's newest value that is not yet on its way, and whose turn is next.
    let mut waiting = BTreeMap::<String, Bytes>::new();
    let mut turns = VecDeque::<String>::new();
    let (mut busy, mut storing) = (BTreeSet::<String>::new(), FuturesUnordered::new());
    loop {
        tokio::select! {
            // Thousands of new topics at once would queue on the link until a value timed out.
            Some((topic, value)) = values.recv(), if turns.is_empty() => {
                if waiting.insert(topic.clone(), value).is_none() && !busy.contains(&topic) {
                    turns.push_back(topic);
                }
            }
            Some::<Result<String>>(stored) = storing.next() => {
                let topic = stored?;
                busy.remove(&topic);
                turns.extend(waiting.contains_key(&topic).then_some(topic));
            }
            else => return Ok(()),
        }
        while busy.len() < WINDOW
            && let Some((topic, value)) = turns.pop_front().and_then(|it| waiting.remove_entry(&it))
        {
            busy.insert(topic.clone());
            storing.push(store(node, topic, value));
        }
    }
}

async fn store(node: &Node, topic: String, value: Bytes) -> Result<String> {
    node.connected().await;
    node.retain(&topic, value).await?;
    Ok(topic)
}
