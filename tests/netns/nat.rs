//! Two hosts behind separate NATs, and a relay that both can reach.

use namecast_tests::{Process, eventually, namecast, petri};
use serde_json::Value;
use tempfile::TempDir;

use crate::hosts::Host;
use crate::talk::{all_hear, listener, speaker, within};

const RELAY: &str = "192.0.2.1";

struct Internet {
    daemon: Process,
    home: TempDir,
    players: [Host; 2],
    nats: [Host; 2],
    relay: Host,
    _switch: Host,
}

impl Internet {
    fn new() -> Self {
        let switch = Host::switch();
        let (relay, home) = (switch.plug(RELAY), tempfile::tempdir().unwrap());
        let nats = ["192.0.2.11", "192.0.2.12"].map(|address| switch.plug(address));
        let players = nats.each_ref().map(|nat| nat.hide(1300));
        Self { daemon: start_daemon(&relay, &home), home, players, nats, relay, _switch: switch }
    }

    /// Breaks the network in each way in turn. `resume` waits until traffic flows again.
    fn disturb(&mut self, what: &str, mut resume: impl FnMut(&Self, &str)) {
        within(5, &format!("{what} after the relay is killed and restarted"), || {
            self.daemon.kill();
            self.daemon = start_daemon(&self.relay, &self.home);
            resume(self, "restarted");
        });
        within(5, &format!("{what} after both NAT mappings change"), || {
            self.nats[0].renumber("192.0.2.21");
            self.nats[1].renumber("192.0.2.22");
            resume(self, "renumbered");
        });
    }

    /// The rows that one of the relay's inspection commands prints.
    fn ask(&self, command: &str) -> Vec<Value> {
        let mut ask = namecast();
        ask.arg("--home").arg(self.home.path()).args([command, "--json"]);
        self.relay.run(&ask).wait().stdout.lines().map(|line| line.parse().unwrap()).collect()
    }
}

fn start_daemon(relay: &Host, home: &TempDir) -> Process {
    let mut daemon = namecast();
    daemon.arg("--home").arg(home.path()).args(["daemon", "--listen", "0.0.0.0:6367"]);
    let mut daemon = relay.run(&daemon);
    daemon.wait_for_line("ready");
    daemon
}

#[test]
#[ignore = "needs network namespaces"]
fn a_topic_resumes_within_five_seconds() {
    let mut internet = Internet::new();
    let mut speakers = internet.players.each_ref().map(|host| speaker(host, &["--peer", RELAY]));
    let mut listeners = internet.players.each_ref().map(|host| listener(host, &["--peer", RELAY]));
    all_hear("hello", &mut speakers, &mut listeners);
    // The NATs drop IP fragments, so this passes only in fragments of our own.
    all_hear(&"x".repeat(7998), &mut speakers, &mut listeners);
    internet.disturb("a topic resumes", |_, text| all_hear(text, &mut speakers, &mut listeners));
}

#[test]
#[ignore = "needs network namespaces"]
fn a_game_resumes_within_five_seconds() {
    let mut game = petri();
    game.args(["--headless", "--bots", "3", "--seconds", "20", "--json", "--peer", RELAY]);
    let mut internet = Internet::new();
    let players = internet.players.each_ref().map(|host| host.run(&game));

    // A relay verifies a version only if it came from one player and the other follows it.
    let relayed = |internet: &Internet, _: &str| {
        let verified = || internet.ask("status")[0]["counters"]["verified"].as_u64().unwrap();
        let before = verified();
        eventually("snapshots to pass the relay", || (verified() >= before + 30).then_some(()));
    };
    relayed(&internet, "started");
    internet.disturb("a game resumes", relayed);

    for mut player in players {
        let report = player.wait_for_json(|report| report["players"] == 3);
        assert!(report["remote_players_seen"].as_u64().unwrap() > 0, "{report}");
        assert_eq!(report["snapshots_rejected"], 0);
    }
}
