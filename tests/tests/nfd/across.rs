//! Our programs, with nothing between them but a forwarder that knows nothing of them.

use std::path::Path;

use namecast_tests::{Nfd, Process, namecast, petri};
use serde_json::Value;

use crate::nfd::{path_from, stand_in};

const PLAYERS: u64 = 4;

#[test]
fn a_topic_and_a_game_cross_a_forwarder_that_knows_no_floors() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("forwarder.sock");
    stand_in::start(&socket);
    cross(&socket);
}

#[test]
#[ignore = "needs $NFD"]
fn a_topic_and_a_game_cross_nfd() {
    let nfd = Nfd::start(&path_from("NFD"));
    cross(&nfd.socket());
}

fn cross(socket: &Path) {
    let peer = format!("unix://{}", socket.display());
    share_a_topic(&peer);
    play(&peer);
}

fn share_a_topic(peer: &str) {
    let home = tempfile::tempdir().unwrap();
    let start = |verb| {
        Process::spawn(
            namecast().arg("--home").arg(home.path()).args([verb, "room", "--peer", peer]),
        )
    };
    let (mut publisher, mut subscribers) = (start("pub"), ["sub"; 3].map(start));
    for value in ["first value", "second value"] {
        publisher.write_line(value);
        for subscriber in &mut subscribers {
            subscriber.wait_for_line(value);
        }
    }
}

fn play(peer: &str) {
    let arguments = ["--headless", "--bots", "1", "--seconds", "10", "--json", "--peer", peer];
    let players: Vec<_> = (0..PLAYERS).map(|_| Process::spawn(petri().args(arguments))).collect();
    for mut player in players {
        let finished = player.wait();
        assert!(finished.status.success(), "{finished:?}");
        let report: Value = finished.stdout.parse().unwrap();
        println!("{report}");
        assert_eq!(report["remote_players_seen"], PLAYERS - 1);
        assert_eq!(report["snapshots_rejected"], 0);
        assert!(report["snapshots_verified"].as_u64() > Some(0));
    }
}
