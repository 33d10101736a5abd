//! A path that narrows under a live link, as when a VPN starts.

use std::process::Command;

use namecast_tests::{Process, eventually, namecast};
use tempfile::TempDir;

use crate::hosts::Host;
use crate::talk::{all_hear, listener, speaker, within};

const RECEIVER: &str = "192.0.2.1";

/// Where the MTU falls.
#[derive(Clone, Copy, Debug)]
enum Place {
    Sender,
    Router,
    Receiver,
    BothEnds,
}

const PLACES: [Place; 4] = [Place::Sender, Place::Router, Place::Receiver, Place::BothEnds];

/// A sender behind a router, and a receiver, with an MTU of 1,500 all the way.
struct Path {
    sender: Host,
    router: Host,
    receiver: Host,
    _switch: Host,
}

impl Path {
    fn new(narrowing: Place) -> Self {
        // The first use builds the binary, which must not count toward any deadline.
        namecast();
        let switch = Host::switch();
        let (receiver, router) = (switch.plug(RECEIVER), switch.plug("192.0.2.2"));
        let sender = router.hide(1500);
        if let Place::Receiver = narrowing {
            // A virtual cable lets a batch of datagrams through whatever their size.
            router.sh("ip link set eth0 gso_max_segs 1");
        }
        Self { sender, router, receiver, _switch: switch }
    }

    fn narrow(&self, place: Place) {
        let hosts: &[_] = match place {
            Place::Sender => &[&self.sender],
            Place::Router => &[&self.router],
            Place::Receiver => &[&self.receiver],
            Place::BothEnds => &[&self.sender, &self.receiver],
        };
        hosts.iter().for_each(|host| _ = host.sh("ip link set eth0 mtu 1420"));
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn one_large_value_arrives_within_three_seconds_of_a_fall() {
    for place in PLACES {
        let path = Path::new(place);
        let mut listeners = [listener(&path.receiver, &["--listen", RECEIVER])];
        let mut speakers = [speaker(&path.sender, &["--peer", RECEIVER])];
        for fill in ["a", "b", "c"] {
            all_hear(&fill.repeat(7500), &mut speakers, &mut listeners);
        }
        path.narrow(place);
        within(3, &format!("a value arrives after the MTU falls at {place:?}"), || {
            all_hear(&"d".repeat(7500), &mut speakers, &mut listeners);
        });
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn a_transfer_resumes_within_three_seconds_of_a_fall() {
    const PACKETS: u64 = 1000;
    let object: Vec<_> = std::iter::repeat_with(|| fastrand::u8(..)).take(8 << 20).collect();
    for place in PLACES {
        let path = Path::new(place);
        // Slow enough that the fall comes in mid-transfer.
        path.sender.sh("tc qdisc add dev eth0 root tbf rate 20mbit burst 64k latency 200ms");
        let receiver = Home::start(&path.receiver, &["--listen", RECEIVER]);
        let sender = Home::start(&path.sender, &["--peer", RECEIVER]);
        let [original, copy] = ["original", "copy"].map(|name| sender.folder.path().join(name));
        std::fs::write(&original, &object).unwrap();
        let name = path.sender.run(command(&sender.folder, "put").arg(original)).wait().stdout;
        let mut get = command(&receiver.folder, "get");
        let mut get = path.receiver.run(get.args([name.trim(), "-o"]).arg(&copy));

        let received = || {
            let mut status = path.receiver.run(command(&receiver.folder, "status").arg("--json"));
            status.wait_for_json(|_| true)["counters"]["data_in"].as_u64().unwrap()
        };
        let reach = |count| eventually("more packets", || (received() >= count).then_some(()));
        reach(PACKETS / 10);
        path.narrow(place);
        let before = received();
        assert!(before < PACKETS * 3 / 4, "the transfer was nearly over");
        within(3, &format!("a transfer resumes after the MTU falls at {place:?}"), || {
            reach(before + PACKETS / 10);
        });
        assert!(get.wait().status.success());
        assert!(std::fs::read(copy).unwrap() == object);
    }
}

/// A daemon and its folder.
struct Home {
    _daemon: Process,
    folder: TempDir,
}

impl Home {
    fn start(host: &Host, links: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut daemon = host.run(command(&folder, "daemon").args(links));
        daemon.wait_for_line("ready");
        Self { _daemon: daemon, folder }
    }
}

fn command(home: &TempDir, verb: &str) -> Command {
    let mut command = namecast();
    command.arg("--home").arg(home.path()).arg(verb);
    command
}
