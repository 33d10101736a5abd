//! Copies of the signed packets that a player takes in and sends, for a recording.

// Only a native build records.
#![cfg_attr(not(feature = "native"), allow(dead_code))]

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{SyncSender, TrySendError};

use namecast::{Bytes, Instant, Keypair, PublicKey, Update};
use serde::{Deserialize, Serialize};

use crate::netcode::wire::{Card, Item, PlayerId, Position, Profile, RegionState};
use crate::rules::{Mass, Region};

/// Where the copies go, if anywhere. It never waits: what finds the queue full is dropped.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tap(Option<Arc<Queue>>);

#[derive(Debug)]
struct Queue {
    sender: SyncSender<(Instant, Tapped)>,
    dropped: Arc<AtomicU64>,
    /// The second in which the last overview was sent.
    last_overview: AtomicU64,
}

/// One thing that a player passes on.
#[derive(Debug)]
pub(crate) enum Tapped {
    /// It has started under this key. Nothing comes before this.
    Start(Keypair),
    Packet(Bytes),
    Profile(PlayerId, Profile),
    Tick(Tick),
    Overview(Overview),
    /// What lies in a region that has no keeper to sign for it.
    Unkept(Region, RegionState),
}

/// What a player has decided in a tick.
#[derive(Debug)]
pub(crate) struct Tick {
    /// In order.
    pub followed: Vec<PlayerId>,
    /// What it has just run over.
    pub claimed: Vec<Item>,
    pub spectated: Option<PlayerId>,
}

/// What a player has read on the board.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Overview {
    pub leaders: Vec<(PlayerId, Mass, Position)>,
    /// The winner of the round that has just ended.
    pub winner: Option<(PlayerId, Profile, Mass)>,
}

impl Tap {
    /// A tap that counts in `dropped` what `sender` has no room for.
    pub(crate) fn to(sender: SyncSender<(Instant, Tapped)>, dropped: Arc<AtomicU64>) -> Self {
        Self(Some(Arc::new(Queue { sender, dropped, last_overview: AtomicU64::default() })))
    }

    /// A snapshot or a region's state, this player's own or another's, before any check of the rules.
    pub(crate) fn update(&self, now: Instant, update: &Update) {
        self.send(now, || Tapped::Packet(update.packet.clone()));
    }

    /// The card of this player, or of one that a roster, the board or its party has listed.
    pub(crate) fn card(&self, now: Instant, key: PublicKey, card: &Card) {
        self.send(now, || Tapped::Profile(PlayerId::of(&key), card.profile.clone()));
    }

    /// Calls `make` only if a recording is under way.
    pub(crate) fn send(&self, now: Instant, make: impl FnOnce() -> Tapped) {
        if let Some(queue) = self.queue()
            && let Err(TrySendError::Full(_)) = queue.sender.try_send((now, make()))
        {
            tracing::debug!("not recorded: the queue is full");
            queue.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// True once a second, while a recording is under way.
    pub(crate) fn wants_overview(&self, now: Instant) -> bool {
        let second = now.as_micros() / 1_000_000;
        self.queue().is_some_and(|it| it.last_overview.swap(second, Ordering::Relaxed) != second)
    }

    /// The constant keeps all of this out of a browser's download.
    fn queue(&self) -> Option<&Queue> {
        self.0.as_deref().filter(|_| cfg!(feature = "native"))
    }
}
