//! Node Fetch: asking a holder for parts of the trie that it advertised, and answering.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use namecast_forwarder::Instant;
use namecast_names::{Component, Data, MAX_PACKET, Name};
use serde::{Deserialize, Serialize};

use super::record::WireEntry;
use super::row::Row;
use super::set::Set;
use super::symbols::Symbols;
use crate::payload;
use crate::trie::{Hash, Prefix, ShortKey, Summary, Trie};

/// The most parts that one fetch asks for.
pub(super) const MAX_PARTS: usize = 48;

/// Long enough for the receivers of one advert to share a cached answer. It is kept short because
/// an entry's remaining life does not count down inside a cache.
const FRESHNESS: Duration = Duration::from_millis(500);

/// The bytes that an answer takes beside its name and parts.
const ENVELOPE: usize = 64;

/// An advertised trie can be fetched for this long after it was last used.
const KEEP_FOR: Duration = Duration::from_secs(15);
/// The most tries that are kept. The least recently used goes first.
const MAX_SNAPSHOTS: usize = 256;

/// A part of a trie, by its place: that takes 3 or 4 bytes, where its hash would take 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Want {
    Node(Prefix),
    /// The entry at an index of a leaf.
    Entry(Prefix, u8),
    /// A page of coded symbols. Only a holder that advertises them knows this and the next.
    Symbols(u8),
    /// The entry whose id starts like this.
    Id(ShortKey),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Part {
    Node(Summary),
    Entry(Box<WireEntry>),
    /// How many entries the trie has, and a page.
    Symbols(u64, Bytes),
}

/// The first of the wanted parts, as many as fit; `None` if the holder no longer has that trie.
pub(super) type FetchAnswer = Option<Vec<Part>>;

/// The tries that a replica has advertised, so that a peer's walk survives later writes.
#[derive(Debug, Default)]
pub(super) struct Snapshots {
    /// Each with the time of its last use, the oldest first.
    kept: VecDeque<(Instant, Snapshot)>,
}

#[derive(Debug)]
pub(super) struct Snapshot {
    trie: Trie<Row>,
    symbols: Symbols,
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

/// Answers the fetch `name` from a snapshot of `set`.
pub(super) fn answer(
    now: Instant,
    name: &Name,
    set: &Set,
    snapshot: Option<&Snapshot>,
    wants: &[Want],
) -> Option<Data> {
    let room = MAX_PACKET.saturating_sub(name.as_bytes().len() + ENVELOPE);
    seal(name, &snapshot.and_then(|snapshot| snapshot.parts(now, set, wants, room)))
}

pub(super) fn seal(name: &Name, answer: &FetchAnswer) -> Option<Data> {
    Data::builder(name).content(&payload::encode(answer)).freshness(FRESHNESS).seal().ok()
}

impl Snapshot {
    pub(super) fn of(set: &Set) -> Self {
        Self { trie: set.trie().clone(), symbols: set.symbols().clone() }
    }

    fn parts(&self, now: Instant, set: &Set, wants: &[Want], mut room: usize) -> FetchAnswer {
        let (Self { trie, symbols }, mut parts) = (self, Vec::new());
        let entry = |row| Some(Part::Entry(set.wire(now, row)?.into()));
        for &want in wants {
            let part = match want {
                Want::Node(prefix) => Part::Node(trie.at(prefix)?.summary()),
                Want::Entry(leaf, index) => entry(trie.at(leaf)?.nth(index)?)?,
                Want::Id(start) => entry(trie.find(start)?)?,
                Want::Symbols(index) => {
                    let page = Bytes::copy_from_slice(symbols.page(index)?.as_bytes());
                    Part::Symbols(trie.len() as u64, page)
                }
            };
            let Some(left) = room.checked_sub(payload::encoded_len(&part)) else { break };
            room = left;
            parts.push(part);
        }
        Some(parts)
    }
}

impl Snapshots {
    pub(super) fn keep(&mut self, now: Instant, set: &Set) {
        if self.get(now, &set.trie().hash()).is_none() {
            self.kept.push_back((now, Snapshot::of(set)));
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

    pub(super) fn get(&mut self, now: Instant, root: &Hash) -> Option<&Snapshot> {
        let place = self.kept.iter().rposition(|(_, snapshot)| snapshot.trie.hash() == *root)?;
        let (_, snapshot) = self.kept.remove(place)?;
        self.kept.push_back((now, snapshot));
        self.kept.back().map(|(_, snapshot)| snapshot)
    }
}
