//! Checks the test vectors of `docs/protocol/collections.md`, which pin the wire format.

use data_encoding::HEXLOWER;
use namecast_forwarder::Instant;
use namecast_names::{Keypair, Name, Verifier};

use super::entry::{Body, Entry, EntryKind, Header, Stamp};
use super::fetch::{self, Snapshot, Want};
use super::prefix::served_prefix;
use super::record::{Lease, Provenance, Record, WireEntry};
use super::set::Set;
use super::symbols::Symbols;
use super::{Advert, Definition, Invite, Limits, RootHash};
use crate::payload;
use crate::trie::{Prefix, ShortKey, Trie};

#[test]
fn the_documented_vectors_are_the_real_bytes() {
    let (key, base) = (Keypair::from_secret([1; 32]), Name::EMPTY.child("nc"));
    let (author, definition) = (key.public(), Definition::new("notes"));
    let (slice, stamp) = (definition.slice(), Stamp { sequence: 1, run: [1, 2, 3, 4] });
    let header = Header {
        author,
        path: "a".into(),
        kind: EntryKind::Value,
        stamp,
        renewal: 0,
        after: None.into(),
    };
    let entry = Entry::sign(slice, &key, header, Body::Inline("hi".into()));
    assert!(entry.verify(slice, &Verifier::default()));

    let mut set = Set::new(definition.clone(), Limits::default());
    let empty = set.trie().hash();
    set.insert(Instant::ZERO, Lease { entry: entry.clone(), expires: None }, Provenance::Local);
    let root = RootHash::from_bytes(set.trie().hash());
    let advert = Advert { slice, root, holder: author, hello: false, symbols: false };
    let advert = advert.interest(&base, &Default::default(), 0x0a0b_0c0d).unwrap();
    let wants = [Want::Node(Prefix::ROOT)];
    let name = fetch::name(&served_prefix(&base, author, slice), root.as_bytes(), &wants);
    let snapshot = Snapshot::of(&set);
    let answer = fetch::answer(Instant::ZERO, &name, &set, Some(&snapshot), &wants).unwrap();
    let record = Record::keep(&WireEntry::new(&entry, None), Provenance::Local, 0);
    let branching: Trie<_> = (0..33).map(|number| [number * 7; 32]).collect();
    let mut symbols = Symbols::default();
    symbols
        .grow_to(&(0..=255).map(|byte: u8| *blake3::hash(&[byte]).as_bytes()).collect::<Trie<_>>());
    let coded_wants = vec![Want::Symbols(1), Want::Id(ShortKey::of(&entry.id()))];

    let hex = |bytes: &[u8]| HEXLOWER.encode(bytes);
    let vectors = [
        ("definition", hex(&payload::encode(&definition))),
        ("slice", hex(slice.as_bytes())),
        ("entry", hex(&payload::encode(entry.signed()))),
        ("id", hex(&entry.id())),
        ("empty root", hex(&empty)),
        ("root", hex(root.as_bytes())),
        ("branch root", hex(&branching.hash())),
        ("advert", hex(advert.wire())),
        ("wants", hex(name.last().unwrap().value())),
        ("answer", hex(&answer.content())),
        ("coded wants", hex(&payload::encode(&coded_wants))),
        ("symbols", hex(&symbols.page(1).unwrap().as_bytes()[..36])),
        ("record key", hex(&record.key)),
        ("invite", Invite::new(definition, vec!["h:1".into()]).to_string()),
    ];
    let text: String = vectors.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/protocol/collections.md");
    let page = std::fs::read_to_string(path).unwrap().replace('\r', "");
    assert!(page.contains(&text), "the page should say:\n{text}");
}
