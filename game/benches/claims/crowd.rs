//! Walkers in one keeper's region, on real nodes behind a relay.

use std::time::Duration;

use namecast::{AppHandle, Node, generate_key};
use petri::bots::{Bot, Kind};
use petri::netcode::{Player, Spawn};
use petri::rules::{Extent, World};
use tokio::time::sleep;

const ARRIVAL: Duration = Duration::from_millis(100);
/// The first bot's time to take the region, before any other could.
const HEAD_START: Duration = Duration::from_secs(2);

pub(crate) struct Crowd {
    pub(crate) relay: Node,
    /// The first has a node to itself.
    pub(crate) bots: Vec<(AppHandle<Bot>, Node)>,
}

impl Crowd {
    pub(crate) async fn start() -> anyhow::Result<Self> {
        let relay = Node::builder().listen("127.0.0.1:0").start().await?;
        let mut crowd = Self { relay, bots: Vec::new() };
        crowd.grow_to(1, 1).await?;
        sleep(HEAD_START).await;
        Ok(crowd)
    }

    pub(crate) async fn new_node(&self) -> anyhow::Result<Node> {
        Ok(Node::builder().peer(&self.relay.listeners()[0]).direct(false).start().await?)
    }

    /// Adds bots, `per_node` to each new node.
    pub(crate) async fn grow_to(&mut self, count: usize, per_node: usize) -> anyhow::Result<()> {
        while self.bots.len() < count {
            let node = self.new_node().await?;
            for number in (self.bots.len()..count).take(per_node) {
                let player = Player::new(world(), Bot::profile(number))?.with_journal();
                let bot = Bot::new(player, Kind::Walker, Spawn::Anywhere, number as u64);
                self.bots.push((node.spawn(generate_key(), bot)?, node.clone()));
                sleep(ARRIVAL).await;
            }
        }
        Ok(())
    }
}

/// The default world's area as a single region, at the published experiment's tick rate.
fn world() -> World {
    let mut world =
        World { region_size: 7500, extent: Extent::Bounded(1), ..World::named("claims") };
    world.rules.tick_rate = 30;
    world
}
