//! Friends who start their lives together.

use std::collections::BTreeMap;

use namecast::{Context, PublicKey, SliceHash};
use tracing::debug;

use crate::netcode::local::{self, Local};
use crate::netcode::wire::{Card, PlayerId, party_number};
use crate::rules::{Point, Rect};

/// The most other members. Each is followed wherever it is.
const MAX_MEMBERS: usize = 15;

/// The players that gave the same party name, as their collection lists them.
#[derive(Debug)]
pub(crate) struct Party {
    pub slice: SliceHash,
    pub synced: bool,
    number: u64,
    members: BTreeMap<PlayerId, (PublicKey, Card)>,
}

impl Party {
    pub(crate) fn join(cx: &mut Context<'_>, local: &Local, name: &str) -> Self {
        let slice = cx.join(local.world.party(name));
        local.put(cx, slice, Card::PATH, &local.card);
        Self { slice, synced: false, number: party_number(name), members: BTreeMap::new() }
    }

    pub(crate) fn leave(self, cx: &mut Context<'_>) {
        local::remove(cx, self.slice, Card::PATH);
        cx.leave(self.slice);
    }

    /// Replaces or removes the member with `key`.
    pub(crate) fn set(
        &mut self,
        cx: &Context<'_>,
        local: &Local,
        key: PublicKey,
        card: Option<Card>,
    ) {
        let id = PlayerId::of(&key);
        self.remove(id);
        match card.filter(|card| key != local.key && local.world.admits(cx, &key, card)) {
            Some(_) if self.members.len() >= MAX_MEMBERS => {
                debug!(?id, "not listed: the party is full")
            }
            Some(card) => drop(self.members.insert(id, (key, card))),
            None => {}
        }
    }

    pub(crate) fn remove(&mut self, id: PlayerId) {
        self.members.remove(&id);
    }

    /// The other members.
    pub(crate) fn members(&self) -> impl Iterator<Item = &(PublicKey, Card)> {
        self.members.values()
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = PlayerId> {
        self.members.keys().copied()
    }

    /// Where in `area` its members start when none is playing.
    pub(crate) fn meeting_point(&self, area: Rect) -> Point {
        let share = |bits: u64| 0.2 + 0.6 * f64::from(bits as u16) / 65536.0;
        let size = area.size();
        area.min + Point::new(size.x * share(self.number), size.y * share(self.number >> 16))
    }
}
