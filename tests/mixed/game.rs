//! Headless games, in the smallest preset world so that the players meet.

use namecast_tests::{Process, Version};
use serde_json::Value;

use crate::network::*;

fn player(version: Version, arguments: &[&str]) -> Process {
    Process::spawn(version.petri().args(["--headless", "--json"]).args(arguments))
}

fn bot(version: Version, kind: &str, link: &str, address: &str) -> Process {
    player(version, &["--world", "drop", "--bot-kind", kind, link, address])
}

fn meet(players: [&mut Process; 2]) {
    for player in players {
        player.wait_for_log("remote players: 1");
    }
}

/// Ends a player, who must have accepted all that the other sent.
fn finish(mut player: Process) -> Value {
    let finished = player.terminate();
    assert!(finished.status.success(), "{finished:?}");
    let report: Value = finished.stdout.parse().unwrap();
    assert_eq!([&report["remote_players_seen"], &report["snapshots_rejected"]], [1, 0], "{report}");
    assert!(report["snapshots_verified"].as_u64().unwrap() > 0, "{report}");
    report
}

/// A meal takes a claim by one player and a grant by the other.
fn hunt(mut hunter: Process, mut walker: Process) {
    meet([&mut hunter, &mut walker]);
    hunter.wait_for_log("cells eaten");
    assert!(finish(hunter)["cells_eaten"].as_u64().unwrap() > 0);
    finish(walker);
}

#[test]
#[ignore = "needs the release"]
fn a_host_eats_its_guest() {
    each(PAIRS, |[host, guest]| {
        let address = loopback();
        hunt(bot(host, "hunter", "--listen", &address), bot(guest, "walker", "--peer", &address));
    });
}

#[test]
#[ignore = "needs the release"]
fn one_player_eats_another_across_a_relay() {
    each(TRIPLES, |[hunter, middle, walker]| {
        let (_relay, address) = relay(middle, &[]);
        hunt(bot(hunter, "hunter", "--peer", &address), bot(walker, "walker", "--peer", &address));
    });
}

#[test]
#[ignore = "needs the release"]
fn a_guest_that_names_no_world_meets_a_released_host_in_the_old_default() {
    let address = loopback();
    let mut host = player(Version::Released, &["--listen", &address]);
    host.wait_for_log("--invite");
    meet([&mut player(Version::Current, &["--peer", &address]), &mut host]);
}

#[test]
#[ignore = "needs the release"]
fn the_release_relays_a_world_with_a_mode_and_refuses_its_invite() {
    let (_relay, address) = relay(Version::Released, &[]);
    let mut host = player(Version::Current, &["--world", "rounds", "--peer", &address]);
    let invite = host.wait_for_log("--invite").split(' ').next_back().unwrap().to_owned();
    let refusal = player(Version::Released, &["--invite", &invite]).wait();
    assert!(refusal.stderr.contains("the invite is damaged"), "{refusal:?}");
    meet([&mut player(Version::Current, &["--invite", &invite]), &mut host]);
}

/// The host of a private world, and its invite.
fn private_host(version: Version, link: &str, address: &str) -> (Process, String) {
    let mut host = player(version, &["--world", "drop", "--private", link, address]);
    let invite = host.wait_for_log("--invite").split(' ').next_back().unwrap().to_owned();
    (host, invite)
}

fn play_with_guest((mut host, invite): (Process, String)) {
    let mut guest = player(Version::Current, &["--invite", &invite]);
    meet([&mut host, &mut guest]);
    finish(guest);
    finish(host);
}

#[test]
#[ignore = "needs the release"]
fn a_released_invite_leads_into_a_private_world() {
    play_with_guest(private_host(Version::Released, "--listen", &loopback()));
}

#[test]
#[ignore = "needs the release"]
fn the_release_relays_a_sealed_world_and_refuses_its_invite() {
    let (_relay, address) = relay(Version::Released, &[]);
    let (host, invite) = private_host(Version::Current, "--peer", &address);
    let refusal = player(Version::Released, &["--invite", &invite]).wait();
    assert!(refusal.stderr.contains("the invite is damaged"), "{refusal:?}");
    play_with_guest((host, invite));
}
