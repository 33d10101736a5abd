//! Which nodes get the few direct links.
//!
//! Half of the links go to the nearest nodes in a ring by key, whatever their traffic. They keep
//! everyone connected for when the relay is gone. The others go to the busiest.

use std::cmp::Reverse;

use namecast_names::PublicKey;

/// The most direct links in use.
pub(super) const MAX_LINKS: usize = 8;

/// The most links and attempts together. A link is given up only once its successor works.
const MAX_SLOTS: usize = MAX_LINKS + 2;

/// The links that are kept on each side in the ring.
const RING_SIDE: usize = 2;

/// A node takes another's link only with twice its traffic, and this many bytes a second more.
const MARGIN: u64 = 2000;

/// Traffic of this many bytes a second is served even before the ring.
const BULK: u64 = 16_000;

/// A node, and the bytes a second that are exchanged with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Contender {
    pub(super) key: PublicKey,
    pub(super) rate: u64,
}

/// The traffic with which a node takes the place of one that has `rate`.
pub(super) fn to_displace(rate: u64) -> u64 {
    rate.saturating_mul(2).saturating_add(MARGIN)
}

/// The links that the node `me` has, or is making.
#[derive(Debug)]
pub(super) struct Slots {
    pub(super) me: PublicKey,
    pub(super) held: Vec<Contender>,
    /// How many more are about to be closed.
    pub(super) retiring: usize,
}

impl Slots {
    /// Whether `new` gets a link, beside or in place of those that are held.
    pub(super) fn have_room_for(&self, new: Contender) -> bool {
        let is_near = || ring(self.me, self.held.iter().chain([&new])).contains(&new.key);
        self.held.len() + self.retiring < MAX_SLOTS
            && (self.held.len() < MAX_LINKS || new.rate >= self.price() || is_near())
    }

    /// The traffic with which a node takes the weakest link's place.
    pub(super) fn price(&self) -> u64 {
        to_displace(weakest(self.me, &self.held).map_or(0, |it| it.rate))
    }
}

/// The link to give up first.
pub(super) fn weakest(me: PublicKey, held: &[Contender]) -> Option<Contender> {
    let ring = ring(me, held);
    held.iter().copied().filter(|it| !ring.contains(&it.key)).min_by_key(|it| it.rate)
}

/// Puts first those that should be tried first.
pub(super) fn rank(me: PublicKey, contenders: &mut [Contender]) {
    let ring = ring(me, &*contenders);
    // Starting from our own key, equally quiet nodes do not all pick the same few.
    contenders.sort_by_key(|it| {
        (it.rate < BULK, !ring.contains(&it.key), Reverse(it.rate), place(me, it.key))
    });
}

/// The nearest to `me` on each side.
fn ring<'a>(me: PublicKey, all: impl IntoIterator<Item = &'a Contender>) -> Vec<PublicKey> {
    let mut keys: Vec<_> = all.into_iter().map(|it| it.key).collect();
    keys.sort_unstable_by_key(|&key| place(me, key));
    if keys.len() > 2 * RING_SIDE {
        keys.drain(RING_SIDE..keys.len() - RING_SIDE);
    }
    keys
}

/// Orders keys going round the ring from `me`.
fn place(me: PublicKey, key: PublicKey) -> (bool, PublicKey) {
    (key < me, key)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(byte: u8, rate: u64) -> Contender {
        Contender { key: PublicKey::from_bytes([byte; 32]), rate }
    }

    #[test]
    fn a_full_node_takes_only_a_nearer_or_a_much_busier_one_and_keeps_its_ring() {
        let me = node(10, 0).key;
        let ring = [20, 30, 250, 5].map(|byte| node(byte, 0));
        let busy = [node(100, 9000), node(110, 3000), node(120, 9000), node(130, 9000)];
        let held = [ring, busy].concat();
        assert_eq!(weakest(me, &held), Some(busy[1]));
        let slots = |held: &[_], retiring| Slots { me, held: held.to_vec(), retiring };
        assert!(slots(&held[1..], 0).have_room_for(node(140, 0)));
        let offers = [node(140, 7999), node(140, 8000), node(25, 0), node(255, 0)];
        assert_eq!(offers.map(|it| slots(&held, 0).have_room_for(it)), [false, true, true, true]);
        assert_eq!(offers.map(|it| slots(&held, 2).have_room_for(it)), [false; 4]);
    }
}
