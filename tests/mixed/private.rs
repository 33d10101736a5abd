//! Private collections, of which the release knows nothing.

use namecast_tests::Version::{Current, Released};
use namecast_tests::{Daemon, Shell};

use crate::network::*;

#[test]
#[ignore = "needs the release"]
fn a_released_relay_carries_all_but_a_private_collection_until_it_is_upgraded() {
    let (mut relay, address, owner) = keeper_with_leaf(Released, Current);
    let guest = dialling(Current, &address, &["--leaf"]);
    owner.ok("collection create team --private");
    owner.ok("collection put team plan surprise");
    let invite = owner.ok("collection invite team");
    assert!(relay.fails(1, &format!("collection join {invite}")).contains("invite"));
    assert_eq!(guest.row(&format!("collection join {invite}"))["readable"], false);
    assert!(guest.fails(1, "collection ls team").contains("key has not arrived"));

    owner.ok("collection put notes still works");
    guest.ok("collection join notes");
    converge("notes", 1, &[&owner, &guest]);
    assert!(relay.rows("collection ls").is_empty());

    relay.version = Current;
    relay.restart();
    converge("team", 1, &[&owner, &guest]);
    assert_eq!(guest.ok("collection get team plan"), "surprise");
}

#[test]
#[ignore = "needs the release"]
fn a_released_daemon_makes_nothing_public_that_was_meant_to_be_private() {
    let mut daemon = Daemon::start_version(Released, &[]);
    daemon.version = Current;
    assert!(daemon.fails(1, "collection create team --private").contains("restart it"));
    assert!(daemon.rows("collection ls").is_empty());

    daemon.ok("collection create team --owned");
    let key = daemon.ok("key new other");
    for command in [
        "invite team --blind".to_owned(),
        format!("grant team {key} --read-only"),
        format!("revoke team {key} --keep-entries"),
    ] {
        assert!(daemon.fails(1, &format!("collection {command}")).contains("restart it"));
    }
    daemon.ok(&format!("collection revoke team {key}"));
}

#[test]
#[ignore = "needs the release"]
fn a_released_replica_has_the_entries_that_a_revocation_keeps() {
    let (owner, _) = relay(Current, &[]);
    let writer = Daemon::start_version(Released, &[]);
    owner.ok("collection create team --owned");
    writer.ok(&format!("collection join {}", owner.ok("collection invite team")));
    writer.ok("collection put team report done --wait 60");
    owner.ok(&format!("collection revoke team {} --keep-entries", writer.ok("key show")));
    converge("team", 1, &[&owner, &writer]);
    assert_eq!(writer.ok("collection get team report"), "done");
    writer.fails(1, "collection put team report undone");
}
