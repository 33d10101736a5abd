//! Tests with peers that say what no honest replica would.

use std::time::Duration;

use namecast_forwarder::Instant;
use namecast_names::{Data, Interest, Keypair, Name, Verifier};

use crate::collection::advert::AdvertParameters;
use crate::collection::entry::{Body, Entry, EntryKind, Header, Signed, Stamp};
use crate::collection::fetch::{self, FetchAnswer, Part, Snapshot, Want};
use crate::collection::prefix::served_prefix;
use crate::collection::record::{Lease, Provenance, WireEntry};
use crate::collection::*;
use crate::payload;
use crate::trie::{Hash, Prefix, Summary};

const HONEST: u8 = 1;
const LIAR: u8 = 2;
const ENTRIES: usize = 300;

/// Every exchange takes one step.
const STEP: Duration = Duration::from_millis(50);

/// A victim, and an honest member that has entries for it.
struct VictimAndPeer {
    now: Instant,
    victim: Replica,
    honest: Replica,
    /// Fetches that went to anyone but the honest member.
    wasted: usize,
}

fn key(number: u8) -> Keypair {
    Keypair::from_secret([number; 32])
}

fn definition() -> Definition {
    Definition::new("target").with_witnesses()
}

fn replica(number: u8, entries: usize) -> Replica {
    let (now, key, verifier) = (Instant::ZERO, key(number), Verifier::default());
    let (holder, limits) = (key.public(), Limits::default());
    let mut replica =
        Replica::new(now, definition(), Name::EMPTY, holder, verifier, limits, number.into());
    let writes = (0..entries).map(|path| Write::put(path.to_string(), "value"));
    replica.write(now, &key, writes.collect()).unwrap();
    replica.add_channel(now, Channel(0));
    replica
}

fn sent(replica: &mut Replica) -> Vec<Interest> {
    let actions = std::iter::from_fn(|| replica.poll());
    let interest =
        |action| if let Action::Send { interest, .. } = action { Some(interest) } else { None };
    actions.filter_map(interest).collect()
}

fn liars_entry(slice: SliceHash, path: &str, sequence: u64, body: Body) -> Entry {
    let (author, stamp) = (key(LIAR).public(), Stamp { sequence, run: [0; 4] });
    let header = Header {
        author,
        path: path.into(),
        kind: EntryKind::Value,
        stamp,
        renewal: 0,
        after: None.into(),
    };
    Entry::sign(slice, &key(LIAR), header, body)
}

impl VictimAndPeer {
    fn new() -> Self {
        Self {
            now: Instant::ZERO,
            victim: replica(0, 0),
            honest: replica(HONEST, ENTRIES),
            wasted: 0,
        }
    }

    fn synced() -> Self {
        let mut pair = Self::new();
        pair.run(20, |_| None);
        assert_eq!(pair.victim.len(), ENTRIES);
        pair
    }

    fn advertise(&mut self, root: Hash, holder: u8, entries: &[&Entry]) {
        let (root, holder) = (RootHash::from_bytes(root), key(holder).public());
        let advert =
            Advert { slice: definition().slice(), root, holder, hello: false, symbols: true };
        let entries = entries.iter().map(|entry| WireEntry::new(entry, None)).collect();
        let interest = advert.interest(
            &Name::EMPTY,
            &AdvertParameters { entries, ..AdvertParameters::default() },
            0,
        );
        self.victim.on_advert(self.now, Channel(0), &interest.unwrap());
    }

    fn run(&mut self, steps: u32, mut liar: impl FnMut(&Interest) -> Option<Data>) {
        for _ in 0..steps {
            self.now += STEP;
            let (now, Self { victim, honest, .. }) = (self.now, &mut *self);
            victim.handle_timeout(now);
            honest.handle_timeout(now);
            let mut wasted = 0;
            for interest in sent(victim) {
                honest.on_advert(now, Channel(0), &interest);
                let answer = honest.on_fetch(now, &interest).or_else(|| {
                    wasted += usize::from(Advert::parse(&Name::EMPTY, &interest).is_none());
                    liar(&interest)
                });
                answer.iter().for_each(|data| victim.on_data(now, data));
            }
            for interest in sent(honest) {
                victim.on_advert(now, Channel(0), &interest);
                victim.on_fetch(now, &interest).iter().for_each(|data| honest.on_data(now, data));
            }
            self.wasted += wasted;
        }
    }
}

/// The liar advertises first, and keeps at it. Returns how many fetches it was sent in 2 s.
fn abandoned(root: Hash, mut answer: impl FnMut(&Name, Vec<Want>) -> FetchAnswer) -> usize {
    let prefix = served_prefix(&Name::EMPTY, key(LIAR).public(), definition().slice());
    let mut pair = VictimAndPeer::new();
    for _ in 0..4 {
        pair.advertise(root, LIAR, &[]);
        pair.run(10, |fetch| {
            let (_, wants) = fetch::parse(&prefix, fetch.name())?;
            fetch::seal(fetch.name(), &answer(fetch.name(), wants))
        });
    }
    assert_eq!((pair.victim.root(), pair.victim.len()), (pair.honest.root(), ENTRIES));
    pair.wasted
}

/// As [`abandoned`], for a liar that serves a real trie of `entries`, changed by `tamper`.
fn abandoned_with(entries: Vec<Entry>, tamper: impl Fn(&mut Part)) -> usize {
    let mut liar = replica(LIAR, 0);
    for entry in entries {
        liar.set.insert(Instant::ZERO, Lease { entry, expires: None }, Provenance::Remote);
    }
    abandoned(liar.set.trie().hash(), |name, wants| {
        let snapshot = Snapshot::of(&liar.set);
        let data = fetch::answer(Instant::ZERO, name, &liar.set, Some(&snapshot), &wants)?;
        let mut parts = payload::decode::<FetchAnswer>(&data.content()).ok()??;
        parts.iter_mut().for_each(&tamper);
        Some(parts)
    })
}

fn twenty(slice: SliceHash) -> Vec<Entry> {
    (0..20).map(|n| liars_entry(slice, &n.to_string(), 1, Body::Inline("lie".into()))).collect()
}

/// The same entry under the name that it has in the victim's collection.
fn renamed(signed: Signed) -> Entry {
    Entry::new(definition().slice(), signed)
}

#[test]
fn a_peer_that_sends_false_nodes_is_abandoned() {
    let drop_a_key = |part: &mut Part| {
        if let Part::Node(Summary::Leaf(keys)) = part {
            keys.pop();
        }
    };
    assert_eq!(abandoned_with(twenty(definition().slice()), drop_a_key), 1);
}

#[test]
fn a_peer_that_sends_other_entries_than_it_listed_is_abandoned() {
    let other = liars_entry(definition().slice(), "other", 1, Body::Inline("lie".into()));
    let swap = |part: &mut Part| {
        if let Part::Entry(wire) = part {
            **wire = WireEntry::new(&other, None);
        }
    };
    assert_eq!(abandoned_with(twenty(definition().slice()), swap), 2);
}

#[test]
fn a_peer_that_sends_another_collections_entries_is_abandoned() {
    let foreign = twenty(Definition::new("elsewhere").slice());
    let entries = foreign.iter().map(|entry| renamed(entry.signed().clone())).collect();
    assert_eq!(abandoned_with(entries, |_| ()), 2);
}

/// Symbols are not covered by the root hash, so a cache could answer with any.
#[test]
fn false_symbols_hide_no_entry() {
    let slice = definition().slice();
    let prefix = served_prefix(&Name::EMPTY, key(LIAR).public(), slice);
    let holding = |pair: &VictimAndPeer, more: &[Entry]| {
        let mut liar = replica(LIAR, 0);
        for entry in pair.victim.entries().chain(more).cloned() {
            liar.set.insert(Instant::ZERO, Lease { entry, expires: None }, Provenance::Remote);
        }
        liar
    };
    let (all, unheld) = (twenty(slice), [liars_entry(slice, "unheld", 1, Body::Removed)]);
    // Those of no difference, of half of it, of an entry that nobody has, and of nothing at all.
    for (pretended, is_noise) in
        [(&[][..], false), (&all[..10], false), (&unheld, false), (&all, true)]
    {
        let mut pair = VictimAndPeer::synced();
        let (liar, other) = (holding(&pair, &all), holding(&pair, pretended));
        let mut asked = Vec::new();
        pair.advertise(liar.set.trie().hash(), LIAR, &[]);
        pair.run(20, |fetch| {
            let (_, wants) = fetch::parse(&prefix, fetch.name())?;
            asked.extend(wants.clone());
            let is_coded = matches!(wants[0], Want::Symbols(_));
            let set = if is_coded { &other.set } else { &liar.set };
            let snapshot = Snapshot::of(set);
            let data = fetch::answer(Instant::ZERO, fetch.name(), set, Some(&snapshot), &wants);
            let noise = |_| Part::Symbols(320, vec![7; 768].into());
            let noise = fetch::seal(fetch.name(), &Some(wants.iter().map(noise).collect()));
            if is_coded && is_noise { noise } else { data }
        });
        assert_eq!(pair.victim.root(), liar.root());
        assert!(asked[0] == Want::Symbols(0) && asked.contains(&Want::Node(Prefix::ROOT)));
    }
}

/// Each level has sixteen copies of the next, so a few nodes pose as up to 16^40.
#[test]
fn a_peer_with_an_endless_trie_is_abandoned() {
    for (depth, bottom) in [(40, vec![[0; 32]]), (12, vec![[0; 32]]), (12, Vec::new())] {
        let mut levels = vec![Summary::Leaf(bottom)];
        for _ in 0..depth {
            levels.insert(0, Summary::Branch(u16::MAX, vec![levels[0].hash(); 16]));
        }
        let node = |want| match want {
            Want::Node(at) => Some(Part::Node(levels.get(at.depth() as usize)?.clone())),
            _ => None,
        };
        let fetches = abandoned(levels[0].hash(), |_, wants| wants.into_iter().map(node).collect());
        assert!((3..400).contains(&fetches), "{fetches} fetches at depth {depth}");
    }
}

#[test]
fn a_peer_that_never_answers_holds_nothing_up() {
    let mut pair = VictimAndPeer::new();
    pair.advertise([7; 32], LIAR, &[]);
    pair.run(8, |_| None);
    assert_eq!(pair.victim.len(), ENTRIES);
    pair.run(200, |_| None);
    assert_eq!((pair.wasted, pair.victim.walks.deadline()), (4, None));
}

#[test]
fn a_flood_of_random_roots_delays_nobody_and_leaves_nothing_stuck() {
    let (mut pair, mut rng) = (VictimAndPeer::new(), fastrand::Rng::with_seed(1));
    // Two thousand a second, half of them in the honest member's name.
    for _ in 0..10 {
        for holder in [HONEST, LIAR].repeat(50) {
            pair.advertise(std::array::from_fn(|_| rng.u8(..)), holder, &[]);
        }
        pair.run(1, |_| None);
    }
    assert_eq!(pair.victim.len(), ENTRIES);
    pair.run(100, |_| None);
    assert_eq!(pair.victim.walks.deadline(), None);
}

#[test]
fn a_witness_cannot_reach_past_what_the_author_signed() {
    let (mut pair, slice) = (VictimAndPeer::synced(), definition().slice());
    let (root, target) = (pair.victim.root(), pair.victim.merged("7").unwrap().clone());
    let mut ahead = target.signed().clone();
    ahead.header.stamp.sequence = u64::MAX;
    let removal = liars_entry(slice, "7", 1, Body::Removed);
    for forged in [renamed(ahead), removal].map(|entry| entry.witnessed(slice, &key(LIAR))) {
        pair.advertise([7; 32], LIAR, &[&forged]);
        assert_eq!(pair.victim.root(), root);
    }

    pair.advertise([7; 32], LIAR, &[&target.witnessed(slice, &key(LIAR))]);
    assert_eq!(pair.victim.merged("7"), None);
    pair.run(40, |_| None);
    assert_eq!(pair.victim.merged("7").map(Entry::value), Some(target.value()));
}

#[test]
fn the_highest_sequence_does_not_stop_the_clock_and_a_replay_changes_nothing() {
    let (mut pair, slice) = (VictimAndPeer::synced(), definition().slice());
    pair.advertise([7; 32], LIAR, &[&liars_entry(slice, "wedge", u64::MAX, Body::Removed)]);
    let old = pair.victim.merged("7").unwrap().clone();
    for value in ["first", "second", "third"] {
        for path in ["7", "wedge"] {
            pair.victim.put(pair.now, &key(0), path, value.into()).unwrap();
            assert_eq!(pair.victim.get(key(0).public(), path).unwrap().value().unwrap(), value);
        }
        assert_eq!(pair.victim.merged("7").unwrap().value().unwrap(), value);
    }
    pair.honest.remove(pair.now, &key(HONEST), "7").unwrap();
    pair.run(2, |_| None);
    pair.advertise([7; 32], LIAR, &[&old]);
    assert_eq!(pair.victim.get(old.author(), "7"), None);
}

#[test]
fn damaged_answers_and_parameters_never_panic_or_get_in() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut liar = replica(LIAR, 3);
    let genuine: Vec<Entry> = liar.entries().cloned().collect();
    let advert = sent(&mut liar).remove(0);
    let mut damage = |bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        let place = rng.usize(..bytes.len());
        bytes[place] = [rng.u8(..), 0, 1, 253, 255][rng.usize(..5)];
        if rng.bool() { bytes } else { bytes.split_off(place) }
    };
    let entries = genuine.iter().map(|entry| WireEntry::new(entry, None)).collect();
    let encoded = payload::encode(&AdvertParameters { entries, ..AdvertParameters::default() });
    for round in 0..1000 {
        let (now, mut victim) = (Instant::ZERO, replica(0, 0));
        let parameters = damage(&encoded);
        let loaded = Interest::builder(advert.name()).parameters(&parameters).build(0).unwrap();
        victim.on_advert(now, Channel(0), if round % 3 == 2 { &loaded } else { &advert });
        for step in 0..2 {
            for data in sent(&mut victim).iter().filter_map(|fetch| liar.on_fetch(now, fetch)) {
                let content = damage(&data.content());
                let damaged = Data::builder(data.name()).content(&content).seal().unwrap();
                victim.on_data(now, if round % 3 == step { &damaged } else { &data });
            }
        }
        assert!(victim.entries().all(|entry| genuine.contains(entry)));
    }
}
