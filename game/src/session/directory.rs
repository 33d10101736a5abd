//! The open worlds on offer beyond a node's links. Each host is a member of one topic.

use std::collections::BTreeMap;

use namecast::payload::NeedsNewer;
use namecast::{FeedName, Topic, TopicEvent};
use tokio::sync::watch;
use tracing::debug;

use super::error::SessionError;
use super::network::Network;
use crate::rules::{World, WorldDefinition};

const TOPIC: &str = "petri/worlds";
/// More than anyone would read through.
const MAX_OFFERS: usize = 64;

/// A live list of the worlds that hosts offer.
#[derive(Debug)]
pub struct Directory(watch::Receiver<Offers>);

type Offers = BTreeMap<FeedName, Result<WorldDefinition, NeedsNewer>>;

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

    /// The world for a player who names none: the default, unless the peers that `network` dials
    /// offer only others. It waits up to 2 s for a link, and then half a second for the offers.
    #[cfg(not(target_family = "wasm"))]
    pub fn world_to_meet_in(network: &Network) -> Result<WorldDefinition, SessionError> {
        use std::time::Duration;

        use tokio::time::timeout;

        let default = super::definition_called(super::DEFAULT_WORLD);
        if network.reach().peers.is_empty() {
            return Ok(default);
        }
        let mut directory = Self::ask(network)?;
        network.runtime.block_on(async {
            if timeout(Duration::from_secs(2), network.node.connected()).await.is_ok() {
                let has_default =
                    |offers: &Offers| offers.values().flatten().any(|it| *it == default);
                _ = timeout(Duration::from_millis(500), directory.0.wait_for(has_default)).await;
            }
        });
        let offered = directory.offers().into_iter().flatten();
        Ok(offered.min_by_key(|world| *world != default).unwrap_or(default))
    }

    /// The world of each host, unless it has extensions.
    pub fn worlds(&self) -> Vec<World> {
        let plain = self.offers().into_iter().flatten().filter(|it| !it.is_extended());
        plain.map(|it| it.world().clone()).collect()
    }

    /// The world of each host, or why this version cannot play it.
    pub fn offers(&self) -> Vec<Result<WorldDefinition, NeedsNewer>> {
        self.0.borrow().values().cloned().collect()
    }
}

/// Logs a hint if, shortly after the link is made, hosts offer worlds but not `own`.
#[cfg(not(target_family = "wasm"))]
pub(super) fn mention_others(network: &Network, own: WorldDefinition) -> Result<(), SessionError> {
    use tracing::warn;

    /// Long enough for hosts to answer.
    const ANSWER_TIME: std::time::Duration = std::time::Duration::from_secs(2);

    let (directory, node) = (Directory::ask(network)?, network.node.clone());
    network.runtime.spawn(async move {
        node.connected().await;
        tokio::time::sleep(ANSWER_TIME).await;
        let offers = directory.offers();
        match offers.first().filter(|_| !offers.contains(&Ok(own))) {
            Some(Ok(other))
                if *other != super::definition_called(&other.world().name)
                    && other.is_extended() =>
            {
                warn!("a host there plays in another world; to meet it, use its invite");
            }
            Some(Ok(other)) => {
                let name = &other.world().name;
                warn!("a host there plays in another world; to meet it, add --world {name:?}");
            }
            Some(Err(error)) => warn!("a host there plays in another world: {error}"),
            None => {}
        }
    });
    Ok(())
}

/// Offers `world` for as long as the returned membership is kept.
pub(super) fn offer(network: &Network, world: &WorldDefinition) -> Result<Topic, SessionError> {
    let topic = network.runtime.block_on(network.node.join(TOPIC))?;
    topic.set(world.to_bytes())?;
    Ok(topic)
}

fn apply(offers: &mut Offers, event: TopicEvent) {
    match event {
        TopicEvent::Update(update) => match read(&update.value) {
            Some(offer) if offers.len() < MAX_OFFERS => drop(offers.insert(update.feed, offer)),
            Some(_) => debug!(host = %update.author(), "not listed: too many worlds are offered"),
            None => debug!(host = %update.author(), "not listed: the world is private or invalid"),
        },
        TopicEvent::Left(feed) => drop(offers.remove(&feed)),
        _ => {}
    }
}

/// The offer in `value`, unless it is malformed, private or unplayable in any version.
fn read(value: &[u8]) -> Option<Result<WorldDefinition, NeedsNewer>> {
    let world = WorldDefinition::from_bytes(value).ok().filter(|it| it.world().gate.is_none())?;
    match world.check() {
        Ok(()) => Some(Ok(world)),
        Err(error) => error.needs_newer().map(Err),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_versions_world_is_listed_as_it_came_or_as_needing_that_version() {
        let plain = WorldDefinition::from(World::default()).to_bytes();
        let [skippable, critical] = [b"\x80\x00", b"\x81\x00"].map(|it| [&plain[..], it].concat());
        let listed = |value| read(value).map(|offer| offer.map(|world| world.to_bytes()));
        assert_eq!(listed(&skippable), Some(Ok(skippable.clone())));
        assert_eq!(listed(&critical), Some(Err(NeedsNewer::default())));
        assert_eq!(listed(&plain), Some(Ok(plain.clone())));
        assert_eq!(listed(&plain[1..]), None);
    }
}
