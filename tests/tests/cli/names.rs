//! What a collection's name or hash stands for.

use namecast_tests::{Daemon, eventually};

use crate::cli::shell::{Shell, assert_has, relay, text};

/// A daemon that has a route to the relay's collections.
fn peer_of(address: &str) -> Daemon {
    let daemon = Daemon::start(&["--peer", address]);
    eventually("its link", || (daemon.row("status")["peers"][0]["up"] == true).then_some(()));
    daemon
}

#[test]
fn an_owned_collection_is_joined_and_read_by_its_name_or_hash() {
    let (owner, address) = relay(&[]);
    let slice = text(&owner.row("collection create team/cfg --owned")["slice"]);
    let [writer, reader] = [(); 2].map(|()| peer_of(&address));
    owner.ok(&format!("collection grant team/cfg {}", writer.ok("key show")));

    assert_eq!(writer.row("collection join team/cfg")["slice"], *slice);
    writer.ok("collection put team/cfg port 5432 --wait 60");
    assert_eq!(owner.ok("collection get team/cfg port"), "5432");
    assert_eq!(reader.ok("collection get team/cfg port"), "5432");
    assert_eq!(reader.row(&format!("collection join {slice}"))["name"], "team/cfg");
}

#[test]
fn an_ambiguous_name_or_an_unknown_hash_makes_no_collection() {
    let (first, address) = relay(&[]);
    let [second, third] = [(); 2].map(|()| peer_of(&address));
    let owned = text(&first.row("collection create cfg --owned")["slice"]);
    let open = text(&second.row("collection create cfg")["slice"]);
    eventually("a route", || {
        third.run(&format!("collection root {open}")).status.success().then_some(())
    });

    let refusal = third.fails(1, "collection put cfg k v");
    assert_has(&refusal, &format!("{owned} (owned by {})", first.ok("key show")));
    assert_has(&refusal, &format!("{open} (open)"));
    assert_has(&third.fails(1, &format!("collection join {}", "0".repeat(52))), "slice hash");
    assert_has(&third.fails(1, &format!("collection join {}", &owned[..51])), "52 digits");
    let invite = first.ok("collection invite cfg --read-only").replace("namecast:", "");
    assert_has(&third.fails(1, &format!("collection join {invite}")), "put `namecast:` in front");
    let grant = format!("collection grant cgf {}", first.ok("key show"));
    assert_has(&third.fails(1, &grant), "no collection called cgf has an owner");
    assert_eq!(third.ok("collection ls --json"), "");
}

#[test]
fn a_mistyped_name_fails_each_read_though_a_relay_would_keep_it() {
    let (relay, address) = relay(&["--keep", "team"]);
    let reader = peer_of(&address);
    for _ in 0..3 {
        assert_has(&reader.fails(1, "collection export team/tpyo"), "nobody who does has answered");
    }
    assert_eq!(relay.ok("collection ls --json"), "");
    assert_has(&reader.run("collection join team/tpyo").stderr, "an empty collection");
}
