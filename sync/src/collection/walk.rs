//! One walk down one holder's trie, fetching whatever differs from ours. If both sides have coded
//! symbols it tries those first, which spares it the nodes.

use std::collections::BTreeSet;
use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::Name;
use tracing::debug;

use super::action::Channel;
use super::advert::Advert;
use super::decoder::{Decoder, Step};
use super::entry::Entry;
use super::fetch::{self, FetchAnswer, MAX_PARTS, Part, Want};
use super::row::Row;
use super::set::Set;
use super::symbols::Page;
use crate::trie::{Hash, Prefix, ShortKey, Summary, Trie};

/// A trie node or a page of symbols counts as this many entries, so a full batch asks for seven.
const NODE_SIZE: usize = 7;

/// The full batches in flight: halved by loss, and grown by each answer.
const MIN_WINDOW: usize = 4;
const MAX_WINDOW: usize = 32;

/// How many times a fetch is sent before the walk fails. A holder that has never answered may
/// not exist, and gets fewer.
const MAX_TRIES: u32 = 12;
const MAX_FIRST_TRIES: u32 = 4;

/// The nodes that a walk may take, beyond one for each of our entries and each that it finds.
const SPARE_NODES: usize = 2048;

const FIRST_TIMEOUT: Duration = Duration::from_millis(400);
const MIN_TIMEOUT: Duration = Duration::from_millis(100);
const MAX_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(Debug)]
pub(super) struct Walk {
    pub(super) advert: Advert,
    pub(super) channel: Channel,
    /// The set's access version when the walk began.
    pub(super) access_version: u64,
    /// When it began, or last brought an entry.
    pub(super) useful_at: Instant,
    /// How many of its fetches went unanswered.
    pub(super) losses: u32,
    prefix: Name,
    decoder: Option<Decoder>,
    /// What is still to fetch. Depth first keeps these stacks short, and soon exposes a false trie.
    nodes: Vec<Wanted>,
    entries: Vec<Wanted>,
    pending: Vec<PendingFetch>,
    window: usize,
    /// How many parts to ask for at once: fewer when they are large, or large packets get lost.
    batch: usize,
    round_trip: Option<Duration>,
    /// How many more nodes and entries an honest trie could give.
    nodes_left: usize,
    entries_left: u64,
}

/// Why a walk ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum WalkError {
    #[error("it does not answer, or no longer has that trie")]
    Unavailable,
    #[error("it sent data that no honest replica would")]
    Invalid,
}

/// A [`Want`], with the hash that its answer must have.
#[derive(Clone, Copy, Debug)]
enum Wanted {
    Node(Prefix, Hash),
    Entry(Prefix, u8, Hash),
    Symbols(u8),
    Id(ShortKey),
}

#[derive(Debug)]
struct PendingFetch {
    name: Name,
    /// At least one; either all entries or none.
    parts: Vec<Wanted>,
    sent: Instant,
    retry_at: Instant,
    tries: u32,
}

impl Walk {
    /// `prefix` names the holder and the collection. No honest trie has over `most` entries.
    pub(super) fn new(
        now: Instant,
        (channel, advert): (Channel, Advert),
        prefix: Name,
        ours: &Set,
        most: u64,
    ) -> Self {
        let decoder = (advert.symbols && ours.symbols().pages() > 0).then(Decoder::new);
        let root = Wanted::Node(Prefix::ROOT, *advert.root.as_bytes());
        Self {
            advert,
            channel,
            access_version: ours.access_version(),
            useful_at: now,
            losses: 0,
            prefix,
            nodes: vec![if decoder.is_some() { Wanted::Symbols(0) } else { root }],
            decoder,
            entries: Vec::new(),
            pending: Vec::new(),
            window: MAX_WINDOW,
            batch: MAX_PARTS,
            round_trip: None,
            nodes_left: ours.trie().len() + SPARE_NODES,
            entries_left: most,
        }
    }

    /// Whether the holder has shown that it exists and has this trie.
    pub(super) fn is_answered(&self) -> bool {
        self.round_trip.is_some()
    }

    pub(super) fn is_done(&self) -> bool {
        self.nodes.is_empty() && self.entries.is_empty() && self.pending.is_empty()
    }

    pub(super) fn awaits(&self, name: &Name) -> bool {
        self.pending.iter().any(|fetch| fetch.name == *name)
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.pending.iter().map(|fetch| fetch.retry_at).min()
    }

    /// The entries that are on their way, and not overdue.
    pub(super) fn claims(&self) -> impl Iterator<Item = ShortKey> {
        let on_time = self.pending.iter().filter(|fetch| fetch.tries == 1);
        on_time.flat_map(|fetch| &fetch.parts).filter_map(|part| part.entry())
    }

    /// The names to ask for now. Entries in `claimed` are left to the walks that asked for them.
    pub(super) fn poll(
        &mut self,
        now: Instant,
        ours: &Trie<Row>,
        claimed: &BTreeSet<ShortKey>,
    ) -> Result<Vec<Name>, WalkError> {
        let mut names = self.retry(now)?;
        let mut deferred = Vec::new();
        while self.in_flight() < self.window * self.batch {
            let mut parts = Vec::new();
            while parts.len() < self.batch
                && let Some(entry) = self.entries.pop()
            {
                if !entry.is_in(ours) {
                    let is_claimed = entry.entry().is_some_and(|id| claimed.contains(&id));
                    if is_claimed { &mut deferred } else { &mut parts }.push(entry);
                }
            }
            if parts.is_empty() {
                let count = self.batch.div_ceil(NODE_SIZE);
                parts = self.nodes.split_off(self.nodes.len().saturating_sub(count));
            }
            if parts.is_empty() {
                break;
            }
            let wants: Vec<Want> = parts.iter().map(|part| part.want()).collect();
            let name = fetch::name(&self.prefix, self.advert.root.as_bytes(), &wants);
            names.push(name.clone());
            let retry_at = now + self.timeout(1);
            self.pending.push(PendingFetch { name, parts, sent: now, retry_at, tries: 1 });
        }
        self.entries.append(&mut deferred);
        if self.is_done()
            && let Some(decoder) = self.decoder.take()
            && !decoder.explains(self.advert.root.as_bytes(), ours)
        {
            self.fall_back("they do not account for its root");
            return self.poll(now, ours, claimed);
        }
        Ok(names)
    }

    /// Checks an answer against the hashes that led to it. Returns its entries, whose signatures
    /// are still unchecked, each with the life that the holder claims for it.
    pub(super) fn on_answer(
        &mut self,
        now: Instant,
        name: &Name,
        answer: FetchAnswer,
        ours: &Set,
    ) -> Result<Vec<(Entry, Option<Duration>)>, WalkError> {
        let place = self.pending.iter().position(|fetch| fetch.name == *name);
        let PendingFetch { mut parts, sent, tries, .. } =
            self.pending.remove(place.ok_or(WalkError::Unavailable)?);
        if answer.is_none() && matches!(parts[0], Wanted::Id(_)) {
            self.fall_back("they name an entry that it lacks");
            return Ok(Vec::new());
        }
        let answer = answer.ok_or(WalkError::Unavailable)?;
        // Any one part fits a packet, so an honest answer to a single want is never empty.
        if answer.len() > parts.len() || (answer.is_empty() && parts.len() == 1) {
            return Err(WalkError::Invalid);
        }
        self.measure(now - sent, tries);
        let left_out = parts.split_off(answer.len());
        self.batch = if left_out.is_empty() { self.batch + 1 } else { answer.len() };
        self.batch = self.batch.clamp(1, MAX_PARTS);
        self.put_back(left_out);

        let mut entries = Vec::new();
        for (wanted, part) in parts.into_iter().zip(answer) {
            match (wanted, part) {
                (Wanted::Node(at, hash), Part::Node(it)) if it.hash() == hash && it.fits(at) => {
                    self.nodes_left = self.nodes_left.checked_sub(1).ok_or(WalkError::Invalid)?;
                    self.descend(at, &it, ours.trie());
                }
                (Wanted::Symbols(index), Part::Symbols(len, page)) => {
                    let page = Page::from_bytes(&page).ok_or(WalkError::Invalid)?;
                    self.on_page(index, page, len, ours);
                }
                (_, Part::Entry(wire)) => {
                    let (entry, life) = wire.open(self.advert.slice);
                    if !wanted.is_answered_by(&entry.id()) {
                        return Err(WalkError::Invalid);
                    }
                    self.entries_left =
                        self.entries_left.checked_sub(1).ok_or(WalkError::Invalid)?;
                    self.nodes_left += 1;
                    self.decoder.iter_mut().for_each(|decoder| decoder.on_entry(entry.id()));
                    entries.push((entry, life));
                }
                _ => return Err(WalkError::Invalid),
            }
        }
        Ok(entries)
    }

    /// A Nack may only mean that a route is not there yet, so the fetch keeps its timer.
    pub(super) fn on_nack(&mut self, name: &Name) {
        for fetch in self.pending.iter_mut().filter(|fetch| fetch.name == *name) {
            fetch.tries += 1;
        }
    }

    fn in_flight(&self) -> usize {
        let size = |fetch: &PendingFetch| {
            fetch.parts.len() * if fetch.parts[0].entry().is_some() { 1 } else { NODE_SIZE }
        };
        self.pending.iter().map(size).sum()
    }

    fn descend(&mut self, at: Prefix, node: &Summary, ours: &Trie<Row>) {
        let children = node.children(at);
        let differing = children.filter(|&(at, hash)| ours.at(at).map(Trie::hash) != Some(hash));
        self.nodes.extend(differing.map(|(at, hash)| Wanted::Node(at, hash)));
        let missing = (0..).zip(node.keys()).filter(|(_, key)| ours.get(key).is_none());
        self.entries.extend(missing.map(|(index, &hash)| Wanted::Entry(at, index, hash)));
    }

    fn on_page(&mut self, index: u8, page: Page, len: u64, ours: &Set) {
        match self.decoder.as_mut().map(|decoder| decoder.on_page(index, page, len, ours)) {
            None | Some(Step::Wait) => {}
            Some(Step::FetchPages(pages)) => self.nodes.extend(pages.map(Wanted::Symbols)),
            Some(Step::FetchEntries(ids)) => self.entries.extend(ids.into_iter().map(Wanted::Id)),
            Some(Step::GiveUp) => self.fall_back("the differences are too many"),
        }
    }

    /// Gives up on symbols, and starts from the root.
    fn fall_back(&mut self, reason: &str) {
        let Advert { slice, holder, root, .. } = self.advert;
        debug!("no use for the symbols of {slice:.8} from {holder}: {reason}");
        (self.decoder, self.entries, self.pending) = Default::default();
        self.nodes = vec![Wanted::Node(Prefix::ROOT, *root.as_bytes())];
    }

    fn retry(&mut self, now: Instant) -> Result<Vec<Name>, WalkError> {
        let overdue: Vec<PendingFetch> =
            self.pending.extract_if(.., |f| f.retry_at <= now).collect();
        if !overdue.is_empty() {
            self.window = (self.window / 2).max(MIN_WINDOW);
        }
        let mut names = Vec::new();
        for fetch in overdue {
            if fetch.tries >= if self.is_answered() { MAX_TRIES } else { MAX_FIRST_TRIES } {
                return Err(WalkError::Unavailable);
            }
            self.losses += 1;
            // The first retry keeps the name, so that a late or cached answer still counts. After
            // that the answer may be too many fragments for this path.
            if fetch.tries >= 2 && fetch.parts.len() > 1 {
                self.batch = self.batch.min(fetch.parts.len() / 2);
                self.put_back(fetch.parts);
                continue;
            }
            names.push(fetch.name.clone());
            let tries = fetch.tries + 1;
            self.pending.push(PendingFetch { tries, retry_at: now + self.timeout(tries), ..fetch });
        }
        Ok(names)
    }

    fn put_back(&mut self, parts: Vec<Wanted>) {
        for part in parts {
            if part.entry().is_some() { &mut self.entries } else { &mut self.nodes }.push(part);
        }
    }

    /// An answer to a repeated fetch is an ambiguous sample (Karn), so it counts only as the first.
    fn measure(&mut self, sample: Duration, tries: u32) {
        self.window = (self.window + 1).min(MAX_WINDOW);
        self.round_trip = Some(match self.round_trip {
            Some(smooth) if tries > 1 => smooth,
            Some(smooth) => (smooth * 3 + sample) / 4,
            None => sample,
        });
    }

    fn timeout(&self, tries: u32) -> Duration {
        let first = self.round_trip.map_or(FIRST_TIMEOUT, |smooth| smooth * 3 / 2 + MIN_TIMEOUT);
        (first * tries.div_ceil(2)).min(MAX_TIMEOUT)
    }
}

impl Wanted {
    fn want(self) -> Want {
        match self {
            Self::Node(at, _) => Want::Node(at),
            Self::Entry(leaf, index, _) => Want::Entry(leaf, index),
            Self::Symbols(page) => Want::Symbols(page),
            Self::Id(start) => Want::Id(start),
        }
    }

    /// The start of its id, if it is an entry.
    fn entry(self) -> Option<ShortKey> {
        match self {
            Self::Entry(.., id) => Some(ShortKey::of(&id)),
            Self::Id(start) => Some(start),
            Self::Node(..) | Self::Symbols(_) => None,
        }
    }

    fn is_answered_by(self, id: &Hash) -> bool {
        match self {
            Self::Entry(.., wanted) => wanted == *id,
            _ => self.entry() == Some(ShortKey::of(id)),
        }
    }

    fn is_in(self, trie: &Trie<Row>) -> bool {
        match self {
            Self::Entry(.., id) => trie.get(&id).is_some(),
            _ => self.entry().is_some_and(|start| trie.find(start).is_some()),
        }
    }
}
