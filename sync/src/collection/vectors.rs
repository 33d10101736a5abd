//! Checks the test vectors of `docs/protocol/collections.md`, which pin the wire format.

use data_encoding::HEXLOWER;
use namecast_forwarder::Instant;
use namecast_names::{Keypair, Name, Verifier};

use super::entry::{Body, Entry, EntryKind, Header, Stamp};
use super::fetch::{self, Want};
use super::prefix::served_prefix;
use super::record::{Lease, Provenance, Record, WireEntry};
use super::{Advert, Definition, Invite, RootHash};
use crate::payload;
use crate::trie::{Prefix, Trie};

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

    let mut trie = Trie::default();
    let empty = trie.hash();
    trie.insert(entry.id(), Lease { entry: entry.clone(), expires: None });
    let advert =
        Advert { slice, root: RootHash::from_bytes(trie.hash()), holder: author, hello: false };
    let advert = advert.interest(&base, &Default::default(), 0x0a0b_0c0d).unwrap();
    let wants = [Want::Node(Prefix::ROOT)];
    let name = fetch::name(&served_prefix(&base, author, slice), &trie.hash(), &wants);
    let answer = fetch::answer(Instant::ZERO, &name, Some(&trie), &wants).unwrap();
    let record = Record::keep(&WireEntry::new(&entry, None), Provenance::Local, 0);
    let mut branching = Trie::default();
    (0..33).for_each(|number| branching.insert([number * 7; 32], ()));

    let hex = |bytes: &[u8]| HEXLOWER.encode(bytes);
    let vectors = [
        ("definition", hex(&payload::encode(&definition))),
        ("slice", hex(slice.as_bytes())),
        ("entry", hex(&payload::encode(entry.signed()))),
        ("id", hex(&entry.id())),
        ("empty root", hex(&empty)),
        ("root", hex(&trie.hash())),
        ("branch root", hex(&branching.hash())),
        ("advert", hex(advert.wire())),
        ("wants", hex(name.last().unwrap().value())),
        ("answer", hex(&answer.content())),
        ("record key", hex(&record.key)),
        ("invite", Invite::new(definition, vec!["h:1".into()]).to_string()),
    ];
    let text: String = vectors.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/protocol/collections.md");
    let page = std::fs::read_to_string(path).unwrap().replace('\r', "");
    assert!(page.contains(&text), "the page should say:\n{text}");
}
