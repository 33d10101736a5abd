//! Hole punching between two port-restricted NATs, from the first packet to the relay's death.

use std::thread::sleep;
use std::time::Duration;

use namecast_tests::{Process, Shell, eventually};

use crate::hosts::Nat::Cone;
use crate::internet::{Daemon, Internet};
use crate::talk::within;

/// A publisher on one host, and a subscriber on another.
pub(crate) struct Stream {
    pub(crate) speaker: Process,
    pub(crate) listener: Process,
    sent: u64,
}

impl Stream {
    pub(crate) fn new(from: &Daemon, to: &Daemon) -> Self {
        Self::of(from.spawn("pub room"), to.spawn("sub room --json"))
    }

    pub(crate) fn of(speaker: Process, listener: Process) -> Self {
        Self { speaker, listener, sent: 0 }
    }

    /// Sends a value, and waits for it. It must be the next that the subscriber prints.
    pub(crate) fn step(&mut self) {
        self.sent += 1;
        let value = format!("{:01000}", self.sent);
        self.speaker.write_line(&value);
        assert_eq!(self.listener.wait_for_json(|event| event["value"].is_string())["value"], value);
    }

    /// Keeps a steady flow until `probe` gives a value.
    pub(crate) fn until<T>(&mut self, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
        eventually(what, || {
            self.step();
            probe()
        })
    }

    /// Whether a hundred values cross with under a tenth of their bytes reaching `relay`.
    pub(crate) fn bypasses(&mut self, relay: &Daemon) -> bool {
        let before = relay.bytes_in();
        for _ in 0..100 {
            self.step();
            sleep(Duration::from_millis(2));
        }
        relay.bytes_in() - before < 10_000
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn a_topic_goes_direct_falls_back_and_outlives_the_relay() {
    let internet = Internet::new(&[Cone, Cone]);
    let mut relay = internet.relay();
    let [one, other] = [0, 1].map(|it| Daemon::direct(&internet.homes[it]));
    let observed = other.row("status")["observed"][0].as_str().unwrap().to_owned();
    assert!(observed.starts_with("192.0.2.12:") && other.ok("status").contains(&observed));

    let mut stream = Stream::new(&one, &other);
    let face = within(3, "the link is direct", || stream.until("a link", || one.direct_face()));
    assert_eq!(face["uri"], format!("quic://{observed}"));
    eventually("the traffic to move", || stream.bypasses(&relay).then_some(()));

    internet.routers[0].sh("nft add table ip wall
        nft add chain ip wall in '{ type filter hook forward priority 0; }'
        nft add rule ip wall in ip saddr 192.0.2.12 drop
        nft add rule ip wall in ip daddr 192.0.2.12 drop");
    within(3, "traffic is back on the relay", || stream.step());
    internet.routers[0].sh("nft delete table ip wall");
    stream.until("a second link", || one.direct_face().and(other.direct_face()));

    relay.process.kill();
    within(5, "a collection syncs with no relay", || {
        other.ok("collection join notes");
        one.ok("collection put notes greeting hello --wait");
    });
    assert_eq!(other.ok("collection get notes greeting"), "hello");
    stream.step();
}
