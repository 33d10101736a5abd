//! Objects, alone and as values.

use std::fs;

use namecast_tests::Shell;

use crate::network::*;

#[test]
#[ignore = "needs the release"]
fn an_object_crosses_a_relay() {
    across_each_relay(|holder, reader| {
        let name = holder.ok(&format!("put {}", file(holder, "original", &large_text())));
        let copy = reader.home().join("copy");
        reader.ok(&format!("get {name} -o {}", copy.display()));
        assert!(fs::read_to_string(copy).unwrap() == large_text());
    });
}

#[test]
#[ignore = "needs the release"]
fn a_relay_serves_a_large_value_after_its_author_is_gone() {
    each(TRIPLES, |[author, keeper, reader]| {
        let (_keeper, address, author) = keeper_with_leaf(keeper, author);
        let cover = file(&author, "cover", &large_text());
        author.ok(&format!("collection put team/album cover --file {cover} --wait 60"));
        drop(author);

        let reader = dialling(reader, &address, &["--leaf"]);
        reader.ok("collection join team/album");
        converge("team/album", 1, &[&reader]);
        assert!(reader.ok("collection get team/album cover") == large_text());
    });
}
