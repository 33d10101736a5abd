//! Private collections and topics, and removing members.

use std::fs;

use namecast_tests::{Daemon, eventually};
use serde_json::json;

use crate::cli::shell::*;

const PRIVATE: &str = "this collection is private";

/// The listening owner of the collection `team`, and its address.
fn owner(kind: &str) -> (Daemon, String) {
    let (owner, address) = relay(&[]);
    owner.ok(&format!("collection create team --{kind}"));
    (owner, address)
}

fn guest(owner: &Daemon, flags: &str) -> Daemon {
    let (guest, invite) = (Daemon::start(&[]), owner.ok(&format!("collection invite team{flags}")));
    guest.ok(&format!("collection join {invite}"));
    settle(owner, &guest);
    guest
}

fn settle(one: &Daemon, other: &Daemon) {
    let root = |daemon: &Daemon| daemon.row("collection root team")["root"].clone();
    eventually("one root", || (root(one) == root(other)).then_some(()));
}

fn role(viewer: &Daemon, member: &Daemon) -> Option<String> {
    let (key, members) = (member.ok("key show"), viewer.rows("collection members team"));
    members.iter().find(|row| row["key"] == key).map(|row| text(&row["role"]))
}

#[test]
fn each_may_do_what_its_role_says_and_the_rest_are_told_that_it_is_private() {
    let (owner, address) = owner("private");
    let [writer, reader, blind] = ["", " --read-only", " --blind"].map(|it| guest(&owner, it));
    let roles = [&owner, &writer, &reader, &blind].map(|member| role(&blind, member).unwrap());
    assert_eq!(roles, ["owner", "writer", "reader", "blind"]);

    let mut watch = reader.spawn("collection watch team");
    writer.ok("collection put team plan surprise");
    watch.wait_for_line("plan  surprise");
    assert_has(&reader.fails(1, "collection put team plan none"), "grant");
    assert_has(&writer.fails(1, "collection invite team --read-only"), "owner");
    let stranger = Daemon::start(&["--peer", &address]);
    for command in ["ls team", "get team plan", "watch team", "export team", "put team a b"] {
        assert_has(&blind.fails(1, &format!("collection {command}")), PRIVATE);
    }
    assert_has(&stranger.fails(1, "collection ls team"), PRIVATE);
    assert_has(&blind.fails(1, "sub chat --private team"), PRIVATE);

    // A key that is granted needs no invite, and no replica of its own.
    owner.ok(&format!("collection grant team {} --read-only", stranger.ok("key show")));
    assert_eq!(stranger.ok("collection get team plan"), "surprise");
    assert_eq!(role(&owner, &stranger).unwrap(), "reader");
    assert!(stranger.rows("collection ls").is_empty());
}

#[test]
fn a_removed_member_reads_and_hears_no_more_and_its_invite_is_void() {
    let (owner, _) = owner("private");
    let invite = owner.ok("collection invite team");
    let [mut leaver, stayer, impostor] = [(); 3].map(|()| Daemon::start(&[]));
    for (member, path) in [(&leaver, "left"), (&stayer, "stayed")] {
        member.ok(&format!("collection join {invite}"));
        member.ok(&format!("collection put team {path} 1 --wait 60"));
        settle(&owner, member);
    }
    let mut publisher = owner.spawn("pub chat --private team");
    publisher.write_line("before");
    let [mut removed, mut kept] = [&leaver, &stayer].map(|it| it.spawn("sub chat --private team"));
    let mut watch = leaver.spawn("collection watch team");
    watch.wait_for_line("stayed");
    for listener in [&mut removed, &mut kept] {
        listener.wait_for_line("before");
    }

    let node = text(&leaver.row("status")["node"]);
    assert_has(&owner.fails(1, &format!("collection revoke team {node}")), "nothing has changed");
    let key = leaver.ok("key show");
    let revoked = owner.row(&format!("collection revoke team {key} --keep-entries --wait 60"));
    let counts = ["kept", "removed", "retired_invites"].map(|field| revoked[field].clone());
    assert_eq!(counts, [1, 0, 1]);
    for ended in [removed.wait(), watch.wait()] {
        assert_has(&ended.stderr, PRIVATE);
    }
    publisher.write_line("after");
    kept.wait_for_line("after");
    stayer.ok("collection put team later 2 --wait 60");
    leaver.restart();
    assert_has(&impostor.fails(1, &format!("collection join {invite}")), "revoked or retired");
    assert!(impostor.rows("collection ls").is_empty());
    settle(&owner, &leaver);
    assert_has(&leaver.fails(1, "collection get team later"), PRIVATE);
    let late = guest(&owner, " --read-only");
    assert_eq!(column(&late.rows("collection ls team"), "path"), ["later", "left", "stayed"]);
    let key = stayer.ok("key show");
    assert_eq!(owner.ok(&format!("collection revoke team {key}")), "removed 2 entries");
}

#[test]
fn large_values_are_imported_once_and_come_back_by_either_get() {
    let (owner, _) = owner("private");
    // The last is inline, but for its path.
    let lines = [
        ("a", "1".repeat(20_000)),
        ("a", "2".repeat(20_000)),
        (&"b".repeat(200), "3".repeat(8000)),
    ];
    let line = |(path, value): &(&str, String)| {
        json!({"event": "append", "path": path, "value": value}).to_string()
    };
    let file = save(&owner, "lines", lines.each_ref().map(line).join("\n"));
    for known in [0, 3] {
        assert_eq!(owner.row(&format!("collection import team {file}"))["known_lines"], known);
    }
    assert!(
        column(&owner.rows("collection export team"), "value")
            .iter()
            .eq(lines.iter().map(|it| &it.1))
    );

    let (object, copy) =
        (text(&owner.rows("collection ls team")[1]["object"]), owner.home().join("copy"));
    let get = format!("get {object} -o {}", copy.display());
    owner.ok(&get);
    assert!(fs::read_to_string(copy).unwrap() == lines[1].1);
    assert_has(&guest(&owner, " --blind").fails(1, &get), PRIVATE);
}

#[test]
fn a_public_collection_keeps_a_leavers_entries_and_has_nothing_private() {
    let (owner, _) = owner("owned");
    let writer = guest(&owner, "");
    for path in ["kept", "replaced"] {
        writer.ok(&format!("collection put team {path} 1 --wait 60"));
    }
    owner.ok("collection put team replaced 2");
    let key = writer.ok("key show");
    let said = owner.ok(&format!("collection revoke team {key} --keep-entries"));
    assert_eq!(said, "kept 1 entry, and removed 1 hidden");
    settle(&owner, &writer);
    assert_eq!(column(&writer.rows("collection ls team"), "value"), ["1", "2"]);
    assert_has(&writer.fails(1, "collection put team kept 3"), "grant");

    let state = owner.row("collection root team");
    assert_eq!([&state["private"], &state["readable"]], [false, true]);
    for command in ["invite team --blind", &format!("grant team {key} --read-only")] {
        assert_has(&owner.fails(1, &format!("collection {command}")), "anyone can read");
    }
    assert_has(&owner.fails(1, "pub chat --private team"), "no private collection");
    assert_has(&owner.fails(1, "collection create team --private"), "already keeps");
}

#[test]
fn a_relay_does_not_dial_itself_for_an_invite_that_names_it() {
    let (relay, address) = relay(&[]);
    let owner = Daemon::start(&["--peer", &address]);
    owner.ok("collection create team --private");
    let by_name = address.replace("127.0.0.1", "localhost");
    for flags in [String::new(), format!(" --address {by_name}")] {
        let invite = owner.ok(&format!("collection invite team --blind{flags}"));
        relay.ok(&format!("collection join {invite}"));
        eventually("no peer", || (relay.row("status")["peers"] == json!([])).then_some(()));
    }
}
