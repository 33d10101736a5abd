//! Replicas of open and owned collections.

use std::ops::Range;

use namecast_tests::{Daemon, Shell, Version, eventually};

use crate::network::*;

#[test]
#[ignore = "needs the release"]
fn replicas_catch_up_and_follow_each_other_across_a_relay() {
    across_each_relay(|first, last| {
        // Too many to piggyback on an advert, so the newcomer has to walk the trie.
        let lines: String =
            (0..300).map(|n| format!("{{\"path\":\"{n}\",\"value\":\"x\"}}\n")).collect();
        first.ok(&format!("collection import notes {}", file(first, "lines", &lines)));
        last.ok("collection join notes");
        converge("notes", 300, &[first, last]);

        last.ok("collection put notes 7 changed --wait 60");
        last.ok("collection append notes log line --wait 60");
        first.ok("collection rm notes 8");
        converge("notes", 301, &[first, last]);
        assert_eq!(first.ok("collection get notes 7"), "changed");
        last.fails(1, "collection get notes 8");
    });
}

#[test]
#[ignore = "needs the release"]
fn writes_made_apart_are_merged() {
    each(PAIRS, |[listener, dialler]| {
        let (mut listener, address) = relay(listener, &[]);
        listener.ok("collection put notes here 1");
        listener.process.terminate();
        let dialler = Daemon::start_version(dialler, &["--peer", &address]);
        dialler.ok("collection put notes there 2");
        listener.restart();
        converge("notes", 2, &[&listener, &dialler]);
    });
}

/// Only one of the two has coded symbols, which collections this large would otherwise use.
#[test]
#[ignore = "needs the release"]
fn large_replicas_find_what_each_wrote_apart() {
    each(PAIRS, |[listener, dialler]| {
        let (mut listener, address) = relay(listener, &[]);
        let mut dialler = Daemon::start_version(dialler, &["--peer", &address]);
        let import = |daemon: &Daemon, paths: Range<u32>| {
            let lines = paths.map(|n| format!("{{\"path\":\"{n}\",\"value\":\"x\"}}\n"));
            let lines = file(daemon, "lines", &lines.collect::<String>());
            daemon.ok(&format!("collection import notes {lines}"));
        };
        import(&listener, 0..600);
        dialler.ok("collection join notes");
        converge("notes", 600, &[&listener, &dialler]);

        dialler.process.terminate();
        import(&listener, 600..650);
        listener.process.terminate();
        dialler.restart();
        import(&dialler, 650..700);
        listener.restart();
        converge("notes", 700, &[&listener, &dialler]);
    });
}

#[test]
#[ignore = "needs the release"]
fn an_owner_invites_grants_and_revokes() {
    each(TRIPLES, |[owner, writer, reader]| {
        let (owner, _) = relay(owner, &[]);
        let [writer, reader] = [writer, reader].map(|version| Daemon::start_version(version, &[]));
        let slice = &owner.row("collection create team --owned --retention 86400")["slice"];

        let join = |guest: &Daemon, invite: &str| {
            let joined = guest.row(&format!("collection join {}", owner.ok(invite)));
            assert_eq!(joined["slice"], *slice);
        };
        join(&writer, "collection invite team");
        writer.ok("collection put team from writer --wait 60");
        join(&reader, "collection invite team --read-only");
        converge("team", 1, &[&owner, &writer, &reader]);
        assert!(reader.fails(1, "collection put team from reader").contains("grant"));

        owner.ok(&format!("collection grant team {}", reader.ok("key show")));
        let put = || reader.run("collection put team from reader").status.success().then_some(());
        eventually("the grant", put);
        converge("team", 2, &[&owner, &writer, &reader]);
        owner.ok(&format!("collection revoke team {}", writer.ok("key show")));
        converge("team", 1, &[&owner, &reader]);
        assert_eq!(reader.ok("collection get team from"), "reader");
    });
}

#[test]
#[ignore = "needs the release"]
fn a_relay_keeps_an_owned_collection_for_a_guest_who_comes_later() {
    each(TRIPLES, |[owner, keeper, guest]| {
        let (keeper, address, owner) = keeper_with_leaf(keeper, owner);
        owner.ok("collection create team/plan --owned");
        let invite = owner.ok(&format!("collection invite team/plan --address {address}"));
        owner.ok("collection put team/plan first owner --wait 60");
        drop(owner);

        let guest = Daemon::start_version(guest, &["--leaf"]);
        guest.ok(&format!("collection join {invite}"));
        guest.ok("collection put team/plan second guest --wait 60");
        converge("team/plan", 2, &[&keeper, &guest]);
        assert_eq!(guest.ok("collection get team/plan first"), "owner");
    });
}

#[test]
#[ignore = "needs the release"]
fn a_node_that_also_takes_websockets_invites_both_kinds_of_guest() {
    let websocket = format!("ws://{}", loopback());
    let (owner, _) = relay(Version::Current, &["--listen", &websocket]);
    owner.ok("collection create team --owned");
    let ways =
        [(Version::Released, String::new()), (Version::Current, format!(" --address {websocket}"))];
    let [old, new] = ways.map(|(version, flag)| {
        let guest = Daemon::start_version(version, &["--leaf"]);
        guest
            .ok(&format!("collection join {}", owner.ok(&format!("collection invite team{flag}"))));
        guest.ok(&format!("collection put team {version:?} here --wait 60"));
        guest
    });
    converge("team", 2, &[&owner, &old, &new]);
}

#[test]
#[ignore = "needs the release"]
fn the_release_carries_the_times_of_entries_and_its_own_have_none() {
    let (keeper, address, writer) = keeper_with_leaf(Version::Released, Version::Current);
    writer.ok("collection append team log new --wait 60");
    let listing = writer.ok("collection ls team --json");
    let time = writer.row("collection ls team")["time"].clone();
    writer.ok(&format!("collection diff team {}", keeper.home().display()));
    drop(writer);

    keeper.ok("collection append team log old");
    let reader = dialling(Version::Current, &address, &["--leaf"]);
    reader.ok("collection join team");
    converge("team", 2, &[&keeper, &reader]);
    let rows = reader.rows("collection watch team --once");
    assert!(time.is_string(), "{listing}");
    assert!(rows[0]["time"] == time && rows[1]["time"].is_null(), "{rows:?}");
}

#[test]
#[ignore = "needs the release"]
fn the_release_holds_no_trimmable_collection() {
    let (mut keeper, _, owner) = keeper_with_leaf(Version::Released, Version::Current);
    owner.ok("collection create team/logs --owned --trimmable");
    owner.ok("collection append team/logs log one");
    let invite = owner.ok("collection invite team/logs");
    assert!(keeper.fails(1, &format!("collection join {invite}")).contains("invite"));
    owner.ok("collection put team/notes still works --wait 60");
    assert_eq!(keeper.row("collection ls")["name"], "team/notes");

    keeper.version = Version::Current;
    for command in [
        "create logs --trimmable",
        "trim team/notes log --keep 0",
        "watch team/notes --once",
        "ls team/notes --prefix s",
        "append team/notes log --lines",
    ] {
        assert!(keeper.fails(1, &format!("collection {command}")).contains("restart it"));
    }
    assert_eq!(keeper.row("collection watch team/notes --count 1")["value"], "works");
}
