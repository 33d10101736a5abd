//! What survives the trip, and what travels.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::site::*;
use crate::cli::shell::*;

fn fill(site: &Site) {
    for len in [0, 1, 7_900, 8_000, 8_001, 300_000] {
        site.write(&format!("sizes/{len}"), noise(len));
    }
    for name in ["naïve 名前 🦀", "e\u{301}", "é", "-rf", "a\\b", "two\nlines", ".hidden", "meta"]
    {
        site.write(&format!("names/{name}"), name);
    }
    site.write("saved.csv", "\u{feff}a;b\r\n1;2\r\n");
    // Around the lengths at which a side entry, and then the entry itself, no longer fit.
    for len in [249, 250, 255, 256, 450] {
        let path = format!("{}/{}", "d".repeat(200), "f".repeat(len - 201));
        site.write(&path, noise(7_950));
        site.chmod(&path, if len % 2 == 0 { 0o755 } else { 0o644 });
    }
    site.write("run.sh", "#!/bin/sh");
    site.chmod("run.sh", 0o755);
    fs::create_dir_all(site.path(&format!("empty/{0}/{0}", "e".repeat(200)))).unwrap();
    symlink("../run.sh", site.path("names/link")).unwrap();
    symlink("nowhere", site.path("dangling")).unwrap();
}

fn carry_and_change(source: &Site, copy: &Site) {
    fill(source);
    source.push();
    copy.pull_from(source, "");
    assert_eq!(copy.tree(), source.tree());

    // Neither a new time nor the way back is a change.
    let before = root(source);
    source.write("sizes/300000", noise(300_000));
    for rows in [source.push(), copy.push(), copy.pull_from(source, ""), source.pull_from(copy, "")]
    {
        assert_eq!(column(&rows, "event"), ["done"]);
    }
    assert_eq!(root(source), before);

    let objects = object_files(&source.daemon);
    source.write("sizes/1", "x");
    source.chmod("sizes/300000", 0o700);
    source.chmod("run.sh", 0o600);
    let changed = ["run.sh", "sizes/1", "sizes/300000"];
    assert_eq!(paths(&source.push(), "changed"), changed);
    assert_eq!(object_files(&source.daemon), objects);
    assert_eq!(paths(&copy.pull_from(source, ""), "changed"), changed);
    assert_eq!(copy.tree(), source.tree());

    source.remove(&"d".repeat(200));
    source.remove("empty");
    source.push();
    copy.pull_from(source, " --delete");
    assert_eq!(copy.tree(), source.tree());
}

#[test]
fn a_tree_arrives_whole_and_then_only_its_changes_travel() {
    let (source, copy) = Site::pair();
    carry_and_change(&source, &copy);
}

#[test]
fn a_private_collection_carries_the_same() {
    let (owner, guest) = Site::private();
    carry_and_change(&owner, &guest);
}

#[test]
fn a_large_private_file_that_both_sides_have_is_no_conflict() {
    let (owner, guest) = Site::private();
    [&owner, &guest].iter().for_each(|site| site.write("film", noise(50_000)));
    owner.push();
    settle(&owner, &guest);
    assert_eq!(column(&guest.push(), "event"), ["done"]);
    fs::remove_dir_all(guest.daemon.home().join("folders")).unwrap();
    assert_eq!(column(&guest.pull_from(&owner, ""), "event"), ["done"]);
}

#[test]
fn a_push_says_that_it_made_a_collection_and_sums_up() {
    let site = Site::alone();
    site.write("a/b", "four");
    let done = json!({
        "event": "done", "files": 1, "changed": 1, "bytes": 4,
        "removed": 0, "undeleted": 0, "conflicts": 0, "skipped": 0,
    });
    let expected = [
        json!({ "event": "created", "name": "box" }),
        json!({ "event": "changed", "path": "a/", "bytes": 0 }),
        json!({ "event": "changed", "path": "a/b", "bytes": 4 }),
        done,
    ];
    assert_eq!(site.push(), expected);
    assert_eq!(site.ok("folder push dir box"), "pushed 0 of 1 file (0 B)");
    assert_has(&site.ok("folder push dir other"), "made the public collection other");
}

#[test]
fn files_are_plain_entries() {
    let (source, copy) = Site::sharing(&[("pushed", "one"), ("doomed", "two")]);
    assert_eq!(copy.ok("collection get box pushed"), "one");
    source.ok("collection put box by/hand three");
    copy.ok("collection rm box doomed");
    copy.pull_from(&source, " --delete");
    assert_tree(&copy, &[("by/", ""), ("by/hand", "three"), ("pushed", "one")]);
}

#[test]
fn a_pull_deletes_only_when_told_and_only_what_it_can_get_back() {
    let files = [("edited", "1"), ("gone/deep", "2"), ("shared/old", "3"), ("stays", "4")];
    let (source, copy) = Site::sharing(&files);
    ["edited", "gone", "shared"].iter().for_each(|path| source.remove(path));
    source.push();
    let before = copy.tree();
    assert_eq!(copy.pull_from(&source, "")[0]["undeleted"], 3);
    assert_eq!(copy.tree(), before);
    assert_eq!(column(&copy.push(), "event"), ["done"], "what was removed stays removed");

    copy.write("edited", "mine");
    copy.write("shared/new", "mine too");
    let removed = paths(&copy.pull_from(&source, " --delete"), "removed");
    assert_eq!(removed, ["shared/old", "gone/deep", "gone/"]);
    let left = [("edited", "mine"), ("shared/", ""), ("shared/new", "mine too"), ("stays", "4")];
    assert_tree(&copy, &left);
}

#[test]
fn a_pull_restores_what_is_missing_and_keeps_a_file_s_permissions() {
    let (source, copy) = Site::sharing(&[("a/lost", "1"), ("secret", "2")]);
    copy.remove("a");
    copy.chmod("secret", 0o600);
    source.write("secret", "3");
    source.push();
    copy.pull_from(&source, "");
    assert_eq!(copy.tree(), source.tree());
    assert_eq!(fs::metadata(copy.path("secret")).unwrap().permissions().mode() & 0o777, 0o600);

    source.remove("");
    source.pull_from(&copy, "");
    assert_eq!(source.tree(), copy.tree());
}

#[test]
fn a_file_and_a_folder_take_each_other_s_names() {
    let (source, copy) = Site::sharing(&[("a", "file"), ("b/inner", "in a folder")]);
    ["a", "b"].iter().for_each(|path| source.remove(path));
    source.write("a/inner", "now in a folder");
    source.write("b", "now a file");
    source.push();
    copy.pull_from(&source, " --delete");
    assert_eq!(copy.tree(), source.tree());
}

#[test]
fn a_collection_that_was_left_is_filled_again_and_deletes_nothing() {
    let site = Site::alone();
    site.write("a", "1");
    site.push();
    site.ok("collection leave box");
    site.ok("collection put box b 2");
    site.ok("folder pull box dir --delete");
    assert_tree(&site, &[("a", "1"), ("b", "2")]);
    assert_eq!(paths(&site.push(), "changed"), ["a"]);
}
