//! The open worlds on offer beyond a node's links. Each host is a member of one topic.

use std::collections::BTreeMap;

use namecast::{FeedName, Topic, TopicEvent, payload};
use tokio::sync::watch;

use super::error::SessionError;
use super::network::Network;
use crate::rules::World;

const TOPIC: &str = "petri/worlds";
/// More than anyone would read through.
const MAX_OFFERS: usize = 64;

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
