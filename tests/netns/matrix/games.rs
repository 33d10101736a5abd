//! Games among players behind separate NATs, judged by the claims and snapshots that each logs.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::Duration;

use namecast_tests::{Process, eventually};
use serde_json::Value;

use crate::hosting::{invite_of, player};
use crate::hosts::Host;
use crate::hosts::Nat::{Cone, Symmetric};
use crate::internet::{DIRECT, Daemon, Internet, RELAY};
use crate::talk::within;

/// Starts a player on each host, and waits until each has a direct link to each other.
fn linked_players(hosts: &[Host]) -> Vec<Process> {
    let arguments = [&DIRECT[..], &["-vvv"]].concat();
    let mut players: Vec<_> = hosts.iter().map(|host| player(host, &arguments)).collect();
    for player in &mut players {
        player.wait_for_log(&format!("direct links: {}", hosts.len() - 1));
    }
    players
}

/// Waits until `player` gets snapshots from `count` others.
fn sees(player: &mut Process, count: usize) {
    let mut seen = BTreeSet::new();
    eventually("snapshots from all", || {
        let line = player.wait_for_log("record=Heard(");
        seen.insert(line.split_once(',').unwrap().0.to_owned());
        (seen.len() >= count).then_some(())
    });
}

/// Waits until, from now on, each player has seen `others` and been granted a pellet.
fn all_play(players: &mut [Process], others: usize) {
    players.iter_mut().for_each(|it| _ = it.skip_log());
    for player in players {
        player.wait_for_log("Received { item: Pellet");
        sees(player, others);
    }
}

fn finish(players: Vec<Process>) {
    for mut player in players {
        let report: Value = player.terminate().stdout.parse().unwrap();
        assert_eq!(report["snapshots_rejected"], 0, "{report}");
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn four_players_see_and_eat_each_other_a_minute_after_the_relay_is_killed() {
    let internet = Internet::new(&[Cone; 4]);
    let mut relay = internet.relay();
    let mut players = linked_players(&internet.homes);
    relay.process.kill();
    sleep(Duration::from_secs(60));
    all_play(&mut players, 3);
    // Each process has one player, so a cell that it is granted is another's.
    eventually("a meal", || {
        players.iter_mut().any(|it| it.skip_log().contains("Received { item: Cell")).then_some(())
    });
    finish(players);
}

#[test]
#[ignore = "needs network namespaces"]
fn guests_play_on_when_the_host_goes_and_one_that_is_cut_off_returns_with_it() {
    for signal in ["KILL", "TERM"] {
        let internet = Internet::new(&[Cone, Cone, Cone, Symmetric]);
        let hosting = ["--listen", "0.0.0.0:6367", "-v"];
        let mut host = player(&internet.server, &hosting);
        host.wait_for_log("became a region's keeper");
        let mut walled = player(&internet.homes[3], &[&DIRECT[..], &["-vvv"]].concat());
        let mut guests = linked_players(&internet.homes[..3]);
        walled.wait_for_log("remote players: 4");

        host.signal(signal);
        within(5, &format!("play resumes after SIG{signal}"), || {
            // Only a new keeper can grant what is claimed from here on.
            host.wait();
            guests.iter_mut().for_each(|it| _ = it.wait_for_log("carrying on over direct links"));
            all_play(&mut guests, 2);
        });
        walled.wait_for_log("cut off");
        // Long enough for each side to give the other up.
        sleep(Duration::from_secs(10));

        let _relay = internet.relay();
        walled.skip_log();
        within(15, "the other rejoins", || sees(&mut walled, 3));
        finish(guests);
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn a_game_goes_direct_again_after_a_nat_changes_its_mapping() {
    let internet = Internet::new(&[Cone; 2]);
    let mut relay = internet.relay();
    let mut players = linked_players(&internet.homes);
    // Either end of the link may be the one that dialled.
    for (index, address) in ["192.0.2.21", "192.0.2.22"].into_iter().enumerate() {
        all_play(&mut players, 1);
        internet.routers[index].renumber(address);
        let punched = within(10, "the link is direct again", || {
            within(3, "snapshots come again", || {
                players[1 - index].wait_for_log("no direct link to");
                sees(&mut players[1 - index], 1);
            });
            players[1 - index].wait_for_log("linked directly")
        });
        assert!(punched.contains(address), "{punched}");
    }
    relay.process.kill();
    players.iter_mut().for_each(|it| _ = it.wait_for_log("carrying on over direct links"));
    all_play(&mut players, 1);
    finish(players);
}

#[test]
#[ignore = "needs network namespaces"]
fn an_invite_names_two_relays_and_either_will_do() {
    for lost in [0, 1] {
        let internet = Internet::new(&[Symmetric; 2]);
        let spare = internet.switch.plug("192.0.2.2");
        let mut relays = [internet.relay(), Daemon::start(&spare, &["--listen", "0.0.0.0:6367"])];
        let mut host = player(&internet.homes[0], &["--peer", RELAY, "--peer", "192.0.2.2"]);
        let invite = invite_of(&mut host);
        relays[lost].process.kill();
        let mut guest = player(&internet.homes[1], &["--invite", &invite]);
        for player in [&mut host, &mut guest] {
            player.wait_for_log("remote players: 1");
        }
    }
}
