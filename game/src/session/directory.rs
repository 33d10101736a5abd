//! The open worlds on offer beyond a node's links. Each host is a member of one topic.

use std::collections::BTreeMap;
use std::time::Duration;

use namecast::{FeedName, Topic, TopicEvent, payload};
use tokio::sync::watch;

use super::error::SessionError;
use super::network::Network;
use crate::rules::World;

const TOPIC: &str = "petri/worlds";
/// More than anyone would read through.
const MAX_OFFERS: usize = 64;
/// Long enough for hosts to answer.
const LOOK: Duration = Duration::from_secs(2);

/// A live list of the worlds that hosts offer.
#[derive(Debug)]
pub struct Directory(watch::Receiver<BTreeMap<FeedName, World>>);

impl Directory {
    /// Starts asking. It stops when it is dropped.
    pub fn ask(network: &Network) -> Result<Self, SessionError> {
        let mut topic = network.runtime.block_on(network.node.listen_to(TOPIC))?;
        let (offers, list) = watch::channel(BTreeMap::new());
        network.runtime.spawn(async move {
            while let Some(event) = tokio::select! {
                event = topic.next() => event,
                () = offers.closed() => None,
            } {
                offers.send_modify(|offers| apply(offers, event));
            }
        });
        Ok(Self(list))
    }

    /// The world of each host.
    pub fn worlds(&self) -> Vec<World> {
        self.0.borrow().values().cloned().collect()
    }
}

/// Logs a hint if, shortly after the link is made, hosts offer worlds but not `own`.
pub(super) fn mention_others(network: &Network, own: World) -> Result<(), SessionError> {
    let (directory, node) = (Directory::ask(network)?, network.node.clone());
    network.runtime.spawn(async move {
        node.connected().await;
        tokio::time::sleep(LOOK).await;
        let worlds = directory.worlds();
        if let Some(World { name, .. }) = worlds.first().filter(|_| !worlds.contains(&own)) {
            tracing::warn!("a host there plays in another world; to meet it, add --world {name:?}");
        }
    });
    Ok(())
}

/// Offers `world` for as long as the returned membership is kept.
pub(super) fn offer(network: &Network, world: &World) -> Result<Topic, SessionError> {
    let topic = network.runtime.block_on(network.node.join(TOPIC))?;
    topic.set(payload::encode(world))?;
    Ok(topic)
}

fn apply(offers: &mut BTreeMap<FeedName, World>, event: TopicEvent) {
    match event {
        TopicEvent::Update(update) if offers.len() < MAX_OFFERS => {
            let world = payload::decode::<World>(&update.value).ok();
            let playable = world.filter(|world| world.gate.is_none() && world.check().is_ok());
            offers.extend(playable.map(|world| (update.feed, world)));
        }
        TopicEvent::Left(feed) => drop(offers.remove(&feed)),
        _ => {}
    }
}
