//! A writer that signs ciphertexts which were made for something else.

use bytes::Bytes;
use namecast_forwarder::Instant;

use super::{all, key, offer, offer_all, replica};
use crate::collection::entry::{Body, Entry, EntryKind, Header, Stamp};
use crate::collection::private::{Content, Opened};
use crate::collection::{Replica, Write};

const NOW: Instant = Instant::ZERO;
const WRITER: usize = 1;

/// The owner's replica, in which it and a writer have each put `a` and `b`.
fn written() -> Replica {
    let mut owner = replica(0, 0);
    owner.write(NOW, &key(0), vec![Write::Grant(key(WRITER).public())]).unwrap();
    for (author, value) in [(WRITER, "the writer's"), (0, "the owner's")] {
        owner
            .write(NOW, &key(author), vec![Write::put("a", value), Write::put("b", value)])
            .unwrap();
    }
    // Or it would defend the writer's entries as its own.
    owner.release(key(WRITER).public());
    owner
}

fn entry(replica: &Replica, author: usize, path: &str) -> Entry {
    replica.get(key(author).public(), path).unwrap().clone()
}

fn ciphertext(entry: &Entry) -> Bytes {
    if let Body::Inline(sealed) = entry.body() { sealed.clone() } else { panic!("not inline") }
}

/// What readers get at `a` once the writer has signed this there, above every other entry.
fn read_after(kind: EntryKind, sealed: impl FnOnce(&Replica) -> Bytes) -> (Bytes, usize) {
    let mut owner = written();
    let stamp = Stamp { sequence: 1000, run: [9; 4] };
    let header = Header { stamp, kind, ..entry(&owner, WRITER, "a").header().clone() };
    let forged = Entry::sign(owner.slice(), &key(WRITER), header, Body::Inline(sealed(&owner)));
    // With no key to tell, a relay would take it. So all do, or their roots would differ.
    assert!(offer(&mut owner, NOW, &forged));
    (owner.merged("a").unwrap().value().unwrap().clone(), owner.log("a").count())
}

#[test]
fn a_ciphertext_counts_only_whole_and_for_its_own_author_path_and_kind() {
    let own = |it: &Replica| ciphertext(&entry(it, WRITER, "a"));
    assert_eq!(read_after(EntryKind::Value, own), ("the writer's".into(), 0));

    let refused = (Bytes::from("the owner's"), 0);
    assert_eq!(read_after(EntryKind::Value, |it| ciphertext(&entry(it, WRITER, "b"))), refused);
    assert_eq!(read_after(EntryKind::Line(None), own), refused);
    for len in [0, 15, 16, 40, 56, own(&written()).len() - 1] {
        assert_eq!(read_after(EntryKind::Value, |it| own(it).slice(..len)), refused);
    }
    let mut owner = written();
    let header = Header { renewal: 1, ..entry(&owner, WRITER, "a").header().clone() };
    let stolen =
        Entry::sign(owner.slice(), &key(WRITER), header, entry(&owner, 0, "a").body().clone());
    assert!(offer(&mut owner, NOW, &stolen));
    assert_eq!(owner.get(key(WRITER).public(), "a"), None);
}

#[test]
fn a_value_for_one_path_does_not_count_in_the_slot_of_another() {
    let misplaced = |it: &Replica| {
        let opened = Opened { path: "b".into(), content: Content::Inline("misplaced".into()) };
        let place = (it.slice(), key(WRITER).public(), it.set.locate("a").into_owned());
        match opened.seal(it.set.current_key().unwrap(), place, EntryKind::Value, 0).body {
            Body::Inline(sealed) => sealed,
            body => panic!("{body:?}"),
        }
    };
    assert_eq!(read_after(EntryKind::Value, misplaced).0, "the owner's");
}

#[test]
fn a_replayed_entry_does_not_replace_its_successor() {
    let mut owner = written();
    let old = entry(&owner, 0, "a");
    owner.put(NOW, &key(0), "a", "newer".into()).unwrap();
    assert!(!offer(&mut owner, NOW, &old));
    assert_eq!(owner.merged("a").unwrap().value().unwrap(), "newer");
}

#[test]
fn a_backdated_entry_is_refused_after_a_revocation_that_keeps_the_rest() {
    let mut owner = written();
    let (kept, path) = (entry(&owner, WRITER, "a"), owner.set.locate("c").into_owned());
    owner.revoke_keeping_entries(NOW, &key(0), key(WRITER).public()).unwrap();
    let header = Header { path, ..kept.header().clone() };
    let backdated = Entry::sign(owner.slice(), &key(WRITER), header, kept.body().clone());
    let mut blind = replica(9, 9);
    offer_all(&mut blind, NOW, &[vec![backdated.clone()], all(&owner), vec![backdated]].concat());
    assert_eq!((blind.root(), blind.len(), owner.len()), (owner.root(), 0, 4));
}

#[test]
fn only_the_owner_signs_a_control_entry() {
    let mut owner = written();
    let epoch = all(&owner).into_iter().find(|entry| entry.header().is_control()).unwrap();
    let header = Header { author: key(WRITER).public(), ..epoch.header().clone() };
    let forged = Entry::sign(owner.slice(), &key(WRITER), header, epoch.body().clone());
    assert!(owner.admit(NOW, forged, None).is_err());
}

#[test]
fn debug_output_has_no_secret_and_nothing_that_was_sealed() {
    let mut owner = written();
    owner.put(NOW, &key(0), "MARKED", "MARKED".into()).unwrap();
    while owner.poll().is_some() {}
    assert!(!format!("{owner:?}").contains("MARKED"));
    assert_eq!(format!("{:?}", owner.set.privacy.keyring), "Keyring { epochs: 1, .. }");
}
