//! What each side knows of a link.

use namecast_tests::Version::{Current, Released};
use namecast_tests::{Daemon, Shell, eventually};
use serde_json::{Value, json};

use crate::network::*;

fn face_to(daemon: &Daemon, peer: &Daemon) -> Value {
    let key = &peer.row("status")["node"];
    eventually("the face", || daemon.rows("faces").into_iter().find(|face| face["peer"] == *key))
}

#[test]
#[ignore = "needs the release"]
fn only_a_current_peer_has_features() {
    for role in [&["--leaf"][..], &[]] {
        let (old_relay, old_address) = relay(Released, &[]);
        let (new_relay, new_address) = relay(Current, &[]);
        let old = dialling(Released, &new_address, role);
        let new = dialling(Current, &new_address, &[role, &["--peer", &old_address]].concat());

        for (daemon, peer) in [(&new, &new_relay), (&new_relay, &new)] {
            eventually("the declaration", || {
                let features = face_to(daemon, peer)["features"].clone();
                let names: Vec<String> = serde_json::from_value(features).expect("a list of names");
                names.contains(&"extensions".into()).then_some(())
            });
        }
        // Once entries have crossed, so would have any declaration.
        for (writer, keeper) in [(&old, &new_relay), (&new, &old_relay)] {
            let name = format!("{:?}", writer.version);
            keeper.ok(&format!("collection join {name}"));
            writer.ok(&format!("collection put {name} key value --wait 60"));
        }
        assert_eq!(face_to(&new_relay, &old)["features"], json!([]));
        assert_eq!(face_to(&new, &old_relay)["features"], json!([]));
        // This also proves that the binaries kept as the release's are not this checkout's.
        assert_eq!(face_to(&old, &new_relay).get("features"), None);
    }
}
