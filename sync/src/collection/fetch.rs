//! Node Fetch: asking a holder for parts of the trie that it advertised, and answering.

use std::collections::VecDeque;
use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::{Component, Data, MAX_PACKET, Name};
use serde::{Deserialize, Serialize};

use super::record::{Carried, Lease};
use crate::payload;
use crate::trie::{Hash, Prefix, Summary, Trie};

/// The most parts that one fetch asks for.
pub(super) const MAX_PARTS: usize = 48;

/// Long enough for those who heard one advert to share an answer. A cache stops the count-down
/// of an entry's life, so it is no longer.
const FRESHNESS: Duration = Duration::from_millis(500);

/// What an answer takes beside its name and parts.
const ENVELOPE: usize = 64;

/// An advertised trie stays servable for this long after it was last used, as one of so many.
const KEEP_FOR: Duration = Duration::from_secs(15);
const MAX_SNAPSHOTS: usize = 256;

/// A part of a trie, by its place: that takes 3 or 4 bytes, where its hash would take 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Want {
    Node(Prefix),
    /// The entry at an index of a leaf.
    Entry(Prefix, u8),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Part {
    Node(Summary),
    Entry(Box<Carried>),
}

/// The first of the wanted parts, as many as fit; `None` if the holder no longer has that trie.
pub(super) type Answer = Option<Vec<Part>>;

/// The tries that a replica has advertised, so that a walk can finish while it writes on.
#[derive(Debug, Default)]
pub(super) struct Snapshots {
    /// Each with the time of its last use, the oldest first.
    kept: VecDeque<(Instant, Trie<Lease>)>,
}

/// `<prefix>/<root>/<wants>`, where `prefix` names the holder and the collection.
pub(super) fn name(prefix: &Name, root: &Hash, wants: &[Want]) -> Name {
    prefix.child(Component::generic(root)).child(Component::generic(&payload::encode(&wants)))
}

/// The root and the wants that follow `prefix` in a fetch's name.
pub(super) fn parse(prefix: &Name, name: &Name) -> Option<(Hash, Vec<Want>)> {
    let rest = name.strip_prefix(prefix).filter(|rest| rest.len() == 2)?;
    let root = rest.get(0)?.value().try_into().ok()?;
    let wants: Vec<Want> = payload::decode(rest.get(1)?.value()).ok()?;
    (wants.len() <= MAX_PARTS).then_some((root, wants))
}

/// Answers the fetch `name` from `trie`.
pub(super) fn answer(
    now: Instant,
    name: &Name,
    trie: Option<&Trie<Lease>>,
    wants: &[Want],
) -> Option<Data> {
    let room = MAX_PACKET.saturating_sub(name.as_bytes().len() + ENVELOPE);
    seal(name, &trie.and_then(|trie| parts(now, trie, wants, room)))
}

pub(super) fn seal(name: &Name, answer: &Answer) -> Option<Data> {
    Data::builder(name).content(&payload::encode(answer)).freshness(FRESHNESS).seal().ok()
}

fn parts(now: Instant, trie: &Trie<Lease>, wants: &[Want], mut room: usize) -> Answer {
    let mut parts = Vec::new();
    for &want in wants {
        let part = match want {
            Want::Node(prefix) => Part::Node(trie.at(prefix)?.summary()),
            Want::Entry(leaf, index) => Part::Entry(trie.at(leaf)?.nth(index)?.carried(now).into()),
        };
        let Some(left) = room.checked_sub(payload::encode(&part).len()) else { break };
        room = left;
        parts.push(part);
    }
    Some(parts)
}

impl Snapshots {
    pub(super) fn keep(&mut self, now: Instant, trie: &Trie<Lease>) {
        if self.get(now, &trie.hash()).is_none() {
            self.kept.push_back((now, trie.clone()));
        }
        self.prune(now);
    }

    pub(super) fn prune(&mut self, now: Instant) {
        while self.kept.len() > MAX_SNAPSHOTS
            || self.kept.front().is_some_and(|(used, _)| now - *used > KEEP_FOR)
        {
            self.kept.pop_front();
        }
    }

    pub(super) fn get(&mut self, now: Instant, root: &Hash) -> Option<&Trie<Lease>> {
        let place = self.kept.iter().rposition(|(_, trie)| trie.hash() == *root)?;
        let (_, trie) = self.kept.remove(place)?;
        self.kept.push_back((now, trie));
        self.kept.back().map(|(_, trie)| trie)
    }
}
