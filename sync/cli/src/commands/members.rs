//! The members of a topic, whose feeds `peek` and `why` ask for when given a topic.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use namecast::{FeedName, TopicEvent};

use super::environment::Environment;
use crate::args::LinkArgs;
use crate::report::{Diagnosis, Peer, Verdict};

/// The feed of each member that is found within `timeout`, and whether it has a value yet.
pub(super) async fn find(
    env: &Environment,
    topic: &str,
    timeout: Duration,
) -> Result<BTreeMap<FeedName, bool>> {
    let node = env.node(LinkArgs::default()).await?.start().await?;
    let mut topic = node.listen_to(topic).await?;
    let mut members = BTreeMap::new();
    let listen = async {
        loop {
            match topic.next().await {
                Some(TopicEvent::Joined(feed)) => members.insert(feed, false),
                Some(TopicEvent::Update(update)) => members.insert(update.feed, true),
                Some(TopicEvent::Left(feed)) => members.remove(&feed),
                Some(TopicEvent::Synced { .. }) | None => return,
            };
        }
    };
    // A dead member delays `Synced` until it times out. The living ones are known before that.
    _ = tokio::time::timeout(timeout, listen).await;
    node.shutdown().await;
    Ok(members)
}

/// Why a topic has no members.
pub(super) async fn explain_none(env: &Environment, topic: &str) -> Result<Diagnosis> {
    let peers = env.status().await?.peers;
    let down: Vec<_> = peers.iter().filter(|peer| !peer.up).map(Peer::describe).collect();
    Ok(if down.is_empty() {
        let text = format!(
            "no route: no member of this topic has answered; check its spelling, start \
             `namecast pub {topic}`, or link to a node that has one with --peer"
        );
        Diagnosis::unasked(topic, Verdict::NoRoute, text)
    } else {
        let text =
            format!("link down: no member of this topic has answered, and {}", down.join("; "));
        Diagnosis::unasked(topic, Verdict::LinkDown, text)
    })
}

pub(super) fn explain_silent(feed: &FeedName) -> Diagnosis {
    let text = "silent producer: this member is there, and has not published a value yet";
    Diagnosis::unasked(feed.name(), Verdict::SilentProducer, text.to_owned())
}
