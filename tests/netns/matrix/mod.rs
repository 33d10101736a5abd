//! Every kind of NAT, a large object and long games. `tests/netns/run matrix::` runs these.

mod games;
mod routers;

use std::time::Instant;

use namecast_tests::{Shell, eventually};

use crate::direct::Stream;
use crate::hosts::Host;
use crate::hosts::Nat::{self, Cone, Symmetric};
use crate::internet::{DIRECT, Daemon, Internet};
use crate::talk::{listener, speaker, within};

/// Checks that traffic between two hosts goes direct, and returns the link's address.
fn goes_direct(case: &str, internet: &Internet, hosts: [&Host; 2]) -> String {
    let (relay, [one, other]) = (internet.relay(), hosts.map(Daemon::direct));
    let mut stream = Stream::new(&one, &other);
    let face = within(3, case, || stream.until("a link", || one.direct_face()));
    eventually("the traffic to move", || stream.bypasses(&relay).then_some(()));
    face["uri"].as_str().unwrap().to_owned()
}

fn stays_relayed(nats: [Nat; 2]) {
    let internet = Internet::new(&nats);
    internet.routers[0].sh("nft add table ip tally
        nft add counter ip tally tries
        nft add chain ip tally out '{ type filter hook forward priority 0; }'
        nft add rule ip tally out ip daddr 192.0.2.12 counter name tries");
    let (relay, [one, other]) =
        (internet.relay(), [0, 1].map(|it| Daemon::direct(&internet.homes[it])));
    let mut stream = Stream::new(&one, &other);
    for daemon in [&one, &other] {
        let failed =
            stream.until("a failure", || daemon.row("status")["failed_punches"].get(0).cloned());
        assert!(failed["error"].as_str().unwrap().contains("no packet got through"), "{failed}");
    }
    let tally = internet.routers[0].sh("nft list counter ip tally tries");
    let packets = tally.split_whitespace().skip_while(|word| *word != "packets").nth(1);
    let packets: u32 = packets.unwrap().parse().unwrap();
    assert!((1..=12).contains(&packets), "{tally}");
    assert!(one.ok("status").contains("symmetric"));
    assert!(one.direct_face().is_none() && !stream.bypasses(&relay));
    println!("{nats:?}: relayed, after a try of {packets} packets");
}

#[test]
#[ignore = "needs network namespaces"]
fn cone_to_cone_goes_direct() {
    let internet = Internet::new(&[Cone, Cone]);
    let uri = goes_direct("cone to cone", &internet, [0, 1].map(|it| &internet.homes[it]));
    assert!(uri.contains("192.0.2.12"), "{uri}");
}

#[test]
#[ignore = "needs network namespaces"]
fn a_symmetric_nat_stays_relayed_from_any_other_nat() {
    stays_relayed([Cone, Symmetric]);
    stays_relayed([Symmetric, Symmetric]);
}

#[test]
#[ignore = "needs network namespaces"]
fn a_public_address_goes_direct_to_any_nat() {
    for nat in [Cone, Symmetric] {
        let internet = Internet::new(&[nat]);
        let open = internet.switch.plug("192.0.2.50");
        goes_direct(&format!("public to {nat:?}"), &internet, [&open, &internet.homes[0]]);
    }
}

#[test]
#[ignore = "needs network namespaces"]
fn two_behind_one_nat_meet_inside_it() {
    let internet = Internet::new(&[Symmetric]);
    let housemate = internet.routers[0].house(3);
    let uri = goes_direct("behind one NAT", &internet, [&internet.homes[0], &housemate]);
    assert!(uri.contains("10.0.0.3"), "{uri}");
}

#[test]
#[ignore = "needs network namespaces"]
fn ipv6_goes_direct_through_firewalls_though_ipv4_cannot() {
    let internet = Internet::new(&[Symmetric, Symmetric]);
    for (index, (own, far)) in [(1, 2), (2, 1)].into_iter().enumerate() {
        internet.routers[index].sh(&format!(
            "ip address add 2001:db8::{own}/64 dev eth0 nodad
            ip address add 2001:db8:{own}::1/64 dev hub nodad
            ip route add 2001:db8:{far}::/64 via 2001:db8::{far}"
        ));
        internet.homes[index].sh(&format!(
            "ip address add 2001:db8:{own}::2/64 dev eth0 nodad
            ip route add default via 2001:db8:{own}::1"
        ));
    }
    // Neighbours are found only once the routers' link-local addresses have been checked.
    for router in &internet.routers {
        router.sh("while ip address | grep -q tentative; do sleep 0.1; done");
    }
    let uri = goes_direct("IPv6", &internet, [0, 1].map(|it| &internet.homes[it]));
    assert!(uri.contains("2001:db8:2::2"), "{uri}");
}

#[test]
#[ignore = "needs network namespaces"]
fn pub_and_sub_go_direct_with_no_daemon_and_lose_no_value() {
    let internet = Internet::new(&[Cone, Cone]);
    let mut relay = internet.relay();
    let mut stream =
        Stream::of(speaker(&internet.homes[0], &DIRECT), listener(&internet.homes[1], &DIRECT));
    eventually("the traffic to move", || stream.bypasses(&relay).then_some(()));
    relay.process.kill();
    stream.listener.wait_for_log("carrying on over direct links");
    stream.step();
    stream.speaker.kill();
    stream.listener.wait_for_log("cut off");
}

#[test]
#[ignore = "needs network namespaces"]
fn a_large_object_crosses_with_under_a_twentieth_relayed() {
    const SIZE: usize = 100_000_000;
    let internet = Internet::new(&[Cone, Cone]);
    let (relay, [one, other]) =
        (internet.relay(), [0, 1].map(|it| Daemon::direct(&internet.homes[it])));
    let [source, copy] = [&one, &other].map(|daemon| daemon.home.path().join("object"));
    let mut content = vec![0; SIZE];
    fastrand::Rng::with_seed(1).fill(&mut content);
    std::fs::write(&source, &content).unwrap();
    let name = one.row(&format!("put {}", source.display()))["name"].as_str().unwrap().to_owned();

    assert!(other.direct_face().is_none(), "the link is made during the transfer");
    let (before, start) = (relay.bytes_in(), Instant::now());
    other.ok(&format!("get {name} -o {}", copy.display()));
    let share = (relay.bytes_in() - before) as f64 / SIZE as f64;
    println!("100 MB in {:.1?}, {:.2}% of it through the relay", start.elapsed(), share * 100.0);
    assert!(std::fs::read(copy).unwrap() == content && share < 0.05);
}
