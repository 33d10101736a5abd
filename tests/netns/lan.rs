//! Hosts on one switch, with no address typed.

use std::process::Command;

use namecast::{LanBrowser, Node, lan_addresses};
use namecast_tests::{PATIENCE, Process, eventually, namecast};

use crate::hosts::Host;
use crate::talk::{all_hear, listener, speaker, within};

fn hosts(switch: &Host, count: usize) -> Vec<Host> {
    // The first use builds the binary, which must not count toward any deadline.
    namecast();
    (1..=count).map(|number| switch.plug(&format!("10.9.0.{number}"))).collect()
}

fn on_each(hosts: &[Host], start: fn(&Host, &[&str]) -> Process) -> Vec<Process> {
    hosts.iter().map(|host| start(host, &["--lan"])).collect()
}

#[test]
#[ignore = "needs network namespaces"]
fn three_hosts_find_each_other_within_three_seconds() {
    let switch = Host::switch();
    let hosts = hosts(&switch, 3);
    within(3, "three hosts start, and each hears all three", || {
        let (mut speakers, mut listeners) = (on_each(&hosts, speaker), on_each(&hosts, listener));
        all_hear("hello", &mut speakers, &mut listeners);
    });
}

#[test]
#[ignore = "needs network namespaces"]
fn sixteen_nodes_stay_connected_when_half_are_killed() {
    let switch = Host::switch();
    let hosts = hosts(&switch, 8);
    let (mut speakers, mut listeners) = (on_each(&hosts, speaker), on_each(&hosts, listener));
    within(10, "sixteen nodes meet", || all_hear("hello", &mut speakers, &mut listeners));
    speakers.truncate(4);
    listeners.truncate(4);
    within(15, "the surviving half talks on", || all_hear("still", &mut speakers, &mut listeners));
}

/// Runs `test` again on a virtual host, unless this is that run. Says whether it did.
fn passed_on_a_virtual_host(test: &str) -> bool {
    const INSIDE: &str = "NAMECAST_TEST_ON_VIRTUAL_HOST";
    if std::env::var_os(INSIDE).is_some() {
        return false;
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--ignored", test]).env(INSIDE, "1");
    let switch = Host::switch();
    let host = switch.plug("10.9.0.1");
    host.run(&again).wait_for_line("ok. 1 passed");
    true
}

#[test]
#[ignore = "needs network namespaces"]
fn a_browser_sees_an_offer_come_change_and_go() {
    if passed_on_a_virtual_host("a_browser_sees_an_offer") {
        return;
    }
    assert_eq!(lan_addresses(), [std::net::IpAddr::from([10, 9, 0, 1])]);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let node = runtime.block_on(Node::builder().lan(true).start()).unwrap();
    let browser = LanBrowser::start().unwrap();
    assert!(node.offer(&"x".repeat(901)).is_err());
    for text in ["a world".into(), "€".repeat(300)] {
        node.offer(&text).unwrap();
        let offer = eventually("the offer", || browser.offers().pop().filter(|o| o.text == text));
        assert_eq!(offer.node, node.key());
        let guest = runtime.block_on(Node::builder().peer(&offer.addresses[0]).start()).unwrap();
        eventually("a link", || (guest.traffic().received > 0).then_some(()));
    }
    runtime.block_on(node.shutdown());
    eventually("its withdrawal", || browser.offers().is_empty().then_some(()));
}

#[test]
#[ignore = "needs network namespaces"]
fn a_node_that_was_busy_while_the_lan_chattered_still_finds_a_newcomer() {
    if passed_on_a_virtual_host("a_node_that_was_busy") {
        return;
    }
    let runtime = tokio::runtime::Runtime::new().unwrap();
    // This runtime works only inside `block_on`, and nobody dials a leaf.
    let busy = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let leaf = busy.block_on(Node::builder().lan(true).leaf(true).start()).unwrap();

    let elsewhere = Node::builder().lan(true).root("/elsewhere".parse().unwrap());
    let elsewhere = runtime.block_on(elsewhere.start()).unwrap();
    let browser = LanBrowser::start().unwrap();
    // The mDNS library ends a browse that has 1,000 events unread.
    for text in (0..1100).map(|number| number.to_string()) {
        elsewhere.offer(&text).unwrap();
        eventually("the offer", || browser.offers().pop().filter(|offer| offer.text == text));
    }

    let _newcomer = runtime.block_on(Node::builder().lan(true).start()).unwrap();
    let linked = async { tokio::time::timeout(PATIENCE / 3, leaf.connected()).await };
    busy.block_on(linked).expect("a link to the newcomer");
}
