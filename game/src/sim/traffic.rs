//! The bytes on the players' links, and what they carry.

use std::collections::{BTreeMap, HashMap};

use namecast::sim::{Frame, NodeId};
use namecast::{Bytes, Component, FeedName, Name};
use namecast_names::{FeedRequest, FeedTag, LinkPacket, tlv};
use serde::Serialize;

use super::samples::Samples;
use super::swarm::Swarm;
use crate::rules::Region;

/// A player's mean traffic by what it carries, in thousands of bytes a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct BytesByKind {
    /// Players' snapshots.
    pub snapshots: f64,
    /// Regions' states.
    pub region_state: f64,
    /// Adverts and fetches of collections.
    pub sync: f64,
    /// Announcements, joins and link upkeep, which includes receipts and withdrawals.
    pub routing: f64,
    /// Requests for feeds, and their Nacks.
    pub interests: f64,
}

#[derive(Clone, Copy, Debug)]
enum Category {
    Snapshots,
    RegionState,
    Sync,
    Routing,
    Interests,
}

#[derive(Debug, Default)]
pub(super) struct Traffic {
    by_slot: Vec<u64>,
    by_kind: [u64; 5],
    /// Bytes and seconds outside the edge regions.
    interior: (u64, f64),
    /// What the versions of each feed that has been asked for are.
    feeds: HashMap<FeedTag, Category>,
    /// What is being sent in fragments, by sender and receiver.
    fragmented: BTreeMap<(NodeId, NodeId), Category>,
}

impl Traffic {
    pub(super) fn new(slots: usize) -> Self {
        Self { by_slot: vec![0; slots], ..Self::default() }
    }

    /// Counts the frames of the last tick.
    pub(super) fn count(&mut self, swarm: &mut Swarm) {
        let nodes = swarm.slots.iter().enumerate().map(|(slot, bot)| (bot.app.node(), slot));
        let slots: BTreeMap<_, _> = nodes.collect();
        let mut bytes = vec![0; slots.len()];
        for frame in swarm.sim.captured() {
            let receiver = frame.arrives.and_then(|_| slots.get(&frame.to));
            if let Some(&slot) = slots.get(&frame.from).or(receiver) {
                bytes[slot] += frame.bytes.len() as u64;
                self.by_kind[self.kind_of(&frame) as usize] += frame.bytes.len() as u64;
            }
        }
        for (slot, bytes) in bytes.into_iter().enumerate() {
            self.by_slot[slot] += bytes;
            let region = swarm.player(slot).body().centre().map(|at| swarm.world.region_at(at));
            let has = |x, y| swarm.world.has(Region { x, y });
            if region.is_some_and(|Region { x, y }| has(x - 1, y - 1) && has(x + 1, y + 1)) {
                self.interior.0 += bytes;
                self.interior.1 += swarm.world.rules.tick().as_secs_f64();
            }
        }
    }

    pub(super) fn rates(&self, seconds: f64) -> Samples {
        let mut rates = Samples::default();
        self.by_slot.iter().for_each(|&bytes| rates.add(rate(bytes, seconds)));
        rates
    }

    pub(super) fn interior(&self) -> f64 {
        rate(self.interior.0, self.interior.1)
    }

    pub(super) fn by_kind(&self, seconds: f64) -> BytesByKind {
        let [snapshots, region_state, sync, routing, interests] =
            self.by_kind.map(|bytes| rate(bytes, seconds * self.by_slot.len() as f64));
        BytesByKind { snapshots, region_state, sync, routing, interests }
    }

    fn kind_of(&mut self, frame: &Frame) -> Category {
        let Ok(packet) = LinkPacket::decode(frame.bytes.clone()) else { return Category::Routing };
        let ends = (frame.from, frame.to);
        match packet.fragmentation {
            None => self.kind_of_packet(&packet),
            Some(part) if part.index == 0 => {
                let kind = self.kind_of_packet(&packet);
                *self.fragmented.entry(ends).insert_entry(kind).get()
            }
            Some(_) => self.fragmented.get(&ends).copied().unwrap_or(Category::Routing),
        }
    }

    /// What a packet is, from as much of its start as holds its name or tag.
    fn kind_of_packet(&mut self, packet: &LinkPacket) -> Category {
        let start = &packet.fragment;
        // A packet's type takes one byte, and its length one or three.
        let value = start.get(if start.get(1) < Some(&253) { 2.. } else { 4.. }).unwrap_or(&[]);
        if start.starts_with(&[tlv::kind::BRIEF as u8]) {
            let kind = value.first_chunk().and_then(|&tag| self.feeds.get(&FeedTag(tag)));
            return kind.copied().unwrap_or(Category::Snapshots);
        }
        let Some(name) = name_at(value) else { return Category::Routing };
        if let Some(FeedRequest { feed, .. }) = FeedName::parse_request(&name) {
            let kind =
                if feed.path().len() > 2 { Category::RegionState } else { Category::Snapshots };
            self.feeds.insert(feed.tag(), kind);
            return Category::Interests;
        }
        let has = |word| name.components().any(|component| component == Component::keyword(word));
        if has("sync") || has("fetch") { Category::Sync } else { Category::Routing }
    }
}

fn rate(bytes: u64, seconds: f64) -> f64 {
    if seconds > 0.0 { bytes as f64 / 1000.0 / seconds } else { 0.0 }
}

fn name_at(value: &[u8]) -> Option<Name> {
    let name = tlv::Element::first(value).ok().filter(|it| it.kind == tlv::kind::NAME)?;
    Name::from_bytes(Bytes::copy_from_slice(name.value)).ok()
}
