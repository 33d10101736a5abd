//! This player's key, feed and clock, and the writing of its entries.

use std::sync::Arc;

use namecast::{Context, FeedName, Instant, Keypair, PublicKey, SliceHash};

use crate::netcode::tap::Tap;
use crate::netcode::wire::{Card, FeedKind, Message, Namespace, Origin, PlayerId, Profile};

/// The player that runs here. All but its colour is fixed when its node starts it.
#[derive(Debug)]
pub(crate) struct Local {
    pub world: Arc<Namespace>,
    pub key: PublicKey,
    pub id: PlayerId,
    pub card: Card,
    pub capacity: u8,
    /// Its snapshots.
    pub feed: FeedName,
    /// The world's collection.
    pub board: SliceHash,
    /// When its tick 0 was.
    pub began: Instant,
    pub tap: Tap,
}

#[derive(Debug, Default)]
pub(crate) struct PlayerConfig {
    pub profile: Profile,
    pub gate: Option<Keypair>,
    pub capacity: u8,
    /// It takes another colour when a life starts, if someone else has its own.
    pub changes_colour: bool,
    pub party: Option<String>,
    pub tap: Tap,
}

impl Local {
    pub(crate) fn start(
        cx: &mut Context<'_>,
        world: Arc<Namespace>,
        config: &PlayerConfig,
    ) -> Self {
        let (key, feed) = (cx.key().public(), cx.create_feed(&world.path(FeedKind::Snapshots)));
        let card = Card {
            run: feed.run(),
            node: PlayerId::of(&cx.node()),
            profile: world.in_team_colour(PlayerId::of(&key), config.profile.clone()),
            pass: config.gate.as_ref().map(|gate| world.pass(gate, &key)),
        };
        let (id, board, capacity) = (PlayerId::of(&key), cx.join(world.board()), config.capacity);
        Self {
            world,
            key,
            id,
            card,
            capacity,
            feed,
            board,
            began: cx.now(),
            tap: config.tap.clone(),
        }
    }

    /// The player's clock at `now`, in ticks.
    pub(crate) fn ticks(&self, now: Instant) -> f64 {
        (now - self.began).as_micros() as f64 / self.world.rules.tick().as_micros() as f64
    }

    /// When `tick` is.
    pub(crate) fn time_of(&self, tick: u64) -> Instant {
        let tick_micros = self.world.rules.tick().as_micros() as u64;
        Instant::from_micros(self.began.as_micros() + tick * tick_micros)
    }

    /// Writes one of the player's entries. A full collection refuses it, and the game goes on.
    pub(crate) fn put(
        &self,
        cx: &mut Context<'_>,
        slice: SliceHash,
        path: &str,
        value: &impl Message,
    ) {
        let value = self.world.seal(Origin::Entry(self.key, path), value);
        if let Err(error) = cx.put(slice, path, value) {
            tracing::debug!(%error, path, "an entry was not written");
        }
    }
}

/// Removes one of the player's entries, or leaves it to expire.
pub(crate) fn remove(cx: &mut Context<'_>, slice: SliceHash, path: &str) {
    if let Err(error) = cx.remove(slice, path) {
        tracing::debug!(%error, path, "an entry was not removed");
    }
}
