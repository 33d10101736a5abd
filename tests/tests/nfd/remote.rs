//! Links by TCP and UDP to a forwarder that takes us for another machine.

use std::path::Path;

use namecast_names::{Data, Interest, MAX_PACKET, Name, Packet};
use namecast_tests::{Daemon, Nfd, PlainClient, Process, eventually, free_port, namecast};

use crate::nfd::path_from;

#[test]
fn a_udp_link_to_a_daemon_says_why_it_cannot_sync() {
    let [plain, quic] = [(); 2].map(|()| format!("127.0.0.1:{}", free_port()));
    let _far = Daemon::start(&["--listen", &format!("udp://{plain}"), "--listen", &quic]);
    for (port, why) in [(plain, "have it listen on quic://"), (quic, "no answer")] {
        let mut near = Daemon::start(&["--peer", &format!("udp://{port}")]);
        near.process.wait_for_log(why);
        let mut status = Process::spawn(near.command().args(["status", "--json"]));
        let peer = &status.wait_for_json(|_| true)["peers"][0];
        assert!(peer["up"] == false && peer["error"].as_str().unwrap().contains(why), "{peer}");
        assert!(!near.process.terminate().stderr.contains("nfdc"));
    }
}

#[test]
#[ignore = "needs $NFD"]
fn routes_over_udp_return_after_nfd_restarts() {
    let mut nfd = Nfd::start_with_udp(&path_from("NFD"));
    let home = tempfile::tempdir().unwrap();
    let mut daemon = namecast();
    daemon.arg("--home").arg(home.path()).args(["daemon", "--peer", "udp://127.0.0.1:6363"]);
    let mut daemon = nfd.run_beside(&daemon);
    daemon.wait_for_line("ready");
    daemon.wait_for_log("nfdc strategy set /nc/32=sync");

    let mut producer = PlainClient::connect(&home.path().join("namecast.sock"));
    producer.register(&Name::from_iter(["a"]));
    std::thread::spawn(move || {
        for _ in 0..2 {
            let interest = producer.receive();
            producer.send(largest(interest.name()).wire());
        }
        // Its route must outlast the last answer.
        std::thread::park();
    });
    fetch(&nfd.socket(), "1");
    nfd.restart();
    fetch(&nfd.socket(), "2");
    assert!(!daemon.terminate().stderr.contains("did not take a command"));
}

/// Asks NFD for `/a/<last>` until it has a route.
fn fetch(socket: &Path, last: &str) {
    let (mut consumer, name) = (PlainClient::connect(socket), Name::from_iter(["a", last]));
    let data = eventually("a route", || {
        consumer.send(Interest::builder(&name).build(fastrand::u32(..)).unwrap().wire());
        if let Packet::Data(data) = consumer.receive() { Some(data) } else { None }
    });
    assert!(data == largest(&name));
}

fn largest(name: &Name) -> Data {
    let seal = |len| Data::builder(name).content(&vec![0; len]).seal().ok();
    (0..MAX_PACKET).rev().find_map(seal).unwrap()
}
