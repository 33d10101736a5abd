//! NFD's status datasets.

use namecast_forwarder::{Config, Transport};
use namecast_names::tlv::{Reader, Writer};
use namecast_names::{Component, Interest, Name};

use crate::management::{command, run};
use crate::rig::{NOTHING, Port, Rig, data, interest, name, spec};

const FACE_ID: u64 = 105;

fn request(dataset: &Name) -> Interest {
    Interest::builder(dataset).can_be_prefix(true).must_be_fresh(true).build(1).unwrap()
}

fn dataset(path: &str) -> Name {
    name(&format!("/localhost/nfd/{path}"))
}

/// Fetches every segment as ndn-cxx does, and joins them.
fn fetch(rig: &mut Rig, port: Port, dataset: &Name) -> Vec<u8> {
    rig.ask(port, &request(dataset));
    let first = rig.data(port);
    let (version, mut content) = (first.name().split_last().unwrap().0, first.content().to_vec());
    assert_eq!(version.split_last().unwrap().0, *dataset);
    for number in 1..=first.final_segment().unwrap() {
        rig.ask(port, &Interest::builder(&version.segment(number)).build(2).unwrap());
        content.extend(rig.data(port).content());
    }
    content
}

fn entries(content: &[u8]) -> Vec<&[u8]> {
    Reader::new(content).map(|entry| entry.unwrap().value).collect()
}

fn numbers<const N: usize>(fields: &[u8], kinds: [u64; N]) -> [u64; N] {
    kinds.map(|kind| {
        Reader::new(fields).flatten().find(|it| it.kind == kind).unwrap().number().unwrap()
    })
}

#[test]
fn the_counts_are_those_of_the_packets_that_passed() {
    let (mut rig, [producer, consumer, admin]) = Rig::with_clients(Config::default());
    rig.route("/a", &[producer]);
    rig.ask(consumer, &interest("/a/1", 1));
    rig.answer(producer, &data("/a/1"));
    rig.ask(consumer, &interest("/a/1", 2));
    rig.ask(consumer, &interest("/nowhere", 3));

    let faces = fetch(&mut rig, admin, &dataset("faces/list"));
    // Interests, Data and Nacks in, and then out.
    let counts = |face| numbers(face, [144, 145, 151, 146, 147, 152]);
    let counts: Vec<_> = entries(&faces).into_iter().map(counts).collect();
    assert_eq!(counts, [[0, 1, 0, 1, 0, 0], [3, 0, 0, 0, 2, 1], [1, 0, 0, 0, 0, 0]]);
    // Its capacity, packets, hits and misses.
    let cs = fetch(&mut rig, admin, &dataset("cs/info"));
    assert_eq!(numbers(entries(&cs)[0], [131, 135, 129, 130]), [65_536, 1, 1, 2]);
    // Routes, cached packets and satisfied Interests.
    assert_eq!(
        numbers(&fetch(&mut rig, admin, &dataset("status/general")), [132, 135, 153]),
        [1, 1, 1]
    );
}

#[test]
fn a_query_picks_faces_by_their_fields() {
    let (mut rig, [admin, other]) = Rig::with_clients(Config::default());
    for (id, expected) in [(other.face.into(), 1), (99, 0)] {
        let filter = Writer::default().nested(150, |it| _ = it.number(FACE_ID, id)).finish();
        let query = dataset("faces/query").child(Component::generic(&filter));
        let found = fetch(&mut rig, admin, &query);
        let ids: Vec<_> = entries(&found).into_iter().map(|it| numbers(it, [FACE_ID])).collect();
        assert_eq!(ids, vec![[id]; expected]);
    }
}

#[test]
fn a_long_table_comes_in_segments() {
    let (mut rig, [admin]) = Rig::with_clients(Config::default());
    for index in 0..1000 {
        run(&mut rig, admin, &command("rib/register", &format!("/prefix/{index}"), &[]));
    }
    for table in ["rib/list", "fib/list"] {
        let content = fetch(&mut rig, admin, &dataset(table));
        assert!(content.len() > 16_000);
        assert_eq!(entries(&content).len(), 1000);
    }
}

#[test]
fn another_machine_gets_no_dataset_even_after_a_local_client() {
    let (mut rig, [admin]) = Rig::with_clients(Config::default());
    let remote = rig.add_face(0, spec(Transport::Tcp));
    let by_hop = name("/localhop/nfd/faces/list");
    for name in [&dataset("faces/list"), &by_hop] {
        assert_eq!(entries(&fetch(&mut rig, admin, name)).len(), 2);
    }
    rig.ask(remote, &request(&dataset("faces/list")));
    assert_eq!(rig.heard(remote), NOTHING);
    assert_eq!(run(&mut rig, remote, &by_hop).0, 403);
}
